//! Calls to the compiler-owned functions, checked against their table.

use super::super::prelude;
use super::Body;
use crate::hir::{Builtin, ExprId, ExprKind, IntTy, Literal, Native, Scalar, Shape, Span, Ty};
use crate::syntax::ast::Call;
use crate::value::MAX_BYTES;

/// What the shapes of one call stand for.
#[derive(Clone, Copy)]
struct Bindings {
    key: Ty,
    item: Ty,
    field: Ty,
}

impl<'a> Body<'_, 'a> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        call: &'a Call<'a>,
        mut args: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let (name, info) = (call.name, builtin.info());
        self.perform(info.effects.iter().copied(), name);
        let Some(mut bound) = self.type_bindings(builtin, call, &args) else {
            return self.missing(span);
        };
        let shapes: Vec<_> = match info.params {
            [only] if only.shape == Shape::Format => return self.format(call, args, span),
            [only] if only.shape == Shape::Items => vec![Shape::T; args.len()],
            params => params.iter().map(|param| param.shape).collect(),
        };
        if !self.check_count(call, shapes.len()) {
            let result = self.shape(info.result, bound, span);
            return self.push(ExprKind::Missing, result, span);
        }
        if let Some(&last @ (Shape::FieldName | Shape::SortKeys)) = shapes.last() {
            let Some(field) = self.name_fields(builtin, last, bound.item, &mut args) else {
                return self.missing(span);
            };
            bound.field = field;
        }
        let result = self.shape(info.result, bound, span);
        let code = if name.text.starts_with("byte") || result == Ty::Slice {
            "SPX-T263"
        } else {
            "SPX-T205"
        };
        for ((arg, shape), position) in args.iter_mut().zip(shapes).zip(1..) {
            let ty = match (shape, self.ty(*arg)) {
                (Shape::FieldName | Shape::SortKeys, _) | (Shape::Array, Ty::Array(_)) => continue,
                _ => self.shape(shape, bound, span),
            };
            *arg = self.fit(*arg, ty, code, self.span(*arg), || {
                format!("argument {position} of `{}`", name.text)
            });
        }
        self.check_argument_forms(builtin, &args, bound, result, span);
        self.push(ExprKind::Builtin(builtin, args), result, span)
    }

    fn shape(&mut self, shape: Shape, bound: Bindings, span: Span) -> Ty {
        let Bindings { key, item, field } = bound;
        let (declared, args) = match shape {
            Shape::I64 => return Ty::I64,
            Shape::I32 => return Ty::Scalar(Scalar::Int(IntTy::I32)),
            Shape::U8 => return Ty::U8,
            Shape::Usize | Shape::FieldName | Shape::SortKeys => return Ty::USIZE,
            Shape::Bool => return Ty::BOOL,
            Shape::Char => return Ty::Scalar(Scalar::Char),
            Shape::F64 => return Ty::Scalar(Scalar::F64),
            Shape::String | Shape::Format => return Ty::String,
            Shape::Str => return Ty::Str,
            Shape::Slice => return Ty::Slice,
            Shape::Bytes => return Ty::Bytes,
            Shape::Array => return Ty::Array(1),
            Shape::T | Shape::Items => return item,
            Shape::K => return key,
            Shape::FieldView if field == Ty::String => return Ty::Str,
            Shape::FieldView if field == Ty::Bytes => return Ty::Slice,
            Shape::Field | Shape::FieldView => return field,
            Shape::VecT => return self.checker.vector(item, span),
            Shape::VecOfString => return self.checker.vector(Ty::String, span),
            Shape::OptionI64 => (prelude::OPTION, vec![Ty::I64]),
            Shape::OptionU8 => (prelude::OPTION, vec![Ty::U8]),
            Shape::OptionUsize => (prelude::OPTION, vec![Ty::USIZE]),
            Shape::Reader => (prelude::READER, Vec::new()),
            Shape::List => (prelude::LIST, vec![Ty::I64]),
            Shape::ListStep => (prelude::LIST_STEP, Vec::new()),
            Shape::BoxT => (prelude::BOX, vec![item]),
            Shape::IterT => (prelude::ITER, vec![item]),
            Shape::IterStepT => (prelude::ITER_STEP, vec![item]),
            Shape::MapKT => (prelude::MAP, vec![key, item]),
            Shape::SetK => (prelude::SET, vec![key]),
        };
        self.checker.instantiate(declared, args, span)
    }

    fn type_bindings(
        &mut self,
        builtin: Builtin,
        call: &'a Call<'a>,
        args: &[ExprId],
    ) -> Option<Bindings> {
        let (name, info) = (call.name, builtin.info());
        let mut shapes = info.params.iter().map(|it| it.shape).chain([info.result]);
        let family = shapes.find(|shape| {
            matches!(
                shape,
                Shape::MapKT | Shape::SetK | Shape::VecT | Shape::BoxT | Shape::IterT
            )
        });
        let mut given = self.checker.resolve_type_args(&call.type_args, &self.env);
        if given.is_empty() && family.is_some() && self.in_hint() {
            given = match args.first().map(|&first| self.ty(first)) {
                Some(Ty::Vec(item)) => vec![self.checker.program.ty(item)],
                Some(Ty::Adt(adt)) => self.checker.program.adt(adt).type_args.clone(),
                _ => given,
            };
        }
        let (key, item) = match (family, given.as_slice()) {
            (_, given) if given.contains(&Ty::Opaque) => return None,
            (None, []) => (Ty::Unit, Ty::Unit),
            (Some(Shape::MapKT), []) => (Ty::String, Ty::I64),
            (Some(Shape::MapKT), &[key, item]) => (key, item),
            (Some(Shape::SetK), &[key]) => (key, Ty::Unit),
            (Some(Shape::VecT | Shape::BoxT | Shape::IterT), &[item]) => (Ty::Unit, item),
            (Some(family), _) => {
                let (what, example) = match family {
                    Shape::MapKT => ("the types of its keys and values", "string, i64"),
                    _ => ("the type of its items", "i64"),
                };
                self.checker.error(
                    "SPX-T281",
                    name.span,
                    format!("`{}` needs {what}", name.text),
                    format!("write it as `{}<{example}>(…)`", name.text),
                );
                return None;
            }
            (None, _) => {
                self.checker.error(
                    "SPX-T225",
                    name.span,
                    format!("`{}` takes no type arguments", name.text),
                    "remove the `<…>`",
                );
                return None;
            }
        };
        let field = Ty::Opaque;
        Some(Bindings { key, item, field })
    }

    fn check_argument_forms(
        &mut self,
        builtin: Builtin,
        args: &[ExprId],
        bound: Bindings,
        result: Ty,
        span: Span,
    ) {
        use Builtin::*;
        let literal = |arg: ExprId| match self.function.expr(arg).kind {
            ExprKind::Literal(Literal::Int(value)) => Some(value),
            _ => None,
        };
        let most = match result {
            Ty::Vec(item) => self.checker.program.max_capacity(item),
            _ => 0,
        };
        let too_many_items = || format!("this vector holds at most {most} items");
        match (builtin, args) {
            (
                StringAsStr | BytesAsSlice | ArrayAsSlice | StdinStreamChunk | VecStrAt | VecField,
                &[owner, ..],
            ) if !self.is_place(owner) && !self.in_hint() => {
                self.checker.error(
                    "SPX-T266",
                    self.span(owner),
                    "a view needs a named owner",
                    "bind the value with `let`, and pass that name",
                );
            }
            (BytesZeroed, &[size]) | (BytesZeroedBounded, &[_, size])
                if literal(size).is_none_or(|size| size > MAX_BYTES as i128) =>
            {
                self.checker.error(
                    "SPX-T271",
                    self.span(size),
                    format!("this must be a literal of at most `{MAX_BYTES}usize`"),
                    "for a computed size, write `bytes_zeroed_bounded(size, 4096usize)`",
                );
            }
            // A record's smaller bound is met only when the program runs.
            (VecWithCapacity, &[capacity])
                if literal(capacity)
                    .is_some_and(|it| it > crate::hir::MAX_VEC_CAPACITY as i128) =>
            {
                let span = self.span(capacity);
                self.checker
                    .error("SPX-T282", span, too_many_items(), "ask for fewer");
            }
            (VecOf, _) if result != Ty::Opaque && args.len() > most => {
                self.checker
                    .error("SPX-T282", span, too_many_items(), "list fewer")
            }
            (MapAdd, _) if bound.item != Ty::I64 => self.checker.error(
                "SPX-T274",
                span,
                "`map_add` needs a map of `i64` values",
                "use `map_get_or` and `map_set`",
            ),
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

    pub(super) fn native(&self, ty: Ty) -> Option<Native> {
        match ty {
            Ty::Adt(adt) => self.checker.program.adt(adt).native,
            _ => None,
        }
    }
}

/// The families that do I/O keep growing, so in a function that has effects any of their names may
/// be a built-in.
pub(super) fn may_be_newer_builtin(name: &str, has_effects: bool) -> bool {
    let family = name.split_once('_').map(|(family, _)| family);
    has_effects
        && matches!(
            family,
            Some("file" | "net" | "http" | "https" | "env" | "process" | "stdin")
        )
}
