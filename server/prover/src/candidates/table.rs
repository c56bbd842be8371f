//! The known states at one point, as rows of numbers, and the linear facts that they share. Each fact
//! is weakened in a few steps as states are added.

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_vcgen::ir::{Expr, Type};

use super::algebra::sides;
use super::learner::learn;
use crate::budget::MOST_CANDIDATES;
use crate::hints::{Evaluator, State};

/// The columns, and then the guards.
pub type Row = Vec<Option<i128>>;

#[derive(Clone)]
pub struct Column {
    pub expr: Expr,
    pub role: Role,
    pub is_bool: bool,
    /// Each pass adds to it, as far as can be told, so it may grow at some rate.
    pub is_additive: bool,
    /// Of a counter.
    pub step: Option<i128>,
    /// What its type says already.
    pub range: (i128, i128),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The value that another column had on entry.
    Entry,
    Fixed,
    /// With the column of its value on entry, if there is one.
    Changing(Option<usize>),
    /// Counts the passes.
    Passes,
    /// Only compared with, as a product is.
    Derived,
}

#[derive(Default)]
pub struct Table {
    pub columns: Vec<Column>,
    /// Facts are also sought for the states on each side of each of these.
    pub guards: Vec<Expr>,
    pub constants: Vec<i128>,
    /// The pairs of columns that the code brings together.
    pub related: FxHashSet<(usize, usize)>,
    /// Sums and congruences too.
    pub is_rich: bool,
    rows: Vec<Row>,
    known: FxHashSet<Row>,
    /// The bounds that were given for each form so far.
    pub given: FxHashMap<(Region, Form), Vec<i128>>,
    /// With the number of rows that they were made from.
    facts: FxHashMap<Region, (usize, Vec<Fact>)>,
}

/// A guard and its truth, or all states.
pub type Region = Option<(usize, bool)>;
/// A sum of multiples of columns.
pub type Form = Vec<(usize, i128)>;

#[derive(Clone, PartialEq)]
pub enum Fact {
    Unreached,
    Equals(Form, i128),
    AtMost(Form, i128),
    /// A modulus, and a remainder.
    Congruent(Form, i128, i128),
}

impl Column {
    pub fn new(expr: Expr, ty: &Type, role: Role) -> Option<Self> {
        let is_bool = matches!(ty, Type::Bool);
        let range = match ty {
            Type::Bool => (0, 1),
            Type::Float => return None,
            _ => ty.range().map(|it| {
                (
                    it.low().unwrap_or(i128::MIN),
                    it.high().unwrap_or(i128::MAX),
                )
            })?,
        };
        Some(Self {
            expr,
            role,
            is_bool,
            is_additive: false,
            step: None,
            range,
        })
    }

    pub fn is_changing(&self) -> bool {
        matches!(self.role, Role::Changing(_) | Role::Passes)
    }

    pub fn number(&self) -> Expr {
        if self.is_bool {
            self.expr.select(1, 0)
        } else {
            self.expr.clone()
        }
    }
}

impl Table {
    pub fn probes(&self) -> Vec<Expr> {
        self.columns
            .iter()
            .map(|it| &it.expr)
            .chain(&self.guards)
            .cloned()
            .collect()
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn observe(&mut self, evaluator: &mut Evaluator<'_>, states: &[State]) {
        let probes = self.probes();
        for state in states {
            self.add(
                probes
                    .iter()
                    .map(|probe| evaluator.number(state, probe))
                    .collect(),
            );
        }
    }

    /// Whether it is new.
    pub fn add(&mut self, row: Row) -> bool {
        let is_new = self.known.insert(row.clone());
        self.rows.extend(is_new.then_some(row));
        is_new
    }

    pub fn guesses(&mut self) -> Vec<Expr> {
        let everywhere = self.facts_in(None);
        // What is true of fixed columns alone is known from before.
        let is_news = |fact: &&Fact| match fact {
            Fact::Equals(form, _) | Fact::AtMost(form, _) => {
                form.iter().any(|it| self.columns[it.0].is_changing())
            }
            _ => true,
        };
        let mut guesses: Vec<_> = everywhere
            .iter()
            .filter(is_news)
            .map(|it| self.spell(it))
            .collect();
        let mut guarded = Vec::new();
        for region in (0..self.guards.len()).flat_map(|guard| [(guard, true), (guard, false)]) {
            let facts = self.facts_in(Some(region));
            let guard = if region.1 {
                self.guards[region.0].clone()
            } else {
                crate::hints::simplify(&!self.guards[region.0].clone())
            };
            let is_implied = |fact: &&Fact| {
                everywhere.iter().any(|known| match (known, fact) {
                    (Fact::AtMost(a, x), Fact::AtMost(b, y)) => a == b && x <= y,
                    _ => known == *fact || *known == Fact::Unreached,
                })
            };
            let own = facts
                .iter()
                .filter(|it| !is_implied(it))
                .map(|it| self.spell(it))
                .filter(|it| *it != guard);
            guarded.extend(own.enumerate().map(|(rank, fact)| {
                (
                    rank,
                    if fact == false.into() {
                        !guard.clone()
                    } else {
                        guard.implies(fact)
                    },
                )
            }));
        }
        guarded.sort_by_key(|it| it.0);
        guesses.extend(guarded.into_iter().take(MOST_CANDIDATES).map(|it| it.1));
        guesses
    }

    fn facts_in(&mut self, region: Region) -> Vec<Fact> {
        let all = std::mem::take(&mut self.rows);
        let rows: Vec<_> = all
            .iter()
            .filter(|row| {
                region.is_none_or(|(guard, truth)| {
                    row[self.columns.len() + guard] == Some(truth.into())
                })
            })
            .collect();
        if self.facts.get(&region).is_none_or(|it| it.0 != rows.len()) {
            let facts = if rows.is_empty() {
                vec![Fact::Unreached]
            } else {
                learn(self, region, &rows)
            };
            self.facts.insert(region, (rows.len(), facts));
        }
        self.rows = all;
        self.facts[&region].1.clone()
    }

    fn spell(&self, fact: &Fact) -> Expr {
        let sum = |form: &Form, constant: i128| {
            sides(
                form.iter()
                    .map(|&(column, factor)| (self.columns[column].number(), factor)),
                constant,
            )
        };
        match fact {
            Fact::Unreached => false.into(),
            Fact::Equals(form, value) if form.len() == 1 && self.columns[form[0].0].is_bool => {
                let flag = self.columns[form[0].0].expr.clone();
                if *value == 0 { !flag } else { flag }
            }
            Fact::Equals(form, value) => {
                let (left, right) = sum(form, -value);
                left.equals(right)
            }
            Fact::AtMost(form, -1) if form.len() > 1 => {
                let (left, right) = sum(form, 0);
                left.lt(right)
            }
            Fact::AtMost(form, bound) => {
                let (left, right) = sum(form, -bound);
                left.le(right)
            }
            Fact::Congruent(form, modulus, remainder) => {
                let (left, right) = sum(form, -remainder);
                (crate::hints::simplify(&(left - right)) % *modulus).equals(0)
            }
        }
    }
}
