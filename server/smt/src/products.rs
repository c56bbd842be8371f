//! What is still known of products and quotients when a solver takes them for unknown functions.
//! Each lemma is true of all integers.

use std::collections::BTreeSet;

use crate::{Node, Term, Terms};

const MOST_PRODUCTS: usize = 24;
const FEW_PRODUCTS: usize = 10;
/// Among so few, each is also bounded by multiples of its factors.
const MOST_BOUNDED: usize = 4;
const MOST_LIMITS: usize = 4;

impl Terms {
    pub fn with_product_lemmas(&mut self, formula: Term) -> Term {
        let support = self.support(&[formula]);
        let nonlinear: Vec<_> = support
            .iter()
            .copied()
            .filter(|&it| self.is_nonlinear(it))
            .collect();
        let limits = if nonlinear.len() <= MOST_BOUNDED {
            self.limits(&support)
        } else {
            Vec::new()
        };
        let (mut lemmas, zero) = (vec![formula], self.int(0));
        let points = &[(0, 0), (1, 0), (0, 1)][..if nonlinear.len() <= FEW_PRODUCTS {
            3
        } else {
            1
        }];
        if nonlinear.len() <= FEW_PRODUCTS {
            lemmas.extend(self.monotonic(&nonlinear));
        }
        for mut term in nonlinear.into_iter().take(MOST_PRODUCTS) {
            if let Node::Quot([a, b]) | Node::Rem([a, b]) = *self.node(term) {
                let (quotient, remainder) = (self.quot(a, b), self.rem(a, b));
                term = self.mul(quotient, b);
                let whole = self.add(term, remainder);
                let (is_natural, is_positive) = (self.le(zero, a), self.lt(zero, b));
                let facts = [self.inside(remainder, zero, b), self.le(zero, quotient)];
                let (premise, facts) = (self.and(is_natural, is_positive), self.all_of(facts));
                let is_whole = self.eq(a, whole);
                lemmas.extend([
                    self.implies(is_positive, is_whole),
                    self.implies(premise, facts),
                ]);
            }
            let Node::Mul([a, b]) = *self.node(term) else {
                continue;
            };
            for (a, b) in [(a, b), (b, a)] {
                lemmas.extend(
                    limits
                        .iter()
                        .map(|&limit| self.scaled_at_most(term, [a, b], limit)),
                );
            }
            // The sign of `(a - x) * (b - y)` follows from the signs of its factors.
            for &(x, y) in points {
                let product = self.combine(&[(term, 1), (b, -x), (a, -y)]);
                let (a, b) = (self.offset(a, -x), self.offset(b, -y));
                for (s, t) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
                    let [a, b, product] = [(a, s), (b, t), (product, s * t)].map(|part| {
                        let signed = self.combine(&[part]);
                        self.le(zero, signed)
                    });
                    let both = self.and(a, b);
                    lemmas.push(self.implies(both, product));
                }
            }
        }
        self.all_of(lemmas)
    }

    /// Two products that share a factor which is not negative are in the order of their other factors.
    fn monotonic(&mut self, terms: &[Term]) -> Vec<Term> {
        let products = terms.iter().flat_map(|&term| match *self.node(term) {
            Node::Mul([a, b]) => vec![(term, a, b), (term, b, a)],
            _ => Vec::new(),
        });
        let (products, zero, mut lemmas): (Vec<_>, _, _) =
            (products.collect(), self.int(0), Vec::new());
        for &(first, a, shared) in &products {
            for &(second, b, _) in products.iter().filter(|it| it.0 != first && it.2 == shared) {
                let premises = [self.le(zero, shared), self.le(a, b)];
                let (premises, is_ordered) = (self.all_of(premises), self.le(first, second));
                lemmas.push(self.implies(premises, is_ordered));
            }
        }
        lemmas
    }

    /// What a factor is likely to be at most: the least few numbers that anything is compared with, and two that leave room for a sum of products.
    fn limits(&self, support: &[Term]) -> Vec<i128> {
        let comparisons = support
            .iter()
            .filter(|&&it| matches!(self.node(it), Node::Le(_)));
        let sides = comparisons.flat_map(|&it| self.node(it).operands());
        let sizes = sides.filter_map(|&it| self.as_int(it)?.checked_abs());
        let sizes: BTreeSet<_> = sizes.filter(|it| (16..1 << 40).contains(it)).collect();
        sizes
            .into_iter()
            .take(MOST_LIMITS)
            .chain([1 << 16, 1 << 24])
            .collect()
    }

    /// If `|a| <= limit`, then `|a * b| <= limit * |b|`.
    fn scaled_at_most(&mut self, product: Term, [a, b]: [Term; 2], limit: i128) -> Term {
        let (zero, negated) = (self.int(0), self.combine(&[(b, -1)]));
        let is_natural = self.le(zero, b);
        let size = self.ite(is_natural, b, negated);
        let [low, high] = [-limit, limit].map(|factor| self.combine(&[(size, factor)]));
        let bounds = [self.le(low, product), self.le(product, high)];
        let (is_small, is_bounded) = (self.within(a, -limit, limit), self.all_of(bounds));
        self.implies(is_small, is_bounded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lemmas_are_true_at_the_edges_of_their_limits() {
        let mut terms = Terms::default();
        let [a, b, c] = [0, 1, 2].map(|variable| terms.bound(variable));
        let parts = [terms.mul(a, b), terms.mul(c, b), terms.quot(a, c)];
        let (sum, limit) = (terms.combine(&parts.map(|it| (it, 1))), terms.int(100));
        let formula = terms.le(sum, limit);
        let (is_above, edges) = (
            terms.not(formula),
            [-101, -100, -2, -1, 0, 1, 3, 100, 101, 1 << 16, 1 << 25],
        );
        let sides = [formula, is_above].map(|side| terms.with_product_lemmas(side));
        let either = terms.any_of(sides);
        assert!(terms.support(&[either]).len() > 100);
        let pairs = edges.iter().flat_map(|&x| edges.map(|y| (x, y)));
        for point in pairs.flat_map(|(x, y)| edges.map(|z| [x, y, z])) {
            let value = (0..).zip(point).fold(either, |term, (variable, value)| {
                let value = terms.int(value);
                terms.substitute(term, variable, value).unwrap()
            });
            assert_eq!(terms.as_bool(value), Some(true), "{point:?}");
        }
    }
}
