//! Callers take a large or looping function by its contract, so they are told more of its result.

use semaprax_lang::hir::FunctionKind;
use semaprax_vcgen::Goal;
use semaprax_vcgen::ir::{Expr, Op, Procedure};

use super::Strategy;
use super::induction::{Guesses, adopt, validate};
use crate::budget::{self, inputs};
use crate::candidates::Tier;
use crate::task::Task;

pub struct Lemma;

impl Strategy for Lemma {
    fn name(&self) -> &'static str {
        "facts for callers"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let is_exact = |it: &Procedure| {
            it.ensures.iter().any(|clause| matches!(clause.holds.as_op(), Some((Op::Eq, [Expr::Var(var), _])) if *var == it.result))
        };
        let is_large = |it: &Procedure| {
            !it.traits.loop_free || it.traits.weight > budget::LIGHT_CALLEE && !is_exact(it)
        };
        let is_called = |it: &crate::task::Member<'_>| {
            task.prover.program.function(it.id).kind != FunctionKind::Law
                && it.procedure.name != "main"
        };
        // The solver could not follow the body before, or callers will have to look into it anyway.
        let is_lost = task.is_loop_free()
            && (task.solver.unanswered > 0
                || task
                    .members
                    .iter()
                    .any(|it| it.runs.has_failed() || it.runs.witness(&Goal::Safety).is_none()));
        !task.steps.is_empty()
            && !is_lost
            && task
                .members
                .iter()
                .any(|it| is_large(&it.procedure) && is_called(it) && !it.procedure.traits.has_gap)
    }

    fn run(&self, task: &mut Task<'_>) {
        task.members
            .iter_mut()
            .for_each(|it| it.runs.sample(inputs::ALL / 3));
        let suits = |tier| {
            task.members
                .iter()
                .any(|it| task.source(&it.procedure).suits(tier))
        };
        let tier = if suits(Tier::Sequences) {
            Tier::Sequences
        } else {
            Tier::Basic
        };
        let was_tried = task
            .turns
            .iter()
            .any(|it| it.0.strategy == super::induction::Induction(tier).name());
        // Facts about the result are drawn from the invariants, so those come first.
        if !was_tried
            && let Some(vcs) = validate(
                task,
                task.plan.clone(),
                Guesses {
                    loops: Some(tier),
                    results: None,
                },
            )
        {
            adopt(task, &vcs);
        }
        if task.is_recursive() {
            super::induction::vary_inputs(task);
        }
        let more = if task.is_recursive() {
            &[Tier::Cases, Tier::Nonlinear][..]
        } else {
            &[]
        };
        for &tier in [tier].iter().filter(|_| more.is_empty()).chain(more) {
            task.solver.allowance = task.work(budget::share::LEMMA);
            if let Some(vcs) = validate(
                task,
                task.plan.clone(),
                Guesses {
                    loops: None,
                    results: Some(tier),
                },
            ) {
                adopt(task, &vcs);
            }
        }
    }
}
