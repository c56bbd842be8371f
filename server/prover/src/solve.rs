//! Puts outcomes of one translation to the solver, and runs each example that it gives.

use semaprax_smt::Term;
use semaprax_vcgen::{FailureSite, Input, Model, Obligation, Outcome, Vc};

use crate::budget::{self, inputs, steps};
use crate::inputs::{ModelReader, SMALL, is_small, small_formula};
use crate::runs::{Ending, Purpose};
use crate::solver::{Answer, Stakes};
use crate::task::{Aim, Doubt, Task};

/// One translation may not use up the function's whole budget.
const MOST_UNANSWERED: u32 = 6;
/// A larger batch that goes unanswered is split into parts first.
const MOST_ALONE: usize = 8;
/// So many side conditions are asked about at once.
const MOST_CONDITIONS: usize = 150;

/// What came of looking for an input.
pub enum Found {
    Nothing,
    /// The model, and how its run ended.
    Input(Model, Ending),
    Unknown,
}

impl<'a> Task<'a> {
    /// Rules out what it can of the outcomes that `aim` still needs. The side conditions are discharged.
    pub fn solve_open(&mut self, member: usize, vc: &mut Vc, aim: Aim) {
        let mut batch = self.members[member].wanted(aim);
        if aim == Aim::Correctness {
            self.settle_trivial(member, vc, &mut batch);
        }
        let (mut batches, mut unanswered) = (vec![batch], 0);
        let mut is_first = true;
        while let Some(mut batch) = batches.pop() {
            if !std::mem::take(&mut is_first) {
                let wanted = self.members[member].wanted(aim);
                batch.retain(|it| wanted.binary_search(it).is_ok() || self.is_trivial(vc, it));
                if batch.is_empty() {
                    continue;
                }
            }
            let stakes = if batch.len() == 1 && unanswered < MOST_UNANSWERED {
                Stakes::High
            } else {
                Stakes::Low
            };
            match self.try_outcomes(member, vc, &batch, stakes) {
                Some(stuck) => batches.extend(
                    (!stuck.is_empty())
                        .then(|| batch.into_iter().filter(|it| !stuck.contains(it)).collect()),
                ),
                None => {
                    unanswered += 1;
                    let (trivial, hard): (Vec<_>, Vec<_>) =
                        batch.into_iter().partition(|it| self.is_trivial(vc, it));
                    let doubts = hard.iter().map(|it| (it.clone(), Doubt::Unanswered));
                    self.members[member].doubts.extend(doubts);
                    if !self.solver.is_spent()
                        && (hard.len() > 1 || !trivial.is_empty() && !hard.is_empty())
                    {
                        // Each is easier alone, and a clause is worth more than one operation.
                        let size = if hard.len() > MOST_ALONE {
                            hard.len().div_ceil(budget::PARTS_OF_A_BATCH)
                        } else {
                            1
                        };
                        batches.extend(hard.chunks(size).map(<[_]>::to_vec));
                        batches.push(trivial);
                    }
                }
            }
        }
        self.keep(member, vc);
    }

    pub fn validate_side_conditions(&mut self, vc: &mut Vc) -> bool {
        let all = vc.side_conditions();
        let mut shows = |batch: &[Obligation], stakes| {
            matches!(self.solver.discharge(vc, batch, &[], stakes), Answer::Unsat)
        };
        let mut batches: Vec<_> = all
            .chunks(
                all.len()
                    .div_ceil(budget::MOST_BATCHES)
                    .max(MOST_CONDITIONS),
            )
            .collect();
        while let Some(batch) = batches.pop() {
            let stakes = if batch.len() == 1 {
                Stakes::High
            } else {
                Stakes::Least
            };
            if !shows(batch, stakes) {
                if batch.len() == 1 {
                    return false;
                }
                batches.extend(batch.chunks(batch.len().div_ceil(budget::PARTS_OF_A_BATCH)));
            }
        }
        true
    }
    /// Adds what costs nothing to rule out, though no verdict may be waiting for it.
    fn settle_trivial(&mut self, member: usize, vc: &mut Vc, batch: &mut Vec<Outcome>) {
        let member = &self.members[member];
        let all = member
            .goals
            .iter()
            .flat_map(|goal| goal.outcomes(&member.procedure))
            .chain([Outcome::ExceedsLimit]);
        let mut free: Vec<_> = all
            .filter(|it| !member.settled.contains(it) && batch.binary_search(it).is_err())
            .collect();
        free.sort_unstable();
        free.dedup();
        free.retain(|it| self.is_trivial(vc, it));
        batch.extend(free);
    }

    fn is_trivial(&self, vc: &mut Vc, outcome: &Outcome) -> bool {
        let formula = vc.formula(&Obligation::Outcome(outcome.clone()));
        vc.terms.is_false(formula)
    }

    /// Gives the outcomes that the solver's example has, or none if they are all ruled out. `None` if there was no answer.
    pub fn try_outcomes(
        &mut self,
        member: usize,
        vc: &mut Vc,
        batch: &[Outcome],
        stakes: Stakes,
    ) -> Option<Vec<Outcome>> {
        let obligations: Vec<_> = batch.iter().cloned().map(Obligation::Outcome).collect();
        let formulas: Vec<_> = obligations.iter().map(|it| vc.formula(it)).collect();
        let mut question = vc.question(&obligations, &[]);
        let reader = self.reader(member, vc, question.formula());
        question.want(&vc.terms, &[reader.wanted(), formulas.clone()].concat());
        let model = match self.solver.answer(vc, &question, true, stakes) {
            Answer::Unsat => return Some(Vec::new()),
            Answer::Sat(model) => model,
            Answer::Unknown => return None,
        };
        let mut ending = self.run_model(member, reader.read(&vc.terms, &model));
        self.members[member].runs.sample(inputs::ALL);
        let hit: Vec<_> = batch
            .iter()
            .zip(&formulas)
            .filter(|(_, formula)| model.holds(**formula))
            .collect();
        let is_spurious =
            |this: &Self, outcome: &Outcome| this.members[member].runs.hit(outcome).is_none();
        let is_new = hit.iter().any(|(outcome, _)| {
            self.members[member]
                .doubts
                .get(outcome)
                .is_none_or(|it| *it == Doubt::Unanswered)
        });
        let mut is_late = hit
            .iter()
            .any(|(outcome, _)| self.members[member].doubts.get(outcome) == Some(&Doubt::TooFar));
        if matches!(ending, Ending::OutOfSteps | Ending::TooLarge)
            && (is_new || is_late)
            && hit.iter().all(|it| is_spurious(self, it.0))
        {
            let any = vc.terms.any_of(hit.iter().map(|it| *it.1));
            match self.find_small(member, vc, any) {
                Found::Input(_, other) => ending = other,
                Found::Nothing | Found::Unknown => {}
            }
            is_late = true;
        }
        for &(outcome, _) in &hit {
            let doubt = match ending {
                _ if self.members[member].is_at_gap(self.ir, outcome) => Doubt::Unchecked,
                Ending::OutOfSteps | Ending::TooLarge if is_late => Doubt::TooFar,
                _ => Doubt::Spurious,
            };
            self.members[member].doubts.insert(outcome.clone(), doubt);
        }
        Some(hit.into_iter().map(|it| it.0.clone()).collect())
            .filter(|hit: &Vec<_>| !hit.is_empty())
    }

    /// Runs an input of which the formula holds.
    pub fn find(&mut self, member: usize, vc: &mut Vc, formula: Term, wanted: &[Term]) -> Found {
        self.find_with(Stakes::Low, member, vc, formula, wanted)
    }

    pub fn find_with(
        &mut self,
        stakes: Stakes,
        member: usize,
        vc: &mut Vc,
        formula: Term,
        wanted: &[Term],
    ) -> Found {
        let mut question = vc.search(formula, &[]);
        let reader = self.reader(member, vc, question.formula());
        question.want(&vc.terms, &[&reader.wanted(), wanted].concat());
        match self.solver.answer(vc, &question, false, stakes) {
            Answer::Unsat => Found::Nothing,
            Answer::Sat(model) => {
                let ending = self.run_model(member, reader.read(&vc.terms, &model));
                Found::Input(model, ending)
            }
            Answer::Unknown => Found::Unknown,
        }
    }

    pub fn find_small(&mut self, member: usize, vc: &mut Vc, formula: Term) -> Found {
        let small = small_formula(vc, SMALL);
        let formula = vc.terms.and(small, formula);
        if vc.terms.is_false(formula) {
            Found::Nothing
        } else {
            self.find(member, vc, formula, &[])
        }
    }

    pub fn reader(&self, member: usize, vc: &Vc, formula: Term) -> ModelReader<'a> {
        let program = self.prover.program;
        ModelReader::new(
            program,
            program
                .function(self.members[member].id)
                .params()
                .iter()
                .map(|it| it.ty),
            vc,
            formula,
        )
    }

    /// How the first input's run ended.
    fn run_model(&mut self, member: usize, inputs: Vec<Input>) -> Ending {
        let runs = &mut self.members[member].runs;
        let endings: Vec<_> = inputs
            .into_iter()
            .map(|input| runs.run(input, steps::MODEL * self.effort, Purpose::Model))
            .collect();
        endings.first().copied().unwrap_or(Ending::OutOfSteps)
    }

    /// The failures at an outcome that are already shown, or shown by a small input.
    pub fn known_failures(
        &self,
        member: usize,
        outcome: &Outcome,
        only_small: bool,
    ) -> Option<Vec<FailureSite>> {
        let runs = &self.members[member].runs;
        let events = runs
            .events(outcome)
            .filter(|(_, run)| !only_small || is_small(&run.input().args));
        let known: Vec<_> = events.filter_map(|(event, _)| event.site.clone()).collect();
        (known.len() < budget::MOST_FAILURES_OF_A_CALL && runs.found.len() < budget::MOST_FINDINGS)
            .then_some(known)
    }
}
