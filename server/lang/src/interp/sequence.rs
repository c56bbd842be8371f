//! The built-ins on slices, `Bytes` and `Vec`.

use std::sync::Arc;

use super::builtin::{Applied, Fault, below, length, within_capacity};
use super::{Cause, Flow, Machine, arithmetic};
use crate::hir::Builtin;
use crate::value::Value::{self, Bytes, Int, Text};
use crate::value::{MAX_BYTES, MAX_VEC_CAPACITY};

impl Machine<'_> {
    pub(super) fn on_bytes(&mut self, builtin: Builtin, args: &mut [Value]) -> Applied {
        use Builtin::*;
        Ok(match (builtin, args) {
            (ByteLen, [Bytes(bytes)]) => length(bytes.len()),
            (ByteGet, [Bytes(bytes), Int(at)]) => self.byte_option(bytes, *at),
            (BytesAsSlice | ArrayAsSlice, [Bytes(bytes)]) => Bytes(bytes.clone()),
            (StrAsBytes, [Text(text)]) => self.copy_bytes(text.as_bytes())?,
            (ByteRange, [Bytes(_), Int(start), Int(end)]) if *start > *end => {
                return Err(Cause::RangeOrder.into());
            }
            (ByteRange, [Bytes(bytes), Int(start), Int(end)]) => {
                let end = below(*end, bytes.len() + 1, Cause::RangeEnd)?;
                self.copy_bytes(&bytes[below(*start, end + 1, Cause::RangeOrder)?..end])?
            }
            (BytesCopy, [Bytes(bytes)]) => {
                within_capacity(bytes.len(), MAX_BYTES)?;
                Bytes(bytes.clone())
            }
            (BytesZeroedBounded, [Int(size), Int(bound)]) if *size > *bound => {
                return Err(Cause::BufferBound.into());
            }
            (BytesZeroed | BytesZeroedBounded, [Int(size), ..]) => {
                let size = usize::try_from(*size).unwrap_or(usize::MAX);
                within_capacity(size, MAX_BYTES)?;
                self.spend_bytes(size)?;
                Bytes(Arc::new(vec![0; size]))
            }
            (BytesSet | BytesSet5, [Bytes(bytes), Int(at), written @ ..]) => {
                let at = below(
                    *at,
                    (bytes.len() + 1).saturating_sub(written.len()),
                    Cause::BufferIndex,
                )?;
                for (slot, value) in self.unshare(bytes)?[at..].iter_mut().zip(written) {
                    let Int(byte) = *value else {
                        return Err(Fault::IllTyped);
                    };
                    *slot = byte as u8;
                }
                Bytes(bytes.clone())
            }
            _ => return Err(Fault::IllTyped),
        })
    }

    pub(super) fn update_vec(&mut self, builtin: Builtin, args: &mut [Value]) -> Applied {
        let [Value::Vec { items, capacity }, rest @ ..] = args else {
            return Err(Fault::IllTyped);
        };
        match (builtin, &*rest) {
            (Builtin::VecPush, _) if items.len() >= *capacity => return Err(Cause::VecFull.into()),
            (Builtin::VecPush, [item]) => self.unshare(items)?.push(item.clone()),
            (Builtin::VecSet, [Int(at), item]) => {
                let at = below(*at, items.len(), Cause::VecIndex)?;
                self.unshare(items)?[at] = item.clone();
            }
            (Builtin::VecReserveExact, [Int(more)]) => {
                *capacity = vec_capacity(items.len() as i128 + more)?.max(*capacity)
            }
            (Builtin::VecClear, []) => *items = Arc::default(),
            (Builtin::VecSort, []) => {
                self.spend((items.len() * (items.len() + 1).ilog2() as usize) as u64)?;
                self.unshare(items)?.sort_by(arithmetic::total_order);
            }
            _ => return Err(Fault::IllTyped),
        }
        Ok(Value::Vec {
            items: items.clone(),
            capacity: *capacity,
        })
    }

    pub(super) fn copy_bytes(&mut self, bytes: &[u8]) -> Flow<Value> {
        self.spend_bytes(bytes.len())?;
        Ok(Bytes(Arc::new(bytes.to_vec())))
    }
}

/// Makes a vector, or reads one.
pub(super) fn query_vec(builtin: Builtin, args: &[Value]) -> Applied {
    Ok(match (builtin, args) {
        (Builtin::VecWithCapacity, [Int(size)]) => Value::Vec {
            items: Arc::default(),
            capacity: vec_capacity(*size)?,
        },
        (Builtin::VecOf, items) => Value::Vec {
            capacity: vec_capacity(items.len() as i128)?,
            items: Arc::new(items.to_vec()),
        },
        (Builtin::VecLen, [Value::Vec { items, .. }]) => length(items.len()),
        (Builtin::VecCapacity, [Value::Vec { capacity, .. }]) => length(*capacity),
        (Builtin::VecGet, [Value::Vec { items, .. }, Int(at)]) => {
            items[below(*at, items.len(), Cause::VecIndex)?].clone()
        }
        _ => return Err(Fault::IllTyped),
    })
}

fn vec_capacity(wanted: i128) -> Result<usize, Fault> {
    below(wanted, MAX_VEC_CAPACITY + 1, Cause::VecCapacity)
}
