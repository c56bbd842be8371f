//! The shape of a receipt.

use crate::attestation::ReceiptSchema;
use crate::attestation::ijson::Json;
use crate::attestation::shape::Shape::{self, Closed, Leaf, List, Nullable, OneOf};
use crate::attestation::shape::{ANY, ARRAY, BOOL, DIGEST, ID, SIGNATURE, STRING, STRINGS, TIME};
use crate::attestation::version::Versioned;

pub fn check(receipt: &Json, schema: ReceiptSchema) -> Result<(), String> {
    RECEIPT.check(receipt)?;
    let (release, has_scope) = match schema {
        ReceiptSchema::V1 => ("v0.1.0", false),
        ReceiptSchema::V2 => ("v0.2.0", true),
    };
    // A name, which is never fetched.
    let payload_type = format!(
        "https://raw.githubusercontent.com/thequantumfalcon/causal-continuity-engine/{release}/schemas/{}.json",
        schema.name()
    );
    if receipt["payload_type"].text() != payload_type {
        return Err(format!("$.payload_type is not {payload_type}"));
    }
    match (has_scope, receipt.get("scope")) {
        (true, None) => Err("$ lacks the member \"scope\"".into()),
        (false, Some(_)) => Err("$ has the unknown member \"scope\"".into()),
        _ => Ok(()),
    }
}

const RECEIPT: Shape = Closed(
    &[
        ("schema_version", STRING),
        ("payload_type", STRING),
        ("receipt_id", RECEIPT_ID),
        ("generated_at", TIME),
        ("audience", OneOf(&["operator"])),
        ("decision", DECISION),
        ("privacy_notice", TEXT),
        ("trust_limit", TEXT),
        ("issuer", ISSUER),
        ("basis", BASIS),
        ("satisfied", List(&PREDICATE)),
        ("blockers", List(&PREDICATE)),
        ("flip_conditions", FLIP_CONDITIONS),
        ("decision_state", DECISION_STATE),
        ("receipt_digest", DIGEST),
        ("signature", SIGNATURE),
    ],
    &[("scope", Closed(&[("kind", OneOf(&["project"]))], &[]))],
);

const RECEIPT_ID: Shape = Leaf("a string that starts with `prf_`", |value| {
    value.text().starts_with("prf_")
});
const DECISION: Shape = OneOf(&[
    "success",
    "neutral",
    "failure",
    "action_required",
    "cancelled",
]);
/// Unlike an envelope's, it may be blank.
const TEXT: Shape = Leaf("a non-empty string", |value| !value.text().is_empty());
const NATURAL: Shape = Leaf("an integer from 0 up", |value| {
    value.as_integer() >= Some(0.0)
});
const POSITIVE: Shape = Leaf("an integer from 1 up", |value| {
    value.as_integer() >= Some(1.0)
});
const GAPS: Shape = Leaf(
    "an array of non-empty strings, sorted and with no repeat",
    |value| {
        ARRAY.check(value).is_ok()
            && [""]
                .into_iter()
                .chain(value.texts())
                .is_sorted_by(|a, b| a < b)
    },
);

const ISSUER: Shape = Closed(
    &[
        ("configured_key_id", TEXT),
        ("algorithm", TEXT),
        ("verification_mode", STRING),
        ("independently_verifiable", BOOL),
    ],
    &[],
);

const BASIS: Shape = Closed(
    &[
        ("tenant_id", ID),
        ("project_id", ID),
        ("tracked_ref", Nullable(&STRING)),
        ("current_head_sha", Nullable(&STRING)),
        ("policy_digest", DIGEST),
        ("projection_digest", DIGEST),
        ("decision_state_digest", DIGEST),
        ("project_event_frontier", FRONTIER),
        ("event_log", LOG),
        ("audit_log", LOG),
    ],
    &[],
);
const FRONTIER: Shape = Closed(
    &[
        ("count", NATURAL),
        ("max_seq", NATURAL),
        ("entries_digest", DIGEST),
    ],
    &[],
);
const LOG: Shape = Closed(
    &[("count", NATURAL), ("tip", DIGEST), ("intact", BOOL)],
    &[],
);

const PREDICATE: Shape = Closed(
    &[
        ("predicate", STRING),
        ("subject", Nullable(&STRING)),
        ("observed", ANY),
        ("required", ANY),
        ("satisfied", BOOL),
        ("evidence_digest", DIGEST),
        ("remediation", STRING),
    ],
    &[],
);

const FLIP_CONDITIONS: Shape = Closed(
    &[
        ("semantics", STRING),
        ("to_success", FLIP),
        ("from_success", FLIP),
    ],
    &[],
);
const FLIP: Shape = Closed(&[("operator", STRING), ("predicates", STRINGS)], &[]);

const DECISION_STATE: Shape = Closed(
    &[
        ("invalidations", List(&INVALIDATION)),
        ("proofs", List(&PROOF)),
        ("verifier_requirements", List(&REQUIREMENT)),
        ("trusted_passes", List(&TRUSTED_PASS)),
        ("verifier_gaps", GAPS),
        ("conflicts", List(&CONFLICT)),
        ("packet", PACKET),
        ("revision", REVISION),
        ("integrity", INTEGRITY),
        ("predicates", List(&PREDICATE)),
    ],
    &[],
);

const INVALIDATION: Shape = Closed(
    &[
        ("node_id", ID),
        ("status", TEXT),
        ("severity", Nullable(&STRING)),
        ("trigger_type", Nullable(&STRING)),
        ("target_node_id", Nullable(&ID)),
        ("affected", ARRAY),
    ],
    &[],
);

const PROOF: Shape = Closed(
    &[
        ("node_id", ID),
        ("status", TEXT),
        ("proof_id", Nullable(&ID)),
        ("claim_key", Nullable(&STRING)),
        ("intent_type", Nullable(&STRING)),
    ],
    &[],
);

const REQUIREMENT: Shape = Closed(
    &[
        ("name", TEXT),
        ("pinned", BOOL),
        ("command_digest", Nullable(&DIGEST)),
        ("definition_digest", DIGEST),
    ],
    &[],
);

const TRUSTED_PASS: Shape = Closed(
    &[
        ("node_id", ID),
        ("verifier", TEXT),
        ("source", Nullable(&STRING)),
        ("head_sha", Nullable(&STRING)),
        ("app", Nullable(&STRING)),
        ("workflow_path", Nullable(&STRING)),
        ("command_digest", Nullable(&DIGEST)),
        ("definition_digest", Nullable(&DIGEST)),
        ("app_id", Nullable(&POSITIVE)),
        ("workflow_id", Nullable(&POSITIVE)),
        ("installation_id", Nullable(&POSITIVE)),
    ],
    &[],
);

const CONFLICT: Shape = Closed(
    &[
        ("node_id", ID),
        ("entity_type", TEXT),
        ("status", Nullable(&STRING)),
        ("authority", Nullable(&STRING)),
        ("statement_digest", DIGEST),
    ],
    &[],
);

const PACKET: Shape = Closed(
    &[
        ("packet_id", Nullable(&ID)),
        ("last_event_seq", Nullable(&NATURAL)),
        ("current", BOOL),
        ("packet_digest", Nullable(&DIGEST)),
        ("control_basis_digest", Nullable(&DIGEST)),
        ("audit_entry_hash", Nullable(&DIGEST)),
    ],
    &[],
);

const REVISION: Shape = Closed(
    &[
        ("tracked_ref", Nullable(&STRING)),
        ("current_head_sha", Nullable(&STRING)),
        ("uncertain", BOOL),
        ("external_without_frontier", BOOL),
    ],
    &[],
);

const INTEGRITY: Shape = Closed(
    &[("event_log_intact", BOOL), ("audit_log_intact", BOOL)],
    &[],
);
