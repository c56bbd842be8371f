//! Internal: the trusted core. It alone can make a [`Proof`].
//!
//! A search hands it a [`Plan`], which it does not trust: every plan gives a sound translation, with
//! side conditions that must be discharged before anything follows. It holds no heuristics, and at
//! a limit it refuses.

mod builtins;
mod check;
mod exec;
mod graph;
pub mod ir;
mod lower;
mod plan;
pub mod product;

pub use check::*;
pub use exec::{
    Moment, Point, Probes, Received, Refusal, Request, SideCondition, Surroundings, SymValue,
    Visit, admitted_ranges,
};
pub use graph::{CallGraph, Unit, declaration};
pub use plan::*;
