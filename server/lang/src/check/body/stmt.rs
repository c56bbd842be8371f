//! Blocks, statements, `return` and `?`.

use super::super::{OPTION, RESULT};
use super::{Body, Part};
use crate::hir::{ExprId, ExprKind, Span, Stmt, Ty};
use crate::syntax::ast::{self, Name, Text};

impl<'a> Body<'_, 'a> {
    pub(super) fn block(
        &mut self,
        stmts: &'a [ast::Stmt<'a>],
        tail: Option<&'a ast::Expr<'a>>,
        span: Span,
    ) -> ExprId {
        let (stmts, tail) = self.scoped(|this| {
            let (mut lowered, mut end) = (Vec::with_capacity(stmts.len()), span.start + 1);
            for stmt in stmts {
                this.asserts(end..=stmt.span().start, &mut lowered);
                lowered.push(this.stmt(stmt));
                end = stmt.span().end;
            }
            let last = tail.map_or(span.end - 1, |tail| tail.span.start);
            this.asserts(end..=last, &mut lowered);
            (lowered, tail.map(|tail| this.expr(tail)))
        });
        self.push(
            ExprKind::Block(stmts, tail),
            tail.map_or(Ty::Unit, |tail| self.ty(tail)),
            span,
        )
    }

    fn stmt(&mut self, stmt: &'a ast::Stmt<'a>) -> Stmt {
        match stmt {
            ast::Stmt::Let {
                name,
                mutable,
                ty,
                value,
            } => self.let_stmt(*name, *mutable, ty.as_ref(), value),
            ast::Stmt::Assign {
                target,
                field,
                value,
            } => {
                let value = self.value(value);
                self.assignment(*target, *field, value)
                    .unwrap_or(Stmt::Expr(value))
            }
            ast::Stmt::If(chain) => Stmt::Expr(self.if_stmt(chain)),
            ast::Stmt::Loop(the_loop) => Stmt::Expr(self.loop_stmt(the_loop)),
            ast::Stmt::Unsafe { audit, body } => Stmt::Expr(self.unsafe_stmt(audit, body)),
            ast::Stmt::Expr(expr) => Stmt::Expr(self.expr(expr)),
        }
    }

    fn let_stmt(
        &mut self,
        name: Name<'a>,
        mutable: bool,
        written: Option<&'a ast::Type<'a>>,
        value: &'a ast::Expr<'a>,
    ) -> Stmt {
        let mut id = self.value(value);
        let ty = match written {
            Some(written) => self.checker.resolve_type(written, &self.env),
            None => self.ty(id),
        };
        id = self.fit(id, ty, "SPX-T232", value.span, || {
            format!("`{}`", name.text)
        });
        Stmt::Let(self.declare(name, ty, mutable, "SPX-T209"), id)
    }

    fn assignment(
        &mut self,
        target: Name<'a>,
        field: Option<Name<'a>>,
        value: ExprId,
    ) -> Option<Stmt> {
        if self.part != Part::Body {
            self.checker.error(
                "SPX-U106",
                target.span,
                "a clause cannot assign",
                "move the computation into a function, and call that",
            );
        }
        let local = self.local(target)?;
        let captured = &self.checker.items[self.id.index()].captured;
        if captured
            .as_ref()
            .is_some_and(|it| local.index() < it.names.len())
        {
            let message = format!(
                "a closure has only a copy of `{}`, and cannot assign it",
                target.text
            );
            self.checker
                .error("SPX-T288", target.span, message, "return the new value");
            return None;
        }
        if !self.function.local(local).mutable {
            let code = if field.is_some() {
                "SPX-U107"
            } else {
                "SPX-U101"
            };
            let help = if local.index() < self.function.param_count {
                "a parameter never is: copy it into a `let mut` local"
            } else {
                "declare it with `let mut`"
            };
            self.checker.error(
                code,
                target.span,
                format!("`{}` is not mutable", target.text),
                help,
            );
        }
        let (ty, span) = (self.function.local(local).ty, self.span(value));
        let Some(name) = field else {
            return Some(Stmt::Assign(
                local,
                self.fit(value, ty, "SPX-U102", span, || format!("`{}`", target.text)),
            ));
        };
        let record = self.record(ty, "SPX-U112", target.span)?;
        let (field, ty) = self.find_field(record, 0, name, "SPX-U108")?;
        let value = self.fit(value, ty, "SPX-U110", span, || {
            format!("the field `{}`", name.text)
        });
        Some(Stmt::AssignField {
            local,
            field,
            value,
        })
    }

    fn if_stmt(&mut self, chain: &'a ast::Expr<'a>) -> ExprId {
        let ast::ExprKind::If(condition, then, otherwise) = &chain.kind else {
            return self.expr(chain);
        };
        let condition = self.condition(condition, "SPX-T210", "the condition of an `if`");
        let (then, otherwise) = (
            self.expr(then),
            otherwise.as_ref().map(|branch| self.if_stmt(branch)),
        );
        self.push(
            ExprKind::If(condition, then, otherwise),
            Ty::Unit,
            chain.span,
        )
    }

    fn unsafe_stmt(&mut self, audit: &Text, body: &'a ast::Expr<'a>) -> ExprId {
        if !self.checker.scope().permits.contains("unsafe") {
            self.checker.error(
                "SPX-N102",
                audit.span,
                "this module does not permit `unsafe`",
                "add `permit { unsafe }` below the `module` line",
            );
        }
        if audit.text.is_empty() {
            self.checker.error(
                "SPX-N103",
                audit.span,
                "the audit text is empty",
                "say why the block is needed",
            );
        }
        self.expr(body)
    }

    pub(super) fn return_exit(&mut self, value: &'a ast::Expr<'a>, span: Span) -> ExprId {
        let id = self.value(value);
        if self.part != Part::Body {
            return self.error(
                "SPX-T312",
                span,
                "a clause cannot `return`",
                "make this the value of the block",
            );
        }
        let id = self.returned(id, value.span);
        self.push(ExprKind::Return(id), Ty::Never, span)
    }

    pub(super) fn propagate(&mut self, operand: &'a ast::Expr<'a>, span: Span) -> ExprId {
        const CODE: &str = "SPX-T218";
        let id = self.value(operand);
        let (ty, returned) = (self.ty(id), self.function.return_ty);
        if self.part != Part::Body {
            return self.error(
                CODE,
                span,
                "a clause cannot use `?`",
                "take the value apart with `match`",
            );
        }
        if ty == Ty::Opaque || returned == Ty::Opaque {
            return self.missing(span);
        }
        let carrier = |ty| match ty {
            Ty::Adt(adt) => Some((
                self.checker.adts[adt.index()].declared,
                &self.checker.program.adt(adt).type_args,
            )),
            _ => None,
        };
        let (ty_name, returned_name) = (self.name_of(ty), self.name_of(returned));
        let mismatch = || {
            format!("`?` on `{ty_name}` cannot return from a function that gives `{returned_name}`")
        };
        match (carrier(ty), carrier(returned)) {
            (Some((RESULT, args)), Some((RESULT, outer))) if args[1] != outer[1] => self.error(
                "SPX-T219",
                span,
                mismatch(),
                "give both the same error type",
            ),
            (Some((OPTION, args)), Some((OPTION, _)))
            | (Some((RESULT, args)), Some((RESULT, _))) => {
                self.push(ExprKind::Try(id), args[0], span)
            }
            (Some((OPTION | RESULT, _)), _) => self.error(
                CODE,
                span,
                mismatch(),
                "use `match`, or change the return type",
            ),
            _ => self.error(
                CODE,
                span,
                format!("`?` needs an `Option` or a `Result`, and this is `{ty_name}`"),
                "remove the `?`",
            ),
        }
    }
}
