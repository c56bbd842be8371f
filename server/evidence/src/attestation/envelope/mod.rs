//! The five checks of an envelope.

pub(super) mod schema;

use serde::Deserialize;

use super::ijson::{self, Json, Signable};
use super::signature::{HmacKey, Signed};
use super::sufficiency::{Report, summarise};
use super::version::Versioned;
use super::{EnvelopeSchema, Fault, Named, gate, require};
use crate::policy::Profile;
use crate::{Check, Verdict};

const CHECKS: [&str; 5] = [
    "C1_digest",
    "C2_signature",
    "C3_authenticity",
    "C4_sufficiency",
    "C5_scope",
];

/// Decides whether a claim that the work is done can rely on this envelope.
pub fn verify_envelope(document: &[u8], context: &Context) -> Verification {
    let envelope = match ijson::parse(document) {
        Ok(envelope) => envelope,
        Err(detail) => return Verification::unreadable("E_CJSON", detail, &[]),
    };
    let version = EnvelopeSchema::of(&envelope);
    let found = version.as_ref().ok().map(|version| version.name());
    let shaped = version.and_then(|version| {
        version.meets(context.expected_schema)?;
        schema::check(&envelope, version)
    });
    let answer = match shaped {
        Ok(()) => run_checks(&envelope, context),
        Err(detail) => Verification::unreadable("E_SHAPE", detail, &CHECKS),
    };
    Verification {
        schema: found,
        ..answer
    }
}

fn run_checks(envelope: &Json, context: &Context) -> Verification {
    let signable = Signable::of(envelope, "proof_digest");
    let intact = signable.digest() == envelope["proof_digest"].text();
    let digest = require(
        intact,
        "E_DIGEST",
        "`proof_digest` is not the digest of the envelope",
    );
    let (signature, authenticity) = match Signed::check(
        &envelope["signature"],
        &signable.message,
        context.hmac_key.as_ref(),
    ) {
        Ok(Signed::Unchecked) => (None, None),
        Ok(signed) => (
            Some(Ok(())),
            Some(signed.check_signer(&envelope["signature"], &context.registry)),
        ),
        Err(fault) => (Some(Err(fault)), None),
    };
    let outcomes = [
        Some(digest),
        signature,
        authenticity,
        Some(check_sufficiency(envelope)),
        check_scope(envelope, context),
    ];
    Verification::of(outcomes, envelope["status"].text())
}

/// What the verifier trusts and expects. None of it may come from the envelope.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Context {
    #[serde(rename = "hmac_key_hex", deserialize_with = "HmacKey::deserialize_hex")]
    pub hmac_key: Option<HmacKey>,
    /// The fingerprints of trusted Lamport keys.
    pub registry: Vec<String>,
    /// Any other version is `E_SHAPE`, as it is to a verifier that reads only this one.
    pub expected_schema: Option<EnvelopeSchema>,
    pub expected_project: Option<String>,
    pub expected_tenant: Option<String>,
    pub expected_task: Option<String>,
    /// The SEMAPRAX gate must have run under this profile or a stricter one (`E_PROFILE`).
    pub expected_profile: Option<Profile>,
    /// The SEMAPRAX gate must have run with this definition digest (`E_DEFINITION`).
    pub expected_definition: Option<String>,
    /// The SEMAPRAX gate must have read exactly these files (`E_SOURCES`).
    pub expected_files: Option<Vec<Named>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verification {
    pub verdict: Verdict,
    /// The `schema_version` found, if it is one that we read.
    pub schema: Option<&'static str>,
    /// `C1_digest` to `C5_scope`, or none if the text is not I-JSON.
    pub checks: Vec<(&'static str, Check)>,
    /// One code, such as `E_DIGEST`, for each check that failed.
    pub errors: Vec<&'static str>,
    /// One sentence for each error.
    pub details: Vec<String>,
    /// The envelope's own, unless its digest, signature or signer was refused.
    pub status: Option<String>,
}

impl Verification {
    fn unreadable(code: &'static str, detail: String, failed: &[&'static str]) -> Self {
        Self {
            verdict: Verdict::Invalid,
            schema: None,
            checks: failed.iter().map(|name| (*name, Check::Fail)).collect(),
            errors: vec![code],
            details: vec![detail],
            status: None,
        }
    }

    /// `None` is a check that was skipped.
    fn of(outcomes: [Option<Result<(), Fault>>; 5], status: &str) -> Self {
        let checks = outcomes.each_ref().map(|outcome| match outcome {
            None => Check::Skipped,
            Some(Ok(())) => Check::Pass,
            Some(Err(_)) => Check::Fail,
        });
        let authentication = &checks[..3];
        let verdict = if checks.contains(&Check::Fail) {
            Verdict::Invalid
        } else if authentication.contains(&Check::Skipped) {
            Verdict::Unverified
        } else if status == "verified" {
            Verdict::Valid
        } else {
            Verdict::Incomplete
        };
        let faults = outcomes.into_iter().flatten().filter_map(Result::err);
        let (errors, details) = faults.map(|fault| (fault.code, fault.detail)).unzip();
        Self {
            verdict,
            schema: None,
            checks: CHECKS.into_iter().zip(checks).collect(),
            errors,
            details,
            status: (!authentication.contains(&Check::Fail)).then(|| status.to_owned()),
        }
    }
}

fn check_sufficiency(envelope: &Json) -> Result<(), Fault> {
    let recorded = &envelope["verification_summary"];
    let derived = summarise(
        recorded["required"].texts(),
        envelope["verifications"].items().iter().map(Report::read),
    );
    let detail = match derived
        .lists
        .iter()
        .find(|(name, list)| !recorded[name].texts().eq(list.iter().copied()))
    {
        _ if envelope["status"].text() != derived.status => {
            format!("the reports give the status `{}`", derived.status)
        }
        Some((name, list)) => format!("the reports give `{name}` as {list:?}"),
        None => return Ok(()),
    };
    Err(Fault::new("E_STATUS", detail))
}

/// `None` if the caller expects nothing. Otherwise the first failure, if any.
fn check_scope(envelope: &Json, context: &Context) -> Option<Result<(), Fault>> {
    let names = |member: &str, expected: &String, code| match envelope[member].text() {
        found if found == expected => Ok(()),
        found => Err(Fault::new(
            code,
            format!("`{member}` is {found:?}, not {expected:?}"),
        )),
    };
    let binds = |task: &String| {
        let bound = envelope["continuity_links"]["task_ids"]
            .texts()
            .any(|id| id == task);
        require(
            bound,
            "E_UNBOUND",
            "the envelope is not bound to the expected task",
        )
    };
    let outcomes = [
        context
            .expected_project
            .as_ref()
            .map(|project| names("project_id", project, "E_PROJECT")),
        context
            .expected_tenant
            .as_ref()
            .map(|tenant| names("tenant_id", tenant, "E_TENANT")),
        context.expected_task.as_ref().map(binds),
        context
            .expected_profile
            .map(|profile| gate::demand_profile(envelope, profile)),
        context
            .expected_definition
            .as_ref()
            .map(|digest| gate::demand_definition(envelope, digest)),
        context
            .expected_files
            .as_ref()
            .map(|files| gate::demand_files(envelope, files)),
    ];
    outcomes.into_iter().flatten().reduce(Result::and)
}
