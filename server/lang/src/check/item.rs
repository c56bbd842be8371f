//! Everything that becomes a [`Function`], and its signature.

use std::rc::Rc;
use std::sync::Arc;

use super::report::Lack;
use super::types::is_view;
use super::{Checker, TypeId};
use crate::hir::{FuncId, Gap, ModuleId, Ty};
use crate::reuse::Earlier;
use crate::syntax::ast::{self, Mode, Name, Text};

pub(super) struct Item<'a> {
    pub origin: Origin<'a>,
    pub module: ModuleId,
    pub id: String,
    pub symbol: Arc<str>,
    /// All `i64` for a generic function as declared.
    pub type_args: Vec<Ty>,
    /// Set on an instance.
    pub template: Option<FuncId>,
    pub signature: Rc<Signature>,
    /// What was found before its body was checked.
    pub gap: Option<Gap>,
    /// Set on a closure.
    pub captured: Option<Captured<'a>>,
}

/// What a closure takes from the function around it.
#[derive(Clone)]
pub(super) struct Captured<'a> {
    pub name: String,
    pub names: Vec<Name<'a>>,
    pub env: Vec<(&'a str, Ty)>,
}

#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    /// With its class, if it is a method.
    Function(&'a ast::Function<'a>, Option<TypeId>),
    Import(&'a ast::Import<'a>),
    Closure(&'a ast::Closure<'a>),
    Invariant(TypeId),
    Law(&'a ast::Law<'a>),
}

pub(super) struct Signature {
    pub params: Vec<(Ty, Mode)>,
    pub result: Ty,
    /// Why calls cannot be checked against it.
    pub lack: Option<Lack>,
}

impl<'a> Item<'a> {
    pub fn new(
        origin: Origin<'a>,
        module: ModuleId,
        id: String,
        symbol: Arc<str>,
        gap: Option<Gap>,
    ) -> Self {
        let signature = Rc::new(Signature {
            params: Vec::new(),
            result: Ty::Opaque,
            lack: None,
        });
        Self {
            origin,
            module,
            id,
            symbol,
            type_args: Vec::new(),
            template: None,
            signature,
            gap,
            captured: None,
        }
    }

    pub fn add_gap(&mut self, gap: Option<Gap>) {
        self.gap = self.gap.take().or(gap);
    }
}

impl<'a> Origin<'a> {
    pub fn params(self) -> &'a [ast::Param<'a>] {
        match self {
            Self::Function(function, _) => &function.params,
            Self::Import(import) => import.params.as_deref().unwrap_or_default(),
            Self::Closure(closure) => &closure.params,
            Self::Law(law) => &law.binders,
            Self::Invariant(_) => &[],
        }
    }

    pub fn effects(self) -> &'a [Text] {
        match self {
            Self::Function(function, _) => &function.effects,
            Self::Import(import) => &import.effects,
            Self::Closure(_) | Self::Invariant(_) | Self::Law(_) => &[],
        }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn resolve_signatures(&mut self) {
        for id in (0..self.next_item().0).map(FuncId) {
            let type_args = vec![Ty::I64; self.type_params(id).count()];
            let (signature, gap) = self.signature(id, &type_args);
            let item = &mut self.items[id.index()];
            (item.signature, item.type_args) = (signature, type_args);
            item.add_gap(gap);
        }
    }

    /// Checking a body may add instances, which are checked in their turn.
    /// None if the edit has changed too much for `earlier` to serve.
    pub(super) fn check_items(&mut self, earlier: Option<&Earlier<'_>>) -> Option<()> {
        self.memo.reusable = vec![None; self.items.len()];
        self.program.functions.reserve(self.items.len());
        while self.program.functions.len() < self.items.len() {
            let id = FuncId(self.program.functions.len() as u32);
            let item = &self.items[id.index()];
            let function = match (item.type_args.is_empty(), item.template) {
                (true, _) => self.check_plain(id, earlier)?,
                (false, None) => self.check_template(id),
                (false, Some(template)) => self.check_instance(id, template),
            };
            self.program.functions.push(function);
        }
        Some(())
    }

    pub(super) fn item_name(&self, id: FuncId) -> Name<'a> {
        match self.items[id.index()].origin {
            Origin::Function(function, _) => function.name,
            Origin::Import(import) => import.name,
            Origin::Closure(closure) => closure.keyword,
            Origin::Invariant(record) => self.types[record.0].decl.name,
            Origin::Law(law) => Name {
                text: &law.id.text,
                span: law.keyword.span,
            },
        }
    }

    /// Those of its class come first.
    pub(super) fn type_params(&self, id: FuncId) -> impl Iterator<Item = &'a str> + use<'a> {
        let (of_class, own): (&[_], &[_]) = match self.items[id.index()].origin {
            Origin::Function(function, class) => (
                class.map_or(&[], |class| &self.types[class.0].decl.type_params),
                &function.type_params,
            ),
            _ => (&[], &[]),
        };
        of_class
            .iter()
            .chain(own)
            .take(super::names::MAX_TYPE_PARAMS)
            .map(|param: &Name<'a>| param.text)
    }

    pub(super) fn type_env(&self, id: FuncId, type_args: &[Ty]) -> Vec<(&'a str, Ty)> {
        if let Some(captured) = &self.items[id.index()].captured {
            return captured.env.clone();
        }
        self.type_params(id)
            .zip(type_args.iter().copied())
            .collect()
    }

    pub(super) fn signature(
        &mut self,
        id: FuncId,
        type_args: &[Ty],
    ) -> (Rc<Signature>, Option<Gap>) {
        let (origin, env) = (self.items[id.index()].origin, self.type_env(id, type_args));
        let ((params, result), gap) = self.within(self.items[id.index()].module, |checker| {
            let mut params: Vec<_> = origin
                .params()
                .iter()
                .map(|param| (checker.resolve_type(&param.ty, &env), param.mode))
                .collect();
            let result = match origin {
                Origin::Function(function, _) => checker.result_type(&function.result, &env),
                Origin::Import(import @ ast::Import { params: None, .. }) => {
                    checker.opaque(&Lack::unsupported("a Rust import"), import.span)
                }
                Origin::Import(import) => import
                    .result
                    .as_ref()
                    .map_or(Ty::Unit, |result| checker.result_type(result, &env)),
                Origin::Invariant(record) => {
                    params = checker.invariant_params(record);
                    Ty::BOOL
                }
                Origin::Closure(closure) => checker.result_type(&closure.result, &env),
                Origin::Law(_) => Ty::BOOL,
            };
            (params, result)
        });
        (
            Rc::new(Signature {
                params,
                result,
                lack: gap.clone().map(Lack::from),
            }),
            gap,
        )
    }

    pub(super) fn result_type(&mut self, written: &ast::Type<'a>, env: &[(&'a str, Ty)]) -> Ty {
        let ty = self.resolve_type(written, env);
        if is_view(ty) {
            self.error(
                "SPX-O104",
                written.span,
                "a view cannot be returned",
                "return a `string` or `Bytes`, or offsets into the view",
            );
        }
        ty
    }

    fn invariant_params(&mut self, record: TypeId) -> Vec<(Ty, Mode)> {
        let decl = self.types[record.0].decl;
        let ty = self.instantiate(record, Vec::new(), decl.name.span);
        self.touch(ty, decl.name.span);
        let Ty::Adt(adt) = ty else {
            return vec![(Ty::Opaque, Mode::Plain); decl.cases[0].fields.len()];
        };
        let params: Vec<_> = self.program.adt(adt).cases[0]
            .fields
            .iter()
            .map(|field| (field.ty, Mode::Plain))
            .collect();
        if params
            .iter()
            .any(|&(ty, _)| ty != Ty::String && self.is_owned(ty))
        {
            let message = "a record that owns more than strings cannot have invariants";
            self.error(
                "SPX-C104",
                decl.invariants[0].span,
                message,
                "put the condition in the `requires` of the functions that use it",
            );
        }
        params
    }
}
