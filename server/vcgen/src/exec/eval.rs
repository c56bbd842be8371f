//! The values of expressions. Hints come through here too, so nothing is taken to be well-typed.

use std::rc::Rc;

use semaprax_smt::{Binder, Range, Sort, Term, Variable};

use super::value::FIRST_HOLE;
use super::{Executor, Frame, Refusal, Result, SymValue};
use crate::ir::{Expr, Op};

impl Executor<'_> {
    pub(super) fn eval(&mut self, frame: &mut Frame, expr: &Expr) -> Result<SymValue> {
        self.spend(1)?;
        let (op, operands) = match expr {
            Expr::Int(value) => return Ok(SymValue::Scalar(self.terms.int(*value))),
            Expr::Bool(value) => return Ok(SymValue::Scalar(self.terms.bool(*value))),
            Expr::Var(var) => return frame.get(*var).cloned(),
            Expr::Index(name) => {
                let index = self.indices.iter().rfind(|(other, _)| other == name);
                return index
                    .map(|&(_, term)| SymValue::Scalar(term))
                    .ok_or(Refusal::IllTyped);
            }
            Expr::Op(op, operands) => (op, &operands[..]),
        };
        let term = match (op, operands) {
            (Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Rem | Op::Le | Op::Lt, [a, b]) => {
                let (a, b) = (self.number(frame, a)?, self.number(frame, b)?);
                match op {
                    Op::Add => self.terms.add(a, b),
                    Op::Sub => self.terms.sub(a, b),
                    Op::Mul => self.terms.mul(a, b),
                    Op::Div => self.terms.quot(a, b),
                    Op::Rem => self.terms.rem(a, b),
                    Op::Le => self.terms.le(a, b),
                    _ => self.terms.lt(a, b),
                }
            }
            (Op::Eq, [a, b]) => {
                let (a, b) = (self.eval(frame, a)?, self.eval(frame, b)?);
                self.equal(&a, &b)?
            }
            (Op::Not, [a]) => {
                let a = self.truth(frame, a)?;
                self.terms.not(a)
            }
            (Op::And | Op::Or | Op::Implies, [a, b]) => {
                let (a, b) = (self.truth(frame, a)?, self.truth(frame, b)?);
                match op {
                    Op::And => self.terms.and(a, b),
                    Op::Or => self.terms.or(a, b),
                    _ => self.terms.implies(a, b),
                }
            }
            (Op::Ite, [condition, a, b]) => {
                let condition = self.truth(frame, condition)?;
                let (a, b) = (self.eval(frame, a)?, self.eval(frame, b)?);
                return self.choose(condition, &a, &b);
            }
            (Op::Tuple, _) => return Ok(SymValue::Tuple(self.eval_all(frame, operands)?.into())),
            (&Op::Field(field), [tuple]) => {
                return self
                    .eval(frame, tuple)?
                    .fields()?
                    .get(field as usize)
                    .cloned()
                    .ok_or(Refusal::IllTyped);
            }
            (Op::Len, [sequence]) => self.eval(frame, sequence)?.as_sequence()?.0,
            (Op::Capacity, [sequence]) => self.eval(frame, sequence)?.as_sequence()?.1,
            (Op::Bytes(_) | Op::Sequence(_) | Op::Item | Op::Store | Op::Resize, _) => {
                return self.on_sequence(frame, op, operands);
            }
            (&(Op::Forall(name) | Op::Sum(name)), [low, high, body]) => {
                let (low, high) = (self.number(frame, low)?, self.number(frame, high)?);
                let (variable, body) = self.under(frame, name, body)?;
                let (kind, body) = match (op, body.as_scalar()?) {
                    (Op::Forall(_), body) if self.terms.is_bool(body) => (Binder::Forall, body),
                    (Op::Sum(_), body) if !self.terms.is_bool(body) => (Binder::Sum, body),
                    _ => return Err(Refusal::IllTyped),
                };
                self.terms.binder(kind, variable, [low, high, body])?
            }
            (&Op::Unknown(ref name, low, high), _) => {
                let args = self.eval_all(frame, operands)?;
                let args = self.flatten_all(&args)?;
                self.terms.unknown(
                    &format!("built-in {name}"),
                    name,
                    Sort::Int(Range::new(low, high)),
                    &args,
                )
            }
            (&Op::Rounded(function), _) if operands.len() == function.arity() => {
                let operands = self.numbers(frame, operands)?;
                self.terms.rounded(function, &operands)
            }
            (&Op::Text(function), _) => {
                let operands = self.eval_all(frame, operands)?;
                return self.on_text(function, &operands);
            }
            (Op::AtEntry, [inner]) => {
                let (vars, values) = frame.entries.last().cloned().ok_or(Refusal::IllTyped)?;
                self.spend(vars.len() / 8)?;
                let present = frame.exchange(&vars, values);
                let value = self.eval(frame, inner);
                frame.exchange(&vars, present);
                return value;
            }
            (Op::Call(callee) | Op::Returns(callee), _) => {
                let args = self.eval_all(frame, operands)?;
                let (returns, value) = self.apply(callee, args)?;
                return Ok(if matches!(op, Op::Call(_)) {
                    value
                } else {
                    SymValue::Scalar(returns)
                });
            }
            _ => return Err(Refusal::IllTyped),
        };
        self.spend(0).map(|()| SymValue::Scalar(term))
    }

    fn on_sequence(&mut self, frame: &mut Frame, op: &Op, operands: &[Expr]) -> Result<SymValue> {
        let (len, capacity, item) = match (op, operands) {
            (Op::Bytes(bytes), []) => {
                let index = self.bound(FIRST_HOLE)?;
                let item = SymValue::Scalar(self.terms.table(bytes, index));
                (self.terms.int(bytes.len() as i128), self.terms.int(0), item)
            }
            (&Op::Sequence(name), [len, capacity, item]) => {
                let (variable, item) = self.under(frame, name, item)?;
                let hole = self.bound(item.hole())?;
                (
                    self.number(frame, len)?,
                    self.number(frame, capacity)?,
                    self.substitute(&item, variable, hole)?,
                )
            }
            (Op::Item, [sequence, index]) => {
                let (sequence, index) = (self.eval(frame, sequence)?, self.number(frame, index)?);
                let item = sequence.as_sequence()?.2;
                return self.substitute(item, item.hole(), index);
            }
            (Op::Store, [sequence, index, new]) => {
                let (sequence, index, new) = (
                    self.eval(frame, sequence)?,
                    self.number(frame, index)?,
                    self.eval(frame, new)?,
                );
                let (len, capacity, old) = sequence.as_sequence()?;
                let hole = self.bound(old.hole())?;
                let is_here = self.terms.eq(hole, index);
                (len, capacity, self.choose(is_here, &new, old)?)
            }
            (Op::Resize, [sequence, len, capacity]) => {
                let item = self.eval(frame, sequence)?.as_sequence()?.2.clone();
                (
                    self.number(frame, len)?,
                    self.number(frame, capacity)?,
                    item,
                )
            }
            _ => return Err(Refusal::IllTyped),
        };
        Ok(SymValue::Sequence {
            len,
            capacity,
            item: Rc::new(item),
        })
    }

    /// The value of `body` with the index `name` as a variable that no enclosing binder has.
    fn under(&mut self, frame: &mut Frame, name: u8, body: &Expr) -> Result<(Variable, SymValue)> {
        let variable = Variable::try_from(self.indices.len())
            .ok()
            .filter(|&it| it < FIRST_HOLE);
        let variable = variable.ok_or(Refusal::TooLarge)?;
        let index = self.bound(variable)?;
        self.indices.push((name, index));
        let value = self.eval(frame, body);
        self.indices.pop();
        Ok((variable, value?))
    }

    pub(super) fn eval_all(&mut self, frame: &mut Frame, exprs: &[Expr]) -> Result<Vec<SymValue>> {
        exprs.iter().map(|expr| self.eval(frame, expr)).collect()
    }

    /// The value of an expression that names no variable.
    pub(super) fn constant(&mut self, expr: &Expr) -> Result<SymValue> {
        let mut frame = self.empty_frame();
        self.eval(&mut frame, expr)
    }

    pub(super) fn scalar(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Term> {
        self.eval(frame, expr)?.as_scalar()
    }

    pub(super) fn number(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Term> {
        Some(self.scalar(frame, expr)?)
            .filter(|&it| !self.terms.is_bool(it))
            .ok_or(Refusal::IllTyped)
    }

    pub(super) fn truth(&mut self, frame: &mut Frame, expr: &Expr) -> Result<Term> {
        Some(self.scalar(frame, expr)?)
            .filter(|&it| self.terms.is_bool(it))
            .ok_or(Refusal::IllTyped)
    }

    pub(super) fn all_true(&mut self, frame: &mut Frame, exprs: &[Expr]) -> Result<Term> {
        let each = exprs
            .iter()
            .map(|expr| self.truth(frame, expr))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.terms.all_of(each))
    }

    pub(super) fn numbers(&mut self, frame: &mut Frame, exprs: &[Expr]) -> Result<Vec<Term>> {
        exprs.iter().map(|expr| self.number(frame, expr)).collect()
    }

    /// Some part of the measure falls from a value that is not negative, and no earlier part rises.
    pub(super) fn decreases(&mut self, old: &[Term], new: &[Term]) -> Term {
        let (zero, mut falls) = (self.terms.int(0), self.terms.bool(false));
        for (&old, &new) in old.iter().zip(new).rev() {
            let (is_natural, is_less) = (self.terms.le(zero, old), self.terms.lt(new, old));
            // All values below zero count as one.
            let (is_no_more, is_negative) = (self.terms.le(new, old), self.terms.lt(new, zero));
            let (here, stays) = (
                self.terms.and(is_natural, is_less),
                self.terms.or(is_no_more, is_negative),
            );
            let later = self.terms.and(stays, falls);
            falls = self.terms.or(here, later);
        }
        falls
    }
}
