//! IEEE 754 rounding, as monotone functions of integers.
//!
//! A float is its ordinal: its position in the IEEE total order, with `0.0` at 0 and `-0.0` at -1.
//! Signs and NaN are left to the caller, so each function here is total, and monotone in each operand.

use serde::{Deserialize, Serialize};

use crate::{Range, Sort, Term, Terms};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Width {
    F32,
    F64,
}

/// An operand outside the [`Rounded::domain`] counts as the nearest end of it. Where IEEE gives NaN, it is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rounded {
    Sum(Width),
    /// Of two magnitudes.
    Product(Width),
    /// Of two magnitudes. It falls as the second rises.
    Quotient(Width),
    /// The `f64` nearest to an `i64`.
    FromInteger,
    /// The integer part of an `f64`, up to 2^63 either way.
    Truncated,
}

impl Width {
    pub fn ordinal(self, value: f64) -> i128 {
        let magnitude = match self {
            _ if value.is_nan() => self.nan(),
            Self::F32 => (value.abs() as f32).to_bits().into(),
            Self::F64 => value.abs().to_bits().into(),
        };
        if value.is_sign_negative() {
            !magnitude
        } else {
            magnitude
        }
    }

    /// Every ordinal past an infinity is a NaN.
    pub fn value(self, ordinal: i128) -> f64 {
        match self {
            _ if ordinal < 0 => -self.value(!ordinal),
            _ if ordinal > self.infinity() => f64::NAN,
            Self::F32 => f32::from_bits(ordinal as u32).into(),
            Self::F64 => f64::from_bits(ordinal as u64),
        }
    }

    pub fn infinity(self) -> i128 {
        self.ordinal(f64::INFINITY)
    }

    /// The NaN that an operation gives.
    pub fn nan(self) -> i128 {
        match self {
            Self::F32 => f32::NAN.to_bits().into(),
            Self::F64 => f64::NAN.to_bits().into(),
        }
    }
}

impl Rounded {
    pub fn arity(self) -> usize {
        1 + usize::from(!matches!(self, Self::FromInteger | Self::Truncated))
    }

    pub(crate) fn domain(self) -> (i128, i128) {
        let up_to = |end: i128| (!end, end);
        match self {
            Self::Sum(width) => up_to(width.infinity()),
            Self::Product(width) | Self::Quotient(width) => (0, width.infinity()),
            Self::FromInteger => up_to(i64::MAX.into()),
            Self::Truncated => up_to(Width::F64.ordinal(-(i64::MIN as f64))),
        }
    }

    pub(crate) fn falls_with(self, operand: usize) -> bool {
        matches!((self, operand), (Self::Quotient(_), 1))
    }

    pub(crate) fn compute(self, operands: &[i128]) -> i128 {
        let (low, high) = self.domain();
        let operand = |at: usize| operands[at].clamp(low, high);
        // An `f64` is wide enough for rounding twice to give the nearest `f32`.
        let arithmetic = |width: Width, exact: fn(f64, f64) -> f64| {
            let result = exact(width.value(operand(0)), width.value(operand(1)));
            width.ordinal(if result.is_nan() { 0.0 } else { result })
        };
        match self {
            Self::Sum(width) => arithmetic(width, |a, b| a + b),
            Self::Product(width) => arithmetic(width, |a, b| a * b),
            Self::Quotient(width) => arithmetic(width, |a, b| a / b),
            Self::FromInteger => Width::F64.ordinal(operand(0) as i64 as f64),
            Self::Truncated => Width::F64.value(operand(0)) as i128,
        }
    }

    /// Its least or greatest value on these ranges.
    fn extreme(self, operands: &[Range], is_greatest: bool) -> i128 {
        let ends = operands.iter().enumerate().map(|(at, range)| {
            match is_greatest != self.falls_with(at) {
                true => range.high().unwrap_or(i128::MAX),
                false => range.low().unwrap_or(i128::MIN),
            }
        });
        self.compute(&ends.collect::<Vec<_>>())
    }

    pub(crate) fn range(self, operands: &[Range]) -> Range {
        Range::new(self.extreme(operands, false), self.extreme(operands, true))
    }
}

impl Terms {
    /// `operands` are as many integers as it takes.
    pub fn rounded(&mut self, function: Rounded, operands: &[Term]) -> Term {
        let name = format!("{function:?}");
        let symbol = self.named(&name, &name, Sort::Int(Range::ALL), operands.len());
        self.symbols[symbol.0 as usize].rounded = Some(function);
        self.apply(symbol, operands)
    }
}
