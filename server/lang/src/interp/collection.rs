//! The built-ins on vectors, and on the collections that are laid out as records around one.

use std::cmp::Ordering;
use std::sync::Arc;

use super::arithmetic::total_order;
use super::builtin::{Applied, Fault, below, length, record, take, within_capacity};
use super::{Cause, Machine, Resource};
use crate::hir::{Builtin, MAX_MAP_CAPACITY, MAX_VEC_CAPACITY, Ty};
use crate::value::Value::{self, Adt, Bool, Int};

impl Machine<'_> {
    /// Makes a vector, or reads one. `ty` is that of the result.
    pub(super) fn query_vec(&mut self, builtin: Builtin, args: &[Value], ty: Ty) -> Applied {
        use Builtin::*;
        Ok(match (builtin, args) {
            (VecWithCapacity, [Int(size)]) => vector(Vec::new(), self.capacity(ty, *size)?),
            (VecOf, items) => vector(items.to_vec(), self.capacity(ty, items.len() as i128)?),
            (VecLen, [Value::Vec { items, .. }]) => length(items.len()),
            (VecCapacity, [Value::Vec { capacity, .. }]) => length(*capacity),
            (VecGet | VecCloneAt | VecStrAt, [Value::Vec { items, .. }, Int(at)]) => {
                items[below(*at, items.len(), Cause::VecIndex)?].clone()
            }
            (VecField, [Value::Vec { items, .. }, Int(at), Int(index)]) => {
                field(&items[below(*at, items.len(), Cause::VecIndex)?], *index).clone()
            }
            (VecUniqueBy, [Value::Vec { items, .. }, Int(index)]) => {
                self.pay_for_sorting(items)?;
                let mut keys: Vec<_> = items.iter().map(|item| field(item, *index)).collect();
                keys.sort_by(|left, right| total_order(left, right));
                Bool(keys.windows(2).all(|it| total_order(it[0], it[1]).is_ne()))
            }
            _ => return Err(Fault::IllTyped),
        })
    }

    pub(super) fn update_vec(&mut self, builtin: Builtin, args: &mut [Value], ty: Ty) -> Applied {
        use Builtin::*;
        let [Value::Vec { items, capacity }, rest @ ..] = args else {
            return Err(Fault::IllTyped);
        };
        match (builtin, rest) {
            (VecPush, _) if items.len() >= *capacity => return Err(Cause::VecFull.into()),
            (VecPush, [item]) => self.unshare(items)?.push(take(item)),
            (VecSet | VecReplace, [Int(at), item]) => {
                let at = below(*at, items.len(), Cause::VecIndex)?;
                self.unshare(items)?[at] = take(item);
            }
            (VecUpdateField, [Int(at), value, Int(index)]) => {
                let at = below(*at, items.len(), Cause::VecIndex)?;
                let row = &mut self.unshare(items)?[at];
                *self.field_mut(row, *index as usize)? = take(value);
            }
            (VecReserveExact | VecReserveOwned, [Int(more)]) => {
                *capacity = self
                    .capacity(ty, items.len() as i128 + *more)?
                    .max(*capacity)
            }
            (VecClear, []) => *items = Arc::default(),
            (VecSort | VecSortOwned, []) => {
                self.pay_for_sorting(items)?;
                self.unshare(items)?.sort_by(total_order);
            }
            (VecSortBy, keys) => {
                self.pay_for_sorting(items)?;
                self.unshare(items)?.sort_by(|a, b| by_keys(keys, a, b));
            }
            _ => return Err(Fault::IllTyped),
        }
        Ok(take(&mut args[0]))
    }

    /// `Box`, `Iter` and `List`.
    pub(super) fn on_wrapper(&mut self, builtin: Builtin, args: &mut [Value]) -> Applied {
        use Builtin::*;
        Ok(match (builtin, args) {
            (BoxNew | VecIntoIter, [content]) => record(vec![take(content)]),
            (BoxGet | BoxIntoInner, [boxed]) => field(boxed, 0).clone(),
            (ListNil, []) => record(vec![vector(Vec::new(), MAX_VEC_CAPACITY)]),
            (ListCons, [head, list]) => {
                let items = self.items_mut(list)?;
                within_capacity(items.len() + 1, MAX_VEC_CAPACITY, Resource::List)?;
                items.push(take(head));
                take(list)
            }
            (IterNext | ListUncons, [rest]) => {
                let items = self.items_mut(rest)?;
                let first = match builtin {
                    IterNext if !items.is_empty() => {
                        self.spend(items.len() as u64 / 8)?;
                        Some(items.remove(0))
                    }
                    _ => items.pop(),
                };
                Adt {
                    case: first.is_some().into(),
                    fields: Arc::new(first.map_or_else(Vec::new, |it| vec![it, take(rest)])),
                }
            }
            _ => return Err(Fault::IllTyped),
        })
    }

    /// Maps and sets. `ty` is that of the collection.
    pub(super) fn on_map(&mut self, builtin: Builtin, args: &mut [Value], ty: Ty) -> Applied {
        use Builtin::*;
        let is_first_kind = |id| self.program.adt(id).type_args == [Ty::String, Ty::I64];
        let version = if matches!(ty, Ty::Adt(id) if is_first_kind(id)) {
            1
        } else {
            2
        };
        let (map, rest) = match args {
            [Int(size)] => {
                let size = below(*size, MAX_MAP_CAPACITY + 1, Cause::MapCapacity(version))?;
                return Ok(record(vec![vector(Vec::new(), size)]));
            }
            [map, rest @ ..] => (map, rest),
            [] => return Err(Fault::IllTyped),
        };
        let Value::Vec { items, capacity } = field(map, 0) else {
            return Err(Fault::IllTyped);
        };
        let key = match (builtin, &*rest) {
            (MapLen | SetLen, []) => return Ok(length(items.len())),
            (MapKeyAt | SetKeyAt | MapValueAt, [Int(at)]) => {
                let entry = &items[below(*at, items.len(), Cause::MapIndex(version))?];
                return Ok(field(entry, (builtin == MapValueAt).into()).clone());
            }
            (_, [key, ..]) => key,
            _ => return Err(Fault::IllTyped),
        };
        self.spend_bytes(key.bytes_held(usize::MAX) * (items.len() + 1).ilog2() as usize)?;
        let found = items.binary_search_by(|entry| total_order(field(entry, 0), key));
        match (builtin, found, &mut *rest) {
            (MapHas | SetHas, ..) => return Ok(Bool(found.is_ok())),
            (MapGetOr, Ok(at), _) => return Ok(field(&items[at], 1).clone()),
            (MapGetOr, Err(_), [_, default]) => return Ok(take(default)),
            (MapRemove | SetRemove, Err(_), _) | (SetInsert, Ok(_), _) => {}
            (MapRemove | SetRemove, Ok(at), _) => {
                self.spend((items.len() - at) as u64 / 8)?;
                self.items_mut(map)?.remove(at);
            }
            (_, Err(_), _) if items.len() >= *capacity => {
                return Err(Cause::MapFull(version).into());
            }
            (_, Err(at), entry) => {
                self.spend((items.len() - at) as u64 / 8)?;
                self.items_mut(map)?.insert(at, record(entry.to_vec()));
            }
            (_, Ok(at), [_, given]) => {
                let value = match (builtin, field(&items[at], 1), &*given) {
                    (MapAdd, &Int(old), &Int(more)) => {
                        let sum = (old as i64).checked_add(more as i64);
                        Int(sum.ok_or(Cause::MapOverflow(version))?.into())
                    }
                    _ => take(given),
                };
                let entry = &mut self.items_mut(map)?[at];
                *self.field_mut(entry, 1)? = value;
            }
            _ => return Err(Fault::IllTyped),
        }
        Ok(take(map))
    }

    fn capacity(&self, vector: Ty, wanted: i128) -> Result<usize, Fault> {
        let Ty::Vec(item) = vector else {
            return Err(Fault::IllTyped);
        };
        below(
            wanted,
            self.program.max_capacity(item) + 1,
            Cause::VecCapacity,
        )
    }

    fn pay_for_sorting(&mut self, items: &[Value]) -> Result<(), Fault> {
        let bytes: usize = items.iter().map(|item| item.bytes_held(usize::MAX)).sum();
        self.spend_bytes(bytes.saturating_mul((items.len() + 1).ilog2() as usize))
    }

    pub(super) fn field_mut<'v>(
        &mut self,
        of: &'v mut Value,
        index: usize,
    ) -> Result<&'v mut Value, Fault> {
        match of {
            Adt { fields, .. } => self.unshare(fields)?.get_mut(index).ok_or(Fault::IllTyped),
            _ => Err(Fault::IllTyped),
        }
    }

    fn items_mut<'v>(&mut self, collection: &'v mut Value) -> Result<&'v mut Vec<Value>, Fault> {
        match self.field_mut(collection, 0)? {
            Value::Vec { items, .. } => self.unshare(items),
            _ => Err(Fault::IllTyped),
        }
    }
}

fn vector(items: Vec<Value>, capacity: usize) -> Value {
    Value::Vec {
        items: Arc::new(items),
        capacity,
    }
}

fn field(of: &Value, index: i128) -> &Value {
    match of {
        Adt { fields, .. } => fields.get(index as usize).unwrap_or(&Value::Unit),
        _ => &Value::Unit,
    }
}

fn by_keys(keys: &[Value], left: &Value, right: &Value) -> Ordering {
    let mut orders = keys.chunks(2).map(|key| match *key {
        [Int(index), Bool(false)] => total_order(field(left, index), field(right, index)),
        [Int(index), _] => total_order(field(right, index), field(left, index)),
        _ => Ordering::Equal,
    });
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}
