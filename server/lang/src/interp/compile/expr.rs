//! Expressions that compute a value.

use std::sync::Arc;

use super::super::code::{Arg, Op, Reg};
use super::{Compiler, holds_memory};
use crate::hir::{BinaryOp, Builtin, ExprId, ExprKind, FunctionKind, Literal, Scalar, Ty, UnaryOp};
use crate::value::Value;

impl Compiler<'_> {
    /// With no register the value is dropped. The register is written last, so `id` may read it.
    pub(super) fn expr(&mut self, id: ExprId, to: Option<Reg>) {
        let expr = self.function.expr(id);
        self.within(id, |this| match (&expr.kind, to) {
            (_, Some(to)) if expr.ty == Ty::Unit => {
                this.expr(id, None);
                this.emit(Op::Clear(to));
            }
            (ExprKind::Block(stmts, tail), _) => {
                stmts.iter().for_each(|stmt| this.stmt(stmt));
                tail.iter().for_each(|&tail| this.expr(tail, to));
            }
            (&ExprKind::If(condition, then, otherwise), _) => {
                this.choose(condition, then, otherwise, to)
            }
            (ExprKind::Match(scrutinee, arms), _) => this.matching(*scrutinee, arms, to),
            (ExprKind::Loop(the_loop), _) => this.repeat(the_loop),
            (ExprKind::Return(_) | ExprKind::Break | ExprKind::Continue, _) => {
                this.exit(&expr.kind)
            }
            (ExprKind::Literal(_) | ExprKind::Local(_), None) => {}
            (_, None) if this.is_test(id) => {
                let next = this.label();
                this.branch(id, true, next);
                this.place(next);
            }
            (_, None) => {
                let dropped = this.temporary(expr.ty);
                this.compute(id, dropped);
                this.release(Arg(dropped), id);
            }
            (_, Some(to)) => this.compute(id, to),
        });
    }

    fn compute(&mut self, id: ExprId, to: Reg) {
        let expr = self.function.expr(id);
        match &expr.kind {
            _ if self.is_test(id) => self.truth(id, to),
            ExprKind::Literal(literal) => {
                let value = self.constant(value_of(literal));
                self.emit(Op::Copy(to, value));
            }
            ExprKind::Local(local) if self.moved(id).is_some() => self.emit(Op::Move(to, local.0)),
            ExprKind::Local(local) => self.emit(Op::Copy(to, Arg(local.0))),
            &ExprKind::Unary(_, operand) => {
                let operand = self.operand(operand, &[]);
                self.emit(Op::Negate(to, operand));
            }
            &ExprKind::Binary(op, left, right) => {
                let [left, right] = self.operands(left, right);
                self.emit(match (op, expr.ty) {
                    (BinaryOp::Add, Ty::Scalar(Scalar::Int(ty))) => Op::Add(ty, to, left, right),
                    (BinaryOp::Sub, Ty::Scalar(Scalar::Int(ty))) => Op::Sub(ty, to, left, right),
                    (_, Ty::Scalar(Scalar::Int(ty))) => Op::Integer(op, ty, to, left, right),
                    _ => Op::Float(op, to, left, right),
                });
            }
            ExprKind::Call(callee, args) => {
                let (first, function) = (self.arguments(args), self.program.function(*callee));
                self.emit(match function.kind {
                    FunctionKind::Import if function.gap.is_none() => Op::Import(*callee, to),
                    _ => Op::Call(*callee, to, first),
                });
            }
            ExprKind::Builtin(builtin, args) => self.builtin(*builtin, args, to),
            ExprKind::Construct { case, fields } => self.construct(expr.ty, *case, fields, to),
            ExprKind::With(base, fields) => {
                let record = self.temporary(expr.ty);
                // The initialisers may still read a base that is moved.
                let initialisers: Vec<_> = fields.iter().map(|&(_, value)| value).collect();
                match self.function.expr(*base).kind {
                    ExprKind::Local(local) => self.emit(Op::Copy(record, Arg(local.0))),
                    _ => self.expr(*base, Some(record)),
                }
                let first = self.arguments(&initialisers);
                for (&(field, _), value) in fields.iter().zip(first..) {
                    self.emit(Op::SetField(record, field, value));
                }
                self.check_invariant(expr.ty, record);
                self.emit(Op::Move(to, record));
            }
            &ExprKind::Field(base, field) => {
                let record = self.operand(base, &[]);
                self.emit(Op::Field(to, record, field));
                self.release(record, base);
            }
            &ExprKind::Upcast(child) => {
                self.expr(child, Some(to));
                if let Ty::Adt(ancestor) = expr.ty {
                    let kept = self.program.adt(ancestor).cases[0].fields.len();
                    self.emit(Op::Truncate(to, kept as u32));
                }
            }
            &ExprKind::Try(operand) => self.propagate(operand, to),
            _ => self.emit(Op::Unreachable),
        }
    }

    /// Where the value of `id` can be read once `later` have been evaluated too.
    pub(super) fn operand(&mut self, id: ExprId, later: &[ExprId]) -> Arg {
        use Builtin::{
            ArrayAsSlice, BytesAsSlice, I64FromI32, I64FromU8, StringAsStr, UsizeFromU8,
        };
        match &self.function.expr(id).kind {
            ExprKind::Literal(literal) => self.constant(value_of(literal)),
            &ExprKind::Local(local)
                if self.moved(id).is_none() && !self.may_change(later, local) =>
            {
                Arg(local.0)
            }
            ExprKind::Builtin(
                ArrayAsSlice | BytesAsSlice | StringAsStr | I64FromI32 | I64FromU8 | UsizeFromU8,
                same,
            ) => self.operand(same[0], later),
            _ => {
                let register = self.temporary(self.ty(id));
                self.expr(id, Some(register));
                Arg(register)
            }
        }
    }

    pub(super) fn operands(&mut self, left: ExprId, right: ExprId) -> [Arg; 2] {
        [self.operand(left, &[right]), self.operand(right, &[])]
    }

    /// Evaluates into consecutive registers, and gives the first. All moves happen after the last.
    fn arguments(&mut self, args: &[ExprId]) -> Reg {
        let (first, mut moves) = (self.free, Vec::new());
        for (at, &arg) in args.iter().enumerate() {
            let register = self.temporary(self.ty(arg));
            match self.moved(arg) {
                // A later argument may give the local a new value, which must stay.
                Some(local) if self.may_change(&args[at + 1..], local) => {
                    self.emit(Op::Copy(register, Arg(local.0)))
                }
                Some(local) => moves.push(Op::Move(register, local.0)),
                None => self.expr(arg, Some(register)),
            }
        }
        moves.into_iter().for_each(|op| self.emit(op));
        first
    }

    fn builtin(&mut self, builtin: Builtin, args: &[ExprId], to: Reg) {
        use Builtin::*;
        let read = match (builtin, args) {
            (ByteLen | VecLen | StringLen | StrLenBytes, &[sequence]) => {
                let sequence = self.operand(sequence, &[]);
                self.emit(Op::Length(to, sequence));
                sequence
            }
            (VecGet | VecCloneAt | VecStrAt, &[vector, index]) => {
                let [vector, index] = self.operands(vector, index);
                self.emit(Op::Item(to, vector, index));
                vector
            }
            (I64FromI32 | I64FromU8 | UsizeFromU8, &[number]) => {
                return self.expr(number, Some(to));
            }
            _ => {
                let first = self.arguments(args);
                return self.emit(Op::Builtin(builtin, to, first, args.len() as u32));
            }
        };
        self.release(read, args[0]);
    }

    fn construct(&mut self, ty: Ty, case: u32, fields: &[(u32, ExprId)], to: Reg) {
        let (first, count) = (self.free, fields.len() as u32);
        for _ in fields {
            self.temporary(Ty::Unit);
        }
        for &(field, value) in fields {
            self.holds[(first + field) as usize] |= holds_memory(self.ty(value));
            self.expr(value, Some(first + field));
        }
        if count == 0 {
            let fields = Arc::default();
            let value = self.constant(Value::Adt { case, fields });
            self.emit(Op::Copy(to, value));
        } else {
            self.emit(Op::Construct(to, case, first, count));
        }
        self.check_invariant(ty, to);
    }

    pub(super) fn check_invariant(&mut self, ty: Ty, record: Reg) {
        if let Ty::Adt(adt) = ty
            && let Some(invariant) = self.program.adt(adt).invariant
        {
            self.emit(Op::Invariant(invariant, Arg(record), self.free));
        }
    }

    /// Whether `id` is an operator that gives a `bool`.
    pub(super) fn is_test(&self, id: ExprId) -> bool {
        let expr = self.function.expr(id);
        expr.ty == Ty::BOOL
            && matches!(
                expr.kind,
                ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not, _)
            )
    }
}

pub(super) fn value_of(literal: &Literal) -> Value {
    match *literal {
        Literal::Int(value) => Value::Int(value),
        Literal::Bool(value) => Value::Bool(value),
        Literal::Char(value) => Value::Char(value),
        Literal::F32(value) => Value::F32(value),
        Literal::F64(value) => Value::F64(value),
        Literal::Text(ref text) => Value::Text(text.clone()),
        Literal::Array(ref bytes) => Value::Bytes(Arc::new(bytes.to_vec())),
    }
}
