//! A small structured form of a function. Expressions are pure and total, over unbounded integers,
//! and all that can go wrong is a statement.

mod expr;
mod program;
mod types;

use std::sync::Arc;

use semaprax_lang::hir::{ExprId, Ty};
use semaprax_lang::interp::Cause;
use serde::{Deserialize, Serialize};

pub use expr::{Expr, Op, TextFunction};
pub use program::Ir;
pub use types::{Aggregate, Case, Field, LONGEST, Sequence, Type};

/// Names a function in a way that no edit elsewhere changes.
pub type Symbol = Arc<str>;

/// Indexes [`Procedure::variables`]. The function's locals keep their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct VarId(pub u32);

/// Indexes [`Procedure::sites`].
pub type SiteId = u32;
pub type Label = u32;
pub type Block = Vec<Stmt>;

#[derive(Clone)]
pub struct Procedure {
    pub symbol: Symbol,
    pub name: String,
    /// The function whose `requires` clauses these are: for an instance, its template.
    pub declaration: Symbol,
    /// The first `params` are the parameters, which are never assigned.
    pub variables: Vec<Variable>,
    pub params: usize,
    pub result: VarId,
    /// What the run has done to the world so far. It is passed to callees, and comes back changed.
    pub world: Option<VarId>,
    /// The variables whose `Havoc` stands for an answer from the world, with its type.
    pub replies: Vec<(VarId, Ty)>,
    /// One for each conjunct.
    pub requires: Vec<Clause>,
    /// `None` for code that is not checked, which may do anything.
    pub body: Option<Block>,
    pub ensures: Vec<Clause>,
    /// The operations, calls and loops at which a run can go wrong.
    pub sites: Vec<Site>,
    /// From `//@` lines.
    pub asserts: Vec<Written>,
    pub decreases: Vec<Expr>,
    /// Its `requires` clauses are the invariants of a record.
    pub is_invariant: bool,
    pub traits: Traits,
}

/// What is true of a function together with all that it uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// Functions that share this number call each other.
    pub cycle: Option<usize>,
    /// It reaches no loop and no recursion.
    pub loop_free: bool,
    /// It reaches code that is not checked.
    pub has_gap: bool,
    /// How many frames a call takes at most, unless it reaches recursion.
    pub frames: Option<u32>,
    /// Equal arguments give equal runs.
    pub is_pure: bool,
    /// Whether it fails depends on what the run did before it.
    pub depends_on_world: bool,
    /// How many expressions it would have with every callee written out.
    pub weight: u64,
}

#[derive(Clone)]
pub struct Variable {
    /// How a hint names it. A temporary has no name.
    pub name: Option<String>,
    pub ty: Type,
}

#[derive(Clone)]
pub struct Clause {
    /// Counts the function's clauses of this kind, as they are written.
    pub index: usize,
    pub site: SiteId,
    pub code: Block,
    pub holds: Expr,
}

#[derive(Clone, Copy)]
pub struct Site {
    pub expr: ExprId,
    pub part: Part,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Requires(usize),
    Body,
    Ensures(usize),
}

/// A conjunct of a `//@` line.
#[derive(Clone)]
pub struct Written {
    pub source: ExprId,
    /// `None` if it holds something that a hint cannot.
    pub fact: Option<Expr>,
}

#[derive(Clone)]
pub enum Stmt {
    /// Brings a variable into scope, with no value yet.
    Declare(VarId),
    Let(VarId, Expr),
    Assign(VarId, Expr),
    /// Declares a variable with any value of its type.
    Havoc(VarId),
    /// If it is false, the run fails here.
    Check {
        site: SiteId,
        cause: Cause,
        holds: Expr,
    },
    /// If it is false, the run ends here through no fault of the program's, as for want of memory.
    Limit(Expr),
    /// True of every run. Only the models of built-ins make these.
    Assume(Expr),
    /// The variable keeps the invariants of its type, as every value at run time does.
    Valid(VarId),
    /// Declares `result`.
    Call {
        site: SiteId,
        callee: Symbol,
        args: Vec<Expr>,
        result: VarId,
        world: Option<VarId>,
    },
    If {
        condition: Expr,
        then: Block,
        otherwise: Block,
        assigns: Arc<[VarId]>,
    },
    Block {
        label: Label,
        body: Block,
        assigns: Arc<[VarId]>,
    },
    Loop(Box<Loop>),
    /// Goes on after the block or loop of this label.
    Exit(Label),
    /// Indexes [`Procedure::asserts`].
    Assert(u32),
}

#[derive(Clone)]
pub struct Loop {
    pub label: Label,
    pub site: SiteId,
    /// Counts the function's loops from 1.
    pub ordinal: u32,
    /// Counts the completed passes.
    pub index: VarId,
    /// It visits a sequence, and so ends.
    pub is_bounded: bool,
    /// Runs before each test of the condition.
    pub test: Block,
    pub condition: Expr,
    pub body: Block,
    pub assigns: Arc<[VarId]>,
    /// What a hint for it may name. Sorted.
    pub scope: Vec<VarId>,
    /// From `//@` lines.
    pub invariants: Vec<Written>,
    pub decreases: Vec<Expr>,
}

impl Traits {
    pub fn always_ends(self) -> bool {
        self.loop_free && !self.has_gap
    }
}

impl Procedure {
    pub fn variable(&self, var: VarId) -> &Variable {
        &self.variables[var.0 as usize]
    }

    pub fn parameters(&self) -> impl Iterator<Item = VarId> + use<> {
        (0..self.params as u32).map(VarId)
    }

    /// Every statement of its clauses and body, outer ones first.
    pub fn statements(&self) -> Vec<&Stmt> {
        let requires = self.requires.iter().map(|clause| &clause.code);
        let ensures = self.ensures.iter().map(|clause| &clause.code);
        let blocks = requires.chain(&self.body).chain(ensures);
        blocks.flat_map(|block| statements(block)).collect()
    }

    pub fn loops(&self) -> Vec<&Loop> {
        let loops = self.statements().into_iter().filter_map(|stmt| match stmt {
            Stmt::Loop(the_loop) => Some(&**the_loop),
            _ => None,
        });
        loops.collect()
    }
}

impl Stmt {
    pub fn branch(condition: Expr, then: Block, otherwise: Block) -> Self {
        let assigns = assigned_in([&then, &otherwise]);
        Self::If {
            condition,
            then,
            otherwise,
            assigns,
        }
    }

    pub fn block(label: Label, body: Block) -> Self {
        Self::Block {
            label,
            assigns: assigned_in([&body]),
            body,
        }
    }
}

/// Every statement of a block, outer ones first.
pub fn statements(block: &[Stmt]) -> Vec<&Stmt> {
    let (mut pending, mut found): (Vec<_>, _) = (block.iter().rev().collect(), Vec::new());
    while let Some(stmt) = pending.pop() {
        found.push(stmt);
        let (first, second): (&[Stmt], &[Stmt]) = match stmt {
            Stmt::If {
                then, otherwise, ..
            } => (then, otherwise),
            Stmt::Block { body, .. } => (body, &[]),
            Stmt::Loop(the_loop) => (&the_loop.test, &the_loop.body),
            _ => continue,
        };
        pending.extend(first.iter().chain(second).rev());
    }
    found
}

/// The variables from outside the blocks that they assign. Sorted.
pub fn assigned_in<'a>(blocks: impl IntoIterator<Item = &'a Block>) -> Arc<[VarId]> {
    let (mut assigned, mut declared) = (Vec::new(), Vec::new());
    for stmt in blocks.into_iter().flatten() {
        match stmt {
            Stmt::Declare(var) | Stmt::Let(var, _) | Stmt::Havoc(var) => declared.push(*var),
            Stmt::Assign(var, _) => assigned.push(*var),
            Stmt::Call { world, .. } => assigned.extend(world),
            Stmt::If { assigns, .. } | Stmt::Block { assigns, .. } => assigned.extend(&**assigns),
            Stmt::Loop(the_loop) => assigned.extend(&*the_loop.assigns),
            Stmt::Check { .. }
            | Stmt::Limit(_)
            | Stmt::Assume(_)
            | Stmt::Valid(_)
            | Stmt::Exit(_)
            | Stmt::Assert(_) => {}
        }
    }
    declared.sort_unstable();
    assigned.sort_unstable();
    assigned.dedup();
    assigned.retain(|var| declared.binary_search(var).is_err());
    assigned.into()
}
