//! The prover and the Wasm module against the interpreter, on generated programs.
