//! The wire protocol of the SEMAPRAX assurance daemon: JSON-RPC 2.0 with parameters by name.
//!
//! Each method has one parameter type, which implements [`Request`]. An unknown parameter is an
//! error; an unknown member of a result is ignored. Types that may grow are `#[non_exhaustive]`:
//! make one with `new` or `default`, then set its fields.

#[macro_use]
mod tokens;

mod api;
mod attestation;
mod audit;
mod certificate;
mod check;
mod compare;
mod diagnostic;
mod error;
mod execution;
mod explain;
pub mod framing;
mod location;
mod manifest;
mod openrpc;
mod policy;
mod source;
mod status;

pub use api::{AssuranceClient, AssuranceServer, CANCEL_REQUEST, Request, openrpc_document};
pub use attestation::*;
pub use audit::*;
pub use certificate::*;
pub use check::*;
pub use compare::*;
pub use diagnostic::*;
pub use error::{Error, ErrorKind};
pub use execution::*;
pub use explain::*;
pub use location::{LineIndex, Location};
pub use manifest::*;
pub use policy::*;
pub use source::{OptionalSource, Source, Subject};
pub use status::*;
pub use tokens::UnknownToken;

/// Today's date in UTC, as `as_of` takes it.
pub fn today() -> String {
    jiff::Timestamp::now().strftime("%Y-%m-%d").to_string()
}

fn is_false(flag: &bool) -> bool {
    !flag
}
