use std::collections::BTreeMap;

use semaprax_evidence::attestation::*;
use semaprax_evidence::digest;
use semaprax_evidence::policy::Profile;
use serde_json::{Value, json};

use crate::{set, vector, vectors};

fn verify(document: &str, context: &Value) -> Verification {
    verify_envelope(
        document.as_bytes(),
        &serde_json::from_value(context.clone()).unwrap(),
    )
}

fn required(envelope: &Value) -> Vec<&str> {
    envelope["verification_summary"]["required"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| name.as_str().unwrap())
        .collect()
}

#[test]
fn every_vector_gets_its_answer() {
    let vectors = vectors("proof");
    assert_eq!(vectors.len(), 49);
    for vector in vectors {
        let answer = verify(vector["document"].as_str().unwrap(), &vector["context"]);
        let checks: BTreeMap<_, _> = answer.checks.into_iter().collect();
        let answer =
            json!({ "verdict": answer.verdict, "errors": answer.errors, "checks": checks });
        assert_eq!(answer, vector["expect"], "{}", vector["name"]);
    }
}

#[test]
fn signing_reproduces_the_vectors() {
    let resigned = |name, sign: &dyn Fn(Unsigned, &Value) -> String| {
        let (envelope, context) = vector("proof", name);
        let signed = sign(
            Unsigned::new(envelope.clone(), &required(&envelope)).unwrap(),
            &context,
        );
        assert_eq!(serde_json::from_str::<Value>(&signed).unwrap(), envelope);
    };
    resigned("valid_hmac", &|unsigned, context| {
        let secret = hex::decode(context["hmac_key_hex"].as_str().unwrap()).unwrap();
        unsigned.sign_hmac("test-key", &HmacKey::new(&secret).unwrap())
    });
    resigned("lamport_valid", &|unsigned, _| {
        unsigned.sign_lamport(
            "test-lamport-1",
            LamportKey::from_seed("TEST-ONLY/test-lamport-1"),
        )
    });
}

#[test]
fn every_block_of_a_lamport_signature_counts() {
    let (envelope, context) = vector("proof", "lamport_valid");
    let errors = |pointer: &str, value| {
        let mut edited = envelope.clone();
        set(&mut edited["signature"], pointer, value);
        let answer = verify(&edited.to_string(), &context);
        assert_eq!(answer.status.is_none(), !answer.errors.is_empty());
        answer.errors
    };
    for index in [0, 1, 128, 255] {
        assert_eq!(
            errors(&format!("/value/{index}"), json!("0".repeat(64))),
            ["E_SIGNATURE"]
        );
    }
    let first = envelope["signature"]["value"][0].as_str().unwrap();
    assert_eq!(
        errors("/value/0", json!(format!("0x{first}"))),
        ["E_SIGNATURE"]
    );
    assert_eq!(errors("/value", json!([first])), ["E_SIGNATURE"]);
    assert_eq!(errors("/public_key", json!([])), ["E_SIGNATURE"]);
    assert_eq!(errors("/value/0", json!(first.to_uppercase())), [""; 0]);
}

#[test]
fn an_issuer_refuses_what_would_not_read_back() {
    for (value, why) in [
        (json!(1_u64 << 60), "2^53"),
        (json!((1_u64 << 53) + 1), "exactly"),
        (json!("\u{ffff}"), "noncharacter"),
        (json!("x".repeat(1 << 20)), "1 MiB"),
    ] {
        let (mut envelope, _) = vector("proof", "valid_hmac");
        envelope["environment"]["value"] = value;
        let error = Unsigned::new(envelope, &[]).unwrap_err();
        assert!(error.message.contains(why), "{error}");
    }
}

fn gate(outcome: GateOutcome) -> String {
    let time = "2026-01-01T00:00:00.000000Z";
    let definition = Definition {
        profile: Profile::AllowRuntimeGuard,
        target: None,
        timeout_seconds: 20,
        budgets: json!({}),
        versions: json!({}),
    };
    let run = GateRun {
        nonce: [7; 12],
        started_at: time,
        finished_at: time,
        tenant: "t",
        project: "p",
        task: Some("task"),
        definition,
        files: vec![Named {
            name: "a.spx".into(),
            digest: digest::plain(b""),
        }],
        report: "{}",
        counts: json!({}),
        outcome,
    };
    run.into_envelope()
        .unwrap()
        .sign_hmac("k", &HmacKey::new(&[1]).unwrap())
}

#[test]
fn only_a_gate_that_passed_is_valid() {
    for (outcome, verdict, status) in [
        (GateOutcome::Passed, "VALID", "verified"),
        (GateOutcome::Failed, "INCOMPLETE", "failed"),
        (GateOutcome::Inconclusive, "INCOMPLETE", "inconclusive"),
    ] {
        let answer = verify(
            &gate(outcome),
            &json!({ "hmac_key_hex": "01", "expected_task": "task" }),
        );
        assert_eq!(
            (answer.verdict.as_str(), answer.status.as_deref()),
            (verdict, Some(status))
        );
    }
}

#[test]
fn a_profile_or_a_definition_can_be_demanded() {
    let document = gate(GateOutcome::Passed);
    let envelope: Value = serde_json::from_str(&document).unwrap();
    let errors = |document: &str, name: &str, value: &Value| {
        verify(document, &json!({ name: value })).errors.join(" ")
    };
    assert_eq!(
        errors(&document, "expected_profile", &json!("allow-test-evidence")),
        ""
    );
    assert_eq!(
        errors(&document, "expected_profile", &json!("allow-runtime-guard")),
        ""
    );
    assert_eq!(
        errors(&document, "expected_profile", &json!("require-static")),
        "E_PROFILE"
    );
    assert_eq!(
        errors(
            &document,
            "expected_definition",
            &envelope["verifications"][0]["definition_digest"]
        ),
        ""
    );
    assert_eq!(
        errors(&document, "expected_definition", &json!(digest::plain(b""))),
        "E_DEFINITION"
    );

    // Each is well signed, but does not show that the gate passed under the profile that it names.
    for (pointer, value, required) in [
        (
            "/observed/definition/timeout_seconds",
            json!(1),
            "semaprax-check",
        ),
        ("/source", json!("self_asserted"), "semaprax-check"),
        ("/pinned", json!(true), "another-check"),
    ] {
        let mut body = envelope.clone();
        set(&mut body["verifications"][0], pointer, value);
        let signed = Unsigned::new(body, &[required])
            .unwrap()
            .sign_hmac("k", &HmacKey::new(&[1]).unwrap());
        assert_eq!(
            errors(&signed, "expected_profile", &json!("report-only")),
            "E_PROFILE",
            "{pointer}"
        );
    }
}
