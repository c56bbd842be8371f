//! Slices and `Bytes`.

use semaprax_lang::hir::{Builtin, ExprId};
use semaprax_lang::interp::Cause;

use super::{BYTES_CAPACITY, K, bytes, each, number, option, unknown};
use crate::ir::{Expr, LONGEST, Op, Stmt};
use crate::lower::Lowering;

pub fn part(whole: &Expr, start: &Expr, end: &Expr) -> Expr {
    bytes(end.clone() - start, whole.item(K + start))
}

pub fn range(to: &mut Lowering<'_>, at: ExprId, whole: &Expr, start: &Expr, end: &Expr) -> Expr {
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

pub fn write(
    to: &mut Lowering<'_>,
    at: ExprId,
    buffer: &Expr,
    start: &Expr,
    items: &[Expr],
) -> Expr {
    let end = start.clone() + items.len() as i128;
    to.check(at, Cause::BufferIndex, end.le(buffer.length()));
    (0..)
        .zip(items)
        .fold(buffer.clone(), |buffer, (step, item): (i128, _)| {
            Op::Store.of([buffer, start.clone() + step, item.clone()])
        })
}

/// The selector's top bits say how many bytes are copied, and the rest from where.
pub fn write_selected(
    to: &mut Lowering<'_>,
    at: ExprId,
    builtin: Builtin,
    [buffer, start, one, from, selector]: &[Expr; 5],
) -> Expr {
    const COPIES: i128 = 1 << 63;
    const COPIES_MORE: i128 = COPIES + (1 << 62);
    let (is_copy, is_long) = (selector.ge(COPIES), selector.ge(COPIES_MORE));
    let (count, flags) = match builtin {
        Builtin::BytesSet1Or5 => (5.into(), COPIES.into()),
        _ => (is_long.select(48, 6), is_long.select(COPIES_MORE, COPIES)),
    };
    let end = number(to, start.clone() + is_copy.select(count, 1));
    to.check(at, Cause::BufferIndex, end.le(buffer.length()));
    let source = selector.clone() - flags + K - start;
    let copied = source.lt(from.length()).select(from.item(&source), 0);
    let is_written = K.ge(start) & K.lt(end);
    let item = is_written.select(is_copy.select(copied, one), buffer.item(K));
    bytes(buffer.length(), item)
}

pub fn read_le(slice: &Expr, start: &Expr, width: &Expr) -> Expr {
    let value = (0..8).fold(0.into(), |sum: Expr, step: i128| {
        let byte = slice.item(start.clone() + step);
        sum + width.le(step).select(0, byte) * (1 << (8 * step))
    });
    let fits = width.within(1, 8) & (start.clone() + width).le(slice.length());
    option(fits, value)
}

pub fn zero_prefix(to: &mut Lowering<'_>, slice: &Expr) -> Expr {
    let count = unknown("byte_zero_prefix", 0, LONGEST, [slice]);
    longest_run(to, count, &slice.length(), |step| {
        slice.item(step).equals(0)
    })
}

pub fn prefix_class(to: &mut Lowering<'_>, args: &[Expr; 7]) -> Expr {
    let [slice, start, most, low, high, a, b] = args;
    let left = slice.length() - start;
    let most = number(to, most.le(&left).select(most, &left));
    let count = unknown("byte_prefix_class", 0, LONGEST, args.each_ref());
    longest_run(to, count, &most, |step| {
        let byte = slice.item(step + start);
        byte.within(low, high) & !byte.equals(a) & !byte.equals(b)
    })
}

/// Says of `count` that it is how many steps from 0 pass the test, up to `most` if that is positive.
pub fn longest_run(
    to: &mut Lowering<'_>,
    count: Expr,
    most: &Expr,
    passes: impl Fn(Expr) -> Expr,
) -> Expr {
    let count = number(to, count);
    let ends = count.le(most) & passes(0.into()) & passes(count.clone() - 1);
    let is_longest = count.ge(most) | !passes(count.clone());
    let all = each(count.clone(), passes(K));
    to.emit(Stmt::Assume((count.equals(0) | ends) & is_longest & all));
    count
}
