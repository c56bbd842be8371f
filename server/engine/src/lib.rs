//! Internal: joins the front end, the prover, the solver and the documents. It knows no transport.
//!
//! [`Engine`] has one blocking method for each RPC method. Every request reads its files again, and
//! everything that is kept is keyed by content, so nothing ever needs invalidating.

mod analysis;
mod attest;
mod cache;
mod certificate;
mod codes;
mod compare;
mod execution;
mod faults;
mod files;
mod gate;
mod goals;
mod manifest;
mod policy;
mod project;
mod proving;
mod schedule;
mod wording;

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use semaprax_protocol::{CheckReport, Error, SolverStatus, Source, Status};
use semaprax_solver::Pool;
use tokio_util::sync::CancellationToken;

pub use analysis::Analysis;
pub use attest::keys::{generate_hmac_key, generate_lamport_keys};
pub use files::{File, place};

/// The stack that a thread needs to call an [`Engine`]. Pages that stay untouched cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// Recorded in documents. It changes only when some script or Wasm bytes would.
const COMPILER_VERSION: &str = "0.1.0";

#[derive(Clone)]
pub struct Engine(Arc<Shared>);

#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Where results are stored between runs. Without it they are kept in memory only.
    pub cache_dir: Option<PathBuf>,
    /// No source outside this folder is read.
    pub root: Option<PathBuf>,
    /// A checkout of the language's standard library.
    pub std_dir: Option<PathBuf>,
    pub attest_config: Option<PathBuf>,
}

/// Who is asking.
#[derive(Clone, Default)]
pub struct Context {
    pub cancel: CancellationToken,
    /// The solvers are shared fairly between clients.
    pub client: u64,
    pub observer: Option<Arc<dyn Observer>>,
}

/// Follows a `check` as it runs. Its reports leave out the goals that are not decided yet.
pub trait Observer: Send + Sync {
    /// The program that the reports are about.
    fn analysed(&self, analysis: &Arc<Analysis>);
    /// At once if the program has errors, and every so often while verdicts arrive.
    fn partial(&self, report: CheckReport);
    fn progress(&self, done: usize, total: usize);
}

struct Shared {
    access: files::Access,
    pool: Pool,
    signer: Option<attest::Signer>,
    options: semaprax_prover::Options,
    /// Set once there is a solver.
    settings: OnceLock<cache::Key>,
    caches: cache::Caches,
}

impl Engine {
    pub fn new(config: Config, pool: Pool) -> Result<Self, Error> {
        let mut access = files::Access::new(config.root.as_deref(), config.std_dir.as_deref())?;
        let signer = config
            .attest_config
            .as_deref()
            .map(attest::Signer::load)
            .transpose()?;
        access
            .secrets
            .extend(signer.iter().map(|signer| signer.secret.clone()));
        Ok(Self(Arc::new(Shared {
            access,
            signer,
            pool,
            options: semaprax_prover::Options::default(),
            settings: OnceLock::new(),
            caches: cache::Caches::new(config.cache_dir),
        })))
    }

    pub fn status(&self) -> Status {
        let mut status = Status::default();
        status.version = env!("CARGO_PKG_VERSION").to_owned();
        status.pid = std::process::id();
        match self.0.pool.identity() {
            Ok(solver) => {
                status.solver = Some(SolverStatus {
                    identity: solver.identity.to_owned(),
                    version: solver.version.clone(),
                    path: solver.path.display().to_string(),
                });
            }
            Err(why) => status.solver_problem = Some(why.to_string()),
        }
        let stats = self.0.pool.stats();
        status.pool.workers = stats.workers as u64;
        status.pool.spawned = stats.spawned;
        status.pool.queries = stats.queries;
        status.cache = self.0.caches.units.status();
        status
    }

    /// The folder of the project that lists this file, spelled as the file is.
    pub fn project_root(&self, source: &Source) -> Option<String> {
        project::root_of(&self.0.access, source)
    }
}

impl Context {
    fn ensure_live(&self) -> Result<(), Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::cancelled());
        }
        Ok(())
    }
}
