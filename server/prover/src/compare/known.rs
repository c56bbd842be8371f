//! What was already found out about one version alone.

use semaprax_lang::hir::FuncId;
use semaprax_lang::value::Value;

use crate::{Call, FunctionReport, Prover, Verdict, Violation, inputs};

/// So many of its counterexamples are tried on the other version.
const MOST_FAULTS: usize = 12;

#[derive(Default)]
pub struct Known {
    pub never_fails: bool,
    /// Every run ends, within the limit on frames.
    pub ends: bool,
    /// No run ends for want of memory.
    pub within_limits: bool,
    /// For each `ensures` clause, whether it holds of every run that returns.
    pub clauses: Vec<bool>,
    /// Inputs on which it fails, hangs or makes a clause false.
    pub faults: Vec<Vec<Value>>,
}

impl Known {
    pub fn of(prover: &Prover<'_>, id: FuncId) -> Self {
        let Some(report) = (prover.reports)(id) else {
            let clauses = vec![false; prover.program.function(id).ensures.len()];
            return Self {
                clauses,
                ..Self::default()
            };
        };
        let verdicts = report.termination.iter().chain(&report.postconditions);
        let refutations = verdicts.filter_map(|verdict| match verdict {
            Verdict::Refuted(found) => Some(&**found),
            _ => None,
        });
        let faults = refutations.chain(&report.findings).filter_map(|found| {
            let call = Call {
                args: found.args.clone(),
                world: found.world.clone(),
            };
            Some(inputs::parse(prover.program, id, &call).ok()?.args)
        });
        let always_ends = prover.graph.unit(id).traits.always_ends();
        Self {
            never_fails: report.safety.is_proved(),
            ends: report
                .termination
                .as_ref()
                .map_or(always_ends, Verdict::is_proved),
            within_limits: report
                .lemma
                .as_ref()
                .is_some_and(|it| it.summary().within_limits),
            clauses: clauses_that_hold(report),
            faults: faults.take(MOST_FAULTS).collect(),
        }
    }

    /// Its body returns on every input that it admits.
    pub fn always_returns(&self) -> bool {
        self.never_fails && self.ends && self.within_limits
    }

    pub fn keeps_its_clauses(&self) -> bool {
        self.clauses.iter().all(|&holds| holds)
    }
}

pub fn clauses_that_hold(report: &FunctionReport) -> Vec<bool> {
    let holds = |verdict: &Verdict| match verdict {
        Verdict::Proved(_) => true,
        Verdict::Refuted(found) => matches!(
            found.violation,
            Violation::Trapped {
                holds_on_return: Some(true),
                ..
            }
        ),
        Verdict::Inconclusive(open) => open.holds_on_return,
    };
    report.postconditions.iter().map(holds).collect()
}
