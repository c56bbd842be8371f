//! Maps and sets. Beside its entries, in key order, a map has a table: for the [`rank`] of each key,
//! whether it is present, and its value. Lookups read the table, so what was stored is read back
//! exactly, and the entries are an unknown function of it. A map to `i64` also has two bounds on all its
//! values, so that a plain invariant can say that no count overflows.

use std::sync::Arc;

use semaprax_lang::hir::{Builtin, ExprId, IntTy, MAX_MAP_CAPACITY, Ty};
use semaprax_lang::interp::Cause;
use semaprax_smt::Range;

use super::{K, argument_type, bytes, each, number, rank, unknown, unknown_value};
use crate::ir::{Aggregate, Expr, Field, LONGEST, Op, Sequence, Stmt, Type};
use crate::lower::Lowering;

struct Map {
    ty: Type,
    entry: Type,
    key: Type,
    /// `None` in a set.
    value: Option<Type>,
    /// Of its statuses.
    version: u8,
}

/// An item of the table is an entry with a `bool` in place of its key.
pub fn hidden_fields(entries: &Sequence) -> Vec<(&'static str, Type)> {
    let entry = entries.item.as_aggregate().map_or(&[][..], |it| &it.fields);
    let fields = entry.iter().enumerate().map(|(at, field)| Field {
        name: field.name.clone(),
        ty: if at == 0 {
            Type::Bool
        } else {
            field.ty.clone()
        },
    });
    let item = Aggregate::new("slot".into(), fields.collect(), Vec::new(), None);
    let table = Type::Sequence(Arc::new(Sequence {
        source: Ty::Unit,
        item: Type::Aggregate(Arc::new(item)),
        len: Range::new(0, 0),
        has_capacity: false,
    }));
    let mut hidden = vec![("table", table)];
    if let Some(ty @ Type::Int(IntTy::I64)) = entry.get(1).map(|it| &it.ty) {
        hidden.extend([("least", ty.clone()), ("most", ty.clone())]);
    }
    hidden
}

pub fn text_of_rank(rank: &Expr) -> Expr {
    let len = unknown("length of rank", 0, LONGEST, [rank]);
    bytes(len, unknown("byte of rank", 0, 255, [rank, &K]))
}

impl Map {
    fn of(to: &Lowering<'_>, source: Ty) -> Option<Self> {
        let Ty::Adt(adt) = source else { return None };
        let ty = to.ir.ty(source);
        let entry = ty.as_aggregate()?.fields[0].ty.as_sequence()?.item.clone();
        let field = |at: usize| Some(entry.as_aggregate()?.fields.get(at)?.ty.clone());
        Some(Self {
            key: field(0)?,
            value: field(1),
            version: 1 + u8::from(to.ir.program.adt(adt).type_args != [Ty::String, Ty::I64]),
            entry,
            ty,
        })
    }

    fn bounds(&self, whole: &Expr) -> Option<[Expr; 2]> {
        matches!(self.value, Some(Type::Int(IntTy::I64))).then(|| [whole.field(2), whole.field(3)])
    }

    /// The key's index in the table.
    fn locate(&self, to: &mut Lowering<'_>, whole: &Expr, key: &Expr) -> Expr {
        let index = number(to, rank(&self.key, key));
        if self.key.as_sequence().is_some() {
            let text = to.bind(self.key.clone(), text_of_rank(&index));
            let is_same = each(key.length(), text.item(K).equals(key.item(K)));
            to.emit(Stmt::Assume(text.length().equals(key.length()) & is_same));
        }
        if let Some([least, most]) = self.bounds(whole) {
            let slot = whole.field(1).item(&index);
            to.emit(Stmt::Assume(
                slot.field(0).implies(slot.field(1).within(least, most)),
            ));
        }
        index
    }
}

pub fn new(to: &mut Lowering<'_>, at: ExprId, capacity: &Expr) -> Option<Expr> {
    let map = Map::of(to, to.function.expr(at).ty)?;
    let fits = capacity.le(MAX_MAP_CAPACITY as i128);
    to.check(at, Cause::MapCapacity(map.version), fits);
    let empty = map.ty.zero();
    let entries = Op::Resize.of([empty.field(0), 0.into(), capacity.clone()]);
    let bounds = map.bounds(&empty).into_iter().flatten();
    Some(Op::Tuple.of(Vec::from_iter(
        [entries, empty.field(1)].into_iter().chain(bounds),
    )))
}

pub fn at_index(
    to: &mut Lowering<'_>,
    at: ExprId,
    builtin: Builtin,
    whole: &Expr,
    index: &Expr,
) -> Option<Expr> {
    let (map, entries) = (Map::of(to, argument_type(to, at, 0)?)?, whole.field(0));
    to.check(at, Cause::MapIndex(map.version), index.lt(entries.length()));
    let entry = to.bind_valid(map.entry.clone(), entries.item(index));
    let place = map.locate(to, whole, &entry.field(0));
    let slot = whole.field(1).item(&place);
    to.emit(Stmt::Assume(slot.field(0)));
    if map.key.as_sequence().is_none() {
        let earlier = rank(&map.key, &entries.item(K).field(0));
        to.emit(Stmt::Assume(each(index.clone(), earlier.lt(place))));
    }
    Some(match (builtin, map.value) {
        (Builtin::MapValueAt, Some(ty)) => to.bind_valid(ty, slot.field(1)),
        _ => entry.field(0),
    })
}

pub fn by_key(
    to: &mut Lowering<'_>,
    at: ExprId,
    builtin: Builtin,
    whole: &Expr,
    key: &Expr,
    given: Option<&Expr>,
) -> Option<Expr> {
    use Builtin::*;
    let map = Map::of(to, argument_type(to, at, 0)?)?;
    let (entries, table, place) = (whole.field(0), whole.field(1), map.locate(to, whole, key));
    let (old, len) = (table.item(&place), entries.length());
    let is_present = to.bind(Type::Bool, old.field(0));
    to.emit(Stmt::Assume(is_present.implies(len.ge(1))));
    let is_removal = matches!(builtin, MapRemove | SetRemove);
    let value = match builtin {
        MapHas | SetHas => return Some(is_present),
        MapGetOr => {
            return Some(to.bind_valid(map.value?, is_present.select(old.field(1), given?)));
        }
        MapAdd => Some(number(to, is_present.select(old.field(1), 0) + given?)),
        _ => given.cloned().or(map.value.as_ref().map(Type::zero)),
    };
    if !is_removal {
        let has_room = is_present.clone() | len.lt(entries.capacity());
        to.check(at, Cause::MapFull(map.version), has_room);
    }
    if let (MapAdd, Some(sum)) = (builtin, &value) {
        let fits = sum.within(IntTy::I64.min(), IntTy::I64.max());
        to.check(at, Cause::MapOverflow(map.version), fits);
    }
    let bounds = map
        .bounds(whole)
        .zip(value.as_ref())
        .map(|([least, most], new)| {
            [
                new.lt(&least).select(new, &least),
                most.lt(new).select(new, &most),
            ]
        });
    let slot: Vec<_> = [(!is_removal).into()].into_iter().chain(value).collect();
    let table = Op::Store.of([table, place, Op::Tuple.of(slot)]);
    let table = to.bind(map.ty.as_aggregate()?.fields[1].ty.clone(), table);
    let name = format!(
        "entry of {}",
        to.ir.program.type_name(argument_type(to, at, 0)?)
    );
    let entry = unknown_value(&map.entry, &name, &[table.clone(), K], 0);
    let len = match is_removal {
        true => len - is_present.select(1, 0),
        false => len + is_present.select(0, 1),
    };
    let entries = Op::Sequence(0).of([len, entries.capacity(), entry]);
    let fields = [entries, table]
        .into_iter()
        .chain(bounds.into_iter().flatten());
    Some(to.bind(map.ty, Op::Tuple.of(Vec::from_iter(fields))))
}
