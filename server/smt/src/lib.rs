//! Internal: terms over unbounded integers and booleans. It knows no SEMAPRAX.
//!
//! All of it is trusted: a rewrite keeps a term's value, and a lemma is true of every value.

mod arithmetic;
mod binder;
mod float;
mod float_lemmas;
mod instances;
mod lean;
mod lemmas;
mod logic;
mod polynomial;
mod products;
mod range;
mod smtlib;
mod solver;
mod term;

pub use binder::Captured;
pub use float::{Rounded, Width};
pub use lean::lean_theorem;
pub use range::Range;
pub use smtlib::{Logic, Script};
pub use solver::{Answer, Engine, Query, Solver, SolverError};
pub use term::{Binder, Linear, Node, Sort, SymbolId, Term, Terms, Variable};
