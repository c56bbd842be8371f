//! Conclusions that join the reports of several functions, and ask no solver.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::interp::Cause;

use crate::Prover;
use crate::graph::declaration;
use crate::report::{Counterexample, Proof, Reason, Site, Verdict};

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
        let unseen = if function.escapes {
            Some("it is used as a value, named by id, or within reach of code that is not checked")
        } else if callers
            .iter()
            .all(|&caller| self.graph.unit_of(caller) == self.graph.unit_of(id))
        {
            Some("nothing here calls it")
        } else {
            verdicts
                .contains(&None)
                .then_some("code that is not checked calls it")
        };
        if let Some(why) = open_world.or(unseen) {
            let detail = format!("{why}, so the clause keeps its run-time check");
            return Verdict::Inconclusive {
                reason: Reason::OpenWorld,
                detail,
            };
        }
        // A caller that never returns spoils nothing, but cannot alone make the proof say something.
        let strength = |verdict: &&&Verdict| match verdict {
            Verdict::Inconclusive {
                reason: Reason::Vacuous,
                ..
            } => 3,
            Verdict::Proved(Proof::Smt { .. }) => 2,
            Verdict::Proved(Proof::Enumerated { .. }) => 1,
            _ => 0,
        };
        let weakest = verdicts.iter().flatten().min_by_key(strength);
        weakest.map_or_else(
            || Verdict::Inconclusive {
                reason: Reason::OpenWorld,
                detail: "nothing here calls it".into(),
            },
            |&verdict| verdict.clone(),
        )
    }
}

/// Which failures a run from an entry point can meet.
pub struct Reachability<'a> {
    prover: Prover<'a>,
    reached: BTreeMap<(Site, Cause), &'a Counterexample>,
    /// Within reach of an entry point whose failures are not all known.
    doubtful: FxHashSet<FuncId>,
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
            .flat_map(|report| &report.findings)
        {
            if let Some(leaf) = leaf(prover, finding) {
                reached.entry(leaf).or_insert(finding);
            }
        }
        entries.retain(|&entry| {
            !(prover.reports)(entry).is_some_and(|report| report.findings_complete)
        });
        let mut doubtful = prover.graph.reachable(&entries);
        if doubtful
            .iter()
            .any(|&id| program.function(id).gap.is_some())
        {
            entries.extend(
                program
                    .function_ids()
                    .filter(|&id| program.function(id).escapes),
            );
            doubtful = prover.graph.reachable(&entries);
        }
        Self {
            prover: *prover,
            reached,
            doubtful: doubtful
                .into_iter()
                .map(|id| declaration(program, id))
                .collect(),
        }
    }

    /// Whether a run from an entry point fails at the same operation, in the same way.
    pub fn of(&self, finding: &Counterexample) -> Reach<'a> {
        let Some(leaf) = leaf(&self.prover, finding) else {
            return Reach::Unknown;
        };
        match (
            self.reached.get(&leaf),
            self.prover.graph.find(&leaf.0.function),
        ) {
            (Some(counterexample), _) => Reach::Reached(counterexample),
            (None, Some(function)) if !self.doubtful.contains(&function) => Reach::Never,
            _ => Reach::Unknown,
        }
    }
}

/// The operation at fault. For a false `requires` clause that is the call, and in an instance it is the template's.
fn leaf(prover: &Prover<'_>, finding: &Counterexample) -> Option<(Site, Cause)> {
    let (trace, cause) = finding.place()?;
    let site = trace.iter().nth_back(usize::from(matches!(
        cause,
        Cause::Requires(_) | Cause::Invariant(_)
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
