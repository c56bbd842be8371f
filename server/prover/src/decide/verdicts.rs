//! From a finished search to its report. This is the one place where a goal becomes `proved`.

use super::ledger::Standing;
use super::{Search, reason};
use crate::Goal;
use crate::encode::Target;
use crate::inputs::{is_small, magnitude};
use crate::report::{CallVerdict, Counterexample, FunctionReport, Proof, Site, Verdict, Violation};

impl Search<'_> {
    pub fn report(&self) -> FunctionReport {
        let (program, id) = (self.subject.prover.program, self.subject.id);
        let sites = self.ledger.targets_of(Some(Goal::Safety));
        let findings = self
            .trials
            .found
            .iter()
            .filter(|(event, _)| event.leaf.is_some());
        let calls = self.ledger.standings.keys().filter_map(|&target| {
            let Target::Precondition(callee, clause) = target else {
                return None;
            };
            let verdict = self.verdict(&[target], Goal::Safety);
            Some(CallVerdict {
                callee: program.function(callee.id).symbol.clone(),
                clause,
                verdict,
            })
        });
        let mut findings: Vec<_> = findings
            .filter_map(|(_, input)| {
                Counterexample::of(program, id, Some(Goal::Safety), input).ok()
            })
            .collect();
        findings.sort_by(|a, b| a.place().cmp(&b.place()));
        let undecided =
            sites
                .iter()
                .filter_map(|&target| match (target, self.ledger.standings[&target]) {
                    (Target::Site(site), Standing::Open(_) | Standing::Abandoned(_))
                        if self.trials.hit(target).is_none() && self.met.sites.contains(&site) =>
                    {
                        Some(Site::new(program, id, site))
                    }
                    _ => None,
                });
        FunctionReport {
            postconditions: (0..self.subject.function().ensures.len())
                .map(|index| self.postcondition(index))
                .collect(),
            safety: self.verdict(&sites, Goal::Safety),
            total: self.is_total(),
            findings,
            findings_complete: sites.iter().all(|&site| self.is_settled(site)),
            undecided: undecided.collect(),
            calls: calls.collect(),
            suggestion: None,
            loops: self.loops.clone(),
            result_facts: self.subject.facts.iter().map(ToString::to_string).collect(),
            transient: self.oracle.is_transient(),
        }
    }

    /// The solver showed that no admitted input fails or breaks a clause, so callers may assume it.
    pub fn is_total(&self) -> bool {
        self.by_solver_alone(&self.ledger.targets_of(None))
    }

    pub fn by_solver_alone(&self, targets: &[Target]) -> bool {
        targets.iter().all(|&target| {
            self.is_ruled_out(target)
                && matches!(self.ledger.standings[&target], Standing::Settled(_))
        })
    }

    fn is_settled(&self, target: Target) -> bool {
        matches!(
            self.ledger.standings[&target],
            Standing::Settled(_) | Standing::Enumerated(_)
        )
    }

    pub fn is_ruled_out(&self, target: Target) -> bool {
        self.is_settled(target) && self.trials.hit(target).is_none()
    }

    pub fn postcondition(&self, index: usize) -> Verdict {
        let goal = Goal::Postcondition(index);
        if self.trials.hit(Target::ClauseFalse(index)).is_some() {
            return self.verdict(&[Target::ClauseFalse(index)], goal);
        }
        let mut verdict = self.verdict(&self.ledger.targets_of(Some(goal)), goal);
        if let Verdict::Refuted(counterexample) = &mut verdict
            && let Violation::Trapped {
                holds_on_return, ..
            } = &mut counterexample.violation
        {
            *holds_on_return = Some(
                self.is_ruled_out(Target::ClauseFalse(index))
                    && self.is_ruled_out(Target::ClauseFails(index)),
            );
        }
        verdict
    }

    pub fn verdict(&self, targets: &[Target], goal: Goal) -> Verdict {
        let inputs = targets
            .iter()
            .flat_map(|&target| self.trials.events(target))
            .map(|(_, input)| input);
        let rank = |input: &&Vec<_>| (!is_small(input), magnitude(input));
        if let Some(input) = inputs.min_by_key(rank) {
            return match Counterexample::of(
                self.subject.prover.program,
                self.subject.id,
                Some(goal),
                input,
            ) {
                Ok(counterexample) => Verdict::Refuted(Box::new(counterexample)),
                Err(why) => reason::unreplayed(&why),
            };
        }
        if let Some(&open) = targets.iter().find(|&&target| !self.is_settled(target)) {
            let pointed = targets
                .iter()
                .find(|&&target| !self.is_settled(target) && self.met.has_met(target));
            return self.why_open(pointed.copied().unwrap_or(open));
        }
        if let Some(refusal) = reason::generic_refusal(self.subject.function()) {
            return refusal;
        }
        // A caller that goes on to fail has still made its calls.
        let is_of_calls = matches!(targets, [Target::Precondition(..)]);
        if self.trials.hit(Target::Returns).is_none() && !(is_of_calls && self.trials.has_failed())
        {
            return self.why_no_return();
        }
        let enumerated = targets
            .iter()
            .find_map(|target| match self.ledger.standings[target] {
                Standing::Enumerated(inputs) => Some(Proof::Enumerated { inputs }),
                _ => None,
            });
        Verdict::Proved(enumerated.unwrap_or_else(|| self.oracle.proof()))
    }
}
