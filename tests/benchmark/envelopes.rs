//! `attestation verify`, beside the standalone verifier of causal-continuity-engine.

use std::process::Command;

use semaprax_tests::attestation::{Keys, Reference};
use semaprax_tests::{Run, Sandbox, programs, tools};
use serde_json::json;

use crate::measure::{Row, medians, time};

/// The peer takes at most 1,024 files at once.
const ENVELOPES: usize = 1_000;

pub fn rows() -> Vec<Row> {
    vec![
        row("HMAC", Keys::hmac),
        row("Lamport", |sandbox| Keys::lamport(sandbox, ENVELOPES)),
    ]
}

fn row(name: &str, keys: fn(&Sandbox) -> Keys) -> Row {
    let reference = Reference::find("cce.proof.v1").expect("tests/requirements.txt is installed");
    let sandbox = Sandbox::new();
    let keys = keys(&sandbox);
    sandbox.write("linear.spx", programs::linear(1));
    let mut issuer = sandbox.stdio(&["--attest-config", &keys.config]);
    let files: Vec<_> = (0..ENVELOPES)
        .map(|number| format!("{number}.json"))
        .collect();
    for file in &files {
        sandbox.write(
            file,
            issuer.ok("attest", json!({"path": "linear.spx"}))["document"]
                .as_str()
                .unwrap(),
        );
    }

    let mut ours = sandbox.command(tools::client());
    ours.args(["attestation", "verify", "--format", "json"])
        .args(&keys.flags)
        .args(&files);
    let mut theirs = reference.command(&sandbox);
    theirs.args(&keys.reference_flags).arg("*.json");
    let verify = |command: &mut Command| {
        time(|| {
            assert_eq!(
                Run::of(command)
                    .exits(0)
                    .stdout
                    .matches("\"VALID\"")
                    .count(),
                ENVELOPES
            )
        })
    };
    let [ours, theirs] = medians(5, |_| [verify(&mut ours), verify(&mut theirs)]);
    Row::faster(
        &format!("`attestation verify`, 1,000 {name} envelopes"),
        ours,
        ("causal-continuity-engine 0.1.6", theirs),
        20.0,
    )
}
