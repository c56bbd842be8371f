//! `compare`: whether a new version still promises what the old one did.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CiStatus, Delta, Failure, Incomplete, Location, Profile, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CompareParams {
    /// The old version: a file, or a project's folder.
    pub base: Source,
    /// The new version.
    pub candidate: Source,
    /// The least strict profile to apply. Either side can make it stricter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Profile>")]
    pub profile: Option<String>,
    /// `YYYY-MM-DD`. An assumption that was due for review by this date fails the comparison.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    /// The `declaration_id` of each intended change. These are reported, and do not fail.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accept: Vec<String>,
}

impl CompareParams {
    pub fn new(base: Source, candidate: Source) -> Self {
        Self {
            base,
            candidate,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Comparison {
    pub ci_status: CiStatus,
    /// The stricter profile of the two sides.
    pub profile: Profile,
    pub delta: Delta,
    /// Those that fail come first.
    pub changes: Vec<Change>,
    /// The functions whose bodies were rewritten, and are proved to do the same on every input that
    /// both versions admit.
    #[serde(default)]
    pub proved_equal: Vec<String>,
    /// Why the job could not be done in full. If there is any, `ci_status` settles nothing.
    pub incomplete: Vec<Incomplete>,
    /// The source files of the base that were compared.
    pub base_files: Vec<String>,
    /// Those of the candidate.
    pub candidate_files: Vec<String>,
}

impl Comparison {
    /// 0 on a pass, 1 on a failed gate, 2 if the job could not be done.
    pub fn exit_code(&self) -> u8 {
        self.ci_status.exit_code(&self.incomplete)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// The function, record, law, assumption or waiver; or `profile` or `baseline`.
    pub declaration_id: String,
    pub change: ChangeKind,
    pub witness: Option<Witness>,
    pub detail: String,
    /// In the candidate, or in the base if it is gone.
    pub location: Location,
    pub fails_gate: bool,
    /// It would fail the gate, but `accept` names it.
    pub accepted: bool,
}

impl Change {
    pub fn new(
        declaration_id: impl Into<String>,
        change: ChangeKind,
        detail: impl Into<String>,
        location: Location,
    ) -> Self {
        Self {
            declaration_id: declaration_id.into(),
            change,
            witness: None,
            detail: detail.into(),
            location,
            fails_gate: false,
            accepted: false,
        }
    }
}

tokens! {
    #[non_exhaustive]
    ChangeKind {
        PostconditionWeakened = "postcondition_weakened",
        PreconditionStrengthened = "precondition_strengthened",
        ContractRemoved = "contract_removed",
        ProofLost = "proof_lost",
        FailureIntroduced = "failure_introduced",
        PolicyLowered = "policy_lowered",
        RefutationHidden = "refutation_hidden",
        ContractUnreached = "contract_unreached",
        Undecided = "undecided",
        PostconditionStrengthened = "postcondition_strengthened",
        PreconditionWeakened = "precondition_weakened",
        BehaviourChanged = "behaviour_changed",
        BodyUndecided = "body_undecided",
    }
}

/// An input, replayed by the interpreter, on which the two versions differ.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Witness {
    /// Every parameter in source syntax, as `run` takes them.
    pub args: Vec<String>,
    /// The call in source syntax.
    pub call: String,
    /// A result that only one of the contracts allows, or what the base returned.
    pub result: Option<String>,
    /// What the candidate returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate_result: Option<String>,
    /// How the candidate failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}
