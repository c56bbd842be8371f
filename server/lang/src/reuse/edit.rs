//! Two versions of a text, as one replacement.

use crate::hir::Span;

pub(super) struct Edit {
    /// Where the texts begin to differ.
    start: usize,
    old_end: usize,
    new_end: usize,
}

impl Edit {
    pub fn between(old: &str, new: &str) -> Self {
        let (old, new) = (old.as_bytes(), new.as_bytes());
        let start = common(old.chunks(CHUNK), new.chunks(CHUNK));
        let start = start + common(old[start..].chunks(1), new[start..].chunks(1));
        let (old_rest, new_rest) = (&old[start..], &new[start..]);
        let tail = common(old_rest.rchunks(CHUNK), new_rest.rchunks(CHUNK));
        let [old_rest, new_rest] = [old_rest, new_rest].map(|rest| &rest[..rest.len() - tail]);
        let tail = tail + common(old_rest.rchunks(1), new_rest.rchunks(1));
        Self {
            start,
            old_end: old.len() - tail,
            new_end: new.len() - tail,
        }
    }

    /// Where these bytes of the old text stand in the new, unless the edit touched them.
    pub fn moved(&self, span: Span) -> Option<Span> {
        if span.end as usize <= self.start {
            return Some(span);
        }
        let moved =
            |at: u32| u32::try_from((at as usize).checked_sub(self.old_end)? + self.new_end).ok();
        Some(Span {
            start: moved(span.start)?,
            end: moved(span.end)?,
        })
    }
}

/// Comparing this many bytes at once is much faster than one by one.
const CHUNK: usize = 256;

/// The length of the pieces with which both begin.
fn common<'t>(old: impl Iterator<Item = &'t [u8]>, new: impl Iterator<Item = &'t [u8]>) -> usize {
    let same = old.zip(new).take_while(|(old, new)| old == new);
    same.map(|(piece, _)| piece.len()).sum()
}
