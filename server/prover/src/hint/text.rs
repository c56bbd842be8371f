//! Hints as text, for messages, reports and certificates.

use std::fmt;
use std::str::FromStr;

use semaprax_lang::hir::BinaryOp;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::Hint;

/// Also bounds the depth of what is parsed.
const LONGEST: usize = 2048;

const PREFIX: u8 = 7;

impl Hint {
    fn write(&self, out: &mut fmt::Formatter<'_>, context: u8) -> fmt::Result {
        match self {
            Self::Int(value) => write!(out, "{value}"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Place(name) => out.write_str(name),
            Self::Not(inner) => {
                out.write_str("!")?;
                inner.write(out, PREFIX)
            }
            Self::Binary(op, operands) => {
                let (spelling, level) = (op.symbol(), op.precedence());
                let (open, close) = if level < context {
                    ("(", ")")
                } else {
                    ("", "")
                };
                out.write_str(open)?;
                operands[0].write(out, level)?;
                write!(out, " {spelling} ")?;
                operands[1].write(out, level + 1)?;
                out.write_str(close)
            }
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(out, 0)
    }
}

impl FromStr for Hint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST {
            return Err(format!("a hint is longer than {LONGEST} bytes"));
        }
        let mut reader = Reader(text);
        let hint = reader.expression(0).filter(|_| reader.0.trim().is_empty());
        hint.ok_or_else(|| format!("the hint {text:?} is not an expression"))
    }
}

impl Serialize for Hint {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Hint {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}

struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn expression(&mut self, context: u8) -> Option<Hint> {
        let mut left = self.operand()?;
        loop {
            let rest = self.0.trim_start();
            match [2, 1]
                .into_iter()
                .find_map(|width| BinaryOp::from_symbol(rest.get(..width)?))
            {
                Some(op) if op.precedence() >= context => {
                    self.eat(op.symbol());
                    left = left.binary(op, self.expression(op.precedence() + 1)?);
                }
                _ => return Some(left),
            }
        }
    }

    fn operand(&mut self) -> Option<Hint> {
        if self.eat("!") {
            return Some(self.operand()?.negated());
        }
        if self.eat("(") {
            return self.expression(0).filter(|_| self.eat(")"));
        }
        let sign = if self.eat("-") { "-" } else { "" };
        match self.word()? {
            digits if digits.starts_with(|c: char| c.is_ascii_digit()) => {
                format!("{sign}{digits}").parse().ok().map(Hint::Int)
            }
            _ if !sign.is_empty() => None,
            "true" => Some(Hint::Bool(true)),
            "false" => Some(Hint::Bool(false)),
            name => self.place(name).map(|place| Hint::Place(place.into())),
        }
    }

    /// A path, or a measure of a place such as `at_entry(byte_len(v))`.
    fn place(&mut self, name: &str) -> Option<String> {
        if !self.eat("(") {
            return Some(name.into());
        }
        let inner = match self.word() {
            Some(word) => self.place(word)?,
            None => String::new(),
        };
        self.eat(")").then(|| format!("{name}({inner})"))
    }

    fn word(&mut self) -> Option<&'a str> {
        let text = self.0.trim_start();
        let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
        let (word, rest) = text.split_at(end.unwrap_or(text.len()));
        self.0 = rest;
        (!word.is_empty()).then_some(word)
    }

    fn eat(&mut self, token: &str) -> bool {
        let rest = self.0.trim_start().strip_prefix(token);
        rest.map(|rest| self.0 = rest).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_reads_back_as_it_was_printed() {
        for text in [
            "i <= byte_len(v)",
            "!scanning || at < byte_len(v)",
            "a - (b - c) == -3 * (x.lo + at_entry(vec_len(v))) % 2",
            "!(a && b) == true",
            "loop_index() >= -9223372036854775808",
        ] {
            assert_eq!(text.parse::<Hint>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn solver_text_is_not_a_hint() {
        for text in [
            "(assert false)",
            "true) (check-sat",
            "i >= 0; x",
            "|a|",
            "",
            "1 +",
            "-x",
        ] {
            assert!(text.parse::<Hint>().is_err(), "{text}");
        }
    }
}
