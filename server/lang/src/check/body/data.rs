//! Literals of declared types, `with` and fields.

use rustc_hash::FxHashSet;

use super::Body;
use crate::diagnostic::listed;
use crate::hir::{AdtId, AdtKind, Builtin, ExprId, ExprKind, Span, Ty};
use crate::syntax::ast::{self, Init, Name};

impl<'a> Body<'_, 'a> {
    pub(super) fn construct(&mut self, literal: &'a ast::Construct<'a>, span: Span) -> ExprId {
        let target = self.constructor(literal);
        let fields = self.initialisers(target, &literal.fields);
        let Some((adt, case)) = target else {
            return self.missing(span);
        };
        self.require_all_fields(
            adt,
            case,
            fields.iter().map(|&(field, _)| field),
            "SPX-T213",
            span,
        );
        self.push(ExprKind::Construct { case, fields }, Ty::Adt(adt), span)
    }

    fn constructor(&mut self, literal: &'a ast::Construct<'a>) -> Option<(AdtId, u32)> {
        const CODE: &str = "SPX-T215";
        let name = literal.name;
        if self.checker.find_type(name.text).is_none() {
            self.checker.unknown_type(name, CODE);
            return None;
        }
        let written = name
            .span
            .to(literal.type_args.last().map_or(name.span, |arg| arg.span));
        let Ty::Adt(adt) = self
            .checker
            .named_type(name, &literal.type_args, &self.env, written)
        else {
            return None;
        };
        let declared = self.checker.program.adt(adt);
        let (fault, help) = match (declared.kind, literal.case) {
            _ if declared.native.is_some() => (
                "has no literal",
                "make one with its built-in functions".to_owned(),
            ),
            (AdtKind::Record | AdtKind::Class, None) => return Some((adt, 0)),
            (AdtKind::Variant, Some(case)) => return Some((adt, self.find_case(adt, case, CODE)?)),
            (AdtKind::Variant, None) => (
                "is a variant",
                format!(
                    "name a case, as in `{}::{}`",
                    name.text, declared.cases[0].name
                ),
            ),
            (AdtKind::Resource, _) => (
                "is a resource, which source cannot make",
                "take one as a parameter".to_owned(),
            ),
            (_, Some(_)) => ("has no cases", format!("write `{} {{ … }}`", name.text)),
        };
        self.checker
            .error(CODE, name.span, format!("`{}` {fault}", name.text), help);
        None
    }

    pub(super) fn with(
        &mut self,
        base: &'a ast::Expr<'a>,
        inits: &'a [Init<'a>],
        span: Span,
    ) -> ExprId {
        let id = self.value(base);
        let record = self.record(self.ty(id), "SPX-T215", base.span);
        let fields = self.initialisers(record.map(|record| (record, 0)), inits);
        self.push(
            ExprKind::With(id, fields),
            record.map_or(Ty::Opaque, Ty::Adt),
            span,
        )
    }

    pub(super) fn field(&mut self, base: &'a ast::Expr<'a>, name: Name<'a>, span: Span) -> ExprId {
        const CODE: &str = "SPX-T214";
        let base = self.value(base);
        let record = self.record(self.ty(base), CODE, name.span);
        let Some((field, ty)) = record.and_then(|it| self.find_field(it, 0, name, CODE)) else {
            return self.missing(span);
        };
        let is_row = matches!(self.function.expr(base).kind, ExprKind::Local(it) if self.loops.rows.contains(&it));
        let read = self.push(ExprKind::Field(base, field), ty, span);
        let (builtin, view) = match ty {
            Ty::String if is_row => (Builtin::StringAsStr, Ty::Str),
            Ty::Bytes if is_row => (Builtin::BytesAsSlice, Ty::Slice),
            _ => return read,
        };
        self.push(ExprKind::Builtin(builtin, vec![read]), view, span)
    }

    fn initialisers(
        &mut self,
        target: Option<(AdtId, u32)>,
        inits: &'a [Init<'a>],
    ) -> Vec<(u32, ExprId)> {
        const CODE: &str = "SPX-T212";
        let mut fields = Vec::with_capacity(inits.len());
        let mut given = FxHashSet::default();
        for Init { name, value } in inits {
            let id = self.value(value);
            let Some((field, ty)) =
                target.and_then(|(adt, case)| self.find_field(adt, case, *name, CODE))
            else {
                continue;
            };
            if !given.insert(field) {
                self.checker.error(
                    CODE,
                    name.span,
                    format!("the field `{}` is given twice", name.text),
                    "remove one",
                );
            }
            fields.push((
                field,
                self.fit(id, ty, "SPX-T215", value.span, || {
                    format!("the field `{}`", name.text)
                }),
            ));
        }
        fields
    }

    pub(super) fn require_all_fields(
        &mut self,
        adt: AdtId,
        case: u32,
        given: impl Iterator<Item = u32>,
        code: &'static str,
        span: Span,
    ) {
        let given: FxHashSet<_> = given.collect();
        let case = &self.checker.program.adt(adt).cases[case as usize];
        if given.len() < case.fields.len() {
            let absent = case
                .fields
                .iter()
                .zip(0..)
                .filter(|(_, index)| !given.contains(index));
            let message = format!(
                "this `{}` leaves out {}",
                case.name,
                listed(absent.map(|(field, _)| &field.name))
            );
            self.checker
                .error(code, span, message, "name every field once");
        }
    }

    /// `ty` as a record or class.
    pub(super) fn record(&mut self, ty: Ty, code: &'static str, span: Span) -> Option<AdtId> {
        match ty {
            Ty::Adt(adt)
                if matches!(
                    self.checker.program.adt(adt).kind,
                    AdtKind::Record | AdtKind::Class
                ) && (self.native(ty).is_none() || self.in_hint() && code == "SPX-T214") =>
            {
                return Some(adt);
            }
            Ty::Opaque => {}
            _ => self.checker.error(
                code,
                span,
                format!("`{}` has no fields", self.name_of(ty)),
                "only records and classes do; take a variant apart with `match`",
            ),
        }
        None
    }

    pub(super) fn find_field(
        &mut self,
        adt: AdtId,
        case: u32,
        name: Name<'a>,
        code: &'static str,
    ) -> Option<(u32, Ty)> {
        let facts = &self.checker.adts[adt.index()];
        let declared = &self.checker.program.adt(adt).cases[case as usize];
        if let Some(&place) = facts.fields.get(&(case, name.text)) {
            let ty = declared.fields[place.index as usize].ty;
            self.checker.refer(name.span, place.module, place.span);
            return Some((place.index, ty));
        }
        // A class whose parent is unknown may inherit it.
        if facts.lack.is_none() {
            let help = match declared.fields.as_slice() {
                [] => "it has no fields".to_owned(),
                fields => format!(
                    "its fields are {}",
                    listed(fields.iter().map(|field| &field.name))
                ),
            };
            self.checker.error(
                code,
                name.span,
                format!("`{}` has no field `{}`", declared.name, name.text),
                help,
            );
        }
        None
    }

    pub(super) fn find_case(
        &mut self,
        adt: AdtId,
        name: Name<'a>,
        code: &'static str,
    ) -> Option<u32> {
        let facts = &self.checker.adts[adt.index()];
        let (found, declared) = (
            facts.cases.get(name.text).copied(),
            &self.checker.types[facts.declared.0],
        );
        match found {
            Some(case) => self.checker.refer(
                name.span,
                declared.module,
                declared.decl.cases[case as usize].name.span,
            ),
            None => {
                let help = format!(
                    "its cases are {}",
                    listed(declared.decl.cases.iter().map(|case| case.name.text))
                );
                self.checker.error(
                    code,
                    name.span,
                    format!("`{}` has no case `{}`", declared.decl.name.text, name.text),
                    help,
                );
            }
        }
        found
    }
}
