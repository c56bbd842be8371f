//! Why a goal is inconclusive, and what the user can do about it.

use std::collections::BTreeSet;

use semaprax_lang::hir::{
    ExprId, ExprKind, FuncId, Function, FunctionKind, GapKind, Program, Scalar, Ty,
};

use super::Search;
use super::ledger::{Obstacle, Standing};
use crate::encode::{Target, Untranslatable};
use crate::infer::spell;
use crate::report::{FunctionReport, Reason, Verdict};
use crate::solver::SolverError;
use crate::subject::Translation;

const MOST_SHOWN_INVARIANTS: usize = 10;

#[derive(Default)]
pub struct Met {
    /// The places at which some translation could fail.
    pub sites: BTreeSet<ExprId>,
    /// The functions that have a loop which was summarised by invariants.
    looping: Vec<FuncId>,
    pub refusal: Option<Untranslatable>,
}

impl Met {
    pub fn note(&mut self, translation: &Translation) {
        self.sites.extend(translation.encoding.sites());
        for visit in translation
            .encoding
            .notes
            .visits
            .iter()
            .filter(|visit| visit.site.is_some())
        {
            if !self.looping.contains(&visit.function) {
                self.looping.push(visit.function);
            }
        }
    }

    pub fn has_met(&self, target: Target) -> bool {
        !matches!(target, Target::Site(site) if !self.sites.contains(&site))
    }
}

fn inconclusive(reason: Reason, detail: impl Into<String>) -> Verdict {
    Verdict::Inconclusive {
        reason,
        detail: detail.into(),
    }
}

/// The report of a function that has no code to examine.
pub fn unchecked_report(program: &Program, id: FuncId) -> Option<FunctionReport> {
    let function = program.function(id);
    let verdict = match function.kind {
        FunctionKind::Invariant(_) => inconclusive(
            Reason::Unsupported,
            "a record invariant is examined where a record is built",
        ),
        _ => gap_reason(function, "it")?,
    };
    Some(FunctionReport::undecided(function.ensures.len(), verdict))
}

/// `subject` begins the sentence.
fn gap_reason(function: &Function, subject: &str) -> Option<Verdict> {
    let Some(gap) = &function.gap else {
        let detail = format!("{subject} is an import, which may fail or return anything");
        return (function.kind == FunctionKind::Import)
            .then(|| inconclusive(Reason::Unsupported, detail));
    };
    Some(match gap.kind {
        GapKind::Unsupported => inconclusive(
            Reason::Unsupported,
            format!("{subject} uses {}, which is not checked", gap.what),
        ),
        GapKind::CompileError => {
            inconclusive(Reason::Unsupported, format!("{subject} does not compile"))
        }
        GapKind::MissingDependency => inconclusive(
            Reason::MissingDependency,
            format!(
                "{subject} needs {}, which was not found; see --std",
                gap.what
            ),
        ),
    })
}

pub fn generic_refusal(function: &Function) -> Option<Verdict> {
    let detail = "it computes with values of a type parameter, so it is proved only at the types that it is called with";
    (function.kind == FunctionKind::Template { parametric: false })
        .then(|| inconclusive(Reason::Unsupported, detail))
}

pub fn unreplayed(why: &str) -> Verdict {
    inconclusive(
        Reason::ReplayBudget,
        format!("a failure was seen but not reproduced: {why}"),
    )
}

impl Search<'_> {
    pub(super) fn why_open(&self, target: Target) -> Verdict {
        if let Some(verdict) = self.outside_cause() {
            return verdict;
        }
        let doubt = self.doubt(target);
        let (Standing::Open(obstacle) | Standing::Abandoned(obstacle)) =
            self.ledger.standings[&target]
        else {
            return inconclusive(Reason::Unknown, doubt);
        };
        let recursive = self.subject.prover.graph.unit(self.subject.id).recursive;
        match obstacle {
            Obstacle::TooFar => inconclusive(
                Reason::ReplayBudget,
                format!(
                    "{doubt}, but only in a run too long or too deep to replay; bound the input with `requires`"
                ),
            ),
            Obstacle::Spurious if !self.met.looping.is_empty() => inconclusive(
                Reason::NeedsInvariant,
                self.ask_for_invariant(target, &doubt),
            ),
            Obstacle::Spurious if self.uses_floats() => inconclusive(
                Reason::Unsupported,
                format!("{doubt}: the values of floats are not modelled"),
            ),
            Obstacle::Spurious if !self.subject.function().effects.is_empty() => inconclusive(
                Reason::Unknown,
                format!(
                    "{doubt}, perhaps only for some arguments or input of the program, which a replay does not supply"
                ),
            ),
            Obstacle::Spurious if recursive => inconclusive(
                Reason::Unknown,
                format!(
                    "{doubt}: the contract is too weak for induction; say more of the result in `ensures`"
                ),
            ),
            Obstacle::Spurious => inconclusive(
                Reason::Unknown,
                format!(
                    "{doubt}, though no such input was found; it depends on more than is modelled of a callee or a built-in, so check it in the code or state it in the callee's `ensures`"
                ),
            ),
            Obstacle::Unknown => inconclusive(
                Reason::Unknown,
                format!(
                    "{doubt}: the solver used up its budget; tighter bounds in `requires`, or a smaller function, may help"
                ),
            ),
        }
    }

    pub(super) fn why_no_return(&self) -> Verdict {
        if self.is_ruled_out(Target::Returns) {
            let detail = match self.trials.admitted.is_empty()
                && !self.subject.function().requires.is_empty()
            {
                true => {
                    "no input meets its `requires` clauses and returns, so the claim says nothing; correct the clauses"
                }
                false => {
                    "no admitted input returns, so the claim says nothing; check that the function can end"
                }
            };
            return inconclusive(Reason::Vacuous, detail);
        }
        let detail = "nothing can fail, but no admitted input was seen to return, so the claim might say nothing";
        self.outside_cause()
            .unwrap_or_else(|| match self.ledger.standings[&Target::Returns] {
                Standing::Open(Obstacle::TooFar) => inconclusive(
                    Reason::ReplayBudget,
                    format!("{detail}; the runs are too long to replay"),
                ),
                _ => inconclusive(
                    Reason::Unknown,
                    format!("{detail}; check that its `requires` clauses can be met"),
                ),
            })
    }

    /// A cause that has nothing to do with the difficulty of the goal.
    fn outside_cause(&self) -> Option<Verdict> {
        let (program, graph) = (self.subject.prover.program, self.subject.prover.graph);
        Some(
            match (
                &self.oracle.trouble,
                &self.met.refusal,
                graph.unit(self.subject.id).gap,
            ) {
                (Some(SolverError::NotProvisioned(why)), ..) => {
                    inconclusive(Reason::SolverNotProvisioned, why)
                }
                (Some(trouble @ SolverError::Timeout), ..) => {
                    inconclusive(Reason::Timeout, format!("{trouble}; raise --timeout-ms"))
                }
                (Some(trouble), ..) => {
                    inconclusive(Reason::SolverFailed, format!("{trouble}; try again"))
                }
                (_, _, Some(gap)) => gap_reason(
                    program.function(gap),
                    &format!("it depends on `{}`, and that", program.function(gap).name),
                )?,
                (_, Some(why @ Untranslatable::TooLarge), _) if self.attempts.is_empty() => {
                    inconclusive(Reason::Unknown, format!("{why}; split it"))
                }
                (_, Some(why), _) if self.attempts.is_empty() => {
                    inconclusive(Reason::Unsupported, why.to_string())
                }
                _ => return None,
            },
        )
    }

    /// The step that could not be shown.
    fn doubt(&self, target: Target) -> String {
        let (program, function) = (self.subject.prover.program, self.subject.function());
        let clause =
            |index: usize| match spell(program, self.subject.id, function.ensures[index].expr) {
                Some(text) => format!("`ensures {text}`"),
                None => "the `ensures` clause".into(),
            };
        match target {
            Target::ClauseFalse(index) => format!("{} may be false on return", clause(index)),
            Target::ClauseFails(index) => format!("{} may fail", clause(index)),
            Target::Precondition(callee, _) => format!(
                "`{}` may call `{}` where the clause does not hold",
                function.name,
                program.function(callee.id).name
            ),
            Target::Site(site) => match &function.expr(site).kind {
                ExprKind::Call(callee, _) => {
                    format!("the call to `{}` may fail", program.function(*callee).name)
                }
                ExprKind::Builtin(builtin, _) => format!("`{}` may fail", builtin.name()),
                ExprKind::Binary(op, ..) => format!(
                    "`{}` may fail",
                    spell(program, self.subject.id, site).unwrap_or(op.symbol().into())
                ),
                ExprKind::Unary(..) => "a negation may overflow".into(),
                _ => "a record invariant may be false".into(),
            },
            Target::FactFalse | Target::Returns => "it may fail".into(),
        }
    }

    fn ask_for_invariant(&self, target: Target, doubt: &str) -> String {
        let (program, function) = (self.subject.prover.program, self.subject.function());
        let mut detail = format!("{doubt}, for all that is known of the loops.");
        if self.ledger.nothing_small.contains(&target) {
            detail += " No small input does that; a large one might, after more passes than can be replayed.";
        }
        for facts in &self.loops {
            let ExprKind::Loop(cycle) = &function.expr(ExprId(facts.site.expr)).kind else {
                continue;
            };
            let shown: Vec<_> = facts
                .inferred
                .iter()
                .take(MOST_SHOWN_INVARIANTS)
                .map(|text| format!("`{text}`"))
                .collect();
            let shown = if shown.is_empty() {
                "nothing".into()
            } else {
                shown.join(", ")
            };
            detail += &format!(" Inferred for loop {}: {shown}.", cycle.ordinal);
            for rejected in &facts.rejected {
                let text = spell(program, self.subject.id, ExprId(rejected.site.expr))
                    .map_or(String::new(), |text| format!(" `{text}`"));
                let step = if rejected.on_entry {
                    "to hold before the first pass"
                } else {
                    "to be kept by a pass"
                };
                detail += &format!(" Its written invariant{text} could not be shown {step}.");
            }
        }
        match self.met.looping.iter().find(|_| self.loops.is_empty()) {
            Some(&callee) => format!(
                "{detail} State the missing fact in an `ensures` clause of `{}`, or as `//@ invariant EXPR` above its loop",
                program.function(callee).name
            ),
            None => format!(
                "{detail} Write the missing fact as `//@ invariant EXPR` above the loop, or bound the input with `requires`"
            ),
        }
    }

    fn uses_floats(&self) -> bool {
        self.subject
            .function()
            .exprs
            .iter()
            .any(|expr| matches!(expr.ty, Ty::Scalar(Scalar::F32 | Scalar::F64)))
    }
}
