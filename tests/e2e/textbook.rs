//! The functions of `tests/cases/textbook` are correct, and the `// mutant:` line above each makes it
//! wrong by one. Those with a line `// undecided` are beyond the prover as they stand.

use std::collections::BTreeSet;

use semaprax_lang::{Options as Language, SourceFile};
use semaprax_prover::{FunctionReport, Options, Verdict};
use semaprax_tests::{PooledSolver, prove, tools};

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            is_proved_but_never_a_mutant(stringify!($name));
        }
    )*};
}

files!(
    sequences, money, text, numbers, totals, digits, tables, parsers
);

fn is_proved_but_never_a_mutant(file: &str) {
    let path = tools::repository().join(format!("tests/cases/textbook/{file}.spx"));
    let source = std::fs::read_to_string(path).unwrap();
    let (mut all, mut expected, mut mutants) = (BTreeSet::new(), BTreeSet::new(), String::new());
    for function in source.split_inclusive("\n}\n") {
        let Some((notes, rest)) = function.split_once("// mutant: `") else {
            mutants += function;
            continue;
        };
        let (edit, code) = rest.split_once("`\n").unwrap();
        let (from, to) = edit.split_once("` to `").unwrap();
        let id = code.split('"').nth(1).unwrap().to_owned();
        let (head, body) = code.split_once("\n{\n").unwrap();
        assert!(body.contains(from), "{id}");
        if !notes.contains("// undecided\n") {
            mutants += &format!("{notes}{head}\n{{\n{}", body.replacen(from, to, 1));
            expected.insert(id.clone());
        }
        all.insert(id);
    }
    let [proved, refuted] = decided(&source, true).map(|ids| &ids & &all);
    assert_eq!((proved, refuted), (expected, BTreeSet::new()));
    // With no sampled run to refute a mutant first, a fault in the translation would show.
    let [proved, refuted] = decided(&mutants, false).map(|ids| &ids & &all);
    assert!(proved.is_empty() && !refuted.is_empty(), "{proved:?}");
}

/// The functions with every clause and their safety proved, and those with any of that refuted.
fn decided(text: &str, enumerate: bool) -> [BTreeSet<String>; 2] {
    let compiled = semaprax_lang::compile(
        &[SourceFile {
            text,
            is_law_file: false,
        }],
        &Language::default(),
    );
    assert!(
        !compiled.diagnostics.iter().any(|it| it.is_error()),
        "{text}"
    );
    let options = Options {
        enumerate,
        suggest: false,
        ..Options::default()
    };
    let reports = prove(&compiled.program, &options, &PooledSolver::default());
    let tests: [fn(&FunctionReport) -> bool; 2] = [
        |report| goals(report).all(Verdict::is_proved),
        |report| goals(report).any(|it| matches!(it, Verdict::Refuted(_))),
    ];
    tests.map(|test| {
        let chosen = compiled
            .program
            .functions
            .iter()
            .zip(&reports)
            .filter(|it| test(it.1));
        chosen.map(|(function, _)| function.id.clone()).collect()
    })
}

fn goals(report: &FunctionReport) -> impl Iterator<Item = &Verdict> {
    report.postconditions.iter().chain([&report.safety])
}
