//! Blocks, branches, loops and exits.

use super::hang::FIRST_WATCHED_PASS;
use super::{Exit, Flow, Frame, Machine};
use crate::hir::{Arm, ExprId, ExprKind, LocalId, Loop, LoopHead, Pattern, Scalar, Stmt, Ty};
use crate::value::Value;

impl<'p> Machine<'p> {
    /// Follows blocks, `if` and `match` to their tail in a loop, so that an `else if` chain takes no stack.
    pub(super) fn branches(&mut self, frame: &Frame<'p>, mut id: ExprId) -> Flow<Value> {
        let mut dropped = false;
        loop {
            let expr = frame.function.expr(id);
            dropped |= expr.ty == Ty::Unit;
            let next = match &expr.kind {
                ExprKind::Block(stmts, tail) => {
                    for stmt in stmts {
                        self.execute(frame, stmt)?;
                    }
                    *tail
                }
                &ExprKind::If(condition, then, otherwise) => {
                    if self.boolean(frame, condition)? {
                        Some(then)
                    } else {
                        otherwise
                    }
                }
                ExprKind::Match(scrutinee, arms) => Some(self.choose_arm(frame, *scrutinee, arms)?),
                _ if dropped => return self.eval(frame, id).map(|_| Value::Unit),
                _ => return self.eval(frame, id),
            };
            let Some(next) = next else {
                return Ok(Value::Unit);
            };
            self.spend(1)?;
            id = next;
        }
    }

    #[inline]
    fn execute(&mut self, frame: &Frame<'p>, stmt: &Stmt) -> Flow<()> {
        if let Stmt::Let(local, value) | Stmt::Assign(local, value) = *stmt
            && let Ty::Scalar(Scalar::Int(_)) = frame.function.expr(value).ty
        {
            self.spend(1)?;
            let computed = self.integer(frame, value)?;
            *self.local(frame, local) = Value::Int(computed);
            return Ok(());
        }
        if let Stmt::Assert(_) = stmt {
            return Ok(());
        }
        let computed = self.eval(frame, stmt.value())?;
        match *stmt {
            Stmt::Let(local, _) | Stmt::Assign(local, _) => *self.local(frame, local) = computed,
            Stmt::AssignField {
                local,
                field,
                value,
            } => self.assign_field(frame, local, field, value, computed)?,
            Stmt::Expr(_) | Stmt::Assert(_) => {}
        }
        Ok(())
    }

    fn assign_field(
        &mut self,
        frame: &Frame<'p>,
        local: LocalId,
        field: u32,
        at: ExprId,
        value: Value,
    ) -> Flow<()> {
        let mut record = std::mem::replace(self.local(frame, local), Value::Unit);
        self.set_field(frame, &mut record, field, value)?;
        self.check_invariant(frame, at, frame.function.local(local).ty, &record)?;
        *self.local(frame, local) = record;
        Ok(())
    }

    fn choose_arm(&mut self, frame: &Frame<'p>, scrutinee: ExprId, arms: &[Arm]) -> Flow<ExprId> {
        let value = self.eval(frame, scrutinee)?;
        for arm in arms {
            if self.fits(frame, &arm.pattern, &value)?
                && arm
                    .guard
                    .map_or(Ok(true), |guard| self.boolean(frame, guard))?
            {
                return Ok(arm.body);
            }
        }
        Err(frame.ill_typed())
    }

    /// Binds the pattern's names as it goes.
    fn fits(&mut self, frame: &Frame<'p>, pattern: &Pattern, value: &Value) -> Flow<bool> {
        self.spend(1)?;
        match (pattern, value) {
            (Pattern::Wildcard, _) => Ok(true),
            (&Pattern::Bind(local), _) => {
                *self.local(frame, local) = value.clone();
                Ok(true)
            }
            (Pattern::Literal(literal), _) => Ok(self.literal(literal)? == *value),
            (Pattern::Case(wanted, patterns), Value::Adt { case, fields }) => {
                let mut all = wanted == case;
                for (pattern, field) in patterns.iter().zip(fields.iter()) {
                    all = all && self.fits(frame, pattern, field)?;
                }
                Ok(all)
            }
            (Pattern::Case(..), _) => Err(frame.ill_typed()),
            (Pattern::Or(alternatives), _) => {
                for alternative in alternatives {
                    if self.fits(frame, alternative, value)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }

    pub(super) fn repeat(&mut self, frame: &Frame<'p>, id: ExprId, the_loop: &Loop) -> Flow<Value> {
        match the_loop.head {
            LoopHead::While(condition) => {
                let mut watch = None::<Box<_>>;
                for pass in 0.. {
                    self.at_head(frame, the_loop, pass);
                    if let Some(watch) = &mut watch {
                        self.watch(frame, id, watch, pass)?;
                    } else if pass == FIRST_WATCHED_PASS {
                        watch = self.start_watch(frame, the_loop, condition);
                    }
                    if !(self.boolean(frame, condition)? && self.pass(frame, the_loop.body)?) {
                        break;
                    }
                }
            }
            LoopHead::For {
                item,
                index: counter,
                sequence,
            } => {
                let sequence = self.eval(frame, sequence)?;
                for index in 0.. {
                    self.at_head(frame, the_loop, index as u64);
                    let next = match &sequence {
                        Value::Vec { items, .. } => items.get(index).cloned(),
                        Value::Bytes(bytes) => {
                            bytes.get(index).map(|&byte| Value::Int(byte.into()))
                        }
                        _ => return Err(frame.ill_typed()),
                    };
                    let Some(next) = next else { break };
                    *self.local(frame, item) = next;
                    if let Some(counter) = counter {
                        *self.local(frame, counter) = Value::Int(index as i128);
                    }
                    if !self.pass(frame, the_loop.body)? {
                        break;
                    }
                }
            }
        }
        Ok(Value::Unit)
    }

    #[inline]
    fn at_head(&mut self, frame: &Frame<'p>, the_loop: &Loop, pass: u64) {
        if let Some(observer) = &mut self.observer {
            let locals = &self.stack[frame.base..][..frame.function.locals.len()];
            observer.loop_head(frame.id, the_loop.ordinal, pass, self.frames, locals);
        }
    }

    /// Runs a loop's body once, and says whether the loop goes on.
    #[inline]
    fn pass(&mut self, frame: &Frame<'p>, body: ExprId) -> Flow<bool> {
        match self.eval(frame, body) {
            Ok(_) | Err(Exit::Continue) => Ok(true),
            Err(Exit::Break) => Ok(false),
            Err(exit) => Err(exit),
        }
    }

    pub(super) fn return_value(&mut self, frame: &Frame<'p>, value: ExprId) -> Flow<Value> {
        self.returned = self.eval(frame, value)?;
        Err(Exit::Return)
    }

    /// `e?`. A value does not carry its type, so `None` or `Err` is returned as it is.
    pub(super) fn propagate(&mut self, frame: &Frame<'p>, operand: ExprId) -> Flow<Value> {
        let value = self.eval(frame, operand)?;
        let (Value::Adt { case, fields }, Ty::Adt(adt)) = (&value, frame.function.expr(operand).ty)
        else {
            return Err(frame.ill_typed());
        };
        let name = self
            .program
            .adt(adt)
            .cases
            .get(*case as usize)
            .map(|case| case.name.as_str());
        if let (Some("Some" | "Ok"), [payload]) = (name, fields.as_slice()) {
            return Ok(payload.clone());
        }
        self.returned = value;
        Err(Exit::Return)
    }
}
