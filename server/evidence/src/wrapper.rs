//! The outer form that envelopes and certificates share:
//! `{"schema":…,"digest":…,"bytes":…,"payload":{…}}`.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::digest::Domain;
use crate::json;
use crate::reader::{Object, Read};

#[derive(Clone, Copy)]
pub struct Wrapper {
    pub schema: &'static str,
    pub domain: Domain,
}

impl Wrapper {
    pub fn seal(self, payload: &impl Serialize) -> String {
        #[derive(Serialize)]
        struct Sealed {
            schema: &'static str,
            digest: String,
            bytes: usize,
            payload: Box<RawValue>,
        }
        let text = json::ordered(payload);
        json::ordered(&Sealed {
            schema: self.schema,
            digest: self.domain.digest(text.as_bytes()),
            bytes: text.len(),
            payload: RawValue::from_string(text).expect("it was just written as JSON"),
        })
    }

    /// The payload of a document whose schema is that of one of `wrappers`, and that one's index.
    pub fn open(text: &str, wrappers: &[Self]) -> Read<(usize, Value)> {
        let document: Value =
            serde_json::from_str(text).map_err(|error| format!("not JSON: {error}"))?;
        let schemas: Vec<_> = wrappers.iter().map(|wrapper| wrapper.schema).collect();
        // First, since another schema may have other members.
        if let Some(other) = document["schema"]
            .as_str()
            .filter(|it| !schemas.contains(it))
        {
            let known = schemas.join(" or ");
            return Err(format!(
                "its `schema` is {other:?}, and this release reads only {known}"
            ));
        }
        let outer = Object::closed(
            &document,
            "document",
            &["schema", "digest", "bytes", "payload"],
        )?;
        let index = outer.read("schema", &schemas.join(" or "), |value| {
            schemas.iter().position(|schema| value == schema)
        })?;
        let (digest, bytes) = (outer.digest("digest")?, outer.integer("bytes")?);

        let inner = text
            .strip_suffix('}')
            .ok_or("the last byte is not `}`; remove any trailing newline")?;
        let payload = inner
            .split_once("\"payload\":")
            .map(|(_, payload)| payload)
            .filter(|payload| payload.starts_with('{') && payload.ends_with('}'))
            .ok_or("`payload` is not the last member, or has whitespace around it; was the document reformatted?")?;
        if payload.len() as u64 != bytes {
            return Err(format!(
                "the payload has {} bytes, but `bytes` says {bytes}",
                payload.len()
            ));
        }
        if wrappers[index].domain.digest(payload.as_bytes()) != digest {
            return Err("the payload does not match `digest`".into());
        }
        let payload = serde_json::from_str(payload)
            .map_err(|error| format!("the payload is not JSON by itself: {error}"))?;
        Ok((index, payload))
    }
}
