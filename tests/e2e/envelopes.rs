//! Manifests, and the policy reports that are drawn from them.

use semaprax_tests::documents::{payload, reseal};
use semaprax_tests::report::{edited, list, text};
use semaprax_tests::{Sandbox, shop};
use serde_json::{Value, json};

const HOLDS: &str = r#"module a;
@id("a.max")
fn max(x: i64, y: i64) -> i64
    requires x != 7
    ensures result >= x && result >= y
{
    if x > y { x } else { y }
}
@id("a.main")
fn main() -> i64 { max(1, 2) }
"#;
const CLAUSE: &str = "semaprax.obligation.v1:13:postcondition:5:a.max:8:ensure:0";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("holds.spx", HOLDS);
    sandbox.write("broken.spx", edited(HOLDS, "x > y", "x < y"));
    sandbox
}

fn clause(document: &Value) -> &Value {
    list(&document["obligations"])
        .iter()
        .find(|obligation| obligation["id"] == CLAUSE)
        .unwrap()
}

#[test]
fn evaluate_and_its_delta_follow_the_proofs_on_both_transports() {
    let sandbox = sandbox();
    let socket = sandbox.serve(&[]);
    for mut daemon in [sandbox.stdio(&[]), socket.connect()] {
        let passed = daemon.ok(
            "evaluate",
            json!({"path": "holds.spx", "profile": "require-static"}),
        );
        assert_eq!(
            (&passed["ci_status"], &clause(&passed)["classification"]),
            (&json!("pass"), &json!("smt_proved"))
        );
        assert_eq!(clause(&passed)["runtime_guards"][0]["removable"], true);
        let module = daemon.ok("compile", json!({"path": "holds.spx"}));
        assert_eq!(
            clause(&passed)["runtime_guards"][0]["artifact_digest"],
            module["sha256"]
        );

        let failed = daemon.ok(
            "evaluate",
            json!({"path": "broken.spx", "profile": "require-static"}),
        );
        assert_eq!(
            (&failed["ci_status"], &failed["counts"]["unsatisfied"]),
            (&json!("fail"), &json!(1))
        );
        assert_eq!(
            clause(&failed)["suggested_next_action"],
            "weaken_postcondition"
        );

        let envelope = daemon.ok("manifest", json!({"path": "holds.spx"}));
        assert_eq!(
            daemon.ok(
                "evaluate",
                json!({"envelope": envelope["envelope"], "profile": "require-static"})
            ),
            passed
        );
        let lost = daemon.ok("evaluate_delta", json!({"base": envelope, "candidate": {"path": "broken.spx"}, "profile": "allow-runtime-guard"}));
        assert_eq!(lost["ci_status"], "fail");
        assert_eq!(
            lost["delta"]["weakened"],
            json!([{"from": "smt_proved", "id": CLAUSE, "to": "runtime_guarded"}])
        );
    }
}

#[test]
fn a_refuted_clause_keeps_its_guard_and_cites_the_counterexample() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let manifest = payload(text(
        &daemon.ok("manifest", json!({"path": "broken.spx"}))["envelope"],
    ));
    let [guard] = list(&clause(&manifest)["methods"]) else {
        panic!("{manifest:#}")
    };
    assert_eq!(guard["class"], "runtime_guarded");
    let run = daemon.ok(
        "run",
        json!({"path": "broken.spx", "call": guard["counterexample_ref"]}),
    );
    assert_eq!(
        run["failure"],
        json!({"domain": "semaprax.contract.v1", "code": 2})
    );

    let public = daemon.ok("manifest", json!({"path": "broken.spx", "public": true}));
    assert!(
        !text(&public["envelope"]).contains("broken.spx")
            && !text(&public["envelope"]).contains("max(")
    );
}

#[test]
fn every_kind_of_obligation_is_derived() {
    let source = r#"module a;
        permit { clock.read }
        @id("r") resource Token { @id("r.drop") drop trivial; }
        @id("f") fn f(t: own Token, o: Option<i64>) -> i64 uses { clock.read } requires true ensures true {
            match o { Option::Some { value } => match value { 0 => 1, _ => 2, }, Option::None {} => 0, }
        }"#;
    let envelope = Sandbox::new()
        .stdio(&[])
        .ok("manifest", json!({"path": "a.spx", "text": source}));
    let manifest = payload(text(&envelope["envelope"]));
    let ids = list(&manifest["obligations"])
        .iter()
        .map(|obligation| text(&obligation["id"]));
    let locators: Vec<_> = ids
        .map(|id| id.split_once(":1:f:").unwrap().1.split_once(':').unwrap().1)
        .collect();
    let expected = [
        "require:0",
        "ensure:0",
        "match:0",
        "result",
        "cleanup:all-paths",
        "param:0",
        "param:1",
        "effect:clock.read",
    ];
    assert_eq!(locators, expected);
}

#[test]
fn an_envelope_is_valid_only_if_a_fresh_run_bears_it_out() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let [holds, broken] = ["holds.spx", "broken.spx"]
        .map(|path| text(&daemon.ok("manifest", json!({"path": path}))["envelope"]).to_owned());
    let forged = reseal(&holds, |forged| {
        forged["source"] = payload(&broken)["source"].take()
    });
    let cases = [
        (&holds, Some("holds.spx"), "VALID", None),
        (&broken, Some("broken.spx"), "VALID", None),
        (&forged, None, "UNVERIFIED", None),
        (&forged, Some("broken.spx"), "INVALID", Some("SPX-Z104")),
        (&holds, Some("broken.spx"), "INVALID", Some("SPX-Z104")),
        (&holds, Some("gone.spx"), "INVALID", Some("SPX-Z104")),
        (
            &edited(&broken, "runtime_guarded", "compiler_proved"),
            None,
            "INVALID",
            Some("SPX-Z103"),
        ),
    ];
    for (envelope, path, verdict, code) in cases {
        let report = daemon.ok(
            "verify_envelope",
            json!({"envelope": envelope, "path": path}),
        );
        assert_eq!(
            (
                text(&report["verdict"]),
                report["errors"][0]["code"].as_str()
            ),
            (verdict, code),
            "{path:?}"
        );
    }
    let before = daemon.queries();
    daemon.ok(
        "verify_envelope",
        json!({"envelope": holds, "path": "holds.spx"}),
    );
    assert!(
        daemon.queries() > before,
        "verification must not use the cache"
    );

    let unsolved = Sandbox::new().without_solver().stdio(&[]).ok(
        "verify_envelope",
        json!({"envelope": holds, "path": "holds.spx", "text": HOLDS}),
    );
    assert_eq!(unsolved["verdict"], "UNVERIFIED");
}

#[test]
fn bad_input_gets_its_code_and_the_daemon_goes_on() {
    let sandbox = sandbox();
    shop::write(&sandbox, "shop");
    let mut daemon = sandbox.stdio(&[]);
    let cases = [
        (
            "manifest",
            json!({"path": "holds.spx", "max_bytes": 10}),
            "SPX-Z101",
        ),
        (
            "manifest",
            json!({"path": "holds.spx", "max_obligations": 1}),
            "SPX-Z102",
        ),
        ("manifest", json!({"path": "gone.spx"}), "SPX-I001"),
        ("manifest", json!({"path": "shop"}), "SPX-I002"),
        (
            "evaluate",
            json!({"envelope": "{}", "profile": "report-only"}),
            "SPX-Z103",
        ),
        (
            "evaluate",
            json!({"path": "holds.spx", "profile": "Require-Static"}),
            "SPX-Z601",
        ),
    ];
    for (method, params, code) in cases {
        assert_eq!(daemon.err(method, params.clone()).spx(), code, "{params}");
    }
    let report = daemon.ok(
        "evaluate",
        json!({"path": "shop/src/price.spx", "profile": "require-static"}),
    );
    assert_eq!(
        (&report["ci_status"], &report["source"]["path"]),
        (&json!("pass"), &json!("shop/src/price.spx"))
    );
}
