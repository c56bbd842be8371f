//! One model for each built-in: the checks that it makes, and what is true of its result.

mod buffer;
mod collection;
pub mod float;
mod map;
pub mod text;
mod vector;
mod world;

use semaprax_lang::hir::{Builtin, ExprId, ExprKind, Ty};
use semaprax_lang::interp::Cause;

pub use self::collection::{is_stateful, lay_out};
pub use self::map::text_of_rank;
pub use self::world::{Input, depends_on_world, reply, world_type};
use crate::ir::{Expr, Op, Type};
use crate::lower::Lowering;

pub const BYTES_CAPACITY: i128 = 131_072;
pub const SURROGATES: (i128, i128) = (0xD800, 0xDFFF);

/// The index that a model's own sequences and quantifiers bind. No operand of theirs may hold it.
const K: Expr = Expr::Index(0);

/// Emits the call at `at`, and gives its value. `None` if the call is malformed.
pub fn model(to: &mut Lowering<'_>, at: ExprId, builtin: Builtin, args: &[Expr]) -> Option<Expr> {
    use Builtin::*;
    let arg = |position: usize| args.get(position);
    let value = match builtin {
        I64FromU8 | I64FromI32 | UsizeFromU8 | CharFromU8 | StringFromStr | StringTake
        | StringAsStr | StrAsBytes | BytesAsSlice | ArrayAsSlice => return arg(0).cloned(),
        StringLen | StrLenBytes | ByteLen | VecLen => return Some(arg(0)?.length()),
        VecCapacity => return Some(arg(0)?.capacity()),
        StringIsEmpty | StrIsEmpty => return Some(arg(0)?.length().equals(0)),
        UsizeFromI64 | I64FromUsize | U8FromI64 => {
            return Some(to.fitted(at, Cause::ConvertRange, arg(0)?.clone()));
        }
        CharFromI64 => {
            let point = arg(0)?;
            let is_valid = point.within(0, i128::from(u32::from(char::MAX)))
                & !point.within(SURROGATES.0, SURROGATES.1);
            to.check(at, Cause::ConvertRange, is_valid);
            point.clone()
        }
        F64FromI64 => float::from_integer(arg(0)?),
        I64FromF64 => float::to_integer(to, at, arg(0)?),

        ByteGet | StrByteAt => option(arg(1)?.lt(arg(0)?.length()), arg(0)?.item(arg(1)?)),
        ByteRange => buffer::range(to, at, arg(0)?, arg(1)?, arg(2)?),
        ByteZeroPrefix => buffer::zero_prefix(to, arg(0)?),
        BytePrefixClass => buffer::prefix_class(to, args.try_into().ok()?),
        ByteReadLe => buffer::read_le(arg(0)?, arg(1)?, arg(2)?),
        BytesCopy => buffer::allocated(to, arg(0)?.clone()),
        BytesZeroed => buffer::zeroed(to, arg(0)?),
        BytesZeroedBounded => {
            to.check(at, Cause::BufferBound, arg(0)?.le(arg(1)?));
            buffer::zeroed(to, arg(0)?)
        }
        BytesSet | BytesSet5 => buffer::write(to, at, arg(0)?, arg(1)?, args.get(2..)?),
        BytesSet1Or5 | BytesSet1Or6Or48 => {
            buffer::write_selected(to, at, builtin, args.try_into().ok()?)
        }

        VecWithCapacity => vector::with_capacity(to, at, arg(0)?)?,
        VecOf => vector::of_items(to, at, args)?,
        VecGet | VecCloneAt | VecStrAt => return vector::get(to, at, arg(0)?, arg(1)?),
        VecField => vector::get(to, at, arg(0)?, arg(1)?)?.field(position(arg(2)?)?),
        VecSet | VecReplace => vector::set(to, at, arg(0)?, arg(1)?, arg(2)?),
        VecUpdateField => vector::update_field(to, at, args.try_into().ok()?)?,
        VecPush => vector::push(to, at, arg(0)?, arg(1)?),
        VecReserveExact | VecReserveOwned => vector::reserve(to, at, arg(0)?, arg(1)?)?,
        VecClear => resized(arg(0)?, 0.into()),
        VecSort | VecSortOwned | VecSortBy => vector::sorted(to, at, arg(0)?, &args[1..])?,
        VecUniqueBy => vector::is_unique(to, at, arg(0)?, position(arg(1)?)?)?,

        BoxNew | VecIntoIter => Op::Tuple.of([arg(0)?.clone()]),
        BoxGet | BoxIntoInner => arg(0)?.field(0),
        IterNext => return collection::next(to, at, arg(0)?),
        ListNil => to.type_of(at).zero(),
        ListCons => collection::cons(to, arg(0)?, arg(1)?),
        ListUncons => return collection::uncons(to, at, arg(0)?),
        UnknownResult => return Some(collection::unknown_result(to, at, args)),

        MapNew | SetNew => map::new(to, at, arg(0)?)?,
        MapLen | SetLen => return Some(arg(0)?.field(0).length()),
        MapKeyAt | SetKeyAt | MapValueAt => map::at_index(to, at, builtin, arg(0)?, arg(1)?)?,
        MapHas | SetHas | MapGetOr | MapSet | MapAdd | SetInsert | MapRemove | SetRemove => {
            return map::by_key(to, at, builtin, arg(0)?, arg(1)?, arg(2));
        }

        StringLenChars => text::count_characters(to, arg(0)?),
        StringStartsWith | StrStartsWith => text::occurs_at(arg(0)?, arg(1)?, &0.into()),
        StringContains | StrContains => text::find(to, arg(0)?, arg(1)?, &0.into()).ge(0),
        StringFind => {
            to.check(at, Cause::TextOffset, arg(2)?.within(0, arg(0)?.length()));
            text::find(to, arg(0)?, arg(1)?, arg(2)?)
        }
        StringCompare => {
            let (a, b) = text::ranks(to, arg(0)?, arg(1)?);
            sign(&a, &b)
        }
        StringByteAt => {
            let is_inside = arg(1)?.within(0, arg(0)?.length() - 1);
            to.check(at, Cause::TextOffset, is_inside);
            arg(0)?.item(arg(1)?)
        }
        StringConcat => text::concat(to, arg(0)?, arg(1)?),
        StringFormat => text::format(to, at, args)?,
        StringFromChar => text::of_char(arg(0)?),
        StringFromI64 | StringFromUsize => text::of_number(arg(0)?),
        StringFromUtf8 => text::from_utf8(to, at, arg(0)?),
        StringSlice => text::slice(to, at, arg(0)?, arg(1)?, arg(2)?),
        StringTrim => text::trim(to, arg(0)?),
        StringToI64 => text::to_number(to, arg(0)?),

        StdoutWrite | StderrWrite | StdoutAppend | StderrAppend => {
            world::write(to, at, builtin, arg(0)?)?
        }
        ArgsLen => Input::Argument.count(),
        ArgUtf8 => Input::Argument.read(to, at, arg(0)?),
        EnvLen => Input::Name.count(),
        EnvNameUtf8 => Input::Name.read(to, at, arg(0)?),
        EnvValueUtf8 => Input::Value.read(to, at, arg(0)?),
        StdinRead => Input::Standard.bytes(&0.into()),
        StdinStreamOpen | StdinStreamNext => world::next_chunk(to, at, arg(0)),
        StdinStreamEof => arg(0)?.field(0).length().equals(0),
        StdinStreamChunk => arg(0)?.field(0),
        FileReadText | FileRead | FileList | FileStat | FileWriteNew | FileWriteAtomic
        | FileCreateDir | FileRemove => world::on_file(to, at, builtin, args)?,
        ProcessRun => world::run_process(to, at, args.try_into().ok()?),
        NetRecv | HttpsGet | HttpsPost => world::ask(to, at, builtin, args, 0, args.last()?),
        NetSend => world::ask(to, at, builtin, args, 0, arg(1)?.length()),
        NetWait => world::ask(to, at, builtin, args, 0, 2),
        NetStreamStdout => world::stream_out(to, at, args)?,
        NetConnect | NetClose | NetTlsConnect | NetListen | NetCloseListener | NetAccept
        | NetTlsAccept => reply(to, builtin.name(), args, Ty::USIZE),
    };
    Some(to.bind(to.type_of(at), value))
}

/// The type of an argument of the call at `at`.
fn argument_type(to: &Lowering<'_>, at: ExprId, position: usize) -> Option<Ty> {
    match &to.function.expr(at).kind {
        ExprKind::Builtin(_, args) => Some(to.function.expr(*args.get(position)?).ty),
        _ => None,
    }
}

/// Of the field that a literal names.
fn position(literal: &Expr) -> Option<usize> {
    match *literal {
        Expr::Int(position) => position.try_into().ok(),
        _ => None,
    }
}

/// A number between these bounds, of which nothing else is known but that equal arguments give the same.
fn unknown<const N: usize>(name: &str, low: i128, high: i128, args: [&Expr; N]) -> Expr {
    Op::Unknown(name.into(), low, high).of(args.map(Expr::clone))
}

/// The same, of any type. Its sequences bind the indices after `depth`.
fn unknown_value(ty: &Type, name: &str, args: &[Expr], depth: u8) -> Expr {
    let number = |name: &str, range: semaprax_smt::Range| {
        let (low, high) = (range.low(), range.high());
        let (low, high) = (low.unwrap_or(i128::MIN), high.unwrap_or(i128::MAX));
        Op::Unknown(name.into(), low, high).of(args)
    };
    match (ty, ty.range()) {
        (_, Some(range)) => number(name, range),
        (Type::Aggregate(aggregate), _) => {
            let fields = aggregate.fields.iter().enumerate();
            let fields =
                fields.map(|(at, it)| unknown_value(&it.ty, &format!("{name}.{at}"), args, depth));
            Op::Tuple.of(fields.collect::<Vec<_>>())
        }
        (Type::Sequence(sequence), _) => {
            let capacity = match sequence.has_capacity {
                true => number(&format!("{name} capacity"), sequence.len),
                false => 0.into(),
            };
            let inner = [args, &[Expr::Index(depth + 1)]].concat();
            let item = unknown_value(&sequence.item, &format!("{name} item"), &inner, depth + 1);
            let len = number(&format!("{name} length"), sequence.len);
            Op::Sequence(depth + 1).of([len, capacity, item])
        }
        _ => Op::Unknown(format!("{name}?").into(), 0, 1)
            .of(args)
            .equals(1),
    }
}

/// Bytes of this length, with `item` at [`K`].
fn bytes(len: Expr, item: Expr) -> Expr {
    Op::Sequence(0).of([len, 0.into(), item])
}

fn resized(sequence: &Expr, len: Expr) -> Expr {
    Op::Resize.of([sequence.clone(), len, sequence.capacity()])
}

/// `body` holds at each [`K`] below `count`.
fn each(count: Expr, body: Expr) -> Expr {
    Op::Forall(0).of([0.into(), count, body])
}

fn option(is_present: Expr, value: Expr) -> Expr {
    Op::Tuple.of([is_present.select(1, 0), value])
}

/// Of `a - b`.
fn sign(a: &Expr, b: &Expr) -> Expr {
    a.lt(b).select(-1, b.lt(a).select(1, 0))
}

fn number(to: &mut Lowering<'_>, value: Expr) -> Expr {
    to.bind(Type::UNBOUNDED, value)
}

/// A number that orders the values of a scalar type, or texts, as sorts and maps do.
fn rank(ty: &Type, value: &Expr) -> Expr {
    match ty {
        Type::Bool => value.select(1, 0),
        Type::Sequence(_) => text::rank(value),
        _ => value.clone(),
    }
}
