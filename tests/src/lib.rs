//! Internal: drives the real binaries, for the end-to-end tests and the benchmark.
//!
//! Everything here panics on failure, as a test should.

pub mod attestation;
mod connection;
mod daemon;
pub mod documents;
mod fakes;
pub mod lsp;
pub mod programs;
mod prover;
mod random;
pub mod report;
mod sandbox;
pub mod shapes;
pub mod shop;
pub mod soak;
pub mod tools;
mod wasm;

use std::time::{Duration, Instant};

pub use connection::{Connection, RpcError};
pub use daemon::{Daemon, children_of, cpu_time, is_running, memory_kib};
pub use fakes::FakeSolver;
pub use prover::{PooledSolver, prove};
pub use random::Random;
pub use sandbox::{Run, Sandbox};
pub use wasm::WasmModule;

/// How long a test waits before it calls something hung. It is no measure of speed.
pub const PATIENCE: Duration = Duration::from_secs(300);

/// Polls until `condition` holds.
#[track_caller]
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
