//! The text that a report's locations point into. Reports carry none: the user's own rights decide
//! what they may read.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use semaprax_protocol::{FileRead, LineIndex};
use sha2::{Digest, Sha256};

/// Reads each file once.
#[derive(Default)]
pub struct Sources {
    /// The digest of each file as it was checked.
    checked: HashMap<String, String>,
    read: HashMap<String, Option<Rc<SourceText>>>,
}

pub struct SourceText {
    pub text: String,
    pub lines: LineIndex,
}

const MAX_SOURCE_BYTES: u64 = 16 << 20;

impl Sources {
    /// Verdicts beside other text than they were reached on would mislead, so a file of these that
    /// has changed since counts as unreadable.
    pub fn as_checked<'a>(files: impl IntoIterator<Item = &'a FileRead>) -> Self {
        let checked = files
            .into_iter()
            .map(|file| (file.path.clone(), file.sha256.clone()));
        Self {
            checked: checked.collect(),
            read: HashMap::new(),
        }
    }

    /// None for a file that is gone, changed, too large, not text or no regular file.
    pub fn get(&mut self, path: &str) -> Option<Rc<SourceText>> {
        let is_as_checked = |source: &Rc<SourceText>| {
            self.checked.get(path).is_none_or(|checked| {
                *checked == format!("sha256:{}", hex::encode(Sha256::digest(&source.text)))
            })
        };
        let source = self.read.entry(path.to_owned());
        source
            .or_insert_with(|| read(Path::new(path)).filter(is_as_checked))
            .clone()
    }
}

fn read(path: &Path) -> Option<Rc<SourceText>> {
    path.metadata()
        .ok()
        .filter(|file| file.is_file() && file.len() <= MAX_SOURCE_BYTES)?;
    let text = std::fs::read_to_string(path).ok()?;
    Some(Rc::new(SourceText {
        lines: LineIndex::new(&text),
        text,
    }))
}
