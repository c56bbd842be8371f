use semaprax_evidence::manifest::{
    Assumption, Kind, Limits, Manifest, Method, Obligation, SCHEMA, Source, public_view,
    verify_envelope,
};
use semaprax_evidence::{Class, Code};
use serde_json::{Value, json};

use crate::{resealed, seal, set};

fn manifest() -> Manifest {
    let mut proof = Method::new(Class::SmtProved, "z3", "4");
    proof.inputs = vec!["logic:QF_LIA".into()];
    proof.proof_ref = Some("secret".into());
    proof.detail = Some("secret".into());
    let mut ensures = Obligation::new(Kind::Postcondition, "math.add", "ensure:0");
    ensures.methods = vec![Method::new(Class::RuntimeGuarded, "guard", "1"), proof];
    let mut trust = Method::new(Class::Assumed, "config", "1");
    trust.assumption_ids = vec!["a".into()];
    let mut effect = Obligation::new(Kind::Effect, "math.add", "effect:clock");
    effect.methods = vec![trust];
    let assumption = Assumption {
        id: "a".into(),
        rationale: "secret".into(),
        ..Assumption::default()
    };
    Manifest::new(
        Source::new("secret.spx", "r", b"text"),
        vec![effect, ensures],
        vec![assumption],
    )
    .unwrap()
}

fn envelope() -> String {
    manifest()
        .to_envelope(Limits::default(), &["none"])
        .unwrap()
}

fn edited(pointer: &str, value: Value) -> String {
    resealed(&envelope(), |payload| set(payload, pointer, value))
}

#[test]
fn an_envelope_is_written_in_the_specified_order() {
    let mut obligation = Obligation::new(Kind::Postcondition, "math.add", "ensure:0");
    obligation
        .methods
        .push(Method::new(Class::CompilerProved, "t", "1"));
    let source = Source::new("a.spx", "r", b"");
    let payload = concat!(
        r#"{"schema":"semaprax.assurance-manifest.v1","source":{"path":"a.spx","revision":"r","sha256":"DIGEST"},"#,
        r#""limits":{"max_bytes":1048576,"max_obligations":65536},"counts":{"obligations_total":1,"assumptions_total":0,"#,
        r#""by_class":{"open":0,"assumed":0,"attempt_inconclusive":0,"test_evidenced":0,"runtime_guarded":0,"#,
        r#""compiler_proved":1,"model_checked":0,"smt_proved":0,"theorem_proved":0}},"#,
        r#""obligations":[{"id":"semaprax.obligation.v1:13:postcondition:8:math.add:8:ensure:0","declaration_id":"math.add","#,
        r#""kind":"postcondition","classification":"compiler_proved","methods":[{"class":"compiler_proved","tool":"t","#,
        r#""tool_version":"1","inputs":[],"bounds":null,"assumption_ids":[],"proof_ref":null,"counterexample_ref":null,"#,
        r#""runtime_fallback":false,"test_refs":[],"target":null,"artifact_digest":null,"detail":null}],"assumption_ids":[]}],"#,
        r#""assumptions":[],"nonclaims":["n"]}"#
    )
    .replace("DIGEST", &source.sha256);
    let written = Manifest::new(source, vec![obligation], vec![])
        .unwrap()
        .to_envelope(Limits::default(), &["n"])
        .unwrap();
    assert!(written.starts_with(r#"{"schema":"semaprax.assurance-manifest.v1","digest":"sha256:"#));
    assert!(
        written.ends_with(&format!(
            r#"","bytes":{},"payload":{payload}}}"#,
            payload.len()
        )),
        "{written}"
    );
}

#[test]
fn what_the_reference_does_not_check_is_accepted() {
    assert_eq!(verify_envelope(&envelope()), Ok(manifest()));
    for (pointer, value) in [
        ("/nonclaims", json!(7)),
        ("/limits", json!(null)),
        ("/source/revision", json!("")),
        ("/obligations/0/id", json!("free text")),
        ("/obligations/0/kind", json!("session_protocol")),
        ("/obligations/0/methods/1/proof_ref", json!(null)),
        ("/obligations/1/methods/0/counterexample_ref", json!("x")),
        ("/obligations/1/methods/0/assumption_ids", json!(["a", "a"])),
        ("/assumptions/0/review_by", json!("9999-99-99")),
        ("/assumptions/0/dependents", json!(["nothing"])),
    ] {
        assert_eq!(
            verify_envelope(&edited(pointer, value)).err(),
            None,
            "{pointer}"
        );
    }
    let payload = &serde_json::from_str::<Value>(&envelope()).unwrap()["payload"];
    let spaced_with_a_repeated_key = format!("{payload:#}").replacen('{', r#"{"schema": 1,"#, 1);
    assert_eq!(
        verify_envelope(&seal(SCHEMA, &spaced_with_a_repeated_key)),
        Ok(manifest())
    );
}

#[test]
fn a_resealed_inconsistency_is_named() {
    for (pointer, value, named) in [
        ("/extra", json!(0), "extra"),
        ("/schema", json!("other"), "schema"),
        ("/source", json!(["p", "r", "s"]), "not an object"),
        ("/source/sha256", json!("sha256:AB"), "sha256"),
        ("/assumptions/0/review_by", json!("2026-1-1"), "review_by"),
        ("/assumptions/0/id", json!("b"), "unknown assumption"),
        ("/obligations/0/id", json!("z"), "ascend"),
        ("/obligations/0/id", json!(""), "empty id"),
        ("/obligations/0/declaration_id", json!(""), "declaration_id"),
        ("/obligations/0/kind", json!("safety"), "kind"),
        (
            "/obligations/0/classification",
            json!("theorem_proved"),
            "classification",
        ),
        (
            "/obligations/0/methods/0/class",
            json!({"runtime_guarded": null}),
            "class",
        ),
        ("/obligations/0/methods/0/inputs", json!(null), "inputs"),
        (
            "/obligations/1/methods/0/proof_ref",
            json!("p"),
            "proof_ref",
        ),
        ("/obligations/1/assumption_ids", json!([]), "union"),
        ("/counts/obligations_total", json!(2.0), "counts"),
        ("/counts/by_class/refuted", json!(0), "counts"),
    ] {
        let error = verify_envelope(&edited(pointer, value)).unwrap_err();
        assert!(
            error.code == Code::EnvelopeMalformed && error.message.contains(named),
            "{pointer}: {error}"
        );
    }
    let lacking = resealed(&envelope(), |payload| {
        drop(
            payload["assumptions"][0]
                .as_object_mut()
                .unwrap()
                .remove("review_by"),
        )
    });
    assert!(
        verify_envelope(&lacking)
            .unwrap_err()
            .message
            .contains("lacks")
    );
}

#[test]
fn damage_to_the_wrapper_is_named() {
    for (damaged, named) in [
        (envelope() + "\n", "newline"),
        (
            envelope().replace("\"payload\":", "\"payload\": "),
            "whitespace",
        ),
        (envelope().replace("math.add", "math.sub"), "digest"),
        (envelope().replace("math.add", "add"), "bytes"),
    ] {
        let error = verify_envelope(&damaged).unwrap_err();
        assert!(error.message.contains(named), "{error}");
    }
}

#[test]
fn limits_refuse_and_never_truncate() {
    let refusal = |bytes, obligations| {
        Limits::new(bytes, obligations)
            .and_then(|limits| manifest().to_envelope(limits, &[&"n".repeat(500)]))
            .map_err(|error| error.code)
            .err()
    };
    assert_eq!(refusal(Some(2047), None), Some(Code::BadOption));
    assert_eq!(refusal(None, Some(65_537)), Some(Code::BadOption));
    assert_eq!(refusal(Some(2048), None), Some(Code::EnvelopeTooLarge));
    assert_eq!(refusal(None, Some(1)), Some(Code::EnvelopeTooLarge));
    assert_eq!(refusal(Some(16_777_216), Some(2)), None);
}

#[test]
fn a_repeated_record_is_refused_when_writing() {
    let twice = vec![Obligation::new(Kind::Effect, "f", "effect:e"); 2];
    let error = Manifest::new(Source::new("", "", b""), twice, vec![]).unwrap_err();
    assert_eq!(error.code, Code::BadOption);
}

#[test]
fn the_public_view_hides_the_source_and_keeps_the_rest() {
    let view = public_view(&envelope()).unwrap();
    assert!(
        view.starts_with(r#"{"assumptions":[{"dependents":[]"#) && !view.contains("secret"),
        "{view}"
    );
    assert!(view.ends_with(r#""source":{"revision":"r"}}"#));
    let view: Value = serde_json::from_str(&view).unwrap();
    assert_eq!(view["obligations"][0]["methods"][1]["inputs"], json!([]));
    assert_eq!(view["nonclaims"], json!(["none"]));
}

#[test]
fn a_fresh_run_must_bear_out_every_digest() {
    let confirmed = |pointer, value| {
        verify_envelope(&edited(pointer, value))
            .unwrap()
            .confirm_claims(&manifest())
            .map_err(|error| error.code)
    };
    assert_eq!(
        confirmed("/obligations/0/methods/1/tool_version", json!("5")),
        Ok(())
    );
    for pointer in [
        "/obligations/0/id",
        "/obligations/0/methods/1/proof_ref",
        "/obligations/0/methods/0/artifact_digest",
        "/assumptions/0/owner",
    ] {
        assert_eq!(
            confirmed(pointer, json!("forged")),
            Err(Code::EnvelopeDrift),
            "{pointer}"
        );
    }
    assert_eq!(manifest().confirm_source(b"text"), Ok(()));
    assert_eq!(
        manifest().confirm_source(b"text\n").unwrap_err().code,
        Code::EnvelopeDrift
    );
}
