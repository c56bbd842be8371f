//! The requests of one connection, from their arrival to their replies.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all, ready};
use jsonrpsee::types::Params;
use semaprax_protocol::{CANCEL_REQUEST, Error};
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::message::{Incoming, Message, Reply};
use super::stack::{Call, Handler};
use super::{Caller, Dialect, Outbox, Peer, Stack};
use crate::limits;

pub struct Requests<D> {
    dialect: D,
    stack: Stack,
    outbox: Outbox,
    peer: Arc<Peer>,
    /// The parent of every request's token.
    cancel: CancellationToken,
    tasks: TaskTracker,
    in_flight: Arc<InFlight>,
    serial: u64,
    slots: Arc<Semaphore>,
    /// The last wait for a slot was in vain.
    stalled: bool,
    /// Set once the dialect has ended the connection.
    pub exit: Option<ExitCode>,
    /// New requests are refused.
    pub draining: bool,
}

/// By serial number, since a client may use one id twice.
#[derive(Default)]
struct InFlight(Mutex<HashMap<u64, (Value, CancellationToken)>>);

/// None for a notification.
type Pending = BoxFuture<'static, Option<Reply>>;

impl<D: Dialect> Requests<D> {
    pub fn new(
        dialect: D,
        stack: Stack,
        outbox: Outbox,
        is_owner: bool,
        cancel: CancellationToken,
    ) -> Self {
        static NEXT_PEER: AtomicU64 = AtomicU64::new(1);
        let peer = Peer {
            id: NEXT_PEER.fetch_add(1, Relaxed),
            is_owner,
            outbox: outbox.clone(),
            own_lane: Arc::new(Semaphore::new(1)),
            further_lanes: Arc::new(Semaphore::new(limits::RUNNING_PER_CONNECTION)),
            status_lane: Semaphore::new(1),
        };
        Self {
            dialect,
            stack,
            outbox,
            peer: Arc::new(peer),
            cancel,
            tasks: TaskTracker::new(),
            in_flight: Arc::default(),
            serial: 0,
            slots: Arc::new(Semaphore::new(limits::QUEUED_PER_CONNECTION)),
            stalled: false,
            exit: None,
            draining: false,
        }
    }

    /// Returns once the work has started.
    pub async fn accept(&mut self, incoming: Incoming<'_>) {
        let outbox = self.outbox.clone();
        match incoming {
            Incoming::Single(message) => {
                if let Some(pending) = self.start(message).await {
                    self.tasks
                        .spawn(async move { pending.await.map(|reply| outbox.send(&reply)) });
                }
            }
            Incoming::Batch(messages) => {
                let mut pending = Vec::new();
                for message in messages {
                    pending.extend(self.start(message).await);
                }
                self.tasks.spawn(async move {
                    let replies: Vec<_> = join_all(pending).await.into_iter().flatten().collect();
                    if !replies.is_empty() {
                        outbox.send(&replies);
                    }
                });
            }
        }
    }

    /// Resolves once no request is left unanswered.
    pub fn answered(&self) -> impl Future<Output = ()> + use<D> {
        self.tasks.close();
        let tasks = self.tasks.clone();
        async move { tasks.wait().await }
    }

    async fn start(&mut self, message: Message<'_>) -> Option<Pending> {
        match message {
            Message::Invalid(reply) => Some(ready(Some(reply)).boxed()),
            Message::Response { id, succeeded } => {
                catch_unwind(AssertUnwindSafe(|| self.dialect.response(id, succeeded))).ok();
                None
            }
            Message::Call {
                id: None,
                method,
                params,
            } if self.notified(&method, params) => None,
            Message::Call { id, method, params } => {
                let outcome = match self
                    .admit(params.map_or(0, |params| params.get().len()))
                    .await
                {
                    Ok(slot) => self.call(id, method, params, slot),
                    Err(refusal) => ready(Err(refusal.into())).boxed(),
                };
                let id = id.map(ToOwned::to_owned);
                Some(
                    outcome
                        .map(|outcome| id.map(|id| Reply::new(id, outcome)))
                        .boxed(),
                )
            }
        }
    }

    /// Whether that was all that the notification asked.
    fn notified(&mut self, method: &str, params: Option<&RawValue>) -> bool {
        if method == CANCEL_REQUEST {
            let params = params.and_then(|params| serde_json::from_str::<Value>(params.get()).ok());
            if let Some(wanted) = params.as_ref().and_then(|params| params.get("id")) {
                let in_flight = self.in_flight.lock();
                in_flight
                    .values()
                    .filter(|(id, _)| id == wanted)
                    .for_each(|(_, cancel)| cancel.cancel());
            }
            return true;
        }
        match catch_unwind(AssertUnwindSafe(|| {
            self.dialect.notification(method, params)
        })) {
            Ok(ControlFlow::Continue(handled)) => handled,
            Ok(ControlFlow::Break(code)) => {
                self.exit = Some(code);
                true
            }
            Err(_panic) => true,
        }
    }

    async fn admit(&mut self, bytes: usize) -> Result<OwnedSemaphorePermit, Error> {
        if self.draining {
            return Err(limits::shutting_down());
        }
        let weight = (1 + bytes / limits::QUEUE_SLOT_BYTES) as u32;
        let mut slot = self.slots.clone().try_acquire_many_owned(weight).ok();
        if slot.is_none() && !self.stalled {
            let freed = self.slots.clone().acquire_many_owned(weight);
            slot = tokio::time::timeout(limits::QUEUE_PATIENCE, freed)
                .await
                .ok()
                .and_then(Result::ok);
        }
        self.stalled = slot.is_none();
        slot.ok_or_else(|| {
            limits::busy(
                limits::QUEUED_PER_CONNECTION,
                "unanswered requests on one connection",
            )
        })
    }

    fn call(
        &mut self,
        id: Option<&RawValue>,
        method: String,
        params: Option<&RawValue>,
        slot: OwnedSemaphorePermit,
    ) -> BoxFuture<'static, super::Outcome> {
        let cancel = self.cancel.child_token();
        let parsed_id: Option<Value> = id.and_then(|id| serde_json::from_str(id.get()).ok());
        let caller = Caller {
            id: parsed_id.clone().unwrap_or_default(),
            peer: self.peer.clone(),
            cancel: cancel.clone(),
        };
        let offer = || id.and_then(|_| self.dialect.request(&method, params, &caller));
        let handler = match catch_unwind(AssertUnwindSafe(offer)) {
            Ok(Some(future)) => Handler::Dialect(future),
            Ok(None) => Handler::Daemon(Params::new(params.map(RawValue::get)).into_owned()),
            Err(panic) => Handler::Dialect(async move { resume_unwind(panic) }.boxed()),
        };

        self.serial += 1;
        let (serial, in_flight) = (self.serial, self.in_flight.clone());
        if let Some(id) = parsed_id {
            in_flight.lock().insert(serial, (id, cancel.clone()));
        }
        let answer = self.stack.clone().call(Call {
            method,
            caller,
            handler,
        });
        async move {
            let outcome = answer.await;
            // After a time-out the work is still running.
            cancel.cancel();
            in_flight.lock().remove(&serial);
            drop(slot);
            outcome
        }
        .boxed()
    }
}

impl InFlight {
    fn lock(&self) -> MutexGuard<'_, HashMap<u64, (Value, CancellationToken)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
