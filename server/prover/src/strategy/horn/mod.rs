//! Horn clauses with one predicate for each loop. What the solver makes of them is one more guess.

mod clauses;
mod solution;

use semaprax_smt::Term;
use semaprax_vcgen::ir::{Expr, Op, Symbol};
use semaprax_vcgen::{LoopRule, Moment, Obligation, Outcome, Plan, Point, Probes, Vc, Visit};

use self::clauses::{Application, Clauses};
use super::Strategy;
use super::induction::{Guesses, attempt};
use crate::hints::conjuncts;
use crate::task::{Aim, Task};

const MOST_LOOPS: usize = 4;

pub struct Horn;

struct Predicate {
    function: Symbol,
    ordinal: u32,
    columns: Vec<Expr>,
}

impl Strategy for Horn {
    fn name(&self) -> &'static str {
        "Horn clauses"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let procedures = task.unfolded(&task.plan);
        let loops: usize = procedures.iter().map(|it| it.loops().len()).sum();
        let is_arithmetic = procedures
            .iter()
            .map(|it| task.source(it).outline)
            .all(|it| !it.is_nonlinear && !it.stores);
        task.members.len() == 1
            && !task.is_recursive()
            && (1..=MOST_LOOPS).contains(&loops)
            && is_arithmetic
            && !clauses_open(task).is_empty()
    }

    fn run(&self, task: &mut Task<'_>) {
        let predicates = predicates(task);
        let Some(text) =
            encode(task, &predicates).and_then(|clauses| task.solver.solve_horn(&clauses))
        else {
            return;
        };
        let mut plan = task.plan.clone();
        for (at, predicate) in predicates.iter().enumerate() {
            let found = solution::definition(&text, &format!("P{at}"), &predicate.columns);
            extend(&mut plan, predicate, found.iter().flat_map(conjuncts));
        }
        if plan != task.plan {
            attempt(task, plan, Guesses::NONE);
        }
    }
}

/// An overflow that is real but late would leave the clauses with no solution, so only `ensures` clauses count.
fn clauses_open(task: &Task<'_>) -> Vec<Outcome> {
    task.members[0]
        .wanted(Aim::Correctness)
        .into_iter()
        .filter(|it| matches!(it, Outcome::ClauseFalse(_)))
        .collect()
}

fn predicates(task: &Task<'_>) -> Vec<Predicate> {
    let mut predicates = Vec::new();
    for procedure in task.unfolded(&task.plan) {
        let is_summarised = |ordinal| {
            matches!(
                task.plan.loop_rule(&procedure.symbol, ordinal),
                Some(LoopRule::Invariant { .. })
            )
        };
        for the_loop in procedure
            .loops()
            .into_iter()
            .filter(|it| is_summarised(it.ordinal))
        {
            predicates.push(Predicate {
                function: procedure.symbol.clone(),
                ordinal: the_loop.ordinal,
                columns: task.source(&procedure).numbers_at(the_loop),
            });
        }
    }
    predicates
}

fn extend(plan: &mut Plan, predicate: &Predicate, facts: impl Iterator<Item = Expr>) {
    if let Some(LoopRule::Invariant { holds, .. }) = plan
        .rules(&predicate.function)
        .loops
        .get_mut(&predicate.ordinal)
    {
        holds.extend(facts.filter(|it| *it != true.into()));
    }
}

/// Each loop assumes a flag of its own, which tells the paths that go through it from the others.
fn encode(task: &mut Task<'_>, predicates: &[Predicate]) -> Option<String> {
    let (mut plan, mut probes) = (task.plan.clone(), Probes::new());
    for (at, predicate) in predicates.iter().enumerate() {
        let flag = Op::Unknown(format!("loop {at}").into(), 0, 1)
            .of([])
            .equals(1);
        extend(&mut plan, predicate, [flag.clone()].into_iter());
        probes.insert(
            (predicate.function.clone(), Point::Loop(predicate.ordinal)),
            [&[flag], &predicate.columns[..]].concat(),
        );
    }
    let mut vc: Vc = task.translate(0, &plan, &probes).ok()?;
    let applied = |visit: &Visit| -> Option<(Term, Application)> {
        let at = predicates.iter().position(|it| {
            it.function == visit.function && Point::Loop(it.ordinal) == visit.point
        })?;
        Some((
            visit.values[0]?,
            (
                at,
                visit.values[1..].iter().copied().collect::<Option<_>>()?,
            ),
        ))
    };
    let (heads, arrivals): (Vec<_>, Vec<_>) =
        vc.visits().iter().partition(|it| it.moment == Moment::Head);
    let mut heads = heads
        .into_iter()
        .map(|it| Some((it.reach, applied(it)?)))
        .collect::<Option<Vec<_>>>()?;
    let entered = |at: usize| {
        arrivals
            .iter()
            .position(|it| applied(it).is_some_and(|it| it.1.0 == at))
    };
    heads.sort_by_key(|it| entered(it.1.1.0));
    let mut targets = arrivals
        .iter()
        .map(|it| Some((it.reach, Some(applied(it)?.1))))
        .collect::<Option<Vec<_>>>()?;
    targets.extend(
        clauses_open(task)
            .into_iter()
            .map(|it| (vc.formula(&Obligation::Outcome(it)), None)),
    );
    let mut clauses = Clauses::new(predicates.iter().map(|it| it.columns.len()));
    for (formula, conclusion) in &targets {
        let support = vc.terms.support(&[*formula]);
        // The path's last loop is the one before `passed`, or there is none.
        for passed in
            (0..=heads.len()).filter(|&it| it == 0 || support.contains(&heads[it - 1].1.0))
        {
            let avoided: Vec<_> = heads[passed..]
                .iter()
                .map(|it| vc.terms.not(it.1.0))
                .collect();
            let last = passed.checked_sub(1).map(|it| &heads[it]);
            let body = vc.terms.all_of(
                avoided
                    .into_iter()
                    .chain(last.map(|it| it.0))
                    .chain([*formula]),
            );
            clauses.add(&vc.terms, last.map(|it| &it.1.1), body, conclusion.as_ref());
        }
    }
    Some(clauses.text)
}
