//! Facts about the items of a sequence, from the states that runs were in: each item as a function of
//! its index, and bounds on items.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::Tier;
use super::head::Head;
use super::polynomial::{Samples, complete_columns};
use super::quantified::{K, Range, forall};
use crate::hints::{
    Evaluator, Place, State, contains, distinct, has_op, offset, parts, places, replace,
};

const MOST_SEQUENCES: usize = 4;
pub const MOST_CUTS: usize = 3;
const MOST_SCALARS: usize = 6;
const MOST_STATES: usize = 160;
/// Of a long range, only so many items at each end are read.
const ENDS: i128 = 5;
const MOST_ROWS: usize = 400;

/// A number in each item of a sequence, at the index [`K`].
pub struct Read {
    pub sequence: Expr,
    pub item: Expr,
    is_written: bool,
}

impl Head<'_> {
    pub fn item_facts(&self) -> Vec<Expr> {
        let reads = self.reads();
        let stride = self.states.len().div_ceil(MOST_STATES).max(1);
        let states: Vec<_> = self.states.iter().step_by(stride).cloned().collect();
        let mut guesses = Vec::new();
        for read in reads
            .iter()
            .filter(|it| it.is_written && !self.is_only_cells(&it.sequence))
        {
            let (mut exact, mut loose) = (Vec::<Range>::new(), Vec::new());
            for range in self.ranges(&read.sequence, &states) {
                if exact.iter().any(|it| self.covers(it, &range, &states)) {
                    continue;
                }
                let (is_exact, facts) = self.facts_in(read, &reads, &range, &states);
                let facts = facts.into_iter().map(|body| forall(&range, body));
                if is_exact {
                    guesses.extend(facts);
                    exact.push(range);
                } else {
                    loose.extend(facts);
                }
            }
            if self.tier == Tier::Order {
                guesses.extend(loose);
                if !exact.contains(&(0.into(), read.sequence.length())) {
                    guesses.extend(self.partitions(read));
                }
            }
        }
        if self.tier == Tier::Order {
            guesses.extend(self.single_items(&reads));
        }
        guesses
    }
    fn is_only_cells(&self, sequence: &Expr) -> bool {
        let stores = self
            .source
            .outline
            .whole
            .assignments
            .iter()
            .filter(|it| Expr::Var(it.0) == *sequence)
            .flat_map(|it| parts(&it.1, |part| matches!(part, Expr::Op(Op::Store, _))));
        let stores: Vec<_> = stores.collect();
        !stores.is_empty()
            && stores
                .iter()
                .all(|it| matches!(it.as_op(), Some((_, [_, Expr::Int(_), _]))))
    }

    fn reads(&self) -> Vec<Read> {
        let tagged = self
            .changing
            .iter()
            .map(|it| (it, true))
            .chain(self.fixed.iter().map(|it| (it, false)));
        let sequences = tagged
            .filter_map(|(place, is_written)| Some((place, place.ty.as_sequence()?, is_written)));
        let each = sequences
            .take(MOST_SEQUENCES)
            .flat_map(|(place, ty, is_written)| {
                let stand_in = semaprax_vcgen::ir::VarId(u32::MAX);
                let numbers = places(stand_in, &ty.item)
                    .into_iter()
                    .filter(|it| matches!(it.ty, Type::Int(_)))
                    .take(3);
                numbers.map(move |it| Read {
                    sequence: place.expr.clone(),
                    item: replace(&it.expr, &Expr::Var(stand_in), &place.expr.item(K)),
                    is_written,
                })
            });
        each.collect()
    }

    /// The numbers that tell which part of a sequence is done: this loop's counters, then those of the loops around it.
    pub fn cuts(&self) -> Vec<Expr> {
        let (procedure, outline) = (self.source.procedure, &self.source.outline);
        let outer = procedure
            .loops()
            .into_iter()
            .rev()
            .filter(|it| it.ordinal != self.the_loop.ordinal && self.is_in_scope(it.index));
        let guards: Vec<_> = [&self.pass.guard]
            .into_iter()
            .chain(outer.clone().map(|it| &outline.loops[&it.ordinal].guard))
            .collect();
        let outer = outer
            .flat_map(|it| it.assigns.iter().map(|&var| Expr::Var(var)))
            .filter(|it| self.can_say(it) && guards.iter().any(|guard| contains(guard, it)));
        let is_number = |it: &Expr| matches!(it, Expr::Var(var) if procedure.variable(*var).ty.range().is_some());
        let indices = self.changing.iter().map(|it| it.expr.clone()).filter(|it| {
            self.pass
                .reading
                .checks
                .iter()
                .chain([&self.pass.guard])
                .any(|check| contains(check, it))
        });
        distinct(
            self.counters()
                .into_iter()
                .take(1)
                .map(|it| it.place)
                .chain(outer)
                .chain(indices)
                .filter(is_number),
        )
        .into_iter()
        .take(MOST_CUTS)
        .collect()
    }

    /// The widest first.
    fn ranges(&self, sequence: &Expr, states: &[State]) -> Vec<Range> {
        let mut evaluator = Evaluator::new(self.source.ir);
        let (cuts, len) = (self.cuts(), sequence.length());
        let starts = self.counters().into_iter().take(1).flat_map(|it| {
            if it.step > 0 {
                vec![it.start]
            } else {
                vec![offset(&it.start, 1)]
            }
        });
        let limits = super::atoms(&self.pass.guard)
            .into_iter()
            .filter_map(|it| Some(it.as_op().filter(|it| *it.0 == Op::Lt)?.1[1].clone()));
        let limits = limits.filter(|it| self.can_say(it) && !self.changes(it));
        let bounds: Vec<_> = [0.into(), len.clone()]
            .into_iter()
            .chain(cuts.iter().flat_map(|it| [it.clone(), offset(it, 1)]))
            .chain(starts)
            .chain(limits)
            .chain(self.changes(&len).then(|| len.at_entry()))
            .collect();
        let lens: Vec<_> = states
            .iter()
            .map(|state| evaluator.number(state, &len))
            .collect();
        let (mut values, mut kept) = (Vec::<Vec<Option<i128>>>::new(), Vec::new());
        for bound in bounds {
            let own: Vec<_> = states
                .iter()
                .map(|state| evaluator.number(state, &bound))
                .collect();
            if !values.contains(&own) {
                values.push(own);
                kept.push(bound);
            }
        }
        let pairs = (0..kept.len()).flat_map(|low| (0..kept.len()).map(move |high| (low, high)));
        let sized = pairs.filter_map(|(low, high)| {
            let spans = values[low]
                .iter()
                .zip(&values[high])
                .zip(&lens)
                .filter_map(|((low, high), len)| Some(((*low)?, (*high)?, (*len)?)))
                .filter(|it| it.0 < it.1);
            let (size, beyond) = spans.fold((0, 0), |(size, beyond), (low, high, len)| {
                (
                    size + (high - low).min(ENDS * 4),
                    beyond + usize::from(low < 0 || high > len),
                )
            });
            (size > 0 && beyond * 2 < states.len() && kept[high] != offset(&kept[low], 1)).then(
                || {
                    (
                        std::cmp::Reverse(size),
                        (kept[low].clone(), kept[high].clone()),
                    )
                },
            )
        });
        let mut sized: Vec<_> = sized.collect();
        sized.sort();
        sized.into_iter().map(|it| it.1).collect()
    }

    fn covers(&self, wider: &Range, range: &Range, states: &[State]) -> bool {
        Evaluator::new(self.source.ir).never_false(
            states,
            &(range.1.le(&range.0) | (wider.0.le(&range.0) & range.1.le(&wider.1))),
        )
    }

    fn scalars(&self) -> Vec<Expr> {
        let is_number = |it: &&Place| {
            matches!(it.ty, Type::Int(_) | Type::Count(_))
                && !matches!(it.expr, Expr::Op(Op::Capacity, _))
        };
        let named = self
            .fixed
            .iter()
            .filter(is_number)
            .take(MOST_SCALARS)
            .chain(self.changing.iter().filter(is_number).take(3))
            .map(|it| it.expr.clone());
        distinct(named.chain(self.cuts()))
    }

    /// With whether they fix each item.
    fn facts_in(
        &self,
        read: &Read,
        reads: &[Read],
        range: &Range,
        states: &[State],
    ) -> (bool, Vec<Expr>) {
        let mut evaluator = Evaluator::new(self.source.ir);
        let before = replace(&read.item, &read.sequence, &read.sequence.at_entry());
        let others = [before.clone()].into_iter().chain(
            reads
                .iter()
                .filter(|it| it.item != read.item)
                .map(|it| it.item.clone()),
        );
        let (scalars, others): (_, Vec<_>) = (self.scalars(), others.collect());
        let mut rows = Vec::new();
        for state in states {
            let Some((low, high)) = evaluator
                .number(state, &range.0)
                .zip(evaluator.number(state, &range.1))
                .filter(|it| it.0 < it.1)
            else {
                continue;
            };
            let fixed: Vec<_> = scalars
                .iter()
                .map(|it| evaluator.number(state, it))
                .collect();
            for index in (low..high.min(low + ENDS)).chain((high - ENDS).max(low + ENDS)..high) {
                let items: Vec<_> = [&read.item]
                    .into_iter()
                    .chain(&others)
                    .map(|it| evaluator.number_at(state, (20, index), it))
                    .collect();
                rows.extend(items[0].map(|_| [&[Some(index)], &fixed[..], &items].concat()));
            }
        }
        let rows = distinct(rows);
        let rows: Vec<_> = rows
            .iter()
            .step_by(rows.len().div_ceil(MOST_ROWS).max(1))
            .cloned()
            .collect();
        let all: Vec<_> = [K]
            .into_iter()
            .chain(scalars.iter().cloned())
            .chain([read.item.clone()])
            .chain(others)
            .collect();
        let (columns, rows) = complete_columns(&all, &rows);
        let Some(target) = columns
            .iter()
            .position(|it| *it == read.item)
            .filter(|_| rows.len() > 2)
        else {
            return (false, Vec::new());
        };
        if columns.get(target + 1) == Some(&before)
            && rows.iter().all(|row| row[target] == row[target + 1])
        {
            return (true, vec![read.item.equals(before)]);
        }
        let mut facts = self.equations(&columns, &rows, target);
        if facts.is_empty() {
            facts = self.by_remainder(&columns, &rows, target);
        }
        if !facts.is_empty() || self.tier != Tier::Order {
            return (!facts.is_empty(), facts);
        }
        let previous = replace(&read.item, &K, &offset(&K, -1));
        let orders =
            [previous.le(&read.item), read.item.le(&previous)].map(|it| range.0.lt(K).implies(it));
        let orders = orders
            .into_iter()
            .filter(|it| evaluator.never_false(states, &forall(range, it.clone())));
        (
            false,
            self.bounds(&read.sequence, &columns, &rows, target)
                .into_iter()
                .chain(orders)
                .collect(),
        )
    }
    /// The columns before `target` are the index and the scalars, and those after it are other items.
    fn equations(&self, columns: &[Expr], rows: &[Vec<i128>], target: usize) -> Vec<Expr> {
        let samples = Samples { columns, rows };
        let scalars = samples.independent(&(0..target).collect::<Vec<_>>());
        let items: Vec<_> = (target + 1..columns.len()).collect();
        let is_count = |at: &usize| {
            rows.iter().all(|row| row[*at].abs() < 1 << 12)
                && rows.iter().filter(|row| row[*at] < 0).count() * 8 < rows.len()
        };
        let (counts, rest): (Vec<_>, Vec<_>) = scalars.iter().copied().partition(is_count);
        let counts = &counts[..counts.len().min(4)];
        let fits = [
            samples.fit(target, &scalars, &[], 1),
            samples.fit(target, &scalars, &items, 1),
        ];
        let curved = || {
            samples.fit(
                target,
                counts,
                &[&rest[..], &items[..items.len().min(1)]].concat(),
                6 - counts.len().max(2),
            )
        };
        let curved = fits[0].is_none().then(curved).flatten();
        distinct(fits.into_iter().flatten().chain(curved))
    }

    fn by_remainder(&self, columns: &[Expr], rows: &[Vec<i128>], target: usize) -> Vec<Expr> {
        let code = self.pass.reading.conditions.iter().flat_map(|it| {
            parts(it, |part| {
                matches!(part.as_op(), Some((Op::Rem, [_, Expr::Int(2..=6)])))
            })
        });
        let written = code.filter_map(|it| {
            if let Expr::Int(modulus) = it.as_op()?.1[1] {
                Some(modulus)
            } else {
                None
            }
        });
        let Some(modulus) = written
            .chain(
                self.counters()
                    .iter()
                    .map(|it| it.step.abs())
                    .filter(|it| (2..=6).contains(it)),
            )
            .next()
        else {
            return Vec::new();
        };
        let each = (0..modulus).flat_map(|remainder| {
            let rows: Vec<_> = rows
                .iter()
                .filter(|row| row[0] % modulus == remainder)
                .cloned()
                .collect();
            self.equations(columns, &rows, target)
                .into_iter()
                .map(move |it| (K % modulus).equals(remainder).implies(it))
        });
        each.collect()
    }

    fn bounds(
        &self,
        sequence: &Expr,
        columns: &[Expr],
        rows: &[Vec<i128>],
        target: usize,
    ) -> Vec<Expr> {
        let (item, mut facts) = (&columns[target], Vec::new());
        let constants = || self.source.outline.constants.iter().copied().chain([0]);
        let values = || rows.iter().map(|row| row[target]);
        facts.extend(
            constants()
                .filter(|&it| {
                    Some(it) <= values().min() && values().min() <= Some(it.max(it / 2) + 1)
                })
                .max()
                .map(|it| item.ge(it)),
        );
        facts.extend(
            constants()
                .filter(|&it| Some(it) >= values().max() && values().max() >= Some(it / 2))
                .min()
                .map(|it| item.le(it)),
        );
        // Few runs come near a modulus.
        let stored = self.stored_values(sequence);
        let remainders = stored
            .iter()
            .flat_map(|it| parts(it, |part| matches!(part, Expr::Op(Op::Rem, _))));
        let moduli = remainders.filter_map(|it| Some(it.as_op()?.1[1].clone()));
        facts.extend(
            distinct(moduli)
                .iter()
                .filter(|it| self.can_say(it) && !self.changes(it))
                .map(|it| item.lt(it)),
        );
        // A table of distances grows along both its sides.
        let cuts = self.cuts();
        for (at, cut) in columns.iter().enumerate().filter(|it| cuts.contains(it.1)) {
            let gap = |row: &Vec<i128>| row[target].saturating_sub(row[0]).saturating_sub(row[at]);
            let most = rows.iter().map(gap).max().filter(|it| matches!(it, 0 | 1));
            let is_needed = rows.iter().any(|row| row[target] > row[0])
                && rows.iter().any(|row| row[target] > row[at]);
            facts.extend(
                most.filter(|_| is_needed)
                    .map(|most| item.le(offset(&(K + cut), most))),
            );
        }
        let met = [&self.pass.reading.conditions[..], &stored].concat();
        let is_met = |other: &Expr| {
            *other == K
                || cuts.contains(other)
                || met.iter().any(|it| {
                    has_op(it, |op| *op == Op::Item) && names(it, other) || met.contains(other)
                })
                || self.changes(other) && met.iter().any(|it| names(it, other))
        };
        for (at, other) in columns
            .iter()
            .enumerate()
            .filter(|it| it.0 != target && is_met(it.1))
        {
            let gaps = || rows.iter().map(|row| row[target].saturating_sub(row[at]));
            facts.extend(gaps().max().filter(|it| matches!(it, -1 | 0)).map(|gap| {
                if gap == 0 {
                    item.le(other)
                } else {
                    item.lt(other)
                }
            }));
            facts.extend(gaps().min().filter(|it| matches!(it, 0 | 1)).map(|gap| {
                if gap == 0 {
                    other.le(item)
                } else {
                    other.lt(item)
                }
            }));
        }
        facts
    }

    fn stored_values(&self, sequence: &Expr) -> Vec<Expr> {
        let stores = parts(&self.pass.after(sequence), |part| {
            matches!(part, Expr::Op(Op::Store, _))
        });
        stores
            .iter()
            .filter_map(|it| Some(it.as_op()?.1[2].clone()))
            .collect()
    }
}

/// Whether it holds the part other than in an index.
fn names(expr: &Expr, part: &Expr) -> bool {
    match expr.as_op() {
        _ if expr == part => true,
        Some((Op::Item, _)) | None => false,
        Some((_, operands)) => operands.iter().any(|it| names(it, part)),
    }
}
