//! The choices behind one translation of a function. Every plan gives a sound translation, which is
//! why a certificate can carry one without its being trusted.

use std::collections::BTreeMap;

use semaprax_lang::hir::FuncId;
use serde::{Deserialize, Serialize};

use crate::hint::Hint;

/// The most passes of a loop, and the most nested calls, that a plan may ask for.
pub const DEEPEST: u32 = 300;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    /// Parameters start in the ranges that `requires` gives, which settles most overflow checks unasked.
    pub narrow: bool,
    /// From this depth of calls on, a large or looping callee that is known not to fail is taken by
    /// its contract. Above it, by its body.
    pub contract_depth: u32,
    /// From this depth on, every callee is taken by its contract.
    pub body_depth: u32,
    /// A loop whose condition is a known constant for at most this many passes is simply followed.
    pub follow: u32,
    /// Loops that `invariants` does not name are unrolled this often, and must be shown to go no
    /// further. With `None` they have no invariant.
    pub unroll: Option<u32>,
    /// Recursion is unrolled as loops are, rather than taken by contract.
    pub unroll_recursion: bool,
    /// By the name of the loop: the calls that lead to it, then its number in its function.
    pub invariants: BTreeMap<String, Invariants>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Invariants {
    pub inferred: Vec<Hint>,
    /// Which of the loop's `//@` lines are used, counting from 0.
    pub written: Vec<usize>,
}

/// The functions that are known, or by induction assumed, to keep their whole contract without
/// failing, each with further facts about its result.
pub type Lemmas<'a> = &'a dyn Fn(FuncId) -> Option<Vec<Hint>>;

impl Plan {
    pub fn by_contract() -> Self {
        Self {
            narrow: true,
            contract_depth: 0,
            body_depth: DEEPEST,
            follow: 16,
            unroll: None,
            unroll_recursion: false,
            invariants: BTreeMap::new(),
        }
    }

    pub fn by_body() -> Self {
        Self {
            contract_depth: DEEPEST,
            follow: DEEPEST,
            ..Self::by_contract()
        }
    }

    pub fn unrolled(&self, passes: u32) -> Self {
        Self {
            unroll: Some(passes),
            unroll_recursion: true,
            follow: DEEPEST,
            invariants: BTreeMap::new(),
            ..self.clone()
        }
    }

    pub fn is_within_limits(&self) -> bool {
        let numbers = [
            self.contract_depth,
            self.body_depth,
            self.follow,
            self.unroll.unwrap_or(0),
        ];
        numbers.into_iter().all(|number| number <= DEEPEST)
    }
}
