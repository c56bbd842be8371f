//! Which places are unavailable at a point, with cheap branching.

use std::cell::Cell;
use std::collections::BTreeMap;

use crate::hir::LocalId;

/// A local, or a field of one at any depth.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Place {
    pub local: LocalId,
    pub path: Vec<u32>,
}

/// Why part of a local cannot be used.
#[derive(Clone, Debug)]
pub(super) struct Loss {
    pub path: Vec<u32>,
    pub kind: LossKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LossKind {
    Moved,
    MaybeMoved,
    /// It borrows from something that has been moved or assigned.
    Dangling,
}

/// Changes are logged, so that a branch costs what it changes and not the size of the state.
pub(super) struct State {
    losses: Vec<Vec<Loss>>,
    undo: Vec<(LocalId, Vec<Loss>)>,
    pub reachable: bool,
    /// What is left of the budget that keeps the check linear, whatever the function.
    work: Cell<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Mark {
    changes: usize,
    reachable: bool,
}

/// The locals that changed along one path, or `None` if the path cannot be taken.
pub(super) type Outcome = Option<BTreeMap<LocalId, Vec<Loss>>>;

impl State {
    pub fn new(locals: usize, work: usize) -> Self {
        Self {
            losses: vec![Vec::new(); locals],
            undo: Vec::new(),
            reachable: true,
            work: Cell::new(work),
        }
    }

    pub fn spend(&self, work: usize) {
        self.work.set(self.work.get().saturating_sub(work));
    }

    pub fn is_exhausted(&self) -> bool {
        self.work.get() == 0
    }

    pub fn losses(&self, local: LocalId) -> &[Loss] {
        self.spend(self.losses[local.index()].len() + 1);
        &self.losses[local.index()]
    }

    /// What stops the place, or a part of it, from being used.
    pub fn loss(&self, place: &Place) -> Option<&Loss> {
        self.losses(place.local)
            .iter()
            .find(|loss| overlap(&loss.path, &place.path))
    }

    pub fn lose(&mut self, place: &Place, kind: LossKind) {
        let mut losses = self.outside(place);
        losses.push(Loss {
            path: place.path.clone(),
            kind,
        });
        self.set(place.local, losses);
    }

    pub fn restore(&mut self, place: &Place) {
        if !self.losses(place.local).is_empty() {
            self.set(place.local, self.outside(place));
        }
    }

    fn outside(&self, place: &Place) -> Vec<Loss> {
        self.losses(place.local)
            .iter()
            .filter(|loss| !loss.path.starts_with(&place.path))
            .cloned()
            .collect()
    }

    fn set(&mut self, local: LocalId, losses: Vec<Loss>) {
        self.undo.push((
            local,
            std::mem::replace(&mut self.losses[local.index()], losses),
        ));
    }

    pub fn mark(&self) -> Mark {
        Mark {
            changes: self.undo.len(),
            reachable: self.reachable,
        }
    }

    pub fn since(&self, mark: Mark) -> Outcome {
        let changed = self.undo[mark.changes..]
            .iter()
            .map(|&(local, _)| (local, self.losses(local).to_vec()));
        self.reachable.then(|| changed.collect())
    }

    /// Goes back to `mark`, and gives what had happened since.
    pub fn rewind(&mut self, mark: Mark) -> Outcome {
        let outcome = self.since(mark);
        for (local, losses) in self.undo.drain(mark.changes..).rev() {
            self.losses[local.index()] = losses;
        }
        self.reachable = mark.reachable;
        outcome
    }

    /// Goes on after any one of `outcomes`, which all began at the present state.
    pub fn join(&mut self, outcomes: impl IntoIterator<Item = Outcome>) {
        let mut versions: BTreeMap<LocalId, Vec<Vec<Loss>>> = BTreeMap::new();
        let mut paths = 0;
        for changes in outcomes.into_iter().flatten() {
            paths += 1;
            changes
                .into_iter()
                .for_each(|(local, losses)| versions.entry(local).or_default().push(losses));
        }
        self.reachable = paths > 0;
        for (local, mut versions) in versions {
            if versions.len() < paths {
                versions.push(self.losses(local).to_vec());
            }
            self.spend(
                versions
                    .iter()
                    .map(Vec::len)
                    .sum::<usize>()
                    .saturating_pow(2),
            );
            if !self.is_exhausted() {
                self.set(local, merge(&versions));
            }
        }
    }
}

fn merge(versions: &[Vec<Loss>]) -> Vec<Loss> {
    let mut merged: Vec<Loss> = Vec::new();
    for loss in versions.iter().flatten() {
        if merged.iter().all(|known| known.path != loss.path) {
            let moves_it =
                |other: &Loss| other.kind == LossKind::Moved && loss.path.starts_with(&other.path);
            let is_doubtful = loss.kind == LossKind::Moved
                && !versions.iter().all(|version| version.iter().any(moves_it));
            merged.push(Loss {
                path: loss.path.clone(),
                kind: if is_doubtful {
                    LossKind::MaybeMoved
                } else {
                    loss.kind
                },
            });
        }
    }
    merged
}

pub(super) fn overlap(first: &[u32], second: &[u32]) -> bool {
    first.starts_with(second) || second.starts_with(first)
}
