//! The rules for declaring a name or an id.

use rustc_hash::FxHashSet;

use super::report::Lack;
use super::{Checker, Identified, TypeId};
use crate::hir::{Builtin, FuncId, Scalar};
use crate::syntax::ast::{Name, Text};

pub(super) const MAX_TYPE_PARAMS: usize = 8;

impl<'a> Checker<'a> {
    pub(super) fn bind_function(
        &mut self,
        name: Name<'a>,
        target: Result<FuncId, Lack>,
        clash: &'static str,
    ) {
        self.refuse_reserved(name, "SPX-S104");
        if Builtin::from_name(name.text).is_some() {
            let message = format!("`{}` hides the built-in function of that name", name.text);
            self.warn(
                "SPX-S113",
                name.span,
                message,
                "rename it: the reference compiler reserves the name",
            );
        }
        if self.scope().functions.contains_key(name.text) {
            return self.already_declared(clash, name, "function");
        }
        self.scope_mut().functions.insert(name.text, target);
    }

    pub(super) fn bind_type(
        &mut self,
        name: Name<'a>,
        target: Result<TypeId, Lack>,
        clash: &'static str,
    ) {
        self.refuse_reserved(name, "SPX-S106");
        let is_built_in = matches!(name.text, "Option" | "Result" | "string" | "str")
            || Scalar::from_name(name.text).is_some();
        if is_built_in && self.module != self.prelude() {
            return self.error(
                "SPX-S113",
                name.span,
                format!("`{}` is a built-in type", name.text),
                "choose another name",
            );
        }
        if self.scope().types.contains_key(name.text) {
            return self.already_declared(clash, name, "type");
        }
        self.scope_mut().types.insert(name.text, target);
    }

    pub(super) fn identify(
        &mut self,
        id: &'a Option<Text>,
        owner: Identified,
        missing: &'static str,
        noun: &str,
        name: Name<'a>,
    ) {
        match id {
            Some(id) => self.claim_id(id, owner),
            None if self.module == self.prelude() => {}
            None => {
                let message = format!(
                    "the {noun} `{}` has no `@id`, so renaming it changes its identity",
                    name.text
                );
                self.warn(missing, name.span, message, "put `@id(\"…\")` before it");
            }
        }
    }

    pub(super) fn claim_id(&mut self, id: &'a Text, owner: Identified) {
        if id.text.contains('\0') {
            return self.error(
                "SPX-S102",
                id.span,
                "an id cannot hold a NUL character",
                "remove it",
            );
        }
        if self.ids.contains_key(id.text.as_str()) {
            let message = format!("the id `{}` is already taken", id.text.escape_debug());
            return self.error(
                "SPX-S102",
                id.span,
                message,
                "give every declaration of the program an id of its own",
            );
        }
        self.ids.insert(&id.text, owner);
    }

    pub(super) fn check_type_params(&mut self, params: impl Iterator<Item = &'a Name<'a>> + Clone) {
        self.require_distinct(params.clone().copied(), "SPX-T220", "type parameter");
        if let Some(extra) = params.into_iter().nth(MAX_TYPE_PARAMS) {
            self.error(
                "SPX-T223",
                extra.span,
                format!("a declaration takes at most {MAX_TYPE_PARAMS} type parameters"),
                "group some in a record",
            );
        }
    }

    pub(super) fn require_distinct(
        &mut self,
        names: impl Iterator<Item = Name<'a>>,
        code: &'static str,
        noun: &str,
    ) {
        let mut seen = FxHashSet::default();
        for name in names {
            if !seen.insert(name.text) {
                self.already_declared(code, name, noun);
            }
        }
    }

    pub(super) fn already_declared(&mut self, code: &'static str, name: Name<'a>, noun: &str) {
        self.error(
            code,
            name.span,
            format!("there is already a {noun} called `{}`", name.text),
            "rename one of them",
        );
    }

    pub(super) fn refuse_reserved(&mut self, name: Name<'a>, code: &'static str) {
        if is_reserved(name.text) {
            self.error(
                code,
                name.span,
                format!("`{}` is a reserved word", name.text),
                "choose another name",
            );
        }
    }
}

fn is_reserved(name: &str) -> bool {
    matches!(
        name,
        "module"
            | "permit"
            | "resource"
            | "fn"
            | "own"
            | "borrow"
            | "shared"
            | "uses"
            | "requires"
            | "ensures"
            | "let"
            | "if"
            | "else"
            | "true"
            | "false"
            | "result"
            | "vec_of"
    )
}
