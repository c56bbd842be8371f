//! Sees a `while` loop come back to an earlier state, by Brent's method.

use std::rc::Rc;

use super::slice::Slice;
use super::{Flow, Frame, Machine, Stop};
use crate::hir::{ExprId, LocalId, Loop};
use crate::value::Value;

/// Shorter loops are not watched.
pub(super) const FIRST_WATCHED_PASS: u64 = 16;
/// A cycle in which something else changes may yet end in a failure: a full vector, map or output, or an
/// overflow. It goes on for this many passes, which fills any of those, or for this many steps.
const GRACE_PASSES: u64 = 140_000;
const GRACE_STEPS: u64 = 8_000_000;

pub(super) struct Watch {
    slice: Rc<Slice>,
    /// The state at the last pass whose number is a power of two.
    carried: Vec<Value>,
    others: Vec<Value>,
    changes: u64,
    written: usize,
    /// Once a cycle is seen: the pass and the count of steps at which to report it.
    deadline: Option<(u64, u64)>,
}

impl<'p> Machine<'p> {
    pub(super) fn start_watch(
        &mut self,
        frame: &Frame<'p>,
        the_loop: &Loop,
        condition: ExprId,
    ) -> Option<Box<Watch>> {
        let slice = self.slices.entry((frame.id, the_loop.ordinal));
        let slice =
            slice.or_insert_with(|| Slice::of(frame.function, the_loop, condition).map(Rc::new));
        let slice = slice.clone()?;
        Some(Box::new(self.snapshot(frame, slice)))
    }

    /// At the head of each pass after the first that is watched.
    #[inline]
    pub(super) fn watch(
        &mut self,
        frame: &Frame<'p>,
        at: ExprId,
        watch: &mut Watch,
        pass: u64,
    ) -> Flow<()> {
        if watch.deadline.is_none() && self.is_back(frame, watch)? {
            let is_still = watch.written == self.world.written
                && self.are_same(frame, &watch.slice.others, &watch.others)?;
            let grace = (pass + GRACE_PASSES, self.steps_used() + GRACE_STEPS);
            watch.deadline = Some(if is_still { (pass, 0) } else { grace });
        }
        match watch.deadline {
            Some((last, steps)) if pass >= last || self.steps_used() >= steps => {
                let locals = watch.slice.carried.iter().chain(&watch.slice.fixed);
                let values = locals.map(|&local| (local, self.local(frame, local).clone()));
                let values = values.filter(|(_, value)| *value != Value::Unit).collect();
                let trace = vec![(frame.id, at)];
                return Err(Stop::Diverges { trace, values }.into());
            }
            None if pass.is_power_of_two() => *watch = self.snapshot(frame, watch.slice.clone()),
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn is_back(&mut self, frame: &Frame<'p>, watch: &Watch) -> Flow<bool> {
        Ok(watch.changes == self.world.changes
            && self.are_same(frame, &watch.slice.carried, &watch.carried)?)
    }

    #[inline]
    fn are_same(&mut self, frame: &Frame<'p>, locals: &[LocalId], then: &[Value]) -> Flow<bool> {
        let now = locals.iter().map(|it| &self.stack[frame.base + it.index()]);
        let mut pairs = now.zip(then);
        // A number nearly always differs, and is cheap to compare.
        if pairs
            .clone()
            .any(|pair| matches!(pair, (Value::Int(a), Value::Int(b)) if a != b))
        {
            return Ok(false);
        }
        let mut bytes = 0;
        let same = pairs.all(|(now, then)| now.is_identical(then, &mut bytes));
        self.spend_bytes(bytes).map(|()| same)
    }

    fn snapshot(&mut self, frame: &Frame<'p>, slice: Rc<Slice>) -> Watch {
        let mut values = |locals: &[LocalId]| -> Vec<_> {
            let values = locals.iter().map(|&local| self.local(frame, local).clone());
            values.collect()
        };
        Watch {
            carried: values(&slice.carried),
            others: values(&slice.others),
            changes: self.world.changes,
            written: self.world.written,
            deadline: None,
            slice,
        }
    }
}
