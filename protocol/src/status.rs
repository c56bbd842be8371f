//! `status`, `shutdown` and `rpc.discover`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct StatusParams {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ShutdownParams {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DiscoverParams {}

/// The counts run from start-up.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Status {
    pub version: String,
    pub pid: u32,
    pub solver: Option<SolverStatus>,
    /// Why there is no solver.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub solver_problem: Option<String>,
    pub pool: PoolStatus,
    pub cache: CacheStatus,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SolverStatus {
    /// `z3`.
    pub identity: String,
    /// The first line of its `--version`.
    pub version: String,
    pub path: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct PoolStatus {
    /// The most solver processes that run at once.
    pub workers: u64,
    pub spawned: u64,
    pub queries: u64,
}

/// Counts units: functions, with those that call each other in a cycle taken as one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CacheStatus {
    /// Found in memory.
    pub hits: u64,
    /// Found in the store.
    pub store_hits: u64,
    /// Proved afresh.
    pub misses: u64,
    /// Now held in memory.
    pub entries: u64,
    /// The store's file, if it is in use.
    pub store: Option<String>,
}
