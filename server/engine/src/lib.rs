//! Internal: joins the front end, the prover, the solver and the documents. It knows no transport.
//!
//! [`Engine`] has one blocking method for each RPC method. Every request reads its files again, and
//! everything that is kept is keyed by content, so nothing ever needs invalidating.

mod analysis;
mod attest;
mod audit;
mod cache;
mod certificate;
mod codes;
mod compare;
mod context;
mod engine;
mod execution;
mod explain;
mod faults;
mod files;
mod gate;
mod goals;
mod key;
mod manifest;
mod obligations;
mod policy;
mod project;
mod proving;
mod schedule;
mod signing;
mod wording;

pub use analysis::Analysis;
pub use context::{Context, Observer};
pub use engine::{Config, Engine};
pub use files::{File, place};
pub use signing::keys::{generate_hmac_key, generate_lamport_keys};

/// The stack that a thread needs to call an [`Engine`]. Pages that stay untouched cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// Recorded in documents. It changes only when some script or Wasm bytes would.
const COMPILER_VERSION: &str = "0.2.0";
const EARLIER_VERSIONS: &[&str] = &["0.1.0"];
