//! Decides the goals of one unit: the interpreter looks for failures, and the solver rules them out.

mod ladder;
mod ledger;
mod reason;
mod sweep;
mod unrolling;
mod verdicts;

use std::collections::BTreeSet;

use semaprax_lang::hir::FuncId;

pub use ledger::{Ledger, Standing};
pub use reason::unchecked_report;

use crate::oracle::{Budget, Oracle};
use crate::plan::Plan;
use crate::replay::Trials;
use crate::report::LoopFacts;
use crate::solver::SolverError;
use crate::subject::Subject;
use crate::{Cancelled, Prover};

/// How often an induction is tried again, without the functions that it failed for.
const MOST_INDUCTIONS: usize = 3;

/// All that was tried, and found, for one function.
pub struct Search<'a> {
    pub subject: Subject<'a>,
    pub trials: Trials<'a>,
    pub oracle: Oracle<'a>,
    pub ledger: Ledger,
    /// The translations whose debts were paid.
    pub attempts: Vec<Attempt>,
    loops: Vec<LoopFacts>,
    /// What the translations met, for the reason of a goal that stays open.
    met: reason::Met,
}

pub struct Attempt {
    pub plan: Plan,
    pub lemmas: BTreeSet<FuncId>,
}

impl<'a> Search<'a> {
    pub fn new(subject: Subject<'a>, budget: Budget) -> Self {
        let prover = subject.prover;
        let mut trials = Trials::new(prover.program, subject.id, subject.condition.as_ref());
        trials.samples_refute = prover.options.enumerate;
        Self {
            trials,
            oracle: Oracle::new(prover.solver, prover.options.rlimit, budget),
            ledger: Ledger::new(prover.program, subject.id),
            attempts: Vec::new(),
            loops: Vec::new(),
            met: reason::Met::default(),
            subject,
        }
    }

    pub fn ensure_live(&self) -> Result<(), Cancelled> {
        let cancelled = self.oracle.trouble == Some(SolverError::Cancelled)
            || self.subject.prover.solver.is_cancelled();
        if cancelled { Err(Cancelled) } else { Ok(()) }
    }
}

/// A finished search for each function of the unit that has code to examine.
pub fn search_unit<'a>(prover: Prover<'a>, unit: usize) -> Result<Vec<Search<'a>>, Cancelled> {
    let unit = &prover.graph.units()[unit];
    let mut left: Vec<_> = unit
        .functions
        .iter()
        .copied()
        .filter(|&id| unchecked_report(prover.program, id).is_none())
        .collect();
    let mut searches = Vec::new();
    let mut trouble = None;
    if unit.recursive {
        (searches, trouble) = by_induction(prover, left.clone())?;
    }
    let proved: Vec<_> = searches.iter().map(|search| search.subject.id).collect();
    left.retain(|id| !proved.contains(id));
    for id in left {
        let mut search = Search::new(
            Subject {
                hypothesis: proved.clone(),
                ..Subject::new(prover, id)
            },
            Budget::FUNCTION,
        );
        search.oracle.trouble.clone_from(&trouble);
        search.climb();
        search.describe_result();
        search.ensure_live()?;
        searches.push(search);
    }
    Ok(searches)
}

/// The searches of a set of functions that are all total, each assuming that they all are.
/// Nothing else that was concluded under that assumption may be kept.
fn by_induction<'a>(
    prover: Prover<'a>,
    mut hypothesis: Vec<FuncId>,
) -> Result<(Vec<Search<'a>>, Option<SolverError>), Cancelled> {
    for _ in 0..MOST_INDUCTIONS {
        let mut total = Vec::new();
        for &id in &hypothesis {
            let mut search = Search::new(
                Subject {
                    hypothesis: hypothesis.clone(),
                    ..Subject::new(prover, id)
                },
                Budget::FUNCTION,
            );
            search.climb();
            search.ensure_live()?;
            if search.is_total() {
                total.push(search);
            } else if search.oracle.trouble.is_some() {
                return Ok((Vec::new(), search.oracle.trouble));
            }
        }
        if total.len() == hypothesis.len() {
            return Ok((total, None));
        }
        hypothesis = total.iter().map(|search| search.subject.id).collect();
    }
    Ok((Vec::new(), None))
}
