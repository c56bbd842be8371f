//! The numbers of an input that a `requires` clause can name.

use std::sync::Arc;

use semaprax_lang::hir::{AdtKind, FuncId, IntTy, Program, Scalar, Ty};
use semaprax_lang::value::Value;

use crate::encode::length_of;
use crate::hint::Hint;

const MOST_SLOTS: usize = 64;

#[derive(Clone, Debug)]
pub struct Slot {
    /// The parameter, then the fields that lead to it.
    pub path: Vec<usize>,
    /// Its name in a hint.
    pub place: Arc<str>,
    /// Its spelling in source, where a built-in needs its type argument.
    pub source: String,
    pub ty: IntTy,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Number,
    Length,
    Capacity,
}

impl Slot {
    pub fn all(program: &Program, function: FuncId) -> Vec<Self> {
        let mut slots = Vec::new();
        for (index, param) in program.function(function).params().iter().enumerate() {
            collect(program, param.ty, &param.name, vec![index], &mut slots);
        }
        slots
    }

    /// Whether a hint over the slots is true of an input.
    pub fn satisfy(slots: &[Self], hint: &Hint, input: &[Value]) -> bool {
        hint.evaluate(&|place| slots.iter().find(|slot| &*slot.place == place)?.get(input))
            == Some(1)
    }

    pub fn get(&self, input: &[Value]) -> Option<i128> {
        let mut value = input.get(self.path[0])?;
        for &field in &self.path[1..] {
            let Value::Adt { fields, .. } = value else {
                return None;
            };
            value = fields.get(field)?;
        }
        Some(match value {
            Value::Int(number) => *number,
            Value::Text(text) => text.len() as i128,
            Value::Bytes(bytes) => bytes.len() as i128,
            Value::Vec { capacity, .. } if self.kind == SlotKind::Capacity => *capacity as i128,
            Value::Vec { items, .. } => items.len() as i128,
            _ => return None,
        })
    }

    /// For a slot of [`SlotKind::Number`].
    pub fn set(&self, input: &mut [Value], number: i128) {
        let mut value = &mut input[self.path[0]];
        for &field in &self.path[1..] {
            let Value::Adt { fields, .. } = value else {
                return;
            };
            value = &mut Arc::make_mut(fields)[field];
        }
        *value = Value::Int(number);
    }
}

fn collect(program: &Program, ty: Ty, name: &str, path: Vec<usize>, slots: &mut Vec<Slot>) {
    if slots.len() >= MOST_SLOTS || path.len() > 4 {
        return;
    }
    let mut add = |place: String, source: Option<String>, ty, kind| {
        let source = source.unwrap_or_else(|| place.clone());
        slots.push(Slot {
            path: path.clone(),
            place: place.into(),
            source,
            ty,
            kind,
        });
    };
    match ty {
        Ty::Scalar(Scalar::Int(int)) => add(name.into(), None, int, SlotKind::Number),
        Ty::String | Ty::Str => add(length_of(ty, name), None, IntTy::I64, SlotKind::Length),
        Ty::Slice => add(length_of(ty, name), None, IntTy::Usize, SlotKind::Length),
        Ty::Vec(item) => {
            let Some(item) = item.scalar() else { return };
            for (measure, kind) in [
                ("vec_len", SlotKind::Length),
                ("vec_capacity", SlotKind::Capacity),
            ] {
                let source = format!("{measure}<{}>({name})", item.name());
                add(
                    format!("{measure}({name})"),
                    Some(source),
                    IntTy::Usize,
                    kind,
                );
            }
        }
        Ty::Adt(adt) if program.adt(adt).kind != AdtKind::Variant => {
            for (index, field) in program.adt(adt).cases[0].fields.iter().enumerate() {
                collect(
                    program,
                    field.ty,
                    &format!("{name}.{}", field.name),
                    [&path[..], &[index]].concat(),
                    slots,
                );
            }
        }
        _ => {}
    }
}
