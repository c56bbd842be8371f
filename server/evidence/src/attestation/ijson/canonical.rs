use std::fmt::Write;
use std::ops::Range;

use sha2::{Digest, Sha256};

use super::{Json, Member, parse, plain_prefix};
use crate::digest;

impl Json<'_> {
    pub fn canonical(&self) -> String {
        let mut text = String::new();
        self.write(&mut text);
        text
    }

    pub fn digest(&self) -> String {
        digest::plain(self.canonical().as_bytes())
    }

    fn write(&self, out: &mut String) {
        match self {
            Self::Null => out.push_str("null"),
            Self::Bool(true) => out.push_str("true"),
            Self::Bool(false) => out.push_str("false"),
            Self::Number { value, .. } => out.push_str(ryu_js::Buffer::new().format_finite(*value)),
            Self::String(text) => write_string(text, out),
            Self::Array(items) => write_list(['[', ']'], items, out, Self::write),
            Self::Object(members) => write_list(['{', '}'], members, out, write_member),
        }
    }
}

/// The canonical form of a value built in memory, unless a verifier would refuse it.
pub fn canonical_value(value: &serde_json::Value) -> Result<String, String> {
    Ok(parse(value.to_string().as_bytes())?.canonical())
}

/// The two texts that a signed document commits to, written once.
pub struct Signable {
    /// The canonical document less its `signature`.
    pub message: String,
    /// Where the member that holds the digest is, with the comma after it.
    digest_member: Range<usize>,
}

impl Signable {
    /// `digest_name` must sort before some other member than `signature`, as it does in both formats.
    pub fn of(document: &Json, digest_name: &str) -> Self {
        let mut message = String::with_capacity(4096);
        let mut digest_member = 0..0;
        let members = document
            .members()
            .iter()
            .filter(|(name, _)| name != "signature");
        write_list(['{', '}'], members, &mut message, |member, out| {
            let start = out.len();
            write_member(member, out);
            if member.0 == digest_name {
                digest_member = start..out.len() + 1;
            }
        });
        Self {
            message,
            digest_member,
        }
    }

    /// Of the document less its signature and its own digest.
    pub fn digest(&self) -> String {
        let Range { start, end } = self.digest_member;
        digest::spell(
            Sha256::new_with_prefix(&self.message[..start]).chain_update(&self.message[end..]),
        )
    }
}

fn write_list<T>(
    [open, close]: [char; 2],
    items: impl IntoIterator<Item = T>,
    out: &mut String,
    mut write: impl FnMut(T, &mut String),
) {
    out.push(open);
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        write(item, out);
    }
    out.push(close);
}

fn write_member((name, value): &Member, out: &mut String) {
    write_string(name, out);
    out.push(':');
    value.write(out);
}

fn write_string(mut text: &str, out: &mut String) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_prefix(text.as_bytes()));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => return out.push('"'),
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(0x08) => out.push_str("\\b"),
            Some(b'\t') => out.push_str("\\t"),
            Some(b'\n') => out.push_str("\\n"),
            Some(0x0c) => out.push_str("\\f"),
            Some(b'\r') => out.push_str("\\r"),
            Some(control) => write!(out, "\\u{control:04x}").expect("a String takes any text"),
        }
        text = &rest[1..];
    }
}
