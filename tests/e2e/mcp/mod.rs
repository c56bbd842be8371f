//! `semaprax-client mcp`, with the official Python SDK as its client.

use semaprax_tests::{Run, Sandbox, tools};
use serde_json::{Value, json};

const BANK: &str = "module bank;

@id(\"bank.share\")
fn share(total: u8, people: u8) -> u8 { total / people }

@id(\"bank.debit\")
fn debit(balance: i64, amount: i64) -> i64
    requires balance == 5 && amount >= 0 && amount <= 6
    ensures result >= 0
{
    balance - amount
}
";

/// The tools' schemas, and the answers to `calls`. None means skip the test.
fn session(sandbox: &Sandbox, calls: Value) -> Option<Value> {
    let mut python = sandbox.command(tools::python_with("mcp")?);
    python
        .arg(tools::repository().join("tests/e2e/mcp/session.py"))
        .arg(tools::client())
        .arg(calls.to_string());
    Some(Run::of(&mut python).exits(0).json())
}

/// Each answer's `is_error`, and how its text starts or a part of it.
#[track_caller]
fn assert_answers(told: &Value, expected: &[(Value, &str)]) {
    assert_eq!(told["answers"].as_array().unwrap().len(), expected.len());
    for (index, (is_error, part)) in expected.iter().enumerate() {
        let answer = &told["answers"][index];
        assert!(
            answer["is_error"] == *is_error && answer["text"].as_str().unwrap().contains(part),
            "{part}: {answer:#}"
        );
    }
}

#[test]
fn an_agent_gets_a_counterexample_and_works_its_way_to_a_certificate() {
    let sandbox = Sandbox::new();
    sandbox.write("bank.spx", BANK);
    let cheat = BANK.replace("result >= 0", "result >= -1");
    let mended = BANK.replace(
        "balance - amount",
        "if amount > balance { 0 } else { balance - amount }",
    );
    let calls = json!([
        ["check", { "path": "bank.spx" }],
        ["run", { "path": "bank.spx", "call": "debit(5, 6)" }],
        ["compare", { "base": { "path": "bank.spx" }, "candidate": { "path": "bank.spx", "text": cheat } }],
        ["check", { "path": "bank.spx", "text": mended }],
        ["export_certificate", { "path": "bank.spx", "text": mended, "declaration_id": "bank.debit", "ensures_index": 0 }],
        ["verify_certificate", { "certificate": "$last", "path": "bank.spx", "text": mended, "kernel": "z3" }],
        ["explain", { "path": "bank.spx", "text": mended, "declaration_id": "debit" }],
    ]);
    let Some(told) = session(&sandbox, calls) else {
        return;
    };

    let schemas = told["tools"].as_object().unwrap();
    let mut names: Vec<_> = schemas.keys().collect();
    names.sort();
    assert_eq!(
        names,
        [
            "audit",
            "check",
            "compare",
            "explain",
            "export_certificate",
            "run",
            "verify_certificate"
        ]
    );
    assert_eq!(
        schemas["compare"]["properties"]["base"]["required"],
        json!(["path"])
    );

    let parts = [
        "debit(5, 6)",
        "failed with semaprax.contract.v1 code 2",
        "postcondition_weakened (fails)",
        "PASS under",
        "\"proved\"",
        "VALID: ",
        "ensures 0 (line 9): proved",
    ];
    assert_answers(&told, &parts.map(|part| (json!(false), part)));
    let check = told["answers"][0]["text"].as_str().unwrap();
    assert!(
        check.starts_with("FAIL under") && check.lines().nth(1).unwrap().starts_with("bank.spx:9:"),
        "{check}"
    );
    assert!(check.contains("fix: add `requires people"), "{check}");
    assert!(
        told["answers"][5]["text"]
            .as_str()
            .unwrap()
            .starts_with("VALID")
    );
}

#[test]
fn faults_are_told_and_answers_stay_short() {
    let sandbox = Sandbox::new();
    let functions = (0..100)
        .map(|n| format!("@id(\"m.f{n}\")\nfn f{n}(a: i64) -> i64 ensures result > {n} {{ a }}\n"));
    sandbox.write(
        "many.spx",
        format!("module m;\n{}", functions.collect::<String>()),
    );
    let calls = json!([
        ["check", { "path": "many.spx" }],
        ["check", { "path": "absent.spx" }],
        ["check", { "path": "many.spx", "profle": "require-static" }],
        ["run", { "path": "new.spx", "text": "module m;\nfn main() -> i64 { true }" }],
        ["shutdown", {}],
    ]);
    let Some(told) = session(&sandbox, calls) else {
        return;
    };
    assert_answers(
        &told,
        &[
            (json!(false), "and 88 more"),
            (json!(true), "absent.spx"),
            (json!(true), "unknown field `profle`"),
            (json!(true), "error[SPX-T103]"),
            (json!("protocol"), "there is no tool `shutdown`"),
        ],
    );
    assert!(told["answers"][0]["text"].as_str().unwrap().len() < 4000);
}
