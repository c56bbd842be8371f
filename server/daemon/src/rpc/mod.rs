//! JSON-RPC 2.0 over any byte stream. Stdio, sockets and LSP all ride this one loop.

mod connection;
mod message;
mod outbox;
mod requests;
mod stack;

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use jsonrpsee::types::ErrorObjectOwned;
use serde_json::value::RawValue;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use self::connection::Connection;
pub use self::message::unprompted;
pub use self::outbox::Outbox;
pub use self::stack::{Stack, stack};

/// What a protocol built on JSON-RPC adds to the daemon's own methods. It sees the messages of its
/// connection in order, must not block, and is dropped when the connection ends.
pub trait Dialect: Send {
    /// None leaves the request to the daemon's own methods.
    fn request(
        &mut self,
        _method: &str,
        _params: Option<&RawValue>,
        _caller: &Caller,
    ) -> Option<BoxFuture<'static, Outcome>> {
        None
    }

    /// `Break` ends the connection, once its requests are answered. `Continue(false)` leaves the
    /// notification to the daemon's own methods.
    fn notification(
        &mut self,
        _method: &str,
        _params: Option<&RawValue>,
    ) -> ControlFlow<ExitCode, bool> {
        ControlFlow::Continue(false)
    }

    /// The client's answer to [`Outbox::request`].
    fn response(&mut self, _id: &RawValue, _succeeded: bool) {}
}

/// The daemon's own methods, and nothing else.
pub struct Plain;

impl Dialect for Plain {}

pub type Outcome = Result<Box<RawValue>, ErrorObjectOwned>;

/// Who sent one request.
#[derive(Clone)]
pub struct Caller {
    pub peer: Arc<Peer>,
    /// Null for a notification.
    pub id: serde_json::Value,
    /// Fires once the answer is no longer wanted, or has been given.
    pub cancel: CancellationToken,
}

/// The other end of one connection.
pub struct Peer {
    pub id: u64,
    pub is_owner: bool,
    pub outbox: Outbox,
    pub own_lane: Arc<Semaphore>,
    pub further_lanes: Arc<Semaphore>,
    pub status_lane: Semaphore,
}

#[derive(Clone, Default)]
pub struct Lifecycle {
    /// Take no more requests, and end once those in hand are answered.
    pub draining: CancellationToken,
    /// Cancel those too.
    pub aborting: CancellationToken,
}
