//! A function's parameters, their modes, and the effects that it declares.

use super::super::item::{Origin, Signature};
use super::super::types::is_view;
use super::Body;
use crate::hir::Ty;
use crate::syntax::ast::{self, Mode, TypeKind};

impl<'a> Body<'_, 'a> {
    pub(super) fn check_header(&mut self, function: &'a ast::Function<'a>) {
        for effect in &function.effects {
            if !self.checker.scope().permits.contains(effect.text.as_str()) {
                let help = format!(
                    "add it to `permit {{ {} }}` below the `module` line",
                    effect.text
                );
                self.checker.error(
                    "SPX-E101",
                    effect.span,
                    format!("this module does not permit `{}`", effect.text),
                    help,
                );
            }
        }
        if let Some(effect) = function.effects.first().filter(|_| !self.env.is_empty()) {
            self.checker.error(
                "SPX-T226",
                effect.span,
                "a generic function cannot have effects",
                "move the effect into its callers",
            );
        }
        let is_entry_shaped = function.params.is_empty()
            && self.env.is_empty()
            && [Ty::I64, Ty::Opaque].contains(&self.function.return_ty);
        if function.name.text == "main" && function.class.is_none() && !is_entry_shaped {
            self.checker.error(
                "SPX-T104",
                function.name.span,
                "`main` takes nothing and returns `i64`",
                "write `fn main() -> i64`, or rename it",
            );
        }
        if let Some(span) = function.yields {
            self.checker.unsupported("`yields`", span);
        }
    }

    pub(super) fn declare_params(&mut self, signature: &Signature) {
        if let Origin::Invariant(record) = self.origin {
            for (field, &(ty, _)) in self.checker.types[record.0].decl.cases[0]
                .fields
                .iter()
                .zip(&signature.params)
            {
                self.bind(field.name, ty, false);
            }
        }
        let captured = self.checker.items[self.id.index()].captured.clone();
        let mut types = signature.params.iter();
        for (name, &(ty, _)) in captured.into_iter().flat_map(|it| it.names).zip(&mut types) {
            self.bind(name, ty, false);
        }
        for (param, &(ty, _)) in self.origin.params().iter().zip(types) {
            self.checker.refuse_reserved(param.name, "SPX-S105");
            if self.names.contains_key(param.name.text) {
                self.checker
                    .already_declared("SPX-T102", param.name, "parameter");
            }
            self.check_mode(param, ty);
            self.bind(param.name, ty, false);
        }
    }

    fn check_mode(&mut self, param: &ast::Param<'a>, ty: Ty) {
        let is_unchecked = ty == Ty::Opaque
            || self
                .checker
                .facts(ty)
                .is_some_and(|facts| facts.lack.is_some());
        // The right mode would depend on the type arguments.
        let varies = !matches!(ty, Ty::Vec(_)) && self.mentions_type_param(&param.ty);
        if is_unchecked
            || varies
            || matches!(param.ty.kind, TypeKind::Function(ast::FnKind::Mut, _))
            || matches!(self.origin, Origin::Import(import) if import.consumes.is_none())
        {
            return;
        }
        let (code, fault, help) = match param.mode {
            Mode::Plain if is_view(ty) => (
                "SPX-O001",
                "is a view, so it needs a mode",
                "write `borrow` before the type",
            ),
            Mode::Own | Mode::Shared if is_view(ty) => (
                "SPX-O002",
                "is a view, so it can only be borrowed",
                "write `borrow` before the type",
            ),
            Mode::Own if ty == Ty::String => ("SPX-O002", "moves without a mode", "remove `own`"),
            _ if is_view(ty) || ty == Ty::String => return,
            Mode::Plain if self.checker.is_owned(ty) && param.name.text != "self" => (
                "SPX-O001",
                "is owned, so it needs a mode",
                "write `own` before the type to take it, or `borrow` to read it",
            ),
            Mode::Own | Mode::Borrow | Mode::Shared if !self.checker.is_owned(ty) => (
                "SPX-O002",
                "is copied, so it takes no mode",
                "remove the word before the type",
            ),
            _ => return,
        };
        self.checker.error(
            code,
            param.name.span.to(param.ty.span),
            format!("`{}` {fault}", self.name_of(ty)),
            help,
        );
    }

    fn mentions_type_param(&self, written: &ast::Type<'a>) -> bool {
        matches!(&written.kind, TypeKind::Named(name, args)
            if self.env.iter().any(|(param, _)| *param == name.text) || args.iter().any(|arg| self.mentions_type_param(arg)))
    }
}
