//! The GitHub Actions recipe: it is linted, and its gating steps are run in a real repository.

use std::path::PathBuf;

use semaprax_tests::{Run, Sandbox, tools};
use serde_json::Value;

fn recipe() -> PathBuf {
    tools::repository().join("deploy/github/assurance.yml")
}

/// Runs the script of the step with this name, as the runner does.
fn step(sandbox: &Sandbox, name: &str, labels: &str) -> Run {
    let workflow = std::fs::read_to_string(recipe()).unwrap();
    let (_, step) = workflow.split_once(&format!("- name: {name}\n")).unwrap();
    let (script, _) = step
        .split_once("run: |\n")
        .unwrap()
        .1
        .split_once("\n\n")
        .unwrap();
    let binaries = tools::client().with_file_name("");
    let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
    let mut bash = sandbox.command("bash");
    Run::of(
        bash.args(["-e", "-c", script])
            .env("PATH", path)
            .env("LABELS", labels)
            .env("RUNNER_TEMP", sandbox.dir()),
    )
}

#[test]
fn it_passes_actionlint() {
    let Some(actionlint) = tools::optional("actionlint") else {
        return;
    };
    Run::of(Sandbox::new().command(actionlint).arg(recipe())).exits(0);
}

#[test]
fn it_stops_a_weakened_contract_until_a_label_accepts_it() {
    let Some(_) = tools::optional("jq") else {
        return;
    };
    let sandbox = Sandbox::new();
    let git = |args: &str| {
        Run::of(
            sandbox
                .command("git")
                .args(["-c", "user.name=t", "-c", "user.email=t@example.com"])
                .args(args.split(' ')),
        )
        .exits(0)
    };
    let commit = |clause: &str, body: &str| {
        sandbox.write("app.spx", format!("module app;\n@id(\"app.abs\")\nfn abs(a: i64) -> i64 requires a > -9 ensures {clause} {{ {body} }}\n"));
        git("add app.spx");
        git("commit -qm change");
    };
    git("init -q");
    commit("result >= 0", "if a < 0 { -a } else { a }");
    step(&sandbox, "Check", "[]").exits(0);

    commit("result >= 0", "a");
    assert!(
        step(&sandbox, "Check", "[]")
            .exits(1)
            .stdout
            .starts_with("::error file=app.spx,line=3,")
    );
    step(&sandbox, "Write the reports", "[]").exits(0);
    assert!(
        sandbox.read("assurance.sarif").contains("app.abs")
            && sandbox.read("assurance.html").contains("app.abs")
    );

    let open = || {
        let log: Value = serde_json::from_str(&sandbox.read("open.sarif")).unwrap();
        for rule in log["runs"][0]["tool"]["driver"]["rules"]
            .as_array()
            .unwrap()
        {
            for member in ["shortDescription", "fullDescription", "help"] {
                assert!(rule[member]["text"].is_string(), "{rule}");
            }
        }
        log["runs"][0]["results"].as_array().unwrap().len()
    };
    assert_eq!(open(), 1);
    sandbox.client(&["baseline"]).exits(0);
    step(&sandbox, "Write the reports", "[]").exits(0);
    assert_eq!(open(), 0);
    std::fs::remove_file(sandbox.path("app.assurance-baseline.json")).unwrap();

    commit("true", "a");
    step(&sandbox, "Check", "[]").exits(0);
    step(
        &sandbox,
        "Compare with the base",
        r#"["bug", "accept:$(touch made) x"]"#,
    )
    .exits(1);
    assert!(!sandbox.path("made").exists());
    step(
        &sandbox,
        "Compare with the base",
        r#"["bug", "accept:app.abs"]"#,
    )
    .exits(0);
}
