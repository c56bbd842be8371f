//! What comparing two versions of a function found. It holds no position, so it can be cached.

use semaprax_lang::interp::{Cause, Stop};
use serde::{Deserialize, Serialize};

use super::question::Question;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Compared {
    pub changes: Vec<Change>,
    /// A call of one does what a call of the other does, so callers need not look inside.
    pub is_interchangeable: bool,
    /// The body was rewritten, and is proved to do the same.
    pub is_proved_equal: bool,
    /// The wall clock or the solver's health shaped the answer.
    pub transient: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub kind: ChangeKind,
    pub detail: String,
    pub witness: Option<Witness>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ChangeKind {
    PostconditionWeakened,
    PostconditionStrengthened,
    PreconditionStrengthened,
    PreconditionWeakened,
    FailureIntroduced,
    RefutationHidden,
    ProofLost,
    BehaviourChanged,
    BodyUndecided,
    Undecided,
}

/// Replayed by the interpreter on both versions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    pub args: Vec<String>,
    /// A result that only one of the contracts allows, or what the base returned.
    pub result: Option<String>,
    pub candidate_result: Option<String>,
    pub failure: Option<Cause>,
    /// Why the candidate gave neither a result nor a status.
    pub stop: Option<String>,
}

impl Witness {
    /// How the candidate's run ended.
    pub(super) fn note(&mut self, stop: &Stop) {
        self.stop = Some(String::from(match stop {
            Stop::Failure(failure) => return self.failure = Some(failure.cause),
            Stop::Diverges { .. } => "it loops for ever",
            Stop::TooDeep { .. } => "it recurses past 256 frames",
            Stop::Capacity(_) => "a value outgrows its capacity",
            _ => "it reaches code that cannot be run",
        }));
    }
}

impl Change {
    pub fn new(kind: ChangeKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            detail: detail.into(),
            witness: None,
        }
    }

    pub(super) fn shown(question: Question, witness: Witness) -> Self {
        let how = witness
            .stop
            .as_ref()
            .map_or_else(String::new, |stop| format!(": {stop}"));
        Self {
            kind: question.change(),
            detail: format!("{}{how}", question.detail()),
            witness: Some(witness),
        }
    }
}
