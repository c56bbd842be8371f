//! The text that a report's locations point into. Reports carry none: the user's own rights decide
//! what they may read.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use semaprax_protocol::LineIndex;

/// Reads each file once.
#[derive(Default)]
pub struct Sources(HashMap<String, Option<Rc<SourceText>>>);

pub struct SourceText {
    pub text: String,
    pub lines: LineIndex,
}

const MAX_SOURCE_BYTES: u64 = 16 << 20;

impl Sources {
    /// None for a file that is gone, too large, not text or no regular file.
    pub fn get(&mut self, path: &str) -> Option<Rc<SourceText>> {
        self.0
            .entry(path.to_owned())
            .or_insert_with(|| read(Path::new(path)))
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
