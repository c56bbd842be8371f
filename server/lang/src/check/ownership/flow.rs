//! Follows the order of evaluation.

use super::super::types::is_view;
use super::state::{LossKind, Outcome, Place};
use super::{Loan, LoopExits, Use, Walker};
use crate::hir::{
    Arm, BinaryOp, Builtin, ExprId, ExprKind, FuncId, LocalId, Loop, LoopHead, Pattern, Span, Stmt,
    Ty,
};
use crate::syntax::ast::Mode;

impl Walker<'_, '_> {
    pub(super) fn visit(&mut self, id: ExprId, usage: Use) -> Loan {
        if self.state.is_exhausted() {
            return Loan::default();
        }
        if let Some(place) = self.place(id) {
            return self.use_place(id, place, usage);
        }
        let expr = self.function.expr(id);
        match &expr.kind {
            ExprKind::Block(stmts, tail) => return self.block(stmts, *tail, usage),
            ExprKind::If(condition, then, otherwise) => {
                self.visit(*condition, Use::Read);
                return self.either(Some(*then), *otherwise, usage);
            }
            ExprKind::Match(scrutinee, arms) => return self.matching(id, *scrutinee, arms, usage),
            ExprKind::Builtin(builtin, args) => return self.builtin(*builtin, args, expr.ty),
            ExprKind::Field(base, _) | ExprKind::Upcast(base) => {
                return self.visit(
                    *base,
                    if self.checker.is_owned(expr.ty) {
                        usage
                    } else {
                        Use::Read
                    },
                );
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.visit(*left, Use::Read);
                self.either(Some(*right), None, Use::Read);
            }
            ExprKind::Binary(_, left, right) => self.visit_all([*left, *right], Use::Read),
            ExprKind::Unary(_, operand) => self.visit_all([*operand], Use::Read),
            ExprKind::Try(operand) => self.visit_all([*operand], Use::Pass),
            ExprKind::Call(callee, args) => self.call(*callee, args),
            ExprKind::Construct { fields, .. } => {
                self.visit_all(fields.iter().map(|&(_, value)| value), Use::Store)
            }
            ExprKind::With(base, fields) => {
                self.update(*base, Use::Store, |this| {
                    this.visit_all(fields.iter().map(|&(_, value)| value), Use::Store)
                });
            }
            ExprKind::Loop(the_loop) => self.the_loop(id, the_loop, expr.span),
            ExprKind::Return(value) => {
                self.visit(*value, Use::Return);
                self.state.reachable = false;
            }
            ExprKind::Break | ExprKind::Continue => {
                if let Some(innermost) = self.loops.last_mut() {
                    let exits = if matches!(expr.kind, ExprKind::Break) {
                        &mut innermost.breaks
                    } else {
                        &mut innermost.repeats
                    };
                    exits.push(self.state.since(innermost.entry));
                }
                self.state.reachable = false;
            }
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Hint(_) | ExprKind::Missing => {}
        }
        Loan::default()
    }

    fn visit_all(&mut self, ids: impl IntoIterator<Item = ExprId>, usage: Use) {
        for id in ids {
            self.visit(id, usage);
        }
    }

    fn either(&mut self, first: Option<ExprId>, second: Option<ExprId>, usage: Use) -> Loan {
        let start = self.state.mark();
        let mut loan = Loan::default();
        let outcomes = [first, second].map(|branch| {
            branch.inspect(|&branch| loan.add(self.visit(branch, usage)));
            self.state.rewind(start)
        });
        self.state.join(outcomes);
        loan
    }

    fn block(&mut self, stmts: &[Stmt], tail: Option<ExprId>, usage: Use) -> Loan {
        let start = self.tick();
        stmts.iter().for_each(|stmt| self.stmt(stmt));
        let loan = tail
            .map(|tail| self.leave_scope(tail, usage, start))
            .unwrap_or_default();
        for stmt in stmts.iter().rev() {
            if let Stmt::Let(local, _) = *stmt {
                self.retire(local);
            }
        }
        loan
    }

    /// The value of a block or arm, which outlives the locals declared since `start`.
    fn leave_scope(&mut self, value: ExprId, usage: Use, start: u32) -> Loan {
        let mut loan = self.visit(value, usage);
        let expr = self.function.expr(value);
        let is_inner = |source: &Place| self.locals[source.local.index()].declared_at > start;
        let owner = loan
            .sources
            .iter()
            .find(|source| is_inner(source) && self.locals[source.local.index()].lent.is_none());
        if let Some(owner) = owner.filter(|_| is_view(expr.ty)) {
            let message = format!("this view outlives its owner `{}`", self.spell(owner));
            self.checker.error(
                "SPX-T265",
                expr.span,
                message,
                "declare the owner outside the block",
            );
        }
        loan.sources
            .retain(|source| self.locals[source.local.index()].declared_at <= start);
        loan
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if self.state.is_exhausted() {
            return;
        }
        let value = stmt.value();
        let span = self.function.expr(value).span;
        match *stmt {
            Stmt::Let(local, _) => {
                let loan = self.visit(
                    value,
                    if self.function.local(local).mutable {
                        Use::Assign
                    } else {
                        Use::Bind
                    },
                );
                let ty = self.function.local(local).ty;
                self.introduce(
                    local,
                    if is_view(ty) || self.checker.is_owned(ty) {
                        loan
                    } else {
                        Loan::default()
                    },
                );
            }
            Stmt::Assign(local, _) => {
                let loan = self.visit(value, Use::Assign);
                let loan = if is_view(self.function.local(local).ty) {
                    loan
                } else {
                    Loan::default()
                };
                self.assign(
                    &Place {
                        local,
                        path: Vec::new(),
                    },
                    loan,
                    span,
                );
            }
            Stmt::AssignField { local, field, .. } => {
                self.visit(value, Use::Store);
                self.assign(
                    &Place {
                        local,
                        path: vec![field],
                    },
                    Loan::default(),
                    span,
                );
            }
            Stmt::Expr(_) => self.visit_all([value], Use::Read),
            Stmt::Assert(_) => {}
        }
    }

    fn call(&mut self, callee: FuncId, args: &[ExprId]) {
        let signature = self.checker.items[callee.index()].signature.clone();
        let mut lent = Vec::new();
        for (&arg, &(_, mode)) in args.iter().zip(&signature.params) {
            let expr = self.function.expr(arg);
            let loan = self.visit(
                arg,
                if matches!(mode, Mode::Plain | Mode::Own) {
                    Use::Pass
                } else {
                    Use::Read
                },
            );
            if mode == Mode::Shared {
                self.require_shared(&loan, expr.span);
            }
            if is_view(expr.ty) || self.checker.is_owned(expr.ty) {
                lent.extend(
                    loan.sources
                        .into_iter()
                        .filter(|source| self.state.loss(source).is_none())
                        .map(|source| (source, expr.span)),
                );
            }
        }
        for (source, span) in lent {
            if self.state.reachable && self.state.loss(&source).is_some() {
                let message = format!(
                    "`{}` is lent to this call, and also moved by a later argument",
                    self.spell(&source)
                );
                self.checker.error(
                    "SPX-T265",
                    span,
                    message,
                    "pass a copy, or split the call in two",
                );
            }
        }
    }

    fn builtin(&mut self, builtin: Builtin, args: &[ExprId], result: Ty) -> Loan {
        let Some((&first, rest)) = args.split_first() else {
            return Loan::default();
        };
        let params = builtin.info().params;
        // The last parameter stands for any further arguments.
        let usage = |at: usize| match params.get(at).or(params.last()) {
            Some(param) if param.consumed => Use::Pass,
            _ => Use::Read,
        };
        let operands = |this: &mut Self| {
            for (&arg, at) in rest.iter().zip(1..) {
                this.visit(arg, usage(at));
            }
        };
        if usage(0) == Use::Pass {
            self.update(first, Use::Pass, operands);
            return Loan::default();
        }
        let loan = self.visit(first, Use::Read);
        operands(self);
        if is_view(result) {
            loan
        } else {
            Loan::default()
        }
    }

    /// Moves `owner` only after the other operands, which may still read it, as in
    /// `vec_set<i64>(v, 0usize, vec_get<i64>(v, 1usize))`.
    fn update(&mut self, owner: ExprId, usage: Use, operands: impl FnOnce(&mut Self)) {
        let Some(place) = self.place(owner) else {
            self.visit(owner, usage);
            return operands(self);
        };
        self.visit(owner, Use::Read);
        operands(self);
        self.use_place(owner, place, usage);
    }

    fn matching(&mut self, id: ExprId, scrutinee: ExprId, arms: &[Arm], usage: Use) -> Loan {
        let (mode, matched) = (
            self.match_modes.get(&id).copied(),
            self.function.expr(scrutinee),
        );
        let is_owned = self.checker.is_owned(matched.ty);
        if mode.is_none() && is_owned {
            let message = format!(
                "`{}` is owned, so this `match` needs a mode",
                self.checker.program.type_name(matched.ty)
            );
            self.checker.error(
                "SPX-O111",
                matched.span,
                message,
                "write `match own` to take it apart, or `match borrow` to look at it",
            );
        }
        let lends = is_owned && mode != Some(Mode::Own);
        let sources = self
            .visit(scrutinee, if lends { Use::Read } else { Use::Pass })
            .sources;
        let start = self.state.mark();
        let mut loan = Loan::default();
        let mut outcomes = Vec::with_capacity(arms.len());
        for arm in arms {
            if self.state.is_exhausted() {
                break;
            }
            let (opened, mut bound) = (self.tick(), Vec::new());
            bindings(&arm.pattern, &mut bound);
            for &local in &bound {
                let is_lent = lends && self.checker.is_owned(self.function.local(local).ty);
                self.introduce(
                    local,
                    if is_lent {
                        Loan {
                            lent: Some(Mode::Borrow),
                            sources: sources.clone(),
                        }
                    } else {
                        Loan::default()
                    },
                );
            }
            // What a guard does also holds for the arms after it.
            self.visit_all(arm.guard, Use::Read);
            if let Some(&moved) = bound
                .iter()
                .find(|&&local| !self.state.losses(local).is_empty())
            {
                let local = self.function.local(moved);
                self.checker.error(
                    "SPX-O102",
                    local.span,
                    format!("a guard cannot move `{}`", local.name),
                    "only read it there",
                );
            }
            let guarded = self.state.mark();
            loan.add(self.leave_scope(arm.body, usage, opened));
            bound.iter().for_each(|&local| self.retire(local));
            outcomes.push(self.state.since(start));
            self.state.rewind(guarded);
        }
        self.state.rewind(start);
        self.state.join(outcomes);
        loan
    }

    fn the_loop(&mut self, id: ExprId, the_loop: &Loop, span: Span) {
        let mut visited = None;
        if let LoopHead::For { item, sequence, .. } = the_loop.head {
            let drains = self.match_modes.get(&id) == Some(&Mode::Own);
            let sources = match self.function.expr(sequence).kind {
                ExprKind::Field(iterator, _) if drains => self.visit(iterator, Use::Pass),
                _ => self.visit(sequence, Use::Read),
            }
            .sources;
            let is_lent = !drains && self.checker.is_owned(self.function.local(item).ty);
            let lent = Some(Mode::Borrow);
            visited = Some((
                item,
                if is_lent {
                    Loan { lent, sources }
                } else {
                    Loan::default()
                },
            ));
        }
        let (entry, started) = (self.state.mark(), self.tick());
        let item = visited.map(|(item, loan)| {
            self.introduce(item, loan);
            item
        });
        if let LoopHead::While(condition) = the_loop.head {
            self.visit(condition, Use::Read);
        }
        self.loops.push(LoopExits {
            entry,
            breaks: vec![self.state.since(entry)],
            repeats: Vec::new(),
        });
        self.visit(the_loop.body, Use::Read);
        let at_end = self.state.rewind(entry);
        let Some(LoopExits {
            breaks,
            mut repeats,
            ..
        }) = self.loops.pop()
        else {
            return;
        };
        repeats.push(at_end);
        repeats
            .iter()
            .for_each(|repeat| self.require_repeatable(repeat, started, span));
        self.state.join(breaks.into_iter().chain(repeats));
        item.into_iter().for_each(|item| self.retire(item));
    }

    /// The next pass must find all that the first one did.
    fn require_repeatable(&mut self, pass: &Outcome, started: u32, span: Span) {
        for (&local, losses) in pass.iter().flatten() {
            let facts = &self.locals[local.index()];
            let is_new = |loss: &&super::state::Loss| {
                self.state
                    .losses(local)
                    .iter()
                    .all(|before| !loss.path.starts_with(&before.path))
            };
            match losses
                .iter()
                .find(is_new)
                .filter(|_| facts.declared_at < started)
            {
                Some(loss) if loss.kind != LossKind::Dangling => {
                    let message = format!(
                        "this loop moves `{}`, which its next pass would lack",
                        self.spell(&Place {
                            local,
                            path: loss.path.clone()
                        })
                    );
                    self.checker.error(
                        "SPX-T252",
                        span,
                        message,
                        "assign it a new value in the loop, or only borrow it",
                    );
                }
                Some(_) if facts.used_at > started => self.dangling(local, span),
                _ => {}
            }
        }
    }
}

fn bindings(pattern: &Pattern, found: &mut Vec<LocalId>) {
    match pattern {
        Pattern::Bind(local) => found.push(*local),
        Pattern::Case(_, fields) => fields.iter().for_each(|field| bindings(field, found)),
        Pattern::Wildcard | Pattern::Literal(_) | Pattern::Or(_) => {}
    }
}
