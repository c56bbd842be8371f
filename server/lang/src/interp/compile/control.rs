//! Statements, branches, loops and exits.

use super::super::code::{Arg, Op, Reg};
use super::expr::value_of;
use super::{Compiler, Target};
use crate::hir::{
    Arm, BinaryOp, Builtin, ExprId, ExprKind, Loop, LoopHead, Pattern, Stmt, Ty, UnaryOp,
};
use crate::value::Value;

impl Compiler<'_> {
    pub(super) fn stmt(&mut self, stmt: &Stmt) {
        match *stmt {
            Stmt::Let(local, value) | Stmt::Assign(local, value) => self.expr(value, Some(local.0)),
            Stmt::AssignField {
                local,
                field,
                value,
            } => self.within(value, |this| {
                let computed = this.temporary(this.ty(value));
                this.expr(value, Some(computed));
                this.emit(Op::SetField(local.0, field, computed));
                this.check_invariant(this.function.local(local).ty, local.0);
            }),
            Stmt::Expr(value) => self.expr(value, None),
            Stmt::Assert(_) => {}
        }
    }

    /// Jumps if the condition is `when`.
    pub(super) fn branch(&mut self, id: ExprId, when: bool, to: Target) {
        self.within(id, |this| match this.function.expr(id).kind {
            ExprKind::Unary(UnaryOp::Not, operand) => this.branch(operand, !when, to),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (deciding, past) = (op == BinaryOp::Or, this.label());
                this.branch(left, deciding, if deciding == when { to } else { past });
                this.branch(right, when, to);
                this.place(past);
            }
            ExprKind::Binary(op, left, right) => {
                let [left, right] = this.operands(left, right);
                this.emit(Op::Compare(op, left, right, when, to.0));
            }
            _ => {
                let truth = this.operand(id, &[]);
                this.emit(Op::JumpIf(truth, when, to.0));
            }
        });
    }

    pub(super) fn truth(&mut self, id: ExprId, to: Reg) {
        let (otherwise, end) = (self.label(), self.label());
        let [yes, no] = [true, false].map(|truth| self.constant(Value::Bool(truth)));
        self.branch(id, false, otherwise);
        self.emit(Op::Copy(to, yes));
        self.emit(Op::Jump(end.0));
        self.place(otherwise);
        self.emit(Op::Copy(to, no));
        self.place(end);
    }

    /// Follows an `else if` chain in a loop, so that it takes no stack.
    pub(super) fn choose(
        &mut self,
        mut condition: ExprId,
        mut then: ExprId,
        mut otherwise: Option<ExprId>,
        to: Option<Reg>,
    ) {
        let end = self.label();
        loop {
            let next = self.label();
            self.branch(condition, false, next);
            self.expr(then, to);
            otherwise.inspect(|_| self.emit(Op::Jump(end.0)));
            self.place(next);
            match otherwise.map(|id| &self.function.expr(id).kind) {
                Some(&ExprKind::If(a, b, c)) => (condition, then, otherwise) = (a, b, c),
                _ => break,
            }
        }
        otherwise.inspect(|&last| self.expr(last, to));
        self.place(end);
    }

    pub(super) fn matching(&mut self, scrutinee: ExprId, arms: &[Arm], to: Option<Reg>) {
        // Scans match on each byte, so that `Option` is never made.
        let (value, is_byte) = match &self.function.expr(scrutinee).kind {
            ExprKind::Builtin(Builtin::ByteGet | Builtin::StrByteAt, args) => {
                let byte = self.temporary(Ty::U8);
                let [bytes, index] = self.operands(args[0], args[1]);
                self.emit(Op::Byte(byte, bytes, index));
                self.release(bytes, args[0]);
                (Arg(byte), true)
            }
            _ => {
                let guards: Vec<_> = arms.iter().filter_map(|arm| arm.guard).collect();
                (self.operand(scrutinee, &guards), false)
            }
        };
        let end = self.label();
        for arm in arms {
            let (next, mut bound) = (self.label(), Vec::new());
            self.pattern(&arm.pattern, (value, is_byte), next, &mut bound);
            arm.guard.inspect(|&guard| self.branch(guard, false, next));
            if !is_byte {
                self.release(value, scrutinee);
            }
            self.expr(arm.body, to);
            bound
                .into_iter()
                .for_each(|local| self.emit(Op::Clear(local)));
            self.emit(Op::Jump(end.0));
            self.place(next);
        }
        self.emit(Op::Unreachable);
        self.place(end);
    }

    /// Jumps unless the value fits. `bound` gains the locals that hold memory.
    fn pattern(
        &mut self,
        pattern: &Pattern,
        (value, is_byte): (Arg, bool),
        otherwise: Target,
        bound: &mut Vec<Reg>,
    ) {
        match pattern {
            Pattern::Wildcard => {}
            Pattern::Bind(local) => self.emit(Op::Copy(local.0, value)),
            Pattern::Literal(literal) => {
                let wanted = self.constant(value_of(literal));
                self.emit(Op::IsEqual(value, wanted, false, otherwise.0));
            }
            Pattern::Case(case, fields) if is_byte => {
                let none = self.constant(Value::Unit);
                self.emit(Op::IsEqual(value, none, *case == 1, otherwise.0));
                for field in fields {
                    self.pattern(field, (value, false), otherwise, bound);
                }
            }
            Pattern::Case(case, fields) => {
                self.emit(Op::IsCase(value, *case, false, otherwise.0));
                for (field, index) in fields.iter().zip(0..) {
                    let part = match field {
                        Pattern::Wildcard => continue,
                        Pattern::Bind(local) => local.0,
                        _ => self.temporary(Ty::Opaque),
                    };
                    self.emit(Op::Field(part, value, index));
                    bound.extend(self.holds[part as usize].then_some(part));
                    if !matches!(field, Pattern::Bind(_)) {
                        self.pattern(field, (Arg(part), false), otherwise, bound);
                    }
                }
            }
            Pattern::Or(alternatives) => {
                let fits = self.label();
                for alternative in alternatives {
                    let next = self.label();
                    self.pattern(alternative, (value, is_byte), next, bound);
                    self.emit(Op::Jump(fits.0));
                    self.place(next);
                }
                self.emit(Op::Jump(otherwise.0));
                self.place(fits);
            }
        }
    }

    pub(super) fn repeat(&mut self, the_loop: &Loop) {
        let (head, end) = (self.label(), self.label());
        let (count, before) = (self.temporary(Ty::I64), self.constant(Value::Int(-1)));
        let mut visited = None;
        if let LoopHead::For { sequence, .. } = the_loop.head {
            let copy = self.temporary(self.ty(sequence));
            self.expr(sequence, Some(copy));
            visited = Some(copy);
        }
        self.ordinals = self.ordinals.max(the_loop.ordinal);
        self.emit(Op::Copy(count, before));
        self.place(head);
        self.emit(Op::Head(count));
        match (&the_loop.head, visited) {
            (LoopHead::For { item, index, .. }, Some(sequence)) => {
                self.emit(Op::Next(item.0, Arg(sequence), Arg(count), end.0));
                index.inspect(|index| self.emit(Op::Copy(index.0, Arg(count))));
            }
            (
                &LoopHead::While(condition)
                | &LoopHead::For {
                    sequence: condition,
                    ..
                },
                _,
            ) => self.branch(condition, false, end),
        }
        self.loops.push((head, end));
        self.expr(the_loop.body, None);
        self.loops.pop();
        self.emit(Op::Jump(head.0));
        self.place(end);
        visited.inspect(|&sequence| self.emit(Op::Clear(sequence)));
    }

    pub(super) fn exit(&mut self, kind: &ExprKind) {
        let target = match (kind, self.loops.last()) {
            (&ExprKind::Return(value), _) => {
                self.expr(value, Some(self.function.result.0));
                self.finish
            }
            (ExprKind::Continue, Some(&(head, _))) => head,
            (_, Some(&(_, end))) => end,
            (_, None) => return self.emit(Op::Unreachable),
        };
        self.emit(Op::Jump(target.0));
    }

    /// `e?`. A value does not carry its type, so `None` or `Err` is returned as it is.
    pub(super) fn propagate(&mut self, operand: ExprId, to: Reg) {
        let is_option = matches!(self.ty(operand), Ty::Adt(adt) if self.program.adt(adt).cases[0].fields.is_empty());
        let (value, goes_on) = (self.operand(operand, &[]), self.label());
        self.emit(Op::IsCase(value, is_option.into(), true, goes_on.0));
        self.emit(Op::Copy(self.function.result.0, value));
        self.emit(Op::Jump(self.finish.0));
        self.place(goes_on);
        self.emit(Op::Field(to, value, 0));
        self.release(value, operand);
    }
}
