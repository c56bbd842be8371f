//! End-to-end tests. They form one binary, since linking is most of the cost of building one.

mod attestation;
mod caching;
mod certificates;
mod cli;
mod compare;
mod deploy;
mod differential;
mod editors;
mod envelopes;
mod frontend;
mod fuzz;
mod gate;
mod kernels;
mod manual;
mod mcp;
mod policy;
mod projects;
mod reliability;
mod reports;
mod samples;
mod solver_faults;
mod solver_pool;
mod transport;
mod verdicts;
mod wasm;
