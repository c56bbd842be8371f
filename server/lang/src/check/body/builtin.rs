//! Calls to the compiler-owned functions.

use super::super::OPTION;
use super::Body;
use crate::hir::{Builtin, ExprId, ExprKind, IntTy, Literal, Scalar, Span, Ty};
use crate::syntax::ast::Call;

const MAX_BUFFER_BYTES: i128 = 131_072;
const MAX_VEC_CAPACITY: i128 = 8192;

impl<'a> Body<'_, 'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        call: &'a Call<'a>,
        mut args: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let name = call.name;
        self.perform(effect(builtin).into_iter(), name);
        let Some(item) = self.item_type(call) else {
            return self.missing(span);
        };
        let (mut params, mut result) = signature(builtin, item);
        match (builtin, args.first().map(|&first| self.ty(first))) {
            (Builtin::VecOf, _) => params = vec![Ty::Scalar(item); args.len()],
            (Builtin::ArrayAsSlice, Some(array @ Ty::Array(_))) => params = vec![array],
            (Builtin::StringToI64 | Builtin::ByteGet | Builtin::StrByteAt, _) => {
                result = self.checker.instantiate(OPTION, vec![result], span)
            }
            _ => {}
        }
        if !self.check_count(call, params.len()) {
            return self.push(ExprKind::Missing, result, span);
        }
        let code = if name.text.starts_with("byte") || result == Ty::Slice {
            "SPX-T263"
        } else {
            "SPX-T205"
        };
        for ((arg, ty), position) in args.iter_mut().zip(params).zip(1..) {
            *arg = self.fit(*arg, ty, code, self.span(*arg), || {
                format!("argument {position} of `{}`", name.text)
            });
        }
        self.check_argument_forms(builtin, &args, span);
        self.push(ExprKind::Builtin(builtin, args), result, span)
    }

    /// The `T` of a `vec_*` function. The others have none, and ignore it.
    fn item_type(&mut self, call: &'a Call<'a>) -> Option<Scalar> {
        let name = call.name;
        match (name.text.starts_with("vec_"), call.type_args.as_slice()) {
            (true, [item]) => return self.checker.vec_item(item, &self.env),
            (false, []) => return Some(Scalar::Bool),
            (true, _) => self.checker.error(
                "SPX-T281",
                name.span,
                format!("`{}` needs the type of its items", name.text),
                format!("write it as `{}<i64>(…)`", name.text),
            ),
            (false, _) => self.checker.error(
                "SPX-T225",
                name.span,
                format!("`{}` takes no type arguments", name.text),
                "remove the `<…>`",
            ),
        }
        None
    }

    fn check_argument_forms(&mut self, builtin: Builtin, args: &[ExprId], span: Span) {
        let literal = |arg: ExprId| match self.function.expr(arg).kind {
            ExprKind::Literal(Literal::Int(value)) => Some(value),
            _ => None,
        };
        let too_many_items = || format!("a vector holds at most {MAX_VEC_CAPACITY} items");
        match (builtin, args) {
            (Builtin::StringAsStr | Builtin::BytesAsSlice | Builtin::ArrayAsSlice, &[owner])
                if !self.is_place(owner) =>
            {
                self.checker.error(
                    "SPX-T266",
                    self.span(owner),
                    "a view needs a named owner",
                    "bind the value with `let`, and pass that name",
                );
            }
            (Builtin::BytesZeroed, &[size]) | (Builtin::BytesZeroedBounded, &[_, size])
                if literal(size).is_none_or(|size| size > MAX_BUFFER_BYTES) =>
            {
                let message =
                    format!("this must be a literal of at most `{MAX_BUFFER_BYTES}usize`");
                self.checker.error(
                    "SPX-T271",
                    self.span(size),
                    message,
                    "for a computed size, write `bytes_zeroed_bounded(size, 4096usize)`",
                );
            }
            (Builtin::VecWithCapacity, &[capacity])
                if literal(capacity).is_some_and(|capacity| capacity > MAX_VEC_CAPACITY) =>
            {
                self.checker.error(
                    "SPX-T282",
                    self.span(capacity),
                    too_many_items(),
                    "ask for fewer",
                );
            }
            (Builtin::VecOf, _) if args.len() as i128 > MAX_VEC_CAPACITY => {
                self.checker
                    .error("SPX-T282", span, too_many_items(), "list fewer")
            }
            _ => {}
        }
    }

    fn is_place(&self, id: ExprId) -> bool {
        match self.function.expr(id).kind {
            ExprKind::Local(_) | ExprKind::Missing => true,
            ExprKind::Field(base, _) => self.is_place(base),
            _ => false,
        }
    }
}

/// A function that gives an `Option` is listed with its payload.
fn signature(builtin: Builtin, item: Scalar) -> (Vec<Ty>, Ty) {
    use Builtin as B;
    use Ty::{Bytes, Slice, Str, String};
    const I64: Ty = Ty::I64;
    const U8: Ty = Ty::U8;
    const USIZE: Ty = Ty::USIZE;
    const BOOL: Ty = Ty::BOOL;
    const CHAR: Ty = Ty::Scalar(Scalar::Char);
    const F64: Ty = Ty::Scalar(Scalar::F64);
    let (vector, item) = (Ty::Vec(item), Ty::Scalar(item));
    match builtin {
        B::I64FromU8 => (vec![U8], I64),
        B::I64FromI32 => (vec![Ty::Scalar(Scalar::Int(IntTy::I32))], I64),
        B::UsizeFromU8 => (vec![U8], USIZE),
        B::UsizeFromI64 => (vec![I64], USIZE),
        B::I64FromUsize => (vec![USIZE], I64),
        B::U8FromI64 => (vec![I64], U8),
        B::CharFromU8 => (vec![U8], CHAR),
        B::CharFromI64 => (vec![I64], CHAR),
        B::F64FromI64 => (vec![I64], F64),
        B::I64FromF64 => (vec![F64], I64),
        B::StringLen | B::StringLenChars | B::StringToI64 => (vec![String], I64),
        B::StrLenBytes => (vec![Str], I64),
        B::StringIsEmpty => (vec![String], BOOL),
        B::StrIsEmpty => (vec![Str], BOOL),
        B::StringStartsWith | B::StringContains => (vec![String, String], BOOL),
        B::StrStartsWith | B::StrContains => (vec![Str, Str], BOOL),
        B::StringCompare => (vec![String, String], I64),
        B::StringConcat => (vec![String, String], String),
        B::StringFromChar => (vec![CHAR], String),
        B::StringFromI64 => (vec![I64], String),
        B::StringFromUsize => (vec![USIZE], String),
        B::StringFromStr => (vec![Str], String),
        B::StringTake | B::StringTrim => (vec![String], String),
        B::StringFromUtf8 => (vec![Slice], String),
        B::StringSlice => (vec![String, I64, I64], String),
        B::StringFind => (vec![String, String, I64], I64),
        B::StringByteAt => (vec![String, I64], I64),
        B::StringAsStr => (vec![String], Str),
        B::StrAsBytes => (vec![Str], Slice),
        B::BytesAsSlice => (vec![Bytes], Slice),
        B::ArrayAsSlice => (vec![Ty::Array(1)], Slice),
        B::ByteLen | B::StdoutWrite | B::StdoutAppend | B::StderrWrite | B::StderrAppend => {
            (vec![Slice], USIZE)
        }
        B::ByteGet => (vec![Slice, USIZE], U8),
        B::StrByteAt => (vec![Str, USIZE], U8),
        B::ByteRange => (vec![Slice, USIZE, USIZE], Slice),
        B::BytesCopy => (vec![Slice], Bytes),
        B::BytesZeroed => (vec![USIZE], Bytes),
        B::BytesZeroedBounded => (vec![USIZE, USIZE], Bytes),
        B::BytesSet => (vec![Bytes, USIZE, U8], Bytes),
        B::BytesSet5 => (vec![Bytes, USIZE, U8, U8, U8, U8, U8], Bytes),
        B::VecWithCapacity => (vec![USIZE], vector),
        B::VecOf => (Vec::new(), vector),
        B::VecPush => (vec![vector, item], vector),
        B::VecLen | B::VecCapacity => (vec![vector], USIZE),
        B::VecGet => (vec![vector, USIZE], item),
        B::VecSet => (vec![vector, USIZE, item], vector),
        B::VecReserveExact => (vec![vector, USIZE], vector),
        B::VecClear | B::VecSort => (vec![vector], vector),
        B::ArgsLen => (Vec::new(), USIZE),
        B::ArgUtf8 => (vec![USIZE], Str),
        B::StdinRead => (Vec::new(), Bytes),
    }
}

fn effect(builtin: Builtin) -> Option<&'static str> {
    match builtin {
        Builtin::StdoutWrite | Builtin::StdoutAppend => Some("process.stdout.write"),
        Builtin::StderrWrite | Builtin::StderrAppend => Some("process.stderr.write"),
        Builtin::ArgsLen | Builtin::ArgUtf8 => Some("process.args.read"),
        Builtin::StdinRead => Some("process.stdin.read"),
        _ => None,
    }
}

/// Whether it is a built-in of tier 3. The families that do I/O keep growing, so any of their names
/// counts in a function that has effects.
pub(super) fn is_unsupported_builtin(name: &str, has_effects: bool) -> bool {
    let Some((family, operation)) = name.split_once('_') else {
        return false;
    };
    match family {
        "file" | "net" | "http" | "https" | "env" | "process" => has_effects,
        "stdin" => operation.starts_with("stream_"),
        "vec" => matches!(
            operation,
            "into_iter"
                | "field"
                | "update_field"
                | "sort_by"
                | "unique_by"
                | "sort_owned"
                | "clone_at"
                | "str_at"
                | "replace"
                | "reserve_owned"
        ),
        "map" => matches!(
            operation,
            "new" | "set" | "add" | "remove" | "get_or" | "has" | "len" | "key_at" | "value_at"
        ),
        "set" => matches!(
            operation,
            "new" | "insert" | "remove" | "has" | "len" | "key_at"
        ),
        "box" => matches!(operation, "new" | "get" | "into_inner"),
        "list" => matches!(operation, "nil" | "cons" | "uncons"),
        "iter" => operation == "next",
        "string" => operation == "format",
        "bytes" => operation.starts_with("set1_"),
        _ => false,
    }
}
