//! A cache in memory that holds no more than a given weight.

use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use crate::key::Key;

pub fn bounded<V: Clone + Send + Sync + 'static>(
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
