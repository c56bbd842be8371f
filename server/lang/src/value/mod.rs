//! Values of the language at run time.

mod parse;
mod render;

use std::sync::Arc;

pub use self::parse::parse;
pub use self::render::render;
use crate::hir::{Program, Scalar, Ty};
use crate::interp::Machine;

/// Its type is known from where it stands, so it is not repeated here.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Int(i128),
    Bool(bool),
    Char(char),
    F32(f32),
    F64(f64),
    /// `string` and `str`.
    Text(Arc<str>),
    /// `Slice<u8>`, `Bytes` and `[u8; N]`.
    Bytes(Arc<Vec<u8>>),
    Vec {
        items: Arc<Vec<Value>>,
        capacity: usize,
    },
    /// A record, class or resource is case 0. Fields are in declaration order.
    Adt {
        case: u32,
        fields: Arc<Vec<Value>>,
    },
    Unit,
}

pub(crate) const MAX_BYTES: usize = 131_072;
pub(crate) const MAX_VEC_CAPACITY: usize = 8192;
/// The budget of the invariants of one record.
const INVARIANT_STEPS: u64 = 1_000_000;

/// Whether a program could hold `value` at this type: shape, ranges, lengths and record invariants.
pub fn is_valid(program: &Program, ty: Ty, value: &Value) -> bool {
    match (ty, value) {
        (Ty::Scalar(Scalar::Int(int)), Value::Int(value)) => int.contains(*value),
        (Ty::Scalar(Scalar::Bool), Value::Bool(_))
        | (Ty::Scalar(Scalar::Char), Value::Char(_))
        | (Ty::Scalar(Scalar::F32), Value::F32(_))
        | (Ty::Scalar(Scalar::F64), Value::F64(_))
        | (Ty::String | Ty::Str, Value::Text(_))
        | (Ty::Slice, Value::Bytes(_))
        | (Ty::Unit, Value::Unit) => true,
        (Ty::Bytes, Value::Bytes(bytes)) => bytes.len() <= MAX_BYTES,
        (Ty::Array(length), Value::Bytes(bytes)) => bytes.len() == length as usize,
        (Ty::Vec(item), Value::Vec { items, capacity }) => {
            (items.len()..=MAX_VEC_CAPACITY).contains(capacity)
                && items
                    .iter()
                    .all(|value| is_valid(program, Ty::Scalar(item), value))
        }
        (Ty::Adt(id), Value::Adt { case, fields }) => {
            let adt = program.adt(id);
            adt.cases.get(*case as usize).is_some_and(|case| {
                case.fields.len() == fields.len()
                    && case
                        .fields
                        .iter()
                        .zip(fields.iter())
                        .all(|(field, value)| is_valid(program, field.ty, value))
            }) && adt.invariant.is_none_or(|invariant| {
                Machine::new(program, INVARIANT_STEPS).check_requires(invariant, fields) == Ok(None)
            })
        }
        _ => false,
    }
}

impl Value {
    /// Where the parts of a value that can be updated in place are kept.
    pub(crate) fn allocation(&self) -> Option<usize> {
        match self {
            Self::Bytes(bytes) => Some(Arc::as_ptr(bytes).addr()),
            Self::Vec { items: parts, .. } | Self::Adt { fields: parts, .. } => {
                Some(Arc::as_ptr(parts).addr())
            }
            _ => None,
        }
    }
}
