use hmac::{Hmac, Mac};
use semaprax_evidence::attestation::{LamportKey, ReceiptVerification, verify_receipt};
use semaprax_evidence::digest;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{set, vector, vectors};

const CURRENT: &str = "current_failure";

fn verify(document: &str, context: &Value) -> ReceiptVerification {
    verify_receipt(
        document.as_bytes(),
        &serde_json::from_value(context.clone()).unwrap(),
    )
}

/// Signs an edited receipt with an independent canonical writer. `sign` fills in the signature.
fn resigned(mut receipt: Value, sign: impl FnOnce(&[u8], &mut Value)) -> String {
    let canonical = |value: &Value| serde_json_canonicalizer::to_vec(value).unwrap();
    let members = receipt.as_object_mut().unwrap();
    members.remove("receipt_digest");
    let mut signature = members.remove("signature").unwrap();
    receipt["receipt_digest"] = digest::plain(&canonical(&receipt)).into();
    sign(&canonical(&receipt), &mut signature);
    receipt["signature"] = signature;
    receipt.to_string()
}

#[test]
fn every_vector_gets_its_answer() {
    let vectors = vectors("receipt");
    assert_eq!(vectors.len(), 11);
    for vector in vectors {
        let answer = verify(vector["document"].as_str().unwrap(), &vector["context"]);
        let answer = json!({ "verdict": answer.verdict, "errors": answer.errors, "checks": {}, "changed": answer.changed });
        assert_eq!(answer, vector["expect"], "{}", vector["name"]);
    }
}

#[test]
fn a_well_signed_lie_fails_at_its_own_step() {
    let (receipt, context) = vector("receipt", CURRENT);
    let secret = hex::decode(context["hmac_key_hex"].as_str().unwrap()).unwrap();
    for (pointer, value, code) in [
        (
            "/decision_state/verifier_gaps",
            json!(["b", "a"]),
            "R_SHAPE",
        ),
        ("/decision_state/verifier_gaps", json!([""]), "R_SHAPE"),
        ("/basis/event_log/count", json!(-1), "R_SHAPE"),
        ("/scope", json!({ "kind": "project" }), "R_SHAPE"),
        ("/issuer/independently_verifiable", json!(true), "R_AUTH"),
        ("/issuer/configured_key_id", json!("other"), "R_AUTH"),
        ("/signature/key_id", json!("other"), "R_AUTH"),
        ("/basis/tenant_id", json!("other"), "R_SCOPE"),
        ("/basis/current_head_sha", json!("other"), "R_BASIS"),
        ("/basis/audit_log/intact", json!(false), "R_BASIS"),
        ("/basis/audit_log/count", json!(0), "R_CHECKPOINT"),
        ("/basis/audit_log/count", json!(1_u64 << 53), "R_CHECKPOINT"),
        ("/blockers", json!([]), "R_PARTITION"),
        (
            "/satisfied/0",
            receipt["satisfied"][1].clone(),
            "R_PARTITION",
        ),
        (
            "/flip_conditions/to_success/operator",
            json!("any"),
            "R_FLIP",
        ),
        (
            "/flip_conditions/from_success/predicates",
            json!([]),
            "R_FLIP",
        ),
        ("/decision", json!("success"), "R_DECISION"),
    ] {
        let mut edited = receipt.clone();
        set(&mut edited, pointer, value);
        let document = resigned(edited, |message, signature| {
            let tag = Hmac::<Sha256>::new_from_slice(&secret)
                .unwrap()
                .chain_update(message);
            signature["value"] = hex::encode(tag.finalize().into_bytes()).into();
        });
        assert_eq!(verify(&document, &context).errors, [code], "{pointer}");
    }
}

#[test]
fn any_lacking_part_of_the_context_leaves_it_unverified() {
    let (receipt, context) = vector("receipt", CURRENT);
    for part in context.as_object().unwrap().keys() {
        let mut partial = context.clone();
        partial.as_object_mut().unwrap().remove(part);
        let answer = verify(&receipt.to_string(), &partial);
        assert_eq!(answer.verdict.as_str(), "UNVERIFIED", "{part}");
        assert!(answer.skipped[0].starts_with(part), "{answer:?}");
    }
    let (forged, _) = vector("receipt", "invalid_decision");
    assert_eq!(
        verify(&forged.to_string(), &json!({})).errors,
        ["R_DECISION"]
    );
}

#[test]
fn a_lamport_receipt_needs_a_declared_and_registered_key() {
    let (mut receipt, mut context) = vector("receipt", CURRENT);
    let (algorithm, fingerprint) = (
        "lamport-sha256/1",
        LamportKey::from_seed("test").fingerprint(),
    );
    receipt["issuer"] = json!({ "configured_key_id": "test-key", "algorithm": algorithm, "verification_mode": "registered_public_key", "independently_verifiable": true });
    context["algorithm"] = algorithm.into();
    let secret = |index: usize, bit: u8| Sha256::digest(format!("test/{index}/{bit}"));
    let signed = |declared: bool| {
        resigned(receipt.clone(), |message, signature| {
            let hash = Sha256::digest(message);
            signature["algorithm"] = algorithm.into();
            signature["value"] = (0..256)
                .map(|i| hex::encode(secret(i, hash[i / 8] >> (7 - i % 8) & 1)))
                .collect();
            signature["public_key"] = (0..256)
                .map(|i| json!([0, 1].map(|bit| hex::encode(Sha256::digest(secret(i, bit))))))
                .collect();
            if declared {
                signature["fingerprint"] = fingerprint.as_str().into();
            }
        })
    };
    for (declared, registry, verdict) in [
        (true, json!([fingerprint]), "CURRENT"),
        (false, json!([fingerprint]), "INVALID"),
        (true, json!([]), "INVALID"),
        (true, json!(null), "UNVERIFIED"),
    ] {
        context["registry"] = registry;
        assert_eq!(
            verify(&signed(declared), &context).verdict.as_str(),
            verdict
        );
    }
}

#[test]
fn each_version_is_read_by_its_own_rules() {
    let (first, context) = vector("receipt", CURRENT);
    let secret = hex::decode(context["hmac_key_hex"].as_str().unwrap()).unwrap();
    let mut second = first.clone();
    second["schema_version"] = json!("cce.continuity-receipt.v2");
    let payload_type = first["payload_type"].as_str().unwrap();
    second["payload_type"] = json!(
        payload_type
            .replace("v0.1.0", "v0.2.0")
            .replace(".v1.", ".v2.")
    );
    let unscoped = second.clone();
    second["scope"] = json!({ "kind": "project" });
    let answer = |receipt: &Value, member: &str, value: Value| {
        let document = resigned(receipt.clone(), |message, signature| {
            let mac = Hmac::<Sha256>::new_from_slice(&secret).unwrap();
            signature["value"] =
                hex::encode(mac.chain_update(message).finalize().into_bytes()).into();
        });
        let mut context = context.clone();
        context[member] = value;
        let answer = verify(&document, &context);
        answer.errors.first().copied().or(answer.schema).unwrap()
    };
    let demand = |receipt: &Value| {
        answer(
            receipt,
            "expected_schema",
            json!("cce.continuity-receipt.v2"),
        )
    };
    assert_eq!(demand(&second), "cce.continuity-receipt.v2");
    assert_eq!([demand(&first), demand(&unscoped)], ["R_SHAPE"; 2]);
    assert_eq!(
        answer(&second, "expected_scope", json!({ "kind": "task" })),
        "R_SCOPE"
    );
    for (pointer, value) in [
        ("/scope/kind", json!("task")),
        ("/payload_type", json!(payload_type)),
    ] {
        let mut edited = second.clone();
        set(&mut edited, pointer, value);
        assert_eq!(demand(&edited), "R_SHAPE");
    }
}
