//! The strongest equations, bounds, differences, rates and congruences that the states of one region share.

use semaprax_vcgen::ir::Expr;

use super::algebra::{Span, gcd, residue};
use super::table::{Column, Fact, Form, Region, Role, Row, Table};

/// Beyond so many changing columns, each is compared only with those that it is related to.
const ALL_PAIRS: usize = 4;
/// A rate that is broken this often grows by this factor each time.
const CLOSE_TRIES: usize = 2;
const LEAP: i128 = 200;

struct Learner<'a> {
    table: &'a mut Table,
    region: Region,
    rows: &'a [&'a Row],
    facts: Vec<Fact>,
}

pub fn learn(table: &mut Table, region: Region, rows: &[&Row]) -> Vec<Fact> {
    Learner {
        table,
        region,
        rows,
        facts: Vec::new(),
    }
    .learn()
}

impl Learner<'_> {
    fn learn(mut self) -> Vec<Fact> {
        let columns = self.table.columns.clone();
        let values = |column: usize| self.rows.iter().map(move |row| row[column]);
        let is_constant = |column: usize| values(column).all(|it| it == self.rows[0][column]);
        let is_copy = |column: usize| {
            (0..column)
                .any(|other| columns[other].role == Role::Fixed && values(column).eq(values(other)))
        };
        let is_useful = |column: &usize| {
            !columns[*column].is_bool
                && values(*column).any(|it| it.is_some())
                && !is_constant(*column)
        };
        let changing: Vec<_> = (0..columns.len())
            .filter(|&it| matches!(columns[it].role, Role::Changing(_)))
            .filter(is_useful)
            .collect();
        let fixed: Vec<_> = (0..columns.len())
            .filter(|&it| matches!(columns[it].role, Role::Fixed | Role::Derived))
            .filter(is_useful)
            .filter(|&it| !is_copy(it))
            .collect();
        let passes = columns
            .iter()
            .position(|it| it.role == Role::Passes)
            .filter(is_useful);
        let growth = |column: usize, sign: i128| match columns[column].role {
            Role::Changing(Some(entry)) => Some(vec![(entry, -sign), (column, sign)]),
            Role::Passes => Some(vec![(column, sign)]),
            _ => None,
        };
        let bounded = changing.iter().chain(
            fixed
                .iter()
                .filter(|&&it| !self.table.guards.is_empty() && columns[it].role == Role::Fixed),
        );
        let mut bounded: Vec<_> = bounded.copied().collect();
        self.equations();
        // Among many, one that follows a counter says nothing that the counter does not.
        let is_follower = |column: &usize| {
            changing.len() > 2 * ALL_PAIRS && self.facts.iter().any(|it| matches!(it, Fact::Equals(form, _) if form.len() <= 3 && form.last().is_some_and(|last| last.0 == *column)))
        };
        let leaders: Vec<_> = changing
            .iter()
            .copied()
            .filter(|it| !is_follower(it))
            .collect();
        bounded.retain(|it| !changing.contains(it) || leaders.contains(it));

        let is_of_fixed = |guard: usize| {
            !columns.iter().any(|it| {
                it.is_changing() && crate::hints::contains(&self.table.guards[guard], &it.expr)
            })
        };
        if self.region.is_some_and(|it| is_of_fixed(it.0)) {
            bounded.retain(|&it| columns[it].is_changing());
        }
        for &column in &bounded {
            for sign in [-1, 1] {
                self.bound(vec![(column, sign)]);
            }
        }
        let is_related = |table: &Table, a: usize, b: usize| {
            changing.len()
                <= if table.is_rich {
                    2 * ALL_PAIRS
                } else {
                    ALL_PAIRS
                }
                || table.related.contains(&(a.min(b), a.max(b)))
        };
        for &column in &leaders {
            for sign in [-1, 1] {
                growth(column, sign)
                    .into_iter()
                    .for_each(|form| self.compare(form, 0));
            }
            for &other in fixed
                .iter()
                .chain(leaders.iter().filter(|&&it| it < column))
            {
                for sign in [-1, 1]
                    .into_iter()
                    .filter(|_| is_related(self.table, column, other))
                    .collect::<Vec<_>>()
                {
                    self.compare(vec![(other, -sign), (column, sign)], 2);
                    if self.table.is_rich && self.region.is_none() && changing.contains(&other) {
                        self.bound(vec![(other, sign), (column, sign)]);
                        fixed.iter().for_each(|&limit| {
                            self.compare(vec![(limit, -sign), (other, sign), (column, sign)], 1)
                        });
                    }
                }
            }
            if self.region.is_none() && columns[column].is_additive {
                let clocks = changing.iter().copied().filter(|&it| {
                    it != column
                        && self.table.related.contains(&(it, it))
                        && is_related(self.table, column, it)
                });
                for clock in passes.into_iter().chain(clocks.collect::<Vec<_>>()) {
                    for (own, clock) in [(1, 1), (-1, 1), (1, -1), (-1, -1)]
                        .into_iter()
                        .filter_map(|(a, b)| growth(column, a).zip(growth(clock, b)))
                    {
                        self.rate(own, clock, columns[column].range);
                    }
                }
            }
            if self.table.is_rich {
                self.congruence(vec![(column, 1)]);
                growth(column, 1)
                    .into_iter()
                    .for_each(|form| self.congruence(form));
            }
        }
        self.facts
    }

    fn values<'f>(&'f self, form: &'f Form) -> impl Iterator<Item = i128> + 'f {
        self.rows.iter().filter_map(move |row| value(row, form))
    }

    fn equations(&mut self) {
        let columns = &self.table.columns;
        let is_whole = |&column: &usize| {
            (columns[column].role != Role::Passes
                || self.region.is_none()
                || columns[column].range.1 < i128::MAX)
                && columns[column].role != Role::Derived
                && !matches!(columns[column].expr, Expr::Int(_))
                && self.rows.iter().all(|row| row[column].is_some())
        };
        let used: Vec<_> = (0..columns.len()).filter(is_whole).collect();
        let mut span = Span::new(1 + used.len());
        for row in self.rows {
            if span.rank() <= used.len() {
                span.add(
                    [1].into_iter()
                        .chain(used.iter().map(|&it| residue(row[it].unwrap_or(0))))
                        .collect(),
                );
            }
        }
        for dependent in span.dependent().into_iter().filter(|&it| it > 0) {
            let column = &columns[used[dependent - 1]];
            let Some(relation) = span.relation(dependent, 1) else {
                continue;
            };
            let form: Form = relation
                .into_iter()
                .map(|(at, factor)| (used[at - 1], factor))
                .collect();
            let is_telling = column.is_changing() || column.role == Role::Fixed && form.len() == 1;
            if let Some(first) = value(self.rows[0], &form).filter(|&first| {
                is_telling && self.rows.iter().all(|row| value(row, &form) == Some(first))
            }) {
                // On a few states, odd factors are a sign of chance.
                let is_odd = form.iter().any(|it| it.1.abs() > 64)
                    || first.abs() > 64
                        && !self
                            .table
                            .constants
                            .iter()
                            .any(|it| (it.abs() - first.abs()).abs() <= 2);
                self.facts.extend(
                    (self.region.is_none() || !is_odd).then_some(Fact::Equals(form, first)),
                );
            }
        }
    }

    /// The greatest value of a form that varies, and whether several states have it.
    fn peak(&self, form: &Form) -> Option<(i128, bool)> {
        let most = self.values(form).max()?;
        self.values(form).any(|it| it != most).then(|| {
            (
                most,
                self.values(form).filter(|&it| it == most).nth(1).is_some(),
            )
        })
    }

    /// Gives the last bound that was given if it still holds, and else the next that `choose` picks, knowing how many were broken.
    fn widen(
        &mut self,
        form: &Form,
        least: i128,
        choose: impl FnOnce(&Table, usize) -> Option<i128>,
    ) -> Option<i128> {
        let key = (self.region, form.clone());
        let given = self.table.given.get(&key).map_or(&[][..], |it| it);
        if let Some(&last) = given.last().filter(|&&last| last >= least) {
            return Some(last);
        }
        let next = choose(self.table, given.len())?;
        self.table.given.entry(key).or_default().push(next);
        Some(next)
    }

    /// By one of the program's constants.
    fn bound(&mut self, form: Form) {
        let Some((most, is_common)) = self.peak(&form) else {
            return;
        };
        let is_exact_only = self.region.is_some() || form.len() > 1;
        let (column, sign) = form[form.len() - 1];
        let Column {
            range: (low, high),
            role,
            ..
        } = self.table.columns[column];
        let is_fixed = role == Role::Fixed;
        // A counter that was seen to get only so far would have gone on in a longer run.
        if self.table.columns[column]
            .step
            .is_some_and(|step| step.signum() == sign)
            && self.table.constants.iter().all(|it| it.abs() <= 1)
        {
            return;
        }
        let bound = self.widen(&form, most, |table, broken| {
            let near = table.constants.iter().chain(&[0]).flat_map(|it| {
                [-1, 0, 1].map(|step| sign.saturating_mul(*it).saturating_add(step))
            });
            let above: Vec<_> = near.filter(|&it| it >= most).collect();
            let (nearest, farthest) = (above.iter().copied().min(), above.iter().copied().max());
            match broken {
                0 if is_exact_only => {
                    nearest.filter(|&it| it == most && (most.abs() <= 1 || !is_fixed && is_common))
                }
                _ if is_exact_only => None,
                0 if is_common
                    && most.abs() < 1 << 16
                    && table
                        .constants
                        .iter()
                        .any(|it| it.abs() > 1 && (most - sign * it).abs() <= 16) =>
                {
                    Some(most)
                }
                // A caller needs room to compute with a result.
                0 | 1 if role == Role::Changing(None) => nearest.or([16, 31, 48, 62]
                    .into_iter()
                    .map(|bits| 1 << bits)
                    .find(|it| it / 4 >= most)),
                0 | 1 => nearest,
                2 => farthest,
                _ => None,
            }
        });
        // An unsigned number is not known to be so once overflow is ignored.
        let is_news = |&bound: &i128| {
            form.len() > 1
                || if sign > 0 {
                    bound < high
                } else {
                    -bound > low
                        || low == 0 && bound == 0 && high >= u64::MAX.into() && high < i128::MAX
                }
        };
        self.facts
            .extend(bound.filter(is_news).map(|bound| Fact::AtMost(form, bound)));
    }

    /// By a small number, unless the bounds of its parts say as much.
    fn compare(&mut self, form: Form, slack: i128) {
        let Some((most, is_common)) = self.peak(&form) else {
            return;
        };
        let part = |&part: &(usize, i128)| {
            self.facts.iter().find_map(|fact| match fact {
                Fact::AtMost(known, bound) if known[..] == [part] => Some(*bound),
                _ => None,
            })
        };
        if form
            .iter()
            .map(part)
            .sum::<Option<i128>>()
            .is_some_and(|sum| sum <= most)
        {
            return;
        }
        let is_guarded = self.region.is_some();
        let is_of_result = form
            .iter()
            .any(|it| self.table.columns[it.0].role == Role::Changing(None));
        let is_named = self.table.related.contains(&(
            form[0].0.min(form[form.len() - 1].0),
            form[0].0.max(form[form.len() - 1].0),
        )) && form.iter().all(|it| self.table.columns[it.0].is_changing());
        let bound = self.widen(&form, most, |table, broken| match broken {
            _ if slack == 0 => (most <= 0).then_some(if is_guarded { most.max(-1) } else { 0 }),
            0 if most.abs() <= slack
                || is_common
                    && is_named
                    && !is_guarded
                    && table
                        .constants
                        .iter()
                        .any(|it| (most.abs() - it.abs()).abs() <= 1 && it.abs() < 1 << 20) =>
            {
                Some(most)
            }
            0 if most < 0 && (!is_guarded || is_of_result) => Some(-1),
            1 if is_guarded => Some(0).filter(|_| most == 0),
            2 if is_guarded => None,
            1 | 2 => Some(most.max(-1)).filter(|&it| it < slack),
            _ => None,
        });
        self.facts
            .extend(bound.map(|bound| Fact::AtMost(form, bound)));
    }

    /// `growth <= rate * clock`, for a clock that never goes back.
    fn rate(&mut self, growth: Form, clock: Form, (low, high): (i128, i128)) {
        let pairs: Vec<_> = self
            .rows
            .iter()
            .filter_map(|row| value(row, &growth).zip(value(row, &clock)))
            .collect();
        let ratios = pairs
            .iter()
            .filter(|it| it.1 > 0)
            .map(|&(grown, time)| -(-grown).div_euclid(time));
        let Some(most) = ratios.max().filter(|_| {
            pairs
                .iter()
                .all(|&(grown, time)| time > 0 || time == 0 && grown <= 0)
        }) else {
            return;
        };
        let is_passes = clock.len() == 1;
        if pairs
            .iter()
            .all(|&(grown, time)| most.checked_mul(time) == Some(grown))
            || !is_passes && self.is_tied_to_passes(&clock)
        {
            return;
        }
        let key = [
            growth.clone(),
            clock
                .iter()
                .map(|&(column, factor)| (column, 2 * factor))
                .collect(),
        ]
        .concat();
        let rate = self.widen(&key, most, |table, broken| {
            let sizes: Vec<_> = table
                .constants
                .iter()
                .map(|it| it.saturating_abs())
                .filter(|&it| it > 1)
                .chain([255])
                .collect();
            let products = sizes.iter().flat_map(|a| {
                sizes
                    .iter()
                    .take(12)
                    .chain(&[255])
                    .map(move |b| a.saturating_mul(*b))
            });
            // The most that cannot overflow in so many passes.
            let shares = sizes.iter().chain(&[1 << 13, 1 << 32]).map(|it| high / it);
            let least = if broken >= CLOSE_TRIES {
                most.saturating_mul(LEAP)
            } else {
                most
            };
            let ladder = sizes
                .iter()
                .copied()
                .chain(products)
                .chain(shares)
                .filter(|&it| it >= least && it < high.saturating_sub(low) / 4);
            match broken {
                0 | 1 if most <= 4 => Some(most),
                _ if broken > if is_passes { 6 } else { 1 } => None,
                _ => ladder.min(),
            }
        });
        let form = |rate: i128| {
            [
                clock
                    .iter()
                    .map(|&(column, factor)| (column, -rate * factor))
                    .collect(),
                growth,
            ]
            .concat()
        };
        self.facts.extend(
            rate.filter(|&it| it != 0)
                .map(|rate| Fact::AtMost(form(rate), 0)),
        );
    }

    fn is_tied_to_passes(&self, clock: &Form) -> bool {
        let is_passes = |part: &(usize, i128)| self.table.columns[part.0].role == Role::Passes;
        let is_within = |form: &Form| {
            form.iter()
                .all(|part| is_passes(part) || clock.iter().any(|it| it.0 == part.0))
        };
        self.facts.iter().any(|fact| matches!(fact, Fact::Equals(form, _) if form.iter().any(is_passes) && is_within(form)))
    }

    fn congruence(&mut self, form: Form) {
        let Some(first) = self.values(&form).next() else {
            return;
        };
        let modulus = self
            .values(&form)
            .fold(0, |modulus, it| gcd(modulus, it.saturating_sub(first)));
        self.facts.extend(
            (2..=if self.region.is_none() { 1 << 16 } else { 8 })
                .contains(&modulus)
                .then(|| Fact::Congruent(form, modulus, first.rem_euclid(modulus))),
        );
    }
}

fn value(row: &Row, form: &Form) -> Option<i128> {
    form.iter()
        .try_fold(0i128, |sum, &(column, factor)| {
            sum.checked_add(row[column]?.checked_mul(factor)?)
        })
        .filter(|it| it.unsigned_abs() < 1 << 120)
}
