//! Derives a receipt's predicates and decision from its `decision_state`.

use crate::attestation::ijson::Json;
use crate::attestation::{Fault, require};

/// Steps 7 to 10: every conclusion in the receipt is the derived one.
pub fn check(receipt: &Json) -> Result<(), Fault> {
    let predicates = derive(receipt);
    let all = || predicates.iter();
    let met = || all().filter(|predicate| predicate.met);
    let unmet = || all().filter(|predicate| !predicate.met);

    let derived = same_items(
        &receipt["decision_state"]["predicates"],
        all().map(|predicate| &predicate.record),
    );
    require(
        derived,
        "R_PREDICATE",
        "`predicates` is not what `decision_state` gives",
    )?;

    let partitioned = same_items(
        &receipt["satisfied"],
        met().map(|predicate| &predicate.record),
    ) && same_items(
        &receipt["blockers"],
        unmet().map(|predicate| &predicate.record),
    );
    require(
        partitioned,
        "R_PARTITION",
        "`satisfied` and `blockers` are not the met and the unmet predicates",
    )?;

    let flips = &receipt["flip_conditions"];
    let (to_success, from_success) = (&flips["to_success"], &flips["from_success"]);
    let flips_follow = flips["semantics"].text() == "ceteris_paribus_boolean_frontier"
        && (
            to_success["operator"].text(),
            from_success["operator"].text(),
        ) == ("all", "any")
        && same_items(
            &to_success["predicates"],
            unmet().map(|predicate| &predicate.record["predicate"]),
        )
        && same_items(
            &from_success["predicates"],
            met().map(|predicate| &predicate.record["predicate"]),
        );
    require(
        flips_follow,
        "R_FLIP",
        "`flip_conditions` does not follow from the predicates",
    )?;

    let mut decisions = [CANCELLED, ACTION_REQUIRED, FAILURE, NEUTRAL].into_iter();
    let decision = decisions
        .find(|decision| unmet().any(|predicate| predicate.if_unmet == *decision))
        .unwrap_or("success");
    require(
        receipt["decision"].text() == decision,
        "R_DECISION",
        &format!("the predicates give the decision `{decision}`"),
    )
}

const CANCELLED: &str = "cancelled";
const ACTION_REQUIRED: &str = "action_required";
const FAILURE: &str = "failure";
const NEUTRAL: &str = "neutral";

/// Each predicate's name, the decision that it forces if unmet, and its remediation.
const RULES: [(&str, &str, &str); 8] = [
    (
        "critical_invalidations_empty",
        ACTION_REQUIRED,
        "resolve or narrow every high/critical invalidation",
    ),
    (
        "human_approvals_complete",
        ACTION_REQUIRED,
        "record each required human confirmation",
    ),
    (
        "authority_conflicts_empty",
        ACTION_REQUIRED,
        "resolve every contested authoritative statement",
    ),
    (
        "active_proof_failures_empty",
        FAILURE,
        "re-attest or explicitly resolve failed proof claims",
    ),
    (
        "required_verifiers_current",
        FAILURE,
        "configure and run every required verifier at the bound frontier",
    ),
    (
        "resume_packet_current",
        NEUTRAL,
        "compose a resume packet after the latest control-state change",
    ),
    (
        "revision_frontier_decidable",
        CANCELLED,
        "reconcile the tracked ref and establish its current SHA",
    ),
    (
        "integrity_chains_intact",
        CANCELLED,
        "restore from a trusted checkpoint and verify external anchors",
    ),
];

struct Predicate<'a> {
    record: Json<'a>,
    met: bool,
    if_unmet: &'static str,
}

struct Observation<'a> {
    subject: Json<'a>,
    evidence_digest: String,
    observed: Json<'a>,
    required: Json<'a>,
}

fn derive<'a>(receipt: &Json<'a>) -> Vec<Predicate<'a>> {
    let rules = RULES.into_iter().zip(observe(receipt));
    rules
        .map(|((name, if_unmet, remediation), seen)| {
            let met = seen.observed == seen.required;
            let members = [
                ("evidence_digest", Json::String(seen.evidence_digest.into())),
                ("observed", seen.observed),
                ("predicate", Json::String(name.into())),
                ("remediation", Json::String(remediation.into())),
                ("required", seen.required),
                ("satisfied", Json::Bool(met)),
                ("subject", seen.subject),
            ];
            let record = Json::Object(members.map(|(name, value)| (name.into(), value)).into());
            Predicate {
                record,
                met,
                if_unmet,
            }
        })
        .collect()
}

/// In the order of [`RULES`].
fn observe<'a>(receipt: &Json<'a>) -> [Observation<'a>; 8] {
    let state = &receipt["decision_state"];
    let (packet, revision, integrity) = (&state["packet"], &state["revision"], &state["integrity"]);
    let of = |evidence: &Json, observed, required| Observation {
        subject: receipt["basis"]["project_id"].clone(),
        evidence_digest: evidence.digest(),
        observed,
        required,
    };
    let count = |items: usize| Json::Number {
        value: items as f64,
        integer: true,
    };
    let empty = |evidence: &Json| of(evidence, count(evidence.items().len()), count(0));
    let holds = |evidence: &Json, holds| of(evidence, Json::Bool(holds), Json::Bool(true));
    let invalidated = |member: &str, values: &[&str]| {
        let matching = state["invalidations"]
            .items()
            .iter()
            .filter(|entry| values.contains(&entry[member].text()));
        Json::Array(matching.map(|entry| entry["node_id"].clone()).collect())
    };
    let decidable =
        !revision["uncertain"].is_true() && !revision["external_without_frontier"].is_true();
    [
        empty(&invalidated("severity", &["high", "critical"])),
        empty(&invalidated("status", &["pending_confirmation"])),
        empty(&state["conflicts"]),
        empty(&state["proofs"]),
        of(
            &state["trusted_passes"],
            state["verifier_gaps"].clone(),
            Json::Array(Vec::new()),
        ),
        holds(packet, packet["current"].is_true()),
        Observation {
            subject: revision["tracked_ref"].clone(),
            ..holds(revision, decidable)
        },
        holds(
            integrity,
            integrity["event_log_intact"].is_true() && integrity["audit_log_intact"].is_true(),
        ),
    ]
}

/// Whether the array holds each of the distinct `expected` values once, in any order.
fn same_items<'a, 'b: 'a>(array: &Json<'b>, expected: impl Iterator<Item = &'a Json<'b>>) -> bool {
    let expected: Vec<_> = expected.collect();
    array.items().len() == expected.len()
        && expected
            .into_iter()
            .all(|item| array.items().contains(item))
}
