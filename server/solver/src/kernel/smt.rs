//! Reads an SMT solver's answer to a whole script.

use super::{Answer, excerpt};
use crate::process::Output;

/// A solver skips a command that it refuses and still answers, so any complaint voids the answer.
/// Two are harmless: cvc5 knows no `:timeout`, and after `unsat` there is no model to get.
pub fn read(name: &str, script: &str, output: &Output) -> Answer {
    let mut lines = output
        .stdout
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .peekable();
    if script.contains("(set-option :timeout ") {
        lines.next_if_eq(&"unsupported");
    }
    let verdict = lines.next();
    if script.trim_end().ends_with("(get-model)") {
        lines.next_if(|line| line.starts_with("(error ") && line.contains("model"));
    }
    let exited = matches!(output.code, Some(0 | 1));
    match verdict {
        Some("unsat") if exited && lines.next().is_none() => Answer::Confirmed,
        Some("sat") => Answer::Rejected(format!(
            "{name} answered `sat`: the script does not prove the claim"
        )),
        _ => Answer::GaveUp(format!(
            "{name} did not decide the script: {}",
            excerpt(output)
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::super::printed;
    use super::*;

    const SCRIPT: &str = "(set-option :timeout 5000)\n(assert false)\n(check-sat)\n(get-model)\n";

    #[test]
    fn the_two_harmless_complaints_are_passed_over() {
        for (code, stdout) in [
            (0, "unsat\n"),
            (
                1,
                "unsat\n(error \"line 4 column 10: model is not available\")\n",
            ),
            (0, "unsupported\nunsat\n(error \"Cannot get model\")\n"),
        ] {
            assert_eq!(
                read("z3", SCRIPT, &printed(code, stdout)),
                Answer::Confirmed,
                "{stdout}"
            );
        }
    }

    #[test]
    fn anything_else_voids_an_unsat() {
        for (code, stdout) in [
            (1, "(error \"unknown constant\")\nunsat\n"),
            (0, "unsupported\nunsupported\nunsat\n"),
            (0, "unsat\nsat\n"),
            (1, "unsat\n(error \"out of memory\")\n"),
            (101, "unsat\n"),
            (0, "unknown\n"),
            (0, ""),
        ] {
            assert!(
                matches!(
                    read("z3", SCRIPT, &printed(code, stdout)),
                    Answer::GaveUp(_)
                ),
                "{stdout}"
            );
        }
    }
}
