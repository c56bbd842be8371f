//! The latest compiled version of each program.

use std::sync::{Arc, OnceLock};

use moka::sync::Cache;
use parking_lot::Mutex;

use super::bounded::bounded;
use crate::analysis::Compiled;
use crate::key::{Key, KeyBuilder};
use crate::project::Inputs;

/// By the program's place. A new version is compiled from the last, and replaces it.
pub struct ProgramCache(Cache<Key, (Arc<Mutex<Version>>, usize)>);

/// The key of its content, and what that compiles to.
type Version = (Key, Arc<OnceLock<Arc<Compiled>>>);

const BYTES_PER_SOURCE_BYTE: usize = 24;

impl ProgramCache {
    pub fn new() -> Self {
        Self(bounded(64, |(_, source_bytes)| {
            (source_bytes * BYTES_PER_SOURCE_BYTE).max(256 << 10)
        }))
    }

    pub fn get_or_compile(
        &self,
        inputs: &Inputs,
        compile: impl FnOnce(Option<&Compiled>) -> Arc<Compiled>,
    ) -> Arc<Compiled> {
        let place = KeyBuilder::default()
            .add(inputs.modules[0].file.place.as_os_str().as_encoded_bytes())
            .finish();
        let (key, size) = (
            inputs.key(),
            inputs
                .modules
                .iter()
                .map(|module| module.file.text.len())
                .sum(),
        );
        let (latest, known_size) = self.0.get_with(place, || (Arc::default(), size));
        if size != known_size {
            self.0.insert(place, (latest.clone(), size));
        }
        let mut latest = latest.lock();
        let earlier =
            (latest.0 != key).then(|| std::mem::replace(&mut *latest, (key, Arc::default())).1);
        let compiled = latest.1.clone();
        drop(latest);
        let earlier = earlier.as_ref().and_then(|earlier| earlier.get());
        compiled
            .get_or_init(|| compile(earlier.map(Arc::as_ref)))
            .clone()
    }
}
