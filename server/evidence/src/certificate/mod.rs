//! Proof certificates: one goal of one function, with all that is needed to check it again.
//!
//! A certificate is trusted for nothing. [`verify`] has the compiler rebuild the goal from the
//! source, and only that rebuilt [`Claim`] ever reaches a [`Kernel`].

mod counterexample;
mod read;
mod verify;
mod write;

use serde::Serialize;
use serde_json::Value;

pub use counterexample::{Counterexample, ModelEntry, Sort, Violation};
pub use verify::{Against, Checks, Kernel, KernelAnswer, Subject, Verification, verify};
pub use write::{Export, export};

use crate::digest::Domain;
use crate::manifest::{Kind, Source};
use crate::wrapper::Wrapper;

/// The `bounds` of every [`Form::Basic`] certificate.
pub const BASIC_BOUNDS: &str = "semaprax-smt-discharge-bounded-subset-v1: i64/i32/u8/usize/bool, arithmetic add/sub/mul, comparisons, and/or/not, if, immutable let, no calls/loops/division; see docs/SMT-DISCHARGE-V1.md";

/// The only kind of artifact that a certificate binds.
pub const ARTIFACT_TARGET: &str = "wasm-core-module-v1";

/// What a well-formed certificate says. [`Certificate::parse`] makes one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Certificate {
    pub form: Form,
    pub declaration_id: String,
    pub goal: Goal,
    pub compiler_version: String,
    pub limits: Limits,
    /// Untrusted advice for rebuilding the script. Null in the basic form.
    pub hints: Value,
    /// Present exactly if the verdict is `refuted`.
    pub counterexample: Option<Counterexample>,
    // The rest is only ever compared. The script above all must not be within reach of a solver.
    source: Source,
    sources: Vec<SourceDigest>,
    bounds: String,
    artifact: Option<Artifact>,
    script: String,
    solver: String,
    nonclaims: Value,
}

/// One goal, as the compiler just derived it from the source.
pub trait Claim {
    /// What the goal says, in source syntax, `requires` included.
    fn statement(&self) -> String;
    /// The revision of the file that declares the function.
    fn revision(&self) -> String;
    /// The bytes of every file that the goal relies on, under names that stay the same when the
    /// project is moved.
    fn sources(&self) -> Vec<(String, &[u8])>;
    /// SMT-LIB text that is `unsat` only if the goal holds.
    fn script(&self) -> &str;
    /// What the script models, for the extended form.
    fn bounds(&self) -> String;
    /// The goal as a Lean file, or what that cannot express.
    fn theorem(&self) -> Result<String, String>;
    /// The file's Wasm module, if it has one.
    fn artifact(&self) -> Option<&[u8]>;
    /// What the interpreter finds on the recorded input, or why that is no counterexample to this
    /// very goal.
    fn replay(&self, recorded: &Counterexample) -> Result<Counterexample, String>;
    /// Whether the interpreter was just seen to return on some admitted input. It is asked only
    /// when a kernel is, so it may start a solver.
    fn some_input_returns(&self) -> bool;
}

tokens! {
    /// A certificate's schema.
    #[non_exhaustive]
    pub enum Form {
        /// The reference toolchain's: a postcondition within [`BASIC_BOUNDS`], with an artifact.
        Basic = "semaprax.smt-proof-certificate.v1",
        /// Any goal. It adds `sources`, `goal`, `hints` and a counterexample's `args`.
        Extended = "semaprax.smt-proof-certificate.extended.v1",
    }
}

impl Form {
    fn wrapper(self) -> Wrapper {
        let domain = match self {
            Self::Basic => Domain::CertificatePayload,
            Self::Extended => Domain::ExtendedPayload,
        };
        Wrapper {
            schema: self.as_str(),
            domain,
        }
    }

    fn source_digest(self, bytes: &[u8]) -> String {
        match self {
            Self::Basic => Domain::CertificateSource.digest(bytes),
            Self::Extended => Domain::ExtendedSource.digest(bytes),
        }
    }

    fn script_digest(self, script: &str) -> String {
        match self {
            Self::Basic => Domain::CertificateScript.digest(script.as_bytes()),
            Self::Extended => Domain::ExtendedScript.digest(script.as_bytes()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// The `ensures` clause of this index.
    Postcondition(u64),
    Safety,
    Law,
    Termination,
}

impl Goal {
    fn token(self) -> &'static str {
        match self {
            Self::Postcondition(_) => "postcondition",
            Self::Safety => "safety",
            Self::Law => "law",
            Self::Termination => "termination",
        }
    }

    fn ensures_index(self) -> Option<u64> {
        match self {
            Self::Postcondition(index) => Some(index),
            Self::Safety | Self::Law | Self::Termination => None,
        }
    }

    fn obligation_id(self, declaration_id: &str) -> Option<String> {
        let locator = format!("ensure:{}", self.ensures_index()?);
        Some(Kind::Postcondition.obligation_id(declaration_id, &locator))
    }
}

/// What the solver was allowed at export. The time-out is part of the script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Limits {
    pub timeout_ms: u64,
    pub max_output_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct SourceDigest {
    path: String,
    sha256: String,
}

impl SourceDigest {
    fn all_of(claim: &dyn Claim) -> Vec<Self> {
        let sources = claim.sources().into_iter();
        let mut digests: Vec<_> = sources
            .map(|(path, bytes)| Self {
                path,
                sha256: Form::Extended.source_digest(bytes),
            })
            .collect();
        digests.sort();
        digests
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
struct Artifact {
    target: &'static str,
    bytes: u64,
    sha256: String,
}

impl Artifact {
    fn of(module: &[u8]) -> Self {
        Self {
            target: ARTIFACT_TARGET,
            bytes: module.len() as u64,
            sha256: Domain::Artifact.digest(module),
        }
    }
}
