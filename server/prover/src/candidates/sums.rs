//! The sums and counts that callees take of a sequence. Each is treated as one more variable of a loop,
//! and fitted to the states as a linear sum of what the loop could have kept it equal to.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::head::Head;
use super::polynomial::{Samples, complete_columns};
use super::quantified::{K, is_closed};
use super::{Source, atoms};
use crate::hints::{Evaluator, Place, Speller, distinct, parts, replace};

const MOST_SUMMANDS: usize = 3;
const MOST_NUMBERS: usize = 5;
const MOST_STATES: usize = 200;

/// What a callee adds up for each item of a sequence.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Summand {
    /// At the index [`K`].
    body: Expr,
    sequence: Expr,
}

impl Summand {
    fn at(&self, sequence: &Expr, index: &Expr) -> Expr {
        self.of(&sequence.item(index))
    }

    fn of(&self, item: &Expr) -> Expr {
        replace(&self.body, &self.sequence.item(K), item)
    }

    fn up_to(&self, sequence: &Expr, end: &Expr) -> Expr {
        Op::Sum(20).of([0.into(), end.clone(), self.at(sequence, &K)])
    }
}

impl Source<'_> {
    pub(super) fn summands(&self) -> Vec<Summand> {
        let sums = self.callee_binders(|op| matches!(op, Op::Sum(_)));
        let each = sums.iter().filter_map(|sum| {
            let (&Op::Sum(name), [_, _, body]) = sum.as_op()? else {
                return None;
            };
            let body = replace(body, &Expr::Index(name), &K);
            let reads = parts(
                &body,
                |it| matches!(it.as_op(), Some((Op::Item, [_, index])) if *index == K),
            );
            let sequence = reads.first()?.as_op()?.1[0].clone();
            let summand = Summand { body, sequence };
            is_closed(&summand.of(&0.into()), &[]).then_some(summand)
        });
        let mut summands = distinct(each);
        summands.truncate(MOST_SUMMANDS);
        summands
    }
}

impl Head<'_> {
    pub fn sums(&self) -> Vec<Expr> {
        let speller = Speller::new(self.source.ir, self.source.procedure);
        let mut guesses = Vec::new();
        for summand in self.source.summands() {
            let Some(Type::Sequence(summed)) = speller.type_of(&summand.sequence) else {
                continue;
            };
            let alike = |places: &[Place]| {
                let is_alike = |it: &&Place| matches!(&it.ty, Type::Sequence(own) if own.source == summed.source);
                let sequences = places.iter().filter(is_alike);
                sequences.map(|it| it.expr.clone()).collect::<Vec<_>>()
            };
            let (written, read) = (alike(&self.changing), alike(&self.fixed));
            let counters: Vec<_> = self
                .counters()
                .into_iter()
                .take(2)
                .map(|it| it.place)
                .collect();
            let so_far = counters
                .iter()
                .flat_map(|counter| read.iter().map(|it| summand.up_to(it, counter)));
            let so_far: Vec<_> = so_far.collect();
            for sequence in &written {
                let total = summand.up_to(sequence, &sequence.length());
                // The item that a shift will write over, and the one that waits for its place.
                let holes = counters.iter().map(|it| summand.at(sequence, it));
                let waiting = numbers(&self.fixed).into_iter().map(|it| summand.of(&it));
                let columns = [total.clone(), total.at_entry()]
                    .into_iter()
                    .chain(so_far.clone())
                    .chain(holes)
                    .chain(waiting);
                guesses.extend(self.fit(columns.chain(self.scalar_terms(&so_far))));
            }
            for total in so_far {
                let bounds = numbers(&self.changing)
                    .into_iter()
                    .flat_map(|it| [it.le(&total), total.le(&it)]);
                guesses.extend(bounds.filter(|it| self.can_say(it)));
                guesses.extend(self.fit([total].into_iter().chain(self.scalar_terms(&[]))));
            }
        }
        distinct(guesses)
    }

    /// What else a total may be made of, the likeliest first. Each of `others` may be scaled.
    fn scalar_terms(&self, others: &[Expr]) -> Vec<Expr> {
        let (changing, fixed) = (numbers(&self.changing), numbers(&self.fixed));
        let mut terms = [&changing[..], &[self.passes()], &fixed].concat();
        terms.extend(changing.iter().map(Expr::at_entry));
        terms.extend(
            others
                .iter()
                .flat_map(|other| fixed.iter().map(|it| other.clone() * it)),
        );
        let done = self.counters().into_iter().take(1);
        for done in done.map(|it| it.place) {
            // The passes on one side of a test of the counter.
            let tests = self.pass.reading.conditions.iter().flat_map(atoms);
            terms.extend(tests.filter_map(|test| match test.as_op()? {
                (Op::Lt | Op::Le, [a, b]) if *a == done || *b == done => Some(test.select(a, b)),
                _ => None,
            }));
            terms.extend(fixed.iter().map(|it| done.clone() * it));
        }
        terms
    }

    /// The first column as a linear sum of those of the others that always have a value.
    fn fit(&self, columns: impl Iterator<Item = Expr>) -> Option<Expr> {
        let columns = distinct(columns.filter(|it| self.can_say(it)));
        let mut evaluator = Evaluator::new(self.source.ir);
        let states = (self.states.iter()).step_by(self.states.len().div_ceil(MOST_STATES).max(1));
        let rows = states.filter_map(|state| {
            evaluator.number(state, columns.first()?)?;
            Some(
                columns
                    .iter()
                    .map(|it| evaluator.number(state, it))
                    .collect::<Vec<_>>(),
            )
        });
        let (columns, rows) = complete_columns(&columns, &distinct(rows));
        let others: Vec<_> = (1..columns.len()).collect();
        Samples {
            columns: &columns,
            rows: &rows,
        }
        .fit(0, &[], &others, 1)
        .filter(|_| !rows.is_empty())
    }
}

fn numbers(places: &[Place]) -> Vec<Expr> {
    let is_number =
        |it: &&Place| matches!(it.ty, Type::Int(_)) || matches!(it.expr, Expr::Op(Op::Len, _));
    places
        .iter()
        .filter(is_number)
        .take(MOST_NUMBERS)
        .map(|it| it.expr.clone())
        .collect()
}
