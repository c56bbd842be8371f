//! Measures that fall on every known step: sums of a few columns, compared left to right. A part may
//! go below zero and stay there, which gives phases.

use semaprax_lang::hir::IntTy;
use semaprax_vcgen::ir::{Expr, Loop, Op, Type};

use super::head::Head;
use super::{Row, Source, Tier, atoms};
use crate::hints::{
    Evaluator, Speller, State, choices, distinct, has_op, offset, places, simplify,
};

const MOST_PARTS: usize = 4;
const MOST_COLUMNS: usize = 28;
/// So many of the columns are combined in threes.
const MOST_COMBINED: usize = 7;
const MOST_SEEN: usize = 80;
const MOST_WEIGHTS: usize = 2;
const MOST_TRIED: usize = 3;

/// A sum of multiples of columns, and a constant.
type Part = (Vec<(usize, i128)>, i128);

pub struct Measures {
    /// For each function of a call cycle, or for the one loop. The first `written` are a user's measure.
    columns: Vec<Vec<Expr>>,
    written: usize,
    /// How many of the columns, after those, come from conditions. They are the likeliest.
    distances: usize,
    /// What may be added to a sum to keep it from zero.
    offsets: Vec<i128>,
    /// The program's small constants, by which one column may outweigh another.
    weights: Vec<i128>,
    steps: Vec<(Row, Row)>,
    current: Vec<Part>,
    tried: Vec<Vec<Part>>,
}

impl Source<'_> {
    pub fn measures_of_loop(
        &self,
        the_loop: &Loop,
        invariants: &[Expr],
        states: &[State],
    ) -> Measures {
        let head = Head::new(self, the_loop, states, Tier::Basic);
        let recomputed = self.outline.whole.assignments.iter().filter(|it| {
            the_loop.assigns.contains(&it.0)
                && matches!(self.procedure.variable(it.0).ty, Type::Bool)
        });
        let recomputed: Vec<_> = recomputed.filter_map(|it| head.localise(&it.1)).collect();
        let own = [&head.pass.guard]
            .into_iter()
            .chain(&head.pass.continues)
            .chain(&recomputed)
            .chain(&head.pass.reading.conditions)
            .chain(&head.pass.reading.checks);
        let bounds = invariants.iter().filter(|it| {
            matches!(it, Expr::Op(Op::Le | Op::Lt, _)) && !has_op(it, |op| *op == Op::AtEntry)
        });
        let is_usable = |it: &Expr| {
            head.can_say(it)
                && head.changes(it)
                && it.is_plain()
                && !crate::hints::contains(it, &head.passes())
                && !has_op(it, |op| *op == Op::Item)
        };
        let tests = distinct(own.flat_map(atoms).filter(is_usable));
        let numbers: Vec<_> = head
            .changing
            .iter()
            .filter_map(|it| number(&it.expr, &it.ty))
            .collect();
        let is_flag = |it: &Expr| head.flags().contains(it);
        // A scan ends at the end of its input, though only a callee may compare the two.
        let is_compared = tests.iter().any(|it| has_op(it, |op| *op == Op::Len));
        let lengths = head
            .fixed
            .iter()
            .filter(|it| matches!(it.expr, Expr::Op(Op::Len, _)))
            .take(usize::from(!is_compared));
        let positions = head
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(IntTy::Usize)))
            .take(2);
        let remaining =
            lengths.flat_map(|length| positions.clone().map(|it| length.expr.clone() - &it.expr));
        let distances = tests
            .iter()
            .flat_map(|it| distances(self, it))
            .take(MOST_COLUMNS / 2)
            .chain(
                bounds
                    .filter(|it| is_usable(it))
                    .flat_map(|it| distances(self, it))
                    .take(4),
            )
            .chain(remaining);
        let mut distances = distinct(distances);
        distances.sort_by_key(crate::hints::is_nonlinear);
        let sides = tests
            .iter()
            .filter(|it| !is_flag(it))
            .take(3)
            .map(|it| it.select(1, 0));
        let fixed = head
            .fixed
            .iter()
            .filter_map(|it| number(&it.expr, &it.ty))
            .take(2);
        let extremes = match &numbers[..] {
            [a, b, ..] => vec![a.le(b).select(a, b), a.le(b).select(b, a)],
            _ => Vec::new(),
        };
        // Each side of a choice may have a measure of its own.
        let is_step = |it: &&crate::hints::Place| {
            matches!(it.ty, Type::Int(_))
                && head
                    .changing
                    .iter()
                    .any(|own| crate::hints::contains(&head.pass.after(&own.expr), &it.expr))
        };
        // A direction is only ever given constants.
        let is_direction = |it: &&crate::hints::Place| {
            choices(&head.pass.after(&it.expr))
                .iter()
                .all(|(_, value)| *value == it.expr || matches!(value, Expr::Int(_)))
        };
        let directions = head.changing.iter().filter(is_direction);
        let signs = head
            .fixed
            .iter()
            .chain(directions)
            .filter(is_step)
            .map(|it| it.expr.ge(0));
        let splits = head
            .pass
            .reading
            .conditions
            .iter()
            .filter(|it| head.can_say(it) && it.is_plain() && !has_op(it, |op| *op == Op::Item))
            .cloned()
            .chain(signs)
            .take(2);
        let halves: Vec<_> = splits
            .flat_map(|it| [it.clone(), !it])
            .flat_map(|side| distances.iter().take(2).map(move |it| side.select(it, -1)))
            .collect();
        let others = numbers
            .iter()
            .take(MOST_COMBINED)
            .cloned()
            .chain(fixed)
            .chain(numbers.iter().take(2).map(magnitude))
            .chain(extremes)
            .chain(sides)
            .chain(halves);
        let mut columns = distinct(distances.iter().cloned().chain(others));
        columns.truncate(MOST_COLUMNS);
        let written: Vec<_> = the_loop
            .decreases
            .iter()
            .filter(|it| head.can_say(it))
            .cloned()
            .collect();
        let mut measures = Measures::new(
            vec![[&written[..], &columns].concat()],
            written.len(),
            distances.len(),
            &self.outline.constants,
        );
        let mut evaluator = Evaluator::new(self.ir);
        let pairs: Vec<_> = states
            .windows(2)
            .filter(|it| it[0].run == it[1].run && it[0].passes + 1 == it[1].passes)
            .collect();
        for pair in pairs.iter().step_by(pairs.len().div_ceil(MOST_SEEN).max(1)) {
            let [before, after] = [0, 1].map(|at| {
                measures.columns[0]
                    .iter()
                    .map(|it| evaluator.number(&pair[at], it))
                    .collect()
            });
            measures.steps.push((before, after));
        }
        measures.refit();
        measures
    }
}

impl Measures {
    fn new(columns: Vec<Vec<Expr>>, written: usize, distances: usize, constants: &[i128]) -> Self {
        let mut offsets: Vec<_> = constants
            .iter()
            .map(|it| it.saturating_abs())
            .filter(|&it| it < 1 << 30)
            .flat_map(|it| [it, it + 1, 2 * it + 2])
            .chain([0, 1, 2, 255])
            .collect();
        offsets.sort_unstable();
        Self {
            columns,
            written,
            distances,
            offsets,
            weights: distinct(
                constants
                    .iter()
                    .map(|it| it.saturating_abs())
                    .filter(|it| (4..=64).contains(it)),
            )
            .into_iter()
            .take(MOST_WEIGHTS)
            .collect(),
            steps: Vec::new(),
            current: Vec::new(),
            tried: Vec::new(),
        }
    }

    /// Each function's columns stand in the same places, so one sum is a measure of them all.
    pub fn of_cycle(sources: &[Source<'_>]) -> Self {
        let written = sources
            .iter()
            .map(|it| it.procedure.decreases.len())
            .min()
            .unwrap_or(0);
        let lists = |list: &dyn Fn(&Source<'_>) -> Vec<Expr>| {
            let lists: Vec<_> = sources.iter().map(list).collect();
            let width = lists
                .iter()
                .map(Vec::len)
                .max()
                .unwrap_or(0)
                .min(MOST_COMBINED);
            lists
                .into_iter()
                .map(|list| {
                    (0..width)
                        .map(|at| list.get(at).or(list.last()).cloned().unwrap_or(0.into()))
                        .collect::<Vec<_>>()
                })
                .collect::<Vec<_>>()
        };
        let tests = |source: &Source<'_>| {
            let conditions = source
                .outline
                .whole
                .conditions
                .iter()
                .filter_map(|it| source.of_parameters(it))
                .flat_map(|it| atoms(&it));
            let conditions =
                conditions.filter(|it| it.is_plain() && !has_op(it, |op| *op == Op::Item));
            distinct(
                conditions
                    .flat_map(|it| [distances(source, &it), distances(source, &!it)].concat()),
            )
        };
        let numbers = |source: &Source<'_>| {
            let params = source
                .procedure
                .parameters()
                .flat_map(|var| places(var, &source.procedure.variable(var).ty));
            params
                .filter_map(|it| number(&it.expr, &it.ty))
                .collect::<Vec<_>>()
        };
        let (tests, plain, sizes) = (
            lists(&tests),
            lists(&numbers),
            lists(&|it| numbers(it).iter().take(2).map(magnitude).collect()),
        );
        let columns = sources.iter().enumerate().map(|(at, source)| {
            let ranks = (0..sources.len().min(MOST_COMBINED))
                .filter(|_| sources.len() > 1)
                .map(|other| Expr::Int((other == at).into()));
            [
                &source.procedure.decreases[..written],
                &plain[at],
                &tests[at],
                &sizes[at],
                &ranks.collect::<Vec<_>>(),
            ]
            .concat()
        });
        let mut measures = Self::new(
            columns.collect(),
            written,
            plain[0].len() + tests[0].len(),
            &sources[0].outline.constants,
        );
        measures.refit();
        measures
    }

    pub fn probes(&self, function: usize) -> Vec<Expr> {
        self.columns[function].clone()
    }

    pub fn measure(&self, function: usize) -> Vec<Expr> {
        self.spell(function, &self.current)
    }

    pub fn tried(&self, function: usize) -> Vec<Vec<Expr>> {
        self.tried
            .iter()
            .take(MOST_TRIED)
            .map(|it| self.spell(function, it))
            .collect()
    }

    pub fn is_written_refuted(&self) -> bool {
        self.written > 0
            && !self
                .steps
                .iter()
                .all(|step| falls(&self.written_parts(), step))
    }

    /// Whether the step is against the measure, and there is another to try.
    pub fn add(&mut self, before: Row, after: Row) -> bool {
        let step = (before, after);
        let is_against = !falls(&self.current, &step);
        self.steps.push(step);
        is_against && self.refit()
    }

    fn spell(&self, function: usize, parts: &[Part]) -> Vec<Expr> {
        let spell = |(sum, constant): &Part| {
            let (above, below) = super::algebra::sides(
                sum.iter()
                    .rev()
                    .map(|&(column, factor)| (self.columns[function][column].clone(), factor)),
                0,
            );
            simplify(&if above == 0.into() {
                Expr::Int(*constant) - below
            } else {
                offset(&(above - below), *constant)
            })
        };
        parts.iter().map(spell).collect()
    }

    fn written_parts(&self) -> Vec<Part> {
        (0..self.written)
            .map(|column| (vec![(column, 1)], 0))
            .collect()
    }

    fn refit(&mut self) -> bool {
        let fitted = if self.written > 0 && !self.is_written_refuted() {
            Some(self.written_parts())
        } else {
            self.fit()
        };
        let Some(fitted) = fitted.filter(|it| !self.tried.contains(it)) else {
            return false;
        };
        self.tried
            .extend((!fitted.is_empty()).then(|| fitted.clone()));
        self.current = fitted;
        true
    }

    fn fit(&self) -> Option<Vec<Part>> {
        let sums = self.sums();
        if self.steps.is_empty() {
            return Some(sums.into_iter().take(1).map(|sum| (sum, 0)).collect());
        }
        let steps: Vec<_> = self.steps.iter().collect();
        // Single columns first: a longer list of those is likelier than a shorter one of odd sums.
        let singles = sums.partition_point(|it| it.len() == 1);
        self.cover(&sums[..singles], &steps, 2)
            .or_else(|| self.cover(&sums, &steps, 1))
            .or_else(|| self.cover(&sums[..singles], &steps, MOST_PARTS))
            .or_else(|| self.cover(&sums, &steps, MOST_PARTS))
    }

    /// Takes the part that accounts for most steps and rises on none, and goes on with the steps that are left.
    fn cover(
        &self,
        sums: &[Vec<(usize, i128)>],
        steps: &[&(Row, Row)],
        most_parts: usize,
    ) -> Option<Vec<Part>> {
        let (mut left, mut parts) = (steps.to_vec(), Vec::new());
        while !left.is_empty() {
            let mut best: Option<(usize, Part)> = None;
            for sum in sums.iter().filter(|_| parts.len() < most_parts) {
                let Some(part) = self.with_offset(sum, &left) else {
                    continue;
                };
                let count = left
                    .iter()
                    .filter(|step| change(&part, step) == Change::Falls)
                    .count();
                if count > best.as_ref().map_or(0, |it| it.0) {
                    best = Some((count, part));
                }
                if count == left.len() {
                    break;
                }
            }
            let part = best?.1;
            left.retain(|step| change(&part, step) != Change::Falls);
            parts.push(part);
        }
        Some(parts)
    }

    /// The least offset with which it falls wherever it can, or else none. `None` if it rises.
    fn with_offset(&self, sum: &[(usize, i128)], steps: &[&(Row, Row)]) -> Option<Part> {
        let (mut lowest, mut highest_rise) = (0, i128::MIN);
        for (before, after) in steps {
            let (old, new) = (total(sum, before)?, total(sum, after)?);
            match new.cmp(&old) {
                std::cmp::Ordering::Less => lowest = lowest.min(old),
                std::cmp::Ordering::Greater if new >= 0 => return None,
                std::cmp::Ordering::Greater => highest_rise = highest_rise.max(new),
                std::cmp::Ordering::Equal => {}
            }
        }
        let is_safe = |offset: &i128| highest_rise.saturating_add(*offset) < 0;
        let offset = self
            .offsets
            .iter()
            .copied()
            .find(|it| *it >= -lowest)
            .filter(is_safe)
            .or(Some(1).filter(is_safe));
        Some((sum.to_vec(), offset.unwrap_or(0)))
    }

    /// The simplest first.
    fn sums(&self) -> Vec<Vec<(usize, i128)>> {
        let (all, plain) = (
            self.written..self.columns[0].len(),
            self.written + self.distances,
        );
        let mut sums: Vec<_> = all
            .clone()
            .map(|it| vec![(it, 1)])
            .chain(all.clone().map(|it| vec![(it, -1)]))
            .collect();
        let pairs: Vec<_> = all
            .clone()
            .flat_map(|b| (all.start..b).map(move |a| (a, b)))
            .collect();
        for (x, y) in [
            (1, 1),
            (1, -1),
            (-1, 1),
            (-1, -1),
            (2, 1),
            (1, 2),
            (2, -1),
            (-1, 2),
            (1, -2),
            (-2, 1),
            (3, 1),
            (1, 3),
        ] {
            sums.extend(pairs.iter().map(|&(a, b)| vec![(a, x), (b, y)]));
        }
        let few: Vec<_> = (all.start..all.end.min(all.start + 2))
            .chain(plain.max(all.start + 2).min(all.end)..all.end)
            .take(MOST_COMBINED)
            .collect();
        for &weight in &self.weights {
            let ordered = few
                .iter()
                .flat_map(|&a| few.iter().filter(move |&&b| a != b).map(move |&b| (a, b)));
            sums.extend(
                ordered.flat_map(|(a, b)| [1, -1].map(|sign| vec![(a, weight), (b, sign)])),
            );
        }
        for (at, &c) in few.iter().enumerate() {
            for (a, b) in pairs
                .iter()
                .filter(|(a, b)| few[..at].contains(a) && few[..at].contains(b))
            {
                sums.extend((0..8).map(|signs: i128| {
                    [*a, *b, c]
                        .into_iter()
                        .zip(0..)
                        .map(|(column, bit)| (column, 1 - 2 * (signs >> bit & 1)))
                        .collect()
                }));
            }
        }
        sums
    }
}

#[derive(PartialEq)]
enum Change {
    Falls,
    Stays,
    Rises,
}

fn total(sum: &[(usize, i128)], row: &Row) -> Option<i128> {
    sum.iter()
        .try_fold(0i128, |total, &(column, factor)| {
            total.checked_add(row[column]?.checked_mul(factor)?)
        })
        .filter(|it| it.unsigned_abs() < 1 << 120)
}

fn change((sum, constant): &Part, (before, after): &(Row, Row)) -> Change {
    match total(sum, before)
        .zip(total(sum, after))
        .map(|(old, new)| (old + constant, new + constant))
    {
        Some((old, new)) if old >= 0 && new < old => Change::Falls,
        Some((old, new)) if new <= old || new < 0 => Change::Stays,
        _ => Change::Rises,
    }
}

fn falls(parts: &[Part], step: &(Row, Row)) -> bool {
    parts
        .iter()
        .map(|part| change(part, step))
        .find(|it| *it != Change::Stays)
        == Some(Change::Falls)
}

fn number(expr: &Expr, ty: &Type) -> Option<Expr> {
    match ty {
        Type::Bool => Some(expr.select(1, 0)),
        Type::Int(_) | Type::Char | Type::Count(_) => Some(expr.clone()),
        _ => None,
    }
}

fn magnitude(expr: &Expr) -> Expr {
    expr.ge(0).select(expr, Expr::Int(0) - expr)
}

/// How far a comparison is from turning.
fn distances(source: &Source<'_>, atom: &Expr) -> Vec<Expr> {
    let is_number = |it: &Expr| Speller::new(source.ir, source.procedure).is_number(it);
    let gap = |a: &Expr, b: &Expr| simplify(&(b.clone() - a));
    match atom.as_op() {
        Some((Op::Le | Op::Lt, [a, b])) => vec![gap(a, b)],
        Some((Op::Eq, [a, b])) if is_number(a) => vec![gap(b, a), magnitude(&gap(b, a))],
        _ => Vec::new(),
    }
}
