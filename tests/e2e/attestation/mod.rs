//! `attest`, `keygen` and `attestation verify`.

mod issuing;
mod keys;
mod mutations;
mod verifying;

use semaprax_tests::attestation::Keys;
use semaprax_tests::{Run, Sandbox, tools};
use serde_json::Value;

const PASSING: &str =
    "module app;\n@id(\"app.id\")\nfn id(a: i64) -> i64 ensures result == a { a }\n";
const FAILING: &str =
    "module app;\n@id(\"app.id\")\nfn id(a: i64) -> i64 ensures result > 0 { a }\n";

/// A user whose private daemon signs with new keys, and who has `good.spx` and `bad.spx`.
fn signing(make: impl FnOnce(&Sandbox) -> Keys) -> (Sandbox, Keys) {
    let sandbox = Sandbox::new();
    let keys = make(&sandbox);
    sandbox.write("good.spx", PASSING);
    sandbox.write("bad.spx", FAILING);
    (
        sandbox.with_env("SEMAPRAX_ATTEST_CONFIG", &keys.config),
        keys,
    )
}

fn verify(sandbox: &Sandbox, keys: &Keys, args: &[&str]) -> Run {
    Run::of(
        sandbox
            .command(tools::client())
            .args(["attestation", "verify"])
            .args(&keys.flags)
            .args(args),
    )
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}
