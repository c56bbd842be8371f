//! Equations with products are multiplied out, on each side of each choice in them. An invariant
//! that a pass keeps is then often the very term that was assumed, and needs no nonlinear reasoning.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Node, Term, Terms};

const MOST_MONOMIALS: usize = 64;
const MOST_MULTIPLES: usize = 4;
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
        let polynomial = self.polynomial(term)?;
        Some(self.of_polynomial(polynomial))
    }

    /// What follows from `assumed == 0` when it is multiplied by a monomial, for each that makes it much like `wanted`.
    pub(crate) fn multiples_of(&mut self, assumed: Term, wanted: Term) -> Vec<Term> {
        let Some((assumed, wanted)) = self.polynomial(assumed).zip(self.polynomial(wanted)) else {
            return Vec::new();
        };
        let factors = wanted
            .keys()
            .flat_map(|whole| assumed.keys().filter_map(|part| without(whole, part)));
        let factors: BTreeSet<_> = factors.filter(|it| !it.is_empty()).collect();
        let multiples = factors.iter().map(|factor| {
            let each = assumed
                .iter()
                .map(|(monomial, &coefficient)| (times(monomial, factor), coefficient));
            each.collect::<Polynomial>()
        });
        let is_alike = |multiple: &Polynomial| {
            3 * multiple
                .keys()
                .filter(|it| wanted.contains_key(*it))
                .count()
                >= 2 * multiple.len()
        };
        let multiples: Vec<_> = multiples.filter(is_alike).take(MOST_MULTIPLES).collect();
        multiples
            .into_iter()
            .map(|it| self.of_polynomial(it))
            .collect()
    }

    /// The term less those of its monomials that have the factor, if it has any.
    pub(crate) fn less_multiples_of(&mut self, term: Term, factor: Term) -> Option<Term> {
        let mut polynomial = self.polynomial(term)?;
        let all = polynomial.len();
        polynomial.retain(|monomial, _| !monomial.contains(&factor));
        (polynomial.len() < all).then(|| self.of_polynomial(polynomial))
    }

    fn polynomial(&self, term: Term) -> Option<Polynomial> {
        self.expand(
            term,
            &mut Expansion {
                decided: Vec::new(),
                fuel: FUEL,
            },
        )
        .ok()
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
                    add(&mut sum, times(x, y), p.checked_mul(*q))?;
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

fn times(a: &[Term], b: &[Term]) -> Vec<Term> {
    let mut product = [a, b].concat();
    product.sort_unstable();
    product
}

fn without(whole: &[Term], part: &[Term]) -> Option<Vec<Term>> {
    let mut rest = whole.to_vec();
    for atom in part {
        rest.remove(rest.iter().position(|it| it == atom)?);
    }
    Some(rest)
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
