//! The codes of the engine's own diagnostics and errors.

use semaprax_evidence::Code;
use semaprax_protocol::{Diagnostic, Error, ErrorKind, Location, Severity};

pub const UNREADABLE: &str = "SPX-I001";
pub const NOT_A_FILE: &str = "SPX-I002";
pub const FORBIDDEN: &str = "SPX-I003";
pub const TOO_LARGE: &str = "SPX-I004";
pub const NOT_UTF8: &str = "SPX-I005";

pub const BAD_MANIFEST: &str = "SPX-J100";
pub const UNKNOWN_MANIFEST_KEY: &str = "SPX-J120";
pub const DEPENDENCY: &str = "SPX-J121";
pub const NO_MAIN: &str = "SPX-T105";

pub const BAD_POLICY: &str = Code::BadPolicyInput.as_str();
pub const NOTHING_TO_CERTIFY: &str = Code::NothingToCertify.as_str();

pub const CLAUSE_FALSE: &str = "SPX-Z701";
pub const CAN_FAIL: &str = "SPX-Z702";
pub const MAIN_FAILS: &str = "SPX-Z703";
pub const NOT_PROVED: &str = "SPX-Z704";
pub const VACUOUS: &str = "SPX-Z705";
pub const UNCHECKED: &str = "SPX-Z706";
pub const INCOMPLETE: &str = "SPX-Z707";
pub const WEAKER_EVIDENCE: &str = "SPX-Z708";
pub const ASSUMPTION_EXPIRED: &str = "SPX-Z709";
pub const HINT_REJECTED: &str = "SPX-Z710";
pub const BASELINE_STALE: &str = "SPX-Z711";
pub const NO_SOLVER: &str = "SPX-Z712";
pub const NEVER_ENDS: &str = "SPX-Z730";
pub const TOO_DEEP: &str = "SPX-Z731";
pub const WAIVER_LAPSED: &str = "SPX-Z713";
pub const NO_ARTIFACT: &str = "SPX-Z720";
pub const CANNOT_RUN: &str = "SPX-Z721";

pub const BAD_ATTEST_CONFIG: &str = "SPX-Z802";
pub const NO_KEY: &str = "SPX-Z803";
pub const PROFILE_TOO_WEAK: &str = "SPX-Z804";

pub fn from_evidence(error: semaprax_evidence::Error) -> Error {
    let kind = match error.code {
        Code::BadOption | Code::BadPolicyInput => ErrorKind::InvalidParams,
        _ => ErrorKind::Domain,
    };
    Error::new(error.code.as_str(), error.message).with_kind(kind)
}

pub fn internal(error: impl std::fmt::Display) -> Error {
    Error::internal(error.to_string())
}

/// The error of a program that does not compile, which `check` turns into a result.
pub fn does_not_compile(errors: Vec<Diagnostic>) -> Error {
    let first = &errors[0];
    let more = match errors.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    let message = format!("{}: {}{more}", first.location, first.message);
    let mut error = Error::new(&first.code, message);
    error.diagnostics = errors;
    error
}

/// One fault that keeps a program from being compiled at all.
pub fn broken(code: &str, location: Location, message: impl Into<String>, help: &str) -> Error {
    does_not_compile(vec![
        Diagnostic::new(code, Severity::Error, message, location).with_help(help),
    ])
}
