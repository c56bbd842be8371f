//! What the prover found out about one function. Nothing here holds a position or an index into the
//! program, so a report stays valid for as long as its unit's key is unchanged.

use std::sync::Arc;

use semaprax_lang::hir::{ExprId, FuncId, Program};
use semaprax_lang::interp::Cause;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionReport {
    /// One for each `ensures` clause.
    pub postconditions: Vec<Verdict>,
    pub safety: Verdict,
    /// The solver showed that no admitted input fails or makes a clause false, so callers may assume it.
    pub total: bool,
    /// One for each way to fail that was reproduced, in the function itself or in what it calls.
    pub findings: Vec<Counterexample>,
    /// Nothing but the findings can fail.
    pub findings_complete: bool,
    /// The operations and calls that were neither seen to fail nor shown not to.
    pub undecided: Vec<Site>,
    /// One for each `requires` clause of each function that this one calls directly.
    pub calls: Vec<CallVerdict>,
    /// Proved to remove every failure while still admitting an input.
    pub suggestion: Option<Suggestion>,
    /// Checked invariants of the function's own loops.
    pub loops: Vec<LoopFacts>,
    /// Checked facts about `result`, which callers may use.
    pub result_facts: Vec<String>,
    /// The wall clock or the solver's health shaped this report, so it must not be cached.
    pub transient: bool,
}

impl FunctionReport {
    pub(crate) fn undecided(clauses: usize, verdict: Verdict) -> Self {
        Self {
            postconditions: vec![verdict.clone(); clauses],
            safety: verdict,
            total: false,
            findings: Vec::new(),
            findings_complete: false,
            undecided: Vec::new(),
            calls: Vec::new(),
            suggestion: None,
            loops: Vec::new(),
            result_facts: Vec::new(),
            transient: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proved(Proof),
    Refuted(Box<Counterexample>),
    Inconclusive { reason: Reason, detail: String },
}

impl Verdict {
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved(_))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Proof {
    Smt {
        /// `sha256:…` of the query, in the domain `semaprax.smt-discharge.script.v1`.
        script_digest: String,
        logic: String,
    },
    /// The interpreter tried every admitted input.
    Enumerated { inputs: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    Timeout,
    Unknown,
    Vacuous,
    Unsupported,
    NeedsInvariant,
    ReplayBudget,
    OpenWorld,
    MissingDependency,
    SolverNotProvisioned,
    SolverFailed,
}

/// An admitted input on which the interpreter saw a claim fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// The symbol of the function that takes `args`.
    pub function: Arc<str>,
    /// Every parameter, in source syntax.
    pub args: Vec<String>,
    /// The integer and `bool` parameters, in parameter order.
    pub model: Vec<ModelEntry>,
    /// Every number in the input is one that a person would type.
    pub small: bool,
    pub violation: Violation,
}

impl Counterexample {
    /// Where and why it fails, unless it only makes a clause false.
    pub(crate) fn place(&self) -> Option<(&[Site], Cause)> {
        match &self.violation {
            Violation::Trapped { trace, cause, .. } => Some((trace, *cause)),
            Violation::Ensures { .. } => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelEntry {
    pub name: String,
    pub is_bool: bool,
    /// Plain decimal, `true` or `false`.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Violation {
    /// The function returned `result`, and its own clause was false.
    Ensures { index: usize, result: String },
    Trapped {
        cause: Cause,
        /// The calls that lead to the failure, outermost first, then the operation or clause itself.
        trace: Vec<Site>,
        /// The function's own `requires` clause in which it happened.
        in_requires: Option<usize>,
        /// For a postcondition: whether it was proved of every run that does return.
        holds_on_return: Option<bool>,
    },
}

/// An expression, found again through [`crate::CallGraph::locate`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub function: Arc<str>,
    pub expr: u32,
}

impl Site {
    pub(crate) fn new(program: &Program, function: FuncId, expr: ExprId) -> Self {
        Self {
            function: program.function(function).symbol.clone(),
            expr: expr.0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallVerdict {
    pub callee: Arc<str>,
    pub clause: usize,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The expression, without the keyword.
    pub requires: String,
    /// It goes in front of the `requires` clause of this index, or last if there is none.
    pub position: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopFacts {
    /// The loop's expression.
    pub site: Site,
    pub inferred: Vec<String>,
    /// The written invariants that could not be shown, and so were not used.
    pub rejected: Vec<RejectedInvariant>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RejectedInvariant {
    pub site: Site,
    /// It may be false before the first pass; otherwise a pass may break it.
    pub on_entry: bool,
}
