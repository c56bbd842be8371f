//! Certificates: honest ones verify anywhere, and no forgery does.

use std::path::PathBuf;

use semaprax_prover::Goal;
use semaprax_tests::documents::{payload, reseal};
use semaprax_tests::report::{edited, list, text};
use semaprax_tests::{Connection, Run, Sandbox, shop, tools};
use serde_json::{Value, json};

const SOURCE: &str = r#"module a;
@id("max") fn max(x: i64, y: i64) -> i64 ensures result >= x { if x > y { x } else { y } }
@id("wrong") fn wrong(x: i64) -> i64 ensures result > 0 { x }
@id("next") fn next(x: i64) -> i64 ensures result > x { x + 1 }
@id("void") fn void(x: i64) -> i64 requires x > 0 && x < 0 ensures result == 7 { x }
@id("count") fn count(n: i64) -> i64 requires n >= 0 ensures result == n { let mut i = 0; while i < n { i = i + 1; 0 } i }
@id("early") fn early(n: i64) -> i64 requires n >= 0 && n <= 9 ensures result < 9 { let mut i = 0; while i < n { i = i + 1; 0 } i }
@id("spin") fn spin(n: i64) -> i64 ensures result == 7 { while n == n { 0 } n }
@id("stall") fn stall(n: i64) -> i64 requires n >= 0 && n <= 99 { let mut i = 0; while i < n { i = if i == 7 { i } else { i + 1 }; 0 } i }
"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE);
    sandbox
}

fn export(daemon: &mut Connection, id: &str) -> String {
    let exported = daemon.ok(
        "export_certificate",
        json!({"path": "a.spx", "declaration_id": id, "ensures_index": 0}),
    );
    text(&exported["certificate"]).to_owned()
}

fn verify(daemon: &mut Connection, certificate: &str) -> Value {
    daemon.ok(
        "verify_certificate",
        json!({"certificate": certificate, "path": "a.spx", "kernel": "z3"}),
    )
}

fn plain_z3(sandbox: &Sandbox, certificate: &str) -> String {
    let script = sandbox.write("script.smt2", text(&payload(certificate)["script"]));
    let printed = Run::of(sandbox.command(tools::z3()).arg(script)).stdout;
    printed.lines().next().unwrap_or_default().to_owned()
}

/// The best forgery there is: `edit` has its way, and then the script is the one that we rebuild.
fn with_honest_script(certificate: &str, edit: impl FnOnce(&mut Value)) -> String {
    reseal(certificate, |forged| {
        edit(forged);
        let file = semaprax_lang::SourceFile {
            text: SOURCE,
            is_law_file: false,
        };
        let program = semaprax_lang::compile(&[file], &semaprax_lang::Options::default()).program;
        let graph = semaprax_prover::CallGraph::new(&program);
        let id = text(&forged["declaration_id"]).to_owned();
        let goal = match forged["goal"] == "termination" {
            true => Goal::Termination,
            false => Goal::Postcondition(0),
        };
        let timeout = forged["limits"]["timeout_ms"].as_u64().unwrap();
        let hints = forged.get("hints").unwrap_or(&Value::Null);
        let rebuilt = semaprax_prover::rebuild(
            &program,
            &graph,
            graph.find(&id).unwrap(),
            &goal,
            hints,
            timeout,
        );
        let rebuilt = rebuilt.unwrap_or_else(|why| panic!("{why}"));
        if forged.get("hints").is_some() {
            forged["bounds"] = rebuilt.bounds.into();
        }
        forged["script"] = rebuilt.script.into();
        if goal != Goal::Termination {
            let length = id.len();
            forged["obligation_id"] =
                format!("semaprax.obligation.v1:13:postcondition:{length}:{id}:8:ensure:0").into();
        }
    })
}

fn call_it_proved(forged: &mut Value) {
    (forged["verdict"], forged["counterexample"]) = (json!("proved"), Value::Null);
}

#[test]
fn certificates_export_alike_twice_and_verify_on_both_transports() {
    let (basic, extended) = (
        "semaprax.smt-proof-certificate.v1",
        "semaprax.smt-proof-certificate.extended.v1",
    );
    let sandbox = sandbox();
    let socket = sandbox.serve(&["--cache-dir", "other-store"]);
    let mut daemons = [sandbox.stdio(&[]), socket.connect()];
    for (id, schema, answer, check) in [
        ("max", basic, "unsat", "kernel"),
        ("wrong", basic, "sat", "replay"),
        ("next", basic, "sat", "replay"),
        ("count", extended, "unsat", "kernel"),
        ("early", extended, "sat", "replay"),
    ] {
        let certificate = export(&mut daemons[0], id);
        assert_eq!(
            (
                text(&payload(&certificate)["schema"]),
                plain_z3(&sandbox, &certificate).as_str()
            ),
            (schema, answer),
            "{id}"
        );
        for daemon in &mut daemons {
            assert_eq!(export(daemon, id), certificate);
            let report = verify(daemon, &certificate);
            assert_eq!(
                (text(&report["verdict"]), text(&report["checks"][check])),
                ("VALID", "PASS"),
                "{report:#}"
            );
        }
    }
    assert_eq!(
        payload(&export(&mut daemons[0], "next"))["counterexample"]["detail"],
        "checked + overflow"
    );
}

#[test]
fn each_level_of_verification_says_only_what_it_checked() {
    let sandbox = sandbox();
    let mut exporter = sandbox.stdio(&[]);
    let (proved, refuted) = (
        export(&mut exporter, "count"),
        export(&mut exporter, "wrong"),
    );
    let wasm = exporter.ok("compile", json!({"path": "a.spx"}))["wasm_base64"].take();
    let mut daemon = sandbox.stdio(&[]);
    let claim = "fn count(n: i64) -> i64 requires n >= 0 ensures result == n";
    let denial = "it is false that fn wrong(x: i64) -> i64 ensures result > 0";
    for (params, verdict, passed, claim) in [
        (
            json!({"certificate": proved}),
            "UNVERIFIED",
            "structure",
            None,
        ),
        (
            json!({"certificate": proved, "kernel": "z3"}),
            "UNVERIFIED",
            "structure",
            None,
        ),
        (
            json!({"certificate": proved, "artifact_base64": wasm}),
            "UNVERIFIED",
            "artifact structure",
            None,
        ),
        (
            json!({"certificate": proved, "artifact_base64": "AGFzbQ=="}),
            "INVALID",
            "structure",
            None,
        ),
        (
            json!({"certificate": proved, "path": "a.spx"}),
            "UNVERIFIED",
            "artifact source structure",
            Some(claim),
        ),
        (
            json!({"certificate": refuted, "path": "moved.spx", "text": SOURCE}),
            "VALID",
            "artifact replay source structure",
            Some(denial),
        ),
        (
            json!({"certificate": format!("{proved}\n")}),
            "INVALID",
            "",
            None,
        ),
    ] {
        let report = daemon.ok("verify_certificate", params);
        let checks = report["checks"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, outcome)| *outcome == "PASS");
        let mut checks: Vec<_> = checks.map(|(name, _)| name.as_str()).collect();
        checks.sort_unstable();
        assert_eq!(
            (
                text(&report["verdict"]),
                checks.join(" ").as_str(),
                report["claim"].as_str()
            ),
            (verdict, passed, claim)
        );
    }
    assert_eq!(daemon.ok("status", json!({}))["pool"]["spawned"], 0);
}

#[test]
fn forgeries_with_correct_digests_are_refused_and_no_kernel_rescues_them() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let [max, wrong, next, count] =
        ["max", "wrong", "next", "count"].map(|id| export(&mut daemon, id));
    let false_proof = reseal(&next, call_it_proved);
    let report = verify(&mut daemon, &false_proof);
    assert_eq!(
        (&report["checks"]["kernel"], &report["errors"][0]["code"]),
        (&json!("FAIL"), &json!("SPX-Z106"))
    );

    let in_script = |certificate: &str, added: &str| {
        reseal(certificate, |forged| {
            forged["script"] = edited(
                text(&forged["script"]),
                "(check-sat)",
                &format!("{added}\n(check-sat)"),
            )
            .into()
        })
    };
    let other_digest = format!("sha256:{}", "0".repeat(64));
    let forgeries = [
        (
            in_script(&false_proof, "(assert (<= result 9223372036854775807))"),
            "SPX-Z106",
        ),
        (in_script(&false_proof, "(echo \"unsat\")"), "SPX-Z106"),
        (
            reseal(&wrong, |forged| {
                forged["counterexample"]["model"][0]["value"] = json!("5")
            }),
            "SPX-Z106",
        ),
        (
            reseal(&next, |forged| {
                forged["counterexample"]["model"][0]["value"] = json!("9223372036854775808")
            }),
            "SPX-Z106",
        ),
        (
            reseal(&next, |forged| {
                forged["counterexample"]["detail"] = json!("checked * overflow")
            }),
            "SPX-Z106",
        ),
        (
            reseal(&count, |forged| forged["bounds"] = json!("everything")),
            "SPX-Z106",
        ),
        (
            reseal(&max, |forged| {
                forged["artifact"]["sha256"] = json!(other_digest)
            }),
            "SPX-Z107",
        ),
        (
            reseal(&max, |forged| forged["compiler_version"] = json!("0.0.9")),
            "SPX-Z107",
        ),
        (
            reseal(&max, |forged| {
                forged["source"]["revision"] = json!(other_digest)
            }),
            "SPX-Z107",
        ),
        (
            with_honest_script(&max, |forged| forged["declaration_id"] = json!("count")),
            "SPX-Z107",
        ),
    ];
    let agreeable = sandbox.script(
        "agreeable",
        "[ \"$1\" = --version ] || grep -q -e check-sat -e echo\necho unsat",
    );
    let mut credulous = sandbox.stdio(&["--z3", agreeable.to_str().unwrap()]);
    assert_eq!(
        verify(&mut credulous, &false_proof)["verdict"],
        "VALID",
        "the kernel accepts whatever reaches it"
    );
    for daemon in [&mut daemon, &mut credulous] {
        let edited_source = json!({"certificate": max, "path": "a.spx", "text": edited(SOURCE, "x > y", "x < y"), "kernel": "z3"});
        let of_edited_source = (daemon.ok("verify_certificate", edited_source), "SPX-Z107");
        let reports = forgeries
            .iter()
            .map(|(forgery, code)| (verify(daemon, forgery), *code));
        for (index, (report, code)) in reports.chain([of_edited_source]).enumerate() {
            let found = [
                &report["verdict"],
                &report["errors"][0]["code"],
                &report["checks"]["kernel"],
            ]
            .map(text);
            assert_eq!(
                found,
                ["INVALID", code, "SKIPPED"],
                "forgery {index}: {report:#}"
            );
        }
    }
}

#[test]
fn a_claim_that_holds_only_because_nothing_returns_is_never_valid() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    for (donor, id) in [("max", "void"), ("count", "spin")] {
        let refusal = daemon.err(
            "export_certificate",
            json!({"path": "a.spx", "declaration_id": id, "ensures_index": 0}),
        );
        assert_eq!(refusal.spx(), "SPX-Z105");
        let forged = with_honest_script(&export(&mut daemon, donor), |forged| {
            forged["declaration_id"] = json!(id);
            if let Some(hints) = forged.get_mut("hints") {
                let outcomes = json!([{"fails": 0}, {"clause_fails": 0}, {"clause_false": 0}]);
                hints["proof"]["units"][0]["steps"] = json!([[id, {}, outcomes]]);
            }
        });
        assert_eq!(plain_z3(&sandbox, &forged), "unsat");
        let report = verify(&mut daemon, &forged);
        assert_eq!(
            [&report["verdict"], &report["checks"]["source"]].map(text),
            ["UNVERIFIED", "PASS"],
            "{report:#}"
        );
        assert!(text(&report["errors"][0]["message"]).contains("vacuous"));
    }
}

/// The refutation, said to be a proof that treats the function's loop by `rule`.
fn by_loop_rule(forged: &mut Value, rule: &Value) {
    call_it_proved(forged);
    let id = text(&forged["declaration_id"]).to_owned();
    forged["hints"]["proof"]["units"][0]["steps"][0][1] =
        json!({"functions": {id: {"loops": {"1": rule}}}});
}

#[test]
fn no_invariant_measure_or_unrolling_makes_a_false_claim_valid() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    let early = export(&mut daemon, "early");
    let params = json!({"path": "a.spx", "declaration_id": "stall", "goal": "termination"});
    let stall = text(&daemon.ok("export_certificate", params)["certificate"]).to_owned();
    // A hint is an expression in postfix form.
    let (n, i) = (json!({"var": 0}), json!({"var": 2}));
    let int = |number: i64| json!({"int": number.to_string()});
    let op = |a: &Value, op: &str, b: &Value| json!([a, b, {"op": [op, 2]}]);
    let rule = |holds: Value, decreases: Value| json!({"invariant": {"holds": holds, "decreases": decreases}});
    for (certificate, rule) in [
        (&early, rule(json!([op(&i, "le", &int(8))]), json!([]))),
        (&early, rule(json!([op(&int(1), "le", &int(0))]), json!([]))),
        (&early, json!({"unroll": 3})),
        (&stall, rule(json!([]), json!([op(&n, "sub", &i)]))),
        (&stall, rule(json!([]), json!([op(&n, "sub", &i), [n]]))),
        (
            &stall,
            rule(json!([op(&i, "le", &int(6))]), json!([op(&n, "sub", &i)])),
        ),
        (&stall, rule(json!([]), json!([]))),
        (&stall, json!({"unroll": 120})),
    ] {
        let forged = with_honest_script(certificate, |forged| by_loop_rule(forged, &rule));
        let report = verify(&mut daemon, &forged);
        assert_eq!(
            [&report["checks"]["source"], &report["checks"]["kernel"]].map(text),
            ["PASS", "FAIL"],
            "{rule}: {report:#}"
        );
    }
    for rule in [
        rule(
            json!([[{"int": "0)) (assert false) (assert (= 0"}]]),
            json!([]),
        ),
        rule(json!([[{"var": 1_000_000}]]), json!([])),
        json!({"unroll": 1_000_000}),
    ] {
        let report = verify(
            &mut daemon,
            &reseal(&early, |forged| by_loop_rule(forged, &rule)),
        );
        assert_eq!(
            [&report["checks"]["source"], &report["errors"][0]["code"]].map(text),
            ["FAIL", "SPX-Z106"]
        );
        assert!(
            text(&report["errors"][0]["message"]).starts_with("the hints are refused"),
            "{report:#}"
        );
    }
}

#[test]
fn a_certificate_moves_with_its_project_and_binds_every_module_that_it_relies_on() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    sandbox
        .client(&[
            "certificate",
            "export",
            "shop/src/app.spx",
            "shop.quote",
            "--safety",
            "-o",
            "quote.json",
        ])
        .exits(0);
    std::fs::rename(sandbox.path("shop"), sandbox.path("moved")).unwrap();
    let verify = |source| {
        sandbox.client(&[
            "certificate",
            "verify",
            "quote.json",
            "--source",
            source,
            "--kernel",
            "z3",
        ])
    };
    verify("moved/src/app.spx").exits(0);
    verify("moved").exits(0);
    verify("moved/src/price.spx").exits(1);
    sandbox.write("moved/src/price.spx", edited(shop::PRICE, "* 25", "* 24"));
    assert!(
        verify("moved")
            .exits(1)
            .stdout
            .contains("src/price.spx is not as it was")
    );
}

#[test]
fn what_cannot_be_certified_is_refused_with_the_reason() {
    let sandbox = sandbox();
    let mut daemon = sandbox.stdio(&[]);
    for (id, index, cause) in [("min", 0, "no function"), ("max", 1, "count from 0")] {
        let error = daemon.err(
            "export_certificate",
            json!({"path": "a.spx", "declaration_id": id, "ensures_index": index}),
        );
        assert!(
            error.spx() == "SPX-Z105" && error.message.contains(cause),
            "{error:?}"
        );
    }
    assert_eq!(
        daemon
            .err(
                "export_certificate",
                json!({"path": "a.spx", "declaration_id": "max"})
            )
            .code,
        -32602
    );
    let unsolved = Sandbox::new().without_solver();
    let params =
        json!({"path": "a.spx", "text": SOURCE, "declaration_id": "max", "ensures_index": 0});
    assert_eq!(
        unsolved.stdio(&[]).err("export_certificate", params).spx(),
        "SPX-Z105"
    );
}

/// Exports each goal that is refuted, or proved by the solver, and verifies it in another daemon.
/// Gives how many there were, and the others but for preconditions.
fn certify_every_goal(paths: impl Iterator<Item = PathBuf>) -> (usize, Vec<Value>) {
    let sandbox = Sandbox::new();
    let (mut exporter, mut verifier) = (
        sandbox.stdio(&[]),
        sandbox.stdio(&["--cache-dir", "other-store"]),
    );
    let (mut verified, mut refused, mut others) = (0, Vec::new(), Vec::new());
    for path in paths {
        for goal in list(&exporter.ok("check", json!({"path": path}))["goals"]) {
            let which = match text(&goal["kind"]) {
                "precondition" => continue,
                "postcondition" => ("ensures_index", &goal["index"]),
                _ => ("goal", &goal["kind"]),
            };
            if goal["verdict"] != "refuted" && goal["evidence"] != "smt_proved" {
                others.push(goal.clone());
                continue;
            }
            let params =
                json!({"path": path, "declaration_id": goal["declaration_id"], which.0: which.1});
            let outcome = exporter.call("export_certificate", params.clone()).map(|exported| {
                assert_eq!(payload(text(&exported["certificate"]))["verdict"], goal["verdict"]);
                verifier.ok("verify_certificate", json!({"certificate": exported["certificate"], "path": path, "kernel": "z3"}))
            });
            match outcome {
                Ok(report) if report["verdict"] == "VALID" => verified += 1,
                other => refused.push(format!("{params}: {other:?}")),
            }
        }
    }
    assert!(
        refused.is_empty(),
        "{verified} verified, but not {refused:#?}"
    );
    (verified, others)
}

#[test]
fn every_decided_goal_of_the_verdict_cases_verifies_in_a_fresh_daemon() {
    let entries = std::fs::read_dir(tools::repository().join("tests/cases/verdicts")).unwrap();
    let (verified, _) = certify_every_goal(entries.map(|entry| entry.unwrap().path()));
    assert!(verified > 200, "{verified}");
}

#[test]
fn every_kind_of_proof_has_a_certificate_that_verifies() {
    let paths = ["idioms/proofs.spx", "textbook/parsers.spx"]
        .map(|file| tools::repository().join("tests/cases").join(file));
    let (verified, others) = certify_every_goal(paths.into_iter());
    assert!(verified > 0 && others.is_empty(), "{others:#?}");
}
