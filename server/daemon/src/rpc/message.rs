//! The JSON-RPC envelope. jsonrpsee's own cannot hold a negative or fractional id.

use jsonrpsee::types::ErrorObjectOwned;
use jsonrpsee::types::error::{INVALID_REQUEST_CODE, PARSE_ERROR_CODE};
use semaprax_protocol::Error;
use serde::de::{IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use super::Outcome;
use crate::limits;

pub enum Incoming<'a> {
    Single(Message<'a>),
    Batch(Vec<Message<'a>>),
}

pub enum Message<'a> {
    /// With no id, a notification.
    Call {
        id: Option<&'a RawValue>,
        method: String,
        params: Option<&'a RawValue>,
    },
    Response {
        id: &'a RawValue,
        succeeded: bool,
    },
    Invalid(Reply),
}

/// Members are kept raw, so that a wrong one can still be reported under the message's id.
#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    jsonrpc: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    id: Option<&'a RawValue>,
    method: Option<&'a RawValue>,
    params: Option<&'a RawValue>,
    #[serde(default, deserialize_with = "present")]
    result: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

/// Tells a member that is null from one that is absent.
fn present<'de, D: Deserializer<'de>>(member: D) -> Result<Option<&'de RawValue>, D::Error> {
    Deserialize::deserialize(member).map(Some)
}

impl<'a> Incoming<'a> {
    pub fn parse(frame: &'a [u8]) -> Self {
        let frame = frame
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(frame)
            .trim_ascii_start();
        if !frame.starts_with(b"[") {
            return Self::Single(Message::parse(frame));
        }
        let mut json = serde_json::Deserializer::from_slice(frame);
        let refusal = match json
            .deserialize_seq(BatchVisitor)
            .and_then(|batch| json.end().map(|()| batch))
        {
            Err(error) => not_json(&error),
            Ok(batch) if batch.is_empty() => invalid(RawValue::NULL, "a batch cannot be empty"),
            Ok(batch) if batch.len() > limits::BATCH_LENGTH => {
                too_large(&format!("{} requests in a batch", limits::BATCH_LENGTH))
            }
            Ok(batch) => {
                return Self::Batch(
                    batch
                        .iter()
                        .map(|raw| Message::parse(raw.get().as_bytes()))
                        .collect(),
                );
            }
        };
        Self::Single(refusal)
    }

    pub fn too_large() -> Self {
        Self::Single(too_large(&format!(
            "{} bytes in a message",
            limits::MESSAGE_BYTES
        )))
    }
}

/// Keeps one element past the limit, and no more.
struct BatchVisitor;

impl<'de> Visitor<'de> for BatchVisitor {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a batch")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self::Value, A::Error> {
        let mut batch = Vec::new();
        while let Some(element) = elements.next_element()? {
            if batch.len() <= limits::BATCH_LENGTH {
                batch.push(element);
            }
        }
        Ok(batch)
    }
}

impl<'a> Message<'a> {
    fn parse(text: &'a [u8]) -> Self {
        match text
            .starts_with(b"{")
            .then(|| serde_json::from_slice::<Envelope<'_>>(text))
        {
            Some(Ok(envelope)) => envelope.classify(),
            Some(Err(error)) if !error.is_data() => not_json(&error),
            unfit => match (serde_json::from_slice::<IgnoredAny>(text), unfit) {
                (Err(error), _) => not_json(&error),
                (_, Some(Err(error))) => invalid(RawValue::NULL, &error.to_string()),
                _ => invalid(RawValue::NULL, "a request is an object"),
            },
        }
    }
}

impl<'a> Envelope<'a> {
    fn classify(self) -> Message<'a> {
        let string = |member: Option<&RawValue>| serde_json::from_str::<String>(member?.get()).ok();
        if self
            .id
            .is_some_and(|id| id.get().starts_with(['{', '[', 't', 'f']))
        {
            return invalid(RawValue::NULL, "`id` is a string, a number or null");
        }
        let id = self.id.unwrap_or(RawValue::NULL);
        if string(self.jsonrpc).as_deref() != Some("2.0") {
            return invalid(id, "`jsonrpc` must be \"2.0\"");
        }
        // Editors send null for no parameters.
        if self
            .params
            .is_some_and(|params| !params.get().starts_with(['{', '[', 'n']))
        {
            return invalid(id, "`params` is an object or an array");
        }
        match string(self.method) {
            Some(method) => Message::Call {
                id: self.id,
                method,
                params: self.params,
            },
            None if self.method.is_none()
                && self.id.is_some()
                && self.result.or(self.error).is_some() =>
            {
                Message::Response {
                    id,
                    succeeded: self.error.is_none(),
                }
            }
            None => invalid(id, "`method` must be a string"),
        }
    }
}

fn not_json(error: &serde_json::Error) -> Message<'static> {
    let error = Error::new("SPX-R009", format!("the message is not JSON: {error}"));
    refusal(RawValue::NULL, PARSE_ERROR_CODE, error)
}

fn invalid(id: &RawValue, why: &str) -> Message<'static> {
    refusal(
        id,
        INVALID_REQUEST_CODE,
        Error::new("SPX-R009", format!("not a JSON-RPC 2.0 request: {why}")),
    )
}

fn too_large(limit: &str) -> Message<'static> {
    refusal(
        RawValue::NULL,
        INVALID_REQUEST_CODE,
        limits::too_large(limit),
    )
}

/// Our error, under one of the numbers that JSON-RPC reserves.
fn refusal(id: &RawValue, number: i32, error: Error) -> Message<'static> {
    let error = ErrorObjectOwned::from(error);
    Message::Invalid(Reply::new(
        id.to_owned(),
        Err(ErrorObjectOwned::owned(
            number,
            error.message(),
            error.data(),
        )),
    ))
}

#[derive(Serialize)]
pub struct Reply {
    jsonrpc: &'static str,
    id: Box<RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorObjectOwned>,
}

impl Reply {
    pub fn new(id: Box<RawValue>, outcome: Outcome) -> Self {
        let (result, error) =
            outcome.map_or_else(|error| (None, Some(error)), |result| (Some(result), None));
        Self {
            jsonrpc: "2.0",
            id,
            result,
            error,
        }
    }
}

/// An error that answers no request.
pub fn unprompted(error: Error) -> Reply {
    Reply::new(RawValue::NULL.to_owned(), Err(error.into()))
}
