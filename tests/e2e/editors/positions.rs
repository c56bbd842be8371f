//! Encodings, line ends and URIs.

use semaprax_tests::lsp::Editor;
use semaprax_tests::{Sandbox, shop};
use serde_json::json;

use super::{NEXT_IS_PROVED, SUMS, errors};

const FILE: &str = "größe 100% #1/sums 🦀.spx";

#[test]
fn columns_are_counted_as_negotiated() {
    let line = "\u{feff}module m; @id(\"é🦀\") fn f(n: i64) -> i64 ensures result > n { n }\r\n";
    let sandbox = Sandbox::new();
    for (offered, chosen, column) in [
        (json!(null), "utf-16", 42),
        (json!(["utf-7", "utf-8", "utf-16"]), "utf-8", 47),
        (json!(["utf-32"]), "utf-32", 41),
    ] {
        let capabilities = json!({"general": {"positionEncodings": offered}});
        let mut editor = Editor::with_capabilities(&sandbox, &[], capabilities);
        assert_eq!(editor.server["capabilities"]["positionEncoding"], chosen);
        editor.open(FILE, line);
        let shown = editor.diagnostics(FILE);
        assert_eq!(
            shown[0]["range"]["start"],
            json!({"line": 0, "character": column})
        );
        assert_eq!(shown[0]["range"], editor.range(FILE, "ensures result > n"));
        editor.replace(FILE, "> n", ">= n");
        assert!(editor.diagnostics(FILE).is_empty());
    }
}

#[test]
fn a_lone_carriage_return_ends_a_line_for_the_editor_only() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, "module m;\r@id(\"f\")\rfn f() -> i64\r{ nope }");
    let shown = editor.shown_when(FILE, |shown| !shown.is_empty());
    assert_eq!(
        shown[0]["range"]["start"],
        json!({"line": 3, "character": 2})
    );
}

#[test]
fn the_changes_of_one_message_apply_in_order_and_half_a_surrogate_pair_is_kept() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(FILE, "");
    let at = |character: u32| json!({"line": 0, "character": character});
    let changes = json!([
        {"text": "module m; @id(\"HALF\") fn f() -> i64 { 1 }"},
        {"range": {"start": at(35), "end": at(36)}, "text": "no"},
        {"range": {"start": at(37), "end": at(37)}, "text": "pe"},
    ]);
    let document = json!({"uri": editor.uri(FILE), "version": 1});
    let params = json!({"textDocument": document, "contentChanges": changes});
    let change = json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": params});
    editor.send(&change.to_string().replace("HALF", "\\ud83e"));
    let shown = editor.shown_when(FILE, |shown| {
        shown.iter().any(|it| super::message(it).contains("`nope`"))
    });
    assert_eq!(shown[0]["range"], json!({"start": at(35), "end": at(39)}));
}

#[test]
fn a_closed_file_is_located_without_its_byte_order_mark() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "my shop");
    let price = shop::PRICE
        .replace("\n\n", " ")
        .replace(")\nfn", ") fn")
        .replace('\n', "\r\n");
    sandbox.write("my shop/src/price.spx", format!("\u{feff}{price}"));
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open("my shop/src/app.spx", shop::APP);
    let found = editor.ask("definition", "my shop/src/app.spx", "total(count)");
    assert_eq!(found["uri"], editor.uri("my shop/src/price.spx"));
    assert_eq!(
        found["range"]["start"],
        json!({"line": 0, "character": price.find("total(").unwrap()})
    );
}

#[test]
fn a_document_that_is_no_file_is_checked_too() {
    const UNTITLED: &str = "untitled:Untitled-1";
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(UNTITLED, SUMS);
    assert_eq!(editor.verdicts(UNTITLED)[2..], NEXT_IS_PROVED);
    editor.replace(UNTITLED, "n + 1", "n");
    assert_eq!(errors(&editor.diagnostics(UNTITLED)).len(), 1);
    let export = editor.ask("codeAction", UNTITLED, "ensures")[0]["command"].take();
    let refusal = editor.call("workspace/executeCommand", export).unwrap_err();
    assert!(refusal.message.starts_with("save the document first"));
}
