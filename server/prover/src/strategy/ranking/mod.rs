//! Measures for loops and recursion. Each is fitted to the steps that are known, and a step that the
//! solver finds against it is added to those.

mod fits;

use semaprax_lang::interp::Cause;
use semaprax_smt::Term;
use semaprax_vcgen::ir::{Procedure, Stmt, statements};
use semaprax_vcgen::{Goal, Lemmas, LoopRule, Obligation, Outcome, Plan, Step, Vc};

use self::fits::{Fits, steps};
use super::Strategy;
use super::induction::{Guesses, keep_linear, validate, with_bodies};
use crate::candidates::Tier;
use crate::solve::Found;
use crate::solver::{Answer, Stakes};
use crate::task::{Aim, Doubt, Member, Task};
use crate::{budget, calls};

/// Of so many places, those that need no better measure are ruled out first, a part at a time.
const MOST_AT_ONCE: usize = 40;

pub struct Ranking;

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

    fn serves_proof(&self, task: &Task<'_>) -> bool {
        !task.is_open(Aim::Correctness)
    }

    fn run(&self, task: &mut Task<'_>) {
        let prover = task.prover;
        let may_hang = |it: &Procedure| {
            !it.traits.always_ends() && !prover.of(&it.symbol).is_some_and(|it| it.summary().ends)
        };
        // Its own callees stay out of the translation if they are known to end.
        let is_light = |it: &Procedure| {
            it.traits.weight <= budget::FALLIBLE_CALLEE
                || it.statements().len() as u64 <= budget::LIGHT_CALLEE
                    && !calls::callees(task.ir, it).iter().any(|it| may_hang(it))
        };
        let mut plan = with_bodies(task, task.plan.clone(), |it| {
            may_hang(it) && it.traits.cycle.is_none() && is_light(it)
        });
        plan.ignores_overflow = may_overflow_in_loop(task, &plan);
        let whole = plan.clone();
        // Facts about items and products make each query dear, and a measure seldom needs them.
        plan.ignores_overflow |= keep_linear(&mut plan);
        let mut whole = Some(whole).filter(|it| it.functions != plan.functions);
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
            // A step that is read from a sequence does need them.
            if let Some(whole) = whole.take().filter(|_| self.applies(task))
                && let Some(vcs) = validate(task, whole, Guesses::NONE)
            {
                rank(task, vcs[0].plan().clone(), false);
            }
            if !self.applies(task) {
                break;
            }
        }
        task.withdraw_unshown();
    }
}

/// A function that hangs on no input is worth knowing of even if it can run too deep.
fn diverging(task: &Task<'_>, member: &Member<'_>) -> Vec<Outcome> {
    let all = if member.goals.contains(&Goal::Termination) {
        Goal::Termination.outcomes(&member.procedure)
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
        let is_by_other_rules = |site| {
            task.steps
                .iter()
                .map(Step::reasoning)
                .find(|it| {
                    it.function == procedure.symbol && it.outcomes.contains(&Outcome::Fails(site))
                })
                .is_some_and(|it| !has_rules_of(plan, &it.plan))
        };
        let is_open = |site| {
            member.map_or(
                task.members.iter().any(|it| !it.is_settled(&Goal::Safety)),
                |it| !it.settled.contains(&Outcome::Fails(site)) || is_by_other_rules(site),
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

/// Whether all that the earlier plan says of loops is still said.
fn has_rules_of(plan: &Plan, earlier: &Plan) -> bool {
    earlier.functions.iter().all(|(function, rules)| {
        let is_kept =
            |(ordinal, rule): (&u32, &LoopRule)| match (rule, plan.loop_rule(function, *ordinal)) {
                (
                    LoopRule::Invariant { holds, .. },
                    Some(LoopRule::Invariant { holds: now, .. }),
                ) => holds.iter().all(|it| now.contains(it)),
                (LoopRule::Invariant { .. }, Some(LoopRule::Unroll(_))) => true,
                (_, now) => now == Some(rule),
            };
        rules.loops.iter().all(is_kept)
    })
}

fn rank(task: &mut Task<'_>, mut plan: Plan, is_first: bool) {
    let mut fits = Fits::new(task, &plan);
    let probes = fits.probes(task);
    let mut given_up: Vec<Vec<Outcome>> = vec![Vec::new(); task.members.len()];
    'rounds: for _ in 0..budget::MEASURE_ROUNDS {
        fits.write(task, &mut plan);
        let mut vcs = Vec::new();
        for (member, given_up) in given_up.iter_mut().enumerate() {
            let Ok(mut vc) = task.translate(member, &plan, &probes) else {
                return;
            };
            // The measure of a cycle is one claim, so its steps are kept only together.
            let all = Goal::Termination.outcomes(&task.members[member].procedure);
            let is_wanted = |it: &Outcome| {
                *it != Outcome::TooDeep
                    && (task.is_recursive() || !task.members[member].settled.contains(it))
            };
            let mut open: Vec<_> = all
                .into_iter()
                .filter(|it| is_wanted(it) && !given_up.contains(it))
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
                    given_up.push(outcome);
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
        let Some(mut vc) = super::bounded::translate(task, member, depth) else {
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
