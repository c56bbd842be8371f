//! The ranges that a formula gives to some of its unknowns. An unknown that is made again with such a
//! range settles most overflow checks with no query.

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_smt::{Linear, Node, Range, Term, Terms};

/// Bounds pass along a chain of comparisons this far.
const LONGEST_CHAIN: usize = 6;

/// For each unknown, a range that holds its value wherever the formula is true.
pub fn narrowed(terms: &Terms, formula: Term, unknowns: &[Term]) -> Vec<Range> {
    let mut ranges: FxHashMap<_, _> = unknowns.iter().map(|&it| (it, terms.range(it))).collect();
    let constraints = constraints(terms, formula);
    for _ in 0..LONGEST_CHAIN {
        let mut has_changed = false;
        for (sum, allowed) in &constraints {
            for (atom, factor) in sum.parts() {
                let range_of = |term| ranges.get(&term).copied().unwrap_or(terms.range(term));
                let minus = |factor: i128| Range::new(factor, factor).times(Range::new(-1, -1));
                let others = sum.parts().filter(|&(other, _)| other != atom);
                let product = others.fold(
                    allowed.plus(minus(sum.constant)),
                    |rest, (other, factor)| rest.plus(range_of(other).times(minus(factor))),
                );
                let (product, size) = (
                    product.times(Range::new(factor.signum(), factor.signum())),
                    factor.checked_abs(),
                );
                // Rounding toward zero can only leave a bound too wide by one.
                let divided = |end: Option<i128>| end.zip(size).map(|(end, size)| end / size);
                let implied = Range::new(
                    divided(product.low()).unwrap_or(i128::MIN),
                    divided(product.high()).unwrap_or(i128::MAX),
                );
                if let Some(range) = ranges
                    .get_mut(&atom)
                    .filter(|it| !it.meet(implied).is_empty())
                {
                    has_changed |= range.meet(implied) != *range;
                    *range = range.meet(implied);
                }
            }
        }
        if !has_changed {
            break;
        }
    }
    unknowns.iter().map(|unknown| ranges[unknown]).collect()
}

/// The sums that the formula's conjuncts keep within a range.
fn constraints(terms: &Terms, formula: Term) -> Vec<(Linear, Range)> {
    let (mut pending, mut seen, mut found) =
        (vec![(formula, true)], FxHashSet::default(), Vec::new());
    while let Some((term, is_true)) = pending.pop() {
        let (sum, low, high) = match (terms.node(term), is_true) {
            _ if !seen.insert((term, is_true)) => continue,
            (Node::And(parts), true) | (Node::Or(parts), false) => {
                pending.extend(parts.iter().map(|&part| (part, is_true)));
                continue;
            }
            (&Node::Not(inner), _) => {
                pending.push((inner, !is_true));
                continue;
            }
            (&Node::Le([sum, bound]), true) => (sum, Some(i128::MIN), terms.as_int(bound)),
            (&Node::Le([sum, bound]), false) => (
                sum,
                terms.as_int(bound).and_then(|it| it.checked_add(1)),
                Some(i128::MAX),
            ),
            (&Node::Eq([sum, value]), true) => (sum, terms.as_int(value), terms.as_int(value)),
            _ => continue,
        };
        found.extend(
            low.zip(high)
                .map(|(low, high)| (terms.linear(sum), Range::new(low, high))),
        );
    }
    found
}
