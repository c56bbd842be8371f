//! The goals of a module, each with its verdict. Every document is made from these.

use std::borrow::Cow;

use semaprax_lang::hir::{FuncId, Law, LawClaim, ModuleId, Span};
use semaprax_protocol::{self as wire, Class, Error};
use semaprax_prover::{Method, Open, Risk, Verdict};

use crate::Analysis;
use crate::proving::Proofs;

pub struct Goal<'a> {
    proofs: &'a Proofs<'a>,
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
    Termination,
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
        let claims = [Claim::Safety, Claim::Termination]
            .into_iter()
            .chain(requires)
            .chain(ensures);
        claims.filter_map(move |claim| self.goal(id, claim))
    }

    pub fn goal(&self, id: FuncId, claim: Claim) -> Option<Goal<'_>> {
        let function = self.analysis.function(id);
        Some(Goal {
            proofs: self,
            declaration_id: &function.id,
            function: id,
            claim,
            law: None,
            module: function.module,
            span: match claim {
                Claim::Requires(index) => function.requires[index].span,
                Claim::Ensures(index) => function.ensures[index].span,
                Claim::Safety | Claim::Termination => function.name_span,
            },
            verdict: self.verdict(id, claim)?,
        })
    }

    pub fn goal_of_law<'s>(&'s self, law: &'s Law) -> Option<Goal<'s>> {
        let (function, claim) = Claim::of_law(law);
        Some(Goal {
            proofs: self,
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
            Claim::Termination => report.termination.as_ref().map(Cow::Borrowed),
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
                roots.extend(self.roots_of(function));
            }
        }
        roots
    }

    /// The function, and the callers that decide its preconditions.
    pub(crate) fn roots_of(&self, id: FuncId) -> impl Iterator<Item = FuncId> + use<> {
        let has_preconditions = !self.function(id).requires.is_empty();
        let callers = has_preconditions.then(|| self.graph().callers(id));
        [id].into_iter().chain(callers.into_iter().flatten())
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

    pub fn kind(self) -> wire::GoalKind {
        match self {
            Self::Requires(_) => wire::GoalKind::Precondition,
            Self::Ensures(_) => wire::GoalKind::Postcondition,
            Self::Safety => wire::GoalKind::Safety,
            Self::Termination => wire::GoalKind::Termination,
        }
    }

    /// None for a precondition, whose proof is spread over its callers.
    pub fn certifiable(self) -> Option<semaprax_prover::Goal> {
        match self {
            Self::Requires(_) => None,
            Self::Ensures(index) => Some(semaprax_prover::Goal::Postcondition(index)),
            Self::Safety => Some(semaprax_prover::Goal::Safety),
            Self::Termination => Some(semaprax_prover::Goal::Termination),
        }
    }
}

impl Goal<'_> {
    /// Whether a guard checks the claim at run time.
    pub fn is_guarded(&self) -> bool {
        matches!(self.claim, Claim::Requires(_) | Claim::Ensures(_))
            && !self
                .law
                .is_some_and(|law| matches!(law.claim, LawClaim::Relational(_)))
    }

    pub fn evidence(&self) -> Option<Class> {
        let Verdict::Proved(proof) = &*self.verdict else {
            return None;
        };
        Some(match proof.method() {
            Method::Smt { .. } => Class::SmtProved,
            Method::Enumerated { .. } => Class::ModelChecked,
        })
    }

    pub fn open(&self) -> Option<&Open> {
        match &*self.verdict {
            Verdict::Inconclusive(open) => Some(open),
            _ => None,
        }
    }

    pub fn reason(&self) -> Option<wire::Reason> {
        Some(self.proofs.analysis.reason(self.open()?))
    }

    /// Why it is inconclusive, and what to do about it.
    pub fn open_reason(&self) -> Option<(wire::Reason, String)> {
        let (analysis, open) = (self.proofs.analysis, self.open()?);
        let examined = match &open.risk {
            Some(Risk::BadCall(caller)) => analysis.graph().find(caller)?,
            _ => self.function,
        };
        let detail = analysis.why_open(examined, open, &|id| self.proofs.report(id));
        Some((analysis.reason(open), detail))
    }

    /// Set if the verdict is inconclusive for a reason that is no fault of the source.
    pub fn incomplete(&self) -> Option<wire::Incomplete> {
        let (analysis, reason) = (self.proofs.analysis, self.reason()?);
        let message = match reason {
            wire::Reason::SolverNotProvisioned
            | wire::Reason::SolverFailed
            | wire::Reason::Timeout => self.open_reason()?.1,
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

    fn assumptions(&self) -> Vec<String> {
        let analysis = self.proofs.analysis;
        let mut params = analysis.function(self.function).params().iter();
        let is_given_function = !matches!(self.claim, Claim::Requires(_))
            && params.any(|it| analysis.program().holds_function(it.ty));
        Vec::from_iter(is_given_function.then(|| "each function that it is given returns".into()))
    }

    pub fn to_wire(&self) -> wire::Goal {
        let analysis = self.proofs.analysis;
        let mut goal = wire::Goal::default();
        goal.declaration_id = self.declaration_id.to_owned();
        (goal.kind, goal.index) = match self.claim {
            _ if self.law.is_some() => (wire::GoalKind::Law, None),
            Claim::Requires(index) | Claim::Ensures(index) => {
                (self.claim.kind(), Some(index as u64))
            }
            claim => (claim.kind(), None),
        };
        goal.location = analysis.location(self.module, self.span);
        goal.evidence = self.evidence();
        if let Some((reason, detail)) = self.open_reason() {
            (goal.reason, goal.detail) = (Some(reason), Some(detail));
        }
        goal.verdict = match &*self.verdict {
            Verdict::Proved(_) => {
                goal.assumes = self.assumptions();
                wire::Verdict::Proved
            }
            Verdict::Inconclusive(open) => {
                goal.holds_on_return =
                    matches!(self.claim, Claim::Ensures(_)).then_some(open.holds_on_return);
                wire::Verdict::Inconclusive
            }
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
