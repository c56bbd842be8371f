//! What a solver is told of rounding: that it is monotone, its values at the constants that the formula
//! compares its operands with, and its neutral elements. Any choice of constants is sound.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::{Node, Rounded, Term, Terms, Width};

/// How many lower bounds, and how many upper ones, are kept for a term.
const MOST_BOUNDS: usize = 10;
const MOST_PAIRED: usize = 8;
const MOST_LEMMAS: usize = 2000;
/// Every integer up to this is an `f64`.
const EXACT: i128 = 1 << 53;

/// The constants that a term may turn out to be at least, and at most.
type Bounds = [BTreeSet<i128>; 2];

struct Application {
    term: Term,
    function: Rounded,
    operands: Vec<Term>,
}

impl Terms {
    pub(crate) fn rounding_lemmas(&mut self, formula: Term) -> Vec<Term> {
        if self.symbols.iter().all(|symbol| symbol.rounded.is_none()) {
            return Vec::new();
        }
        let support = self.support(&[formula]);
        let (mut bounds, mut lemmas) = (self.compared(&support), Vec::new());
        let mut earlier: Vec<Application> = Vec::new();
        for term in support {
            let mut own = bounds.remove(&term).unwrap_or_default();
            match self.node(term).clone() {
                Node::Apply(symbol, operands) if lemmas.len() < MOST_LEMMAS => {
                    if let Some(function) = self.symbols[symbol.0 as usize].rounded {
                        let it = Application {
                            term,
                            function,
                            operands: operands.into(),
                        };
                        self.at_constants(&it, &bounds, &mut own, &mut lemmas);
                        lemmas.extend(self.laws(&it));
                        let neutral = match function {
                            Rounded::Quotient(width) => Some(width.ordinal(1.0)),
                            Rounded::Sum(_) => Some(0),
                            _ => None,
                        };
                        own.iter_mut().for_each(|side| side.extend(neutral));
                        let related = earlier.iter().rev().filter(|other| {
                            other.function == function
                                || other.function.arity() + function.arity() == 2
                        });
                        for other in related.take(MOST_PAIRED) {
                            lemmas.extend([self.order(&it, other), self.order(other, &it)]);
                        }
                        earlier.push(it);
                    }
                }
                Node::Ite([_, a, b]) if !self.is_bool(term) => {
                    merge(&mut own, &bounds[&a], 1, 0);
                    merge(&mut own, &bounds[&b], 1, 0);
                }
                Node::Linear(sum) if sum.atoms.len() == 1 => {
                    let (atom, factor) = (sum.atoms[0], sum.factors[0]);
                    merge(&mut own, &bounds[&atom], factor, sum.constant);
                }
                _ => {}
            }
            let range = self.range(term);
            let (low, high) = (range.low(), range.high());
            for (side, end) in own.iter_mut().zip([low, high]) {
                side.retain(|&it| low <= Some(it) && high.is_none_or(|high| it <= high));
                let step = side.len().div_ceil(MOST_BOUNDS).max(1);
                *side = side.iter().copied().step_by(step).chain(end).collect();
            }
            bounds.insert(term, own);
        }
        lemmas
    }

    /// The bounds that comparisons give, directly or through one other term.
    fn compared(&self, support: &[Term]) -> FxHashMap<Term, Bounds> {
        let (mut direct, mut links) = (FxHashMap::<Term, Bounds>::default(), Vec::new());
        for &term in support {
            let (sum, bound, step) = match *self.node(term) {
                Node::Le([sum, bound]) => (sum, bound, 1),
                Node::Eq([sum, value]) => (sum, value, 0),
                _ => continue,
            };
            match (self.node(sum), self.as_int(bound)) {
                (Node::Linear(it), Some(-1..=1)) if it.factors == [1, -1] => {
                    links.extend([(it.atoms[0], it.atoms[1]), (it.atoms[1], it.atoms[0])]);
                }
                (_, Some(bound)) => {
                    let [lows, highs] = direct.entry(sum).or_default();
                    lows.insert(bound.saturating_add(step));
                    highs.insert(bound);
                }
                _ => {}
            }
        }
        let mut all = direct.clone();
        for (term, other) in links {
            let own = all.entry(term).or_default();
            if let Some(theirs) = direct.get(&other) {
                merge(own, theirs, 1, 0);
            }
            own[0].extend(self.range(other).low());
            own[1].extend(self.range(other).high());
        }
        all
    }

    fn at_constants(
        &mut self,
        it: &Application,
        bounds: &FxHashMap<Term, Bounds>,
        own: &mut Bounds,
        lemmas: &mut Vec<Term>,
    ) {
        for is_upper in [false, true] {
            let mut corners = vec![Vec::new()];
            for (at, operand) in it.operands.iter().enumerate() {
                let is_upper = is_upper != it.function.falls_with(at);
                let mut ends = bounds[operand][usize::from(is_upper)].clone();
                // An integer's sign matters even where nothing compares it with zero.
                if it.function == Rounded::FromInteger {
                    ends.extend([0, if is_upper { -1 } else { 1 }]);
                }
                let longer = |corner: &Vec<i128>| -> Vec<_> {
                    let each = ends.iter().map(|&end| [&corner[..], &[end]].concat());
                    each.collect()
                };
                corners = corners.iter().flat_map(longer).collect();
            }
            for corner in corners {
                let value = it.function.compute(&corner);
                let constant = Application {
                    term: self.int(value),
                    function: it.function,
                    operands: corner.iter().map(|&end| self.int(end)).collect(),
                };
                let lemma = match is_upper {
                    true => self.order(it, &constant),
                    false => self.order(&constant, it),
                };
                if self.as_bool(lemma).is_none() {
                    own[usize::from(is_upper)].insert(value);
                    lemmas.push(lemma);
                }
            }
        }
    }

    /// When `a` is at most `b`; or, of the two conversions, how one undoes the other.
    fn order(&mut self, a: &Application, b: &Application) -> Term {
        let (x, y) = (a.operands[0], b.operands[0]);
        let (premise, conclusion) = match (a.function, b.function) {
            (Rounded::FromInteger, Rounded::Truncated) => (
                [self.within(x, -EXACT, EXACT), self.le(a.term, y)],
                self.le(x, b.term),
            ),
            (Rounded::Truncated, Rounded::FromInteger) => (
                [self.within(y, -EXACT, EXACT), self.le(x, b.term)],
                self.le(a.term, y),
            ),
            _ => {
                let second = match (&a.operands[..], &b.operands[..]) {
                    (&[_, x], &[_, y]) if a.function.falls_with(1) => self.le(y, x),
                    (&[_, x], &[_, y]) => self.le(x, y),
                    _ => self.bool(true),
                };
                ([self.le(x, y), second], self.le(a.term, b.term))
            }
        };
        let premise = self.all_of(premise);
        self.implies(premise, conclusion)
    }

    fn laws(&mut self, it: &Application) -> Vec<Term> {
        let (&[a, b], own) = (&it.operands[..], it.term) else {
            return Vec::new();
        };
        let mut laws = Vec::new();
        // If the first is at most the second, so is the third at most the fourth.
        let mut law = |this: &mut Self, guard, [x, y, u, v]: [Term; 4]| {
            let (premise, conclusion) = (this.le(x, y), this.le(u, v));
            let premise = this.and(guard, premise);
            laws.push(this.implies(premise, conclusion));
        };
        let (low, high) = it.function.domain();
        let inside = [a, b].map(|operand| self.within(operand, low, high));
        let inside = self.all_of(inside);
        let [minus_zero, zero] = [-1, 0].map(|it| self.int(it));
        let one = |this: &mut Self, width: Width| this.int(width.ordinal(1.0));
        match it.function {
            Rounded::Sum(_) => {
                for (a, b) in [(a, b), (b, a)] {
                    law(self, inside, [minus_zero, b, a, own]);
                    law(self, inside, [b, minus_zero, own, a]);
                    let is_minus_zero = self.is(a, -1);
                    let keeps = self.and_not(inside, is_minus_zero);
                    law(self, keeps, [b, zero, own, a]);
                }
                // A sum has the sign of the exact one, and is zero only if that is.
                let excess = self.combine(&[(a, 1), (b, 1), (minus_zero, -1)]);
                let [minus_two, least, two] = [-2, 1, 2].map(|it| self.int(it));
                law(self, inside, [zero, excess, zero, own]);
                law(self, inside, [excess, zero, own, zero]);
                law(self, inside, [excess, minus_zero, own, minus_zero]);
                law(self, inside, [two, excess, least, own]);
                law(self, inside, [excess, minus_two, own, minus_two]);
                let zeros = [a, b].map(|it| self.within(it, -1, 0));
                let zeros = self.all_of(zeros);
                let not_zeros = self.and_not(inside, zeros);
                law(self, not_zeros, [least, excess, least, own]);
                law(self, not_zeros, [excess, minus_zero, own, minus_two]);
            }
            Rounded::Product(width) => {
                let one = one(self, width);
                for (a, b) in [(a, b), (b, a)] {
                    law(self, inside, [one, b, a, own]);
                    law(self, inside, [b, one, own, a]);
                }
            }
            Rounded::Quotient(width) => {
                let (one, is_proper) = (one(self, width), self.within(b, 1, high - 1));
                let is_proper = self.and(inside, is_proper);
                law(self, inside, [one, b, own, a]);
                law(self, inside, [b, one, a, own]);
                law(self, inside, [a, b, own, one]);
                law(self, is_proper, [b, a, one, own]);
            }
            Rounded::FromInteger | Rounded::Truncated => {}
        }
        laws
    }
}

/// Adds the bounds of `factor * x + constant`, given those of `x`.
fn merge(own: &mut Bounds, of_x: &Bounds, factor: i128, constant: i128) {
    for (side, ends) in of_x.iter().enumerate() {
        let scaled = |end: &i128| end.checked_mul(factor)?.checked_add(constant);
        own[side ^ usize::from(factor < 0)].extend(ends.iter().filter_map(scaled));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edges(width: Width) -> Vec<i128> {
        let values = [0.0, 0.1, 1.0, 2.0, 3.0, 9_007_199_254_740_992.0, 9.3e18];
        let ordinals = values.map(|it| width.ordinal(it));
        let ordinals = ordinals.into_iter().chain([width.infinity(), EXACT]);
        let near = ordinals.flat_map(|it| [it - 1, it, it + 1, it + 2]);
        near.flat_map(|it| [it, !it]).collect()
    }

    fn at(terms: &mut Terms, function: Rounded, operands: &[i128]) -> Application {
        let operands: Vec<_> = operands.iter().map(|&it| terms.int(it)).collect();
        Application {
            term: terms.rounded(function, &operands),
            function,
            operands,
        }
    }

    #[test]
    fn every_lemma_is_true_at_the_edges() {
        let mut terms = Terms::default();
        for width in [Width::F32, Width::F64] {
            let edges = edges(width);
            let functions = [Rounded::Sum, Rounded::Product, Rounded::Quotient];
            for (&a, &b) in edges.iter().flat_map(|a| edges.iter().map(move |b| (a, b))) {
                let mut lemmas = Vec::new();
                for function in functions.map(|function| function(width)) {
                    let it = at(&mut terms, function, &[a, b]);
                    lemmas.extend(terms.laws(&it));
                    for next in [[a + 1, b], [a, b + 1], [b, a]] {
                        let next = at(&mut terms, function, &next);
                        lemmas.extend([terms.order(&it, &next), terms.order(&next, &it)]);
                    }
                }
                let conversions = [Rounded::FromInteger, Rounded::Truncated];
                for (f, g) in conversions
                    .iter()
                    .flat_map(|&f| conversions.map(|g| (f, g)))
                {
                    let (x, y) = (at(&mut terms, f, &[a]), at(&mut terms, g, &[b]));
                    lemmas.push(terms.order(&x, &y));
                }
                let broken = lemmas
                    .iter()
                    .position(|&it| terms.as_bool(it) != Some(true));
                assert_eq!(broken, None, "{width:?} {a} {b}");
            }
        }
    }
}
