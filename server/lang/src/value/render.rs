//! Values to source syntax.

use super::Value;
use crate::hir::{Adt, AdtKind, Native, Program, Scalar, Ty};

/// An expression that gives `value`. A slice or `Bytes` is written as an array, and a `str` as a string.
/// What source can only build step by step has a literal here: a map, a set, a list, or a long run of one
/// item, as in `[1u8, 0u8; 4000, 2u8]`.
pub fn render(program: &Program, ty: Ty, value: &Value) -> String {
    match (ty, value) {
        (Ty::Scalar(Scalar::Int(int)), Value::Int(value)) => format!("{value}{}", int.suffix()),
        (_, Value::Bool(value)) => value.to_string(),
        (_, Value::Char(value)) => quoted('\'', [*value]),
        (_, Value::F32(value)) => float(&format!("{value:?}"), value.is_sign_negative(), "f32"),
        (_, Value::F64(value)) => float(&format!("{value:?}"), value.is_sign_negative(), ""),
        (_, Value::Text(text)) => string(text),
        (_, Value::Bytes(bytes)) => {
            format!("[{}]", runs(bytes.iter().map(|byte| format!("{byte}u8"))))
        }
        (Ty::Vec(item), Value::Vec { items, capacity }) => {
            let name = program.type_name(program.ty(item));
            let listed = runs(
                items
                    .iter()
                    .map(|value| render(program, program.ty(item), value)),
            );
            match capacity.saturating_sub(items.len()) {
                room if items.is_empty() => format!("vec_with_capacity<{name}>({room}usize)"),
                0 => format!("vec_of<{name}>({listed})"),
                room => format!("vec_reserve_exact<{name}>(vec_of<{name}>({listed}), {room}usize)"),
            }
        }
        (Ty::Adt(id), Value::Adt { case, fields }) => {
            let adt = program.adt(id);
            if let Some(text) = native(program, ty, adt, *case, fields) {
                return text;
            }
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

fn native(program: &Program, ty: Ty, adt: &Adt, case: u32, fields: &[Value]) -> Option<String> {
    let case = adt.cases.get(case as usize)?;
    let part = |at: usize| Some(render(program, case.fields.get(at)?.ty, fields.get(at)?));
    let (name, arg) = (program.type_name(ty), adt.type_args.first());
    let arg = arg.map(|&arg| program.type_name(arg));
    Some(
        match (adt.native?, case.fields.first().map(|it| it.ty), fields) {
            (Native::Box, ..) => format!("box_new<{}>({})", arg?, part(0)?),
            (Native::Iter, Some(vector), [Value::Vec { items, .. }]) => {
                // Its capacity cannot be seen.
                let exact = Value::Vec {
                    items: items.clone(),
                    capacity: items.len(),
                };
                format!(
                    "vec_into_iter<{}>({})",
                    arg?,
                    render(program, vector, &exact)
                )
            }
            (native, Some(Ty::Vec(item)), [Value::Vec { items, capacity }])
                if native != Native::Function && native != Native::Entry =>
            {
                let items = items.iter().map(|it| render(program, program.ty(item), it));
                match native {
                    Native::List => format!("{name} [{}]", runs(items.rev())),
                    _ => format!("{name}({capacity}usize) [{}]", list(items)),
                }
            }
            (Native::Entry, _, [_]) => part(0)?,
            (Native::Entry, ..) => format!("{}: {}", part(0)?, part(1)?),
            (Native::Function, ..) => {
                let captures = case.fields.iter().enumerate();
                let captures = captures.map(|(at, it)| Some(format!("{}: {}", it.name, part(at)?)));
                match captures.collect::<Option<Vec<_>>>()?.join(", ") {
                    none if none.is_empty() => case.name.clone(),
                    captures => format!("{} {{ {captures} }}", case.name),
                }
            }
            _ => return None,
        },
    )
}

/// A list in which a long run of one item is written `item; count`.
fn runs(items: impl Iterator<Item = String>) -> String {
    const SHORTEST_RUN: usize = 9;
    let items: Vec<_> = items.collect();
    list(items.chunk_by(String::eq).map(|run| match run.len() {
        count @ SHORTEST_RUN.. => format!("{}; {count}", run[0]),
        _ => run.join(", "),
    }))
}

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

/// A very long run of one character is written apart, as in `["a"; 70000, "b"]`.
fn string(text: &str) -> String {
    const SHORTEST_RUN: usize = 65;
    let chars: Vec<_> = text.chars().collect();
    let (mut pieces, mut plain) = (Vec::new(), Vec::new());
    for run in chars.chunk_by(char::eq) {
        if run.len() < SHORTEST_RUN {
            plain.extend(run);
            continue;
        }
        pieces.extend((!plain.is_empty()).then(|| quoted('"', plain.drain(..))));
        pieces.push(format!("{}; {}", quoted('"', [run[0]]), run.len()));
    }
    if pieces.is_empty() {
        return quoted('"', plain);
    }
    pieces.extend((!plain.is_empty()).then(|| quoted('"', plain)));
    format!("[{}]", pieces.join(", "))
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
