//! The ways in which a run can end.

use serde::{Deserialize, Serialize};

use crate::hir::{ExprId, FuncId, LocalId};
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
    /// A failure that is the world's fault and not the program's, such as a missing file.
    World(Failure),
    /// Calling `function` would make more than 256 frames. The trace holds the calls, outermost first.
    TooDeep {
        function: FuncId,
        trace: Vec<(FuncId, ExprId)>,
    },
    /// A loop came back to these values in every variable that decides its path, and the run did not
    /// end. The trace holds the calls, and then the loop.
    Diverges {
        trace: Vec<(FuncId, ExprId)>,
        values: Vec<(LocalId, Value)>,
    },
    Capacity(Resource),
    /// The step budget ran out.
    Steps,
    Cancelled,
    /// The run needed input from outside, and the machine has no host or its host no answer.
    Io,
    /// The run entered a function that has a gap.
    Unsupported(FuncId),
}

/// What a run can have too much of, and end with no status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resource {
    /// A `Bytes` above 131,072 bytes.
    Bytes,
    /// A string above the interpreter's own limit, 16 MiB.
    Text,
    /// A list above 8192 items.
    List,
    /// A `stdout_write` or `stderr_write` above the limit on output.
    Output,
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
    /// A map's status has a version: 1 for `Map<string, i64>`, and 2 for all others.
    MapFull(u8),
    MapIndex(u8),
    MapCapacity(u8),
    MapOverflow(u8),
    OutputFull,
    InputTooLarge,
    NoSuchVariable,
    EnvironmentTooLarge,
    BadPath,
    NoSuchFile,
    FileExists,
    FileTooLarge,
    NotAFile,
    FileNotText,
    ProcessRequest,
}

impl Cause {
    pub fn status(self) -> (&'static str, u32) {
        const ARITHMETIC: &str = "semaprax.arithmetic.v1";
        const CONTRACT: &str = "semaprax.contract.v1";
        const FILESYSTEM: &str = "semaprax.filesystem.v1";
        let map = |version| {
            if version == 1 {
                "semaprax.map.v1"
            } else {
                "semaprax.map.v2"
            }
        };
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
            Self::MapFull(version) => (map(version), 1),
            Self::MapIndex(version) => (map(version), 2),
            Self::MapCapacity(version) => (map(version), 3),
            Self::MapOverflow(version) => (map(version), 4),
            Self::OutputFull => ("semaprax.command-output.v1", 1),
            Self::InputTooLarge => ("semaprax.command-input.v1", 4),
            Self::NoSuchVariable => ("semaprax.environment-input.v1", 1),
            Self::EnvironmentTooLarge => ("semaprax.environment-input.v1", 4),
            Self::BadPath => (FILESYSTEM, 1),
            Self::NoSuchFile => (FILESYSTEM, 2),
            Self::FileExists => (FILESYSTEM, 3),
            Self::FileTooLarge => (FILESYSTEM, 4),
            Self::NotAFile => (FILESYSTEM, 7),
            Self::FileNotText => ("semaprax.text.v1", 3),
            Self::ProcessRequest => ("semaprax.process.v1", 1),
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
            Self::VecCapacity => "the capacity is above what this vector can have",
            Self::NoSuchArgument => "there is no such argument",
            Self::MapFull(_) => "there is no room for another key",
            Self::MapIndex(_) => "the index is past the last key",
            Self::MapCapacity(_) => "the capacity is above 65,536",
            Self::MapOverflow(_) => "the sum overflows",
            Self::OutputFull => "the output passes its limit",
            Self::InputTooLarge => {
                "there are more than 16 arguments, or more than 65,536 bytes of arguments and standard input"
            }
            Self::NoSuchVariable => "there is no such environment variable",
            Self::EnvironmentTooLarge => {
                "the environment has more than 256 variables or 65,536 bytes"
            }
            Self::BadPath => "the path is not a plain relative one",
            Self::NoSuchFile => "there is no such file",
            Self::FileExists => "the file exists already",
            Self::FileTooLarge => "the size is above its limit",
            Self::NotAFile => "the path leads to the wrong kind of entry",
            Self::FileNotText => "the file is not UTF-8",
            Self::ProcessRequest => "a length or the time limit of the process is out of range",
        }
    }
}
