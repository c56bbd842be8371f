//! Bounds on a number that passes multiply or divide by a constant, as a table over a count of those passes.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::head::Head;
use crate::hints::{Evaluator, choices, distinct, increment, parts};

const MOST_COUNTS: usize = 3;

impl Head<'_> {
    pub fn powers(&self) -> Vec<Expr> {
        let mut guesses = Vec::new();
        for place in self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
        {
            let (number, next) = (&place.expr, self.pass.after(&place.expr));
            let Some(largest) = place.ty.range().and_then(|it| it.high()) else {
                continue;
            };
            for (op, base) in scalings(&next, number) {
                for count in self.counts(number) {
                    guesses.extend(match op {
                        Op::Mul => growing(number, &count, base, (self.on_entry(number), largest)),
                        _ => self
                            .starts(number, largest)
                            .into_iter()
                            .flat_map(|start| shrinking(number, &count, base, start))
                            .collect(),
                    });
                }
            }
        }
        guesses
    }

    /// How often each variable that some pass adds one to has had that done, and how many passes there were.
    fn counts(&self, besides: &Expr) -> Vec<Expr> {
        let numbers = self
            .changing
            .iter()
            .filter(|it| it.ty.range().is_some() && it.expr != *besides);
        let is_count = |it: &&Expr| {
            let values = choices(&self.pass.after(it));
            values
                .iter()
                .any(|(_, value)| increment(value, it) == Some(1.into()))
        };
        let counts = numbers
            .map(|it| &it.expr)
            .filter(is_count)
            .take(MOST_COUNTS);
        counts
            .map(|it| it.clone() - self.on_entry(it))
            .chain([self.passes()])
            .collect()
    }

    /// What a number may be at most on entry: by its type, and by the least constant that no run passed.
    fn starts(&self, number: &Expr, largest: i128) -> Vec<i128> {
        let mut evaluator = Evaluator::new(self.source.ir);
        let seen = self
            .states
            .iter()
            .filter_map(|state| evaluator.number(state, number))
            .max();
        let constants = self.source.outline.constants.iter().copied();
        distinct(
            constants
                .filter(|&it| Some(it) >= seen && it < largest)
                .min()
                .into_iter()
                .chain([largest]),
        )
    }
}

/// The constants by which `next` multiplies or divides the number.
fn scalings(next: &Expr, number: &Expr) -> Vec<(Op, i128)> {
    let scaling = |part: &Expr| match part.as_op()? {
        (op @ (Op::Mul | Op::Div), [own, Expr::Int(base @ 2..)])
        | (op @ Op::Mul, [Expr::Int(base @ 2..), own])
            if own == number =>
        {
            Some((op.clone(), *base))
        }
        _ => None,
    };
    distinct(
        parts(next, |it| scaling(it).is_some())
            .iter()
            .filter_map(scaling),
    )
}

/// Digits that are gathered stay below the next power, and a weight is that power.
fn growing(number: &Expr, count: &Expr, base: i128, (start, largest): (Expr, i128)) -> Vec<Expr> {
    let first = if let Expr::Int(first @ 1..) = start {
        first
    } else {
        1
    };
    let powers = std::iter::successors(Some(first), |it| it.checked_mul(base));
    let powers: Vec<_> = powers.take_while(|&it| it <= largest).collect();
    let (power, is_listed) = (table(count, &powers), count.lt(powers.len() as i128));
    [number.lt(&power), number.le(&power), power.le(number)]
        .map(|it| is_listed.implies(it))
        .into()
}

/// What is left falls to zero in so many steps.
fn shrinking(number: &Expr, count: &Expr, base: i128, start: i128) -> Vec<Expr> {
    let left = |start: i128| {
        std::iter::successors(Some(start), |&it| (it != 0).then(|| it / base)).collect::<Vec<_>>()
    };
    // The least number of a signed type is one further from zero than the greatest.
    let (above, below) = (left(start), left(-start - 1));
    let steps = above.len() as i128;
    let bounds = [
        number.le(table(count, &above)),
        number.ge(table(count, &below)),
    ];
    bounds
        .into_iter()
        .chain([steps - 2, steps - 1, steps].map(|most| count.le(most)))
        .collect()
}

/// The value at the index, or at the nearer end.
fn table(index: &Expr, values: &[i128]) -> Expr {
    let mut rows = values.iter().enumerate().rev();
    let last = Expr::Int(rows.next().map_or(0, |it| *it.1));
    rows.fold(last, |later, (at, &value)| {
        index.le(at as i128).select(value, later)
    })
}
