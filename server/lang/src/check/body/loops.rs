//! Loops, their exits, and the invariants written for them in `//@` lines.

use rustc_hash::FxHashMap;

use super::{Body, Part};
use crate::hir::{ExprId, ExprKind, Literal, Loop, LoopHead, Span, Ty};
use crate::syntax::ast::{self, Hint, Mode};

#[derive(Default)]
pub(super) struct Loops<'a> {
    seen: u32,
    /// Whether `break` would leave a loop, rather than stand in a loop's head or outside any.
    in_body: bool,
    hints: FxHashMap<Target, Vec<&'a Hint<'a>>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Target {
    Ordinal(u32),
    StartsAt(u32),
}

impl<'a> Body<'_, 'a> {
    /// Offers the function's hints to the loops that `check` meets, and warns of those left over.
    pub(super) fn with_hints(
        &mut self,
        function: &ast::Function<'a>,
        check: impl FnOnce(&mut Self) -> ExprId,
    ) -> ExprId {
        let hints = &self.checker.file().hints;
        let first = hints.partition_point(|hint| hint.before < function.span.start);
        for hint in hints[first..]
            .iter()
            .take_while(|hint| hint.before < function.span.end)
        {
            let target = hint
                .ordinal
                .map_or(Target::StartsAt(hint.before), Target::Ordinal);
            self.loops.hints.entry(target).or_default().push(hint);
        }
        let body = check(self);
        self.loops
            .hints
            .values()
            .flatten()
            .for_each(|hint| self.checker.stray_hint(hint.span));
        body
    }

    pub(super) fn loop_stmt(&mut self, the_loop: &'a ast::Loop<'a>) -> ExprId {
        if self.part != Part::Body {
            return self.error(
                "SPX-T253",
                the_loop.span,
                "a clause cannot hold a loop",
                "move it into a function, and call that",
            );
        }
        self.loops.seen += 1;
        let ordinal = self.loops.seen;
        let outer = std::mem::replace(&mut self.loops.in_body, false);
        let innermost = &self.visible[self.visible.len().saturating_sub(Loop::MAX_SCOPE)..];
        let scope = innermost.iter().map(|&(_, local, _)| local).collect();
        let targets = [
            Target::Ordinal(ordinal),
            Target::StartsAt(the_loop.span.start),
        ];
        let hints: Vec<_> = targets
            .iter()
            .filter_map(|target| self.loops.hints.remove(target))
            .flatten()
            .collect();
        let invariants = hints
            .into_iter()
            .filter_map(|hint| self.invariant(hint))
            .collect();
        let (head, body) = self.scoped(|this| {
            let head = this.loop_head(the_loop);
            this.loops.in_body = true;
            (head, this.expr(&the_loop.body))
        });
        self.loops.in_body = outer;
        self.push(
            ExprKind::Loop(Box::new(Loop {
                head,
                body,
                ordinal,
                invariants,
                scope,
            })),
            Ty::Unit,
            the_loop.span,
        )
    }

    fn loop_head(&mut self, the_loop: &'a ast::Loop<'a>) -> LoopHead {
        let Some((&item, index)) = the_loop.bindings.split_first() else {
            return LoopHead::While(self.condition(
                &the_loop.head,
                "SPX-T251",
                "the condition of a `while`",
            ));
        };
        let sequence = self.value(&the_loop.head);
        let item_ty = match (the_loop.mode, self.ty(sequence)) {
            (_, Ty::Opaque) => Ty::Opaque,
            (Mode::Plain, Ty::Vec(item)) => Ty::Scalar(item),
            (Mode::Plain, Ty::Slice) => Ty::U8,
            (Mode::Borrow, Ty::Vec(_)) => {
                self.checker.unsupported("`for borrow`", the_loop.head.span);
                Ty::Opaque
            }
            (_, other) => {
                let message = format!("this loop cannot visit `{}`", self.name_of(other));
                self.checker.error("SPX-T284", the_loop.head.span, message, "`for` visits a `Vec` or a `Slice<u8>`, and `for own` an `Iter`; count with `while`");
                Ty::Opaque
            }
        };
        let item = self.declare(item, item_ty, false, "SPX-T209");
        for &index in index {
            self.declare(index, Ty::USIZE, false, "SPX-T209");
        }
        LoopHead::For { item, sequence }
    }

    pub(super) fn loop_exit(&mut self, exit: ExprKind, span: Span) -> ExprId {
        if !self.loops.in_body {
            return self.error(
                "SPX-T313",
                span,
                "this is not inside the body of a loop",
                "remove it, or leave the function with `return`",
            );
        }
        self.push(exit, Ty::Never, span)
    }

    /// To the language a hint is a comment, so a bad one costs only a warning.
    fn invariant(&mut self, hint: &'a Hint<'a>) -> Option<ExprId> {
        let (exprs, locals, reported) = (
            self.function.exprs.len(),
            self.function.locals.len(),
            self.checker.diagnostics.len(),
        );
        let outer = self.checker.gap.take();
        self.part = Part::Condition;
        let id = self.condition(&hint.expr, "SPX-C101", "an invariant");
        self.part = Part::Body;
        let Some(gap) = std::mem::replace(&mut self.checker.gap, outer) else {
            return Some(id);
        };
        let error = self.checker.diagnostics.drain(reported..).next();
        let (span, fault, help) = match error {
            Some(error) => (error.span, error.message, error.help.unwrap_or_default()),
            None => (
                gap.span,
                format!("it depends on {}", gap.what),
                "state it without that".to_owned(),
            ),
        };
        self.checker.warn(
            "SPX-A103",
            span,
            format!("this invariant is ignored: {fault}"),
            help,
        );
        // Its nodes keep their places, so that every instance of a function is numbered alike.
        for expr in &mut self.function.exprs[exprs..] {
            (expr.kind, expr.ty) = (ExprKind::Literal(Literal::Bool(true)), Ty::BOOL);
        }
        self.function.locals[locals..]
            .iter_mut()
            .for_each(|local| local.ty = Ty::BOOL);
        None
    }
}
