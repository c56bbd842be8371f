//! The rungs of the ladder that unroll loops and recursion.

use std::collections::BTreeSet;

use super::Search;
use super::ladder::Rung;
use super::ledger::{Obstacle, Standing};
use crate::infer::{Ambition, Tier, infer, is_seen_to_overrun};
use crate::oracle::{Expect, Oracle, Reply};
use crate::plan::{DEEPEST, Plan};
use crate::subject::Translation;

const SHALLOW: u32 = 3;
/// Enough for the decimal digits of any number, and for its bits.
const DEEP: [u32; 2] = [21, 66];
const MOST_MIXED_LOOPS: usize = 4;

/// What an unrolling is for. One that is too shallow for a proof can still find a failure.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Proof,
    Failures,
    Either,
}

impl Search<'_> {
    pub(super) fn unroll_a_little(&mut self, rungs: &[Rung]) {
        self.unroll(rungs, SHALLOW, Aim::Either);
    }

    /// Whether some depth was shown to be enough for every loop and recursion.
    pub(super) fn unroll_to_the_end(&mut self, rungs: &[Rung]) -> bool {
        let numbers = self.trials.sampler.vocabulary.numbers.iter();
        let counted = numbers
            .filter_map(|&count| u32::try_from(count + 1).ok())
            .filter(|count| (DEEP[1] + 1..=DEEPEST).contains(count));
        let mut depths = DEEP
            .into_iter()
            .chain(counted.max())
            .take(if self.is_only_listing() {
                1
            } else {
                usize::MAX
            });
        depths.any(|passes| self.unroll(rungs, passes, Aim::Proof))
    }

    pub(super) fn unroll_for_failures(&mut self, rungs: &[Rung]) {
        let is_dear = rungs[0].is_nonlinear || self.is_only_listing();
        for passes in DEEP.into_iter().take(if is_dear { 1 } else { DEEP.len() }) {
            if !self.is_out_of_reach() {
                self.unroll(rungs, passes, Aim::Failures);
            }
        }
    }

    /// Only huge inputs can hit what is left, and their runs are too long for unrolling to follow.
    fn is_out_of_reach(&self) -> bool {
        self.live().iter().all(|target| {
            self.ledger.standings[target] == Standing::Open(Obstacle::TooFar)
                && self.ledger.nothing_small.contains(target)
        })
    }

    /// Unrolls every loop and recursion, and says whether that covered every run.
    fn unroll(&mut self, rungs: &[Rung], passes: u32, aim: Aim) -> bool {
        // An induction is by contract, so it has only its loops to unroll.
        if self.is_inductive() && rungs.iter().all(|rung| rung.plan.invariants.is_empty()) {
            return false;
        }
        let plans = [Plan::by_body(), rungs[0].plan.clone()].map(|plan| Plan {
            unroll_recursion: !self.is_inductive(),
            ..plan.unrolled(passes)
        });
        let count = if rungs[0].abstracted_call && aim != Aim::Failures {
            2
        } else {
            1
        };
        for (index, plan) in plans.into_iter().take(count).enumerate() {
            if !self.is_worth_more() {
                break;
            }
            let may_suffice =
                aim != Aim::Failures && !is_seen_to_overrun(&self.subject, &self.trials, &plan);
            let finds_failures = aim != Aim::Proof && index == 0;
            if (may_suffice || finds_failures)
                && let Ok(mut translation) = self.subject.translate(&plan, None)
            {
                let paid =
                    may_suffice && pays_debts(&mut self.oracle, &mut translation) == Some(true);
                if paid || finds_failures {
                    self.sweep(&mut translation, paid);
                }
                if paid {
                    return index == 0;
                }
            }
        }
        false
    }

    /// A bounded loop beside an unbounded one: the first is unrolled, and the rest keep invariants.
    pub(super) fn unroll_one_of(&mut self, plan: &Plan) {
        let names: BTreeSet<_> = plan.invariants.keys().collect();
        for name in names
            .iter()
            .filter(|_| (2..=MOST_MIXED_LOOPS).contains(&names.len()))
        {
            for passes in DEEP {
                let mut mixed = Plan {
                    unroll: Some(passes),
                    ..plan.clone()
                };
                mixed.invariants.remove(*name);
                mixed
                    .invariants
                    .values_mut()
                    .for_each(|invariants| invariants.written.clear());
                let ambition = Ambition {
                    loops: None,
                    facts: false,
                };
                if !self.is_worth_more() || self.trials.has_failed() {
                    return;
                }
                let Ok(Some(mut bounded)) = infer(
                    &self.subject,
                    &mut self.oracle,
                    &self.trials,
                    &mixed,
                    ambition,
                ) else {
                    break;
                };
                if pays_debts(&mut self.oracle, &mut bounded.translation) == Some(true) {
                    self.sweep(&mut bounded.translation, true);
                    let ambition = Ambition {
                        loops: Some(Tier::Rich),
                        facts: false,
                    };
                    if self.is_worth_more()
                        && let Ok(Some(mut richer)) = infer(
                            &self.subject,
                            &mut self.oracle,
                            &self.trials,
                            &bounded.translation.plan,
                            ambition,
                        )
                        && pays_debts(&mut self.oracle, &mut richer.translation) == Some(true)
                    {
                        self.sweep(&mut richer.translation, true);
                    }
                    break;
                }
            }
        }
    }
}

/// `None` if the solver cannot tell.
fn pays_debts(oracle: &mut Oracle<'_>, translation: &mut Translation) -> Option<bool> {
    let terms = &mut translation.store.terms;
    let debt = translation.encoding.effects.any_debt(terms);
    match oracle.ask(terms, debt, &[], Expect::Model) {
        Reply::Never => Some(true),
        Reply::Model(_) => Some(false),
        Reply::Unknown => None,
    }
}
