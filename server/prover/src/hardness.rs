//! The features of a formula on which Z3 can spend minutes without using up its budget. They all
//! make its linear algebra work with huge fractions, which the budget does not count. Such a query
//! would end in a time-out, and then the answer would depend on the machine.

use rustc_hash::FxHashMap;
use semaprax_smt::{Node, Term, Terms};

#[derive(Clone, Copy, Default)]
struct Depths {
    /// The longest chain in which each divides what an earlier one gave.
    divisions: usize,
    /// The most remainders that add up to one number.
    remainders: usize,
    /// The longest chain of products with a choice between each and the next.
    chosen_products: usize,
    /// A product stands above the last choice.
    is_scaled: bool,
    degree: usize,
}

#[derive(PartialEq, Eq)]
pub enum Hardness {
    Fair,
    /// Each unit of the solver's budget takes far longer.
    Slow,
    /// The older engine gives up on it in good time, and the newer may not.
    Dear,
    Hopeless,
}

pub fn hardness(terms: &Terms, formula: Term, is_needed: bool, is_nonlinear: bool) -> Hardness {
    let mut found = FxHashMap::<Term, Depths>::default();
    let (mut most, mut divisions, mut products) = (Depths::default(), 0, 0);
    for term in terms
        .support(&[formula])
        .into_iter()
        .filter(|&term| !terms.is_bool(term))
    {
        let node = terms.node(term);
        products += usize::from(is_nonlinear && terms.is_nonlinear(term));
        let operands = || {
            node.operands()
                .iter()
                .filter_map(|operand| found.get(operand).copied())
        };
        let mut own = operands().fold(Depths::default(), Depths::max);
        match node {
            _ if !is_nonlinear && terms.is_nonlinear(term) => own = Depths::default(),
            Node::Quot(_) | Node::Rem(_) => {
                divisions += 1;
                own.divisions += 1;
                own.remainders = own.remainders.max(matches!(node, Node::Rem(_)).into());
            }
            Node::Mul(_) => {
                (own.is_scaled, own.degree) = (
                    true,
                    operands()
                        .map(|it| it.degree)
                        .fold(0, usize::saturating_add),
                )
            }
            Node::Linear(linear) => {
                own.is_scaled |= linear
                    .factors
                    .iter()
                    .any(|factor| factor.unsigned_abs() > 1);
                own.remainders = operands()
                    .map(|it| it.remainders)
                    .fold(0, usize::saturating_add);
            }
            Node::Ite(_) => own.chosen_products += usize::from(std::mem::take(&mut own.is_scaled)),
            Node::Int(_) => {}
            _ => {
                own = Depths {
                    degree: 1,
                    ..Depths::default()
                }
            }
        }
        most = most.max(own);
        found.insert(term, own);
    }
    let is_dear = most.remainders > 6
        || divisions > 32
        || most.chosen_products > 8
        || most.degree > 8
        || most.divisions > 5;
    if most.divisions > 10 || most.chosen_products > 16 || most.degree > 24 || !is_needed && is_dear
    {
        return Hardness::Hopeless;
    }
    let most_products = if is_needed { 16 } else { 12 };
    if products > most_products || most.divisions > 4 && divisions > 8 {
        Hardness::Dear
    } else if divisions >= 6 {
        Hardness::Slow
    } else {
        Hardness::Fair
    }
}
impl Depths {
    fn max(self, other: Self) -> Self {
        let is_longer =
            (self.chosen_products, self.is_scaled) > (other.chosen_products, other.is_scaled);
        Self {
            divisions: self.divisions.max(other.divisions),
            remainders: self.remainders.max(other.remainders),
            degree: self.degree.max(other.degree),
            ..if is_longer { self } else { other }
        }
    }
}
