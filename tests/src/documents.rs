//! Forges documents whose digests are right.

use semaprax_evidence::digest::in_domain;
use serde_json::Value;

pub fn payload(document: &str) -> Value {
    serde_json::from_str::<Value>(document).unwrap()["payload"].take()
}

/// The envelope or certificate with its payload edited, and every digest over that made again.
pub fn reseal(document: &str, edit: impl FnOnce(&mut Value)) -> String {
    let mut payload = payload(document);
    edit(&mut payload);
    let schema = payload["schema"].as_str().unwrap().to_owned();
    let family = schema.strip_suffix(".v1").unwrap();
    if let Some(script) = payload["script"].as_str() {
        payload["script_sha256"] =
            in_domain(&format!("{family}.script.v1"), script.as_bytes()).into();
    }
    let text = payload.to_string();
    let digest = in_domain(&format!("{family}.payload.v1"), text.as_bytes());
    format!(
        r#"{{"schema":"{schema}","digest":"{digest}","bytes":{},"payload":{text}}}"#,
        text.len()
    )
}
