//! The front end and both back ends against the reference's answers and its public samples.

use std::path::{Path, PathBuf};

use semaprax_lang::hir::GapKind;
use semaprax_lang::interp::{Machine, Stop};
use semaprax_lang::value::Value;
use semaprax_lang::{Compilation, Options, SourceFile, compile};
use semaprax_tests::{WasmModule, tools};

#[derive(serde::Deserialize)]
pub struct Case {
    name: String,
    pub source: String,
    expect: String,
    #[serde(default)]
    codes: Vec<String>,
    main: Option<String>,
}

pub fn reference_cases() -> Vec<Case> {
    let text =
        tools::shared("corpus/frontend.jsonl").map(|path| std::fs::read_to_string(path).unwrap());
    text.unwrap_or_default()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn every_case_gets_the_answer_of_the_reference() {
    for case in reference_cases() {
        let compilation = compile_texts(&[&case.source]);
        let codes = error_codes(&compilation);
        if case.expect == "reject" {
            assert!(
                case.codes.iter().any(|code| codes.contains(&code.as_str())),
                "{}: {codes:?}",
                case.name
            );
            continue;
        }
        assert_eq!(codes, [""; 0], "{}", case.name);
        let Some(expected) = case.main else { continue };
        let program = &compilation.program;
        let main = program.modules[0].main.unwrap();
        let outcome = Machine::new(program, 1_000_000).call(main, &[]);
        let described = match &outcome {
            Ok(Value::Int(value)) => value.to_string(),
            Err(Stop::Failure(failure)) => failure
                .cause
                .status()
                .0
                .split('.')
                .nth(1)
                .unwrap()
                .to_owned(),
            other => format!("{other:?}"),
        };
        assert_eq!(described, expected, "{}", case.name);
        assert_eq!(
            WasmModule::new(program, &[main]).unwrap().call(main, &[]),
            outcome.ok(),
            "{}",
            case.name
        );
    }
}

#[test]
fn every_sample_compiles_whole_and_runs() {
    let Some(root) = tools::shared("corpus/programs") else {
        return;
    };
    for paths in samples(&root) {
        let texts: Vec<_> = paths
            .iter()
            .map(|path| std::fs::read_to_string(path).unwrap())
            .collect();
        let compilation = compile_texts(&texts);
        assert_eq!(error_codes(&compilation), [""; 0], "{paths:?}");
        let program = &compilation.program;
        let gap = program.functions.iter().find_map(|it| it.gap.as_ref());
        assert!(gap.is_none(), "{paths:?}: {gap:?}");
        for main in program.modules.iter().filter_map(|module| module.main) {
            let outcome = Machine::new(program, 10_000_000).call(main, &[]);
            assert!(outcome.is_ok(), "{paths:?}: {outcome:?}");
            if let Ok(mut module) = WasmModule::new(program, &[main]) {
                assert_eq!(module.call(main, &[]), outcome.ok(), "{paths:?}");
            }
        }
    }
}

#[test]
fn nothing_in_the_corpus_is_unsupported() {
    let files = tools::shared("corpus")
        .into_iter()
        .flat_map(|root| samples(&root));
    let read = |paths: Vec<PathBuf>| {
        paths
            .iter()
            .map(|it| std::fs::read_to_string(it).unwrap())
            .collect()
    };
    let accepted = reference_cases()
        .into_iter()
        .filter(|case| case.expect == "accept");
    for texts in files
        .map(read)
        .chain(accepted.map(|case| vec![case.source]))
    {
        for function in compile_texts(&texts).program.functions {
            let gap = function.gap.filter(|gap| gap.kind == GapKind::Unsupported);
            assert!(gap.is_none(), "{}: {gap:?}", function.id);
        }
    }
}

/// The files of each program under `folder`: those of one `src` folder, or one loose file.
pub fn samples(folder: &Path) -> Vec<Vec<PathBuf>> {
    let mut entries: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    entries.sort();
    let files = entries
        .iter()
        .filter(|path| path.extension().is_some_and(|extension| extension == "spx"))
        .cloned();
    let own = if folder.ends_with("src") {
        vec![files.collect()]
    } else {
        files.map(|file| vec![file]).collect()
    };
    own.into_iter()
        .chain(
            entries
                .iter()
                .filter(|path| path.is_dir())
                .flat_map(|path| samples(path)),
        )
        .collect()
}

pub fn compile_texts(texts: &[impl AsRef<str>]) -> Compilation {
    let (files, options) = sources(texts);
    compile(&files, &options)
}

pub fn sources(texts: &[impl AsRef<str>]) -> (Vec<SourceFile<'_>>, Options) {
    let files = texts.iter().map(|text| SourceFile {
        text: text.as_ref(),
        is_law_file: false,
    });
    let options = Options {
        standalone: texts.len() == 1,
        ..Options::default()
    };
    (files.collect(), options)
}

fn error_codes(compilation: &Compilation) -> Vec<&'static str> {
    compilation
        .diagnostics
        .iter()
        .filter(|found| found.is_error())
        .map(|found| found.code)
        .collect()
}
