//! Reads a check report off the wire.

use serde_json::{Value, json};

pub fn list(value: &Value) -> &[Value] {
    value
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {value}"))
}

pub fn text(value: &Value) -> &str {
    value
        .as_str()
        .unwrap_or_else(|| panic!("not a string: {value}"))
}

/// The first goal of this declaration and kind.
#[track_caller]
pub fn goal<'r>(report: &'r Value, id: &str, kind: &str) -> &'r Value {
    let mut goals = list(&report["goals"]).iter();
    let found = goals.find(|goal| goal["declaration_id"] == id && goal["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind} goal of {id} in {report:#}"))
}

/// Each goal as `id kind verdict`, with its reason if it has one.
pub fn verdicts(report: &Value) -> Vec<String> {
    let line = |goal: &Value| {
        let words = ["declaration_id", "kind", "verdict", "reason"].map(|key| goal[key].as_str());
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    list(&report["goals"]).iter().map(line).collect()
}

/// The codes of the diagnostics of one severity, in order.
pub fn codes<'r>(report: &'r Value, severity: &str) -> Vec<&'r str> {
    let found = list(&report["diagnostics"])
        .iter()
        .filter(|found| found["severity"] == severity);
    found.map(|found| text(&found["code"])).collect()
}

/// The first diagnostic with this code.
#[track_caller]
pub fn diagnostic<'r>(report: &'r Value, code: &str) -> &'r Value {
    let found = list(&report["diagnostics"])
        .iter()
        .find(|found| found["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {:#}", report["diagnostics"]))
}

/// `run` is the outcome of running the counterexample.
#[track_caller]
pub fn assert_reproduced(found: &Value, run: &Value) {
    let (seen, expected) = match text(&found["kind"]) {
        "trapped" => (&run["failure"], found["failure"].clone()),
        "diverges" => (&run["diverges"], json!(true)),
        "too_deep" => (&run["capacity"], json!("depth")),
        _ => (
            &run["failure"],
            json!({"domain": "semaprax.contract.v1", "code": 2}),
        ),
    };
    assert_eq!(*seen, expected, "{found} gives {run}");
}

/// `source` with one piece replaced, which must be there.
#[track_caller]
pub fn edited(source: &str, from: &str, to: &str) -> String {
    assert!(source.contains(from), "`{from}` is not in\n{source}");
    source.replacen(from, to, 1)
}
