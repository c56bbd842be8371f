//! Values of the language at run time.

mod call;
mod parse;
mod render;

use std::sync::Arc;

pub use self::call::{Call, parse_call, render_host};
pub use self::parse::parse;
pub use self::render::render;
use crate::hir::{Native, Program, Scalar, Ty};
use crate::interp::{Host, Machine, total_order};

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

pub const MAX_BYTES: usize = 131_072;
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
            (items.len()..=program.max_capacity(item)).contains(capacity)
                && items
                    .iter()
                    .all(|value| is_valid(program, program.ty(item), value))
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
            }) && is_well_formed(adt.native, fields)
                && adt.invariant.is_none_or(|invariant| {
                    Machine::new(program, INVARIANT_STEPS).check_requires(invariant, fields)
                        == Ok(None)
                })
        }
        _ => false,
    }
}

/// What a collection promises beyond the types of its fields.
fn is_well_formed(native: Option<Native>, fields: &[Value]) -> bool {
    match (native, fields) {
        (Some(Native::Map | Native::Set), [Value::Vec { items, .. }]) => {
            items.is_sorted_by(|a, b| total_order(a.key(), b.key()).is_lt())
        }
        (Some(Native::StdinReader), [Value::Bytes(chunk)]) => chunk.len() <= Host::MAX_CHUNK_BYTES,
        _ => true,
    }
}

/// A map or a set of these entries, in any order. Of two with one key, the later stays.
pub fn keyed(mut entries: Vec<Value>, capacity: usize) -> Value {
    entries.reverse();
    entries.sort_by(|a, b| total_order(a.key(), b.key()));
    entries.dedup_by(|a, b| a.key() == b.key());
    let items = Arc::new(entries);
    Value::Adt {
        case: 0,
        fields: Arc::new(vec![Value::Vec { items, capacity }]),
    }
}

impl Value {
    /// Of an entry of a map or a set.
    fn key(&self) -> &Self {
        match self {
            Self::Adt { fields, .. } => fields.first().unwrap_or(self),
            _ => self,
        }
    }

    /// The memory that it keeps alive, or more than `enough` if that is so.
    pub fn bytes_held(&self, enough: usize) -> usize {
        let mut bytes = size_of::<Self>();
        match self {
            Self::Text(text) => bytes += text.len(),
            Self::Bytes(content) => bytes += content.len(),
            Self::Vec { items: parts, .. } | Self::Adt { fields: parts, .. } => {
                for part in parts.iter() {
                    if bytes > enough {
                        break;
                    }
                    bytes += part.bytes_held(enough - bytes);
                }
            }
            _ => {}
        }
        bytes
    }

    /// Whether no program can tell the two apart, which `==` does not say of floats. Adds what it read to
    /// `bytes`.
    pub(crate) fn is_identical(&self, other: &Self, bytes: &mut usize) -> bool {
        let mut all = |left: &Arc<Vec<Self>>, right: &Arc<Vec<Self>>| {
            let mut pairs = left.iter().zip(right.iter());
            Arc::ptr_eq(left, right)
                || left.len() == right.len()
                    && pairs.all(|(a, b)| {
                        *bytes += size_of::<Self>();
                        a.is_identical(b, bytes)
                    })
        };
        match (self, other) {
            (Self::F32(left), Self::F32(right)) => left.to_bits() == right.to_bits(),
            (Self::F64(left), Self::F64(right)) => left.to_bits() == right.to_bits(),
            (
                Self::Vec { items, capacity },
                Self::Vec {
                    items: others,
                    capacity: other,
                },
            ) => capacity == other && all(items, others),
            (
                Self::Adt { case, fields },
                Self::Adt {
                    case: other,
                    fields: others,
                },
            ) => case == other && all(fields, others),
            (Self::Text(left), Self::Text(right)) if Arc::ptr_eq(left, right) => true,
            (Self::Bytes(left), Self::Bytes(right)) if Arc::ptr_eq(left, right) => true,
            (Self::Text(_), _) | (Self::Bytes(_), _) => {
                let size = self.bytes_held(0);
                size == other.bytes_held(0) && {
                    *bytes += size;
                    self == other
                }
            }
            _ => self == other,
        }
    }
}
