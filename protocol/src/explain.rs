//! `explain`: how the prover went about one function.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, FileRead, Goal, LoopInvariants, Related, Source, is_false};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExplainParams {
    #[serde(flatten)]
    pub source: Source,
    /// The `@id` of a function or law, or a function's name if no other has it.
    pub declaration_id: String,
    /// Give the function this many times its budget, from 1 to 100.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<u32>,
    /// Also give the function as the prover sees it.
    #[serde(default, skip_serializing_if = "is_false")]
    pub ir: bool,
    /// Also give every query that was put to the solver.
    #[serde(default, skip_serializing_if = "is_false")]
    pub queries: bool,
}

impl ExplainParams {
    pub fn new(source: Source, declaration_id: impl Into<String>) -> Self {
        Self {
            source,
            declaration_id: declaration_id.into(),
            ..Self::default()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    pub declaration_id: String,
    pub goals: Vec<ExplainedGoal>,
    /// In the order in which they were made. One attempt serves all the goals that are still open.
    pub attempts: Vec<Attempt>,
    /// The time that they all took.
    pub elapsed_ms: u64,
    /// What was inferred and checked of its loops.
    pub loops: Vec<LoopInvariants>,
    /// What was inferred and checked of `result`.
    pub result_facts: Vec<String>,
    /// The measure that shows its recursion to end.
    pub decreases: Option<String>,
    /// The operations that were neither seen to fail nor shown not to.
    pub undecided: Vec<Related>,
    /// Why each of its `//@` lines that was not used was not.
    pub rejected: Vec<Diagnostic>,
    /// The file that declares it.
    pub files: Vec<FileRead>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ir: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub queries: Vec<Query>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ExplainedGoal {
    #[serde(flatten)]
    pub goal: Goal,
    /// The strategies that ran while it was open. A precondition is decided in its callers.
    pub tried: Vec<String>,
    /// How many queries those made.
    pub queries: u64,
    pub decided_by: Option<String>,
}

/// One strategy's turn.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Attempt {
    pub strategy: String,
    pub queries: u64,
    /// How many of those used up their budget.
    pub unanswered: u64,
    pub interpreter_steps: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Query {
    /// SMT-LIB text that Z3 runs as it is.
    pub script: String,
    /// `sat`, `unsat`, `unknown`, or what went wrong.
    pub answer: String,
    pub elapsed_ms: u64,
}
