//! What the interpreter sees of one function. Every counterexample and every returning input comes from here.

mod counterexample;
mod event;
mod trials;

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::interp::{Host, Machine, Observation};
use semaprax_lang::value::Value;

pub use counterexample::replay;
pub use event::{Event, Parts};
pub use trials::{Trial, Trials};

use crate::inputs::keeps_invariants;

/// The budgets of one run, in the interpreter's steps.
pub mod steps {
    pub const SAMPLE: u64 = 3_000;
    pub const MODEL: u64 = 150_000;
    pub const LONG: u64 = 4_000_000;
    /// For the one returning input that every proof needs, and to replay what was recorded.
    pub const LONGEST: u64 = 40_000_000;
}

/// A machine with no arguments, nothing on standard input, and output that goes nowhere.
pub fn machine(program: &Program, steps: u64) -> Machine<'_> {
    let mut machine = Machine::new(program, steps);
    machine.host = Some(Host::default());
    machine
}

/// `None` if the input breaks a record invariant, and so is no value of its type.
pub fn observe(
    program: &Program,
    machine: &mut Machine<'_>,
    function: FuncId,
    input: &[Value],
) -> Option<Observation> {
    for (param, value) in program.function(function).params().iter().zip(input) {
        match keeps_invariants(program, machine, param.ty, value) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(stop) => return Some(Observation::Stopped(stop)),
        }
    }
    Some(machine.observe(function, input))
}
