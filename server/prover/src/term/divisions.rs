//! How much division a formula holds, which is what best foretells a slow answer.

use rustc_hash::FxHashMap;

use super::{Arith, Node, Term, Terms};

#[derive(Clone, Copy, Default)]
pub struct Divisions {
    pub count: usize,
    /// The longest chain in which each divides what an earlier one gave.
    pub depth: u32,
    /// The most remainders that add up to one number.
    pub summed_remainders: usize,
}

impl Terms {
    pub fn divisions(&self, root: Term) -> Divisions {
        let mut found = FxHashMap::<Term, (u32, usize)>::default();
        let mut total = Divisions::default();
        for term in self.support(&[root]) {
            let node = self.node(term);
            let operands = || {
                node.operands()
                    .iter()
                    .filter_map(|operand| found.get(operand).copied())
            };
            let (depth, remainders) = operands().fold((0, 0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
            let own = match node {
                Node::Arith(Arith::Quot, _) => (depth + 1, remainders),
                Node::Arith(Arith::Rem, _) => (depth + 1, remainders.max(1)),
                Node::Arith(Arith::Add | Arith::Sub, _) => (
                    depth,
                    operands().fold(0usize, |sum, (_, count)| sum.saturating_add(count)),
                ),
                Node::Arith(..) | Node::Ite(_) if !self.is_bool(term) => (depth, remainders),
                _ => (0, 0),
            };
            if own != (0, 0) {
                total.count += usize::from(own.0 > depth);
                total.depth = total.depth.max(own.0);
                total.summed_remainders = total.summed_remainders.max(own.1);
                found.insert(term, own);
            }
        }
        total
    }
}
