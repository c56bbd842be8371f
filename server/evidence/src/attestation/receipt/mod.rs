//! A receipt is a signed snapshot of one project's decision, and of the reasons for it.

mod decision;
mod schema;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::ijson::{self, Json, Signable, canonical_value};
use super::signature::{HMAC, HmacKey, LAMPORT, Signed};
use super::version::Versioned;
use super::{Fault, ReceiptSchema, require};
use crate::Verdict;

/// The members of `basis` that are compared with the live state, sorted, and then `decision`.
const LIVE: [&str; 7] = [
    "current_head_sha",
    "decision_state_digest",
    "policy_digest",
    "project_event_frontier",
    "projection_digest",
    "tracked_ref",
    "decision",
];

const EMPTY_CHAIN_TIP: &str =
    "sha256:0000000000000000000000000000000000000000000000000000000000000000";

/// The first step that fails makes it `INVALID`. Both good verdicts speak of live state, so it is
/// `UNVERIFIED` if any part of the context is lacking.
pub fn verify_receipt(document: &[u8], context: &ReceiptContext) -> ReceiptVerification {
    let mut run = Run {
        context,
        schema: None,
        skipped: Vec::new(),
    };
    let outcome = run.steps(document);
    let verdict = match &outcome {
        Err(_) => Verdict::Invalid,
        Ok(_) if !run.skipped.is_empty() => Verdict::Unverified,
        Ok(changed) if changed.is_empty() => Verdict::Current,
        Ok(_) => Verdict::AuthenticHistorical,
    };
    let (changed, fault) =
        outcome.map_or_else(|fault| (Vec::new(), Some(fault)), |changed| (changed, None));
    let (errors, details) = fault
        .map(|fault| (fault.code, fault.detail))
        .into_iter()
        .unzip();
    ReceiptVerification {
        verdict,
        schema: run.schema,
        errors,
        details,
        changed,
        skipped: run.skipped,
    }
}

/// What the verifier knows. None of it may come from the receipt.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReceiptContext {
    pub algorithm: Option<String>,
    pub key_id: Option<String>,
    #[serde(rename = "hmac_key_hex", deserialize_with = "HmacKey::deserialize_hex")]
    pub hmac_key: Option<HmacKey>,
    /// The fingerprints of trusted Lamport keys.
    pub registry: Option<Vec<String>>,
    /// Any other version is `R_SHAPE`.
    pub expected_schema: Option<ReceiptSchema>,
    /// Receipts speak only of `{"kind": "project"}`, so any other is `R_SCOPE`.
    pub expected_scope: Option<Value>,
    pub expected_tenant: Option<String>,
    pub expected_project: Option<String>,
    pub chains: Option<Chains>,
    /// The present values of `decision`, and of the members of `basis` that can change.
    pub live: Option<Map<String, Value>>,
}

/// The entry hashes of the issuer's stored logs, oldest first.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Chains {
    pub event_log: Option<Vec<String>>,
    pub audit_log: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReceiptVerification {
    pub verdict: Verdict,
    /// The `schema_version` found, if it is one that we read.
    pub schema: Option<&'static str>,
    /// The code, such as `R_DIGEST`, of the step that failed.
    pub errors: Vec<&'static str>,
    /// One sentence for each error.
    pub details: Vec<String>,
    /// What differs from the live state.
    pub changed: Vec<&'static str>,
    /// The parts of the context that a step needed and lacked.
    pub skipped: Vec<&'static str>,
}

struct Run<'a> {
    context: &'a ReceiptContext,
    schema: Option<&'static str>,
    skipped: Vec<&'static str>,
}

impl Run<'_> {
    /// What has changed since the receipt was issued.
    fn steps(&mut self, document: &[u8]) -> Result<Vec<&'static str>, Fault> {
        let scope = self.context.expected_scope.as_ref();
        require(
            scope.is_none_or(|scope| *scope == json!({ "kind": "project" })),
            "R_SCOPE",
            "a receipt speaks of a whole project, and another scope is expected",
        )?;
        let receipt = ijson::parse(document).and_then(|receipt| {
            let version = ReceiptSchema::of(&receipt)?;
            self.schema = Some(version.name());
            version.meets(self.context.expected_schema)?;
            schema::check(&receipt, version).map(|()| receipt)
        });
        let receipt = receipt.map_err(|detail| Fault::new("R_SHAPE", detail))?;
        let signable = Signable::of(&receipt, "receipt_digest");
        let intact = signable.digest() == receipt["receipt_digest"].text();
        require(
            intact,
            "R_DIGEST",
            "`receipt_digest` is not the digest of the receipt",
        )?;
        self.check_issuer(&receipt)?;
        self.check_signature(&receipt["signature"], &signable.message)
            .map_err(|fault| Fault {
                code: "R_AUTH",
                ..fault
            })?;
        self.check_scope(&receipt["basis"])?;
        check_basis(&receipt["basis"], &receipt["decision_state"])?;
        self.check_checkpoints(&receipt["basis"])?;
        decision::check(&receipt)?;
        Ok(self.changes(&receipt))
    }

    fn check_issuer(&mut self, receipt: &Json) -> Result<(), Fault> {
        let (issuer, signature) = (&receipt["issuer"], &receipt["signature"]);
        let named = issuer["algorithm"] == signature["algorithm"]
            && issuer["configured_key_id"] == signature["key_id"]
            && self.expects(
                "algorithm",
                &self.context.algorithm,
                &signature["algorithm"],
            )
            && self.expects("key_id", &self.context.key_id, &signature["key_id"]);
        require(
            named,
            "R_AUTH",
            "`issuer` and `signature` do not both name the expected algorithm and key",
        )?;
        let described = (
            signature["algorithm"].text(),
            issuer["verification_mode"].text(),
            issuer["independently_verifiable"].is_true(),
        );
        let truthful = matches!(
            described,
            (HMAC, "locally_authenticated_mac", false) | (LAMPORT, "registered_public_key", true)
        );
        require(
            truthful,
            "R_AUTH",
            "`issuer` does not describe a known signature scheme truthfully",
        )
    }

    fn check_signature(&mut self, signature: &Json, message: &str) -> Result<(), Fault> {
        let signed = Signed::check(signature, message, self.context.hmac_key.as_ref())?;
        match &signed {
            Signed::Unchecked => self.skipped.push("hmac_key_hex"),
            Signed::WithSharedSecret => {}
            Signed::WithLamportKey { fingerprint } => {
                let declared = signature["fingerprint"].text() == fingerprint;
                require(
                    declared,
                    "R_AUTH",
                    "the signature does not declare its key's fingerprint",
                )?;
                if let Some(registry) = self.needs("registry", self.context.registry.as_ref()) {
                    signed.check_signer(signature, registry)?;
                }
            }
        }
        Ok(())
    }

    fn check_scope(&mut self, basis: &Json) -> Result<(), Fault> {
        let in_scope = self.expects(
            "expected_tenant",
            &self.context.expected_tenant,
            &basis["tenant_id"],
        ) && self.expects(
            "expected_project",
            &self.context.expected_project,
            &basis["project_id"],
        );
        require(
            in_scope,
            "R_SCOPE",
            "the receipt is of another tenant or project",
        )
    }

    fn check_checkpoints(&mut self, basis: &Json) -> Result<(), Fault> {
        let chains = self.context.chains.as_ref();
        for (log, part, chain) in [
            (
                "event_log",
                "chains.event_log",
                chains.and_then(|chains| chains.event_log.as_ref()),
            ),
            (
                "audit_log",
                "chains.audit_log",
                chains.and_then(|chains| chains.audit_log.as_ref()),
            ),
        ] {
            let chain = self.needs(part, chain);
            let count = basis[log]["count"].as_integer().unwrap_or_default() as usize;
            let tip = match (count.checked_sub(1), chain) {
                (None, _) => Some(EMPTY_CHAIN_TIP),
                (Some(last), Some(chain)) => chain.get(last).map(String::as_str),
                (Some(_), None) => continue,
            };
            require(
                tip == basis[log]["tip"].as_str(),
                "R_CHECKPOINT",
                &format!("the tip of `{log}` is not entry {count} of its chain"),
            )?;
        }
        Ok(())
    }

    fn changes(&mut self, receipt: &Json) -> Vec<&'static str> {
        let live = self
            .context
            .live
            .as_ref()
            .filter(|live| LIVE.iter().all(|name| live.contains_key(*name)));
        let Some(live) = self.needs("live", live) else {
            return Vec::new();
        };
        let recorded = |name| {
            receipt["basis"]
                .get(name)
                .unwrap_or(&receipt[name])
                .canonical()
        };
        LIVE.into_iter()
            .filter(|name| canonical_value(&live[*name]) != Ok(recorded(name)))
            .collect()
    }

    /// False only if the context has this part, and `found` differs from it.
    fn expects(&mut self, part: &'static str, expected: &Option<String>, found: &Json) -> bool {
        self.needs(part, expected.as_ref())
            .is_none_or(|expected| expected == found.text())
    }

    fn needs<T>(&mut self, part: &'static str, value: Option<T>) -> Option<T> {
        self.skipped.extend(value.is_none().then_some(part));
        value
    }
}

fn check_basis(basis: &Json, state: &Json) -> Result<(), Fault> {
    let (revision, integrity) = (&state["revision"], &state["integrity"]);
    let agrees = basis["decision_state_digest"].text() == state.digest()
        && basis["tracked_ref"] == revision["tracked_ref"]
        && basis["current_head_sha"] == revision["current_head_sha"]
        && basis["event_log"]["intact"] == integrity["event_log_intact"]
        && basis["audit_log"]["intact"] == integrity["audit_log_intact"];
    require(agrees, "R_BASIS", "`basis` disagrees with `decision_state`")
}
