//! `audit`: each kind of weakness is found, each report is true, and an exact contract gets none.

use semaprax_tests::Sandbox;
use semaprax_tests::report::{list, text};
use serde_json::{Value, json};

const WEAK: &str = r#"module a;
@id("larger") fn larger(a: usize, b: usize) -> usize requires b < 77usize ensures result >= 0usize { if a > b { a } else { b } }
@id("dead") fn dead(x: i64) -> i64 requires x >= 0 ensures x >= 0 || result == 12345 { x }
@id("branch") fn branch(x: u8) -> u8 ensures if x > 255u8 { result == 1u8 } else { result == x } { x }
@id("half") fn half(x: i64) -> i64 requires x >= 0 ensures result >= 0 && result <= x { x / 2 }
@id("clamp") fn clamp(x: i64) -> i64
    ensures result >= 0 && result <= 9
    ensures x < 0 || x > 9 || result == x
    ensures x <= 9 || result == 9
{ if x < 0 { 0 } else { if x > 9 { 9 } else { x } } }
@id("sum") fn sum(n: i64) -> i64 requires n >= 0 && n <= 100 ensures result >= n { if n == 0 { 0 } else { sum(n - 1) + 2 } }
@id("pick") fn pick(x: u8) -> Option<u8>
    ensures match result { Option::Some { value } => value == x, Option::None {} => true, }
{ if x > 3u8 { Option<u8>::Some { value: x } } else { Option<u8>::None {} } }
"#;

const EXACT: &str = r#"module a;
@id("max") fn max(a: i64, b: i64) -> i64 ensures result >= a && result >= b ensures result == a || result == b { if a >= b { a } else { b } }
@id("share") fn share(a: u8, b: u8) -> u8 requires b > 0u8 ensures result == a / b { a / b }
@id("abs") fn abs(x: i64) -> i64 requires x > -9223372036854775807 ensures x < 0 || result == x ensures x >= 0 || result == -x { if x < 0 { -x } else { x } }
@id("count") fn count(n: i64) -> i64 requires n >= 0 ensures result == n { let mut i = 0; while i < n { i = i + 1; 0 } i }
@id("bare") fn bare(x: u8) -> u8 { x }
"#;

#[test]
fn an_exact_contract_gets_no_report() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", EXACT);
    assert_eq!(
        sandbox.client(&["audit"]).exits(0).stdout,
        "no weakness was found in 4 contracts\n"
    );
    sandbox.write("a.spx", "module a; fn");
    sandbox.client(&["audit"]).exits(2);
    let unsolved = Sandbox::new().without_solver();
    unsolved.write("a.spx", EXACT);
    unsolved.client(&["audit"]).exits(2);
}

#[test]
fn each_weakness_is_found_and_holds_when_it_is_tried() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", WEAK);
    assert!(
        sandbox
            .client(&["audit", "a.spx"])
            .exits(1)
            .stdout
            .contains("is true whatever `larger` returns")
    );
    let audit = sandbox
        .client(&["audit", "--format", "json"])
        .exits(1)
        .json();
    let weaknesses = list(&audit["weaknesses"]);
    let found: Vec<_> = weaknesses
        .iter()
        .map(|it| format!("{} {}", text(&it["declaration_id"]), text(&it["kind"])))
        .collect();
    assert_eq!(
        found,
        [
            "larger unneeded_requires",
            "larger trivial_clause",
            "larger surviving_mutant",
            "dead dead_premise",
            "dead surviving_mutant",
            "branch dead_premise",
            "half surviving_mutant",
            "clamp surviving_mutant",
            "sum surviving_mutant",
            "pick surviving_mutant",
        ]
    );

    let mut daemon = sandbox.stdio(&[]);
    let mut suggestions = 0;
    for weakness in weaknesses
        .iter()
        .filter(|it| it["kind"] == "surviving_mutant")
    {
        let (id, witness) = (&weakness["declaration_id"], &weakness["witness"]);
        let mutant = replaced(&weakness["location"], text(&weakness["replacement"]));
        let mut passes = |source: &str| {
            let params = json!({"path": "a.spx", "text": source, "functions": [id], "profile": "require-static"});
            daemon.ok("check", params)["ci_status"] == "pass"
        };
        assert!(passes(&mutant), "{weakness:#}");
        if let Some(clause) = weakness["suggestion"].as_str() {
            let with_clause = |source: &str| {
                let at = source.find(&format!("@id({id})")).unwrap();
                source[..at].to_owned()
                    + &source[at..].replacen("ensures", &format!("ensures {clause} ensures"), 1)
            };
            assert!(
                passes(&with_clause(WEAK)) && !passes(&with_clause(&mutant)),
                "{weakness:#}"
            );
            suggestions += 1;
        }
        let results = [WEAK, &mutant].map(|source| {
            daemon.ok(
                "run",
                json!({"path": "a.spx", "text": source, "call": witness["call"]}),
            )["value"]
                .take()
        });
        assert_ne!(results[0], results[1]);
        assert_eq!(
            results,
            ["result", "candidate_result"].map(|key| witness[key].clone())
        );
    }
    assert!(suggestions >= 3);
}

/// The weak source, with the text at a location of one line replaced.
fn replaced(location: &Value, replacement: &str) -> String {
    let [line, start, end] =
        ["line", "column", "end_column"].map(|key| location[key].as_u64().unwrap() as usize - 1);
    let mut lines: Vec<_> = WEAK.lines().map(str::to_owned).collect();
    lines[line].replace_range(start..end, replacement);
    lines.join("\n")
}
