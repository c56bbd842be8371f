use std::io;
use std::path::PathBuf;

use jsonrpsee::core::client::Error as RpcError;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The daemon's answer, with its `SPX-…` code.
    #[error(transparent)]
    Daemon(#[from] semaprax_protocol::Error),
    /// A JSON-RPC error with no `SPX-…` code, such as an unknown method.
    #[error("{message}")]
    Rpc { code: i32, message: String },
    #[error("cannot connect to `{}`", .socket.display())]
    Connect { socket: PathBuf, source: io::Error },
    #[error("cannot start the daemon: {0}")]
    Start(String),
    /// The connection was lost or refused, or the answer could not be read.
    #[error("no answer from the daemon: {0}")]
    Transport(String),
}

impl Error {
    pub(crate) fn from_rpc(error: &RpcError) -> Self {
        match error {
            RpcError::Call(object) => match semaprax_protocol::Error::from_object(object) {
                Some(error) => Self::Daemon(error),
                None => Self::Rpc {
                    code: object.code(),
                    message: object.message().to_owned(),
                },
            },
            RpcError::RestartNeeded(cause) => Self::from_rpc(cause),
            other => Self::Transport(other.to_string()),
        }
    }
}
