//! Remembers what long pure calls returned, so that a diamond of calls is not run once for each path.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Flow, MAX_FRAMES, Machine, Stop};
use crate::hir::FuncId;
use crate::value::Value;

/// A shorter call is cheaper to make again than to look up.
const SHORTEST_REMEMBERED: u64 = 200;
const MOST_BYTES: usize = 4 << 20;

/// For one run.
#[derive(Default)]
pub struct Memory {
    functions: FxHashSet<FuncId>,
    /// Each result, with how many frames its call took.
    results: FxHashMap<(FuncId, Vec<i128>), (Value, u32)>,
    bytes: usize,
    deepest_frame: u32,
}

impl Machine<'_> {
    /// Calls with the arguments that lie on the stack from `base`. Its frame is already counted.
    pub(super) fn call_or_recall(&mut self, callee: FuncId, base: usize) -> Flow<Value> {
        let key = self
            .memory
            .functions
            .contains(&callee)
            .then(|| self.key(callee, base))
            .flatten();
        // A call that would now go too deep is made again, to find where.
        let known = key.and_then(|key| self.memory.results.get(&key));
        let known = known
            .filter(|(_, frames)| self.frames + frames <= MAX_FRAMES)
            .cloned();
        let deepest = self.frames + known.as_ref().map_or(0, |(_, frames)| *frames);
        if deepest > MAX_FRAMES {
            let (function, trace) = (callee, Vec::new());
            return Err(Stop::TooDeep { function, trace }.into());
        }
        let outer = self.memory.deepest_frame.max(deepest);
        if let Some((value, _)) = known {
            self.memory.deepest_frame = outer;
            return Ok(value);
        }
        self.memory.deepest_frame = deepest;
        let (steps_before, changes_before) = (self.steps_used(), self.world.changes);
        let value = self
            .enter(callee, base)
            .and_then(|frame| self.run(&frame))?;
        // An import need declare no effect, and yet may answer otherwise the next time.
        if self.steps_used() - steps_before >= SHORTEST_REMEMBERED
            && self.world.changes == changes_before
            && self.memory.bytes < MOST_BYTES
            && let Some(key) = self.key(callee, base)
        {
            self.memory.bytes += size_of::<((FuncId, Vec<i128>), u32)>()
                + size_of_val(&key.1[..])
                + value.bytes_held(MOST_BYTES);
            self.memory.functions.insert(callee);
            self.memory.results.insert(
                key,
                (value.clone(), self.memory.deepest_frame - self.frames),
            );
        }
        self.memory.deepest_frame = self.memory.deepest_frame.max(outer);
        Ok(value)
    }

    /// `None` unless the callee has no effects, and takes only integers and truth values.
    fn key(&self, callee: FuncId, base: usize) -> Option<(FuncId, Vec<i128>)> {
        let function =
            Some(self.program.function(callee)).filter(|function| function.effects.is_empty())?;
        let args = self
            .stack
            .get(base..base + function.param_count)?
            .iter()
            .map(|arg| match arg {
                Value::Int(number) => Some(*number),
                Value::Bool(truth) => Some((*truth).into()),
                _ => None,
            });
        Some((callee, args.collect::<Option<_>>()?))
    }
}
