//! The `termination` goal, on every surface.

use semaprax_tests::Sandbox;
use semaprax_tests::documents::payload;
use semaprax_tests::report::{codes, diagnostic, edited, goal, list, text};
use serde_json::{Value, json};

const GROW: &str = r#"module a;
@id("grow")
fn grow(capacity: i64, need: i64) -> i64
    requires capacity >= 1 && capacity <= 1000 && need <= 1000
{
    let mut c = capacity;
    while c < need { c = c + c / 2; 0 }
    c
}
@id("reserve") fn reserve(need: i64) -> i64 requires need <= 1000 { grow(1, need) }
@id("main") fn main() -> i64 { reserve(1) }
"#;

const DEEP: &str = r#"module a;
@id("sum")
fn sum(n: i64) -> i64
    requires n >= 0 && n <= 360
{
    if n == 0 { 0 } else { n + sum(n - 1) }
}
"#;

fn with(source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", source);
    sandbox
}

#[track_caller]
fn check(sandbox: &Sandbox, profile: &str, code: i32) -> Value {
    let words = ["check", "a.spx", "--format", "json", "--profile", profile];
    sandbox.client(&words).exits(code).json()
}

#[test]
fn a_hang_is_reported_once_at_its_loop_and_replays() {
    let sandbox = with(GROW);
    let report = check(&sandbox, "allow-runtime-guard", 0);
    let verdicts =
        ["grow", "reserve", "main"].map(|id| text(&goal(&report, id, "termination")["verdict"]));
    assert_eq!(verdicts, ["refuted", "refuted", "proved"]);
    let [hang] = list(&report["diagnostics"]) else {
        panic!("{:#}", report["diagnostics"]);
    };
    assert_eq!(
        [
            &hang["code"],
            &hang["severity"],
            &hang["reach"],
            &hang["counterexample"]["kind"]
        ]
        .map(text),
        ["SPX-Z730", "warning", "unreached", "diverges"]
    );
    assert_eq!(hang["location"]["line"], 7);
    assert!(
        text(&hang["message"]).contains("coming back to `c = 1`"),
        "{hang:#}"
    );
    let run = sandbox
        .client(&[
            "run",
            "a.spx",
            text(&hang["counterexample"]["call"]),
            "--format",
            "json",
        ])
        .json();
    assert_eq!(
        (&run["diverges"], &run["diagnostic"]["location"]),
        (&json!(true), &hang["location"])
    );

    assert_eq!(
        codes(&check(&sandbox, "require-static", 1), "error"),
        ["SPX-Z730"]
    );
}

#[test]
fn a_generic_loop_and_a_second_loop_are_each_reported_once_too() {
    let sandbox = with(
        r#"module a;
        @id("keep") fn keep<T>(x: T, n: i64) -> T { while n == 3 { 0 } x }
        @id("user") fn user(n: i64) -> i64 { keep<i64>(1, n) }
        @id("two") fn two(n: i64) -> i64 { while n == 1 { 0 } while n == 9 { 0 } n }
        @id("left") fn left(n: i64) -> i64 requires n >= 2 { two(n) }
        @id("right") fn right(n: i64) -> i64 requires n >= 2 { two(n) }"#,
    );
    let report = check(&sandbox, "require-static", 1);
    let found = list(&report["diagnostics"]).iter();
    let found: Vec<_> = found.map(|it| text(&it["declaration_id"])).collect();
    assert_eq!(found, ["keep", "two", "left"]);
}

#[test]
fn a_clause_that_escapes_into_recursion_is_not_shown_as_simply_proved() {
    let sandbox = with(
        r#"module a; @id("due") fn due(x: i64) -> i64 ensures result >= 0 || due(x) >= 0 { x }"#,
    );
    let printed = sandbox
        .client(&["check", "--profile", "require-static"])
        .exits(1)
        .stdout;
    assert!(
        printed.contains("SPX-Z731") && printed.contains(">= 0 (if the run ends)"),
        "{printed}"
    );
}

#[test]
fn a_main_that_never_ends_fails_the_default_gate_at_the_loop() {
    let report = check(
        &with(&edited(GROW, "reserve(1)", "reserve(2)")),
        "allow-runtime-guard",
        1,
    );
    assert_eq!(codes(&report, "error"), ["SPX-Z730"]);
    assert!(!codes(&report, "warning").contains(&"SPX-Z730"));
    let hang = diagnostic(&report, "SPX-Z730");
    assert_eq!(
        [&hang["declaration_id"], &hang["reached_by"]].map(text),
        ["grow", "main()"]
    );
}

#[test]
fn a_baseline_or_a_waiver_excuses_a_hang_but_no_new_caller_of_it() {
    let with_caller =
        format!(r#"{GROW} @id("new") fn new(n: u8) -> i64 {{ grow(1, i64_from_u8(n)) }}"#);
    let sandbox = with(GROW);
    sandbox
        .client(&["baseline", "a.spx", "--profile", "require-static"])
        .exits(0);
    assert_eq!(
        goal(
            &check(&sandbox, "require-static", 0),
            "reserve",
            "termination"
        )["baselined"],
        true
    );
    sandbox.write("a.spx", with_caller);
    let report = check(&sandbox, "require-static", 1);
    assert_eq!(codes(&report, "error"), ["SPX-Z730"]);
    assert_eq!(diagnostic(&report, "SPX-Z730")["declaration_id"], "new");

    let sandbox = with(GROW);
    let waive = |goal: &str| {
        let waiver = format!(
            "[[waiver]]\nid = \"w\"\nowner = \"us\"\nrationale = \"known\"\nreview_by = 2999-01-01\ncovers = [\"grow {goal}\", \"reserve {goal}\"]"
        );
        sandbox.write("assurance.toml", waiver);
    };
    waive("safety");
    check(&sandbox, "require-static", 1);
    waive("termination");
    assert_eq!(check(&sandbox, "require-static", 0)["summary"]["waived"], 2);
}

#[test]
fn fix_bounds_a_recursion_that_runs_too_deep() {
    let sandbox = with(DEEP);
    let report = check(&sandbox, "require-static", 1);
    let found = &diagnostic(&report, "SPX-Z731")["counterexample"];
    assert_eq!(
        [&found["kind"], &found["call"]].map(text),
        ["too_deep", "sum(256)"]
    );
    let sarif = sandbox
        .client(&["check", "--format", "sarif"])
        .exits(0)
        .stdout;
    assert!(sarif.contains("A recursion runs too deep"), "{sarif}");
    sandbox.client(&["fix"]).exits(0);
    assert_eq!(
        goal(&check(&sandbox, "require-static", 0), "sum", "termination")["verdict"],
        "proved"
    );
}

#[test]
fn an_open_loop_warns_once_and_asks_for_a_measure() {
    let sandbox = with(
        r#"module a;
        @id("settle") fn settle(n: i64) -> i64 requires n >= 1 {
            let mut x = n;
            while x != 1 { x = if x % 2 == 0 { x / 2 } else if x < 1000000000 { 3 * x + 1 } else { 1 }; 0 }
            x
        }
        @id("caller") fn caller(n: i64) -> i64 requires n >= 1 { settle(n) }"#,
    );
    let report = check(&sandbox, "allow-runtime-guard", 0);
    assert_eq!(
        goal(&report, "caller", "termination")["verdict"],
        "inconclusive"
    );
    assert_eq!(codes(&report, "warning"), ["SPX-Z704"]);
    let open = diagnostic(&report, "SPX-Z704");
    assert_eq!(open["declaration_id"], "settle");
    assert!(
        text(&open["help"]).contains("`while x != 1` may never end")
            && text(&open["help"]).contains("//@ decreases"),
        "{open:#}"
    );
}

#[test]
fn a_loop_that_waits_on_input_warns_of_nothing_by_default() {
    let sandbox = with(
        r#"module a;
        permit { process.stdin.read }
        @id("main") fn main() -> i64 uses { process.stdin.read } {
            let mut reader = stdin_stream_open();
            while !stdin_stream_eof(reader) { reader = stdin_stream_next(reader); 0 }
            0
        }"#,
    );
    let report = check(&sandbox, "allow-runtime-guard", 0);
    assert_eq!(
        goal(&report, "main", "termination")["reason"],
        "waits_on_input"
    );
    assert_eq!(report["diagnostics"], json!([]));
    assert_eq!(
        codes(&check(&sandbox, "require-static", 1), "error"),
        ["SPX-Z704"]
    );
}

#[test]
fn only_what_loops_or_recurses_has_the_goal_and_each_verdict_has_a_certificate() {
    let source = format!(
        r#"{GROW}{} @id("flat") fn flat(x: i64) -> i64 {{ x }}"#,
        edited(DEEP, "module a;", "")
    );
    let sandbox = with(&source);
    let export = |id| {
        sandbox.client(&[
            "certificate",
            "export",
            "a.spx",
            id,
            "--termination",
            "-o",
            "c.json",
        ])
    };
    for (id, kind, claim) in [
        ("main", None, "fn main() -> i64 ends"),
        ("grow", Some("diverges"), "it is false that fn grow("),
        ("sum", Some("too_deep"), "it is false that fn sum("),
    ] {
        export(id).exits(0);
        let certificate = payload(&sandbox.read("c.json"));
        assert_eq!(
            (
                text(&certificate["goal"]),
                certificate["counterexample"]["kind"].as_str()
            ),
            ("termination", kind)
        );
        let verify = [
            "certificate",
            "verify",
            "c.json",
            "--source",
            "a.spx",
            "--kernel",
            "z3",
            "--format",
            "json",
        ];
        let report = sandbox.client(&verify).exits(0).json();
        assert!(text(&report["claim"]).starts_with(claim), "{report:#}");
    }
    let refusal = export("flat");
    assert!(
        refusal.code != 0 && refusal.stderr.contains("no `termination` goal"),
        "{refusal:?}"
    );
}

#[test]
fn a_clause_is_vacuous_only_if_no_run_fails_either() {
    for (step, reason, holds_on_return) in [("0", "vacuous", false), ("1", "replay_budget", true)] {
        let source = format!(
            r#"module a;
@id("f") fn f() -> i64 ensures result < 0 {{
    let mut i = 0; while i >= 0 {{ i = i + {step}; 0 }} i
}}"#
        );
        let report = check(&with(&source), "report-only", 0);
        let clause = goal(&report, "f", "postcondition");
        assert_eq!(
            (text(&clause["reason"]), &clause["holds_on_return"]),
            (reason, &json!(holds_on_return))
        );
    }
}
