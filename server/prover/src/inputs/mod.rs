//! Concrete inputs: sampled, enumerated, read from a model, and shrunk.

mod domain;
mod model;
mod sample;
mod shrink;
mod slot;

use semaprax_lang::hir::{FuncId, Program, Ty};
use semaprax_lang::interp::{Machine, Stop};
use semaprax_lang::value::{self, Value};

pub use domain::Domain;
pub use model::{ModelReader, small_formula};
pub use sample::{Sampler, Vocabulary};
pub use shrink::shrink;
pub use slot::{Slot, SlotKind};

/// One value for each parameter.
pub type Input = Vec<Value>;

/// The largest number, and the longest sequence, that a person would type.
const SMALL_NUMBER: i128 = 1000;
const SMALL_LENGTH: i128 = 16;

pub fn is_small(values: &[Value]) -> bool {
    values.iter().all(|value| match value {
        Value::Int(number) => number.abs() <= SMALL_NUMBER,
        Value::Text(text) => text.len() as i128 <= SMALL_LENGTH,
        Value::Bytes(bytes) => bytes.len() as i128 <= SMALL_LENGTH,
        Value::Vec { items, .. } => items.len() as i128 <= SMALL_LENGTH && is_small(items),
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

pub fn render(program: &Program, function: FuncId, input: &[Value]) -> Vec<String> {
    let typed = program.function(function).params().iter().zip(input);
    typed
        .map(|(param, value)| value::render(program, param.ty, value))
        .collect()
}

pub fn parse(program: &Program, function: FuncId, args: &[String]) -> Result<Input, String> {
    let params = program.function(function).params();
    if params.len() != args.len() {
        return Err(format!(
            "the function takes {} arguments, not {}",
            params.len(),
            args.len()
        ));
    }
    let values = params.iter().zip(args).map(|(param, text)| {
        let value = value::parse(program, param.ty, text)?;
        let valid = value::is_valid(program, param.ty, &value);
        valid
            .then_some(value)
            .ok_or_else(|| format!("{text} is no valid `{}`", program.type_name(param.ty)))
    });
    values.collect()
}

/// Whether a value of the right shape also keeps its record invariants. An invariant that does not
/// finish leaves that open.
pub fn keeps_invariants(
    program: &Program,
    machine: &mut Machine<'_>,
    ty: Ty,
    value: &Value,
) -> Result<bool, Stop> {
    let (Ty::Adt(adt), Value::Adt { case, fields }) = (ty, value) else {
        return Ok(true);
    };
    let adt = program.adt(adt);
    for (field, value) in adt.cases[*case as usize].fields.iter().zip(fields.iter()) {
        if !keeps_invariants(program, machine, field.ty, value)? {
            return Ok(false);
        }
    }
    match adt.invariant.map_or(Ok(None), |invariant| {
        machine.check_requires(invariant, fields)
    }) {
        Ok(false_clause) => Ok(false_clause.is_none()),
        Err(Stop::Failure(_)) => Ok(false),
        Err(stop) => Err(stop),
    }
}
