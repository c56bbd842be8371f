//! One formula for all that a proof rests on: its outcomes, each side condition of its plans, and the
//! same for each lemma. It is concluded as any proof is, with the solver's answers still to come.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_smt::{Logic, Script, Term, Terms, lean_theorem};
use serde::{Deserialize, Serialize};

use super::{Conclusion, Goal, Lemma, Lemmas, Obligation, Outcome, Vc};
use crate::ir::{Ir, Symbol};
use crate::{Plan, Request, SideCondition, Summaries};

const MOST_STEPS: usize = 4096;
/// For all the translations of one script.
const LARGEST: usize = 4 * Request::LARGEST;

/// Whatever they say, the script that they give is sound.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hints {
    /// One for each call cycle, callees first. The last is that of the goal.
    pub units: Vec<UnitHints>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UnitHints {
    pub summaries: Summaries,
    /// A function, a plan, and the outcomes that are ruled out under it.
    pub steps: Vec<(Symbol, Plan, BTreeSet<Outcome>)>,
}

pub struct Rebuilt {
    /// Declarations and assertions that are unsatisfiable only if the goal holds.
    pub assertions: String,
    pub logic: Logic,
    /// The function and all that the script was made from.
    pub relies_on: Vec<FuncId>,
    /// Each term is one way for the claim to be false.
    parts: Vec<(Terms, Vec<Term>)>,
}

#[derive(Debug, thiserror::Error)]
#[error("no script can be built from the source and these hints: {0}")]
pub struct BadHints(pub String);

/// Asks no solver and reads no cache.
pub fn rebuild(
    ir: &Ir<'_>,
    function: FuncId,
    goal: &Goal,
    hints: &Hints,
) -> Result<Rebuilt, BadHints> {
    let root = ir.of(function);
    if matches!(goal, Goal::Postcondition(index) if *index >= root.ensures.len()) {
        return Err(BadHints("the function has no such clause".into()));
    }
    if hints
        .units
        .iter()
        .map(|unit| unit.steps.len())
        .sum::<usize>()
        > MOST_STEPS
    {
        return Err(BadHints("they have too many steps".into()));
    }
    let mut lemmas = BTreeMap::<Symbol, Lemma>::new();
    let (mut script, mut parts, mut ways) = (Script::default(), Vec::new(), Vec::new());
    let (mut size, mut holds, mut has_result) = (LARGEST, false, false);
    for unit in &hints.units {
        let mut steps = Vec::new();
        for (function, plan, outcomes) in &unit.steps {
            let request = Request {
                function,
                plan,
                lemmas: &lemmas,
                probes: &BTreeMap::new(),
                size,
            };
            let mut vc = Vc::generate(ir, request)
                .map_err(|why| BadHints(format!("`{function}`: {why}")))?;
            let violations = violations(&mut vc, outcomes);
            let result = vc.result().and_then(|it| it.as_scalar().ok());
            let result = result
                .filter(|_| *function == root.symbol && !std::mem::replace(&mut has_result, true));
            ways.extend(script.define(&vc.terms, &violations, result));
            size = size.saturating_sub(vc.terms.size());
            steps.push(vc.step_for(outcomes.clone()));
            parts.push((vc.terms, violations));
        }
        let conclusion = Conclusion::new(ir, &unit.summaries, &steps, &lemmas);
        holds = conclusion.holds(&root, goal);
        let proved: Vec<_> = unit
            .summaries
            .keys()
            .filter_map(|it| Some((it.clone(), conclusion.lemma(it)?)))
            .collect();
        lemmas.extend(proved);
    }
    // What is shown of one instance says nothing of the others, though a counterexample stands.
    if ir.program.function(function).kind == (FunctionKind::Template { parametric: false }) {
        let mut terms = Terms::default();
        let always = terms.bool(true);
        ways.push("true".into());
        parts.push((terms, vec![always]));
    } else if !holds {
        return Err(BadHints("their steps do not cover the goal".into()));
    }
    script.assert(&match &ways[..] {
        [] => "false".into(),
        [only] => only.clone(),
        _ => format!("(or {})", ways.join(" ")),
    });
    Ok(Rebuilt {
        assertions: script.text,
        logic: script.logic,
        relies_on: ir.graph.reachable(&ir.used()),
        parts,
    })
}

/// Those about one loop share their lemmas, as they did when they were first shown.
fn violations(vc: &mut Vc, outcomes: &BTreeSet<Outcome>) -> Vec<Term> {
    let place = |obligation: &Obligation| match obligation {
        Obligation::Condition(SideCondition::Invariant {
            function, ordinal, ..
        }) => Some((function.clone(), *ordinal)),
        _ => None,
    };
    let mut obligations = vc.side_conditions();
    obligations.extend(outcomes.iter().cloned().map(Obligation::Outcome));
    let mut found = Vec::new();
    for group in obligations.chunk_by(|a, b| place(a).is_some() && place(a) == place(b)) {
        let formulas: Vec<_> = group.iter().map(|it| vc.formula(it)).collect();
        let any = vc.terms.any_of(formulas);
        found.push(vc.grounded(any));
    }
    found.retain(|&violation| !vc.terms.is_false(violation));
    found
}

impl Lemmas for BTreeMap<Symbol, Lemma> {
    fn of(&self, function: &str) -> Option<&Lemma> {
        self.get(function)
    }
}

impl Rebuilt {
    /// The same claim as a file that plain `lean` checks.
    pub fn lean(&self) -> Result<String, String> {
        let violations = self
            .parts
            .iter()
            .flat_map(|(terms, ways)| ways.iter().map(move |&way| (terms, way)));
        lean_theorem(&violations.collect::<Vec<_>>())
    }
}
