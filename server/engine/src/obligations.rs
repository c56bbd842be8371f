//! The obligations that a module has, before any evidence is sought for them.

use semaprax_evidence::manifest::Kind;
use semaprax_lang::hir::{
    AdtKind, ExprKind, FuncId, FunctionKind, Law, ModuleId, Pattern, Span, Ty,
};

use crate::Analysis;
use crate::goals::Claim;

pub struct Obligation<'a> {
    pub kind: Kind,
    pub declaration_id: &'a str,
    pub locator: String,
    pub basis: Basis<'a>,
}

pub enum Basis<'a> {
    Clause(FuncId, Claim),
    Law(&'a Law),
    /// This part of the compiler checked it.
    Checked(&'static str),
    /// Nothing checked it, because of the construct at `span`.
    Unchecked {
        construct: &'a str,
        span: Span,
    },
}

const SESSION: &str = "a session protocol";

impl Obligation<'_> {
    pub fn id(&self) -> String {
        self.kind.obligation_id(self.declaration_id, &self.locator)
    }
}

impl Analysis {
    pub(crate) fn obligations(&self, module: ModuleId) -> Vec<Obligation<'_>> {
        let mut obligations = self.obligations_outside_functions(module);
        for &function in self.declared(module) {
            self.add_obligations_of(function, &mut obligations);
        }
        obligations
    }

    /// Those of [`Self::obligations`] that nothing checked, found without making the others.
    pub(crate) fn unchecked_obligations(&self, module: ModuleId) -> Vec<Obligation<'_>> {
        let mut obligations = self.obligations_outside_functions(module);
        for &id in self.declared(module) {
            let function = self.function(id);
            if function.gap.is_some() || function.follows.is_some() {
                self.add_obligations_of(id, &mut obligations);
            }
        }
        obligations.retain(|obligation| matches!(obligation.basis, Basis::Unchecked { .. }));
        obligations
    }

    fn obligations_outside_functions(&self, id: ModuleId) -> Vec<Obligation<'_>> {
        let module = &self.program().modules[id.index()];
        let interfaces = module
            .interfaces
            .iter()
            .filter(|interface| interface.has_imports);
        let interfaces = interfaces.map(|interface| Obligation {
            kind: Kind::GeneratedInterface,
            declaration_id: &interface.id,
            locator: format!("interface:{}", interface.name),
            basis: Basis::Checked("interface-import-checker"),
        });
        let sessions = module.sessions.iter().map(|session| Obligation {
            kind: Kind::SessionProtocol,
            declaration_id: &session.id,
            locator: "protocol:static-validation".to_owned(),
            basis: Basis::Unchecked {
                construct: SESSION,
                span: session.span,
            },
        });
        let laws = self.laws(id).map(|law| Obligation {
            kind: Kind::ArchitectureLaw,
            declaration_id: &law.id,
            locator: format!("law:{}", law.id),
            basis: Basis::Law(law),
        });
        interfaces.chain(sessions).chain(laws).collect()
    }

    fn add_obligations_of<'a>(&'a self, id: FuncId, obligations: &mut Vec<Obligation<'a>>) {
        let function = self.function(id);
        let mut add = |kind, locator: String, basis| {
            obligations.push(Obligation {
                kind,
                declaration_id: &function.id,
                locator,
                basis,
            });
        };
        let by = |checker| match &function.gap {
            Some(gap) => Basis::Unchecked {
                construct: &gap.what,
                span: gap.span,
            },
            None => Basis::Checked(checker),
        };
        for index in 0..function.requires.len() {
            add(
                Kind::Precondition,
                format!("require:{index}"),
                Basis::Clause(id, Claim::Requires(index)),
            );
        }
        for index in 0..function.ensures.len() {
            add(
                Kind::Postcondition,
                format!("ensure:{index}"),
                Basis::Clause(id, Claim::Ensures(index)),
            );
        }
        for index in 0..function.param_count {
            add(
                Kind::OwnershipParameter,
                format!("param:{index}"),
                by("ownership-checker"),
            );
        }
        if function.kind == FunctionKind::Plain {
            add(
                Kind::OwnershipResult,
                "result".to_owned(),
                by("hir-ownership-validator"),
            );
            if function.needs_cleanup {
                add(
                    Kind::ResourceCleanup,
                    "cleanup:all-paths".to_owned(),
                    by("cleanup-plan-replayer"),
                );
            }
        }
        let mut effects: Vec<_> = function.effects.iter().collect();
        effects.sort();
        effects.dedup();
        for effect in effects {
            add(
                Kind::Effect,
                format!("effect:{effect}"),
                by("effect-authority-checker"),
            );
        }
        for index in 0..self.variant_matches(id) {
            add(
                Kind::Exhaustiveness,
                format!("match:{index}"),
                by("match-exhaustiveness-checker"),
            );
        }
        if function.follows.is_some() {
            let basis = Basis::Unchecked {
                construct: SESSION,
                span: function.name_span,
            };
            add(
                Kind::SessionProtocol,
                "protocol:call-order-typestate".to_owned(),
                basis,
            );
        }
    }

    /// Walks from the clauses and the body, so that a `match` in a `//@` line does not count.
    fn variant_matches(&self, id: FuncId) -> usize {
        let function = self.function(id);
        let clauses = function.requires.iter().chain(&function.ensures);
        let mut pending: Vec<_> = clauses
            .map(|clause| clause.expr)
            .chain([function.body])
            .collect();
        let mut count = 0;
        while let Some(expr) = pending.pop() {
            if let ExprKind::Match(scrutinee, arms) = &function.expr(expr).kind
                && let Ty::Adt(adt) = function.expr(*scrutinee).ty
                && self.program().adt(adt).kind == AdtKind::Variant
                && arms
                    .iter()
                    .any(|arm| matches!(arm.pattern, Pattern::Case(..) | Pattern::Or(_)))
            {
                count += 1;
            }
            pending.extend(function.children(expr));
        }
        count
    }
}
