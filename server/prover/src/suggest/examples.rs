//! Inputs that are known to go wrong, inputs that are known not to, and a condition that tells them apart.

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::interp::{Observation, Stop};
use semaprax_lang::value::Value;
use semaprax_vcgen::{Goal, Run, RunOptions};

use super::Input;
use super::condition::{Atom, Condition};
use crate::budget::steps;
use crate::inputs::Slot;
use crate::runs::Runs;

const MOST_ATOMS: usize = 3;

pub struct Examples<'a> {
    pub program: &'a Program,
    pub id: FuncId,
    /// Safety, or termination for a run that is too deep.
    pub goal: Goal,
    pub slots: Vec<Slot>,
    pub good: Vec<Input>,
    pub bad: Vec<Input>,
    /// The comparisons with a difference that are still in the running.
    pub differences: Vec<Atom>,
    pub steps_left: u64,
}

impl Examples<'_> {
    /// Whether it learnt of an input that goes wrong.
    pub fn learn(&mut self, runs: &Runs<'_>) -> bool {
        let known = self.bad.len();
        for run in runs.found.values().chain(&runs.admitted) {
            let side = match self.judge(run) {
                Some(true) => &mut self.bad,
                Some(false) => &mut self.good,
                None => continue,
            };
            if !side.contains(&run.input().args) {
                side.push(run.input().args.clone());
            }
        }
        self.bad.len() > known
    }

    /// `None` if the input is not admitted, or its run was not seen to end.
    pub fn fails(&mut self, args: &[Value]) -> Option<bool> {
        let each = if self.goal == Goal::Safety {
            steps::SAMPLE
        } else {
            10 * steps::SAMPLE
        };
        let input = semaprax_vcgen::Input {
            args: args.to_vec(),
            host: Some(Default::default()),
        };
        let run = Run::new(
            self.program,
            self.id,
            input,
            RunOptions {
                steps: each.min(self.steps_left),
                ..RunOptions::default()
            },
        );
        self.steps_left = self.steps_left.saturating_sub(run.steps() + 1);
        self.judge(&run)
    }

    fn judge(&self, run: &Run) -> Option<bool> {
        let is_wrong = match self.goal {
            Goal::Safety => run.failure().is_some(),
            _ => matches!(run.stop(), Some(Stop::TooDeep { .. })),
        };
        (is_wrong || matches!(run.observation(), Some(Observation::Returned { .. })))
            .then_some(is_wrong)
    }

    /// Of a few simple conditions that exclude every known failure, the one that admits most.
    pub fn propose(&mut self) -> Option<Condition> {
        let atoms = self.telling_atoms();
        let proposals = (0..=atoms.len()).filter_map(|count| self.bounded(atoms[..count].to_vec()));
        let proposals: Vec<_> = proposals.collect();
        let admitted = |condition: &Condition| {
            self.good
                .iter()
                .filter(|input| condition.admits(&self.slots, input))
                .count()
        };
        proposals
            .into_iter()
            .min_by_key(|condition| (std::cmp::Reverse(admitted(condition)), condition.0.len()))
    }

    /// The comparisons that best tell failing inputs from the others, best first.
    fn telling_atoms(&self) -> Vec<Atom> {
        let (mut bad, mut atoms): (Vec<_>, _) = (self.bad.iter().collect(), Vec::new());
        while atoms.len() < MOST_ATOMS {
            let score = |atom: &Atom| {
                let excluded = |input: &Input| !atom.admits(&self.slots, input);
                let (hits, misses) = (
                    bad.iter().filter(|input| excluded(input)).count(),
                    self.good.iter().filter(|input| excluded(input)).count(),
                );
                (hits > 0).then(|| 1000 * hits / (1 + hits + 4 * misses) + hits)
            };
            let scored = Atom::relations(&self.slots, &self.bad)
                .into_iter()
                .chain(self.differences.iter().copied())
                .filter_map(|atom| Some((score(&atom)?, atom)));
            let Some((_, best)) = scored.min_by_key(|(score, _)| std::cmp::Reverse(*score)) else {
                break;
            };
            bad.retain(|input| best.admits(&self.slots, input));
            atoms.push(best);
        }
        atoms
    }
}
