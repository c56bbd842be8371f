//! Internal: provisions and supervises solver processes. It knows SMT-LIB and no SEMAPRAX.
//!
//! Every call here blocks its thread, and none needs a tokio runtime around it.

pub mod kernel;
pub mod locate;
mod pool;
pub mod process;
pub mod provision;

pub use locate::{Identity, NotProvisioned};
pub use pool::{Answer, ClientId, Config, Engine, Error, Pool, Query, Stats, script};
pub use tokio_util::sync::CancellationToken;
