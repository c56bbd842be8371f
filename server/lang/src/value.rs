//! Values of the language at run time.

use std::sync::Arc;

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
