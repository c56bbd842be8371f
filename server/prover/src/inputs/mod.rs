//! Concrete inputs: sampled, mutated, read from a model, and shrunk.

mod model;
mod mutate;
mod sample;
mod shrink;
mod slot;
mod vocabulary;
mod world;

use std::sync::Arc;

use semaprax_lang::hir::{FuncId, Native, Program, Ty};
use semaprax_lang::value::{self, Value};
use semaprax_vcgen::Input;

pub use self::model::{ModelReader, small_formula};
pub use self::sample::Sampler;
pub use self::shrink::{shrink, shrink_values};
pub use self::slot::{Slot, SlotKind};
pub use self::vocabulary::Vocabulary;
use crate::report::Call;

/// The largest number, and the longest sequence, that a person would type.
pub const SMALL: (i128, i128) = (1000, 16);

pub fn is_small(values: &[Value]) -> bool {
    values.iter().all(|value| match value {
        Value::Int(number) => number.abs() <= SMALL.0,
        Value::Text(text) => text.len() as i128 <= SMALL.1,
        Value::Bytes(bytes) => bytes.len() as i128 <= SMALL.1,
        Value::Vec { items, .. } => items.len() as i128 <= SMALL.1 && is_small(items),
        Value::Adt { fields, .. } => is_small(fields),
        _ => true,
    })
}

/// The largest number or length in the values.
pub fn magnitude(values: &[Value]) -> u128 {
    let each = values.iter().map(|value| match value {
        Value::Int(number) => number.unsigned_abs(),
        Value::Text(text) => text.len() as u128,
        Value::Bytes(bytes) => bytes.len() as u128,
        Value::Vec { items, .. } => magnitude(items).max(items.len() as u128),
        Value::Adt { fields, .. } => magnitude(fields),
        _ => 0,
    });
    each.max().unwrap_or(0)
}

/// Puts right what a change to a part can break: the order of a map's keys, and the bounds of a capacity.
pub fn tidy(program: &Program, ty: Ty, value: &mut Value) {
    match (ty, &mut *value) {
        (Ty::Vec(item), Value::Vec { items, capacity }) => {
            let most = program.max_capacity(item);
            if items.len() > most {
                Arc::make_mut(items).truncate(most);
            }
            *capacity = (*capacity).clamp(items.len(), most);
        }
        (Ty::Adt(adt), Value::Adt { case, fields }) => {
            let adt = program.adt(adt);
            let types = adt.cases[*case as usize].fields.iter().enumerate();
            for (at, field) in types.filter(|it| matches!(it.1.ty, Ty::Vec(_) | Ty::Adt(_))) {
                tidy(program, field.ty, &mut Arc::make_mut(fields)[at]);
            }
            if let (Some(Native::Map | Native::Set), [Value::Vec { items, capacity }]) =
                (adt.native, &fields[..])
            {
                *value = value::keyed(items.to_vec(), *capacity);
            }
        }
        _ => {}
    }
}

pub fn render(program: &Program, function: FuncId, input: &Input) -> Call {
    let typed = program.function(function).params().iter().zip(&input.args);
    Call {
        args: typed
            .map(|(param, value)| value::render(program, param.ty, value))
            .collect(),
        world: input
            .host
            .as_ref()
            .map_or_else(String::new, value::render_host),
    }
}

pub fn parse(program: &Program, function: FuncId, call: &Call) -> Result<Input, String> {
    let params = program.function(function).params();
    if params.len() != call.args.len() {
        return Err(format!(
            "the function takes {} arguments, not {}",
            params.len(),
            call.args.len()
        ));
    }
    let values = params.iter().zip(&call.args).map(|(param, text)| {
        let value = value::parse(program, param.ty, text)?;
        let valid = value::is_valid(program, param.ty, &value);
        valid
            .then_some(value)
            .ok_or_else(|| format!("{text} is no valid `{}`", program.type_name(param.ty)))
    });
    Ok(Input {
        args: values.collect::<Result<_, _>>()?,
        host: Some(value::parse_call(&format!("f(){}", call.world))?.host),
    })
}
