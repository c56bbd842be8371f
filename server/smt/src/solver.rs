//! What is asked of a solver.

/// Blocks until the query is answered. Calls may come from several threads.
pub trait Solver: Sync {
    fn solve(&self, query: &Query<'_>) -> Result<Answer, SolverError>;

    /// Polled during long work that asks no query.
    fn is_cancelled(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Query<'a> {
    /// Declarations and assertions, with no `set-logic`, `push` or `check-sat`.
    pub assertions: &'a str,
    /// Integer or boolean terms whose values are wanted after `sat`.
    pub values: &'a [String],
    /// The budget, in Z3's resource units.
    pub rlimit: u64,
    /// Worth a first try in a warm process, from which only `unsat` is kept.
    pub expect_unsat: bool,
    pub engine: Engine,
}

/// Which part of Z3 answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Engine {
    #[default]
    Default,
    /// The older arithmetic solver. It proves polynomial identities sooner, and seldom finds a model.
    Simplex,
    /// The assertions are Horn clauses.
    Horn,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Unsat,
    /// One value for each of [`Query::values`], from a solver that was just reset. `true` is 1 and
    /// `false` 0; an integer too large for `i128` saturates.
    Sat(Vec<i128>),
    /// The text of definitions that satisfy Horn clauses.
    Solution(String),
    /// The budget ran out, or the solver gave up. It is given no clock, so load never causes this.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SolverError {
    #[error("{0}")]
    NotProvisioned(String),
    #[error("the solver ran past its time limit")]
    Timeout,
    #[error("the solver failed: {0}")]
    Failed(String),
    #[error("the request was cancelled")]
    Cancelled,
}
