//! `check` and `baseline`: the gate.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CiStatus, Class, Counterexample, Diagnostic, Location, Profile, Source, is_false};

/// The `schema` of a [`CheckReport`].
pub const CHECK_SCHEMA: &str = "semaprax.assurance-check.v1";

/// The notification that carries a [`CheckProgress`].
pub const CHECK_PROGRESS: &str = "check/progress";

pub const MAX_EFFORT: u32 = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CheckParams {
    #[serde(flatten)]
    pub source: Source,
    /// The least strict profile to apply. Configuration and module comments can make it stricter.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Profile>")]
    pub profile: Option<String>,
    /// A `[target.NAME]` table of `assurance.toml`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// `YYYY-MM-DD`. An assumption that was due for review by this date fails the gate.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    /// List only this many goals. The diagnostics and the summary still cover them all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_goals: Option<u32>,
    /// Check only the functions and laws with these ids or names, and prove only what they need.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub functions: Option<Vec<String>>,
    /// An item of `functions` that this program lacks is passed over, and is no error.
    #[serde(default, skip_serializing_if = "is_false")]
    pub allow_absent: bool,
    /// More files to check with `path`. Those of another program are left out, as `files` shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// Give each function this many times its budget, from 1 to 100.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<u32>,
    /// Send each function's results, as they are decided, in `check/progress` notifications.
    #[serde(default, skip_serializing_if = "is_false")]
    pub progress: bool,
}

impl CheckParams {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckReport {
    pub schema: String,
    pub ci_status: CiStatus,
    /// The strictest profile in force. One from a module's comment binds only that module.
    pub profile: Profile,
    pub profile_origin: ProfileOrigin,
    /// The profile that binds every module.
    pub least_profile: Profile,
    /// Most important first.
    pub diagnostics: Vec<Diagnostic>,
    /// In source order. Those with the reason `open_world` are the boundary assumptions.
    pub goals: Vec<Goal>,
    /// The invariants that were inferred and checked.
    pub loops: Vec<LoopInvariants>,
    /// The assumptions of `assurance.toml` that cover the checked code.
    pub assumptions: Vec<Assumption>,
    /// The waivers of `assurance.toml` that cover the checked code.
    #[serde(default)]
    pub waivers: Vec<Waiver>,
    /// Set if the run was narrowed to these functions, and so says nothing of the others.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub functions: Option<Vec<String>>,
    pub summary: Summary,
    /// Every file that was read.
    pub files: Vec<FileRead>,
    /// Why the job could not be done in full. If there is any, `ci_status` is `fail`.
    pub incomplete: Vec<Incomplete>,
}

impl CheckReport {
    /// 0 on a pass, 1 on a failed gate, 2 if the job could not be done.
    pub fn exit_code(&self) -> u8 {
        self.ci_status.exit_code(&self.incomplete)
    }
}

/// What a running `check` has decided since its last notification.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckProgress {
    /// The request's id.
    pub id: serde_json::Value,
    /// The request's `path`.
    pub path: String,
    /// How many functions are decided.
    pub done: u64,
    pub total: u64,
    /// Its lists hold only what is new, and its `summary` counts all so far. Its `ci_status` is
    /// always `fail`. The reply may say more of a finding, such as what reaches it.
    #[serde(flatten)]
    pub report: CheckReport,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProfileOrigin {
    pub source: ProfileSource,
    /// Where it is written, if in a file.
    pub location: Option<Location>,
}

tokens! {
    #[derive(Default)]
    ProfileSource {
        #[default]
        Default = "default",
        Module = "module",
        Project = "project",
        Target = "target",
        Invocation = "invocation",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Goal {
    pub declaration_id: String,
    pub kind: GoalKind,
    /// Which `requires` or `ensures` clause, from 0.
    pub index: Option<u64>,
    pub verdict: Verdict,
    /// Why it is inconclusive.
    pub reason: Option<Reason>,
    pub counterexample: Option<Box<Counterexample>>,
    /// The clause or law; for `safety` and `termination`, the function's name.
    pub location: Location,
    /// If inconclusive: what to do about it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// If proved: by what.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Class>,
    /// If proved: what that takes on trust of the function's surroundings, as clauses that can follow "if".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumes: Vec<String>,
    /// For a `trapped` or inconclusive postcondition: whether it was proved of every run that does return.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds_on_return: Option<bool>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub fails_gate: bool,
    /// It would fail the gate, but the baseline records it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub baselined: bool,
    /// The id of the waiver that lets it through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived_by: Option<String>,
}

/// What every surface says of a goal whose `holds_on_return` is true.
pub const HOLDS_ON_RETURN: &str = "the clause is true whenever the function does return";

tokens! {
    #[derive(Default)]
    #[non_exhaustive]
    GoalKind {
        Precondition = "precondition",
        Postcondition = "postcondition",
        #[default]
        Safety = "safety",
        Law = "law",
        Termination = "termination",
    }
}

tokens! {
    #[derive(Default)]
    Verdict { Proved = "proved", Refuted = "refuted", #[default] Inconclusive = "inconclusive" }
}

tokens! {
    /// Why a goal was neither proved nor refuted.
    #[non_exhaustive]
    Reason {
        Timeout = "timeout",
        Unknown = "unknown",
        Vacuous = "vacuous",
        Unsupported = "unsupported",
        NeedsInvariant = "needs_invariant",
        NeedsMeasure = "needs_measure",
        WaitsOnInput = "waits_on_input",
        ReplayBudget = "replay_budget",
        OpenWorld = "open_world",
        MissingDependency = "missing_dependency",
        SolverNotProvisioned = "solver_not_provisioned",
        SolverFailed = "solver_failed",
        /// The user stopped the command. Only an [`Incomplete`] has this reason.
        Interrupted = "interrupted",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LoopInvariants {
    pub declaration_id: String,
    /// The loop's first line.
    pub location: Location,
    /// In source syntax.
    pub invariants: Vec<String>,
    /// The measure that shows the loop to end, as `//@ decreases` takes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub decreases: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Assumption {
    pub id: String,
    pub owner: String,
    pub rationale: String,
    pub scope: String,
    pub review_by: Option<String>,
    pub expired: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Waiver {
    pub id: String,
    pub owner: String,
    pub rationale: String,
    /// From this day on it lets nothing through.
    pub review_by: String,
    pub covers: Vec<String>,
    pub expired: bool,
}

/// `proved`, `refuted`, `undecided`, `unchecked` and `boundary_assumptions` add up to `goals`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Summary {
    pub files: u64,
    pub functions: u64,
    /// Functions that were not analysed: unsupported, broken, or in need of a missing dependency.
    pub unchecked_functions: u64,
    pub goals: u64,
    pub proved: u64,
    pub refuted: u64,
    /// Goals that were tried and left inconclusive.
    pub undecided: u64,
    /// Goals that are `unsupported` or `missing_dependency`.
    pub unchecked: u64,
    /// Preconditions that are `open_world`.
    pub boundary_assumptions: u64,
    pub errors: u64,
    pub warnings: u64,
    /// Findings that the baseline records.
    pub baselined: u64,
    /// Goals that a waiver lets through.
    #[serde(default)]
    pub waived: u64,
}

impl std::ops::AddAssign<&Summary> for Summary {
    fn add_assign(&mut self, other: &Summary) {
        self.files += other.files;
        self.functions += other.functions;
        self.unchecked_functions += other.unchecked_functions;
        self.goals += other.goals;
        self.proved += other.proved;
        self.refuted += other.refuted;
        self.undecided += other.undecided;
        self.unchecked += other.unchecked;
        self.boundary_assumptions += other.boundary_assumptions;
        self.errors += other.errors;
        self.warnings += other.warnings;
        self.baselined += other.baselined;
        self.waived += other.waived;
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileRead {
    /// Spelled as in a [`Location`].
    pub path: String,
    pub role: FileRole,
    /// `sha256:` and the plain SHA-256 of its bytes.
    pub sha256: String,
}

tokens! {
    #[non_exhaustive]
    FileRole {
        /// A module whose goals are in the report.
        Checked = "checked",
        /// Another module of the project, or of a dependency.
        Dependency = "dependency",
        Manifest = "manifest",
        Configuration = "configuration",
        Baseline = "baseline",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Incomplete {
    pub reason: Reason,
    pub message: String,
}

/// Takes what `check` takes, and records what would fail it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct BaselineParams(pub CheckParams);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct BaselineFile {
    /// Where `check` looks for it. The daemon does not write it.
    pub path: String,
    pub text: String,
    /// How many findings it records.
    pub findings: u64,
}
