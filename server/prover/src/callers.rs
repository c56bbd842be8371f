//! Conclusions that join the reports of several functions, and ask no solver.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::interp::Cause;
use semaprax_vcgen::{Method, declaration};

use crate::Prover;
use crate::report::{Counterexample, FunctionReport, Obstacle, Site, Unseen, Verdict, Violation};

impl Prover<'_> {
    /// Needs the reports of the function's callers. `open_world` says why some may be unseen.
    pub fn precondition(&self, id: FuncId, clause: usize, open_world: Option<&str>) -> Verdict {
        let function = self.program.function(id);
        let mut callers = self.graph.callers(id);
        // A law is never run.
        callers.retain(|&caller| self.program.function(caller).kind != FunctionKind::Law);
        callers.sort_by_key(|&caller| {
            (
                declaration(self.program, caller) != caller,
                &self.program.function(caller).symbol,
            )
        });
        let verdict_of = |caller| {
            let calls = &(self.reports)(caller)?.calls;
            calls
                .iter()
                .find(|call| call.callee == function.symbol && call.clause == clause)
                .map(|call| &call.verdict)
        };
        let verdicts: Vec<_> = callers.iter().map(|&caller| verdict_of(caller)).collect();
        let refutations = verdicts
            .iter()
            .flatten()
            .filter_map(|verdict| match verdict {
                Verdict::Refuted(counterexample) => Some(counterexample),
                _ => None,
            });
        if let Some(counterexample) = refutations.min_by_key(|counterexample| !counterexample.small)
        {
            return Verdict::Refuted(counterexample.clone());
        }
        let unseen = if let Some(why) = open_world {
            Some(Unseen::Because(why.into()))
        } else if function.escapes {
            Some(Unseen::Escapes)
        } else if callers
            .iter()
            .all(|&caller| self.graph.unit_of(caller) == self.graph.unit_of(id))
        {
            Some(Unseen::NoCaller)
        } else {
            verdicts.contains(&None).then_some(Unseen::UncheckedCaller)
        };
        // A caller that never returns spoils nothing, but cannot alone make the proof say something.
        let strength = |verdict: &&&Verdict| match verdict {
            Verdict::Inconclusive(open) if matches!(open.obstacle, Obstacle::Vacuous { .. }) => 3,
            Verdict::Proved(proof) if matches!(proof.method(), Method::Smt { .. }) => 2,
            Verdict::Proved(_) => 1,
            _ => 0,
        };
        match (unseen, verdicts.iter().flatten().min_by_key(strength)) {
            (None, Some(&weakest)) => weakest.clone(),
            (unseen, _) => Verdict::open(
                None,
                Obstacle::OpenWorld(unseen.unwrap_or(Unseen::NoCaller)),
            ),
        }
    }
}

/// Which failures a run from an entry point can meet.
pub struct Reachability<'a> {
    prover: Prover<'a>,
    reached: BTreeMap<(Site, Option<Cause>), &'a Counterexample>,
    /// Within reach of an entry point whose failures are not all known.
    doubtful: FxHashSet<FuncId>,
    /// Within reach of one that is not proved to end.
    may_hang: FxHashSet<FuncId>,
}

#[derive(Clone, Copy, Debug)]
pub enum Reach<'a> {
    /// By this input of an entry point.
    Reached(&'a Counterexample),
    Never,
    Unknown,
}

impl<'a> Reachability<'a> {
    /// Needs the reports of the entries.
    pub fn new(prover: &Prover<'a>, entries: &[FuncId]) -> Self {
        let program = prover.program;
        let mut entries = entries.to_vec();
        entries.sort_by_key(|&entry| &program.function(entry).symbol);
        let mut reached = BTreeMap::new();
        for finding in entries
            .iter()
            .filter_map(|&entry| (prover.reports)(entry))
            .flat_map(|report| {
                let endless = report
                    .termination
                    .iter()
                    .filter_map(|verdict| match verdict {
                        Verdict::Refuted(found) => Some(&**found),
                        _ => None,
                    });
                report.findings.iter().chain(endless)
            })
        {
            if let Some(leaf) = leaf(prover, finding) {
                reached.entry(leaf).or_insert(finding);
            }
        }
        let within_reach = |is_known: fn(&FunctionReport) -> bool| {
            let mut roots: Vec<_> = entries
                .iter()
                .copied()
                .filter(|&entry| !(prover.reports)(entry).is_some_and(is_known))
                .collect();
            if prover
                .graph
                .reachable(&roots)
                .iter()
                .any(|&id| program.function(id).gap.is_some())
            {
                roots.extend(
                    program
                        .function_ids()
                        .filter(|&id| program.function(id).escapes),
                );
            }
            prover
                .graph
                .reachable(&roots)
                .into_iter()
                .map(|id| declaration(program, id))
                .collect()
        };
        Self {
            prover: *prover,
            reached,
            doubtful: within_reach(|report| report.findings_complete),
            may_hang: within_reach(|report| {
                report.lemma.is_some() && report.termination.as_ref().is_none_or(Verdict::is_proved)
            }),
        }
    }

    /// Whether a run from an entry point fails at the same operation in the same way, or never leaves the same loop.
    pub fn of(&self, finding: &Counterexample) -> Reach<'a> {
        let Some(leaf) = leaf(&self.prover, finding) else {
            return Reach::Unknown;
        };
        let doubtful = if leaf.1.is_some() {
            &self.doubtful
        } else {
            &self.may_hang
        };
        match (
            self.reached.get(&leaf),
            self.prover.graph.find(&leaf.0.function),
        ) {
            (Some(counterexample), _) => Reach::Reached(counterexample),
            (None, Some(function)) if !doubtful.contains(&function) => Reach::Never,
            _ => Reach::Unknown,
        }
    }
}

/// The operation at fault. For a false `requires` clause that is the call, and in an instance it is the template's.
fn leaf(prover: &Prover<'_>, finding: &Counterexample) -> Option<(Site, Option<Cause>)> {
    let (trace, cause) = match &finding.violation {
        Violation::Trapped { trace, cause, .. } => (trace, Some(*cause)),
        Violation::Diverges { trace, .. } | Violation::TooDeep { trace } => (trace, None),
        Violation::Ensures { .. } => return None,
    };
    let site = trace.iter().nth_back(usize::from(matches!(
        cause,
        Some(Cause::Requires(_) | Cause::Invariant(_))
    )))?;
    let function = declaration(prover.program, prover.graph.find(&site.function)?);
    Some((
        Site {
            function: prover.program.function(function).symbol.clone(),
            expr: site.expr,
        },
        cause,
    ))
}
