//! `verify_envelope`.

use semaprax_evidence::Code;
use semaprax_evidence::manifest::{self, Manifest};
use semaprax_protocol::{
    CheckOutcome, EnvelopeVerification, Error, ErrorKind, Kernel, Source, Validity,
    VerificationError, VerifyEnvelopeParams,
};

use super::records::kernel_mark;
use crate::cache::Reuse;
use crate::{Context, Engine, codes};

impl Engine {
    pub fn verify_envelope(
        &self,
        context: &Context,
        params: VerifyEnvelopeParams,
    ) -> Result<EnvelopeVerification, Error> {
        let source = params.source.into_source()?;
        let mut report = EnvelopeVerification::default();
        let claimed = manifest::verify_envelope(&params.envelope);
        report.checks.structure = record(
            &mut report,
            claimed.as_ref().map(drop).map_err(Clone::clone),
        );
        match (claimed, source) {
            (Ok(claimed), Some(source)) => self.confirm(context, &claimed, &source, &mut report)?,
            (Ok(_), None) => report.notes.push(
                "anyone can write an envelope; supply the source to have its claims checked"
                    .to_owned(),
            ),
            (Err(_), _) => {}
        }
        report.verdict = match report.checks.replay {
            _ if !report.errors.is_empty() => Validity::Invalid,
            CheckOutcome::Pass => Validity::Valid,
            _ => Validity::Unverified,
        };
        Ok(report)
    }

    fn confirm(
        &self,
        context: &Context,
        claimed: &Manifest,
        source: &Source,
        report: &mut EnvelopeVerification,
    ) -> Result<(), Error> {
        let material = match self.material(source) {
            Ok(material) => material,
            Err(error) => {
                report.checks.source = record(report, Err(drift(error)));
                return Ok(());
            }
        };
        let file = &material.inputs.modules[material.inputs.focus.start].file;
        report.checks.source = record(report, claimed.confirm_source(file.text.as_bytes()));
        if report.checks.source == CheckOutcome::Fail {
            return Ok(());
        }
        let methods = || {
            claimed
                .obligations()
                .iter()
                .flat_map(|obligation| &obligation.methods)
        };
        let was_asked =
            |&kernel: &Kernel| methods().any(|method| method.inputs.contains(&kernel_mark(kernel)));
        let kernel = [Kernel::Lean, Kernel::Cvc5, Kernel::Z3]
            .into_iter()
            .find(was_asked);
        match self.derive(context, material, kernel, Reuse::Nothing) {
            Ok((fresh, is_stable)) => match claimed.confirm_claims(&fresh) {
                Err(error) if !is_stable => {
                    report.notes.push(format!("a solver or kernel is missing or gave no answer, so this settles nothing: {}", error.message));
                }
                outcome => report.checks.replay = record(report, outcome),
            },
            Err(error) if error.code == codes::NO_SOLVER => report.notes.push(error.message),
            Err(error) if error.kind == ErrorKind::Domain => {
                report.checks.replay = record(report, Err(drift(error)))
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

fn drift(error: Error) -> semaprax_evidence::Error {
    semaprax_evidence::Error::new(Code::EnvelopeDrift, error.message)
}

fn record(
    report: &mut EnvelopeVerification,
    outcome: Result<(), semaprax_evidence::Error>,
) -> CheckOutcome {
    let Err(error) = outcome else {
        return CheckOutcome::Pass;
    };
    report.errors.push(VerificationError {
        code: error.code.to_string(),
        message: error.message,
    });
    CheckOutcome::Fail
}
