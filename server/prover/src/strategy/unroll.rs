//! Loops that were seen to make few passes are written out. The others keep their invariants.

use std::rc::Rc;

use semaprax_vcgen::ir::{Loop, Procedure, Stmt, statements};
use semaprax_vcgen::{LoopRule, Obligation, Plan, Probes, SideCondition};

use super::Strategy;
use super::induction::{Guesses, attempt};
use crate::budget::{self, steps};
use crate::runs::{Passes, Purpose};
use crate::solve::Found;
use crate::solver::Stakes;
use crate::task::{Aim, Task};

/// How often an unrolling that is too short is made longer.
const MOST_EXTENSIONS: usize = 4;

#[derive(PartialEq, Eq)]
pub enum Unroll {
    /// Unrolled products are the dearest queries of all, so they wait for the other strategies.
    Linear,
    /// However long, it may be settled by the ranges of its values alone.
    Any,
}

impl Strategy for Unroll {
    fn name(&self) -> &'static str {
        "unrolling"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.is_open(Aim::Correctness)
            && !task.is_loop_free()
            && (*self == Self::Any || self.plan(task, &[]) != task.plan)
    }

    fn run(&self, task: &mut Task<'_>) {
        let mut given_up = Vec::new();
        if *self == Self::Any {
            task.members
                .iter_mut()
                .for_each(|it| it.runs.finish_first());
        }
        let mut plan = self.plan(task, &given_up);
        for _ in 0..MOST_EXTENSIONS {
            if plan == task.plan || !task.is_open(Aim::Correctness) {
                return;
            }

            let Some(short) = too_short(task, &plan) else {
                return;
            };
            if short.is_empty() {
                let (before, settled) = (task.plan.clone(), task.settled());
                attempt(task, plan, Guesses::NONE);
                // The stages that follow do better with invariants.
                if task.settled() == settled
                    || *self == Self::Linear && task.is_open(Aim::Correctness)
                {
                    task.return_to(before);
                }
                return;
            }
            let longer = self.plan(task, &given_up);
            given_up.extend(short.into_iter().filter(|(function, ordinal)| {
                longer.loop_rule(function, *ordinal) == plan.loop_rule(function, *ordinal)
            }));
            plan = self.plan(task, &given_up);
        }
    }
}
type Name = (semaprax_vcgen::ir::Symbol, u32);

impl Unroll {
    fn plan(&self, task: &Task<'_>, given_up: &[Name]) -> Plan {
        let (mut plan, procedures) = (task.plan.clone(), task.unfolded(&task.plan));
        let is_linear = procedures
            .iter()
            .all(|it| !task.source(it).outline.is_nonlinear);
        let most = |passes: Passes| match self {
            Self::Linear if !is_linear => budget::FEW_PASSES / 2,
            Self::Linear if passes.varies => budget::VARYING_PASSES,
            _ => budget::CONSTANT_PASSES,
        };
        choose(task, &mut plan, &|name, passes| {
            (!given_up.contains(name) && (!passes.varies || is_limited(task, name, passes)))
                .then(|| most(passes))
        });
        plan
    }
}

/// Whether the program says anything that could limit the passes. Else the samples were only short.
fn is_limited(task: &Task<'_>, name: &Name, passes: Passes) -> bool {
    let outlines = task
        .members
        .iter()
        .map(|it| it.procedure.clone())
        .chain(task.ir.procedure(&name.0))
        .map(|it| task.source(&it).outline);
    { outlines }.any(|it| {
        it.divides
            || it.scales
            || it.constants.iter().any(|limit| {
                limit.unsigned_abs() > 1
                    && (u128::from(passes.most / 2)..=budget::CONSTANT_PASSES.into())
                        .contains(&limit.unsigned_abs())
            })
    })
}
/// The loops that may make more passes than the plan says. Running the solver's examples shows how many.
fn too_short(task: &mut Task<'_>, plan: &Plan) -> Option<Vec<Name>> {
    let mut short = Vec::new();
    for member in 0..task.members.len() {
        let mut vc = task.translate(member, plan, &Probes::new()).ok()?;
        for condition in vc.side_conditions() {
            let Obligation::Condition(SideCondition::Unrolling(function, ordinal)) = &condition
            else {
                continue;
            };
            let formula = vc.formula(&condition);
            if vc.terms.size() > budget::LARGE_TRANSLATION * 4 {
                return None;
            }
            if !matches!(
                task.find_with(Stakes::High, member, &mut vc, formula, &[]),
                Found::Nothing
            ) {
                short.push((function.clone(), *ordinal));
                task.members[member].runs.mutate(
                    budget::inputs::NEIGHBOURS,
                    [steps::SAMPLE, steps::TRACING],
                    Purpose::Search,
                );
            }
        }
    }
    (!task.solver.is_spent()).then_some(short)
}

/// Unrolls the loops that always make the same few passes, but for those of which a user says something.
pub fn short_loops(task: &Task<'_>, plan: &mut Plan) {
    let is_new = |(function, ordinal): &Name| task.plan.loop_rule(function, *ordinal).is_none();
    let is_constant = |name: &Name| {
        task.ir
            .procedure(&name.0)
            .is_some_and(|it| task.source(&it).outline.is_counted(name.1))
    };
    choose(task, plan, &|name, passes| {
        (!passes.varies && is_new(name) && is_constant(name)).then_some(budget::FEW_PASSES)
    });
}

/// Inner loops first. `most` limits the passes of a loop times those of the loops within it.
fn choose(task: &Task<'_>, plan: &mut Plan, most: &dyn Fn(&Name, Passes) -> Option<u64>) {
    for procedure in task.unfolded(plan) {
        let (loops, mut sizes) = (procedure.loops(), Vec::<(&Loop, u64)>::new());
        for the_loop in loops.iter().rev() {
            let inner = sizes
                .iter()
                .filter(|it| it.0.scope.contains(&the_loop.index))
                .map(|it| it.1)
                .max()
                .unwrap_or(1);
            let name = (procedure.symbol.clone(), the_loop.ordinal);
            let passes = seen(task, &procedure, the_loop)
                .filter(|it| !it.is_unfinished && the_loop.invariants.is_empty());
            let size = passes.map_or(u64::MAX, |it| it.most.max(1).saturating_mul(inner));
            match passes.filter(|&it| most(&name, it).is_some_and(|most| size <= most)) {
                Some(passes) => {
                    plan.rules(&name.0).loops.insert(
                        name.1,
                        LoopRule::Unroll(passes.most as u32 + u32::from(is_left_early(the_loop))),
                    );
                    sizes.push((the_loop, size));
                }
                // Each copy of it needs its invariants shown.
                None => sizes.push((the_loop, inner.saturating_mul(budget::FEW_PASSES))),
            }
        }
    }
}

/// Runs count the passes that were completed, so such a loop may begin one more.
fn is_left_early(the_loop: &Loop) -> bool {
    statements(&the_loop.body)
        .iter()
        .any(|it| matches!(it, Stmt::Exit(_)))
}

fn seen(task: &Task<'_>, procedure: &Rc<Procedure>, the_loop: &Loop) -> Option<Passes> {
    let key = (task.prover.graph.find(&procedure.symbol)?, the_loop.ordinal);
    task.members
        .iter()
        .filter_map(|it| it.runs.traces.passes.get(&key).copied())
        .max_by_key(|it| it.most)
}
