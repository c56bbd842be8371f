//! `verify_certificate`. It reads no cache.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use semaprax_evidence::certificate::{self as document, Against, Certificate, Claim, Form};
use semaprax_evidence::{Check, Code, Verdict};
use semaprax_protocol::{
    CertificateVerification, CheckOutcome, Error, Validity, VerificationError,
    VerifyCertificateParams,
};
use semaprax_prover::in_basic_subset;

use super::claim::{RebuiltClaim, Target, declaring_module};
use super::kernel::PooledKernel;
use crate::cache::Reuse;
use crate::proving::PooledSolver;
use crate::{Analysis, COMPILER_VERSION, Context, Engine};

impl Engine {
    pub fn verify_certificate(
        &self,
        context: &Context,
        params: VerifyCertificateParams,
    ) -> Result<CertificateVerification, Error> {
        let artifact = params
            .artifact_base64
            .map(|text| BASE64_STANDARD.decode(text))
            .transpose();
        let artifact = artifact.map_err(|error| {
            Error::invalid_params(format!("`artifact_base64` is not base64: {error}"))
        })?;
        let solver = PooledSolver {
            engine: self,
            context,
        };
        let parsed = Certificate::parse(&params.certificate).ok();
        let source =
            params
                .source
                .into_source()?
                .zip(parsed.as_ref())
                .map(|(source, certificate)| Supplied {
                    analysis: self
                        .open(&source, Reuse::Nothing)
                        .map_err(|error| error.message),
                    solver,
                    certificate,
                });
        let kernel = params.kernel.map(|kernel| PooledKernel { solver, kernel });

        let mut against = Against::default();
        against.source = source.as_ref().map(|source| source as _);
        against.artifact = artifact.as_deref();
        against.kernel = kernel.as_ref().map(|kernel| kernel as _);
        let mut report = to_wire(document::verify(&params.certificate, against));
        context.ensure_live()?;

        let is_refutation = parsed
            .as_ref()
            .is_some_and(|certificate| certificate.counterexample.is_some());
        if report.verdict == Validity::Unverified && source.is_none() {
            report.notes.push(
                "anyone can write a certificate; supply the source to have it checked".to_owned(),
            );
        }
        if report.verdict == Validity::Unverified && kernel.is_none() && !is_refutation {
            report
                .notes
                .push("a proof is checked only by a kernel; ask for z3, cvc5 or lean".to_owned());
        }
        Ok(report)
    }
}

/// The source that the verifier named, or why it cannot be read.
struct Supplied<'a> {
    analysis: Result<Analysis, String>,
    solver: PooledSolver<'a>,
    certificate: &'a Certificate,
}

impl document::Subject for Supplied<'_> {
    fn compiler_version(&self) -> &str {
        COMPILER_VERSION
    }

    fn bytes(&self) -> Result<&[u8], String> {
        let analysis = self.analysis.as_ref()?;
        Ok(analysis
            .file(declaring_module(analysis, self.certificate)?)
            .text
            .as_bytes())
    }

    fn rebuild(
        &self,
        certificate: &Certificate,
    ) -> Result<Box<dyn Claim + '_>, semaprax_evidence::Error> {
        let drift = |why: String| semaprax_evidence::Error::new(Code::CertificateDrift, why);
        let id = &certificate.declaration_id;
        let analysis = self.analysis.as_ref().map_err(|why| drift(why.clone()))?;
        analysis
            .ensure_compiles()
            .map_err(|error| drift(format!("the source does not compile: {}", error.message)))?;
        let target = Target::find(analysis, id, certificate.goal).map_err(drift)?;
        if certificate.form == Form::Basic && !in_basic_subset(analysis.program(), target.function)
        {
            return Err(drift(format!(
                "`{id}` is outside the bounds that the certificate states"
            )));
        }
        match RebuiltClaim::new(
            analysis,
            self.solver,
            target,
            &certificate.hints,
            certificate.limits.timeout_ms,
        ) {
            Ok(claim) => Ok(Box::new(claim)),
            Err(why) => Err(semaprax_evidence::Error::new(
                Code::CertificateInvalid,
                format!("the hints are refused: {why}"),
            )),
        }
    }
}

fn to_wire(found: document::Verification) -> CertificateVerification {
    let outcome = |check| match check {
        Check::Pass => CheckOutcome::Pass,
        Check::Fail => CheckOutcome::Fail,
        Check::Skipped => CheckOutcome::Skipped,
    };
    let mut report = CertificateVerification::default();
    report.verdict = match found.verdict {
        Verdict::Valid => Validity::Valid,
        Verdict::Invalid => Validity::Invalid,
        _ => Validity::Unverified,
    };
    report.checks.structure = outcome(found.checks.structure);
    report.checks.source = outcome(found.checks.source);
    report.checks.artifact = outcome(found.checks.artifact);
    report.checks.replay = outcome(found.checks.replay);
    report.checks.kernel = outcome(found.checks.kernel);
    let errors = found.errors.into_iter();
    report.errors = errors
        .map(|error| VerificationError {
            code: error.code.to_string(),
            message: error.message,
        })
        .collect();
    report.claim = found.claim;
    report
}
