//! The flags that `serve` and `lsp` share.

use std::path::PathBuf;
use std::time::Duration;

use semaprax_engine::Engine;
use semaprax_solver::Pool;

#[derive(clap::Args)]
pub struct Settings {
    /// The solver [default: $SEMAPRAX_SMT_Z3_PATH, else the one that `provision` installed]
    #[arg(long, value_name = "PATH")]
    z3: Option<PathBuf>,
    /// The `cvc5` kernel [default: $SEMAPRAX_SMT_CVC5_PATH]
    #[arg(long, value_name = "PATH")]
    cvc5: Option<PathBuf>,
    /// The `lean` kernel [default: $SEMAPRAX_LEAN_PATH]
    #[arg(long, value_name = "PATH")]
    lean: Option<PathBuf>,
    /// The most solver processes that run at once [default: one a core, up to 8]
    #[arg(
        long,
        value_name = "N",
        env = "SEMAPRAX_WORKERS",
        hide_env_values = true
    )]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    workers: Option<u16>,
    /// The wall-clock backstop of one solver query [default: 20000]
    #[arg(
        long,
        value_name = "N",
        env = "SEMAPRAX_TIMEOUT_MS",
        hide_env_values = true
    )]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout_ms: Option<u64>,
    /// The memory limit of one solver process [default: 2048]
    #[arg(
        long,
        value_name = "N",
        env = "SEMAPRAX_MEMORY_MIB",
        hide_env_values = true
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(64..))]
    memory_mib: Option<u32>,
    /// Where results are stored [default: $SEMAPRAX_CACHE_DIR, else $XDG_CACHE_HOME/semaprax]
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Keep results in memory only
    #[arg(long, conflicts_with = "cache_dir")]
    no_store: bool,
    /// Read no source outside this folder
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// The folder that `std.*` dependencies resolve from [default: $SEMAPRAX_STD]
    #[arg(long, value_name = "DIR")]
    std: Option<PathBuf>,
    /// The key and least profile for `attest` [default: $SEMAPRAX_ATTEST_CONFIG]
    #[arg(long, value_name = "FILE")]
    attest_config: Option<PathBuf>,
}

impl Settings {
    pub fn engine(&self) -> Result<Engine, semaprax_protocol::Error> {
        let mut pool = semaprax_solver::Config {
            z3: self.z3.clone(),
            cvc5: self.cvc5.clone(),
            lean: self.lean.clone(),
            ..Default::default()
        };
        pool.workers = self.workers.map_or(pool.workers, usize::from);
        pool.timeout = self.timeout_ms.map_or(pool.timeout, Duration::from_millis);
        pool.memory_mib = self.memory_mib.map_or(pool.memory_mib, u64::from);

        let cache_dir = path(&self.cache_dir, "SEMAPRAX_CACHE_DIR")
            .or_else(|| Some(dirs::cache_dir()?.join("semaprax")));
        let config = semaprax_engine::Config {
            cache_dir: cache_dir.filter(|_| !self.no_store),
            root: self.root.clone(),
            std_dir: path(&self.std, "SEMAPRAX_STD"),
            attest_config: path(&self.attest_config, "SEMAPRAX_ATTEST_CONFIG"),
        };
        Engine::new(config, Pool::new(pool))
    }
}

/// A variable that is empty counts as unset, which clap's own `env` would refuse.
fn path(flag: &Option<PathBuf>, variable: &str) -> Option<PathBuf> {
    flag.clone().or_else(|| {
        std::env::var_os(variable)
            .filter(|value| !value.is_empty())
            .map(Into::into)
    })
}
