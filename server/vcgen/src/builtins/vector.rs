//! Vectors.

use semaprax_lang::hir::ExprId;
use semaprax_lang::interp::Cause;

use super::{K, argument_type, each, number, position, rank, resized, text, unknown};
use crate::ir::{Expr, Op, Stmt, Type};
use crate::lower::Lowering;

/// Checks that a vector of the type of `at` can have this capacity.
fn allow_capacity(to: &mut Lowering<'_>, at: ExprId, capacity: &Expr) -> Option<()> {
    let largest = to.type_of(at).as_sequence()?.len.high()?;
    to.check(at, Cause::VecCapacity, capacity.le(largest));
    Some(())
}

pub fn with_capacity(to: &mut Lowering<'_>, at: ExprId, capacity: &Expr) -> Option<Expr> {
    allow_capacity(to, at, capacity)?;
    Some(Op::Resize.of([to.type_of(at).zero(), 0.into(), capacity.clone()]))
}

pub fn of_items(to: &mut Lowering<'_>, at: ExprId, items: &[Expr]) -> Option<Expr> {
    let len = Expr::Int(items.len() as i128);
    let mut vector = Op::Resize.of([with_capacity(to, at, &len)?, len.clone(), len]);
    for (index, item) in (0..).zip(items) {
        vector = to.bind(
            to.type_of(at),
            Op::Store.of([vector, Expr::Int(index), item.clone()]),
        );
    }
    Some(vector)
}

fn allow_index(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, index: &Expr) {
    // Only in a hint can an index be negative.
    let is_natural = if to.function.expr(at).in_hint {
        index.ge(0)
    } else {
        true.into()
    };
    to.check(at, Cause::VecIndex, is_natural & index.lt(vector.length()));
}

/// The type of the items of the call's first argument.
fn item_type(to: &Lowering<'_>, at: ExprId) -> Option<Type> {
    let vector = to.ir.ty(argument_type(to, at, 0)?);
    Some(vector.as_sequence()?.item.clone())
}

pub fn get(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, index: &Expr) -> Option<Expr> {
    allow_index(to, at, vector, index);
    Some(to.bind_valid(item_type(to, at)?, vector.item(index)))
}

pub fn update_field(
    to: &mut Lowering<'_>,
    at: ExprId,
    [vector, index, value, field]: &[Expr; 4],
) -> Option<Expr> {
    let ty = item_type(to, at)?;
    let record = ty.as_aggregate().filter(|it| it.invariant.is_none())?;
    let old = vector.item(index);
    let mut fields: Vec<_> = (0..record.fields.len()).map(|it| old.field(it)).collect();
    *fields.get_mut(position(field)?)? = value.clone();
    Some(set(to, at, vector, index, &Op::Tuple.of(fields)))
}

pub fn set(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, index: &Expr, item: &Expr) -> Expr {
    allow_index(to, at, vector, index);
    Op::Store.of([vector.clone(), index.clone(), item.clone()])
}

pub fn push(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, item: &Expr) -> Expr {
    to.check(at, Cause::VecFull, vector.length().lt(vector.capacity()));
    let stored = Op::Store.of([vector.clone(), vector.length(), item.clone()]);
    resized(&stored, vector.length() + 1)
}

pub fn reserve(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, more: &Expr) -> Option<Expr> {
    let wanted = vector.length() + more;
    let capacity = number(
        to,
        wanted
            .le(vector.capacity())
            .select(vector.capacity(), wanted),
    );
    allow_capacity(to, at, &capacity)?;
    Some(Op::Resize.of([vector.clone(), vector.length(), capacity]))
}

/// `holds` of every two indices below `len`, the lesser first.
fn each_pair(len: &Expr, holds: impl Fn(&Expr, &Expr) -> Expr) -> Expr {
    let (first, second) = (Expr::Index(1), Expr::Index(2));
    let later = Op::Forall(2).of([first.clone() + 1, len.clone(), holds(&first, &second)]);
    Op::Forall(1).of([0.into(), len.clone(), later])
}

pub fn is_unique(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, field: usize) -> Option<Expr> {
    let row = item_type(to, at)?;
    let is_text = row
        .as_aggregate()?
        .fields
        .get(field)?
        .ty
        .as_sequence()
        .is_some();
    Some(each_pair(&vector.length(), |a, b| {
        let [a, b] = [a, b].map(|index| vector.item(index).field(field));
        !if is_text {
            text::equal(&a, &b)
        } else {
            a.equals(b)
        }
    }))
}

/// A permutation of the items, in order. Each of `keys` is a field and whether it falls; with none,
/// the items are compared whole.
pub fn sorted(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, keys: &[Expr]) -> Option<Expr> {
    let (ty, item, len) = (to.type_of(at), item_type(to, at)?, vector.length());
    let longest = ty.as_sequence()?.len.high()?;
    let kind = to.ir.program.type_name(to.function.expr(at).ty);
    let index = |name: &str, of: &Expr| {
        let name = format!("{name} in sorted {kind} {keys:?}");
        unknown(&name, 0, longest, [vector, of])
    };
    let (source, target) = (index("source", &K), index("target", &K));
    let result = Op::Sequence(0).of([len.clone(), vector.capacity(), vector.item(&source)]);
    let result = to.bind(ty, result);
    let row = item.as_aggregate();
    let mut fields: Vec<_> = (0..row.map_or(1, |it| it.fields.len()))
        .map(|it| (it, false))
        .collect();
    if !keys.is_empty() {
        let key = |key: &[Expr]| Some((position(&key[0])?, key.get(1)? == &true.into()));
        fields = keys.chunks(2).map(key).collect::<Option<_>>()?;
    }
    let key = |of: &Expr, field: usize| match row {
        Some(row) => rank(&row.fields[field].ty, &of.field(field)),
        None => rank(&item, of),
    };
    // This reads the old item, and so lets a read of it bring the fact into play.
    let is_moved = key(&result.item(&target), 0).equals(key(&vector.item(K), 0));
    let is_onto = target.lt(&len) & index("source", &target).equals(K) & is_moved;
    let is_into = source.lt(&len) & index("target", &source).equals(K);
    let is_ordered = each_pair(&len, |a, b| {
        let is_stable = match keys {
            [] => true.into(),
            _ => index("source", a).lt(index("source", b)),
        };
        fields.iter().rfold(is_stable, |on_a_tie, &(field, falls)| {
            let [a, b] = if falls { [b, a] } else { [a, b] };
            let [a, b] = [a, b].map(|index| key(&result.item(index), field));
            a.le(&b) & a.ge(&b).implies(on_a_tie)
        })
    });
    to.emit(Stmt::Assume(
        each(len.clone(), is_into) & each(len.clone(), is_onto) & is_ordered,
    ));
    Some(result)
}
