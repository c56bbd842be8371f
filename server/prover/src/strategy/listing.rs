//! Once the verdicts are in: the other ways in which a function fails, and the smallest input for each.

use semaprax_vcgen::{Goal, Obligation, Outcome, Probes, Vc};

use super::Strategy;
use super::induction::{Guesses, validate};
use crate::budget::{self, inputs};
use crate::inputs::{SMALL, is_small, small_formula};
use crate::solve::Found;
use crate::solver::Stakes;
use crate::task::{Doubt, Task};

pub struct Listing;

impl Strategy for Listing {
    fn name(&self) -> &'static str {
        "further failures"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        task.members.iter().any(|it| {
            it.runs
                .found
                .keys()
                .any(|event| !matches!(event.outcome, Outcome::Finishes(_)))
        })
    }

    fn run(&self, task: &mut Task<'_>) {
        for member in &mut task.members {
            // A chain of calls that is too deep is so for most inputs, and each run of it is long.
            if !member.procedure.traits.loop_free || member.runs.hit(&Outcome::TooDeep).is_none() {
                member.runs.sample(inputs::ALL);
            }
        }
        if task.members.iter().any(|it| it.runs.has_failed()) {
            for (member, mut vc) in validate(task, task.plan.clone(), Guesses::NONE)
                .into_iter()
                .flatten()
                .enumerate()
            {
                list(task, member, &mut vc);
                task.keep(member, &vc);
            }
        }
        for member in 0..task.members.len() {
            task.members[member].runs.shrink();
            if seek_small(task, member) {
                task.members[member].runs.shrink();
            }
        }
    }
}

fn list(task: &mut Task<'_>, at: usize, vc: &mut Vc) {
    let member = &task.members[at];
    let mut open: Vec<_> = Goal::Safety
        .outcomes(&member.procedure)
        .into_iter()
        .filter(|it| !member.settled.contains(it) && !member.runs.listed.contains(it))
        .collect();
    // What fails inside a callee is reported there. Only where a run starts does it matter which of those can be reached.
    let is_entry =
        member.procedure.params == 0 || member.procedure.traits.weight <= budget::LISTED_CALLS;
    while !open.is_empty() {
        open.retain(|it| {
            is_entry || task.members[at].runs.hit(it).is_none() || !task.members[at].is_at_call(it)
        });
        let known: Vec<_> = open
            .iter()
            .filter_map(|it| Some((it.clone(), task.known_failures(at, it, false)?)))
            .collect();
        let formulas: Vec<_> = known
            .iter()
            .map(|(outcome, known)| vc.formula_except(outcome, known))
            .collect();
        let (any, found) = (
            vc.terms.any_of(formulas.iter().copied()),
            task.members[at].runs.found.len(),
        );
        let answer = if vc.terms.is_false(any) {
            Found::Nothing
        } else {
            task.find(at, vc, any, &formulas)
        };
        match answer {
            Found::Nothing => {
                let (failing, safe): (Vec<_>, Vec<_>) = known
                    .into_iter()
                    .map(|it| it.0)
                    .partition(|it| task.members[at].runs.hit(it).is_some());
                task.members[at].runs.listed.extend(failing);
                task.solver.allowance = task.solver.allowance.max(1);
                return drop(
                    (!safe.is_empty()).then(|| task.try_outcomes(at, vc, &safe, Stakes::Low)),
                );
            }
            Found::Input(model, _) if task.members[at].runs.found.len() == found => {
                let stuck: Vec<_> = known
                    .into_iter()
                    .zip(formulas)
                    .filter(|it| model.holds(it.1))
                    .map(|it| it.0.0)
                    .collect();
                open.retain(|it| !stuck.is_empty() && !stuck.contains(it));
                task.members[at]
                    .doubts
                    .extend(stuck.into_iter().map(|it| (it, Doubt::Spurious)));
            }
            Found::Input(..) => {}
            Found::Unknown => {
                let unanswered = known
                    .into_iter()
                    .zip(formulas)
                    .filter(|it| !vc.terms.is_false(it.1));
                return task.members[at]
                    .doubts
                    .extend(unanswered.map(|it| (it.0.0, Doubt::Unanswered)));
            }
        }
    }
}

/// Whether an input that a person would type was found for a fault that had none.
fn seek_small(task: &mut Task<'_>, member: usize) -> bool {
    let large = |task: &Task<'_>| {
        let events = task.members[member]
            .runs
            .found
            .iter()
            .filter(|(event, run)| {
                !is_small(&run.input().args)
                    && matches!(
                        event.outcome,
                        Outcome::Fails(_) | Outcome::ClauseFalse(_) | Outcome::Precondition(..)
                    )
            });
        events
            .map(|(event, _)| event.outcome.clone())
            .collect::<Vec<_>>()
    };
    let before = large(task).len();
    let vc = match before {
        0 => None,
        _ if task.is_loop_free() => task
            .translate(member, &task.plan.clone(), &Probes::new())
            .ok(),
        _ => super::bounded::translate(task, member, 3),
    };
    let Some(mut vc) = vc else {
        return false;
    };
    let small = small_formula(&mut vc, SMALL);
    loop {
        let outcomes = large(task);
        let formula = |outcome: &Outcome| match task.known_failures(member, outcome, true) {
            Some(known) => vc.formula_except(outcome, &known),
            None => vc.formula(&Obligation::Outcome(outcome.clone())),
        };
        let formulas: Vec<_> = outcomes.iter().map(formula).collect();
        let any = vc.terms.any_of(formulas);
        let formula = vc.terms.and(small, any);
        if vc.terms.is_false(formula)
            || !matches!(task.find(member, &mut vc, formula, &[]), Found::Input(..))
            || large(task).len() >= outcomes.len()
        {
            return large(task).len() < before;
        }
    }
}
