//! Expressions and statements that do not branch.

use semaprax_lang::hir::{BinaryOp, ExprId, ExprKind, Literal, Scalar, Stmt, Ty};

use super::{Encoder, Flow, Frame, Halt, ILL_TYPED, Sym};
use crate::limits::SURROGATES;
use crate::term::Term;

impl<'a> Encoder<'a> {
    pub(super) fn eval(&mut self, frame: &mut Frame<'a>, id: ExprId) -> Flow<Sym> {
        self.spend(1)?;
        let expr = frame.function.expr(id);
        match &expr.kind {
            ExprKind::Literal(literal) => Ok(self.literal(literal)),
            ExprKind::Local(local) => frame.read(*local),
            ExprKind::Unary(op, operand) => {
                let operand = self.scalar(frame, *operand)?;
                self.unary(frame, id, *op, operand).map(Sym::Scalar)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                self.short_circuit(frame, *op == BinaryOp::And, *left, *right)
            }
            ExprKind::Binary(op, left, right) => {
                let (a, b) = (self.eval(frame, *left)?, self.eval(frame, *right)?);
                let ty = frame.function.expr(*left).ty;
                self.binary(frame, id, *op, ty, [a, b]).map(Sym::Scalar)
            }
            ExprKind::Call(callee, args) => {
                let args = self.eval_all(frame, args)?;
                self.call(frame, id, *callee, args)
            }
            ExprKind::Builtin(builtin, args) => {
                let args = self.eval_all(frame, args)?;
                self.builtin(frame, id, *builtin, &args)
            }
            ExprKind::Construct { case, fields } => {
                let values = self.initialise(frame, vec![Sym::Unit; fields.len()], fields)?;
                self.construct(frame, id, expr.ty, *case as usize, values)
            }
            ExprKind::With(base, fields) => {
                let base = self
                    .eval(frame, *base)?
                    .fields(0)
                    .ok_or(ILL_TYPED)?
                    .to_vec();
                let values = self.initialise(frame, base, fields)?;
                self.construct(frame, id, expr.ty, 0, values)
            }
            ExprKind::Field(base, field) => {
                let base = self.eval(frame, *base)?;
                base.fields(0)
                    .and_then(|fields| fields.get(*field as usize))
                    .cloned()
                    .ok_or(ILL_TYPED)
            }
            ExprKind::Upcast(child) => {
                let Ty::Adt(parent) = expr.ty else {
                    return Err(ILL_TYPED);
                };
                let kept = self.program.adt(parent).cases[0].fields.len();
                let child = self.eval(frame, *child)?;
                let fields = child
                    .fields(0)
                    .and_then(|fields| fields.get(..kept))
                    .ok_or(ILL_TYPED)?;
                Ok(self.store.case(1, 0, fields.to_vec()))
            }
            ExprKind::Block(statements, tail) => {
                let outer = frame.state.variables.len();
                for statement in statements {
                    self.statement(frame, statement)?;
                }
                let value = tail.map_or(Ok(Sym::Unit), |tail| self.eval(frame, tail))?;
                frame.state.variables.truncate(outer);
                Ok(value)
            }
            ExprKind::If(condition, then, otherwise) => {
                self.conditional(frame, *condition, [Some(*then), *otherwise], expr.ty)
            }
            ExprKind::Match(scrutinee, arms) => self.matching(frame, *scrutinee, arms, expr.ty),
            ExprKind::Try(operand) => self.propagate(frame, *operand),
            ExprKind::Loop(cycle) => self.cycle(frame, id, cycle).map(|()| Sym::Unit),
            ExprKind::Return(value) => {
                let value = self.eval(frame, *value)?;
                frame.returns.push(frame.state.exit(value));
                Err(Halt::Dead)
            }
            ExprKind::Break | ExprKind::Continue => {
                let exit = frame.state.exit(Sym::Unit);
                let innermost = frame.loops.last_mut().ok_or(ILL_TYPED)?;
                match expr.kind {
                    ExprKind::Break => innermost.breaks.push(exit),
                    _ => innermost.continues.push(exit),
                }
                Err(Halt::Dead)
            }
            ExprKind::Hint(_) | ExprKind::Missing => Err(ILL_TYPED),
        }
    }

    pub(super) fn scalar(&mut self, frame: &mut Frame<'a>, id: ExprId) -> Flow<Term> {
        self.eval(frame, id)?.as_scalar().ok_or(ILL_TYPED)
    }

    fn eval_all(&mut self, frame: &mut Frame<'a>, ids: &[ExprId]) -> Flow<Vec<Sym>> {
        ids.iter().map(|&id| self.eval(frame, id)).collect()
    }

    pub(super) fn literal(&mut self, literal: &Literal) -> Sym {
        match literal {
            Literal::Int(value) => Sym::Scalar(self.terms().int(*value)),
            Literal::Bool(value) => Sym::Scalar(self.terms().bool(*value)),
            Literal::Char(value) => Sym::Scalar(self.terms().int(u32::from(*value).into())),
            Literal::F32(value) => Sym::Scalar(self.store.float(value.to_bits().into(), 32)),
            Literal::F64(value) => Sym::Scalar(self.store.float(value.to_bits(), 64)),
            Literal::Text(text) => Sym::Seq(self.store.table(text.as_bytes())),
            Literal::Array(bytes) => Sym::Seq(self.store.table(bytes)),
        }
    }

    fn statement(&mut self, frame: &mut Frame<'a>, statement: &Stmt) -> Flow<()> {
        match *statement {
            Stmt::Let(local, value) => self
                .eval(frame, value)
                .map(|value| frame.bind(local, value)),
            Stmt::Assign(local, value) => self
                .eval(frame, value)
                .and_then(|value| frame.write(local, value)),
            Stmt::AssignField {
                local,
                field,
                value: site,
            } => {
                let value = self.eval(frame, site)?;
                let mut fields = frame.read(local)?.fields(0).ok_or(ILL_TYPED)?.to_vec();
                *fields.get_mut(field as usize).ok_or(ILL_TYPED)? = value;
                let record =
                    self.construct(frame, site, frame.function.local(local).ty, 0, fields)?;
                frame.write(local, record)
            }
            Stmt::Expr(expr) => self.eval(frame, expr).map(drop),
            Stmt::Assert(_) => Ok(()),
        }
    }

    fn initialise(
        &mut self,
        frame: &mut Frame<'a>,
        mut values: Vec<Sym>,
        fields: &[(u32, ExprId)],
    ) -> Flow<Vec<Sym>> {
        for &(field, value) in fields {
            *values.get_mut(field as usize).ok_or(ILL_TYPED)? = self.eval(frame, value)?;
        }
        Ok(values)
    }

    fn construct(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        ty: Ty,
        case: usize,
        fields: Vec<Sym>,
    ) -> Flow<Sym> {
        let Ty::Adt(adt) = ty else {
            return Err(ILL_TYPED);
        };
        let adt = self.program.adt(adt);
        self.spend(fields.iter().map(Sym::size).fold(0, usize::saturating_add) / 8)?;
        if let Some(invariant) = adt.invariant {
            self.call(frame, site, invariant, fields.clone())?;
        }
        Ok(self.store.case(adt.cases.len(), case, fields))
    }

    /// Assumes of an unknown what holds of every value that exists at run time.
    pub(super) fn assume_valid(&mut self, frame: &mut Frame<'a>, ty: Ty, value: &Sym) -> Flow<()> {
        match (ty, value) {
            (Ty::Scalar(Scalar::Char), Sym::Scalar(point)) => {
                let surrogate = self.terms().within(*point, SURROGATES.0, SURROGATES.1);
                let valid = self.terms().not(surrogate);
                self.assume(frame, valid)
            }
            (Ty::Vec(_), Sym::Seq(seq)) => {
                let fits = self.terms().le(seq.len, seq.capacity);
                self.assume(frame, fits)
            }
            (Ty::Adt(id), Sym::Adt(value)) => {
                let adt = self.program.adt(id);
                for (index, (case, fields)) in adt.cases.iter().zip(&value.cases).enumerate() {
                    let Some(fields) = fields else { continue };
                    let active = self.terms().is(value.tag, index as i128);
                    self.only_if(frame, active, |this, frame| {
                        for (field, value) in case.fields.iter().zip(fields) {
                            this.assume_valid(frame, field.ty, value)?;
                        }
                        let Some(invariant) = adt.invariant else {
                            return Ok(());
                        };
                        let site = frame.function.body;
                        let before = frame.effects.hazards.len();
                        let outcome = this.call(frame, site, invariant, fields.clone());
                        frame.invalid.extend(
                            frame
                                .effects
                                .hazards
                                .drain(before..)
                                .map(|hazard| hazard.when),
                        );
                        outcome.map(drop)
                    })?;
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
