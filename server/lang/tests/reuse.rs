//! Compiling from an earlier version gives just what compiling afresh gives.

use semaprax_lang::{Compilation, Options, SourceFile, compile, recompile};

const LIBRARY: &str = r#"module lib;
@id("lib.point") record Point { @id("lib.point.x") x: i64 }
@id("lib.first") fn first(a: i64) -> i64 { a + 1 }
@id("lib.wrap") fn wrap(a: i64) -> i64 { let some = Option<i64>::Some { value: a }; 2 }
@id("lib.again") fn again(a: i64) -> i64 { let none = Option<i64>::None {}; 3 }
@id("lib.count") fn count(n: i64) -> i64 requires n >= 0 {
    let mut i = 0;
    while i < n { i = i + 1; 0 }
    i
}
@id("lib.text") fn text() -> string { "two
lines" }
@id("lib.last") fn last(p: Point) -> i64 ensures result == p.x { p.x }
"#;

const APP: &str = r#"module app;
use function @id("lib.first") from lib as first;
@id("app.main") fn main() -> i64 { first(4) }
"#;

/// `wrap` is the first to use `Option<i64>`, so it is checked every time.
const REUSABLE: usize = 6;

/// How many functions are reused when `old` becomes `new`, and when the edit is undone.
#[track_caller]
fn reused(old: &str, new: &str) -> [usize; 2] {
    assert!(LIBRARY.contains(old));
    let edited = LIBRARY.replacen(old, new, 1);
    let mut texts = [LIBRARY, APP];
    let mut earlier = compile(&files(texts), &Options::default());
    assert!(earlier.diagnostics.is_empty(), "{:?}", earlier.diagnostics);
    [[&edited, APP], texts].map(|next| {
        earlier = recompile(&earlier, &texts, &files(next), &Options::default());
        texts = next;
        let reused = std::mem::take(&mut earlier.reused);
        let shown = |compilation: &Compilation| format!("{compilation:#?}");
        assert_eq!(
            shown(&earlier),
            shown(&compile(&files(next), &Options::default()))
        );
        reused
    })
}

fn files(texts: [&str; 2]) -> [SourceFile<'_>; 2] {
    texts.map(|text| SourceFile {
        text,
        is_law_file: false,
    })
}

#[test]
fn an_edit_to_a_function_costs_that_function_alone() {
    for (old, new) in [
        ("a + 1", "a + 100"),
        ("a + 1", "a +"),
        ("a + 1", "a + true"),
        ("a + 1 }", "last("),
        ("n >= 0", "n >= 0 ensures result == n"),
        (
            "@id(\"lib.count\")",
            "//@ loop 1 invariant i <= n\n@id(\"lib.count\")",
        ),
    ] {
        assert_eq!(reused(old, new), [REUSABLE - 1; 2], "{new}");
    }
}

#[test]
fn a_comment_outside_the_functions_costs_none() {
    assert_eq!(
        reused("module lib;", "// A title.\nmodule lib;"),
        [REUSABLE; 2]
    );
    assert_eq!(reused("3 }\n", "3 }\n// é\n"), [REUSABLE; 2]);
}

#[test]
fn a_changed_declaration_or_instance_costs_them_all() {
    for (old, new) in [
        (
            "fn first(a: i64) -> i64 { a + 1 }",
            "fn first(a: bool) -> i64 { 1 }",
        ),
        ("x: i64", "x: i32"),
        ("a + 1 }", "a + 1 } fn more() -> i64 { 0 }"),
        ("a + 1", "let early = Option<bool>::None {}; a"),
        (
            "let some = Option<i64>::Some { value: a };",
            "let some = Option<bool>::None {};",
        ),
    ] {
        assert_eq!(reused(old, new), [0; 2], "{new}");
    }
}

#[test]
fn a_copy_of_a_name_does_not_pass_for_its_declaration() {
    let header = "lib.first\") fn first(a: i64) -> i64 { a";
    // The layout changes first, so that the copy is what the two texts end with.
    let copied = "lib.first\")  fn first(a: i64) -> i64 { a first(a: i64) -> i64 { a";
    assert_eq!(reused(header, copied)[0], 0);
}

#[test]
fn a_stray_quote_changes_the_strings_of_other_functions() {
    assert!(reused("{ p.x }", "{ \"p.x }")[0] < REUSABLE - 1);
}

#[test]
fn a_law_still_finds_the_clause_of_an_unchanged_function() {
    let law = "module laws;\n@id(\"law\") law contract \"lib.count\" requires (n: i64) n >= 0 evidence smt_proved;\n";
    let edited = LIBRARY.replace("a + 1", "a + 2");
    let earlier = compile(&files([LIBRARY, law]), &Options::default());
    let later = recompile(
        &earlier,
        &[LIBRARY, law],
        &files([&edited, law]),
        &Options::default(),
    );
    assert!(
        later.reused > 0 && later.diagnostics.is_empty(),
        "{:?}",
        later.diagnostics
    );
    assert_eq!(later.program.laws.len(), 1);
}
