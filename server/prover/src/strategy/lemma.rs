//! Callers take a large or looping function by its contract, so they are told more of its result.

use semaprax_lang::hir::FunctionKind;
use semaprax_vcgen::ir::{Expr, Op, Procedure, Type};
use semaprax_vcgen::{Goal, Obligation, Outcome, Point, Probes};

use super::Strategy;
use super::induction::{Guesses, adopt, validate};
use crate::budget::{self, inputs};
use crate::candidates::Tier;
use crate::hints::places;
use crate::solver::{Answer, Stakes};
use crate::task::{Member, Task};

#[derive(PartialEq, Eq)]
pub enum Lemma {
    /// A recursion calls itself, so its measure may need these facts.
    OfCycle,
    OfOthers,
}

impl Strategy for Lemma {
    fn name(&self) -> &'static str {
        "facts for callers"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let is_exact = |it: &Procedure| {
            it.ensures.iter().any(|clause| matches!(clause.holds.as_op(), Some((Op::Eq, [Expr::Var(var), _])) if *var == it.result))
        };
        let is_large = |it: &Procedure| {
            it.traits.cycle.is_some()
                || (!it.traits.loop_free || it.traits.weight > budget::LIGHT_CALLEE)
                    && !is_exact(it)
        };
        let is_called = |it: &Member<'_>| {
            task.prover.program.function(it.id).kind != FunctionKind::Law
                && it.procedure.name != "main"
        };

        !task.steps.is_empty()
            && task.is_recursive() == (*self == Self::OfCycle)
            && task
                .members
                .iter()
                .any(|it| is_large(&it.procedure) && is_called(it) && !it.procedure.traits.has_gap)
    }

    fn serves_proof(&self, _: &Task<'_>) -> bool {
        *self == Self::OfCycle
    }

    fn run(&self, task: &mut Task<'_>) {
        if task.members.len() == 1 && !task.is_recursive() {
            claim_ranges(task, 0);
        }
        // The solver could not follow the body before, or callers will have to look into it anyway.
        let is_lost =
            |it: &Member<'_>| it.runs.has_failed() || it.runs.witness(&Goal::Safety).is_none();
        if task.is_loop_free() && (task.solver.unanswered > 0 || task.members.iter().any(is_lost)) {
            return;
        }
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

/// What the ranges of its terms say of each part of the result. No run need reach such a bound, and no search could find it.
fn claim_ranges(task: &mut Task<'_>, member: usize) -> Option<()> {
    let (procedure, mut plan) = (task.members[member].procedure.clone(), task.plan.clone());
    let parts = places(procedure.result, &procedure.variable(procedure.result).ty);
    let (parts, limits): (Vec<_>, Vec<_>) = parts
        .into_iter()
        .filter(|it| !matches!(it.ty, Type::Float))
        .filter_map(|it| Some((it.expr, it.ty.range()?.bounds()?)))
        .unzip();
    let probes = Probes::from([((procedure.symbol.clone(), Point::Return), parts.clone())]);
    let vc = (!parts.is_empty()).then(|| task.translate(member, &plan, &probes).ok())??;
    let mut facts = Vec::new();
    for ((part, (least, most)), term) in parts
        .iter()
        .zip(limits)
        .zip(vc.visits().last()?.values.iter())
    {
        let range = vc.terms.range((*term)?);
        facts.extend(range.low().filter(|&it| it > least).map(|it| part.ge(it)));
        facts.extend(range.high().filter(|&it| it < most).map(|it| part.le(it)));
    }
    let claims: Vec<_> = facts
        .iter()
        .map(|it| Obligation::Outcome(Outcome::FactFalse(it.clone())))
        .collect();
    plan.summaries
        .get_mut(&procedure.symbol)
        .filter(|_| !facts.is_empty())?
        .facts
        .extend(facts);
    let mut vc = task.translate(member, &plan, &Probes::new()).ok()?;
    let is_shown = matches!(
        task.solver.discharge(&mut vc, &claims, &[], Stakes::Least),
        Answer::Unsat
    ) && task.validate_side_conditions(&mut vc);
    is_shown.then(|| adopt(task, &[vc]))
}
