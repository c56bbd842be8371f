//! Internal: turns checked SEMAPRAX into goals and decides them.

mod report;
mod solver;

pub use report::*;
pub use solver::{Answer, Query, Solver, SolverError};
