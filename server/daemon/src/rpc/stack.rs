//! The tower stack that every request passes through, on every transport.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use jsonrpsee::types::error::METHOD_NOT_FOUND_CODE;
use jsonrpsee::types::{ErrorObjectOwned, Id, Params};
use jsonrpsee::{ConnectionId, Extensions, MethodCallback, Methods};
use semaprax_protocol::Error;
use serde::Deserialize;
use serde_json::value::RawValue;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};

use super::{Caller, Outcome};
use crate::limits;

#[derive(Clone)]
pub struct Stack(BoxCloneSyncService<Call, Outcome, BoxError>);

pub struct Call {
    pub method: String,
    pub caller: Caller,
    pub handler: Handler,
}

pub enum Handler {
    /// One of the daemon's own methods, with these parameters.
    Daemon(Params<'static>),
    Dialect(BoxFuture<'static, Outcome>),
}

/// Its clones share one limit.
pub fn stack(methods: Methods) -> Stack {
    let service = ServiceBuilder::new()
        .load_shed()
        .concurrency_limit(limits::QUEUED)
        .timeout(limits::REQUEST_TIME)
        .service_fn(move |call| answer(methods.clone(), call).map(Ok::<_, BoxError>));
    Stack(BoxCloneSyncService::new(service))
}

impl Stack {
    pub(super) async fn call(self, call: Call) -> Outcome {
        let outcome = self.0.oneshot(call).await;
        outcome.unwrap_or_else(|refusal| Err(explain(&refusal).into()))
    }
}

fn explain(refusal: &BoxError) -> Error {
    if refusal.is::<tower::timeout::error::Elapsed>() {
        limits::timed_out()
    } else {
        limits::busy(limits::QUEUED, "unanswered requests")
    }
}

async fn answer(
    methods: Methods,
    Call {
        method,
        caller,
        handler,
    }: Call,
) -> Outcome {
    let (started, client, cancel) = (Instant::now(), caller.peer.id, caller.cancel.clone());
    let work = async {
        match handler {
            Handler::Daemon(params) => dispatch(&methods, &method, params, caller).await,
            Handler::Dialect(future) => future.await,
        }
    };
    let outcome = tokio::select! {
        // A `shutdown` whose sender has already hung up still counts.
        biased;
        outcome = AssertUnwindSafe(work).catch_unwind() => outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
            Err(Error::internal(format!("`{method}` hit a fault in the daemon: {}", text.unwrap_or("a panic"))).into())
        }),
        () = cancel.cancelled() => Err(Error::cancelled().into()),
    };
    let error = outcome.as_ref().err().map(ErrorObjectOwned::code);
    tracing::debug!(client, method, error, elapsed = ?started.elapsed(), "answered");
    outcome
}

async fn dispatch(
    methods: &Methods,
    method: &str,
    params: Params<'static>,
    caller: Caller,
) -> Outcome {
    #[derive(Deserialize)]
    struct Response {
        result: Option<Box<RawValue>>,
        error: Option<ErrorObjectOwned>,
    }

    let Some(MethodCallback::Async(callback)) = methods.method(method) else {
        let message = format!("there is no method `{method:.100}`; `rpc.discover` lists them");
        return Err(ErrorObjectOwned::owned(
            METHOD_NOT_FOUND_CODE,
            message,
            None::<()>,
        ));
    };
    let mut extensions = Extensions::new();
    extensions.insert(caller);
    let response = callback(Id::Null, params, ConnectionId(0), usize::MAX, extensions).await;
    match serde_json::from_str(response.as_json().get()) {
        Ok(Response {
            error: Some(error), ..
        }) => Err(error),
        Ok(Response { result, .. }) => Ok(result.unwrap_or_default()),
        Err(error) => Err(Error::internal(error.to_string()).into()),
    }
}
