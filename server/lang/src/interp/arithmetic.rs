//! Operators on values.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Sub};

use super::Cause;
use crate::hir::{BinaryOp, IntTy};
use crate::value::Value;

/// Each type uses the machine's own checked operations at its own width. `op` is arithmetic.
#[inline(always)]
pub(super) fn integer(op: BinaryOp, ty: IntTy, left: i128, right: i128) -> Result<i128, Cause> {
    macro_rules! at_width {
        ($width:ty) => {{
            let (left, right) = (left as $width, right as $width);
            match op {
                BinaryOp::Add => left.checked_add(right).ok_or(Cause::AddOverflow),
                BinaryOp::Sub => left.checked_sub(right).ok_or(Cause::SubOverflow),
                BinaryOp::Mul => left.checked_mul(right).ok_or(Cause::MulOverflow),
                BinaryOp::Div if right == 0 => Err(Cause::DivByZero),
                BinaryOp::Div => left.checked_div(right).ok_or(Cause::DivOverflow),
                _ if right == 0 => Err(Cause::RemByZero),
                _ => left.checked_rem(right).ok_or(Cause::RemOverflow),
            }
            .map(i128::from)
        }};
    }
    match ty {
        IntTy::I64 => at_width!(i64),
        IntTy::I32 => at_width!(i32),
        IntTy::U8 => at_width!(u8),
        IntTy::Usize => at_width!(u64),
    }
}

pub(super) fn negate(ty: IntTy, value: i128) -> Result<i128, Cause> {
    integer(BinaryOp::Sub, ty, 0, value).map_err(|_| Cause::NegOverflow)
}

/// The sign of a computed NaN differs between processors and `vec_sort` can see it, so it is fixed.
pub(super) fn float(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    match (left, right) {
        (&Value::F32(left), &Value::F32(right)) => {
            ieee(op, left, right).map(|x| Value::F32(if x.is_nan() { f32::NAN } else { x }))
        }
        (&Value::F64(left), &Value::F64(right)) => {
            ieee(op, left, right).map(|x| Value::F64(if x.is_nan() { f64::NAN } else { x }))
        }
        _ => None,
    }
}

fn ieee<F>(op: BinaryOp, left: F, right: F) -> Option<F>
where
    F: Add<Output = F> + Sub<Output = F> + Mul<Output = F> + Div<Output = F>,
{
    match op {
        BinaryOp::Add => Some(left + right),
        BinaryOp::Sub => Some(left - right),
        BinaryOp::Mul => Some(left * right),
        BinaryOp::Div => Some(left / right),
        _ => None,
    }
}

/// The inner `None` is a NaN; the outer one, values that cannot be compared.
pub(super) fn order(left: &Value, right: &Value) -> Option<Option<Ordering>> {
    Some(match (left, right) {
        (Value::Int(left), Value::Int(right)) => left.partial_cmp(right),
        (Value::Bool(left), Value::Bool(right)) => left.partial_cmp(right),
        (Value::Char(left), Value::Char(right)) => left.partial_cmp(right),
        (Value::F32(left), Value::F32(right)) => left.partial_cmp(right),
        (Value::F64(left), Value::F64(right)) => left.partial_cmp(right),
        (Value::Text(left), Value::Text(right)) => left.partial_cmp(right),
        (Value::Adt { case: left, fields }, Value::Adt { case: right, .. })
            if fields.is_empty() =>
        {
            left.partial_cmp(right)
        }
        _ => return None,
    })
}

/// Whether the comparison `op` is true of operands that stand in this order.
#[inline]
pub(super) fn satisfies(op: BinaryOp, order: Option<Ordering>) -> bool {
    let Some(order) = order else {
        return op == BinaryOp::Ne;
    };
    match op {
        BinaryOp::Lt => order.is_lt(),
        BinaryOp::Le => order.is_le(),
        BinaryOp::Gt => order.is_gt(),
        BinaryOp::Ge => order.is_ge(),
        BinaryOp::Eq => order.is_eq(),
        _ => order.is_ne(),
    }
}

/// The order of sorts and of a map's keys.
pub(crate) fn total_order(left: &Value, right: &Value) -> Ordering {
    match (left, right) {
        (Value::F32(left), Value::F32(right)) => left.total_cmp(right),
        (Value::F64(left), Value::F64(right)) => left.total_cmp(right),
        (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
        (Value::Vec { items: left, .. }, Value::Vec { items: right, .. }) => in_turn(left, right),
        (
            Value::Adt { case, fields: left },
            Value::Adt {
                case: other,
                fields: right,
            },
        ) => case.cmp(other).then_with(|| in_turn(left, right)),
        _ => order(left, right).flatten().unwrap_or(Ordering::Equal),
    }
}

fn in_turn(left: &[Value], right: &[Value]) -> Ordering {
    let mut orders = left.iter().zip(right).map(|(a, b)| total_order(a, b));
    orders
        .find(|order| order.is_ne())
        .unwrap_or(left.len().cmp(&right.len()))
}
