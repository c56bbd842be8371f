//! Measures for loops and recursion. Each is fitted to the steps that are known, and a step that the
//! solver finds against it is added to those.

use std::collections::BTreeMap;

use semaprax_lang::interp::Cause;
use semaprax_smt::Term;
use semaprax_vcgen::ir::{Op, Procedure, Stmt, Symbol, statements};
use semaprax_vcgen::{
    Lemmas, LoopRule, Model, Moment, Obligation, Outcome, Plan, Point, Probes, Step, Vc, Visit,
};

use super::Strategy;
use super::induction::{Guesses, validate, with_bodies};
use crate::budget;
use crate::candidates::{Measures, Row, Tier};
use crate::hints::{has_op, is_nonlinear};
use crate::report::{HintFault, RejectedHint, Site};
use crate::solve::Found;
use crate::solver::{Answer, Stakes};
use crate::task::{Doubt, Task};

/// Of so many places, those that need no better measure are ruled out first, a part at a time.
const MOST_AT_ONCE: usize = 40;

pub struct Ranking;

/// The measures of each loop, and of the call cycle under the first member's start.
struct Fits(BTreeMap<(Symbol, Point), Measures>);

impl Strategy for Ranking {
    fn name(&self) -> &'static str {
        "measures"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        !task.steps.is_empty()
            && task
                .members
                .iter()
                .any(|it| !diverging(task, it).is_empty())
    }

    fn run(&self, task: &mut Task<'_>) {
        let prover = task.prover;
        let may_hang = |it: &Procedure| {
            !it.traits.always_ends() && !prover.of(&it.symbol).is_some_and(|it| it.summary().ends)
        };
        let mut plan = with_bodies(task, task.plan.clone(), |it| {
            may_hang(it) && it.traits.cycle.is_none() && it.traits.weight <= budget::FALLIBLE_CALLEE
        });
        plan.ignores_overflow = may_overflow_in_loop(task, &plan);
        // Facts about items and products make each query dear, and a measure seldom needs them.
        for rule in plan
            .functions
            .values_mut()
            .flat_map(|it| it.loops.values_mut())
        {
            if let LoopRule::Invariant { holds, .. } = rule {
                let all = holds.len();
                holds.retain(|it| {
                    it.is_plain()
                        && !is_nonlinear(it)
                        && !has_op(it, |op| matches!(op, Op::Sum(_) | Op::Item))
                });
                plan.ignores_overflow |= holds.len() < all;
            }
        }
        task.ending_plan = Some(plan.clone());
        let first = (plan != task.plan).then_some(Tier::Basic);
        let mut last = None;
        for tier in [
            first,
            Some(Tier::Cases),
            Some(Tier::Sequences),
            Some(Tier::Products),
        ] {
            let is_suited = tier.is_none_or(|tier| {
                task.unfolded(&plan)
                    .iter()
                    .any(|it| task.source(it).suits(tier))
            });
            if task.solver.is_spent() || !is_suited {
                continue;
            }
            if let Some(tier) = tier {
                let guesses = Guesses {
                    loops: Some(tier),
                    results: None,
                };
                let Some(vcs) = validate(task, plan.clone(), guesses) else {
                    continue;
                };
                plan = vcs[0].plan().clone();
            }
            if last.as_ref() != Some(&plan) {
                rank(task, plan.clone(), last.is_none());
                last = Some(plan.clone());
            }
            if !self.applies(task) {
                break;
            }
        }
        task.withdraw_unshown();
    }
}

/// A function that hangs on no input is worth knowing of even if it can run too deep.
fn diverging(task: &Task<'_>, member: &crate::task::Member<'_>) -> Vec<Outcome> {
    let all = if member.goals.contains(&semaprax_vcgen::Goal::Termination) {
        semaprax_vcgen::Goal::Termination.outcomes(&member.procedure)
    } else {
        Vec::new()
    };
    let is_hopeless = |it: &Outcome| {
        matches!(it, Outcome::Diverges(_))
            && (member.runs.hit(it).is_some() || member.doubts.get(it) == Some(&Doubt::Unchecked))
    };
    if all.iter().any(is_hopeless) || task.solver.trouble.is_some() {
        return Vec::new();
    }
    all.into_iter()
        .filter(|it| matches!(it, Outcome::Diverges(_)) && !member.settled.contains(it))
        .collect()
}

fn may_overflow_in_loop(task: &Task<'_>, plan: &Plan) -> bool {
    task.unfolded(plan).iter().any(|procedure| {
        let member = task
            .members
            .iter()
            .find(|it| it.procedure.symbol == procedure.symbol);
        let is_by_unrolling = |site| {
            task.steps
                .iter()
                .map(Step::reasoning)
                .find(|it| {
                    it.function == procedure.symbol && it.outcomes.contains(&Outcome::Fails(site))
                })
                .is_some_and(|it| {
                    it.plan.functions.values().any(|rules| {
                        rules
                            .loops
                            .values()
                            .any(|rule| matches!(rule, LoopRule::Unroll(_)))
                    }) && it.plan.functions != plan.functions
                })
        };
        let is_open = |site| {
            member.map_or(
                task.members
                    .iter()
                    .any(|it| !it.is_settled(&semaprax_vcgen::Goal::Safety)),
                |it| !it.settled.contains(&Outcome::Fails(site)) || is_by_unrolling(site),
            )
        };
        let loops = procedure.loops().into_iter().filter(|it| !it.is_bounded);
        loops
            .flat_map(|it| [statements(&it.test), statements(&it.body)].concat())
            .any(|stmt| match *stmt {
                Stmt::Check {
                    site,
                    cause:
                        Cause::AddOverflow
                        | Cause::SubOverflow
                        | Cause::MulOverflow
                        | Cause::NegOverflow,
                    ..
                }
                | Stmt::Call { site, .. } => is_open(site),
                _ => false,
            })
    })
}

fn rank(task: &mut Task<'_>, mut plan: Plan, is_first: bool) {
    let mut fits = Fits::new(task, &plan);
    let probes = fits.probes(task);
    let mut given_up: Vec<Vec<Outcome>> = vec![Vec::new(); task.members.len()];
    'rounds: for _ in 0..budget::MEASURE_ROUNDS {
        fits.write(task, &mut plan);
        let mut vcs = Vec::new();
        for member in 0..task.members.len() {
            let Ok(mut vc) = task.translate(member, &plan, &probes) else {
                return;
            };
            // The measure of a cycle is one claim, so its steps are kept only together.
            let all = semaprax_vcgen::Goal::Termination.outcomes(&task.members[member].procedure);
            let is_wanted = |it: &Outcome| {
                *it != Outcome::TooDeep
                    && (task.is_recursive() || !task.members[member].settled.contains(it))
            };
            let mut open: Vec<_> = all
                .into_iter()
                .filter(|it| is_wanted(it) && !given_up[member].contains(it))
                .collect();
            if open.len() > MOST_AT_ONCE {
                let parts: Vec<_> = open
                    .chunks(MOST_AT_ONCE.max(open.len() / budget::MOST_BATCHES))
                    .map(<[_]>::to_vec)
                    .collect();
                let mut is_open = |part: &Vec<Outcome>| {
                    let obligations: Vec<_> =
                        part.iter().cloned().map(Obligation::Outcome).collect();
                    !matches!(
                        task.solver
                            .discharge(&mut vc, &obligations, &[], Stakes::Low),
                        Answer::Unsat
                    )
                };
                open = parts
                    .into_iter()
                    .filter(|it| is_open(it))
                    .flatten()
                    .collect();
            }
            loop {
                let obligations: Vec<_> = open.iter().cloned().map(Obligation::Outcome).collect();
                let formulas: Vec<_> = obligations.iter().map(|it| vc.formula(it)).collect();
                let states: Vec<Term> = vc
                    .visits()
                    .iter()
                    .filter(|_| !open.is_empty())
                    .flat_map(|it| it.values.iter().flatten().copied().chain([it.reach]))
                    .collect();
                let answer = task.solver.discharge(
                    &mut vc,
                    &obligations,
                    &[&formulas[..], &states].concat(),
                    Stakes::High,
                );
                let is_hit = |formula: Term| match &answer {
                    Answer::Sat(model) => model.holds(formula),
                    _ => !vc.terms.is_false(formula),
                };
                let hit: Vec<_> = open
                    .iter()
                    .zip(formulas)
                    .filter(|it| is_hit(it.1))
                    .map(|it| it.0.clone())
                    .collect();
                match &answer {
                    Answer::Unsat => break,
                    Answer::Sat(model) if fits.learn(task, &vc, model) => continue 'rounds,
                    _ if hit.is_empty() => return,
                    _ => {}
                }
                open.retain(|it| !hit.contains(it));
                for outcome in hit {
                    let doubt = if task.members[member].is_at_gap(task.ir, &outcome) {
                        Doubt::Unchecked
                    } else {
                        Doubt::Spurious
                    };
                    task.members[member].doubts.insert(outcome.clone(), doubt);
                    given_up[member].push(outcome);
                }
            }
            vcs.push(vc);
        }
        for (member, vc) in vcs.iter_mut().enumerate() {
            if task.validate_side_conditions(vc) {
                task.keep(member, vc);
            }
            if is_first && !given_up[member].is_empty() {
                seek_hang(task, member, vc);
            }
        }
        break;
    }
    for (symbol, summary) in &mut task.plan.summaries {
        (summary.ends, summary.decreases) = (true, plan.summaries[symbol].decreases.clone());
    }
    fits.report(task);
    task.ending_plan = Some(plan);
}

/// A pass that changes nothing that decides the path.
fn seek_hang(task: &mut Task<'_>, member: usize, vc: &mut Vc) {
    let mut stalls = Vec::new();
    for (before, after) in steps(vc) {
        let columns = before
            .values
            .iter()
            .zip(after.values.iter())
            .filter_map(|(a, b)| a.zip(*b));
        let same: Vec<_> = columns
            .map(|(a, b)| vc.terms.eq(a, b))
            .chain([after.reach])
            .collect();
        stalls.push(vc.terms.all_of(same));
    }
    let any = vc.terms.any_of(stalls);
    if let Found::Nothing = task.find_small(member, vc, any) {
        task.find(member, vc, any, &[]);
    }
    // The loop's state is not tied to the input there, as it is within the first passes.
    for depth in [2, 5] {
        let Ok(mut vc) = task.translate(
            member,
            &super::bounded::cut_off(task, depth),
            &Probes::new(),
        ) else {
            return;
        };
        let longer: Vec<_> = vc
            .side_conditions()
            .iter()
            .map(|it| vc.formula(it))
            .collect();
        let any = vc.terms.any_of(longer);
        if !diverging(task, &task.members[member]).is_empty() {
            task.find_small(member, &mut vc, any);
        }
    }
}

/// Each pass of a loop, and each call within the cycle, with the state that it starts from.
fn steps(vc: &Vc) -> Vec<(Visit, Visit)> {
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
    fn new(task: &Task<'_>, plan: &Plan) -> Self {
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

    fn probes(&self, task: &Task<'_>) -> Probes {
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

    fn write(&self, task: &Task<'_>, plan: &mut Plan) {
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
    fn learn(&mut self, task: &Task<'_>, vc: &Vc, model: &Model) -> bool {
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

    fn report(&self, task: &mut Task<'_>) {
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
