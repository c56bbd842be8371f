//! Several files, some open and some on disk.

use semaprax_tests::lsp::Editor;
use semaprax_tests::{Sandbox, shop};
use serde_json::{Value, json};

use super::{errors, message};

const APP: &str = "shop/src/app.spx";
const PRICE: &str = "shop/src/price.spx";
const MANIFEST: &str = "shop/semaprax.toml";

fn shop_with_app_open(sandbox: &Sandbox) -> Editor {
    shop::write(sandbox, "shop");
    let mut editor = Editor::start(sandbox, &[]);
    editor.open(APP, shop::APP);
    assert!(editor.diagnostics(APP).is_empty());
    editor
}

fn quote_is_too_dear(shown: &[Value]) -> bool {
    shown
        .iter()
        .any(|it| message(it).starts_with("`ensures result <= 2500` is false"))
}

#[test]
fn an_unsaved_import_changes_its_importer_until_it_is_closed() {
    let sandbox = Sandbox::new();
    let mut editor = shop_with_app_open(&sandbox);
    editor.open(PRICE, shop::PRICE);
    editor.replace(PRICE, "* 25", "* 26");
    assert!(quote_is_too_dear(&editor.diagnostics(APP)));
    editor.close(PRICE);
    assert!(editor.diagnostics(APP).is_empty());
}

#[test]
fn closed_files_have_diagnostics_while_any_file_of_their_project_is_open() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(PRICE, &shop::PRICE.replace("* 25", "* 26"));
    editor.shown_when(APP, quote_is_too_dear);
    editor.close(PRICE);
    editor.shown_when(APP, <[_]>::is_empty);
}

#[test]
fn a_change_on_disk_is_seen_whether_or_not_the_editor_reports_it() {
    let sandbox = Sandbox::new();
    let mut editor = shop_with_app_open(&sandbox);
    sandbox.write(PRICE, shop::PRICE.replace("* 25", "* 26"));
    editor.shown_when(APP, quote_is_too_dear);

    sandbox.write(PRICE, shop::PRICE);
    let changes = json!([{"uri": editor.uri(PRICE), "type": 2}]);
    editor.notify(
        "workspace/didChangeWatchedFiles",
        json!({"changes": changes}),
    );
    assert!(editor.diagnostics(APP).is_empty());

    std::fs::remove_file(sandbox.path(PRICE)).unwrap();
    let shown = editor.shown_when(APP, |shown| !shown.is_empty());
    assert!(message(&shown[0]).contains("price.spx"), "{shown:#?}");
    assert!(editor.hints(APP).is_empty());
    sandbox.write(PRICE, shop::PRICE);
    editor.shown_when(APP, <[_]>::is_empty);
}

#[test]
fn a_file_joins_the_project_that_comes_to_list_it() {
    let sandbox = Sandbox::new();
    sandbox.write(PRICE, shop::PRICE);
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(APP, shop::APP);
    assert!(!errors(&editor.diagnostics(APP)).is_empty());

    sandbox.write(MANIFEST, "[package");
    let shown = editor.shown_when(APP, |shown| {
        shown
            .iter()
            .any(|it| message(it).starts_with("not checked, because of semaprax.toml"))
    });
    assert_eq!(
        shown[0]["relatedInformation"][0]["location"]["uri"],
        editor.uri(MANIFEST)
    );
    editor.shown_when(MANIFEST, |shown| shown.len() == 1);

    sandbox.write(MANIFEST, shop::MANIFEST);
    editor.shown_when(APP, <[_]>::is_empty);
    editor.shown_when(MANIFEST, <[_]>::is_empty);
    assert_eq!(editor.verdicts_at(APP, "ensures"), ["✓ proved"]);
}

#[test]
fn an_unsaved_manifest_counts() {
    let sandbox = Sandbox::new();
    let mut editor = shop_with_app_open(&sandbox);
    editor.open(MANIFEST, shop::MANIFEST);
    editor.replace(MANIFEST, "shop.quote", "shop.quota");
    let shown = editor.shown_when(MANIFEST, |shown| !shown.is_empty());
    assert_eq!(shown[0]["range"], editor.range(MANIFEST, "\"shop.quota\""));
}

#[test]
fn a_project_behind_a_link_keeps_the_editors_spelling() {
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "elsewhere/real");
    std::os::unix::fs::symlink("elsewhere/real", sandbox.path("shop")).unwrap();
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(APP, shop::APP);
    assert_eq!(
        editor.ask("definition", APP, "total(count)")["uri"],
        editor.uri(PRICE)
    );
    editor.open(
        "elsewhere/real/src/price.spx",
        &shop::PRICE.replace("* 25", "* 26"),
    );
    assert!(quote_is_too_dear(&editor.diagnostics(APP)));
}

#[test]
fn laws_have_verdicts_and_certificates() {
    const LAWS: &str = "shop/laws.spx";
    let sandbox = Sandbox::new();
    shop::write(&sandbox, "shop");
    let listed = "law_sources = [\"laws.spx\"]\nsources = [\"laws.spx\", ";
    sandbox.write(MANIFEST, shop::MANIFEST.replace("sources = [", listed));
    let laws = "module shop.laws;\n@id(\"shop.order\")\n\
                law relational (a: i64, b: i64) a <= b || b < a evidence theorem_proved;\n";
    sandbox.write(LAWS, laws);
    let mut editor = Editor::start(&sandbox, &[]);
    editor.open(LAWS, laws);
    assert_eq!(editor.verdicts(LAWS), ["✓ proved"]);
    assert!(message(&editor.diagnostics(LAWS)[0]).contains("asks for theorem_proved"));

    let export = editor.ask("codeAction", LAWS, "relational")[0]["command"].take();
    let file = editor.ok("workspace/executeCommand", export)["path"].take();
    let file = file.as_str().unwrap();
    sandbox
        .client(&[
            "certificate",
            "verify",
            file,
            "--source",
            LAWS,
            "--kernel",
            "z3",
        ])
        .exits(0);

    editor.replace(LAWS, "a <= b", "a < b");
    assert_eq!(editor.verdicts(LAWS), ["✗ refuted"]);
}
