//! I-JSON (RFC 7493), read strictly and written canonically (RFC 8785).
//!
//! serde_json cannot serve as the reader: it keeps the last of two equal names, rounds long
//! integers, and forgets whether a number was written as an integer. Each would let two verifiers
//! see different documents under one signature.

mod canonical;
mod parse;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::ops::Index;

pub use canonical::{Signable, canonical_value};
pub use parse::parse;

#[derive(Clone, Debug, PartialEq)]
pub enum Json<'a> {
    Null,
    Bool(bool),
    Number {
        value: f64,
        /// Written with no fraction and no exponent.
        integer: bool,
    },
    String(Cow<'a, str>),
    Array(Vec<Json<'a>>),
    /// In canonical order, with no name twice.
    Object(Vec<Member<'a>>),
}

pub type Member<'a> = (Cow<'a, str>, Json<'a>);

/// Accessors for a value whose shape has been checked. On any other they give an empty answer.
impl<'a> Json<'a> {
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Self::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    pub fn as_integer(&self) -> Option<f64> {
        match self {
            Self::Number {
                value,
                integer: true,
            } => Some(*value),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Self] {
        match self {
            Self::Array(items) => items,
            _ => &[],
        }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.items().iter().map(Self::text)
    }

    pub fn members(&self) -> &[Member<'a>] {
        match self {
            Self::Object(members) => members,
            _ => &[],
        }
    }

    pub fn get(&self, name: &str) -> Option<&Self> {
        self.members()
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value)
    }
}

impl Index<&str> for Json<'_> {
    type Output = Self;

    fn index(&self, name: &str) -> &Self {
        self.get(name).unwrap_or(&Json::Null)
    }
}

/// How many leading bytes of a string stand for themselves, in JSON text and in canonical form.
fn plain_prefix(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below =
        |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    // Eight bytes at a time. A borrow can flag a byte wrongly, but only after a byte rightly flagged.
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let special = below(word, 0x20) | equal(word, b'"') | equal(word, b'\\');
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8
        + rest
            .iter()
            .take_while(|byte| !matches!(byte, ..0x20 | b'"' | b'\\'))
            .count()
}
