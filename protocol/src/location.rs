//! Positions in source text.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A range of a file. Lines and columns count from 1, columns in Unicode scalar values, and the end
/// is exclusive. A byte-order mark takes no column.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Location {
    /// Spelled as the request spelled its `path`, so relative to the same `cwd`.
    pub path: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Location {
    /// Stands for a file as a whole.
    pub fn start_of(path: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            line: 1,
            column: 1,
            end_line: 1,
            end_column: 1,
        }
    }
}

impl std::fmt::Display for Location {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.path, self.line, self.column)
    }
}

/// Converts between the byte offsets of one text and [`Location`]s, without scanning the text.
#[derive(Clone, Debug)]
pub struct LineIndex {
    line_starts: Vec<usize>,
    /// The offsets of the bytes that continue a character.
    continuations: Vec<usize>,
    len: usize,
}

impl LineIndex {
    pub fn new(text: &str) -> Self {
        let first = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
        let later = memchr::memchr_iter(b'\n', text.as_bytes()).map(|newline| newline + 1);
        let scanned = if text.is_ascii() { 0 } else { text.len() };
        Self {
            line_starts: std::iter::once(first).chain(later).collect(),
            continuations: (0..scanned)
                .filter(|&at| !text.is_char_boundary(at))
                .collect(),
            len: text.len(),
        }
    }

    pub fn location(&self, path: &str, bytes: Range<usize>) -> Location {
        let (line, column) = self.position(bytes.start);
        let (end_line, end_column) = self.position(bytes.end);
        Location {
            path: path.to_owned(),
            line,
            column,
            end_line,
            end_column,
        }
    }

    /// The bytes that `location` covers. It is safe to slice the text by them, whatever the location.
    pub fn range(&self, location: &Location) -> Range<usize> {
        let start = self.offset(location.line, location.column);
        start
            ..self
                .offset(location.end_line, location.end_column)
                .max(start)
    }

    fn position(&self, offset: usize) -> (u32, u32) {
        let offset = offset.clamp(self.line_starts[0], self.len);
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let column = self.chars_before(offset) - self.chars_before(self.line_starts[line - 1]);
        (line as u32, column as u32 + 1)
    }

    fn offset(&self, line: u32, column: u32) -> usize {
        let line = line.max(1) as usize;
        let Some(&start) = self.line_starts.get(line - 1) else {
            return self.len;
        };
        let end = self.line_starts.get(line).map_or(self.len, |next| next - 1);
        let wanted = self.chars_before(start) + column.saturating_sub(1) as usize;
        // The last offset with no more than `wanted` characters before it starts a character.
        let (mut low, mut high) = (start, end);
        while low < high {
            let middle = (low + high).div_ceil(2);
            if self.chars_before(middle) <= wanted {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        low
    }

    fn chars_before(&self, offset: usize) -> usize {
        offset - self.continuations.partition_point(|&at| at < offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\u{feff}a🦀b\r\n\té = 1\n";

    #[test]
    fn columns_count_characters_and_skip_the_byte_order_mark() {
        let at = TEXT.find('b').unwrap();
        let location = LineIndex::new(TEXT).location("f", at..TEXT.find('=').unwrap());
        assert_eq!(location.to_string(), "f:1:3");
        assert_eq!((location.end_line, location.end_column), (2, 4));
    }

    #[test]
    fn every_character_round_trips() {
        let index = LineIndex::new(TEXT);
        for (at, c) in TEXT.char_indices().skip(1) {
            let bytes = at..at + c.len_utf8();
            assert_eq!(index.range(&index.location("f", bytes.clone())), bytes);
        }
    }

    #[test]
    fn a_location_from_another_text_is_clamped() {
        let mut location = Location::start_of("f");
        (location.column, location.end_line) = (99, 99);
        assert_eq!(&TEXT[LineIndex::new(TEXT).range(&location)], "\n\té = 1\n");
    }
}
