//! The few facts that tell a reader most.

use std::collections::BTreeMap;

use semaprax_vcgen::ir::{Expr, Op, Procedure, Type};

use super::{contains, has_op};

const MOST_SHOWN: usize = 8;
const LARGEST_SHOWN: usize = 40;

/// That a sum of multiples of places is at most a constant.
type Bound = (BTreeMap<Expr, i128>, i128);

pub fn telling(procedure: &Procedure, facts: &[Expr]) -> Vec<Expr> {
    let is_natural = |place: &Expr| match place {
        Expr::Var(var) => procedure
            .variable(*var)
            .ty
            .range()
            .is_some_and(|it| it.is_non_negative()),
        _ => matches!(place, Expr::Op(Op::Len | Op::Capacity, _)),
    };
    let is_count = |part: &Expr| matches!(part, Expr::Var(var) if matches!(procedure.variable(*var).ty, Type::Count(range) if range.high() == Some(i128::MAX)));
    // A count of passes that a variable keeps says nothing that the variable does not.
    let tied: Vec<_> = facts
        .iter()
        .filter(|it| matches!(it, Expr::Op(Op::Eq, _)))
        .flat_map(|it| super::parts(it, is_count))
        .collect();
    let bounds: Vec<_> = facts.iter().map(bound).collect();
    let is_given = |at: usize| {
        let Some((sum, most)) = &bounds[at] else {
            return false;
        };
        let is_stronger = |(other, known): (usize, &Option<Bound>)| {
            known
                .as_ref()
                .is_some_and(|(theirs, limit)| match sum.len() {
                    _ if theirs == sum => (limit, other) < (most, at),
                    // A bound by a large number is for overflow, where one by a variable is the point.
                    1 => {
                        most.abs() > 1000
                            && theirs.len() == 2
                            && sum
                                .iter()
                                .all(|(place, factor)| theirs.get(place) == Some(factor))
                    }
                    _ => false,
                })
        };
        *most >= 0
            && sum
                .iter()
                .all(|(place, factor)| *factor < 0 && is_natural(place))
            || bounds.iter().enumerate().any(is_stronger)
    };
    let is_kept = |fact: &Expr| matches!(fact.as_op(), Some((Op::Eq, [place, earlier])) if *earlier == place.at_entry());
    let shown = facts.iter().enumerate().filter(|(at, it)| {
        !it.is_larger_than(LARGEST_SHOWN)
            && !is_given(*at)
            && !tied.iter().any(|count| contains(it, count))
    });
    let mut shown: Vec<_> = shown.map(|it| it.1.clone()).collect();
    shown.sort_by_key(|fact| match fact.as_op() {
        _ if is_kept(fact) => 5,
        _ if has_op(fact, |op| matches!(op, Op::Forall(_) | Op::Sum(_))) => 0,
        Some((Op::Implies | Op::Or, _)) => 4,
        _ if has_op(fact, |op| *op == Op::AtEntry) => 3,
        Some((Op::Eq, _)) => 1,
        _ => 2,
    });
    shown.truncate(MOST_SHOWN);
    shown
}

fn bound(fact: &Expr) -> Option<Bound> {
    let (op @ (Op::Le | Op::Lt), [a, b]) = fact.as_op()? else {
        return None;
    };
    let (mut pending, mut sum, mut most) = (
        vec![(a, 1i128), (b, -1)],
        BTreeMap::<Expr, i128>::new(),
        -i128::from(*op == Op::Lt),
    );
    while let Some((expr, factor)) = pending.pop() {
        match (expr, expr.as_op()) {
            (Expr::Int(value), _) => most = most.checked_sub(value.checked_mul(factor)?)?,
            (_, Some((Op::Add, [a, b]))) => pending.extend([(a, factor), (b, factor)]),
            (_, Some((Op::Sub, [a, b]))) => pending.extend([(a, factor), (b, -factor)]),
            _ => *sum.entry(expr.clone()).or_default() += factor,
        }
    }
    Some((sum, most))
}
