//! Code with no `requires` often fails only on numbers near the limits of their types. Callers take a
//! looping function by its contract, so they are told that smaller numbers are safe.

use semaprax_lang::hir::FunctionKind;
use semaprax_vcgen::ir::Expr;
use semaprax_vcgen::{Goal, Lemmas, Outcome};

use super::{MODERATE, Strategy, run_within};
use crate::budget::FEW_UNANSWERED;
use crate::calls;
use crate::hints::parts;
use crate::inputs::{Slot, SlotKind};
use crate::runs::Runs;
use crate::task::{Aim, Task};

/// The first bound leaves room for sums, and the second for a product.
const BOUNDS: [i128; 2] = [1 << 56, 1 << 28];
/// A caller's bound is lower by this factor, so that it can pass on more than it was given.
const HEADROOM: i128 = 4;
const MOST_TRIALS: usize = 3;

pub struct Moderate;

impl Strategy for Moderate {
    fn name(&self) -> &'static str {
        "safe inputs for callers"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let [member] = &task.members[..] else {
            return false;
        };
        let traits = &member.procedure.traits;
        !traits.loop_free
            && traits.cycle.is_none()
            && !traits.has_gap
            && !traits.depends_on_world
            && task.prover.program.function(member.id).kind != FunctionKind::Law
            && task.solver.unanswered <= FEW_UNANSWERED
            && member.runs.has_failed()
    }

    fn serves_proof(&self, _: &Task<'_>) -> bool {
        false
    }

    fn run(&self, task: &mut Task<'_>) {
        let (prover, id, most) = (task.prover, task.members[0].id, below_callees(task));
        let mut slots = Slot::all(task.ir, id);
        slots.retain(|it| it.kind == SlotKind::Number);
        let (mut faults, mut bounds_all) = (faults_of(&task.members[0].runs, &slots), false);
        for _ in 0..MOST_TRIALS {
            let Some(condition) = excluding(&faults, &slots, most, bounds_all) else {
                return;
            };
            let reports = |id| (prover.reports)(id);
            let mut trial = Task::new(
                prover.with_reports(&reports),
                task.ir,
                &[id],
                Some(condition.clone()),
            );
            trial.plan.functions.clone_from(&task.plan.functions);
            (trial.plan.given, trial.proof_only) = (Some(condition.clone()), true);
            let is_wanted = |it: &Goal| matches!(it, Goal::Safety | Goal::Postcondition(_));
            trial.members[0].goals.retain(is_wanted);
            run_within(&mut trial, MODERATE, task.solver.allowance);
            task.solver.absorb(&trial.solver);
            if trial.is_refuted() {
                trial.members[0].runs.shrink();
                faults.extend(faults_of(&trial.members[0].runs, &slots));
            } else if !trial.is_open(Aim::Correctness) {
                let symbol = task.members[0].procedure.symbol.clone();
                task.plan.summaries.entry(symbol).or_default().safe_if = Some(condition);
                return trial.steps.into_iter().for_each(|step| task.add(0, step));
            } else if excluding(&faults, &slots, most, true) == Some(condition) {
                return;
            } else {
                bounds_all = true;
            }
        }
    }
}

/// For each input that is known to go wrong, the magnitude of each slot.
fn faults_of(runs: &Runs<'_>, slots: &[Slot]) -> Vec<Vec<i128>> {
    let is_fault = |it: &Outcome| matches!(it, Outcome::Fails(_) | Outcome::ClauseFalse(_));
    let faults = runs.found.iter().filter(|it| is_fault(&it.0.outcome));
    let each = faults.map(|(_, run)| {
        let magnitude = |slot: &Slot| slot.get(&run.input().args).map_or(0, i128::abs);
        slots.iter().map(magnitude).collect()
    });
    each.collect()
}

/// The widest bound that keeps the faults out. They are shrunk, so a slot that is large in none of them
/// may need no bound.
fn excluding(faults: &[Vec<i128>], slots: &[Slot], most: i128, bounds_all: bool) -> Option<Expr> {
    let keeps_out = |bound: &i128| faults.iter().all(|it| it.iter().any(|size| size > bound));
    let bound = BOUNDS.map(|it| it.min(most)).into_iter().find(keeps_out)?;
    let is_bounded = |at: &usize| bounds_all || faults.iter().any(|it| it[*at] > bound);
    let limits = (0..slots.len()).filter(is_bounded).flat_map(|at| {
        let Slot { place, range, .. } = &slots[at];
        [
            (range.0 < -bound).then(|| place.ge(-bound)),
            (range.1 > bound).then(|| place.le(bound)),
        ]
    });
    limits.flatten().reduce(|a, b| a & b)
}

fn below_callees(task: &Task<'_>) -> i128 {
    let callers = task.unfolded(&task.plan);
    let callees = callers.iter().flat_map(|it| calls::callees(task.ir, it));
    let conditions =
        callees.filter_map(|it| task.prover.of(&it.symbol)?.summary().safe_if.as_ref());
    let bounds = conditions.flat_map(|it| parts(it, |part| matches!(part, Expr::Int(_))));
    let each = bounds.filter_map(|it| match it {
        Expr::Int(bound) => Some(bound.abs() / HEADROOM),
        _ => None,
    });
    each.min().unwrap_or(i128::MAX)
}
