//! The variables that decide whether a loop is ever left.
//!
//! This is a backward slice from the loop's condition and exits, through data and control. If these
//! variables come back to the same values, each later pass reaches the same exits as one before it.

use rustc_hash::FxHashSet;

use crate::hir::{BinaryOp, ExprId, ExprKind, Function, LocalId, Loop, LoopHead, Pattern, Stmt};

/// Each list holds only variables that are declared outside the loop.
#[derive(Debug, Default)]
pub(super) struct Slice {
    /// Those that decide its path, and that it assigns.
    pub carried: Vec<LocalId>,
    /// Those that decide its path, and that it only reads.
    pub fixed: Vec<LocalId>,
    /// The others that it assigns.
    pub others: Vec<LocalId>,
}

impl Slice {
    /// `None` if finding it takes much more than a few passes over the loop.
    pub fn of(function: &Function, the_loop: &Loop, condition: ExprId) -> Option<Self> {
        const MOST_ROUNDS: usize = 64;
        let mut walk = Walk {
            function,
            deciding: FxHashSet::default(),
            assigned: FxHashSet::default(),
            inner: FxHashSet::default(),
        };
        (0..MOST_ROUNDS).find(|_| {
            let known = walk.deciding.len();
            walk.visit(condition, true);
            walk.visit(the_loop.body, false);
            walk.deciding.len() == known
        })?;
        let mut outer: Vec<_> = walk.deciding.union(&walk.assigned).copied().collect();
        outer.retain(|local| !walk.inner.contains(local));
        outer.sort_unstable();
        let mut slice = Self::default();
        for local in outer {
            match (
                walk.deciding.contains(&local),
                walk.assigned.contains(&local),
            ) {
                (true, true) => slice.carried.push(local),
                (true, false) => slice.fixed.push(local),
                (false, _) => slice.others.push(local),
            }
        }
        Some(slice)
    }
}

struct Walk<'f> {
    function: &'f Function,
    deciding: FxHashSet<LocalId>,
    assigned: FxHashSet<LocalId>,
    inner: FxHashSet<LocalId>,
}

impl Walk<'_> {
    /// `decides` says that the value of `id` decides the path. The result says that running it does:
    /// it may jump, or assign a variable that decides.
    fn visit(&mut self, id: ExprId, decides: bool) -> bool {
        match &self.function.expr(id).kind {
            ExprKind::Local(local) => {
                self.deciding.extend(decides.then_some(*local));
                false
            }
            ExprKind::Break | ExprKind::Continue => true,
            &ExprKind::Return(value) => self.visit(value, false) | true,
            &ExprKind::Try(operand) => self.visit(operand, true) | true,
            &ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.branches(left, [right], decides)
            }
            &ExprKind::If(condition, then, otherwise) => {
                self.branches(condition, [then].into_iter().chain(otherwise), decides)
            }
            ExprKind::Match(scrutinee, arms) => {
                let bodies = self.all(arms.iter().map(|arm| arm.body), decides);
                let guards = arms.iter().filter_map(|arm| arm.guard);
                // A guard that assigns runs only if the guards before it are false.
                let has_guards = guards.clone().next().is_some();
                let chooses = decides || bodies || has_guards;
                let guards = self.all(guards, chooses);
                let is_bound = arms
                    .iter()
                    .fold(false, |any, arm| self.bind(&arm.pattern) | any);
                self.visit(*scrutinee, chooses || is_bound) | bodies | guards
            }
            ExprKind::Loop(inner) => match inner.head {
                // The condition runs once for each pass, so it decides how often it runs itself.
                LoopHead::While(condition) => {
                    self.visit(inner.body, false) | self.visit(condition, true)
                }
                LoopHead::For {
                    item,
                    index,
                    sequence,
                } => {
                    self.inner.extend([item].into_iter().chain(index));
                    self.branches(sequence, [inner.body], false)
                }
            },
            ExprKind::Block(stmts, tail) => {
                let tail = self.all(*tail, decides);
                stmts
                    .iter()
                    .rev()
                    .fold(tail, |any, stmt| self.stmt(stmt) | any)
            }
            _ => self.all(self.function.children(id), decides),
        }
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::Let(local, value) => {
                self.inner.insert(local);
                self.visit(value, self.deciding.contains(&local))
            }
            Stmt::Assign(local, value) | Stmt::AssignField { local, value, .. } => {
                self.assigned.insert(local);
                let decides = self.deciding.contains(&local);
                self.visit(value, decides) | decides
            }
            Stmt::Expr(value) => self.visit(value, false),
            Stmt::Assert(_) => false,
        }
    }

    fn branches(
        &mut self,
        chooser: ExprId,
        branches: impl IntoIterator<Item = ExprId>,
        decides: bool,
    ) -> bool {
        let matter = self.all(branches, decides);
        self.visit(chooser, decides || matter) | matter
    }

    fn all(&mut self, ids: impl IntoIterator<Item = ExprId>, decides: bool) -> bool {
        ids.into_iter()
            .fold(false, |any, id| self.visit(id, decides) | any)
    }

    /// Whether the pattern binds a variable that decides.
    fn bind(&mut self, pattern: &Pattern) -> bool {
        match pattern {
            Pattern::Bind(local) => {
                self.inner.insert(*local);
                self.deciding.contains(local)
            }
            Pattern::Case(_, fields) => fields.iter().fold(false, |any, it| self.bind(it) | any),
            Pattern::Wildcard | Pattern::Literal(_) | Pattern::Or(_) => false,
        }
    }
}
