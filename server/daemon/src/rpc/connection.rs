//! One connection, from its first byte to its last.

use std::io;
use std::os::fd::BorrowedFd;
use std::process::ExitCode;
use std::time::Duration;

use futures_util::StreamExt;
use rustix::event::{PollFd, PollFlags, Timespec};
use semaprax_protocol::framing::{Codec, Frame, Framing};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_util::bytes::BytesMut;
use tokio_util::codec::FramedRead;

use super::message::Incoming;
use super::requests::Requests;
use super::{Dialect, Lifecycle, Outbox, Stack};
use crate::limits;

pub struct Connection {
    pub stack: Stack,
    pub lifecycle: Lifecycle,
    pub framing: Framing,
    pub is_owner: bool,
}

const HANG_UP_POLL: Duration = Duration::from_millis(50);
/// For writing the replies of the requests that an abort has cancelled.
const LAST_WORDS: Duration = Duration::from_secs(1);

impl Connection {
    /// Whatever is still running when this returns is cancelled. `output` is what `writer` writes to.
    pub async fn serve<D: Dialect>(
        self,
        (reader, writer): (impl AsyncRead + Unpin, impl AsyncWrite + Unpin),
        output: BorrowedFd<'_>,
        dialect: impl FnOnce(Outbox) -> D,
    ) -> io::Result<ExitCode> {
        let Self {
            stack,
            lifecycle,
            framing,
            is_owner,
        } = self;
        let codec = Codec::new(framing, limits::MESSAGE_BYTES);
        let cancel = lifecycle.aborting.child_token();
        let _cancel_on_exit = cancel.clone().drop_guard();
        let (outbox, delivery) = Outbox::new();
        let mut requests = Requests::new(
            dialect(outbox.clone()),
            stack,
            outbox.clone(),
            is_owner,
            cancel,
        );

        let frames = FramedRead::new(reader, codec.clone());
        let reading = async {
            let read = read(frames, &mut requests, &lifecycle).await;
            // A client that has only ended its input still wants its replies.
            tokio::select! {
                biased;
                () = requests.answered() => {}
                () = hung_up(output) => {}
            }
            outbox.close();
            read.map(|()| requests.exit.unwrap_or(ExitCode::SUCCESS))
        };
        let aborted = async {
            lifecycle.aborting.cancelled().await;
            tokio::time::sleep(LAST_WORDS).await;
        };
        let served =
            async { tokio::try_join!(async { Ok(reading.await) }, delivery.run(writer, codec))?.0 };
        let outcome =
            tokio::select! { outcome = served => outcome, () = aborted => Ok(ExitCode::SUCCESS) };
        outcome.or_else(|error| match error.kind() {
            io::ErrorKind::BrokenPipe | io::ErrorKind::ConnectionReset => Ok(ExitCode::SUCCESS),
            _ => Err(error),
        })
    }
}

/// Goes on while draining, so that the requests in hand can still be cancelled.
async fn read<D: Dialect>(
    mut frames: FramedRead<impl AsyncRead + Unpin, Codec>,
    requests: &mut Requests<D>,
    lifecycle: &Lifecycle,
) -> io::Result<()> {
    while requests.exit.is_none() {
        let draining = requests.draining;
        let answered = draining.then(|| requests.answered());
        let frame = tokio::select! {
            biased;
            () = lifecycle.draining.cancelled(), if !draining => {
                requests.draining = true;
                continue;
            }
            frame = frames.next() => frame,
            _ = futures_util::future::OptionFuture::from(answered), if draining => None,
        };
        match frame.transpose()? {
            Some(Frame::Message(bytes)) => {
                requests.accept(Incoming::parse(&bytes)).await;
                release_if_large(frames.read_buffer_mut(), bytes.len());
            }
            Some(Frame::TooLarge) => requests.accept(Incoming::too_large()).await,
            None => break,
        }
    }
    Ok(())
}

/// One large message must not cost its size for as long as the connection lasts.
pub(super) fn release_if_large(buffer: &mut BytesMut, last_message: usize) {
    if last_message > 1 << 20 {
        *buffer = BytesMut::from(&buffer[..]);
    }
}

/// Resolves once nobody can read what is written to `output`.
async fn hung_up(output: BorrowedFd<'_>) {
    loop {
        // macOS reports a hang-up only along with an event that was asked for.
        let mut polled = [PollFd::new(&output, PollFlags::OUT)];
        let is_polled = rustix::event::poll(&mut polled, Some(&Timespec::default())).is_ok();
        if is_polled
            && polled[0]
                .revents()
                .intersects(PollFlags::HUP | PollFlags::ERR)
        {
            return;
        }
        tokio::time::sleep(HANG_UP_POLL).await;
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsFd;

    use futures_util::FutureExt;
    use futures_util::future::BoxFuture;
    use serde_json::value::RawValue;
    use serde_json::{Value, json};

    use super::*;
    use crate::rpc::{Caller, Outcome, stack};

    struct Faulty;

    impl Dialect for Faulty {
        fn request(
            &mut self,
            method: &str,
            _: Option<&RawValue>,
            _: &Caller,
        ) -> Option<BoxFuture<'static, Outcome>> {
            match method {
                "at_once" => panic!("first fault"),
                "later" => Some(async { panic!("second fault") }.boxed()),
                _ => Some(async { Ok(RawValue::TRUE.to_owned()) }.boxed()),
            }
        }
    }

    #[tokio::test]
    async fn a_panic_fails_one_request_under_its_own_id() {
        let request = |id, method| json!({"jsonrpc": "2.0", "id": id, "method": method});
        let input = json!([
            request(-1, "at_once"),
            request(2, "later"),
            request(3, "sound")
        ])
        .to_string();
        let (mut output, (_reader, open_pipe)) = (Vec::new(), io::pipe().unwrap());
        let connection = Connection {
            stack: stack(jsonrpsee::Methods::new()),
            lifecycle: Lifecycle::default(),
            framing: Framing::Lines,
            is_owner: true,
        };
        connection
            .serve((input.as_bytes(), &mut output), open_pipe.as_fd(), |_| {
                Faulty
            })
            .await
            .unwrap();

        let replies: Vec<Value> = serde_json::from_slice(&output).unwrap();
        for (reply, (id, fault)) in replies
            .iter()
            .zip([(-1, "first fault"), (2, "second fault")])
        {
            assert_eq!(
                (&reply["id"], &reply["error"]["code"]),
                (&json!(id), &json!(-32603))
            );
            assert!(
                reply["error"]["message"].as_str().unwrap().ends_with(fault),
                "{reply}"
            );
        }
        assert_eq!(
            replies[2],
            json!({"jsonrpc": "2.0", "id": 3, "result": true})
        );
    }
}
