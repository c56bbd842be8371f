//! Serving on a Unix socket.

mod access;
mod listener;

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::process::{Resource, Rlimit};
use sd_notify::NotifyState;
use semaprax_protocol::Error;
use semaprax_protocol::framing::Framing;
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;

pub use self::access::Access;
use self::access::Role;
pub use self::listener::Listener;
use crate::server::Server;
use crate::{limits, rpc};

/// How long to wait for a descriptor to come free, when `accept` has none.
const ACCEPT_BACKOFF: Duration = Duration::from_millis(100);

/// Returns once the daemon has drained or been idle, and its last client is gone.
pub async fn serve(
    server: &Server,
    listener: Listener,
    access: Access,
    idle_exit: Option<Duration>,
) -> io::Result<()> {
    raise_descriptor_limit();
    let Listener { socket, file } = listener;
    socket.set_nonblocking(true)?;
    let socket = UnixListener::from_std(socket)?;
    tracing::info!(socket = ?socket.local_addr()?.as_pathname().unwrap_or("".as_ref()), "listening");
    sd_notify::notify(false, &[NotifyState::Ready]).ok();

    let mut clients = Clients {
        server,
        access,
        connections: JoinSet::new(),
    };
    loop {
        let idle = idle_exit.filter(|_| clients.connections.is_empty());
        tokio::select! {
            biased;
            () = server.lifecycle.draining.cancelled() => break,
            Some(_) = clients.connections.join_next() => {}
            accepted = socket.accept() => match accepted {
                Ok((stream, _)) => clients.admit(stream),
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(ACCEPT_BACKOFF).await;
                }
            },
            () = tokio::time::sleep(idle.unwrap_or_default()), if idle.is_some() => break,
        }
    }

    // Those who connected just before the file went have nobody else to serve them. Behind an
    // inherited socket they wait for the next daemon instead.
    let socket = socket.into_std()?;
    if let Some(file) = file {
        drop(file);
        while let Ok((stream, _)) = socket.accept() {
            stream.set_nonblocking(true)?;
            clients.admit(UnixStream::from_std(stream)?);
        }
    }
    drop(socket);
    while clients.connections.join_next().await.is_some() {}
    Ok(())
}

struct Clients<'a> {
    server: &'a Server,
    access: Access,
    connections: JoinSet<()>,
}

impl Clients<'_> {
    fn admit(&mut self, mut stream: UnixStream) {
        let Some(role) = self.access.role_of(&stream) else {
            return refuse(
                stream,
                limits::forbidden("this daemon serves only its owner and its group"),
            );
        };
        if self.connections.len() >= limits::CONNECTIONS {
            return refuse(stream, limits::busy(limits::CONNECTIONS, "connections"));
        }
        let connection = self.server.connection(Framing::Lines, role == Role::Owner);
        self.connections.spawn(async move {
            let served = async {
                let output = stream.as_fd().try_clone_to_owned()?;
                connection
                    .serve(stream.split(), output.as_fd(), |_| rpc::Plain)
                    .await
            };
            if let Err(error) = served.await {
                tracing::warn!("dropped a connection: {error}");
            }
        });
    }
}

/// A new socket has room for one line, so this does not wait.
fn refuse(stream: UnixStream, why: Error) {
    tracing::warn!("refused a connection: {}", why.message);
    if let (Ok(mut stream), Ok(line)) = (
        stream.into_std(),
        serde_json::to_string(&rpc::unprompted(why)),
    ) {
        stream.write_all((line + "\n").as_bytes()).ok();
    }
}

/// The usual soft limit of 1,024 is too low for [`limits::CONNECTIONS`].
fn raise_descriptor_limit() {
    let wanted = 8 * limits::CONNECTIONS as u64;
    let Rlimit { current, maximum } = rustix::process::getrlimit(Resource::Nofile);
    if current.is_some_and(|current| current < wanted) {
        let current = Some(maximum.map_or(wanted, |maximum| maximum.min(wanted)));
        rustix::process::setrlimit(Resource::Nofile, Rlimit { current, maximum }).ok();
    }
}
