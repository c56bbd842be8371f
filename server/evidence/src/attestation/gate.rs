//! How one run of the SEMAPRAX gate is written into an envelope, and what can be demanded of it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::envelope::schema::OBLIGATIONS;
use super::ijson::{Json, canonical_value};
use super::sufficiency::Report;
use super::version::Versioned;
use super::{EnvelopeSchema, Fault, Unsigned, require};
use crate::policy::Profile;
use crate::{Code, Error, digest};

/// The name of the envelope's one required verifier.
const VERIFIER: &str = "semaprax-check";

/// The name of the subject that is the check report. Every other subject is a file.
const REPORT: &str = "semaprax:report";

/// What the issuer saw when it ran the gate.
#[derive(Clone, Debug)]
pub struct GateRun<'a> {
    /// Random, for the envelope's id.
    pub nonce: [u8; 12],
    /// `YYYY-MM-DDTHH:MM:SS.ffffffZ`.
    pub started_at: &'a str,
    pub finished_at: &'a str,
    pub tenant: &'a str,
    pub project: &'a str,
    pub task: Option<&'a str>,
    pub definition: Definition<'a>,
    /// Every file that the gate read.
    pub files: Vec<Named>,
    /// The exact text of the check report.
    pub report: &'a str,
    /// An object of the report's counts.
    pub counts: Value,
    pub outcome: GateOutcome,
}

/// What passing means. Its digest changes with any of this, and with nothing else.
#[derive(Clone, Debug)]
pub struct Definition<'a> {
    pub profile: Profile,
    /// The `[target.NAME]` table that applied.
    pub target: Option<&'a str>,
    pub timeout_seconds: u64,
    /// An object of the prover's budgets.
    pub budgets: Value,
    /// An object of the tools' versions.
    pub versions: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Named {
    pub name: String,
    /// As [`digest::plain`] gives it.
    pub digest: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GateOutcome {
    Passed,
    Failed,
    /// The gate could not do its job.
    Inconclusive,
}

impl GateRun<'_> {
    /// In the default version, `cce.proof.v1`.
    pub fn into_envelope(self) -> Result<Unsigned, Error> {
        self.into_envelope_of(EnvelopeSchema::default())
    }

    pub fn into_envelope_of(mut self, schema: EnvelopeSchema) -> Result<Unsigned, Error> {
        let (result, exit_code, decision) = match self.outcome {
            GateOutcome::Passed => ("passed", 0, "allow"),
            GateOutcome::Failed => ("failed", 1, "deny"),
            GateOutcome::Inconclusive => ("inconclusive", 2, "deny"),
        };
        let definition = self.definition.to_value();
        let definition_digest = digest_of(&definition)?;
        let inputs = match (schema, self.task) {
            (EnvelopeSchema::V2, Some(task)) => vec![self.obligations(task, &definition_digest)?],
            _ => Vec::new(),
        };
        let report_digest = digest::plain(self.report.as_bytes());
        self.files.sort();
        self.files.push(Named {
            name: REPORT.into(),
            digest: report_digest.clone(),
        });
        let nonce = hex::encode(self.nonce);
        let body = json!({
            "schema_version": schema.name(),
            "proof_id": format!("prf_{nonce}"),
            "created_at": self.finished_at,
            "tenant_id": self.tenant,
            "project_id": self.project,
            "action_id": format!("act_{nonce}"),
            "subject": self.files,
            "action_intent": { "type": "ci_gate", "statement": "Apply the SEMAPRAX assurance gate", "requirement_ids": [] },
            "actor": { "kind": "daemon", "name": "semaprax-server" },
            "environment": {},
            "inputs": inputs,
            "execution": [{
                "tool": VERIFIER,
                "started_at": self.started_at,
                "exit_code": exit_code,
                "command_digest": null,
                "output_digest": report_digest,
            }],
            "verifications": [{
                "verifier": VERIFIER,
                "result": result,
                "source": "executed",
                "pinned": true,
                "definition_digest": definition_digest,
                "output_digest": report_digest,
                "exit_code": exit_code,
                "coverage": self.counts,
                "observed": { "definition": definition },
            }],
            "policy_decision": { "decision": decision },
            "continuity_links": { "task_ids": self.task.as_slice() },
            "evidence_context": { "policy_pinned": [VERIFIER] },
        });
        Unsigned::new(body, &[VERIFIER])
    }

    /// CCE's engine digests its own records here, which no other issuer has. All that the gate asks
    /// of a task is its definition.
    fn obligations(&self, task: &str, definition_digest: &str) -> Result<Value, Error> {
        let basis = json!({
            "schema_version": "semaprax.obligation-basis.v1",
            "tenant_id": self.tenant,
            "project_id": self.project,
            "task_id": task,
            "definition_digest": definition_digest,
        });
        let name = format!("{OBLIGATIONS}{task}");
        Ok(json!({ "name": name, "kind": "continuity", "digest": digest_of(&basis)? }))
    }
}

fn digest_of(value: &Value) -> Result<String, Error> {
    let text = canonical_value(value).map_err(Code::NotAttestable.error())?;
    Ok(digest::plain(text.as_bytes()))
}

impl Definition<'_> {
    fn to_value(&self) -> Value {
        json!({
            "schema": "cce.verifier-definition.v1",
            "name": VERIFIER,
            "kind": "command",
            "network": "restricted",
            "command": "semaprax-client check",
            "expect_fail_command": null,
            "expected_properties": {
                "profile": self.profile,
                "target": self.target,
                "budgets": self.budgets,
                "versions": self.versions,
            },
            "timeout_seconds": self.timeout_seconds,
            "artifacts": [],
            "required": true,
            "pinned": true,
            "isolate_sys_path": false,
            "allow_user_site": false,
        })
    }
}

pub(super) fn demand_profile(envelope: &Json, least: Profile) -> Result<(), Fault> {
    let met = every_run(envelope, |run| {
        let definition = &run["observed"]["definition"];
        let profile = Profile::from_token(definition["expected_properties"]["profile"].text());
        definition.digest() == run["definition_digest"].text()
            && profile.is_some_and(|profile| !least.is_stricter_than(profile))
    });
    require(
        met,
        "E_PROFILE",
        &format!("the gate did not run under `{least}` or a stricter profile"),
    )
}

pub(super) fn demand_definition(envelope: &Json, digest: &str) -> Result<(), Fault> {
    let met = every_run(envelope, |run| {
        run["definition_digest"].as_str() == Some(digest)
    });
    require(
        met,
        "E_DEFINITION",
        "the gate did not run with the expected definition",
    )
}

pub(super) fn demand_files(envelope: &Json, files: &[Named]) -> Result<(), Fault> {
    const MOST_NAMED: usize = 8;
    let subjects = envelope["subject"].items().iter();
    let attested: BTreeSet<_> = subjects
        .map(|subject| (subject["name"].text(), subject["digest"].text()))
        .filter(|&(name, _)| name != REPORT)
        .collect();
    let present: BTreeSet<_> = files
        .iter()
        .map(|file| (file.name.as_str(), file.digest.as_str()))
        .collect();
    let differing: BTreeSet<_> = attested
        .symmetric_difference(&present)
        .map(|&(name, _)| name)
        .collect();
    let mut differences: Vec<_> = (differing.iter().take(MOST_NAMED))
        .map(|name| {
            let is_in =
                |files: &BTreeSet<(&str, &str)>| files.iter().any(|(known, _)| known == name);
            match (is_in(&attested), is_in(&present)) {
                (true, true) => format!("`{name}` has changed"),
                (true, false) => format!("`{name}` is no longer read"),
                (false, _) => format!("`{name}` was not attested"),
            }
        })
        .collect();
    if differing.len() > MOST_NAMED {
        differences.push(format!("{} more differ", differing.len() - MOST_NAMED));
    }
    require(differences.is_empty(), "E_SOURCES", &differences.join("; "))
}

/// Whether the status depends on the gate, which ran, and each time in a way that `test` accepts.
fn every_run(envelope: &Json, test: impl Fn(&Json) -> bool) -> bool {
    let is_run = |verification: &&Json| {
        matches!(
            Report::read(verification),
            Report {
                verifier: VERIFIER,
                outcome: Some(_)
            }
        )
    };
    let mut runs = envelope["verifications"]
        .items()
        .iter()
        .filter(is_run)
        .peekable();
    envelope["verification_summary"]["required"]
        .texts()
        .any(|name| name == VERIFIER)
        && runs.peek().is_some()
        && runs.all(test)
}
