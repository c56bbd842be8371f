//! The language server, and the editor set-ups.

mod editing;
mod features;
mod lifecycle;
mod positions;
mod projects;
mod real;

use serde_json::Value;

/// `share` can divide by zero, and everything about `next` is proved.
const SUMS: &str = r#"module sums;

@id("sums.share")
fn share(total: i64, people: i64) -> i64
    requires total >= 0
{
    total / people
}

@id("sums.next")
fn next(n: i64) -> i64
    requires n < 100
    ensures result > n
{
    n + 1
}
"#;

const NEXT_IS_PROVED: [&str; 3] = ["✓ safety proved", "○ assumed", "✓ proved"];

fn errors(diagnostics: &[Value]) -> Vec<&Value> {
    diagnostics
        .iter()
        .filter(|it| it["severity"] == 1)
        .collect()
}

fn message(diagnostic: &Value) -> &str {
    diagnostic["message"].as_str().unwrap()
}

/// The parameters of every message of this method.
fn sent<'a>(heard: &'a [Value], method: &str) -> Vec<&'a Value> {
    let messages = heard.iter().filter(|it| it["method"] == method);
    messages.map(|it| &it["params"]).collect()
}
