//! What users stored with earlier releases still serves, and what this release writes stays put.

use semaprax_tests::documents::{payload, reseal};
use semaprax_tests::report::{edited, list, text};
use semaprax_tests::{Connection, Sandbox, shop, tools};
use serde_json::{Value, json};

fn stored() -> Sandbox {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(tools::repository().join("tests/released/0.1.0")).unwrap() {
        let entry = entry.unwrap();
        sandbox.write(
            entry.file_name().to_str().unwrap(),
            std::fs::read(entry.path()).unwrap(),
        );
    }
    sandbox
}

#[test]
fn an_old_certificate_fails_closed_and_renews() {
    let sandbox = stored();
    for name in ["larger", "left", "count", "share"] {
        let file = format!("{name}.certificate.json");
        let old = payload(&sandbox.read(&file));
        let verify = || {
            sandbox.client(&[
                "certificate",
                "verify",
                &file,
                "--source",
                "stock.spx",
                "--kernel",
                "z3",
            ])
        };
        let refusal = verify().exits(1).stdout;
        assert!(
            refusal.contains("SPX-Z107") && refusal.contains("certificate renew"),
            "{refusal}"
        );

        sandbox
            .client(&[
                "certificate",
                "renew",
                &file,
                "--source",
                "stock.spx",
                "-o",
                &file,
            ])
            .exits(0);
        verify().exits(0);
        let new = payload(&sandbox.read(&file));
        for key in [
            "schema",
            "declaration_id",
            "goal",
            "ensures_index",
            "verdict",
        ] {
            assert_eq!(new[key], old[key], "{name}: {key}");
        }
    }
}

#[test]
fn renewal_needs_the_same_sources_and_the_same_verdict_but_no_hints() {
    let sandbox = stored();
    let mut daemon = sandbox.stdio(&[]);
    let [count, left, share] =
        ["count", "left", "share"].map(|name| sandbox.read(&format!("{name}.certificate.json")));
    let unreadable_hints = reseal(&count, |old| old["hints"] = json!("of another age"));
    daemon.ok(
        "renew_certificate",
        json!({"certificate": unreadable_hints, "path": "stock.spx"}),
    );

    let called_proved = reseal(&left, |old| {
        (old["verdict"], old["counterexample"]) = (json!("proved"), Value::Null)
    });
    let called_refuted = reseal(&share, |old| old["declaration_id"] = json!("stock.larger"));
    let of_other_sources = reseal(&count, |old| {
        old["sources"][0]["sha256"] = json!(format!("sha256:{}", "0".repeat(64)))
    });
    let source = sandbox.read("stock.spx");
    for (certificate, source, code, cause) in [
        (&called_proved, &source, "SPX-Z106", "does not stand"),
        (&called_refuted, &source, "SPX-Z106", "does not stand"),
        (
            &count,
            &edited(&source, "i + 1", "1 + i"),
            "SPX-Z107",
            "not the one",
        ),
        (&of_other_sources, &source, "SPX-Z107", "not as it was"),
        (
            &edited(&count, "proved", "provex"),
            &source,
            "SPX-Z106",
            "malformed",
        ),
    ] {
        let error = daemon.err(
            "renew_certificate",
            json!({"certificate": certificate, "path": "stock.spx", "text": source}),
        );
        assert!(
            error.spx() == code && error.message.contains(cause),
            "{error:?}"
        );
    }
}

#[test]
fn a_certificate_of_a_project_asks_for_the_project() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    sandbox.write("apart/app.spx", shop::APP);
    sandbox
        .client(&[
            "certificate",
            "export",
            "shop",
            "shop.quote",
            "--safety",
            "-o",
            "quote.json",
        ])
        .exits(0);
    for command in ["verify", "renew"] {
        for (source, advice) in [
            ("apart/app.spx", "project is needed"),
            ("shop/src/price.spx", "or the project"),
        ] {
            let run = sandbox
                .client(&["certificate", command, "quote.json", "--source", source])
                .exits(1);
            assert!(
                (run.stdout.clone() + &run.stderr).contains(advice),
                "{run:?}"
            );
        }
    }
    let renewed = sandbox
        .client(&["certificate", "renew", "quote.json", "--source", "shop"])
        .exits(0);
    assert_eq!(renewed.stdout, sandbox.read("quote.json"));
}

#[test]
fn an_old_envelope_is_valid_as_far_as_it_is_confirmed() {
    let sandbox = stored();
    let mut daemon = sandbox.stdio(&[]);
    let mut verify = |envelope: &str, path: &str| {
        let report = daemon.ok(
            "verify_envelope",
            json!({"envelope": envelope, "path": path}),
        );
        format!(
            "{} {} {}",
            text(&report["verdict"]),
            report["notes"],
            report["errors"]
        )
    };
    let other_module = json!(format!("sha256:{}", "0".repeat(64)));
    for name in ["stock", "debit"] {
        let (old, path) = (
            sandbox.read(&format!("{name}.envelope.json")),
            format!("{name}.spx"),
        );
        let module = sandbox.stdio(&[]).ok("compile", json!({"path": path}))["sha256"].take();
        let bound_to = |digest: &Value| {
            with_methods(&old, |method| {
                if method["artifact_digest"].is_string() {
                    method["artifact_digest"] = digest.clone();
                }
            })
        };
        let (honest, today) = (verify(&old, &path), bound_to(&module));
        assert!(
            honest.starts_with(if old.contains(text(&module)) {
                "VALID"
            } else {
                "UNVERIFIED"
            }),
            "{honest}"
        );
        assert!(verify(&today, &path).starts_with("VALID"));
        let rebound = verify(&bound_to(&other_module), &path);
        assert!(
            rebound.starts_with("UNVERIFIED") && rebound.contains("another Wasm module"),
            "{rebound}"
        );

        let widened = with_methods(&today, |method| method["bounds"] = json!("everything"));
        let silent = reseal(&today, |forged| forged["nonclaims"] = json!([]));
        let of_the_future = with_methods(&today, |method| method["tool_version"] = json!("9.0.0"));
        for doubtful in [widened, silent, of_the_future] {
            assert!(verify(&doubtful, &path).starts_with("UNVERIFIED"));
        }
    }

    let old = sandbox.read("stock.envelope.json");
    let false_refutation = with_methods(&old, |method| {
        if method["class"] == "runtime_guarded" {
            method["counterexample_ref"] = json!("larger(0, 0)");
        }
    });
    assert!(verify(&false_refutation, "stock.spx").starts_with("INVALID"));
}

#[test]
fn an_envelope_that_decided_less_than_today_is_valid() {
    let sandbox = stored();
    let unsolved = Sandbox::new().without_solver();
    let source = json!({"path": "debit.spx", "text": sandbox.read("debit.spx")});
    let modest = unsolved.stdio(&[]).ok("manifest", source);
    let modest = with_methods(text(&modest["envelope"]), |method| {
        method["tool_version"] = json!("0.1.0");
        if method["class"] == "attempt_inconclusive" {
            method["detail"] = json!("unknown: the budget ran out");
        }
    });
    assert!(!modest.contains(r#""class":"smt_proved""#));
    let report = sandbox.stdio(&[]).ok(
        "verify_envelope",
        json!({"envelope": modest, "path": "debit.spx"}),
    );
    assert_eq!(report["verdict"], "VALID", "{report:#}");
}

fn with_methods(envelope: &str, mut edit: impl FnMut(&mut Value)) -> String {
    reseal(envelope, |payload| {
        let obligations = payload["obligations"].as_array_mut().unwrap().iter_mut();
        obligations
            .flat_map(|it| it["methods"].as_array_mut().unwrap())
            .for_each(&mut edit);
    })
}

#[test]
fn an_old_baseline_excuses_what_it_did_and_an_old_attestation_verifies() {
    let sandbox = stored();
    let report = sandbox
        .client(&[
            "check",
            "stock.spx",
            "--profile",
            "require-static",
            "--format",
            "json",
        ])
        .exits(0)
        .json();
    let baseline: Value =
        serde_json::from_str(&sandbox.read("stock.assurance-baseline.json")).unwrap();
    assert_eq!(
        report["summary"]["baselined"],
        list(&baseline["findings"]).len()
    );
    let verify = [
        "attestation",
        "verify",
        "debit.attestation.json",
        "--registry",
        "registry.txt",
        "--source",
        "debit.spx",
    ];
    sandbox.client(&verify).exits(0);
}

/// A certificate is checked by building its script and module again from its hints, so neither may
/// change within one compiler version. The search is free to find other hints.
#[test]
fn scripts_change_only_with_the_compiler_version() {
    let folder = tools::repository().join("tests/released");
    let sandbox = Sandbox::new();
    sandbox.write(
        "scripts.spx",
        std::fs::read(folder.join("scripts.spx")).unwrap(),
    );
    let mut daemon = sandbox.stdio(&[]);
    let pins = folder.join("scripts.jsonl");
    if std::env::var_os("UPDATE_SCRIPTS").is_some() {
        let certificates = certify_all(&mut daemon, "scripts.spx");
        let version = payload(&certificates[0])["compiler_version"].take();
        assert!(
            !folder.join(text(&version)).exists(),
            "{version} is released: raise COMPILER_VERSION first"
        );
        std::fs::write(&pins, certificates.join("\n") + "\n").unwrap();
    }
    let pinned = std::fs::read_to_string(pins).unwrap();
    assert!(pinned.lines().count() > 10);
    for certificate in pinned.lines() {
        let report = daemon.ok(
            "verify_certificate",
            json!({"certificate": certificate, "path": "scripts.spx"}),
        );
        assert_eq!(
            [&report["checks"]["source"], &report["errors"]],
            [&json!("PASS"), &json!([])],
            "raise COMPILER_VERSION if this one is released, then run `UPDATE_SCRIPTS=1 tests/run released`"
        );
    }
}

fn certify_all(daemon: &mut Connection, path: &str) -> Vec<String> {
    let report = daemon.ok("check", json!({"path": path}));
    let certificates = list(&report["goals"]).iter().filter_map(|goal| {
        let which = match text(&goal["kind"]) {
            "precondition" => return None,
            "postcondition" => ("ensures_index", &goal["index"]),
            _ => ("goal", &goal["kind"]),
        };
        let params =
            json!({"path": path, "declaration_id": goal["declaration_id"], which.0: which.1});
        Some(text(&daemon.ok("export_certificate", params)["certificate"]).to_owned())
    });
    certificates.collect()
}
