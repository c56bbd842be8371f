//! What can become of a run, and which of that each goal rules out.

use semaprax_lang::interp::Cause;
use serde::{Deserialize, Serialize};

use crate::Claim;
use crate::ir::{Expr, Part, Procedure, SiteId, Symbol};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// The run fails at this operation or call of the function's own.
    Fails(SiteId),
    /// This `ensures` clause, evaluated alone, fails.
    ClauseFails(usize),
    ClauseFalse(usize),
    /// This `requires` clause of a declaration that it calls is false, or fails.
    Precondition(Symbol, usize),
    /// This loop or call never ends, or only an overflow ends it.
    Diverges(SiteId),
    /// The run passes the language's limit on frames.
    TooDeep,
    FactFalse(Expr),
    /// The run takes more than one frame, and more than this many.
    ExceedsFrames(Expr),
    ExceedsLimit,
    /// The body returns, and this `ensures` clause finishes; or with none, the run ends with no
    /// failure but a false clause of its own. Ruling this out shows that a goal is vacuous.
    Finishes(Option<usize>),
    /// The input meets this condition, and the run has this outcome.
    Given(Expr, Box<Outcome>),
}

/// A relational law is the first postcondition of its function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    Postcondition(usize),
    Safety,
    Termination,
    /// As far as this function is the caller.
    Precondition(Symbol, usize),
}

/// The operation at fault, and why. For a false `requires` clause or record invariant, that is the call.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FailureSite {
    pub function: Symbol,
    pub expr: u32,
    pub cause: Cause,
}

impl Outcome {
    pub fn given(self, condition: Option<&Expr>) -> Self {
        match condition {
            Some(condition) => Self::Given(condition.clone(), Box::new(self)),
            None => self,
        }
    }

    /// As it is asked about under a plan with this condition.
    pub fn under(&self, condition: Option<&Expr>) -> &Self {
        match self {
            Self::Given(own, outcome) if Some(own) == condition => outcome,
            _ => self,
        }
    }
}

impl Goal {
    pub fn outcomes(&self, procedure: &Procedure) -> Vec<Outcome> {
        let sites = (0..).zip(&procedure.sites);
        match self {
            &Self::Postcondition(index) => {
                let before = sites.filter(|(_, site)| !matches!(site.part, Part::Ensures(_)));
                let own = [Outcome::ClauseFails(index), Outcome::ClauseFalse(index)];
                before
                    .map(|(site, _)| Outcome::Fails(site))
                    .chain(own)
                    .collect()
            }
            Self::Safety => sites.map(|(site, _)| Outcome::Fails(site)).collect(),
            Self::Termination => sites
                .map(|(site, _)| Outcome::Diverges(site))
                .chain([Outcome::TooDeep])
                .collect(),
            Self::Precondition(callee, index) => {
                vec![Outcome::Precondition(callee.clone(), *index)]
            }
        }
    }
}

impl Claim {
    pub fn outcomes(&self, procedure: &Procedure) -> Vec<Outcome> {
        let sites = 0..procedure.sites.len() as SiteId;
        match self {
            Self::Fact(fact) => vec![Outcome::FactFalse(fact.clone())],
            Self::NeverFails => {
                let clauses = (0..procedure.ensures.len()).map(Outcome::ClauseFalse);
                sites.map(Outcome::Fails).chain(clauses).collect()
            }
            Self::SafeIf(condition) => {
                let failures = Self::NeverFails.outcomes(procedure).into_iter();
                failures.map(|it| it.given(Some(condition))).collect()
            }
            Self::Ends(_) => sites.map(Outcome::Diverges).collect(),
            Self::WithinLimits => vec![Outcome::ExceedsLimit],
            Self::Frames(bound) => vec![Outcome::ExceedsFrames(bound.clone())],
        }
    }
}
