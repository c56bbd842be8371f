//! What is kept between requests. Every key is a digest of all that its value depends on.

mod bounded;
mod programs;
mod store;
mod units;

use std::path::PathBuf;
use std::sync::Arc;

use moka::sync::Cache;
use semaprax_evidence::manifest::Manifest;
use semaprax_protocol::PolicyReport;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use units::{UnitCache, UnitResult};

use self::bounded::bounded;
use self::programs::ProgramCache;
use crate::key::Key;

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
    /// What `compare` found out about each function, encoded.
    comparisons: Cache<Key, Arc<[u8]>>,
}

/// A manifest, with its envelope.
pub struct Sealed {
    pub manifest: Arc<Manifest>,
    pub envelope: String,
    /// Another run would give the same.
    pub is_stable: bool,
}

impl Caches {
    /// The weights are estimates in bytes. Their floors keep the number of small entries down.
    pub fn new(store_dir: Option<PathBuf>) -> Self {
        Self {
            programs: ProgramCache::new(),
            units: UnitCache::new(store_dir),
            theorems: bounded(1, |()| 256),
            comparisons: bounded(8, |encoded: &Arc<[u8]>| 256 + encoded.len()),
            envelopes: bounded(32, |sealed: &Arc<Sealed>| {
                (sealed.envelope.len() * 3).max(128 << 10)
            }),
            evaluations: bounded(16, |report: &Arc<PolicyReport>| {
                (report.obligations.len() * 512).max(64 << 10)
            }),
        }
    }

    pub fn comparison<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        let encoded = self
            .comparisons
            .get(key)
            .or_else(|| Some(self.units.stored(key)?.into()))?;
        serde_json::from_slice(&encoded).ok()
    }

    pub fn keep_comparison(&self, key: Key, compared: &impl Serialize) {
        if let Ok(encoded) = serde_json::to_vec(compared) {
            self.comparisons.insert(key, encoded.as_slice().into());
            self.units.store(key, encoded);
        }
    }
}
