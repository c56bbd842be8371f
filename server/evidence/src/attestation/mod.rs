//! Signed attestations: the envelopes and continuity receipts of the Causal Continuity Engine,
//! in version 1 (its release 0.1.6) and version 2 (its release 0.5.0).
//!
//! ```
//! use semaprax_evidence::Verdict;
//! use semaprax_evidence::attestation::{Context, verify_envelope};
//!
//! let mut context = Context::default();
//! context.expected_project = Some("ledger".into());
//! let answer = verify_envelope(br#"{"a": 1, "a": 2}"#, &context);
//! assert_eq!((answer.verdict, answer.errors), (Verdict::Invalid, vec!["E_CJSON"]));
//! ```

mod envelope;
mod gate;
mod ijson;
mod issue;
mod receipt;
mod shape;
mod signature;
pub(crate) mod sufficiency;
mod version;

pub use envelope::{Context, Verification, verify_envelope};
pub use gate::{Definition, GateOutcome, GateRun, Named};
pub use issue::Unsigned;
pub use receipt::{Chains, ReceiptContext, ReceiptVerification, verify_receipt};
pub use shape::is_identifier;
pub use signature::{HmacKey, LamportKey};
pub use version::{EnvelopeSchema, ReceiptSchema};

/// A larger document is refused unread.
pub const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// A check that failed: its code, and a sentence for a person.
struct Fault {
    code: &'static str,
    detail: String,
}

fn require(holds: bool, code: &'static str, detail: &str) -> Result<(), Fault> {
    if holds {
        Ok(())
    } else {
        Err(Fault::new(code, detail))
    }
}

impl Fault {
    fn new(code: &'static str, detail: impl Into<String>) -> Self {
        Self {
            code,
            detail: detail.into(),
        }
    }
}
