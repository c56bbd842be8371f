//! The interpreter. It judges every counterexample, so it shares no arithmetic with the prover.

mod arithmetic;
mod builtin;
mod collection;
mod control;
mod eval;
mod files;
mod hang;
mod host;
mod operator;
mod outcome;
mod recall;
mod sequence;
mod slice;
mod text;

use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(crate) use arithmetic::total_order;
pub use files::is_path;
pub use host::Host;
pub use outcome::{Cause, Failure, Observation, Resource, Stop};

use crate::hir::{Clause, ExprId, FuncId, Function, FunctionKind, LocalId, Program};
use crate::value::Value;

/// Runs functions of one program. It is cheap to make, and cheaper still to use again.
pub struct Machine<'p> {
    /// With none, output is dropped and reading input is [`Stop::Io`].
    pub host: Option<Host>,
    pub observer: Option<&'p mut dyn Observer>,
    /// Asked every so often in a long run.
    pub is_cancelled: Option<&'p dyn Fn() -> bool>,
    program: &'p Program,
    budget: u64,
    /// The steps that may be taken before the next look at the budget and at cancellation.
    fuel: u64,
    /// The count of steps when the fuel has run out, and the count at which the budget has.
    granted: u64,
    last_step: u64,
    /// The locals of every live frame, and above them the arguments of a call being made.
    stack: Vec<Value>,
    frames: u32,
    nesting: u32,
    /// What a pending [`Exit::Return`] carries.
    returned: Value,
    /// `None` and then each `Some` of `Option<u8>`, made on first use: scans ask for one a byte.
    byte_options: Vec<Option<Value>>,
    memory: recall::Memory,
    world: host::World,
    /// By function and ordinal.
    slices: FxHashMap<(FuncId, u32), Option<Rc<slice::Slice>>>,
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
/// Our limit on expressions under evaluation, over all frames. It bounds the native stack.
const MAX_NESTING: u32 = 64 * MAX_FRAMES;
/// One step pays for this many bytes read or allocated, so the budget bounds memory too.
const BYTES_PER_STEP: usize = 32;
const STEPS_BETWEEN_POLLS: u64 = 1 << 18;

/// Why an expression gave no value.
enum Exit {
    Break,
    Continue,
    Return,
    /// The trace of a failure grows innermost first while it unwinds.
    Stop(Box<Stop>),
}

type Flow<T> = Result<T, Exit>;

struct Frame<'p> {
    id: FuncId,
    function: &'p Function,
    base: usize,
    /// False inside clauses, which must leave the parameters and `result` for those after them.
    moves: bool,
}

impl<'p> Machine<'p> {
    /// `steps` is the budget of each call below. Work on long values is charged by length.
    pub fn new(program: &'p Program, steps: u64) -> Self {
        Self {
            host: None,
            observer: None,
            is_cancelled: None,
            program,
            budget: steps,
            fuel: 0,
            granted: 0,
            last_step: steps,
            stack: Vec::new(),
            frames: 0,
            nesting: 0,
            returned: Value::Unit,
            byte_options: Vec::new(),
            memory: recall::Memory::default(),
            world: host::World::default(),
            slices: FxHashMap::default(),
        }
    }

    /// By the last call. Clauses that are taken alone may together use more than the budget.
    pub fn steps_used(&self) -> u64 {
        self.granted - self.fuel
    }

    /// After [`Stop::Io`] with a host: what the host could not answer.
    pub fn unanswered(&self) -> Option<&str> {
        self.world.unanswered.as_deref()
    }

    /// A real run: a false clause of the function itself is a failure like any other.
    pub fn call(&mut self, function: FuncId, args: &[Value]) -> Result<Value, Stop> {
        let outcome = self
            .start(function, args)
            .and_then(|frame| self.run(&frame));
        if outcome.is_err() {
            self.discard_output();
        }
        outcome.map_err(|exit| exit.into_stop(function))
    }

    pub fn observe(&mut self, function: FuncId, args: &[Value]) -> Observation {
        self.try_observe(function, args)
            .unwrap_or_else(|exit| Observation::Stopped(exit.into_stop(function)))
    }

    /// The first `requires` clause that is false.
    pub fn check_requires(
        &mut self,
        function: FuncId,
        args: &[Value],
    ) -> Result<Option<usize>, Stop> {
        self.start(function, args)
            .and_then(|frame| self.first_false(&frame, &frame.function.requires))
            .map_err(|exit| exit.into_stop(function))
    }

    /// Each `ensures` clause taken alone, as if the body had given `result`.
    pub fn check_ensures(
        &mut self,
        function: FuncId,
        args: &[Value],
        result: &Value,
    ) -> Vec<Result<bool, Stop>> {
        match self.start(function, args) {
            Ok(frame) => self.each_ensures(&frame, result),
            Err(exit) => {
                vec![Err(exit.into_stop(function)); self.program.function(function).ensures.len()]
            }
        }
    }

    fn try_observe(&mut self, function: FuncId, args: &[Value]) -> Flow<Observation> {
        let frame = self.start(function, args)?;
        if let Some(clause) = self.first_false(&frame, &frame.function.requires)? {
            return Ok(Observation::Rejected(clause));
        }
        let value = self.body(&frame)?;
        let ensures = self.each_ensures(&frame, &value);
        Ok(Observation::Returned { value, ensures })
    }

    fn each_ensures(&mut self, frame: &Frame<'p>, result: &Value) -> Vec<Result<bool, Stop>> {
        *self.local(frame, frame.function.result) = result.clone();
        let clauses = frame.function.ensures.iter();
        // Each has all that the body left, so that an endless one does not starve the next.
        let left = self.last_step - self.steps_used();
        clauses
            .map(|clause| {
                self.allow(left);
                self.boolean(frame, clause.expr)
                    .map_err(|exit| exit.into_stop(frame.id))
            })
            .collect()
    }

    fn start(&mut self, function: FuncId, args: &[Value]) -> Flow<Frame<'p>> {
        (self.granted, self.fuel) = (0, 0);
        self.allow(self.budget);
        self.discard_output();
        self.world = host::World::default();
        self.frames = 1;
        self.memory = recall::Memory::default();
        self.stack.clear();
        self.stack.extend_from_slice(args);
        self.enter(function, 0)
    }

    fn discard_output(&mut self) {
        if let Some(host) = &mut self.host {
            host.stdout.clear();
            host.stderr.clear();
        }
    }

    /// Makes a frame of the arguments that lie on the stack from `base`.
    fn enter(&mut self, id: FuncId, base: usize) -> Flow<Frame<'p>> {
        let function = self.program.function(id);
        if function.gap.is_some()
            || function.kind == FunctionKind::Import
            || self.stack.len() - base != function.param_count
        {
            return Err(Stop::Unsupported(id).into());
        }
        self.spend(function.locals.len() as u64)?;
        self.stack.resize(base + function.locals.len(), Value::Unit);
        Ok(Frame {
            id,
            function,
            base,
            moves: false,
        })
    }

    fn run(&mut self, frame: &Frame<'p>) -> Flow<Value> {
        let function = frame.function;
        self.require(frame)?;
        let value = self.body(frame)?;
        if function.ensures.is_empty() {
            return Ok(value);
        }
        *self.local(frame, function.result) = value.clone();
        match self.first_false(frame, &function.ensures)? {
            Some(index) => Err(frame.fail(function.ensures[index].expr, Cause::Ensures(index))),
            None => Ok(value),
        }
    }

    fn require(&mut self, frame: &Frame<'p>) -> Flow<()> {
        let Some(index) = self.first_false(frame, &frame.function.requires)? else {
            return Ok(());
        };
        let cause = match frame.function.kind {
            FunctionKind::Invariant(_) => Cause::Invariant(index),
            _ => Cause::Requires(index),
        };
        Err(frame.fail(frame.function.requires[index].expr, cause))
    }

    fn first_false(&mut self, frame: &Frame<'p>, clauses: &[Clause]) -> Flow<Option<usize>> {
        for (index, clause) in clauses.iter().enumerate() {
            match self.boolean(frame, clause.expr) {
                Ok(true) => {}
                Ok(false) => return Ok(Some(index)),
                Err(exit) => return Err(exit.within(frame)),
            }
        }
        Ok(None)
    }

    fn body(&mut self, frame: &Frame<'p>) -> Flow<Value> {
        let args = self
            .observer
            .is_some()
            .then(|| self.stack[frame.base..][..frame.function.param_count].to_vec());
        let value = match self.eval(
            &Frame {
                moves: true,
                ..*frame
            },
            frame.function.body,
        ) {
            Err(Exit::Return) => std::mem::replace(&mut self.returned, Value::Unit),
            outcome => outcome.map_err(|exit| exit.within(frame))?,
        };
        if let (Some(observer), Some(args)) = (&mut self.observer, args) {
            observer.returned(frame.id, &args, &value);
        }
        Ok(value)
    }

    #[inline]
    fn local(&mut self, frame: &Frame<'p>, local: LocalId) -> &mut Value {
        &mut self.stack[frame.base + local.index()]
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
}

impl Frame<'_> {
    #[cold]
    fn fail(&self, at: ExprId, cause: Cause) -> Exit {
        Stop::Failure(Failure {
            cause,
            trace: vec![(self.id, at)],
        })
        .into()
    }

    /// A value was not of its expression's type, which only an ill-typed argument can bring about.
    #[cold]
    fn ill_typed(&self) -> Exit {
        Stop::Unsupported(self.id).into()
    }
}

impl Exit {
    /// No jump may leave a frame.
    fn within(self, frame: &Frame<'_>) -> Self {
        match self {
            Self::Stop(_) => self,
            _ => frame.ill_typed(),
        }
    }

    fn called_from(mut self, frame: &Frame<'_>, at: ExprId) -> Self {
        if let Self::Stop(stop) = &mut self
            && let Some(trace) = stop.trace_mut()
        {
            trace.push((frame.id, at));
        }
        self
    }

    fn into_stop(self, entry: FuncId) -> Stop {
        let Self::Stop(mut stop) = self else {
            return Stop::Unsupported(entry);
        };
        if let Some(trace) = stop.trace_mut() {
            trace.reverse();
        }
        *stop
    }
}

impl From<Stop> for Exit {
    #[cold]
    fn from(stop: Stop) -> Self {
        Self::Stop(Box::new(stop))
    }
}
