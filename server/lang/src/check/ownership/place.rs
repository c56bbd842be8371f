//! Reading, moving, borrowing and assigning locals and their fields.

use super::super::types::is_view;
use super::state::{LossKind, Place, overlap};
use super::{Loan, Use, Walker};
use crate::hir::{ExprId, ExprKind, LocalId, Span, Ty};
use crate::syntax::ast::Mode;

impl Walker<'_, '_> {
    pub(super) fn place(&self, mut id: ExprId) -> Option<Place> {
        let mut path = Vec::new();
        loop {
            match self.function.expr(id).kind {
                ExprKind::Local(local) => {
                    path.reverse();
                    return Some(Place { local, path });
                }
                ExprKind::Field(base, field) => {
                    path.push(field);
                    id = base;
                }
                _ => return None,
            }
        }
    }

    pub(super) fn use_place(&mut self, id: ExprId, place: Place, usage: Use) -> Loan {
        let (ty, span) = (self.function.expr(id).ty, self.function.expr(id).span);
        self.require_available(&place, span);
        self.locals[place.local.index()].used_at = self.tick();
        let facts = &self.locals[place.local.index()];
        let lent = facts.lent;
        self.state.spend(facts.sources.len().saturating_pow(2));
        if is_view(ty) {
            return Loan {
                lent,
                sources: facts.sources.clone(),
            };
        }
        // Naming a string again copies it, and so does any use of one in a clause.
        let copies = !self.checker.is_owned(ty)
            || ty == Ty::String && (self.in_clause || matches!(usage, Use::Bind | Use::Assign));
        match usage {
            Use::Read => {}
            _ if copies => return Loan::default(),
            Use::Bind if lent.is_some() => {}
            _ => {
                self.take(id, &place, usage);
                return Loan::default();
            }
        }
        Loan {
            lent,
            sources: facts.sources.iter().cloned().chain([place]).collect(),
        }
    }

    fn take(&mut self, id: ExprId, place: &Place, usage: Use) {
        let (name, span) = (self.spell(place), self.function.expr(id).span);
        if self.locals[place.local.index()].lent.is_some() {
            let code = match usage {
                _ if !place.path.is_empty() => "SPX-O108",
                Use::Return => "SPX-O104",
                Use::Store => "SPX-O108",
                _ => "SPX-O102",
            };
            let verb = if usage == Use::Return {
                "returned"
            } else {
                "moved"
            };
            return self.checker.error(
                code,
                span,
                format!("`{name}` is only borrowed, so it cannot be {verb}"),
                "take it as `own`, or only read it",
            );
        }
        if place.local <= self.function.result {
            if self.in_clause {
                return self.checker.error(
                    "SPX-O105",
                    span,
                    format!("a clause cannot move `{name}`"),
                    "pass it to a `borrow` parameter, or use `match borrow`",
                );
            }
            self.moved_params.push(place.clone());
        }
        if place.path.is_empty() {
            self.moves.push((id, place.local));
        }
        self.end_loans(place);
        self.state.lose(place, LossKind::Moved);
    }

    fn require_available(&mut self, place: &Place, span: Span) {
        let Some(loss) = self.state.loss(place).filter(|_| self.state.reachable) else {
            return;
        };
        let lost = self.spell(&Place {
            local: place.local,
            path: loss.path.clone(),
        });
        let (code, fault) = match (loss.kind, loss.path.is_empty()) {
            (LossKind::Dangling, _) => return self.dangling(place.local, span),
            (LossKind::Moved, true) => ("SPX-O101", "has been moved"),
            (LossKind::Moved, false) => ("SPX-O109", "has been moved"),
            (LossKind::MaybeMoved, true) => ("SPX-O107", "is moved on some paths to here"),
            (LossKind::MaybeMoved, false) => ("SPX-O110", "is moved on some paths to here"),
        };
        self.checker.error(
            code,
            span,
            format!("`{lost}` {fault}"),
            "use it before the move, or let the earlier use only borrow it",
        );
    }

    pub(super) fn dangling(&mut self, borrower: LocalId, span: Span) {
        let message = format!(
            "`{}` is still in use after its owner is moved or assigned",
            self.function.local(borrower).name
        );
        self.checker.error(
            "SPX-T265",
            span,
            message,
            "finish with it first, or take a new view afterwards",
        );
    }

    pub(super) fn require_shared(&mut self, loan: &Loan, span: Span) {
        if loan.lent != Some(Mode::Shared) {
            self.checker.error(
                "SPX-O103",
                span,
                "this parameter needs a `shared` value",
                "pass a `shared` parameter on, or make the callee `borrow` it",
            );
        }
    }

    /// Gives `local` its first value.
    pub(super) fn introduce(&mut self, local: LocalId, loan: Loan) {
        self.locals[local.index()].declared_at = self.tick();
        self.locals[local.index()].lent = loan.lent;
        self.borrow(local, loan.sources);
    }

    pub(super) fn assign(&mut self, place: &Place, loan: Loan, span: Span) {
        let holder = self
            .state
            .losses(place.local)
            .iter()
            .find(|loss| loss.path.len() < place.path.len());
        if let Some(path) = holder.map(|loss| loss.path.clone()) {
            self.require_available(
                &Place {
                    local: place.local,
                    path,
                },
                span,
            );
        }
        self.end_loans(place);
        self.state.restore(place);
        self.borrow(place.local, loan.sources);
    }

    fn borrow(&mut self, borrower: LocalId, sources: Vec<Place>) {
        for source in sources {
            if !self.locals[borrower.index()].sources.contains(&source) {
                self.locals[source.local.index()]
                    .borrowers
                    .push((borrower, source.path.clone()));
                self.locals[borrower.index()].sources.push(source);
            }
        }
    }

    fn end_loans(&mut self, place: &Place) {
        self.state
            .spend(self.locals[place.local.index()].borrowers.len());
        for (borrower, path) in &self.locals[place.local.index()].borrowers {
            let borrower = Place {
                local: *borrower,
                path: Vec::new(),
            };
            if overlap(path, &place.path) && self.state.loss(&borrower).is_none() {
                self.state.lose(&borrower, LossKind::Dangling);
            }
        }
    }

    /// Forgets a local whose scope has ended.
    pub(super) fn retire(&mut self, local: LocalId) {
        for source in std::mem::take(&mut self.locals[local.index()].sources) {
            let borrowers = &mut self.locals[source.local.index()].borrowers;
            borrowers
                .iter()
                .rposition(|&(borrower, _)| borrower == local)
                .map(|at| borrowers.swap_remove(at));
        }
        let whole = Place {
            local,
            path: Vec::new(),
        };
        self.end_loans(&whole);
        self.state.restore(&whole);
    }

    pub(super) fn place_type(&self, place: &Place) -> Ty {
        self.fields(place)
            .last()
            .map_or(self.function.local(place.local).ty, |field| field.ty)
    }

    pub(super) fn spell(&self, place: &Place) -> String {
        let fields = self.fields(place).map(|field| field.name.as_str());
        [self.function.local(place.local).name.as_str()]
            .into_iter()
            .chain(fields)
            .collect::<Vec<_>>()
            .join(".")
    }

    fn fields(&self, place: &Place) -> impl Iterator<Item = &crate::hir::Field> {
        place
            .path
            .iter()
            .scan(self.function.local(place.local).ty, |ty, &index| {
                let Ty::Adt(adt) = *ty else { return None };
                let field = &self.checker.program.adt(adt).cases[0].fields[index as usize];
                *ty = field.ty;
                Some(field)
            })
    }
}
