//! Floats, as their ordinals: see [`Width`]. Comparisons, signs and NaN are exact here, and rounding is
//! a monotone function.

use semaprax_lang::hir::{BinaryOp, ExprId, Scalar, Ty};
use semaprax_lang::interp::Cause;
use semaprax_smt::{Rounded, Width};

use crate::ir::{Expr, Op, Type};
use crate::lower::Lowering;

const ZERO: i128 = 0;
const MINUS_ZERO: i128 = -1;

pub fn negated(value: &Expr) -> Expr {
    match *value {
        Expr::Int(ordinal) => Expr::Int(!ordinal),
        _ => Expr::Int(-1) - value,
    }
}

pub fn binary(to: &mut Lowering<'_>, op: BinaryOp, ty: Ty, a: Expr, b: Expr) -> Expr {
    let width = match ty {
        Ty::Scalar(Scalar::F32) => Width::F32,
        _ => Width::F64,
    };
    let infinity = width.infinity();
    let (a, b) = (&to.bind(Type::Float, a), &to.bind(Type::Float, b));
    // With the order itself, this keeps both from being NaN.
    let are_numbers = |low: &Expr, high: &Expr| low.ge(!infinity) & high.le(infinity);
    let le = |a, b| are_numbers(a, b) & at_most(a, b);
    let lt = |a, b| are_numbers(a, b) & !at_most(b, a);
    let is_infinite = |it: &Expr| it.equals(infinity) | it.equals(!infinity);
    let is_zero = |it: &Expr| it.within(MINUS_ZERO, ZERO);
    let sum = |b: Expr| {
        let value = Op::Rounded(Rounded::Sum(width)).of([a.clone(), b.clone()]);
        (is_infinite(a) & a.equals(negated(&b)), value)
    };
    let signed = |function| {
        let magnitudes = [a, b].map(|it| it.lt(0).select(negated(it), it));
        let magnitude = Op::Rounded(function).of(magnitudes);
        let is_positive = a.lt(0).equals(b.lt(0));
        is_positive.select(&magnitude, negated(&magnitude))
    };
    let (is_undefined, value) = match op {
        BinaryOp::Le => return le(a, b),
        BinaryOp::Ge => return le(b, a),
        BinaryOp::Lt => return lt(a, b),
        BinaryOp::Gt => return lt(b, a),
        BinaryOp::Eq => return le(a, b) & le(b, a),
        BinaryOp::Ne => return !(le(a, b) & le(b, a)),
        BinaryOp::Add => sum(b.clone()),
        BinaryOp::Sub => sum(negated(b)),
        BinaryOp::Mul => (
            is_zero(a) & is_infinite(b) | is_infinite(a) & is_zero(b),
            signed(Rounded::Product(width)),
        ),
        BinaryOp::Div => (
            is_zero(a) & is_zero(b) | is_infinite(a) & is_infinite(b),
            signed(Rounded::Quotient(width)),
        ),
        BinaryOp::Rem | BinaryOp::And | BinaryOp::Or => return to.refuse(),
    };
    let is_number = are_numbers(a, a) & are_numbers(b, b) & !is_undefined;
    to.bind(Type::Float, is_number.select(value, width.nan()))
}

/// The order of two numbers, in which the zeros are equal.
fn at_most(a: &Expr, b: &Expr) -> Expr {
    match (a, b) {
        (Expr::Int(ZERO), _) => b.ge(MINUS_ZERO),
        (_, Expr::Int(MINUS_ZERO)) => a.le(ZERO),
        _ => a.le(b) | a.equals(ZERO) & b.equals(MINUS_ZERO),
    }
}

pub fn from_integer(value: &Expr) -> Expr {
    Op::Rounded(Rounded::FromInteger).of([value.clone()])
}

pub fn to_integer(to: &mut Lowering<'_>, at: ExprId, value: &Expr) -> Expr {
    let (infinity, least) = (Width::F64.infinity(), Width::F64.ordinal(i64::MIN as f64));
    to.check(at, Cause::ConvertNan, value.within(!infinity, infinity));
    to.check(at, Cause::ConvertRange, value.within(least, !least - 1));
    let whole = Op::Rounded(Rounded::Truncated).of([value.clone()]);
    let most = i128::from(i64::MAX);
    whole.le(most).select(whole.clone(), most)
}
