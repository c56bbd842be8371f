//! The ranges that the language gives to its values.

use semaprax_lang::hir::{Scalar, Ty};

pub const VEC_CAPACITY: i128 = 8192;
pub const BYTES_CAPACITY: i128 = 131_072;
pub const SURROGATES: (i128, i128) = (0xD800, 0xDFFF);

/// As an integer; `None` for a float.
pub fn scalar_range(scalar: Scalar) -> Option<(i128, i128)> {
    match scalar {
        Scalar::Int(ty) => Some((ty.min(), ty.max())),
        Scalar::Bool => Some((0, 1)),
        Scalar::Char => Some((0, u32::from(char::MAX).into())),
        Scalar::F32 | Scalar::F64 => None,
    }
}

/// The greatest length of a sequence of this type.
pub fn longest(ty: Ty) -> i128 {
    match ty {
        Ty::Array(len) => len.into(),
        Ty::Vec(_) => VEC_CAPACITY,
        Ty::Bytes => BYTES_CAPACITY,
        _ => i64::MAX.into(),
    }
}
