//! Calls to functions and methods.

use std::rc::Rc;

use super::super::item::{Origin, Signature};
use super::super::report::did_you_mean;
use super::Body;
use super::builtin::may_be_newer_builtin;
use crate::diagnostic::counted;
use crate::hir::{AdtId, AdtKind, Builtin, ExprId, ExprKind, FuncId, LocalId, Native, Span, Ty};
use crate::syntax::ast::{self, Call, Name};

impl<'a> Body<'_, 'a> {
    pub(super) fn call(&mut self, call: &'a Call<'a>, span: Span) -> ExprId {
        let name = call.name;
        let args: Vec<_> = call.args.iter().map(|arg| self.value(arg)).collect();
        let local = self
            .names
            .get(name.text)
            .map(|&local| (local, self.function.local(local).ty));
        if let Some((local, ty @ Ty::Adt(adt))) = local
            && self.native(ty) == Some(Native::Function)
        {
            return self.call_value(local, adt, call, args, span);
        }
        match (
            self.checker.scope().functions.get(name.text).cloned(),
            Builtin::from_name(name.text),
        ) {
            (Some(Ok(callee)), _) => return self.invoke(callee, None, call, args, span),
            (Some(Err(lack)), _) => self.checker.lack(&lack, name.span),
            (None, Some(builtin)) => return self.builtin(builtin, call, args, span),
            _ if matches!(local, Some((_, Ty::Opaque))) => {}
            _ if let Some(hint) = self.hint_call(call, &args, span) => return hint,
            _ if self.checker.in_dependency()
                || may_be_newer_builtin(name.text, !self.effects.is_empty()) =>
            {
                self.checker
                    .unsupported(format!("the unknown function `{}`", name.text), name.span)
            }
            _ => self.unknown_function(name),
        }
        self.missing(span)
    }

    fn unknown_function(&mut self, name: Name<'a>) {
        let help = match name.text {
            "Some" | "None" => {
                Some("write `Option<i64>::Some { value: x }` or `Option<i64>::None {}`".to_owned())
            }
            "Ok" | "Err" => Some(
                "write `Result<i64, i64>::Ok { value: x }` or `Result<i64, i64>::Err { error: e }`"
                    .to_owned(),
            ),
            "old" => Some(
                "parameters never change, so in `ensures` each has its value at entry".to_owned(),
            ),
            _ if self.checker.may_suggest() => {
                let built_in = Builtin::ALL.iter().map(|builtin| builtin.name());
                did_you_mean(
                    name.text,
                    self.checker
                        .scope()
                        .functions
                        .keys()
                        .copied()
                        .chain(built_in),
                )
            }
            _ => None,
        };
        let help =
            help.unwrap_or_else(|| "declare it, or import it with `use function`".to_owned());
        self.checker.error(
            "SPX-T203",
            name.span,
            format!("there is no function `{}`", name.text),
            help,
        );
    }

    /// With no `receiver`, a call through `super`.
    pub(super) fn method_call(
        &mut self,
        receiver: Option<&'a ast::Expr<'a>>,
        call: &'a Call<'a>,
        span: Span,
    ) -> ExprId {
        let receiver = match receiver {
            Some(receiver) => self.value(receiver),
            None => self.parent_view(span),
        };
        let args = [receiver]
            .into_iter()
            .chain(call.args.iter().map(|arg| self.value(arg)))
            .collect();
        let (ty, name) = (self.ty(receiver), call.name);
        let class = match ty {
            Ty::Adt(adt) if self.checker.program.adt(adt).kind == AdtKind::Class => Some(adt),
            _ => None,
        };
        if let Some((method, holder)) =
            class.and_then(|class| self.checker.find_method(class, name.text))
        {
            return self.invoke(method, Some(holder), call, args, span);
        }
        if ty != Ty::Opaque
            && self
                .checker
                .facts(ty)
                .is_none_or(|facts| facts.lack.is_none())
        {
            let help = if class.is_some() {
                "declare it in the class or in one of its ancestors"
            } else {
                "only classes have methods: call a function, as in `f(x)`"
            };
            self.checker.error(
                "SPX-T203",
                name.span,
                format!("`{}` has no method `{}`", self.name_of(ty), name.text),
                help,
            );
        }
        self.missing(span)
    }

    /// `self` as its parent class.
    fn parent_view(&mut self, span: Span) -> ExprId {
        let is_method =
            matches!(self.origin, Origin::Function(_, Some(_))) && self.function.param_count > 0;
        let ty = self.function.locals[0].ty;
        match self.checker.facts(ty).and_then(|facts| facts.parent) {
            Some(parent) if is_method => {
                let this = self.push(ExprKind::Local(LocalId(0)), ty, span);
                self.push(ExprKind::Upcast(this), Ty::Adt(parent), span)
            }
            _ if is_method && self.checker.gap.is_some() => self.missing(span),
            _ => self.error(
                "SPX-T231",
                span,
                "`super` needs a method of a class that has a parent",
                "call the method on a value instead",
            ),
        }
    }

    /// For a method, `holder` is the class that declares it, and the receiver is the first of `args`.
    fn invoke(
        &mut self,
        declared: FuncId,
        holder: Option<AdtId>,
        call: &'a Call<'a>,
        mut args: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let (name, item) = (call.name, &self.checker.items[declared.index()]);
        let (origin, module) = (item.origin, item.module);
        self.checker
            .refer(name.span, module, self.checker.item_name(declared).span);
        self.perform(
            origin.effects().iter().map(|effect| effect.text.as_str()),
            name,
        );
        let Some((callee, signature)) = self.specialise(declared, holder, call, &args) else {
            return self.missing(span);
        };
        signature
            .lack
            .as_ref()
            .inspect(|lack| self.checker.lack(lack, name.span));
        let receivers = usize::from(holder.is_some());
        if matches!(origin, Origin::Import(ast::Import { params: None, .. }))
            || !self.check_count(call, signature.params.len().saturating_sub(receivers))
        {
            return self.push(ExprKind::Missing, signature.result, span);
        }
        for ((arg, &(ty, _)), param) in args.iter_mut().zip(&signature.params).zip(origin.params())
        {
            *arg = self.fit(*arg, ty, "SPX-T205", self.span(*arg), || {
                format!("the argument `{}` of `{}`", param.name.text, name.text)
            });
        }
        if args.len() != signature.params.len() {
            // The method lacks `self`, and has an error of its own.
            self.checker.lack(&super::Lack::error(), name.span);
        }
        self.push(ExprKind::Call(callee, args), signature.result, span)
    }

    pub(super) fn check_count(&mut self, call: &Call<'a>, wanted: usize) -> bool {
        let given = call.args.len();
        if given != wanted {
            let message = format!(
                "`{}` takes {}, and has {given} here",
                call.name.text,
                counted(wanted, "argument")
            );
            self.checker.error(
                "SPX-T204",
                call.name.span,
                message,
                "pass one value for each parameter",
            );
        }
        given == wanted
    }

    fn specialise(
        &mut self,
        declared: FuncId,
        holder: Option<AdtId>,
        call: &'a Call<'a>,
        args: &[ExprId],
    ) -> Option<(FuncId, Rc<Signature>)> {
        let item = &self.checker.items[declared.index()];
        if item.type_args.is_empty() && call.type_args.is_empty() {
            return Some((declared, item.signature.clone()));
        }
        let type_args = self.type_args(declared, holder, call, args)?;
        if self.is_probe {
            return Some((declared, self.checker.signature(declared, &type_args).0));
        }
        self.checker.instance(declared, type_args, call.name.span)
    }

    /// Those of the method's class, then those written or else inferred.
    fn type_args(
        &mut self,
        declared: FuncId,
        holder: Option<AdtId>,
        call: &'a Call<'a>,
        args: &[ExprId],
    ) -> Option<Vec<Ty>> {
        const CODE: &str = "SPX-T225";
        let (name, item) = (call.name, &self.checker.items[declared.index()]);
        let (params, total) = (item.origin.params(), item.type_args.len());
        let mut type_args = holder.map_or_else(Vec::new, |class| {
            self.checker.program.adt(class).type_args.clone()
        });
        let own = total.saturating_sub(type_args.len());
        if !call.type_args.is_empty() {
            if call.type_args.len() != own {
                let message = format!(
                    "`{}` takes {}, and has {} here",
                    name.text,
                    counted(own, "type argument"),
                    call.type_args.len()
                );
                self.checker.error(
                    CODE,
                    name.span,
                    message,
                    "write one type for each of its type parameters",
                );
                return None;
            }
            type_args.extend(self.checker.resolve_type_args(&call.type_args, &self.env));
            return Some(type_args);
        }
        type_args.resize(total, Ty::Opaque);
        let mut env = self.checker.type_env(declared, &type_args);
        params
            .iter()
            .zip(args)
            .for_each(|(param, &arg)| self.checker.infer(&param.ty, self.ty(arg), &mut env));
        if let Some((unknown, _)) = env.iter().find(|(_, ty)| *ty == Ty::Opaque) {
            if args.iter().all(|&arg| self.ty(arg) != Ty::Opaque) {
                let help = format!(
                    "spell the type arguments out, as in `{}<{}>(…)`",
                    name.text,
                    vec!["i64"; own].join(", ")
                );
                self.checker.error(
                    CODE,
                    name.span,
                    format!("the arguments do not say what `{unknown}` is"),
                    help,
                );
            }
            return None;
        }
        Some(
            env.into_iter()
                .map(|(_, ty)| self.checker.storable(ty, CODE, name.span))
                .collect(),
        )
    }
}
