//! `attestation verify`, beside the standalone verifier of causal-continuity-engine.

use std::process::Command;

use semaprax_tests::attestation::{Keys, Reference};
use semaprax_tests::{Run, Sandbox, programs, tools};
use serde_json::json;

use crate::measure::{Row, medians, time};

pub fn rows() -> Vec<Row> {
    vec![
        row("2,000 HMAC", 2_000, Keys::hmac),
        row("500 Lamport", 500, |sandbox| Keys::lamport(sandbox, 500)),
    ]
}

fn row(name: &str, count: usize, keys: fn(&Sandbox) -> Keys) -> Row {
    let reference = Reference::find().expect("tests/requirements.txt is installed");
    let sandbox = Sandbox::new();
    let keys = keys(&sandbox);
    sandbox.write("linear.spx", programs::linear(1));
    let mut issuer = sandbox.stdio(&["--attest-config", &keys.config]);
    let files: Vec<_> = (0..count).map(|number| format!("{number}.json")).collect();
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
    theirs.args(&keys.reference_flags).args(&files);
    let verify = |command: &mut Command| {
        time(|| {
            assert_eq!(
                Run::of(command)
                    .exits(0)
                    .stdout
                    .matches("\"VALID\"")
                    .count(),
                count
            )
        })
    };
    let [ours, theirs] = medians(5, |_| [verify(&mut ours), verify(&mut theirs)]);
    Row::faster(
        &format!("`attestation verify`, {name} envelopes"),
        ours,
        ("causal-continuity-engine 0.1.6", theirs),
        20.0,
    )
}
