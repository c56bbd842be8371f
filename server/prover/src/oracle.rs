//! One function's dealings with the solver, under a budget that counts work and never time.

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use crate::report::Proof;
use crate::solver::{Answer, Query, Solver, SolverError};
use crate::term::{Term, Terms, logic};

const SCRIPT_DOMAIN: &[u8] = b"semaprax.smt-discharge.script.v1\0";

/// A unit of nonlinear reasoning takes several times as long.
const NONLINEAR_DISCOUNT: u64 = 3;

const FRUGAL_DISCOUNT: u64 = 8;
const FRUGAL_QUERIES: u32 = 60;
const FRUGAL_BYTES: usize = 1 << 20;

pub struct Oracle<'a> {
    solver: &'a dyn Solver,
    rlimit: u64,
    budget: Budget,
    is_frugal: bool,
    /// After this, nothing more is asked.
    pub trouble: Option<SolverError>,
    /// A chain over the queries that were answered `unsat`.
    digest: Option<String>,
    nonlinear: bool,
    uses_functions: bool,
}

#[derive(Clone, Copy)]
pub struct Budget {
    pub queries: u32,
    /// Each of these has used up the whole budget of a query.
    pub unknowns: u32,
    pub script_bytes: usize,
}

pub enum Reply {
    Never,
    Model(Model),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Never,
    Model,
}

pub struct Model(FxHashMap<Term, i128>);

impl Budget {
    pub const FUNCTION: Self = Self {
        queries: 600,
        unknowns: 8,
        script_bytes: 24 << 20,
    };
    /// For what a verdict does not wait on: suggestions, and facts for callers.
    pub const EXTRA: Self = Self {
        queries: 150,
        unknowns: 2,
        script_bytes: 3 << 20,
    };
}

impl<'a> Oracle<'a> {
    pub fn new(solver: &'a dyn Solver, rlimit: u64, budget: Budget) -> Self {
        Self {
            solver,
            rlimit,
            budget,
            is_frugal: false,
            trouble: None,
            digest: None,
            nonlinear: false,
            uses_functions: false,
        }
    }

    /// For when no verdict depends on the answers any more.
    pub fn economise(&mut self) {
        if !std::mem::replace(&mut self.is_frugal, true) {
            self.rlimit = self.rlimit.div_ceil(FRUGAL_DISCOUNT);
            self.budget.unknowns = self.budget.unknowns.min(Budget::EXTRA.unknowns);
            self.budget.queries = self.budget.queries.min(FRUGAL_QUERIES);
            self.budget.script_bytes = self.budget.script_bytes.min(FRUGAL_BYTES);
        }
    }

    pub fn is_spent(&mut self) -> bool {
        if self.solver.is_cancelled() {
            self.trouble = Some(SolverError::Cancelled);
        }
        let Budget {
            queries,
            unknowns,
            script_bytes,
        } = self.budget;
        self.trouble.is_some() || queries == 0 || unknowns == 0 || script_bytes == 0
    }

    /// Whether `formula` can hold, and if so with which values of `wanted`.
    pub fn ask(&mut self, terms: &Terms, formula: Term, wanted: &[Term], expect: Expect) -> Reply {
        // A proof is credited to the solver, so it has to have answered at least once.
        if terms.is_false(formula) && self.digest.is_some() {
            return Reply::Never;
        }
        let wanted = if terms.is_false(formula) { &[] } else { wanted };
        if self.is_spent() || self.is_too_hard(terms, formula) {
            return Reply::Unknown;
        }
        let (known, mut asked): (Vec<Term>, Vec<Term>) = wanted
            .iter()
            .partition(|&&term| terms.as_constant(term).is_some());
        asked.sort_unstable();
        asked.dedup();
        let script = terms.to_smt(formula, &asked, None);
        self.budget.queries -= 1;
        self.budget.script_bytes = self.budget.script_bytes.saturating_sub(script.text.len());
        let answer = self.solver.solve(&Query {
            assertions: &script.text,
            values: &script.values,
            rlimit: if script.nonlinear {
                self.rlimit.div_ceil(NONLINEAR_DISCOUNT)
            } else {
                self.rlimit
            },
            expect_unsat: expect == Expect::Never,
        });
        match answer {
            Ok(Answer::Unsat) => {
                self.nonlinear |= script.nonlinear;
                self.uses_functions |= script.uses_functions;
                self.digest = Some(chain(
                    self.digest.as_deref().unwrap_or_default(),
                    &script.text,
                ));
                return Reply::Never;
            }
            Ok(Answer::Sat(values)) => {
                let constants = known
                    .into_iter()
                    .filter_map(|term| Some((term, terms.as_constant(term)?)));
                return Reply::Model(Model(
                    asked.into_iter().zip(values).chain(constants).collect(),
                ));
            }
            Ok(Answer::Unknown) => self.budget.unknowns -= 1,
            Err(trouble) => self.trouble = Some(trouble),
        }
        Reply::Unknown
    }

    /// Such a query would end in a time-out, and then the answer would depend on the machine.
    fn is_too_hard(&self, terms: &Terms, formula: Term) -> bool {
        let found = terms.hardness(formula);
        let is_dear =
            found.summed_remainders > 6 || found.divisions > 24 || found.chosen_products > 8;
        found.nested_divisions > 10 || found.chosen_products > 16 || self.is_frugal && is_dear
    }

    pub fn proof(&self) -> Proof {
        let logic = logic(self.uses_functions, self.nonlinear).into();
        Proof::Smt {
            script_digest: self.digest.clone().unwrap_or_default(),
            logic,
        }
    }

    /// A result that was shaped by the wall clock or by a sick solver could differ next time.
    pub fn is_transient(&self) -> bool {
        self.trouble.is_some()
    }
}

impl Model {
    /// Zero for a term that was not asked for.
    pub fn value(&self, term: Term) -> i128 {
        self.0.get(&term).copied().unwrap_or(0)
    }

    pub fn holds(&self, formula: Term) -> bool {
        self.value(formula) != 0
    }
}

fn chain(earlier: &str, script: &str) -> String {
    let length = (earlier.len() + script.len()) as u64;
    let hasher = Sha256::new()
        .chain_update(SCRIPT_DOMAIN)
        .chain_update(length.to_le_bytes());
    format!(
        "sha256:{}",
        hex::encode(hasher.chain_update(earlier).chain_update(script).finalize())
    )
}
