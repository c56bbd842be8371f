//! Gets the prover's report of each function that a request needs, callees first.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use semaprax_lang::hir::FuncId;
use semaprax_protocol::{Error, MAX_EFFORT};
use semaprax_prover::{Answer, FunctionReport, Options, Prover, Query, Solver, SolverError};

use crate::cache::{Reuse, UnitResult};
use crate::key::{Key, KeyBuilder};
use crate::{Analysis, Context, Engine, schedule};

/// The reports of one program, as far as one request has asked for them.
pub struct Proofs<'a> {
    pub engine: &'a Engine,
    pub context: &'a Context,
    pub analysis: &'a Analysis,
    has_solver: bool,
    reuse: Reuse,
    options: Options,
    settings: Key,
    units: Vec<OnceLock<Decided>>,
}

struct Decided {
    result: Arc<UnitResult>,
    /// Set if a time-out or a solver's fault shaped this result or one below it: a digest of those.
    /// It joins the callers' keys, so they are cached, and found only when the same happens again.
    trouble: Option<Key>,
}

impl Engine {
    pub(crate) fn proofs<'a>(
        &'a self,
        context: &'a Context,
        analysis: &'a Analysis,
        effort: Option<u32>,
        reuse: Reuse,
    ) -> Result<Proofs<'a>, Error> {
        match effort.unwrap_or(1) {
            effort @ 1..=MAX_EFFORT => {
                Ok(Proofs::new(self, context, analysis, reuse).with_effort(effort))
            }
            effort => Err(Error::invalid_params(format!(
                "`effort` is from 1 to {MAX_EFFORT}, not {effort}"
            ))),
        }
    }

    /// Covers all that a report depends on besides the source.
    pub(crate) fn prover_settings(&self, options: &Options) -> Key {
        let mut key = KeyBuilder::default();
        key.add(env!("SEMAPRAX_BUILD")).add(format!("{options:?}"));
        if let Ok(solver) = self.0.pool.identity() {
            key.add(&solver.version).add(&solver.fingerprint);
        }
        key.finish()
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
            options: engine.0.options.clone(),
            settings: engine.prover_settings(&engine.0.options),
            units: analysis
                .graph()
                .units()
                .iter()
                .map(|_| OnceLock::new())
                .collect(),
        }
    }

    /// Multiplies every function's budget. It must come before anything is proved.
    pub fn with_effort(mut self, effort: u32) -> Self {
        self.options.effort = effort;
        self.settings = self.engine.prover_settings(&self.options);
        self
    }

    /// For what is proved from now on. The reports that are there stay.
    pub fn for_proof_only(mut self) -> Self {
        (self.options.suggest, self.options.proof_only) = (false, true);
        self.settings = self.engine.prover_settings(&self.options);
        self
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
                    self.units[unit].get_or_init(|| Decided {
                        result,
                        trouble: None,
                    });
                }
            }
            needed.retain(is_absent);
        }
        needed
    }

    /// `units` comes from [`Self::load`], and `watch` is told now and then how many are done.
    pub fn prove_units(&self, units: &[usize], watch: Option<&dyn Fn(usize)>) -> Result<(), Error> {
        // Small functions first, so that results come early, and then from the top of the source.
        let mut units = units.to_vec();
        units.sort_by_key(|&unit| {
            let unit = &self.analysis.graph().units()[unit];
            (unit.traits.weight.checked_ilog2(), unit.functions.first())
        });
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
            let decided = self.decide(units[job])?;
            self.units[units[job]].get_or_init(|| decided);
            Ok(())
        };
        // A run that is killed keeps what it has proved.
        let store_and_watch = |done| {
            cache.flush();
            watch.inspect(|watch| watch(done));
        };
        let is_watched = watch.is_some() || units.len() > 1;
        let outcome = schedule::run(
            &needs,
            self.engine.threads(),
            work,
            is_watched.then_some(&store_and_watch),
        );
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
        self.units[unit].get()?.result.reports.get(position)
    }

    /// Whether another run would give the same reports.
    pub fn is_stable(&self) -> bool {
        self.has_solver
            && self
                .units
                .iter()
                .filter_map(OnceLock::get)
                .all(|decided| decided.trouble.is_none())
    }

    /// Identifies what is made from the reports of a function and its callees, unless another run might give others.
    pub fn stable_key_of(&self, function: FuncId, claim: &str) -> Option<Key> {
        let decided = self.units[self.analysis.graph().unit_of(function)].get();
        self.key_of(function, claim)
            .filter(|_| decided.is_none_or(|it| it.trouble.is_none()))
    }

    pub fn solver(&self) -> PooledSolver<'a> {
        PooledSolver {
            engine: self.engine,
            context: self.context,
        }
    }

    pub fn with_prover<T>(&self, work: impl FnOnce(&Prover<'_>) -> T) -> T {
        self.with_prover_on(&self.solver(), work)
    }

    pub fn with_prover_on<T>(&self, solver: &dyn Solver, work: impl FnOnce(&Prover<'_>) -> T) -> T {
        work(&Prover {
            program: self.analysis.program(),
            graph: self.analysis.graph(),
            solver,
            options: &self.options,
            reports: &|function| self.report(function),
        })
    }

    /// Identifies a claim about a function, if results may be reused.
    pub fn key_of(&self, function: FuncId, claim: impl std::fmt::Debug) -> Option<Key> {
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

    fn decide(&self, unit: usize) -> Result<Decided, Error> {
        let (cache, callees) = (
            &self.engine.0.caches.units,
            &self.analysis.graph().units()[unit].depends_on,
        );
        let mut below: Vec<_> = (callees.iter())
            .filter_map(|&callee| self.units[callee].get()?.trouble)
            .collect();
        below.sort_unstable();
        let is_troubled = !below.is_empty();
        let key = match is_troubled {
            true => KeyBuilder::default()
                .add(self.key(unit))
                .add(below.concat())
                .finish(),
            false => self.key(unit),
        };
        let result = match self.reuse {
            Reuse::Cached => match is_troubled.then(|| cache.lookup(&[key]).pop()?).flatten() {
                Some(known) => known,
                None => cache.prove_once(self.context, key, || self.prove_unit(unit))?,
            },
            Reuse::Nothing => self.prove_unit(unit)?,
        };
        let trouble = (is_troubled || result.transient).then(|| {
            let reports = format!("{:?}", result.reports);
            KeyBuilder::default().add(key).add(reports).finish()
        });
        Ok(Decided { result, trouble })
    }

    fn prove_unit(&self, unit: usize) -> Result<Arc<UnitResult>, Error> {
        self.context.ensure_live()?;
        let reports = self
            .with_prover(|prover| prover.prove_unit(unit))
            .map_err(|_| Error::cancelled())?;
        // A report that was cut short must not be taken for a whole one.
        self.context.ensure_live()?;
        let functions = &self.analysis.graph().units()[unit].functions;
        for (&function, report) in functions.iter().zip(&reports) {
            if report.transient && self.has_solver {
                let id = &self.analysis.function(function).id;
                tracing::warn!(
                    "a query about {id:?} timed out or its solver failed; its result is not cached"
                );
            }
        }
        let transient = reports.iter().any(|report| report.transient);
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
        self.engine
            .0
            .pool
            .solve(self.context.client, &self.context.cancel, query)
    }

    fn is_cancelled(&self) -> bool {
        self.context.cancel.is_cancelled()
    }
}
