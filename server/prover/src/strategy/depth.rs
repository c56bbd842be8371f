//! A bound on the frames that a recursion takes, and then that no run passes the limit.

use semaprax_vcgen::ir::Expr;
use semaprax_vcgen::{CallRule, Goal, Obligation, Outcome, Plan, Probes};

use super::Strategy;
use crate::solver::{Answer, Stakes};
use crate::task::{Aim, Task};
use crate::{budget, calls};

pub struct Depth;

impl Strategy for Depth {
    fn name(&self) -> &'static str {
        "depth of calls"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        !task.steps.is_empty()
            && task.members.iter().any(|it| {
                it.goals.contains(&Goal::Termination) && !it.settled.contains(&Outcome::TooDeep)
            })
    }

    fn serves_proof(&self, task: &Task<'_>) -> bool {
        !task.is_open(Aim::Correctness)
    }

    fn run(&self, task: &mut Task<'_>) {
        let base = task.plan.clone();
        let bounds = if task
            .members
            .iter()
            .any(|it| it.procedure.traits.frames.is_none())
        {
            bounds(task)
        } else {
            Vec::new()
        };
        let shown = bounds
            .into_iter()
            .find_map(|bound| show(task, &base, bound));
        for (member, mut vc) in shown.into_iter().flatten().enumerate() {
            task.solve_open(member, &mut vc, Aim::Termination);
        }
        // A recursion that constants or narrow ranges end needs no measure.
        let mut unrolled = task.plan.clone();
        for callee in calls::recursive_callees(task.ir, &task.unfolded(&base)) {
            unrolled.rules(&callee.symbol).call = CallRule::Unroll(budget::UNROLLED_CALLS);
        }
        let plans = [task.plan.clone(), unrolled];
        for plan in &plans[..1 + usize::from(plans[0] != plans[1])] {
            for member in 0..task.members.len() {
                let is_due = |it: &Outcome| *it == Outcome::TooDeep || plan != &plans[0];
                let wanted = task.members[member].wanted(Aim::Termination);
                if wanted.iter().any(is_due)
                    && let Ok(mut vc) = task.translate(member, plan, &Probes::new())
                    && task.validate_side_conditions(&mut vc)
                {
                    task.solve_open(member, &mut vc, Aim::Termination);
                }
            }
        }
    }
}

/// Claims the bounds, one for each member, if they can be shown.
fn show(task: &mut Task<'_>, base: &Plan, bounds: Vec<Expr>) -> Option<Vec<semaprax_vcgen::Vc>> {
    let (mut plan, mut vcs) = (base.clone(), Vec::new());
    for (member, bound) in task.members.iter().zip(&bounds) {
        plan.summaries.get_mut(&member.procedure.symbol)?.frames = Some(bound.clone());
    }
    for (member, bound) in bounds.into_iter().enumerate() {
        let mut vc = task.translate(member, &plan, &Probes::new()).ok()?;
        let all = [
            vc.side_conditions(),
            vec![Obligation::Outcome(Outcome::ExceedsFrames(bound))],
        ]
        .concat();
        matches!(
            task.solver.discharge(&mut vc, &all, &[], Stakes::High),
            Answer::Unsat
        )
        .then(|| vcs.push(vc))?;
    }
    task.plan = plan;
    vcs.iter()
        .enumerate()
        .for_each(|(member, vc)| task.keep(member, vc));
    Some(vcs)
}

/// The tightest first.
fn bounds(task: &Task<'_>) -> Vec<Vec<Expr>> {
    let measures: Vec<_> = task
        .members
        .iter()
        .map(|it| &task.plan.summaries[&it.procedure.symbol].decreases)
        .collect();
    let count = task.members.len() as i128;
    // What the cycle calls takes frames on top of its own.
    let callees = task
        .members
        .iter()
        .flat_map(|it| calls::callees(task.ir, &it.procedure));
    let below = callees
        .filter_map(|it| it.traits.frames)
        .max()
        .map_or(0, i128::from);
    if measures.iter().any(|it| it.is_empty()) {
        let constants = if task.is_recursive() || task.runs_too_deep() {
            Vec::new()
        } else {
            vec![8, 64, 200]
        };
        return constants
            .into_iter()
            .map(|most| vec![Expr::Int(most); task.members.len()])
            .collect();
    }
    let natural = |part: &Expr| part.ge(0).select(part, -1);
    let bits = |part: &Expr| {
        (0..65).rev().fold(Expr::Int(66), |more, bits| {
            part.lt(1i128 << bits).select(bits as i128, more)
        })
    };
    let each =
        |bound: &dyn Fn(&[Expr]) -> Expr| measures.iter().map(|it| bound(it)).collect::<Vec<_>>();
    let rank = |parts: &[Expr]| {
        parts
            .get(1)
            .filter(|it| matches!(it, Expr::Int(_)))
            .cloned()
            .unwrap_or(0.into())
    };
    let mut bounds = Vec::new();
    if task
        .members
        .iter()
        .any(|it| task.source(&it.procedure).outline.divides)
    {
        bounds.push(each(&|parts| {
            bits(&parts[0]) * count + rank(parts) + (2 + below)
        }));
        let numbers = |member: &crate::task::Member<'_>| {
            member
                .procedure
                .parameters()
                .filter(|&var| member.procedure.variable(var).ty.range().is_some())
                .map(Expr::Var)
                .collect::<Vec<_>>()
        };
        // As in Euclid's algorithm, each call takes a third off the sum of two numbers, once they are in order.
        if let [member] = &task.members[..]
            && let [a, b] = &numbers(member)[..]
        {
            let limits: Vec<_> = std::iter::successors(Some(2i128), |it| Some(it * 3 / 2))
                .take_while(|it| *it < 1 << 66)
                .collect();
            let sum = a.clone() + b;
            let steps = limits
                .iter()
                .enumerate()
                .rev()
                .fold(Expr::Int(limits.len() as i128), |more, (steps, limit)| {
                    sum.lt(*limit).select(steps as i128, more)
                });
            bounds.extend(
                [(a, b), (b, a)]
                    .map(|(a, b)| vec![steps.clone() + a.lt(b).select(1, 0) + (2 + below)]),
            );
        }
    }
    for extra in [0, 1, 2] {
        bounds.push(each(&|parts| {
            (natural(&parts[0]) + i128::from(extra > 0)) + (extra.max(1) - 1 + below)
        }));
    }
    bounds.extend(
        (count > 1).then(|| each(&|parts| (natural(&parts[0]) + 2) * count + rank(parts) + below)),
    );
    bounds
}
