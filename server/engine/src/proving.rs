//! Gets the prover's report of each function that a request needs, callees first.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use semaprax_lang::hir::FuncId;
use semaprax_protocol::Error;
use semaprax_prover::{Answer, FunctionReport, Prover, Query, Solver, SolverError};

use crate::cache::{Key, KeyBuilder, Reuse, UnitResult};
use crate::goals::Claim;
use crate::{Analysis, Context, Engine, schedule};

/// The reports of one program, as far as one request has asked for them.
pub struct Proofs<'a> {
    pub engine: &'a Engine,
    pub context: &'a Context,
    pub analysis: &'a Analysis,
    has_solver: bool,
    reuse: Reuse,
    settings: Key,
    units: Vec<OnceLock<Arc<UnitResult>>>,
}

impl Engine {
    /// Covers all that a report depends on besides the source.
    pub(crate) fn prover_settings(&self) -> Key {
        let with_solver = |version: &str, fingerprint: &str| {
            let mut key = KeyBuilder::default();
            key.add(env!("SEMAPRAX_BUILD"))
                .add(format!("{:?}", self.0.options));
            key.add(version).add(fingerprint).finish()
        };
        match self.0.pool.identity() {
            Ok(solver) => *self
                .0
                .settings
                .get_or_init(|| with_solver(&solver.version, &solver.fingerprint)),
            Err(_) => with_solver("", ""),
        }
    }

    pub(crate) fn solver_version(&self) -> &str {
        self.0
            .pool
            .identity()
            .map_or("unrecorded", |solver| &solver.version)
    }

    /// One more than the solvers, so that they are kept busy while a query is being built.
    pub(crate) fn threads(&self) -> usize {
        self.0.pool.config().workers + 1
    }

    pub(crate) fn timeout_ms(&self) -> u64 {
        self.0.pool.config().timeout.as_millis() as u64
    }
}

impl<'a> Proofs<'a> {
    pub fn new(
        engine: &'a Engine,
        context: &'a Context,
        analysis: &'a Analysis,
        reuse: Reuse,
    ) -> Self {
        // A solver that is provisioned half-way must not leave its results under the key of none.
        let has_solver = engine.0.pool.identity().is_ok();
        Self {
            engine,
            context,
            analysis,
            has_solver,
            reuse: if has_solver { reuse } else { Reuse::Nothing },
            settings: engine.prover_settings(),
            units: analysis
                .graph()
                .units()
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    /// Afterwards there is a report for each root, and for all that it calls.
    pub fn prove(&self, roots: &[FuncId]) -> Result<(), Error> {
        self.prove_units(&self.load(roots), None)
    }

    /// Takes what the caches have, and returns the units that are left, callees first.
    pub fn load(&self, roots: &[FuncId]) -> Vec<usize> {
        let graph = self.analysis.graph();
        let mut is_needed = vec![false; self.units.len()];
        roots
            .iter()
            .for_each(|&root| is_needed[graph.unit_of(root)] = true);
        for (index, unit) in graph.units().iter().enumerate().rev() {
            if is_needed[index] {
                unit.depends_on
                    .iter()
                    .for_each(|&callee| is_needed[callee] = true);
            }
        }
        let is_absent = |unit: &usize| self.units[*unit].get().is_none();
        let mut needed: Vec<_> = (0..self.units.len())
            .filter(|&unit| is_needed[unit])
            .filter(is_absent)
            .collect();
        if self.reuse == Reuse::Cached {
            let keys: Vec<_> = needed.iter().map(|&unit| self.key(unit)).collect();
            for (&unit, found) in needed.iter().zip(self.engine.0.caches.units.lookup(&keys)) {
                if let Some(result) = found {
                    self.units[unit].get_or_init(|| result);
                }
            }
            needed.retain(is_absent);
        }
        needed
    }

    /// `units` comes from [`Self::load`], and `watch` is told now and then how many are done.
    pub fn prove_units(&self, units: &[usize], watch: Option<&dyn Fn(usize)>) -> Result<(), Error> {
        let job_of: HashMap<usize, usize> = units.iter().copied().zip(0..).collect();
        let needs: Vec<Vec<usize>> = (units.iter())
            .map(|&unit| {
                let callees = self.analysis.graph().units()[unit].depends_on.iter();
                callees
                    .filter_map(|callee| job_of.get(callee).copied())
                    .collect()
            })
            .collect();
        let cache = &self.engine.0.caches.units;
        let work = |job: usize| {
            let unit = units[job];
            let result = match self.reuse {
                Reuse::Cached => {
                    cache.prove_once(self.context, self.key(unit), || self.prove_unit(unit))?
                }
                Reuse::Nothing => self.prove_unit(unit)?,
            };
            self.units[unit].get_or_init(|| result);
            Ok(())
        };
        let outcome = schedule::run(&needs, self.engine.threads(), work, watch);
        cache.flush();
        outcome
    }

    pub fn report(&self, function: FuncId) -> Option<&FunctionReport> {
        let graph = self.analysis.graph();
        let unit = graph.unit_of(function);
        let position = graph.units()[unit]
            .functions
            .iter()
            .position(|&member| member == function)?;
        self.units[unit].get()?.reports.get(position)
    }

    /// Whether another run would give the same reports.
    pub fn is_stable(&self) -> bool {
        self.has_solver
            && self
                .units
                .iter()
                .filter_map(OnceLock::get)
                .all(|result| !result.transient)
    }

    pub fn solver(&self) -> PooledSolver<'a> {
        PooledSolver {
            engine: self.engine,
            context: self.context,
        }
    }

    pub fn with_prover<T>(&self, work: impl FnOnce(&Prover<'_>) -> T) -> T {
        work(&Prover {
            program: self.analysis.program(),
            graph: self.analysis.graph(),
            solver: &self.solver(),
            options: &self.engine.0.options,
            reports: &|function| self.report(function),
        })
    }

    /// Identifies a claim about a function, if results may be reused.
    pub fn key_of(&self, function: FuncId, claim: Claim) -> Option<Key> {
        let unit = self.key(self.analysis.graph().unit_of(function));
        let symbol = &*self.analysis.function(function).symbol;
        (self.reuse == Reuse::Cached).then(|| {
            KeyBuilder::default()
                .add(unit)
                .add(symbol)
                .add(format!("{claim:?}"))
                .finish()
        })
    }

    fn prove_unit(&self, unit: usize) -> Result<Arc<UnitResult>, Error> {
        self.context.ensure_live()?;
        let reports = self
            .with_prover(|prover| prover.prove_unit(unit))
            .map_err(|_| Error::cancelled())?;
        // A report that was cut short must not be taken for a whole one.
        self.context.ensure_live()?;
        let callees = self.analysis.graph().units()[unit].depends_on.iter();
        let transient = reports.iter().any(|report| report.transient)
            || callees
                .filter_map(|&callee| self.units[callee].get())
                .any(|callee| callee.transient);
        Ok(Arc::new(UnitResult { reports, transient }))
    }

    fn key(&self, unit: usize) -> Key {
        KeyBuilder::default()
            .add(self.settings)
            .add(self.analysis.graph().units()[unit].key)
            .finish()
    }
}

/// The pool, as one request's prover sees it.
#[derive(Clone, Copy)]
pub struct PooledSolver<'a> {
    pub engine: &'a Engine,
    pub context: &'a Context,
}

impl Solver for PooledSolver<'_> {
    fn solve(&self, query: &Query<'_>) -> Result<Answer, SolverError> {
        use semaprax_solver as pool;
        let Query {
            assertions,
            values,
            rlimit,
            expect_unsat,
        } = *query;
        let query = pool::Query {
            assertions,
            values,
            rlimit,
            expect_unsat,
        };
        match self
            .engine
            .0
            .pool
            .solve(self.context.client, &self.context.cancel, &query)
        {
            Ok(pool::Answer::Unsat) => Ok(Answer::Unsat),
            Ok(pool::Answer::Sat(values)) => Ok(Answer::Sat(values)),
            Ok(pool::Answer::Unknown) => Ok(Answer::Unknown),
            Err(pool::Error::NotProvisioned(why)) => Err(SolverError::NotProvisioned(why)),
            Err(pool::Error::Timeout) => Err(SolverError::Timeout),
            Err(pool::Error::Failed(why)) => Err(SolverError::Failed(why)),
            Err(pool::Error::Cancelled) => Err(SolverError::Cancelled),
        }
    }

    fn is_cancelled(&self) -> bool {
        self.context.cancel.is_cancelled()
    }
}
