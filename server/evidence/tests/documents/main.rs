//! The formats through the public API. They form one binary, to keep linking cheap.

mod attestation;
mod certificate;
mod envelope;
mod policy;
mod receipt;

use semaprax_evidence::digest;
use serde_json::{Value, json};

/// The text of an envelope or certificate whose payload was edited, with correct digests. It is
/// written here as another tool might, in serde_json's own style.
fn resealed(document: &str, edit: impl FnOnce(&mut Value)) -> String {
    let mut document: Value = serde_json::from_str(document).unwrap();
    edit(&mut document["payload"]);
    seal(
        document["schema"].as_str().unwrap(),
        &document["payload"].to_string(),
    )
}

fn seal(schema: &str, payload: &str) -> String {
    let digest = digest::in_domain(&schema.replace(".v1", ".payload.v1"), payload.as_bytes());
    let head = json!({ "schema": schema, "digest": digest, "bytes": payload.len() }).to_string();
    format!("{},\"payload\":{payload}}}", head.trim_end_matches('}'))
}

/// Sets, or adds, the member that a JSON pointer names.
fn set(document: &mut Value, pointer: &str, value: Value) {
    match document.pointer_mut(pointer) {
        Some(old) => *old = value,
        None => {
            let (parent, name) = pointer.rsplit_once('/').unwrap();
            document.pointer_mut(parent).unwrap()[name] = value;
        }
    }
}

fn vectors(kind: &str) -> Vec<Value> {
    let folder = std::fs::read_dir(format!(
        "{}/tests/vectors/{kind}",
        env!("CARGO_MANIFEST_DIR")
    ));
    let read = |path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    folder
        .unwrap()
        .map(|entry| read(entry.unwrap().path()))
        .collect()
}

/// A vector's document, parsed, and its context.
fn vector(kind: &str, name: &str) -> (Value, Value) {
    let vector = vectors(kind)
        .into_iter()
        .find(|vector| vector["name"] == name)
        .unwrap();
    (
        serde_json::from_str(vector["document"].as_str().unwrap()).unwrap(),
        vector["context"].clone(),
    )
}
