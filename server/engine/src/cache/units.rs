//! The prover's reports: in memory, in the store, and being made right now.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use moka::sync::Cache;
use parking_lot::{Condvar, Mutex};
use semaprax_protocol::{CacheStatus, Error};
use semaprax_prover::FunctionReport;

use super::bounded::bounded;
use super::store::Store;
use crate::Context;
use crate::key::Key;

const CANCEL_POLL: Duration = Duration::from_millis(20);

pub struct UnitResult {
    /// In the order of the unit's functions.
    pub reports: Vec<FunctionReport>,
    /// The wall clock or the solver's health shaped it.
    pub transient: bool,
}

pub struct UnitCache {
    /// Each with the length of its encoding.
    memory: Cache<Key, (Arc<UnitResult>, usize)>,
    store: Option<Store>,
    unwritten: Mutex<Vec<(Key, Vec<u8>)>>,
    /// A slot stays empty if the request that was filling it is cancelled or panics.
    in_flight: Mutex<HashMap<Key, Slot>>,
    landed: Condvar,
    hits: AtomicU64,
    store_hits: AtomicU64,
    misses: AtomicU64,
}

type Slot = Arc<OnceLock<Arc<UnitResult>>>;

impl UnitCache {
    pub fn new(store_dir: Option<PathBuf>) -> Self {
        Self {
            memory: bounded(64, |(_, encoded)| 1024 + encoded * 2),
            store: store_dir.map(Store::new),
            unwritten: Mutex::default(),
            in_flight: Mutex::default(),
            landed: Condvar::new(),
            hits: AtomicU64::new(0),
            store_hits: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    /// What is known of each key, from memory or else from the store.
    pub fn lookup(&self, keys: &[Key]) -> Vec<Option<Arc<UnitResult>>> {
        let mut found: Vec<_> = keys.iter().map(|key| self.remembered(key)).collect();
        let absent: Vec<_> = (0..keys.len()).filter(|&at| found[at].is_none()).collect();
        let Some(store) = self.store.as_ref().filter(|_| !absent.is_empty()) else {
            return found;
        };
        let stored = store.read(&absent.iter().map(|&at| keys[at]).collect::<Vec<_>>());
        for (at, encoded) in absent.into_iter().zip(stored) {
            found[at] = encoded.and_then(|encoded| {
                let reports = serde_json::from_slice(&encoded).ok()?;
                let result = Arc::new(UnitResult {
                    reports,
                    transient: false,
                });
                self.memory
                    .insert(keys[at], (result.clone(), encoded.len()));
                self.store_hits.fetch_add(1, Relaxed);
                Some(result)
            });
        }
        found
    }

    /// Runs `prove`, unless another request is already doing so. If that one gives up, this one
    /// takes over; and this one can be cancelled while it waits.
    pub fn prove_once(
        &self,
        context: &Context,
        key: Key,
        prove: impl FnOnce() -> Result<Arc<UnitResult>, Error>,
    ) -> Result<Arc<UnitResult>, Error> {
        let mut in_flight = self.in_flight.lock();
        while let Some(slot) = in_flight.get(&key).cloned() {
            context.ensure_live()?;
            self.landed.wait_for(&mut in_flight, CANCEL_POLL);
            if let Some(result) = slot.get() {
                self.hits.fetch_add(1, Relaxed);
                return Ok(result.clone());
            }
        }
        let slot = Slot::default();
        in_flight.insert(key, slot.clone());
        drop(in_flight);
        let _flight = Flight { cache: self, key };

        let result = match self.remembered(&key) {
            Some(result) => result,
            None => {
                let result = prove()?;
                self.misses.fetch_add(1, Relaxed);
                self.keep(key, &result);
                result
            }
        };
        Ok(slot.get_or_init(|| result).clone())
    }

    pub(super) fn stored(&self, key: &Key) -> Option<Vec<u8>> {
        self.store.as_ref()?.read(&[*key]).pop()?
    }

    /// It is written at the next [`Self::flush`].
    pub(super) fn store(&self, key: Key, encoded: Vec<u8>) {
        self.unwritten.lock().push((key, encoded));
    }

    /// Writes to the store what it does not have yet.
    pub fn flush(&self) {
        let batch = std::mem::take(&mut *self.unwritten.lock());
        if let Some(store) = self.store.as_ref().filter(|_| !batch.is_empty()) {
            store.write(&batch);
        }
    }

    pub fn status(&self) -> CacheStatus {
        self.memory.run_pending_tasks();
        let mut status = CacheStatus::default();
        status.hits = self.hits.load(Relaxed);
        status.store_hits = self.store_hits.load(Relaxed);
        status.misses = self.misses.load(Relaxed);
        status.entries = self.memory.entry_count();
        status.store = self
            .store
            .as_ref()
            .map(|store| store.path().display().to_string());
        status
    }

    fn remembered(&self, key: &Key) -> Option<Arc<UnitResult>> {
        let (result, _) = self.memory.get(key)?;
        self.hits.fetch_add(1, Relaxed);
        Some(result)
    }

    fn keep(&self, key: Key, result: &Arc<UnitResult>) {
        if result.transient {
            return;
        }
        let Ok(encoded) = serde_json::to_vec(&result.reports) else {
            return;
        };
        self.memory.insert(key, (result.clone(), encoded.len()));
        self.store(key, encoded);
    }
}

struct Flight<'a> {
    cache: &'a UnitCache,
    key: Key,
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.cache.in_flight.lock().remove(&self.key);
        self.cache.landed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    fn result(transient: bool) -> Result<Arc<UnitResult>, Error> {
        Ok(Arc::new(UnitResult {
            reports: Vec::new(),
            transient,
        }))
    }

    #[test]
    fn a_transient_result_is_not_kept() {
        let (cache, context) = (UnitCache::new(None), Context::default());
        cache
            .prove_once(&context, [1; 32], || result(true))
            .unwrap();
        cache
            .prove_once(&context, [2; 32], || result(false))
            .unwrap();
        let found = cache.lookup(&[[1; 32], [2; 32]]);
        assert!(found[0].is_none() && found[1].is_some());
    }

    #[test]
    fn a_waiter_can_leave_and_outlives_the_request_that_it_waited_for() {
        let cache = &UnitCache::new(None);
        let (started, has_started) = mpsc::channel();
        let (give_up, must_give_up) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                cache.prove_once(&Context::default(), [1; 32], || {
                    started.send(()).unwrap();
                    must_give_up.recv().unwrap()
                })
            });
            has_started.recv().unwrap();
            let patient =
                scope.spawn(|| cache.prove_once(&Context::default(), [1; 32], || result(false)));

            let impatient = Context::default();
            impatient.cancel.cancel();
            let left =
                cache.prove_once(&impatient, [1; 32], || panic!("it is being proved already"));
            assert_eq!(left.err(), Some(Error::cancelled()));

            give_up.send(Err(Error::cancelled())).unwrap();
            assert!(patient.join().unwrap().is_ok());
        });
    }
}
