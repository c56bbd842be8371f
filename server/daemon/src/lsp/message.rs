//! Reads parameters and makes replies.

use jsonrpsee::types::ErrorObjectOwned;
use semaprax_protocol::Error;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::{RawValue, to_raw_value};

use crate::rpc::Outcome;

pub fn parse<T: DeserializeOwned>(params: Option<&RawValue>) -> Result<T, Error> {
    serde_json::from_str(params.map_or("{}", RawValue::get))
        .map_err(|error| Error::invalid_params(error.to_string()))
}

pub fn success(result: impl Serialize) -> Outcome {
    to_raw_value(&result).map_err(|error| Error::internal(error.to_string()).into())
}

pub fn refusal(code: i32, message: &str) -> ErrorObjectOwned {
    ErrorObjectOwned::owned(code, message, None::<()>)
}
