//! A goal that holds says something only if some run finishes. This finds one, or shows that there is none.

use semaprax_lang::interp::{MAX_FRAMES, Stop};
use semaprax_vcgen::ir::{Loop, Op};
use semaprax_vcgen::{Goal, Outcome, Point};

use super::Strategy;
use super::induction::{Guesses, validate};
use crate::budget::{FORESEEN_PASSES, WITNESS_SIZE, inputs, steps};
use crate::hints::Evaluator;
use crate::runs::Purpose;
use crate::solver::Stakes;
use crate::task::{Aim, Member, Task, finishing};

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

    fn serves_proof(&self, task: &Task<'_>) -> bool {
        !task.is_open(Aim::Correctness)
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
                super::bounded::seek(task, at, WITNESS_SIZE, &|task| wanted(&task.members[at]));
            }
            let longest = if is_end_in_sight(task, at) {
                steps::FORESEEN
            } else {
                steps::LONGEST
            };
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
            for (input, steps) in longer.chain(unfinished.first().map(|input| (input, longest))) {
                if !wanted(member).is_empty() {
                    member.runs.run(input.clone(), steps, Purpose::Long);
                }
            }
        }
    }
}

/// Whether a run was cut short, and each loop that one was in counts towards a limit that is near.
fn is_end_in_sight(task: &Task<'_>, at: usize) -> bool {
    let Member {
        id,
        procedure,
        runs,
        ..
    } = &task.members[at];
    let (source, mut evaluator) = (task.source(procedure), Evaluator::new(task.ir));
    let mut loops = procedure.loops();
    loops.retain(|it| {
        runs.traces
            .passes
            .get(&(*id, it.ordinal))
            .is_some_and(|it| it.is_unfinished)
    });
    let mut is_near = |the_loop: &&Loop| {
        let guard = source.outline.guard(the_loop.ordinal);
        let Some((Op::Lt | Op::Le, [low, high])) = guard.as_op() else {
            return false;
        };
        let (states, distance) = (
            task.states(procedure, Point::Loop(the_loop.ordinal)),
            high.clone() - low,
        );
        let first_run = states.iter().filter(|it| it.run == states[0].run);
        let left: Vec<_> = first_run
            .filter_map(|it| evaluator.number(it, &distance))
            .collect();
        left.last() < left.first() && left[0] <= FORESEEN_PASSES
    };
    !loops.is_empty() && loops.iter().all(&mut is_near)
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
