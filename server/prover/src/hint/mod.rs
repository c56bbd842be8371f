//! Facts that the prover guesses: loop invariants, and what holds of a result.
//!
//! A hint is written like an expression of the language, but its integers are unbounded, so it never
//! fails and may compare counters of different types. It is checked wherever it is used.

mod text;

use std::sync::Arc;

use semaprax_lang::hir::BinaryOp;

use crate::term::{Arith, Term, Terms};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Hint {
    Int(i128),
    Bool(bool),
    /// An integer or `bool` that is in scope, by its spelling: `i`, `span.lo`, `byte_len(v)`.
    Place(Arc<str>),
    Not(Box<Hint>),
    Binary(BinaryOp, Box<[Hint; 2]>),
}

impl Hint {
    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        Self::Binary(op, Box::new([self, other]))
    }

    pub fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// In order, with repeats.
    pub fn places(&self) -> Vec<Arc<str>> {
        match self {
            Self::Place(name) => vec![name.clone()],
            _ => self.operands().iter().flat_map(Self::places).collect(),
        }
    }

    pub fn contains(&self, part: &Self) -> bool {
        self == part || self.operands().iter().any(|operand| operand.contains(part))
    }

    /// The number in a conjunct `place side number`.
    pub fn bound(&self, place: &str, side: BinaryOp) -> Option<i128> {
        match (self, self.operands()) {
            (Self::Binary(BinaryOp::And, _), conjuncts) => conjuncts
                .iter()
                .find_map(|conjunct| conjunct.bound(place, side)),
            (Self::Binary(op, _), [Self::Place(name), Self::Int(bound)])
                if *op == side && &**name == place =>
            {
                Some(*bound)
            }
            _ => None,
        }
    }

    pub fn size(&self) -> usize {
        1 + self.operands().iter().map(Self::size).sum::<usize>()
    }

    pub fn is_nonlinear(&self) -> bool {
        let is_product = matches!(self, Self::Binary(BinaryOp::Mul, factors) if !factors.iter().any(|factor| matches!(factor, Self::Int(_))));
        is_product || self.operands().iter().any(Self::is_nonlinear)
    }

    fn operands(&self) -> &[Self] {
        match self {
            Self::Int(_) | Self::Bool(_) | Self::Place(_) => &[],
            Self::Not(inner) => std::slice::from_ref(inner),
            Self::Binary(_, operands) => &**operands,
        }
    }

    pub fn replace(&self, place: &str, with: &Self) -> Self {
        match self {
            Self::Place(name) if &**name == place => with.clone(),
            Self::Not(inner) => inner.replace(place, with).negated(),
            Self::Binary(op, operands) => operands[0]
                .replace(place, with)
                .binary(*op, operands[1].replace(place, with)),
            _ => self.clone(),
        }
    }

    /// `None` if it is not a well-typed `bool` over the places that `scope` knows.
    pub fn to_formula(
        &self,
        terms: &mut Terms,
        scope: &impl Fn(&str) -> Option<Term>,
    ) -> Option<Term> {
        self.to_term(terms, scope)
            .filter(|&term| terms.is_bool(term))
    }

    pub fn to_term(
        &self,
        terms: &mut Terms,
        scope: &impl Fn(&str) -> Option<Term>,
    ) -> Option<Term> {
        match self {
            Self::Int(value) => Some(terms.int(*value)),
            Self::Bool(value) => Some(terms.bool(*value)),
            Self::Place(name) => scope(name),
            Self::Not(inner) => inner.to_formula(terms, scope).map(|inner| terms.not(inner)),
            Self::Binary(op, operands) => {
                let (a, b) = (
                    operands[0].to_term(terms, scope)?,
                    operands[1].to_term(terms, scope)?,
                );
                let well_typed = match op {
                    BinaryOp::And | BinaryOp::Or => terms.is_bool(a) && terms.is_bool(b),
                    BinaryOp::Eq | BinaryOp::Ne => terms.is_bool(a) == terms.is_bool(b),
                    // Nothing guards a hint's divisor, so it must be a number other than zero.
                    BinaryOp::Div | BinaryOp::Rem => {
                        !terms.is_bool(a)
                            && matches!(operands[1], Self::Int(divisor) if divisor != 0)
                    }
                    _ => !terms.is_bool(a) && !terms.is_bool(b),
                };
                well_typed.then(|| terms.binary(*op, a, b))
            }
        }
    }

    /// Its value in one state, with booleans as 0 and 1. `None` if a place is unknown or a number too large.
    pub fn evaluate(&self, state: &impl Fn(&str) -> Option<i128>) -> Option<i128> {
        match self {
            Self::Int(value) => Some(*value),
            Self::Bool(value) => Some((*value).into()),
            Self::Place(name) => state(name),
            Self::Not(inner) => Some((inner.evaluate(state)? == 0).into()),
            Self::Binary(op, operands) => {
                let (a, b) = (operands[0].evaluate(state)?, operands[1].evaluate(state)?);
                let truth = match op {
                    BinaryOp::Lt => a < b,
                    BinaryOp::Le => a <= b,
                    BinaryOp::Gt => a > b,
                    BinaryOp::Ge => a >= b,
                    BinaryOp::Eq => a == b,
                    BinaryOp::Ne => a != b,
                    BinaryOp::And => a != 0 && b != 0,
                    BinaryOp::Or => a != 0 || b != 0,
                    _ => return Arith::of(*op)?.evaluate(a, b),
                };
                Some(truth.into())
            }
        }
    }
}
