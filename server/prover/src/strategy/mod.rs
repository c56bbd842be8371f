//! The ways of deciding goals, and the order in which they are tried. Each improves what the task
//! knows, so a later one starts from the best rule so far for each loop and call.

mod bounded;
mod coverage;
mod depth;
mod enumerate;
mod horn;
mod induction;
mod inline;
mod lemma;
mod listing;
mod moderate;
mod passes;
mod ranking;
mod retry;
mod sample;
mod search;
mod unroll;
mod witness;

use semaprax_lang::hir::FuncId;
use semaprax_vcgen::Goal;

use crate::budget::share;
use crate::candidates::Tier;
use crate::report::Attempt;
use crate::task::Task;

pub trait Strategy: Sync {
    fn name(&self) -> &'static str;
    fn applies(&self, task: &Task<'_>) -> bool;
    fn run(&self, task: &mut Task<'_>);

    /// Whether it can still help to prove every goal.
    fn serves_proof(&self, _: &Task<'_>) -> bool {
        true
    }
}

/// A strategy, and its share of the unit's work.
pub type Stage = (&'static dyn Strategy, Share);

#[derive(Clone, Copy)]
pub enum Share {
    /// Of what the earlier stages have left.
    Of(u64),
    /// On top of that, so that hard goals cannot starve it.
    Extra(u64),
}

use Share::{Extra, Of};

pub const SCHEDULE: &[Stage] = &[
    (&sample::Sample, Of(0)),
    (&coverage::Coverage, Of(share::PROBING)),
    (&induction::Induction(Tier::Basic), Of(share::FIRST)),
    (&search::Search::Brief, Of(0)),
    (&unroll::Unroll::Linear, Of(share::UNROLLING)),
    (&induction::Induction(Tier::Sequences), Of(share::INFERENCE)),
    (&induction::Induction(Tier::Order), Of(share::INFERENCE)),
    (&induction::Induction(Tier::Sums), Of(share::INFERENCE)),
    (&inline::Inline, Of(share::INFERENCE)),
    (&induction::Induction(Tier::Nonlinear), Of(share::INFERENCE)),
    (&induction::Induction(Tier::Powers), Of(share::INFERENCE)),
    (&induction::Induction(Tier::Cases), Of(share::INFERENCE)),
    (&horn::Horn, Extra(share::LEMMA)),
    (&induction::Induction(Tier::Products), Of(share::INFERENCE)),
    (&unroll::Unroll::Any, Of(share::UNROLLING)),
    (&bounded::Bounded, Extra(share::PROBING)),
    (&retry::Retry, Extra(share::PROBING)),
    (&lemma::Lemma::OfCycle, Extra(share::LEMMA)),
    (&ranking::Ranking, Extra(share::TERMINATION)),
    (&passes::Passes, Extra(share::PROBING)),
    (&depth::Depth, Extra(share::LEMMA)),
    (&enumerate::Enumerate, Of(0)),
    (&search::Search::Long, Of(0)),
    (&witness::Witness, Extra(share::WITNESS)),
    (&lemma::Lemma::OfOthers, Extra(share::LEMMA)),
    (&listing::Listing, Extra(share::LISTING)),
    (&moderate::Moderate, Extra(share::FIRST)),
];

/// For a suggested `requires`.
pub const TRIAL: &[Stage] = &[
    (&sample::Sample, Of(0)),
    (&induction::Induction(Tier::Basic), Of(share::FIRST)),
    (&unroll::Unroll::Linear, Of(share::UNROLLING)),
    (&inline::Inline, Of(share::INFERENCE)),
    (&ranking::Ranking, Of(share::TERMINATION)),
    (&depth::Depth, Of(share::PROBING)),
];

/// For the inputs of moderate size.
const MODERATE: &[Stage] = &[
    (&sample::Sample, Of(0)),
    (&induction::Induction(Tier::Basic), Of(share::FIRST)),
    (&unroll::Unroll::Linear, Of(share::UNROLLING)),
    (&inline::Inline, Of(share::INFERENCE)),
    (&induction::Induction(Tier::Cases), Of(share::INFERENCE)),
];

/// For a run that finishes, and nothing else.
pub const WITNESS: &[Stage] = &[
    (&sample::Sample, Of(0)),
    (&witness::Witness, Of(share::WITNESS)),
];

pub fn run(task: &mut Task<'_>, schedule: &[Stage]) {
    run_within(task, schedule, task.work(100));
}

pub fn run_within(task: &mut Task<'_>, schedule: &[Stage], mut left: u64) {
    for &(strategy, share) in schedule {
        if task.members.is_empty() || task.prover.solver.is_cancelled() || !strategy.applies(task) {
            continue;
        }
        if task.proof_only && (task.is_refuted() || !strategy.serves_proof(task)) {
            continue;
        }
        task.solver.allowance = match share {
            Of(share) => task.work(share).min(left),
            Extra(share) => task.work(share),
        };
        let solver = &task.solver;
        let (spent, queries, unanswered, steps, known) = (
            solver.spent,
            solver.queries,
            solver.unanswered,
            task.interpreter_steps(),
            decided(task),
        );
        strategy.run(task);
        task.withdraw_refuted();
        if matches!(share, Of(_)) {
            left = left.saturating_sub(task.solver.spent - spent);
        }
        let attempt = Attempt {
            strategy: strategy.name(),
            queries: task.solver.queries - queries,
            unanswered: task.solver.unanswered - unanswered,
            interpreter_steps: task.interpreter_steps() - steps,
            decided: Vec::new(),
        };
        task.turns.push((
            attempt,
            decided(task)
                .into_iter()
                .filter(|it| !known.contains(it))
                .collect(),
        ));
    }
}

fn decided(task: &Task<'_>) -> Vec<(FuncId, Goal)> {
    let each = task.members.iter().flat_map(|member| {
        let goals = member
            .goals
            .iter()
            .filter(|goal| member.is_refuted(goal) || member.is_settled(goal));
        goals.map(|goal| (member.id, goal.clone()))
    });
    each.collect()
}
