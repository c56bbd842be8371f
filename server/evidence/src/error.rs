use serde::Serialize;

/// Why a document was refused, or could not be written.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{code}: {message}")]
#[non_exhaustive]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
        }
    }
}

tokens! {
    /// The stable code of an [`Error`].
    #[non_exhaustive]
    pub enum Code {
        /// An option out of range, or a bad external record.
        BadOption = "SPX-Z101",
        EnvelopeTooLarge = "SPX-Z102",
        EnvelopeMalformed = "SPX-Z103",
        /// The envelope does not match the source.
        EnvelopeDrift = "SPX-Z104",
        NothingToCertify = "SPX-Z105",
        /// Malformed, or at odds with the script, the replay, the kernel or a supplied artifact.
        CertificateInvalid = "SPX-Z106",
        /// Made for another version, source, declaration or artifact.
        CertificateDrift = "SPX-Z107",
        BadPolicyInput = "SPX-Z601",
        ReportTooLarge = "SPX-Z602",
        /// What was to be signed is no well-formed attestation.
        NotAttestable = "SPX-Z801",
    }
}

impl Code {
    /// For `map_err`.
    pub(crate) fn error(self) -> impl Fn(String) -> Error {
        move |message| Error::new(self, message)
    }
}
