//! Rewriting that makes a guess shorter and plainer. Nothing rests on it, since every guess is checked.

use semaprax_vcgen::ir::{Expr, Op};

use super::{contains, offset, replace};

pub fn simplify(expr: &Expr) -> Expr {
    match expr {
        Expr::Op(op, operands) => build(op, &operands.iter().map(simplify).collect::<Vec<_>>()),
        _ => expr.clone(),
    }
}

/// `expr` with `new` in the place of `old`.
pub fn substitute(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    simplify(&replace(expr, old, new))
}

/// An expression as another plus a constant.
pub fn split_constant(expr: &Expr) -> (Expr, i128) {
    match (expr, expr.as_op()) {
        (&Expr::Int(value), _) => (0.into(), value),
        (_, Some((Op::Add, [base, Expr::Int(step)]))) => (base.clone(), *step),
        (_, Some((Op::Sub, [base, Expr::Int(step)]))) => (base.clone(), step.saturating_neg()),
        _ => (expr.clone(), 0),
    }
}

/// `next - place`, if that does not hold `place`.
pub fn increment(next: &Expr, place: &Expr) -> Option<Expr> {
    match next.as_op() {
        _ if next == place => Some(0.into()),
        Some((Op::Add, [a, b])) if !contains(b, place) => {
            Some(simplify(&(increment(a, place)? + b)))
        }
        Some((Op::Add, [a, b])) if !contains(a, place) => {
            Some(simplify(&(increment(b, place)? + a)))
        }
        Some((Op::Sub, [a, b])) if !contains(b, place) => {
            Some(simplify(&(increment(a, place)? - b)))
        }
        Some((Op::Ite, [condition, a, b])) => {
            Some(condition.select(increment(a, place)?, increment(b, place)?))
        }
        _ => None,
    }
}

/// The values between which it chooses, each with the conditions that lead to it.
pub fn choices(expr: &Expr) -> Vec<(Expr, Expr)> {
    if let Some((op @ (Op::Add | Op::Sub), [chosen @ Expr::Op(Op::Ite, _), other])) = expr.as_op() {
        let each = choices(chosen).into_iter();
        return each
            .map(|(condition, value)| (condition, build(op, &[value, other.clone()])))
            .collect();
    }
    let Some((Op::Ite, [condition, a, b])) = expr.as_op() else {
        return vec![(true.into(), expr.clone())];
    };
    let under = |condition: Expr, side| {
        choices(side)
            .into_iter()
            .map(move |(inner, value)| (condition.clone() & inner, value))
    };
    under(condition.clone(), a)
        .chain(under(!condition.clone(), b))
        .collect()
}

/// The operands are simplified already.
fn build(op: &Op, operands: &[Expr]) -> Expr {
    use Expr::{Bool, Int};
    let gap = |a: &Expr, b: &Expr| {
        let ((a, x), (b, y)) = (split_constant(a), split_constant(b));
        x.checked_sub(y).filter(|_| a == b)
    };
    let with = |first: &Expr| build(op, &[std::slice::from_ref(first), &operands[1..]].concat());
    match (op, operands) {
        (Op::Add, [a, Int(b)] | [Int(b), a]) => offset(a, *b),
        (Op::Sub, [a, Int(b)]) => offset(a, b.saturating_neg()),
        (Op::Sub, [a, b]) if let Some(gap) = gap(a, b) => Int(gap),
        (Op::Mul, [Int(a), Int(b)]) if let Some(product) = a.checked_mul(*b) => Int(product),
        (Op::Le, [a, b]) if let Some(gap) = gap(a, b) => Bool(gap <= 0),
        (Op::Lt, [a, b]) if let Some(gap) = gap(a, b) => Bool(gap < 0),
        (Op::Eq, [a, b]) if let Some(gap) = gap(a, b) => Bool(gap == 0),
        (Op::Eq, [a, Bool(truth)] | [Bool(truth), a]) => {
            if *truth {
                a.clone()
            } else {
                build(&Op::Not, std::slice::from_ref(a))
            }
        }
        (Op::Not, [a]) => match a.as_op() {
            Some((Op::And, [x, y])) => build(&Op::Or, &[with(x), with(y)]),
            Some((Op::Or, [x, y])) => build(&Op::And, &[with(x), with(y)]),
            _ => !a.clone(),
        },
        (Op::And, [Bool(false), _] | [_, Bool(false)]) => Bool(false),
        (Op::Or, [Bool(true), _] | [_, Bool(true)]) | (Op::Implies, [Bool(false), _]) => Bool(true),
        (Op::And, [a, b]) => a.clone() & b,
        (Op::Or, [a, b]) => a.clone() | b,
        (Op::Implies, [a, b]) => a.implies(b.clone()),
        (Op::Ite, [Bool(truth), a, b]) => {
            if *truth {
                a.clone()
            } else {
                b.clone()
            }
        }
        (Op::Ite, [condition, a, b]) => {
            let side = |side: &Expr, at: usize| match side.as_op() {
                Some((Op::Ite, inner)) if inner[0] == *condition => inner[at].clone(),
                _ => side.clone(),
            };
            condition.select(side(a, 1), side(b, 2))
        }
        (Op::Eq, [Expr::Op(Op::Ite, sides), other])
            if sides[1..].iter().any(|it| gap(it, other).is_some()) =>
        {
            build(
                &Op::Ite,
                &[sides[0].clone(), with(&sides[1]), with(&sides[2])],
            )
        }
        (Op::Field(_) | Op::Len | Op::Capacity | Op::Item, [Expr::Op(inner, parts), rest @ ..]) => {
            match (op, inner, &parts[..], rest) {
                (_, Op::Ite, [condition, a, b], _) => {
                    build(&Op::Ite, &[condition.clone(), with(a), with(b)])
                }
                (&Op::Field(field), Op::Tuple, ..) => operands[0].field(field as usize),
                (Op::Len | Op::Capacity, Op::Store, [whole, ..], _)
                | (Op::Item, Op::Resize, [whole, ..], _) => with(whole),
                (Op::Len, Op::Resize, [_, measure, _], _)
                | (Op::Len, Op::Sequence(_), [measure, ..], _) => measure.clone(),
                (Op::Capacity, Op::Resize, [.., measure], _)
                | (Op::Capacity, Op::Sequence(_), [_, measure, _], _) => measure.clone(),
                (Op::Item, Op::Store, [whole, at, item], [index]) => build(
                    &Op::Ite,
                    &[
                        build(&Op::Eq, &[index.clone(), at.clone()]),
                        item.clone(),
                        with(whole),
                    ],
                ),
                (Op::Item, &Op::Sequence(name), [.., item], [index]) => {
                    substitute(item, &Expr::Index(name), index)
                }
                _ => op.clone().of(operands),
            }
        }
        _ => op.clone().of(operands),
    }
}
