//! `export_certificate`, `export_theorem`, `renew_certificate` and `verify_certificate`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{OptionalSource, Source};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExportCertificateParams {
    #[serde(flatten)]
    pub source: Source,
    /// The `@id` of a function or law.
    pub declaration_id: String,
    /// Which `ensures` clause, from 0. Give this or `goal`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ensures_index: Option<u64>,
    /// A goal that is not a clause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub goal: Option<CertifiedGoal>,
}

impl ExportCertificateParams {
    pub fn ensures(source: Source, declaration_id: impl Into<String>, index: u64) -> Self {
        Self {
            source,
            declaration_id: declaration_id.into(),
            ensures_index: Some(index),
            goal: None,
        }
    }

    pub fn goal(source: Source, declaration_id: impl Into<String>, goal: CertifiedGoal) -> Self {
        Self {
            source,
            declaration_id: declaration_id.into(),
            ensures_index: None,
            goal: Some(goal),
        }
    }
}

tokens! {
    #[non_exhaustive]
    CertifiedGoal { Safety = "safety", Law = "law", Termination = "termination" }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Certificate {
    /// The exact text, which its digest covers.
    pub certificate: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RenewCertificateParams {
    /// The exact text of a certificate, of any compiler version.
    pub certificate: String,
    #[serde(flatten)]
    pub source: Source,
}

impl RenewCertificateParams {
    pub fn new(certificate: impl Into<String>, source: Source) -> Self {
        Self {
            certificate: certificate.into(),
            source,
        }
    }
}

/// Names a goal as `export_certificate` does.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct ExportTheoremParams(pub ExportCertificateParams);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Theorem {
    /// A whole file that plain `lean` checks.
    pub theorem: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VerifyCertificateParams {
    /// The exact text of the certificate.
    pub certificate: String,
    #[serde(flatten)]
    pub source: OptionalSource,
    /// A Wasm module to compare with the one that the certificate binds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub artifact_base64: Option<String>,
    /// What checks the rebuilt proof. Without one no process starts, and a proof stays `UNVERIFIED`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kernel: Option<Kernel>,
}

impl VerifyCertificateParams {
    pub fn new(certificate: impl Into<String>) -> Self {
        Self {
            certificate: certificate.into(),
            ..Self::default()
        }
    }
}

tokens! {
    #[non_exhaustive]
    Kernel { Z3 = "z3", Cvc5 = "cvc5", Lean = "lean" }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CertificateVerification {
    pub verdict: Validity,
    pub checks: CertificateChecks,
    pub errors: Vec<VerificationError>,
    /// What was shown, in source syntax. It is null unless the source check passed.
    pub claim: Option<String>,
    /// Why a check was skipped.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CertificateChecks {
    pub structure: CheckOutcome,
    pub source: CheckOutcome,
    pub artifact: CheckOutcome,
    pub replay: CheckOutcome,
    pub kernel: CheckOutcome,
}

tokens! {
    #[derive(Default)]
    Validity { Invalid = "INVALID", #[default] Unverified = "UNVERIFIED", Valid = "VALID" }
}

impl Validity {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Valid => 0,
            Self::Invalid => 1,
            Self::Unverified => 2,
        }
    }
}

tokens! {
    #[derive(Default)]
    CheckOutcome { Pass = "PASS", Fail = "FAIL", #[default] Skipped = "SKIPPED" }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VerificationError {
    pub code: String,
    pub message: String,
}
