//! Values to source syntax.

use super::Value;
use crate::hir::{AdtKind, Program, Scalar, Ty};

/// An expression that gives `value`. A slice or `Bytes` is written as an array, and a `str` as a string.
pub fn render(program: &Program, ty: Ty, value: &Value) -> String {
    match (ty, value) {
        (Ty::Scalar(Scalar::Int(int)), Value::Int(value)) => format!("{value}{}", int.suffix()),
        (_, Value::Bool(value)) => value.to_string(),
        (_, Value::Char(value)) => quoted('\'', [*value]),
        (_, Value::F32(value)) => float(&format!("{value:?}"), value.is_sign_negative(), "f32"),
        (_, Value::F64(value)) => float(&format!("{value:?}"), value.is_sign_negative(), ""),
        (_, Value::Text(text)) => quoted('"', text.chars()),
        (_, Value::Bytes(bytes)) => {
            format!("[{}]", list(bytes.iter().map(|byte| format!("{byte}u8"))))
        }
        (Ty::Vec(item), Value::Vec { items, capacity }) => {
            let name = item.name();
            let listed = list(
                items
                    .iter()
                    .map(|value| render(program, Ty::Scalar(item), value)),
            );
            match capacity.saturating_sub(items.len()) {
                room if items.is_empty() => format!("vec_with_capacity<{name}>({room}usize)"),
                0 => format!("vec_of<{name}>({listed})"),
                room => format!("vec_reserve_exact<{name}>(vec_of<{name}>({listed}), {room}usize)"),
            }
        }
        (Ty::Adt(id), Value::Adt { case, fields }) => {
            let adt = program.adt(id);
            let Some(case) = adt.cases.get(*case as usize) else {
                return UNKNOWN.to_owned();
            };
            let mut name = program.type_name(ty);
            if adt.kind == AdtKind::Variant {
                name = format!("{name}::{}", case.name);
            }
            let inits = case.fields.iter().zip(fields.iter()).map(|(field, value)| {
                format!("{}: {}", field.name, render(program, field.ty, value))
            });
            if fields.is_empty() {
                format!("{name} {{}}")
            } else {
                format!("{name} {{ {} }}", list(inits))
            }
        }
        (Ty::Unit, _) => "unit".to_owned(),
        _ => UNKNOWN.to_owned(),
    }
}

/// Stands for a value of a type that the checker does not model.
const UNKNOWN: &str = "_";

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

/// `shortest` is Rust's spelling, which reads back exactly. A NaN or an infinity has no literal.
fn float(shortest: &str, negative: bool, suffix: &str) -> String {
    match (shortest, shortest.split_once('e')) {
        ("NaN", _) => format!(
            "{}0.0{suffix} / 0.0{suffix}",
            if negative { "-" } else { "" }
        ),
        ("inf" | "-inf", _) => format!(
            "{}1.0{suffix} / 0.0{suffix}",
            if negative { "-" } else { "" }
        ),
        (_, Some((digits, exponent))) if !digits.contains('.') => {
            format!("{digits}.0e{exponent}{suffix}")
        }
        _ => format!("{shortest}{suffix}"),
    }
}

fn quoted(quote: char, chars: impl IntoIterator<Item = char>) -> String {
    let mut text = String::from(quote);
    for c in chars {
        match c {
            '\'' | '"' if c != quote => text.push(c),
            // A string has no `\0`.
            '\0' => text.extend(c.escape_unicode()),
            _ => text.extend(c.escape_debug()),
        }
    }
    text.push(quote);
    text
}
