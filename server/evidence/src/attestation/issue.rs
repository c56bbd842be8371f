use serde_json::{Value, json};

use super::envelope::schema;
use super::ijson::{self, Json, Signable};
use super::signature::{HmacKey, LamportKey};
use super::sufficiency::{Report, summarise};
use super::version::Versioned;
use super::{EnvelopeSchema, MAX_DOCUMENT_BYTES};
use crate::{Code, Error, json};

/// More than a Lamport signature and its public key take.
const SIGNATURE_BYTES: usize = 64 << 10;

/// A larger integer may be exact and yet print as one that is not.
const MAX_INTEGER: f64 = (1_u64 << 53) as f64;

/// An envelope that lacks only its signature. All that can fail has been tried by now, so no
/// one-time key is wasted on it.
#[derive(Clone, Debug)]
pub struct Unsigned {
    envelope: Value,
    message: String,
}

impl Unsigned {
    /// `body` is an envelope's object. Its `status`, `verification_summary` and `proof_digest` are
    /// derived here, from its `verifications` and the names of the `required` ones. Its
    /// `schema_version` is `cce.proof.v1` if it has none.
    pub fn new(body: Value, required: &[&str]) -> Result<Self, Error> {
        Self::complete(body, required)
            .map_err(|fault| Error::new(Code::NotAttestable, format!("cannot attest: {fault}")))
    }

    /// The envelope's exact text.
    pub fn sign_hmac(self, key_id: &str, key: &HmacKey) -> String {
        let signature = key.sign(key_id, &self.message);
        self.with(signature)
    }

    /// The envelope's exact text.
    pub fn sign_lamport(self, key_id: &str, key: LamportKey) -> String {
        let signature = key.sign(key_id, &self.message);
        self.with(signature)
    }

    fn with(mut self, signature: Value) -> String {
        self.envelope["signature"] = signature;
        json::sorted(&self.envelope)
    }

    fn complete(mut envelope: Value, required: &[&str]) -> Result<Self, String> {
        let members = envelope
            .as_object_mut()
            .ok_or("the body is not an object")?;
        members.remove("proof_digest");
        members
            .entry("schema_version")
            .or_insert(EnvelopeSchema::default().name().into());
        let verifications = members
            .get("verifications")
            .unwrap_or(&Value::Null)
            .to_string();
        let verifications = ijson::parse(verifications.as_bytes())?;
        let summary = summarise(
            required.iter().copied(),
            verifications.items().iter().map(Report::read),
        );
        envelope["status"] = summary.status.into();
        envelope["verification_summary"] = summary.lists.into_iter().collect();
        // Stands in until there is a real one, so that the whole shape can be checked.
        envelope["signature"] = json!({ "key_id": "none", "algorithm": "none", "value": "none" });
        envelope["proof_digest"] = signable(&envelope, |_| Ok(()))?.digest().into();
        let message = signable(&envelope, |parsed| {
            schema::check(parsed, EnvelopeSchema::of(parsed)?)
        })?
        .message;
        Ok(Self { envelope, message })
    }
}

fn signable(envelope: &Value, check: fn(&Json) -> Result<(), String>) -> Result<Signable, String> {
    let text = envelope.to_string();
    if text.len() > MAX_DOCUMENT_BYTES - SIGNATURE_BYTES {
        return Err("the signed envelope could be larger than 1 MiB".into());
    }
    let parsed = ijson::parse(text.as_bytes())?;
    if has_huge_integer(&parsed) {
        return Err("an integer is beyond ±2^53; write it as a string".into());
    }
    check(&parsed)?;
    Ok(Signable::of(&parsed, "proof_digest"))
}

fn has_huge_integer(value: &Json) -> bool {
    value
        .as_integer()
        .is_some_and(|integer| integer.abs() > MAX_INTEGER)
        || value.items().iter().any(has_huge_integer)
        || value
            .members()
            .iter()
            .any(|(_, member)| has_huge_integer(member))
}
