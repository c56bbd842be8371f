//! HIR to instructions.

mod control;
mod expr;

use std::sync::OnceLock;

use super::Cause;
use super::code::{Arg, Code, Label, Op, Reg};
use crate::hir::{
    Clause, ExprId, ExprKind, FuncId, Function, FunctionKind, LocalId, Program, Stmt, Ty,
};
use crate::value::Value;

pub(super) fn compile(program: &Program, id: FuncId) -> Code {
    let function = program.function(id);
    let mut compiler = Compiler {
        program,
        function,
        ops: Vec::with_capacity(function.exprs.len()),
        sites: Vec::with_capacity(function.exprs.len()),
        site: function.body,
        constants: Vec::new(),
        holds: function
            .locals
            .iter()
            .map(|it| holds_memory(it.ty))
            .collect(),
        free: function.locals.len() as Reg,
        labels: Vec::new(),
        loops: Vec::new(),
        ordinals: 0,
        finish: Target(0),
        moves: false,
    };
    let requires = compiler.clauses(
        &function.requires,
        match function.kind {
            FunctionKind::Invariant(_) => Cause::Invariant,
            _ => Cause::Requires,
        },
    );
    let body = compiler.ops.len() as Label;
    (compiler.finish, compiler.moves) = (compiler.label(), true);
    compiler.expr(function.body, Some(function.result.0));
    compiler.place(compiler.finish);
    compiler.emit(Op::Finished);
    compiler.moves = false;
    let ensures = compiler.clauses(&function.ensures, Cause::Ensures);
    compiler.emit(Op::Return);

    let Compiler {
        mut ops,
        sites,
        constants,
        holds,
        labels,
        ordinals,
        ..
    } = compiler;
    for target in ops.iter_mut().filter_map(Op::target) {
        *target = labels[*target as usize];
    }
    Code {
        id,
        ops,
        sites,
        constants,
        registers: holds.len(),
        holders: (0..)
            .zip(holds)
            .filter_map(|(at, holds)| holds.then_some(at))
            .collect(),
        requires,
        body,
        ensures,
        slices: (0..ordinals).map(|_| OnceLock::new()).collect(),
    }
}

struct Compiler<'p> {
    program: &'p Program,
    function: &'p Function,
    ops: Vec<Op>,
    sites: Vec<ExprId>,
    /// The expression being compiled.
    site: ExprId,
    constants: Vec<Value>,
    /// By register: whether it ever holds memory.
    holds: Vec<bool>,
    /// The first register that is not in use. Temporaries are a stack.
    free: Reg,
    labels: Vec<Label>,
    /// Where `continue` and `break` lead.
    loops: Vec<(Target, Target)>,
    ordinals: u32,
    finish: Target,
    /// False inside clauses, which must leave the parameters and `result` for those after them.
    moves: bool,
}

/// Indexes [`Compiler::labels`].
#[derive(Clone, Copy)]
struct Target(u32);

fn holds_memory(ty: Ty) -> bool {
    !matches!(ty, Ty::Scalar(_) | Ty::Unit | Ty::Never)
}

impl Compiler<'_> {
    fn clauses(&mut self, clauses: &[Clause], cause: fn(usize) -> Cause) -> Vec<Label> {
        let compile = |(index, clause): (usize, &Clause)| {
            let (start, held) = (self.ops.len() as Label, self.label());
            self.branch(clause.expr, true, held);
            self.site = clause.expr;
            self.emit(Op::Violated(cause(index)));
            self.place(held);
            self.emit(Op::Held);
            start
        };
        clauses.iter().enumerate().map(compile).collect()
    }

    fn emit(&mut self, op: Op) {
        self.ops.push(op);
        self.sites.push(self.site);
    }

    fn label(&mut self) -> Target {
        self.labels.push(0);
        Target(self.labels.len() as u32 - 1)
    }

    fn place(&mut self, label: Target) {
        self.labels[label.0 as usize] = self.ops.len() as Label;
    }

    fn constant(&mut self, value: Value) -> Arg {
        self.constants.push(value);
        Arg::constant(self.constants.len() - 1)
    }

    fn temporary(&mut self, ty: Ty) -> Reg {
        let register = self.free as usize;
        self.holds.resize(self.holds.len().max(register + 1), false);
        self.holds[register] |= holds_memory(ty);
        self.free += 1;
        register as Reg
    }

    /// Compiles `id` with `compile`, and frees its temporaries.
    fn within(&mut self, id: ExprId, compile: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.site, id), self.free);
        compile(self);
        (self.site, self.free) = outer;
    }

    /// Lets go of what a temporary holds, so that its owner can be updated in place.
    fn release(&mut self, arg: Arg, of: ExprId) {
        let temporary = arg
            .register()
            .filter(|&it| it as usize >= self.function.locals.len());
        if let Some(register) = temporary.filter(|_| holds_memory(self.ty(of))) {
            self.emit(Op::Clear(register));
        }
    }

    fn ty(&self, id: ExprId) -> Ty {
        self.function.expr(id).ty
    }

    /// The local that `id` moves.
    fn moved(&self, id: ExprId) -> Option<LocalId> {
        let expr = self.function.expr(id);
        match expr.kind {
            ExprKind::Local(local) if expr.is_move && self.moves => Some(local),
            _ => None,
        }
    }

    /// Whether one of `later` may assign or move `local`. Past a short search, it is taken to.
    fn may_change(&self, later: &[ExprId], local: LocalId) -> bool {
        const LONGEST_SEARCH: usize = 512;
        let assigns = |stmt: &Stmt| matches!(*stmt, Stmt::Assign(it, _) | Stmt::AssignField { local: it, .. } if it == local);
        let mut pending = later[..later.len().min(LONGEST_SEARCH)].to_vec();
        for _ in 0..LONGEST_SEARCH {
            let Some(id) = pending.pop() else {
                return false;
            };
            match &self.function.expr(id).kind {
                _ if self.moved(id) == Some(local) => break,
                ExprKind::Block(stmts, _)
                    if stmts.len() > LONGEST_SEARCH || stmts.iter().any(assigns) =>
                {
                    break;
                }
                _ => pending.extend(self.function.children(id)),
            }
        }
        true
    }
}
