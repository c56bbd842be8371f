//! Operators, with the checks that the language makes.

use semaprax_lang::hir::{BinaryOp, ExprId, IntTy, Scalar, Ty, UnaryOp};
use semaprax_lang::interp::Cause;

use super::{Encoder, Flow, Frame, ILL_TYPED, Origin, Sym};
use crate::term::{Range, Sort, Term};

impl<'a> Encoder<'a> {
    pub(super) fn unary(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        op: UnaryOp,
        operand: Term,
    ) -> Flow<Term> {
        match (op, frame.function.expr(site).ty) {
            (UnaryOp::Not, _) => Ok(self.terms().not(operand)),
            (UnaryOp::Neg, Ty::Scalar(Scalar::Int(ty))) => {
                let zero = self.terms().int(0);
                let negated = self.terms().sub(zero, operand);
                self.in_range(frame, site, Cause::NegOverflow, negated, ty)
            }
            (UnaryOp::Neg, ty) => {
                Ok(self.float_operation(&format!("Neg{ty:?}"), &[Sym::Scalar(operand)], false))
            }
        }
    }

    /// `ty` is the type of the operands.
    pub(super) fn binary(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        op: BinaryOp,
        ty: Ty,
        operands: [Sym; 2],
    ) -> Flow<Term> {
        match (ty, &operands) {
            (Ty::Scalar(Scalar::F32 | Scalar::F64), &[Sym::Scalar(a), Sym::Scalar(b)]) => {
                Ok(self.float(op, ty, a, b))
            }
            (Ty::Scalar(Scalar::Int(ty)), &[Sym::Scalar(a), Sym::Scalar(b)]) => {
                self.integer(frame, site, op, ty, [a, b])
            }
            (_, &[Sym::Scalar(a), Sym::Scalar(b)]) => Ok(self.terms().binary(op, a, b)),
            // Only a variant with no payloads can be compared.
            (_, [Sym::Adt(a), Sym::Adt(b)])
                if operands.iter().all(|operand| operand.size() == 1) =>
            {
                Ok(self.terms().binary(op, a.tag, b.tag))
            }
            (_, &[Sym::Seq(a), Sym::Seq(b)]) => {
                let (order, zero) = (self.text_order(frame, a, b)?, self.terms().int(0));
                Ok(self.terms().binary(op, order, zero))
            }
            _ => Err(ILL_TYPED),
        }
    }

    fn integer(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        op: BinaryOp,
        ty: IntTy,
        [a, b]: [Term; 2],
    ) -> Flow<Term> {
        let exact = self.terms().binary(op, a, b);
        let (by_zero, overflow) = match op {
            BinaryOp::Add => return self.in_range(frame, site, Cause::AddOverflow, exact, ty),
            BinaryOp::Sub => return self.in_range(frame, site, Cause::SubOverflow, exact, ty),
            BinaryOp::Mul => return self.in_range(frame, site, Cause::MulOverflow, exact, ty),
            BinaryOp::Div => (Cause::DivByZero, Cause::DivOverflow),
            BinaryOp::Rem => (Cause::RemByZero, Cause::RemOverflow),
            _ => return Ok(exact),
        };
        let nonzero = self.terms().is_not(b, 0);
        self.check(frame, site, by_zero, nonzero)?;
        if ty.min() < 0 {
            let (not_least, not_minus_one) =
                (self.terms().is_not(a, ty.min()), self.terms().is_not(b, -1));
            let fits = self.terms().or(not_least, not_minus_one);
            self.check(frame, site, overflow, fits)?;
        }
        Ok(exact)
    }

    pub(super) fn in_range(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        cause: Cause,
        value: Term,
        ty: IntTy,
    ) -> Flow<Term> {
        let fits = self.terms().within(value, ty.min(), ty.max());
        self.check(frame, site, cause, fits).map(|()| value)
    }

    /// Only rewrites that are exact for NaN too.
    fn float(&mut self, op: BinaryOp, ty: Ty, a: Term, b: Term) -> Term {
        use BinaryOp::*;
        let (name, operands) = match op {
            Gt => (Lt, [b, a]),
            Ge => (Le, [b, a]),
            Eq | Ne => (Eq, [a.min(b), a.max(b)]),
            Add | Mul => (op, [a.min(b), a.max(b)]),
            _ => (op, [a, b]),
        };
        let value = self.float_operation(
            &format!("{name:?}{ty:?}"),
            &operands.map(Sym::Scalar),
            matches!(name, Lt | Le | Eq),
        );
        if op == Ne {
            self.terms().not(value)
        } else {
            value
        }
    }

    /// Floats never fail, and all that is known of an operation is that it is a function.
    pub(super) fn float_operation(
        &mut self,
        name: &str,
        operands: &[Sym],
        gives_bool: bool,
    ) -> Term {
        let sort = if gives_bool {
            Sort::Bool
        } else {
            Sort::Int(Range::ALL)
        };
        self.store
            .unknown_term(&Origin::of(name, "float", operands), sort)
    }
}
