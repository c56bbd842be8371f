//! One translation of a function, and which of its formulas the solver has ruled out.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use semaprax_lang::interp::Cause;
use semaprax_smt::{Logic, Script, Term, Terms};
use serde::{Deserialize, Serialize};

use super::conclusion::key_of;
use super::session::chain;
use super::{FailureSite, Method, Outcome, Question, Unsat};
use crate::exec::{Event, Hazard, Obligations, Translation, translate};
use crate::ir::{Ir, Part, Procedure, SiteId, Symbol};
use crate::{
    Claim, Plan, Received, Refusal, Request, SideCondition, Surroundings, SymValue, Visit,
};

pub struct Vc {
    /// A search may build on these. It cannot change what a term means.
    pub terms: Terms,
    identity: u64,
    translation: Translation,
    plan: Plan,
    is_altered: bool,
    key: Option<u64>,
    discharged: BTreeSet<Obligation>,
    digest: String,
    logic: Logic,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obligation {
    Condition(SideCondition),
    Outcome(Outcome),
}

/// Outcomes that are ruled out, provided that the claims which it rests on are true.
#[derive(Clone)]
pub struct Step {
    pub(super) reasoning: Reasoning,
    pub(super) method: Method,
    pub(super) is_altered: bool,
    /// Of the code that it is about.
    pub(super) key: Option<u64>,
}

/// How a step was made. It is only a record: nothing follows from it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reasoning {
    pub function: Symbol,
    pub plan: Plan,
    pub outcomes: BTreeSet<Outcome>,
    /// What all its outcomes rest on.
    pub assumed: Vec<(Symbol, Claim)>,
    /// What only some do.
    pub relied_on: Vec<(Outcome, Symbol, Claim)>,
}

impl Step {
    pub fn reasoning(&self) -> &Reasoning {
        &self.reasoning
    }

    pub fn is_enumeration(&self) -> bool {
        matches!(self.method, Method::Enumerated { .. })
    }
}

impl Reasoning {
    /// The claims that an outcome's being ruled out rests on.
    pub fn premises<'a>(
        &'a self,
        outcome: &'a Outcome,
    ) -> impl Iterator<Item = (&'a Symbol, &'a Claim)> {
        let first = self.relied_on.partition_point(|it| it.0 < *outcome);
        let own = self.relied_on[first..]
            .iter()
            .take_while(move |it| it.0 == *outcome);
        self.assumed
            .iter()
            .map(|(symbol, claim)| (symbol, claim))
            .chain(own.map(|(_, symbol, claim)| (symbol, claim)))
    }
}

impl Vc {
    pub fn generate(ir: &Ir<'_>, request: Request<'_>) -> Result<Self, Refusal> {
        let (terms, translation) = translate(ir, request)?;
        Ok(Self {
            identity: terms.identity(),
            terms,
            translation,
            plan: request.plan.clone(),
            is_altered: ir.is_altered(),
            key: key_of(ir, request.function),
            discharged: BTreeSet::new(),
            digest: String::new(),
            logic: Logic::default(),
        })
    }

    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    pub fn procedure(&self) -> &Rc<Procedure> {
        &self.translation.procedure
    }

    pub fn parameters(&self) -> &[SymValue] {
        &self.translation.params
    }

    pub fn result(&self) -> Option<&SymValue> {
        self.translation.result.as_ref()
    }

    /// Every `requires` clause held.
    pub fn entered(&self) -> Term {
        self.translation.entered
    }

    pub fn visits(&self) -> &[Visit] {
        &self.translation.obligations.visits
    }

    pub fn surroundings(&self) -> &Surroundings {
        &self.translation.surroundings
    }

    /// In the order in which a run asks.
    pub fn received(&self) -> &[Received] {
        &self.translation.obligations.received
    }

    /// Those that are not discharged yet.
    pub fn side_conditions(&self) -> Vec<Obligation> {
        let all = self.translation.obligations.conditions.iter();
        let open = all.filter(|(_, violated)| !self.terms.is_false(**violated));
        open.map(|(it, _)| Obligation::Condition(it.clone()))
            .filter(|it| !self.discharged.contains(it))
            .collect()
    }

    /// Holds on every run that has the outcome or breaks the condition. Such formulas may be joined by `or`.
    pub fn formula(&mut self, obligation: &Obligation) -> Term {
        match obligation {
            Obligation::Outcome(outcome) => self.formula_except(outcome, &[]),
            Obligation::Condition(condition) => {
                let violated = self
                    .translation
                    .obligations
                    .conditions
                    .get(condition)
                    .copied();
                violated.unwrap_or_else(|| self.terms.bool(false))
            }
        }
    }

    /// The same, with the failures that are `known` left out.
    pub fn formula_except(&mut self, outcome: &Outcome, known: &[FailureSite]) -> Term {
        let (run, terms) = (&self.translation, &mut self.terms);
        let (procedure, mut seen) = (&run.procedure, FxHashMap::default());
        let mut frames = |bound: Term| {
            let ways = run
                .obligations
                .hazards
                .iter()
                .filter_map(|hazard| match hazard.event {
                    Event::Takes(frames) => Some((hazard.when, frames)),
                    _ => None,
                });
            let ways = ways.map(|(when, frames)| {
                let is_over = terms.le(bound, frames);
                terms.and(when, is_over)
            });
            let ways: Vec<_> = ways.collect();
            terms.any_of(ways)
        };
        let any = match *outcome {
            Outcome::ClauseFalse(index) => run.clauses.get(index).map(|[_, violated]| *violated),
            Outcome::FactFalse(ref fact) => {
                run.facts.iter().find(|it| it.0 == *fact).map(|it| it.1)
            }
            Outcome::ExceedsFrames(ref bound) => run
                .frames
                .as_ref()
                .filter(|it| it.0 == *bound)
                .map(|it| frames(it.1)),
            Outcome::TooDeep => Some(frames(run.frame_limit)),
            Outcome::Given(..) => None,
            Outcome::ExceedsLimit => Some(
                run.obligations
                    .any(terms, |it| matches!(it.event, Event::ExceedsLimit)),
            ),
            Outcome::Finishes(Some(index)) => {
                run.clauses.get(index).map(|sides| terms.any_of(*sides))
            }
            Outcome::Finishes(None) => {
                let rest =
                    run.clauses
                        .iter()
                        .rev()
                        .fold(run.returned, |rest, &[passed, violated]| {
                            let goes_on = terms.and(passed, rest);
                            terms.or(violated, goes_on)
                        });
                Some(rest)
            }
            Outcome::ClauseFails(_)
            | Outcome::Fails(_)
            | Outcome::Diverges(_)
            | Outcome::Precondition(..) => {
                let mut ways = Vec::new();
                for hazard in run.hazards_for(outcome) {
                    let when = match outcome {
                        Outcome::Diverges(_) if matches!(hazard.event, Event::Diverges) => {
                            hazard.when
                        }
                        Outcome::Precondition(callee, clause) => {
                            in_clause(terms, hazard, callee, *clause)
                        }
                        Outcome::Diverges(_) => continue,
                        _ => other_than(terms, procedure, hazard, known, &mut seen),
                    };
                    // In a real run, an `ensures` clause is reached only if the earlier ones held.
                    let earlier = match (part_of(procedure, hazard.site), outcome) {
                        (_, Outcome::ClauseFails(_)) => 0,
                        (Part::Ensures(index), _) => index,
                        _ => 0,
                    };
                    ways.push(
                        terms.all_of(run.clauses[..earlier].iter().map(|it| it[0]).chain([when])),
                    );
                }
                Some(terms.any_of(ways))
            }
        };
        // Of what was not translated, nothing is known.
        any.unwrap_or_else(|| terms.bool(true))
    }

    /// The formula with all that the solver is told besides.
    pub(super) fn grounded(&mut self, formula: Term) -> Term {
        let formula = self.terms.and(self.translation.axioms, formula);
        self.terms.with_lemmas(formula)
    }

    /// Whether any of the obligations can be broken.
    pub fn question(&mut self, obligations: &[Obligation], wanted: &[Term]) -> Question {
        let formulas: Vec<_> = obligations.iter().map(|it| self.formula(it)).collect();
        let any = self.terms.any_of(formulas);
        let mut question = self.search(any, wanted);
        question.about = Some((self.terms.identity(), obligations.into()));
        question
    }

    /// Whether a formula of the search's own can hold. The answer discharges nothing.
    pub fn search(&mut self, formula: Term, wanted: &[Term]) -> Question {
        let formula = self.grounded(formula);
        Question::new(&self.terms, formula, wanted, Script::default())
    }

    pub fn accept(&mut self, unsat: Unsat) {
        if let Some((_, obligations)) = unsat.about.filter(|about| about.0 == self.identity) {
            self.discharged.extend(obligations.iter().cloned());
            (self.digest, self.logic) = (
                chain(&self.digest, &unsat.digest),
                self.logic.join(unsat.logic),
            );
        }
    }

    /// `None` until every side condition is discharged.
    pub fn step(&self) -> Option<Step> {
        let outcomes = self
            .discharged
            .iter()
            .filter_map(|obligation| match obligation {
                Obligation::Outcome(outcome) => Some(outcome.clone()),
                Obligation::Condition(_) => None,
            });
        let is_valid = self.terms.identity() == self.identity && self.side_conditions().is_empty();
        is_valid.then(|| self.step_for(outcomes.collect()))
    }

    pub(super) fn step_for(&self, outcomes: BTreeSet<Outcome>) -> Step {
        let mut relied_on = BTreeSet::new();
        let stated = |outcome: &Outcome| outcome.clone().given(self.plan.given.as_ref());
        for outcome in &outcomes {
            for hazard in self.translation.hazards_for(outcome) {
                let Event::ReliesOn(symbol, claim) = &hazard.event else {
                    continue;
                };
                let is_needed = match claim {
                    Claim::NeverFails | Claim::SafeIf(_) => matches!(
                        outcome,
                        Outcome::Fails(_) | Outcome::ClauseFails(_) | Outcome::Precondition(..)
                    ),
                    Claim::Ends(_) => matches!(outcome, Outcome::Diverges(_)),
                    Claim::WithinLimits => matches!(outcome, Outcome::ExceedsLimit),
                    Claim::Frames(_) => {
                        matches!(outcome, Outcome::TooDeep | Outcome::ExceedsFrames(_))
                    }
                    Claim::Fact(_) => true,
                };
                relied_on
                    .extend(is_needed.then(|| (stated(outcome), symbol.clone(), claim.clone())));
            }
        }
        Step {
            reasoning: Reasoning {
                function: self.translation.procedure.symbol.clone(),
                plan: self.plan.clone(),
                outcomes: outcomes.iter().map(stated).collect(),
                assumed: self.translation.assumed.iter().cloned().collect(),
                relied_on: relied_on.into_iter().collect(),
            },
            method: Method::Smt {
                script_digest: self.digest.clone(),
                logic: self.logic.name().into(),
            },
            is_altered: self.is_altered,
            key: self.key,
        }
    }
}

impl Translation {
    /// The hazards that can bear on an outcome.
    fn hazards_for(&self, outcome: &Outcome) -> impl Iterator<Item = &Hazard> {
        let hazards = &self.obligations.hazards[..];
        let (hazards, part) = match *outcome {
            Outcome::Fails(site) | Outcome::Diverges(site) => {
                let start = hazards.partition_point(|hazard| hazard.site < site);
                (
                    &hazards[start..hazards.partition_point(|hazard| hazard.site <= site)],
                    None,
                )
            }
            Outcome::ClauseFails(index) => (hazards, Some(Part::Ensures(index))),
            Outcome::ClauseFalse(_)
            | Outcome::FactFalse(_)
            | Outcome::Finishes(_)
            | Outcome::Given(..) => (&hazards[..0], None),
            Outcome::Precondition(..)
            | Outcome::TooDeep
            | Outcome::ExceedsFrames(_)
            | Outcome::ExceedsLimit => (hazards, None),
        };
        hazards
            .iter()
            .filter(move |it| part.is_none_or(|part| part == part_of(&self.procedure, it.site)))
    }
}

fn part_of(procedure: &Procedure, site: SiteId) -> Part {
    procedure
        .sites
        .get(site as usize)
        .map_or(Part::Body, |site| site.part)
}

/// The failures of a hazard that are not among the known ones.
fn other_than(
    terms: &mut Terms,
    procedure: &Procedure,
    hazard: &Hazard,
    known: &[FailureSite],
    seen: &mut FxHashMap<(*const Obligations, Vec<Cause>), Term>,
) -> Term {
    let site = procedure
        .sites
        .get(hazard.site as usize)
        .map(|site| site.expr.0);
    let is_here = |it: &&FailureSite| it.function == procedure.symbol && Some(it.expr) == site;
    let causes: Vec<_> = known.iter().filter(is_here).map(|it| it.cause).collect();
    match &hazard.event {
        Event::Fails(cause) if causes.contains(cause) => terms.bool(false),
        Event::Within {
            reach,
            callee,
            inner,
        } if !known.is_empty() => {
            let key = (Rc::as_ptr(inner), causes);
            let any = seen.get(&key).copied().unwrap_or_else(|| {
                let is_known = |it: &&Hazard| {
                    matches!(it.event, Event::Fails(cause @ (Cause::Requires(_) | Cause::Invariant(_))) if key.1.contains(&cause))
                };
                let ways = inner.hazards.iter().filter(|it| !is_known(it));
                let ways: Vec<_> = ways.map(|it| other_than(terms, callee, it, known, seen)).collect();
                terms.any_of(ways)
            });
            seen.insert(key, any);
            terms.and(*reach, any)
        }
        event if event.is_failure() => hazard.when,
        _ => terms.bool(false),
    }
}

/// The part of a hazard that is due to one `requires` clause of a direct callee.
fn in_clause(terms: &mut Terms, hazard: &Hazard, wanted: &Symbol, clause: usize) -> Term {
    let Event::Within {
        reach,
        callee,
        inner,
    } = &hazard.event
    else {
        return terms.bool(false);
    };
    let is_wanted = callee.declaration == *wanted;
    let ways = inner.hazards.iter().filter_map(|it| match it.event {
        Event::Unseen if is_wanted || callee.is_invariant => Some(it.when),
        _ if callee.is_invariant => Some(in_clause(terms, it, wanted, clause)),
        _ => (is_wanted
            && it.event.is_failure()
            && part_of(callee, it.site) == Part::Requires(clause))
        .then_some(it.when),
    });
    let ways: Vec<_> = ways.collect();
    let any = terms.any_of(ways);
    terms.and(*reach, any)
}
