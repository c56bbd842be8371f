//! Expressions that compute a value: places, calls and records.

use std::sync::Arc;

use super::{Exit, Flow, Frame, MAX_NESTING, Machine, Resource, Stop};
use crate::hir::{ExprId, ExprKind, FuncId, FunctionKind, Literal, Ty};
use crate::value::Value;

impl<'p> Machine<'p> {
    pub(super) fn eval(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<Value> {
        self.descend()?;
        let value = self.dispatch(frame, id);
        self.nesting -= 1;
        value
    }

    #[inline]
    pub(super) fn descend(&mut self) -> Flow<()> {
        self.spend(1)?;
        if self.nesting == MAX_NESTING {
            return Err(Stop::Capacity(Resource::Nesting).into());
        }
        self.nesting += 1;
        Ok(())
    }

    #[inline]
    fn dispatch(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<Value> {
        match &frame.function.expr(id).kind {
            ExprKind::Literal(literal) => self.literal(literal),
            ExprKind::Local(_) | ExprKind::Field(..) => self.take(frame, id),
            &ExprKind::Unary(op, operand) => self.unary(frame, id, op, operand),
            &ExprKind::Binary(op, left, right) => self.binary(frame, id, op, left, right),
            ExprKind::Call(callee, args) => self.call_at(frame, id, *callee, args),
            ExprKind::Builtin(builtin, args) => self.builtin_at(frame, id, *builtin, args),
            ExprKind::Construct { case, fields } => self.construct(frame, id, *case, fields),
            ExprKind::With(base, fields) => self.with(frame, id, *base, fields),
            &ExprKind::Upcast(child) => self.upcast(frame, id, child),
            ExprKind::Block(..) | ExprKind::If(..) | ExprKind::Match(..) => {
                self.branches(frame, id)
            }
            &ExprKind::Try(operand) => self.propagate(frame, operand),
            ExprKind::Loop(the_loop) => self.repeat(frame, id, the_loop),
            &ExprKind::Return(value) => self.return_value(frame, value),
            ExprKind::Break => Err(Exit::Break),
            ExprKind::Continue => Err(Exit::Continue),
            ExprKind::Hint(_) | ExprKind::Missing => Err(frame.ill_typed()),
        }
    }

    #[inline]
    pub(super) fn literal(&mut self, literal: &Literal) -> Flow<Value> {
        Ok(match *literal {
            Literal::Int(value) => Value::Int(value),
            Literal::Bool(value) => Value::Bool(value),
            Literal::Char(value) => Value::Char(value),
            Literal::F32(value) => Value::F32(value),
            Literal::F64(value) => Value::F64(value),
            Literal::Text(ref text) => Value::Text(text.clone()),
            Literal::Array(ref bytes) => self.copy_bytes(bytes)?,
        })
    }

    #[inline]
    fn take(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<Value> {
        let value = self.read(frame, id)?;
        self.release(frame, id);
        Ok(value)
    }

    /// Evaluates, but leaves a moved owner where it is.
    #[inline]
    fn read(&mut self, frame: &Frame<'p>, id: ExprId) -> Flow<Value> {
        match frame.function.expr(id).kind {
            ExprKind::Local(local) => Ok(self.local(frame, local).clone()),
            ExprKind::Field(record, index) => self.field(frame, record, index),
            _ => self.eval(frame, id),
        }
    }

    fn field(&mut self, frame: &Frame<'p>, record: ExprId, index: u32) -> Flow<Value> {
        let of = |record: &Value| match record {
            Value::Adt { fields, .. } => fields.get(index as usize).cloned(),
            _ => None,
        };
        let field = match frame.function.expr(record).kind {
            ExprKind::Local(local) => of(self.local(frame, local)),
            _ => of(&self.eval(frame, record)?),
        };
        field.ok_or_else(|| frame.ill_typed())
    }

    /// Lets go of a moved owner, so that whoever now has it can update it in place.
    #[inline]
    fn release(&mut self, frame: &Frame<'p>, id: ExprId) {
        if frame.function.expr(id).is_move
            && frame.moves
            && let Some(place) = self.place(frame, id)
        {
            *place = Value::Unit;
        }
    }

    fn place(&mut self, frame: &Frame<'p>, id: ExprId) -> Option<&mut Value> {
        match frame.function.expr(id).kind {
            ExprKind::Local(local) => Some(self.local(frame, local)),
            ExprKind::Field(record, index) => match self.place(frame, record)? {
                Value::Adt { fields, .. } => Arc::get_mut(fields)?.get_mut(index as usize),
                _ => None,
            },
            _ => None,
        }
    }

    /// Pushes the arguments, and says where they start. All moves happen after the last of them.
    pub(super) fn push_args(&mut self, frame: &Frame<'p>, args: &[ExprId]) -> Flow<usize> {
        let base = self.stack.len();
        self.spend(args.len() as u64)?;
        for &arg in args {
            match self.read(frame, arg) {
                Ok(value) => self.stack.push(value),
                Err(exit) => {
                    self.stack.truncate(base);
                    return Err(exit);
                }
            }
        }
        for (at, &arg) in args.iter().enumerate() {
            // A later argument may have given the local a new value, which must stay.
            if frame.function.expr(arg).is_move {
                let passed = self.stack[base + at].allocation();
                if self
                    .place(frame, arg)
                    .is_some_and(|place| passed.is_some() && place.allocation() == passed)
                {
                    self.release(frame, arg);
                }
            }
        }
        Ok(base)
    }

    fn call_at(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        callee: FuncId,
        args: &[ExprId],
    ) -> Flow<Value> {
        let base = self.push_args(frame, args)?;
        let function = self.program.function(callee);
        if function.kind == FunctionKind::Import && function.gap.is_none() {
            self.stack.truncate(base);
            let reply = self.required_reply(&function.name, function.return_ty, 0..=usize::MAX);
            return reply.map_err(|fault| fault.at(frame, id));
        }
        self.frames += 1;
        let outcome = self.call_or_recall(callee, base);
        self.frames -= 1;
        self.stack.truncate(base);
        outcome.map_err(|exit| exit.called_from(frame, id))
    }

    fn construct(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        case: u32,
        inits: &[(u32, ExprId)],
    ) -> Flow<Value> {
        let blank = Value::Adt {
            case,
            fields: Arc::new(vec![Value::Unit; inits.len()]),
        };
        self.fill(frame, id, blank, inits)
    }

    fn with(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        base: ExprId,
        inits: &[(u32, ExprId)],
    ) -> Flow<Value> {
        // As with arguments, the initialisers may still read the base.
        let record = self.read(frame, base)?;
        self.fill(frame, id, record, inits)
    }

    fn fill(
        &mut self,
        frame: &Frame<'p>,
        id: ExprId,
        mut record: Value,
        inits: &[(u32, ExprId)],
    ) -> Flow<Value> {
        for &(index, init) in inits {
            let value = self.eval(frame, init)?;
            self.set_field(frame, &mut record, index, value)?;
        }
        self.check_invariant(frame, id, frame.function.expr(id).ty, &record)?;
        Ok(record)
    }

    pub(super) fn set_field(
        &mut self,
        frame: &Frame<'p>,
        record: &mut Value,
        index: u32,
        value: Value,
    ) -> Flow<()> {
        let Value::Adt { fields, .. } = record else {
            return Err(frame.ill_typed());
        };
        *self
            .unshare(fields)?
            .get_mut(index as usize)
            .ok_or_else(|| frame.ill_typed())? = value;
        Ok(())
    }

    pub(super) fn check_invariant(
        &mut self,
        frame: &Frame<'p>,
        at: ExprId,
        ty: Ty,
        record: &Value,
    ) -> Flow<()> {
        let (Ty::Adt(adt), Value::Adt { fields, .. }) = (ty, record) else {
            return Ok(());
        };
        let Some(invariant) = self.program.adt(adt).invariant else {
            return Ok(());
        };
        let base = self.stack.len();
        self.stack.extend_from_slice(fields);
        let outcome = self
            .enter(invariant, base)
            .and_then(|inner| self.require(&inner));
        self.stack.truncate(base);
        outcome.map_err(|exit| exit.called_from(frame, at))
    }

    fn upcast(&mut self, frame: &Frame<'p>, id: ExprId, child: ExprId) -> Flow<Value> {
        let (Value::Adt { case, mut fields }, Ty::Adt(ancestor)) =
            (self.eval(frame, child)?, frame.function.expr(id).ty)
        else {
            return Err(frame.ill_typed());
        };
        let kept = self
            .program
            .adt(ancestor)
            .cases
            .first()
            .map_or(0, |case| case.fields.len());
        self.unshare(&mut fields)?.truncate(kept);
        Ok(Value::Adt { case, fields })
    }

    /// Access for an update, which copies and pays for the items only if another value shares them.
    pub(super) fn unshare<'v, T: Clone>(
        &mut self,
        items: &'v mut Arc<Vec<T>>,
    ) -> Flow<&'v mut Vec<T>> {
        if Arc::strong_count(items) > 1 {
            self.spend_bytes(size_of_val(items.as_slice()))?;
        }
        Ok(Arc::make_mut(items))
    }
}
