//! A refutation that is gone must have been mended: its input must now return, with every clause true.

use std::collections::BTreeMap;

use semaprax_lang::interp::{Cause, Observation, Stop};
use semaprax_lang::value::render;
use semaprax_vcgen::{Input, Run, RunOptions};

use super::question::{Question, is_final};
use super::{Change, ChangeKind, Comparer, Job, Witness, search};
use crate::budget::steps;
use crate::{Call, Counterexample, FunctionReport, Verdict, Violation, inputs};

/// An honest mend may overflow on a huge input where the old body returned nonsense.
const LARGEST_SAMPLE: u128 = 1 << 12;

impl Comparer<'_> {
    /// Any failure of an entry point counts as a false clause does.
    pub(super) fn hidden_refutation(&self, job: &Job<'_>) -> Option<Change> {
        let (was, is) = (
            (self.provers[0].reports)(job.old)?,
            (self.provers[1].reports)(job.new)?,
        );
        let clause = |id, index: usize| {
            let procedure = self.digests.ir.of(id);
            Some(
                self.digests
                    .of_clause(&procedure, procedure.ensures.get(index)?),
            )
        };
        let remaining: BTreeMap<_, _> = false_clauses(is)
            .filter_map(|(index, found)| Some((clause(self.whole.new, index)?, found)))
            .collect();
        // One that now rests on what the world might answer is not the one that was there.
        let is_gone = |&(index, old): &(usize, &Counterexample)| {
            let new = clause(self.whole.old, index).and_then(|it| remaining.get(&it));
            new.is_none_or(|new| old.world.is_empty() && !new.world.is_empty())
        };
        let (gone, mut found): (Vec<_>, Vec<_>) = false_clauses(was).filter(is_gone).unzip();
        if broken_calls(is).next().is_none() {
            found.extend(broken_calls(was));
        }
        if job.is_entry && failures(is).next().is_none() {
            found.extend(failures(was));
        }
        let stored = found
            .into_iter()
            .find_map(|found| self.on_its_input(job, found, is));
        // Mending the one input that was shown, and hiding the others, is no better.
        let witness =
            stored.or_else(|| (!gone.is_empty()).then(|| self.on_samples(&gone, is))?)?;
        let how = witness
            .stop
            .as_ref()
            .map_or_else(String::new, |stop| format!(": {stop}"));
        let detail = format!(
            "a refutation is gone, yet its input still does not return with every clause true{how}"
        );
        Some(Change {
            witness: Some(witness),
            ..Change::new(ChangeKind::RefutationHidden, detail)
        })
    }

    fn on_its_input(
        &self,
        job: &Job<'_>,
        found: &Counterexample,
        report: &FunctionReport,
    ) -> Option<Witness> {
        let call = Call {
            args: found.args.clone(),
            world: found.world.clone(),
        };
        let result = match &found.violation {
            Violation::Ensures { result, .. } => Some(result.clone()),
            _ => None,
        };
        let input = inputs::parse(self.provers[0].program, job.old, &call)
            .ok()
            .and_then(|old| {
                let mut args = search::lifted(&self.whole, old.args)?;
                args.truncate(self.whole.functions()[1].param_count);
                Some(Input { args, ..old })
            });
        let run = input.map(|input| self.run_of(1, input, 8 * steps::LONG));
        let witness = match run {
            // Shutting out an input that failed is a mend.
            Some(run) if !run.is_admitted() && result.is_none() => None,
            Some(run) if run.stop().is_none_or(is_final) => self.unless_mended(&run, report),
            _ if self.known[1].always_returns() && self.known[1].keeps_its_clauses() => None,
            _ => Some(Witness {
                args: call.args,
                stop: Some("it was not seen to finish".into()),
                ..Witness::default()
            }),
        };
        Some(Witness { result, ..witness? })
    }

    fn on_samples(&self, clauses: &[usize], report: &FunctionReport) -> Option<Witness> {
        let pair = Some(&self.whole).filter(|pair| pair.signature.is_same())?;
        let samples = search::samples(pair, Question::Fails).into_iter();
        samples
            .take_while(|args| inputs::magnitude(args) < LARGEST_SAMPLE)
            .find_map(|args| {
                let old = self.run_of(
                    0,
                    Input {
                        args,
                        host: Some(Default::default()),
                    },
                    steps::SAMPLE,
                );
                let Observation::Returned { value, ensures } = old.observation()? else {
                    return None;
                };
                clauses.iter().find(|&&index| ensures[index] == Ok(false))?;
                let new = Some(self.run_of(1, old.input().clone(), steps::MODEL))
                    .filter(|run| !matches!(run.stop(), Some(Stop::Steps | Stop::Cancelled)))?;
                let result = Some(render(pair.program(), pair.functions()[0].return_ty, value));
                Some(Witness {
                    result,
                    ..self.unless_mended(&new, report)?
                })
            })
    }

    /// A clause that is false, and is refuted, is not hidden.
    fn unless_mended(&self, run: &Run, report: &FunctionReport) -> Option<Witness> {
        let pair = &self.whole;
        let mut witness = Witness {
            args: pair.render_args(&run.input().args),
            ..Witness::default()
        };
        if let (Some(Observation::Returned { value, ensures }), None) =
            (run.observation(), run.stop())
        {
            let is_refuted = |index| false_clauses(report).any(|it| it.0 == index);
            (0..ensures.len()).find(|&index| ensures[index] == Ok(false) && !is_refuted(index))?;
            witness.candidate_result =
                Some(render(pair.program(), pair.functions()[1].return_ty, value));
        }
        run.stop().into_iter().for_each(|stop| witness.note(stop));
        Some(witness)
    }

    fn run_of(&self, side: usize, input: Input, steps: u64) -> Run {
        let is_cancelled = || self.provers[1].solver.is_cancelled();
        let options = RunOptions {
            steps,
            observer: None,
            is_cancelled: Some(&is_cancelled),
        };
        Run::new(
            self.whole.program(),
            [self.whole.old, self.whole.new][side],
            input,
            options,
        )
    }
}

fn refutation(verdict: &Verdict) -> Option<&Counterexample> {
    match verdict {
        Verdict::Refuted(found) => Some(found),
        _ => None,
    }
}

fn false_clauses(report: &FunctionReport) -> impl Iterator<Item = (usize, &Counterexample)> {
    let refuted = report
        .postconditions
        .iter()
        .enumerate()
        .filter_map(|(index, it)| Some((index, refutation(it)?)));
    refuted.filter(|(_, found)| matches!(found.violation, Violation::Ensures { .. }))
}

/// The runs that break a callee's `requires`, or a record's invariant.
fn broken_calls(report: &FunctionReport) -> impl Iterator<Item = &Counterexample> {
    let is_broken = |found: &&Counterexample| matches!(&found.violation, Violation::Trapped { cause: Cause::Requires(_) | Cause::Invariant(_), trace, .. } if trace.len() <= 2);
    report.findings.iter().filter(is_broken)
}

fn failures(report: &FunctionReport) -> impl Iterator<Item = &Counterexample> {
    report
        .termination
        .iter()
        .chain([&report.safety])
        .filter_map(refutation)
}
