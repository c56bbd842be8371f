//! The shape of an envelope.

use std::collections::BTreeSet;

use crate::attestation::EnvelopeSchema;
use crate::attestation::ijson::Json;
use crate::attestation::shape::Shape::{self, Closed, Leaf, List, Nullable, OneOf};
use crate::attestation::shape::{
    BOOL, DIGEST, ID, INT, OBJECT, SIGNATURE, STRING, STRINGS, TEXT, TIME,
};
use crate::digest::is_lower_hex;

/// In version 2, the name of a task's input is this and the task's id.
pub const OBLIGATIONS: &str = "continuity:obligations:";

pub fn check(envelope: &Json, schema: EnvelopeSchema) -> Result<(), String> {
    ENVELOPE.check(envelope)?;
    match schema {
        EnvelopeSchema::V1 => Ok(()),
        EnvelopeSchema::V2 => check_obligations(envelope),
    }
}

/// Each task has exactly one obligation input, and each such input has a task.
fn check_obligations(envelope: &Json) -> Result<(), String> {
    let mut unmatched = BTreeSet::new();
    for task in envelope["continuity_links"]["task_ids"].texts() {
        if !unmatched.insert(task) {
            return Err(format!("$.continuity_links.task_ids repeats {task:?}"));
        }
    }
    for (index, input) in envelope["inputs"].items().iter().enumerate() {
        let Some(task) = input["name"].text().strip_prefix(OBLIGATIONS) else {
            continue;
        };
        if input["kind"].text() != "continuity" {
            return Err(format!("$.inputs[{index}].kind is not continuity"));
        }
        if !unmatched.remove(task) {
            return Err(format!(
                "$.inputs[{index}] is not the one obligation input of a task in `task_ids`"
            ));
        }
    }
    match unmatched.first() {
        Some(task) => Err(format!("$.inputs lacks {OBLIGATIONS}{task}")),
        None => Ok(()),
    }
}

const ENVELOPE: Shape = Closed(
    &[
        ("schema_version", STRING),
        ("proof_id", PROOF_ID),
        ("created_at", TIME),
        ("tenant_id", ID),
        ("project_id", ID),
        ("action_id", ID),
        ("subject", List(&SUBJECT)),
        ("action_intent", INTENT),
        ("actor", OBJECT),
        ("environment", OBJECT),
        ("inputs", List(&INPUT)),
        ("execution", List(&EXECUTION)),
        ("verifications", List(&VERIFICATION)),
        ("policy_decision", POLICY_DECISION),
        ("continuity_links", CONTINUITY_LINKS),
        ("evidence_context", EVIDENCE_CONTEXT),
        ("status", STATUS),
        ("verification_summary", SUMMARY),
        ("proof_digest", DIGEST),
        ("signature", SIGNATURE),
    ],
    &[],
);

const PROOF_ID: Shape = Leaf("`prf_` and 24 lower-case hex digits", |value| {
    value
        .text()
        .strip_prefix("prf_")
        .is_some_and(|hex| is_lower_hex(hex, 24))
});
const DURATION: Shape = Leaf(
    "a number that is not negative",
    |value| matches!(value, Json::Number { value, .. } if *value >= 0.0),
);
const STATUS: Shape = OneOf(&[
    "draft",
    "verified",
    "failed",
    "incomplete",
    "inconclusive",
    "stale",
    "invalid",
]);
const RESULT: Shape = OneOf(&[
    "passed",
    "failed",
    "skipped",
    "missing",
    "inconclusive",
    "stale",
]);
const SOURCE: Shape = OneOf(&["executed", "verifier_authoritative", "self_asserted"]);

const SUBJECT: Shape = Closed(&[("name", TEXT), ("digest", DIGEST)], &[]);
const INPUT: Shape = Closed(&[("name", TEXT), ("digest", DIGEST), ("kind", TEXT)], &[]);
const INTENT: Shape = Closed(
    &[
        ("type", TEXT),
        ("statement", STRING),
        ("requirement_ids", List(&ID)),
    ],
    &[],
);

const EXECUTION: Shape = Closed(
    &[
        ("tool", TEXT),
        ("started_at", TEXT),
        ("exit_code", Nullable(&INT)),
        ("command_digest", Nullable(&DIGEST)),
        ("output_digest", Nullable(&DIGEST)),
    ],
    &[],
);

const VERIFICATION: Shape = Closed(
    &[("verifier", TEXT), ("result", RESULT)],
    &[
        ("source", SOURCE),
        ("pinned", BOOL),
        ("command_digest", Nullable(&DIGEST)),
        ("definition_digest", Nullable(&DIGEST)),
        ("output_digest", Nullable(&DIGEST)),
        ("evidence_digest", Nullable(&DIGEST)),
        ("kind", STRING),
        ("started_at", STRING),
        ("details", STRING),
        ("network", STRING),
        ("duration_seconds", DURATION),
        ("exit_code", Nullable(&INT)),
        ("coverage", Nullable(&OBJECT)),
        ("observed", Nullable(&OBJECT)),
        ("control", Nullable(&CONTROL)),
    ],
);

const CONTROL: Shape = Closed(
    &[
        ("command_present", BOOL),
        (
            "status",
            OneOf(&["held", "unmet", "absent", "inconclusive"]),
        ),
        ("exit_code", Nullable(&INT)),
        ("details", STRING),
    ],
    &[],
);

const POLICY_DECISION: Shape = Closed(
    &[("decision", OneOf(&["allow", "deny"]))],
    &[
        ("reason", STRING),
        ("action_type", STRING),
        ("decided_at", STRING),
        ("required_level", INT),
        ("effective_level", INT),
        ("action_scope", Nullable(&STRING)),
        ("applicable_grant_ids", STRINGS),
        ("reasons", STRINGS),
        ("action_scopes", STRINGS),
        ("policy_config", OBJECT),
        ("scope_decisions", List(&OBJECT)),
    ],
);

const CONTINUITY_LINKS: Shape = Closed(
    &[],
    &[
        ("task_ids", List(&ID)),
        ("requirement_ids", List(&ID)),
        ("decision_ids", List(&ID)),
        ("assumption_ids", List(&ID)),
        ("artifact_ids", List(&ID)),
        ("evidence_ids", List(&ID)),
        ("action_ids", List(&ID)),
        ("proof_node_id", ID),
    ],
);

const EVIDENCE_CONTEXT: Shape = Closed(
    &[],
    &[
        ("unpinned_required", STRINGS),
        ("policy_pinned", STRINGS),
        ("mutation", Nullable(&OBJECT)),
        ("determinism", OBJECT),
    ],
);

const SUMMARY: Shape = Closed(
    &[
        ("required", STRINGS),
        ("passed", STRINGS),
        ("failed", STRINGS),
        ("missing", STRINGS),
        ("skipped", STRINGS),
        ("inconclusive", STRINGS),
        ("unbacked_self_assertions", STRINGS),
    ],
    &[],
);
