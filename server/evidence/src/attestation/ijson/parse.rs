use std::borrow::Cow;
use std::cmp::Ordering;

use super::{Json, Member, plain_prefix};
use crate::attestation::MAX_DOCUMENT_BYTES;

const MAX_DEPTH: usize = 256;

/// Integers of up to this many digits are below 2^53.
const EXACT_DIGITS: usize = 15;

pub fn parse(bytes: &[u8]) -> Result<Json<'_>, String> {
    if bytes.len() > MAX_DOCUMENT_BYTES {
        return Err("the document is larger than 1 MiB".into());
    }
    let text =
        str::from_utf8(bytes).map_err(|error| format!("the document is not UTF-8: {error}"))?;
    let mut parser = Parser { text, at: 0 };
    parser
        .document()
        .map_err(|fault| format!("{fault} at byte {}", parser.at))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
}

type Parsed<T> = Result<T, &'static str>;

impl<'a> Parser<'a> {
    fn document(&mut self) -> Parsed<Json<'a>> {
        if self.text.starts_with('\u{feff}') {
            return Err("a byte-order mark");
        }
        // Outside a string, any character that is not ASCII is an error anyway.
        if !self.text.is_ascii()
            && let Some(at) = self.text.find(is_noncharacter)
        {
            self.at = at;
            return Err("a Unicode noncharacter");
        }
        let value = self.value(0)?;
        self.skip_whitespace();
        if self.at < self.text.len() {
            Err("trailing text")
        } else {
            Ok(value)
        }
    }

    fn value(&mut self, depth: usize) -> Parsed<Json<'a>> {
        self.skip_whitespace();
        match self.rest().first() {
            Some(b'"') => self.string().map(Json::String),
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err("nesting deeper than 256"),
            Some(b'{') => self.object(depth + 1),
            Some(b'[') => self
                .sequence("]", |parser| parser.value(depth + 1))
                .map(Json::Array),
            Some(b'-' | b'0'..=b'9') => self.number(),
            _ if self.eat("true") => Ok(Json::Bool(true)),
            _ if self.eat("false") => Ok(Json::Bool(false)),
            _ if self.eat("null") => Ok(Json::Null),
            _ => Err("no JSON value"),
        }
    }

    fn object(&mut self, depth: usize) -> Parsed<Json<'a>> {
        let mut members = self.sequence("}", |parser| parser.member(depth))?;
        members.sort_unstable_by(|a, b| utf16_order(&a.0, &b.0));
        if members.windows(2).any(|pair| pair[0].0 == pair[1].0) {
            return Err("a name repeated in the object that ends");
        }
        Ok(Json::Object(members))
    }

    fn member(&mut self, depth: usize) -> Parsed<Member<'a>> {
        self.skip_whitespace();
        let name = self.string()?;
        self.skip_whitespace();
        if !self.eat(":") {
            return Err("no `:`");
        }
        Ok((name, self.value(depth)?))
    }

    /// The items between the opening bracket, which is next, and `close`.
    fn sequence<T>(
        &mut self,
        close: &str,
        item: impl Fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        self.at += 1;
        self.skip_whitespace();
        let mut items = Vec::new();
        while !self.eat(close) {
            if !items.is_empty() && !self.eat(",") {
                return Err("no `,` or closing bracket");
            }
            items.push(item(self)?);
            self.skip_whitespace();
        }
        Ok(items)
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        if !self.eat("\"") {
            return Err("no string");
        }
        let mut text = Cow::Borrowed(self.plain_run());
        while !self.eat("\"") {
            if !self.eat("\\") {
                return Err("a control character or the end of the text in a string");
            }
            text.to_mut().push(self.escape()?);
            text.to_mut().push_str(self.plain_run());
        }
        Ok(text)
    }

    fn plain_run(&mut self) -> &'a str {
        let start = self.at;
        self.at += plain_prefix(self.rest());
        &self.text[start..self.at]
    }

    fn escape(&mut self) -> Parsed<char> {
        let character = match self.rest().first() {
            Some(&same @ (b'"' | b'\\' | b'/')) => char::from(same),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err("an unknown escape"),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Parsed<char> {
        self.at += 1;
        let first = self.code_unit()?;
        let second = if matches!(first, 0xd800..0xdc00) && self.eat("\\u") {
            Some(self.code_unit()?)
        } else {
            None
        };
        match char::decode_utf16([first].into_iter().chain(second)).next() {
            Some(Ok(character)) if is_noncharacter(character) => Err("a Unicode noncharacter"),
            Some(Ok(character)) => Ok(character),
            _ => Err("a lone surrogate"),
        }
    }

    fn code_unit(&mut self) -> Parsed<u16> {
        let mut unit = [0; 2];
        let digits = self.rest().get(..4).unwrap_or_default();
        hex::decode_to_slice(digits, &mut unit).map_err(|_| "no four hex digits")?;
        self.at += 4;
        Ok(u16::from_be_bytes(unit))
    }

    fn number(&mut self) -> Parsed<Json<'a>> {
        let start = self.at;
        self.eat("-");
        let whole = self.digits()?;
        if whole.len() > 1 && whole.starts_with('0') {
            return Err("a number with a leading zero");
        }
        let end_of_whole = self.at;
        if self.eat(".") {
            self.digits()?;
        }
        if self.eat("e") || self.eat("E") {
            self.at += usize::from(matches!(self.rest().first(), Some(b'+' | b'-')));
            self.digits()?;
        }
        let integer = self.at == end_of_whole;
        let value = self.text[start..self.at]
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite());
        let value = value.ok_or("a number too large for binary64")?;
        if integer && whole.len() > EXACT_DIGITS && format!("{:.0}", value.abs()) != whole {
            return Err("an integer that binary64 cannot hold exactly");
        }
        Ok(Json::Number { value, integer })
    }

    fn digits(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        self.at += self
            .rest()
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        if self.at == start {
            Err("no digit")
        } else {
            Ok(&self.text[start..self.at])
        }
    }

    fn skip_whitespace(&mut self) {
        self.at += self
            .rest()
            .iter()
            .take_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
            .count();
    }

    #[inline]
    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token.as_bytes());
        if found {
            self.at += token.len();
        }
        found
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }
}

fn is_noncharacter(character: char) -> bool {
    matches!(character, '\u{fdd0}'..='\u{fdef}') || u32::from(character) & 0xfffe == 0xfffe
}

fn utf16_order(a: &str, b: &str) -> Ordering {
    match a.bytes().zip(b.bytes()).find(|(x, y)| x != y) {
        None => a.len().cmp(&b.len()),
        Some((x, y)) if x.is_ascii() || y.is_ascii() => x.cmp(&y),
        Some(_) => a.encode_utf16().cmp(b.encode_utf16()),
    }
}
