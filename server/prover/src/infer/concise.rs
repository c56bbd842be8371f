//! Leaves out of a list of invariants those that plainly follow from the others, for a person to read.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::BinaryOp::{Add, Eq, Ge, Gt, Le, Lt, Mul, Or, Sub};

use crate::hint::Hint;

type Sum = BTreeMap<Arc<str>, i128>;

/// `sum <= limit`.
#[derive(Clone)]
struct Bound {
    sum: Sum,
    limit: i128,
}

pub fn concise(hints: &[Hint]) -> Vec<Hint> {
    let mut kept: Vec<_> = hints
        .iter()
        .map(|hint| (hint, bounds(hint).unwrap_or_default()))
        .collect();
    let mut order: Vec<_> = hints.iter().collect();
    order.sort_by_key(|hint| hint.size());
    for hint in order.into_iter().rev() {
        let others: Vec<_> = kept
            .iter()
            .filter(|(other, _)| *other != hint)
            .flat_map(|(_, bounds)| bounds.clone())
            .collect();
        if follows(hint, others) {
            kept.retain(|(other, _)| *other != hint);
        }
    }
    kept.into_iter().map(|(hint, _)| hint.clone()).collect()
}

fn follows(hint: &Hint, mut premises: Vec<Bound>) -> bool {
    let Hint::Binary(Or, sides) = hint else {
        return bounds(hint)
            .is_some_and(|bounds| bounds.iter().all(|bound| is_implied(bound, &premises)));
    };
    match &sides[0] {
        Hint::Not(guard) => premises.extend(bounds(guard).unwrap_or_default()),
        unless => {
            // Of the bounds that make up the first side, one is false. If the others hold, it is known which.
            let mut open = bounds(unless).unwrap_or_default();
            open.retain(|bound| !is_implied(bound, &premises));
            if let [Bound { sum, limit }] = &open[..] {
                premises.push(Bound {
                    sum: scaled(sum, -1),
                    limit: -limit - 1,
                });
            }
        }
    }
    follows(&sides[1], premises)
}

/// By the sum of at most three premises, one of which may be scaled.
fn is_implied(goal: &Bound, premises: &[Bound]) -> bool {
    let mut tightest = FxHashMap::from_iter([(Sum::new(), 0)]);
    for Bound { sum, limit } in premises {
        tightest
            .entry(sum.clone())
            .and_modify(|known| *known = *limit.min(known))
            .or_insert(*limit);
    }
    let is_known = |rest: &Bound| {
        tightest
            .get(&rest.sum)
            .is_some_and(|&limit| limit <= rest.limit)
    };
    let mut first = premises
        .iter()
        .flat_map(|premise| eliminations(goal, premise));
    is_known(goal)
        || first.any(|rest| {
            is_known(&rest)
                || premises
                    .iter()
                    .flat_map(|premise| eliminations(&rest, premise))
                    .any(|rest| is_known(&rest))
        })
}

/// What is left to show of `goal` after a multiple of `premise` has cancelled one of its terms.
fn eliminations<'a>(goal: &'a Bound, premise: &'a Bound) -> impl Iterator<Item = Bound> + 'a {
    premise.sum.iter().filter_map(|(place, &weight)| {
        let factor = goal
            .sum
            .get(place)
            .filter(|&&wanted| wanted % weight == 0)?
            .checked_div(weight)
            .filter(|&factor| factor > 0)?;
        let limit = goal.limit.checked_sub(premise.limit.checked_mul(factor)?)?;
        Some(Bound {
            sum: added(goal.sum.clone(), &scaled(&premise.sum, -factor)),
            limit,
        })
    })
}

/// `None` unless it is a linear comparison.
fn bounds(hint: &Hint) -> Option<Vec<Bound>> {
    let Hint::Binary(op, sides) = hint else {
        return None;
    };
    let (sum, constant) = linear(&sides[0].clone().binary(Sub, sides[1].clone()))?;
    let (below, above) = (
        |gap| Bound {
            sum: sum.clone(),
            limit: -constant - gap,
        },
        |gap| Bound {
            sum: scaled(&sum, -1),
            limit: constant - gap,
        },
    );
    Some(match op {
        Le => vec![below(0)],
        Lt => vec![below(1)],
        Ge => vec![above(0)],
        Gt => vec![above(1)],
        Eq => vec![below(0), above(0)],
        _ => return None,
    })
}

fn linear(hint: &Hint) -> Option<(Sum, i128)> {
    let (op, sides) = match hint {
        Hint::Int(number) => return Some((Sum::new(), *number)),
        Hint::Place(place) => return Some((Sum::from([(place.clone(), 1)]), 0)),
        Hint::Binary(op, sides) => (op, sides),
        _ => return None,
    };
    let (a, b) = (linear(&sides[0])?, linear(&sides[1])?);
    let (sum, constant) = match op {
        Add => (added(a.0, &b.0), a.1.checked_add(b.1)?),
        Sub => (added(a.0, &scaled(&b.0, -1)), a.1.checked_sub(b.1)?),
        Mul if a.0.is_empty() || b.0.is_empty() => (
            added(scaled(&a.0, b.1), &scaled(&b.0, a.1)),
            a.1.checked_mul(b.1)?,
        ),
        _ => return None,
    };
    (constant.unsigned_abs() < 1 << 100).then_some((sum, constant))
}

fn scaled(sum: &Sum, factor: i128) -> Sum {
    sum.iter()
        .map(|(place, weight)| (place.clone(), weight.saturating_mul(factor)))
        .collect()
}

fn added(mut sum: Sum, other: &Sum) -> Sum {
    for (place, weight) in other {
        let total = sum.entry(place.clone()).or_default();
        *total = total.saturating_add(*weight);
    }
    sum.retain(|_, weight| *weight != 0);
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_says_something_new_is_kept() {
        let texts = [
            "i >= 0",
            "i <= n",
            "sum == 8 * i",
            "sum >= 0",
            "i == 0 || i >= 1",
            "!(i == 0) || sum <= 0",
            "!more || i < n",
            "i <= n + 1",
        ];
        let hints: Vec<Hint> = texts.iter().map(|text| text.parse().unwrap()).collect();
        let kept: Vec<_> = concise(&hints).iter().map(ToString::to_string).collect();
        assert_eq!(kept, ["i >= 0", "i <= n", "sum == 8 * i", "!more || i < n"]);
    }
}
