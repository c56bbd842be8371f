//! `verify_envelope`.

use std::collections::BTreeSet;

use semaprax_evidence::Code;
use semaprax_evidence::manifest::{self, Manifest, Method};
use semaprax_protocol::{
    CheckOutcome, EnvelopeVerification, Error, ErrorKind, Kernel, Reason, Source, Validity,
    VerificationError, VerifyEnvelopeParams,
};

use super::records::{EARLIER_NONCLAIMS, NONCLAIMS, kernel_mark};
use crate::cache::Reuse;
use crate::{COMPILER_VERSION, Context, EARLIER_VERSIONS, Engine, codes};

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
            (Ok(claimed), Some(source)) => {
                let has =
                    |nonclaims| manifest::has_nonclaims(&params.envelope, nonclaims) == Ok(true);
                let mut methods = claimed.obligations().iter().flat_map(|it| &it.methods);
                // One with no records names no release.
                let may_be_earlier = methods.all(|it| {
                    !it.tool.starts_with("semaprax-")
                        || EARLIER_VERSIONS.contains(&it.tool_version.as_str())
                });
                let has_nonclaims =
                    has(NONCLAIMS) || (may_be_earlier && has(&NONCLAIMS[..EARLIER_NONCLAIMS]));
                self.confirm(context, &claimed, has_nonclaims, &source, &mut report)?
            }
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
        has_nonclaims: bool,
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
        let maker = self.maker(claimed);
        let (fresh, is_stable) = match self.derive(context, material, kernel, Reuse::Nothing) {
            Ok(derived) => derived,
            Err(error) if error.kind != ErrorKind::Domain => return Err(error),
            Err(error) => {
                match maker {
                    Maker::Same if error.code != codes::NO_SOLVER => {
                        report.checks.replay = record(report, Err(drift(error)))
                    }
                    _ => report.notes.push(error.message),
                }
                return Ok(());
            }
        };
        let nonclaims =
            (!has_nonclaims).then(|| "its `nonclaims` are not those of this release".to_owned());
        let exact = claimed.confirm_claims(&fresh).and(match &nonclaims {
            Some(fault) => Err(semaprax_evidence::Error::new(Code::EnvelopeDrift, fault)),
            None => Ok(()),
        });
        let (how, is_known) = match (exact, maker) {
            (Ok(()), Maker::Same | Maker::Other(_)) => {
                report.checks.replay = CheckOutcome::Pass;
                return Ok(());
            }
            (Err(error), _) if !is_stable => {
                report.notes.push(format!(
                    "a solver or kernel is missing or gave no answer, so this settles nothing: {}",
                    error.message
                ));
                return Ok(());
            }
            (exact, Maker::Same) => {
                report.checks.replay = record(report, exact);
                return Ok(());
            }
            (_, Maker::Other(how)) => (how, true),
            (_, Maker::Unknown(how)) => (how, false),
        };
        match claimed
            .unconfirmed_claim(&fresh)
            .map(|claim| claim.or(nonclaims))
        {
            Err(error) => report.checks.replay = record(report, Err(error)),
            Ok(Some(claim)) => report.notes.push(format!(
                "it was made {how}, and this is not confirmed: {claim}; make the manifest again"
            )),
            Ok(None) if is_known => {
                report.checks.replay = CheckOutcome::Pass;
                report.notes.push(format!("it was made {how}; its verdicts are confirmed, though not the scripts and inputs that it cites"));
            }
            Ok(None) => report.notes.push(format!("it was made {how}")),
        }
        Ok(())
    }

    /// By the envelope's own word, so no answer may let a false claim through.
    fn maker(&self, claimed: &Manifest) -> Maker {
        let methods = || {
            claimed
                .obligations()
                .iter()
                .flat_map(|obligation| &obligation.methods)
        };
        let versions_of = |prefix| -> BTreeSet<_> {
            let records = methods().filter(|method| method.tool.starts_with(prefix));
            records.map(|method| method.tool_version.as_str()).collect()
        };
        let was_cut_short = |method: &Method| {
            let reason = method
                .detail
                .as_deref()
                .and_then(|detail| detail.split_once(':')?.0.parse().ok());
            matches!(
                reason,
                Some(Reason::Timeout | Reason::SolverFailed | Reason::SolverNotProvisioned)
            )
        };
        match Vec::from_iter(versions_of("semaprax-"))[..] {
            [] | [COMPILER_VERSION] => match versions_of("z3")
                .into_iter()
                .find(|&it| it != self.solver_version())
            {
                Some(solver) => Maker::Other(format!("with another solver, {solver}")),
                None if methods().any(was_cut_short) => {
                    Maker::Other("while the solver gave no answer".to_owned())
                }
                None => Maker::Same,
            },
            [version] if EARLIER_VERSIONS.contains(&version) => {
                Maker::Other(format!("by compiler version {version}"))
            }
            ref versions => Maker::Unknown(format!(
                "by compiler version {}, which this release does not know",
                versions.join(" and ")
            )),
        }
    }
}

/// What made an envelope. The texts can follow "it was made".
enum Maker {
    /// This release and solver, so a fresh run must give the same.
    Same,
    Other(String),
    Unknown(String),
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
