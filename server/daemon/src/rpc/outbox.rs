//! The messages that wait to be written to one client. Sending never blocks.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use futures_util::SinkExt;
use semaprax_protocol::framing::Codec;
use serde::Serialize;
use tokio::io::AsyncWrite;
use tokio::sync::mpsc;
use tokio_util::codec::FramedWrite;
use tokio_util::sync::CancellationToken;

use crate::limits;

/// May be used from any thread. What is sent after the connection has ended is dropped.
#[derive(Clone)]
pub struct Outbox {
    /// None ends the stream.
    sender: mpsc::UnboundedSender<Option<Vec<u8>>>,
    backlog: Arc<Backlog>,
}

pub(super) struct Delivery {
    receiver: mpsc::UnboundedReceiver<Option<Vec<u8>>>,
    backlog: Arc<Backlog>,
}

#[derive(Default)]
struct Backlog {
    bytes: AtomicUsize,
    overflowed: CancellationToken,
}

#[derive(Serialize)]
struct Call<'a, P> {
    jsonrpc: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u64>,
    method: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<P>,
}

impl Outbox {
    pub(super) fn new() -> (Self, Delivery) {
        let (sender, receiver) = mpsc::unbounded_channel();
        let backlog = Arc::<Backlog>::default();
        (
            Self {
                sender,
                backlog: backlog.clone(),
            },
            Delivery { receiver, backlog },
        )
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.send(&Call {
            jsonrpc: "2.0",
            id: None,
            method,
            params: Some(params),
        });
    }

    /// The answer goes to [`super::Dialect::response`].
    pub fn request(&self, id: u64, method: &str, params: Option<impl Serialize>) {
        self.send(&Call {
            jsonrpc: "2.0",
            id: Some(id),
            method,
            params,
        });
    }

    pub(super) fn send(&self, message: &impl Serialize) {
        match serde_json::to_vec(message) {
            Ok(bytes)
                if self.backlog.bytes.fetch_add(bytes.len(), Relaxed) > limits::UNREAD_BYTES =>
            {
                self.backlog.overflowed.cancel()
            }
            Ok(bytes) => drop(self.sender.send(Some(bytes))),
            Err(error) => tracing::error!("a message has no JSON form: {error}"),
        }
    }

    pub(super) fn close(&self) {
        self.sender.send(None).ok();
    }
}

impl Delivery {
    /// Ends when the outbox is closed and written, or the client is gone or too far behind.
    pub(super) async fn run(
        mut self,
        writer: impl AsyncWrite + Unpin,
        codec: Codec,
    ) -> io::Result<()> {
        let mut sink = FramedWrite::new(writer, codec);
        let writing = async {
            while let Some(Some(message)) = self.receiver.recv().await {
                let length = message.len();
                sink.feed(message).await?;
                if self.receiver.is_empty() {
                    SinkExt::<Vec<u8>>::flush(&mut sink).await?;
                    super::connection::release_if_large(sink.write_buffer_mut(), length);
                }
                self.backlog.bytes.fetch_sub(length, Relaxed);
            }
            SinkExt::<Vec<u8>>::flush(&mut sink).await
        };
        let written = self.backlog.overflowed.run_until_cancelled(writing).await;
        written.unwrap_or_else(|| Err(io::Error::other("the client does not read its replies")))
    }
}
