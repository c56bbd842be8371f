//! Loops and their exits.

use rustc_hash::FxHashSet;

use super::{Body, Part};
use crate::hir::{ExprId, ExprKind, LocalId, Loop, LoopHead, Native, Span, Ty};
use crate::syntax::ast::{self, Mode};

#[derive(Default)]
pub(super) struct Loops {
    seen: u32,
    /// Whether `break` would leave a loop, rather than stand in a loop's head or outside any.
    pub in_body: bool,
    /// Outermost first: the ordinal of each, and the first local that is declared inside it.
    pub enclosing: Vec<(u32, LocalId)>,
    /// What each `for borrow` binds. A `string` or `Bytes` field of one reads as a view.
    pub rows: FxHashSet<LocalId>,
}

impl<'a> Body<'_, 'a> {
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
        let first_local = LocalId(self.function.locals.len() as u32);
        self.loops.enclosing.push((ordinal, first_local));
        let (invariants, decreases) = self.loop_hints(ordinal, the_loop.span.start);
        let (head, body) = self.scoped(|this| {
            // A `for` evaluates its sequence before the loop is entered.
            let entered = this
                .loops
                .enclosing
                .pop_if(|_| !the_loop.bindings.is_empty());
            let head = this.loop_head(the_loop);
            this.loops.enclosing.extend(entered);
            this.loops.in_body = true;
            (head, this.expr(&the_loop.body))
        });
        self.loops.enclosing.pop();
        self.loops.in_body = outer;
        let lowered = Loop {
            head,
            body,
            ordinal,
            invariants,
            decreases,
            scope,
        };
        let id = self.push(ExprKind::Loop(Box::new(lowered)), Ty::Unit, the_loop.span);
        if the_loop.mode != Mode::Plain {
            self.match_modes.insert(id, the_loop.mode);
        }
        id
    }

    fn loop_head(&mut self, the_loop: &'a ast::Loop<'a>) -> LoopHead {
        let Some((&item, index)) = the_loop.bindings.split_first() else {
            return LoopHead::While(self.condition(
                &the_loop.head,
                "SPX-T251",
                "the condition of a `while`",
            ));
        };
        let mut sequence = self.value(&the_loop.head);
        let drains = self.native(self.ty(sequence)) == Some(Native::Iter);
        let written = self.ty(sequence);
        if drains {
            sequence = self.contents(sequence);
        }
        let item_ty = match (the_loop.mode, drains, self.ty(sequence)) {
            (_, _, Ty::Opaque) => Ty::Opaque,
            (Mode::Plain | Mode::Borrow, false, Ty::Vec(item))
            | (Mode::Own, true, Ty::Vec(item)) => self.checker.program.ty(item),
            (Mode::Plain, _, Ty::Slice) => Ty::U8,
            _ => {
                let message = format!("this loop cannot visit `{}`", self.name_of(written));
                self.checker.error("SPX-T284", the_loop.head.span, message, "`for` visits a `Vec` or a `Slice<u8>`, and `for own` an `Iter`; count with `while`");
                Ty::Opaque
            }
        };
        let item = self.declare(item, item_ty, false, "SPX-T209");
        self.loops
            .rows
            .extend((the_loop.mode == Mode::Borrow).then_some(item));
        LoopHead::For {
            item,
            index: index
                .first()
                .map(|&index| self.declare(index, Ty::USIZE, false, "SPX-T209")),
            sequence,
        }
    }

    /// The vector inside a collection.
    pub(super) fn contents(&mut self, collection: ExprId) -> ExprId {
        let ty = match self.ty(collection) {
            Ty::Adt(adt) => self.checker.program.adt(adt).cases[0].fields[0].ty,
            _ => Ty::Opaque,
        };
        self.push(ExprKind::Field(collection, 0), ty, self.span(collection))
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
}
