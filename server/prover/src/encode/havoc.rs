//! The state at the head of an arbitrary pass of a loop.

use std::collections::BTreeMap;
use std::sync::Arc;

use semaprax_lang::hir::{BinaryOp, LocalId, Scalar, Ty};

use super::place::any_item;
use super::{Encoder, Flow, Frame, Moment, Seq, Sym};
use crate::hint::Hint;
use crate::limits::scalar_range;
use crate::term::Range;

/// What the invariants say of single places. Built into an unknown, a bound settles most checks at once.
#[derive(Default, PartialEq)]
pub struct Bounds(BTreeMap<Arc<str>, (i128, i128)>);

impl<'a> Encoder<'a> {
    /// Gives each local any value of its type that is within the bounds.
    pub(super) fn havoc(
        &mut self,
        frame: &mut Frame<'a>,
        locals: &[LocalId],
        bounds: &Bounds,
    ) -> Flow<()> {
        for &id in locals {
            let local = frame.function.local(id);
            let origin = self.store.new_origin(&local.name);
            let range = |place: &str, scalar: Scalar| {
                let ((low, high), (least, most)) = (scalar_range(scalar)?, *bounds.0.get(place)?);
                Some((low.max(least), high.min(most)))
                    .filter(|(low, high)| low <= high && scalar != Scalar::Bool)
            };
            let mut value = self.store.unknown(self.program, local.ty, &origin)?;
            match (local.ty, value.as_seq()) {
                (Ty::Scalar(scalar), _) => {
                    if let Some((low, high)) = range(&local.name, scalar) {
                        value = Sym::Scalar(self.store.unknown_int(&origin, low, high));
                    }
                }
                (Ty::Vec(item), Some(vector)) if let Some(item) = item.scalar() => {
                    if let Some((low, high)) = range(&any_item(&local.name), item) {
                        value = Sym::Seq(Seq {
                            content: self.store.unknown_content(&origin, Range::new(low, high)),
                            ..vector
                        });
                    }
                }
                _ => {}
            }
            frame.write(id, value)?;
        }
        Ok(())
    }

    /// The bounds that follow from comparisons with a place on one side, at the head of a visit.
    pub(super) fn bounds_in(&mut self, visit: usize, invariants: &[Hint]) -> Bounds {
        let (visit, mut bounds) = (&self.notes.visits[visit], Bounds::default());
        for invariant in invariants {
            let Hint::Binary(op, sides) = invariant else {
                continue;
            };
            let (below, above) = match op {
                BinaryOp::Le => (Some(0), None),
                BinaryOp::Lt => (Some(1), None),
                BinaryOp::Ge => (None, Some(0)),
                BinaryOp::Eq => (Some(0), Some(0)),
                _ => continue,
            };
            // By how much at least the place is below the other side, and above it.
            for (place, other, below, above) in [
                (&sides[0], &sides[1], below, above),
                (&sides[1], &sides[0], above, below),
            ] {
                let Hint::Place(place) = place else { continue };
                let other = other.to_term(&mut self.store.terms, &|name| {
                    visit.term(name, Moment::Head)
                });
                if let Some((low, high)) =
                    other.and_then(|other| self.store.terms.range(other).bounds())
                {
                    let known = bounds
                        .0
                        .entry(place.clone())
                        .or_insert((i128::MIN, i128::MAX));
                    known.0 = known
                        .0
                        .max(above.map_or(i128::MIN, |gap| low.saturating_add(gap)));
                    known.1 = known
                        .1
                        .min(below.map_or(i128::MAX, |gap| high.saturating_sub(gap)));
                }
            }
        }
        bounds
    }
}
