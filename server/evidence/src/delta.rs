//! How the evidence changed between two manifests.

use serde::Serialize;

use crate::manifest::Manifest;
use crate::{Class, json};

pub const SCHEMA: &str = "semaprax.assurance-manifest-delta.v1";

/// Obligation ids, each list sorted. Only classes and assumptions are compared, never what a clause
/// says: rewriting one to `true` is no change here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Delta {
    pub added: Vec<String>,
    pub removed: Vec<String>,
    pub strengthened: Vec<Transition>,
    pub weakened: Vec<Transition>,
    /// Neither class dominates the other.
    pub reclassified: Vec<Transition>,
    pub assumption_changed: Vec<String>,
    /// On both sides, and now citing an assumption whose review is due.
    pub stale: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Transition {
    pub id: String,
    pub from: Class,
    pub to: Class,
}

impl Delta {
    /// `as_of` is a date written `YYYY-MM-DD`; without it nothing is stale.
    pub fn between(base: &Manifest, candidate: &Manifest, as_of: Option<&str>) -> Self {
        let removed = base
            .obligations()
            .iter()
            .filter(|old| candidate.obligation(&old.id).is_none());
        let mut delta = Self {
            removed: removed.map(|old| old.id.clone()).collect(),
            ..Self::default()
        };
        for new in candidate.obligations() {
            let id = new.id.clone();
            let Some(old) = base.obligation(&id) else {
                delta.added.push(id);
                continue;
            };
            let cited = new.assumption_ids();
            let mut assumptions = cited.iter().filter_map(|id| candidate.assumption(id));
            if as_of.is_some_and(|as_of| assumptions.any(|assumption| assumption.is_stale(as_of))) {
                delta.stale.push(id.clone());
            }
            let (from, to) = (old.classification(), new.classification());
            match (to.dominates(from), from.dominates(to)) {
                (true, true) if old.assumption_ids() == cited => {}
                (true, true) => delta.assumption_changed.push(id),
                (true, false) => delta.strengthened.push(Transition { id, from, to }),
                (false, true) => delta.weakened.push(Transition { id, from, to }),
                (false, false) => delta.reclassified.push(Transition { id, from, to }),
            }
        }
        delta
    }

    /// The exact text of the delta document.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Document<'a> {
            schema: &'static str,
            #[serde(flatten)]
            delta: &'a Delta,
        }
        json::ordered(&Document {
            schema: SCHEMA,
            delta: self,
        })
    }
}
