//! The built-ins on slices and `Bytes`.

use std::sync::Arc;

use super::builtin::{Applied, Fault, below, length, option, within_capacity};
use super::{Cause, Flow, Machine, Resource};
use crate::hir::Builtin;
use crate::value::MAX_BYTES;
use crate::value::Value::{self, Bytes, Int, Text};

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
            (ByteZeroPrefix, [Bytes(bytes)]) => self.leading(bytes, |byte| byte == 0)?,
            (
                BytePrefixClass,
                [
                    Bytes(bytes),
                    Int(at),
                    Int(most),
                    Int(low),
                    Int(high),
                    Int(a),
                    Int(b),
                ],
            ) => {
                let is_in = |byte| (*low..=*high).contains(&byte) && byte != *a && byte != *b;
                self.leading(window(bytes, *at, *most), is_in)?
            }
            (ByteReadLe, [Bytes(bytes), Int(at), Int(width)]) => {
                let read = window(bytes, *at, *width);
                let number = || {
                    read.iter()
                        .rfold(0, |high, &low| high * 256 + i128::from(low))
                };
                option(((1..=8).contains(width) && read.len() as i128 == *width).then(number))
            }
            (
                BytesSet1Or5 | BytesSet1Or6Or48,
                [Bytes(bytes), Int(at), Int(one), Bytes(from), Int(selector)],
            ) => {
                let written = selected(builtin, *one as u8, from, *selector as u64);
                let at = below(
                    *at,
                    (bytes.len() + 1).saturating_sub(written.len()),
                    Cause::BufferIndex,
                )?;
                self.unshare(bytes)?[at..][..written.len()].copy_from_slice(&written);
                Bytes(bytes.clone())
            }
            (BytesCopy, [Bytes(bytes)]) => {
                within_capacity(bytes.len(), MAX_BYTES, Resource::Bytes)?;
                Bytes(bytes.clone())
            }
            (BytesZeroedBounded, [Int(size), Int(bound)]) if *size > *bound => {
                return Err(Cause::BufferBound.into());
            }
            (BytesZeroed | BytesZeroedBounded, [Int(size), ..]) => {
                let size = usize::try_from(*size).unwrap_or(usize::MAX);
                within_capacity(size, MAX_BYTES, Resource::Bytes)?;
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

    /// The length of the run of bytes in a class that `bytes` begins with.
    fn leading(&mut self, bytes: &[u8], is_in: impl Fn(i128) -> bool) -> Applied {
        let run = bytes.iter().take_while(|&&byte| is_in(byte.into())).count();
        self.spend_bytes(run)?;
        Ok(length(run))
    }

    pub(super) fn copy_bytes(&mut self, bytes: &[u8]) -> Flow<Value> {
        self.spend_bytes(bytes.len())?;
        Ok(Bytes(Arc::new(bytes.to_vec())))
    }
}

/// At most `most` bytes from `at`.
fn window(bytes: &[u8], at: i128, most: i128) -> &[u8] {
    let rest = &bytes[at.clamp(0, bytes.len() as i128) as usize..];
    &rest[..most.clamp(0, rest.len() as i128) as usize]
}

/// What `bytes_set1_or…` writes: one byte, or as many as the selector's top bits say from its offset.
fn selected(builtin: Builtin, one: u8, from: &[u8], selector: u64) -> Vec<u8> {
    let (count, offset_bits) = match (builtin, selector >> 62) {
        (_, 0 | 1) => return vec![one],
        (Builtin::BytesSet1Or5, _) => (5, 63),
        (_, 2) => (6, 62),
        _ => (48, 62),
    };
    let mut bytes = window(from, (selector % (1 << offset_bits)).into(), count).to_vec();
    bytes.resize(count as usize, 0);
    bytes
}
