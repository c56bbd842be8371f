//! Moves, loans and the effects of finalizers, checked on a function that is otherwise whole.

mod flow;
mod place;
mod state;

use rustc_hash::FxHashMap;

use self::state::{LossKind, Mark, Outcome, Place, State};
use super::Checker;
use super::item::Signature;
use super::types::is_view;
use crate::hir::{ExprId, ExprKind, Function, Literal, LocalId, Ty};
use crate::syntax::ast::Mode;

const BASE_WORK: usize = 1 << 20;
const WORK_PER_EXPRESSION: usize = 32;

/// Also sets the function's `needs_cleanup`, and `is_move` on its expressions.
pub(super) fn check(
    checker: &mut Checker<'_>,
    function: &mut Function,
    signature: &Signature,
    match_modes: &FxHashMap<ExprId, Mode>,
) {
    let mut types = function
        .locals
        .iter()
        .map(|local| local.ty)
        .chain(function.exprs.iter().map(|expr| expr.ty));
    if !types.any(|ty| is_view(ty) || checker.is_owned(ty)) {
        return;
    }
    let held = held_types(checker, function, signature);
    function.needs_cleanup = !held.is_empty();
    require_finalizer_effects(checker, function, &held);

    let mut locals = vec![LocalFacts::default(); function.locals.len()];
    for (facts, &(_, mode)) in locals.iter_mut().zip(&signature.params) {
        facts.lent = Some(mode).filter(|mode| matches!(mode, Mode::Borrow | Mode::Shared));
    }
    let state = State::new(
        locals.len(),
        BASE_WORK + WORK_PER_EXPRESSION * function.exprs.len(),
    );
    let reported = checker.diagnostics.len();
    let walker = Walker {
        checker,
        function,
        match_modes,
        locals,
        state,
        loops: Vec::new(),
        clock: 0,
        in_clause: false,
        moves: Vec::new(),
        moved_params: Vec::new(),
    };
    let Some(moves) = walker.run() else {
        checker.diagnostics.truncate(reported);
        checker.gap = None;
        return checker.unsupported(
            "too many moves and views for one function",
            function.name_span,
        );
    };
    for id in moves {
        function.exprs[id.index()].is_move = true;
    }
}

/// The types of the owners that the function takes or makes.
fn held_types(checker: &Checker<'_>, function: &Function, signature: &Signature) -> Vec<Ty> {
    let taken = signature
        .params
        .iter()
        .filter(|(_, mode)| matches!(mode, Mode::Plain | Mode::Own))
        .map(|&(ty, _)| ty);
    let made = function.exprs.iter().filter(|expr| {
        !expr.in_hint
            && matches!(
                expr.kind,
                ExprKind::Call(..)
                    | ExprKind::Builtin(..)
                    | ExprKind::Construct { .. }
                    | ExprKind::Literal(Literal::Text(_))
            )
    });
    taken
        .chain(made.map(|expr| expr.ty))
        .filter(|&ty| checker.is_owned(ty))
        .collect()
}

fn require_finalizer_effects(checker: &mut Checker<'_>, function: &Function, held: &[Ty]) {
    let mut needed = held.iter().flat_map(|&ty| {
        checker
            .facts(checker.innermost(ty))
            .into_iter()
            .flat_map(|facts| &facts.drop_effects)
            .map(move |&effect| (ty, effect))
    });
    if let Some((ty, effect)) =
        needed.find(|(_, effect)| function.effects.iter().all(|declared| declared != effect))
    {
        let message = format!(
            "`{}` may own a `{}`, and releasing that uses `{effect}`",
            function.name,
            checker.program.type_name(ty)
        );
        checker.error(
            "SPX-E103",
            function.name_span,
            message,
            format!("add it after the return type, as in `uses {{ {effect} }}`"),
        );
    }
}

struct Walker<'w, 'a> {
    checker: &'w mut Checker<'a>,
    function: &'w Function,
    match_modes: &'w FxHashMap<ExprId, Mode>,
    locals: Vec<LocalFacts>,
    state: State,
    loops: Vec<LoopExits>,
    /// Counts declarations and uses, to tell which came first.
    clock: u32,
    in_clause: bool,
    /// The expressions that move a whole local.
    moves: Vec<(ExprId, LocalId)>,
    moved_params: Vec<Place>,
}

#[derive(Clone, Default)]
struct LocalFacts {
    /// Set if it does not own its value.
    lent: Option<Mode>,
    /// The places that its value borrows from.
    sources: Vec<Place>,
    /// The locals that borrow from it, and from which part.
    borrowers: Vec<(LocalId, Vec<u32>)>,
    declared_at: u32,
    used_at: u32,
}

struct LoopExits {
    entry: Mark,
    breaks: Vec<Outcome>,
    repeats: Vec<Outcome>,
}

/// What is done with the value of an expression.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    Read,
    /// An immutable `let`, which moves an owner and renames a borrowed value.
    Bind,
    /// An assignment or a `let mut`.
    Assign,
    Pass,
    Store,
    Return,
}

/// What a value borrows.
#[derive(Default)]
struct Loan {
    lent: Option<Mode>,
    sources: Vec<Place>,
}

impl Loan {
    fn add(&mut self, other: Self) {
        self.lent = self.lent.or(other.lent);
        self.sources.extend(other.sources);
    }
}

impl Walker<'_, '_> {
    /// Gives the moves after which nothing reads the local, unless the work ran out.
    fn run(mut self) -> Option<Vec<ExprId>> {
        let function = self.function;
        self.in_clause = true;
        for clause in &function.requires {
            self.visit(clause.expr, Use::Read);
        }
        self.in_clause = false;
        self.visit(function.body, Use::Return);

        // `ensures` runs after every kind of return, so it sees the moves of all paths.
        self.state.reachable = true;
        for place in std::mem::take(&mut self.moved_params) {
            if self.place_type(&place) == Ty::String {
                self.state.restore(&place);
            } else if self.state.loss(&place).is_none() {
                self.state.lose(&place, LossKind::Moved);
            }
        }
        self.in_clause = true;
        let body_end = self.tick();
        for clause in &function.ensures {
            self.visit(clause.expr, Use::Read);
        }
        let is_final = |local: LocalId| {
            local > function.result || self.locals[local.index()].used_at < body_end
        };
        let moves = self.moves.iter().filter(|&&(_, local)| is_final(local));
        (!self.state.is_exhausted()).then(|| moves.map(|&(id, _)| id).collect())
    }

    fn tick(&mut self) -> u32 {
        self.clock += 1;
        self.clock
    }
}
