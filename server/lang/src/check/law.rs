//! Laws.

use super::item::Origin;
use super::{Checker, Identified};
use crate::hir::{self, FuncId, LawClaim, Ty};
use crate::syntax::ast::{self, Expr, ExprKind, Text};

const CODE: &str = "SPX-LW110";

impl<'a> Checker<'a> {
    pub(super) fn declare_law(&mut self, law: &'a ast::Law<'a>) {
        let ((), gap) = self.within(self.module, |checker| {
            checker.claim_id(&law.id, Identified::Other);
            checker.check_proposition(&law.proposition.expr);
        });
        if law.subject.is_none() {
            let function = self.add_item(Origin::Law(law), law.id.text.clone(), gap);
            self.add_law(law, LawClaim::Relational(function));
        }
    }

    /// Ties each contract law to the clause that it repeats.
    pub(super) fn resolve_laws(&mut self) {
        for (module, file) in self.modules() {
            self.module = module;
            for law in &file.laws {
                if let Some((subject, is_requires)) = &law.subject
                    && let Some(claim) = self.contract_claim(law, subject, *is_requires)
                {
                    self.add_law(law, claim);
                }
            }
        }
        self.program
            .laws
            .sort_by_key(|law| (law.module, law.span.start));
    }

    fn add_law(&mut self, law: &ast::Law<'a>, claim: LawClaim) {
        let (id, evidence) = (law.id.text.clone(), law.evidence.to_owned());
        self.program.laws.push(hir::Law {
            id,
            module: self.module,
            claim,
            evidence,
            span: law.span,
        });
    }

    fn check_proposition(&mut self, expr: &Expr<'a>) {
        match &expr.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) => {}
            ExprKind::Unary(_, operand) => self.check_proposition(operand),
            ExprKind::Binary(_, left, right) => [left, right]
                .into_iter()
                .for_each(|side| self.check_proposition(side)),
            _ => self.error(
                CODE,
                expr.span,
                "a law holds only literals, binders and operators",
                "state it in the `ensures` of a function instead",
            ),
        }
    }

    fn contract_claim(
        &mut self,
        law: &ast::Law<'a>,
        subject: &Text,
        is_requires: bool,
    ) -> Option<LawClaim> {
        let found = match self.ids.get(subject.text.as_str()) {
            Some(&Identified::Function(id)) => Some((id, self.items[id.index()].origin)),
            _ => None,
        };
        let Some((id, Origin::Function(function, _))) = found else {
            self.error(
                CODE,
                subject.span,
                format!("no function has the id `{}`", subject.text),
                "copy the `@id` of the function whose clause the law repeats",
            );
            return None;
        };
        self.refer(
            subject.span,
            self.items[id.index()].module,
            function.name.span,
        );
        self.check_binders(law, id);
        // The comparison below needs its clauses as they are written.
        self.memo.reusable[id.index()] = None;
        let (keyword, clauses) = if is_requires {
            ("requires", &function.requires)
        } else {
            ("ensures", &function.ensures)
        };
        let index = clauses
            .iter()
            .position(|clause| is_same(&clause.expr, &law.proposition.expr));
        if index.is_none() && function.body.is_some() {
            let message = format!(
                "`{}` has no `{keyword}` clause that reads like this",
                function.name.text
            );
            self.error(
                CODE,
                law.proposition.span,
                message,
                "repeat one of its clauses exactly, or write a `law relational`",
            );
        }
        Some(if is_requires {
            LawClaim::Requires(id, index?)
        } else {
            LawClaim::Ensures(id, index?)
        })
    }

    fn check_binders(&mut self, law: &ast::Law<'a>, subject: FuncId) {
        for binder in &law.binders {
            let ty = self.resolve_type(&binder.ty, &[]);
            let function = self.program.function(subject);
            let named = &function.locals[..=function.result.index()];
            if ty != Ty::Opaque
                && !named.iter().any(|local| {
                    local.name == binder.name.text && [ty, Ty::Opaque].contains(&local.ty)
                })
            {
                let message = format!(
                    "`{}` has no `{}` of this type",
                    function.name, binder.name.text
                );
                self.error(
                    CODE,
                    binder.name.span,
                    message,
                    "bind the function's own parameters, or `result`, with their types",
                );
            }
        }
    }
}

/// Whether two propositions differ only in layout and parentheses.
fn is_same(first: &Expr<'_>, second: &Expr<'_>) -> bool {
    match (&first.kind, &second.kind) {
        (ExprKind::Literal(a), ExprKind::Literal(b)) => a == b,
        (ExprKind::Name(a), ExprKind::Name(b)) => a == b,
        (ExprKind::Unary(op, a), ExprKind::Unary(other, b)) => op == other && is_same(a, b),
        (ExprKind::Binary(op, a, c), ExprKind::Binary(other, b, d)) => {
            op == other && is_same(a, b) && is_same(c, d)
        }
        _ => false,
    }
}
