//! Operators and conversions, with the guards that make them trap where the language fails.

use wasm_encoder::{Instruction, ValType};

use super::code::Code;
use super::{Emitted, NoArtifact};
use crate::hir::{BinaryOp, Builtin, ExprId, IntTy, Scalar, Ty, UnaryOp};

impl Code<'_, '_> {
    pub fn unary(&mut self, op: UnaryOp, operand: ExprId) -> Emitted {
        if let (UnaryOp::Neg, Ty::Scalar(Scalar::Int(int))) = (op, self.ty(operand)) {
            self.op().i64_const(0);
            self.widened(operand, int)?;
            self.integer(BinaryOp::Sub, int);
            return Ok(());
        }
        self.expr(operand)?;
        match self.ty(operand) {
            Ty::Scalar(Scalar::F32) => self.op().f32_neg(),
            Ty::Scalar(Scalar::F64) => self.op().f64_neg(),
            _ => self.op().i32_eqz(),
        };
        Ok(())
    }

    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> Emitted {
        match (op, self.ty(left)) {
            (BinaryOp::And | BinaryOp::Or, _) => {
                self.expr(left)?;
                if op == BinaryOp::Or {
                    self.op().i32_eqz();
                }
                self.open_if(Ty::BOOL)?;
                self.expr(right)?;
                self.op().else_().i32_const((op == BinaryOp::Or).into());
                self.close();
            }
            (_, Ty::Scalar(Scalar::Int(int))) => {
                self.widened(left, int)?;
                self.widened(right, int)?;
                self.integer(op, int);
            }
            (_, ty) => {
                self.expr(left)?;
                self.expr(right)?;
                self.instruction(&unguarded(op, ty));
            }
        }
        Ok(())
    }

    /// Pushes an integer as an `i64`.
    fn widened(&mut self, id: ExprId, int: IntTy) -> Emitted {
        self.expr(id)?;
        if is_narrow(int) {
            self.op().i64_extend_i32_s();
        }
        Ok(())
    }

    /// Takes two widened operands. Wasm itself traps on a zero divisor, and on `i64::MIN / -1`.
    fn integer(&mut self, op: BinaryOp, int: IntTy) {
        let instruction = unguarded(op, Ty::Scalar(Scalar::Int(int)));
        if !matches!(
            op,
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem
        ) {
            return self.instruction(&instruction);
        }
        self.with_scratch(&[ValType::I64; 3], |code, slots| {
            let [a, b, result] = [slots[0], slots[1], slots[2]];
            code.set(&[a, b]);
            code.get(&[a, b]);
            code.instruction(&instruction);
            code.op().local_set(result);
            if code.push_overflow(op, int, [a, b, result]) {
                code.trap_if();
            }
            code.op().local_get(result);
            if is_narrow(int) {
                code.op().i32_wrap_i64();
            }
        });
    }

    /// Pushes whether the operation fails, and says whether it can.
    fn push_overflow(&mut self, op: BinaryOp, int: IntTy, [a, b, result]: [u32; 3]) -> bool {
        use BinaryOp::{Add, Div, Mul, Rem, Sub};
        let (min, max) = (int.min() as i64, int.max() as i64);
        let mut code = self.op();
        match (op, int) {
            (Div | Rem, IntTy::U8 | IntTy::Usize) | (Div, IntTy::I64) => return false,
            (Rem, _) => code
                .local_get(a)
                .i64_const(min)
                .i64_eq()
                .local_get(b)
                .i64_const(-1)
                .i64_eq()
                .i32_and(),
            // The exact result fits an `i64`.
            (_, IntTy::I32 | IntTy::U8) => code
                .local_get(result)
                .i64_const(min)
                .i64_sub()
                .i64_const(max - min)
                .i64_gt_u(),
            (Add, IntTy::Usize) => code.local_get(result).local_get(a).i64_lt_u(),
            (Sub, IntTy::Usize) => code.local_get(a).local_get(b).i64_lt_u(),
            // The result moved away from `a` in the wrong direction.
            (Add, IntTy::I64) => code
                .local_get(result)
                .local_get(a)
                .i64_lt_s()
                .local_get(b)
                .i64_const(0)
                .i64_lt_s()
                .i32_ne(),
            (Sub, IntTy::I64) => code
                .local_get(result)
                .local_get(a)
                .i64_gt_s()
                .local_get(b)
                .i64_const(0)
                .i64_lt_s()
                .i32_ne(),
            // Dividing undoes only a product that did not wrap. It traps only after `-1 * MIN`.
            (Mul, _) => {
                code.local_get(a)
                    .i64_eqz()
                    .if_(wasm_encoder::BlockType::Result(ValType::I32))
                    .i32_const(0)
                    .else_();
                code.local_get(result).local_get(a);
                let quotient = if int == IntTy::Usize {
                    code.i64_div_u()
                } else {
                    code.i64_div_s()
                };
                quotient.local_get(b).i64_ne().end()
            }
            _ => return false,
        };
        true
    }

    /// Takes the argument from the stack.
    pub fn convert(&mut self, builtin: Builtin) -> Emitted {
        match builtin {
            Builtin::I64FromU8 | Builtin::I64FromI32 | Builtin::UsizeFromU8 => {
                self.instruction(&Instruction::I64ExtendI32S)
            }
            Builtin::UsizeFromI64 | Builtin::I64FromUsize => self.require_at_most(i64::MAX),
            Builtin::U8FromI64 => {
                self.require_at_most(u8::MAX.into());
                self.op().i32_wrap_i64();
            }
            Builtin::CharFromI64 => {
                self.require_at_most(char::MAX as i64);
                self.op().i32_wrap_i64();
                self.with_popped(&[ValType::I32], |code, slots| {
                    code.require_char(slots[0]);
                    code.get(slots);
                });
            }
            Builtin::CharFromU8 => {}
            Builtin::F64FromI64 => self.instruction(&Instruction::F64ConvertI64S),
            Builtin::I64FromF64 => self.instruction(&Instruction::I64TruncF64S),
            _ => {
                return Err(NoArtifact::needs(
                    self.function,
                    format!("`{}`", builtin.name()),
                ));
            }
        }
        Ok(())
    }

    /// Traps unless the `i64` on the stack, which stays there, is in `0..=limit`.
    fn require_at_most(&mut self, limit: i64) {
        self.with_scratch(&[ValType::I64], |code, slots| {
            code.op()
                .local_tee(slots[0])
                .local_get(slots[0])
                .i64_const(limit)
                .i64_gt_u();
            code.trap_if();
        });
    }

    pub fn require_char(&mut self, slot: u32) {
        const SURROGATES: std::ops::Range<i32> = 0xd800..0xe000;
        self.op()
            .local_get(slot)
            .i32_const(char::MAX as i32)
            .i32_gt_u();
        self.op()
            .local_get(slot)
            .i32_const(SURROGATES.start)
            .i32_sub()
            .i32_const(SURROGATES.len() as i32)
            .i32_lt_u()
            .i32_or();
        self.trap_if();
    }
}

fn is_narrow(int: IntTy) -> bool {
    matches!(int, IntTy::I32 | IntTy::U8)
}

/// Integers come widened. Any other type but a float is one `i32`, which is only compared.
fn unguarded(op: BinaryOp, ty: Ty) -> Instruction<'static> {
    use Instruction as I;
    let [signed, unsigned, single, double, other] = match op {
        BinaryOp::Add => [I::I64Add, I::I64Add, I::F32Add, I::F64Add, I::Unreachable],
        BinaryOp::Sub => [I::I64Sub, I::I64Sub, I::F32Sub, I::F64Sub, I::Unreachable],
        BinaryOp::Mul => [I::I64Mul, I::I64Mul, I::F32Mul, I::F64Mul, I::Unreachable],
        BinaryOp::Div => [I::I64DivS, I::I64DivU, I::F32Div, I::F64Div, I::Unreachable],
        BinaryOp::Rem => [
            I::I64RemS,
            I::I64RemU,
            I::Unreachable,
            I::Unreachable,
            I::Unreachable,
        ],
        BinaryOp::Lt => [I::I64LtS, I::I64LtU, I::F32Lt, I::F64Lt, I::I32LtU],
        BinaryOp::Le => [I::I64LeS, I::I64LeU, I::F32Le, I::F64Le, I::I32LeU],
        BinaryOp::Gt => [I::I64GtS, I::I64GtU, I::F32Gt, I::F64Gt, I::I32GtU],
        BinaryOp::Ge => [I::I64GeS, I::I64GeU, I::F32Ge, I::F64Ge, I::I32GeU],
        BinaryOp::Eq => [I::I64Eq, I::I64Eq, I::F32Eq, I::F64Eq, I::I32Eq],
        BinaryOp::Ne => [I::I64Ne, I::I64Ne, I::F32Ne, I::F64Ne, I::I32Ne],
        BinaryOp::And | BinaryOp::Or => return I::Unreachable,
    };
    match ty {
        Ty::USIZE => unsigned,
        Ty::Scalar(Scalar::Int(_)) => signed,
        Ty::Scalar(Scalar::F32) => single,
        Ty::Scalar(Scalar::F64) => double,
        _ => other,
    }
}
