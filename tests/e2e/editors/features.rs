//! Hover, code actions and navigation.

use semaprax_tests::Sandbox;
use semaprax_tests::lsp::Editor;
use serde_json::{Value, json};

use super::{SUMS, message, sent};

const FILE: &str = "sums.spx";

fn opened(sandbox: &Sandbox, text: &str) -> Editor {
    let capabilities = json!({
        "workspace": {"workspaceEdit": {"documentChanges": true}},
        "textDocument": {
            "hover": {"contentFormat": ["markdown"]},
            "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
        },
    });
    let mut capabilities = capabilities;
    capabilities["textDocument"]["codeAction"] = json!({"codeActionLiteralSupport": {}});
    let mut editor = Editor::with_capabilities(sandbox, &[], capabilities);
    editor.open(FILE, text);
    editor.verdicts(FILE);
    editor
}

#[track_caller]
fn hover(editor: &mut Editor, needle: &str) -> String {
    let hover = editor.ask("hover", FILE, needle);
    hover["contents"]["value"].as_str().unwrap().to_owned()
}

#[test]
fn a_counterexample_sits_on_the_operation_with_the_calls_that_lead_to_it() {
    let main = "@id(\"sums.split\")\nfn split(n: i64) -> i64 { share(6, n) }\n\
                @id(\"sums.main\")\nfn main() -> i64 { split(0) }\n";
    let sandbox = Sandbox::new();
    let mut editor = opened(&sandbox, &format!("{SUMS}{main}"));
    let shown = editor.diagnostics(FILE);
    let failure = shown
        .iter()
        .find(|it| message(it).starts_with("`main` always fails"))
        .unwrap();
    assert_eq!(failure["range"], editor.range(FILE, "total / people"));
    let related = failure["relatedInformation"].as_array().unwrap();
    let chain: Vec<_> = related.iter().map(|it| it["location"].clone()).collect();
    let call = |needle| json!({"uri": editor.uri(FILE), "range": editor.range(FILE, needle)});
    assert_eq!(chain, [call("split(0)"), call("share(6, n)")]);
}

#[test]
fn hover_gives_verdicts_counterexamples_and_invariants() {
    let count = "@id(\"sums.count\")\nfn count(n: i64) -> i64\n    requires n >= 0\n    ensures result == n\n\
                 {\n    let mut i = 0;\n    while i < n {\n        i = i + 1;\n        0\n    }\n    i + 0 * next(-1)\n}\n";
    let sandbox = Sandbox::new();
    let mut editor = opened(&sandbox, &format!("{SUMS}{count}"));
    assert_eq!(
        hover(&mut editor, "result > n"),
        "```semaprax\nensures result > n\n    // ✓ proved: true for every admitted input\n```"
    );
    let contract = hover(&mut editor, "next(n:");
    assert!(
        contract.contains("fn next(n: i64) -> i64\n    // ✓ safety proved"),
        "{contract}"
    );
    assert!(
        contract.contains("requires n < 100\n    // ○ assumed: "),
        "{contract}"
    );
    assert_eq!(hover(&mut editor, "next(-1)"), contract);

    let failure = hover(&mut editor, "/ people");
    assert!(
        failure.contains(", 0)` fails: division by zero"),
        "{failure}"
    );
    let invariants = hover(&mut editor, "while");
    assert!(
        invariants.contains("inferred invariant: i <= n"),
        "{invariants}"
    );
    assert!(invariants.contains("n - i"), "{invariants}");
    let looping = hover(&mut editor, "count(n:");
    assert!(looping.contains("// ✓ termination proved"), "{looping}");
    assert!(!contract.contains("termination"), "{contract}");
    assert_eq!(editor.ask("hover", FILE, "module"), Value::Null);
}

#[test]
fn source_text_cannot_become_markup_in_a_hover() {
    let sandbox = Sandbox::new();
    let mut editor = opened(
        &sandbox,
        &SUMS.replace("result > n", "result > // ```` ![x](y)\n n"),
    );
    let listing = hover(&mut editor, "ensures");
    assert!(
        listing.starts_with("`````semaprax\n") && listing.ends_with("\n`````"),
        "{listing}"
    );
}

#[test]
fn the_suggested_requires_proves_the_function() {
    for newline in ["\n", "\r\n"] {
        let sandbox = Sandbox::new();
        let mut editor = opened(&sandbox, &SUMS.replace('\n', newline));
        let actions = editor.ask("codeAction", FILE, "/ people");
        let [action] = &actions.as_array().unwrap()[..] else {
            panic!("{actions}")
        };
        assert_eq!(action["diagnostics"], json!(editor.diagnostics(FILE)));
        let change = &action["edit"]["documentChanges"][0];
        assert_eq!(
            change["textDocument"],
            json!({"uri": editor.uri(FILE), "version": 1})
        );

        let (edit, end) = (
            &change["edits"][0],
            &editor.range(FILE, "total >= 0")["end"],
        );
        assert_eq!(edit["range"], json!({"start": end, "end": end}));
        let clause = edit["newText"].as_str().unwrap();
        assert!(
            clause.starts_with(&format!("{newline}    requires people")),
            "{clause}"
        );
        editor.replace(FILE, "total >= 0", &format!("total >= 0{clause}"));
        assert_eq!(editor.verdicts(FILE)[0], "✓ safety proved");
        assert_eq!(editor.diagnostics(FILE), [Value::Null; 0]);
    }
}

#[test]
fn an_exported_certificate_is_valid_for_the_saved_file() {
    let sandbox = Sandbox::new();
    let text = SUMS.replace("sums.next", "../next");
    sandbox.write(FILE, format!("\u{feff}{text}"));
    let mut editor = opened(&sandbox, &text);
    let export = |editor: &mut Editor, needle| {
        let command = editor.ask("codeAction", FILE, needle)[0]["command"].clone();
        let exported = editor.ok("workspace/executeCommand", command);
        let said = sent(&editor.heard, "window/showMessage").pop().unwrap();
        (
            exported["path"].as_str().unwrap().to_owned(),
            message(said).to_owned(),
        )
    };
    let verify = |file: &str| {
        sandbox.client(&[
            "certificate",
            "verify",
            file,
            "--source",
            FILE,
            "--kernel",
            "z3",
        ])
    };
    for (needle, goal) in [("ensures", "ensures-0"), ("fn next", "safety")] {
        let (file, said) = export(&mut editor, needle);
        assert_eq!(
            file,
            sandbox.path(&format!("sums...%2Fnext.{goal}.certificate.json"))
        );
        assert_eq!(said, format!("Wrote {file}"));
        verify(&file).exits(0);
    }

    editor.replace(FILE, "n + 1", "n + 0");
    let (file, said) = export(&mut editor, "ensures");
    assert!(said.ends_with("save before you verify it"), "{said}");
    verify(&file).exits(1);
    sandbox.write(FILE, editor.text(FILE));
    verify(&file).exits(0);
}

#[test]
fn only_the_kinds_of_action_that_were_asked_for_are_offered() {
    let sandbox = Sandbox::new();
    let mut editor = opened(&sandbox, SUMS);
    let mut kinds = |only: Value| {
        let mut params = editor.params_at(FILE, "fn share");
        params["context"]["only"] = only;
        let actions = editor.ok("textDocument/codeAction", params);
        Value::from_iter(
            actions
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["kind"].clone()),
        )
    };
    assert_eq!(
        kinds(Value::Null),
        json!(["quickfix", "source.exportCertificate"])
    );
    assert_eq!(
        kinds(json!(["source"])),
        json!(["source.exportCertificate"])
    );
    assert_eq!(kinds(json!(["quick", "source.fixAll"])), json!([]));
}

#[test]
fn definitions_and_symbols_are_found() {
    let span = "@id(\"sums.span\")\nrecord Span { @id(\"sums.lo\") lo: i64, }\n\
                @id(\"sums.low\")\nfn low(span: Span) -> i64 { span.lo }\n";
    let text = format!("{SUMS}{span}");
    let sandbox = Sandbox::new();
    let mut editor = opened(&sandbox, &text);
    for (used, declared) in [
        ("people\n", "people:"),
        ("Span)", "Span {"),
        ("lo }", "lo: "),
    ] {
        let found = editor.ask("definition", FILE, used);
        assert_eq!(
            found["range"]["start"],
            editor.range(FILE, declared)["start"]
        );
    }
    assert_eq!(editor.ask("definition", FILE, "module"), Value::Null);

    let names = |symbols: &Value| {
        Value::from_iter(
            symbols
                .as_array()
                .unwrap()
                .iter()
                .map(|it| it["name"].clone()),
        )
    };
    let nested = editor.ask("documentSymbol", FILE, "");
    assert_eq!(names(&nested), json!(["share", "next", "Span", "low"]));
    assert_eq!(names(&nested[2]["children"]), json!(["lo"]));
    assert_eq!(nested[2]["selectionRange"], editor.range(FILE, "Span"));

    let mut plain = Editor::start(&sandbox, &[]);
    plain.open(FILE, &text);
    let flat = plain.ask("documentSymbol", FILE, "");
    assert_eq!(names(&flat), json!(["share", "next", "Span", "lo", "low"]));
    assert_eq!(flat[3]["containerName"], "Span");
}
