//! Internal: searches for proofs and counterexamples. Nothing here is trusted: a goal is `proved` only
//! by `semaprax_vcgen`, from a plan that this crate guesses, and `refuted` only by a run.

mod budget;
mod callers;
mod calls;
mod candidates;
mod certificate;
pub mod compare;
mod hardness;
mod hints;
mod infer;
mod inputs;
mod replay;
mod report;
mod runs;
mod solve;
mod solver;
mod strategy;
mod suggest;
mod task;
mod verdicts;

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::value::Value;
use semaprax_vcgen::ir::Ir;
use semaprax_vcgen::{Lemma, Lemmas};

pub use callers::{Reach, Reachability};
pub use certificate::{Certified, NotCertifiable, Rebuilt, in_basic_subset, rebuild};
pub use replay::replay;
pub use report::*;
pub use semaprax_smt::{Answer, Engine, Query, Solver, SolverError};
pub use semaprax_vcgen::{BadHints, CallGraph, Goal, Method, Proof, Unit};

use crate::task::Task;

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
    /// Only whether every goal is proved matters, and nothing calls the function.
    pub proof_only: bool,
    /// How many times the default budget each function gets, from 1 to 100.
    pub effort: u32,
    /// How many steps and terms one translation may take.
    pub size_limit: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl Default for Options {
    fn default() -> Self {
        Self {
            rlimit: 1_500_000,
            enumerate: true,
            suggest: true,
            proof_only: false,
            effort: 1,
            size_limit: budget::TRANSLATION_SIZE,
        }
    }
}

impl Prover<'_> {
    /// One report for each of the unit's functions. Those of its callees must be there.
    pub fn prove_unit(&self, unit: usize) -> Result<Vec<FunctionReport>, Cancelled> {
        Ok(self.search(&Ir::new(self.program, self.graph), unit)?.0)
    }

    /// Proves the function's unit again, and tells how it went. The attempts ask their queries in order.
    pub fn explain(&self, id: FuncId) -> Result<Explanation, Cancelled> {
        let ir = Ir::new(self.program, self.graph);
        let (mut reports, mut attempts) = self.search(&ir, self.graph.unit_of(id))?;
        let position = self
            .graph
            .unit(id)
            .functions
            .iter()
            .position(|&it| it == id)
            .unwrap_or(0);
        let attempts = attempts.drain(..).map(|(attempt, decided)| Attempt {
            decided: decided
                .into_iter()
                .filter(|it| it.0 == id)
                .map(|it| it.1)
                .collect(),
            ..attempt
        });
        Ok(Explanation {
            attempts: attempts.collect(),
            report: reports.swap_remove(position),
            ir: hints::listing(&ir, &ir.of(id)),
        })
    }

    /// Distinct inputs that are worth running, the smallest first. `requires` may refuse some.
    pub fn sample_inputs(&self, id: FuncId) -> Vec<Vec<Value>> {
        let mut sampler = inputs::Sampler::new(&Ir::new(self.program, self.graph), id);
        let mut samples: Vec<_> = (0..256).map_while(|_| Some(sampler.draw()?.args)).collect();
        samples.sort_by_key(|input| inputs::magnitude(input));
        samples.dedup();
        samples
    }

    fn search(
        &self,
        ir: &Ir<'_>,
        unit: usize,
    ) -> Result<(Vec<FunctionReport>, Vec<task::Turn>), Cancelled> {
        let functions = &self.graph.units()[unit].functions;
        let reports = |id| (self.reports)(id);
        let mut task = Task::new(self.with_reports(&reports), ir, functions, None);
        strategy::run(&mut task, strategy::SCHEDULE);
        let mut reports = task.reports(functions);
        if self.options.suggest {
            suggest::add_to(&mut task, functions, &mut reports);
        }
        if self.solver.is_cancelled() || task.solver.trouble == Some(SolverError::Cancelled) {
            return Err(Cancelled);
        }
        reports
            .iter_mut()
            .for_each(|report| report.transient = task.solver.is_transient());
        Ok((reports, task.turns))
    }

    /// Lets it be paired with what lives less long.
    fn with_reports<'b>(&'b self, reports: Reports<'b>) -> Prover<'b> {
        Prover {
            program: self.program,
            graph: self.graph,
            solver: self.solver,
            options: self.options,
            reports,
        }
    }

    fn report(&self, function: &str) -> Option<&FunctionReport> {
        (self.reports)(self.graph.find(function)?)
    }
}

impl Lemmas for Prover<'_> {
    fn of(&self, function: &str) -> Option<&Lemma> {
        self.report(function)?.lemma.as_ref()
    }
}
