//! Hints as a person reads them, and as a run bears them out.

mod concise;
mod evaluate;
mod listing;
mod simplify;
mod spell;

use semaprax_vcgen::ir::{Expr, Op, Type, VarId};

pub use self::concise::telling;
pub use self::evaluate::{Concrete, Evaluator, State};
pub use self::listing::listing;
pub use self::simplify::{choices, increment, simplify, split_constant, substitute};
pub use self::spell::Speller;

/// Nested records can double at each level.
const MOST_PLACES: usize = 256;

/// A part of a variable that is not an aggregate, or the length or capacity of one that is a sequence.
pub struct Place {
    pub expr: Expr,
    pub ty: Type,
}

pub fn places(var: VarId, ty: &Type) -> Vec<Place> {
    let (mut pending, mut found) = (
        vec![Place {
            expr: Expr::Var(var),
            ty: ty.clone(),
        }],
        Vec::new(),
    );
    for _ in 0..MOST_PLACES {
        let Some(Place { expr, ty }) = pending.pop() else {
            break;
        };
        match &ty {
            Type::Aggregate(aggregate) => {
                let fields = aggregate.fields.iter().enumerate().rev();
                pending.extend(fields.map(|(at, field)| Place {
                    expr: expr.field(at),
                    ty: field.ty.clone(),
                }));
            }
            Type::Sequence(sequence) => {
                let measures = [expr.length()]
                    .into_iter()
                    .chain(sequence.has_capacity.then(|| expr.capacity()));
                found.extend(measures.map(|expr| Place {
                    expr,
                    ty: Type::Count(sequence.len),
                }));
                found.push(Place { expr, ty });
            }
            _ => found.push(Place { expr, ty }),
        }
    }
    found
}

/// A place on entry to a loop is not the place as it is now.
pub fn replace(expr: &Expr, old: &Expr, new: &Expr) -> Expr {
    expr.rewrite(&mut |part| match part {
        _ if part == old => Some(new.clone()),
        Expr::Op(Op::AtEntry, _) if !matches!(old, Expr::Index(_)) => Some(part.clone()),
        _ => None,
    })
}
pub fn contains(expr: &Expr, part: &Expr) -> bool {
    expr.any(&mut |other| other == part)
}

pub fn has_op(expr: &Expr, test: fn(&Op) -> bool) -> bool {
    expr.any(&mut |part| part.as_op().is_some_and(|(op, _)| test(op)))
}

/// Each part for which the test holds, once, outermost first.
pub fn parts(expr: &Expr, test: impl Fn(&Expr) -> bool) -> Vec<Expr> {
    let mut found = Vec::new();
    expr.any(&mut |part| {
        if test(part) && !found.contains(part) {
            found.push(part.clone());
        }
        false
    });
    found
}

pub fn conjuncts(expr: &Expr) -> Vec<Expr> {
    match expr.as_op() {
        Some((Op::And, sides)) => sides.iter().flat_map(conjuncts).collect(),
        _ => vec![expr.clone()],
    }
}

pub fn is_nonlinear(expr: &Expr) -> bool {
    expr.any(&mut |part| match part.as_op() {
        Some((Op::Mul, [a, b])) => !matches!(a, Expr::Int(_)) && !matches!(b, Expr::Int(_)),
        Some((Op::Div | Op::Rem, [_, b])) => !matches!(b, Expr::Int(_)),
        _ => false,
    })
}

/// `expr + by`, as a person would write it.
pub fn offset(expr: &Expr, by: i128) -> Expr {
    match (expr, expr.as_op()) {
        (Expr::Int(value), _) => Expr::Int(value.saturating_add(by)),
        (_, Some((Op::Add, [base, Expr::Int(step)]))) => offset(base, step.saturating_add(by)),
        (_, Some((Op::Sub, [base, Expr::Int(step)]))) => offset(base, by.saturating_sub(*step)),
        _ if by < 0 => expr.clone() - by.saturating_neg(),
        _ => expr.clone() + by,
    }
}

/// Keeps the first of each.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items
        .into_iter()
        .filter(|item| seen.insert(item.clone()))
        .collect()
}
