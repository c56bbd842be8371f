//! Records, classes, variants and resources, with their type arguments applied.

use rustc_hash::FxHashMap;

use super::cycles::dependency_order;
use super::report::Lack;
use super::types::TypeEnv;
use super::{Checker, TypeId, fingerprint, prelude};
use crate::hir::{self, Adt, AdtId, AdtKind, ModuleId, Native, Scalar, Span, Ty};
use crate::syntax::MAX_NESTING;
use crate::syntax::ast::{self, Name, TypeKind};

/// Later stages take values apart, so a type's size is bounded with its parts written out.
const MAX_PARTS: u32 = 10_000;
/// The most type names that the arguments of one type or call may hold.
const MAX_TYPE_ARG_NAMES: u32 = 64;

/// What the checker knows of an [`Adt`] beyond the HIR.
pub(super) struct AdtFacts<'a> {
    pub declared: TypeId,
    pub parent: Option<AdtId>,
    pub cases: FxHashMap<&'a str, u32>,
    /// By case and name.
    pub fields: FxHashMap<(u32, &'a str), FieldPlace>,
    /// Its values move rather than copy.
    pub owned: bool,
    pub has_payload: bool,
    /// The effects of releasing one of its values, sorted.
    pub drop_effects: Vec<&'a str>,
    /// Why the functions that handle it cannot be checked.
    pub lack: Option<Lack>,
    pub digest: [u8; 32],
    parts: u32,
    depth: u32,
    pub names: u32,
}

#[derive(Clone, Copy)]
pub(super) struct FieldPlace {
    pub index: u32,
    pub module: ModuleId,
    pub span: Span,
}

impl<'a> Checker<'a> {
    /// Checks every type declaration, a generic one with its parameters taken as `i64`.
    pub(super) fn define_types(&mut self) {
        let edges: Vec<_> = (0..self.types.len())
            .map(|index| self.contained_types(TypeId(index)))
            .collect();
        for (index, is_cyclic) in dependency_order(&edges) {
            let decl = self.types[index].decl;
            self.module = self.types[index].module;
            if is_cyclic {
                self.types[index].broken = true;
                let (code, verb) = if decl.parent.is_some() {
                    ("SPX-T228", "contains or extends")
                } else {
                    ("SPX-T217", "contains")
                };
                self.error(
                    code,
                    decl.name.span,
                    format!("`{}` {verb} itself", decl.name.text),
                    "types are values, so they cannot be recursive",
                );
            }
            if self.module != self.prelude() {
                self.instantiate(
                    TypeId(index),
                    vec![Ty::I64; decl.type_params.len()],
                    decl.name.span,
                );
            }
        }
    }

    fn contained_types(&mut self, declared: TypeId) -> Vec<usize> {
        let decl = self.types[declared.0].decl;
        self.module = self.types[declared.0].module;
        let fields = decl.cases.iter().flat_map(|case| &case.fields);
        let mut pending: Vec<_> = fields.map(|field| &field.ty).chain(&decl.parent).collect();
        let mut contained = Vec::new();
        while let Some(written) = pending.pop() {
            if let TypeKind::Function(_, types) = &written.kind {
                pending.extend(types);
            } else if let TypeKind::Named(name, args) = &written.kind
                && decl
                    .type_params
                    .iter()
                    .take(MAX_TYPE_ARG_NAMES as usize)
                    .all(|param| param.text != name.text)
            {
                contained.extend(
                    self.find_type(name.text)
                        .and_then(Result::ok)
                        .map(|it| it.0),
                );
                pending.extend(args);
            }
        }
        contained
    }

    pub(super) fn instantiate(&mut self, declared: TypeId, args: Vec<Ty>, span: Span) -> Ty {
        if self.types[declared.0].broken {
            return self.opaque(&Lack::error(), span);
        }
        let key = (declared, args);
        if let Some(&known) = self.adt_instances.get(&key) {
            return Ty::Adt(known);
        }
        let decl = self.types[declared.0].decl;
        if let (prelude::MAP | prelude::SET, [key, ..]) = (declared, key.1.as_slice())
            && !matches!(
                key,
                Ty::Scalar(Scalar::Int(_) | Scalar::Bool | Scalar::Char) | Ty::String | Ty::Opaque
            )
        {
            let message = format!("`{}` cannot be a key", self.program.type_name(*key));
            self.error("SPX-T274", span, message, "use `string`, `i64` or `bool`");
            return Ty::Opaque;
        }
        if !key.1.is_empty() && !self.admits_instance(&key.1, decl.span, span) {
            return Ty::Opaque;
        }
        self.adt_depth += 1;
        let ((adt, mut facts), gap) = self.within(self.types[declared.0].module, |checker| {
            checker.define(declared, &key.1)
        });
        self.adt_depth -= 1;
        facts.lack = gap.map(Lack::from);
        let id = self.add_adt(adt, facts);
        self.adt_instances.insert(key, id);
        Ty::Adt(id)
    }

    pub(super) fn add_adt(&mut self, adt: Adt, mut facts: AdtFacts<'a>) -> AdtId {
        facts.digest = fingerprint::of_adt(&self.program, &adt, &self.adts);
        self.memo.note_instance(&facts.digest);
        let id = AdtId(self.adts.len() as u32);
        self.program.adts.push(adt);
        self.adts.push(facts);
        id
    }

    /// Whether the declaration at `declared` may be expanded once more, with these arguments.
    pub(super) fn admits_instance(&mut self, args: &[Ty], declared: Span, used: Span) -> bool {
        const BYTES_PER_SOURCE_BYTE: usize = 32;
        self.admits_nesting(args, used)
            && !args.contains(&Ty::Opaque)
            && self.expand(declared.range().len() * BYTES_PER_SOURCE_BYTE, used)
    }

    pub(super) fn admits_nesting(&mut self, args: &[Ty], used: Span) -> bool {
        let fits = self.names_in(args) <= MAX_TYPE_ARG_NAMES && self.adt_depth <= MAX_NESTING;
        if !fits {
            self.unsupported("very deeply nested generic types", used);
        }
        fits
    }

    pub(super) fn names_in(&self, args: &[Ty]) -> u32 {
        let names = |&arg: &Ty| match arg {
            Ty::Vec(item) => 1 + self.names_in(&[self.program.ty(item)]),
            _ => self.facts(arg).map_or(1, |facts| facts.names),
        };
        args.iter().map(names).sum()
    }

    pub(super) fn facts(&self, ty: Ty) -> Option<&AdtFacts<'a>> {
        match ty {
            Ty::Adt(adt) => Some(&self.adts[adt.index()]),
            _ => None,
        }
    }

    pub(super) fn is_owned(&self, ty: Ty) -> bool {
        matches!(ty, Ty::String | Ty::Bytes | Ty::Vec(_))
            || self.facts(ty).is_some_and(|facts| facts.owned)
    }

    pub(super) fn define(&mut self, declared: TypeId, args: &[Ty]) -> (Adt, AdtFacts<'a>) {
        let decl = self.types[declared.0].decl;
        let env: Vec<_> = decl
            .type_params
            .iter()
            .map(|param| param.text)
            .zip(args.iter().copied())
            .collect();
        let mut facts = AdtFacts {
            declared,
            parent: decl
                .parent
                .as_ref()
                .and_then(|parent| self.parent_class(parent, &env)),
            cases: decl
                .cases
                .iter()
                .map(|case| case.name.text)
                .zip(0..)
                .collect(),
            fields: FxHashMap::default(),
            owned: decl.kind == AdtKind::Resource || declared == prelude::BOX,
            has_payload: false,
            drop_effects: self.finalizer_effects(decl),
            lack: None,
            digest: [0; 32],
            parts: 1,
            depth: 0,
            names: 1 + self.names_in(args),
        };
        let cases: Vec<_> = decl
            .cases
            .iter()
            .zip(0..)
            .map(|(case, index)| self.define_case(case, index, &env, &mut facts))
            .collect();
        for field in cases.iter().flat_map(|case| &case.fields) {
            self.absorb(&mut facts, field.ty);
        }
        facts.depth = facts.depth.max(
            facts
                .parent
                .map_or(0, |parent| self.adts[parent.index()].depth + 1),
        );
        let native = prelude::native(declared);
        // A list is immutable, so it is shared rather than moved.
        facts.owned &= native != Some(Native::List);
        facts.drop_effects.sort_unstable();
        facts.drop_effects.dedup();
        let adt = Adt {
            id: self.types[declared.0].id.clone(),
            name: decl.name.text.to_owned(),
            module: Some(self.module).filter(|&module| module != self.prelude()),
            type_args: args.to_vec(),
            kind: decl.kind,
            native,
            cases,
            invariant: self.types[declared.0].invariant,
            has_finalizer: decl.drops.iter().any(|drop| drop.import.is_some()),
            span: decl.span,
        };
        self.limit_size(adt, facts)
    }

    /// Empties a type that is too large, so that no later stage has to walk it.
    fn limit_size(&mut self, mut adt: Adt, facts: AdtFacts<'a>) -> (Adt, AdtFacts<'a>) {
        if facts.parts > MAX_PARTS || facts.depth > MAX_NESTING {
            self.unsupported(
                format!("a type with more than {MAX_PARTS} parts or {MAX_NESTING} levels"),
                adt.span,
            );
            adt.cases
                .iter_mut()
                .flat_map(|case| &mut case.fields)
                .for_each(|field| field.ty = Ty::Opaque);
        }
        (adt, facts)
    }

    fn parent_class(&mut self, written: &ast::Type<'a>, env: &TypeEnv<'a>) -> Option<AdtId> {
        const BYTES_PER_FIELD: usize = 128;
        match self.resolve_type(written, env) {
            Ty::Adt(parent) if self.program.adt(parent).kind == AdtKind::Class => {
                let inherited = self.adts[parent.index()].fields.len();
                if self.adts[parent.index()].depth <= MAX_NESTING
                    && self.expand(inherited * BYTES_PER_FIELD, written.span)
                {
                    return Some(parent);
                }
            }
            Ty::Opaque => {}
            _ => self.error(
                "SPX-T227",
                written.span,
                "a class can extend only a class",
                "make it a class, or hold it in a field",
            ),
        }
        None
    }

    fn define_case(
        &mut self,
        case: &ast::Case<'a>,
        index: u32,
        env: &TypeEnv<'a>,
        facts: &mut AdtFacts<'a>,
    ) -> hir::Case {
        let mut fields = Vec::new();
        if let Some(parent) = facts.parent {
            fields.clone_from(&self.program.adt(parent).cases[0].fields);
            facts.fields.clone_from(&self.adts[parent.index()].fields);
        }
        for field in &case.fields {
            let Name { text: name, span } = field.name;
            let place = FieldPlace {
                index: fields.len() as u32,
                module: self.module,
                span,
            };
            if facts.fields.insert((index, name), place).is_some() {
                self.error(
                    "SPX-T229",
                    span,
                    format!("the field `{name}` is already inherited"),
                    "remove or rename it",
                );
            }
            let ty = self.resolve_type(&field.ty, env);
            fields.push(hir::Field {
                id: field.id.as_ref().map(|id| id.text.clone()),
                name: name.to_owned(),
                ty: self.storable(ty, "SPX-T215", field.ty.span),
            });
        }
        hir::Case {
            id: case.id.as_ref().map(|id| id.text.clone()),
            name: case.name.text.to_owned(),
            fields,
        }
    }

    fn absorb(&self, facts: &mut AdtFacts<'a>, field: Ty) {
        let inner = self.facts(self.innermost(field));
        facts.has_payload = true;
        facts.owned |= self.is_owned(field);
        facts.parts = facts
            .parts
            .saturating_add(inner.map_or(1, |inner| inner.parts));
        facts.depth = facts.depth.max(inner.map_or(0, |inner| inner.depth) + 1);
        facts
            .drop_effects
            .extend(inner.iter().flat_map(|inner| &inner.drop_effects));
    }
}
