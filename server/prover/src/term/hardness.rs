//! The features of a formula on which Z3 can spend minutes without using up its budget. They all
//! make its linear algebra work with huge fractions, which the budget does not count.

use rustc_hash::FxHashMap;

use super::{Arith, Node, Term, Terms};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Hardness {
    pub divisions: usize,
    /// The longest chain in which each divides what an earlier one gave.
    pub nested_divisions: usize,
    /// The most remainders that add up to one number.
    pub summed_remainders: usize,
    /// The longest chain of products with a choice between each and the next.
    pub chosen_products: usize,
    /// A product stands above the last choice.
    is_scaled: bool,
}

impl Terms {
    pub fn hardness(&self, root: Term) -> Hardness {
        let mut found = FxHashMap::<Term, Hardness>::default();
        let (mut total, mut divisions) = (Hardness::default(), 0);
        for term in self
            .support(&[root])
            .into_iter()
            .filter(|&term| !self.is_bool(term))
        {
            let node = self.node(term);
            let operands = || {
                node.operands()
                    .iter()
                    .filter_map(|operand| found.get(operand).copied())
            };
            let mut own = operands().fold(Hardness::default(), Hardness::max);
            match node {
                Node::Arith(op @ (Arith::Quot | Arith::Rem), _) => {
                    divisions += 1;
                    own.nested_divisions += 1;
                    own.summed_remainders = own.summed_remainders.max((*op == Arith::Rem).into());
                }
                Node::Arith(Arith::Mul, _) => own.is_scaled = true,
                Node::Arith(..) => {
                    own.summed_remainders = operands()
                        .map(|operand| operand.summed_remainders)
                        .fold(0, usize::saturating_add)
                }
                Node::Ite(_) => {
                    own.chosen_products += usize::from(std::mem::take(&mut own.is_scaled))
                }
                _ => continue,
            }
            total = total.max(own);
            found.insert(term, own);
        }
        Hardness { divisions, ..total }
    }
}

impl Hardness {
    fn max(self, other: Self) -> Self {
        let longer =
            if (self.chosen_products, self.is_scaled) > (other.chosen_products, other.is_scaled) {
                self
            } else {
                other
            };
        Self {
            nested_divisions: self.nested_divisions.max(other.nested_divisions),
            summed_remainders: self.summed_remainders.max(other.summed_remainders),
            ..longer
        }
    }
}
