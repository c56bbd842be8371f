//! Real cvc5 and real Lean on the certificates of the verdict corpus, true and forged.

use std::fs;
use std::path::PathBuf;

use semaprax_tests::documents::{payload, reseal};
use semaprax_tests::{Connection, Run, Sandbox, tools};
use serde_json::{Value, json};

const CLAMP: &str = "module m;\n@id(\"m.clamp\")\nfn clamp(a: i64) -> i64 ensures result >= 0 { if a < 0 { 0 } else { a } }\n";

/// A user who has provisioned this kernel. None means skip the test.
fn with_kernel(kernel: &str) -> Option<Sandbox> {
    let variable = if kernel == "lean" {
        "SEMAPRAX_LEAN_PATH"
    } else {
        "SEMAPRAX_SMT_CVC5_PATH"
    };
    // A loaded machine must not make a kernel give up.
    Some(
        Sandbox::new()
            .with_env(variable, tools::optional(kernel)?)
            .with_env("SEMAPRAX_TIMEOUT_MS", "40000"),
    )
}

/// The source and the certificate of each postcondition of the corpus that has this verdict and a script.
fn certificates(daemon: &mut Connection, verdict: &str) -> Vec<(PathBuf, String)> {
    let mut certificates = Vec::new();
    for entry in fs::read_dir(tools::repository().join("tests/cases/verdicts")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension() != Some("spx".as_ref()) {
            continue;
        }
        for goal in daemon.ok("check", json!({ "path": path }))["goals"]
            .as_array()
            .unwrap()
        {
            if goal["kind"] == "postcondition"
                && goal["verdict"] == verdict
                && goal["evidence"] != "model_checked"
            {
                let named = json!({ "path": path, "declaration_id": goal["declaration_id"], "ensures_index": goal["index"] });
                certificates.push((
                    path.clone(),
                    daemon.ok("export_certificate", named)["certificate"]
                        .as_str()
                        .unwrap()
                        .to_owned(),
                ));
            }
        }
    }
    certificates
}

fn is_linear(certificate: &str) -> bool {
    let payload = payload(certificate);
    let logic = payload["script"]
        .as_str()
        .unwrap()
        .lines()
        .find(|line| line.starts_with("(set-logic"));
    !logic.unwrap().contains("NIA")
}

/// A refutation made to say `proved`, with every digest in order.
fn forged(refutation: &str) -> String {
    reseal(refutation, |payload| {
        (payload["verdict"], payload["counterexample"]) = (json!("proved"), Value::Null)
    })
}

fn verify_all(
    daemon: &mut Connection,
    kernel: &str,
    certificates: &[(PathBuf, String)],
) -> Vec<Value> {
    let mut answers = Vec::new();
    for few in certificates.chunks(4) {
        let start = |(path, certificate): &(PathBuf, String)| {
            daemon.start(
                "verify_certificate",
                json!({ "certificate": certificate, "path": path, "kernel": kernel }),
            )
        };
        let requests: Vec<_> = few.iter().map(start).collect();
        answers.extend(
            requests
                .into_iter()
                .map(|request| daemon.finish(request).unwrap()),
        );
    }
    answers
}

fn assert_confirms_nine_in_ten(kernel: &str) {
    let Some(sandbox) = with_kernel(kernel) else {
        return;
    };
    let mut daemon = sandbox.stdio(&[]);
    let mut proved = certificates(&mut daemon, "proved");
    proved.retain(|(_, certificate)| is_linear(certificate));
    let answers = verify_all(&mut daemon, kernel, &proved);
    let left: Vec<_> = answers
        .iter()
        .filter(|answer| answer["verdict"] != "VALID")
        .collect();
    println!(
        "{kernel} confirmed {} of {}; left: {left:#?}",
        proved.len() - left.len(),
        proved.len()
    );
    assert!(left.iter().all(|answer| answer["verdict"] == "UNVERIFIED"));
    assert!(proved.len() >= 30 && left.len() * 10 <= proved.len());
}

fn assert_confirms_no_forgery(kernel: &str) {
    let Some(sandbox) = with_kernel(kernel) else {
        return;
    };
    let mut daemon = sandbox.stdio(&[]);
    let mut forgeries = certificates(&mut daemon, "refuted");
    forgeries
        .iter_mut()
        .for_each(|(_, certificate)| *certificate = forged(certificate));
    let answers = verify_all(&mut daemon, kernel, &forgeries);
    for answer in &answers {
        // Nothing but the kernel stands between the forgery and `VALID`.
        assert_eq!(
            [&answer["checks"]["structure"], &answer["checks"]["source"]],
            ["PASS"; 2],
            "{answer:#}"
        );
        assert!(
            answer["checks"]["kernel"] != "PASS" && answer["verdict"] != "VALID",
            "{answer:#}"
        );
    }
    let exposed = answers
        .iter()
        .filter(|answer| answer["checks"]["kernel"] == "FAIL")
        .count();
    println!(
        "{kernel} confirmed none of {} forgeries, and {exposed} were found false",
        answers.len()
    );
    assert!(answers.len() >= 30 && exposed * 2 > answers.len());
}

#[test]
fn cvc5_confirms_the_linear_proofs() {
    assert_confirms_nine_in_ten("cvc5");
}

#[test]
fn lean_confirms_the_linear_proofs() {
    assert_confirms_nine_in_ten("lean");
}

#[test]
fn cvc5_confirms_no_false_proof() {
    assert_confirms_no_forgery("cvc5");
}

#[test]
fn lean_confirms_no_false_proof() {
    assert_confirms_no_forgery("lean");
}

#[test]
fn an_exported_theorem_is_checked_by_plain_lean() {
    let Some(lean) = tools::optional("lean") else {
        return;
    };
    let sandbox = Sandbox::new();
    sandbox.write("m.spx", CLAMP);
    sandbox
        .client(&[
            "certificate",
            "export",
            "m.spx",
            "m.clamp",
            "--lean",
            "-o",
            "Clamp.lean",
        ])
        .exits(0);
    let said = Run::of(sandbox.command(lean).arg("Clamp.lean"))
        .exits(0)
        .stdout;
    assert!(
        said.starts_with("'claim' ") && !said.contains("sorry"),
        "{said}"
    );
}

#[test]
fn a_manifest_records_what_lean_proved_only_on_request() {
    let Some(sandbox) = with_kernel("lean") else {
        return;
    };
    sandbox.write("m.spx", CLAMP);
    let mut daemon = sandbox.stdio(&[]);
    let mut manifest = |params| {
        daemon.ok("manifest", params)["envelope"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (plain, checked) = (
        manifest(json!({ "path": "m.spx" })),
        manifest(json!({ "path": "m.spx", "kernel": "lean" })),
    );
    let has_theorem = |envelope: &str| envelope.contains(r#""class":"theorem_proved""#);
    assert_eq!([has_theorem(&plain), has_theorem(&checked)], [false, true]);

    let claimed = json!({ "envelope": checked, "path": "m.spx" });
    assert_eq!(
        daemon.ok("verify_envelope", claimed.clone())["verdict"],
        "VALID"
    );
    assert_eq!(
        Sandbox::new().stdio(&[]).ok(
            "verify_envelope",
            json!({ "envelope": checked, "path": "m.spx", "text": CLAMP })
        )["verdict"],
        "UNVERIFIED"
    );
}

#[test]
fn a_kernel_that_is_absent_or_gives_up_is_skipped() {
    let sandbox = Sandbox::new();
    sandbox.write("m.spx", CLAMP);
    let certificate = sandbox
        .client(&["certificate", "export", "m.spx", "m.clamp"])
        .exits(0)
        .stdout;
    let sorry = "echo \"'claim' depends on axioms: [sorryAx]\"";
    for (kernel, fault, note) in [
        ("cvc5", None, "SEMAPRAX_SMT_CVC5_PATH"),
        ("lean", None, "SEMAPRAX_LEAN_PATH"),
        ("cvc5", Some("echo unknown"), "unknown"),
        ("cvc5", Some("echo unsat; kill -9 $$"), "cvc5"),
        ("lean", Some(sorry), "sorryAx"),
    ] {
        let flag = fault.map(|fault| {
            format!(
                "--{kernel}={}",
                sandbox
                    .script("faulty", &format!("cat >/dev/null; {fault}"))
                    .display()
            )
        });
        let params = json!({ "certificate": certificate, "path": "m.spx", "kernel": kernel });
        let answer = sandbox
            .stdio(flag.as_deref().as_slice())
            .ok("verify_certificate", params);
        assert_eq!(
            [&answer["verdict"], &answer["checks"]["kernel"]],
            ["UNVERIFIED", "SKIPPED"],
            "{answer:#}"
        );
        assert!(answer["errors"].to_string().contains(note), "{answer:#}");
    }
}
