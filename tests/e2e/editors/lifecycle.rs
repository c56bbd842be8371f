//! From `initialize` to `exit`.

use semaprax_tests::Sandbox;
use semaprax_tests::lsp::Editor;
use serde_json::{Value, json};

use super::{NEXT_IS_PROVED, SUMS, message, sent};

const FILE: &str = "sums.spx";

#[test]
fn requests_are_refused_before_initialize_and_after_shutdown() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::uninitialized(&sandbox, &["--stdio"]);
    let refusal = |editor: &mut Editor, method| editor.call(method, json!({})).unwrap_err().code;
    assert_eq!(refusal(&mut editor, "textDocument/hover"), -32002);
    editor.open(FILE, SUMS);
    editor.ok("initialize", json!({"capabilities": {}}));
    assert_eq!(editor.ask("hover", FILE, "ensures"), Value::Null);

    assert_eq!(refusal(&mut editor, "initialize"), -32600);
    assert_eq!(refusal(&mut editor, "textDocument/hover"), -32602);
    assert_eq!(refusal(&mut editor, "workspace/executeCommand"), -32602);
    assert_eq!(refusal(&mut editor, "textDocument/rename"), -32601);
    assert_eq!(editor.ok("shutdown", Value::Null), Value::Null);
    assert_eq!(refusal(&mut editor, "status"), -32600);
    editor.notify("exit", Value::Null);
    assert_eq!(editor.connection.wait().code(), Some(0));
}

#[test]
fn a_proof_keeps_no_server_alive() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    for says_exit in [true, false] {
        let mut editor = Editor::start(&sandbox, &["--z3", solver.path()]);
        editor.open(FILE, SUMS);
        editor.until(|heard| sent(heard, "$/progress").first().map(drop));
        match says_exit {
            true => editor.notify("exit", Value::Null),
            false => editor.connection.close_input(),
        }
        assert_eq!(editor.connection.wait().code(), Some(says_exit.into()));
    }
}

#[test]
fn the_daemons_own_methods_share_the_editors_results() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, SUMS);
    editor.verdicts(FILE);
    let queries = editor.ok("status", json!({}))["pool"]["queries"].take();
    let report = editor.ok("check", json!({"path": FILE, "text": SUMS}));
    assert_eq!(report["summary"]["proved"], 2);
    assert_eq!(editor.ok("status", json!({}))["pool"]["queries"], queries);
}

#[test]
fn a_waiting_request_can_be_cancelled_and_a_bad_notification_is_reported() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let mut editor = Editor::start(&sandbox, &["--z3", solver.path()]);
    editor.open(FILE, SUMS);
    let hover = editor.begin("textDocument/hover", editor.params_at(FILE, "ensures"));
    editor.notify("$/cancelRequest", json!({"id": hover}));
    assert_eq!(editor.finish(hover).unwrap_err().code, -32800);

    editor.notify("textDocument/didChange", json!({}));
    let said = editor.until(|heard| sent(heard, "window/showMessage").pop().cloned());
    assert!(
        message(&said).contains("missing field `textDocument`"),
        "{said}"
    );
    solver.mend();
    assert_eq!(editor.verdicts(FILE)[2..], NEXT_IS_PROVED);
}

#[test]
fn a_missing_solver_is_reported_and_used_once_it_is_there() {
    let sandbox = Sandbox::new();
    let z3 = sandbox.path("z3");
    let mut editor = Editor::start(&sandbox, &["--z3", z3.to_str().unwrap()]);
    editor.open(FILE, SUMS);
    let has_no_solver = |shown: &[Value]| {
        shown
            .iter()
            .any(|it| message(it).starts_with("there is no solver"))
    };
    assert!(has_no_solver(&editor.diagnostics(FILE)));
    std::os::unix::fs::symlink(semaprax_tests::tools::z3(), z3).unwrap();
    editor.shown_when(FILE, |shown| !has_no_solver(shown));
    assert_eq!(editor.verdicts(FILE)[2..], NEXT_IS_PROVED);
}
