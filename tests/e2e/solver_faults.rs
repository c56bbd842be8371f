//! Whatever a solver does wrong, nothing is proved or refuted by it, and the daemon goes on.

use semaprax_tests::{Connection, Sandbox, children_of, eventually};
use serde_json::{Value, json};

/// Only a solver can decide either: one holds, and the other is false for a single input.
const SOURCE: &str = r#"module faults;
@id("faults.larger")
fn larger(a: i64, b: i64) -> i64
    ensures result >= a && result >= b
{ if a > b { a } else { b } }

@id("faults.needle")
fn needle(a: i64, b: i64) -> i64
    requires a >= 0 && a <= 1000000000 && b >= 0 && b <= 1000000000
    ensures result != 0
{ if a + b == 777777 && a - 2 * b == 12345 { 0 } else { 1 } }
"#;

/// The verdict of each `ensures`, or the reason why it has none.
fn outcomes(connection: &mut Connection) -> Vec<Value> {
    let report = connection.ok("check", json!({"path": "faults.spx", "text": SOURCE}));
    let goals = report["goals"].as_array().unwrap().iter();
    let clauses = goals.filter(|goal| goal["kind"] == "postcondition");
    clauses
        .map(|goal| {
            goal[if goal["reason"].is_null() {
                "verdict"
            } else {
                "reason"
            }]
            .clone()
        })
        .collect()
}

/// The same request is proved once the solver is mended, so the fault was not cached either.
#[track_caller]
fn survives(fault: &str) {
    let sandbox = Sandbox::new();
    let solver = sandbox.faulty_solver(fault);
    let mut connection = sandbox.stdio(&["--z3", solver.path(), "--timeout-ms", "300000"]);
    assert_eq!(
        outcomes(&mut connection),
        ["solver_failed", "solver_failed"]
    );
    solver.mend();
    assert_eq!(outcomes(&mut connection), ["proved", "refuted"]);
}

/// Stays in step with the daemon, and gives every exchange the same reply.
fn replying(reply: &str) -> String {
    format!(r#"exec sed -un 's/.*(echo "\([^"]*\)").*/{reply}\n\1/p'"#)
}

#[test]
fn a_crash() {
    survives("kill -SEGV $$");
}

#[test]
fn unsat_and_then_a_crash() {
    survives("echo unsat; exit 1");
}

#[test]
fn a_flood() {
    survives("exec yes unsat");
    survives("exec yes >&2");
}

#[test]
fn garbage() {
    survives(&replying(r"\xff\x00 unsat )))"));
    survives(&replying(r"sat\nunsat"));
    survives(&replying(""));
}

#[test]
fn an_error_and_then_unsat() {
    survives(&replying(r#"(error "line 1: unknown constant")\nunsat"#));
    survives(&format!(
        r#"echo '(error "out of memory")' >&2; {}"#,
        replying("unsat")
    ));
}

#[test]
fn a_hang() {
    let sandbox = Sandbox::new();
    let solver = sandbox.faulty_solver("exec sleep 600");
    let daemon = sandbox.serve(&["--z3", solver.path(), "--timeout-ms", "300"]);
    let mut connection = daemon.connect();
    assert_eq!(outcomes(&mut connection), ["timeout", "timeout"]);
    eventually("the hung solvers are gone", || {
        children_of(daemon.pid()).is_empty()
    });

    sandbox.write("faults.spx", SOURCE);
    let run = sandbox.client(&[
        "--socket",
        daemon.socket.to_str().unwrap(),
        "check",
        "--profile",
        "require-static",
    ]);
    assert!(run.exits(2).stdout.contains("INCOMPLETE"));

    solver.mend();
    // On a busy machine real Z3 can miss so short a limit too.
    eventually("both are decided", || {
        outcomes(&mut connection) == ["proved", "refuted"]
    });
}

#[test]
fn a_model_that_does_not_replay_refutes_nothing() {
    let sandbox = Sandbox::new();
    // Z3 may break any assertion, so it finds a model against the true contract too.
    let solver = sandbox.faulty_solver(r#"sed -u 's/(assert /(assert-soft /g' | "$z3" "$@""#);
    let outcomes = outcomes(&mut sandbox.stdio(&["--z3", solver.path()]));
    assert_eq!(outcomes[0], "unknown");
}

#[test]
fn with_no_solver_the_daemon_serves_and_says_why() {
    let sandbox = Sandbox::new().without_solver();
    let mut connection = sandbox.stdio(&[]);
    let status = connection.ok("status", json!({}));
    assert_eq!(status["solver"], Value::Null);
    assert!(
        status["solver_problem"]
            .as_str()
            .unwrap()
            .contains("semaprax-server provision")
    );
    assert_eq!(
        outcomes(&mut connection),
        ["solver_not_provisioned", "solver_not_provisioned"]
    );

    let installed = sandbox
        .path("../data/semaprax")
        .join(semaprax_solver::locate::Z3.installed_at);
    std::fs::create_dir_all(installed.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(semaprax_tests::tools::z3(), installed).unwrap();
    assert_eq!(outcomes(&mut connection), ["proved", "refuted"]);
}

#[test]
fn the_solver_is_never_taken_from_the_search_path() {
    let folder = semaprax_tests::tools::z3().parent().unwrap();
    let sandbox = Sandbox::new()
        .with_env("PATH", folder)
        .with_env("SEMAPRAX_SMT_Z3_PATH", "z3");
    let status = sandbox.stdio(&[]).ok("status", json!({}));
    assert!(
        status["solver_problem"]
            .as_str()
            .unwrap()
            .contains("absolute"),
        "{status}"
    );
    assert_eq!(
        sandbox.without_solver().stdio(&[]).ok("status", json!({}))["solver"],
        Value::Null
    );
}
