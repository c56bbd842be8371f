//! Runs instructions.

use std::sync::Arc;

use super::builtin::{Fault, below, length, take};
use super::code::{Arg, Code, Label, Op, Reg};
use super::recall::Pending;
use super::{Cause, Failure, Flow, MAX_FRAMES, Machine, Stop, arithmetic};
use crate::hir::{BinaryOp, ExprKind, FuncId, LoopHead, Scalar, Ty};
use crate::value::Value;

pub(super) struct Frame<'p> {
    pub code: &'p Code,
    /// Where its registers begin on the stack.
    pub base: usize,
    /// The next instruction.
    pub at: usize,
}

/// A frame that waits for the one above it.
pub(super) struct Caller<'p> {
    frame: Frame<'p>,
    /// Where the result goes. An invariant has none, and is no frame to the language.
    call: Option<(Reg, Pending)>,
}

impl<'p> Machine<'p> {
    /// Runs one clause or the body of the outermost frame. It gives false for a clause that is.
    pub(super) fn execute(&mut self, code: &'p Code, part: Label) -> Result<bool, Stop> {
        let mut frame = Frame {
            code,
            base: 0,
            at: part as usize,
        };
        let mut stack = std::mem::take(&mut self.stack);
        self.frames = 1;
        let outcome = self.run(&mut frame, &mut stack);
        self.stack = stack;
        self.watches.clear();
        self.entry_args.truncate(1);
        outcome.map_err(|fault| {
            let (id, callers) = (frame.code.id, self.callers.drain(..).map(|it| it.frame));
            let site = |frame: Frame<'p>| (frame.code.id, frame.code.sites[frame.at - 1]);
            let trace = callers.chain([frame]).map(site).collect();
            match fault {
                Fault::Fails(cause) => Stop::Failure(Failure { cause, trace }),
                Fault::World(cause) => Stop::World(Failure { cause, trace }),
                Fault::IllTyped => Stop::Unsupported(id),
                Fault::Stop(stop) => match *stop {
                    Stop::TooDeep { function, .. } => Stop::TooDeep { function, trace },
                    Stop::Diverges { values, .. } => Stop::Diverges { trace, values },
                    other => other,
                },
            }
        })
    }

    fn run(&mut self, frame: &mut Frame<'p>, stack: &mut Vec<Value>) -> Flow<bool> {
        loop {
            let (mut at, mut steps) = (frame.at, 0);
            let registers = &mut stack[frame.base..];
            let op = self.run_in_frame(frame.code, frame.base, registers, &mut at, &mut steps);
            frame.at = at;
            let paid = self.spend(steps);
            match (op?, paid?) {
                (Op::Call(callee, to, first), ()) => {
                    self.begin_call(frame, stack, callee, to, first)?
                }
                (Op::Invariant(invariant, record, first), ()) => {
                    let Value::Adt { fields, .. } = record.of(registers, &[]).clone() else {
                        return Err(Fault::IllTyped);
                    };
                    let inner = self.frame(invariant, stack, frame.base + first as usize)?;
                    stack[inner.base..][..fields.len()].clone_from_slice(&fields);
                    self.push(frame, stack, inner, None);
                }
                (Op::Return, ()) => self.end_call(frame, stack),
                (op, ()) => return Ok(!matches!(op, Op::Violated(_))),
            }
        }
    }

    /// Runs until an instruction that changes the frame or ends a part, and gives that.
    #[inline(always)]
    fn run_in_frame(
        &mut self,
        code: &Code,
        base: usize,
        registers: &mut [Value],
        at: &mut usize,
        steps: &mut u64,
    ) -> Flow<Op> {
        let (constants, is_observed) = (&code.constants[..], self.observer.is_some());
        macro_rules! get {
            ($arg:expr) => {
                $arg.of(registers, constants)
            };
        }
        macro_rules! int {
            ($arg:expr) => {
                match *get!($arg) {
                    Value::Int(number) => number,
                    _ => return Err(Fault::IllTyped),
                }
            };
        }
        macro_rules! compute {
            ($op:expr, $ty:expr, $to:expr, $left:expr, $right:expr) => {{
                let number = arithmetic::integer($op, $ty, int!($left), int!($right))?;
                set_int(&mut registers[$to as usize], number)
            }};
        }
        loop {
            let op = &code.ops[*at];
            *at += 1;
            *steps += 1;
            let mut jump_if = |taken: bool, target: Label| {
                if taken {
                    *at = target as usize;
                }
            };
            match *op {
                Op::Copy(to, from) => match *get!(from) {
                    Value::Int(number) => set_int(&mut registers[to as usize], number),
                    Value::Bool(truth) => set(&mut registers[to as usize], Value::Bool(truth)),
                    ref other => {
                        let value = other.clone();
                        set(&mut registers[to as usize], value)
                    }
                },
                Op::Move(to, from) => {
                    let value = take(&mut registers[from as usize]);
                    set(&mut registers[to as usize], value);
                }
                Op::Clear(register) => registers[register as usize] = Value::Unit,
                Op::Add(ty, to, left, right) => compute!(BinaryOp::Add, ty, to, left, right),
                Op::Sub(ty, to, left, right) => compute!(BinaryOp::Sub, ty, to, left, right),
                Op::Integer(op, ty, to, left, right) => compute!(op, ty, to, left, right),
                Op::Field(to, record, index) => {
                    let Value::Adt { fields, .. } = get!(record) else {
                        return Err(Fault::IllTyped);
                    };
                    let value = fields.get(index as usize).ok_or(Fault::IllTyped)?.clone();
                    set(&mut registers[to as usize], value);
                }
                Op::Length(to, sequence) => {
                    let size = match get!(sequence) {
                        Value::Bytes(bytes) => bytes.len(),
                        Value::Vec { items, .. } => items.len(),
                        Value::Text(text) => text.len(),
                        _ => return Err(Fault::IllTyped),
                    };
                    set_int(&mut registers[to as usize], size as i128);
                }
                Op::Item(to, vector, index) => {
                    let Value::Vec { items, .. } = get!(vector) else {
                        return Err(Fault::IllTyped);
                    };
                    let item = items[below(int!(index), items.len(), Cause::VecIndex)?].clone();
                    set(&mut registers[to as usize], item);
                }
                Op::Byte(to, sequence, index) => {
                    let byte = item(get!(sequence), int!(index))?.unwrap_or(Value::Unit);
                    set(&mut registers[to as usize], byte);
                }
                Op::Next(to, sequence, count, end) => match item(get!(sequence), int!(count))? {
                    Some(item) => set(&mut registers[to as usize], item),
                    None => jump_if(true, end),
                },
                Op::Jump(target) => jump_if(true, target),
                Op::JumpIf(truth, when, target) => match *get!(truth) {
                    Value::Bool(truth) => jump_if(truth == when, target),
                    _ => return Err(Fault::IllTyped),
                },
                Op::Compare(op, left, right, when, target) => {
                    let order = match (get!(left), get!(right)) {
                        (Value::Int(left), Value::Int(right)) => Some(left.cmp(right)),
                        (left, right) => self.order(left, right)?,
                    };
                    let outcome = arithmetic::satisfies(op, order);
                    if is_observed && let Some(observer) = &mut self.observer {
                        observer.branch(code.id, code.sites[*at - 1], outcome);
                    }
                    if outcome == when {
                        *at = target as usize;
                    }
                }
                Op::IsEqual(left, right, when, target) => {
                    let is_equal = match (get!(left), get!(right)) {
                        (Value::Int(left), Value::Int(right)) => left == right,
                        (left, Value::Unit) => matches!(left, Value::Unit),
                        (left, right) => left == right,
                    };
                    jump_if(is_equal == when, target)
                }
                Op::IsCase(value, wanted, when, target) => match *get!(value) {
                    Value::Adt { case, .. } => jump_if((case == wanted) == when, target),
                    _ => return Err(Fault::IllTyped),
                },
                Op::Head(count) => {
                    self.spend(std::mem::take(steps))?;
                    let pass = int!(Arg(count)) as i64 + 1;
                    set_int(&mut registers[count as usize], pass.into());
                    if is_observed || super::hang::is_watched(pass as u64) {
                        self.at_head(code, *at - 1, base + count as usize, pass as u64, registers)?;
                    }
                }
                Op::Violated(cause) if !self.callers.is_empty() => return Err(cause.into()),
                Op::Held | Op::Finished => {
                    if is_observed && matches!(op, Op::Finished) {
                        self.report_result(code, registers);
                    }
                    if self.callers.is_empty() {
                        return Ok(*op);
                    }
                }
                Op::Call(..) | Op::Invariant(..) | Op::Violated(_) | Op::Return => return Ok(*op),
                _ => self.perform(*op, code, *at - 1, registers)?,
            }
        }
    }

    /// The instructions that cost more than a call does.
    #[inline(never)]
    fn perform(&mut self, op: Op, code: &Code, at: usize, registers: &mut [Value]) -> Flow<()> {
        let function = self.program.function(code.id);
        let site = function.expr(code.sites[at]);
        let (to, value) = match op {
            Op::Builtin(builtin, to, first, count) => {
                let args = &mut registers[first as usize..][..count as usize];
                let value = self.apply(builtin, args, function, site);
                args.iter_mut().for_each(|arg| set(arg, Value::Unit));
                (to, value?)
            }
            Op::Construct(to, case, first, count) => {
                let fields = registers[first as usize..][..count as usize].iter_mut();
                self.spend(count.into())?;
                (
                    to,
                    Value::Adt {
                        case,
                        fields: Arc::new(fields.map(take).collect()),
                    },
                )
            }
            Op::SetField(record, index, from) => {
                let value = take(&mut registers[from as usize]);
                *self.field_mut(&mut registers[record as usize], index as usize)? = value;
                return Ok(());
            }
            Op::Truncate(record, kept) => match &mut registers[record as usize] {
                Value::Adt { fields, .. } => {
                    return self.unshare(fields).map(|it| it.truncate(kept as usize));
                }
                _ => return Err(Fault::IllTyped),
            },
            Op::Float(op, to, left, right) => {
                let [left, right] = [left, right].map(|arg| arg.of(registers, &code.constants));
                (
                    to,
                    arithmetic::float(op, left, right).ok_or(Fault::IllTyped)?,
                )
            }
            Op::Negate(to, operand) => match (operand.of(registers, &code.constants), site.ty) {
                (&Value::F32(value), _) => (to, Value::F32(-value)),
                (&Value::F64(value), _) => (to, Value::F64(-value)),
                (&Value::Int(value), Ty::Scalar(Scalar::Int(ty))) => {
                    (to, Value::Int(arithmetic::negate(ty, value)?))
                }
                _ => return Err(Fault::IllTyped),
            },
            Op::Import(import, to) => {
                let import = self.program.function(import);
                (
                    to,
                    self.required_reply(&import.name, import.return_ty, 0..=usize::MAX)?,
                )
            }
            _ => return Err(Fault::IllTyped),
        };
        set(&mut registers[to as usize], value);
        Ok(())
    }

    #[inline(never)]
    fn order(&mut self, left: &Value, right: &Value) -> Flow<Option<std::cmp::Ordering>> {
        if let (Value::Text(left), Value::Text(right)) = (left, right) {
            self.spend_bytes(left.len().min(right.len()))?;
        }
        arithmetic::order(left, right).ok_or(Fault::IllTyped)
    }

    /// `place` is that of the loop's count on the stack.
    #[inline(never)]
    fn at_head(
        &mut self,
        code: &Code,
        at: usize,
        place: usize,
        pass: u64,
        registers: &[Value],
    ) -> Flow<()> {
        let function = self.program.function(code.id);
        let ExprKind::Loop(the_loop) = &function.expr(code.sites[at]).kind else {
            return Err(Fault::IllTyped);
        };
        let locals = &registers[..function.locals.len()];
        if let Some(observer) = &mut self.observer {
            observer.loop_head(code.id, the_loop.ordinal, pass, self.frames, locals);
        }
        if let LoopHead::While(condition) = the_loop.head
            && super::hang::is_watched(pass)
            && let Some(slice) = code.slices[the_loop.ordinal as usize - 1]
                .get_or_init(|| super::slice::Slice::of(function, the_loop, condition))
        {
            self.watch(slice, place, pass, locals)?;
        }
        Ok(())
    }

    #[cold]
    fn report_result(&mut self, code: &Code, registers: &[Value]) {
        let args = self
            .entry_args
            .last()
            .filter(|_| self.callers.last().is_none_or(|it| it.call.is_some()));
        if let (Some(observer), Some(args)) = (&mut self.observer, args) {
            observer.returned(
                code.id,
                args,
                &registers[self.program.function(code.id).result.index()],
            );
        }
    }

    fn begin_call(
        &mut self,
        frame: &mut Frame<'p>,
        stack: &mut Vec<Value>,
        callee: FuncId,
        to: Reg,
        first: Reg,
    ) -> Flow<()> {
        if self.frames == MAX_FRAMES {
            let (function, trace) = (callee, Vec::new());
            return Err(Stop::TooDeep { function, trace }.into());
        }
        let inner = self.frame(callee, stack, frame.base + first as usize)?;
        match self.recall(inner.code, &stack[inner.base..]) {
            Ok(value) => stack[frame.base + to as usize] = value,
            Err(pending) => {
                self.frames += 1;
                self.push(frame, stack, inner, Some((to, pending)));
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        frame: &mut Frame<'p>,
        stack: &mut [Value],
        inner: Frame<'p>,
        call: Option<(Reg, Pending)>,
    ) {
        if self.observer.is_some() {
            let function = self.program.function(inner.code.id);
            let (args, rest) =
                stack[inner.base..][..function.locals.len()].split_at_mut(function.param_count);
            self.entry_args.push(args.to_vec());
            rest.fill(Value::Unit);
        }
        let frame = std::mem::replace(frame, inner);
        self.callers.push(Caller { frame, call });
    }

    fn end_call(&mut self, frame: &mut Frame<'p>, stack: &mut [Value]) {
        let Some(caller) = self.callers.pop() else {
            return;
        };
        let Frame { code, base, .. } = std::mem::replace(frame, caller.frame);
        let value = take(&mut stack[base + self.program.function(code.id).result.index()]);
        for &holder in &code.holders {
            set(&mut stack[base + holder as usize], Value::Unit);
        }
        if self.observer.is_some() {
            self.entry_args.pop();
        }
        if let Some((to, pending)) = caller.call {
            self.remember(code, &stack[base..], &value, pending);
            self.frames -= 1;
            set(&mut stack[frame.base + to as usize], value);
        }
    }

    /// Makes room for a call whose arguments lie on the stack from `base`.
    pub(super) fn frame(
        &mut self,
        id: FuncId,
        stack: &mut Vec<Value>,
        base: usize,
    ) -> Flow<Frame<'p>> {
        let code = self.code(id)?;
        self.spend_bytes(code.registers * size_of::<Value>() / 4)?;
        if stack.len() < base + code.registers {
            stack.resize(base + code.registers, Value::Unit);
        }
        Ok(Frame { code, base, at: 0 })
    }
}

/// Most values need no dropping, and looking first is quicker than calling to find that out.
#[inline(always)]
fn set(register: &mut Value, value: Value) {
    let old = std::mem::replace(register, value);
    if matches!(old, Value::Int(_) | Value::Bool(_) | Value::Unit) {
        std::mem::forget(old);
    }
}

#[inline(always)]
fn set_int(register: &mut Value, number: i128) {
    match register {
        Value::Int(old) => *old = number,
        _ => set(register, Value::Int(number)),
    }
}

#[inline(always)]
fn item(sequence: &Value, index: i128) -> Flow<Option<Value>> {
    let index = usize::try_from(index).unwrap_or(usize::MAX);
    Ok(match sequence {
        Value::Bytes(bytes) => bytes.get(index).map(|&byte| length(byte.into())),
        Value::Text(text) => text.as_bytes().get(index).map(|&byte| length(byte.into())),
        Value::Vec { items, .. } => items.get(index).cloned(),
        _ => return Err(Fault::IllTyped),
    })
}
