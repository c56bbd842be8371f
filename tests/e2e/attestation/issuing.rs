//! What the daemon signs, and what it will not.

use semaprax_evidence::digest;
use semaprax_tests::attestation::{Keys, PROJECT, Reference, SCHEMAS, TENANT};
use semaprax_tests::{Run, Sandbox};
use serde_json::{Value, json};

use super::{FAILING, PASSING, parse, signing, verify};

fn write_project(sandbox: &Sandbox, folder: &str, library: &str) {
    let manifest = "schema = \"semaprax.manifest.v1\"\n[package]\nname = \"shop\"\nversion = \"0.1.0\"\n\
                    [modules]\nentry = \"shop\"\nsources = [\"src/app.spx\", \"src/main.spx\"]\n";
    sandbox.write(&format!("{folder}/semaprax.toml"), manifest);
    sandbox.write(&format!("{folder}/src/app.spx"), library);
    sandbox.write(
        &format!("{folder}/src/main.spx"),
        "module shop;\n@id(\"shop.main\")\nfn main() -> i64 { 0 }\n",
    );
}

fn subjects(envelope: &Value) -> Vec<[&str; 2]> {
    let subjects = envelope["subject"].as_array().unwrap().iter();
    subjects
        .map(|subject| ["name", "digest"].map(|key| subject[key].as_str().unwrap()))
        .collect()
}

#[test]
fn the_reference_accepts_our_envelopes_by_both_schemes() {
    SCHEMAS.into_iter().for_each(is_accepted_by_the_reference);
}

fn is_accepted_by_the_reference(schema: &str) {
    let Some(reference) = Reference::find(schema) else {
        return;
    };
    for (sandbox, keys) in [
        signing(|sandbox| Keys::hmac(sandbox).issuing(schema)),
        signing(|sandbox| Keys::lamport(sandbox, 2).issuing(schema)),
    ] {
        for (source, gate, verdict, code) in
            [("good.spx", 0, "VALID", 0), ("bad.spx", 1, "INCOMPLETE", 3)]
        {
            sandbox
                .client(&["attest", source, "--task", "pr-7", "-o", "proof.json"])
                .exits(gate);
            let args = [
                "proof.json",
                "--expect-tenant",
                TENANT,
                "--expect-project",
                PROJECT,
                "--expect-task",
                "pr-7",
            ];
            let theirs = Run::of(
                reference
                    .command(&sandbox)
                    .args(&keys.reference_flags)
                    .args(args),
            )
            .exits(code)
            .json();
            let ours = verify(
                &sandbox,
                &keys,
                &[&args[..], &["--format", "json"]].concat(),
            )
            .exits(code)
            .json();
            assert_eq!([&theirs[0]["verdict"], &ours[0]["verdict"]], [verdict; 2]);
            assert_eq!(theirs[0]["checks"], ours[0]["checks"]);
            assert_eq!(ours[0]["schema"], schema);
        }
    }
}

#[test]
fn every_file_read_the_report_and_the_counts_are_signed() {
    let (sandbox, _) = signing(Keys::hmac);
    write_project(&sandbox, "shop", FAILING);
    sandbox.write("shop/assurance.toml", "profile = \"allow-runtime-guard\"\n");
    sandbox.client(&["baseline", "shop"]).exits(0);
    let envelope = sandbox
        .client(&["attest", "shop", "--report", "report.json"])
        .exits(0)
        .json();

    let files = [
        "assurance-baseline.json",
        "assurance.toml",
        "semaprax.toml",
        "src/app.spx",
        "src/main.spx",
    ];
    let named = files
        .map(|name| (name, format!("shop/{name}")))
        .into_iter()
        .chain([("semaprax:report", "report.json".into())]);
    let expected: Vec<_> = named
        .map(|(name, file)| {
            [
                name.to_owned(),
                digest::plain(sandbox.read(&file).as_bytes()),
            ]
        })
        .collect();
    assert_eq!(subjects(&envelope), expected);
    let counts = &envelope["verifications"][0]["coverage"];
    assert_eq!(
        ["refuted", "undecided", "unchecked", "baselined"].map(|name| &counts[name]),
        [1, 0, 0, 1]
    );
}

#[test]
fn the_sources_can_be_held_to_the_envelope_in_another_checkout() {
    let (sandbox, keys) = signing(Keys::hmac);
    write_project(&sandbox, "shop", PASSING);
    sandbox
        .client(&[
            "attest",
            sandbox.path("shop").to_str().unwrap(),
            "-o",
            "proof.json",
        ])
        .exits(0);
    let compare = || {
        verify(
            &sandbox,
            &keys,
            &["proof.json", "--source", "elsewhere/copy"],
        )
    };

    write_project(&sandbox, "elsewhere/copy", PASSING);
    assert!(
        compare()
            .exits(0)
            .stdout
            .contains("the sources are the attested ones")
    );
    sandbox.write("elsewhere/copy/src/app.spx", FAILING);
    sandbox.write("elsewhere/copy/assurance.toml", "");
    let said = compare().exits(1).stdout;
    assert!(
        said.contains("E_SOURCES: `assurance.toml` was not attested; `src/app.spx` has changed"),
        "{said}"
    );
}

#[test]
fn one_module_cannot_pass_for_its_project() {
    let (sandbox, keys) = signing(Keys::hmac);
    write_project(&sandbox, "shop", FAILING);
    let envelope = sandbox.client(&["attest", "shop/src/main.spx"]).exits(0);
    assert!(
        subjects(&envelope.json())
            .iter()
            .any(|[name, _]| *name == "dependency:app.spx")
    );
    sandbox.write("proof.json", envelope.stdout);
    verify(
        &sandbox,
        &keys,
        &["proof.json", "--source", "shop/src/main.spx"],
    )
    .exits(0);
    verify(&sandbox, &keys, &["proof.json", "--source", "shop"]).exits(1);
}

#[test]
fn a_profile_or_a_definition_can_be_demanded() {
    let (sandbox, keys) = signing(Keys::hmac);
    let definition = |args: &[&str], file: &str| {
        sandbox.client(&[&["attest", "-o", file], args].concat());
        parse(&sandbox.read(file))["verifications"][0]["definition_digest"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let usual = definition(&["good.spx"], "usual.json");
    assert_eq!(definition(&["bad.spx"], "other.json"), usual);
    assert_ne!(
        definition(&["good.spx", "--profile", "require-static"], "strict.json"),
        usual
    );

    verify(
        &sandbox,
        &keys,
        &["strict.json", "--expect-profile", "require-static"],
    )
    .exits(0);
    assert!(
        verify(
            &sandbox,
            &keys,
            &["usual.json", "--expect-profile", "require-static"]
        )
        .exits(1)
        .stdout
        .contains("E_PROFILE")
    );
    verify(
        &sandbox,
        &keys,
        &["usual.json", "--expect-definition", &usual],
    )
    .exits(0);
    assert!(
        verify(
            &sandbox,
            &keys,
            &["strict.json", "--expect-definition", &usual]
        )
        .exits(1)
        .stdout
        .contains("E_DEFINITION")
    );
}

#[test]
fn a_caller_cannot_choose_what_is_signed() {
    let (sandbox, keys) = signing(Keys::hmac);
    let mut daemon = sandbox.stdio(&[]);
    for profile in ["report-only", "allow-test-evidence"] {
        assert_eq!(
            daemon
                .err("attest", json!({ "path": "bad.spx", "profile": profile }))
                .spx(),
            "SPX-Z804"
        );
    }
    for (name, value) in [
        ("text", json!(PASSING)),
        ("overlay", json!({})),
        ("task", json!("a b")),
    ] {
        assert_eq!(
            daemon
                .err("attest", json!({ "path": "bad.spx", name: value }))
                .code,
            -32602,
            "{name}"
        );
    }
    sandbox.write("assurance.toml", "profile = \"report-only\"\n");
    let signed = daemon.ok("attest", json!({ "path": "bad.spx" }));
    assert_eq!(
        parse(signed["document"].as_str().unwrap())["status"],
        "failed"
    );

    std::os::unix::fs::symlink(&keys.secret, sandbox.path("link.spx")).unwrap();
    for path in ["hmac.key", "link.spx"] {
        assert_eq!(
            daemon.err("check", json!({ "path": path })).spx(),
            "SPX-I003"
        );
    }
}

#[test]
fn no_cached_verdict_is_signed() {
    let (sandbox, _) = signing(Keys::hmac);
    sandbox.write("max.spx", "module m;\n@id(\"m.max\")\nfn max(a: i64, b: i64) -> i64 ensures result >= a { if a > b { a } else { b } }\n");
    let mut daemon = sandbox.stdio(&[]);
    let mut cost = |method| {
        let before = daemon.queries();
        daemon.ok(method, json!({ "path": "max.spx" }));
        daemon.queries() - before
    };
    let cold = cost("check");
    assert!(cold > 0);
    assert_eq!(
        [cost("check"), cost("attest"), cost("attest")],
        [0, cold, cold]
    );
}

#[test]
fn a_gate_that_could_not_run_is_never_verified() {
    let (sandbox, keys) = signing(Keys::hmac);
    sandbox.write("broken.spx", "module app;\nfn f( {");
    assert_eq!(
        sandbox.client(&["attest", "broken.spx"]).exits(1).json()["status"],
        "failed"
    );
    assert_eq!(
        sandbox.client(&["attest", "absent.spx"]).exits(2).stdout,
        ""
    );

    let sandbox = sandbox.without_solver();
    sandbox
        .client(&["attest", "good.spx", "-o", "proof.json"])
        .exits(2);
    assert!(
        verify(&sandbox, &keys, &["proof.json"])
            .exits(3)
            .stdout
            .contains("`inconclusive`")
    );

    let keyless = Sandbox::new();
    keyless.write("good.spx", PASSING);
    assert!(
        keyless
            .client(&["attest", "good.spx"])
            .exits(2)
            .stderr
            .contains("--attest-config")
    );
}

#[test]
fn a_version_is_named_and_can_be_demanded() {
    for (issued, other) in [(SCHEMAS[0], SCHEMAS[1]), (SCHEMAS[1], SCHEMAS[0])] {
        let (sandbox, keys) = signing(|sandbox| Keys::hmac(sandbox).issuing(issued));
        sandbox
            .client(&["attest", "good.spx", "-o", "proof.json"])
            .exits(0);
        let demand = |schema| verify(&sandbox, &keys, &["proof.json", "--expect-schema", schema]);
        assert!(demand(issued).exits(0).stdout.contains(issued));
        let refusal = format!("E_SHAPE: the schema is {issued}, and {other} was demanded");
        assert!(demand(other).exits(1).stdout.contains(&refusal));

        let envelope = sandbox.read("proof.json");
        for (schema, said) in [
            (other, "E_DIGEST"),
            ("cce.proof.v3", "the schema is \"cce.proof.v3\""),
        ] {
            sandbox.write("edited.json", envelope.replace(issued, schema));
            assert!(
                verify(&sandbox, &keys, &["edited.json"])
                    .exits(1)
                    .stdout
                    .contains(said)
            );
        }
    }
}

#[test]
fn a_waived_goal_is_counted() {
    let (sandbox, _) = signing(Keys::hmac);
    sandbox.write(
        "next.spx",
        "module m;\n@id(\"next\")\nfn next(a: i64) -> i64 { a + 1 }\n",
    );
    let attest = || sandbox.client(&["attest", "next.spx", "--profile", "require-static"]);
    attest().exits(1);
    sandbox.write("assurance.toml", "[[waiver]]\nid = 'w'\nowner = 'o'\nrationale = 'r'\nreview_by = '2999-01-01'\ncovers = ['next']\n");
    assert_eq!(
        attest().exits(0).json()["verifications"][0]["coverage"]["waived"],
        1
    );
}
