//! The daemon's life: start-up, signals, draining.

use std::os::fd::AsFd;
use std::process::ExitCode;
use std::time::Duration;

use sd_notify::NotifyState;
use semaprax_engine::Engine;
use semaprax_protocol::AssuranceServer;
use semaprax_protocol::framing::Framing;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::methods::Methods;
use crate::rpc::{Connection, Dialect, Lifecycle, Outbox, Stack};
use crate::{limits, rpc};

pub struct Server {
    pub engine: Engine,
    pub lifecycle: Lifecycle,
    stack: Stack,
}

/// Lets a request that was sent just before the signal be read.
const SIGNAL_GRACE: Duration = Duration::from_millis(50);

/// Runs `transport` until it has served its last client.
pub fn run(
    engine: Engine,
    transport: impl AsyncFnOnce(&Server) -> anyhow::Result<ExitCode>,
) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        // These only move messages; the work is on blocking threads.
        .worker_threads(2)
        .max_blocking_threads(limits::RUNNING + 2 * limits::CONNECTIONS)
        .thread_stack_size(semaprax_engine::STACK_BYTES)
        .build()?;
    let outcome = runtime.block_on(async {
        let signals = [
            signal(SignalKind::terminate())?,
            signal(SignalKind::interrupt())?,
        ];
        // Once it is caught, a store that outgrows `ulimit -f` is only full, and kills nothing.
        drop(signal(SignalKind::from_raw(libc::SIGXFSZ))?);
        let lifecycle = Lifecycle::default();
        let methods = Methods::new(engine.clone(), lifecycle.draining.clone());
        let stack = rpc::stack(methods.into_rpc().into());
        tokio::spawn(wind_down(signals, lifecycle.clone()));
        transport(&Server {
            engine,
            lifecycle,
            stack,
        })
        .await
    });
    // A read of standard input cannot be cancelled. Solvers die with the process.
    runtime.shutdown_background();
    outcome
}

impl Server {
    pub fn connection(&self, framing: Framing, is_owner: bool) -> Connection {
        Connection {
            stack: self.stack.clone(),
            lifecycle: self.lifecycle.clone(),
            framing,
            is_owner,
        }
    }

    pub async fn serve_stdio<D: Dialect>(
        &self,
        framing: Framing,
        dialect: impl FnOnce(Outbox) -> D,
    ) -> anyhow::Result<ExitCode> {
        let stdout = std::io::stdout();
        let streams = (tokio::io::stdin(), tokio::io::stdout());
        Ok(self
            .connection(framing, true)
            .serve(streams, stdout.as_fd(), dialect)
            .await?)
    }
}

/// A first signal, or `shutdown`, drains. A second signal, or the deadline, cancels what is left.
async fn wind_down(mut signals: [Signal; 2], lifecycle: Lifecycle) {
    let mut signalled = async || {
        let [terminate, interrupt] = &mut signals;
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    };
    tokio::select! {
        () = signalled() => tokio::time::sleep(SIGNAL_GRACE).await,
        () = lifecycle.draining.cancelled() => {}
    }
    tracing::info!("draining");
    sd_notify::notify(false, &[NotifyState::Stopping]).ok();
    lifecycle.draining.cancel();
    tokio::time::timeout(limits::DRAIN_TIME, signalled())
        .await
        .ok();
    tracing::warn!("cancelling the requests that are left");
    lifecycle.aborting.cancel();
}
