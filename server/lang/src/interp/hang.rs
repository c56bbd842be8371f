//! Sees a `while` loop come back to an earlier state, by Brent's method.

use super::slice::Slice;
use super::{Flow, Machine, Stop};
use crate::hir::LocalId;
use crate::value::Value;

const FIRST_WATCHED_PASS: u64 = 16;
/// A cycle in which something else changes may yet end in a failure: a full vector, map or output, or an
/// overflow. It goes on for this many passes, which fills any of those, or for this many steps.
const GRACE_PASSES: u64 = 140_000;
const GRACE_STEPS: u64 = 8_000_000;

/// Short loops are not watched, and long ones only now and then: every cycle repeats at those passes too.
#[inline(always)]
pub(super) fn is_watched(pass: u64) -> bool {
    pass.is_multiple_of(FIRST_WATCHED_PASS) && pass > 0
}

pub(super) struct Watch {
    /// Of the loop's count on the stack. That of an inner loop is higher.
    place: usize,
    /// The state at the last pass whose number is a power of two.
    carried: Vec<Value>,
    others: Vec<Value>,
    changes: u64,
    written: usize,
    /// Once a cycle is seen: the pass and the count of steps at which to report it.
    deadline: Option<(u64, u64)>,
}

impl Machine<'_> {
    pub(super) fn watch(
        &mut self,
        slice: &Slice,
        place: usize,
        pass: u64,
        locals: &[Value],
    ) -> Flow<()> {
        let own = self.watches.partition_point(|watch| watch.place < place);
        let earlier = self.watches.drain(own..).next();
        let mut watch = earlier.filter(|watch| watch.place == place && pass > FIRST_WATCHED_PASS);
        if let Some(watch) = watch.as_mut().filter(|watch| watch.deadline.is_none())
            && watch.changes == self.world.changes
            && self.are_same(locals, &slice.carried, &watch.carried)?
        {
            let is_still = watch.written == self.world.written
                && self.are_same(locals, &slice.others, &watch.others)?;
            let grace = (pass + GRACE_PASSES, self.steps_used() + GRACE_STEPS);
            watch.deadline = Some(if is_still { (pass, 0) } else { grace });
        }
        let values = |of: &[LocalId]| {
            of.iter()
                .map(|local| locals[local.index()].clone())
                .collect()
        };
        match watch.as_ref().and_then(|watch| watch.deadline) {
            Some((last, steps)) if pass >= last || self.steps_used() >= steps => {
                let deciding = slice.carried.iter().chain(&slice.fixed);
                let values = deciding.map(|&local| (local, locals[local.index()].clone()));
                let values = values.filter(|(_, value)| *value != Value::Unit).collect();
                return Err(Stop::Diverges {
                    trace: Vec::new(),
                    values,
                }
                .into());
            }
            None if pass.is_power_of_two() => {
                watch = Some(Watch {
                    place,
                    carried: values(&slice.carried),
                    others: values(&slice.others),
                    changes: self.world.changes,
                    written: self.world.written,
                    deadline: None,
                })
            }
            _ => {}
        }
        self.watches.extend(watch);
        Ok(())
    }

    fn are_same(&mut self, locals: &[Value], among: &[LocalId], then: &[Value]) -> Flow<bool> {
        let mut pairs = among.iter().map(|local| &locals[local.index()]).zip(then);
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
}
