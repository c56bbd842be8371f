//! The language's public sample programs, which are read from `../shared`.

use std::path::Path;

use semaprax_tests::report::{assert_reproduced, diagnostic, list, text};
use semaprax_tests::{Connection, Sandbox, tools};
use serde_json::{Value, json};

/// The samples that do not compile, with the code of the rule that they break.
const INVALID: [(&str, &str); 1] = [
    // Its manifest lists a file that is not there.
    ("law-packs/finite-retry/semaprax.toml", "SPX-I001"),
];

#[test]
fn every_sample_is_decided_and_its_counterexamples_reproduce() {
    let Some(folder) = tools::shared("corpus/programs") else {
        return;
    };
    let sandbox = Sandbox::new();
    let server = sandbox.serve(&[]);
    let mut client = sandbox.command(tools::client());
    client
        .current_dir(&folder)
        .arg("--socket")
        .arg(&server.socket)
        .args(["check", "--format", "json"]);
    let report = semaprax_tests::Run::of(&mut client).json();

    let is_compile_error = |found: &&Value| {
        found["severity"] == "error" && !text(&found["code"]).starts_with("SPX-Z7")
    };
    let errors = list(&report["diagnostics"]).iter().filter(is_compile_error);
    let errors: Vec<_> = errors
        .map(|found| (text(&found["location"]["path"]), text(&found["code"])))
        .collect();
    assert_eq!(errors, INVALID);

    let mut daemon = server.connect();
    let (mut clauses, mut decided, mut undecided) = (0, 0, Vec::new());
    for goal in list(&report["goals"]) {
        match (text(&goal["kind"]), goal["reason"].as_str()) {
            ("postcondition", None) => clauses += 1,
            ("postcondition", _) => panic!("{goal:#}"),
            ("safety", None) => decided += 1,
            ("safety", Some(reason)) if reason != "unsupported" => undecided.push(goal),
            _ => {}
        }
    }
    assert!(clauses >= 16, "{clauses}");
    assert!(
        decided * 3 >= undecided.len() * 97,
        "{decided} are decided, but not {undecided:#?}"
    );
    for holder in list(&report["goals"])
        .iter()
        .chain(list(&report["diagnostics"]))
    {
        if !holder["counterexample"].is_null() {
            reproduce(&mut daemon, &folder, holder);
        }
    }
}

fn reproduce(daemon: &mut Connection, folder: &Path, holder: &Value) {
    let found = &holder["counterexample"];
    let path = &found["trace"].get(0).unwrap_or(holder)["location"]["path"];
    for params in [
        json!({"path": path, "cwd": folder, "function": found["function"], "args": found["args"]}),
        json!({"path": path, "cwd": folder, "call": found["call"]}),
    ] {
        assert_reproduced(found, &daemon.ok("run", params));
    }
}

#[test]
fn the_overflow_in_meaning_is_shown_with_an_input_that_reproduces_it() {
    let Some(file) = tools::shared("corpus/programs/meaning.spx") else {
        return;
    };
    let (sandbox, file) = (Sandbox::new(), file.to_str().unwrap());
    let report = sandbox
        .client(&["check", file, "--format", "json"])
        .exits(0)
        .json();
    let call = text(&diagnostic(&report, "SPX-Z702")["counterexample"]["call"]);
    assert!(
        sandbox
            .client(&["check", file])
            .exits(0)
            .stdout
            .contains(&format!("`{call}` fails: `left + right` overflows"))
    );
    assert!(
        sandbox
            .client(&["run", file, call])
            .exits(1)
            .stderr
            .contains("semaprax.arithmetic.v1, code 1")
    );
}

#[test]
fn each_project_passes_its_own_tests() {
    let Some(folder) = tools::shared("corpus/programs") else {
        return;
    };
    let sandbox = Sandbox::new();
    let mut daemon = sandbox.stdio(&[]);
    let modules = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path().join("src/tests.spx"));
    let modules: Vec<_> = modules.filter(|path| path.exists()).collect();
    assert_eq!(modules.len(), 7);
    for path in modules {
        let source = std::fs::read_to_string(&path).unwrap();
        let names = source
            .lines()
            .filter_map(|line| line.strip_prefix("fn ")?.split_once("()"))
            .map(|(name, _)| name);
        for name in names
            .filter(|name| name.starts_with("test_"))
            .map(Some)
            .chain([None])
        {
            assert_eq!(
                daemon.ok("run", json!({"path": path, "function": name})),
                json!({"value": "0"}),
                "{path:?} {name:?}"
            );
        }
    }
}
