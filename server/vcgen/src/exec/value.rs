//! Symbolic values. Aggregates are taken apart here, so the solver sees only integers and booleans.

use std::rc::Rc;

use semaprax_smt::{Binder, Range, Sort, Term, Variable};

use super::{Executor, Refusal, Result};
use crate::ir::Type;

/// Quantifiers bind the variables below this.
pub const FIRST_HOLE: Variable = 48;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SymValue {
    Scalar(Term),
    Tuple(Rc<[SymValue]>),
    /// `item` is the item at the index [`SymValue::hole`].
    Sequence {
        len: Term,
        capacity: Term,
        item: Rc<SymValue>,
    },
}

/// Where an unknown value comes from.
pub struct Origin<'a> {
    /// Values of one name and equal arguments are equal. With none, the value is like no other.
    pub name: Option<String>,
    pub args: Vec<Term>,
    /// For each of its [`SymValue::leaves`] in turn, in place of the range of the type.
    pub ranges: &'a [Range],
    /// The program's integers may have any value.
    pub is_unbounded: bool,
    pub made: usize,
}

impl SymValue {
    pub fn as_scalar(&self) -> Result<Term> {
        match self {
            Self::Scalar(term) => Ok(*term),
            _ => Err(Refusal::IllTyped),
        }
    }

    pub fn fields(&self) -> Result<&[Self]> {
        match self {
            Self::Tuple(fields) => Ok(fields),
            _ => Err(Refusal::IllTyped),
        }
    }

    /// The length, the capacity and the item.
    pub fn as_sequence(&self) -> Result<(Term, Term, &Self)> {
        match self {
            Self::Sequence {
                len,
                capacity,
                item,
            } => Ok((*len, *capacity, item)),
            _ => Err(Refusal::IllTyped),
        }
    }

    /// The variable that stands for the index in a sequence of such items. Inner sequences have smaller ones.
    pub fn hole(&self) -> Variable {
        match self {
            Self::Scalar(_) => FIRST_HOLE,
            Self::Tuple(fields) => fields.iter().map(Self::hole).max().unwrap_or(FIRST_HOLE),
            Self::Sequence { item, .. } => item.hole() + 1,
        }
    }

    /// Its scalars, lengths and capacities, but not the items of its sequences.
    pub fn leaves(&self, found: &mut Vec<Term>) {
        match self {
            Self::Scalar(term) => found.push(*term),
            Self::Tuple(fields) => fields.iter().for_each(|field| field.leaves(found)),
            Self::Sequence { len, capacity, .. } => found.extend([len, capacity]),
        }
    }
}

impl Origin<'_> {
    pub fn fresh() -> Self {
        Self {
            name: None,
            args: Vec::new(),
            ranges: &[],
            is_unbounded: false,
            made: 0,
        }
    }
}

impl Executor<'_> {
    /// Any value of the shape of the type. That it keeps the type's invariants is for the caller to assume.
    pub(super) fn unknown(
        &mut self,
        ty: &Type,
        label: &str,
        origin: &mut Origin<'_>,
    ) -> Result<SymValue> {
        self.spend(4)?;
        Ok(match ty {
            Type::Aggregate(aggregate) => {
                let fields = aggregate.fields.iter();
                let fields = fields
                    .map(|it| self.unknown(&it.ty, &format!("{label:.24}.{}", it.name), origin));
                SymValue::Tuple(fields.collect::<Result<_>>()?)
            }
            Type::Sequence(sequence) => {
                let spare = if sequence.has_capacity {
                    sequence.len
                } else {
                    Range::new(0, 0)
                };
                let len = self.leaf(Some(sequence.len), &format!("{label}.len"), origin);
                let capacity = self.leaf(Some(spare), &format!("{label}.capacity"), origin);
                let hole = self.constant(&sequence.item.zero())?.hole();
                let args = [&origin.args[..], &[self.bound(hole)?]].concat();
                let name = origin
                    .name
                    .as_ref()
                    .map(|name| format!("{name} item {}", origin.made));
                let mut inner = Origin {
                    name,
                    args,
                    ..Origin::fresh()
                };
                let item =
                    Rc::new(self.unknown(&sequence.item, &format!("{label}.at"), &mut inner)?);
                SymValue::Sequence {
                    len,
                    capacity,
                    item,
                }
            }
            Type::Int(_) if origin.is_unbounded => {
                SymValue::Scalar(self.leaf(Some(Range::ALL), label, origin))
            }
            _ => SymValue::Scalar(self.leaf(ty.range(), label, origin)),
        })
    }

    fn leaf(&mut self, range: Option<Range>, label: &str, origin: &mut Origin<'_>) -> Term {
        let range = range.map(|range| origin.ranges.get(origin.made).copied().unwrap_or(range));
        origin.made += 1;
        match (
            range.and_then(Range::bounds),
            range.map_or(Sort::Bool, Sort::Int),
            &origin.name,
        ) {
            (Some((low, high)), ..) if low == high => self.terms.int(low),
            (_, sort, Some(name)) => self.terms.unknown(
                &format!("{name} {}", origin.made),
                label,
                sort,
                &origin.args,
            ),
            (_, sort, None) => {
                let symbol = self.terms.new_symbol(label, sort);
                self.terms.apply(symbol, &origin.args)
            }
        }
    }

    pub(super) fn bound(&mut self, variable: Variable) -> Result<Term> {
        if variable < 64 {
            Ok(self.terms.bound(variable))
        } else {
            Err(Refusal::TooLarge)
        }
    }

    /// Integers that together determine the value.
    pub(super) fn flatten(&mut self, value: &SymValue, found: &mut Vec<Term>) -> Result<()> {
        self.spend(1)?;
        match value {
            SymValue::Scalar(term) => found.push(self.terms.as_number(*term)),
            SymValue::Tuple(fields) => fields
                .iter()
                .try_for_each(|field| self.flatten(field, found))?,
            SymValue::Sequence {
                len,
                capacity,
                item,
            } => {
                found.extend([len, capacity]);
                let (start, zero) = (found.len(), self.terms.int(0));
                self.flatten(item, found)?;
                for part in &mut found[start..] {
                    *part = self
                        .terms
                        .binder(Binder::Lambda, item.hole(), [zero, zero, *part])?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn flatten_all(&mut self, values: &[SymValue]) -> Result<Vec<Term>> {
        let mut found = Vec::new();
        values
            .iter()
            .try_for_each(|value| self.flatten(value, &mut found))?;
        Ok(found)
    }

    /// Combines two values of one shape, term by term.
    fn zip(
        &mut self,
        a: &SymValue,
        b: &SymValue,
        combine: &mut dyn FnMut(&mut Self, Term, Term) -> Result<Term>,
    ) -> Result<SymValue> {
        self.spend(1)?;
        Ok(match (a, b) {
            (&SymValue::Scalar(a), &SymValue::Scalar(b))
                if self.terms.is_bool(a) == self.terms.is_bool(b) =>
            {
                SymValue::Scalar(combine(self, a, b)?)
            }
            (SymValue::Tuple(a), SymValue::Tuple(b)) if a.len() == b.len() => {
                let fields = a.iter().zip(b.iter()).map(|(a, b)| self.zip(a, b, combine));
                SymValue::Tuple(fields.collect::<Result<_>>()?)
            }
            (
                SymValue::Sequence {
                    len,
                    capacity,
                    item,
                },
                other,
            ) => {
                let other = other.as_sequence()?;
                SymValue::Sequence {
                    len: combine(self, *len, other.0)?,
                    capacity: combine(self, *capacity, other.1)?,
                    item: Rc::new(self.zip(item, other.2, combine)?),
                }
            }
            _ => return Err(Refusal::IllTyped),
        })
    }

    /// `a` where the condition holds, else `b`.
    pub(super) fn choose(
        &mut self,
        condition: Term,
        a: &SymValue,
        b: &SymValue,
    ) -> Result<SymValue> {
        match (a, b) {
            (SymValue::Tuple(x), SymValue::Tuple(y)) if Rc::ptr_eq(x, y) => Ok(a.clone()),
            _ => self.zip(a, b, &mut |this, a, b| Ok(this.terms.ite(condition, a, b))),
        }
    }

    pub(super) fn substitute(
        &mut self,
        value: &SymValue,
        variable: Variable,
        by: Term,
    ) -> Result<SymValue> {
        let value = self.zip(value, value, &mut |this, term, _| {
            Ok(this.terms.substitute(term, variable, by)?)
        })?;
        self.spend(0).map(|()| value)
    }

    pub(super) fn equal(&mut self, a: &SymValue, b: &SymValue) -> Result<Term> {
        self.zip(a, b, &mut |_, a, _| Ok(a))?;
        if let (SymValue::Scalar(a), SymValue::Scalar(b)) = (a, b) {
            return Ok(self.terms.eq(*a, *b));
        }
        let (a, b) = (
            self.flatten_all(std::slice::from_ref(a))?,
            self.flatten_all(std::slice::from_ref(b))?,
        );
        let each: Vec<_> = a
            .into_iter()
            .zip(b)
            .map(|(a, b)| self.terms.eq(a, b))
            .collect();
        Ok(self.terms.all_of(each))
    }

    /// Whether the value, which a hint has made, has the shape and the ranges of the type.
    pub(super) fn is_of_type(&mut self, value: &SymValue, ty: &Type) -> Result<Term> {
        self.spend(1)?;
        let within = |this: &mut Self, term, range: Range| match range.bounds() {
            Some((low, high)) => this.terms.within(term, low, high),
            None => this.terms.bool(true),
        };
        Ok(match (value, ty) {
            (&SymValue::Scalar(term), Type::Bool) if self.terms.is_bool(term) => {
                self.terms.bool(true)
            }
            (&SymValue::Scalar(term), _) if !self.terms.is_bool(term) => {
                within(self, term, ty.range().ok_or(Refusal::IllTyped)?)
            }
            (SymValue::Tuple(fields), Type::Aggregate(aggregate))
                if fields.len() == aggregate.fields.len() =>
            {
                let each = fields
                    .iter()
                    .zip(&aggregate.fields)
                    .map(|(it, field)| self.is_of_type(it, &field.ty));
                let each = each.collect::<Result<Vec<_>>>()?;
                self.terms.all_of(each)
            }
            (
                SymValue::Sequence {
                    len,
                    capacity,
                    item,
                },
                Type::Sequence(sequence),
            ) => {
                let items = self.is_of_type(item, &sequence.item)?;
                let each = [
                    within(self, *len, sequence.len),
                    within(
                        self,
                        *capacity,
                        if sequence.has_capacity {
                            sequence.len
                        } else {
                            Range::new(0, 0)
                        },
                    ),
                    self.terms.bool(self.terms.as_bool(items) == Some(true)),
                ];
                self.terms.all_of(each)
            }
            _ => return Err(Refusal::IllTyped),
        })
    }
}
