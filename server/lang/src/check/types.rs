//! Written types to [`Ty`].

use super::report::{Lack, did_you_mean};
use super::{Checker, OPTION, RESULT, TypeId, prelude};
use crate::diagnostic::counted;
use crate::hir::{IntTy, Native, Scalar, Span, Ty, TyId};
use crate::syntax::ast::{Name, Type, TypeKind};

/// What each type parameter in scope stands for.
pub(super) type TypeEnv<'a> = [(&'a str, Ty)];

impl<'a> Checker<'a> {
    pub(super) fn resolve_type(&mut self, written: &Type<'a>, env: &TypeEnv<'a>) -> Ty {
        match &written.kind {
            TypeKind::Array(length) => Ty::Array(*length),
            TypeKind::Function(kind, types) => {
                let mut types: Vec<_> = types.iter().map(|it| self.resolve_type(it, env)).collect();
                let result = types
                    .pop()
                    .map(|it| self.storable(it, "SPX-O104", written.span));
                types.extend(result);
                self.function_type(*kind, types, written.span)
            }
            TypeKind::Named(name, args) => self.named_type(*name, args, env, written.span),
        }
    }

    pub(super) fn named_type(
        &mut self,
        name: Name<'a>,
        args: &[Type<'a>],
        env: &TypeEnv<'a>,
        span: Span,
    ) -> Ty {
        let ty = match (
            env.iter().find(|(param, _)| *param == name.text),
            self.find_type(name.text),
        ) {
            (Some(&(_, ty)), _) if self.takes_args(name, 0, args, span) => ty,
            (Some(_), _) => Ty::Opaque,
            (None, Some(Ok(declared))) => self.declared_type(declared, name, args, env, span),
            (None, Some(Err(lack))) => self.opaque(&lack, span),
            (None, None) => self.built_in_type(name, args, env, span),
        };
        self.touch(ty, span);
        ty
    }

    pub(super) fn find_type(&self, name: &str) -> Option<Result<TypeId, Lack>> {
        match name {
            "Option" => Some(Ok(OPTION)),
            "Result" => Some(Ok(RESULT)),
            _ => self.scope().types.get(name).cloned().or_else(|| {
                let found = self.scopes[self.prelude().index()].types.get(name)?;
                let is_hidden = |&declared: &_| {
                    matches!(
                        prelude::native(declared),
                        Some(Native::Entry | Native::Function)
                    )
                };
                (!found.as_ref().is_ok_and(is_hidden)).then(|| found.clone())
            }),
        }
    }

    /// Notes that the declaration being checked handles a value of `ty`.
    #[inline]
    pub(super) fn touch(&mut self, ty: Ty, span: Span) {
        let lack = match self.innermost(ty) {
            Ty::Adt(adt) => self.adts[adt.index()].lack.clone(),
            Ty::Opaque if self.gap.is_none() => {
                Some(Lack::unsupported("a value of an unsupported type"))
            }
            _ => None,
        };
        lack.inspect(|lack| self.lack(lack, span));
    }

    pub(super) fn opaque(&mut self, lack: &Lack, span: Span) -> Ty {
        self.lack(lack, span);
        Ty::Opaque
    }

    pub(super) fn resolve_type_args(&mut self, args: &[Type<'a>], env: &TypeEnv<'a>) -> Vec<Ty> {
        let resolve = |arg: &Type<'a>| {
            let ty = self.resolve_type(arg, env);
            self.storable(ty, "SPX-T223", arg.span)
        };
        args.iter().map(resolve).collect()
    }

    /// `ty`, unless it is a view.
    pub(super) fn storable(&mut self, ty: Ty, code: &'static str, span: Span) -> Ty {
        if !is_view(ty) {
            return ty;
        }
        let message = format!(
            "`{}` is a view, which cannot be stored",
            self.program.type_name(ty)
        );
        self.error(code, span, message, "use `string` or `Bytes`");
        Ty::Opaque
    }

    fn declared_type(
        &mut self,
        declared: TypeId,
        name: Name<'a>,
        args: &[Type<'a>],
        env: &TypeEnv<'a>,
        span: Span,
    ) -> Ty {
        let (decl, module) = (self.types[declared.0].decl, self.types[declared.0].module);
        self.refer(name.span, module, decl.name.span);
        if !self.takes_args(name, decl.type_params.len(), args, span) {
            return Ty::Opaque;
        }
        let args = self.resolve_type_args(args, env);
        self.instantiate(declared, args, span)
    }

    fn built_in_type(
        &mut self,
        name: Name<'a>,
        args: &[Type<'a>],
        env: &TypeEnv<'a>,
        span: Span,
    ) -> Ty {
        let plain = match name.text {
            "string" => Some(Ty::String),
            "str" => Some(Ty::Str),
            "Bytes" => Some(Ty::Bytes),
            other => Scalar::from_name(other).map(Ty::Scalar),
        };
        match (plain, name.text) {
            (Some(ty), _) if self.takes_args(name, 0, args, span) => return ty,
            (Some(_), _) => {}
            (None, "Vec") if self.takes_args(name, 1, args, span) => {
                let item = self.resolve_type_args(args, env)[0];
                return self.vector(item, span);
            }
            (None, "Vec") => {}
            (None, "Slice") if matches!(args, [item] if self.resolve_type(item, env) == Ty::Scalar(Scalar::Int(IntTy::U8))) =>
            {
                return Ty::Slice;
            }
            (None, "Slice") => self.error(
                "SPX-T268",
                span,
                "a slice holds only bytes",
                "write `Slice<u8>`",
            ),
            (None, _) => self.unknown_type(name, "SPX-T001"),
        }
        Ty::Opaque
    }

    pub(super) fn vector(&mut self, item: Ty, span: Span) -> Ty {
        match item {
            Ty::Opaque => Ty::Opaque,
            Ty::Scalar(scalar) => Ty::Vec(TyId::of(scalar)),
            _ if !self.admits_nesting(&[item], span) => Ty::Opaque,
            _ => Ty::Vec(*self.item_types.entry(item).or_insert_with(|| {
                self.program.item_types.push(item);
                let identity = super::fingerprint::of_type(&self.program, item, &self.adts);
                self.memo.note_instance(&identity);
                TyId((Scalar::ALL.len() + self.program.item_types.len() - 1) as u32)
            })),
        }
    }

    /// `ty`, or what is inside all its vectors.
    pub(super) fn innermost(&self, mut ty: Ty) -> Ty {
        while let Ty::Vec(item) = ty {
            ty = self.program.ty(item);
        }
        ty
    }

    pub(super) fn in_dependency(&self) -> bool {
        self.module.index() + self.options.dependency_files >= self.prelude().index()
    }

    pub(super) fn unknown_type(&mut self, name: Name<'a>, code: &'static str) {
        if self.in_dependency() {
            return self.unsupported(format!("the unknown type `{}`", name.text), name.span);
        }
        const BUILT_IN: [&str; 19] = [
            "i64", "i32", "u8", "usize", "f32", "f64", "bool", "char", "string", "str", "Bytes",
            "Vec", "Option", "Result", "Box", "Iter", "List", "Map", "Set",
        ];
        let similar = self.may_suggest().then(|| {
            did_you_mean(
                name.text,
                self.scope().types.keys().copied().chain(BUILT_IN),
            )
        });
        let help = similar
            .flatten()
            .unwrap_or_else(|| "declare it, or import it with `use type`".to_owned());
        self.error(
            code,
            name.span,
            format!("there is no type `{}`", name.text),
            help,
        );
    }

    fn takes_args(&mut self, name: Name<'a>, wanted: usize, args: &[Type<'a>], span: Span) -> bool {
        if args.len() != wanted {
            let message = format!(
                "`{}` takes {}, and has {} here",
                name.text,
                counted(wanted, "type argument"),
                args.len()
            );
            let help = match wanted {
                0 => "remove the `<…>`".to_owned(),
                _ => format!(
                    "spell them out, as in `{}<{}>`",
                    name.text,
                    vec!["i64"; wanted].join(", ")
                ),
            };
            self.error("SPX-T221", span, message, help);
        }
        args.len() == wanted
    }
}

pub(super) fn is_view(ty: Ty) -> bool {
    matches!(ty, Ty::Str | Ty::Slice)
}
