//! The interpreter. It judges every counterexample, so it shares no arithmetic with the prover.

mod arithmetic;
mod builtin;
mod code;
mod collection;
mod compile;
mod execute;
mod files;
mod hang;
mod host;
mod outcome;
mod recall;
mod sequence;
mod slice;
mod text;

use std::sync::Arc;

pub(crate) use arithmetic::total_order;
pub(crate) use code::CodeCache;
pub use files::is_path;
pub use host::{Host, Improviser};
pub use outcome::{Cause, Failure, Observation, Resource, Stop};

use self::builtin::Fault;
use self::code::Code;
use crate::hir::{ExprId, FuncId, FunctionKind, Program};
use crate::value::Value;

/// Runs functions of one program. Each is compiled on its first call, and kept with the program.
pub struct Machine<'p> {
    /// With none, output is dropped and reading input is [`Stop::Io`].
    pub host: Option<Host>,
    pub observer: Option<&'p mut dyn Observer>,
    /// Makes up a reply where the host has none that fits, and the host then keeps it.
    pub improviser: Option<Improviser<'p>>,
    /// Asked every so often in a long run.
    pub is_cancelled: Option<&'p dyn Fn() -> bool>,
    program: &'p Program,
    budget: u64,
    /// The steps that may be taken before the next look at the budget and at cancellation.
    fuel: u64,
    /// The count of steps when the fuel has run out, and the count at which the budget has.
    granted: u64,
    last_step: u64,
    /// The registers of every live frame.
    stack: Vec<Value>,
    callers: Vec<execute::Caller<'p>>,
    frames: u32,
    /// With an observer: the arguments of each live frame.
    entry_args: Vec<Vec<Value>>,
    watches: Vec<hang::Watch>,
    /// `None` and then each `Some` of `Option<u8>`, made on first use: scans ask for one a byte.
    byte_options: Vec<Option<Value>>,
    memory: recall::Memory,
    world: host::World,
}

/// Follows a run. A call that repeats an earlier one of the same run may be passed over.
pub trait Observer {
    /// Before each test of a `while`, and before each item of a `for` and after its last. `iteration`
    /// counts the completed passes. A local that has been moved, or has no value yet, is [`Value::Unit`].
    fn loop_head(
        &mut self,
        function: FuncId,
        ordinal: u32,
        iteration: u64,
        frames: u32,
        locals: &[Value],
    );
    /// When a body has given `result`, before its `ensures`. `args` are as they were at entry.
    fn returned(&mut self, function: FuncId, args: &[Value], result: &Value);
    /// The outcome of a comparison.
    fn branch(&mut self, function: FuncId, at: ExprId, taken: bool);
}

/// The language's limit on live frames.
pub const MAX_FRAMES: u32 = 256;
/// One step pays for this many bytes read or allocated, so the budget bounds memory too.
const BYTES_PER_STEP: usize = 32;
const STEPS_BETWEEN_POLLS: u64 = 1 << 18;

type Flow<T> = Result<T, Fault>;

impl<'p> Machine<'p> {
    /// `steps` is the budget of each call below. Work on long values is charged by length.
    pub fn new(program: &'p Program, steps: u64) -> Self {
        Self {
            host: None,
            observer: None,
            improviser: None,
            is_cancelled: None,
            program,
            budget: steps,
            fuel: 0,
            granted: 0,
            last_step: steps,
            stack: Vec::new(),
            callers: Vec::new(),
            frames: 0,
            entry_args: Vec::new(),
            watches: Vec::new(),
            byte_options: Vec::new(),
            memory: recall::Memory::default(),
            world: host::World::default(),
        }
    }

    pub fn set_budget(&mut self, steps: u64) {
        self.budget = steps;
    }

    /// By the last call. Clauses that are taken alone may together use more than the budget.
    pub fn steps_used(&self) -> u64 {
        self.granted - self.fuel
    }

    /// After [`Stop::Io`] with a host: what the host could not answer.
    pub fn unanswered(&self) -> Option<&str> {
        self.world.unanswered.as_deref()
    }

    /// By the last call.
    pub fn replies_used(&self) -> usize {
        self.world.replies
    }

    /// A real run: a false clause of the function itself is a failure like any other.
    pub fn call(&mut self, function: FuncId, args: &[Value]) -> Result<Value, Stop> {
        let outcome = self.start(function, args).and_then(|code| {
            let written = self.program.function(function);
            let broken = |clause: ExprId, cause| {
                let trace = vec![(function, clause)];
                Err(Stop::Failure(Failure { cause, trace }))
            };
            if let Some(index) = self.first_false(code, &code.requires)? {
                return broken(
                    written.requires[index].expr,
                    match written.kind {
                        FunctionKind::Invariant(_) => Cause::Invariant(index),
                        _ => Cause::Requires(index),
                    },
                );
            }
            let value = self.body(code)?;
            match self.first_false(code, &code.ensures)? {
                Some(index) => broken(written.ensures[index].expr, Cause::Ensures(index)),
                None => Ok(value),
            }
        });
        outcome.inspect_err(|_| self.discard_output())
    }

    pub fn observe(&mut self, function: FuncId, args: &[Value]) -> Observation {
        let observed = self.start(function, args).and_then(|code| {
            if let Some(clause) = self.first_false(code, &code.requires)? {
                return Ok(Observation::Rejected(clause));
            }
            let value = self.body(code)?;
            let ensures = self.each_ensures(code);
            Ok(Observation::Returned { value, ensures })
        });
        observed.unwrap_or_else(Observation::Stopped)
    }

    /// The first `requires` clause that is false.
    pub fn check_requires(
        &mut self,
        function: FuncId,
        args: &[Value],
    ) -> Result<Option<usize>, Stop> {
        let code = self.start(function, args)?;
        self.first_false(code, &code.requires)
    }

    /// Each `ensures` clause taken alone, as if the body had given `result`.
    pub fn check_ensures(
        &mut self,
        function: FuncId,
        args: &[Value],
        result: &Value,
    ) -> Vec<Result<bool, Stop>> {
        match self.start(function, args) {
            Ok(code) => {
                self.stack[self.program.function(function).result.index()] = result.clone();
                self.each_ensures(code)
            }
            Err(stop) => vec![Err(stop); self.program.function(function).ensures.len()],
        }
    }

    fn each_ensures(&mut self, code: &'p Code) -> Vec<Result<bool, Stop>> {
        // Each has all that the body left, so that an endless one does not starve the next.
        let left = self.last_step - self.steps_used();
        let run = |&clause: &_| {
            self.allow(left);
            self.execute(code, clause)
        };
        code.ensures.iter().map(run).collect()
    }

    fn first_false(
        &mut self,
        code: &'p Code,
        clauses: &[code::Label],
    ) -> Result<Option<usize>, Stop> {
        for (index, &clause) in clauses.iter().enumerate() {
            if !self.execute(code, clause)? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn body(&mut self, code: &'p Code) -> Result<Value, Stop> {
        self.execute(code, code.body)?;
        Ok(self.stack[self.program.function(code.id).result.index()].clone())
    }

    fn start(&mut self, function: FuncId, args: &[Value]) -> Result<&'p Code, Stop> {
        (self.granted, self.fuel) = (0, 0);
        self.allow(self.budget);
        self.discard_output();
        self.world = host::World::default();
        self.memory = recall::Memory::default();
        let code = self
            .code(function)
            .ok()
            .filter(|_| self.program.function(function).param_count == args.len());
        let code = code.ok_or(Stop::Unsupported(function))?;
        self.entry_args.clear();
        self.entry_args
            .extend(self.observer.as_ref().map(|_| args.to_vec()));
        self.stack.clear();
        self.stack.extend_from_slice(args);
        self.stack.resize(code.registers, Value::Unit);
        Ok(code)
    }

    #[inline]
    fn code(&self, id: FuncId) -> Flow<&'p Code> {
        let (program, function) = (self.program, self.program.function(id));
        let slot = program.code.slot(id, program.functions.len());
        match slot.filter(|_| function.gap.is_none() && function.kind != FunctionKind::Import) {
            Some(slot) => Ok(slot.get_or_init(|| Box::new(compile::compile(program, id)))),
            None => Err(Stop::Unsupported(id).into()),
        }
    }

    fn discard_output(&mut self) {
        if let Some(host) = &mut self.host {
            host.stdout.clear();
            host.stderr.clear();
        }
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Flow<()> {
        if steps > self.fuel {
            self.refuel(steps)?;
        }
        self.fuel -= steps;
        Ok(())
    }

    #[cold]
    fn refuel(&mut self, steps: u64) -> Flow<()> {
        let (used, left) = (self.steps_used(), self.last_step - self.steps_used());
        if steps > left {
            (self.granted, self.fuel) = (self.last_step, 0);
            return Err(Stop::Steps.into());
        }
        if self.is_cancelled.is_some_and(|is_cancelled| is_cancelled()) {
            return Err(Stop::Cancelled.into());
        }
        self.fuel = left.min(steps.max(STEPS_BETWEEN_POLLS));
        self.granted = used + self.fuel;
        Ok(())
    }

    /// Lets the run take this many more steps.
    fn allow(&mut self, steps: u64) {
        let used = self.steps_used();
        self.last_step = used.saturating_add(steps);
        self.fuel = (self.last_step - used).min(STEPS_BETWEEN_POLLS);
        self.granted = used + self.fuel;
    }

    fn spend_bytes(&mut self, bytes: usize) -> Flow<()> {
        self.spend((bytes / BYTES_PER_STEP) as u64)
    }

    /// Access for an update, which copies and pays for the items only if another value shares them.
    fn unshare<'v, T: Clone>(&mut self, items: &'v mut Arc<Vec<T>>) -> Flow<&'v mut Vec<T>> {
        if Arc::strong_count(items) > 1 {
            self.spend_bytes(size_of_val(items.as_slice()))?;
        }
        Ok(Arc::make_mut(items))
    }
}
