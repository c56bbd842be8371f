//! What is kept between requests. Every key is a digest of all that its value depends on.

mod programs;
mod store;
mod units;

use std::path::PathBuf;
use std::sync::Arc;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use semaprax_protocol::PolicyReport;
use sha2::{Digest, Sha256};

pub use units::{UnitCache, UnitResult};

use self::programs::ProgramCache;
use crate::manifest::Sealed;

pub type Key = [u8; 32];

/// Whether a request may use what earlier ones left. Verification and attestation may not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reuse {
    Cached,
    Nothing,
}

pub struct Caches {
    pub programs: ProgramCache,
    pub units: UnitCache,
    pub envelopes: Cache<Key, Arc<Sealed>>,
    pub evaluations: Cache<Key, Arc<PolicyReport>>,
    /// The goals that Lean has confirmed.
    pub theorems: Cache<Key, ()>,
}

impl Caches {
    /// The weights are estimates in bytes. Their floors keep the number of small entries down.
    pub fn new(store_dir: Option<PathBuf>) -> Self {
        Self {
            programs: ProgramCache::new(),
            units: UnitCache::new(store_dir),
            theorems: bounded(1, |()| 256),
            envelopes: bounded(32, |sealed: &Arc<Sealed>| {
                (sealed.envelope.len() * 3).max(128 << 10)
            }),
            evaluations: bounded(16, |report: &Arc<PolicyReport>| {
                (report.obligations.len() * 512).max(64 << 10)
            }),
        }
    }
}

fn bounded<V: Clone + Send + Sync + 'static>(
    mebibytes: u64,
    bytes: fn(&V) -> usize,
) -> Cache<Key, V> {
    Cache::builder()
        .max_capacity(mebibytes << 20)
        // The default policy turns away a new entry, and the newest version of a file matters most.
        .eviction_policy(EvictionPolicy::lru())
        .weigher(move |_, value| bytes(value).try_into().unwrap_or(u32::MAX))
        .build()
}

#[derive(Clone, Default)]
pub struct KeyBuilder(Sha256);

impl KeyBuilder {
    pub fn add(&mut self, part: impl AsRef<[u8]>) -> &mut Self {
        self.0.update((part.as_ref().len() as u64).to_le_bytes());
        self.0.update(part);
        self
    }

    pub fn finish(&mut self) -> Key {
        self.0.finalize_reset().into()
    }
}
