//! Copies the code of one version into the product, with its calls written out.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::ExprId;
use semaprax_lang::interp::Cause;

use super::{Builder, OBLIGATION, RECURSION, UNQUESTIONED};
use crate::ir::{
    Aggregate, Block, Case, Clause, Expr, Field, Label, Loop, Op, Procedure, Sequence, Stmt,
    Symbol, Type, VarId, Variable, Written, assigned_in,
};

/// Past this many statements a product is refused.
const LARGEST: usize = 20_000;
const DEEPEST: usize = 64;

/// What becomes of a run that goes wrong.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// It is out of the question.
    Assumed,
    /// It is a witness.
    Checked,
}

/// One call of a procedure.
pub struct Frame<'a> {
    procedure: &'a Procedure,
    variables: FxHashMap<VarId, VarId>,
    labels: FxHashMap<Label, Label>,
}

impl Mode {
    pub fn demand(self, holds: Expr) -> Stmt {
        match self {
            Self::Assumed => Stmt::Assume(holds),
            Self::Checked => Stmt::Check {
                site: OBLIGATION,
                cause: Cause::Ensures(0),
                holds,
            },
        }
    }
}

impl Builder<'_> {
    pub(super) fn variable(&mut self, name: Option<&str>, ty: &Type) -> VarId {
        let ty = self.unconstrained(ty);
        self.variables.push(Variable {
            name: name.map(str::to_owned),
            ty,
        });
        self.owners.push(self.side);
        VarId(self.variables.len() as u32 - 1)
    }

    pub(super) fn zeroed(&self, var: VarId) -> Stmt {
        Stmt::Let(var, self.variables[var.0 as usize].ty.zero())
    }

    pub(super) fn label(&mut self) -> Label {
        self.labels += 1;
        self.labels
    }

    /// A record's invariants are not taken for granted here: the other version may have others.
    fn unconstrained(&mut self, ty: &Type) -> Type {
        match ty {
            Type::Aggregate(aggregate) if aggregate.is_constrained => {
                let fields = aggregate.fields.iter().map(|it| Field {
                    name: it.name.clone(),
                    ty: self.unconstrained(&it.ty),
                });
                let cases = aggregate.cases.iter().map(|it| Case {
                    name: it.name.clone(),
                    fields: it.fields.clone(),
                });
                Type::Aggregate(Arc::new(Aggregate::new(
                    aggregate.name.clone(),
                    fields.collect(),
                    cases.collect(),
                    None,
                )))
            }
            Type::Sequence(sequence) if sequence.item.is_constrained() => {
                Type::Sequence(Arc::new(Sequence {
                    item: self.unconstrained(&sequence.item),
                    ..**sequence
                }))
            }
            _ => ty.clone(),
        }
    }

    pub(super) fn enter<'p>(
        &mut self,
        procedure: &'p Procedure,
        args: &[Expr],
        world: Option<VarId>,
        out: &mut Block,
    ) -> Frame<'p> {
        let mut frame = Frame {
            procedure,
            variables: FxHashMap::default(),
            labels: FxHashMap::default(),
        };
        for (param, arg) in procedure.parameters().zip(args) {
            out.push(Stmt::Let(self.var(&mut frame, param), arg.clone()));
        }
        match (procedure.world, world) {
            (Some(own), Some(callers)) => drop(frame.variables.insert(own, callers)),
            (Some(own), None) => out.push(Stmt::Let(self.var(&mut frame, own), 0.into())),
            (None, _) => {}
        }
        frame
    }

    pub(super) fn result(&mut self, frame: &mut Frame<'_>) -> VarId {
        self.var(frame, frame.procedure.result)
    }

    /// `code` is the mode of the clause's operations, and `truth` that of its being false.
    pub(super) fn clause(
        &mut self,
        frame: &mut Frame<'_>,
        clause: &Clause,
        [code, truth]: [Mode; 2],
        out: &mut Block,
    ) {
        self.block(frame, &clause.code, code, out);
        out.push(truth.demand(self.expr(frame, &clause.holds)));
    }

    pub(super) fn clauses(
        &mut self,
        frame: &mut Frame<'_>,
        clauses: &[Clause],
        mode: Mode,
        out: &mut Block,
    ) {
        clauses
            .iter()
            .for_each(|clause| self.clause(frame, clause, [mode; 2], out));
    }

    pub(super) fn body(&mut self, frame: &mut Frame<'_>, mode: Mode, out: &mut Block) -> Expr {
        let result = self.result(frame);
        self.is_refused |= frame.procedure.body.is_none();
        self.block(
            frame,
            frame.procedure.body.as_deref().unwrap_or_default(),
            mode,
            out,
        );
        Expr::Var(result)
    }

    /// The value keeps its record invariants. Of a sequence one item is taken, which may be any.
    pub(super) fn valid(
        &mut self,
        ty: &Type,
        value: &Expr,
        mode: Mode,
        depth: u8,
        out: &mut Block,
    ) {
        match ty {
            Type::Aggregate(aggregate) if aggregate.is_constrained => {
                for case in 0..aggregate.cases.len().max(1) {
                    let mut code = Vec::new();
                    for field in aggregate.fields_of(case) {
                        self.valid(
                            &aggregate.fields[field].ty,
                            &value.field(field),
                            mode,
                            depth,
                            &mut code,
                        );
                    }
                    let is_case = if aggregate.cases.is_empty() {
                        true.into()
                    } else {
                        value.field(0).equals(case as i128)
                    };
                    out.extend((!code.is_empty()).then(|| Stmt::branch(is_case, code, Vec::new())));
                }
                if let Some(invariant) = aggregate
                    .invariant
                    .as_ref()
                    .and_then(|it| self.ir.procedure(it))
                {
                    let fields: Vec<_> = (0..aggregate.fields.len())
                        .map(|field| value.field(field))
                        .collect();
                    let mut frame = self.enter(&invariant, &fields, None, out);
                    self.open.push(invariant.symbol.clone());
                    self.requires(&mut frame, mode, out);
                    self.open.pop();
                }
            }
            Type::Sequence(sequence) if sequence.item.is_constrained() => {
                let (index, mut code) = (any_index(depth), Vec::new());
                self.valid(
                    &sequence.item,
                    &value.item(&index),
                    mode,
                    depth + 1,
                    &mut code,
                );
                out.push(Stmt::branch(index.lt(value.length()), code, Vec::new()));
            }
            _ => {}
        }
    }

    /// A rule that only new fields have limits no old value, so it is never a witness.
    pub(super) fn requires(&mut self, frame: &mut Frame<'_>, mode: Mode, out: &mut Block) {
        let procedure = frame.procedure;
        self.is_refused |= procedure.body.is_none();
        for clause in &procedure.requires {
            let is_new = (self.context.is_about_new_fields)(&procedure.symbol, clause.index);
            self.clause(
                frame,
                clause,
                [if is_new { Mode::Assumed } else { mode }; 2],
                out,
            );
        }
    }

    fn block(&mut self, frame: &mut Frame<'_>, block: &[Stmt], mode: Mode, out: &mut Block) {
        self.size += block.len();
        self.is_refused |= self.size > LARGEST || self.open.len() > DEEPEST;
        for stmt in block {
            if !self.is_refused {
                self.statement(frame, stmt, mode, out);
            }
        }
    }

    fn nested(&mut self, frame: &mut Frame<'_>, block: &[Stmt], mode: Mode) -> Block {
        let mut out = Vec::new();
        self.block(frame, block, mode, &mut out);
        out
    }

    fn statement(&mut self, frame: &mut Frame<'_>, stmt: &Stmt, mode: Mode, out: &mut Block) {
        match stmt {
            &Stmt::Declare(var) => {
                let var = self.var(frame, var);
                out.push(self.zeroed(var));
            }
            Stmt::Let(var, value) => {
                out.push(Stmt::Let(self.var(frame, *var), self.expr(frame, value)))
            }
            Stmt::Assign(var, value) => {
                out.push(Stmt::Assign(self.var(frame, *var), self.expr(frame, value)))
            }
            &Stmt::Havoc(var) => {
                let var = self.var(frame, var);
                self.havoc(var, out);
            }
            Stmt::Check { holds, .. } | Stmt::Limit(holds) => {
                out.push(mode.demand(self.expr(frame, holds)))
            }
            Stmt::Assume(holds) => out.push(Stmt::Assume(self.expr(frame, holds))),
            &Stmt::Valid(var) => {
                let copy = self.var(frame, var);
                out.push(Stmt::Valid(copy));
                self.valid(
                    &frame.procedure.variable(var).ty,
                    &Expr::Var(copy),
                    Mode::Assumed,
                    0,
                    out,
                );
            }
            Stmt::Call {
                callee,
                args,
                result,
                world,
                ..
            } => {
                let args: Vec<_> = args.iter().map(|arg| self.expr(frame, arg)).collect();
                let world = world.map(|world| self.var(frame, world));
                let value = self.call(callee, args, world, mode, out);
                out.push(Stmt::Let(self.var(frame, *result), value));
            }
            Stmt::If {
                condition,
                then,
                otherwise,
                ..
            } => {
                let [then, otherwise] =
                    [then, otherwise].map(|block| self.nested(frame, block, mode));
                out.push(Stmt::branch(self.expr(frame, condition), then, otherwise));
            }
            Stmt::Block { label, body, .. } => out.push(Stmt::block(
                self.renamed(frame, *label),
                self.nested(frame, body, mode),
            )),
            Stmt::Loop(source) => {
                let [test, body] =
                    [&source.test, &source.body].map(|block| self.nested(frame, block, mode));
                let must_end = mode == Mode::Checked && !source.is_bounded;
                let hints = (self.context.hints)(&frame.procedure.symbol, source.ordinal);
                let invariants = hints
                    .iter()
                    .map(|hint| Written {
                        source: ExprId(0),
                        fact: Some(self.expr(frame, hint)),
                    })
                    .collect();
                out.push(Stmt::Loop(Box::new(Loop {
                    label: self.renamed(frame, source.label),
                    site: if must_end { OBLIGATION } else { UNQUESTIONED },
                    ordinal: 0,
                    index: self.var(frame, source.index),
                    is_bounded: !must_end,
                    condition: self.expr(frame, &source.condition),
                    assigns: assigned_in([&test, &body]),
                    test,
                    body,
                    scope: Vec::new(),
                    invariants,
                    decreases: Vec::new(),
                })));
            }
            &Stmt::Exit(label) => out.push(Stmt::Exit(self.renamed(frame, label))),
            Stmt::Assert(_) => {}
        }
    }

    fn call(
        &mut self,
        symbol: &Symbol,
        args: Vec<Expr>,
        world: Option<VarId>,
        mode: Mode,
        out: &mut Block,
    ) -> Expr {
        let Some(callee) = self.ir.procedure(symbol) else {
            self.is_refused = true;
            return Expr::unit();
        };
        let is_recursive = self.open.contains(symbol);
        let is_paired = is_recursive
            && self.choices.pairs_recursion
            && self.roots.iter().any(|root| root.symbol == *symbol);
        let is_opaque =
            is_recursive || callee.body.is_none() || self.choices.opaque.contains(symbol);
        if !is_opaque {
            let mut frame = self.enter(&callee, &args, world, out);
            self.open.push(symbol.clone());
            self.clauses(&mut frame, &callee.requires, mode, out);
            let value = self.body(&mut frame, mode, out);
            self.clauses(&mut frame, &callee.ensures, mode, out);
            self.open.pop();
            return value;
        }
        let (result, value) = [(); 2]
            .map(|()| self.variable(None, &callee.variable(callee.result).ty))
            .into();
        let symbol = if is_paired {
            RECURSION.into()
        } else {
            self.representative(&callee)
        };
        let call = |site| {
            vec![
                Stmt::Call {
                    site,
                    callee: symbol.clone(),
                    args: args.clone(),
                    result,
                    world,
                },
                Stmt::Assign(value, Expr::Var(result)),
            ]
        };
        // A pure call that the first version made is known to return.
        let returns = Op::Unknown(format!("returns {symbol:?}").into(), 0, 1)
            .of(args.clone())
            .equals(1);
        let is_known = if callee.traits.is_pure {
            returns
        } else {
            false.into()
        };
        out.push(self.zeroed(value));
        match mode {
            Mode::Checked if !is_paired => {
                // Or an invariant of the first version's loop may show it.
                let has_meaning =
                    is_recursive && callee.traits.is_pure && self.choices.alignment.is_some();
                let is_known = if has_meaning {
                    is_known | Op::Returns(symbol.clone()).of(args.clone())
                } else {
                    is_known
                };
                out.push(Stmt::branch(is_known, call(UNQUESTIONED), call(OBLIGATION)))
            }
            _ => {
                out.extend(callee.traits.is_pure.then(|| mode.demand(is_known)));
                out.push(Stmt::block(self.label(), call(UNQUESTIONED)));
            }
        }
        self.is_refused |= is_paired && !callee.traits.is_pure;
        Expr::Var(value)
    }

    /// One function for all those with the same digest, so that equal arguments give equal results.
    fn representative(&mut self, callee: &Rc<Procedure>) -> Symbol {
        let digests = self.context.digests;
        let digest = digests.of(callee);
        let preferred = self
            .choices
            .opaque
            .iter()
            .filter_map(|symbol| self.ir.procedure(symbol))
            .find(|it| digests.of(it) == digest);
        preferred.map_or_else(|| callee.symbol.clone(), |it| it.symbol.clone())
    }

    /// An assignment from it can be moved, which a `Havoc` cannot.
    fn havoc(&mut self, var: VarId, out: &mut Block) {
        let any = self.variable(None, &self.variables[var.0 as usize].ty.clone());
        out.extend([Stmt::Havoc(any), Stmt::Let(var, Expr::Var(any))]);
    }

    fn var(&mut self, frame: &mut Frame<'_>, var: VarId) -> VarId {
        let Variable { name, ty } = frame.procedure.variable(var);
        *frame
            .variables
            .entry(var)
            .or_insert_with(|| self.variable(name.as_deref(), ty))
    }

    fn renamed(&mut self, frame: &mut Frame<'_>, label: Label) -> Label {
        *frame.labels.entry(label).or_insert_with(|| self.label())
    }

    fn expr(&mut self, frame: &mut Frame<'_>, expr: &Expr) -> Expr {
        expr.rewrite(&mut |part| match *part {
            Expr::Var(var) => Some(Expr::Var(self.var(frame, var))),
            _ => None,
        })
    }
}

/// One position for each depth of nesting, the same in both versions.
fn any_index(depth: u8) -> Expr {
    Op::Unknown(format!("any item {depth}").into(), 0, crate::ir::LONGEST).of([])
}
