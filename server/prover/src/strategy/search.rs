//! A search for faults in the interpreter: mutants that take new branches, long inputs, and longer runs.

use super::Strategy;
use crate::budget::{inputs, steps};
use crate::runs::{Ending, Purpose};
use crate::task::{Aim, Member, Task};

/// The lengths and counts to which inputs are stretched.
const STRETCHES: [i128; 3] = [300, 8_192, 1 << 16];
/// So many runs that were cut short are given longer.
const MOST_RESUMED: usize = 3;

#[derive(PartialEq, Eq)]
pub enum Search {
    Brief,
    Long,
}

impl Strategy for Search {
    fn name(&self) -> &'static str {
        match self {
            Self::Brief => "mutated inputs",
            Self::Long => "long inputs and runs",
        }
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.prover.options.enumerate && task.members.iter().any(|it| self.is_wanted(it))
    }

    fn serves_proof(&self, _: &Task<'_>) -> bool {
        *self == Self::Brief
    }

    fn run(&self, task: &mut Task<'_>) {
        let effort = task.effort;
        for member in task.members.iter_mut().filter(|it| self.is_wanted(it)) {
            member.runs.sample(inputs::ALL);
            if *self == Self::Brief {
                member.runs.explore(4 * inputs::MUTANTS);
                self.stretch(member, &STRETCHES[..1], steps::TRACING * 2);
                continue;
            }
            let all = steps::SEARCH * effort;
            member.runs.mutate(
                inputs::SEARCHED * effort as u32,
                [10 * steps::SAMPLE, all / 4],
                Purpose::Search,
            );
            self.stretch(member, &STRETCHES, all);
            for input in member.runs.unfinished().into_iter().take(MOST_RESUMED) {
                if self.is_wanted(member) {
                    member.runs.run(
                        input,
                        steps::LONG * effort / MOST_RESUMED as u64,
                        Purpose::Long,
                    );
                }
            }
        }
    }
}

impl Search {
    fn is_wanted(&self, member: &Member<'_>) -> bool {
        !member.wanted(Aim::Correctness).is_empty()
            || *self == Self::Long && !member.wanted(Aim::Termination).is_empty()
    }

    fn stretch(&self, member: &mut Member<'_>, lengths: &[i128], budget: u64) {
        let last = member.runs.steps + budget;
        let Some(base) = member
            .runs
            .admitted
            .iter()
            .max_by_key(|it| it.steps())
            .map(|it| it.input().clone())
        else {
            return;
        };
        for &length in lengths
            .iter()
            .filter(|_| !member.procedure.traits.loop_free)
        {
            for input in member.runs.sampler.stretched(&base, length) {
                let left = last.saturating_sub(member.runs.steps);
                if left == 0 || !self.is_wanted(member) {
                    return;
                }
                // Building the input is work too.
                member.runs.steps += length as u64 / 2;
                if member.runs.run(input, left.min(budget / 2), Purpose::Long) == Ending::Blocked {
                    return;
                }
            }
        }
    }
}
