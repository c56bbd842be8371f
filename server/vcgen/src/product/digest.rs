//! Digests of the IR that leave out names, positions and hints, and nothing else. Procedures with the
//! same digest do the same.

use std::hash::{Hash, Hasher};
use std::rc::Rc;
use std::sync::Mutex;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::FuncId;
use sha2::{Digest as _, Sha256};

use crate::ir::{Clause, Expr, Ir, Label, Procedure, Stmt, Symbol, Type, VarId};

pub type Digest = [u8; 32];

/// What is known of callees. Threads may share it.
pub type Memo = Mutex<FxHashMap<Symbol, Digest>>;

#[derive(Clone, Copy)]
pub struct Digests<'a> {
    pub ir: &'a Ir<'a>,
    pub memo: &'a Memo,
    /// A function that this one was proved to be interchangeable with.
    pub equal_to: &'a dyn Fn(FuncId) -> Option<FuncId>,
    /// Stands for code that has no IR.
    pub text_of: &'a dyn Fn(FuncId) -> Digest,
}

struct Writer<'a> {
    digests: Digests<'a>,
    hash: Sha256,
    unit: Option<usize>,
    /// The members of the root's call cycle, in the order in which they were met.
    cycle: Vec<Rc<Procedure>>,
    variables: FxHashMap<VarId, usize>,
    labels: FxHashMap<Label, usize>,
}

impl Digests<'_> {
    /// As its callers see it.
    pub fn of(self, procedure: &Rc<Procedure>) -> Digest {
        let memo = || {
            self.memo
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
        };
        let id = self.ir.graph.find(&procedure.symbol);
        if let Some(equal) = id.and_then(self.equal_to) {
            return self.of(&self.ir.of(equal));
        }
        let known = memo().get(&procedure.symbol).copied();
        known.unwrap_or_else(|| {
            let digest = self.of_whole(procedure);
            memo().insert(procedure.symbol.clone(), digest);
            digest
        })
    }

    /// From its own code, whatever it is equal to.
    pub fn of_whole(self, procedure: &Rc<Procedure>) -> Digest {
        self.write(procedure, |writer| writer.procedure(procedure))
    }

    pub fn of_body(self, procedure: &Rc<Procedure>) -> Digest {
        self.write(procedure, |writer| writer.body(procedure))
    }

    /// It says nothing of the types of the parameters and the result.
    pub fn of_clause(self, procedure: &Rc<Procedure>, clause: &Clause) -> Digest {
        self.write(procedure, |writer| writer.clause(procedure, clause))
    }

    /// With the invariants of its records.
    pub fn of_type(self, procedure: &Rc<Procedure>, var: VarId) -> Digest {
        self.write(procedure, |writer| writer.ty(&procedure.variable(var).ty))
    }

    fn write(self, root: &Rc<Procedure>, part: impl FnOnce(&mut Writer<'_>)) -> Digest {
        let (variables, labels) = Default::default();
        let unit = self
            .ir
            .graph
            .find(&root.symbol)
            .map(|id| self.ir.graph.unit_of(id));
        let mut writer = Writer {
            digests: self,
            hash: Sha256::new(),
            cycle: Vec::new(),
            unit,
            variables,
            labels,
        };
        writer.begin(root);
        part(&mut writer);
        let mut written = 0;
        while let Some(member) = writer.cycle.get(written).cloned() {
            writer.begin(&member);
            writer.procedure(&member);
            written += 1;
        }
        writer.hash.finalize().into()
    }
}

impl Writer<'_> {
    fn begin(&mut self, procedure: &Procedure) {
        self.labels.clear();
        self.variables = procedure
            .parameters()
            .chain([procedure.result])
            .chain(procedure.world)
            .zip(0..)
            .collect();
    }

    fn procedure(&mut self, procedure: &Procedure) {
        (
            procedure.params,
            procedure.is_invariant,
            procedure.traits.is_pure,
        )
            .hash(self);
        for var in procedure.parameters().chain([procedure.result]) {
            self.ty(&procedure.variable(var).ty);
        }
        for clauses in [&procedure.requires, &procedure.ensures] {
            clauses.len().hash(self);
            clauses
                .iter()
                .for_each(|clause| self.clause(procedure, clause));
        }
        self.body(procedure);
    }

    fn body(&mut self, procedure: &Procedure) {
        (procedure.world.is_some(), procedure.body.is_some()).hash(self);
        let ir = self.digests.ir;
        if let Some(body) = &procedure.body {
            self.block(procedure, body);
        } else if let Some(id) = ir.graph.find(&procedure.symbol) {
            let function = ir.program.function(id);
            ((self.digests.text_of)(id), function.fingerprint).hash(self);
            function
                .callees()
                .for_each(|callee| self.callee(&ir.program.function(callee).symbol));
        } else {
            procedure.symbol.hash(self);
        }
    }

    fn clause(&mut self, procedure: &Procedure, clause: &Clause) {
        self.block(procedure, &clause.code);
        self.expr(procedure, &clause.holds);
    }

    fn block(&mut self, of: &Procedure, block: &[Stmt]) {
        for stmt in block.iter().filter(|stmt| !matches!(stmt, Stmt::Assert(_))) {
            (true, std::mem::discriminant(stmt)).hash(self);
            match stmt {
                Stmt::Declare(var) | Stmt::Havoc(var) | Stmt::Valid(var) => self.var(of, *var),
                Stmt::Let(var, value) | Stmt::Assign(var, value) => {
                    self.var(of, *var);
                    self.expr(of, value);
                }
                Stmt::Check { holds, .. } | Stmt::Limit(holds) | Stmt::Assume(holds) => {
                    self.expr(of, holds)
                }
                Stmt::Call {
                    callee,
                    args,
                    result,
                    world,
                    site: _,
                } => {
                    self.callee(callee);
                    (args.len(), world.is_some()).hash(self);
                    args.iter().for_each(|arg| self.expr(of, arg));
                    self.var(of, *result);
                }
                Stmt::If {
                    condition,
                    then,
                    otherwise,
                    assigns: _,
                } => {
                    self.expr(of, condition);
                    self.block(of, then);
                    self.block(of, otherwise);
                }
                Stmt::Block {
                    label,
                    body,
                    assigns: _,
                } => {
                    self.label(*label);
                    self.block(of, body);
                }
                Stmt::Loop(the_loop) => {
                    self.label(the_loop.label);
                    self.block(of, &the_loop.test);
                    self.expr(of, &the_loop.condition);
                    self.block(of, &the_loop.body);
                }
                Stmt::Exit(label) => self.label(*label),
                Stmt::Assert(_) => {}
            }
        }
        false.hash(self);
    }

    fn expr(&mut self, of: &Procedure, expr: &Expr) {
        std::mem::discriminant(expr).hash(self);
        match expr {
            Expr::Var(var) => self.var(of, *var),
            Expr::Op(op, operands) => {
                (op, operands.len()).hash(self);
                operands.iter().for_each(|operand| self.expr(of, operand));
            }
            Expr::Int(_) | Expr::Bool(_) | Expr::Index(_) => expr.hash(self),
        }
    }

    fn var(&mut self, of: &Procedure, var: VarId) {
        let next = self.variables.len();
        let number = *self.variables.entry(var).or_insert(next);
        number.hash(self);
        if number == next {
            self.ty(&of.variable(var).ty);
        }
    }

    fn label(&mut self, label: Label) {
        let next = self.labels.len();
        let number = *self.labels.entry(label).or_insert(next);
        number.hash(self);
    }

    fn ty(&mut self, ty: &Type) {
        (
            std::mem::discriminant(ty),
            ty.range().map(|range| (range.low(), range.high())),
        )
            .hash(self);
        match ty {
            Type::Aggregate(aggregate) => {
                let cases: Vec<_> = aggregate.cases.iter().map(|case| &case.fields).collect();
                (aggregate.fields.len(), cases, aggregate.invariant.is_some()).hash(self);
                aggregate.fields.iter().for_each(|field| self.ty(&field.ty));
                aggregate
                    .invariant
                    .iter()
                    .for_each(|invariant| self.callee(invariant));
            }
            Type::Sequence(sequence) => {
                (
                    sequence.len.low(),
                    sequence.len.high(),
                    sequence.has_capacity,
                )
                    .hash(self);
                self.ty(&sequence.item);
            }
            Type::Bool | Type::Int(_) | Type::Char | Type::Float | Type::Count(_) => {}
        }
    }

    fn callee(&mut self, symbol: &Symbol) {
        let Some(callee) = self.digests.ir.procedure(symbol) else {
            return (0_u8, symbol).hash(self);
        };
        if self
            .digests
            .ir
            .graph
            .find(symbol)
            .map(|id| self.digests.ir.graph.unit_of(id))
            != self.unit
        {
            return (1_u8, self.digests.of(&callee)).hash(self);
        }
        let position = self
            .cycle
            .iter()
            .position(|member| member.symbol == *symbol)
            .unwrap_or_else(|| {
                self.cycle.push(callee);
                self.cycle.len() - 1
            });
        (2_u8, position).hash(self);
    }
}

/// The standard `Hash` writes a length or a terminator wherever bytes could run together.
impl Hasher for Writer<'_> {
    fn write(&mut self, bytes: &[u8]) {
        self.hash.update(bytes);
    }

    fn finish(&self) -> u64 {
        unreachable!("the whole digest is taken")
    }
}
