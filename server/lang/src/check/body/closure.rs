//! Making function values, and calling them.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::super::function_value::{Action, Dispatch};
use super::super::item::{Captured, Origin, Signature};
use super::super::types::is_view;
use super::Body;
use crate::hir::{
    AdtId, Arm, Builtin, ExprId, ExprKind, Field, FuncId, LocalId, Pattern, Span, Stmt, Ty,
};
use crate::syntax::ast::{Call, Closure, FnKind, Mode, Name};
use crate::syntax::lexer::Kind;

const CODE: &str = "SPX-T288";

impl<'a> Body<'_, 'a> {
    pub(super) fn function_value(&mut self, target: FuncId, name: Name<'a>) -> ExprId {
        let item = &self.checker.items[target.index()];
        let (signature, module) = (item.signature.clone(), item.module);
        let fault = match item.origin {
            _ if !item.origin.effects().is_empty() => Some("has effects"),
            _ if !item.type_args.is_empty() => Some("is generic"),
            Origin::Import(_) => Some("belongs to an interface"),
            _ => None,
        };
        self.checker
            .refer(name.span, module, self.checker.item_name(target).span);
        if let Some(fault) = fault {
            let message = format!("`{}` {fault}, so it cannot be a value", name.text);
            return self.error(CODE, name.span, message, "call it directly");
        }
        signature
            .lack
            .as_ref()
            .inspect(|lack| self.checker.lack(lack, name.span));
        let Some(adt) = self.type_of_value(FnKind::Plain, &signature, name.span) else {
            return self.missing(name.span);
        };
        let case = self
            .checker
            .function_case(adt, target, name.text, Vec::new());
        let fields = Vec::new();
        self.push(
            ExprKind::Construct { case, fields },
            Ty::Adt(adt),
            name.span,
        )
    }

    /// Its body becomes a function of its own, which is checked in its turn.
    pub(super) fn closure(&mut self, closure: &'a Closure<'a>, span: Span) -> ExprId {
        let params = closure.params.iter();
        let params =
            params.map(|param| (self.checker.resolve_type(&param.ty, &self.env), param.mode));
        let mut signature = Signature {
            params: params.collect(),
            result: self.checker.result_type(&closure.result, &self.env),
            lack: None,
        };
        let Some(adt) = self.type_of_value(closure.kind, &signature, span) else {
            return self.missing(span);
        };
        let names = self.captures(closure);
        let values: Vec<_> = names.iter().map(|&name| self.name(name)).collect();
        let types: Vec<_> = values.iter().map(|&value| self.ty(value)).collect();
        for (name, &ty) in names.iter().zip(&types) {
            match ty {
                Ty::Bytes if closure.kind != FnKind::Once => {
                    let message =
                        format!("only a `once fn` can take `{}`, which is owned", name.text);
                    return self.error(CODE, name.span, message, "write `once fn`");
                }
                Ty::Adt(_) | Ty::Vec(_) => {
                    return self.unsupported(
                        format!("a closure that captures a `{}`", self.name_of(ty)),
                        name.span,
                    );
                }
                _ => {}
            }
        }
        if closure.kind == FnKind::Mut && types != [signature.result] {
            let message = "a `mut fn` captures one value, its state, and gives the next state";
            return self.error(
                CODE,
                span,
                message,
                "write `mut fn(x: i64) -> i64 { step(state, x) }`",
            );
        }
        let mut case = 0;
        if !self.is_probe {
            let mode = |ty| if is_view(ty) { Mode::Borrow } else { Mode::Own };
            signature
                .params
                .splice(..0, types.iter().map(|&ty| (ty, mode(ty))));
            self.closures += 1;
            let name = format!("{}_closure{}", self.function.name, self.closures);
            let symbol = format!("{}::closure{}", self.function.symbol, self.closures);
            let target = self
                .checker
                .add_item(Origin::Closure(closure), symbol, None);
            let fields = names.iter().zip(types);
            let fields = fields.map(|(name, ty)| Field {
                id: None,
                name: name.text.to_owned(),
                ty,
            });
            case = self
                .checker
                .function_case(adt, target, &name, fields.collect());
            let item = &mut self.checker.items[target.index()];
            item.signature = Rc::new(signature);
            item.captured = Some(Captured {
                name,
                names,
                env: self.env.clone(),
            });
        }
        let fields = (0..).zip(values).collect();
        self.push(ExprKind::Construct { case, fields }, Ty::Adt(adt), span)
    }

    fn type_of_value(&mut self, kind: FnKind, signature: &Signature, span: Span) -> Option<AdtId> {
        if self.in_hint() {
            self.checker.error(
                CODE,
                span,
                "a hint cannot make a function value",
                "call the function",
            );
            return None;
        }
        let types = signature
            .params
            .iter()
            .map(|&(ty, _)| ty)
            .chain([signature.result]);
        match self.checker.function_type(kind, types.collect(), span) {
            Ty::Adt(adt) => Some(adt),
            _ => None,
        }
    }

    /// The first mention of each outer local. Nothing in a body may shadow one, so its words are enough.
    fn captures(&self, closure: &Closure<'a>) -> Vec<Name<'a>> {
        let (file, body) = (self.checker.file(), closure.body.span);
        let [first, end] = [body.start, body.end]
            .map(|at| file.tokens.partition_point(|token| token.span.start < at));
        let mut seen: FxHashSet<_> = closure.params.iter().map(|param| param.name.text).collect();
        let mentions = file.tokens[first..end].windows(3).filter_map(|tokens| {
            let [before, text, after] = [0, 1, 2].map(|at| &file.source[tokens[at].span.range()]);
            let is_function = || {
                self.checker.scope().functions.contains_key(text)
                    || Builtin::from_name(text).is_some()
            };
            let is_value = tokens[1].kind == Kind::Ident
                && before != "."
                && after != ":"
                && !(after == "(" && is_function());
            (is_value && self.names.contains_key(text) && seen.insert(text)).then_some(Name {
                text,
                span: tokens[1].span,
            })
        });
        mentions.collect()
    }

    pub(super) fn call_value(
        &mut self,
        callee: LocalId,
        adt: AdtId,
        call: &'a Call<'a>,
        args: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let (name, declared) = (call.name, self.checker.program.adt(adt));
        let (mut params, has_state) = (
            declared.type_args.clone(),
            declared.name == FnKind::Mut.keyword(),
        );
        let result = params.pop().unwrap_or(Ty::Opaque);
        if !self.check_count(call, params.len()) {
            return self.push(ExprKind::Missing, result, span);
        }
        if has_state && !self.function.local(callee).mutable {
            return self.unsupported("a call of a `FnMutI64` that is not `let mut`", span);
        }
        let (mut stmts, mut locals) = (Vec::new(), Vec::new());
        for ((arg, ty), position) in args.into_iter().zip(params).zip(1..) {
            let arg = self.fit(arg, ty, "SPX-T205", self.span(arg), || {
                format!("argument {position} of `{}`", name.text)
            });
            let local = self.add_local(&format!("{}.{position}", name.text), ty, false, span);
            stmts.push(Stmt::Let(local, arg));
            locals.push(local);
        }
        let answer = self.add_local(&format!("{}.answer", name.text), result, false, span);
        let mut inputs = vec![answer];
        if self.checker.program.adt(adt).name == FnKind::Plain.keyword() {
            inputs.extend([callee].iter().chain(&locals));
        }
        let inputs = inputs.into_iter().map(|local| {
            let ty = self.function.local(local).ty;
            self.push(ExprKind::Local(local), ty, span)
        });
        let inputs = inputs.collect();
        let unknown = self.push(
            ExprKind::Builtin(Builtin::UnknownResult, inputs),
            result,
            span,
        );
        let mut value = self.dispatch(name, Pattern::Bind(answer), unknown, Action::Call(locals));
        if has_state {
            let state = self.add_local(&format!("{}.state", name.text), result, false, span);
            let same = self.push(ExprKind::Local(callee), Ty::Adt(adt), span);
            let renewed = self.dispatch(name, Pattern::Wildcard, same, Action::Renew(state));
            stmts.extend([Stmt::Let(state, value), Stmt::Assign(callee, renewed)]);
            value = self.push(ExprKind::Local(state), result, span);
        }
        self.push(ExprKind::Block(stmts, Some(value)), result, span)
    }

    /// A `match` on the function value `name`, with its arm for an unknown function.
    fn dispatch(
        &mut self,
        name: Name<'a>,
        answer: Pattern,
        body: ExprId,
        action: Action,
    ) -> ExprId {
        let (value, pattern) = (self.name(name), Pattern::Case(0, vec![answer]));
        let arms = vec![Arm {
            pattern,
            guard: None,
            body,
        }];
        let at = self.push(ExprKind::Match(value, arms), self.ty(body), self.span(body));
        self.match_modes.insert(at, Mode::Own);
        if !self.is_probe {
            let function = self.id;
            self.checker.function_values.dispatches.push(Dispatch {
                function,
                at,
                action,
            });
        }
        at
    }
}
