//! What later stages rely on: fingerprints, escapes, instances, recovery, limits and the index.

use semaprax_lang::hir::{ExprKind, Function, FunctionKind, ModuleId};
use semaprax_lang::syntax::revision;
use semaprax_lang::{Compilation, Options, SourceFile, SymbolKind};

fn compile(text: &str) -> Compilation {
    semaprax_lang::compile(
        &[SourceFile {
            text,
            is_law_file: false,
        }],
        &Options::default(),
    )
}

fn find<'c>(compilation: &'c Compilation, name: &str) -> &'c Function {
    compilation
        .program
        .functions
        .iter()
        .find(|function| function.name == name)
        .unwrap()
}

fn error_codes(compilation: &Compilation) -> Vec<&'static str> {
    compilation
        .diagnostics
        .iter()
        .filter(|found| found.is_error())
        .map(|found| found.code)
        .collect()
}

const SUBJECT: &str = "module m;
record Inner { n: i64 } requires n >= 0
record Outer { inner: Inner }
fn helper(n: i64) -> i64 { n }
fn subject(outer: Outer, limit: i64) -> i64 requires limit > 0 ensures result >= 0 {
    let mut i = 0;
    //@ invariant i >= 0
    while i < limit { i = i + helper(1); 0 }
    i
}";

#[test]
fn a_fingerprint_changes_with_meaning_and_with_nothing_else() {
    let fingerprint = |from: &str, to: &str| {
        assert!(SUBJECT.contains(from));
        let compilation = compile(&SUBJECT.replacen(from, to, 1));
        assert_eq!(error_codes(&compilation), [""; 0]);
        find(&compilation, "subject").fingerprint
    };
    let original = fingerprint("", "");
    let harmless = [
        (
            "module m;",
            "module m; record Early {} fn early() -> Option<u8> { Option<u8>::None }",
        ),
        ("let mut i = 0;", "let  mut i = (0); // note"),
        ("{ n }", "{ n + 1 }"),
        ("n >= 0", "n >= 1"),
    ];
    for (from, to) in harmless {
        assert_eq!(fingerprint(from, to), original, "{to}");
    }
    let meaningful = [
        ("limit > 0", "limit >= 0"),
        ("requires limit > 0 ensures", "ensures limit > 0 ensures"),
        ("invariant i >= 0", "invariant i >= 1"),
        ("helper(1)", "helper(2)"),
        ("outer: Outer", "other: Outer"),
        ("{ n: i64 }", "{ n: i64, more: u8 }"),
        (" requires n >= 0", ""),
        ("fn helper", "@id(\"renamed\") fn helper"),
    ];
    for (from, to) in meaningful {
        assert_ne!(fingerprint(from, to), original, "{to}");
    }
}

#[test]
fn a_revision_ignores_layout_and_plain_comments() {
    assert_eq!(
        revision(SUBJECT),
        revision(&SUBJECT.replace("{ ", "{ // note\n"))
    );
    assert_ne!(
        revision(SUBJECT),
        revision(&SUBJECT.replace("invariant i", "invariant limit"))
    );
    assert_ne!(
        revision(SUBJECT),
        revision(&SUBJECT.replace("{ n }", "{ 0 }"))
    );
}

#[test]
fn a_half_typed_function_costs_only_itself() {
    let typed = "@id(\"new\")\nfn new(a: borrow str) -> i64\n    requires helper(1) > 0\n{\n    let s = \"x\";\n    match 'c' { _ => Inner { n: 1 }.n, }\n}";
    let whole = compile(SUBJECT);
    for length in 0..=typed.len() {
        for next in ["fn subject", "fn helper"] {
            let edited =
                compile(&SUBJECT.replace(next, &format!("{}\n\n{next}", &typed[..length])));
            // A lone id becomes that of the next function.
            if typed[..length].trim_end() != "@id(\"new\")" {
                for name in ["helper", "subject"] {
                    assert_eq!(
                        find(&edited, name).fingerprint,
                        find(&whole, name).fingerprint,
                        "{:?}",
                        &typed[..length]
                    );
                }
            }
        }
    }
}

#[test]
fn whatever_unchecked_code_might_call_escapes() {
    let compilation = compile(
        r#"module m;
        fn in_gap() -> i64 { 0 } fn as_value() -> i64 { 0 } fn in_broken() -> i64 { 0 } fn seen() -> i64 { 0 }
        @id("named") fn by_id() -> i64 { 0 }
        fn in_invariant(n: i64) -> bool { true }
        record Checked { n: i64 } requires in_invariant(n)
        class Thing { fn method(self: Thing) -> i64 { 0 } fn unused(self: Thing) -> i64 { 0 } }
        @id("i") impl "p" for "t" { "m" = "named"; }
        fn user(t: Thing) -> i64 yields i64 -> i64 { in_gap() + t.method() + Checked { n: 1 }.n }
        fn whole() -> i64 { let f = fn() -> i64 { seen() }; let g = as_value; 0 }
        fn broken() -> i64 { 1 + ; in_broken() }"#,
    );
    let escaping = compilation
        .program
        .functions
        .iter()
        .filter(|function| function.escapes && function.gap.is_none());
    let escaping: Vec<_> = escaping.map(|function| function.name.as_str()).collect();
    assert_eq!(
        escaping,
        [
            "in_gap",
            "as_value",
            "in_broken",
            "by_id",
            "in_invariant",
            "method"
        ]
    );
}

#[test]
fn a_generic_function_is_parametric_only_if_it_never_looks_at_its_values() {
    let compilation = compile(
        "module m;
        fn pick<T>(n: i64, a: T, b: T) -> T { if n + 1 > 0 { a } else { b } }
        fn relays<T>(a: T) -> T { pick(0, a, a) }
        fn compares<T>(a: T) -> bool { a == a }
        fn hides<T>(a: T) -> bool { compares(a) }
        fn main() -> i64 { if hides(1.0) && hides(2.0) { relays(1) } else { 0 } }",
    );
    for (name, parametric) in [
        ("pick", true),
        ("relays", true),
        ("compares", false),
        ("hides", false),
    ] {
        assert_eq!(
            find(&compilation, name).kind,
            FunctionKind::Template { parametric },
            "{name}"
        );
    }
    let instances = compilation
        .program
        .functions
        .iter()
        .filter(|function| matches!(function.kind, FunctionKind::Instance { .. }));
    let mut symbols: Vec<_> = instances
        .map(|function| function.symbol.replace("auto:m.", ""))
        .collect();
    symbols.sort();
    assert_eq!(
        symbols,
        [
            "compares<f64>",
            "compares<i64>",
            "hides<f64>",
            "pick<i64>",
            "relays<i64>"
        ]
    );
}

#[test]
fn automatic_ids_are_distinct() {
    let compilation = compile(
        "module m;
        class A { fn f(self: A) -> i64 { 0 } fn g(self: A) -> i64 { 0 } }
        class B : A { fn g(self: B) -> i64 { 0 } }
        fn f() -> i64 { 0 }",
    );
    let ids: Vec<_> = compilation
        .program
        .functions
        .iter()
        .map(|function| &function.id)
        .collect();
    assert_eq!(ids, ["auto:m.A.f", "auto:m.g", "auto:m.B.g", "auto:m.f"]);
}

#[test]
fn hints_reach_their_loops() {
    let compilation = compile(include_str!("cases/hints.spx"));
    let function = find(&compilation, "nested");
    let loops = function.exprs.iter().filter_map(|expr| match &expr.kind {
        ExprKind::Loop(found) => Some((
            found.ordinal,
            found.invariants.len(),
            found
                .scope
                .iter()
                .map(|&local| function.local(local).name.as_str())
                .collect(),
        )),
        _ => None,
    });
    assert_eq!(
        loops.collect::<Vec<(_, _, String)>>(),
        [(2, 1, "nij".to_owned()), (1, 2, "ni".to_owned())]
    );
    assert_eq!(
        compilation.program.modules[0].profile.as_ref().unwrap().0,
        "require-static"
    );
}

#[test]
fn nesting_is_refused_past_128_levels() {
    for (open, close) in [
        ("(", ")"),
        ("{", "}"),
        ("-", ""),
        ("f(", ")"),
        ("match 0 { _ => ", ", }"),
    ] {
        let codes = |depth| {
            error_codes(&compile(&format!(
                "module m; fn f(a: i64) -> i64 {{ {}a{} }}",
                open.repeat(depth),
                close.repeat(depth)
            )))
        };
        assert_eq!(codes(128), [""; 0], "{open}");
        assert_eq!(codes(129), ["SPX-P207"], "{open}");
        assert_eq!(codes(100_000), ["SPX-P207"], "{open}");
    }
}

#[test]
fn long_chains_compile_or_are_refused_without_overflowing_the_stack() {
    for (link, end) in [("a + ", "a"), ("if a > 0 { 1 } else ", "{ 0 }")] {
        let chain = |length| {
            compile(&format!(
                "module m; fn f(a: i64, s: string) -> i64 {{ {}{end} }}",
                link.repeat(length)
            ))
        };
        let longest = chain(2040);
        assert_eq!(error_codes(&longest), [""; 0]);
        assert_eq!(error_codes(&chain(20_000)), ["SPX-P207"]);
    }
    let records: String = (0..5000)
        .map(|n| format!("record R{n} {{ a: R{0}, b: R{0} }}\n", n + 1))
        .collect();
    let compilation = compile(&format!(
        "module m; {records} record R5000 {{}} fn f(r: R0) -> i64 {{ 0 }} fn g(r: R4995) -> i64 {{ 0 }}"
    ));
    assert_eq!(error_codes(&compilation), [""; 0]);
    assert!(find(&compilation, "f").gap.is_some() && find(&compilation, "g").gap.is_none());
}

#[test]
fn ownership_that_would_take_quadratic_time_is_left_unchecked() {
    let has_gap = |count| {
        let views: String = (0..count)
            .map(|n| format!("let v{n} = string_as_str(s); s = \"b\";"))
            .collect();
        let compilation = compile(&format!(
            "module m; fn f() -> i64 {{ let mut s = \"a\"; {views} 0 }}"
        ));
        assert_eq!(error_codes(&compilation), [""; 0]);
        find(&compilation, "f").gap.is_some()
    };
    assert!(!has_gap(500) && has_gap(3000));
}

#[test]
fn a_source_past_16_mib_or_a_name_past_1_kib_is_refused() {
    let named = |length| {
        error_codes(&compile(&format!(
            "module m; record {} {{}}",
            "R".repeat(length)
        )))
    };
    assert_eq!((named(1024), named(1025)), (vec![], vec!["SPX-P208"]));
    assert_eq!(
        error_codes(&compile(&" ".repeat((16 << 20) + 1))),
        ["SPX-P208"]
    );
}

#[test]
fn the_index_leads_from_uses_to_declarations() {
    let compilation = compile(SUBJECT);
    let at = |text: &str| SUBJECT.find(text).unwrap() as u32;
    let definition = |used| {
        compilation
            .index
            .definition(ModuleId(0), at(used))
            .map(|(_, span)| span.start)
    };
    assert_eq!(definition("helper(1)"), Some(at("helper(n")));
    assert_eq!(definition("Outer, limit"), Some(at("Outer {")));
    assert_eq!(definition("limit {"), Some(at("limit: i64")));
    assert_eq!(definition("while"), None);
    let symbols = compilation.index.symbols(ModuleId(0));
    let names: Vec<_> = symbols.iter().map(|symbol| symbol.name.as_str()).collect();
    assert_eq!(names, ["Inner", "Outer", "helper", "subject"]);
    assert_eq!(symbols[0].children[0].kind, SymbolKind::Field);
}

#[test]
fn messages_name_the_cause_and_what_to_try() {
    let mut shown = String::new();
    for text in [
        include_str!("cases/syntax.spx"),
        include_str!("cases/declarations.spx"),
        include_str!("cases/types.spx"),
        include_str!("cases/ownership.spx"),
    ] {
        for found in compile(text)
            .diagnostics
            .iter()
            .filter(|found| found.is_error())
        {
            shown += &format!(
                "{} at `{}`: {}\n    {}\n",
                found.code,
                &text[found.span.range()],
                found.message,
                found.help.as_ref().unwrap()
            );
        }
    }
    insta::assert_snapshot!(shown);
}
