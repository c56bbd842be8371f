//! The line framing, as a jsonrpsee transport.

use std::io;

use futures_util::{SinkExt, StreamExt};
use jsonrpsee::core::client::{ReceivedMessage, TransportReceiverT, TransportSenderT};
use jsonrpsee::types::ErrorObjectOwned;
use semaprax_protocol::framing::{Codec, Frame, Framing};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::codec::{FramedRead, FramedWrite};

const MAX_ANSWER_BYTES: usize = 1 << 30;

/// Longer messages are not looked at twice.
const MAX_REFUSAL_BYTES: usize = 1024;

pub(crate) struct Sender<W>(FramedWrite<W, Codec>);
pub(crate) struct Receiver<R>(FramedRead<R, Codec>);

pub(crate) fn over<R: AsyncRead, W: AsyncWrite>(reader: R, writer: W) -> (Sender<W>, Receiver<R>) {
    let codec = Codec::new(Framing::Lines, MAX_ANSWER_BYTES);
    (
        Sender(FramedWrite::new(writer, codec.clone())),
        Receiver(FramedRead::new(reader, codec)),
    )
}

impl<W: AsyncWrite + Send + Unpin + 'static> TransportSenderT for Sender<W> {
    type Error = io::Error;

    async fn send(&mut self, message: String) -> io::Result<()> {
        match self.0.send(message).await {
            // The receiver finds out too, and may find the daemon's reason for hanging up.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        }
    }
}

impl<R: AsyncRead + Send + Unpin + 'static> TransportReceiverT for Receiver<R> {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        match self.0.next().await.transpose()? {
            Some(Frame::Message(message)) => match refusal(&message) {
                Some(error) => Err(io::Error::other(error.message())),
                None => Ok(ReceivedMessage::Bytes(message.into())),
            },
            Some(Frame::TooLarge) => Err(io::Error::other("its answer is over 1 GiB")),
            None => Err(io::Error::other("it closed the connection")),
        }
    }
}

/// An error that belongs to no request, whose message jsonrpsee would lose.
fn refusal(message: &[u8]) -> Option<ErrorObjectOwned> {
    #[derive(serde::Deserialize)]
    struct Refusal {
        #[serde(rename = "id")]
        _null: (),
        error: ErrorObjectOwned,
    }
    let short = Some(message).filter(|message| message.len() <= MAX_REFUSAL_BYTES)?;
    serde_json::from_slice::<Refusal>(short)
        .ok()
        .map(|refusal| refusal.error)
}
