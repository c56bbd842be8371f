//! A small language for the closed shapes of signed documents.

use jiff::civil::DateTime;

use super::ijson::Json;
use crate::digest::has_digest_form;

pub enum Shape {
    /// What the value must be, in words, and the test for that.
    Leaf(&'static str, fn(&Json) -> bool),
    OneOf(&'static [&'static str]),
    Nullable(&'static Shape),
    List(&'static Shape),
    /// The mandatory members, and those that may be left out. There may be no other.
    Closed(Members, Members),
}

pub type Members = &'static [(&'static str, Shape)];

use Shape::{Closed, Leaf, List, Nullable, OneOf};

pub const ANY: Shape = Leaf("a value", |_| true);
pub const STRING: Shape = Leaf("a string", |value| value.as_str().is_some());
pub const STRINGS: Shape = List(&STRING);
pub const BOOL: Shape = Leaf("a boolean", |value| matches!(value, Json::Bool(_)));
pub const INT: Shape = Leaf("an integer", |value| value.as_integer().is_some());
pub const OBJECT: Shape = Leaf("an object", |value| matches!(value, Json::Object(_)));
pub const ARRAY: Shape = Leaf("an array", |value| matches!(value, Json::Array(_)));
pub const DIGEST: Shape = Leaf("`sha256:` and 64 lower-case hex digits", |value| {
    has_digest_form(value.text())
});
pub const ID: Shape = Leaf("an identifier", |value| is_identifier(value.text()));
pub const TIME: Shape = Leaf("a time written YYYY-MM-DDTHH:MM:SS.ffffffZ", |value| {
    is_time(value.text())
});
pub const TEXT: Shape = Leaf("a string that is not blank", |value| {
    value.text().contains(|character: char| {
        !character.is_whitespace() && !matches!(character, '\u{1c}'..='\u{1f}')
    })
});

pub const SIGNATURE: Shape = Closed(
    &[
        ("key_id", TEXT),
        ("algorithm", TEXT),
        (
            "value",
            Leaf("a non-empty string or array", |value| {
                !value.text().is_empty() || !value.items().is_empty()
            }),
        ),
    ],
    &[("fingerprint", DIGEST), ("public_key", ARRAY)],
);

/// Whether `text` may name a tenant, project or task: `[A-Za-z0-9][A-Za-z0-9._~-]{0,127}`.
pub fn is_identifier(text: &str) -> bool {
    text.len() <= 128
        && text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._~-".contains(&byte))
}

impl Shape {
    /// The error is a sentence that begins with the path to the fault, from `$`.
    pub fn check(&self, value: &Json) -> Result<(), String> {
        self.find_fault(value).map_err(|fault| format!("${fault}"))
    }

    fn find_fault(&self, value: &Json) -> Result<(), String> {
        match (self, value) {
            (Leaf(_, test), _) if test(value) => Ok(()),
            (Leaf(expected, _), _) => Err(format!(" is not {expected}")),
            (OneOf(tokens), Json::String(text)) if tokens.contains(&&**text) => Ok(()),
            (OneOf(tokens), _) => Err(format!(" is not {}", tokens.join(" or "))),
            (Nullable(_), Json::Null) => Ok(()),
            (Nullable(shape), _) => shape.find_fault(value),
            (List(shape), Json::Array(items)) => {
                items.iter().enumerate().try_for_each(|(index, item)| {
                    shape
                        .find_fault(item)
                        .map_err(|fault| format!("[{index}]{fault}"))
                })
            }
            (List(_), _) => Err(" is not an array".into()),
            (Closed(mandatory, optional), Json::Object(members)) => {
                for (name, member) in members {
                    let known = mandatory
                        .iter()
                        .chain(*optional)
                        .find(|(known, _)| known == name);
                    let (_, shape) =
                        known.ok_or_else(|| format!(" has the unknown member {name:?}"))?;
                    shape
                        .find_fault(member)
                        .map_err(|fault| format!(".{name}{fault}"))?;
                }
                match mandatory.iter().find(|(name, _)| value.get(name).is_none()) {
                    Some((name, _)) => Err(format!(" lacks the member {name:?}")),
                    None => Ok(()),
                }
            }
            (Closed(..), _) => Err(" is not an object".into()),
        }
    }
}

fn is_time(text: &str) -> bool {
    let pattern = text
        .bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    if !pattern.eq(*b"0000-00-00T00:00:00.000000Z") {
        return false;
    }
    // jiff reads a leap second as second 59, and has a year 0. CCE refuses both.
    let time = text.trim_end_matches('Z').parse::<DateTime>();
    time.is_ok_and(|time| time.year() > 0) && &text[17..19] != "60"
}
