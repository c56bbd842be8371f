//! Looks for a fault within the first few passes and calls. The unrolling is not validated, so this proves nothing.

use semaprax_vcgen::{CallRule, LoopRule, Obligation, Outcome, Plan, Probes, Vc};

use super::Strategy;
use super::induction::with_bodies;
use crate::budget;
use crate::solve::Found;
use crate::task::{Aim, Task};

const DEPTHS: [u32; 4] = [1, 3, 8, 24];

pub struct Bounded;

impl Strategy for Bounded {
    fn name(&self) -> &'static str {
        "bounded search"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.is_open(Aim::Correctness) && !task.is_loop_free()
    }

    fn serves_proof(&self, _: &Task<'_>) -> bool {
        false
    }

    fn run(&self, task: &mut Task<'_>) {
        for member in 0..task.members.len() {
            seek(task, member, budget::SEARCH_SIZE, &|task| {
                task.members[member].wanted(Aim::Correctness)
            });
        }
    }
}

/// Goes deeper until no outcome is wanted, or the solver gives up.
pub fn seek(
    task: &mut Task<'_>,
    member: usize,
    size: usize,
    wanted: &dyn Fn(&Task<'_>) -> Vec<Outcome>,
) {
    for depth in DEPTHS {
        let mut outcomes = wanted(task);
        if outcomes.is_empty() || task.solver.is_spent() {
            return;
        }
        let Some(mut vc) = translate_within(task, member, depth, size) else {
            return;
        };
        while !outcomes.is_empty() {
            let formulas: Vec<_> = outcomes
                .iter()
                .map(|it| vc.formula(&Obligation::Outcome(it.clone())))
                .collect();
            let any = vc.terms.any_of(formulas.iter().copied());
            match task.find(member, &mut vc, any, &formulas) {
                Found::Nothing => break,
                Found::Unknown => return,
                Found::Input(model, _) => {
                    let (left, count) = (wanted(task), outcomes.len());
                    outcomes = outcomes
                        .into_iter()
                        .zip(formulas)
                        .filter(|it| !model.holds(it.1) && left.contains(&it.0))
                        .map(|it| it.0)
                        .collect();
                    if outcomes.len() == count {
                        break;
                    }
                }
            }
        }
    }
}

/// Runs that go on for longer are left out.
pub fn translate(task: &mut Task<'_>, member: usize, depth: u32) -> Option<Vc> {
    translate_within(task, member, depth, budget::SEARCH_SIZE)
}

fn translate_within(task: &mut Task<'_>, member: usize, depth: u32, size: usize) -> Option<Vc> {
    let size = size * task.effort as usize;
    task.translate_within(member, &cut_off(task, depth), &Probes::new(), size)
        .ok()
}

fn cut_off(task: &Task<'_>, depth: u32) -> Plan {
    let mut plan = with_bodies(task, Plan::default(), |it| {
        it.traits.weight <= budget::HEAVY_CALLEE
    });
    for procedure in task.unfolded(&plan) {
        let rules = plan.rules(&procedure.symbol);
        if procedure.traits.cycle.is_some() {
            rules.call = CallRule::Unroll(1 + depth.min(8));
        }
        let loops = procedure.loops();
        for the_loop in &loops {
            let is_nested = loops
                .iter()
                .any(|it| it.ordinal != the_loop.ordinal && the_loop.scope.contains(&it.index));
            let passes = match task.plan.loop_rule(&procedure.symbol, the_loop.ordinal) {
                Some(&LoopRule::Unroll(passes)) => passes,
                _ if is_nested => depth.min(4),
                _ => depth,
            };
            rules
                .loops
                .insert(the_loop.ordinal, LoopRule::Unroll(passes));
        }
    }
    plan
}
