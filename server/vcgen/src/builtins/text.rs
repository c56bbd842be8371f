//! Text, as its bytes. Lengths and offsets are exact; a search is an unknown that obeys what is true
//! of every answer.

use semaprax_lang::hir::{ExprId, Scalar, Ty};
use semaprax_lang::interp::Cause;

use super::buffer::{longest_run, part};
use super::{K, argument_type, bytes, each, number, option, sign};
use crate::ir::{Expr, LONGEST, Op, Stmt, TextFunction, Type};
use crate::lower::Lowering;

fn apply<const N: usize>(function: TextFunction, args: [&Expr; N]) -> Expr {
    Op::Text(function).of(args.map(Expr::clone))
}

pub fn occurs_at(text: &Expr, word: &Expr, offset: &Expr) -> Expr {
    (offset.clone() + word.length()).le(text.length())
        & each(word.length(), text.item(K + offset).equals(word.item(K)))
}

pub fn equal(a: &Expr, b: &Expr) -> Expr {
    // If either length is a constant, the bytes are compared one by one.
    a.length().equals(b.length()) & occurs_at(a, b, &0.into()) & occurs_at(b, a, &0.into())
}

pub fn rank(text: &Expr) -> Expr {
    apply(TextFunction::Rank, [text])
}

/// Two numbers that are ordered as the texts are.
pub fn ranks(to: &mut Lowering<'_>, a: &Expr, b: &Expr) -> (Expr, Expr) {
    let (x, y) = (number(to, rank(a)), number(to, rank(b)));
    let is_first = |a: &Expr, b: &Expr| {
        let starts_lower = a.length().ge(1) & b.length().ge(1) & a.item(0).lt(b.item(0));
        starts_lower | a.length().lt(b.length()) & occurs_at(b, a, &0.into())
    };
    to.emit(Stmt::Assume(
        sign(&x, &y).equals(apply(TextFunction::Compare, [a, b]))
            & x.equals(&y).equals(equal(a, b))
            & is_first(a, b).implies(x.lt(&y))
            & is_first(b, a).implies(y.lt(&x)),
    ));
    (x, y)
}

fn is_ascii(text: &Expr) -> Expr {
    each(text.length(), text.item(K).le(0x7F))
}

pub fn count_characters(to: &mut Lowering<'_>, text: &Expr) -> Expr {
    let count = number(to, apply(TextFunction::Characters, [text]));
    to.emit(Stmt::Assume(
        text.length().within(&count, count.clone() * 4)
            & is_ascii(text).implies(count.equals(text.length())),
    ));
    count
}

pub fn find(to: &mut Lowering<'_>, text: &Expr, word: &Expr, from: &Expr) -> Expr {
    let found = number(to, apply(TextFunction::Find, [text, word, from]));
    let is_empty = word.length().equals(0);
    // Whole characters match only whole characters.
    let is_whole = is_boundary(text, &found) & is_boundary(text, &(found.clone() + word.length()));
    let is_hit = found.ge(from) & occurs_at(text, word, &found) & (is_empty.clone() | is_whole);
    // The first byte stands apart, so that a read of the text brings the fact into play.
    let offset = Expr::Index(1);
    let hits =
        (is_empty | text.item(&offset).equals(word.item(0))) & occurs_at(text, word, &offset);
    let end = found.lt(0).select(text.length(), &found);
    to.emit(Stmt::Assume(
        (found.equals(-1) | is_hit)
            & occurs_at(text, word, from).implies(found.equals(from))
            & Op::Forall(1).of([from.clone(), end, !hits]),
    ));
    found
}

fn continues(byte: Expr) -> Expr {
    byte.within(0x80, 0xBF)
}

/// Text is valid UTF-8, so no character goes on after an ASCII one.
fn is_boundary(text: &Expr, offset: &Expr) -> Expr {
    offset.equals(0)
        | offset.equals(text.length())
        | !continues(text.item(offset))
        | text.item(offset.clone() - 1).le(0x7F)
}

pub fn concat(to: &mut Lowering<'_>, a: &Expr, b: &Expr) -> Expr {
    let len = number(to, a.length() + b.length());
    to.emit(Stmt::Limit(len.le(LONGEST)));
    to.emit(Stmt::Assume(b.length().le(0) | !continues(b.item(0))));
    bytes(
        len,
        K.lt(a.length()).select(a.item(K), b.item(K - a.length())),
    )
}

pub fn format(to: &mut Lowering<'_>, at: ExprId, pieces: &[Expr]) -> Option<Expr> {
    let literal = |text: &str| Op::Bytes(text.as_bytes().into()).of([]);
    let mut joined = None;
    for (position, piece) in pieces.iter().enumerate() {
        let piece = match argument_type(to, at, position)? {
            Ty::Scalar(Scalar::Bool) => piece.select(literal("true"), literal("false")),
            Ty::Scalar(Scalar::Int(_)) => of_number(piece),
            Ty::String | Ty::Str => piece.clone(),
            _ => return None,
        };
        let mut text = to.bind(to.type_of(at), piece);
        if let Some(before) = &joined {
            text = concat(to, before, &text);
        }
        joined = Some(to.bind(to.type_of(at), text));
    }
    Some(joined.unwrap_or_else(|| literal("")))
}

/// Its UTF-8.
pub fn of_char(point: &Expr) -> Expr {
    let digit = |place: i128| point.clone() / (1 << (6 * place)) % 64;
    let longer = [(2, 0x80, 0xC0), (3, 0x800, 0xE0), (4, 0x1_0000, 0xF0)];
    let shortest = bytes(1.into(), point.clone() % 0x80);
    longer
        .into_iter()
        .fold(shortest, |shorter, (len, least, lead)| {
            let item = (1..len).fold(digit(len - 1) + lead, |item, at| {
                K.equals(at).select(digit(len - 1 - at) + 0x80, item)
            });
            point.ge(least).select(bytes(Expr::Int(len), item), shorter)
        })
}

pub fn of_number(value: &Expr) -> Expr {
    apply(TextFunction::Decimal, [value])
}

pub fn from_utf8(to: &mut Lowering<'_>, at: ExprId, encoded: &Expr) -> Expr {
    let is_utf8 = apply(TextFunction::IsUtf8, [encoded]).equals(1);
    to.check(at, Cause::ConvertRange, is_ascii(encoded) | is_utf8);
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
    let is_space = |index: Expr| {
        let byte = text.item(index);
        byte.within(9, 13) | byte.equals(32)
    };
    let start = apply(TextFunction::TrimmedStart, [text]);
    let start = longest_run(to, start, &text.length(), is_space);
    let end = number(to, apply(TextFunction::TrimmedEnd, [text]));
    to.emit(Stmt::Assume(end.within(&start, text.length())));
    let (count, most) = (text.length() - &end, text.length() - &start);
    longest_run(to, count, &most, |step| is_space(text.length() - 1 - step));
    part(text, &start, &end)
}

pub fn to_number(to: &mut Lowering<'_>, text: &Expr) -> Expr {
    let is_number = to.bind(Type::Bool, apply(TextFunction::IsNumber, [text]).equals(1));
    let value = number(to, apply(TextFunction::Number, [text]));
    let is_digit = |byte: Expr| byte.within(i128::from(b'0'), i128::from(b'9'));
    let is_negative = text.item(0).equals(i128::from(b'-'));
    let shape = text.length().ge(1)
        & is_digit(text.item(text.length() - 1))
        & is_negative.select(value.le(0), value.ge(0) & is_digit(text.item(0)));
    to.emit(Stmt::Assume(is_number.implies(shape)));
    option(is_number, value)
}
