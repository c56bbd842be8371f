//! Programs that tempt a prover into a false `proved`.

use semaprax_tests::report::{codes, goal, list, text, verdicts};
use semaprax_tests::{Sandbox, tools};
use serde_json::{Value, json};

fn check(source: &str) -> Value {
    let params = json!({"path": "a.spx", "text": source, "profile": "require-static"});
    Sandbox::new().stdio(&[]).ok("check", params)
}

#[test]
fn a_read_past_the_size_limit_of_a_translation_proves_nothing() {
    let path = tools::repository().join("tests/cases/limits/long_text.spx");
    let report = Sandbox::new().stdio(&[]).ok("check", json!({"path": path}));
    for id in ["big.tag", "big.pad"] {
        let clause = goal(&report, id, "postcondition");
        assert_eq!(
            clause["counterexample"]["kind"], "ensures_violated",
            "{clause:#}"
        );
    }
}

#[test]
fn a_clause_that_never_finishes_is_not_proved_and_has_no_certificate() {
    for clause in [
        "result == 2 || one(x) == 2",
        "result == one(x) && result == x + x",
        "spin(x) == 2",
    ] {
        let source = format!(
            r#"module a;
            @id("spin") fn spin(x: i64) -> i64 {{ while x == x {{ 0 }} 2 }}
            @id("one") fn one(x: i64) -> i64 ensures {clause} {{ 1 }}"#
        );
        let report = check(&source);
        for kind in ["postcondition", "safety"] {
            assert_ne!(goal(&report, "one", kind)["verdict"], "proved", "{clause}");
        }
        assert_eq!(
            goal(&report, "one", "termination")["verdict"],
            "refuted",
            "{clause}"
        );
        let params =
            json!({"path": "a.spx", "text": source, "declaration_id": "one", "ensures_index": 0});
        assert_eq!(
            Sandbox::new()
                .stdio(&[])
                .err("export_certificate", params)
                .spx(),
            "SPX-Z105"
        );
    }
}

#[test]
fn output_is_counted_across_calls() {
    let program = |bytes: u32| {
        format!(
            r#"module a;
            permit {{ process.stdout.write }}
            @id("twice") fn twice(block: borrow Slice<u8>) -> usize uses {{ process.stdout.write }} {{
                let first = stdout_append(block);
                stdout_append(block)
            }}
            @id("main") fn main() -> i64 uses {{ process.stdout.write }} {{
                let block = bytes_zeroed({bytes}usize);
                let sent = twice(bytes_as_slice(block));
                0
            }}"#
        )
    };
    let report = check(&program(32_769));
    for id in ["twice", "main"] {
        assert_eq!(
            goal(&report, id, "safety")["counterexample"]["failure"],
            json!({"domain": "semaprax.command-output.v1", "code": 1}),
            "{id}"
        );
    }
    assert!(codes(&report, "error").contains(&"SPX-Z703"));
    assert_eq!(
        goal(&check(&program(32_768)), "main", "safety")["verdict"],
        "proved"
    );
}

#[test]
fn a_call_in_a_comment_is_no_caller() {
    let report = check(
        r#"module a;
        @id("half") fn half(x: i64) -> i64 requires x > 0 { x / 2 }
        @id("main") fn main() -> i64 {
            let mut i = 0;
            //@ invariant half(0) == 0
            while i < 3 { i = i + 1; 0 }
            i
        }"#,
    );
    assert!(verdicts(&report).contains(&"half precondition inconclusive open_world".to_owned()));
}

#[test]
fn each_of_two_calls_to_one_callee_is_reached() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "semaprax.toml",
        r#"schema = "semaprax.project.v1"
        name = "p"
        entry = "p.app"
        sources = ["app.spx"]
        web_exports = ["api"]
        tests = []"#,
    );
    sandbox.write(
        "app.spx",
        r#"module p.app;
        @id("inverse") fn inverse(x: i64) -> i64 requires x != 0 { 1000 / x }
        @id("both") fn both(a: i64, b: i64) -> i64 { let first = inverse(a); first + inverse(b) }
        @id("api") fn api(a: i64, b: i64) -> i64 { both(a, b) }
        @id("main") fn main() -> i64 { 0 }"#,
    );
    let report = sandbox
        .client(&["check", "--format", "json"])
        .exits(0)
        .json();
    let findings: Vec<_> = list(&report["diagnostics"])
        .iter()
        .map(|found| [&found["declaration_id"], &found["reach"]].map(text))
        .collect();
    assert_eq!(findings, [["both", "reached"]; 2]);
}
