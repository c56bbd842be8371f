//! The levels of verification, from the cheapest to the dearest.

use serde::Serialize;

use super::write::{SOLVER, nonclaims};
use super::{Artifact, Certificate, Claim, Counterexample, Form, Goal, SourceDigest, Violation};
use crate::{Check, Code, Error, Verdict};

/// Checks a certificate as far as `against` allows.
pub fn verify(text: &str, against: Against<'_>) -> Verification {
    let mut report = Verification::default();
    match Certificate::parse(text) {
        Ok(certificate) => {
            report.checks.structure = Check::Pass;
            report.check(&certificate, against);
        }
        Err(error) => report.checks.structure = report.record(Err(error)),
    }
    report.verdict = report.checks.verdict();
    report
}

/// What the verifier has besides the certificate. The default is nothing.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct Against<'a> {
    pub source: Option<&'a dyn Subject>,
    /// A Wasm module from anywhere.
    pub artifact: Option<&'a [u8]>,
    pub kernel: Option<&'a dyn Kernel>,
}

/// A source file that the verifier chose, and a compiler for it.
pub trait Subject {
    fn compiler_version(&self) -> &str;
    /// The file's exact bytes, or why it cannot be read.
    fn bytes(&self) -> Result<&[u8], String>;
    /// Derives the certificate's goal again, with no solver and no cache. The error is `SPX-Z107` if
    /// the source has no such goal, or none of that [`Form`], and `SPX-Z106` for bad hints.
    fn rebuild(&self, certificate: &Certificate) -> Result<Box<dyn Claim + '_>, Error>;
}

/// A checker of proofs. It is asked last, and only about a proved claim that every other check
/// accepted, so it can refuse a certificate but never rescue one.
pub trait Kernel {
    fn check(&self, claim: &dyn Claim) -> KernelAnswer;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum KernelAnswer {
    Confirmed,
    /// It found the claim false; the text says how.
    Rejected(String),
    /// It is missing, out of budget or unable to express the claim; the text says which.
    GaveUp(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verification {
    pub verdict: Verdict,
    pub checks: Checks,
    /// Why a check failed, or why a kernel that was asked for gave no answer.
    pub errors: Vec<Error>,
    /// The goal in source syntax, or its denial, once the source has been shown to give it.
    pub claim: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Checks {
    pub structure: Check,
    pub source: Check,
    pub artifact: Check,
    pub replay: Check,
    pub kernel: Check,
}

impl Checks {
    fn verdict(self) -> Verdict {
        if [
            self.structure,
            self.source,
            self.artifact,
            self.replay,
            self.kernel,
        ]
        .contains(&Check::Fail)
        {
            Verdict::Invalid
        } else if self.source == Check::Pass
            && (self.kernel == Check::Pass || self.replay == Check::Pass)
        {
            Verdict::Valid
        } else {
            Verdict::Unverified
        }
    }
}

impl Default for Verification {
    fn default() -> Self {
        let skipped = Check::Skipped;
        Self {
            verdict: Verdict::Unverified,
            checks: Checks {
                structure: skipped,
                source: skipped,
                artifact: skipped,
                replay: skipped,
                kernel: skipped,
            },
            errors: Vec::new(),
            claim: None,
        }
    }
}

impl Verification {
    fn check(&mut self, certificate: &Certificate, against: Against<'_>) {
        let claim = against.source.and_then(|subject| {
            let bound = certificate.bind(subject);
            self.checks.source = self.record(bound.as_ref().map(drop).map_err(Error::clone));
            bound.ok()
        });
        let claim = claim.as_deref();
        self.claim = claim.map(|claim| certificate.assertion(claim));
        if let Some(outcome) = certificate.check_artifact(claim, against.artifact) {
            self.checks.artifact = self.record(outcome);
        }
        match (&certificate.counterexample, claim, against.kernel) {
            (Some(recorded), Some(claim), _) => {
                self.checks.replay = self.record(replay(certificate.form, recorded, claim))
            }
            (None, claim, Some(kernel)) if self.errors.is_empty() => {
                self.checks.kernel = self.ask(kernel, claim)
            }
            _ => {}
        }
    }

    fn ask(&mut self, kernel: &dyn Kernel, claim: Option<&dyn Claim>) -> Check {
        let answer = match claim {
            None => KernelAnswer::GaveUp(
                "a kernel is only given a script rebuilt from the source; supply the source".into(),
            ),
            Some(claim) => match kernel.check(claim) {
                KernelAnswer::Confirmed if !claim.some_input_returns() => KernelAnswer::GaveUp(
                    "no admitted input was seen to return, so the claim may be vacuous".into(),
                ),
                answer => answer,
            },
        };
        let (check, message) = match answer {
            KernelAnswer::Confirmed => return Check::Pass,
            KernelAnswer::Rejected(message) => (Check::Fail, message),
            KernelAnswer::GaveUp(message) => (Check::Skipped, message),
        };
        self.errors.push(invalid(message));
        check
    }

    fn record(&mut self, outcome: Result<(), Error>) -> Check {
        let Err(error) = outcome else {
            return Check::Pass;
        };
        self.errors.push(error);
        Check::Fail
    }
}

impl Certificate {
    /// The claim that the source gives, if it is the one that this certificate records.
    fn bind<'s>(&self, subject: &'s dyn Subject) -> Result<Box<dyn Claim + 's>, Error> {
        let (recorded, running) = (&self.compiler_version, subject.compiler_version());
        if recorded != running {
            return Err(drift(format!(
                "only compiler version {recorded} can check this certificate against its source, and this is {running}; \
                 `semaprax-client certificate renew` decides its goal afresh"
            )));
        }
        self.confirm_source(subject.bytes().map_err(drift)?)?;
        let claim = subject.rebuild(self)?;
        if claim.revision() != self.source.revision {
            return Err(drift(
                "the source has another revision than the certificate records",
            ));
        }
        if self.form == Form::Extended {
            self.check_sources(&SourceDigest::all_of(&*claim))?;
        }
        if claim.script() != self.script {
            return Err(invalid("the script is not the one that the source gives"));
        }
        if self.form == Form::Extended && claim.bounds() != self.bounds {
            return Err(invalid("`bounds` does not describe the script"));
        }
        if self.nonclaims != serde_json::json!(nonclaims(self.form, self.goal)) {
            return Err(invalid(
                "`nonclaims` is not what this compiler version writes",
            ));
        }
        if self.solver != SOLVER {
            return Err(invalid(format!(
                "the solver's `identity` is not `{SOLVER}`"
            )));
        }
        Ok(claim)
    }

    /// `SPX-Z107` unless these are the bytes of the file that declares the goal.
    pub fn confirm_source(&self, bytes: &[u8]) -> Result<(), Error> {
        match self.form.source_digest(bytes) == self.source.sha256 {
            true => Ok(()),
            false => Err(drift(
                "the source is not the one that the certificate was made from",
            )),
        }
    }

    /// The files that the goal relied on, as [`Claim::sources`] names them. The basic form lists none.
    pub fn source_names(&self) -> impl Iterator<Item = &str> {
        self.sources.iter().map(|source| source.path.as_str())
    }

    /// `SPX-Z107` unless `bytes_of` gives each of [`Self::source_names`] as it was.
    pub fn confirm_sources<'b>(
        &self,
        bytes_of: impl Fn(&str) -> Option<&'b [u8]>,
    ) -> Result<(), Error> {
        let digest_of = |name| bytes_of(name).map(|bytes| self.form.source_digest(bytes));
        let mut sources = self.sources.iter();
        let changed =
            sources.find(|source| digest_of(&source.path).as_ref() != Some(&source.sha256));
        changed.map_or(Ok(()), |source| Err(source.changed()))
    }

    /// All that `VALID` vouches for. The goal and the counterexample are those that are checked.
    fn assertion(&self, claim: &dyn Claim) -> String {
        let statement = claim.statement();
        match (
            self.counterexample.as_ref().map(|found| &found.violation),
            self.goal,
        ) {
            (None, _) => statement,
            (Some(Violation::Trapped(_)), Goal::Postcondition(_) | Goal::Law) => {
                format!(
                    "it is false that {statement}, in that an admitted input fails; the clause may be true whenever it returns"
                )
            }
            (Some(_), _) => format!("it is false that {statement}"),
        }
    }

    fn check_sources(&self, found: &[SourceDigest]) -> Result<(), Error> {
        let unrecorded = found.iter().find(|source| !self.sources.contains(source));
        match unrecorded.or_else(|| self.sources.iter().find(|source| !found.contains(source))) {
            Some(source) => Err(source.changed()),
            None if self.sources != found => {
                Err(invalid("`sources` is out of order, or repeats a file"))
            }
            None => Ok(()),
        }
    }

    /// `None` if there is nothing to compare.
    fn check_artifact(
        &self,
        claim: Option<&dyn Claim>,
        supplied: Option<&[u8]>,
    ) -> Option<Result<(), Error>> {
        let rebuilt = claim
            .map(|claim| claim.artifact().map(Artifact::of))
            .filter(|rebuilt| rebuilt.is_some() || self.artifact.is_some());
        let supplied = supplied.map(Artifact::of);
        match (rebuilt, supplied) {
            (None, None) => None,
            (Some(rebuilt), _) if rebuilt != self.artifact => Some(Err(drift(
                "the source does not compile to the Wasm module that the certificate records; if it was made in a project, the whole project is needed",
            ))),
            (_, supplied @ Some(_)) if supplied != self.artifact => Some(Err(invalid(
                "the supplied module is not the one that the certificate records",
            ))),
            _ => Some(Ok(())),
        }
    }
}

impl SourceDigest {
    fn changed(&self) -> Error {
        drift(format!(
            "{} is not as it was when the certificate was made",
            self.path
        ))
    }
}

fn replay(form: Form, recorded: &Counterexample, claim: &dyn Claim) -> Result<(), Error> {
    let found = claim
        .replay(recorded)
        .map_err(|why| invalid(format!("the counterexample does not replay: {why}")))?;
    if found.violation != recorded.violation {
        let (found, recorded) = (&found.violation, &recorded.violation);
        return Err(invalid(format!(
            "the certificate says that its input {recorded}, but it {found}"
        )));
    }
    // A basic model may list more than the parameters, and replay ignores the rest.
    if form == Form::Extended && found.model != recorded.model {
        return Err(invalid(
            "the counterexample's `model` disagrees with its `args`",
        ));
    }
    Ok(())
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::CertificateInvalid, message)
}

fn drift(message: impl Into<String>) -> Error {
    Error::new(Code::CertificateDrift, message)
}
