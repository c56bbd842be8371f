//! What a translation leaves to be shown: the ways to fail, and the conditions of its own soundness.

use std::collections::BTreeMap;
use std::rc::Rc;

use semaprax_lang::hir::{ExprId, FuncId};
use semaprax_lang::interp::Cause;

use crate::term::{Term, Terms};

#[derive(Default)]
pub struct Effects {
    pub hazards: Vec<Hazard>,
    /// Nothing follows from the translation until each of these is shown to be impossible.
    pub debts: BTreeMap<Debt, Term>,
}

/// The first failure of a run is at `site` exactly when, or where code is abstracted at most when, `when` holds.
pub struct Hazard {
    pub site: ExprId,
    pub part: Part,
    pub when: Term,
    pub kind: HazardKind,
}

pub enum HazardKind {
    Fails(Cause),
    /// The function's body was not looked into, and is not known to be safe.
    Unexamined,
    /// Not even its clauses were looked into.
    Unseen,
    /// A failure inside a call made under `reach`. The callee's hazards are shared, not copied, so
    /// that a diamond of calls stays linear.
    Within {
        reach: Term,
        callee: FuncId,
        effects: Rc<Effects>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Requires(usize),
    Body,
    Ensures(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Debt {
    /// The named loop goes on past its unrolling.
    Unrolling(String),
    /// Recursion goes on past its unrolling.
    Recursion,
    /// An invariant is false at the head of a loop: on entry, or after a pass. `written` is `None`
    /// for the inferred ones, taken together.
    Invariant {
        visit: usize,
        on_entry: bool,
        written: Option<usize>,
    },
}

impl Effects {
    pub fn owe(&mut self, terms: &mut Terms, debt: Debt, when: Term) {
        let owed = self.debts.entry(debt).or_insert(when);
        *owed = terms.or(*owed, when);
    }

    /// Takes over the debts of code that runs under `reach`.
    pub fn inherit_debts(&mut self, terms: &mut Terms, reach: Term, inner: &Self) {
        for (debt, &when) in &inner.debts {
            let when = terms.and(reach, when);
            self.owe(terms, debt.clone(), when);
        }
    }

    pub fn any_hazard(&self, terms: &mut Terms) -> Term {
        terms.any_of(self.hazards.iter().map(|hazard| hazard.when))
    }

    pub fn any_debt(&self, terms: &mut Terms) -> Term {
        terms.any_of(self.debts.values().copied())
    }
}
