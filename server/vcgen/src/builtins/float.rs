//! Floats. They never fail, and all that is known of an operation is that it is a function.

use semaprax_lang::hir::{BinaryOp, ExprId, Ty};
use semaprax_lang::interp::Cause;

use super::{unknown, unknown_truth};
use crate::ir::Expr;
use crate::lower::Lowering;

fn operation<const N: usize>(name: &str, operands: [&Expr; N]) -> Expr {
    unknown(name, i128::MIN, i128::MAX, operands)
}

pub fn constant(bits: u64, width: u32) -> Expr {
    operation(&format!("f{width} {bits}"), [])
}

pub fn negated(ty: Ty, value: Expr) -> Expr {
    operation(&format!("Neg {ty:?}"), [&value])
}

pub fn binary(op: BinaryOp, ty: Ty, a: Expr, b: Expr) -> Expr {
    let name = |op: BinaryOp| format!("{op:?} {ty:?}");
    match op {
        BinaryOp::Lt | BinaryOp::Le | BinaryOp::Eq => unknown_truth(&name(op), [&a, &b]),
        BinaryOp::Gt => binary(BinaryOp::Lt, ty, b, a),
        BinaryOp::Ge => binary(BinaryOp::Le, ty, b, a),
        BinaryOp::Ne => !binary(BinaryOp::Eq, ty, a, b),
        _ => operation(&name(op), [&a, &b]),
    }
}

pub fn from_integer(value: &Expr) -> Expr {
    operation("f64_from_i64", [value])
}

pub fn to_integer(to: &mut Lowering<'_>, at: ExprId, value: &Expr) -> Expr {
    to.check(at, Cause::ConvertNan, unknown_truth("is_number", [value]));
    to.fitted(at, Cause::ConvertRange, operation("truncated", [value]))
}
