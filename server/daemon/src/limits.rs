//! Every limit of the transports, and the refusals. `docs/protocol.md` states them.

use std::time::Duration;

use semaprax_protocol::Error;

/// Room for both sides of a `compare`, each a source of the largest size, escaped.
pub const MESSAGE_BYTES: usize = 64 << 20;
pub const BATCH_LENGTH: usize = 1_024;
pub const CONNECTIONS: usize = 512;

/// Unanswered requests, of all connections together.
pub const QUEUED: usize = 16_384;
/// Unanswered requests of one connection. A large one counts once for each [`QUEUE_SLOT_BYTES`].
pub const QUEUED_PER_CONNECTION: usize = 4_096;
pub const QUEUE_SLOT_BYTES: usize = 64 << 10;
/// A connection whose queue is full is made to wait while the queue moves, and refused once it stands.
pub const QUEUE_PATIENCE: Duration = Duration::from_millis(500);

/// Each connection can always run one request. These bound the further ones.
pub const RUNNING: usize = 256;
pub const RUNNING_PER_CONNECTION: usize = 31;

/// A client that leaves this much unread is dropped.
pub const UNREAD_BYTES: usize = 256 << 20;

pub const REQUEST_TIME: Duration = Duration::from_secs(60 * 60);
pub const DRAIN_TIME: Duration = Duration::from_secs(30);

pub fn busy(limit: usize, what: &str) -> Error {
    Error::new(
        "SPX-R004",
        format!("the daemon is busy: it is at its limit of {limit} {what}"),
    )
}

pub fn too_large(what: &str) -> Error {
    Error::new("SPX-R005", format!("too large: the limit is {what}"))
}

pub fn forbidden(why: &str) -> Error {
    Error::new("SPX-R006", why)
}

pub fn shutting_down() -> Error {
    Error::new("SPX-R007", "the daemon is shutting down")
}

pub fn timed_out() -> Error {
    Error::new(
        "SPX-R008",
        format!(
            "the request ran past its limit of {} s",
            REQUEST_TIME.as_secs()
        ),
    )
}
