//! States that real runs pass through. They rule out most guesses at no cost in queries.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::FuncId;
use semaprax_lang::value::Value;

use crate::encode::{Encoder, Store, Sym, Visit, at_entry};
use crate::inputs::magnitude;
use crate::plan::Plan;
use crate::replay::Trials;
use crate::subject::Subject;
use crate::term::Terms;

const MOST_RUNS: usize = 40;
const LARGEST_RUNS: usize = 6;
const MOST_STATES: usize = 400;
const TRACED_PASSES: u32 = 24;
/// For all the runs together, in the translation's units.
const TRACING_FUEL: u32 = 120_000;

pub type State = FxHashMap<Arc<str>, i128>;

/// By the name of the loop. The translation of constant arguments is itself a run.
pub fn loop_states(subject: &Subject<'_>, trials: &Trials<'_>) -> BTreeMap<String, Vec<State>> {
    let plan = Plan {
        follow: TRACED_PASSES,
        unroll: Some(0),
        ..Plan::by_body()
    };
    let (program, graph) = (subject.prover.program, subject.prover.graph);
    let mut states: BTreeMap<String, Vec<State>> = BTreeMap::new();
    let mut spent = 0;
    for (input, _) in trials.admitted.iter().take(MOST_RUNS) {
        let mut store = Store::default();
        let params = constants(subject, &mut store, input);
        let mut encoder = Encoder::new(program, graph, &plan, &|_| None, &mut store);
        encoder.tracing = true;
        let Ok(encoding) = encoder.run(subject.id, params, None, None) else {
            break;
        };
        for visit in &encoding.notes.visits {
            let (seen, state) = (
                states.entry(visit.name.clone()).or_default(),
                state_of(&store.terms, visit),
            );
            if seen.len() < MOST_STATES || encoding.notes.visits.len() < TRACED_PASSES as usize {
                seen.extend(state);
            }
        }
        spent += encoding.notes.spent;
        if spent > TRACING_FUEL {
            break;
        }
    }
    states
}

/// Whether one of the largest inputs goes on past the plan's unrolling, which saves asking the solver.
pub fn is_seen_to_overrun(subject: &Subject<'_>, trials: &Trials<'_>, plan: &Plan) -> bool {
    let plan = Plan {
        follow: 0,
        ..plan.clone()
    };
    let mut inputs: Vec<_> = trials.admitted.iter().map(|(input, _)| input).collect();
    inputs.sort_by_key(|input| magnitude(input));
    inputs.into_iter().rev().take(LARGEST_RUNS).any(|input| {
        let mut store = Store::default();
        let params = constants(subject, &mut store, input);
        let lemmas = |callee| subject.lemma(callee);
        let run = Encoder::new(
            subject.prover.program,
            subject.prover.graph,
            &plan,
            &lemmas,
            &mut store,
        )
        .run(subject.id, params, None, None);
        run.is_ok_and(|run| {
            run.effects
                .debts
                .values()
                .any(|&debt| store.terms.as_bool(debt) == Some(true))
        })
    })
}

pub fn result_states(subject: &Subject<'_>, trials: &Trials<'_>) -> Vec<State> {
    let (program, plan) = (subject.prover.program, Plan::by_contract());
    let returned = trials
        .admitted
        .iter()
        .filter_map(|(input, result)| Some((input, result.as_ref()?)));
    let states = returned.filter_map(|(input, result)| {
        let mut store = Store::default();
        let params = constants(subject, &mut store, input);
        let result = store.constant(program, program.function(subject.id).return_ty, result);
        let no_lemmas = |_: FuncId| None;
        let visit = Encoder::new(program, subject.prover.graph, &plan, &no_lemmas, &mut store)
            .signature(subject.id, &params, result);
        state_of(&store.terms, &visit)
    });
    states.collect()
}

fn constants(subject: &Subject<'_>, store: &mut Store, input: &[Value]) -> Vec<Sym> {
    let program = subject.prover.program;
    let typed = program.function(subject.id).params().iter().zip(input);
    typed
        .map(|(param, value)| store.constant(program, param.ty, value))
        .collect()
}

/// `None` if a value came from something that the translation does not compute.
fn state_of(terms: &Terms, visit: &Visit) -> Option<State> {
    let mut state = State::default();
    for place in &visit.places {
        state.insert(place.name.clone(), terms.as_constant(place.head)?);
        state.insert(at_entry(&place.name), terms.as_constant(place.entry)?);
    }
    Some(state)
}
