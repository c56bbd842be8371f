//! Text as the protocol counts it: lines end at LF, CRLF or CR, and columns are code units.

use std::ops::Range;

use gen_lsp_types::{self as lsp, Position};
use serde::{Deserialize, Serialize};

#[derive(Clone)]
pub struct Text {
    content: String,
    line_starts: Vec<usize>,
    encoding: Encoding,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

pub const BYTE_ORDER_MARK: char = '\u{feff}';

impl Text {
    pub fn new(content: String, encoding: Encoding) -> Self {
        let later = line_starts(&content, 0..content.len());
        Self {
            line_starts: std::iter::once(0).chain(later).collect(),
            content,
            encoding,
        }
    }

    /// A file that is not open. An editor that opens it will hide its byte-order mark.
    pub fn on_disk(content: String, encoding: Encoding) -> Self {
        let mut text = Self::new(content, encoding);
        if text.content.starts_with(BYTE_ORDER_MARK) {
            text.line_starts[0] = BYTE_ORDER_MARK.len_utf8();
        }
        text
    }

    pub fn as_str(&self) -> &str {
        &self.content
    }

    /// No range means the whole text.
    pub fn replace(&mut self, range: Option<lsp::Range>, new: &str) {
        let old = range.map_or(0..self.content.len(), |range| self.bytes(range));
        self.content.replace_range(old.clone(), new);
        // A CR just before the edit may have gained or lost its LF.
        let rescanned = old.start.saturating_sub(1)..old.start + new.len();
        let kept = self
            .line_starts
            .partition_point(|&start| start <= rescanned.start);
        let moved = self.line_starts.partition_point(|&start| start <= old.end);
        for start in &mut self.line_starts[moved..] {
            *start = *start - old.len() + new.len();
        }
        self.line_starts
            .splice(kept..moved, line_starts(&self.content, rescanned));
    }

    /// Past the end of a line is its end, and inside a character is its start.
    pub fn offset(&self, position: Position) -> usize {
        let line = self.line(position.line as usize);
        let mut units = 0;
        let past = self.content[line.clone()]
            .char_indices()
            .find(|&(_, character)| {
                units += self.encoding.units(character);
                units > position.character as usize
            });
        past.map_or(line.end, |(at, _)| line.start + at)
    }

    pub fn position(&self, offset: usize) -> Position {
        let number = self.line_of(offset);
        let line = self.line(number);
        let end = self
            .content
            .floor_char_boundary(offset.clamp(line.start, line.end));
        let column = match &self.content[line.start..end] {
            before if before.is_ascii() => before.len(),
            before => before.chars().map(|it| self.encoding.units(it)).sum(),
        };
        Position::new(number as u32, column as u32)
    }

    pub fn bytes(&self, range: lsp::Range) -> Range<usize> {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        start.min(end)..start.max(end)
    }

    pub fn range(&self, bytes: Range<usize>) -> lsp::Range {
        lsp::Range::new(self.position(bytes.start), self.position(bytes.end))
    }

    /// Widens `bytes` to whole lines, without the last line break.
    pub fn whole_lines(&self, bytes: Range<usize>) -> Range<usize> {
        self.line(self.line_of(bytes.start)).start..self.line(self.line_of(bytes.end)).end
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts
            .partition_point(|&start| start <= offset)
            .saturating_sub(1)
    }

    /// Without its line break.
    fn line(&self, number: usize) -> Range<usize> {
        let start_of = |number| {
            self.line_starts
                .get(number)
                .copied()
                .unwrap_or(self.content.len())
        };
        let start = start_of(number);
        start
            ..start
                + self.content[start..start_of(number + 1)]
                    .trim_end_matches(['\r', '\n'])
                    .len()
    }
}

impl Encoding {
    fn units(self, character: char) -> usize {
        match self {
            Self::Utf8 => character.len_utf8(),
            Self::Utf16 => character.len_utf16(),
            Self::Utf32 => 1,
        }
    }
}

/// Where the lines start that follow a line break whose last byte is `within`.
fn line_starts(text: &str, within: Range<usize>) -> impl Iterator<Item = usize> {
    let (bytes, base) = (text.as_bytes(), within.start);
    memchr::memchr2_iter(b'\n', b'\r', &bytes[within])
        .map(move |at| base + at)
        .filter(|&at| !bytes[at..].starts_with(b"\r\n"))
        .map(|at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_the_units_of_the_encoding() {
        for (encoding, column) in [
            (Encoding::Utf8, 6),
            (Encoding::Utf16, 3),
            (Encoding::Utf32, 2),
        ] {
            let text = Text::new("a\r\nb\ré🦀x\n".to_owned(), encoding);
            let x = text.as_str().find('x').unwrap();
            assert_eq!(text.position(x), Position::new(2, column));
            assert_eq!(text.offset(Position::new(2, column)), x);
            assert_eq!(text.offset(Position::new(2, column - 1)), x - 4);
            assert_eq!(text.offset(Position::new(0, 99)), 1);
            assert_eq!(text.offset(Position::new(99, 0)), x + 2);
        }
    }

    #[test]
    fn every_small_edit_leaves_the_lines_of_a_fresh_text() {
        let pieces = ["", "\r", "\n", "🦀"];
        let pairs: Vec<_> = pieces
            .iter()
            .flat_map(|a| pieces.map(|b| format!("{a}{b}")))
            .collect();
        let positions: Vec<_> = (0..12).map(|n| Position::new(n / 3, n % 3)).collect();
        for content in pairs
            .iter()
            .flat_map(|a| pairs.iter().map(move |b| format!("{a}{b}")))
        {
            let text = Text::new(content, Encoding::Utf16);
            for (at, &start) in positions.iter().enumerate() {
                for (&end, new) in positions[at..]
                    .iter()
                    .flat_map(|end| pairs.iter().map(move |new| (end, new)))
                {
                    let mut edited = text.clone();
                    edited.replace(Some(lsp::Range::new(start, end)), new);
                    let fresh = Text::new(edited.content.clone(), Encoding::Utf16);
                    assert_eq!(
                        edited.line_starts, fresh.line_starts,
                        "{:?}",
                        edited.content
                    );
                }
            }
        }
    }
}
