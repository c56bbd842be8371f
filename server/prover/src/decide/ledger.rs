//! Where each target of a function stands.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::{ExprId, FuncId, Program};

use crate::Goal;
use crate::encode::{Part, Target};
use crate::graph::{Ranked, direct_callees};
use crate::replay::Parts;

pub struct Ledger {
    pub standings: BTreeMap<Target, Standing>,
    /// No small input hits these in a way that is not known yet.
    pub nothing_small: BTreeSet<Target>,
    pub parts: Parts,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    Open(Obstacle),
    /// No later attempt could do better.
    Abandoned(Obstacle),
    /// By this attempt, nothing hits it but what the interpreter has already seen.
    Settled(usize),
    /// The same, after running this many inputs, which are all there are.
    Enumerated(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The solver gave no answer.
    Unknown,
    /// It gave an input on which nothing went wrong.
    Spurious,
    /// It gave an input whose run could not be seen to its end.
    TooFar,
}

impl Ledger {
    /// Any expression may be a site: only a translation can show that it is none.
    pub fn new(program: &Program, id: FuncId) -> Self {
        let function = program.function(id);
        let sites = (0..function.exprs.len() as u32).map(|expr| Target::Site(ExprId(expr)));
        let clauses = (0..function.ensures.len())
            .flat_map(|index| [Target::ClauseFails(index), Target::ClauseFalse(index)]);
        let preconditions = direct_callees(program, id).into_iter().flat_map(|callee| {
            (0..program.function(callee).requires.len())
                .map(move |clause| Target::Precondition(Ranked::new(program, callee), clause))
        });
        let targets = sites
            .chain(clauses)
            .chain(preconditions)
            .chain([Target::Returns]);
        Self {
            standings: targets
                .map(|target| (target, Standing::Open(Obstacle::Unknown)))
                .collect(),
            nothing_small: BTreeSet::new(),
            parts: Parts::of(function),
        }
    }

    /// The targets that a goal claims are never hit. With no goal, those of the whole contract.
    pub fn targets_of(&self, goal: Option<Goal>) -> Vec<Target> {
        let counts = |target: &Target| match (*target, goal) {
            (Target::Site(site), Some(Goal::Postcondition(_))) => {
                !matches!(self.parts.get(site), Part::Ensures(_))
            }
            (Target::Site(_), _) | (Target::ClauseFails(_) | Target::ClauseFalse(_), None) => true,
            (Target::ClauseFails(index) | Target::ClauseFalse(index), Some(goal)) => {
                goal == Goal::Postcondition(index)
            }
            _ => false,
        };
        self.standings.keys().copied().filter(counts).collect()
    }
}
