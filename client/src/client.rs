use std::path::Path;
use std::time::Duration;

use jsonrpsee::core::client::{self as rpc, ClientT};
use semaprax_protocol::{AssuranceClient, Request};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::UnixStream;

use crate::private::PrivateDaemon;
use crate::{Error, transport};

/// One connection, on which any number of requests may run at once. Dropping it cancels them.
///
/// It must be made and used inside a tokio runtime.
#[derive(Debug)]
pub struct Client(rpc::Client);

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
        Self(
            rpc::Client::builder()
                .request_timeout(NO_TIMEOUT)
                .build_with_tokio(sender, receiver),
        )
    }

    fn over_socket(stream: UnixStream) -> Self {
        let (reader, writer) = stream.into_split();
        Self::over(reader, writer)
    }

    /// Calls the method that takes these parameters.
    pub async fn send<R: Request>(&self, params: R) -> Result<R::Response, Error> {
        self.0
            .send(params)
            .await
            .map_err(|error| Error::from_rpc(&error))
    }

    /// Calls any method by name, and gives its result as the daemon wrote it.
    pub async fn call(
        &self,
        method: &str,
        params: Map<String, Value>,
    ) -> Result<Box<RawValue>, Error> {
        self.0
            .request(method, params)
            .await
            .map_err(|error| Error::from_rpc(&error))
    }

    /// Waits until the daemon has closed the connection, as it does after `shutdown`.
    pub async fn closed(&self) {
        self.0.on_disconnect().await;
    }
}
