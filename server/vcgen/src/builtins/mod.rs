//! One model for each built-in: the checks that it makes, and what is true of its result.

pub mod float;
mod sequence;
pub mod text;
mod world;

use semaprax_lang::hir::{Builtin, ExprId};
use semaprax_lang::interp::Cause;

pub use self::world::{depends_on_world, world_type};
use crate::ir::{Expr, Op, Type};
use crate::lower::Lowering;

pub const BYTES_CAPACITY: i128 = 131_072;
pub const SURROGATES: (i128, i128) = (0xD800, 0xDFFF);

/// The index that a model's own sequences and quantifiers bind.
const K: Expr = Expr::Index(0);

/// Emits the call at `at`, and gives its value. `None` if it has no model.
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
        ByteRange => sequence::byte_range(to, at, arg(0)?, arg(1)?, arg(2)?),
        BytesCopy => sequence::allocated(to, arg(0)?.clone()),
        BytesZeroed => sequence::zeroed(to, arg(0)?),
        BytesZeroedBounded => {
            to.check(at, Cause::BufferBound, arg(0)?.le(arg(1)?));
            sequence::zeroed(to, arg(0)?)
        }
        BytesSet | BytesSet5 => sequence::write_bytes(to, at, arg(0)?, arg(1)?, args.get(2..)?),

        VecWithCapacity => sequence::with_capacity(to, at, arg(0)?)?,
        VecOf => sequence::of_items(to, at, args)?,
        VecGet => return Some(sequence::get(to, at, arg(0)?, arg(1)?)),
        VecSet => sequence::set(to, at, arg(0)?, arg(1)?, arg(2)?),
        VecPush => sequence::push(to, at, arg(0)?, arg(1)?),
        VecReserveExact => sequence::reserve(to, at, arg(0)?, arg(1)?)?,
        VecClear => Op::Resize.of([arg(0)?.clone(), 0.into(), arg(0)?.capacity()]),
        VecSort => sequence::sorted(to, at, arg(0)?)?,

        StringLenChars => text::count_characters(to, arg(0)?),
        StringStartsWith | StrStartsWith => text::occurs_at(arg(0)?, arg(1)?, &0.into()),
        StringContains | StrContains => text::find(to, arg(0)?, arg(1)?, &0.into()).ge(0),
        StringFind => {
            to.check(at, Cause::TextOffset, arg(2)?.within(0, arg(0)?.length()));
            text::find(to, arg(0)?, arg(1)?, arg(2)?)
        }
        StringCompare => text::order(to, arg(0)?, arg(1)?),
        StringByteAt => {
            to.check(
                at,
                Cause::TextOffset,
                arg(1)?.within(0, arg(0)?.length() - 1),
            );
            arg(0)?.item(arg(1)?)
        }
        StringConcat => text::concat(to, arg(0)?, arg(1)?),
        StringFromChar => text::of_char(arg(0)?),
        StringFromI64 | StringFromUsize => text::of_number(to, arg(0)?),
        StringFromUtf8 => text::from_utf8(to, at, arg(0)?),
        StringSlice => text::slice(to, at, arg(0)?, arg(1)?, arg(2)?),
        StringTrim => text::trim(to, arg(0)?),
        StringToI64 => text::to_number(to, arg(0)?),

        StdoutWrite | StderrWrite => world::output(to, None, arg(0)?)?,
        StdoutAppend | StderrAppend => world::output(to, Some(at), arg(0)?)?,
        ArgsLen => world::argument_count(),
        ArgUtf8 => world::argument(to, at, arg(0)?),
        StdinRead => world::standard_input(to, at),
        _ => return None,
    };
    Some(to.bind(to.type_of(at), value))
}

/// A number between these bounds, of which nothing else is known but that equal arguments give the same.
fn unknown<const N: usize>(name: &str, low: i128, high: i128, args: [&Expr; N]) -> Expr {
    Op::Unknown(name.into(), low, high).of(args.map(Expr::clone))
}

fn unknown_truth<const N: usize>(name: &str, args: [&Expr; N]) -> Expr {
    unknown(name, 0, 1, args).equals(1)
}

/// Bytes of this length, with `item` at [`K`].
fn bytes(len: Expr, item: Expr) -> Expr {
    Op::Sequence(0).of([len, 0.into(), item])
}

/// `body` holds at each [`K`] below `count`.
fn each(count: Expr, body: Expr) -> Expr {
    Op::Forall(0).of([0.into(), count, body])
}

fn option(is_present: Expr, value: Expr) -> Expr {
    Op::Tuple.of([is_present.select(1, 0), value])
}

fn number(to: &mut Lowering<'_>, value: Expr) -> Expr {
    to.bind(Type::UNBOUNDED, value)
}
