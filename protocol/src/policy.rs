//! `evaluate` and `evaluate_delta`. The reports' fields are in byte order, so `serde_json::to_string`
//! gives the very bytes that the reference toolchain prints.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Incomplete, Subject};

tokens! {
    /// What evidence the gate accepts. The strictest comes first.
    #[derive(Default)]
    Profile {
        RequireStatic = "require-static",
        #[default]
        AllowRuntimeGuard = "allow-runtime-guard",
        AllowTestEvidence = "allow-test-evidence",
        ReportOnly = "report-only",
    }
}

tokens! {
    /// A class of evidence.
    Class {
        Open = "open",
        Assumed = "assumed",
        AttemptInconclusive = "attempt_inconclusive",
        TestEvidenced = "test_evidenced",
        RuntimeGuarded = "runtime_guarded",
        CompilerProved = "compiler_proved",
        ModelChecked = "model_checked",
        SmtProved = "smt_proved",
        TheoremProved = "theorem_proved",
    }
}

tokens! {
    #[derive(Default)]
    CiStatus { Pass = "pass", #[default] Fail = "fail" }
}

impl CiStatus {
    pub(crate) fn exit_code(self, incomplete: &[Incomplete]) -> u8 {
        match self {
            _ if !incomplete.is_empty() => 2,
            Self::Fail => 1,
            Self::Pass => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EvaluateParams {
    #[serde(flatten)]
    pub subject: Subject,
    #[schemars(with = "Profile")]
    pub profile: String,
    /// As for `manifest`, when the subject is a source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
    /// As for `manifest`, when the subject is a source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_obligations: Option<u64>,
}

impl EvaluateParams {
    pub fn new(subject: impl Into<Subject>, profile: Profile) -> Self {
        Self {
            subject: subject.into(),
            profile: profile.to_string(),
            max_bytes: None,
            max_obligations: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EvaluateDeltaParams {
    pub base: Subject,
    pub candidate: Subject,
    #[schemars(with = "Profile")]
    pub profile: String,
    /// `YYYY-MM-DD`. An obligation is stale if it cites an assumption that was due for review by then.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    /// As for `manifest`, for a subject that is a source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
    /// As for `manifest`, for a subject that is a source.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_obligations: Option<u64>,
}

impl EvaluateDeltaParams {
    pub fn new(base: impl Into<Subject>, candidate: impl Into<Subject>, profile: Profile) -> Self {
        Self {
            base: base.into(),
            candidate: candidate.into(),
            profile: profile.to_string(),
            as_of: None,
            max_bytes: None,
            max_obligations: None,
        }
    }
}

/// `semaprax.assurance-policy.v1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyReport {
    pub ci_status: CiStatus,
    pub counts: PolicyCounts,
    pub nonclaims: Vec<String>,
    pub obligations: Vec<PolicyObligation>,
    pub profile: Profile,
    pub schema: String,
    pub source: SourceBinding,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyCounts {
    pub obligations_total: u64,
    pub satisfied: u64,
    pub unsatisfied: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyObligation {
    pub classification: Class,
    pub declaration_id: String,
    pub id: String,
    pub kind: String,
    pub runtime_guards: Vec<RuntimeGuard>,
    pub satisfied: bool,
    pub suggested_next_action: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuntimeGuard {
    pub artifact_digest: Option<String>,
    pub reason: String,
    pub removable: bool,
    pub target: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SourceBinding {
    pub path: String,
    pub revision: String,
    pub sha256: String,
}

/// `semaprax.assurance-policy-delta.v1`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PolicyDeltaReport {
    pub ci_status: CiStatus,
    pub delta: Delta,
    pub new_open_obligations: Vec<String>,
    pub nonclaims: Vec<String>,
    pub profile: Profile,
    pub schema: String,
}

/// How the obligations of two manifests differ. Each list is sorted by obligation id.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Delta {
    pub added: Vec<String>,
    pub assumption_changed: Vec<String>,
    pub reclassified: Vec<Transition>,
    pub removed: Vec<String>,
    pub stale: Vec<String>,
    pub strengthened: Vec<Transition>,
    pub weakened: Vec<Transition>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Transition {
    pub from: Class,
    pub id: String,
    pub to: Class,
}
