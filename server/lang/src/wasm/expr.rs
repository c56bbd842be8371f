//! Expressions that build, take apart or pass values. Each leaves its slots on the stack.

use wasm_encoder::{BlockType, Instruction, ValType};

use super::code::{BYTE, Code};
use super::{Emitted, NoArtifact};
use crate::hir::{Builtin, ExprId, ExprKind, FuncId, FunctionKind, Literal, Stmt, Ty};

impl Code<'_, '_> {
    pub fn expr(&mut self, id: ExprId) -> Emitted {
        self.require_room()?;
        let expr = self.function.expr(id);
        let layout = self.layout(expr.ty)?;
        match &expr.kind {
            ExprKind::Literal(literal) => self.literal(literal, layout.slots[0]),
            ExprKind::Local(_) | ExprKind::Field(..) | ExprKind::Upcast(_) => {
                self.part(id, 0..layout.slots.len())?
            }
            ExprKind::Unary(op, operand) => self.unary(*op, *operand)?,
            ExprKind::Binary(op, left, right) => self.binary(*op, *left, *right)?,
            ExprKind::Call(callee, args) => self.call(*callee, args)?,
            ExprKind::Builtin(builtin, args) => self.builtin(*builtin, args)?,
            ExprKind::Construct { case, fields } => self.build(expr.ty, *case, None, fields)?,
            ExprKind::With(base, fields) => self.build(expr.ty, 0, Some(*base), fields)?,
            ExprKind::Block(stmts, tail) => {
                stmts.iter().try_for_each(|stmt| self.stmt(stmt))?;
                tail.map_or(Ok(()), |tail| self.expr(tail))?;
            }
            ExprKind::If(condition, then, otherwise) => {
                self.conditional(expr.ty, *condition, *then, *otherwise)?
            }
            ExprKind::Match(scrutinee, arms) => self.matching(expr.ty, *scrutinee, arms)?,
            ExprKind::Try(operand) => self.propagate(*operand)?,
            ExprKind::Loop(the_loop) => self.the_loop(the_loop)?,
            ExprKind::Return(value) => {
                self.expr(*value)?;
                self.jump(self.exit);
            }
            ExprKind::Break => self.jump(self.loops[self.loops.len() - 1].0),
            ExprKind::Continue => self.jump(self.loops[self.loops.len() - 1].1),
            ExprKind::Hint(_) | ExprKind::Missing => {
                return Err(NoArtifact::needs(self.function, "the host"));
            }
        }
        if expr.ty == Ty::Never {
            // After this, the validator takes the stack to hold whatever is wanted.
            self.op().unreachable();
        }
        Ok(())
    }

    pub fn ty(&self, id: ExprId) -> Ty {
        self.function.expr(id).ty
    }

    pub fn discard(&mut self, id: ExprId) -> Emitted {
        self.expr(id)?;
        for _ in &self.layout(self.ty(id))?.slots {
            self.op().drop();
        }
        Ok(())
    }

    pub fn literal(&mut self, literal: &Literal, slot: ValType) {
        // The casts keep the bits of a `usize` above `i64::MAX`.
        let constant = match *literal {
            Literal::Int(value) if slot == ValType::I64 => Instruction::I64Const(value as i64),
            Literal::Int(value) => Instruction::I32Const(value as i32),
            Literal::Bool(value) => Instruction::I32Const(value.into()),
            Literal::Char(value) => Instruction::I32Const(value as i32),
            Literal::F32(value) => Instruction::F32Const(value.into()),
            Literal::F64(value) => Instruction::F64Const(value.into()),
            Literal::Array(ref bytes) => Instruction::I32Const(self.emitter.address_of(bytes)),
            Literal::Text(_) => unreachable!("text has no layout"),
        };
        self.instruction(&constant);
    }

    /// Pushes only the `wanted` slots of a value.
    fn part(&mut self, id: ExprId, wanted: std::ops::Range<usize>) -> Emitted {
        match self.function.expr(id).kind {
            ExprKind::Local(local) => {
                let slots = self.local(local)?;
                self.get(&slots[wanted]);
            }
            ExprKind::Field(base, field) => {
                let start = self.layout(self.ty(base))?.fields[0][field as usize].start;
                self.part(base, start + wanted.start..start + wanted.end)?;
            }
            ExprKind::Upcast(base) => self.part(base, wanted)?,
            _ => {
                self.expr(id)?;
                let layout = self.layout(self.ty(id))?;
                self.with_popped(&layout.slots, |code, slots| code.get(&slots[wanted]));
            }
        }
        Ok(())
    }

    fn stmt(&mut self, stmt: &Stmt) -> Emitted {
        match *stmt {
            Stmt::Let(local, value) | Stmt::Assign(local, value) => {
                self.expr(value)?;
                let slots = self.local(local)?;
                self.set(&slots);
            }
            Stmt::AssignField {
                local,
                field,
                value,
            } => {
                self.expr(value)?;
                let (ty, slots) = (self.function.local(local).ty, self.local(local)?);
                let field = self.layout(ty)?.fields[0][field as usize].clone();
                self.set(&slots[field]);
                self.check_invariant(ty, &slots);
            }
            Stmt::Expr(value) => self.discard(value)?,
            Stmt::Assert(_) => {}
        }
        Ok(())
    }

    /// A literal, or with a `base` a `with`.
    fn build(
        &mut self,
        ty: Ty,
        case: u32,
        base: Option<ExprId>,
        fields: &[(u32, ExprId)],
    ) -> Emitted {
        let layout = self.layout(ty)?;
        match base {
            Some(base) => self.expr(base)?,
            None if layout.has_tag => {
                self.op().i32_const(case as i32);
                self.zeros(&layout.slots[1..]);
            }
            None => self.zeros(&layout.slots),
        }
        self.with_popped(&layout.slots, |code, slots| {
            for &(field, value) in fields {
                code.expr(value)?;
                code.set(&slots[layout.fields[case as usize][field as usize].clone()]);
            }
            code.check_invariant(ty, slots);
            code.get(slots);
            Ok(())
        })
    }

    pub fn check_invariant(&mut self, ty: Ty, slots: &[u32]) {
        if let Ty::Adt(adt) = ty
            && let Some(invariant) = self.emitter.program.adt(adt).invariant
        {
            self.get(slots);
            let index = self.emitter.index_of(invariant);
            self.op().call(index).drop();
        }
    }

    fn call(&mut self, callee: FuncId, args: &[ExprId]) -> Emitted {
        args.iter().try_for_each(|&arg| self.expr(arg))?;
        let function = self.emitter.program.function(callee);
        if function.kind != FunctionKind::Import {
            let index = self.emitter.index_of(callee);
            self.op().call(index);
        } else if self.emitter.is_live {
            return Err(NoArtifact::needs(
                self.function,
                format!("the import `{}`", function.name),
            ));
        } else {
            self.op().unreachable();
        }
        Ok(())
    }

    fn builtin(&mut self, builtin: Builtin, args: &[ExprId]) -> Emitted {
        args.iter().try_for_each(|&arg| self.expr(arg))?;
        match (builtin, args.first().map(|&first| self.ty(first))) {
            (Builtin::ArrayAsSlice, Some(Ty::Array(length))) => {
                self.op().i32_const(length as i32);
            }
            (Builtin::ByteLen, _) => self.with_popped(&[ValType::I32; 2], |code, slice| {
                code.op().local_get(slice[1]).i64_extend_i32_u();
            }),
            (Builtin::ByteGet, _) => self.byte_get(),
            (Builtin::ByteRange, _) => self.byte_range(),
            _ => self.convert(builtin)?,
        }
        Ok(())
    }

    fn byte_get(&mut self) {
        self.with_popped(
            &[ValType::I32, ValType::I32, ValType::I64],
            |code, slots| {
                let [address, length, index] = [slots[0], slots[1], slots[2]];
                // Being inside the slice is also the tag of `Some`.
                code.op()
                    .local_get(index)
                    .local_get(length)
                    .i64_extend_i32_u()
                    .i64_lt_u()
                    .local_tee(length);
                code.op()
                    .local_get(length)
                    .if_(BlockType::Result(ValType::I32));
                code.op()
                    .local_get(address)
                    .local_get(index)
                    .i32_wrap_i64()
                    .i32_add();
                code.op().i32_load8_u(BYTE).else_().i32_const(0).end();
            },
        );
    }

    fn byte_range(&mut self) {
        self.with_popped(
            &[ValType::I32, ValType::I32, ValType::I64, ValType::I64],
            |code, slots| {
                let [address, length, start, end] = [slots[0], slots[1], slots[2], slots[3]];
                code.op().local_get(start).local_get(end).i64_gt_u();
                code.op()
                    .local_get(end)
                    .local_get(length)
                    .i64_extend_i32_u()
                    .i64_gt_u()
                    .i32_or();
                code.trap_if();
                code.op()
                    .local_get(address)
                    .local_get(start)
                    .i32_wrap_i64()
                    .i32_add();
                code.op()
                    .local_get(end)
                    .local_get(start)
                    .i64_sub()
                    .i32_wrap_i64();
            },
        );
    }
}
