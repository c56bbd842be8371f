//! The ways in which a run can end.

use serde::{Deserialize, Serialize};

use crate::hir::{ExprId, FuncId};
use crate::value::Value;

/// One call, with the function's own contract taken apart.
#[derive(Clone, Debug, PartialEq)]
pub enum Observation {
    /// This `requires` clause of the function itself was false: the input is not admitted.
    Rejected(usize),
    /// A `requires` clause or the body did not finish.
    Stopped(Stop),
    /// The body gave `value`. Each `ensures` clause was then evaluated, whatever the others gave.
    Returned {
        value: Value,
        ensures: Vec<Result<bool, Stop>>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stop {
    Failure(Failure),
    /// More than 256 frames, or a value or an output larger than its capacity.
    Depth,
    /// The step budget ran out.
    Steps,
    /// The run needed input from outside, and the machine has no host.
    Io,
    /// The run entered a function that has a gap, or an import.
    Unsupported(FuncId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Failure {
    pub cause: Cause,
    /// Outermost first. Every entry but the last is a call, or the literal, `with` or assigned value
    /// that ran a record invariant. The last is the operation that failed, or the false clause.
    pub trace: Vec<(FuncId, ExprId)>,
}

/// Why a run failed. Each cause has one status, a domain and a code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    AddOverflow,
    SubOverflow,
    MulOverflow,
    DivByZero,
    DivOverflow,
    RemByZero,
    RemOverflow,
    NegOverflow,
    Requires(usize),
    Invariant(usize),
    Ensures(usize),
    ConvertRange,
    ConvertNan,
    TextOffset,
    TextBoundary,
    RangeOrder,
    RangeEnd,
    BufferIndex,
    BufferBound,
    VecFull,
    VecIndex,
    VecCapacity,
    NoSuchArgument,
}

impl Cause {
    pub fn status(self) -> (&'static str, u32) {
        const ARITHMETIC: &str = "semaprax.arithmetic.v1";
        const CONTRACT: &str = "semaprax.contract.v1";
        match self {
            Self::AddOverflow => (ARITHMETIC, 1),
            Self::SubOverflow => (ARITHMETIC, 2),
            Self::MulOverflow => (ARITHMETIC, 3),
            Self::DivByZero => (ARITHMETIC, 4),
            Self::DivOverflow => (ARITHMETIC, 5),
            Self::RemByZero => (ARITHMETIC, 6),
            Self::RemOverflow => (ARITHMETIC, 7),
            Self::NegOverflow => (ARITHMETIC, 8),
            Self::Requires(_) | Self::Invariant(_) => (CONTRACT, 1),
            Self::Ensures(_) => (CONTRACT, 2),
            Self::ConvertRange => ("semaprax.convert.v1", 1),
            Self::ConvertNan => ("semaprax.convert.v1", 2),
            Self::TextOffset => ("semaprax.text.v1", 1),
            Self::TextBoundary => ("semaprax.text.v1", 2),
            Self::RangeOrder => ("semaprax.byte-range.v1", 1),
            Self::RangeEnd => ("semaprax.byte-range.v1", 2),
            Self::BufferIndex => ("semaprax.byte-buffer.v1", 1),
            Self::BufferBound => ("semaprax.byte-buffer.v1", 2),
            Self::VecFull => ("semaprax.vec.v1", 1),
            Self::VecIndex => ("semaprax.vec.v1", 2),
            Self::VecCapacity => ("semaprax.vec.v1", 3),
            Self::NoSuchArgument => ("semaprax.command-input.v1", 1),
        }
    }

    /// What went wrong, as a clause that can follow a colon.
    pub fn describe(self) -> &'static str {
        match self {
            Self::AddOverflow => "`+` overflows",
            Self::SubOverflow => "`-` overflows",
            Self::MulOverflow => "`*` overflows",
            Self::DivByZero => "division by zero",
            Self::DivOverflow => "`/` overflows",
            Self::RemByZero => "remainder by zero",
            Self::RemOverflow => "`%` overflows",
            Self::NegOverflow => "negation overflows",
            Self::Requires(_) => "a `requires` clause is false",
            Self::Invariant(_) => "a record invariant is false",
            Self::Ensures(_) => "an `ensures` clause is false",
            Self::ConvertRange => "the value cannot be converted",
            Self::ConvertNan => "NaN cannot be converted",
            Self::TextOffset => "the offset is outside the text",
            Self::TextBoundary => "the offset splits a character",
            Self::RangeOrder => "the range starts after its end",
            Self::RangeEnd => "the range ends past the slice",
            Self::BufferIndex => "the index is outside the buffer",
            Self::BufferBound => "the size is above its bound",
            Self::VecFull => "the vector is full",
            Self::VecIndex => "the index is outside the vector",
            Self::VecCapacity => "the capacity is above 8192",
            Self::NoSuchArgument => "there is no such argument",
        }
    }
}
