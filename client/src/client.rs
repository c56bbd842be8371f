use std::path::Path;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use jsonrpsee::core::client::{self as rpc, ClientT, SubscriptionClientT};
use semaprax_protocol::{AssuranceClient, CHECK_PROGRESS, CheckProgress, Request};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;
use tokio::sync::Mutex;

use crate::private::PrivateDaemon;
use crate::{Error, transport};

/// One connection, on which any number of requests may run at once. Dropping it cancels them.
///
/// It must be made and used inside a tokio runtime.
#[derive(Debug)]
pub struct Client {
    rpc: rpc::Client,
    /// Whether the daemon has ignored a ping. One request at a time holds it, and pings for all.
    is_silent: Mutex<bool>,
}

/// A request may take long, but a live daemon refuses an unknown method at once.
const PING: &str = "$/ping";
const PING_INTERVAL: Duration = Duration::from_secs(2);
const PING_PATIENCE_SECONDS: u32 = 20;

/// Time limits are the daemon's to set, but jsonrpsee wants one.
const NO_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 60 * 60);

impl Client {
    /// Connects to `semaprax-server serve --socket`.
    pub async fn connect(socket: impl AsRef<Path>) -> Result<Self, Error> {
        let socket = socket.as_ref();
        match UnixStream::connect(socket).await {
            Ok(stream) => Ok(Self::over_socket(stream)),
            Err(source) => Err(Error::Connect {
                socket: socket.to_owned(),
                source,
            }),
        }
    }

    /// Connects to this user's private daemon, and starts it if need be. There is one for each
    /// build of `semaprax-server` and each setting of the `SEMAPRAX_*` variables, and it exits when
    /// idle. Its working folder is `/`, so a relative path needs `cwd`.
    ///
    /// The program is `SEMAPRAX_SERVER`, else the one beside this executable, else the one on `PATH`.
    pub async fn start_private() -> Result<Self, Error> {
        PrivateDaemon::locate()?
            .connect_or_start()
            .await
            .map(Self::over_socket)
    }

    /// Connects to the private daemon only if it is running.
    pub async fn find_private() -> Result<Option<Self>, Error> {
        Ok(PrivateDaemon::locate()?
            .connect()
            .await
            .map(Self::over_socket))
    }

    /// Talks over any streams, such as the pipes of `semaprax-server serve --stdio`.
    pub fn over(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let (sender, receiver) = transport::over(reader, writer);
        Self {
            rpc: rpc::Client::builder()
                .request_timeout(NO_TIMEOUT)
                .build_with_tokio(sender, receiver),
            is_silent: Mutex::default(),
        }
    }

    fn over_socket(stream: UnixStream) -> Self {
        let (reader, writer) = stream.into_split();
        Self::over(reader, writer)
    }

    /// Calls the method that takes these parameters.
    pub async fn send<R: Request>(&self, params: R) -> Result<R::Response, Error> {
        self.answer(self.rpc.send(params)).await
    }

    /// Calls any method by name, and gives its result as the daemon wrote it.
    pub async fn call(
        &self,
        method: &str,
        params: Map<String, Value>,
    ) -> Result<Box<RawValue>, Error> {
        self.answer(self.rpc.request(method, params)).await
    }

    /// Waits until the daemon has closed the connection, as it does after `shutdown`.
    pub async fn closed(&self) {
        self.rpc.on_disconnect().await;
    }

    /// The notifications of every later `check` that asks for `progress`. Call it once.
    pub async fn progress(
        &self,
    ) -> Result<impl Stream<Item = CheckProgress> + Unpin + use<>, Error> {
        let notifications = self
            .answer(self.rpc.subscribe_to_method(CHECK_PROGRESS))
            .await?;
        Ok(notifications.filter_map(|read| std::future::ready(read.ok())))
    }

    async fn answer<T>(
        &self,
        request: impl Future<Output = Result<T, rpc::Error>>,
    ) -> Result<T, Error> {
        tokio::select! {
            biased;
            outcome = request => outcome.map_err(|error| Error::from_rpc(&error)),
            () = self.silence() => Err(Error::Transport(format!(
                "it has said nothing for {PING_PATIENCE_SECONDS} s; it may be stopped, or the socket may be another program's"
            ))),
        }
    }

    async fn silence(&self) {
        let mut is_silent = self.is_silent.lock().await;
        while !*is_silent {
            tokio::time::sleep(PING_INTERVAL).await;
            // In steps, so that the time for which this process is suspended does not count.
            let patience = async {
                for _ in 0..PING_PATIENCE_SECONDS {
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            };
            *is_silent = tokio::select! {
                _ = self.rpc.request::<Value, _>(PING, Map::new()) => false,
                () = patience => true,
            };
        }
    }
}
