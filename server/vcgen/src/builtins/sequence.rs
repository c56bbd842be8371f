//! Slices, buffers and vectors.

use semaprax_lang::hir::ExprId;
use semaprax_lang::interp::Cause;

use super::{BYTES_CAPACITY, K, bytes, each, number, unknown};
use crate::ir::{Expr, Op, Stmt, Type};
use crate::lower::Lowering;

pub fn part(whole: &Expr, start: &Expr, end: &Expr) -> Expr {
    bytes(end.clone() - start, whole.item(K + start))
}

pub fn byte_range(
    to: &mut Lowering<'_>,
    at: ExprId,
    whole: &Expr,
    start: &Expr,
    end: &Expr,
) -> Expr {
    to.check(at, Cause::RangeOrder, start.le(end));
    to.check(at, Cause::RangeEnd, end.le(whole.length()));
    part(whole, start, end)
}

pub fn allocated(to: &mut Lowering<'_>, buffer: Expr) -> Expr {
    to.emit(Stmt::Limit(buffer.length().le(BYTES_CAPACITY)));
    buffer
}

pub fn zeroed(to: &mut Lowering<'_>, len: &Expr) -> Expr {
    allocated(to, bytes(len.clone(), 0.into()))
}

pub fn write_bytes(
    to: &mut Lowering<'_>,
    at: ExprId,
    buffer: &Expr,
    start: &Expr,
    items: &[Expr],
) -> Expr {
    to.check(
        at,
        Cause::BufferIndex,
        (start.clone() + items.len() as i128).le(buffer.length()),
    );
    (0..)
        .zip(items)
        .fold(buffer.clone(), |buffer, (step, item): (i128, _)| {
            Op::Store.of([buffer, start.clone() + step, item.clone()])
        })
}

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

pub fn get(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, index: &Expr) -> Expr {
    allow_index(to, at, vector, index);
    to.bind_valid(to.type_of(at), vector.item(index))
}

pub fn set(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, index: &Expr, item: &Expr) -> Expr {
    allow_index(to, at, vector, index);
    Op::Store.of([vector.clone(), index.clone(), item.clone()])
}

pub fn push(to: &mut Lowering<'_>, at: ExprId, vector: &Expr, item: &Expr) -> Expr {
    to.check(at, Cause::VecFull, vector.length().lt(vector.capacity()));
    let stored = Op::Store.of([vector.clone(), vector.length(), item.clone()]);
    Op::Resize.of([stored, vector.length() + 1, vector.capacity()])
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

/// A permutation of the items. Their order is modelled for integers and characters.
pub fn sorted(to: &mut Lowering<'_>, at: ExprId, vector: &Expr) -> Option<Expr> {
    let (ty, len) = (to.type_of(at), vector.length());
    let (item, longest) = ty
        .as_sequence()
        .and_then(|it| Some((it.item.clone(), it.len.high()?)))?;
    let kind = to.ir.program.type_name(to.function.expr(at).ty);
    let index = |name: &str, of: &Expr| {
        unknown(
            &format!("{name} in sorted {kind}"),
            0,
            longest,
            [vector, of],
        )
    };
    let result = Op::Sequence(0).of([
        len.clone(),
        vector.capacity(),
        vector.item(index("source", &K)),
    ]);
    let result = to.bind(ty, result);
    let (source, target) = (index("source", &K), index("target", &K));
    let is_onto = target.lt(&len)
        & index("source", &target).equals(K)
        & result.item(&target).equals(vector.item(K));
    to.emit(Stmt::Assume(
        each(len.clone(), source.lt(&len)) & each(len.clone(), is_onto),
    ));
    if matches!(item, Type::Int(_) | Type::Char) {
        let later = Op::Forall(1).of([
            K,
            len.clone(),
            result.item(K).le(result.item(Expr::Index(1))),
        ]);
        to.emit(Stmt::Assume(each(len, later)));
    }
    Some(result)
}
