use std::sync::OnceLock;

use semaprax_lang::hir::Program;
use semaprax_prover::{
    Answer, CallGraph, FunctionReport, Options, Prover, Query, Solver, SolverError,
};
use semaprax_solver::{self as pool, CancellationToken, Pool};

/// The prover's [`Solver`] over a pool of real Z3, for tests that need no daemon.
pub struct PooledSolver {
    pub pool: Pool,
}

impl Default for PooledSolver {
    fn default() -> Self {
        let z3 = Some(crate::tools::z3().to_owned());
        Self {
            pool: Pool::new(pool::Config {
                z3,
                timeout: crate::PATIENCE,
                ..Default::default()
            }),
        }
    }
}

impl Solver for PooledSolver {
    fn solve(&self, query: &Query<'_>) -> Result<Answer, SolverError> {
        // Real Z3 fails only on a malformed query, which must not pass for "inconclusive".
        let answer = self.pool.solve(0, &CancellationToken::new(), query);
        Ok(answer.unwrap_or_else(|error| panic!("{error}\n{}", query.assertions)))
    }
}

/// The report of every function, by its index.
pub fn prove(program: &Program, options: &Options, solver: &dyn Solver) -> Vec<FunctionReport> {
    let graph = CallGraph::new(program);
    let reports: Vec<_> = program.functions.iter().map(|_| OnceLock::new()).collect();
    let work = || {
        let prover = Prover {
            program,
            graph: &graph,
            solver,
            options,
            reports: &|id| reports[id.index()].get(),
        };
        for (index, unit) in graph.units().iter().enumerate() {
            for (id, report) in unit.functions.iter().zip(prover.prove_unit(index).unwrap()) {
                reports[id.index()].set(report).unwrap();
            }
        }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .stack_size(256 << 20)
            .spawn_scoped(scope, work);
        thread
            .unwrap()
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
    reports
        .into_iter()
        .map(|report| report.into_inner().unwrap())
        .collect()
}
