//! The error that any method can give.

use jsonrpsee::types::error::{
    CALL_EXECUTION_FAILED_CODE, INTERNAL_ERROR_CODE, INVALID_PARAMS_CODE,
};
use jsonrpsee::types::{ErrorObject, ErrorObjectOwned};
use serde::{Deserialize, Serialize};

use crate::Diagnostic;

/// LSP's `RequestCancelled`.
const CANCELLED_CODE: i32 = -32800;

/// A JSON-RPC error whose `data` holds `code` and, for a program that does not compile, `diagnostics`.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {message}")]
#[non_exhaustive]
pub struct Error {
    pub kind: ErrorKind,
    /// Such as `SPX-Z103`.
    pub code: String,
    pub message: String,
    pub diagnostics: Vec<Diagnostic>,
}

/// Decides the numeric JSON-RPC code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// -32000: the request was understood, and its subject is at fault.
    Domain,
    /// -32602.
    InvalidParams,
    /// -32800.
    Cancelled,
    /// -32603: a fault in the daemon.
    Internal,
}

#[derive(Serialize, Deserialize)]
struct Data {
    code: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    diagnostics: Vec<Diagnostic>,
}

impl Error {
    /// A domain error.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            kind: ErrorKind::Domain,
            code: code.into(),
            message: message.into(),
            diagnostics: Vec::new(),
        }
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new("SPX-R001", message).with_kind(ErrorKind::InvalidParams)
    }

    pub fn cancelled() -> Self {
        Self::new("SPX-R002", "the request was cancelled").with_kind(ErrorKind::Cancelled)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new("SPX-R003", message).with_kind(ErrorKind::Internal)
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.kind = kind;
        self
    }

    /// Reads an error off the wire. It is `None` for one with no code of ours, such as an unknown method.
    pub fn from_object(object: &ErrorObject<'_>) -> Option<Self> {
        let data: Data = serde_json::from_str(object.data()?.get()).ok()?;
        Some(Self {
            kind: match object.code() {
                INVALID_PARAMS_CODE => ErrorKind::InvalidParams,
                CANCELLED_CODE => ErrorKind::Cancelled,
                INTERNAL_ERROR_CODE => ErrorKind::Internal,
                _ => ErrorKind::Domain,
            },
            code: data.code,
            message: object.message().to_owned(),
            diagnostics: data.diagnostics,
        })
    }
}

impl From<Error> for ErrorObjectOwned {
    fn from(error: Error) -> Self {
        let number = match error.kind {
            ErrorKind::Domain => CALL_EXECUTION_FAILED_CODE,
            ErrorKind::InvalidParams => INVALID_PARAMS_CODE,
            ErrorKind::Cancelled => CANCELLED_CODE,
            ErrorKind::Internal => INTERNAL_ERROR_CODE,
        };
        let data = Data {
            code: error.code,
            diagnostics: error.diagnostics,
        };
        Self::owned(number, error.message, Some(data))
    }
}
