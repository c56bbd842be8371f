//! The indices at which an assumed quantifier is worth trying. Any choice is sound.

use rustc_hash::FxHashMap;

use crate::{Node, SymbolId, Term, Terms, Variable};

const MOST_INDICES: usize = 24;

/// An operation, and one of its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Position {
    Argument(SymbolId, usize),
    Divisor,
}

/// The closed terms that a formula has in each position.
#[derive(Default)]
pub struct Indices {
    operands: FxHashMap<Position, Vec<Term>>,
    /// How many instances, each of the last, it took to bring each in.
    generations: FxHashMap<Term, u8>,
}

impl Indices {
    pub fn note(&mut self, terms: &Terms, term: Term, generation: u8) {
        for (position, operand) in positions(terms, term) {
            let known = self.operands.entry(position).or_default();
            if known.len() < MOST_INDICES && !known.contains(&operand) {
                known.push(operand);
                self.generations.entry(operand).or_insert(generation);
            }
        }
    }

    /// The values of the variable for which the body reads what the formula reads, each with its generation.
    pub fn matching(&self, terms: &mut Terms, variable: Variable, body: Term) -> Vec<(Term, u8)> {
        let (mut found, subterms) = (Vec::<(Term, u8)>::new(), terms.subterms(&[body]));
        let patterns: Vec<_> = subterms
            .iter()
            .flat_map(|&term| positions(terms, term))
            .filter(|it| terms.free(it.1) != 0)
            .collect();
        // A body that reads at several indices begets new reads without end.
        let oldest = u8::from(patterns.iter().all(|it| it.1 == patterns[0].1));
        for (position, pattern) in patterns {
            for operand in self.operands.get(&position).into_iter().flatten() {
                let generation = self.generations[operand];
                let index = terms
                    .solve(pattern, variable, *operand)
                    .filter(|index| generation <= oldest && found.iter().all(|it| it.0 != *index));
                found.extend(index.map(|index| (index, generation)));
            }
        }
        for term in subterms {
            if let Some((pattern, values)) = landmarks(terms, term) {
                for value in values {
                    let value = terms.int(value);
                    let index = terms.solve(pattern, variable, value);
                    let index = index.filter(|index| found.iter().all(|it| it.0 != *index));
                    found.extend(index.map(|index| (index, 0)));
                }
            }
        }
        found
    }
}

/// An index, and its values that stand out: each in a table, and those on either side of a seam.
fn landmarks(terms: &Terms, term: Term) -> Option<(Term, std::ops::Range<i128>)> {
    match *terms.node(term) {
        Node::Table(ref bytes, index) => Some((index, 0..bytes.len().min(MOST_INDICES) as i128)),
        Node::Ite([condition, a, b]) if terms.free(a) != 0 && terms.free(b) != 0 => {
            let Node::Le([index, last]) = *terms.node(condition) else {
                return None;
            };
            let last = terms.as_int(last)?;
            Some((index, last..last.checked_add(2)?))
        }
        _ => None,
    }
}

fn positions(terms: &Terms, term: Term) -> Vec<(Position, Term)> {
    match terms.node(term) {
        Node::Apply(symbol, args) => {
            let position = |(at, &arg)| (Position::Argument(*symbol, at), arg);
            args.iter().enumerate().map(position).collect()
        }
        &Node::Rem([_, divisor]) if terms.as_int(divisor).is_none() => {
            vec![(Position::Divisor, divisor)]
        }
        _ => Vec::new(),
    }
}

impl Terms {
    /// The one closed value of the variable that makes `pattern` equal to `value`, if it is plain.
    pub(crate) fn solve(&mut self, pattern: Term, variable: Variable, value: Term) -> Option<Term> {
        if self.free(pattern) != 1 << variable {
            return None;
        }
        let bound = self.bound(variable);
        let factor = Some(self.linear(pattern).factor_of(bound)).filter(|&it| it != 0)?;
        let multiple = self.combine(&[(value, 1), (pattern, -1), (bound, factor)]);
        let linear = self.linear(multiple);
        let one = self.int(1);
        let parts = linear.parts().chain([(one, linear.constant)]);
        let divided =
            parts.map(|(part, own)| (own.checked_rem(factor)? == 0).then(|| (part, own / factor)));
        let solution = self.combine(&divided.collect::<Option<Vec<_>>>()?);
        (self.free(solution) == 0).then_some(solution)
    }
}
