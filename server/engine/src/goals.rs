//! The goals of a module, each with its verdict. Every document is made from these.

use std::borrow::Cow;

use semaprax_lang::hir::{FuncId, Law, LawClaim, ModuleId, Span};
use semaprax_protocol::{self as wire, Class, Error};
use semaprax_prover::{Proof, Reason, Verdict};

use crate::Analysis;
use crate::proving::Proofs;

pub struct Goal<'a> {
    /// The function's id, or the law's.
    pub declaration_id: &'a str,
    pub function: FuncId,
    pub claim: Claim,
    /// The law that makes the claim, if it is not the function's own.
    pub law: Option<&'a Law>,
    pub module: ModuleId,
    pub span: Span,
    pub verdict: Cow<'a, Verdict>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    Requires(usize),
    Ensures(usize),
    Safety,
}

impl Proofs<'_> {
    /// Afterwards every goal of the modules in focus has its verdict.
    pub fn prove_focus(&self) -> Result<(), Error> {
        self.prove(&self.analysis.roots(self.analysis.focus()))
    }

    pub fn goals_of(&self, id: FuncId) -> impl Iterator<Item = Goal<'_>> {
        let function = self.analysis.function(id);
        let requires = (0..function.requires.len()).map(Claim::Requires);
        let ensures = (0..function.ensures.len()).map(Claim::Ensures);
        let claims = [Claim::Safety].into_iter().chain(requires).chain(ensures);
        claims.filter_map(move |claim| self.goal(id, claim))
    }

    pub fn goal(&self, id: FuncId, claim: Claim) -> Option<Goal<'_>> {
        let function = self.analysis.function(id);
        Some(Goal {
            declaration_id: &function.id,
            function: id,
            claim,
            law: None,
            module: function.module,
            span: match claim {
                Claim::Requires(index) => function.requires[index].span,
                Claim::Ensures(index) => function.ensures[index].span,
                Claim::Safety => function.name_span,
            },
            verdict: self.verdict(id, claim)?,
        })
    }

    pub fn goal_of_law<'s>(&'s self, law: &'s Law) -> Option<Goal<'s>> {
        let (function, claim) = Claim::of_law(law);
        Some(Goal {
            declaration_id: &law.id,
            function,
            claim,
            law: Some(law),
            module: law.module,
            span: self.analysis.without_id(law.module, law.span),
            verdict: self.verdict(function, claim)?,
        })
    }

    fn verdict(&self, function: FuncId, claim: Claim) -> Option<Cow<'_, Verdict>> {
        let report = self.report(function)?;
        match claim {
            Claim::Safety => Some(Cow::Borrowed(&report.safety)),
            Claim::Ensures(index) => report.postconditions.get(index).map(Cow::Borrowed),
            Claim::Requires(index) => {
                let callers = self.analysis.graph().callers(function);
                callers
                    .iter()
                    .all(|&caller| self.report(caller).is_some())
                    .then(|| {
                        let open_world = self.analysis.open_world(function);
                        Cow::Owned(
                            self.with_prover(|prover| {
                                prover.precondition(function, index, open_world)
                            }),
                        )
                    })
            }
        }
    }
}

impl Analysis {
    /// The functions whose reports decide the goals of these modules.
    pub(crate) fn roots(&self, modules: impl Iterator<Item = ModuleId>) -> Vec<FuncId> {
        let mut roots = Vec::new();
        for module in modules {
            let of_laws = self.laws(module).map(|law| Claim::of_law(law).0);
            for function in self.declared(module).iter().copied().chain(of_laws) {
                roots.push(function);
                if !self.function(function).requires.is_empty() {
                    roots.extend(self.graph().callers(function));
                }
            }
        }
        roots
    }

    pub(crate) fn laws(&self, module: ModuleId) -> impl Iterator<Item = &Law> {
        self.program()
            .laws
            .iter()
            .filter(move |law| law.module == module)
    }

    pub(crate) fn law(&self, id: &str) -> Option<&Law> {
        self.program().laws.iter().find(|law| law.id == id)
    }
}

impl Claim {
    pub fn of_law(law: &Law) -> (FuncId, Self) {
        match law.claim {
            LawClaim::Relational(function) => (function, Self::Ensures(0)),
            LawClaim::Requires(function, index) => (function, Self::Requires(index)),
            LawClaim::Ensures(function, index) => (function, Self::Ensures(index)),
        }
    }

    /// None for a precondition, whose proof is spread over its callers.
    pub fn certifiable(self) -> Option<semaprax_prover::Goal> {
        match self {
            Self::Requires(_) => None,
            Self::Ensures(index) => Some(semaprax_prover::Goal::Postcondition(index)),
            Self::Safety => Some(semaprax_prover::Goal::Safety),
        }
    }
}

impl Goal<'_> {
    /// Whether a guard checks the claim at run time.
    pub fn is_guarded(&self) -> bool {
        self.claim != Claim::Safety
            && !self
                .law
                .is_some_and(|law| matches!(law.claim, LawClaim::Relational(_)))
    }

    pub fn evidence(&self) -> Option<Class> {
        match &*self.verdict {
            Verdict::Proved(Proof::Smt { .. }) => Some(Class::SmtProved),
            Verdict::Proved(Proof::Enumerated { .. }) => Some(Class::ModelChecked),
            _ => None,
        }
    }

    /// Why it is inconclusive, and what to do about it.
    pub fn open_reason(&self) -> Option<(wire::Reason, &str)> {
        let Verdict::Inconclusive { reason, detail } = &*self.verdict else {
            return None;
        };
        let reason = match reason {
            Reason::Timeout => wire::Reason::Timeout,
            Reason::Unknown => wire::Reason::Unknown,
            Reason::Vacuous => wire::Reason::Vacuous,
            Reason::Unsupported => wire::Reason::Unsupported,
            Reason::NeedsInvariant => wire::Reason::NeedsInvariant,
            Reason::ReplayBudget => wire::Reason::ReplayBudget,
            Reason::OpenWorld => wire::Reason::OpenWorld,
            Reason::MissingDependency => wire::Reason::MissingDependency,
            Reason::SolverNotProvisioned => wire::Reason::SolverNotProvisioned,
            Reason::SolverFailed => wire::Reason::SolverFailed,
        };
        Some((reason, detail))
    }

    pub fn reason(&self) -> Option<wire::Reason> {
        self.open_reason().map(|(reason, _)| reason)
    }

    /// Set if the verdict is inconclusive for a reason that is no fault of the source.
    pub fn incomplete(&self, analysis: &Analysis) -> Option<wire::Incomplete> {
        let (reason, detail) = self.open_reason()?;
        let message = match reason {
            wire::Reason::SolverNotProvisioned | wire::Reason::SolverFailed => detail.to_owned(),
            wire::Reason::Timeout => {
                "the solver ran out of time; run again, or raise SEMAPRAX_TIMEOUT_MS".to_owned()
            }
            wire::Reason::MissingDependency => {
                let names = analysis
                    .inputs
                    .missing()
                    .iter()
                    .map(|missing| format!("`{}`", missing.name));
                format!(
                    "code that needs {} was not checked",
                    names.collect::<Vec<_>>().join(" or ")
                )
            }
            _ => return None,
        };
        Some(wire::Incomplete { reason, message })
    }

    pub fn to_wire(&self, analysis: &Analysis) -> wire::Goal {
        let mut goal = wire::Goal::default();
        goal.declaration_id = self.declaration_id.to_owned();
        (goal.kind, goal.index) = match self.claim {
            _ if self.law.is_some() => (wire::GoalKind::Law, None),
            Claim::Requires(index) => (wire::GoalKind::Precondition, Some(index as u64)),
            Claim::Ensures(index) => (wire::GoalKind::Postcondition, Some(index as u64)),
            Claim::Safety => (wire::GoalKind::Safety, None),
        };
        goal.location = analysis.location(self.module, self.span);
        goal.evidence = self.evidence();
        if let Some((reason, detail)) = self.open_reason() {
            (goal.reason, goal.detail) = (Some(reason), Some(detail.to_owned()));
        }
        goal.verdict = match &*self.verdict {
            Verdict::Proved(_) => wire::Verdict::Proved,
            Verdict::Inconclusive { .. } => wire::Verdict::Inconclusive,
            Verdict::Refuted(found) => {
                let counterexample = analysis.counterexample(found);
                goal.holds_on_return = counterexample.holds_on_return;
                goal.counterexample = Some(Box::new(counterexample));
                wire::Verdict::Refuted
            }
        };
        goal
    }
}
