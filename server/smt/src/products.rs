//! What is still known of products and quotients when a solver takes them for unknown functions.
//! Each lemma is true of all integers.

use crate::{Node, Term, Terms};

const MOST_PRODUCTS: usize = 24;
const FEW_PRODUCTS: usize = 10;

impl Terms {
    pub fn with_product_lemmas(&mut self, formula: Term) -> Term {
        let nonlinear: Vec<_> = self
            .support(&[formula])
            .into_iter()
            .filter(|&it| self.is_nonlinear(it))
            .collect();
        let (mut lemmas, zero) = (vec![formula], self.int(0));
        let points = &[(0, 0), (1, 0), (0, 1)][..if nonlinear.len() <= FEW_PRODUCTS {
            3
        } else {
            1
        }];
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
}
