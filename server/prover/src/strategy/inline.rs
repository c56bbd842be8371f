//! Callees by their bodies, where their contracts and lemmas say too little.

use semaprax_vcgen::{CallRule, Plan};

use super::Strategy;
use super::induction::{Guesses, attempt, with_bodies};
use super::unroll::{Unroll, short_loops};
use crate::candidates::Tier;
use crate::task::{Aim, Member, Task};
use crate::{budget, calls};

/// How deep a recursion is written out. Only constants and narrow ranges end one.
const DEPTHS: [u32; 2] = [24, 256];

pub struct Inline;

impl Strategy for Inline {
    fn name(&self) -> &'static str {
        "callees by their bodies"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let has_calls = |it: &Member<'_>| !calls::callees(task.ir, &it.procedure).is_empty();
        task.is_open(Aim::Correctness) && task.members.iter().any(has_calls)
    }

    fn run(&self, task: &mut Task<'_>) {
        for mut plan in plans(task) {
            if !task.is_open(Aim::Correctness) || task.solver.is_spent() {
                break;
            }
            plan.summaries.clone_from(&task.plan.summaries);
            short_loops(task, &mut plan);
            let before = task.plan.clone();
            let is_recursion_unfolded = task.unfolded(&plan).iter().any(|it| {
                it.traits.cycle.is_some() && plan.call_rule(&it.symbol) != CallRule::Contract
            });
            let has_new_loops = task.unfolded(&plan).iter().any(|it| {
                it.loops()
                    .iter()
                    .any(|own| plan.loop_rule(&it.symbol, own.ordinal).is_none())
            });
            let guesses = if has_new_loops {
                Guesses {
                    loops: Some(Tier::Sequences),
                    results: None,
                }
            } else {
                Guesses::NONE
            };
            let is_valid = attempt(task, plan, guesses);
            // An unfolded recursion makes every later query dearer.
            if is_valid && is_recursion_unfolded {
                task.return_to(before);
            } else if is_valid && has_new_loops && Unroll::Linear.applies(task) {
                Unroll::Linear.run(task);
            }
        }
    }
}

/// From the smallest to the largest.
fn plans(task: &Task<'_>) -> Vec<Plan> {
    let fits = |weight| weight <= budget::HEAVY_CALLEE * task.effort;
    let loop_free = with_bodies(task, task.plan.clone(), |it| {
        it.traits.loop_free && fits(it.traits.weight)
    });
    let looping = with_bodies(task, loop_free.clone(), |it| {
        it.traits.cycle.is_none() && it.traits.weight <= budget::FALLIBLE_CALLEE * task.effort
    });
    let mut plans = vec![task.plan.clone(), loop_free, looping.clone()];
    let recursive = calls::recursive_callees(task.ir, &task.unfolded(&looping));
    let once = CallRule::Inline(1 + u32::from(task.is_recursive()));
    let depths = DEPTHS.into_iter().filter(|_| !task.runs_too_deep());
    for rule in [once].into_iter().chain(depths.map(CallRule::Unroll)) {
        let mut plan = looping.clone();
        recursive
            .iter()
            .for_each(|it| plan.rules(&it.symbol).call = rule);
        plans.push(with_bodies(task, plan, |it| {
            it.traits.loop_free && it.traits.weight <= budget::FALLIBLE_CALLEE
        }));
    }
    plans.dedup();
    plans.split_off(1)
}
