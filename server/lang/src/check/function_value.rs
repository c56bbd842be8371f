//! Function values, as variants.
//!
//! Each function type has a case for every function of the program that is used as a value of it, so a call
//! of a value is a `match` whose arms make plain calls. The arms are added once all cases are known.

use rustc_hash::FxHashMap;

use super::{Checker, fingerprint, prelude};
use crate::hir::{
    AdtId, Arm, Case, Expr, ExprId, ExprKind, Field, FuncId, Function, Local, LocalId, Pattern,
    Span, Ty,
};
use crate::syntax::ast::FnKind;

#[derive(Default)]
pub(super) struct FunctionValues {
    types: FxHashMap<(FnKind, Vec<Ty>), AdtId>,
    /// The function of each case after the first.
    targets: FxHashMap<AdtId, Vec<FuncId>>,
    cases: FxHashMap<(AdtId, FuncId), u32>,
    names: FxHashMap<(AdtId, String), u32>,
    pub dispatches: Vec<Dispatch>,
}

/// A `match` on a function value that has only its first arm so far.
pub(super) struct Dispatch {
    pub function: FuncId,
    pub at: ExprId,
    pub action: Action,
}

pub(super) enum Action {
    Call(Vec<LocalId>),
    /// Gives the same `FnMutI64` with this as its state.
    Renew(LocalId),
}

impl Checker<'_> {
    /// `types` are those of the parameters and then of the result.
    pub(super) fn function_type(&mut self, kind: FnKind, types: Vec<Ty>, span: Span) -> Ty {
        let key = (kind, types);
        if let Some(&known) = self.function_values.types.get(&key) {
            return Ty::Adt(known);
        }
        let Some(&result) = key
            .1
            .last()
            .filter(|_| self.admits_instance(&key.1, span, span))
        else {
            return Ty::Opaque;
        };
        let (mut adt, mut facts) = self
            .within(self.prelude(), |checker| {
                checker.define(prelude::FUNCTION, &[result])
            })
            .0;
        (adt.id, adt.name) = (kind.keyword().to_owned(), kind.keyword().to_owned());
        adt.type_args.clone_from(&key.1);
        facts.owned = kind == FnKind::Once;
        facts.names = 1 + self.names_in(&key.1);
        facts.lack = key
            .1
            .iter()
            .find_map(|&ty| self.facts(self.innermost(ty))?.lack.clone());
        let id = self.add_adt(adt, facts);
        self.function_values
            .names
            .insert((id, self.program.adt(id).cases[0].name.clone()), 1);
        self.function_values.types.insert(key, id);
        Ty::Adt(id)
    }

    /// The case of `ty` that stands for `target`.
    pub(super) fn function_case(
        &mut self,
        ty: AdtId,
        target: FuncId,
        name: &str,
        fields: Vec<Field>,
    ) -> u32 {
        let (values, cases) = (
            &mut self.function_values,
            &mut self.program.adts[ty.index()].cases,
        );
        *values.cases.entry((ty, target)).or_insert_with(|| {
            // A value is written as its case's name, so no two may share one.
            let mut name = name.to_owned();
            loop {
                let uses = values.names.entry((ty, name.clone())).or_default();
                *uses += 1;
                if *uses == 1 {
                    break;
                }
                name = format!("{name}_{uses}");
            }
            cases.push(Case {
                id: None,
                name,
                fields,
            });
            values.targets.entry(ty).or_default().push(target);
            cases.len() as u32 - 1
        })
    }

    pub(super) fn functions_used_as_values(&self) -> impl Iterator<Item = FuncId> {
        let targets = self.function_values.cases.keys().map(|&(_, target)| target);
        targets.filter(|target| self.items[target.index()].captured.is_none())
    }

    /// None if a function was reused, since its types may have gained a case.
    pub(super) fn finish_function_values(&mut self) -> Option<()> {
        if self.function_values.types.is_empty() {
            return Some(());
        }
        if self.reused > 0 {
            return None;
        }
        self.memo.reusable.fill(None);
        for index in 0..self.adts.len() {
            self.adts[index].digest =
                fingerprint::of_adt(&self.program, &self.program.adts[index], &self.adts);
        }
        for dispatch in std::mem::take(&mut self.function_values.dispatches) {
            let module = self.program.function(dispatch.function).module;
            let gap = self.within(module, |checker| checker.add_arms(&dispatch)).1;
            let function = &mut self.program.functions[dispatch.function.index()];
            function.gap = function.gap.take().or(gap);
        }
        Some(())
    }

    fn add_arms(
        &mut self,
        Dispatch {
            function,
            at,
            action,
        }: &Dispatch,
    ) -> Option<()> {
        const BYTES_PER_ARM: usize = 1024;
        let site = self.program.function(*function).expr(*at).clone();
        // The nodes of a hint that was dropped are blank.
        let ExprKind::Match(value, mut arms) = site.kind.clone() else {
            return None;
        };
        let Ty::Adt(adt) = self.program.function(*function).expr(value).ty else {
            return None;
        };
        let count = self.function_values.targets.get(&adt)?.len();
        self.expand(count * BYTES_PER_ARM, site.span)
            .then_some(())?;
        let function = &mut self.program.functions[function.index()];
        let cases = self.program.adts[adt.index()].cases.iter().zip(0..).skip(1);
        for ((case, index), &target) in cases.zip(&self.function_values.targets[&adt]) {
            let first = function.locals.len() as u32;
            function
                .locals
                .extend(case.fields.iter().map(|field| Local {
                    name: format!("{}.{}", case.name, field.name),
                    ty: field.ty,
                    mutable: false,
                    span: site.span,
                }));
            let captures = (first..function.locals.len() as u32).map(LocalId);
            let mut read = |local| {
                let ty = function.local(local).ty;
                push(
                    function,
                    Expr {
                        kind: ExprKind::Local(local),
                        ty,
                        ..site
                    },
                )
            };
            let kind = match action {
                Action::Call(args) => ExprKind::Call(
                    target,
                    captures
                        .clone()
                        .chain(args.iter().copied())
                        .map(read)
                        .collect(),
                ),
                Action::Renew(state) => ExprKind::Construct {
                    case: index,
                    fields: vec![(0, read(*state))],
                },
            };
            arms.push(Arm {
                pattern: Pattern::Case(index, captures.map(Pattern::Bind).collect()),
                guard: None,
                body: push(function, Expr { kind, ..site }),
            });
        }
        function.exprs[at.index()].kind = ExprKind::Match(value, arms);
        Some(())
    }
}

fn push(function: &mut Function, expr: Expr) -> ExprId {
    function.exprs.push(expr);
    ExprId(function.exprs.len() as u32 - 1)
}
