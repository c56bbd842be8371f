//! Text to tokens. It only finds their edges: `literal` reads their values.

use crate::hir::Span;

pub(crate) struct Lexed {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    pub directives: Vec<Directive>,
}

/// A `//@` comment.
pub(crate) struct Directive {
    pub span: Span,
    /// The index of the token after it.
    pub before: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Ident,
    Number,
    Char,
    String,
    StaticText,
    Punct,
    UnclosedChar,
    UnclosedString,
    Unknown,
    End,
}

/// Lexes the `within` part of `source`.
pub(crate) fn lex(source: &str, within: Span) -> Lexed {
    let lexed = scan(source, within, true);
    // Strings may span lines, so one stray quote turns the rest of the file inside out. Reading it
    // again with one-line strings blames the right line and saves the declarations after it.
    if lexed
        .tokens
        .iter()
        .any(|token| token.kind == Kind::UnclosedString)
    {
        let retried = scan(source, within, false);
        if retried
            .tokens
            .iter()
            .any(|token| token.kind == Kind::UnclosedString)
        {
            return retried;
        }
    }
    lexed
}

pub(crate) fn begins_line(source: &str, tokens: &[Token], index: usize) -> bool {
    index == 0 || source[..tokens[index].span.start as usize].ends_with('\n')
}

fn scan(source: &str, within: Span, multiline_strings: bool) -> Lexed {
    let source = &source[..within.end as usize];
    let mut lexed = Lexed {
        tokens: Vec::with_capacity(within.range().len() / 3),
        directives: Vec::new(),
    };
    let mut at = within.start as usize;
    while let Some(first) = source[at..].chars().next() {
        let rest = &source.as_bytes()[at..];
        let span = |length: usize| Span {
            start: at as u32,
            end: (at + length) as u32,
        };
        if first.is_whitespace() {
            at += first.len_utf8();
            at += run(&source.as_bytes()[at..], |byte| byte == b' ');
        } else if rest.starts_with(b"//") {
            let length = run(rest, |byte| byte != b'\n');
            if rest.starts_with(b"//@") {
                let span = span(source[at..at + length].trim_end().len());
                lexed.directives.push(Directive {
                    span,
                    before: lexed.tokens.len(),
                });
            }
            at += length;
        } else {
            let (kind, length) = token(rest, first, multiline_strings);
            lexed.tokens.push(Token {
                kind,
                span: span(length),
            });
            at += length;
        }
    }
    let end = lexed
        .tokens
        .last()
        .map_or(within.start, |token| token.span.end);
    lexed.tokens.push(Token {
        kind: Kind::End,
        span: Span { start: end, end },
    });
    lexed
}

fn token(rest: &[u8], first: char, multiline_strings: bool) -> (Kind, usize) {
    match rest {
        [b's', b't', b'r', b'"', ..] => match quoted(&rest[3..], multiline_strings) {
            Ok(length) => (Kind::StaticText, length + 3),
            Err(length) => (Kind::UnclosedString, length + 3),
        },
        [b'"', ..] => match quoted(rest, multiline_strings) {
            Ok(length) => (Kind::String, length),
            Err(length) => (Kind::UnclosedString, length),
        },
        [b'\'', ..] => match quoted(rest, false) {
            Ok(length) => (Kind::Char, length),
            Err(length) => (Kind::UnclosedChar, length),
        },
        [b'0'..=b'9', ..] => (Kind::Number, number(rest)),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Ident, run(rest, is_word)),
        [b':', b':', ..]
        | [b'=' | b'!' | b'<' | b'>', b'=', ..]
        | [b'&', b'&', ..]
        | [b'|', b'|', ..]
        | [b'-' | b'=', b'>', ..] => (Kind::Punct, 2),
        [b'(' | b')' | b'{' | b'}' | b'[' | b']', ..]
        | [b'@' | b':' | b'.' | b',' | b';' | b'?' | b'|', ..]
        | [
            b'+' | b'-' | b'*' | b'/' | b'%' | b'!' | b'=' | b'<' | b'>',
            ..,
        ] => (Kind::Punct, 1),
        _ => (Kind::Unknown, first.len_utf8()),
    }
}

/// The length through the closing quote, or else up to where it was given up.
fn quoted(rest: &[u8], multiline: bool) -> Result<usize, usize> {
    let mut escaped = false;
    for (at, &byte) in rest.iter().enumerate().skip(1) {
        if byte == b'\n' && !multiline {
            return Err(at);
        }
        if byte == rest[0] && !escaped {
            return Ok(at + 1);
        }
        escaped = byte == b'\\' && !escaped;
    }
    Err(rest.len())
}

/// Takes whatever is glued to the digits as well, so that `1_000` is one bad number.
fn number(rest: &[u8]) -> usize {
    let mut length = run(rest, |byte| byte.is_ascii_digit());
    if let [b'.', b'0'..=b'9', ..] = rest[length..] {
        length += 1 + run(&rest[length + 1..], |byte| byte.is_ascii_digit());
        if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = rest[length..] {
            length += 2;
        }
    }
    length + run(&rest[length..], is_word)
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run(bytes: &[u8], keep: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| keep(byte)).count()
}
