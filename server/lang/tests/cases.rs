//! Source files with their expectations inline. Anything that a file does not expect fails it.
//!
//! A line may end in `//~ CODE…`, for its errors and warnings, and in `//~ gap: WHAT` where a function
//! is unsupported. A `module` line starts a new file of the same program.

use std::collections::BTreeSet;

use semaprax_lang::hir::{FunctionKind, GapKind, ModuleId, Span};
use semaprax_lang::interp::Machine;
use semaprax_lang::syntax::revision;
use semaprax_lang::value::Value;
use semaprax_lang::{Compilation, Options, SourceFile, compile};

const MISSING_ID: [&str; 3] = ["SPX-S103", "SPX-S108", "SPX-S112"];

#[test]
fn each_case_gets_what_it_expects_however_it_was_saved() {
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let path = entry.unwrap().path();
        let text = std::fs::read_to_string(&path).unwrap();
        let as_saved = format!(
            "\u{feff}{}",
            text.trim_end().replace("    ", "\t").replace('\n', "\r\n")
        );
        let [clean, saved] = [&text, &as_saved].map(|text| check(text));
        let expected = expectations(&text);
        for (found, _) in [&clean, &saved] {
            let (unexpected, absent): (Vec<_>, Vec<_>) = (
                found.difference(&expected).collect(),
                expected.difference(found).collect(),
            );
            assert!(
                unexpected.is_empty() && absent.is_empty(),
                "{}\nunexpected: {unexpected:?}\nabsent: {absent:?}",
                path.display()
            );
        }
        let digests = |(_, compilation): &(_, Compilation)| -> Vec<_> {
            let functions = compilation.program.functions.iter();
            functions.map(|function| function.fingerprint).collect()
        };
        assert_eq!(revision(&text), revision(&as_saved), "{}", path.display());
        assert_eq!(digests(&clean), digests(&saved), "{}", path.display());
        run_tests(&clean.1);
    }
}

/// Each as a line number and what is said there.
type Findings = BTreeSet<(usize, String)>;

fn expectations(text: &str) -> Findings {
    let mut expected = Findings::new();
    for (line, number) in text.lines().zip(1..) {
        for mark in line.split("//~").skip(1).map(str::trim) {
            let marks = if mark.starts_with("gap:") {
                vec![mark]
            } else {
                mark.split(' ').collect()
            };
            expected.extend(marks.into_iter().map(|mark| (number, mark.to_owned())));
        }
    }
    expected
}

fn check(text: &str) -> (Findings, Compilation) {
    let starts: Vec<_> = [0]
        .into_iter()
        .chain(text.match_indices("\nmodule ").map(|(at, _)| at + 1))
        .collect();
    let ends = starts[1..].iter().copied().chain([text.len()]);
    let files: Vec<_> = starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| SourceFile {
            text: &text[start..end],
            is_law_file: false,
        })
        .collect();
    let compilation = compile(
        &files,
        &Options {
            standalone: files.len() == 1,
            missing_packages: vec!["std.absent".to_owned()],
            ..Options::default()
        },
    );

    let line = |module: ModuleId, span: Span| {
        text[..starts[module.index()] + span.start as usize]
            .matches('\n')
            .count()
            + 1
    };
    let mut found = Findings::new();
    for diagnostic in compilation
        .diagnostics
        .iter()
        .filter(|diagnostic| !MISSING_ID.contains(&diagnostic.code))
    {
        assert!(
            diagnostic
                .help
                .as_ref()
                .is_some_and(|help| !help.is_empty()),
            "{diagnostic:?}"
        );
        found.insert((
            line(diagnostic.module, diagnostic.span),
            diagnostic.code.replace("SPX-", ""),
        ));
    }
    for function in compilation
        .program
        .functions
        .iter()
        .filter(|function| !matches!(function.kind, FunctionKind::Instance { .. }))
    {
        if let Some(gap) = function
            .gap
            .as_ref()
            .filter(|gap| gap.kind != GapKind::CompileError)
        {
            found.insert((
                line(function.module, gap.span),
                format!("gap: {}", gap.what),
            ));
        }
    }
    (found, compilation)
}

/// Each `test_*` function must be whole and give `true`.
fn run_tests(compilation: &Compilation) {
    let program = &compilation.program;
    for id in program
        .function_ids()
        .filter(|&id| program.function(id).name.starts_with("test_"))
        .filter(|&id| program.function(id).kind == FunctionKind::Plain)
    {
        assert_eq!(
            Machine::new(program, 100_000).call(id, &[]),
            Ok(Value::Bool(true)),
            "{}",
            program.function(id).name
        );
    }
}
