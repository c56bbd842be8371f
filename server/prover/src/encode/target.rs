//! The events that a proof rules out, and the formula for each.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{ExprId, FuncId, FunctionKind, Program};
use semaprax_lang::interp::Cause;

use super::effects::Hazard;
use super::{Effects, Encoding, HazardKind, Part};
use crate::graph::{Ranked, declaration};
use crate::term::{Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// The run fails at this operation or call of the function's own.
    Site(ExprId),
    /// This `ensures` clause, evaluated alone, fails.
    ClauseFails(usize),
    ClauseFalse(usize),
    /// A fact that is claimed of the result is false.
    FactFalse,
    /// This `requires` clause of a function that it calls is false, or fails.
    Precondition(Ranked, usize),
    /// The body returns. Ruling this out shows that the goals are vacuous.
    Returns,
}

/// The innermost operation or clause of a failure, and its cause.
pub type Leaf = (Ranked, ExprId, Cause);

impl Encoding {
    /// The places at which the function may fail.
    pub fn sites(&self) -> BTreeSet<ExprId> {
        self.effects
            .hazards
            .iter()
            .map(|hazard| hazard.site)
            .collect()
    }

    /// Holds on every run that hits `target`. At a site, the `known` failures are left out.
    pub fn formula(
        &self,
        program: &Program,
        terms: &mut Terms,
        target: Target,
        known: &[Leaf],
    ) -> Term {
        let hazards = self.effects.hazards.iter();
        let ways: Vec<_> = match target {
            Target::ClauseFalse(index) => return self.clauses[index].violated,
            Target::FactFalse => return self.facts_broken,
            Target::Returns => return self.returned,
            Target::ClauseFails(index) => hazards
                .filter(|hazard| hazard.part == Part::Ensures(index))
                .map(|hazard| hazard.when)
                .collect(),
            Target::Site(site) => {
                let mut seen = FxHashMap::default();
                let ways = hazards
                    .skip(
                        self.effects
                            .hazards
                            .partition_point(|hazard| hazard.site < site),
                    )
                    .take_while(|hazard| hazard.site == site)
                    .map(|hazard| {
                        let when = other_than(terms, self.function, hazard, known, &mut seen);
                        self.in_order(terms, hazard.part, when)
                    });
                ways.collect()
            }
            Target::Precondition(callee, clause) => {
                let ways = hazards.map(|hazard| {
                    let when = in_clause(program, terms, hazard, callee.id, clause);
                    self.in_order(terms, hazard.part, when)
                });
                ways.collect()
            }
        };
        terms.any_of(ways)
    }

    /// In a real run, an `ensures` clause is reached only if the earlier ones held.
    fn in_order(&self, terms: &mut Terms, part: Part, when: Term) -> Term {
        let Part::Ensures(index) = part else {
            return when;
        };
        terms.all_of(
            self.clauses[..index]
                .iter()
                .map(|clause| clause.passed)
                .chain([when]),
        )
    }

    /// The run fails somewhere, or an `ensures` clause is false.
    pub fn any_failure(&self, terms: &mut Terms) -> Term {
        let hazards = self.effects.any_hazard(terms);
        terms.any_of(
            self.clauses
                .iter()
                .map(|clause| clause.violated)
                .chain([hazards]),
        )
    }

    /// The run returns and keeps its whole contract.
    pub fn succeeds(&self, terms: &mut Terms) -> Term {
        terms.all_of(
            self.clauses
                .iter()
                .map(|clause| clause.passed)
                .chain([self.returned]),
        )
    }
}

type Seen = FxHashMap<*const Effects, Term>;

fn other_than(
    terms: &mut Terms,
    function: FuncId,
    hazard: &Hazard,
    known: &[Leaf],
    seen: &mut Seen,
) -> Term {
    match &hazard.kind {
        HazardKind::Fails(cause)
            if known
                .iter()
                .any(|leaf| (leaf.0.id, leaf.1, leaf.2) == (function, hazard.site, *cause)) =>
        {
            terms.bool(false)
        }
        HazardKind::Within {
            reach,
            callee,
            effects,
        } if !known.is_empty() => {
            let inner = seen.get(&Rc::as_ptr(effects)).copied().unwrap_or_else(|| {
                let ways = effects
                    .hazards
                    .iter()
                    .map(|inner| other_than(terms, *callee, inner, known, seen));
                let ways: Vec<_> = ways.collect();
                terms.any_of(ways)
            });
            seen.insert(Rc::as_ptr(effects), inner);
            terms.and(*reach, inner)
        }
        _ => hazard.when,
    }
}

/// The part of a hazard that is due to one `requires` clause of a direct callee.
fn in_clause(
    program: &Program,
    terms: &mut Terms,
    hazard: &Hazard,
    wanted: FuncId,
    clause: usize,
) -> Term {
    let HazardKind::Within {
        reach,
        callee,
        effects,
    } = &hazard.kind
    else {
        return terms.bool(false);
    };
    let is_invariant = matches!(program.function(*callee).kind, FunctionKind::Invariant(_));
    let is_wanted = declaration(program, *callee) == wanted;
    let examined = effects
        .hazards
        .iter()
        .all(|inner| !matches!(inner.kind, HazardKind::Unseen));
    let ways = effects.hazards.iter().filter_map(|inner| match inner.part {
        _ if !examined && (is_wanted || is_invariant) => Some(inner.when),
        _ if is_invariant => Some(in_clause(program, terms, inner, wanted, clause)),
        Part::Requires(index) if is_wanted && index == clause => Some(inner.when),
        _ => None,
    });
    let ways: Vec<_> = ways.collect();
    let any = terms.any_of(ways);
    terms.and(*reach, any)
}
