//! A goal that holds says something only if some run finishes. This finds one, or shows that there is none.

use semaprax_lang::interp::{MAX_FRAMES, Stop};
use semaprax_vcgen::{Goal, Outcome};

use super::Strategy;
use super::induction::{Guesses, validate};
use crate::budget::{inputs, steps};
use crate::runs::Purpose;
use crate::solver::Stakes;
use crate::task::{Member, Task, finishing};

pub struct Witness;

impl Strategy for Witness {
    fn name(&self) -> &'static str {
        "a run that finishes"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        // A chain of calls that is too deep for every sample is so for any input.
        let is_too_deep = |it: &Member<'_>| {
            it.procedure.traits.frames > Some(MAX_FRAMES)
                && it
                    .runs
                    .admitted
                    .iter()
                    .all(|run| matches!(run.stop(), Some(Stop::TooDeep { .. })))
                && !it.runs.admitted.is_empty()
        };
        task.members
            .iter()
            .any(|it| !wanted(it).is_empty() && !is_too_deep(it))
    }

    fn run(&self, task: &mut Task<'_>) {
        let vcs = validate(task, task.plan.clone(), Guesses::NONE).unwrap_or_default();
        for (member, mut vc) in vcs.into_iter().enumerate() {
            for outcome in wanted(&task.members[member]) {
                if wanted(&task.members[member]).contains(&outcome) {
                    task.try_outcomes(member, &mut vc, &[outcome], Stakes::High);
                }
            }
            task.keep(member, &vc);
        }
        for at in 0..task.members.len() {
            if !task.is_loop_free() && task.members[at].runs.sampler.has_choices() {
                super::bounded::seek(task, at, &|task| wanted(&task.members[at]));
            }
            let member = &mut task.members[at];
            if !wanted(member).is_empty() {
                member.runs.mutate(
                    inputs::SEARCHED,
                    [steps::SAMPLE, steps::LONG / 4],
                    Purpose::Search,
                );
            }
            let unfinished = member.runs.unfinished();
            let longer = unfinished.iter().take(3).map(|input| (input, steps::LONG));
            for (input, steps) in
                longer.chain(unfinished.first().map(|input| (input, steps::LONGEST)))
            {
                if !wanted(member).is_empty() {
                    member.runs.run(input.clone(), steps, Purpose::Long);
                }
            }
        }
    }
}

fn wanted(member: &Member<'_>) -> Vec<Outcome> {
    let is_due = |goal: &&Goal| matches!(goal, Goal::Postcondition(_)) || !member.runs.has_failed();
    let goals = member
        .unwitnessed()
        .into_iter()
        .filter(|goal| !member.is_refuted(goal))
        .filter(is_due);
    let mut outcomes: Vec<_> = goals.map(finishing).collect();
    outcomes.sort_unstable();
    outcomes.dedup();
    outcomes
}
