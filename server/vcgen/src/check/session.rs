//! The only way to the solver. A search chooses what is asked and how hard, so it can make the answer
//! "unknown", but never "unsat".

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_smt::{Answer, Engine, Logic, Query, Script, Solver, SolverError, Term, Terms};
use sha2::{Digest, Sha256};

use super::Obligation;

const SCRIPT_DOMAIN: &[u8] = b"semaprax.smt-discharge.script.v1\0";

pub struct Session<'a> {
    solver: &'a dyn Solver,
    /// The digests of the scripts that were answered `unsat`.
    settled: FxHashSet<String>,
}

/// Whether a formula can hold, and if so with which values.
pub struct Question {
    /// The translation that it was made from, and what an `unsat` discharges there.
    pub(super) about: Option<(u64, Rc<[Obligation]>)>,
    identity: u64,
    formula: Term,
    is_false: bool,
    script: Script,
    digest: String,
    asked: Vec<Term>,
    spellings: Vec<String>,
    constants: Vec<(Term, i128)>,
}

#[derive(Clone, Copy)]
pub struct Effort {
    /// In the solver's resource units.
    pub rlimit: u64,
    pub expect_unsat: bool,
    pub engine: Engine,
}

pub enum Reply {
    Unsat(Unsat),
    Sat(Model),
    Unknown,
}

/// That the solver answered `unsat`.
pub struct Unsat {
    pub(super) about: Option<(u64, Rc<[Obligation]>)>,
    pub(super) digest: String,
    pub(super) logic: Logic,
}

pub struct Model(FxHashMap<Term, i128>);

impl Question {
    pub(super) fn new(terms: &Terms, formula: Term, wanted: &[Term], mut script: Script) -> Self {
        let is_false = terms.is_false(formula);
        let (mut seen, mut asked, mut constants) = (FxHashSet::default(), Vec::new(), Vec::new());
        for &term in wanted
            .iter()
            .filter(|&&it| !is_false && terms.free(it) == 0 && seen.insert(it))
        {
            match terms.as_constant(term) {
                Some(value) => constants.push((term, value)),
                None => asked.push(term),
            }
        }

        let mut spellings = script.define(terms, &[&[formula], &asked[..]].concat(), None);
        script.assert(&spellings.remove(0));
        Self {
            about: None,
            identity: terms.identity(),
            formula,
            is_false,
            digest: chain("", &script.text),
            script,
            asked,
            spellings,
            constants,
        }
    }

    /// Asks for the values of these terms instead. Which are worth having can depend on the lemmas.
    pub fn want(&mut self, terms: &Terms, wanted: &[Term]) {
        if terms.identity() == self.identity {
            *self = Self {
                about: self.about.take(),
                ..Self::new(terms, self.formula, wanted, Script::default())
            };
        }
    }

    /// The same with no nonlinear reasoning. It is quick and its `unsat` is as good, but its models may be none.
    pub fn linearised(&self, terms: &mut Terms) -> Option<Self> {
        let formula =
            (terms.identity() == self.identity).then(|| terms.with_product_lemmas(self.formula))?;
        let wanted: Vec<_> = self
            .asked
            .iter()
            .copied()
            .chain(self.constants.iter().map(|it| it.0))
            .collect();
        Some(Self {
            about: self.about.clone(),
            ..Self::new(terms, formula, &wanted, Script::linearised())
        })
    }

    /// With the lemmas that the solver is given.
    pub fn formula(&self) -> Term {
        self.formula
    }

    pub fn script(&self) -> &Script {
        &self.script
    }
}

impl<'a> Session<'a> {
    pub fn new(solver: &'a dyn Solver) -> Self {
        Self {
            solver,
            settled: FxHashSet::default(),
        }
    }

    /// The answer, if it takes no query. A proof is credited to the solver, so that has to have
    /// answered at least once.
    pub fn recall(&self, question: &Question) -> Option<Unsat> {
        let is_known = question.is_false && !self.settled.is_empty()
            || self.settled.contains(&question.digest);
        is_known.then(|| unsat(question))
    }

    pub fn ask(&mut self, question: &Question, effort: Effort) -> Result<Reply, SolverError> {
        let Effort {
            rlimit,
            expect_unsat,
            engine,
        } = effort;
        let query = Query {
            assertions: &question.script.text,
            values: &question.spellings,
            rlimit,
            expect_unsat,
            engine,
        };
        Ok(match self.solver.solve(&query)? {
            Answer::Unsat if engine != Engine::Horn => {
                self.settled.insert(question.digest.clone());
                Reply::Unsat(unsat(question))
            }
            Answer::Sat(values) => {
                let values = question.asked.iter().copied().zip(values);
                Reply::Sat(Model(
                    values.chain(question.constants.iter().copied()).collect(),
                ))
            }
            Answer::Unsat | Answer::Solution(_) | Answer::Unknown => Reply::Unknown,
        })
    }
}

fn unsat(question: &Question) -> Unsat {
    Unsat {
        about: question.about.clone(),
        digest: question.digest.clone(),
        logic: question.script.logic,
    }
}

impl Model {
    /// `None` for a term that was not asked for.
    pub fn value(&self, term: Term) -> Option<i128> {
        self.0.get(&term).copied()
    }

    pub fn holds(&self, formula: Term) -> bool {
        self.value(formula).is_some_and(|value| value != 0)
    }
}

pub(super) fn chain(earlier: &str, script: &str) -> String {
    let length = (earlier.len() + script.len()) as u64;
    let hasher = Sha256::new()
        .chain_update(SCRIPT_DOMAIN)
        .chain_update(length.to_le_bytes());
    format!(
        "sha256:{}",
        hex::encode(hasher.chain_update(earlier).chain_update(script).finalize())
    )
}
