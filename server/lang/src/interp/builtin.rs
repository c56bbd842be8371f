//! Calls of compiler-owned functions, and the conversions among them.

use std::sync::Arc;

use super::{Cause, Machine, Resource, Stop};
use crate::hir::{Builtin, Expr, ExprKind, Function, Ty};
use crate::value::Value;

/// Why an instruction gave no value. The trace is added later.
pub(super) enum Fault {
    Fails(Cause),
    /// Through no fault of the program.
    World(Cause),
    Stop(Box<Stop>),
    /// A value was not of its type, which only an ill-typed argument can bring about.
    IllTyped,
}

pub(super) type Applied = Result<Value, Fault>;

impl Machine<'_> {
    pub(super) fn apply(
        &mut self,
        builtin: Builtin,
        args: &mut [Value],
        function: &Function,
        site: &Expr,
    ) -> Applied {
        let result = site.ty;
        let first = || match &site.kind {
            ExprKind::Builtin(_, args) => args.first().map_or(Ty::Unit, |&it| function.expr(it).ty),
            _ => Ty::Unit,
        };
        use Builtin::*;
        match builtin {
            I64FromU8 | I64FromI32 | UsizeFromU8 | UsizeFromI64 | I64FromUsize | U8FromI64
            | CharFromU8 | CharFromI64 | F64FromI64 | I64FromF64 => convert(builtin, args),
            StringLen | StrLenBytes | StringLenChars | StringIsEmpty | StrIsEmpty
            | StringStartsWith | StringContains | StrStartsWith | StrContains | StringCompare
            | StringFind | StringByteAt | StrByteAt | StringToI64 => self.query_text(builtin, args),
            StringConcat | StringFormat | StringFromChar | StringFromI64 | StringFromUsize
            | StringFromStr | StringTake | StringFromUtf8 | StringSlice | StringTrim
            | StringAsStr => self.make_text(builtin, args),
            StrAsBytes | BytesAsSlice | ArrayAsSlice | ByteLen | ByteGet | ByteRange
            | ByteZeroPrefix | BytePrefixClass | ByteReadLe | BytesCopy | BytesZeroed
            | BytesZeroedBounded | BytesSet | BytesSet5 | BytesSet1Or5 | BytesSet1Or6Or48 => {
                self.on_bytes(builtin, args)
            }
            VecWithCapacity | VecOf | VecLen | VecCapacity | VecGet | VecCloneAt | VecStrAt
            | VecField | VecUniqueBy => self.query_vec(builtin, args, result),
            VecPush | VecSet | VecReplace | VecUpdateField | VecReserveExact | VecReserveOwned
            | VecClear | VecSort | VecSortOwned | VecSortBy => {
                self.update_vec(builtin, args, result)
            }
            VecIntoIter | IterNext | BoxNew | BoxGet | BoxIntoInner | ListNil | ListCons
            | ListUncons => self.on_wrapper(builtin, args),
            MapNew | SetNew => self.on_map(builtin, args, result),
            MapSet | MapAdd | MapRemove | MapGetOr | MapHas | MapLen | MapKeyAt | MapValueAt
            | SetInsert | SetRemove | SetHas | SetLen | SetKeyAt => {
                self.on_map(builtin, args, first())
            }
            UnknownResult => args.first_mut().map(take).ok_or(Fault::IllTyped),
            StdoutWrite | StdoutAppend | StderrWrite | StderrAppend => self.write(builtin, args),
            ArgsLen | ArgUtf8 | StdinRead | EnvLen | EnvNameUtf8 | EnvValueUtf8 => {
                self.read_input(builtin, args)
            }
            StdinStreamOpen | StdinStreamNext | StdinStreamEof | StdinStreamChunk => {
                self.stream(builtin, args)
            }
            FileReadText | FileRead | FileList | FileStat | FileWriteNew | FileWriteAtomic
            | FileCreateDir | FileRemove => self.on_files(builtin, args, result),
            ProcessRun | NetConnect | NetClose | NetSend | NetRecv | NetWait | NetStreamStdout
            | NetTlsConnect | NetListen | NetCloseListener | NetAccept | NetTlsAccept
            | HttpsGet | HttpsPost => self.ask(builtin, args, result),
        }
    }

    /// The byte at `index`, as an `Option<u8>`.
    pub(super) fn byte_option(&mut self, bytes: &[u8], index: i128) -> Value {
        let byte = usize::try_from(index)
            .ok()
            .and_then(|index| bytes.get(index));
        let slot = byte.map_or(0, |&byte| usize::from(byte) + 1);
        if self.byte_options.len() <= slot {
            self.byte_options.resize(slot + 1, None);
        }
        self.byte_options[slot]
            .get_or_insert_with(|| option(byte.map(|&byte| byte.into())))
            .clone()
    }
}

fn convert(builtin: Builtin, args: &[Value]) -> Applied {
    /// 2^63, which is exact as a float.
    const I64_END: f64 = 9_223_372_036_854_775_808.0;
    let converted = match (builtin, args) {
        (Builtin::I64FromF64, &[Value::F64(value)]) if value.is_nan() => {
            return Err(Cause::ConvertNan.into());
        }
        (Builtin::I64FromF64, &[Value::F64(value)]) => (-I64_END..I64_END)
            .contains(&value)
            .then(|| Value::Int((value as i64).into())),
        (Builtin::F64FromI64, &[Value::Int(value)]) => Some(Value::F64(value as i64 as f64)),
        (Builtin::CharFromU8 | Builtin::CharFromI64, &[Value::Int(value)]) => u32::try_from(value)
            .ok()
            .and_then(char::from_u32)
            .map(Value::Char),
        (Builtin::U8FromI64, &[Value::Int(value)]) => {
            u8::try_from(value).is_ok().then_some(Value::Int(value))
        }
        (Builtin::UsizeFromU8 | Builtin::UsizeFromI64, &[Value::Int(value)]) => {
            u64::try_from(value).is_ok().then_some(Value::Int(value))
        }
        (
            Builtin::I64FromU8 | Builtin::I64FromI32 | Builtin::I64FromUsize,
            &[Value::Int(value)],
        ) => i64::try_from(value).is_ok().then_some(Value::Int(value)),
        _ => return Err(Fault::IllTyped),
    };
    converted.ok_or(Cause::ConvertRange.into())
}

pub(super) fn option(value: Option<i128>) -> Value {
    Value::Adt {
        case: value.is_some().into(),
        fields: Arc::new(value.map(Value::Int).into_iter().collect()),
    }
}

pub(super) fn record(fields: Vec<Value>) -> Value {
    Value::Adt {
        case: 0,
        fields: Arc::new(fields),
    }
}

pub(super) fn take(value: &mut Value) -> Value {
    std::mem::replace(value, Value::Unit)
}

pub(super) fn length(length: usize) -> Value {
    Value::Int(length as i128)
}

/// `number` as an index, if it lies in `0..end`.
pub(super) fn below(number: i128, end: usize, cause: Cause) -> Result<usize, Fault> {
    usize::try_from(number)
        .ok()
        .filter(|&index| index < end)
        .ok_or(Fault::Fails(cause))
}

/// Running out of room is a capacity outcome, never a failure.
pub(super) fn within_capacity(size: usize, capacity: usize, of: Resource) -> Result<(), Fault> {
    if size > capacity {
        Err(Stop::Capacity(of).into())
    } else {
        Ok(())
    }
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self::Fails(cause)
    }
}

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stop(Box::new(stop))
    }
}
