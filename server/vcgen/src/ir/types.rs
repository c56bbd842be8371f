//! The shapes of values. A solver sees only the integers and booleans at their leaves.

use std::ops::Range as Span;
use std::sync::Arc;

use semaprax_lang::hir::{IntTy, Native, Ty};
use semaprax_smt::Range;

use super::{Expr, Op, Symbol};

/// No slice or string is longer.
pub const LONGEST: i128 = u32::MAX as i128;

#[derive(Clone)]
pub enum Type {
    Bool,
    Int(IntTy),
    Char,
    /// The ordinal of a float: see [`semaprax_smt::Width`].
    Float,
    /// An integer that the program does not compute with: a case, or a count of passes.
    Count(Range),
    Aggregate(Arc<Aggregate>),
    Sequence(Arc<Sequence>),
}

/// A record is a tuple of its fields. A variant is a tuple of its case and the fields of every case.
pub struct Aggregate {
    pub name: String,
    pub fields: Vec<Field>,
    /// Empty, but for a variant.
    pub cases: Vec<Case>,
    pub invariant: Option<Symbol>,
    pub native: Option<Native>,
    /// Some value of this shape is no value of the type.
    pub is_constrained: bool,
    pub zero: Expr,
}

pub struct Field {
    pub name: String,
    pub ty: Type,
}

pub struct Case {
    pub name: String,
    pub fields: Span<usize>,
}

pub struct Sequence {
    pub source: Ty,
    pub item: Type,
    pub len: Range,
    pub has_capacity: bool,
}

impl Type {
    pub const UNBOUNDED: Self = Self::Count(Range::ALL);

    /// `None` unless it is a number.
    pub fn range(&self) -> Option<Range> {
        match *self {
            Self::Int(int) => Some(Range::new(int.min(), int.max())),
            Self::Char => Some(Range::new(0, u32::from(char::MAX).into())),
            Self::Float => Self::Int(IntTy::I64).range(),
            Self::Count(range) => Some(range),
            Self::Bool | Self::Aggregate(_) | Self::Sequence(_) => None,
        }
    }

    /// What stands where a value is absent: in the other cases of a variant, and past the end of a vector.
    pub fn zero(&self) -> Expr {
        match self {
            Self::Bool => false.into(),
            Self::Int(_) | Self::Char | Self::Float | Self::Count(_) => 0.into(),
            Self::Aggregate(aggregate) => aggregate.zero.clone(),
            Self::Sequence(sequence) => {
                let len = sequence.len.low().unwrap_or(0);
                Op::Sequence(0).of([len.into(), 0.into(), sequence.item.zero()])
            }
        }
    }

    pub fn is_constrained(&self) -> bool {
        match self {
            Self::Char => true,
            Self::Aggregate(aggregate) => aggregate.is_constrained,
            Self::Sequence(sequence) => sequence.has_capacity,
            Self::Bool | Self::Int(_) | Self::Float | Self::Count(_) => false,
        }
    }

    pub fn as_aggregate(&self) -> Option<&Aggregate> {
        match self {
            Self::Aggregate(aggregate) => Some(aggregate),
            _ => None,
        }
    }

    pub fn as_sequence(&self) -> Option<&Sequence> {
        match self {
            Self::Sequence(sequence) => Some(sequence),
            _ => None,
        }
    }
}

impl Aggregate {
    pub fn new(
        name: String,
        fields: Vec<Field>,
        cases: Vec<Case>,
        invariant: Option<Symbol>,
    ) -> Self {
        Self {
            is_constrained: invariant.is_some() || fields.iter().any(|it| it.ty.is_constrained()),
            zero: Op::Tuple.of(fields
                .iter()
                .map(|field| field.ty.zero())
                .collect::<Vec<_>>()),
            name,
            fields,
            cases,
            invariant,
            native: None,
        }
    }

    /// Where the fields of a case stand in the tuple. A record has the one case 0.
    pub fn fields_of(&self, case: usize) -> Span<usize> {
        self.cases
            .get(case)
            .map_or(0..self.fields.len(), |case| case.fields.clone())
    }

    /// Whether values at run time, and source, lack this field.
    pub fn is_hidden(&self, field: usize) -> bool {
        use Native::*;
        matches!(self.native, Some(Map | Set | Function))
            && self.fields_of(0).skip(1).any(|it| it == field)
    }

    pub fn construct(&self, case: usize, values: impl IntoIterator<Item = Expr>) -> Expr {
        let mut fields: Vec<_> = self.fields.iter().map(|field| field.ty.zero()).collect();
        if !self.cases.is_empty() {
            fields[0] = Expr::Int(case as i128);
        }
        for (field, value) in self.fields_of(case).zip(values) {
            fields[field] = value;
        }
        Op::Tuple.of(fields)
    }
}
