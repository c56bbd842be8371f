//! Long-lived Z3 processes, shared fairly between clients.

mod queue;
mod reply;
mod worker;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;

pub use semaprax_smt::{Answer, Engine, Query, SolverError as Error};
use tokio_util::sync::CancellationToken;

use self::queue::FairQueue;
pub use self::worker::script;
use self::worker::{Fault, Worker};
use crate::locate::{Identity, NotProvisioned, Z3};
use crate::process::{self, Limits, Watch};

/// Starts no process until it is asked something. Dropping the last clone kills the workers.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

#[derive(Clone, Debug)]
pub struct Config {
    /// The `--z3` flag.
    pub z3: Option<PathBuf>,
    /// The `--cvc5` flag.
    pub cvc5: Option<PathBuf>,
    /// The `--lean` flag.
    pub lean: Option<PathBuf>,
    pub workers: usize,
    /// The wall-clock backstop of one query. Time spent waiting for a worker does not count.
    pub timeout: Duration,
    pub memory_mib: u64,
    pub output_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            z3: None,
            cvc5: None,
            lean: None,
            workers: std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8)),
            timeout: Duration::from_secs(20),
            memory_mib: 2048,
            output_bytes: 4 << 20,
        }
    }
}

/// Workers go in turn to the clients that hold the fewest.
pub type ClientId = u64;

/// The counts run from the pool's creation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stats {
    /// The most that may run at once.
    pub workers: usize,
    pub spawned: u64,
    pub queries: u64,
}

struct Shared {
    config: Config,
    identity: OnceLock<Identity>,
    queue: FairQueue,
    idle: Mutex<Idle>,
    spawned: AtomicU64,
    queries: AtomicU64,
}

#[derive(Default)]
struct Idle {
    workers: Vec<Worker>,
    /// Whether [`reset_while_idle`] is running.
    tended: bool,
}

/// A reset costs ten small queries, so it waits for a pause in the work.
const PAUSE: Duration = Duration::from_millis(50);

impl Pool {
    pub fn new(mut config: Config) -> Self {
        config.workers = config.workers.max(1);
        Self(Arc::new(Shared {
            queue: FairQueue::new(config.workers),
            config,
            identity: OnceLock::new(),
            idle: Mutex::default(),
            spawned: AtomicU64::new(0),
            queries: AtomicU64::new(0),
        }))
    }

    /// Once found, the solver stays the same. Until then each call looks again, so a running
    /// daemon notices `provision`.
    pub fn identity(&self) -> Result<&Identity, NotProvisioned> {
        if let Some(identity) = self.0.identity.get() {
            return Ok(identity);
        }
        let path = Z3.locate(self.0.config.z3.as_deref())?;
        Ok(self.0.identity.get_or_init(|| Z3.identify(path)))
    }

    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// The limits of one query, which bind a kernel too.
    pub fn limits(&self) -> Limits {
        let Config {
            timeout,
            output_bytes,
            memory_mib,
            ..
        } = self.0.config;
        // Z3 enforces `memory_mib` itself; the system's limit catches what Z3 does not count.
        Limits {
            time: timeout,
            output_bytes,
            memory_bytes: Some(memory_mib.saturating_mul(2 << 20)),
        }
    }

    pub fn stats(&self) -> Stats {
        Stats {
            workers: self.0.config.workers,
            spawned: self.0.spawned.load(Relaxed),
            queries: self.0.queries.load(Relaxed),
        }
    }

    /// Runs `work`, such as a kernel, in the client's turn and in the place of one worker.
    pub fn in_turn<T>(
        &self,
        client: ClientId,
        cancel: &CancellationToken,
        work: impl FnOnce() -> T,
    ) -> Result<T, Error> {
        let _turn = self.0.queue.wait(client, cancel).ok_or(Error::Cancelled)?;
        Ok(work())
    }

    /// Blocks until the query is answered. Cancelling kills the process that is working on it.
    pub fn solve(
        &self,
        client: ClientId,
        cancel: &CancellationToken,
        query: &Query<'_>,
    ) -> Result<Answer, Error> {
        let solver = self
            .identity()
            .map_err(|why| Error::NotProvisioned(why.0))?;
        let answer = self.in_turn(client, cancel, || {
            self.0.queries.fetch_add(1, Relaxed);
            match self.ask(self.take_idle(query), solver, query, cancel) {
                // Something outside may have killed it, which is no fault of the query's.
                Err(Fault::Process(process::Error::Exited)) => {
                    self.ask(None, solver, query, cancel)
                }
                outcome => outcome,
            }
        })?;
        answer.map_err(|fault| {
            let error = match fault {
                Fault::Process(process::Error::Cancelled) => return Error::Cancelled,
                Fault::Process(process::Error::Timeout) => Error::Timeout,
                other => Error::Failed(other.to_string()),
            };
            tracing::warn!("replacing a worker: {error}");
            error
        })
    }

    /// A worker that faults is dropped, and so killed.
    fn ask(
        &self,
        worker: Option<Worker>,
        solver: &Identity,
        query: &Query<'_>,
        cancel: &CancellationToken,
    ) -> Result<Answer, Fault> {
        let limits = self.limits();
        let mut worker = match worker {
            Some(worker) => worker,
            None => {
                let worker = Worker::spawn(&solver.path, self.0.config.memory_mib, &limits)?;
                self.0.spawned.fetch_add(1, Relaxed);
                worker
            }
        };
        let answer = worker.solve(query, &Watch::start(&limits, cancel))?;
        if !worker.is_worn_out() {
            self.put_idle(worker);
        }
        Ok(answer)
    }

    /// Keeps the workers that were just reset for the queries that need one.
    fn take_idle(&self, query: &Query<'_>) -> Option<Worker> {
        let workers = &mut lock(&self.0.idle).workers;
        match workers
            .iter()
            .rposition(|worker| worker.is_fresh() != query.expect_unsat)
        {
            Some(best) => Some(workers.remove(best)),
            None => workers.pop(),
        }
    }

    fn put_idle(&self, worker: Worker) {
        let mut idle = lock(&self.0.idle);
        idle.workers.push(worker);
        if !idle.tended
            && let Ok(supervisor) = process::supervisor()
        {
            idle.tended = true;
            supervisor.spawn(reset_while_idle(Arc::downgrade(&self.0)));
        }
    }
}

/// Ends once every idle worker is fresh, so that a daemon at rest never wakes.
async fn reset_while_idle(pool: Weak<Shared>) {
    loop {
        tokio::time::sleep(PAUSE).await;
        let Some(pool) = pool.upgrade() else { return };
        let mut idle = lock(&pool.idle);
        idle.workers.retain_mut(|worker| {
            worker.is_fresh() || worker.idle_for() < PAUSE || worker.reset_now()
        });
        if idle.workers.iter().all(Worker::is_fresh) {
            idle.tended = false;
            return;
        }
    }
}

/// No critical section here can panic half-way, so poisoning means nothing.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
