//! The measures on trial, and how they go into a plan and learn from a model.

use std::collections::BTreeMap;

use semaprax_vcgen::ir::Symbol;
use semaprax_vcgen::{LoopRule, Model, Moment, Outcome, Plan, Point, Probes, Vc, Visit};

use crate::candidates::{Measures, Row};
use crate::report::{HintFault, RejectedHint, Site};
use crate::task::Task;

/// The measures of each loop, and of the call cycle under the first member's start.
pub struct Fits(BTreeMap<(Symbol, Point), Measures>);

/// Each pass of a loop, and each call within the cycle, with the state that it starts from.
pub fn steps(vc: &Vc) -> Vec<(Visit, Visit)> {
    let visits = vc.visits();
    let nexts = visits
        .iter()
        .enumerate()
        .filter(|it| it.1.moment == Moment::Next);
    let starts = |next: &Visit, it: &Visit| {
        it.moment == Moment::Head
            && it.point == next.point
            && (it.function == next.function || it.point == Point::Start)
    };
    nexts
        .filter_map(|(at, next)| {
            Some((
                visits[..at].iter().rfind(|it| starts(next, it))?.clone(),
                next.clone(),
            ))
        })
        .collect()
}

impl Fits {
    pub fn new(task: &Task<'_>, plan: &Plan) -> Self {
        let mut fits = BTreeMap::new();
        for procedure in task.unfolded(plan) {
            for the_loop in procedure.loops().into_iter().filter(|it| !it.is_bounded) {
                let point = Point::Loop(the_loop.ordinal);
                if let Some(LoopRule::Invariant { holds, .. }) =
                    plan.loop_rule(&procedure.symbol, the_loop.ordinal)
                {
                    let measures = task.source(&procedure).measures_of_loop(
                        the_loop,
                        holds,
                        &task.states(&procedure, point),
                    );
                    fits.insert((procedure.symbol.clone(), point), measures);
                }
            }
        }
        if task.is_recursive() {
            let sources: Vec<_> = task
                .members
                .iter()
                .map(|it| task.source(&it.procedure))
                .collect();
            fits.insert(
                (task.members[0].procedure.symbol.clone(), Point::Start),
                Measures::of_cycle(&sources),
            );
        }
        Self(fits)
    }

    pub fn probes(&self, task: &Task<'_>) -> Probes {
        let each = self
            .0
            .iter()
            .flat_map(|((function, point), measures)| match point {
                Point::Start => task
                    .members
                    .iter()
                    .enumerate()
                    .map(|(at, it)| ((it.procedure.symbol.clone(), *point), measures.probes(at)))
                    .collect(),
                _ => vec![((function.clone(), *point), measures.probes(0))],
            });
        each.collect()
    }

    pub fn write(&self, task: &Task<'_>, plan: &mut Plan) {
        for (at, member) in task.members.iter().enumerate() {
            let cycle = self
                .0
                .get(&(task.members[0].procedure.symbol.clone(), Point::Start));
            let summary = plan
                .summaries
                .entry(member.procedure.symbol.clone())
                .or_default();
            (summary.ends, summary.decreases) =
                (true, cycle.map_or(Vec::new(), |it| it.measure(at)));
        }
        for ((function, point), measures) in &self.0 {
            if let Point::Loop(ordinal) = point
                && let Some(LoopRule::Invariant { decreases, .. }) =
                    plan.rules(function).loops.get_mut(ordinal)
            {
                *decreases = measures.measure(0);
            }
        }
    }

    /// Whether the model's steps gave another measure to try.
    pub fn learn(&mut self, task: &Task<'_>, vc: &Vc, model: &Model) -> bool {
        let row = |visit: &Visit| -> Row {
            visit
                .values
                .iter()
                .map(|term| model.value((*term)?))
                .collect()
        };
        let mut is_changed = false;
        for (before, after) in steps(vc).into_iter().filter(|it| model.holds(it.1.reach)) {
            let function = if after.point == Point::Start {
                &task.members[0].procedure.symbol
            } else {
                &after.function
            };
            if let Some(measures) = self.0.get_mut(&(function.clone(), after.point)) {
                is_changed |= measures.add(row(&before), row(&after));
            }
        }
        is_changed
    }

    pub fn report(&self, task: &mut Task<'_>) {
        task.rejected
            .retain(|it| it.fault != HintFault::DoesNotFall);
        for (at, member) in task.members.iter_mut().enumerate() {
            let (symbol, function) = (
                &member.procedure.symbol,
                task.prover.program.function(member.id),
            );
            member.tried.clear();
            for ((_, point), measures) in self
                .0
                .iter()
                .filter(|((function, point), _)| function == symbol || *point == Point::Start)
            {
                let own = member
                    .procedure
                    .loops()
                    .into_iter()
                    .find(|it| Point::Loop(it.ordinal) == *point);
                if own.is_none_or(|it| !member.settled.contains(&Outcome::Diverges(it.site))) {
                    member
                        .tried
                        .extend(measures.tried(if own.is_some() { 0 } else { at }));
                }
                let written = match own.map(|it| {
                    &function
                        .expr(member.procedure.sites[it.site as usize].expr)
                        .kind
                }) {
                    Some(semaprax_lang::hir::ExprKind::Loop(source)) => source.decreases.first(),
                    _ => function.decreases.first(),
                };
                let rejected = |expr: &semaprax_lang::hir::ExprId| RejectedHint {
                    site: Site {
                        function: symbol.clone(),
                        expr: expr.0,
                    },
                    fault: HintFault::DoesNotFall,
                    values: Vec::new(),
                };
                task.rejected.extend(
                    written
                        .filter(|_| measures.is_written_refuted())
                        .map(rejected),
                );
            }
        }
    }
}
