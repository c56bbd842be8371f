//! Digests of content, by which everything is cached.

use sha2::{Digest, Sha256};

pub type Key = [u8; 32];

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
