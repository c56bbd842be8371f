//! The order of items: of the parts of a sequence that is being sorted, and of the items next to each counter.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::head::Head;
use super::items::{MOST_CUTS, Read};
use super::quantified::{J, K, forall};
use crate::hints::{Evaluator, contains, offset, replace};

impl Head<'_> {
    /// What the simple sorts keep: one part is below another, or all is in order but for one item.
    pub fn partitions(&self, read: &Read) -> Vec<Expr> {
        let (cuts, len) = (self.cuts(), read.sequence.length());
        let is_moved = |value: &Expr| matches!(value.as_op(), Some((Op::Item, [whole, _])) if contains(whole, &read.sequence));
        let compares = |it: &Expr| matches!(it.as_op(), Some((Op::Le | Op::Lt, sides)) if sides.iter().any(is_moved));
        let is_sort = self
            .source
            .outline
            .whole
            .conditions
            .iter()
            .filter_map(|it| {
                self.source.outline.localise(it, &|var| {
                    !self.source.outline.definitions.contains_key(&var) || self.is_in_scope(var)
                })
            })
            .any(|it| it.any(&mut |part| compares(part)));
        if !is_sort {
            return Vec::new();
        }
        let later = |low: Expr, high: &Expr, guard: Expr| {
            Op::Forall(21).of([
                low,
                high.clone(),
                guard.implies(read.item.le(replace(&read.item, &K, &J))),
            ])
        };
        let mirrored = cuts.iter().map(|it| len.clone() - it);
        let edges: Vec<_> = cuts
            .iter()
            .flat_map(|it| [it.clone(), offset(it, 1)])
            .chain(mirrored)
            .collect();
        let mut guesses = Vec::new();
        for edge in &edges {
            let (head, next) = ((0.into(), edge.clone()), offset(&K, 1));
            guesses.push(forall(&head, later(next.clone(), &len, true.into())));
            guesses.push(forall(&head, later(next.clone(), edge, true.into())));
            guesses.push(forall(
                &(0.into(), len.clone()),
                later(next.clone(), &len, edge.le(J)),
            ));
            for hole in cuts
                .iter()
                .filter(|it| self.changes(it) && !contains(edge, it))
            {
                guesses.push(forall(&head, later(next.clone(), edge, !J.equals(hole))));
            }
        }
        guesses
    }

    /// The order of the items next to each counter, among themselves and with the numbers that they are compared with.
    pub fn single_items(&self, reads: &[Read]) -> Vec<Expr> {
        let moving = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| it.expr.clone())
            .chain(self.the_loop.is_bounded.then(|| self.passes()));
        let is_index = |it: &Expr| {
            self.pass
                .reading
                .checks
                .iter()
                .chain([&self.pass.guard])
                .any(|check| contains(check, it))
        };
        let (indices, values): (Vec<_>, Vec<_>) = moving.partition(is_index);
        let (mut items, used) = (
            Vec::new(),
            [
                &self.pass.reading.conditions[..],
                std::slice::from_ref(&self.pass.guard),
            ]
            .concat(),
        );
        let is_compared = |read: &&Read| {
            used.iter().any(|it| it.any(&mut |part| matches!(part.as_op(), Some((Op::Item, [whole, _])) if *whole == read.sequence)))
        };
        for read in reads.iter().filter(is_compared) {
            let is_own = |index: &&Expr| {
                reads.len() == 1
                    || used
                        .iter()
                        .any(|it| contains(it, &read.sequence.item(*index)))
                    || self
                        .pass
                        .reading
                        .checks
                        .iter()
                        .any(|it| contains(it, index) && contains(it, &read.sequence))
            };
            let own = indices.iter().filter(is_own).take(MOST_CUTS);
            items.extend(
                own.flat_map(|it| [it.clone(), offset(it, -1)])
                    .map(|index| (read, index)),
            );
        }
        let grown = reads
            .iter()
            .filter(|it| self.changes(&it.sequence.length()));
        items.extend(grown.map(|read| (read, offset(&read.sequence.length(), -1))));
        let items: Vec<_> = items
            .into_iter()
            .map(|(read, index)| {
                (
                    index.ge(0) & index.lt(read.sequence.length()),
                    replace(&read.item, &K, &index),
                )
            })
            .collect();
        let compared = self
            .pass
            .reading
            .conditions
            .iter()
            .flat_map(super::atoms)
            .filter(|it| crate::hints::has_op(it, |op| *op == Op::Item));
        let compared: Vec<_> = compared.collect();
        let keys = self
            .fixed
            .iter()
            .filter(|it| {
                matches!(it.ty, Type::Int(_))
                    && compared.iter().any(|atom| contains(atom, &it.expr))
            })
            .map(|it| it.expr.clone());
        let numbers: Vec<_> = keys
            .chain(values)
            .take(4)
            .map(|it| (Expr::Bool(true), it))
            .collect();
        let (mut evaluator, mut guesses) = (Evaluator::new(self.source.ir), Vec::new());
        for (at, (guard, item)) in items.iter().enumerate() {
            // An index that is picked leads to ever better items.
            let first = (guard.at_entry(), item.at_entry());
            for (other_guard, other) in numbers.iter().chain(&items[..at]).chain([&first]) {
                let guard = guard.clone() & other_guard;
                if self
                    .states
                    .iter()
                    .filter(|state| evaluator.number(state, &guard) == Some(1))
                    .nth(4)
                    .is_some()
                {
                    let orders = [
                        item.le(other),
                        other.le(item),
                        item.lt(other),
                        other.lt(item),
                        item.equals(other),
                    ];
                    guesses.extend(
                        orders
                            .into_iter()
                            .map(|it| guard.implies(it))
                            .filter(|it| evaluator.never_false(self.states, it))
                            .last(),
                    );
                }
            }
        }
        guesses
    }
}
