//! The compiler-owned functions on numbers, bytes, vectors and the outside world.

use semaprax_lang::hir::{Builtin, ExprId, IntTy, Scalar, Ty};
use semaprax_lang::interp::Cause;

use super::content::Content;
use super::store::item_range;
use super::{Encoder, Flow, Frame, ILL_TYPED, Origin, Seq, Sym};
use crate::limits::{BYTES_CAPACITY, SURROGATES, VEC_CAPACITY};
use crate::term::Term;

const MOST_ARGUMENTS: i128 = 16;
const LONGEST_SORTED: i128 = 12;
const LONGEST_INPUT: i128 = 65_536;

/// The arguments of one call of a built-in.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    pub site: ExprId,
    pub builtin: Builtin,
    pub values: &'a [Sym],
}

impl Args<'_> {
    pub fn int(self, index: usize) -> Flow<Term> {
        self.values
            .get(index)
            .and_then(Sym::as_scalar)
            .ok_or(ILL_TYPED)
    }

    pub fn seq(self, index: usize) -> Flow<Seq> {
        self.values
            .get(index)
            .and_then(Sym::as_seq)
            .ok_or(ILL_TYPED)
    }

    /// For a result that is not modelled exactly.
    pub fn origin(self) -> Origin {
        Origin::of(self.builtin.name(), self.builtin.name(), self.values)
    }
}

impl<'a> Encoder<'a> {
    pub(super) fn builtin(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        builtin: Builtin,
        values: &[Sym],
    ) -> Flow<Sym> {
        use Builtin::*;
        let args = Args {
            site,
            builtin,
            values,
        };
        let site_ty = frame.function.expr(site).ty;
        if matches!(site_ty, Ty::Vec(item) if item.scalar().is_none()) {
            return Err(
                super::Untranslatable::Unsupported("a vector of strings or records").into(),
            );
        }
        match builtin {
            I64FromU8 | I64FromI32 | UsizeFromU8 | CharFromU8 => args.int(0).map(Sym::Scalar),
            UsizeFromI64 | I64FromUsize | U8FromI64 | CharFromI64 | F64FromI64 | I64FromF64 => {
                self.conversion(frame, args).map(Sym::Scalar)
            }
            StringFromStr | StringTake | StringAsStr | StrAsBytes | BytesAsSlice | ArrayAsSlice => {
                args.seq(0).map(Sym::Seq)
            }
            StringLen | StrLenBytes | ByteLen | VecLen | StdoutWrite | StdoutAppend
            | StderrWrite | StderrAppend => Ok(Sym::Scalar(args.seq(0)?.len)),
            ByteGet | StrByteAt => {
                let (bytes, index) = (args.seq(0)?, args.int(1)?);
                let (present, byte) = (
                    self.terms().lt(index, bytes.len),
                    self.store.read(bytes.content, index),
                );
                Ok(self.store.option(present, byte))
            }
            ByteRange | BytesCopy | BytesZeroed | BytesZeroedBounded | BytesSet | BytesSet5 => {
                self.buffer(frame, args).map(Sym::Seq)
            }
            VecCapacity => Ok(Sym::Scalar(args.seq(0)?.capacity)),
            VecGet => {
                let (vector, index) = self.vec_index(frame, args)?;
                self.item(frame, vector, index, frame.function.expr(site).ty)
            }
            VecWithCapacity | VecOf | VecPush | VecSet | VecReserveExact | VecClear | VecSort => {
                self.vec_update(frame, args).map(Sym::Seq)
            }
            ArgsLen => Ok(Sym::Scalar(self.argument_count())),
            ArgUtf8 => {
                let (index, count) = (args.int(0)?, self.argument_count());
                let exists = self.terms().lt(index, count);
                self.check(frame, site, Cause::NoSuchArgument, exists)?;
                Ok(Sym::Seq(self.store.unknown_bytes(
                    &args.origin(),
                    0,
                    LONGEST_INPUT,
                )))
            }
            StdinRead => {
                let origin = self.store.new_origin("stdin");
                Ok(Sym::Seq(self.store.unknown_bytes(
                    &origin,
                    0,
                    LONGEST_INPUT,
                )))
            }
            StringLenChars | StringIsEmpty | StrIsEmpty | StringStartsWith | StrStartsWith
            | StringContains | StrContains | StringCompare | StringFind | StringByteAt => {
                self.text_query(frame, args).map(Sym::Scalar)
            }
            StringConcat | StringFromChar | StringFromI64 | StringFromUsize | StringFromUtf8
            | StringSlice | StringTrim => self.text_value(frame, args).map(Sym::Seq),
            StringToI64 => self.text_to_integer(frame, args),
            _ => Err(super::Untranslatable::Unsupported(builtin.name()).into()),
        }
    }

    fn argument_count(&mut self) -> Term {
        self.store
            .unknown_int(&Origin::of("args_len", "args_len", &[]), 0, MOST_ARGUMENTS)
    }

    fn conversion(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Term> {
        let (value, site) = (args.int(0)?, args.site);
        match (args.builtin, frame.function.expr(site).ty) {
            (Builtin::F64FromI64, _) => Ok(self.float_operation("from_i64", args.values, false)),
            (Builtin::I64FromF64, _) => {
                let is_number = self.float_operation("is_number", args.values, true);
                self.check(frame, site, Cause::ConvertNan, is_number)?;
                let whole = self.float_operation("truncated", args.values, false);
                self.in_range(frame, site, Cause::ConvertRange, whole, IntTy::I64)
            }
            (_, Ty::Scalar(Scalar::Int(ty))) => {
                self.in_range(frame, site, Cause::ConvertRange, value, ty)
            }
            _ => {
                let point = self.terms().within(value, 0, u32::from(char::MAX).into());
                let surrogate = self.terms().within(value, SURROGATES.0, SURROGATES.1);
                let valid = self.terms().and_not(point, surrogate);
                self.check(frame, site, Cause::ConvertRange, valid)
                    .map(|()| value)
            }
        }
    }

    fn buffer(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Seq> {
        let bytes = match args.builtin {
            Builtin::ByteRange => {
                let (bytes, start, end) = (args.seq(0)?, args.int(1)?, args.int(2)?);
                let (ordered, inside) =
                    (self.terms().le(start, end), self.terms().le(end, bytes.len));
                self.check(frame, args.site, Cause::RangeOrder, ordered)?;
                self.check(frame, args.site, Cause::RangeEnd, inside)?;
                return Ok(self.subsequence(bytes, start, end));
            }
            Builtin::BytesSet | Builtin::BytesSet5 => {
                let (mut bytes, mut index) = (args.seq(0)?, args.int(1)?);
                for position in 2..args.values.len() {
                    bytes.content = self.store.update(bytes.content, index, args.int(position)?);
                    index = self.terms().offset(index, 1);
                }
                let fits = self.terms().le(index, bytes.len);
                return self
                    .check(frame, args.site, Cause::BufferIndex, fits)
                    .map(|()| bytes);
            }
            Builtin::BytesCopy => args.seq(0)?,
            _ => {
                let len = args.int(0)?;
                if args.builtin == Builtin::BytesZeroedBounded {
                    let bounded = self.terms().le(len, args.int(1)?);
                    self.check(frame, args.site, Cause::BufferBound, bounded)?;
                }
                let zero = self.terms().int(0);
                let content = self.store.content(Content::Fill(zero));
                self.store.bytes(len, content)
            }
        };
        // A larger allocation ends the run for want of capacity, which is not a failure.
        let allocated = self.terms().within(bytes.len, 0, BYTES_CAPACITY);
        self.assume(frame, allocated).map(|()| bytes)
    }

    pub(super) fn subsequence(&mut self, bytes: Seq, start: Term, end: Term) -> Seq {
        let (len, content) = (
            self.terms().sub(end, start),
            self.store.content(Content::Shift {
                base: bytes.content,
                by: start,
            }),
        );
        self.store.bytes(len, content)
    }

    fn vec_index(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<(Seq, Term)> {
        let (vector, index) = (args.seq(0)?, args.int(1)?);
        let inside = self.terms().lt(index, vector.len);
        self.check(frame, args.site, Cause::VecIndex, inside)
            .map(|()| (vector, index))
    }

    /// The item of type `ty` at an index that is below the length.
    pub(super) fn item(
        &mut self,
        frame: &mut Frame<'a>,
        sequence: Seq,
        index: Term,
        ty: Ty,
    ) -> Flow<Sym> {
        let item = self.store.read(sequence.content, index);
        let value = Sym::Scalar(if ty == Ty::Scalar(Scalar::Bool) {
            self.terms().is(item, 1)
        } else {
            item
        });
        self.assume_valid(frame, ty, &value).map(|()| value)
    }

    fn vec_update(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Seq> {
        let (vector, capacity) = match args.builtin {
            Builtin::VecOf => return Ok(self.store.vector(args.values)),
            Builtin::VecClear => {
                return Ok(Seq {
                    len: self.terms().int(0),
                    ..args.seq(0)?
                });
            }
            Builtin::VecSort => return self.sorted(frame, args),
            Builtin::VecSet => {
                let (vector, index) = self.vec_index(frame, args)?;
                return Ok(Seq {
                    content: self.store.update(vector.content, index, args.int(2)?),
                    ..vector
                });
            }
            Builtin::VecPush => {
                let vector = args.seq(0)?;
                let has_room = self.terms().lt(vector.len, vector.capacity);
                self.check(frame, args.site, Cause::VecFull, has_room)?;
                let content = self.store.update(vector.content, vector.len, args.int(1)?);
                return Ok(Seq {
                    len: self.terms().offset(vector.len, 1),
                    content,
                    ..vector
                });
            }
            Builtin::VecReserveExact => {
                let vector = args.seq(0)?;
                let wanted = self.terms().add(vector.len, args.int(1)?);
                let enough = self.terms().le(wanted, vector.capacity);
                (vector, self.terms().ite(enough, vector.capacity, wanted))
            }
            _ => (self.store.vector(&[]), args.int(0)?),
        };
        let allowed = self.terms().within(capacity, 0, VEC_CAPACITY);
        self.check(frame, args.site, Cause::VecCapacity, allowed)
            .map(|()| Seq { capacity, ..vector })
    }

    /// Each sorted item is some item of the original. Their order is modelled only for a few integers.
    fn sorted(&mut self, frame: &mut Frame<'a>, args: Args<'_>) -> Flow<Seq> {
        let (vector, Ty::Vec(item)) = (args.seq(0)?, frame.function.expr(args.site).ty) else {
            return Err(ILL_TYPED);
        };
        let item = item.scalar().ok_or(ILL_TYPED)?;
        if let (Scalar::Int(_), Some(len @ ..=LONGEST_SORTED)) =
            (item, self.terms().as_int(vector.len))
        {
            let mut items: Vec<Term> = Vec::new();
            for index in 0..len {
                let index = self.terms().int(index);
                let mut largest = self.store.read(vector.content, index);
                for item in &mut items {
                    let in_order = self.terms().le(*item, largest);
                    (*item, largest) = (
                        self.terms().ite(in_order, *item, largest),
                        self.terms().ite(in_order, largest, *item),
                    );
                }
                items.push(largest);
            }
            let items: Vec<_> = items.into_iter().map(Sym::Scalar).collect();
            return Ok(Seq {
                content: self.store.vector(&items).content,
                ..vector
            });
        }
        let origin = Origin::of(&format!("vec_sort {item:?}"), "source", args.values);
        let sources = self
            .store
            .unknown_content(&origin, item_range(Scalar::Int(IntTy::Usize)));
        Ok(Seq {
            content: self.store.content(Content::Permuted {
                base: vector.content,
                len: vector.len,
                sources,
            }),
            ..vector
        })
    }
}
