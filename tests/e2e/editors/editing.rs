//! What the editor is told while its user types.

use semaprax_tests::lsp::Editor;
use semaprax_tests::{Random, Sandbox, programs};
use serde_json::{Value, json};

use super::{NEXT_IS_PROVED, SUMS, errors, message, sent};

const FILE: &str = "sums.spx";

#[test]
fn a_false_clause_comes_and_goes_without_a_save() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, SUMS);
    assert_eq!(editor.verdicts(FILE)[2..], NEXT_IS_PROVED);

    editor.replace(FILE, "n + 1", "n");
    let shown = editor.diagnostics(FILE);
    let [error] = errors(&shown)[..] else {
        panic!("{shown:#?}")
    };
    assert_eq!(error["range"], editor.range(FILE, "ensures result > n"));
    assert!(message(error).contains("is false: `next("), "{error}");
    assert_eq!(editor.verdicts_at(FILE, "ensures"), ["✗ refuted"]);

    editor.replace(FILE, "result > n", "result >= n");
    assert!(errors(&editor.diagnostics(FILE)).is_empty());
    assert!(!sandbox.path(FILE).exists());
}

#[test]
fn the_other_functions_keep_their_verdicts_while_one_is_typed() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, SUMS);
    let before = editor.verdicts(FILE);
    let typed = "@id(\"sums.cap\")\nfn cap(n: i64) -> i64\n    ensures result <= 9\n{\n    \
                 let s = \"x\"; if n > 9 { 9 } else { n }\n}\n";
    let start = SUMS.find("\n@id(\"sums.next\")").unwrap();
    for (at, key) in typed.char_indices() {
        editor.edit(FILE, start + at..start + at, &key.to_string());
        let so_far = &typed[..=at];
        assert_eq!(editor.verdicts(FILE)[..2], before[..2], "{so_far}");
        assert_eq!(
            editor.verdicts_at(FILE, "ensures result > n"),
            ["✓ proved"],
            "{so_far}"
        );
    }
    assert_eq!(
        editor.verdicts_at(FILE, "ensures result <= 9"),
        ["✓ proved"]
    );
}

#[test]
fn compile_errors_do_not_wait_for_the_solver_and_stale_work_is_dropped() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let mut editor = Editor::start(&sandbox, &["--z3", solver.path()]);
    let broken = "\n@id(\"sums.bad\")\nfn bad() -> i64 { missing }\n";
    editor.open(FILE, &(SUMS.replace("n + 1", "n - 0") + broken));
    let is_unknown_name = |it: &Value| message(it).contains("`missing`");
    editor.shown_when(FILE, |shown| shown.iter().any(is_unknown_name));
    editor.until(|heard| sent(heard, "$/progress").first().map(drop));

    editor.replace(FILE, "n - 0", "n + 1");
    editor.replace(FILE, broken, "");
    editor.shown_when(FILE, |shown| errors(shown).is_empty());
    // The first proof ends though the solver has not answered.
    editor.until(|heard| {
        sent(heard, "$/progress")
            .into_iter()
            .find(|it| it["value"]["kind"] == "end")
            .map(drop)
    });
    let mended = editor.heard.len();
    solver.mend();
    assert_eq!(editor.verdicts(FILE)[2..], NEXT_IS_PROVED);
    for published in sent(&editor.heard[mended..], "textDocument/publishDiagnostics") {
        assert_eq!(published["version"], 3);
        assert!(errors(published["diagnostics"].as_array().unwrap()).is_empty());
    }
    editor.until(|heard| progress_is_over(heard).then_some(()));
}

/// Every token that was created has begun once, and ended once and last.
fn progress_is_over(heard: &[Value]) -> bool {
    sent(heard, "window/workDoneProgress/create").iter().all(|created| {
        let own = sent(heard, "$/progress").into_iter().filter(|it| it["token"] == created["token"]);
        let kinds: Vec<_> = own.map(|it| it["value"]["kind"].as_str().unwrap()).collect();
        matches!(&kinds[..], ["begin", reports @ .., "end"] if reports.iter().all(|it| *it == "report"))
    })
}

#[test]
fn closing_a_buffer_ends_its_progress_and_its_requests() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let mut editor = Editor::start(&sandbox, &["--z3", solver.path()]);
    editor.open(FILE, SUMS);
    editor.until(|heard| sent(heard, "$/progress").first().map(drop));
    let hover = editor.begin("textDocument/hover", editor.params_at(FILE, "ensures"));
    editor.close(FILE);
    assert_eq!(editor.finish(hover).unwrap_err().code, -32801);
    editor.until(|heard| progress_is_over(heard).then_some(()));
}

#[test]
fn an_editor_that_can_is_told_to_ask_for_hints_again() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let capabilities = json!({"workspace": {"inlayHint": {"refreshSupport": true}}});
    let mut editor = Editor::with_capabilities(&sandbox, &["--z3", solver.path()], capabilities);
    editor.open(FILE, SUMS);
    assert_eq!(editor.hints(FILE).last().unwrap(), "… being checked");
    let asked = editor.heard.len();
    solver.mend();
    editor.until(|heard| {
        sent(&heard[asked..], "workspace/inlayHint/refresh")
            .first()
            .map(drop)
    });
    assert_eq!(editor.verdicts(FILE)[2..], NEXT_IS_PROVED);
    assert!(sent(&editor.heard, "window/workDoneProgress/create").is_empty());
}

#[test]
fn a_burst_of_keystrokes_proves_only_its_last_text() {
    let sandbox = Sandbox::new();
    let solver = sandbox.held_solver();
    let mut editor = Editor::start(&sandbox, &["--z3", solver.path()]);
    editor.open(FILE, &programs::linear(3));
    for bound in 1_000_000..1_000_200 {
        editor.replace(
            FILE,
            &format!("a <= {bound}"),
            &format!("a <= {}", bound + 1),
        );
    }
    editor.shown_when(FILE, |_| true);
    solver.mend();
    assert_eq!(editor.verdicts(FILE)[0], "✓ safety proved");
    assert_eq!(editor.ok("status", json!({}))["cache"]["misses"], 3);
    let published = sent(&editor.heard, "textDocument/publishDiagnostics");
    assert!(
        published
            .iter()
            .map(|it| it["version"].as_i64())
            .is_sorted()
    );
}

#[test]
fn random_edits_end_as_a_check_of_the_final_text_does() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, SUMS);
    let mut random = Random::new(8);
    for _ in 0..60 {
        for _ in 0..=random.below(3) {
            let text = editor.text(FILE);
            let start = text.floor_char_boundary(random.below(text.len() + 1));
            let end = text.floor_char_boundary(start + random.below(4));
            let pieces = ["", "\n", "🦀", "// é", "{", "}", "\"", "1", " - 2", "fn "];
            editor.edit(FILE, start..end, random.pick::<&str>(&pieces));
        }
        let shown = editor.diagnostics(FILE);
        let report = editor.ok("check", json!({"path": FILE, "text": editor.text(FILE)}));
        let expected = report["diagnostics"].as_array().unwrap();
        assert_eq!(shown.len(), expected.len(), "{}", editor.text(FILE));
        for (shown, expected) in shown.iter().zip(expected) {
            assert!(message(shown).starts_with(message(expected)), "{shown}");
            let line = shown["range"]["start"]["line"].as_u64().unwrap();
            assert_eq!(line + 1, expected["location"]["line"]);
        }
        for method in ["hover", "codeAction", "definition", "documentSymbol"] {
            let whole = editor.text(FILE).to_owned();
            let from = whole.floor_char_boundary(random.below(whole.len()));
            editor.ask(method, FILE, &whole[from..]);
        }
        if random.below(4) == 0 {
            editor.edit(FILE, 0..editor.text(FILE).len(), SUMS);
        }
    }
}
