//! Mutates real programs and feeds them to the lexer, parser, checker, both back ends and the prover's
//! translation. Each is also compiled from its original, and the original from it, which must make no difference.
//!
//! `SEMAPRAX_FUZZ_SECONDS` makes it run for that long, from the seed `SEMAPRAX_FUZZ_SEED`.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use semaprax_lang::Compilation;
use semaprax_lang::hir::{ExprKind, FuncId, FunctionKind, ModuleId, Program, Span, Ty};
use semaprax_lang::interp::{Machine, Stop};
use semaprax_tests::{Random, WasmModule, tools};
use semaprax_vcgen::ir::Ir;
use semaprax_vcgen::{CallGraph, Plan, Probes, Refusal, Request, Vc};

use crate::differential::Generated;
use crate::frontend::{compile_texts, reference_cases, samples, sources};

const QUICK_RUNS: u64 = 1500;
const ODDITIES: [&str; 24] = [
    "\"",
    "'",
    "\\",
    "//",
    "//@ invariant ",
    "//@ loop 1 invariant ",
    "\n",
    "\r\n",
    "\u{feff}",
    "\0",
    "é",
    "😀",
    "&",
    "str\"",
    "\\u{",
    "9223372036854775808",
    "1e5",
    "0.5f32",
    "<",
    ">",
    "{",
    "}",
    "(",
    "?",
];

#[test]
fn no_mutant_breaks_the_front_end() {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().expect(name))
    };
    let (first, duration) = (
        setting("SEMAPRAX_FUZZ_SEED").unwrap_or(0),
        setting("SEMAPRAX_FUZZ_SECONDS").map(Duration::from_secs),
    );
    let originals = originals();
    let (started, mut runs, mut accepted, mut reused) = (Instant::now(), 0, 0, 0);
    while duration.map_or(runs < QUICK_RUNS, |duration| started.elapsed() < duration) {
        let seed = first + runs;
        let (original, texts) = mutant(&originals, &mut Random::new(seed));
        let trial = || {
            let (before, after) = (compile_texts(original), compile_texts(&texts));
            accepted += u64::from(examine(&after, &texts));
            reused += follow((&before, original), (&after, &texts))
                + follow((&after, &texts), (&before, original));
        };
        if catch_unwind(AssertUnwindSafe(trial)).is_err() {
            panic!("seed {seed}:\n{}", texts.join("\n"));
        }
        runs += 1;
    }
    println!("{runs} mutants, of which {accepted} compile; {reused} functions reused");
    assert!(reused > 0);
    assert!(
        0 < accepted && accepted < runs,
        "the mutants must reach both the errors and the back ends"
    );
}

/// Programs, each as the texts of its modules.
fn originals() -> Vec<Vec<String>> {
    let read = |paths: Vec<_>| {
        paths
            .iter()
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect::<Vec<_>>()
    };
    let ours = samples(&tools::repository().join("server/lang/tests/cases"))
        .into_iter()
        .map(read);
    let mut originals: Vec<Vec<String>> = ours.map(|texts| modules(&texts[0])).collect();
    // Ours are few but wide, so they count many times.
    originals = vec![originals; 10].concat();
    originals.extend(
        samples(&tools::repository().join("tests/cases/language"))
            .into_iter()
            .map(read),
    );
    originals.extend((0..60).map(|seed| Generated::new(seed).sources().to_vec()));
    originals.extend(
        reference_cases()
            .into_iter()
            .step_by(3)
            .map(|case| vec![case.source]),
    );
    originals.extend(
        tools::shared("corpus/programs")
            .iter()
            .flat_map(|root| samples(root))
            .map(read),
    );
    originals
}

fn modules(text: &str) -> Vec<String> {
    text.split("\nmodule ")
        .enumerate()
        .map(|(index, part)| {
            if index == 0 {
                part.to_owned()
            } else {
                format!("module {part}")
            }
        })
        .collect()
}

/// With its original.
fn mutant<'o>(originals: &'o [Vec<String>], random: &mut Random) -> (&'o [String], Vec<String>) {
    let original = random.pick(originals);
    let mut texts = original.clone();
    for _ in 0..*random.pick(&[1, 1, 1, 2, 3, 10]) {
        let (index, donor) = (random.below(texts.len()), random.pick(originals));
        texts[index] = mutate(&texts[index], random.pick::<String>(donor), random);
    }
    (original, texts)
}

fn mutate(text: &str, donor: &str, random: &mut Random) -> String {
    let (mut own, foreign) = (pieces(text), pieces(donor));
    let (at, other) = (random.below(own.len()), random.below(own.len()));
    let run = |from: usize, length: usize, random: &mut Random| {
        from..length.min(from + 1 + random.below(24))
    };
    let here = run(at, own.len(), random);
    match random.below(16) {
        0 => own.truncate(at),
        1 => drop(own.remove(at)),
        2 => drop(own.drain(here)),
        3 => own.swap(at, other),
        4 => own.insert(at, *random.pick(&ODDITIES)),
        5 => drop(own.splice(at..at, own[here].repeat(*random.pick(&[1, 2, 130, 2100])))),
        6 => drop(own.splice(at..at, own[run(other, own.len(), random)].to_vec())),
        7 => drop(own.splice(
            here,
            foreign[run(random.below(foreign.len()), foreign.len(), random)].to_vec(),
        )),
        8 => return moved_line(text, random),
        // One word for another mostly still parses, and so reaches the checker.
        choice => {
            let source = if choice == 9 { &foreign } else { &own };
            let word = source[random.below(source.len())..]
                .iter()
                .copied()
                .find(|piece| is_word(piece));
            if let (Some(word), Some(replaced)) =
                (word, own[at..].iter_mut().find(|piece| is_word(piece)))
            {
                *replaced = word;
            }
        }
    }
    own.concat()
}

fn moved_line(text: &str, random: &mut Random) -> String {
    let mut lines: Vec<_> = text.split('\n').collect();
    let (from, to) = (random.below(lines.len()), random.below(lines.len()));
    lines.insert(to, lines[from]);
    lines.join("\n")
}

/// Words and single other characters. There is always one, if only an empty one.
fn pieces(text: &str) -> Vec<&str> {
    let mut pieces = vec![""];
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word = rest
            .find(|next: char| !next.is_ascii_alphanumeric() && next != '_')
            .unwrap_or(rest.len());
        let (piece, after) = rest.split_at(word.max(first.len_utf8()));
        pieces.push(piece);
        rest = after;
    }
    pieces
}

fn is_word(piece: &str) -> bool {
    piece.starts_with(|first: char| first.is_ascii_alphanumeric())
}

type Version<'v> = (&'v Compilation, &'v [String]);

/// Compiles one version from another, and says how many functions were reused.
fn follow((earlier, old): Version<'_>, (afresh, new): Version<'_>) -> usize {
    let (files, options) = sources(new);
    let old: Vec<_> = old.iter().map(String::as_str).collect();
    let mut later = semaprax_lang::recompile(earlier, &old, &files, &options);
    let reused = std::mem::take(&mut later.reused);
    assert!(
        reused == 0 || format!("{later:?}") == format!("{afresh:?}"),
        "reuse has changed the result"
    );
    reused
}

/// Checks what later stages rely on, and says whether the program compiles.
fn examine(compilation: &Compilation, texts: &[String]) -> bool {
    let (program, diagnostics) = (&compilation.program, &compilation.diagnostics);
    let require_in_source = |module: ModuleId, span: Span| {
        assert!(
            texts[module.index()].get(span.range()).is_some(),
            "{span:?}"
        )
    };
    diagnostics
        .iter()
        .for_each(|found| require_in_source(found.module, found.span));
    let compiles = !diagnostics.iter().any(|found| found.is_error());
    for id in program.function_ids() {
        let function = program.function(id);
        let spans = function
            .exprs
            .iter()
            .map(|expr| expr.span)
            .chain([function.span, function.name_span]);
        spans
            .chain(function.gap.as_ref().map(|gap| gap.span))
            .for_each(|span| require_in_source(function.module, span));
        match &function.gap {
            Some(gap) => assert!(
                !compiles || gap.kind != semaprax_lang::hir::GapKind::CompileError,
                "an error of {} is not reported",
                function.name
            ),
            None if function.kind == FunctionKind::Import => {}
            None => require_whole(program, id, compiles),
        }
    }
    if compiles {
        require_translatable(program);
    }
    compiles
}

/// Whatever is checked has a model.
fn require_translatable(program: &Program) {
    let graph = CallGraph::new(program);
    let ir = Ir::new(program, &graph);
    for function in &program.functions {
        let request = Request {
            function: &function.symbol,
            plan: &Plan::default(),
            lemmas: &(),
            probes: &Probes::new(),
            size: 20_000,
        };
        if function.gap.is_none() && function.kind != FunctionKind::Import {
            let refusal = Vc::generate(&ir, request).err();
            assert!(
                matches!(refusal, None | Some(Refusal::TooLarge)),
                "{}: {refusal:?}",
                function.name
            );
        }
    }
}

fn require_whole(program: &Program, id: FuncId, compiles: bool) {
    let function = program.function(id);
    for expr in &function.exprs {
        assert!(
            expr.ty != Ty::Opaque && !matches!(expr.kind, ExprKind::Missing),
            "{} has a hole but no gap",
            function.name
        );
    }
    if function.param_count > 0 || function.kind != FunctionKind::Plain {
        return;
    }
    let outcome = Machine::new(program, 20_000).call(id, &[]);
    if let Err(Stop::Unsupported(at)) = outcome {
        let at = program.function(at);
        assert!(
            at.gap.is_some() || at.kind == FunctionKind::Import,
            "{} is ill-typed",
            at.name
        );
    }
    if compiles && function.name == "main" {
        match (WasmModule::new(program, &[id]), outcome) {
            (Ok(mut module), Ok(value)) => assert_eq!(module.call(id, &[]), Some(value)),
            (Ok(mut module), Err(Stop::Failure(_))) => assert_eq!(module.call(id, &[]), None),
            (Err(reason), _) => {
                assert!(reason.to_string().contains("does not support"), "{reason}")
            }
            _ => {}
        }
    }
}
