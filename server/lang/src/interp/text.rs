//! The built-ins on `string` and `str`.

use super::builtin::{Applied, Fault, below, length, option, within_capacity};
use super::{Cause, Machine, Resource};
use crate::hir::Builtin;
use crate::value::Value::{self, Bool, Bytes, Char, Int, Text};

/// Our limit on a string that a run builds. The language states none.
const MAX_TEXT_BYTES: usize = 16 << 20;

impl Machine<'_> {
    pub(super) fn query_text(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        use Builtin::*;
        Ok(match (builtin, args) {
            (StringLen | StrLenBytes, [Text(text)]) => length(text.len()),
            (StringIsEmpty | StrIsEmpty, [Text(text)]) => Bool(text.is_empty()),
            (StringByteAt, [Text(text), Int(at)]) => {
                Int(text.as_bytes()[below(*at, text.len(), Cause::TextOffset)?].into())
            }
            (StrByteAt, [Text(text), Int(at)]) => self.byte_option(text.as_bytes(), *at),
            (StringLenChars, [Text(text)]) => length(self.scan(text)?.chars().count()),
            (StringStartsWith | StrStartsWith, [Text(text), Text(prefix)]) => {
                Bool(text.starts_with(self.scan(prefix)?))
            }
            (StringContains | StrContains, [Text(text), Text(part)]) => {
                Bool(self.find(text, part, 0)?.is_some())
            }
            (StringCompare, [Text(left), Text(right)]) => Int(self.scan(left)?.cmp(right) as i128),
            (StringFind, [Text(text), Text(part), Int(from)]) => {
                let from = below(*from, text.len() + 1, Cause::TextOffset)?;
                self.find(text, part, from)?.map_or(Int(-1), length)
            }
            (StringToI64, [Text(text)]) => option(
                self.scan(text)?
                    .parse::<i64>()
                    .ok()
                    .filter(|_| !text.starts_with('+'))
                    .map(i128::from),
            ),
            _ => return Err(Fault::IllTyped),
        })
    }

    pub(super) fn make_text(&mut self, builtin: Builtin, args: &[Value]) -> Applied {
        use Builtin::*;
        Ok(Text(match (builtin, args) {
            (StringFromStr | StringTake | StringAsStr, [Text(text)]) => text.clone(),
            (StringFromChar, [Char(value)]) => value.to_string().into(),
            (StringFromI64 | StringFromUsize, [Int(value)]) => value.to_string().into(),
            (StringConcat, [Text(left), Text(right)]) => {
                within_capacity(left.len() + right.len(), MAX_TEXT_BYTES, Resource::Text)?;
                [self.scan(left)?, self.scan(right)?].concat().into()
            }
            (StringFormat, pieces) => {
                let mut joined = String::new();
                for piece in pieces {
                    match piece {
                        Text(text) => joined.push_str(self.scan(text)?),
                        Int(number) => joined.push_str(&number.to_string()),
                        Bool(truth) => joined.push_str(&truth.to_string()),
                        _ => return Err(Fault::IllTyped),
                    }
                    within_capacity(joined.len(), MAX_TEXT_BYTES, Resource::Text)?;
                }
                joined.into()
            }
            (StringFromUtf8, [Bytes(bytes)]) => {
                self.spend_bytes(bytes.len())?;
                str::from_utf8(bytes)
                    .map_err(|_| Cause::ConvertRange)?
                    .into()
            }
            (StringSlice, [Text(text), Int(start), Int(end)]) => {
                let end = below(*end, text.len() + 1, Cause::TextOffset)?;
                let start = below(*start, end + 1, Cause::TextOffset)?;
                self.scan(text.get(start..end).ok_or(Cause::TextBoundary)?)?
                    .into()
            }
            (StringTrim, [Text(text)]) => self
                .scan(text)?
                .trim_matches(|c| matches!(c, '\t'..='\r' | ' '))
                .into(),
            _ => return Err(Fault::IllTyped),
        }))
    }

    /// The least hit at or after the byte `from`, paid for by how far away it is.
    fn find(&mut self, text: &str, part: &str, from: usize) -> Result<Option<usize>, Fault> {
        if part.is_empty() {
            return Ok(Some(from));
        }
        // Text that is not empty cannot start in the middle of a character.
        let start = text.ceil_char_boundary(from);
        let hit = text[start..].find(self.scan(part)?);
        self.spend_bytes(hit.unwrap_or(text.len() - start))?;
        Ok(hit.map(|hit| start + hit))
    }

    /// Pays for one pass over `text`.
    fn scan<'t>(&mut self, text: &'t str) -> Result<&'t str, Fault> {
        self.spend_bytes(text.len())?;
        Ok(text)
    }
}
