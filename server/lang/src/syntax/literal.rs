//! The values of number, character and string tokens.

use super::ast::{IntTy, Literal};

pub(super) struct BadLiteral {
    pub code: &'static str,
    pub message: String,
    pub help: &'static str,
}

fn bad<T>(
    code: &'static str,
    message: impl Into<String>,
    help: &'static str,
) -> Result<T, BadLiteral> {
    Err(BadLiteral {
        code,
        message: message.into(),
        help,
    })
}

/// The magnitude of a type's least value is legal only `after_minus`, and then gives that value.
pub(super) fn number(text: &str, after_minus: bool) -> Result<Literal, BadLiteral> {
    let (digits, suffix) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    if suffix.starts_with('.') {
        return float(text);
    }
    let Some(ty) = IntTy::ALL.into_iter().find(|ty| ty.suffix() == suffix) else {
        return bad(
            "SPX-P003",
            "this is not a number of the language",
            "write decimal digits, alone for `i64` or followed by `i32`, `u8` or `usize`; a float has digits on both sides of its point",
        );
    };
    match digits.parse::<i128>() {
        Ok(value) if value <= ty.max() => Ok(Literal::Int(value, ty)),
        Ok(value) if after_minus && -value == ty.min() => Ok(Literal::Int(-value, ty)),
        _ => bad(
            if ty == IntTy::Usize {
                "SPX-T260"
            } else {
                "SPX-P003"
            },
            format!(
                "this number is outside `{}`, which holds {} to {}",
                ty.name(),
                ty.min(),
                ty.max()
            ),
            "use a smaller number or a wider type",
        ),
    }
}

fn float(text: &str) -> Result<Literal, BadLiteral> {
    let literal = match text.strip_suffix("f32") {
        Some(digits) => digits
            .parse()
            .ok()
            .filter(|value: &f32| value.is_finite())
            .map(Literal::F32),
        None => text
            .strip_suffix("f64")
            .unwrap_or(text)
            .parse()
            .ok()
            .filter(|value: &f64| value.is_finite())
            .map(Literal::F64),
    };
    literal.map_or_else(
        || {
            bad(
                "SPX-P003",
                "this is not a finite float",
                "write it as `1.5`, `1.5e3` or `1.5f32`",
            )
        },
        Ok,
    )
}

pub(super) fn character(token: &str) -> Result<char, BadLiteral> {
    let Some(text) = unescape(token) else {
        return bad(
            "SPX-P007",
            "this character has a bad escape",
            r"the escapes are `\n`, `\r`, `\t`, `\0`, `\\`, `\'` and `\u{…}`",
        );
    };
    text.parse().or_else(|_| {
        bad(
            "SPX-P008",
            "a character literal holds exactly one character",
            "put text in double quotes",
        )
    })
}

pub(super) fn string(token: &str) -> Result<String, BadLiteral> {
    unescape(token).map_or_else(
        || {
            bad(
                "SPX-P005",
                "this string has a bad escape",
                r#"the escapes are `\n`, `\r`, `\t`, `\\`, `\"`, `\'` and `\u{…}`"#,
            )
        },
        Ok,
    )
}

/// What stands between the quotes of `token`.
fn unescape(token: &str) -> Option<String> {
    let in_string = token.starts_with('"');
    let mut chars = token[1..token.len() - 1].chars();
    let mut text = String::new();
    while let Some(next) = chars.next() {
        text.push(match next {
            // A file means the same whichever line ends it was saved with.
            '\r' if chars.as_str().starts_with('\n') => continue,
            '\\' => match chars.next()? {
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                '0' if !in_string => '\0',
                '"' if in_string => '"',
                same @ ('\\' | '\'') => same,
                'u' => {
                    let (digits, rest) = chars.as_str().strip_prefix('{')?.split_once('}')?;
                    if digits.len() > 6 || digits.starts_with('+') {
                        return None;
                    }
                    chars = rest.chars();
                    char::from_u32(u32::from_str_radix(digits, 16).ok()?)?
                }
                _ => return None,
            },
            plain => plain,
        });
    }
    Some(text)
}
