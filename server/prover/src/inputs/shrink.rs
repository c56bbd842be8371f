//! Makes an input as small as it gets while it still shows the same fault.

use std::sync::Arc;

use semaprax_lang::hir::{FuncId, Program, Ty};
use semaprax_lang::interp::Host;
use semaprax_lang::value::Value;
use semaprax_vcgen::Input;

use super::world::shrink_host;

const PASSES: usize = 2;
/// The items of a longer sequence are left as they are.
const LONGEST_SIMPLIFIED: usize = 24;

type Test<'a> = &'a mut dyn FnMut(&Value) -> bool;

pub fn shrink(
    program: &Program,
    function: FuncId,
    input: Input,
    mut still_shows: impl FnMut(&Input) -> bool,
) -> Input {
    let types: Vec<_> = program
        .function(function)
        .params()
        .iter()
        .map(|param| param.ty)
        .collect();
    let args = shrink_values(program, &types, input.args.clone(), |args| {
        still_shows(&Input {
            args: args.into(),
            host: input.host.clone(),
        })
    });
    let mut with_host = |host: &Host| {
        still_shows(&Input {
            args: args.clone(),
            host: Some(host.clone()),
        })
    };
    let host = input
        .host
        .map(|host| shrink_host(program, host, &mut with_host));
    Input { args, host }
}

pub fn shrink_values(
    program: &Program,
    types: &[Ty],
    mut values: Vec<Value>,
    mut still_shows: impl FnMut(&[Value]) -> bool,
) -> Vec<Value> {
    for _ in 0..PASSES {
        let smaller = each(program, types, values.clone(), &mut still_shows);
        if std::mem::replace(&mut values, smaller) == values {
            break;
        }
    }
    values
}

fn each(
    program: &Program,
    types: &[Ty],
    mut values: Vec<Value>,
    test: &mut dyn FnMut(&[Value]) -> bool,
) -> Vec<Value> {
    for (index, &ty) in types.iter().enumerate() {
        let mut trial = values.clone();
        values[index] = smaller(program, ty, values[index].clone(), &mut |value| {
            trial[index] = value.clone();
            test(&trial)
        });
    }
    values
}

fn smaller(program: &Program, ty: Ty, value: Value, test: Test<'_>) -> Value {
    match (ty, value) {
        (_, Value::Int(number)) => {
            Value::Int(nearest_zero(number, |number| test(&Value::Int(number))))
        }
        (_, Value::F32(number)) => {
            Value::F32(roundest(number.into(), |it| test(&Value::F32(it as f32))) as f32)
        }
        (_, Value::F64(number)) => Value::F64(roundest(number, |it| test(&Value::F64(it)))),
        (_, Value::Bool(true)) if test(&Value::Bool(false)) => Value::Bool(false),
        (_, Value::Char(_)) if test(&Value::Char('a')) => Value::Char('a'),
        (_, Value::Text(text)) => {
            let build = |letters: &[char]| Value::Text(String::from_iter(letters).into());
            let letters = shorter(text.chars().collect(), |letters| test(&build(letters)));
            build(&plainer(letters, 'a', |letters| test(&build(letters))))
        }
        (_, Value::Bytes(bytes)) => {
            let build = |bytes: &[u8]| Value::Bytes(Arc::new(bytes.to_vec()));
            let mut bytes = bytes.to_vec();
            if !matches!(ty, Ty::Array(_)) {
                bytes = shorter(bytes, |bytes| test(&build(bytes)));
            }
            build(&plainer(bytes, 0, |bytes| test(&build(bytes))))
        }
        (Ty::Vec(item), Value::Vec { items, capacity }) => {
            let build = |items: &[Value], spare: usize| Value::Vec {
                items: Arc::new(items.to_vec()),
                capacity: items.len() + spare,
            };
            let spare = capacity.saturating_sub(items.len()) as i128;
            let spare = nearest_zero(spare, |spare| test(&build(&items, spare as usize))) as usize;
            let items = shorter(items.to_vec(), |items| test(&build(items, spare)));
            let types = vec![
                program.ty(item);
                if items.len() > LONGEST_SIMPLIFIED {
                    0
                } else {
                    items.len()
                }
            ];
            build(
                &each(program, &types, items, &mut |items| {
                    test(&build(items, spare))
                }),
                spare,
            )
        }
        (Ty::Adt(adt), Value::Adt { case, fields }) => {
            let types: Vec<_> = program.adt(adt).cases[case as usize]
                .fields
                .iter()
                .map(|field| field.ty)
                .collect();
            let build = |fields: &[Value]| Value::Adt {
                case,
                fields: Arc::new(fields.to_vec()),
            };
            build(&each(program, &types, fields.to_vec(), &mut |fields| {
                test(&build(fields))
            }))
        }
        (_, value) => value,
    }
}

/// The first that passes of a few plain values, and then of the number to ever more digits.
fn roundest(number: f64, mut test: impl FnMut(f64) -> bool) -> f64 {
    let plain = [0.0f64, 1.0, -1.0, 0.5, 2.0, 100.0];
    let rounded = (0..16).filter_map(|digits| format!("{number:.digits$e}").parse().ok());
    let mut all = plain.into_iter().chain(rounded);
    all.find(|&it| it.to_bits() == number.to_bits() || test(it))
        .unwrap_or(number)
}

/// Bisects between zero and a number that passes.
fn nearest_zero(number: i128, mut test: impl FnMut(i128) -> bool) -> i128 {
    let sign = number.signum();
    if let Some(tiny) = (0..3.min(number.abs()))
        .map(|tiny| tiny * sign)
        .find(|&tiny| test(tiny))
    {
        return tiny;
    }
    if number.abs() <= 3 || !test(number - sign) && !test(number / 2) {
        return number;
    }
    let (mut fails, mut passes) = (2 * sign, number);
    while (passes - fails).abs() > 1 {
        let middle = fails + (passes - fails) / 2;
        *(if test(middle) {
            &mut passes
        } else {
            &mut fails
        }) = middle;
    }
    passes
}

fn shorter<T: Clone>(mut items: Vec<T>, mut test: impl FnMut(&[T]) -> bool) -> Vec<T> {
    items.truncate(nearest_zero(items.len() as i128, |len| test(&items[..len as usize])) as usize);
    for index in (0..items.len().min(LONGEST_SIMPLIFIED)).rev() {
        let without = [&items[..index], &items[index + 1..]].concat();
        if test(&without) {
            items = without;
        }
    }
    items
}

fn plainer<T: Copy + PartialEq>(
    mut items: Vec<T>,
    plain: T,
    mut test: impl FnMut(&[T]) -> bool,
) -> Vec<T> {
    for index in 0..items.len().min(LONGEST_SIMPLIFIED) {
        let original = std::mem::replace(&mut items[index], plain);
        if original != plain && !test(&items) {
            items[index] = original;
        }
    }
    items
}
