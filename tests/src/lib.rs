//! Internal: end-to-end tests and benchmarks through the real binaries.
