//! Internal: turns checked SEMAPRAX into goals and decides them.
//!
//! A goal is `proved` when the solver rules out each of its targets in a sound translation
//! (`encode`), and `refuted` when the interpreter shows an input (`replay`). All else only guesses.

mod callers;
mod certificate;
mod compare;
mod decide;
mod encode;
mod graph;
mod hint;
mod infer;
mod inputs;
mod limits;
mod oracle;
mod plan;
mod replay;
mod report;
mod solver;
mod subject;
mod suggest;
mod term;

use semaprax_lang::hir::{FuncId, Program};

pub use callers::{Reach, Reachability};
pub use certificate::{BadHints, Certified, NotCertifiable, Rebuilt, in_basic_subset, rebuild};
pub use compare::{Change, ChangeKind, Compared, Witness, compare, same_signature};
pub use graph::{CallGraph, Unit};
pub use replay::replay;
pub use report::*;
pub use solver::{Answer, Query, Solver, SolverError};

#[derive(Clone, Copy)]
pub struct Prover<'a> {
    pub program: &'a Program,
    pub graph: &'a CallGraph,
    pub solver: &'a dyn Solver,
    pub options: &'a Options,
    /// The reports of the units that are already proved.
    pub reports: Reports<'a>,
}

pub type Reports<'a> = &'a (dyn Fn(FuncId) -> Option<&'a FunctionReport> + Sync);

#[derive(Clone, Debug)]
pub struct Options {
    /// The budget of one query, in the solver's resource units.
    pub rlimit: u64,
    /// Let sampled inputs refute, and try every input where the solver gives up and few are admitted.
    /// Off, each verdict rests on the solver, so that a fault in the translation cannot hide.
    pub enumerate: bool,
    /// Look for a `requires` clause that removes a function's failures.
    pub suggest: bool,
    /// How many times the default budget each function gets, from 1 to 100.
    pub effort: u32,
}

/// A relational law is the first postcondition of its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    Postcondition(usize),
    Safety,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl Default for Options {
    fn default() -> Self {
        Self {
            rlimit: 1_500_000,
            enumerate: true,
            suggest: true,
            effort: 1,
        }
    }
}

impl Prover<'_> {
    /// One report for each of the unit's functions. Those of its callees must be there.
    pub fn prove_unit(&self, unit: usize) -> Result<Vec<FunctionReport>, Cancelled> {
        let mut reports = Vec::new();
        for mut search in decide::search_unit(*self, unit)? {
            let mut report = search.report();
            if self.options.suggest && !report.findings.is_empty() {
                report.suggestion = suggest::suggest(&mut search);
                search.ensure_live()?;
                report.transient = search.oracle.is_transient();
            }
            reports.push((search.subject.id, report));
        }
        let functions = &self.graph.units()[unit].functions;
        reports.extend(
            functions
                .iter()
                .filter_map(|&id| Some((id, decide::unchecked_report(self.program, id)?))),
        );
        reports.sort_by_key(|&(id, _)| &self.program.function(id).symbol);
        Ok(reports.into_iter().map(|(_, report)| report).collect())
    }

    /// Distinct inputs that are worth running, the smallest first. `requires` may refuse some.
    pub fn sample_inputs(&self, id: FuncId) -> Vec<Vec<semaprax_lang::value::Value>> {
        let mut sampler = inputs::Sampler::new(self.program, id);
        let mut samples: Vec<_> = (0..256).map_while(|_| sampler.draw()).collect();
        samples.sort_by_key(|input| inputs::magnitude(input));
        samples.dedup();
        samples
    }

    /// The facts about a callee's result, if it is known never to fail.
    fn lemma(&self, callee: FuncId) -> Option<Vec<hint::Hint>> {
        let report = (self.reports)(callee).filter(|report| report.total)?;
        Some(
            report
                .result_facts
                .iter()
                .filter_map(|fact| fact.parse().ok())
                .collect(),
        )
    }
}
