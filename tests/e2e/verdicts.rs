//! Functions with the truth about their contracts, and what the prover says where it cannot decide.

use std::fmt::Write;
use std::path::Path;

use semaprax_tests::report::{assert_reproduced, edited, goal, list, text};
use semaprax_tests::{Connection, Sandbox};
use serde_json::{Value, json};

macro_rules! cases {
    ($($test:ident: $($path:literal),+;)*) => {$(
        #[test]
        fn $test() {
            let sandbox = Sandbox::new();
            let mut daemon = sandbox.stdio(&[]);
            $(agrees_with_the_truth(&mut daemon, $path);)+
        }
    )*};
}

cases! {
    linear: "verdicts/linear.spx";
    arithmetic: "verdicts/arithmetic.spx";
    calls: "verdicts/calls.spx";
    data: "verdicts/data.spx", "verdicts/lattice.spx";
    loops: "verdicts/loops.spx";
    numbers: "idioms/numbers.spx";
    scans: "idioms/scans.spx";
    text_and_collections: "idioms/text.spx", "idioms/collections.spx";
    across_modules: "idioms/stock/units.spx", "idioms/stock/shelf.spx", "idioms/stock/app.spx";
    traps: "idioms/traps.spx";
    floats_and_text: "language/floats.spx", "language/text.spx";
    collections_and_the_world: "language/collections.spx", "language/world.spx";
    applied: "language/applied.spx";
}

/// Each `// truth:` line is met, each counterexample reproduces, and each suggested `requires` works.
fn agrees_with_the_truth(daemon: &mut Connection, case: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("cases")
        .join(case);
    let source = std::fs::read_to_string(&path).unwrap();
    let report = daemon.ok("check", json!({"path": path}));
    let truths = source.split("// truth: ").skip(1).map(|rest| {
        (
            rest.lines().next().unwrap(),
            rest.split('"').nth(1).unwrap(),
        )
    });
    let mut mended = Vec::new();
    let mut fixes = Vec::new();
    for (truth, id) in truths {
        assert_eq!(found(&report, id), truth, "{id}");
        let goals = list(&report["goals"])
            .iter()
            .filter(|goal| goal["declaration_id"] == id);
        for counterexample in goals
            .map(|goal| &goal["counterexample"])
            .filter(|found| !found.is_null())
        {
            let run = daemon.ok("run", json!({"path": path, "call": counterexample["call"]}));
            assert_reproduced(counterexample, &run);
        }
        let mut diagnostics = list(&report["diagnostics"]).iter();
        if let Some(finding) =
            diagnostics.find(|found| found["declaration_id"] == id && found["fix"].is_object())
        {
            fixes.push(&finding["fix"]);
            mended.push(id);
        }
    }
    assert!(source.contains("// truth: "), "{case} states no truth");
    // One at a time, since a new clause in a callee changes what its callers may do.
    for (id, fix) in mended.into_iter().zip(fixes) {
        let report = daemon.ok(
            "check",
            json!({"path": path, "text": with_fix(&source, fix)}),
        );
        assert_eq!(
            goal(&report, id, "safety")["verdict"],
            "proved",
            "{id} with {fix}"
        );
    }
}

fn found(report: &Value, id: &str) -> String {
    let word = |goal: &Value| match (
        text(&goal["verdict"]),
        goal["counterexample"]["kind"].as_str(),
    ) {
        ("proved", _) => "holds".to_owned(),
        (_, Some("ensures_violated")) => "violated".to_owned(),
        (_, Some(kind)) => kind.to_owned(),
        (_, None) => text(&goal["reason"]).to_owned(),
    };
    let clauses = list(&report["goals"])
        .iter()
        .filter(|goal| goal["declaration_id"] == id && goal["kind"] == "postcondition");
    let (clauses, safety) = (
        clauses.map(word).collect::<Vec<_>>(),
        word(goal(report, id, "safety")),
    );
    if clauses.is_empty() {
        format!("safety {safety}")
    } else {
        format!("ensures {}; safety {safety}", clauses.join(" "))
    }
}

fn with_fix(source: &str, fix: &Value) -> String {
    let [line, column] =
        ["line", "column"].map(|key| fix["location"][key].as_u64().unwrap() as usize - 1);
    let offset = source
        .split_inclusive('\n')
        .take(line)
        .map(str::len)
        .sum::<usize>()
        + column;
    format!(
        "{}{}{}",
        &source[..offset],
        text(&fix["text"]),
        &source[offset..]
    )
}

fn check(sandbox: &Sandbox, functions: &str) -> Value {
    sandbox.stdio(&[]).ok(
        "check",
        json!({"path": "a.spx", "text": format!("module a;\n{functions}")}),
    )
}

/// `x` starts to move only after more passes than a sampled run makes.
const ORBIT: &str = r#"
@id("orbit") fn orbit(n: i64) -> i64
    requires n >= 0 && n <= 1000000000
    ensures result < 200 || result > 800
{
    let mut x = 1;
    let mut i = 0;
    // here
    while i < n { x = if i > 900000000 { x * 10 % 1001 } else { x }; i = i + 1; true }
    x
}"#;

#[test]
fn a_missing_invariant_is_asked_for_and_a_written_one_is_checked() {
    let sandbox = Sandbox::new();
    let clause = |invariant: &str| {
        let report = check(&sandbox, &edited(ORBIT, "// here", invariant));
        goal(&report, "orbit", "postcondition").clone()
    };
    let unhinted = clause("");
    assert_eq!(unhinted["verdict"], "inconclusive");
    assert!(text(&unhinted["detail"]).len() < 300, "{unhinted}");
    let values = [1, 10, 100, 1000, 991, 901].map(|value| format!("x == {value}"));
    assert_eq!(
        clause(&format!("//@ invariant {}", values.join(" || ")))["verdict"],
        "proved"
    );
    assert_eq!(clause("//@ invariant x <= 100")["verdict"], "inconclusive");
}

/// Each is checked again once it is written, so one that is misspelt or false would be reported.
#[test]
fn whatever_is_inferred_of_a_loop_can_be_pasted_above_it() {
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for case in [
        "idioms/scans.spx",
        "language/collections.spx",
        "language/world.spx",
    ] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("cases")
            .join(case);
        let source = std::fs::read_to_string(&path).unwrap();
        let mut lines: Vec<_> = source.lines().map(str::to_owned).collect();
        let report = daemon.ok("check", json!({"path": path}));
        assert!(!list(&report["loops"]).is_empty(), "{case}");
        for facts in list(&report["loops"]) {
            let invariants = list(&facts["invariants"])
                .iter()
                .map(|it| ("invariant", it));
            let hints = invariants.chain(facts.get("decreases").map(|it| ("decreases", it)));
            let hints: String = hints
                .map(|(kind, it)| format!("\n//@ {kind} {}\n", text(it)))
                .collect();
            let [line, column] =
                ["line", "column"].map(|key| facts["location"][key].as_u64().unwrap() as usize - 1);
            lines[line].insert_str(column, &hints);
        }
        let report = daemon.ok("check", json!({"path": path, "text": lines.join("\n")}));
        let is_about_a_hint = |found: &&Value| {
            found["code"] == "SPX-Z710" || text(&found["message"]).contains("is ignored")
        };
        let refused: Vec<_> = list(&report["diagnostics"])
            .iter()
            .filter(is_about_a_hint)
            .map(|found| &found["message"])
            .collect();
        assert!(refused.is_empty(), "{case}: {refused:#?}");
    }
}

#[test]
fn a_failure_too_far_away_to_replay_is_not_called_refuted() {
    let far =
        r#"@id("far") fn far(n: i64) -> i64 { let mut i = 0; while i < n { i = i + 2; true } i }"#;
    assert_eq!(
        found(&check(&Sandbox::new(), far), "far"),
        "safety replay_budget"
    );
}

#[test]
fn few_inputs_are_all_tried_with_no_solver() {
    let functions = r#"
        @id("few") fn few(a: u8, b: i64) -> i64 requires b >= 0 && b < 10 ensures result <= 2295 { i64_from_u8(a) * b }
        @id("late") fn late(a: u8, b: u8) -> u8 ensures result != 1u8 { if a == 17u8 * 3u8 && b == 11u8 * 7u8 { 1u8 } else { 0u8 } }
        @id("many") fn many(a: i64) -> i64 ensures result == a { a }"#;
    let report = check(&Sandbox::new().without_solver(), functions);
    assert_eq!(found(&report, "few"), "ensures holds; safety holds");
    assert_eq!(
        goal(&report, "few", "postcondition")["evidence"],
        "model_checked"
    );
    assert_eq!(found(&report, "late"), "ensures violated; safety holds");
    assert_eq!(
        found(&report, "many"),
        "ensures solver_not_provisioned; safety solver_not_provisioned"
    );
}

#[test]
fn a_precondition_is_proved_though_its_caller_goes_on_to_fail() {
    let functions = r#"
        @id("mean") fn mean(total: i64, count: i64) -> i64 requires total >= 0 { total / count }
        @id("main") fn main() -> i64 { mean(6, 0) }"#;
    assert_eq!(
        goal(&check(&Sandbox::new(), functions), "mean", "precondition")["verdict"],
        "proved"
    );
}

#[test]
fn the_suggested_requires_is_the_widest_simple_one() {
    for (function, expected) in [
        ("(a: i64) -> i64 { a + 1 }", "a <= 9223372036854775806"),
        ("(a: usize, b: usize) -> usize { a - b }", "b <= a"),
        ("(n: i64) -> i64 { 100 / n }", "n != 0"),
        (
            "(a: i32) -> i32 { a * a }",
            "a >= -46340i32 && a <= 46340i32",
        ),
        (
            "(v: borrow Slice<u8>) -> usize { byte_len(v) - 4usize }",
            "byte_len(v) > 3usize",
        ),
        (
            "(used: u8, more: u8, room: u8) -> u8 requires used <= room { room - used - more }",
            "more <= room - used",
        ),
    ] {
        let report = check(&Sandbox::new(), &format!("@id(\"f\") fn f{function}"));
        let fix = list(&report["diagnostics"])
            .iter()
            .find_map(|found| found["fix"]["requires"].as_str());
        assert_eq!(fix, Some(expected), "{function}");
    }
}

#[test]
fn deep_and_diamond_shaped_calls_take_few_queries_each() {
    const LEVELS: u64 = 50;
    let mut functions =
        String::from("@id(\"f0\") fn f0(x: i64) -> i64 { if x > 0 { 1 } else { 0 } }\n");
    for level in 1..=LEVELS {
        let (below, clause) = (
            level - 1,
            if level == LEVELS {
                "ensures result >= 0"
            } else {
                ""
            },
        );
        writeln!(functions, "@id(\"f{level}\") fn f{level}(x: i64) -> i64 {clause} {{ f{below}(x / 2) + f{below}(x / 3) }}").unwrap();
    }
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let report = daemon.ok(
        "check",
        json!({"path": "a.spx", "text": format!("module a;\n{functions}")}),
    );
    assert_eq!(
        found(&report, &format!("f{LEVELS}")),
        "ensures holds; safety holds"
    );
    assert!(
        daemon.queries() <= 12 * LEVELS,
        "{} queries",
        daemon.queries()
    );
}

#[test]
fn a_remembered_call_still_counts_its_frames() {
    let source = r#"module a;
        @id("down") fn down(n: i64) -> i64 { if n == 0 { 0 } else { down(n - 1) } }
        @id("under") fn under(n: i64) -> i64 { if n == 0 { down(150) } else { under(n - 1) } }
        @id("both") fn both(n: i64) -> i64 { down(150) + under(n) }"#;
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let mut run = |n: &str| {
        daemon.ok(
            "run",
            json!({"path": "a.spx", "text": source, "function": "both", "args": [n]}),
        )
    };
    assert_eq!(run("103")["value"], "0");
    assert!(!run("104")["capacity"].is_null());
}

#[test]
fn a_proof_says_what_it_assumes_of_a_function_that_it_is_given() {
    let report = check(
        &Sandbox::new(),
        r#"@id("apply") fn apply(f: fn(i64) -> i64) -> i64 { f(1) }
        @id("plain") fn plain() -> i64 { 1 }"#,
    );
    let assumes = |id| goal(&report, id, "safety")["assumes"].clone();
    assert_eq!(
        assumes("apply"),
        json!(["each function that it is given returns"])
    );
    assert_eq!(assumes("plain"), Value::Null);
}

#[test]
fn a_refutation_that_needs_input_is_certified_with_it() {
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases/language/world.spx");
    let exported = daemon.ok(
        "export_certificate",
        json!({"path": path, "declaration_id": "world.share", "goal": "safety"}),
    );
    let certificate = text(&exported["certificate"]);
    assert!(
        certificate.contains(r#""world":" with { args: [\"0\"] }""#),
        "{certificate}"
    );
    let verified = daemon.ok(
        "verify_certificate",
        json!({"certificate": certificate, "path": path}),
    );
    assert_eq!(verified["checks"]["replay"], "PASS");
}
