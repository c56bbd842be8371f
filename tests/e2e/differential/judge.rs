//! Holds a function's report against what running it shows.

use semaprax_lang::hir::{FuncId, FunctionKind, Program};
use semaprax_lang::interp::{Cause, Failure, Machine, Observation, Stop};
use semaprax_lang::value::{self, Value};
use semaprax_prover::{Counterexample, FunctionReport, Goal, Obstacle, Verdict, Violation};

use super::program::Function;

/// As many as `run` allows.
const REPLAY_STEPS: u64 = 250_000_000;

pub struct Judge<'p> {
    program: &'p Program,
    id: FuncId,
    /// The admitted inputs that were tried.
    runs: Vec<(Vec<Value>, Observation)>,
    /// They are all that there are, and each ran to its end.
    is_exhaustive: bool,
    /// Every input was run until it ended, or was seen never to.
    is_settled: bool,
}

/// What one run says of one goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Evidence {
    Holds,
    Violated,
    Trapped,
    Silent,
}

impl<'p> Judge<'p> {
    pub fn new(program: &'p Program, function: &Function) -> Self {
        let id = function.id(program);
        let runs = function.observe(program);
        let ran_out = runs
            .iter()
            .flat_map(|(_, seen)| stops(seen))
            .any(|stop| !matches!(stop, Stop::Failure(_)));
        let is_open = |stop: &&Stop| {
            !matches!(
                stop,
                Stop::Failure(_) | Stop::TooDeep { .. } | Stop::Diverges { .. }
            )
        };
        let is_settled =
            function.is_closed && !runs.iter().any(|(_, seen)| stops(seen).iter().any(is_open));
        Self {
            is_settled,
            program,
            id,
            runs,
            is_exhaustive: function.is_closed && !ran_out,
        }
    }

    pub fn is_exhaustive(&self) -> bool {
        self.is_exhaustive
    }

    pub fn verdict(&self, goal: &Goal, verdict: &Verdict) -> Result<(), String> {
        let finishes = |seen: &Observation| match (seen, goal) {
            (Observation::Returned { ensures, .. }, Goal::Postcondition(index)) => {
                ensures[*index].is_ok()
            }
            (Observation::Returned { ensures, .. }, _) => ensures
                .iter()
                .find(|it| **it != Ok(true))
                .is_none_or(Result::is_ok),
            _ => false,
        };
        let returns = self.runs.iter().any(|(_, seen)| finishes(seen));
        let has_endless_clause = self.runs.iter().any(|(_, seen)| matches!(seen, Observation::Returned { ensures, .. } if ensures.iter().any(|it| matches!(it, Err(Stop::TooDeep { .. })))));
        match verdict {
            Verdict::Proved(_)
                if (self.is_settled || has_endless_clause)
                    && !returns
                    && *goal != Goal::Termination =>
            {
                Err("proved, though no input gets through the body and the clause".to_owned())
            }
            Verdict::Proved(_) => self.never("proved", |seen| {
                matches!(evidence(seen, goal), Evidence::Violated | Evidence::Trapped)
            }),
            Verdict::Refuted(counterexample) => self.refutation(goal, counterexample),
            Verdict::Inconclusive(open) if matches!(open.obstacle, Obstacle::Vacuous { .. }) => {
                self.never("vacuous", |seen| {
                    stops(seen)
                        .iter()
                        .all(|stop| matches!(stop, Stop::Failure(_)))
                        && *goal != Goal::Termination
                })
            }
            Verdict::Inconclusive(open) if open.holds_on_return => self
                .never("said to hold on return", |seen| {
                    evidence(seen, goal) == Evidence::Violated
                }),
            Verdict::Inconclusive(_) => Ok(()),
        }
    }

    fn refutation(&self, goal: &Goal, counterexample: &Counterexample) -> Result<(), String> {
        let params = self.program.function(self.id).params();
        let parse = |(param, text): (&semaprax_lang::hir::Local, &String)| {
            value::parse(self.program, param.ty, text)
                .ok()
                .filter(|arg| value::is_valid(self.program, param.ty, arg))
        };
        let args: Vec<_> = params
            .iter()
            .zip(&counterexample.args)
            .filter_map(parse)
            .collect();
        let mut machine = Machine::new(self.program, REPLAY_STEPS);
        machine.host = Some(value::parse_call(&format!("f(){}", counterexample.world))?.host);
        let seen = machine.observe(self.id, &args);
        let is_confirmed = match counterexample.violation {
            Violation::Ensures { .. } | Violation::Diverges { .. } | Violation::TooDeep { .. } => {
                evidence(&seen, goal) == Evidence::Violated
            }
            Violation::Trapped {
                holds_on_return, ..
            } => {
                if holds_on_return == Some(true) {
                    self.never("said to hold on return", |seen| {
                        evidence(seen, goal) == Evidence::Violated
                    })?;
                }
                evidence(&seen, goal) == Evidence::Trapped
                    || *goal == Goal::Safety && failures(&seen).next().is_some()
            }
        };
        let is_known = !self.is_exhaustive || self.runs.iter().any(|(known, _)| *known == args);
        if is_confirmed && is_known {
            Ok(())
        } else {
            Err(format!(
                "refuted by {:?}, which gives {seen:?}",
                counterexample.args
            ))
        }
    }

    /// What the report says beside its goals.
    pub fn other_claims(&self, report: &FunctionReport) -> Result<(), String> {
        if report.never_fails() {
            let is_clean = |seen: &Observation| {
                failures(seen).next().is_none()
                    && !matches!(seen, Observation::Returned { ensures, .. } if ensures.contains(&Ok(false)))
            };
            self.never("never fails", |seen| !is_clean(seen))?;
        }
        for call in report.calls.iter().filter(|call| call.verdict.is_proved()) {
            let breaks = |failure: &Failure| matches!(failure.trace[..], [_, (callee, _)] if failure.cause == Cause::Requires(call.clause) && self.declared_symbol(callee) == &*call.callee);
            self.never(
                &format!("requires {} of {} proved", call.clause, call.callee),
                |seen| first_failure(seen).is_some_and(breaks),
            )?;
        }
        if report.findings_complete {
            let is_found = |failure: &Failure| {
                report.findings.iter().any(|finding| matches!(&finding.violation, Violation::Trapped { trace, .. } if trace[0].expr == failure.trace[0].1.0))
            };
            self.never("findings complete", |seen| {
                first_failure(seen).is_some_and(|failure| !is_found(failure))
            })?;
        }
        Ok(())
    }

    /// For a function that has been given its suggested `requires`.
    pub fn is_mended(&self, goal: &Goal) -> Result<(), String> {
        if self.is_exhaustive && self.runs.is_empty() {
            return Err("the suggestion admits nothing".to_owned());
        }
        self.never("mended by the suggestion", |seen| match goal {
            Goal::Termination => matches!(stops(seen).first(), Some(Stop::TooDeep { .. })),
            _ => first_failure(seen).is_some(),
        })
    }

    fn declared_symbol(&self, id: FuncId) -> &str {
        match self.program.function(id).kind {
            FunctionKind::Instance { template } => &self.program.function(template).symbol,
            _ => &self.program.function(id).symbol,
        }
    }

    fn never(&self, claim: &str, contradicts: impl Fn(&Observation) -> bool) -> Result<(), String> {
        match self.runs.iter().find(|(_, seen)| contradicts(seen)) {
            Some((args, seen)) => Err(format!("{claim}, but {args:?} gives {seen:?}")),
            None => Ok(()),
        }
    }
}

fn evidence(seen: &Observation, goal: &Goal) -> Evidence {
    match (seen, goal) {
        (_, Goal::Termination) => match stops(seen).first() {
            Some(Stop::Diverges { .. } | Stop::TooDeep { .. }) => Evidence::Violated,
            _ => Evidence::Silent,
        },
        (_, Goal::Safety) if first_failure(seen).is_some() => Evidence::Trapped,
        (Observation::Stopped(Stop::Failure(_)), _) => Evidence::Trapped,
        (Observation::Returned { ensures, .. }, &Goal::Postcondition(index)) => {
            match ensures[index] {
                Ok(true) => Evidence::Holds,
                Ok(false) => Evidence::Violated,
                Err(Stop::Failure(_)) => Evidence::Trapped,
                Err(_) => Evidence::Silent,
            }
        }
        _ => Evidence::Silent,
    }
}

fn stops(seen: &Observation) -> Vec<&Stop> {
    match seen {
        Observation::Rejected(_) => Vec::new(),
        Observation::Stopped(stop) => vec![stop],
        Observation::Returned { ensures, .. } => ensures
            .iter()
            .filter_map(|clause| clause.as_ref().err())
            .collect(),
    }
}

fn failures(seen: &Observation) -> impl Iterator<Item = &Failure> {
    stops(seen).into_iter().filter_map(|stop| match stop {
        Stop::Failure(failure) => Some(failure),
        _ => None,
    })
}

/// The failure of a real run, which ends at its first false `ensures`.
fn first_failure(seen: &Observation) -> Option<&Failure> {
    match seen {
        Observation::Returned { ensures, .. }
            if ensures.iter().find(|&clause| *clause != Ok(true)) == Some(&Ok(false)) =>
        {
            None
        }
        _ => failures(seen).next(),
    }
}
