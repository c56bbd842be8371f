//! Puts the open targets of one translation to the solver, and replays each model that it gives.

use semaprax_lang::hir::{ExprKind, Ty};

use super::ledger::{Obstacle, Standing};
use super::{Attempt, Search};
use crate::encode::{Sym, Target};
use crate::inputs::{Input, ModelReader, is_small, small_formula};
use crate::oracle::{Expect, Reply};
use crate::replay::{Trial, steps};
use crate::subject::Translation;
use crate::term::Term;

/// A call can fail in as many ways as the program is large.
const MOST_LEAVES: usize = 8;
const MOST_FINDINGS: usize = 200;
/// One translation may not use up the function's whole budget.
const MOST_UNKNOWNS: u32 = 3;
pub const ALL_SAMPLES: u32 = 96;

/// One pass over some targets.
struct Hunt<'t> {
    translation: &'t mut Translation,
    unknowns: Vec<(Ty, Sym)>,
    /// The attempt, if the translation's debts are paid. Without that it can find, but not rule out.
    attempt: Option<usize>,
    /// A bound on the inputs, when only small ones are sought.
    small: Option<Term>,
    unknowns_left: u32,
}

impl Search<'_> {
    /// The targets that may yet be ruled out, or hit in a new way.
    pub(super) fn live(&self) -> Vec<Target> {
        let open = self
            .ledger
            .standings
            .iter()
            .filter(|(_, standing)| matches!(standing, Standing::Open(_)));
        let has_failed = self.trials.has_failed();
        open.map(|(&target, _)| target)
            .filter(|&target| {
                self.is_wanted(target, false) && !(has_failed && target == Target::Returns)
            })
            .collect()
    }

    fn is_wanted(&self, target: Target, small: bool) -> bool {
        match target {
            Target::Site(_) => {
                self.trials.leaves(target, small).len() < MOST_LEAVES
                    && self.trials.found.len() < MOST_FINDINGS
            }
            _ => self
                .trials
                .hit(target)
                .is_none_or(|input| small && !is_small(input) && target != Target::Returns),
        }
    }

    /// `paid` says that the translation's debts were shown to be impossible. Gives its attempt.
    pub(super) fn sweep(&mut self, translation: &mut Translation, paid: bool) -> Option<usize> {
        let attempt = paid.then_some(self.attempts.len());
        if paid {
            self.attempts.push(Attempt {
                plan: translation.plan.clone(),
                lemmas: translation.encoding.notes.lemmas.clone(),
            });
        }
        let unknowns = self.subject.unknowns(translation);
        let mut hunt = Hunt {
            translation,
            unknowns,
            attempt,
            small: None,
            unknowns_left: MOST_UNKNOWNS,
        };
        self.hunt(&mut hunt, self.live());

        let large = self
            .trials
            .found
            .iter()
            .filter(|(_, input)| !is_small(input))
            .map(|(event, _)| event.target);
        let mut targets: Vec<_> = large
            .chain(self.live())
            .filter(|target| !self.ledger.nothing_small.contains(target))
            .collect();
        targets.sort_unstable();
        targets.dedup();
        if targets.iter().any(|&target| self.is_wanted(target, true)) {
            let small = small_formula(
                self.subject.prover.program,
                &mut hunt.translation.store.terms,
                &hunt.unknowns,
            );
            if hunt.translation.store.terms.as_bool(small).is_none() {
                (hunt.small, hunt.unknowns_left) = (Some(small), 1);
                self.hunt(&mut hunt, targets);
            }
        }
        attempt
    }

    fn hunt(&mut self, hunt: &mut Hunt<'_>, targets: Vec<Target>) {
        let program = self.subject.prover.program;
        let mut batches = vec![targets];
        let mut expect = Expect::Never;
        while let Some(mut batch) = batches.pop() {
            batch.retain(|&target| self.is_wanted(target, hunt.small.is_some()));
            let Translation {
                store, encoding, ..
            } = &mut *hunt.translation;
            let formulas = batch.iter().map(|&target| {
                encoding.formula(
                    program,
                    &mut store.terms,
                    target,
                    &self.trials.leaves(target, hunt.small.is_some()),
                )
            });
            let formulas: Vec<_> = formulas.collect();
            let any = store.terms.any_of(formulas.iter().copied());
            if batch.is_empty() || hunt.unknowns_left == 0 && !store.terms.is_false(any) {
                continue;
            }
            let formula = store.terms.all_of(hunt.small.into_iter().chain([any]));
            let reader = ModelReader::new(program, store, &hunt.unknowns, formula);
            let wanted = [reader.wanted(), formulas.clone()].concat();
            let each = batch.iter().copied().zip(formulas);
            match self.oracle.ask(&store.terms, formula, &wanted, expect) {
                Reply::Never => batch
                    .into_iter()
                    .for_each(|target| self.rule_out(hunt.attempt, hunt.small.is_some(), target)),
                Reply::Model(model) => {
                    let hit: Vec<_> = each
                        .filter(|(_, formula)| model.holds(*formula))
                        .map(|(target, _)| target)
                        .collect();
                    let stuck = self.try_model(
                        [reader.read(&model), reader.read_repeating(&model)],
                        &hit,
                        hunt.attempt.is_some(),
                        hunt.small.is_some(),
                    );
                    batch.retain(|target| !stuck.contains(target));
                    if self.is_only_listing() {
                        self.oracle.economise();
                    }
                    if !hit.is_empty() {
                        batches.push(batch);
                    }
                }
                Reply::Unknown => {
                    hunt.unknowns_left = hunt.unknowns_left.saturating_sub(1);
                    let (trivial, hard): (Vec<_>, Vec<_>) =
                        each.partition(|(_, formula)| store.terms.is_false(*formula));
                    // The easier targets are the earlier ones, and each is easier alone.
                    if hard.len() > 1 && !self.oracle.is_spent() {
                        batches.extend(hard.into_iter().rev().map(|(target, _)| vec![target]));
                    }
                    if !self.oracle.is_spent() {
                        batches.push(trivial.into_iter().map(|(target, _)| target).collect());
                    }
                    expect = Expect::Model;
                }
            }
        }
    }

    fn rule_out(&mut self, attempt: Option<usize>, only_small: bool, target: Target) {
        match attempt {
            Some(_) if only_small => drop(self.ledger.nothing_small.insert(target)),
            Some(attempt) => drop(
                self.ledger
                    .standings
                    .insert(target, Standing::Settled(attempt)),
            ),
            None => {}
        }
    }

    /// Gives the targets that the model claims to hit, and of which nothing new was learnt.
    fn try_model(
        &mut self,
        [input, variant]: [Option<Input>; 2],
        hit: &[Target],
        covers_all_runs: bool,
        only_small: bool,
    ) -> Vec<Target> {
        let knowledge = |this: &Self, target| {
            this.trials
                .events(target)
                .filter(|(_, input)| !only_small || is_small(input))
                .count()
        };
        let before: Vec<_> = hit.iter().map(|&target| knowledge(self, target)).collect();
        let trial = input.map_or(Trial::OutOfSteps, |input| {
            self.trials.run(input, steps::MODEL)
        });
        if let Some(variant) = variant {
            self.trials.run(variant, steps::MODEL);
        }
        self.trials.sample(ALL_SAMPLES);
        let stuck: Vec<_> = hit
            .iter()
            .zip(before)
            .filter(|(target, before)| knowledge(self, **target) == *before)
            .map(|(&target, _)| target)
            .collect();
        let (function, graph) = (self.subject.function(), self.subject.prover.graph);
        let calls_unchecked_code = |target| match target {
            Target::Site(site) => {
                matches!(function.expr(site).kind, ExprKind::Call(callee, _) if graph.unit(callee).gap.is_some())
            }
            _ => false,
        };
        for target in stuck.iter().filter(|_| covers_all_runs) {
            if let Some(standing @ Standing::Open(_)) = self.ledger.standings.get_mut(target) {
                *standing = match trial {
                    Trial::Finished => Standing::Open(Obstacle::Spurious),
                    Trial::OutOfSteps | Trial::TooDeep => Standing::Open(Obstacle::TooFar),
                    Trial::Blocked if calls_unchecked_code(*target) => {
                        Standing::Abandoned(Obstacle::Unknown)
                    }
                    Trial::Blocked => Standing::Open(Obstacle::Unknown),
                };
            }
        }
        stuck
    }
}
