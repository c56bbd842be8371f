//! The methods that verify envelopes and receipts. They need no key of the daemon's own.

use semaprax_evidence::Check;
use semaprax_evidence::attestation::{self, ReceiptContext};
use semaprax_protocol::{
    AttestationVerification, AttestationVerifications, CheckOutcome, Document, Error,
    ReceiptVerification, Source, VerifyAttestationParams, VerifyAttestationsParams,
    VerifyReceiptParams,
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::subjects;
use crate::files::Files;
use crate::{Context, Engine};

impl Engine {
    pub fn verify_attestation(
        &self,
        _: &Context,
        params: VerifyAttestationParams,
    ) -> Result<AttestationVerification, Error> {
        Ok(verify(
            params.document.as_bytes(),
            &read_context(params.context)?,
        ))
    }

    /// No path inside a document is opened: the files compared are those that the gate would read now.
    pub fn verify_attestations(
        &self,
        context: &Context,
        params: VerifyAttestationsParams,
    ) -> Result<AttestationVerifications, Error> {
        let mut trusted: attestation::Context = read_context(params.context)?;
        if let Some(source) = params.source.into_source()? {
            trusted.expected_files = Some(subjects::of(
                &self.0.access,
                &source,
                &self.files_of_gate(&source)?,
            )?);
        }
        let mut answer = AttestationVerifications::default();
        for document in params.documents {
            context.ensure_live()?;
            let bytes = match document {
                Document::Text(text) => text.into_bytes(),
                Document::File { path } => {
                    Files::new(&self.0.access, &Source::new(path))?.subject_bytes()?
                }
                _ => return Err(Error::invalid_params("a document of an unknown kind")),
            };
            answer.results.push(verify(&bytes, &trusted));
        }
        Ok(answer)
    }

    pub fn verify_receipt(
        &self,
        _: &Context,
        VerifyReceiptParams(params): VerifyReceiptParams,
    ) -> Result<ReceiptVerification, Error> {
        let trusted: ReceiptContext = read_context(params.context)?;
        let found = attestation::verify_receipt(params.document.as_bytes(), &trusted);
        let mut answer = ReceiptVerification::default();
        answer.verdict = found.verdict.to_string();
        answer.schema = found.schema.map(str::to_owned);
        answer.errors = owned(found.errors);
        answer.details = found.details;
        answer.changed = owned(found.changed);
        answer.skipped = owned(found.skipped);
        Ok(answer)
    }
}

fn verify(document: &[u8], trusted: &attestation::Context) -> AttestationVerification {
    let found = attestation::verify_envelope(document, trusted);
    let outcome = |check| match check {
        Check::Pass => CheckOutcome::Pass,
        Check::Fail => CheckOutcome::Fail,
        Check::Skipped => CheckOutcome::Skipped,
    };
    let mut answer = AttestationVerification::default();
    answer.verdict = found.verdict.to_string();
    answer.checks = found
        .checks
        .into_iter()
        .map(|(name, check)| (name.to_owned(), outcome(check)))
        .collect();
    answer.errors = owned(found.errors);
    answer.details = found.details;
    answer.schema = found.schema.map(str::to_owned);
    answer.status = found.status;
    answer
}

fn read_context<T: DeserializeOwned>(context: Map<String, Value>) -> Result<T, Error> {
    serde_json::from_value(context.into())
        .map_err(|error| Error::invalid_params(format!("`context`: {error}")))
}

fn owned(words: Vec<&str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}
