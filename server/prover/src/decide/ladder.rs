//! The order in which ways of proving are tried, from the cheapest to the dearest.

use semaprax_lang::hir::FunctionKind;

use super::ledger::Standing;
use super::sweep::ALL_SAMPLES;
use super::{Attempt, Search};
use crate::encode::{LIGHT, Target, Untranslatable};
use crate::infer::{Ambition, Inference, Tier, concise, infer};
use crate::oracle::{Budget, Oracle};
use crate::plan::{DEEPEST, Plan};
use crate::report::{LoopFacts, RejectedInvariant, Site};
use crate::solver::SolverError;
use crate::subject::Translation;

const FIRST_SAMPLES: u32 = 6;

/// A plan that proved its invariants, and what its translation met.
#[derive(Clone)]
pub struct Rung {
    pub plan: Plan,
    pub abstracted_call: bool,
    pub is_nonlinear: bool,
}

impl Search<'_> {
    pub fn climb(&mut self) {
        let unit = self.subject.prover.graph.unit(self.subject.id);
        self.trials.sample(FIRST_SAMPLES);
        if !unit.straight || self.trials.hit(Target::Returns).is_none() {
            self.trials.sample(ALL_SAMPLES);
        }
        self.by_solver();
        if !self.live().is_empty() {
            self.trials.sample(ALL_SAMPLES);
            self.trials.persevere();
        }
        // After a time-out, what enumeration found would depend on the wall clock.
        let solver_gave_up = matches!(
            self.oracle.trouble,
            None | Some(SolverError::NotProvisioned(_))
        );
        if self.subject.prover.options.enumerate
            && solver_gave_up
            && !self.is_inductive()
            && !self.unsettled().is_empty()
        {
            self.enumerate();
        }
        if self.live().contains(&Target::Returns) && solver_gave_up {
            self.trials.insist_on_return();
        }
        self.trials.polish();
    }

    /// Climbs for some of the targets only.
    pub fn climb_for(&mut self, is_wanted: impl Fn(Target) -> bool) {
        self.ledger
            .standings
            .retain(|&target, _| target == Target::Returns || is_wanted(target));
        self.climb();
    }

    fn by_solver(&mut self) {
        let unit = self.subject.prover.graph.unit(self.subject.id);
        if self.is_inductive() && self.has_counterexample() {
            return;
        }
        let by_contract = [DEEPEST, 6, 2, 0].map(|body_depth| Plan {
            body_depth,
            ..Plan::by_contract()
        });
        let mut rungs = Vec::from_iter(self.first_that_fits(&by_contract));
        if self.is_inductive() && self.subject.hypothesis.len() == 1 && self.is_worth_more() {
            let strengthened = rungs
                .first()
                .and_then(|rung| self.strengthen_induction(&rung.plan));
            rungs = strengthened.map_or(rungs, |rung| vec![rung]);
        }
        if rungs.first().is_some_and(|rung| rung.abstracted_call) && self.is_worth_more() {
            let by_body = [DEEPEST, 4, 2, 1].map(|contract_depth| Plan {
                contract_depth,
                ..Plan::by_body()
            });
            rungs.extend(self.first_that_fits(&by_body));
        }
        if unit.straight || rungs.is_empty() {
            return;
        }
        self.unroll_a_little(&rungs);
        if self.is_worth_more() {
            self.trials.persevere();
        }
        // Unrolled products are the dearest queries of all; otherwise unrolling beats many guesses.
        let is_nonlinear = rungs[0].is_nonlinear;
        let mut is_bounded = !is_nonlinear && self.unroll_to_the_end(&rungs);
        self.guess_more(&mut rungs, Tier::Rich);
        if !self.is_only_listing() {
            self.guess_more(&mut rungs, Tier::Nonlinear);
        }
        is_bounded |= is_nonlinear && self.unroll_to_the_end(&rungs);
        if !is_bounded {
            self.unroll_one_of(&rungs[rungs.len() - 1].plan);
            self.unroll_for_failures(&rungs);
        }
    }

    /// Every goal is decided, and all that is left is to list more ways to fail.
    pub(super) fn is_only_listing(&self) -> bool {
        self.trials.has_failed()
            && self
                .live()
                .iter()
                .all(|target| matches!(target, Target::Site(_) | Target::Returns))
    }

    pub(super) fn is_inductive(&self) -> bool {
        self.subject.hypothesis.contains(&self.subject.id)
    }

    fn has_counterexample(&self) -> bool {
        self.trials
            .found
            .keys()
            .any(|event| event.target != Target::Returns)
    }

    pub(super) fn is_worth_more(&mut self) -> bool {
        !(self.oracle.is_spent()
            || self.live().is_empty()
            || self.is_inductive() && self.has_counterexample())
    }

    /// The live targets, and those that were given up.
    pub(super) fn unsettled(&self) -> Vec<Target> {
        let abandoned = self
            .ledger
            .standings
            .iter()
            .filter(|(_, standing)| matches!(standing, Standing::Abandoned(_)));
        abandoned
            .map(|(&target, _)| target)
            .chain(self.live())
            .collect()
    }

    fn first_that_fits(&mut self, plans: &[Plan]) -> Option<Rung> {
        for plan in plans {
            for loops in [Some(Tier::Plain), None] {
                match infer(
                    &self.subject,
                    &mut self.oracle,
                    &self.trials,
                    plan,
                    Ambition {
                        loops,
                        facts: false,
                    },
                ) {
                    Ok(Some(inference)) => return Some(self.exploit(inference)),
                    Ok(None) if self.oracle.is_spent() => return None,
                    Ok(None) => {}
                    Err(why) => {
                        let is_final = why != Untranslatable::TooLarge;
                        self.met.refusal = Some(why);
                        if is_final {
                            return None;
                        }
                        break;
                    }
                }
            }
        }
        None
    }

    fn guess_more(&mut self, rungs: &mut [Rung], tier: Tier) {
        for rung in rungs
            .iter_mut()
            .filter(|rung| !rung.plan.invariants.is_empty())
        {
            let ambition = Ambition {
                loops: Some(tier),
                facts: false,
            };
            if self.is_worth_more()
                && let Ok(Some(inference)) = infer(
                    &self.subject,
                    &mut self.oracle,
                    &self.trials,
                    &rung.plan,
                    ambition,
                )
                && inference.translation.plan != rung.plan
            {
                *rung = self.exploit(inference);
            }
        }
    }

    fn strengthen_induction(&mut self, plan: &Plan) -> Option<Rung> {
        let ambition = Ambition {
            loops: Some(Tier::Plain),
            facts: true,
        };
        let inference = infer(
            &self.subject,
            &mut self.oracle,
            &self.trials,
            plan,
            ambition,
        )
        .ok()??;
        self.subject.facts.clone_from(&inference.facts);
        self.ledger
            .standings
            .insert(Target::FactFalse, Standing::Settled(self.attempts.len()));
        Some(self.exploit(inference))
    }

    fn exploit(&mut self, mut inference: Inference) -> Rung {
        self.note_loops(&inference);
        self.met.note(&inference.translation);
        self.sweep(&mut inference.translation, true);
        let Translation {
            plan,
            encoding,
            store,
        } = inference.translation;
        Rung {
            plan,
            abstracted_call: encoding.notes.abstracted_call,
            is_nonlinear: store.terms.has_nonlinear(),
        }
    }

    fn enumerate(&mut self) {
        if let Some(inputs) = self.trials.enumerate(self.subject.prover.solver) {
            let unsettled = self
                .ledger
                .standings
                .values_mut()
                .filter(|standing| !matches!(standing, Standing::Settled(_)));
            unsettled.for_each(|standing| *standing = Standing::Enumerated(inputs));
        }
    }

    /// Callers take a large or looping function by its contract, so they are given more to go on.
    pub(super) fn describe_result(&mut self) {
        let unit = self.subject.prover.graph.unit(self.subject.id);
        let is_large = !unit.straight || unit.weight > LIGHT;
        if !is_large
            || unit.recursive
            || self.subject.function().kind == FunctionKind::Law
            || !self.is_total()
        {
            return;
        }
        let mut plans = self.attempts.iter().map(|attempt| &attempt.plan);
        let Some(plan) = plans.rfind(|plan| plan.unroll.is_none()).cloned() else {
            return;
        };
        let prover = self.subject.prover;
        let mut oracle = Oracle::new(prover.solver, prover.options.rlimit, Budget::EXTRA);
        oracle.economise();
        self.trials.sample(ALL_SAMPLES);
        let inference = infer(
            &self.subject,
            &mut oracle,
            &self.trials,
            &plan,
            Ambition {
                loops: None,
                facts: true,
            },
        );
        if let Ok(Some(Inference {
            translation, facts, ..
        })) = inference
            && !facts.is_empty()
        {
            self.subject.facts = facts;
            self.ledger
                .standings
                .insert(Target::FactFalse, Standing::Settled(self.attempts.len()));
            self.attempts.push(Attempt {
                plan: translation.plan,
                lemmas: translation.encoding.notes.lemmas,
            });
        }
        self.oracle.trouble = self.oracle.trouble.take().or(oracle.trouble);
    }

    /// Keeps what is known of the function's own loops, in place of what was known before.
    fn note_loops(&mut self, inference: &Inference) {
        let Translation { plan, encoding, .. } = &inference.translation;
        let site = |expr| Site::new(self.subject.prover.program, self.subject.id, expr);
        for visit in
            encoding.notes.visits.iter().filter(|visit| {
                visit.function == self.subject.id && !visit.name.starts_with("call")
            })
        {
            let Some((expr, invariants)) = visit.site.zip(plan.invariants.get(&visit.name)) else {
                continue;
            };
            let rejected = inference
                .rejected
                .iter()
                .filter(|(name, ..)| *name == visit.name);
            self.loops.retain(|known| known.site != site(expr));
            self.loops.push(LoopFacts {
                site: site(expr),
                inferred: concise(&invariants.inferred)
                    .iter()
                    .map(ToString::to_string)
                    .collect(),
                rejected: rejected
                    .map(|&(_, line, on_entry)| RejectedInvariant {
                        site: site(line),
                        on_entry,
                    })
                    .collect(),
            });
        }
        self.loops.sort_by_key(|facts| facts.site.expr);
    }
}
