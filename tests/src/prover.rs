use semaprax_prover::{Answer, Query, Solver, SolverError};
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
        let Query {
            assertions,
            values,
            rlimit,
            expect_unsat,
        } = *query;
        let query = pool::Query {
            assertions,
            values,
            rlimit,
            expect_unsat,
        };
        match self.pool.solve(0, &CancellationToken::new(), &query) {
            Ok(pool::Answer::Unsat) => Ok(Answer::Unsat),
            Ok(pool::Answer::Sat(values)) => Ok(Answer::Sat(values)),
            Ok(pool::Answer::Unknown) => Ok(Answer::Unknown),
            // Real Z3 fails only on a malformed query, which must not pass for "inconclusive".
            Err(error) => panic!("{error}\n{assertions}"),
        }
    }
}
