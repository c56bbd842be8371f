//! The guesses about one loop head, or about one function's result.

use rustc_hash::FxHashMap;
use semaprax_vcgen::ir::{Expr, Symbol};
use semaprax_vcgen::{Moment, Point};

use super::{Row, Table};
use crate::hints::distinct;

pub type Key = (Symbol, Point);

#[derive(Default)]
pub struct CutPoint {
    /// What a user wrote, and what was shown before. These are worth a harder try.
    pub known: Vec<Expr>,
    /// These can only be dropped.
    pub guesses: Vec<Expr>,
    /// States from which more guesses are made. A state that breaks one of those weakens it.
    pub table: Option<Table>,
    /// Further values that are read from a state that breaks a guess.
    pub watched: Vec<Expr>,
    /// When each was broken, and in which state.
    pub dropped: FxHashMap<Expr, (Moment, Option<Row>)>,
    /// The table's guesses, while it is unchanged.
    learnt: Option<Vec<Expr>>,
}

impl CutPoint {
    pub fn of(guesses: Vec<Expr>) -> Self {
        Self {
            guesses,
            ..Self::default()
        }
    }

    pub fn new(guesses: Vec<Expr>, table: Table) -> Self {
        Self {
            table: Some(table),
            ..Self::of(guesses)
        }
    }

    pub fn probes(&self) -> Vec<Expr> {
        [
            self.table.as_ref().map_or(Vec::new(), Table::probes),
            self.watched.clone(),
        ]
        .concat()
    }

    /// Whether it has a guess that was not shown before.
    pub fn is_new(&mut self, shown: &[Expr]) -> bool {
        self.current().iter().any(|it| !shown.contains(it))
    }

    pub fn is_known(&self, guess: &Expr) -> bool {
        self.known.contains(guess)
    }

    pub fn current(&mut self) -> Vec<Expr> {
        let learnt = self
            .learnt
            .get_or_insert_with(|| self.table.as_mut().map_or(Vec::new(), Table::guesses));
        let all = self.known.iter().chain(&*learnt).chain(&self.guesses);
        distinct(all.filter(|it| !self.dropped.contains_key(it)).cloned())
    }

    /// `rows` are the states in which the solver broke it.
    pub fn reject(&mut self, guess: &Expr, moment: Moment, rows: Vec<Row>, may_weaken: bool) {
        self.dropped
            .entry(guess.clone())
            .or_insert((moment, rows.first().cloned()));
        let Some(table) = self.table.as_mut().filter(|_| may_weaken) else {
            return;
        };
        for mut row in rows {
            row.truncate(row.len() - self.watched.len());
            if table.add(row) {
                self.learnt = None;
            }
        }
    }
}
