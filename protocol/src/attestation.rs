//! `attest`, and the methods that verify envelopes and receipts.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{CheckOutcome, OptionalSource, Profile};

/// There is no `text` or `overlay`: only files as they are saved can be attested.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AttestParams {
    /// A source file, or a project's folder.
    pub path: String,
    /// What a relative `path` resolves against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// A profile at least as strict as the one that the daemon is configured with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<Profile>")]
    pub profile: Option<String>,
    /// The id of the task that the attestation is bound to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

impl AttestParams {
    pub fn new(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attestation {
    /// The exact text of a signed `cce.proof.v1` or `cce.proof.v2` envelope.
    pub document: String,
    /// The exact text of the check report, whose digest is the subject `semaprax:report`.
    pub report: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VerifyAttestationParams {
    /// The exact text to verify.
    pub document: String,
    /// The keys to trust and the scope to expect.
    #[serde(default)]
    pub context: serde_json::Map<String, serde_json::Value>,
}

impl VerifyAttestationParams {
    pub fn new(document: impl Into<String>) -> Self {
        Self {
            document: document.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "a document is its text, or an object with its `path`"
)]
#[non_exhaustive]
pub enum Document {
    /// Its exact text.
    Text(String),
    /// For the daemon to read, which is much faster. If it cannot, the request fails.
    File {
        /// Absolute, or relative to the daemon's working directory.
        path: String,
    },
}

/// Many envelopes, held to one context.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct VerifyAttestationsParams {
    pub documents: Vec<Document>,
    /// The keys to trust and the scope to expect.
    #[serde(default)]
    pub context: serde_json::Map<String, serde_json::Value>,
    /// With a `path`, the files that the gate would read for it must be the attested ones.
    #[serde(flatten)]
    pub source: OptionalSource,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AttestationVerifications {
    /// One for each document, in their order.
    pub results: Vec<AttestationVerification>,
}

/// Takes a `cce.continuity-receipt.v1` or `v2` document, and the context of a receipt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct VerifyReceiptParams(pub VerifyAttestationParams);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct AttestationVerification {
    /// `INVALID`, `UNVERIFIED`, `INCOMPLETE` or `VALID`.
    pub verdict: String,
    /// The document's `schema_version`, if it is one that the daemon reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub checks: BTreeMap<String, CheckOutcome>,
    pub errors: Vec<String>,
    /// One sentence for each error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    pub status: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReceiptVerification {
    /// `INVALID`, `UNVERIFIED`, `AUTHENTIC_HISTORICAL` or `CURRENT`.
    pub verdict: String,
    /// The document's `schema_version`, if it is one that the daemon reads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    pub checks: BTreeMap<String, CheckOutcome>,
    pub errors: Vec<String>,
    /// One sentence for each error.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// What differs from the live state.
    pub changed: Vec<String>,
    /// The steps for which the context was lacking.
    pub skipped: Vec<String>,
}
