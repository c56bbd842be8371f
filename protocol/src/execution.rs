//! `run` and `compile`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Failure, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RunParams {
    #[serde(flatten)]
    pub source: Source,
    /// The `@id` of a function, or its name if no other has it. By default, `main`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// One value for each parameter, in source syntax: `-1`, `3u8`, `Span { lo: 1, hi: 2 }`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    /// A whole call as a counterexample prints it, such as `add(1, 2)` or `main() with { args: ["0"] }`,
    /// in place of `function` and `args`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
    /// The command-line arguments that the program can read.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub argv: Vec<String>,
    /// The standard input that the program can read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin_base64: Option<String>,
    /// The environment that the program can read.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    /// The files that the program finds, by relative path. What it writes is dropped after the run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub files_base64: BTreeMap<String, String>,
    /// In source syntax and in order: the results of its calls to an interface, a file, a process or the
    /// network, and its chunks of standard input.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<String>,
}

impl RunParams {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }
}

/// Exactly one of `value`, `failure` and `capacity` is present.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct RunOutcome {
    /// What the function returned, in source syntax.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The limit that the run exceeded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub capacity: Option<Capacity>,
    /// With `capacity` `steps`: a loop was seen to repeat itself, so no budget would do.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub diverges: bool,
    /// What failed, ran too deep or never ends, and the calls that led there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diagnostic: Option<Diagnostic>,
    /// With `value`: what the program wrote, if anything.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdout_base64: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr_base64: Option<String>,
}

tokens! {
    #[non_exhaustive]
    Capacity {
        Depth = "depth",
        Steps = "steps",
        Bytes = "bytes",
        Text = "text",
        List = "list",
        Output = "output"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CompileParams {
    #[serde(flatten)]
    pub source: Source,
}

impl CompileParams {
    pub fn new(source: Source) -> Self {
        Self { source }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WasmModule {
    pub wasm_base64: String,
    /// Its digest in the domain `semaprax.smt-proof-certificate.artifact.v1`.
    pub sha256: String,
}
