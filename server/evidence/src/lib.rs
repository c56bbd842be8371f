//! The documents that SEMAPRAX assurance tools exchange: manifests, deltas, policy reports, proof
//! certificates and signed attestations.
//!
//! Nothing here reads a file, starts a process or knows the compiler. Documents travel as text,
//! because their digests cover exact bytes.
//!
//! ```
//! use semaprax_evidence::manifest::{Kind, Limits, Manifest, Method, Obligation, Source};
//! use semaprax_evidence::policy::{self, Profile};
//! use semaprax_evidence::{Class, manifest};
//!
//! let mut clause = Obligation::new(Kind::Postcondition, "math.abs", "ensure:0");
//! clause.methods.push(Method::new(Class::RuntimeGuarded, "my-guard", "1.0"));
//! let source = Source::new("abs.spx", "r1", b"module math;");
//! let envelope = Manifest::new(source, vec![clause], vec![])?.to_envelope(Limits::default(), &[])?;
//!
//! let received = manifest::verify_envelope(&envelope)?;
//! assert!(policy::evaluate(&received, Profile::AllowRuntimeGuard).passed());
//! assert!(!policy::evaluate(&received, Profile::RequireStatic).passed());
//! # Ok::<(), semaprax_evidence::Error>(())
//! ```

#[macro_use]
mod token;

pub mod attestation;
pub mod certificate;
pub mod delta;
pub mod digest;
pub mod manifest;
pub mod policy;

mod error;
mod json;
mod lattice;
mod outcome;
#[cfg(test)]
mod proofs;
mod reader;
mod wrapper;

pub use error::{Code, Error};
pub use lattice::Class;
pub use outcome::{Check, Verdict};
