//! Generic functions, which are checked once for each list of type arguments.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::cycles::dependency_order;
use super::item::{Item, Origin, Signature};
use super::types::TypeEnv;
use super::{Checker, body};
use crate::hir::{
    self, Builtin, ExprId, ExprKind, FuncId, Function, FunctionKind, GapKind, Native, Pattern,
    Program, Span, Ty,
};
use crate::syntax::ast::{Type, TypeKind};

impl<'a> Checker<'a> {
    /// Checks it with every parameter as `i64`, then with each in turn as `bool`. The two types
    /// share only `==`, so a body that passes both assumes no more than that of its parameters.
    pub(super) fn check_template(&mut self, id: FuncId) -> Function {
        let mut template = body::check(self, id, None);
        let mut parametric = true;
        for (index, param) in self.type_params(id).enumerate() {
            if template
                .gap
                .as_ref()
                .is_some_and(|gap| gap.kind == GapKind::CompileError)
            {
                break;
            }
            let mut type_args = self.items[id.index()].type_args.clone();
            type_args[index] = Ty::BOOL;
            let reported = self.diagnostics.len();
            let probe = body::check(self, id, Some(&type_args));
            self.qualify_errors(reported, &format!("`{param}` is `bool`"));
            if probe
                .gap
                .as_ref()
                .is_some_and(|gap| template.gap.is_none() || gap.kind == GapKind::CompileError)
            {
                template.gap = probe.gap;
            } else {
                parametric &= is_uniform(&self.program, &template, &probe);
            }
        }
        template.kind = FunctionKind::Template {
            parametric: parametric && template.gap.is_none(),
        };
        template
    }

    pub(super) fn check_instance(&mut self, id: FuncId, template: FuncId) -> Function {
        let reported = self.diagnostics.len();
        let mut instance = body::check(self, id, None);
        instance.kind = FunctionKind::Instance { template };
        match self.program.function(template).gap {
            Some(_) => self.diagnostics.truncate(reported),
            None => {
                let args = self.items[id.index()]
                    .type_args
                    .iter()
                    .map(|&arg| self.program.type_name(arg));
                let call = hir::applied(&instance.name, args);
                self.qualify_errors(reported, &format!("called as `{call}`"));
                let errors = self.diagnostics.split_off(reported);
                self.instance_errors.push((id, errors));
            }
        }
        instance
    }

    fn qualify_errors(&mut self, since: usize, condition: &str) {
        for error in self.diagnostics[since..]
            .iter_mut()
            .filter(|found| found.is_error())
        {
            error.message = format!("{} when {condition}", error.message);
        }
    }

    /// The function that a call with these type arguments runs, and its signature.
    pub(super) fn instance(
        &mut self,
        template: FuncId,
        type_args: Vec<Ty>,
        span: Span,
    ) -> Option<(FuncId, Rc<Signature>)> {
        let key = (template, type_args);
        if let Some(&known) = self.instances.get(&key) {
            return Some((known, self.items[known.index()].signature.clone()));
        }
        let Item {
            origin: origin @ Origin::Function(function, _),
            module,
            ..
        } = self.items[template.index()]
        else {
            return None;
        };
        if !self.admits_instance(&key.1, function.span, span) {
            return None;
        }
        let (signature, gap) = self.signature(template, &key.1);
        let declared = &self.items[template.index()];
        let (id, symbol) = (
            declared.id.clone(),
            hir::applied(
                &declared.symbol,
                key.1.iter().map(|&arg| self.type_symbol(arg)),
            ),
        );
        let (this, symbol) = (self.next_item(), self.unique_symbol(&symbol));
        self.memo.note_instance(symbol.as_bytes());
        self.items.push(Item {
            origin,
            module,
            id,
            symbol,
            type_args: key.1.clone(),
            template: Some(template),
            signature: signature.clone(),
            gap,
            captured: None,
        });
        self.instances.insert(key, this);
        Some((this, signature))
    }

    /// Names declared types by id, since two modules may use one name.
    fn type_symbol(&self, ty: Ty) -> String {
        match ty {
            Ty::Adt(adt) => {
                let adt = self.program.adt(adt);
                hir::applied(
                    &adt.id,
                    adt.type_args.iter().map(|&arg| self.type_symbol(arg)),
                )
            }
            Ty::Vec(item) => format!("Vec<{}>", self.type_symbol(self.program.ty(item))),
            _ => self.program.type_name(ty),
        }
    }

    /// Fills the opaque entries of `env` from a parameter's written type and its argument's type.
    pub(super) fn infer(&self, written: &Type<'a>, actual: Ty, env: &mut TypeEnv<'a>) {
        let (name, args) = match &written.kind {
            TypeKind::Named(name, args) => (name.text, args),
            TypeKind::Function(kind, types) => (kind.keyword(), types),
            TypeKind::Array(_) => return,
        };
        match (env.iter_mut().find(|(param, _)| *param == name), actual) {
            (Some((_, slot @ Ty::Opaque)), _) => *slot = actual,
            (None, Ty::Vec(item)) => args
                .iter()
                .for_each(|arg| self.infer(arg, self.program.ty(item), env)),
            (None, Ty::Adt(adt)) => {
                args.iter()
                    .zip(&self.program.adt(adt).type_args)
                    .for_each(|(arg, &actual)| self.infer(arg, actual, env));
            }
            _ => {}
        }
    }

    fn report_called_instances(&mut self) {
        let mut is_called: Vec<_> = self.items.iter().map(|it| it.template.is_none()).collect();
        let mut pending: Vec<_> = self
            .program
            .function_ids()
            .filter(|id| is_called[id.index()])
            .collect();
        while let Some(caller) = pending.pop() {
            let callees = self.program.function(caller).callees();
            pending
                .extend(callees.filter(|it| !std::mem::replace(&mut is_called[it.index()], true)));
        }
        for (instance, errors) in std::mem::take(&mut self.instance_errors) {
            if is_called[instance.index()] {
                self.diagnostics.extend(errors);
            }
        }
    }

    /// Refuses recursion among generic functions, and lets one be parametric only if its callees are.
    pub(super) fn finish_generics(&mut self) {
        self.report_called_instances();
        let template = |callee: FuncId| self.items[callee.index()].template.map(FuncId::index);
        let callees = |function: &Function| function.callees().filter_map(template).collect();
        let edges: Vec<Vec<usize>> = self.program.functions.iter().map(callees).collect();
        // A vector of records holds fewer items, so what was shown for `i64` may not hold of it.
        let has_record =
            |item: &&Item<'a>| item.type_args.iter().any(|ty| matches!(ty, Ty::Adt(_)));
        let on_records = self
            .items
            .iter()
            .filter(has_record)
            .filter_map(|item| item.template);
        let on_records: FxHashSet<_> = on_records.map(FuncId::index).collect();
        for (index, is_cyclic) in dependency_order(&edges) {
            let function = &self.program.functions[index];
            let FunctionKind::Template { parametric } = function.kind else {
                continue;
            };
            let is_particular = |&callee: &usize| {
                self.program.functions[callee].kind == FunctionKind::Template { parametric: false }
            };
            let depends_on_size = on_records.contains(&index) && sizes_vectors(function);
            let parametric = parametric
                && !is_cyclic
                && !depends_on_size
                && !edges[index].iter().any(is_particular);
            if is_cyclic {
                let (span, help) = (function.name_span, "use a loop, or write it for one type");
                let refuse = |checker: &mut Self| {
                    checker.error(
                        "SPX-T226",
                        span,
                        "a generic function cannot be recursive",
                        help,
                    )
                };
                self.program.functions[index].gap = self.within(function.module, refuse).1;
            }
            self.program.functions[index].kind = FunctionKind::Template { parametric };
        }
        for (index, item) in self.items.iter().enumerate() {
            if let Some(gap) = item
                .template
                .and_then(|template| self.program.function(template).gap.clone())
            {
                self.program.functions[index].gap = Some(gap);
            }
        }
    }
}

/// Whether no operation looks at a value whose type differs between the two.
fn is_uniform(program: &Program, template: &Function, probe: &Function) -> bool {
    let differs = |at: &ExprId| {
        probe
            .exprs
            .get(at.index())
            .is_none_or(|other| other.ty != template.expr(*at).ty)
    };
    let mut uniform = template.exprs.len() == probe.exprs.len();
    for (expr, at) in template.exprs.iter().zip((0..).map(ExprId)) {
        uniform &= expr.in_hint
            || !match &expr.kind {
                ExprKind::Unary(_, operand) | ExprKind::Binary(_, operand, _) => differs(operand),
                ExprKind::Builtin(builtin, args) => {
                    !only_moves_items(*builtin) && (differs(&at) || args.iter().any(differs))
                }
                // A closure's body is not looked into.
                ExprKind::Construct { .. } => {
                    matches!(expr.ty, Ty::Adt(adt) if program.adt(adt).native == Some(Native::Function))
                }
                ExprKind::Match(scrutinee, arms) => {
                    differs(scrutinee)
                        && arms
                            .iter()
                            .any(|arm| matches!(arm.pattern, Pattern::Literal(_)))
                }
                _ => false,
            };
    }
    uniform
}

fn only_moves_items(builtin: Builtin) -> bool {
    use Builtin::*;
    is_sizing(builtin)
        || matches!(
            builtin,
            VecPush
                | VecLen
                | VecCapacity
                | VecGet
                | VecCloneAt
                | VecSet
                | VecReplace
                | VecClear
                | VecIntoIter
                | IterNext
                | BoxNew
                | BoxGet
                | BoxIntoInner
                | UnknownResult
        )
}

fn sizes_vectors(function: &Function) -> bool {
    let mut exprs = function.exprs.iter();
    exprs.any(|expr| matches!(expr.kind, ExprKind::Builtin(builtin, _) if is_sizing(builtin)))
}

fn is_sizing(builtin: Builtin) -> bool {
    use Builtin::*;
    matches!(
        builtin,
        VecWithCapacity | VecOf | VecReserveExact | VecReserveOwned
    )
}
