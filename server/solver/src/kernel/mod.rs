//! Independent checkers of a whole certificate, each run in a fresh process.

mod lean;
mod smt;

use std::process::Command;

use tokio_util::sync::CancellationToken;

use crate::locate::{NotProvisioned, Tool};
use crate::{ClientId, Pool, process};

pub const CVC5: Tool = Tool {
    name: "cvc5",
    variable: "SEMAPRAX_SMT_CVC5_PATH",
    installed_at: "cvc5/bin/cvc5",
    remedy: "put cvc5 in `~/.local/share/semaprax/cvc5`",
};

pub const LEAN: Tool = Tool {
    name: "lean",
    variable: "SEMAPRAX_LEAN_PATH",
    installed_at: "lean/bin/lean",
    remedy: "put Lean 4 in `~/.local/share/semaprax/lean`",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Z3,
    Cvc5,
    Lean,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Confirmed,
    /// The kernel found the claim false.
    Rejected(String),
    /// It is missing, ran out of a limit, or said anything but a clean yes or no.
    GaveUp(String),
}

impl Pool {
    /// Checks a script with one `(check-sat)`, or for Lean a file that ends by printing the axioms
    /// of its theorem `claim`. Both can run commands, so `text` must be our own.
    pub fn check_with(
        &self,
        kernel: Kernel,
        client: ClientId,
        cancel: &CancellationToken,
        text: &str,
    ) -> Answer {
        let command = match self.command(kernel) {
            Ok(command) => command,
            Err(missing) => return Answer::GaveUp(missing.to_string()),
        };
        let run = || process::run(command, text.as_bytes(), &self.limits(), cancel);
        let name = kernel.tool().name;
        match self
            .in_turn(client, cancel, run)
            .unwrap_or(Err(process::Error::Cancelled))
        {
            Ok(output) if kernel == Kernel::Lean => lean::read(&output),
            Ok(output) => smt::read(name, text, &output),
            Err(error) => Answer::GaveUp(format!("{name} gave no answer: {error}")),
        }
    }

    /// The first line of its `--version`, which this runs.
    pub fn kernel_version(&self, kernel: Kernel) -> Result<String, NotProvisioned> {
        Ok(kernel.tool().identify(self.locate(kernel)?).version)
    }

    fn locate(&self, kernel: Kernel) -> Result<std::path::PathBuf, NotProvisioned> {
        let config = self.config();
        let flag = match kernel {
            Kernel::Z3 => &config.z3,
            Kernel::Cvc5 => &config.cvc5,
            Kernel::Lean => &config.lean,
        };
        kernel.tool().locate(flag.as_deref())
    }

    fn command(&self, kernel: Kernel) -> Result<Command, NotProvisioned> {
        let memory_mib = self.config().memory_mib;
        let mut command = Command::new(self.locate(kernel)?);
        match kernel {
            Kernel::Z3 => command.args(["-in", &format!("-memory:{memory_mib}")]),
            Kernel::Cvc5 => command.arg("--lang=smt2"),
            Kernel::Lean => lean::configure(&mut command, memory_mib),
        };
        Ok(command)
    }
}

impl Kernel {
    fn tool(self) -> Tool {
        match self {
            Self::Z3 => crate::locate::Z3,
            Self::Cvc5 => CVC5,
            Self::Lean => LEAN,
        }
    }
}

/// The start of what a kernel printed, on one line.
fn excerpt(output: &process::Output) -> String {
    let words = output
        .stdout
        .split_whitespace()
        .chain(output.stderr.split_whitespace());
    let text: String = words
        .flat_map(|word| word.chars().chain([' ']))
        .take(200)
        .collect();
    if text.is_empty() {
        "it printed nothing".into()
    } else {
        text.trim_end().into()
    }
}

#[cfg(test)]
fn printed(code: i32, stdout: &str) -> process::Output {
    process::Output {
        code: Some(code),
        stdout: stdout.into(),
        stderr: String::new(),
    }
}
