//! Remembers what long pure calls returned, so that a diamond of calls is not run once for each path.

use rustc_hash::{FxHashMap, FxHashSet};

use super::code::Code;
use super::{MAX_FRAMES, Machine};
use crate::hir::{FuncId, Program};
use crate::value::Value;

/// A shorter call is cheaper to make again than to look up.
const SHORTEST_REMEMBERED: u64 = 200;
const MOST_BYTES: usize = 4 << 20;

/// For one run.
#[derive(Default)]
pub(super) struct Memory {
    /// Each result, with how many frames its call took above its own.
    results: FxHashMap<Key, (Value, u32)>,
    /// Those that have any.
    functions: FxHashSet<FuncId>,
    bytes: usize,
    deepest_frame: u32,
}

type Key = (FuncId, Vec<i128>);

/// How things stood when a call began.
pub(super) struct Pending {
    steps: u64,
    changes: u64,
    deepest_frame: u32,
}

impl Machine<'_> {
    /// The result of a call that is about to be made, if it is known.
    #[inline]
    pub(super) fn recall(&mut self, code: &Code, args: &[Value]) -> Result<Value, Pending> {
        let (frame, memory) = (self.frames + 1, &mut self.memory);
        // A call that would now go too deep is made again, to find where.
        if memory.functions.contains(&code.id)
            && let Some((value, frames)) =
                key(self.program, code.id, args).and_then(|key| memory.results.get(&key))
            && frame + frames <= MAX_FRAMES
        {
            memory.deepest_frame = memory.deepest_frame.max(frame + frames);
            return Ok(value.clone());
        }
        Err(Pending {
            deepest_frame: std::mem::replace(&mut memory.deepest_frame, frame),
            steps: self.steps_used(),
            changes: self.world.changes,
        })
    }

    #[inline]
    pub(super) fn remember(&mut self, code: &Code, args: &[Value], value: &Value, before: Pending) {
        // An import need declare no effect, and yet may answer otherwise the next time.
        if self.steps_used() - before.steps >= SHORTEST_REMEMBERED
            && self.world.changes == before.changes
            && self.memory.bytes < MOST_BYTES
            && let Some(key) = key(self.program, code.id, args)
        {
            let memory = &mut self.memory;
            memory.bytes +=
                size_of::<(Key, u32)>() + size_of_val(&key.1[..]) + value.bytes_held(MOST_BYTES);
            memory
                .results
                .insert(key, (value.clone(), memory.deepest_frame - self.frames));
            memory.functions.insert(code.id);
        }
        self.memory.deepest_frame = self.memory.deepest_frame.max(before.deepest_frame);
    }
}

/// `None` unless the callee has no effects, and takes only integers and truth values.
fn key(program: &Program, id: FuncId, args: &[Value]) -> Option<Key> {
    let function = Some(program.function(id)).filter(|function| function.effects.is_empty())?;
    let args = args[..function.param_count].iter().map(|arg| match arg {
        Value::Int(number) => Some(*number),
        Value::Bool(truth) => Some((*truth).into()),
        _ => None,
    });
    Some((id, args.collect::<Option<_>>()?))
}
