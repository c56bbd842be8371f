//! A function as instructions for a register machine. Its locals are its first registers.

use std::sync::OnceLock;

use super::Cause;
use super::slice::Slice;
use crate::hir::{BinaryOp, Builtin, ExprId, FuncId, IntTy};
use crate::value::Value;

/// The functions of one program that have been run, on any thread. A copy has none, as the program may then be changed.
#[derive(Default)]
pub(crate) struct CodeCache(OnceLock<Box<[OnceLock<Box<Code>>]>>);

impl CodeCache {
    #[inline]
    pub(super) fn slot(&self, id: FuncId, functions: usize) -> Option<&OnceLock<Box<Code>>> {
        let empty = || (0..functions).map(|_| OnceLock::new()).collect();
        self.0.get_or_init(empty).get(id.index())
    }
}

impl Clone for CodeCache {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl std::fmt::Debug for CodeCache {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("CodeCache")
    }
}

pub(super) struct Code {
    pub id: FuncId,
    /// The `requires` clauses, the body and the `ensures` clauses, in that order.
    pub ops: Vec<Op>,
    /// Beside `ops`: the expression that is blamed if one stops the run.
    pub sites: Vec<ExprId>,
    pub constants: Vec<Value>,
    pub registers: usize,
    /// Those that may hold memory, which a return must let go of.
    pub holders: Vec<Reg>,
    /// Where each part begins.
    pub requires: Vec<Label>,
    pub body: Label,
    pub ensures: Vec<Label>,
    /// By ordinal, from 1.
    pub slices: Vec<OnceLock<Option<Slice>>>,
}

pub(super) type Reg = u32;
/// Indexes [`Code::ops`].
pub(super) type Label = u32;

/// A register, or one of the constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Arg(pub u32);

impl Arg {
    const CONSTANT: u32 = 1 << 31;

    pub fn constant(index: usize) -> Self {
        Self(index as u32 | Self::CONSTANT)
    }

    pub fn register(self) -> Option<Reg> {
        (self.0 < Self::CONSTANT).then_some(self.0)
    }

    #[inline(always)]
    pub fn of<'v>(self, registers: &'v [Value], constants: &'v [Value]) -> &'v Value {
        match self.register() {
            Some(register) => &registers[register as usize],
            None => &constants[(self.0 - Self::CONSTANT) as usize],
        }
    }
}

/// The register that is written comes first. One that is named as a source by `Reg` is emptied.
#[derive(Clone, Copy)]
pub(super) enum Op {
    Copy(Reg, Arg),
    Move(Reg, Reg),
    Clear(Reg),
    Add(IntTy, Reg, Arg, Arg),
    Sub(IntTy, Reg, Arg, Arg),
    /// Any other arithmetic on integers.
    Integer(BinaryOp, IntTy, Reg, Arg, Arg),
    Float(BinaryOp, Reg, Arg, Arg),
    Negate(Reg, Arg),
    Field(Reg, Arg, u32),
    SetField(Reg, u32, Reg),
    /// The case, and the first and the count of its fields.
    Construct(Reg, u32, Reg, u32),
    /// Keeps this many fields.
    Truncate(Reg, u32),
    Length(Reg, Arg),
    /// Of a vector.
    Item(Reg, Arg, Arg),
    /// The byte, or `Unit` past the end.
    Byte(Reg, Arg, Arg),
    /// With the first and the count of its arguments.
    Builtin(Builtin, Reg, Reg, u32),
    Import(FuncId, Reg),

    Jump(Label),
    /// Each test jumps when its outcome is the `bool`.
    JumpIf(Arg, bool, Label),
    Compare(BinaryOp, Arg, Arg, bool, Label),
    IsEqual(Arg, Arg, bool, Label),
    IsCase(Arg, u32, bool, Label),
    /// Counts a pass in the register, which starts at -1. The loop is the site.
    Head(Reg),
    /// Reads the item of the sequence at the count, or jumps.
    Next(Reg, Arg, Arg, Label),

    /// The arguments begin at the second register, where the callee's frame will.
    Call(FuncId, Reg, Reg),
    /// Runs a record's invariant on its fields, in a frame that begins at the register.
    Invariant(FuncId, Arg, Reg),
    /// A clause is false, or true. Either ends the part that the outermost frame was asked to run.
    Violated(Cause),
    Held,
    /// The body has put its value in `result`. This too ends a part.
    Finished,
    Return,
    Unreachable,
}

impl Op {
    pub fn target(&mut self) -> Option<&mut Label> {
        match self {
            Self::Jump(to)
            | Self::JumpIf(.., to)
            | Self::Compare(.., to)
            | Self::IsEqual(.., to)
            | Self::IsCase(.., to)
            | Self::Next(.., to) => Some(to),
            _ => None,
        }
    }
}
