//! `explain`, and what is said of an open goal or a hint that was not used.

use semaprax_tests::report::{diagnostic, edited, goal, list, text};
use semaprax_tests::{Run, Sandbox, tools};
use serde_json::{Value, json};

const SUM: &str = r#"module a;
@id("a.sum")
fn sum(n: i64) -> i64
    requires n >= 0 && n <= 1000000
    ensures result >= n
{
    let mut s = 0;
    let mut i = 0;
    // here
    while i < n { i = i + 1; s = s + i; 0 }
    s
}
"#;

fn check(sandbox: &Sandbox, source: &str) -> Value {
    sandbox
        .stdio(&[])
        .ok("check", json!({"path": "a.spx", "text": source}))
}

#[test]
fn what_it_prints_as_inferred_can_be_pasted() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SUM);
    let printed = sandbox
        .client(&["explain", "a.spx", "sum", "--ir"])
        .exits(0)
        .stdout;
    for part in [
        "ensures 0 (line 5): proved",
        "decided by",
        "//@ invariant",
        "//@ decreases",
        "Tried, in",
        "\nIR\n",
    ] {
        assert!(printed.contains(part), "no `{part}` in\n{printed}");
    }
    let hints: Vec<_> = printed
        .lines()
        .filter(|line| line.trim().starts_with("//@"))
        .collect();
    let report = check(&sandbox, &edited(SUM, "// here", &hints.join("\n")));
    assert_eq!(report["diagnostics"], json!([]));

    let refusal = sandbox.client(&["explain", "a.spx", "absent"]).exits(2);
    assert!(
        refusal
            .stderr
            .contains("no function has the id or name `absent`")
    );
}

#[test]
fn each_query_is_written_as_z3_takes_it_though_the_function_is_cached() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SUM);
    sandbox.client(&["check"]).exits(0);
    let words = [
        "explain",
        "a.spx",
        "a.sum",
        "--queries",
        "out",
        "--format",
        "json",
    ];
    let explanation = sandbox.client(&words).exits(0).json();
    let asked: u64 = list(&explanation["attempts"])
        .iter()
        .map(|it| it["queries"].as_u64().unwrap())
        .sum();
    let files: Vec<_> = std::fs::read_dir(sandbox.path("out"))
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    assert!(
        asked > 0 && files.len() as u64 >= asked,
        "{asked} queries, {files:?}"
    );
    for file in files {
        let script = std::fs::read_to_string(&file).unwrap();
        let answer = Run::of(sandbox.command(tools::z3()).arg(&file)).stdout;
        // A warm solver may settle what a fresh one gives up on.
        let agrees =
            script.starts_with(&format!("; {},", answer.trim())) || answer.trim() == "unknown";
        assert!(agrees, "{answer}\n{script}");
    }
}

#[test]
fn a_rejected_invariant_names_its_conjunct_and_says_whether_it_is_false() {
    let sandbox = Sandbox::new();
    let rejection = |invariant: &str| {
        let report = check(
            &sandbox,
            &edited(SUM, "// here", &format!("//@ invariant {invariant}")),
        );
        text(&diagnostic(&report, "SPX-Z710")["message"]).to_owned()
    };
    assert_eq!(
        rejection("i >= 0 && s <= i && i <= n"),
        "the invariant `s <= i` was not used: a run shows it false after 2 passes, with `s = 3`, `i = 2`"
    );
    let message = rejection("i >= 0 && s != 400000000001");
    assert!(
        message.starts_with("the invariant `s != 400000000001`")
            && message.contains("not inductive")
            && message.contains("`s = "),
        "{message}"
    );
}

#[test]
fn a_clause_that_only_a_late_overflow_keeps_open_is_said_to_hold_on_return_in_every_report() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spx",
        r#"module a; @id("even") fn even(n: i64) -> i64 ensures result >= n { let mut i = 0; while i < n { i = i + 2; 0 } i }"#,
    );
    let report = |format| sandbox.client(&["check", "--format", format]).exits(0);
    let clause = goal(&report("json").json(), "even", "postcondition").clone();
    assert_eq!(
        (text(&clause["verdict"]), &clause["holds_on_return"]),
        ("inconclusive", &json!(true))
    );
    for format in ["human", "sarif", "junit", "github", "html"] {
        let printed = report(format).stdout;
        assert!(
            printed.contains("true whenever the function does return"),
            "{printed}"
        );
    }
}

#[test]
fn an_input_that_its_own_requires_turns_away_is_reported_once_and_last() {
    let report = check(
        &Sandbox::new(),
        r#"module a;
        @id("fits") fn fits(a: u8, b: u8) -> u8 requires a + 200u8 <= 250u8 && 9u8 / b > 0u8 { a }
        @id("next") fn next(x: i64) -> i64 { x + 1 }"#,
    );
    assert_eq!(goal(&report, "fits", "safety")["verdict"], "refuted");
    let [first, last] = list(&report["diagnostics"]) else {
        panic!("{:#}", report["diagnostics"]);
    };
    assert_eq!(first["declaration_id"], "next");
    assert!(
        text(&last["message"]).contains("is turned away by a failure inside its own `requires`"),
        "{last:#}"
    );
    assert_eq!(last["counterexample"]["in_requires"], 0);
}
