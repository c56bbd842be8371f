//! The two JSON styles of the assurance formats.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter, Serializer};

/// Keys in the order of the type's fields, and every control character but `\n`, `\r` and `\t` as
/// `\u00xx`.
pub fn ordered(value: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    value
        .serialize(&mut Serializer::with_formatter(&mut bytes, OrderedEscapes))
        .expect("documents have string keys");
    String::from_utf8(bytes).expect("JSON is UTF-8")
}

/// Keys in byte order at every depth, with serde_json's own escapes.
pub fn sorted(value: &impl Serialize) -> String {
    let mut tree = serde_json::to_value(value).expect("documents have string keys");
    tree.sort_all_objects();
    tree.to_string()
}

struct OrderedEscapes;

impl Formatter for OrderedEscapes {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, control) in fragment
            .char_indices()
            .filter(|(_, character)| character.is_control())
        {
            write!(
                writer,
                "{}\\u{:04x}",
                &fragment[written..at],
                u32::from(control)
            )?;
            written = at + control.len_utf8();
        }
        writer.write_all(&fragment.as_bytes()[written..])
    }

    fn write_char_escape<W: ?Sized + Write>(
        &mut self,
        writer: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        let escape = match escape {
            CharEscape::Backspace => CharEscape::AsciiControl(0x08),
            CharEscape::FormFeed => CharEscape::AsciiControl(0x0c),
            other => other,
        };
        CompactFormatter.write_char_escape(writer, escape)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const AWKWARD: &str = "\"\\\n\r\t\u{8}\u{c}\u{1f}\u{7f}\u{9f}\u{a0}/é";

    #[test]
    fn the_ordered_style_spells_out_every_other_control_character() {
        let expected = "\"\\\"\\\\\\n\\r\\t\\u0008\\u000c\\u001f\\u007f\\u009f\u{a0}/é\"";
        assert_eq!(ordered(&AWKWARD), expected);
    }

    #[test]
    fn the_sorted_style_sorts_at_every_depth_and_keeps_short_escapes() {
        let expected = "{\"B\":0,\"a\":[{\"x\":1,\"y\":\"\\\"\\\\\\n\\r\\t\\b\\f\\u001f\u{7f}\u{9f}\u{a0}/é\"}]}";
        assert_eq!(
            sorted(&json!({"a": [{"y": AWKWARD, "x": 1}], "B": 0})),
            expected
        );
    }
}
