//! `attest`: the daemon runs the gate itself and signs what it saw.

mod subjects;
mod verify;

use jiff::Timestamp;
use semaprax_evidence::attestation::{Definition, GateOutcome, GateRun, is_identifier};
use semaprax_evidence::policy::Profile;
use semaprax_protocol::{AttestParams, Attestation, CheckParams, CheckReport, Error, Source};
use serde_json::json;

use crate::cache::Reuse;
use crate::signing::{config, keys};
use crate::{COMPILER_VERSION, Context, Engine, codes};

impl Engine {
    /// A gate that fails is signed too, as one that failed.
    pub fn attest(&self, context: &Context, params: AttestParams) -> Result<Attestation, Error> {
        let signer = self.0.signer.as_ref().ok_or_else(|| {
            let message = "this daemon has no key; start it with --attest-config FILE, or set SEMAPRAX_ATTEST_CONFIG";
            Error::new(codes::NO_KEY, message)
        })?;
        if params
            .task
            .as_deref()
            .is_some_and(|task| !is_identifier(task))
        {
            return Err(Error::invalid_params(format!(
                "`task` {}",
                config::IDENTIFIER_RULE
            )));
        }
        let started = Timestamp::now();
        let mut check = CheckParams::new(Source::new(params.path));
        check.source.cwd = params.cwd;
        check.profile = Some(signer.profile_for(params.profile.as_deref())?.to_string());
        check.as_of = Some(started.strftime("%Y-%m-%d").to_string());
        signer.key.ensure_usable()?;

        let report = self.gate(context, &check, Reuse::Nothing)?;
        let text =
            serde_json::to_string(&report).map_err(|error| Error::internal(error.to_string()))?;
        let run = GateRun {
            nonce: keys::random()?,
            started_at: &spelled(started),
            finished_at: &spelled(Timestamp::now()),
            tenant: &signer.tenant,
            project: &signer.project,
            task: params.task.as_deref(),
            definition: self.definition(&report)?,
            files: subjects::of(&self.0.access, &check.source, &report.files)?,
            report: &text,
            counts: json!(report.summary),
            outcome: match report.exit_code() {
                0 => GateOutcome::Passed,
                1 => GateOutcome::Failed,
                _ => GateOutcome::Inconclusive,
            },
        };
        let unsigned = run
            .into_envelope_of(signer.schema)
            .map_err(codes::from_evidence)?;
        // No one-time key is spent on a caller that has left.
        context.ensure_live()?;
        let mut attestation = Attestation::default();
        attestation.document = signer.key.sign(&signer.key_id, unsigned)?;
        attestation.report = text;
        Ok(attestation)
    }

    fn definition(&self, report: &CheckReport) -> Result<Definition<'static>, Error> {
        let (options, limits) = (&self.0.options, self.0.pool.config());
        let solver = self
            .0
            .pool
            .identity()
            .ok()
            .map(|solver| solver.version.clone());
        Ok(Definition {
            // A stricter profile that binds only one module says nothing of the others.
            profile: report
                .least_profile
                .as_str()
                .parse::<Profile>()
                .map_err(codes::from_evidence)?,
            target: None,
            timeout_seconds: self.timeout_ms().div_ceil(1000),
            budgets: json!({
                "rlimit": options.rlimit,
                "enumerate": options.enumerate,
                "timeout_ms": self.timeout_ms(),
                "memory_mib": limits.memory_mib,
            }),
            versions: json!({ "server": env!("CARGO_PKG_VERSION"), "compiler": COMPILER_VERSION, "solver": solver }),
        })
    }
}

fn spelled(time: Timestamp) -> String {
    format!("{time:.6}")
}
