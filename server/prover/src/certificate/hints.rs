//! The `hints` of an extended certificate. Whatever they say, the script that they give is sound.

use std::collections::BTreeMap;

use semaprax_lang::hir::{ExprId, FuncId};
use serde::{Deserialize, Serialize};

use crate::Prover;
use crate::encode::{Encoder, Store, Target};
use crate::hint::Hint;
use crate::plan::{DEEPEST, Plan};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hints {
    pub steps: Vec<Step>,
    /// By symbol: the functions that are taken by contract, and proved by the same script.
    pub lemmas: BTreeMap<String, Lemma>,
    /// An input on which the function returns, in source syntax.
    pub returns: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lemma {
    pub facts: Vec<Hint>,
    pub steps: Vec<Step>,
}

/// One translation of a function. The first answers for all that no later one names.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub plan: Plan,
    pub only: Vec<Part>,
}

/// A [`Target`] as a certificate spells it.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Operation(u32),
    ClauseFails(usize),
    ClauseFalse(usize),
    Facts,
}

impl Hints {
    /// As in the reference, a parameter has the range of its type, and the rest is left to the solver.
    pub fn basic() -> Self {
        Self::of_plan(Plan {
            narrow: false,
            ..Plan::by_body()
        })
    }

    /// A counterexample stands on its replay. Its script only has to have it among its models.
    pub fn for_refutation(prover: &Prover<'_>, id: FuncId) -> Self {
        let plan = |body_depth| Plan {
            body_depth,
            ..Plan::by_contract()
        };
        let fits = |plan: &Plan| {
            Encoder::new(
                prover.program,
                prover.graph,
                plan,
                &|_| None,
                &mut Store::default(),
            )
            .function(id, None)
            .is_ok()
        };
        Self::of_plan(
            [DEEPEST, 2]
                .map(plan)
                .into_iter()
                .find(fits)
                .unwrap_or_else(|| plan(0)),
        )
    }

    fn of_plan(plan: Plan) -> Self {
        Self {
            steps: vec![Step {
                plan,
                only: Vec::new(),
            }],
            lemmas: BTreeMap::new(),
            returns: None,
        }
    }
}

impl Part {
    pub fn of(target: Target) -> Option<Self> {
        match target {
            Target::Site(site) => Some(Self::Operation(site.0)),
            Target::ClauseFails(index) => Some(Self::ClauseFails(index)),
            Target::ClauseFalse(index) => Some(Self::ClauseFalse(index)),
            Target::FactFalse => Some(Self::Facts),
            Target::Precondition(..) | Target::Returns => None,
        }
    }

    pub fn target(self) -> Target {
        match self {
            Self::Operation(site) => Target::Site(ExprId(site)),
            Self::ClauseFails(index) => Target::ClauseFails(index),
            Self::ClauseFalse(index) => Target::ClauseFalse(index),
            Self::Facts => Target::FactFalse,
        }
    }
}
