//! The conversation with one Z3 process.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use super::reply::{self, Status};
use super::{Answer, Engine, Query};
use crate::process::{self, Limits, Process, Until, Watch};

/// Between queries it stands in one empty scope.
pub(super) struct Worker {
    process: Process,
    /// Commands that print nothing, to be sent with the next exchange.
    pending: &'static str,
    checks_since_reset: u32,
    exchanges: u64,
    last_used: Instant,
}

/// After any of these the process cannot be trusted to be in step, so it is not used again.
#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Process(#[from] process::Error),
    #[error("it printed `{0}`")]
    Unexpected(String),
    #[error("it ran out of memory")]
    OutOfMemory,
}

/// A reset leaves the options as they were.
const RESET: &str = "(reset)(set-option :smt.arith.solver 6)(push)\n";
const SIMPLEX: &str = "(reset)(set-option :smt.arith.solver 2)(push)\n";
const HORN: &str =
    "(reset)(set-option :smt.arith.solver 6)(set-option :fp.spacer.global true)(set-logic HORN)\n";
const POP: &str = "(pop)(push)\n";

/// Each reset frees and allocates large tables. glibc is told to keep that memory, in huge pages, which
/// saves Z3 about a quarter of its time. Other C libraries ignore this.
const MALLOC_SETTINGS: &str = "glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=67108864:glibc.malloc.hugetlb=1";

/// A warm process gets so small a part of the budget that a fresh one would surely give its answer too.
const WARM_SHARE: u64 = 8;

/// Z3 keeps a little of every popped scope, and of every reset.
const CHECKS_BETWEEN_RESETS: u32 = 1_000;
const EXCHANGES_IN_A_LIFE: u64 = 50_000;

impl Worker {
    pub(super) fn spawn(
        z3: &Path,
        memory_mib: u64,
        limits: &Limits,
    ) -> Result<Self, process::Error> {
        let mut command = Command::new(z3);
        command.arg("-in").arg(format!("-memory:{memory_mib}"));
        command.env("GLIBC_TUNABLES", MALLOC_SETTINGS);
        let process = Process::spawn(command, limits)?;
        Ok(Self {
            process,
            pending: RESET,
            checks_since_reset: 0,
            exchanges: 0,
            last_used: Instant::now(),
        })
    }

    /// Its next answer will not depend on what it was asked before.
    pub(super) fn is_fresh(&self) -> bool {
        self.checks_since_reset == 0
    }

    pub(super) fn is_worn_out(&self) -> bool {
        self.exchanges >= EXCHANGES_IN_A_LIFE
    }

    pub(super) fn idle_for(&self) -> Duration {
        self.last_used.elapsed()
    }

    /// Starts a reset without waiting for it. False if the process is of no more use.
    pub(super) fn reset_now(&mut self) -> bool {
        self.pending = "";
        self.checks_since_reset = 0;
        self.process.exit_status().is_none() && self.process.send(RESET.as_bytes()).is_empty()
    }

    pub(super) fn solve(&mut self, query: &Query<'_>, watch: &Watch<'_>) -> Result<Answer, Fault> {
        if !self.is_fresh() {
            let worth_trying = query.expect_unsat
                && query.engine == Engine::Default
                && self.pending != RESET
                && self.checks_since_reset < CHECKS_BETWEEN_RESETS;
            if worth_trying
                && self.check(query.assertions, query.rlimit / WARM_SHARE, watch)? == Status::Unsat
            {
                self.pending = POP;
                return Ok(Answer::Unsat);
            }
            self.pending = RESET;
            self.checks_since_reset = 0;
        }
        match query.engine {
            Engine::Default => {}
            Engine::Simplex => self.pending = SIMPLEX,
            Engine::Horn => self.pending = HORN,
        }
        let answer = match self.check(query.assertions, query.rlimit, watch)? {
            Status::Unsat => Answer::Unsat,
            Status::Sat if query.engine == Engine::Horn => {
                Answer::Solution(self.say(&["(get-model)"], watch)?)
            }
            Status::Sat => Answer::Sat(self.values(query.values, watch)?),
            Status::Unknown => {
                // Running out of memory depends on the machine, unlike running out of budget.
                if self
                    .say(&["(get-info :reason-unknown)"], watch)?
                    .contains("mem")
                {
                    return Err(Fault::OutOfMemory);
                }
                Answer::Unknown
            }
        };
        // After a budget that ran out, `pop` can itself run without limit.
        let is_clean = query.engine == Engine::Default && answer != Answer::Unknown;
        self.pending = if is_clean { POP } else { RESET };
        Ok(answer)
    }

    fn check(&mut self, assertions: &str, rlimit: u64, watch: &Watch<'_>) -> Result<Status, Fault> {
        self.checks_since_reset += 1;
        let reply = self.say(&[assertions, &check_sat(rlimit)], watch)?;
        reply::status(&reply).ok_or_else(|| unexpected(&reply))
    }

    fn values(&mut self, terms: &[String], watch: &Watch<'_>) -> Result<Vec<i128>, Fault> {
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let reply = self.say(&["(get-value (", &terms.join(" "), "))"], watch)?;
        reply::values(&reply)
            .filter(|values| values.len() == terms.len())
            .ok_or_else(|| unexpected(&reply))
    }

    /// Returns what `commands` printed.
    fn say(&mut self, commands: &[&str], watch: &Watch<'_>) -> Result<String, Fault> {
        self.exchanges += 1;
        let marker = format!("end-{}.", self.exchanges);
        let echo = ["(echo \"", &marker, "\")\n"];
        let input = [&[std::mem::take(&mut self.pending)], commands, &echo]
            .concat()
            .concat();
        let output = self
            .process
            .exchange(input.as_bytes(), Until::Marker(&marker), watch)?;
        self.last_used = Instant::now();
        // Z3 skips a bad command and still answers, about a problem that was never asked.
        for stream in [&output.stdout, &output.stderr] {
            if let Some(start) = stream.find("(error") {
                return Err(unexpected(&stream[start..]));
            }
        }
        let mut reply = output.stdout;
        reply.truncate(reply.rfind(&marker).unwrap_or_default());
        Ok(reply)
    }
}

/// What a fresh process is told, as a file that `z3` runs.
pub fn script(query: &Query<'_>) -> String {
    let opening = match query.engine {
        Engine::Default => RESET,
        Engine::Simplex => SIMPLEX,
        Engine::Horn => HORN,
    };
    [opening, query.assertions, &check_sat(query.rlimit), "\n"].concat()
}

fn check_sat(rlimit: u64) -> String {
    // To Z3 a limit is 32 bits wide, and 0 means none.
    let rlimit = rlimit.clamp(1, u32::MAX.into());
    format!("\n(set-option :rlimit {rlimit})(check-sat)(set-option :rlimit 0)")
}

fn unexpected(output: &str) -> Fault {
    let flattened = output
        .trim()
        .chars()
        .map(|c| if c.is_control() { ' ' } else { c });
    Fault::Unexpected(flattened.take(200).collect())
}
