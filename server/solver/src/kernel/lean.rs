//! Runs Lean on a theorem, and reads what the proof rests on.

use std::process::Command;

use super::{Answer, excerpt};
use crate::process::Output;

const STANDARD_AXIOMS: [&str; 3] = ["propext", "Classical.choice", "Quot.sound"];

pub fn configure(command: &mut Command, memory_mib: u64) -> &mut Command {
    command
        // `sorry` is only a warning.
        .args([
            "--stdin",
            "-DwarningAsError=true",
            &format!("--memory={memory_mib}"),
        ])
        // By default each of its threads reserves a stack that alone nears our memory limit.
        .args(["--threads=1", "--tstack=65536"])
        // Neither a search path nor a project's `lean-toolchain` may choose what it loads.
        .env_remove("LEAN_PATH")
        .current_dir("/")
}

/// A tactic that fails has not shown the claim to be false, so Lean never rejects one.
pub fn read(output: &Output) -> Answer {
    let Some(axioms) = axioms(&output.stdout).filter(|_| output.code == Some(0)) else {
        return Answer::GaveUp(format!(
            "lean did not prove the theorem: {}",
            excerpt(output)
        ));
    };
    match axioms.iter().find(|axiom| !STANDARD_AXIOMS.contains(axiom)) {
        Some(axiom) => Answer::GaveUp(format!(
            "lean's proof rests on `{axiom}`, which is no standard axiom"
        )),
        None => Answer::Confirmed,
    }
}

/// From the last message, which must be that of `#print axioms claim`.
fn axioms(stdout: &str) -> Option<Vec<&str>> {
    let (_, message) = stdout.trim_end().rsplit_once("'claim' ")?;
    if message == "does not depend on any axioms" {
        return Some(Vec::new());
    }
    let list = message
        .strip_prefix("depends on axioms: [")?
        .strip_suffix(']')?;
    Some(list.split(',').map(str::trim).collect())
}

#[cfg(test)]
mod tests {
    use super::super::printed;
    use super::*;

    #[test]
    fn only_a_clean_exit_with_standard_axioms_confirms() {
        for (code, stdout, confirmed) in [
            (0, "'claim' does not depend on any axioms\n", true),
            (
                0,
                "'claim' depends on axioms: [propext,\n Classical.choice,\n Quot.sound]\n",
                true,
            ),
            (0, "'claim' depends on axioms: [propext, sorryAx]\n", false),
            (0, "'other' does not depend on any axioms\n", false),
            (1, "'claim' does not depend on any axioms\n", false),
            (0, "", false),
        ] {
            assert_eq!(
                read(&printed(code, stdout)) == Answer::Confirmed,
                confirmed,
                "{stdout}"
            );
        }
    }
}
