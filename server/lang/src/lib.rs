//! Internal: the SEMAPRAX front end, interpreter and Wasm emitter.

mod builtin;
pub mod hir;
pub mod interp;
pub mod value;
