//! A document that is open in the editor, and the messages that fill it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gen_lsp_types::{Range, Uri};
use semaprax_engine::{Engine, place};
use semaprax_protocol::Source;
use serde::{Deserialize, Deserializer};

use super::text::{Encoding, Text};
use super::uri;

#[derive(Clone)]
pub struct Buffer {
    pub uri: Uri,
    /// As the editor spells it. A document that is no file gets a made-up one.
    pub path: String,
    /// The same however the file is reached.
    pub place: PathBuf,
    pub version: i32,
    pub text: Arc<Text>,
    /// What is checked for its sake: its project's folder, or itself. A settings file has none.
    pub subject: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Opened {
    text_document: Item,
}

#[derive(Deserialize)]
struct Item {
    uri: Uri,
    version: i32,
    #[serde(deserialize_with = "any_text")]
    text: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Changed {
    pub text_document: Versioned,
    content_changes: Vec<Change>,
}

#[derive(Deserialize)]
pub struct Versioned {
    pub uri: Uri,
    version: i32,
}

#[derive(Deserialize)]
struct Change {
    range: Option<Range>,
    #[serde(deserialize_with = "any_text")]
    text: String,
}

impl Buffer {
    pub fn new(opened: Opened, encoding: Encoding) -> Self {
        let Item { uri, version, text } = opened.text_document;
        let path = uri::to_path(&uri).unwrap_or_else(|| format!("/{}", uri::as_file_name(&uri.0)));
        Self {
            uri,
            place: place(Path::new(&path)),
            path,
            version,
            text: Arc::new(Text::new(text, encoding)),
            subject: None,
        }
    }

    pub fn apply(&mut self, changed: Changed) {
        self.version = changed.text_document.version;
        for change in changed.content_changes {
            Arc::make_mut(&mut self.text).replace(change.range, &change.text);
        }
    }

    pub fn belongs_to(&self, subject: &str) -> bool {
        self.subject.as_deref() == Some(subject)
    }

    /// Reads the manifests above the file, of which some may be among the `open` buffers.
    pub fn find_subject(&self, engine: &Engine, open: &[Buffer]) -> Option<String> {
        if self.holds_settings() {
            return None;
        }
        let manifests = open.iter().filter(|buffer| buffer.holds_settings());
        let root = engine.project_root(&source(&self.path, manifests));
        Some(root.unwrap_or_else(|| self.path.clone()))
    }

    fn holds_settings(&self) -> bool {
        self.path.ends_with(".toml") || self.path.ends_with(".json")
    }
}

/// `path`, seen through the buffers. Of two that show one file, the later counts.
pub fn source<'a>(path: &str, buffers: impl IntoIterator<Item = &'a Buffer>) -> Source {
    let by_place: HashMap<_, _> = buffers.into_iter().map(|it| (&it.place, it)).collect();
    let mut source = Source::new(path);
    source.overlay = by_place
        .into_values()
        .map(|buffer| (buffer.path.clone(), buffer.text.as_str().to_owned()))
        .collect();
    source
}

/// An editor that counts in UTF-16 can hold half a surrogate pair. Refusing the message would leave
/// the buffer out of step for good, so the half becomes U+FFFD, which is as wide.
fn any_text<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    struct Lenient;

    impl serde::de::Visitor<'_> for Lenient {
        type Value = String;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            const STARTS_A_SURROGATE: &[u8] = &[0xed];
            let mut text = String::with_capacity(bytes.len());
            for chunk in bytes.utf8_chunks() {
                text.push_str(chunk.valid());
                if chunk.invalid() == STARTS_A_SURROGATE {
                    text.push(char::REPLACEMENT_CHARACTER);
                }
            }
            Ok(text)
        }
    }

    text.deserialize_bytes(Lenient)
}
