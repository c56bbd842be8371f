//! `audit`: whether the contracts are worth proving.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileRead, Incomplete, Location, Source, Witness};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct AuditParams {
    #[serde(flatten)]
    pub source: Source,
    /// More files to audit with `path`. Those of another program are left out, as `files` shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
}

impl AuditParams {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            also: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Audit {
    /// In source order. Each was proved or replayed.
    pub weaknesses: Vec<Weakness>,
    /// How many functions have a contract that was examined.
    pub functions: u64,
    /// The files that were audited.
    pub files: Vec<FileRead>,
    /// Why weaknesses may have been missed that another run would find.
    pub incomplete: Vec<Incomplete>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Weakness {
    pub declaration_id: String,
    pub kind: WeaknessKind,
    /// The clause; for a mutant, the code that it replaces.
    pub location: Location,
    pub message: String,
    /// For a mutant: an input, with the real `result` and the mutant's `candidate_result`.
    pub witness: Option<Witness>,
    /// For a mutant: the text that stands in for that at `location`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<String>,
    /// For a mutant: an `ensures` expression that is proved of the real body, and rules the mutant out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

impl Weakness {
    pub fn new(
        declaration_id: impl Into<String>,
        kind: WeaknessKind,
        location: Location,
        message: String,
    ) -> Self {
        Self {
            declaration_id: declaration_id.into(),
            kind,
            location,
            message,
            witness: None,
            replacement: None,
            suggestion: None,
        }
    }
}

tokens! {
    #[non_exhaustive]
    WeaknessKind {
        TrivialClause = "trivial_clause",
        DeadPremise = "dead_premise",
        UnneededRequires = "unneeded_requires",
        SurvivingMutant = "surviving_mutant",
    }
}
