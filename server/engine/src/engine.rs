//! What all requests share.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use semaprax_protocol::{Error, SolverStatus, Source, Status};
use semaprax_solver::Pool;

use crate::analysis::{Analysis, Compiled};
use crate::cache::{Caches, Reuse};
use crate::files::{self, Access, Files};
use crate::project::{self, Inputs};
use crate::signing::Signer;

#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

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

pub(crate) struct Shared {
    pub access: Access,
    pub pool: Pool,
    pub signer: Option<Signer>,
    pub options: semaprax_prover::Options,
    pub caches: Caches,
}

impl Engine {
    pub fn new(config: Config, pool: Pool) -> Result<Self, Error> {
        let mut access = Access::new(config.root.as_deref(), config.std_dir.as_deref())?;
        let signer = config
            .attest_config
            .as_deref()
            .map(Signer::load)
            .transpose()?;
        access
            .secrets
            .extend(signer.iter().map(|signer| signer.secret.clone()));
        Ok(Self(Arc::new(Shared {
            access,
            signer,
            pool,
            options: semaprax_prover::Options::default(),
            caches: Caches::new(config.cache_dir),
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

    /// Compiles a source, errors and all.
    pub(crate) fn open(&self, source: &Source, reuse: Reuse) -> Result<Analysis, Error> {
        let inputs = Inputs::read(&Files::new(&self.0.access, source)?)?;
        Ok(self.compile_inputs(inputs, reuse))
    }

    /// With those files of `also` in focus too that belong to the program.
    pub(crate) fn analyse(
        &self,
        inputs: Inputs,
        source: &Source,
        also: &[String],
        reuse: Reuse,
    ) -> Result<Analysis, Error> {
        let mut analysis = self.compile_inputs(inputs, reuse);
        if !also.is_empty() {
            let places = also
                .iter()
                .map(|path| Ok(files::place(&files::absolute(source, path)?)));
            analysis.widen_focus(&places.collect::<Result<HashSet<_>, Error>>()?);
        }
        Ok(analysis)
    }

    pub(crate) fn compile_inputs(&self, inputs: Inputs, reuse: Reuse) -> Analysis {
        let compile = |earlier: Option<&Compiled>| Arc::new(Compiled::new(&inputs, earlier));
        let compiled = match reuse {
            Reuse::Cached => self.0.caches.programs.get_or_compile(&inputs, compile),
            Reuse::Nothing => compile(None),
        };
        Analysis::new(inputs, compiled)
    }
}
