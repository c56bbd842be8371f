//! Operators. Integers and `bool`s are the bulk of every run, so they are computed without a [`Value`].

use super::{Flow, Frame, Machine, arithmetic};
use crate::hir::BinaryOp::{self, Add, And, Div, Mul, Or, Rem, Sub};
use crate::hir::{ExprId, ExprKind, IntTy, Literal, Scalar, Ty, UnaryOp};
use crate::value::Value;

impl<'p> Machine<'p> {
    #[inline]
    pub(super) fn integer(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<i128> {
        match frame.function.expr(id).kind {
            ExprKind::Literal(Literal::Int(value)) => Ok(value),
            ExprKind::Local(local) => match *self.local(frame, local) {
                Value::Int(value) => Ok(value),
                _ => Err(frame.ill_typed()),
            },
            _ => self.computed_integer(frame, id),
        }
    }

    fn computed_integer(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<i128> {
        let expr = frame.function.expr(id);
        if let (&ExprKind::Binary(op, left, right), Ty::Scalar(Scalar::Int(ty))) =
            (&expr.kind, expr.ty)
        {
            self.descend()?;
            let value = self.arithmetic(frame, id, (op, ty), left, right);
            self.nesting -= 1;
            return value;
        }
        match self.eval(frame, id)? {
            Value::Int(value) => Ok(value),
            _ => Err(frame.ill_typed()),
        }
    }

    pub(super) fn boolean(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<bool> {
        if let ExprKind::Binary(op, left, right) = frame.function.expr(id).kind {
            self.descend()?;
            let value = self.test(frame, id, op, left, right);
            self.nesting -= 1;
            return value;
        }
        match self.eval(frame, id)? {
            Value::Bool(value) => Ok(value),
            _ => Err(frame.ill_typed()),
        }
    }

    pub(super) fn unary(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        op: UnaryOp,
        operand: ExprId,
    ) -> Flow<Value> {
        match (op, self.eval(frame, operand)?, frame.function.expr(id).ty) {
            (UnaryOp::Not, Value::Bool(value), _) => Ok(Value::Bool(!value)),
            (UnaryOp::Neg, Value::F32(value), _) => Ok(Value::F32(-value)),
            (UnaryOp::Neg, Value::F64(value), _) => Ok(Value::F64(-value)),
            (UnaryOp::Neg, Value::Int(value), Ty::Scalar(Scalar::Int(ty))) => {
                arithmetic::negate(ty, value)
                    .map(Value::Int)
                    .map_err(|cause| frame.fail(id, cause))
            }
            _ => Err(frame.ill_typed()),
        }
    }

    pub(super) fn binary(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Flow<Value> {
        match (op, frame.function.expr(id).ty) {
            (Add | Sub | Mul | Div | Rem, Ty::Scalar(Scalar::Int(ty))) => self
                .arithmetic(frame, id, (op, ty), left, right)
                .map(Value::Int),
            (Add | Sub | Mul | Div | Rem, _) => {
                let (left, right) = (self.eval(frame, left)?, self.eval(frame, right)?);
                arithmetic::float(op, &left, &right).ok_or_else(|| frame.ill_typed())
            }
            _ => self.test(frame, id, op, left, right).map(Value::Bool),
        }
    }

    #[inline]
    fn arithmetic(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        (op, ty): (BinaryOp, IntTy),
        left: ExprId,
        right: ExprId,
    ) -> Flow<i128> {
        let (left, right) = (self.integer(frame, left)?, self.integer(frame, right)?);
        arithmetic::integer(op, ty, left, right).map_err(|cause| frame.fail(id, cause))
    }

    /// An operator that gives a `bool`.
    #[inline]
    fn test(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Flow<bool> {
        let outcome = match (op, frame.function.expr(left).ty) {
            (And, _) => return Ok(self.boolean(frame, left)? && self.boolean(frame, right)?),
            (Or, _) => return Ok(self.boolean(frame, left)? || self.boolean(frame, right)?),
            (_, Ty::Scalar(Scalar::Int(_))) => {
                let (left, right) = (self.integer(frame, left)?, self.integer(frame, right)?);
                arithmetic::satisfies(op, Some(left.cmp(&right)))
            }
            _ => self.compare(frame, op, left, right)?,
        };
        if let Some(observer) = &mut self.observer {
            observer.branch(frame.id, id, outcome);
        }
        Ok(outcome)
    }

    fn compare(
        &mut self,
        frame: &Frame<'p>,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Flow<bool> {
        let (left, right) = (self.eval(frame, left)?, self.eval(frame, right)?);
        if let (Value::Text(left), Value::Text(right)) = (&left, &right) {
            self.spend_bytes(left.len().min(right.len()))?;
        }
        let order = arithmetic::order(&left, &right).ok_or_else(|| frame.ill_typed())?;
        Ok(arithmetic::satisfies(op, order))
    }
}
