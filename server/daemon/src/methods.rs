//! Each RPC method, as a call of the engine on a thread of its own.

use std::sync::Arc;

use jsonrpsee::Extensions;
use semaprax_engine::{Context, Engine};
use semaprax_protocol as wire;
use semaprax_protocol::{AssuranceServer, Error, Request};
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::limits;
use crate::progress::Notifier;
use crate::rpc::Caller;

pub struct Methods {
    engine: Engine,
    draining: CancellationToken,
    shared_lanes: Arc<Semaphore>,
}

macro_rules! by_the_engine {
    ($($method:ident($params:ident))*) => {$(
        async fn $method(&self, extensions: Extensions, params: wire::$params) -> Result<<wire::$params as Request>::Response, Error> {
            self.work(caller(&extensions)?, move |engine, context| engine.$method(context, params)).await
        }
    )*};
}

impl AssuranceServer for Methods {
    by_the_engine! {
        baseline(BaselineParams)
        explain(ExplainParams)
        audit(AuditParams)
        compare(CompareParams)
        evaluate(EvaluateParams)
        evaluate_delta(EvaluateDeltaParams)
        manifest(ManifestParams)
        verify_envelope(VerifyEnvelopeParams)
        export_certificate(ExportCertificateParams)
        export_theorem(ExportTheoremParams)
        verify_certificate(VerifyCertificateParams)
        renew_certificate(RenewCertificateParams)
        run(RunParams)
        compile(CompileParams)
        attest(AttestParams)
        verify_attestation(VerifyAttestationParams)
        verify_attestations(VerifyAttestationsParams)
        verify_receipt(VerifyReceiptParams)
    }

    async fn check(
        &self,
        extensions: Extensions,
        params: wire::CheckParams,
    ) -> Result<wire::CheckReport, Error> {
        let caller = caller(&extensions)?;
        let notifier = params
            .progress
            .then(|| Arc::new(Notifier::new(caller, &params)));
        let job = move |engine: &Engine, context: &Context| {
            let observer = notifier.clone().map(|notifier| notifier as _);
            let report = engine.check(
                &Context {
                    observer,
                    ..context.clone()
                },
                params,
            )?;
            if let Some(notifier) = notifier.filter(|_| !context.cancel.is_cancelled()) {
                notifier.send(&report, report.summary.functions);
            }
            Ok(report)
        };
        self.work(caller, job).await
    }

    /// It may have to ask the solver for its version, but never waits behind a proof.
    async fn status(
        &self,
        extensions: Extensions,
        _: wire::StatusParams,
    ) -> Result<wire::Status, Error> {
        let _lane = caller(&extensions)?.peer.status_lane.acquire().await;
        let engine = self.engine.clone();
        blocking(move || Ok(engine.status())).await
    }

    async fn shutdown(&self, extensions: Extensions, _: wire::ShutdownParams) -> Result<(), Error> {
        if !caller(&extensions)?.peer.is_owner {
            return Err(limits::forbidden(
                "only the daemon's owner may shut it down",
            ));
        }
        self.draining.cancel();
        Ok(())
    }

    async fn discover(
        &self,
        _: Extensions,
        _: wire::DiscoverParams,
    ) -> Result<serde_json::Value, Error> {
        blocking(|| Ok(wire::openrpc_document())).await
    }
}

impl Methods {
    pub fn new(engine: Engine, draining: CancellationToken) -> Self {
        Self {
            engine,
            draining,
            shared_lanes: Arc::new(Semaphore::new(limits::RUNNING)),
        }
    }

    /// Waits for a lane. Every connection has one of its own, so no crowd can keep it out.
    async fn work<T: Send + 'static>(
        &self,
        caller: &Caller,
        job: impl FnOnce(&Engine, &Context) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let Caller { peer, cancel, .. } = caller;
        let shared = async {
            let allowance = peer.further_lanes.clone().acquire_owned().await;
            (
                allowance,
                Some(self.shared_lanes.clone().acquire_owned().await),
            )
        };
        let lane = tokio::select! {
            biased;
            own = peer.own_lane.clone().acquire_owned() => (own, None),
            shared = shared => shared,
        };
        let engine = self.engine.clone();
        let context = Context {
            cancel: cancel.clone(),
            client: peer.id,
            observer: None,
        };
        blocking(move || {
            // Held until the thread is really free, though a cancelled request is answered sooner.
            let _lane = lane;
            job(&engine, &context)
        })
        .await
    }
}

fn caller(extensions: &Extensions) -> Result<&Caller, Error> {
    extensions
        .get()
        .ok_or_else(|| Error::internal("the request has no caller"))
}

/// A panic goes on in the request's own task, where the connection answers for it.
pub async fn blocking<T: Send + 'static>(
    job: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    match tokio::task::spawn_blocking(job)
        .await
        .map_err(|error| error.try_into_panic())
    {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => Err(limits::shutting_down()),
    }
}
