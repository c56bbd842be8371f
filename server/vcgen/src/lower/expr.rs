//! Expressions and statements that do not branch.

use std::sync::Arc;

use semaprax_lang::hir::{self, BinaryOp, ExprId, ExprKind, FuncId, FunctionKind, Literal, Ty};
use semaprax_smt::Width;

use super::{Lowering, RETURN, var};
use crate::builtins;
use crate::ir::{Expr, Op, Stmt, Type, VarId};

impl Lowering<'_> {
    /// Emits what evaluating the expression does, and gives its value.
    pub(super) fn expr(&mut self, id: ExprId) -> Expr {
        let function = self.function;
        let expr = function.expr(id);
        match &expr.kind {
            ExprKind::Literal(value) => literal(value),
            ExprKind::Local(local) => self.index_named(*local).unwrap_or(Expr::Var(var(*local))),
            &ExprKind::Unary(op, operand) => self.unary(id, op, operand),
            &ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let (left, right) = (self.expr(left), self.nested(|this| this.expr(right)));
                match op {
                    BinaryOp::And => {
                        self.choose(Type::Bool, left, right, (Vec::new(), false.into()))
                    }
                    _ => self.choose(Type::Bool, left, (Vec::new(), true.into()), right),
                }
            }
            &ExprKind::Binary(op, left, right) => self.binary(id, op, left, right),
            ExprKind::Call(callee, args) => {
                let args = self.operands(args);
                self.call(id, *callee, args)
            }
            ExprKind::Builtin(builtin, args) => {
                let values = self.operands(args);
                builtins::model(self, id, *builtin, &values).unwrap_or_else(|| self.refuse())
            }
            ExprKind::Construct { case, fields } => self.construct(id, None, *case, fields),
            ExprKind::With(base, fields) => self.construct(id, Some(*base), 0, fields),
            &ExprKind::Field(base, field) => self.expr(base).field(field as usize),
            &ExprKind::Upcast(child) => {
                let (child, kept) = (self.expr(child), self.width(expr.ty));
                Op::Tuple.of((0..kept)
                    .map(|field| child.field(field))
                    .collect::<Vec<_>>())
            }
            ExprKind::Block(stmts, tail) => {
                stmts.iter().for_each(|stmt| self.statement(stmt));
                tail.map_or_else(Expr::unit, |tail| self.expr(tail))
            }
            &ExprKind::If(condition, then, otherwise) => {
                let condition = self.expr(condition);
                let [then, otherwise] = [Some(then), otherwise].map(|side| self.side(id, side));
                self.choose(self.type_of(id), condition, then, otherwise)
            }
            ExprKind::Match(scrutinee, arms) => self.matching(id, *scrutinee, arms),
            &ExprKind::Try(operand) => self.propagate(operand),
            ExprKind::Loop(the_loop) => self.repeat(id, the_loop),
            &ExprKind::Return(value) => {
                self.assign(var(function.result), value);
                self.emit(Stmt::Exit(RETURN));
                Expr::unit()
            }
            ExprKind::Break | ExprKind::Continue => {
                self.leave_pass(matches!(expr.kind, ExprKind::Break))
            }
            &ExprKind::Hint(hint) => self.hint_node(hint),
            ExprKind::Missing => self.refuse(),
        }
    }

    pub(super) fn assign(&mut self, target: VarId, value: ExprId) {
        let value = self.expr(value);
        self.emit(Stmt::Assign(target, value));
    }

    /// Left to right. A value is fixed at once if a later operand could change what it reads.
    pub(super) fn operands(&mut self, ids: &[ExprId]) -> Vec<Expr> {
        let last_assigning = ids.iter().rposition(|&id| self.may_assign(id));
        let values = ids.iter().enumerate().map(|(position, &id)| {
            let value = self.expr(id);
            if Some(position) < last_assigning {
                self.bind(self.type_of(id), value)
            } else {
                value
            }
        });
        values.collect()
    }

    fn may_assign(&mut self, id: ExprId) -> bool {
        if let Some(&known) = self.assigns.get(&id) {
            return known;
        }
        let assigns = |stmt: &hir::Stmt| {
            matches!(stmt, hir::Stmt::Assign(..) | hir::Stmt::AssignField { .. })
        };
        let found = matches!(&self.function.expr(id).kind, ExprKind::Block(stmts, _) if stmts.iter().any(assigns))
            || self
                .function
                .children(id)
                .into_iter()
                .any(|child| self.may_assign(child));
        self.assigns.insert(id, found);
        found
    }

    fn statement(&mut self, stmt: &hir::Stmt) {
        match *stmt {
            hir::Stmt::Let(local, value) => {
                let value = self.expr(value);
                self.emit(Stmt::Let(var(local), value));
            }
            hir::Stmt::Assign(local, value) => self.assign(var(local), value),
            hir::Stmt::AssignField {
                local,
                field,
                value: at,
            } => {
                let (value, ty, record) = (
                    self.expr(at),
                    self.function.local(local).ty,
                    Expr::Var(var(local)),
                );
                let mut fields: Vec<_> = (0..self.width(ty))
                    .map(|field| record.field(field))
                    .collect();
                fields[field as usize] = value;
                let record = self.build(at, ty, 0, fields);
                self.emit(Stmt::Assign(var(local), record));
            }
            hir::Stmt::Expr(expr) => drop(self.expr(expr)),
            hir::Stmt::Assert(fact) => {
                for written in self.written(&[fact]) {
                    self.emit(Stmt::Assert(self.asserts.len() as u32));
                    self.asserts.push(written);
                }
            }
        }
    }

    pub fn call(&mut self, at: ExprId, callee: FuncId, args: Vec<Expr>) -> Expr {
        let function = self.ir.program.function(callee);
        let callee = function.symbol.clone();
        if self.function.expr(at).in_hint {
            self.emit(Stmt::Limit(Op::Returns(callee.clone()).of(args.clone())));
            return Op::Call(callee).of(args);
        }
        if function.kind == FunctionKind::Import && function.gap.is_none() {
            return builtins::reply(self, &callee, &args, function.return_ty);
        }
        let (site, result) = (self.site(at), self.variable(self.ir.ty(function.return_ty)));
        let world = self
            .world
            .filter(|_| builtins::world_type(self.ir, function).is_some());
        self.emit(Stmt::Call {
            site,
            callee,
            args,
            result,
            world,
        });
        Expr::Var(result)
    }

    fn width(&self, ty: Ty) -> usize {
        self.ir
            .ty(ty)
            .as_aggregate()
            .map_or(0, |aggregate| aggregate.fields.len())
    }

    fn construct(
        &mut self,
        id: ExprId,
        base: Option<ExprId>,
        case: u32,
        inits: &[(u32, ExprId)],
    ) -> Expr {
        let ty = self.function.expr(id).ty;
        let ids: Vec<_> = base
            .into_iter()
            .chain(inits.iter().map(|init| init.1))
            .collect();
        let mut values = self.operands(&ids).into_iter();
        let mut fields = match base.and_then(|_| values.next()) {
            Some(base) => {
                let base = self.bind(self.ir.ty(ty), base);
                (0..self.width(ty)).map(|field| base.field(field)).collect()
            }
            None => vec![Expr::unit(); inits.len()],
        };
        for (&(field, _), value) in inits.iter().zip(values) {
            fields[field as usize] = value;
        }
        self.build(id, ty, case as usize, fields)
    }

    /// A value of a record or variant, with the record's invariant run on it.
    fn build(&mut self, at: ExprId, ty: Ty, case: usize, fields: Vec<Expr>) -> Expr {
        let (Ty::Adt(adt), Type::Aggregate(aggregate)) = (ty, self.ir.ty(ty)) else {
            return self.refuse();
        };
        if let Some(invariant) = self.ir.program.adt(adt).invariant {
            self.call(at, invariant, fields.clone());
        }
        self.bind(self.ir.ty(ty), aggregate.construct(case, fields))
    }
}

pub(super) fn literal(literal: &Literal) -> Expr {
    match *literal {
        Literal::Int(value) => value.into(),
        Literal::Bool(value) => value.into(),
        Literal::Char(value) => Expr::Int(u32::from(value).into()),
        Literal::F32(value) => Width::F32.ordinal(value.into()).into(),
        Literal::F64(value) => Width::F64.ordinal(value).into(),
        Literal::Text(ref text) => Op::Bytes(Arc::from(text.as_bytes())).of([]),
        Literal::Array(ref bytes) => Op::Bytes(bytes.clone()).of([]),
    }
}
