//! The interpreter.

mod outcome;

pub use outcome::{Cause, Failure, Observation, Stop};
