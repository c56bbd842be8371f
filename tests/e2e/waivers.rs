//! Waivers: one goal, for a reason, until a date.

use semaprax_tests::Sandbox;
use semaprax_tests::report::{codes, diagnostic, goal, text};
use serde_json::{Value, json};

const SOURCE: &str = r#"module a;
@id("share") fn share(n: u8) -> u8 ensures result <= 9u8 { 9u8 / n }
@id("small") fn small(n: u8) -> u8 requires n < 9u8 { n }
@id("any") fn any(n: u8) -> u8 { small(n) }
"#;

fn waive(sandbox: &Sandbox, covers: &[&str]) {
    let record = "id = 'legacy'\nowner = 'billing'\nrationale = 'the form checks it'\nreview_by = 2090-01-01";
    sandbox.write(
        "assurance.toml",
        format!("profile = 'require-static'\n[[waiver]]\n{record}\ncovers = {covers:?}"),
    );
}

fn check(sandbox: &Sandbox, flags: &[&str], code: i32) -> Value {
    sandbox
        .client(&[&["check", "a.spx", "--format", "json"], flags].concat())
        .exits(code)
        .json()
}

#[test]
fn a_waiver_lets_its_goals_through_until_its_date_and_is_in_every_report() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE);
    let manifest = || {
        sandbox
            .client(&["assurance-manifest", "a.spx"])
            .exits(0)
            .stdout
    };
    let unwaived = manifest();

    waive(&sandbox, &["share safety"]);
    let report = check(&sandbox, &[], 1);
    assert_eq!(goal(&report, "share", "safety")["waived_by"], "legacy");
    assert_eq!(goal(&report, "any", "safety")["fails_gate"], true);
    waive(&sandbox, &["share ensure:0", "any"]);
    assert_eq!(
        goal(&check(&sandbox, &[], 1), "share", "safety")["fails_gate"],
        true
    );

    waive(&sandbox, &["share safety", "small require:0"]);
    let report = check(&sandbox, &[], 0);
    assert_eq!(
        (
            &report["summary"]["waived"],
            text(&goal(&report, "share", "safety")["verdict"])
        ),
        (&json!(4), "refuted")
    );
    for format in ["human", "json", "sarif", "junit", "github", "html"] {
        let shown = sandbox
            .client(&["check", "a.spx", "--format", format])
            .exits(0)
            .stdout;
        assert!(shown.contains("the form checks it"), "{format}: {shown}");
    }
    assert_eq!(manifest(), unwaived);

    let expired = check(&sandbox, &["--as-of", "2090-01-01"], 1);
    assert_eq!(
        (
            codes(&expired, "warning"),
            &expired["waivers"][0]["expired"]
        ),
        (vec!["SPX-Z713"], &json!(true))
    );
    sandbox.write(
        "assurance.toml",
        sandbox.read("assurance.toml").replace("2090", "2020"),
    );
    assert_eq!(
        sandbox.stdio(&[]).ok("check", json!({"path": "a.spx"}))["ci_status"],
        "fail"
    );
}

#[test]
fn a_waiver_covers_no_false_clause_and_is_noted_when_it_covers_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.spx",
        "module a; @id(\"f\") fn f(n: u8) -> u8 ensures result > 0u8 { n }",
    );
    for (covers, remark) in [
        ("f", "false clause"),
        ("f ensure:0", "false clause"),
        ("f safety", "no longer needed"),
    ] {
        waive(&sandbox, &[covers]);
        let report = check(&sandbox, &[], 1);
        assert_eq!(codes(&report, "error"), ["SPX-Z701"]);
        assert!(
            text(&diagnostic(&report, "SPX-Z713")["message"]).contains(remark),
            "{covers}"
        );
    }
    for covers in ["g", "f ensure:1", "f param:0"] {
        waive(&sandbox, &[covers]);
        assert_eq!(codes(&check(&sandbox, &[], 1), "error"), ["SPX-Z601"]);
    }
}
