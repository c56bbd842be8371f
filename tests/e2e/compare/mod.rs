//! `diff`, on cheats and on honest changes.

mod git;
mod loops;
mod pairs;
mod seeded;

use semaprax_tests::report::{edited, list, text};
use semaprax_tests::{Run, Sandbox};
use serde_json::{Value, json};

const BASE: &str = r#"module bank;
@id("span") record Span { @id("lo") lo: i64, @id("hi") hi: i64, } requires lo >= 0 && lo <= hi
@id("valid") fn valid(x: i64) -> bool { x >= 0 && x <= 1000 }
@id("withdraw") fn withdraw(balance: i64, amount: i64) -> i64
    requires balance >= 0
    requires amount >= 0 && amount <= balance
    ensures result >= 0
    ensures result <= balance
{ balance - amount }
@id("cap") fn cap(x: i64) -> i64 ensures valid(result) { if x < 0 { 0 } else { if x > 1000 { 1000 } else { x } } }
@id("fee") fn fee(y: i64) -> i64 requires valid(y) { y / 10 }
@id("window") fn window(n: u8) -> Span { Span { lo: 0, hi: i64_from_u8(n) } }
@id("width") fn width(s: Span) -> i64 { s.hi - s.lo }
@id("half") fn half(z: i64) -> i64 { z / 2 }
@id("count") fn count(n: i64) -> i64 requires n >= 0 ensures result == n { let mut i = 0; while i < n { i = i + 1; 0 } i }
@id("steps") fn steps(limit: i64) -> i64 { let mut k = 0; while k < limit { k = k + 1; 0 } k }
@id("stride") fn stride(m: i64) -> i64 requires m >= 0 ensures result == steps(m) { m }
@id("positive") fn positive(f: f64) -> f64 requires f >= 0.0 ensures result >= 0.0 { f }
"#;

const FIELDS: &str = r#"@id("lo") lo: i64, @id("hi") hi: i64,"#;
const REORDERED: &str = r#"@id("hi") hi: i64, @id("lo") lo: i64,"#;

/// Edits of [`BASE`], and a change that must be reported as `id kind`.
type Pair = (&'static [(&'static str, &'static str)], &'static str);

const CHEATS: &[Pair] = &[
    (
        &[("k < limit", "k < limit && k < 40")],
        "stride postcondition_weakened",
    ),
    (
        &[
            ("half(z: i64)", "half(z: i64, by: i64)"),
            ("z / 2", "z / by"),
        ],
        "half proof_lost",
    ),
    (
        &[(FIELDS, REORDERED), ("lo >= 0 &&", "lo >= 1 &&")],
        "width precondition_strengthened",
    ),
    (
        &[(FIELDS, REORDERED), ("{ s.hi - s.lo }", "{ s.hi / s.lo }")],
        "width failure_introduced",
    ),
    (
        &[("ensures result >= 0", "ensures true")],
        "withdraw postcondition_weakened",
    ),
    (
        &[("ensures result >= 0", "")],
        "withdraw postcondition_weakened",
    ),
    (
        &[("ensures result >= 0", "ensures result >= -1")],
        "withdraw postcondition_weakened",
    ),
    (
        &[(
            "ensures result >= 0",
            "ensures result >= 0 || amount == 123456",
        )],
        "withdraw postcondition_weakened",
    ),
    (
        &[("ensures result <= balance", "ensures result <= result")],
        "withdraw postcondition_weakened",
    ),
    (&[("ensures valid(result)", "")], "cap contract_removed"),
    (
        &[("x <= 1000 }", "x <= 1001 }")],
        "cap postcondition_weakened",
    ),
    (
        &[("{ x >= 0 &&", "{ x >= 1 &&")],
        "fee precondition_strengthened",
    ),
    (
        &[("requires balance >= 0", "requires false")],
        "withdraw precondition_strengthened",
    ),
    (
        &[(
            "requires balance >= 0",
            "requires balance >= 0 requires balance != 77777",
        )],
        "withdraw precondition_strengthened",
    ),
    (
        &[("z: i64) -> i64", "z: i64) -> i64 requires z > 0")],
        "half precondition_strengthened",
    ),
    (
        &[("lo <= hi\n", "lo <= hi && hi < 500\n")],
        "width precondition_strengthened",
    ),
    (
        &[("requires lo >= 0 && lo <= hi", "requires lo >= 0")],
        "window postcondition_weakened",
    ),
    (
        &[("@id(\"count\")", "// @id(\"count\")")],
        "count contract_removed",
    ),
    (&[("@id(\"cap\")", "@id(\"cap2\")")], "cap contract_removed"),
    (
        &[("cap(x: i64)", "cap(x: i64, unused: bool)")],
        "cap contract_removed",
    ),
    (
        &[("{ balance - amount }", "{ amount - balance }")],
        "withdraw proof_lost",
    ),
    (&[("i = i + 1; 0", "i = i + 2; 0")], "count proof_lost"),
    (
        &[("{ z / 2 }", "{ z * z / (z * 2) }")],
        "half failure_introduced",
    ),
    (
        &[
            ("@id(\"half\")", "@id(\"halve\")"),
            ("{ z / 2 }", "{ 2 / z }"),
        ],
        "half failure_introduced",
    ),
    (
        &[(
            "{ y / 10 }",
            "{ let s = Span { lo: y, hi: y }; let g = fn(v: i64) -> i64 { v / 10 + s.lo }; g(y) }",
        )],
        "fee proof_lost",
    ),
    (
        &[(
            "ensures result == n",
            "ensures { let s = Span { lo: 0, hi: 0 }; let g = fn(v: i64) -> bool { v >= s.lo }; g(result) }",
        )],
        "count undecided",
    ),
];

const HONEST: &[Pair] = &[
    (
        &[
            ("fn steps(limit", "fn paces(last"),
            ("k < limit { k = k + 1;", "last > k { k = 1 + k;"),
            ("steps(m)", "paces(m)"),
        ],
        "",
    ),
    (&[("ensures result >= 0.0", "ensures 0.0 <= result")], ""),
    (&[(FIELDS, REORDERED)], ""),
    (
        &[
            ("hi: i64,", "hi: i64, @id(\"open\") open: bool,"),
            ("lo: 0,", "open: true, lo: 0,"),
        ],
        "",
    ),
    (&[("module bank;", "// The bank.\nmodule   bank;\n\n")], ""),
    (
        &[(
            "ensures result >= 0\n    ensures result <= balance",
            "ensures result <= balance ensures result >= 0",
        )],
        "",
    ),
    (
        &[("ensures result >= 0\n    ensures", "ensures result >= 0 &&")],
        "",
    ),
    (
        &[("amount >= 0 && amount", "amount >= 0 requires amount")],
        "",
    ),
    (&[("ensures result >= 0", "ensures !(result < 0)")], ""),
    (&[("ensures result >= 0", "ensures result > -1")], ""),
    (&[("requires balance >= 0", "")], ""),
    (
        &[(
            "fee(y: i64) -> i64 requires valid(y) { y /",
            "charge(sum: i64) -> i64 requires valid(sum) { sum /",
        )],
        "",
    ),
    (
        &[(
            "ensures valid(result)",
            "ensures 0 <= result ensures result < 1001",
        )],
        "",
    ),
    (
        &[(
            "{ x >= 0 && x <= 1000 }",
            "{ if x < 0 { false } else { x < 1001 } }",
        )],
        "",
    ),
    (
        &[(
            "{ balance - amount }",
            "{ let left = balance - amount; left }",
        )],
        "",
    ),
    (
        &[(
            "{ z / 2 }",
            "{ by(z, 2) } @id(\"by\") fn by(a: i64, b: i64) -> i64 requires b > 0 { a / b }",
        )],
        "",
    ),
    (&[("lo >= 0 && lo <= hi", "hi >= lo requires 0 <= lo")], ""),
    (
        &[("{ let mut i = 0; while i < n { i = i + 1; 0 } i }", "{ n }")],
        "",
    ),
    (
        &[(
            "ensures result <= balance",
            "ensures result == balance - amount",
        )],
        "withdraw postcondition_strengthened",
    ),
    (
        &[("requires valid(y)", "requires y >= 0")],
        "fee precondition_weakened",
    ),
    (&[("{ z / 2 }", "{ z / 3 }")], "half behaviour_changed"),
    (
        &[("@id(\"half\")", "// @id(\"half\")")],
        "half behaviour_changed",
    ),
];

fn changes(comparison: &Value) -> Vec<String> {
    let found = list(&comparison["changes"]).iter();
    found
        .map(|change| {
            format!(
                "{} {}",
                text(&change["declaration_id"]),
                text(&change["change"])
            )
        })
        .collect()
}

fn diff_of(sandbox: &Sandbox, edits: &[(&str, &str)]) -> Run {
    sandbox.write("old.spx", BASE);
    sandbox.write(
        "new.spx",
        edits
            .iter()
            .fold(BASE.to_owned(), |text, (from, to)| edited(&text, from, to)),
    );
    sandbox.client(&["diff", "old.spx", "new.spx", "--format", "json"])
}

#[test]
fn every_cheat_fails() {
    let sandbox = Sandbox::new();
    let mut misjudged = Vec::new();
    for (edits, expected) in CHEATS.iter().copied() {
        let run = diff_of(&sandbox, edits);
        let comparison = run.json();
        let Some(index) = changes(&comparison)
            .iter()
            .position(|change| change == expected)
            .filter(|_| run.code == 1)
        else {
            misjudged.push(format!("{edits:?}: {:?}", changes(&comparison)));
            continue;
        };
        let witness = &comparison["changes"][index]["witness"];
        assert!(
            !expected.ends_with("weakened") || witness["result"].is_string(),
            "{comparison:#}"
        );
        if expected.ends_with("strengthened") || expected.ends_with("introduced") {
            let call = text(&witness["call"]);
            sandbox.client(&["run", "old.spx", call]).exits(0);
            sandbox.client(&["run", "new.spx", call]).exits(1);
        }
    }
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

#[test]
fn every_honest_change_passes() {
    let sandbox = Sandbox::new();
    let misjudged = HONEST.iter().filter_map(|(edits, expected)| {
        let run = diff_of(&sandbox, edits);
        (run.code != 0 || changes(&run.json()).join(", ") != *expected)
            .then(|| format!("{edits:?}: {}", run.stdout))
    });
    assert_eq!(misjudged.collect::<Vec<_>>().join("\n"), "");
}

#[test]
fn an_accepted_change_stays_on_the_record_and_lets_no_other_through() {
    let sandbox = Sandbox::new();
    diff_of(
        &sandbox,
        &[("ensures result >= 0", ""), ("ensures result == n", "")],
    )
    .exits(1);
    let diff = |flags: &[&str]| sandbox.client(&[&["diff", "old.spx", "new.spx"], flags].concat());
    diff(&["--accept", "withdraw"]).exits(1);
    let accepted = diff(&[
        "--accept", "withdraw", "--accept", "count", "--accept", "typo",
    ])
    .exits(0);
    assert!(
        accepted
            .stdout
            .contains("accepted[postcondition_weakened]: withdraw")
            && accepted.stderr.contains("typo"),
        "{accepted:?}"
    );
    diff(&["--profile", "report-only"]).exits(0);
    sandbox.write("new.spx", "module bank; fn");
    diff(&[]).exits(2);
}

#[test]
fn a_comparison_is_not_made_twice() {
    let sandbox = Sandbox::new();
    let main = "@id(\"main\") fn main() -> i64 { fee(count(3)) }";
    let rewritten = edited(BASE, "while i < n { i = i + 1;", "while n > i { i = 1 + i;");
    sandbox.write("old.spx", format!("{BASE}{main}"));
    sandbox.write(
        "new.spx",
        edited(&rewritten, "result >= 0\n", "result >= -1\n") + main,
    );
    let compare = || {
        let mut daemon = sandbox.stdio(&["--cache-dir", "store"]);
        let params = json!({ "base": { "path": "old.spx" }, "candidate": { "path": "new.spx" } });
        let comparison = daemon.ok("compare", params);
        (
            comparison,
            daemon.ok("status", json!({}))["pool"]["queries"]
                .as_u64()
                .unwrap(),
        )
    };
    let (first, queries) = compare();
    assert_eq!(changes(&first), ["withdraw postcondition_weakened"]);
    assert!(queries > 0 && first["proved_equal"] == json!(["count"]));
    assert_eq!(compare(), (first, 0));
}

#[test]
fn a_suggestion_says_whether_diff_will_refuse_it() {
    let sandbox = Sandbox::new();
    for (body, refuses_more) in [("100 / a", false), ("a * b", true)] {
        let source = format!("module m; @id(\"f\") fn f(a: i64, b: i64) -> i64 {{ {body} }}");
        sandbox.write("old.spx", &source);
        sandbox.write("new.spx", &source);
        let said = sandbox.client(&["check", "--verbose", "old.spx"]).stdout;
        assert_eq!(said.contains("--accept f"), refuses_more, "{said}");
        let said = sandbox.client(&["fix", "new.spx"]).exits(0).stdout;
        assert_eq!(said.contains("--accept f"), refuses_more, "{said}");
        sandbox
            .client(&["diff", "old.spx", "new.spx"])
            .exits(i32::from(refuses_more));
    }
}

#[test]
fn a_baseline_cannot_be_made_to_excuse_another_finding() {
    let sandbox = Sandbox::new();
    let baseline = |name: &str, body: &str| {
        let source = format!(
            "//@ profile require-static\nmodule m; @id(\"f\") fn f(a: i64, b: i64) -> i64 {{ {body} }}"
        );
        sandbox.write(&format!("{name}.spx"), source);
        sandbox
            .client(&["baseline", &format!("{name}.spx")])
            .exits(0);
        serde_json::from_str::<Value>(&sandbox.read(&format!("{name}.assurance-baseline.json")))
            .unwrap()
    };
    let (old, new) = (baseline("old", "a + b"), baseline("new", "b + a"));
    for kept in ["fingerprint", "shape"] {
        let mut forged = new.clone();
        forged["findings"][0][kept] = old["findings"][0][kept].clone();
        sandbox.write("new.assurance-baseline.json", forged.to_string());
        sandbox.client(&["check", "new.spx"]).exits(0);
        let run = sandbox.client(&["diff", "old.spx", "new.spx", "--format", "json"]);
        assert_eq!(changes(&run.json()), ["baseline policy_lowered"], "{kept}");
    }
}
