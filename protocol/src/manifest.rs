//! `manifest` and `verify_envelope`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CheckOutcome, Kernel, OptionalSource, Source, Validity, VerificationError, is_false};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ManifestParams {
    #[serde(flatten)]
    pub source: Source,
    /// From 2,048 to 16,777,216; by default 1,048,576.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_bytes: Option<u64>,
    /// From 1 to 65,536, which is the default.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_obligations: Option<u64>,
    /// Give the public view, which leaves out paths, rationales and references to proofs.
    #[serde(default, skip_serializing_if = "is_false")]
    pub public: bool,
    /// Have this kernel check each proof again. Lean's are recorded as `theorem_proved`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<Kernel>,
}

impl ManifestParams {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    /// The exact text, which its digest covers.
    pub envelope: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VerifyEnvelopeParams {
    /// The exact text of the envelope.
    pub envelope: String,
    #[serde(flatten)]
    pub source: OptionalSource,
}

impl VerifyEnvelopeParams {
    pub fn new(envelope: impl Into<String>) -> Self {
        Self {
            envelope: envelope.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EnvelopeVerification {
    pub verdict: Validity,
    pub checks: EnvelopeChecks,
    pub errors: Vec<VerificationError>,
    /// Why a check was skipped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EnvelopeChecks {
    /// It is well formed and undamaged.
    pub structure: CheckOutcome,
    /// The source is the one that it names.
    pub source: CheckOutcome,
    /// An uncached run on the source confirms all that it claims.
    pub replay: CheckOutcome,
}
