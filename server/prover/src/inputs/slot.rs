//! The numbers of an input that a `requires` clause can name.

use std::sync::Arc;

use semaprax_lang::hir::{FuncId, IntTy, Native, Program, Ty, applied};
use semaprax_lang::value::Value;
use semaprax_smt::Range;
use semaprax_vcgen::admitted_ranges;
use semaprax_vcgen::ir::{Aggregate, Expr, Ir, Type};

const MOST_SLOTS: usize = 64;
const MOST_VISITED: usize = 4096;
const LONGEST_BUILT: i128 = 1 << 17;

#[derive(Clone, Debug)]
pub struct Slot {
    /// The parameter, then the fields that lead to it.
    pub path: Vec<usize>,
    pub place: Expr,
    /// Its spelling in a clause.
    pub source: String,
    pub ty: IntTy,
    pub kind: SlotKind,
    /// It is within this in every admitted input.
    pub range: (i128, i128),
    /// Its position among the leaves of the parameters.
    pub leaf: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    Number,
    Length,
    Capacity,
}

struct Collector<'a> {
    ir: &'a Ir<'a>,
    ranges: Vec<Range>,
    leaves: usize,
    slots: Vec<Slot>,
}

impl Slot {
    pub fn all(ir: &Ir<'_>, function: FuncId) -> Vec<Self> {
        let procedure = ir.of(function);
        let ranges = admitted_ranges(ir, &procedure.symbol).unwrap_or_default();
        let mut collector = Collector {
            ir,
            ranges,
            leaves: 0,
            slots: Vec::new(),
        };
        for var in procedure.parameters() {
            let variable = procedure.variable(var);
            collector.collect(
                &variable.ty,
                Some((
                    Expr::Var(var),
                    variable.name.clone().unwrap_or_default(),
                    vec![var.0 as usize],
                )),
            );
        }
        collector.slots
    }

    pub fn get(&self, args: &[Value]) -> Option<i128> {
        let mut value = args.get(self.path[0])?;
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

    pub fn value<'v>(&self, args: &'v mut [Value]) -> Option<&'v mut Value> {
        self.path[1..]
            .iter()
            .try_fold(args.get_mut(self.path[0])?, |value, &field| match value {
                Value::Adt { fields, .. } => Arc::make_mut(fields).get_mut(field),
                _ => None,
            })
    }

    /// To the nearest value in its range. A sequence grows by repeating itself, so an empty vector cannot.
    pub fn set(&self, args: &mut [Value], number: i128) {
        fn resized<T: Clone>(items: &[T], len: usize) -> Vec<T> {
            items.iter().cycle().take(len).cloned().collect()
        }
        let number = number.min(self.range.1).max(self.range.0);
        let len = number.clamp(0, LONGEST_BUILT) as usize;
        match self.value(args) {
            Some(Value::Int(old)) => *old = number,
            Some(Value::Text(text)) => {
                let letters: Vec<_> = text
                    .chars()
                    .filter(char::is_ascii)
                    .chain(text.is_empty().then_some('a'))
                    .collect();
                *text = String::from_iter(resized(&letters, len)).into();
            }
            Some(Value::Bytes(bytes)) => {
                *bytes = Arc::new(resized(if bytes.is_empty() { &[0] } else { bytes }, len))
            }
            Some(Value::Vec { items, capacity }) if self.kind == SlotKind::Capacity => {
                *capacity = len.max(items.len())
            }
            Some(Value::Vec { items, capacity }) => {
                *items = Arc::new(resized(items, len));
                *capacity = items.len().max(*capacity);
            }
            _ => {}
        }
    }
}

impl Collector<'_> {
    /// Inside a variant there is no place, and the leaves are only counted.
    fn collect(&mut self, ty: &Type, place: Option<(Expr, String, Vec<usize>)>) {
        let mut add = |part: fn(&Expr) -> Expr, spell: &dyn Fn(&str) -> String, ty: IntTy, kind| {
            let range = self
                .ranges
                .get(self.leaves)
                .and_then(|range| range.bounds());
            if let Some((place, name, path)) =
                place.clone().filter(|_| self.slots.len() < MOST_SLOTS)
            {
                let range = range.unwrap_or((ty.min(), ty.max()));
                self.slots.push(Slot {
                    path,
                    place: part(&place),
                    source: spell(&name),
                    ty,
                    kind,
                    range,
                    leaf: self.leaves,
                });
            }
            self.leaves += 1;
        };
        match ty {
            &Type::Int(int) => add(Expr::clone, &str::to_owned, int, SlotKind::Number),
            Type::Sequence(sequence) => {
                let (length, ty) = match sequence.source {
                    Ty::Vec(item) => {
                        let item = self.ir.program.type_name(self.ir.program.ty(item));
                        add(
                            Expr::length,
                            &|it| format!("vec_len<{item}>({it})"),
                            IntTy::Usize,
                            SlotKind::Length,
                        );
                        return add(
                            Expr::capacity,
                            &|it| format!("vec_capacity<{item}>({it})"),
                            IntTy::Usize,
                            SlotKind::Capacity,
                        );
                    }
                    Ty::String => ("string_len({})", IntTy::I64),
                    Ty::Str => ("str_len_bytes({})", IntTy::I64),
                    Ty::Bytes => ("byte_len(bytes_as_slice({}))", IntTy::Usize),
                    Ty::Array(_) => ("byte_len(array_as_slice({}))", IntTy::Usize),
                    _ => ("byte_len({})", IntTy::Usize),
                };
                add(
                    Expr::length,
                    &|it| length.replace("{}", it),
                    ty,
                    SlotKind::Length,
                );
                self.leaves += 1;
            }
            Type::Aggregate(aggregate)
                if matches!(aggregate.native, Some(Native::Map | Native::Set)) =>
            {
                let (before, entries) = (self.slots.len(), &aggregate.fields[0].ty);
                let name = place.as_ref().map(|it| it.1.clone()).unwrap_or_default();
                let inner = place
                    .map(|(place, name, path)| (place.field(0), name, [path, vec![0]].concat()));
                self.collect(entries, inner);
                aggregate.fields[1..]
                    .iter()
                    .for_each(|it| self.collect(&it.ty, None));
                // Source can ask for its length, but not for its capacity.
                self.slots.truncate(before + 1);
                if let Some(length) = self.slots.get_mut(before) {
                    length.source = length_of_keyed(self.ir.program, aggregate, &name);
                }
            }
            Type::Aggregate(aggregate) => {
                let place = place.filter(|_| aggregate.native.is_none());
                for (at, field) in aggregate.fields.iter().enumerate() {
                    let inner = place.as_ref().filter(|_| aggregate.cases.is_empty());
                    let inner = inner.map(|(place, name, path)| {
                        (
                            place.field(at),
                            format!("{name}.{}", field.name),
                            [path, &[at][..]].concat(),
                        )
                    });
                    if self.leaves < MOST_VISITED {
                        self.collect(&field.ty, inner);
                    }
                }
                self.leaves += usize::from(self.leaves >= MOST_VISITED);
            }
            _ => self.leaves += 1,
        }
    }
}

fn length_of_keyed(program: &Program, keyed: &Aggregate, name: &str) -> String {
    let entry = match keyed.fields[0].ty.as_sequence().map(|it| it.source) {
        Some(Ty::Vec(entry)) => program.ty(entry),
        _ => Ty::Unit,
    };
    let types = match entry {
        Ty::Adt(entry) => &program.adt(entry).type_args[..],
        _ => &[],
    };
    let function = if types.len() == 1 {
        "set_len"
    } else {
        "map_len"
    };
    let types = types.iter().map(|&ty| program.type_name(ty));
    format!("{}({name})", applied(function, types))
}
