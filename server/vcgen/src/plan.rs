//! All that a search may choose. Every plan gives a sound translation, which is why a certificate can
//! carry one without its being trusted.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::ir::{Expr, Symbol};

/// The most passes of a loop that a plan may ask for, and the most nested calls.
pub const MOST_PASSES: u32 = 1100;
pub const MOST_NESTED: u32 = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Plan {
    /// A function that is not named here is taken by its contract, and its loops have no invariant.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<Symbol, Rules>,
    /// What is claimed of the function that is translated, and by induction of those in its call cycle.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub summaries: Summaries,
    /// Runs go on past an overflow, so that a loop which only an overflow ends is seen not to end.
    #[serde(skip_serializing_if = "is_default")]
    pub ignores_overflow: bool,
    /// Parameters have the ranges of their types, and not the narrower ones that `requires` gives.
    #[serde(skip_serializing_if = "is_default")]
    pub wide_parameters: bool,
    /// Over the parameters: only the inputs that meet it are translated, and each outcome says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given: Option<Expr>,
}

pub type Summaries = BTreeMap<Symbol, Summary>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    #[serde(skip_serializing_if = "is_default")]
    pub call: CallRule,
    /// By the loop's number in its function.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub loops: BTreeMap<u32, LoopRule>,
    /// The conjuncts of its `//@ assert` lines that are shown, and then used.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub asserts: BTreeSet<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallRule {
    /// Its `requires` are checked, and then its `ensures` and its summary hold of the result.
    #[default]
    Contract,
    /// By its body while fewer than this many calls of it are open, and then by contract.
    Inline(u32),
    /// The same, but the recursion must be shown to go no deeper.
    Unroll(u32),
    /// It may do anything.
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum LoopRule {
    /// It must be shown to make no more passes than this.
    Unroll(u32),
    /// `decreases` is compared left to right.
    Invariant {
        holds: Vec<Expr>,
        decreases: Vec<Expr>,
    },
}

/// What a caller may be told of a function besides its contract.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Summary {
    /// Over the parameters and the result, of every call that returns.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub facts: Vec<Expr>,
    /// No admitted input fails or makes an `ensures` clause false.
    pub never_fails: bool,
    /// Over the parameters: the same, of the inputs that meet it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub safe_if: Option<Expr>,
    /// No input makes it run for ever.
    pub ends: bool,
    /// No input makes it end for want of memory.
    pub within_limits: bool,
    /// Over the parameters: falls at each call within its cycle.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub decreases: Vec<Expr>,
    /// Over the parameters: a call takes one frame, or at most this many.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub frames: Option<Expr>,
}

/// One of the things that a [`Summary`] says.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Claim {
    Fact(Expr),
    NeverFails,
    SafeIf(Expr),
    Ends(Vec<Expr>),
    WithinLimits,
    Frames(Expr),
}

impl Plan {
    pub fn rules(&mut self, function: &Symbol) -> &mut Rules {
        self.functions.entry(function.clone()).or_default()
    }

    pub fn call_rule(&self, function: &str) -> CallRule {
        self.functions
            .get(function)
            .map_or(CallRule::Contract, |rules| rules.call)
    }

    pub fn loop_rule(&self, function: &str, ordinal: u32) -> Option<&LoopRule> {
        self.functions.get(function)?.loops.get(&ordinal)
    }
}

impl Summary {
    pub fn claims(&self) -> Vec<Claim> {
        let others = [
            self.never_fails.then_some(Claim::NeverFails),
            self.safe_if.clone().map(Claim::SafeIf),
            self.ends.then(|| Claim::Ends(self.decreases.clone())),
            self.within_limits.then_some(Claim::WithinLimits),
            self.frames.clone().map(Claim::Frames),
        ];
        self.facts
            .iter()
            .cloned()
            .map(Claim::Fact)
            .chain(others.into_iter().flatten())
            .collect()
    }

    pub fn makes(&self, claim: &Claim) -> bool {
        match claim {
            Claim::Fact(fact) => self.facts.contains(fact),
            Claim::NeverFails => self.never_fails,
            Claim::SafeIf(condition) => self.safe_if.as_ref() == Some(condition),
            Claim::Ends(measure) => self.ends && self.decreases == *measure,
            Claim::WithinLimits => self.within_limits,
            Claim::Frames(bound) => self.frames.as_ref() == Some(bound),
        }
    }

    pub fn withdraw(&mut self, claim: &Claim) {
        match claim {
            Claim::Fact(fact) => self.facts.retain(|other| other != fact),
            Claim::NeverFails => self.never_fails = false,
            Claim::SafeIf(_) => self.safe_if = None,
            Claim::Ends(_) => self.ends = false,
            Claim::WithinLimits => self.within_limits = false,
            Claim::Frames(_) => self.frames = None,
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
