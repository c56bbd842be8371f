//! Who signs attestations, and with which key.

pub mod config;
pub mod keys;

pub use config::Signer;
