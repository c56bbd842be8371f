//! Text, as its bytes. Lengths and offsets are exact; a search is an unknown that obeys what is true
//! of every answer.

use semaprax_lang::hir::{ExprId, IntTy};
use semaprax_lang::interp::Cause;

use super::sequence::part;
use super::{K, bytes, each, number, option, unknown, unknown_truth};
use crate::ir::{Expr, LONGEST, Stmt};
use crate::lower::Lowering;

pub fn occurs_at(text: &Expr, word: &Expr, offset: &Expr) -> Expr {
    (offset.clone() + word.length()).le(text.length())
        & each(word.length(), text.item(K + offset).equals(word.item(K)))
}

pub fn equal(a: &Expr, b: &Expr) -> Expr {
    // If either length is a constant, the bytes are compared one by one.
    a.length().equals(b.length()) & occurs_at(a, b, &0.into()) & occurs_at(b, a, &0.into())
}

/// -1, 0 or 1. Only whether it is 0 is modelled.
pub fn order(to: &mut Lowering<'_>, a: &Expr, b: &Expr) -> Expr {
    let order = number(to, unknown("string_compare", -1, 1, [a, b]));
    to.emit(Stmt::Assume(order.equals(0).equals(equal(a, b))));
    order
}

pub fn count_characters(to: &mut Lowering<'_>, text: &Expr) -> Expr {
    let count = number(to, unknown("string_len_chars", 0, LONGEST, [text]));
    to.emit(Stmt::Assume(
        text.length().within(&count, count.clone() * 4),
    ));
    count
}

pub fn find(to: &mut Lowering<'_>, text: &Expr, word: &Expr, from: &Expr) -> Expr {
    let found = number(to, unknown("string_find", -1, LONGEST, [text, word, from]));
    // Whole characters match only whole characters.
    let is_whole = is_boundary(text, &found) & is_boundary(text, &(found.clone() + word.length()));
    let is_hit =
        found.ge(from) & occurs_at(text, word, &found) & (word.length().equals(0) | is_whole);
    to.emit(Stmt::Assume(
        (found.equals(-1) | is_hit) & occurs_at(text, word, from).implies(found.equals(from)),
    ));
    found
}

/// Text is valid UTF-8, so no character goes on after an ASCII one.
fn is_boundary(text: &Expr, offset: &Expr) -> Expr {
    offset.equals(0)
        | offset.equals(text.length())
        | !text.item(offset).within(0x80, 0xBF)
        | text.item(offset.clone() - 1).le(0x7F)
}

pub fn concat(to: &mut Lowering<'_>, a: &Expr, b: &Expr) -> Expr {
    let len = number(to, a.length() + b.length());
    to.emit(Stmt::Limit(len.le(LONGEST)));
    bytes(
        len,
        K.lt(a.length()).select(a.item(K), b.item(K - a.length())),
    )
}

pub fn of_char(point: &Expr) -> Expr {
    let item = point
        .le(0x7F)
        .select(point, unknown("string_from_char", 0x80, 0xF4, [point, &K]));
    bytes(count_reached(point, [0x80, 0x800, 0x1_0000]), item)
}

pub fn of_number(to: &mut Lowering<'_>, value: &Expr) -> Expr {
    let magnitude = number(to, value.lt(0).select(Expr::Int(0) - value, value));
    let digits = count_reached(&magnitude, (1..20).map(|power| 10i128.pow(power)));
    bytes(
        digits + value.lt(0).select(1, 0),
        unknown("decimal", b'-'.into(), b'9'.into(), [value, &K]),
    )
}

/// One more than the number of the ascending thresholds that the value reaches.
fn count_reached(value: &Expr, thresholds: impl IntoIterator<Item = i128>) -> Expr {
    (2..)
        .zip(thresholds)
        .fold(1.into(), |count, (reached, threshold): (i128, _)| {
            value.ge(threshold).select(reached, count)
        })
}

pub fn from_utf8(to: &mut Lowering<'_>, at: ExprId, encoded: &Expr) -> Expr {
    let is_ascii = each(encoded.length(), encoded.item(K).le(0x7F));
    to.check(
        at,
        Cause::ConvertRange,
        is_ascii | unknown_truth("is_utf8", [encoded]),
    );
    encoded.clone()
}

pub fn slice(to: &mut Lowering<'_>, at: ExprId, text: &Expr, start: &Expr, end: &Expr) -> Expr {
    to.check(
        at,
        Cause::TextOffset,
        start.within(0, end) & end.le(text.length()),
    );
    to.check(
        at,
        Cause::TextBoundary,
        is_boundary(text, start) & is_boundary(text, end),
    );
    part(text, start, end)
}

pub fn trim(to: &mut Lowering<'_>, text: &Expr) -> Expr {
    let [start, end] =
        ["trimmed start", "trimmed end"].map(|name| number(to, unknown(name, 0, LONGEST, [text])));
    to.emit(Stmt::Assume(end.within(&start, text.length())));
    part(text, &start, &end)
}

pub fn to_number(to: &mut Lowering<'_>, text: &Expr) -> Expr {
    let parses = unknown_truth("is_decimal", [text]);
    to.emit(Stmt::Assume(parses.implies(text.length().ge(1))));
    option(
        parses,
        unknown("string_to_i64", IntTy::I64.min(), IntTy::I64.max(), [text]),
    )
}
