//! Equations with products are multiplied out, on each side of each choice in them. An invariant
//! that a pass keeps is then often the very term that was assumed, and needs no nonlinear reasoning.

use std::collections::BTreeMap;

use crate::{Node, Term, Terms};

const MOST_MONOMIALS: usize = 64;
/// How many subterms one equation may go through, over all its cases.
const FUEL: u32 = 4000;

/// Each sorted product of atoms, with its coefficient.
type Polynomial = BTreeMap<Vec<Term>, i128>;

enum Stuck {
    Choice(Term),
    TooLarge,
}

struct Expansion {
    decided: Vec<(Term, bool)>,
    fuel: u32,
}

impl Terms {
    /// `None` if the term has no product, or is too large.
    pub(crate) fn polynomial_is_zero(&mut self, term: Term) -> Option<Term> {
        let is_product = |atom: &Term| matches!(self.node(*atom), Node::Mul(_));
        if !self.linear(term).atoms.iter().any(is_product) {
            return None;
        }
        self.by_cases(
            term,
            &mut Expansion {
                decided: Vec::new(),
                fuel: FUEL,
            },
        )
    }

    /// The same value as a sum of products of atoms, unless it holds a choice or is too large.
    pub(crate) fn multiplied_out(&mut self, term: Term) -> Option<Term> {
        let polynomial = self.expand(
            term,
            &mut Expansion {
                decided: Vec::new(),
                fuel: FUEL,
            },
        );
        Some(self.of_polynomial(polynomial.ok()?))
    }

    fn by_cases(&mut self, term: Term, expansion: &mut Expansion) -> Option<Term> {
        match self.expand(term, expansion) {
            Ok(polynomial) => {
                let sum = self.of_polynomial(polynomial);
                Some(self.is_zero(sum))
            }
            Err(Stuck::TooLarge) => None,
            Err(Stuck::Choice(condition)) => {
                let [a, b] = [true, false].map(|side| {
                    expansion.decided.push((condition, side));
                    let case = self.by_cases(term, expansion);
                    expansion.decided.pop();
                    case
                });
                Some(self.ite(condition, a?, b?))
            }
        }
    }

    fn of_polynomial(&mut self, polynomial: Polynomial) -> Term {
        let monomials = polynomial.into_iter().map(|(atoms, coefficient)| {
            let one = self.int(1);
            (
                atoms
                    .into_iter()
                    .fold(one, |product, atom| self.mul(product, atom)),
                coefficient,
            )
        });
        let monomials: Vec<_> = monomials.collect();
        self.combine(&monomials)
    }

    fn expand(&self, term: Term, expansion: &mut Expansion) -> Result<Polynomial, Stuck> {
        expansion.fuel = expansion.fuel.checked_sub(1).ok_or(Stuck::TooLarge)?;
        let mut sum = Polynomial::new();
        match self.node(term) {
            &Node::Int(value) => add(&mut sum, Vec::new(), Some(value))?,
            Node::Linear(linear) => {
                add(&mut sum, Vec::new(), Some(linear.constant))?;
                for (atom, factor) in linear.parts() {
                    for (monomial, coefficient) in self.expand(atom, expansion)? {
                        add(&mut sum, monomial, coefficient.checked_mul(factor))?;
                    }
                }
            }
            &Node::Mul([a, b]) => {
                let (a, b) = (self.expand(a, expansion)?, self.expand(b, expansion)?);
                for ((x, p), (y, q)) in a.iter().flat_map(|x| b.iter().map(move |y| (x, y))) {
                    let mut monomial = [&x[..], y].concat();
                    monomial.sort_unstable();
                    add(&mut sum, monomial, p.checked_mul(*q))?;
                }
            }
            &Node::Ite([condition, a, b]) => {
                let side = expansion.decided.iter().find(|(it, _)| *it == condition);
                let &(_, side) = side.ok_or(Stuck::Choice(condition))?;
                return self.expand(if side { a } else { b }, expansion);
            }
            _ => add(&mut sum, vec![term], Some(1))?,
        }
        Ok(sum)
    }
}

fn add(sum: &mut Polynomial, monomial: Vec<Term>, coefficient: Option<i128>) -> Result<(), Stuck> {
    let known = sum.remove(&monomial).unwrap_or(0);
    match coefficient.and_then(|it| it.checked_add(known)) {
        Some(0) => {}
        Some(total) if sum.len() < MOST_MONOMIALS => drop(sum.insert(monomial, total)),
        _ => return Err(Stuck::TooLarge),
    }
    Ok(())
}
