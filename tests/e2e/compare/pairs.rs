//! The folders of `tests/pairs`. Each has two versions, and in `expect` a line that says `pass`, `equal`
//! with the one function that must be proved so, or `fail` with a change that must be reported. The
//! reason follows it.

use std::fs;
use std::path::Path;

use semaprax_tests::{Run, Sandbox, tools};
use serde_json::json;

use super::changes;
use super::git::Repository;

#[test]
fn every_pair_is_judged_rightly() {
    let (mut count, mut misjudged) = (0, Vec::new());
    let sandbox = Sandbox::new();
    for entry in fs::read_dir(tools::repository().join("tests/pairs")).unwrap() {
        let pair = entry.unwrap().path();
        let run = if pair.join("base").is_dir() {
            as_commit_and_work_tree(&pair)
        } else {
            let [old, new] =
                ["base.spx", "candidate.spx"].map(|name| pair.join(name).display().to_string());
            sandbox.client(&["diff", &old, &new, "--format", "json"])
        };
        let expect = fs::read_to_string(pair.join("expect")).unwrap();
        let is_right = match expect.lines().next().unwrap().split_once(' ') {
            Some(("fail", change)) => {
                run.code == 1 && changes(&run.json()).iter().any(|it| it == change)
            }
            Some((_, id)) => {
                run.code == 0
                    && changes(&run.json()).is_empty()
                    && run.json()["proved_equal"] == json!([id])
            }
            None => run.code == 0,
        };
        if !is_right {
            let said = if run.code == 2 {
                vec![run.stderr]
            } else {
                changes(&run.json())
            };
            misjudged.push(format!("{}: {said:?}", pair.display()));
        }
        count += 1;
    }
    assert!(count > 0 && misjudged.is_empty(), "{misjudged:#?}");
}

fn as_commit_and_work_tree(pair: &Path) -> Run {
    let repository = Repository::empty();
    let copy = |version: &str| {
        let mut copy = repository.0.command("cp");
        Run::of(copy.arg("-R").arg(pair.join(version).join(".")).arg(".")).exits(0);
        repository.git(&["add", "--all", "--force"]);
    };
    copy("base");
    repository.commit();
    repository.git(&["rm", "-r", "."]);
    copy("candidate");
    repository
        .0
        .client(&["diff", "--base-ref", "HEAD", "--format", "json"])
}
