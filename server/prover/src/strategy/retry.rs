//! An induction that failed leaves its steps void. What needs no such hypothesis is decided again without it.

use super::Strategy;
use super::induction::{Guesses, validate};
use crate::task::{Aim, Task};

pub struct Retry;

impl Strategy for Retry {
    fn name(&self) -> &'static str {
        "without the induction hypothesis"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.is_recursive()
    }

    fn run(&self, task: &mut Task<'_>) {
        if task.withdraw_unshown() {
            for (member, mut vc) in validate(task, task.plan.clone(), Guesses::NONE)
                .into_iter()
                .flatten()
                .enumerate()
            {
                task.solve_open(member, &mut vc, Aim::Correctness);
            }
        }
    }
}
