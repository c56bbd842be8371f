//! Branches, patterns, loops and `?`.

use wasm_encoder::ValType;

use super::Emitted;
use super::code::{BYTE, Code, Label};
use crate::hir::{Arm, ExprId, Loop, LoopHead, Pattern, Ty};

impl Code<'_, '_> {
    pub fn conditional(
        &mut self,
        ty: Ty,
        condition: ExprId,
        then: ExprId,
        otherwise: Option<ExprId>,
    ) -> Emitted {
        let branch = if ty == Ty::Unit {
            Self::discard
        } else {
            Self::expr
        };
        self.expr(condition)?;
        self.open_if(ty)?;
        branch(self, then)?;
        if let Some(otherwise) = otherwise {
            self.op().else_();
            branch(self, otherwise)?;
        }
        self.close();
        Ok(())
    }

    pub fn matching(&mut self, ty: Ty, scrutinee: ExprId, arms: &[Arm]) -> Emitted {
        self.expr(scrutinee)?;
        let matched = self.ty(scrutinee);
        let layout = self.layout(matched)?;
        self.with_popped(&layout.slots, |code, slots| {
            let done = code.open_block(ty)?;
            for arm in arms {
                let next = code.open_block(Ty::Unit)?;
                code.pattern(&arm.pattern, matched, slots, next)?;
                if let Some(guard) = arm.guard {
                    code.expr(guard)?;
                    code.jump_unless(next);
                }
                code.expr(arm.body)?;
                code.jump(done);
                code.close();
            }
            code.op().unreachable();
            code.close();
            Ok(())
        })
    }

    /// Binds the pattern's names, or jumps to `unfit`.
    fn pattern(&mut self, pattern: &Pattern, ty: Ty, slots: &[u32], unfit: Label) -> Emitted {
        let layout = self.layout(ty)?;
        match (pattern, ty) {
            (Pattern::Bind(local), _) => {
                let bound = self.local(*local)?;
                self.get(slots);
                self.set(&bound);
            }
            (Pattern::Literal(literal), _) => {
                self.get(slots);
                self.literal(literal, layout.slots[0]);
                match layout.slots[0] {
                    ValType::I64 => self.op().i64_eq(),
                    _ => self.op().i32_eq(),
                };
                self.jump_unless(unfit);
            }
            (&Pattern::Case(case, ref patterns), Ty::Adt(adt)) => {
                if layout.has_tag {
                    self.op()
                        .local_get(slots[0])
                        .i32_const(case as i32)
                        .i32_eq();
                    self.jump_unless(unfit);
                }
                let fields = self.emitter.program.adt(adt).cases[case as usize]
                    .fields
                    .iter()
                    .zip(&layout.fields[case as usize]);
                for (pattern, (field, range)) in patterns.iter().zip(fields) {
                    self.pattern(pattern, field.ty, &slots[range.clone()], unfit)?;
                }
            }
            (Pattern::Or(alternatives), _) => {
                let fits = self.open_block(Ty::Unit)?;
                for alternative in alternatives {
                    let next = self.open_block(Ty::Unit)?;
                    self.pattern(alternative, ty, slots, next)?;
                    self.jump(fits);
                    self.close();
                }
                self.jump(unfit);
                self.close();
            }
            (Pattern::Wildcard | Pattern::Case(..), _) => {}
        }
        Ok(())
    }

    pub fn propagate(&mut self, operand: ExprId) -> Emitted {
        self.expr(operand)?;
        let (layout, returned) = (
            self.layout(self.ty(operand))?,
            self.layout(self.function.return_ty)?,
        );
        // `None` comes before `Some`, but `Err` after `Ok`.
        let (leaving, staying) = if layout.fields[0].is_empty() {
            (0, 1)
        } else {
            (1, 0)
        };
        let error = layout.fields[leaving].first().cloned().unwrap_or_default();
        self.with_popped(&layout.slots, |code, slots| {
            code.op()
                .local_get(slots[0])
                .i32_const(leaving as i32)
                .i32_eq();
            code.open_if(Ty::Unit)?;
            code.op().i32_const(leaving as i32);
            code.zeros(&returned.slots[1..returned.slots.len() - error.len()]);
            code.get(&slots[error]);
            code.jump(code.exit);
            code.close();
            code.get(&slots[layout.fields[staying][0].clone()]);
            Ok(())
        })
    }

    pub fn the_loop(&mut self, the_loop: &Loop) -> Emitted {
        match the_loop.head {
            LoopHead::While(condition) => self.repeat(the_loop.body, |code, done| {
                code.expr(condition)?;
                code.jump_unless(done);
                Ok(())
            }),
            // Only a slice has a layout, and it shrinks from the front as it is visited.
            LoopHead::For { item, sequence, .. } => {
                self.expr(sequence)?;
                let item = self.local(item)?;
                self.with_popped(&[ValType::I32; 2], |code, rest| {
                    code.repeat(the_loop.body, |code, done| {
                        code.op().local_get(rest[1]);
                        code.jump_unless(done);
                        code.op()
                            .local_get(rest[0])
                            .i32_load8_u(BYTE)
                            .local_set(item[0]);
                        code.op()
                            .local_get(rest[0])
                            .i32_const(1)
                            .i32_add()
                            .local_set(rest[0]);
                        code.op()
                            .local_get(rest[1])
                            .i32_const(1)
                            .i32_sub()
                            .local_set(rest[1]);
                        Ok(())
                    })
                })
            }
        }
    }

    fn repeat(&mut self, body: ExprId, head: impl FnOnce(&mut Self, Label) -> Emitted) -> Emitted {
        let (done, again) = (self.open_block(Ty::Unit)?, self.open_loop());
        head(self, done)?;
        self.loops.push((done, again));
        self.discard(body)?;
        self.loops.pop();
        self.jump(again);
        self.close();
        self.close();
        Ok(())
    }
}
