//! Runs every admitted input, where there are few.

use semaprax_smt::SolverError;

use super::Strategy;
use crate::budget::{inputs, steps};
use crate::task::{Aim, Task};

pub struct Enumerate;

impl Strategy for Enumerate {
    fn name(&self) -> &'static str {
        "every input"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        // After a time-out, what is found this way would depend on the wall clock.
        let gave_up = matches!(
            task.solver.trouble,
            None | Some(SolverError::NotProvisioned(_))
        ) && task.solver.timeouts == 0;
        task.prover.options.enumerate
            && gave_up
            && (task.is_open(Aim::Correctness) || task.is_open(Aim::Termination))
    }

    fn run(&self, task: &mut Task<'_>) {
        for at in 0..task.members.len() {
            let (member, solver) = (&mut task.members[at], task.prover.solver);
            if member.wanted(Aim::Correctness).is_empty()
                && member.wanted(Aim::Termination).is_empty()
            {
                continue;
            }
            let goals = member.goals.iter();
            let outcomes = goals
                .flat_map(|goal| {
                    goal.outcomes(&member.procedure)
                        .into_iter()
                        .chain([crate::task::finishing(goal)])
                })
                .collect();
            let limits = (inputs::ENUMERATED, steps::ENUMERATION * task.effort);
            let step =
                semaprax_vcgen::enumerate(task.ir, member.id, outcomes, limits, &mut |run| {
                    member.runs.steps += run.steps();
                    member.runs.record(run, true);
                    !solver.is_cancelled()
                });
            if let Some(step) = step {
                member
                    .runs
                    .listed
                    .extend(member.goals[0].outcomes(&member.procedure));
                task.add(at, step);
            }
        }
    }
}
