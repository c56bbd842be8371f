//! One formula for all that a proof relies on: the goal, each debt of its translations, and the
//! whole contract of each lemma. The lemmas hold together, by induction on the length of a run.

use std::collections::BTreeMap;

use semaprax_lang::hir::{FuncId, FunctionKind, Program};
use serde::Deserialize;
use serde_json::Value;

use super::hints::{Hints, Step};
use crate::decide::{Ledger, Search, unchecked_report};
use crate::encode::{Encoder, Store, Sym, Target};
use crate::graph::CallGraph;
use crate::oracle::Budget;
use crate::plan::Lemmas;
use crate::replay::steps;
use crate::solver::Solver;
use crate::subject::Subject;
use crate::term::{Term, logic};
use crate::{Goal, Options, Prover, inputs};

const MOST_STEPS: usize = 32;

pub struct Rebuilt<'a> {
    /// Unsatisfiable only if the goal holds.
    pub script: String,
    pub bounds: String,
    /// The function and all that it uses.
    pub relies_on: Vec<FuncId>,
    program: &'a Program,
    graph: &'a CallGraph,
    id: FuncId,
    returns: Option<Vec<String>>,
    store: Store,
    /// Each is one way for the claim to be false.
    doubts: Vec<Term>,
}

#[derive(Debug, thiserror::Error)]
#[error("no script can be built from the source and these hints: {0}")]
pub struct BadHints(String);

/// Asks no solver and reads no cache. Null hints mean the basic form.
pub fn rebuild<'a>(
    program: &'a Program,
    graph: &'a CallGraph,
    id: FuncId,
    goal: Goal,
    hints: &Value,
    timeout_ms: u64,
) -> Result<Rebuilt<'a>, BadHints> {
    let hints = Option::<Hints>::deserialize(hints)
        .map_err(|error| BadHints(error.to_string()))?
        .unwrap_or_else(Hints::basic);
    let function = program.function(id);
    if matches!(goal, Goal::Postcondition(index) if index >= function.ensures.len()) {
        return Err(BadHints("the function has no such clause".into()));
    }
    let mut lemmas = BTreeMap::new();
    for (symbol, lemma) in &hints.lemmas {
        lemmas.insert(
            graph
                .find(symbol)
                .ok_or_else(|| BadHints(format!("there is no function {symbol:?}")))?,
            lemma,
        );
    }
    let facts = |callee| lemmas.get(&callee).map(|lemma| lemma.facts.clone());
    let mut builder = Builder {
        program,
        graph,
        lemmas: &facts,
        store: Store::default(),
        doubts: Vec::new(),
    };
    let result = builder.add(id, Some(goal), &hints.steps)?;
    for (symbol, lemma) in &hints.lemmas {
        graph
            .find(symbol)
            .map(|callee| builder.add(callee, None, &lemma.steps))
            .transpose()?;
    }
    let Builder {
        mut store,
        mut doubts,
        ..
    } = builder;
    // What is proved of one instance says nothing of the others, though a counterexample stands.
    if function.kind == (FunctionKind::Template { parametric: false }) {
        doubts.push(store.terms.bool(true));
    }
    let doubt = store.terms.any_of(doubts.iter().copied());
    let script = store.terms.to_smt(doubt, &[], result);
    // Z3's strategy for plain QF_LIA can spend minutes on a division that its core settles at once.
    let logic = logic(
        script.uses_functions || store.terms.hardness(doubt).divisions > 0,
        script.nonlinear,
    );
    Ok(Rebuilt {
        script: format!(
            "(set-option :timeout {timeout_ms})\n(set-logic {logic})\n{}(check-sat)\n",
            script.text
        ),
        bounds: format!(
            "semaprax-extended-v1: {logic}; exact integers with every check of the language; calls by body, or by a contract \
             that this script proves; loops by invariants or an unrolling that this script checks; floats and text searches \
             as unknown functions; termination and the frame limit are not claimed"
        ),
        relies_on: graph.reachable(
            &[id]
                .into_iter()
                .chain(lemmas.into_keys())
                .collect::<Vec<_>>(),
        ),
        program,
        graph,
        id,
        returns: hints.returns,
        store,
        doubts,
    })
}

impl Rebuilt<'_> {
    /// The same claim as a file that plain `lean` checks.
    pub fn lean(&self) -> Result<String, String> {
        self.store.terms.to_lean(&self.doubts)
    }

    /// Whether the interpreter is seen, now, to return on some admitted input.
    pub fn some_input_returns(&self, solver: &dyn Solver) -> bool {
        let options = Options::default();
        let prover = Prover {
            program: self.program,
            graph: self.graph,
            solver,
            options: &options,
            reports: &|_| None,
        };
        let mut search = Search::new(Subject::new(prover, self.id), Budget::EXTRA);
        if let Some(Ok(input)) = self
            .returns
            .as_ref()
            .map(|args| inputs::parse(self.program, self.id, args))
        {
            search.trials.run(input, steps::LONG);
        }
        if search.trials.hit(Target::Returns).is_none() {
            search.climb_for(|_| false);
        }
        search.trials.hit(Target::Returns).is_some()
    }
}

struct Builder<'a> {
    program: &'a Program,
    graph: &'a CallGraph,
    lemmas: Lemmas<'a>,
    store: Store,
    doubts: Vec<Term>,
}

impl Builder<'_> {
    /// With no goal, the function is a lemma. Gives its result, if that is one number or truth value.
    fn add(
        &mut self,
        id: FuncId,
        goal: Option<Goal>,
        steps: &[Step],
    ) -> Result<Option<Term>, BadHints> {
        let name = &self.program.function(id).name;
        if unchecked_report(self.program, id).is_some() {
            return Err(BadHints(format!(
                "`{name}` has no code that could be examined"
            )));
        }
        if !(1..=MOST_STEPS).contains(&steps.len())
            || !steps.iter().all(|step| step.plan.is_within_limits())
        {
            return Err(BadHints(format!(
                "a number in the hints for `{name}` is out of range"
            )));
        }
        let mut targets = Ledger::new(self.program, id).targets_of(goal);
        targets.extend(goal.is_none().then_some(Target::FactFalse));
        let named = steps
            .iter()
            .enumerate()
            .flat_map(|(index, step)| step.only.iter().map(move |part| (part.target(), index)));
        let step_of: BTreeMap<_, _> = named.collect();
        let (mut params, mut result): (Option<Vec<Sym>>, _) = (None, None);
        for (index, step) in steps.iter().enumerate() {
            let mut encoder = Encoder::new(
                self.program,
                self.graph,
                &step.plan,
                self.lemmas,
                &mut self.store,
            );
            let unknowns = params
                .take()
                .map_or_else(|| encoder.parameters(id, None), Ok);
            let encoding = unknowns.and_then(|unknowns| encoder.run(id, unknowns, None, None));
            let encoding = encoding.map_err(|why| BadHints(format!("`{name}`: {why}")))?;
            self.doubts.extend(encoding.effects.debts.values());
            for &target in targets
                .iter()
                .filter(|target| step_of.get(target).copied().unwrap_or(0) == index)
            {
                self.doubts.push(encoding.formula(
                    self.program,
                    &mut self.store.terms,
                    target,
                    &[],
                ));
            }
            result = result.or(encoding.result.as_scalar());
            params = Some(encoding.params);
        }
        self.doubts
            .retain(|&doubt| !self.store.terms.is_false(doubt));
        Ok(result)
    }
}
