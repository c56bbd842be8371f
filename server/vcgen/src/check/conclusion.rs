//! The one place where a goal becomes proved. The claims of a call cycle hold together, by induction
//! on the length of a run, so a claim stays only while all that its steps rest on stays.

use std::rc::Rc;

use semaprax_lang::hir::FunctionKind;
use serde::{Deserialize, Serialize};

use super::session::chain;
use super::{Goal, Outcome, Run, Step};
use crate::ir::{Ir, Procedure, Symbol};
use crate::{Claim, Summaries, Summary};

/// The lemmas of the functions that are already proved.
pub trait Lemmas {
    fn of(&self, function: &str) -> Option<&Lemma>;
}

/// None at all.
impl Lemmas for () {
    fn of(&self, _: &str) -> Option<&Lemma> {
        None
    }
}

/// A summary that the solver has shown. Only a [`Conclusion`] makes one, or a store reads one back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lemma {
    function: Symbol,
    /// The start of its unit's key.
    key: u64,
    summary: Summary,
}

/// That a goal holds, and says something. Only a [`Conclusion`] makes one, or a store reads one back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proof(Method);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Method {
    Smt {
        /// `sha256:…` of the queries, in the domain `semaprax.smt-discharge.script.v1`.
        script_digest: String,
        logic: String,
    },
    /// The interpreter tried every admitted input.
    Enumerated { inputs: u64 },
}

pub struct Conclusion<'a> {
    ir: &'a Ir<'a>,
    steps: &'a [Step],
    lemmas: &'a dyn Lemmas,
    summaries: Summaries,
}

impl Proof {
    pub fn method(&self) -> &Method {
        &self.0
    }
}

impl Lemma {
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// `None` if it is about other code than this.
    pub(crate) fn summary_in(&self, ir: &Ir<'_>, function: &str) -> Option<&Summary> {
        (*self.function == *function && key_of(ir, function) == Some(self.key))
            .then_some(&self.summary)
    }
}

impl<'a> Conclusion<'a> {
    /// Keeps those of the claimed summaries that the steps bear out.
    pub fn new(
        ir: &'a Ir<'a>,
        claimed: &Summaries,
        steps: &'a [Step],
        lemmas: &'a dyn Lemmas,
    ) -> Self {
        let mut this = Self {
            ir,
            steps,
            lemmas,
            summaries: claimed.clone(),
        };
        loop {
            let claims = this
                .summaries
                .iter()
                .flat_map(|(symbol, it)| it.claims().into_iter().map(move |claim| (symbol, claim)));
            let is_shown = |symbol: &Symbol, claim: &Claim| {
                let by_solver = |outcome: &Outcome| {
                    this.step_for(symbol, outcome)
                        .is_some_and(|step| !step.is_enumeration())
                };
                ir.procedure(symbol).is_some_and(|it| {
                    it.body.is_some() && claim.outcomes(&it).iter().all(by_solver)
                })
            };
            let unshown: Vec<_> = claims
                .filter(|(symbol, claim)| !is_shown(symbol, claim))
                .map(|(symbol, claim)| (symbol.clone(), claim))
                .collect();
            if unshown.is_empty() {
                return this;
            }
            for (symbol, claim) in unshown {
                this.summaries
                    .entry(symbol)
                    .and_modify(|summary| summary.withdraw(&claim));
            }
        }
    }

    pub fn summaries(&self) -> &Summaries {
        &self.summaries
    }

    /// The step that rules the outcome out, and rests only on what is shown. One by the solver is preferred.
    pub fn step_for(&self, function: &str, outcome: &Outcome) -> Option<&'a Step> {
        let is_shown = |(symbol, claim): (&Symbol, &Claim)| {
            let summary = self
                .summaries
                .get(symbol)
                .or_else(|| self.lemmas.of(symbol)?.summary_in(self.ir, symbol));
            summary.is_some_and(|summary| summary.makes(claim))
        };
        let steps = self.steps.iter().filter(|step| {
            let reasoning = &step.reasoning;
            step.is_altered == self.ir.is_altered()
                && step.key == key_of(self.ir, function)
                && *reasoning.function == *function
                && reasoning.outcomes.contains(outcome)
                && reasoning.premises(outcome).all(is_shown)
        });
        steps.min_by_key(|step| step.is_enumeration())
    }

    pub fn lemma(&self, function: &Symbol) -> Option<Lemma> {
        let summary = self
            .summaries
            .get(function)
            .filter(|_| !self.ir.is_altered())?
            .clone();
        Some(Lemma {
            function: function.clone(),
            key: key_of(self.ir, function)?,
            summary,
        })
    }

    /// Whether the goal holds, though perhaps only because no input is admitted.
    pub fn holds(&self, procedure: &Procedure, goal: &Goal) -> bool {
        self.is_about_every_type(procedure)
            && goal
                .outcomes(procedure)
                .iter()
                .all(|it| self.step_for(&procedure.symbol, it).is_some())
    }

    /// `witness` is a run of the function that shows the goal to say something.
    pub fn proof(&self, goal: &Goal, witness: &Run) -> Option<Proof> {
        let procedure: Rc<_> = self.ir.of(witness.function());
        if self.ir.is_altered()
            || !witness.is_of(self.ir)
            || !witness.gives_meaning_to(goal)
            || !self.holds(&procedure, goal)
        {
            return None;
        }
        let mut steps: Vec<_> = goal
            .outcomes(&procedure)
            .iter()
            .filter_map(|it| self.step_for(&procedure.symbol, it))
            .collect();
        // With nothing to rule out, the goal still waits for the solver or the interpreter to have seen the function.
        if steps.is_empty() {
            steps.push(
                self.steps
                    .iter()
                    .find(|step| step.reasoning.function == procedure.symbol)?,
            );
        }
        steps.sort_by_key(|&step| std::ptr::from_ref(step));
        steps.dedup_by_key(|step| std::ptr::from_ref(*step));
        let joined = steps
            .into_iter()
            .map(|step| step.method.clone())
            .reduce(|a, b| match (a, b) {
                (
                    Method::Smt {
                        script_digest: a,
                        logic: x,
                    },
                    Method::Smt {
                        script_digest: b,
                        logic: y,
                    },
                ) => {
                    let has = |part| x.contains(part) || y.contains(part);
                    let logic = semaprax_smt::Logic {
                        nonlinear: has("NIA"),
                        functions: has("UF"),
                        division: false,
                    };
                    Method::Smt {
                        script_digest: chain(&a, &b),
                        logic: logic.name().into(),
                    }
                }
                (enumerated @ Method::Enumerated { .. }, _) | (_, enumerated) => enumerated,
            });
        joined.map(Proof)
    }

    /// What is shown of a generic function is shown at `i64`, and stands only if that is as good as any type.
    fn is_about_every_type(&self, procedure: &Procedure) -> bool {
        let kind = self
            .ir
            .graph
            .find(&procedure.symbol)
            .map(|id| self.ir.program.function(id).kind);
        procedure.body.is_some() && kind != Some(FunctionKind::Template { parametric: false })
    }
}

pub(super) fn key_of(ir: &Ir<'_>, function: &str) -> Option<u64> {
    let key = ir.graph.unit(ir.graph.find(function)?).key;
    key.first_chunk().copied().map(u64::from_le_bytes)
}
