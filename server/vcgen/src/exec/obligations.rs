//! What a translation leaves to be shown: the ways to go wrong, and the conditions of its own validity.

use std::collections::BTreeMap;
use std::rc::Rc;

use semaprax_lang::hir::Ty;
use semaprax_lang::interp::Cause;
use semaprax_smt::{Term, Terms};

use super::SymValue;
use crate::Claim;
use crate::ir::{Procedure, SiteId, Symbol};

#[derive(Default)]
pub struct Obligations {
    pub hazards: Vec<Hazard>,
    /// Nothing follows from the translation until each of these is shown to be impossible.
    pub conditions: BTreeMap<SideCondition, Term>,
    pub visits: Vec<Visit>,
    pub received: Vec<Received>,
}

/// An answer from the world, on the runs that ask for it. Only a search reads these.
#[derive(Clone)]
pub struct Received {
    pub reach: Term,
    pub ty: Ty,
    pub value: SymValue,
}

/// A run meets the event at `site` only when `when` holds.
pub struct Hazard {
    pub site: SiteId,
    pub when: Term,
    pub event: Event,
}

#[derive(Clone)]
pub enum Event {
    Fails(Cause),
    /// A body that was not looked into may fail.
    Unexamined,
    /// Not even its clauses were looked into.
    Unseen,
    /// A failure inside a call made under `reach`. The callee's hazards are shared, not copied, so
    /// that a diamond of calls stays linear.
    Within {
        reach: Term,
        callee: Rc<Procedure>,
        inner: Rc<Obligations>,
    },
    /// Stands beside the failure, and may be what ends a loop.
    Overflows,
    Diverges,
    /// A call takes this many frames.
    Takes(Term),
    ExceedsLimit,
    /// A hazard of the claim's kind was left out, on the strength of the claim.
    ReliesOn(Symbol, Claim),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SideCondition {
    /// The loop of this number makes no more passes than its rule says.
    Unrolling(Symbol, u32),
    /// The function recurses no deeper than its rule says.
    Recursion(Symbol),
    /// The invariant at this position in the loop's rule holds on entry, or after a pass.
    Invariant {
        function: Symbol,
        ordinal: u32,
        moment: Moment,
        position: usize,
    },
    Assert(Symbol, u32),
}

/// A place of which a hint can speak.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Point {
    Start,
    Loop(u32),
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moment {
    Entry,
    /// At the start of any pass of a loop; or of the function that is translated.
    Head,
    /// After that pass; or at a call that is made within the function's cycle.
    Next,
}

/// The values of a point's probes, on the runs that get there.
#[derive(Clone)]
pub struct Visit {
    pub function: Symbol,
    pub point: Point,
    pub moment: Moment,
    pub reach: Term,
    pub values: Rc<[Option<Term>]>,
}

impl Event {
    pub fn is_failure(&self) -> bool {
        matches!(
            self,
            Self::Fails(_) | Self::Unexamined | Self::Unseen | Self::Within { .. }
        )
    }
}

impl Obligations {
    pub fn require(&mut self, terms: &mut Terms, condition: SideCondition, violated: Term) {
        let known = self.conditions.entry(condition).or_insert(violated);
        *known = terms.or(*known, violated);
    }

    /// Takes over the side conditions of code that runs under `reach`.
    pub fn inherit(&mut self, terms: &mut Terms, reach: Term, inner: &Self) {
        for (condition, &violated) in &inner.conditions {
            let violated = terms.and(reach, violated);
            self.require(terms, condition.clone(), violated);
        }
        let received = inner.received.iter();
        self.received.extend(received.map(|it| Received {
            reach: terms.and(reach, it.reach),
            ..it.clone()
        }));
        let visits = inner.visits.iter();
        self.visits.extend(visits.map(|it| Visit {
            reach: terms.and(reach, it.reach),
            ..it.clone()
        }));
    }

    pub fn any(&self, terms: &mut Terms, is_wanted: impl Fn(&Hazard) -> bool) -> Term {
        terms.any_of(
            self.hazards
                .iter()
                .filter(|it| is_wanted(it))
                .map(|it| it.when),
        )
    }
}
