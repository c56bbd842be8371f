//! What is shown to a person: messages, counterexamples and fixes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Location, is_false};

/// A compile error, a finding of the prover, or a remark of the gate.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Such as `SPX-T208`.
    pub code: String,
    pub severity: Severity,
    /// One line. It includes the failing call, where there is one.
    pub message: String,
    pub location: Location,
    /// What to try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// Other places that explain it. A call chain comes outermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<Related>,
    /// The function or law that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub declaration_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Box<Counterexample>>,
    /// For a possible failure or hang: whether some input of an entry point leads to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    /// If it is reached: that call of the entry point, in source syntax.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reached_by: Option<String>,
    /// A minor finding, which a terminal may fold into one line for its function.
    #[serde(default, skip_serializing_if = "is_false")]
    pub brief: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix: Option<Box<Fix>>,
    /// Identifies a finding of the prover or gate across edits that only move it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fingerprint: Option<String>,
    /// The baseline records it, so it is only a note.
    #[serde(default, skip_serializing_if = "is_false")]
    pub baselined: bool,
    /// The id of the waiver that makes it only a note.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waived_by: Option<String>,
}

impl Diagnostic {
    pub fn new(
        code: impl Into<String>,
        severity: Severity,
        message: impl Into<String>,
        location: Location,
    ) -> Self {
        Self {
            code: code.into(),
            severity,
            message: message.into(),
            location,
            help: None,
            related: Vec::new(),
            declaration_id: None,
            counterexample: None,
            reach: None,
            reached_by: None,
            brief: false,
            fix: None,
            fingerprint: None,
            baselined: false,
            waived_by: None,
        }
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

tokens! {
    /// A check fails exactly when it has an `error`.
    Severity { Error = "error", Warning = "warning", Note = "note" }
}

tokens! {
    /// Whether an entry point (`main`, a test or an export) can lead to a failure.
    Reach { Reached = "reached", Unknown = "unknown", Unreached = "unreached" }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Related {
    pub message: String,
    pub location: Location,
}

/// A `requires` clause that was proved to remove a function's failures, or to keep it within 256 frames.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// The clause's expression, without the keyword.
    pub requires: String,
    /// The edit that adds the clause: replace this range, which may be empty, with `text`.
    pub location: Location,
    pub text: String,
    /// It also refuses some input on which the function returns today, so `compare` will report it.
    #[serde(default)]
    pub refuses_more: bool,
}

/// An admitted input on which the interpreter saw a claim fail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Counterexample {
    pub kind: CounterexampleKind,
    /// For `trapped`: what failed. For `diverges`: the values that the loop comes back to.
    pub detail: Option<String>,
    /// For `ensures_violated`: the clause that is false.
    pub ensures_index: Option<u64>,
    /// The integer and `bool` parameters, ascending by name.
    pub model: Vec<ModelEntry>,
    /// Every parameter in source syntax, as `run` takes them.
    pub args: Vec<String>,
    /// The id of the function that takes `args`. For a precondition, that is the caller.
    pub function: String,
    /// The call in source syntax: `add(9223372036854775807, 1)`.
    pub call: String,
    /// Every number in the input is one that a person would type.
    pub small: bool,
    /// For `ensures_violated`: the value returned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<String>,
    /// For `trapped`: the status that `run` gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// For `trapped`: the function's own `requires` clause in which it failed, so that the body never ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_requires: Option<u64>,
    /// For a `trapped` postcondition: whether it was proved of every run that does return.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds_on_return: Option<bool>,
    /// The calls that lead to the fault, outermost first, then the operation or the loop itself.
    /// A long chain leaves out its middle.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub trace: Vec<Related>,
}

impl Counterexample {
    /// What the call does, to follow it in a sentence: `returns 0`, `fails: division by zero`.
    pub fn outcome(&self) -> String {
        let what = match (self.kind, &self.result) {
            (_, Some(result)) => return format!("returns {result}"),
            (CounterexampleKind::Diverges, _) => "never ends",
            (CounterexampleKind::TooDeep, _) => "needs more than 256 frames",
            _ => "fails",
        };
        self.detail
            .as_ref()
            .map_or(what.to_owned(), |detail| format!("{what}: {detail}"))
    }
}

tokens! {
    #[derive(Default)]
    #[non_exhaustive]
    CounterexampleKind {
        #[default]
        Trapped = "trapped",
        EnsuresViolated = "ensures_violated",
        Diverges = "diverges",
        TooDeep = "too_deep",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelEntry {
    pub name: String,
    pub sort: Sort,
    /// Plain decimal, `true` or `false`.
    pub value: String,
}

tokens! {
    Sort { Int = "int", Bool = "bool" }
}

/// The status of a run that failed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// Such as `semaprax.arithmetic.v1`.
    pub domain: String,
    pub code: u32,
}
