//! Which daemon to talk to, and the commands that are about the daemon itself.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Context;
use semaprax_client::{Client, Error};
use semaprax_protocol::{ShutdownParams, StatusParams};
use serde_json::{Map, Value};

use crate::{options, output};

#[derive(Clone, clap::Args)]
pub struct Daemon {
    /// Use the daemon on this socket, and start no private one
    #[arg(
        long,
        global = true,
        value_name = "PATH",
        env = "SEMAPRAX_SOCKET",
        hide_env_values = true
    )]
    #[arg(value_hint = clap::ValueHint::FilePath, display_order = 100)]
    socket: Option<OsString>,
}

impl Daemon {
    pub async fn connect(&self) -> Result<Client, Error> {
        match self.socket() {
            Some(socket) => Client::connect(socket).await,
            None => Client::start_private().await,
        }
    }

    /// Then it runs as this user, and can read what this process can.
    pub fn is_private(&self) -> bool {
        self.socket().is_none()
    }

    fn socket(&self) -> Option<&Path> {
        self.socket
            .as_ref()
            .filter(|socket| !socket.is_empty())
            .map(Path::new)
    }
}

pub async fn status(daemon: &Daemon) -> anyhow::Result<u8> {
    let status = daemon
        .connect()
        .await?
        .send(StatusParams::default())
        .await?;
    output::print(output::json(&status)?).map(|()| 0)
}

pub async fn stop(daemon: &Daemon) -> anyhow::Result<u8> {
    let running = match daemon.socket() {
        Some(socket) => Some(Client::connect(socket).await?),
        None => Client::find_private().await?,
    };
    match running {
        Some(client) => {
            client.send(ShutdownParams::default()).await?;
            client.closed().await;
        }
        None => output::tell("no daemon is running"),
    }
    Ok(0)
}

/// Call any method of the daemon, and print its result as JSON
#[derive(clap::Args)]
pub struct CallArgs {
    /// `rpc.discover` describes them all
    method: String,
    /// The parameters as an object, or `-` to read them from standard input
    #[arg(default_value = "{}")]
    json: String,
}

pub async fn call(args: CallArgs, daemon: &Daemon) -> anyhow::Result<u8> {
    let json = match args.json.as_str() {
        "-" => options::read(Path::new("-"))?,
        _ => args.json.into_bytes(),
    };
    let mut params =
        serde_json::from_slice(&json).context("the parameters are not a JSON object")?;
    anchor_sources(&mut params, &options::working_folder()?);
    let result = daemon.connect().await?.call(&args.method, params).await?;
    output::print(output::printable_json(result.get()) + "\n").map(|()| 0)
}

/// Makes relative paths mean what they mean in the user's shell.
pub fn anchor_sources(params: &mut Map<String, Value>, cwd: &str) {
    if params.contains_key("path") {
        params.entry("cwd").or_insert_with(|| cwd.into());
    }
    for side in ["base", "candidate"] {
        if let Some(Value::Object(source)) = params.get_mut(side) {
            anchor_sources(source, cwd);
        }
    }
}
