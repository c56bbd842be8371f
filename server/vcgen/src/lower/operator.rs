//! Operators, with the checks that the language makes.

use semaprax_lang::hir::{BinaryOp, ExprId, IntTy, Scalar, Ty, UnaryOp};
use semaprax_lang::interp::Cause;

use super::Lowering;
use crate::builtins::{float, text};
use crate::ir::{Expr, Type};

impl Lowering<'_> {
    pub(super) fn unary(&mut self, id: ExprId, op: UnaryOp, operand: ExprId) -> Expr {
        match (op, self.function.expr(id).ty, self.expr(operand)) {
            (UnaryOp::Not, _, value) => !value,
            (UnaryOp::Neg, Ty::Scalar(Scalar::F32 | Scalar::F64), value) => float::negated(&value),
            (UnaryOp::Neg, _, Expr::Int(value @ 0..)) => {
                self.fitted(id, Cause::NegOverflow, Expr::Int(-value))
            }
            (UnaryOp::Neg, _, value) => self.fitted(id, Cause::NegOverflow, Expr::Int(0) - value),
        }
    }

    pub(super) fn binary(&mut self, id: ExprId, op: BinaryOp, left: ExprId, right: ExprId) -> Expr {
        let Ok([a, b]) = <[Expr; 2]>::try_from(self.operands(&[left, right])) else {
            return self.refuse();
        };
        let ty = self.function.expr(left).ty;
        let (a, b) = match (self.type_of(left), op) {
            (Type::Float, _) => return float::binary(self, op, ty, a, b),
            (Type::Sequence(_), BinaryOp::Eq | BinaryOp::Ne) => (text::equal(&a, &b), true.into()),
            (Type::Sequence(_), _) => text::ranks(self, &a, &b),
            // Only a variant with no payloads can be compared.
            (Type::Aggregate(aggregate), _)
                if aggregate.fields.len() == 1 && !aggregate.cases.is_empty() =>
            {
                (a.field(0), b.field(0))
            }
            (Type::Aggregate(_), _) => return self.refuse(),
            _ => (a, b),
        };
        match op {
            BinaryOp::Add => self.fitted(id, Cause::AddOverflow, a + b),
            BinaryOp::Sub => self.fitted(id, Cause::SubOverflow, a - b),
            BinaryOp::Mul => self.fitted(id, Cause::MulOverflow, a * b),
            BinaryOp::Div => self.divided(
                id,
                [Cause::DivByZero, Cause::DivOverflow],
                [&a, &b],
                a.clone() / &b,
            ),
            BinaryOp::Rem => self.divided(
                id,
                [Cause::RemByZero, Cause::RemOverflow],
                [&a, &b],
                a.clone() % &b,
            ),
            BinaryOp::Le => self.at_most(left, &a, &b),
            BinaryOp::Ge => self.at_most(left, &b, &a),
            BinaryOp::Lt => !self.at_most(left, &b, &a),
            BinaryOp::Gt => !self.at_most(left, &a, &b),
            BinaryOp::Eq if b == true.into() => a,
            BinaryOp::Eq => a.equals(b),
            BinaryOp::Ne => !a.equals(b),
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
        }
    }

    /// `None` in a hint, whose integers are unbounded.
    fn machine_type(&self, id: ExprId) -> Option<IntTy> {
        let expr = self.function.expr(id);
        match expr.ty {
            Ty::Scalar(Scalar::Int(ty)) if !expr.in_hint => Some(ty),
            _ => None,
        }
    }

    /// A comparison that the type decides stays decided when overflow is ignored, so `while i >= 0usize`
    /// is seen never to end.
    fn at_most(&self, operand: ExprId, a: &Expr, b: &Expr) -> Expr {
        match self.machine_type(operand) {
            Some(ty) if *a == ty.min().into() || *b == ty.max().into() => true.into(),
            _ => a.le(b),
        }
    }

    /// Checks that the value is one of the expression's type.
    pub fn fitted(&mut self, id: ExprId, cause: Cause, value: Expr) -> Expr {
        match (self.machine_type(id), value) {
            (Some(ty), value) if !matches!(value, Expr::Int(number) if ty.contains(number)) => {
                let value = self.bind(Type::Int(ty), value);
                self.check(id, cause, value.within(ty.min(), ty.max()));
                value
            }
            (_, value) => value,
        }
    }

    fn divided(
        &mut self,
        id: ExprId,
        [by_zero, overflow]: [Cause; 2],
        [a, b]: [&Expr; 2],
        value: Expr,
    ) -> Expr {
        let Some(ty) = self.machine_type(id) else {
            return value;
        };
        if !matches!(b, Expr::Int(1..)) {
            self.check(id, by_zero, !b.equals(0));
            if ty.min() < 0 {
                self.check(id, overflow, !(a.equals(ty.min()) & b.equals(-1)));
            }
        }
        self.bind(Type::Int(ty), value)
    }
}
