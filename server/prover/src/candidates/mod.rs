//! Guesses: invariants, facts about results, and measures. Those that a known state contradicts are
//! dropped here, before the solver is asked.

pub mod algebra;
mod columns;
mod head;
mod items;
mod learner;
mod measures;
mod mined;
mod order;
mod outline;
mod point;
mod polynomial;
mod powers;
mod quantified;
mod results;
mod stated;
mod sums;
mod table;

use std::rc::Rc;

use semaprax_vcgen::ir::{Expr, Ir, Loop, Op, Procedure, Type};
use semaprax_vcgen::{Lemmas, Plan};

use self::head::{FEW_LOOPS, Head};
pub use self::measures::Measures;
pub use self::outline::Outline;
pub use self::point::{CutPoint, Key};
use self::table::{Column, Role};
pub use self::table::{Row, Table};
use crate::budget::MOST_CANDIDATES;
use crate::hints::{Evaluator, Place, State, distinct, has_op, places};

/// The kinds of guess. Each is tried on top of what the earlier ones showed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Basic,
    Sequences,
    Order,
    Sums,
    Nonlinear,
    Powers,
    Cases,
    Products,
}

/// One procedure, as a source of guesses.
pub struct Source<'a> {
    pub ir: &'a Ir<'a>,
    pub lemmas: &'a dyn Lemmas,
    pub procedure: &'a Procedure,
    pub outline: Rc<Outline>,
}

impl Source<'_> {
    pub fn suits(&self, tier: Tier) -> bool {
        let has_items = |(var, it): (u32, &semaprax_vcgen::ir::Variable)| {
            it.name.is_some()
                && places(semaprax_vcgen::ir::VarId(var), &it.ty)
                    .iter()
                    .any(|place| matches!(place.ty, Type::Sequence(_)))
        };
        match tier {
            Tier::Sequences | Tier::Order => (0..).zip(&self.procedure.variables).any(has_items),
            Tier::Sums => !self.summands().is_empty(),
            Tier::Powers => {
                self.procedure.traits.cycle.is_none()
                    && (self.outline.scales || self.outline.divides)
            }
            _ => true,
        }
    }

    /// `plan` has what is known of the procedure's loops so far.
    pub fn at_loop(&self, the_loop: &Loop, states: &[State], tier: Tier, plan: &Plan) -> CutPoint {
        let head = Head::new(self, the_loop, states, tier);
        match tier {
            Tier::Sums => return CutPoint::of(self.borne_out(head.sums(), states)),
            Tier::Powers => return CutPoint::of(self.borne_out(head.powers(), states)),
            _ => {}
        }
        // Facts about items that are only read do not help the numbers that were tried before.
        let is_first = plan
            .loop_rule(&self.procedure.symbol, the_loop.ordinal)
            .is_none();
        let numbers = || {
            head.changing
                .iter()
                .filter(|it| matches!(it.ty, Type::Int(_)))
        };
        let takes_item = |it: &Place| has_op(&head.pass.after(&it.expr), |op| *op == Op::Item);
        let is_plain_count = numbers().count() < 2 && !numbers().any(takes_item);
        let is_repeat = matches!(tier, Tier::Sequences | Tier::Order)
            && !is_first
            && (tier == Tier::Order && is_plain_count || !self.outline.stores);
        // Most guesses from so few states are wrong, and among many loops each takes a round to drop.
        let is_starved = tier == Tier::Basic
            && self.outline.loops.len() > FEW_LOOPS
            && states.iter().all(|it| it.passes <= 2);
        let mut table = if is_repeat || is_starved {
            Table::default()
        } else {
            head.table()
        };
        let mut guesses = [head.unchanged.clone(), head.carried()].concat();
        guesses.extend(if is_repeat { Vec::new() } else { head.mined() });

        if matches!(tier, Tier::Sequences | Tier::Order) && self.suits(tier) {
            let linear: Vec<_> = table
                .guesses()
                .into_iter()
                .filter(|it| matches!(it, Expr::Op(Op::Eq, _)))
                .collect();
            guesses
                .extend(head.widest([head.item_facts(), head.quantified(plan, &linear)].concat()));
        }

        if tier == Tier::Nonlinear || tier == Tier::Sequences && head.has_cells() {
            guesses.extend(table.polynomials(tier == Tier::Nonlinear));
        }
        if tier == Tier::Cases {
            guesses.extend(head.last_pass());
        }
        if tier == Tier::Nonlinear {
            guesses.extend(head.about_divisors());
        }
        let guesses = self.borne_out(guesses, states);
        // The table would only add what was lost before, and products make each of its rounds dear.
        if tier == Tier::Nonlinear || is_repeat || is_starved {
            CutPoint::of(guesses)
        } else {
            CutPoint::new(guesses, table)
        }
    }
    /// The numbers that make up the state at a loop's head.
    pub fn numbers_at(&self, the_loop: &Loop) -> Vec<Expr> {
        let columns = Head::new(self, the_loop, &[], Tier::Basic)
            .table()
            .columns
            .into_iter();
        let is_state = |it: &Column| {
            !matches!(it.role, Role::Entry | Role::Derived)
                && (it.role != Role::Passes || the_loop.is_bounded)
        };
        columns.filter(is_state).map(|it| it.number()).collect()
    }

    /// Those that no state contradicts.
    fn borne_out(&self, guesses: Vec<Expr>, states: &[State]) -> Vec<Expr> {
        let mut evaluator = Evaluator::new(self.ir);
        let guesses = distinct(guesses)
            .into_iter()
            .filter(|it| !matches!(it, Expr::Bool(_)));
        guesses
            .filter(|guess| evaluator.never_false(states, guess))
            .take(MOST_CANDIDATES)
            .collect()
    }
}

/// The comparisons and flags that a condition is made of.
fn atoms(condition: &Expr) -> Vec<Expr> {
    match condition.as_op() {
        Some((Op::And | Op::Or | Op::Not | Op::Implies | Op::Ite, parts)) => {
            parts.iter().flat_map(atoms).collect()
        }
        _ if matches!(condition, Expr::Bool(_)) => Vec::new(),
        _ => vec![condition.clone()],
    }
}
