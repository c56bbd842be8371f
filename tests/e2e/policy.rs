//! Profiles, `assurance.toml` and the baseline.

use semaprax_tests::documents::payload;
use semaprax_tests::report::{codes, diagnostic, edited, list, text};
use semaprax_tests::{Sandbox, shop};
use serde_json::{Value, json};

const ASSUMPTION: &str = r#"[[assumption]]
id = "orders-are-small"
owner = "the shop team"
rationale = "the form allows 100 items"
scope = "the web front end"
review_by = 2030-06-01
covers = ["shop.quote require:0"]
"#;

#[test]
fn the_strictest_of_four_sources_wins_and_is_named() {
    let (strict, guard, lax) = ("require-static", "allow-runtime-guard", "report-only");
    // Module, project, target, invocation; then the winner.
    let cases = [
        ([None, None, None, None], guard, "default"),
        ([Some(lax), None, None, None], guard, "default"),
        ([None, Some(lax), None, None], lax, "project"),
        ([Some(guard), Some(lax), None, None], guard, "module"),
        (
            [None, Some(strict), Some(guard), Some(lax)],
            strict,
            "project",
        ),
        (
            [Some(guard), Some(lax), Some(strict), Some(guard)],
            strict,
            "target",
        ),
        (
            [Some(guard), Some(guard), Some(lax), Some(strict)],
            strict,
            "invocation",
        ),
        (
            [Some(strict), Some(guard), Some(guard), Some(guard)],
            strict,
            "module",
        ),
    ];
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    for ([module, project, target, invocation], winner, origin) in cases {
        let line = |before: &str, profile: Option<&str>, after: &str| {
            profile
                .map(|word| format!("{before}{word}{after}\n"))
                .unwrap_or_default()
        };
        sandbox.write(
            "a.spx",
            line("//@ profile ", module, "") + "module a; @id(\"f\") fn f(x: i64) -> i64 { x + 1 }",
        );
        sandbox.write(
            "assurance.toml",
            line("profile = '", project, "'") + &line("[target.t]\nprofile = '", target, "'"),
        );
        let report = daemon.ok(
            "check",
            json!({"path": "a.spx", "target": target.map(|_| "t"), "profile": invocation}),
        );
        assert_eq!(
            (
                text(&report["profile"]),
                text(&report["profile_origin"]["source"])
            ),
            (winner, origin)
        );
        assert_eq!(report["ci_status"] == "fail", winner == strict);
    }
}

#[test]
fn a_comment_binds_only_its_module() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, ".");
    sandbox.write(
        "src/price.spx",
        format!(
            "{}@id(\"next\") fn next(x: i64) -> i64 {{ x + 1 }}",
            shop::PRICE
        ),
    );
    sandbox.write(
        "src/app.spx",
        format!("//@ profile require-static\n{}", shop::APP),
    );
    sandbox.client(&["check"]).exits(0);
    sandbox.write(
        "src/price.spx",
        format!(
            "//@ profile require-static\n{}",
            sandbox.read("src/price.spx")
        ),
    );
    sandbox.client(&["check"]).exits(1);
    sandbox.write(
        "src/price.spx",
        format!("//@ profile require_static\n{}", shop::PRICE),
    );
    assert!(
        sandbox
            .client(&["check"])
            .exits(1)
            .stdout
            .contains("unknown profile")
    );
}

#[test]
fn a_mistake_in_the_configuration_is_an_error_at_its_line() {
    let mistakes = [
        ("\nprofil = 'report-only'".to_owned(), 2, "profil"),
        ("profile = 'lax'".to_owned(), 1, "lax"),
        (
            "[target.t]\nprofile = 'report-only'\nstrict = true".to_owned(),
            3,
            "strict",
        ),
        (
            edited(ASSUMPTION, "shop.quote ", "shop.quota "),
            7,
            "matches nothing",
        ),
        (
            edited(ASSUMPTION, "require:0", "require:1"),
            7,
            "matches nothing",
        ),
        (
            edited(ASSUMPTION, "2030-06-01", "'2030-02-30'"),
            6,
            "not a date",
        ),
        (edited(ASSUMPTION, "the shop team", " "), 2, "owner"),
        (ASSUMPTION.repeat(2), 9, "two assumptions"),
        (format!("{ASSUMPTION}source = 'gone.spx'"), 8, "gone.spx"),
    ];
    let sandbox = Sandbox::new();
    shop::write(&sandbox, ".");
    let mut daemon = sandbox.stdio(&[]);
    for (config, line, cause) in mistakes {
        sandbox.write("assurance.toml", &config);
        let report = daemon.ok("check", json!({"path": ".", "profile": "report-only"}));
        let found = diagnostic(&report, "SPX-Z601");
        assert_eq!(
            (&report["ci_status"], &found["location"]["line"]),
            (&json!("fail"), &json!(line)),
            "{config}"
        );
        assert!(text(&found["message"]).contains(cause), "{found}");
    }
    sandbox.write("assurance.toml", "");
    for bad in [
        json!({"path": ".", "target": "t"}),
        json!({"path": ".", "as_of": "1/2/2030"}),
        json!({"path": ".", "profile": "x"}),
    ] {
        assert_eq!(daemon.err("check", bad).spx(), "SPX-Z601");
    }
}

#[test]
fn an_assumption_becomes_a_record_and_expires() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, ".");
    sandbox.write("assurance.toml", format!("{ASSUMPTION}source = '.'"));
    sandbox.write("loose.spx", "module loose; @id(\"f\") fn f() -> i64 { 0 }");
    sandbox.client(&["check", "--as-of", "2030-05-31"]).exits(0);
    let report = sandbox
        .client(&["check", "--as-of", "2030-06-01", "--format", "json"])
        .exits(1)
        .json();
    assert_eq!(codes(&report, "error"), ["SPX-Z709"]);

    let mut daemon = sandbox.stdio(&[]);
    let app = json!({"path": "src/app.spx"});
    let manifest = payload(text(&daemon.ok("manifest", app.clone())["envelope"]));
    let id = "semaprax.obligation.v1:12:precondition:10:shop.quote:9:require:0";
    assert_eq!(manifest["assumptions"][0]["dependents"], json!([id]));
    assert_eq!(
        manifest["obligations"][0]["assumption_ids"],
        json!(["orders-are-small"])
    );
    let delta = daemon.ok("evaluate_delta", json!({"base": app, "candidate": app, "profile": "allow-runtime-guard", "as_of": "2031-01-01"}));
    assert_eq!(
        (&delta["ci_status"], &delta["delta"]["stale"]),
        (&json!("fail"), &json!([id]))
    );
}

#[test]
fn test_evidence_counts_only_where_the_profile_allows_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spx",
        "module a; @id(\"f\") fn f() -> i64 yields i64 -> i64 { yield 1 }",
    );
    let check = |profile| sandbox.client(&["check", "--profile", profile]);
    check("allow-test-evidence").exits(1);
    sandbox.write(
        "assurance.toml",
        "[[test_evidence]]\ntests = ['tests/f.sh']\ncovers = ['f']",
    );
    check("allow-test-evidence").exits(0);
    check("allow-runtime-guard").exits(1);
    let report = sandbox.stdio(&[]).ok(
        "evaluate",
        json!({"path": "a.spx", "profile": "allow-test-evidence"}),
    );
    assert_eq!(
        (
            &report["ci_status"],
            &report["obligations"][0]["classification"]
        ),
        (&json!("pass"), &json!("test_evidenced"))
    );
}

#[test]
fn a_baseline_excuses_old_findings_wherever_they_move_and_no_new_one() {
    let old = "module a;
@id(\"f\") fn f(x: i64) -> i64 ensures result > 0 { x }
@id(\"g\") fn g(x: i64, y: bool) -> i64 { if y { x + 1 } else { 0 } }
";
    let sandbox = Sandbox::new();
    sandbox.write("assurance.toml", "profile = 'require-static'");
    sandbox.write("a.spx", old);
    sandbox.client(&["check"]).exits(1);
    assert_eq!(
        sandbox.client(&["baseline"]).exits(0).stdout,
        "recorded 2 findings in a.assurance-baseline.json\n"
    );
    let check = |source: &str, code| -> Value {
        sandbox.write("a.spx", source);
        sandbox
            .client(&["check", "--format", "json"])
            .exits(code)
            .json()
    };
    assert_eq!(check(old, 0)["summary"]["baselined"], 2);

    let moved = format!(
        "// moved\n\n{}",
        edited(
            old,
            "{ if y { x + 1 }",
            "{\n let z = 0;\n if y { x+ // one\n 1 }"
        )
    );
    assert_eq!(check(&moved, 0)["summary"]["baselined"], 2);
    for (from, to) in [
        ("else { 0 }", "else { x + 1 }"),
        (
            "ensures result > 0",
            "ensures result > 0 ensures result < 0",
        ),
        (
            "@id(\"g\")",
            "@id(\"h\") fn h(x: i64) -> i64 { g(x, true) } @id(\"g\")",
        ),
    ] {
        assert_eq!(
            codes(&check(&edited(old, from, to), 1), "error").len(),
            1,
            "{to}"
        );
    }
    let mended = check(&edited(old, "{ x }", "{ 1 }"), 0);
    assert!(
        list(&mended["diagnostics"])
            .iter()
            .any(|found| found["code"] == "SPX-Z711")
    );

    sandbox.write("a.assurance-baseline.json", "<<<<<<< ours");
    assert_eq!(codes(&check(old, 1), "error"), ["SPX-Z601"]);
}
