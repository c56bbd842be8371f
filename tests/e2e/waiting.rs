//! For the person who waits: results as they come, narrowed runs, and work that is not lost.

use std::process::Stdio;

use rustix::process::{Pid, Signal};
use semaprax_tests::report::{list, text, verdicts};
use semaprax_tests::{Connection, Sandbox, eventually, programs, shop, tools};
use serde_json::{Value, json};

/// Only `slow` asks a query with its constant in it.
const SOURCE: &str = r#"module a;
@id("wrong") fn wrong(x: u8) -> u8 ensures result > 0u8 { x }
@id("slow") fn slow(x: i64, y: i64) -> i64 requires x >= 0 && x < 999999 && y >= 0 && y < 999999 && x + y > 424242 ensures result > 0 { let one = wrong(1u8); if x > y { x } else { y } }
"#;

/// A solver that hangs on the queries that mention 424242.
fn stalling(sandbox: &Sandbox) -> String {
    let filter = r#"while IFS= read -r line; do case $line in *42424[23]*) sleep 600;; esac; printf '%s\n' "$line"; done | "$z3" "$@""#;
    sandbox.faulty_solver(filter).path().to_owned()
}

fn misses(daemon: &mut Connection) -> u64 {
    daemon.ok("status", json!({}))["cache"]["misses"]
        .as_u64()
        .unwrap()
}

#[test]
fn progress_carries_every_goal_once_before_the_reply() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", programs::linear(60));
    let mut daemon = sandbox.stdio(&[]);
    for _cold_then_warm in 0..2 {
        let id = daemon.start("check", json!({"path": "a.spx", "progress": true}));
        let (mut goals, mut done) = (Vec::new(), 0);
        let reply = loop {
            let message = daemon.receive().unwrap();
            if message["method"] != "check/progress" {
                break message;
            }
            let params = &message["params"];
            assert_eq!(
                (&params["id"], &params["total"], text(&params["ci_status"])),
                (&json!(id), &json!(60), "fail")
            );
            goals.extend(list(&params["goals"]).iter().map(Value::to_string));
            done = params["done"].as_u64().unwrap();
        };
        let mut all: Vec<_> = list(&reply["result"]["goals"])
            .iter()
            .map(Value::to_string)
            .collect();
        all.sort();
        goals.sort();
        assert_eq!((done, goals), (60, all));
    }
}

#[test]
fn what_is_decided_is_stored_at_once_and_printed_on_an_interrupt() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE);
    let daemon = sandbox.serve(&["--z3", &stalling(&sandbox), "--timeout-ms", "600000"]);
    // A terminal shows the finding while the run goes on, and only then is it known to have arrived.
    let Some(script) = tools::optional("script") else {
        return;
    };
    let line = format!(
        "echo $$ >pid; exec {} check --socket {} >report",
        tools::client().display(),
        daemon.socket.display()
    );
    let mut command = sandbox.command(script);
    let mut terminal = command
        .args(["-qefc", &line, "screen"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually("the terminal shows the finding", || {
        std::fs::read_to_string(sandbox.path("screen"))
            .is_ok_and(|screen| screen.contains("SPX-Z701"))
    });
    let mut other = sandbox.stdio(&["--z3", &stalling(&sandbox)]);
    other.ok("check", json!({"path": "a.spx", "functions": ["wrong"]}));
    assert_eq!(misses(&mut other), 0, "it comes from the store");

    let client = Pid::from_raw(sandbox.read("pid").trim().parse().unwrap()).unwrap();
    rustix::process::kill_process(client, Signal::INT).unwrap();
    assert_eq!(terminal.wait().unwrap().code(), Some(130));
    let report = sandbox.read("report");
    assert!(
        ["SPX-Z701", "INCOMPLETE", "interrupted"]
            .iter()
            .all(|word| report.contains(word)),
        "{report}"
    );
}

#[test]
fn a_time_out_is_logged_by_name_and_its_callers_are_cached() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", SOURCE.to_owned() + "@id(\"above\") fn above(b: bool) -> i64 { if b { 1 } else { slow(500001, 500000) } }");
    let daemon = sandbox.serve(&["--z3", &stalling(&sandbox), "--timeout-ms", "1500"]);
    let mut connection = daemon.connect();
    let first = connection.ok("check", json!({"path": "a.spx"}));
    assert!(
        verdicts(&first).contains(&"slow postcondition inconclusive timeout".to_owned()),
        "{first:#}"
    );
    assert!(daemon.log().contains("\"slow\""), "{}", daemon.log());
    let before = misses(&mut connection);
    assert_eq!(
        verdicts(&connection.ok("check", json!({"path": "a.spx"}))),
        verdicts(&first)
    );
    assert_eq!(misses(&mut connection) - before, 1);
}

#[test]
fn a_narrowed_run_proves_what_it_needs_says_so_and_is_no_baseline() {
    let sandbox = Sandbox::new();
    sandbox.write("a.spx", programs::linear(5));
    shop::write(&sandbox, "shop");
    let mut daemon = sandbox.stdio(&["--no-store"]);
    let narrowed = json!({"path": "a.spx", "functions": ["linear.f3"]});
    let report = daemon.ok("check", narrowed.clone());
    assert!(
        verdicts(&report)
            .iter()
            .all(|goal| goal.starts_with("linear.f3 "))
    );
    assert_eq!(
        (
            &report["functions"],
            &report["summary"]["functions"],
            misses(&mut daemon)
        ),
        (&narrowed["functions"], &json!(1), 1)
    );
    for (method, params) in [
        ("baseline", narrowed.clone()),
        ("attest", narrowed),
        (
            "check",
            json!({"path": "a.spx", "functions": ["linear.f3", "typo"]}),
        ),
        ("check", json!({"path": "a.spx", "functions": []})),
        ("check", json!({"path": "a.spx", "effort": 101})),
    ] {
        assert_eq!(daemon.err(method, params).code, -32602);
    }
    daemon.ok(
        "check",
        json!({"path": "a.spx", "functions": ["f3"], "effort": 2}),
    );
    assert_eq!(misses(&mut daemon), 2, "the effort is part of the key");

    for format in ["human", "junit", "github", "html"] {
        let run = sandbox.client(&[
            "check",
            "--function",
            "total",
            "--function",
            "linear.f1",
            "--format",
            format,
        ]);
        assert!(
            run.exits(0).stdout.contains("narrowed to total, linear.f1"),
            "{format}"
        );
    }
    assert!(
        sandbox
            .client(&["check", "--function", "total", "--function", "typo"])
            .exits(2)
            .stderr
            .contains("`typo`")
    );
}

#[test]
fn the_named_files_of_a_project_take_one_request() {
    let sandbox = Sandbox::new().with_env("SEMAPRAX_LOG", "debug");
    shop::write(&sandbox, "shop");
    sandbox.write("shop/src/loose.spx", programs::linear(1));
    let daemon = sandbox.serve(&[]);
    let files = [
        "shop/src/app.spx",
        "shop/src/loose.spx",
        "shop/src/price.spx",
    ];
    let flags = [
        "check",
        "--format",
        "json",
        "--socket",
        daemon.socket.to_str().unwrap(),
    ];
    let report = sandbox
        .client(&[&flags[..], &files].concat())
        .exits(0)
        .json();
    assert_eq!(
        (&report["summary"]["files"], &report["summary"]["functions"]),
        (&json!(3), &json!(4))
    );
    assert_eq!(
        daemon.log().matches("method=\"check\"").count(),
        2,
        "{}",
        daemon.log()
    );
}
