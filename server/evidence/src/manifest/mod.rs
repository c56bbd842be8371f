//! The assurance manifest: every obligation of one source file, and the evidence for each.

mod confirm;
mod read;
mod records;
mod write;

use std::collections::HashSet;

pub use read::{has_nonclaims, public_view, verify_envelope};
pub use records::{Assumption, Kind, Method, Obligation, Source};
pub use write::Limits;

use crate::digest::Domain;
use crate::wrapper::Wrapper;
use crate::{Code, Error};

pub const SCHEMA: &str = "semaprax.assurance-manifest.v1";

const WRAPPER: Wrapper = Wrapper {
    schema: SCHEMA,
    domain: Domain::ManifestPayload,
};

/// A consistent set of obligations and assumptions, each sorted by id.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manifest {
    source: Source,
    obligations: Vec<Obligation>,
    assumptions: Vec<Assumption>,
}

impl Manifest {
    /// Sorts the records. `SPX-Z101` refuses any that [`verify_envelope`] would.
    pub fn new(
        source: Source,
        mut obligations: Vec<Obligation>,
        mut assumptions: Vec<Assumption>,
    ) -> Result<Self, Error> {
        obligations.sort_by(|a, b| a.id.cmp(&b.id));
        assumptions.sort_by(|a, b| a.id.cmp(&b.id));
        let manifest = Self {
            source,
            obligations,
            assumptions,
        };
        manifest.check_records().map_err(Code::BadOption.error())?;
        Ok(manifest)
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub fn obligations(&self) -> &[Obligation] {
        &self.obligations
    }

    pub fn assumptions(&self) -> &[Assumption] {
        &self.assumptions
    }

    pub fn obligation(&self, id: &str) -> Option<&Obligation> {
        let index = self
            .obligations
            .binary_search_by_key(&id, |obligation| &obligation.id);
        Some(&self.obligations[index.ok()?])
    }

    pub fn assumption(&self, id: &str) -> Option<&Assumption> {
        let index = self
            .assumptions
            .binary_search_by_key(&id, |assumption| &assumption.id);
        Some(&self.assumptions[index.ok()?])
    }

    fn check_records(&self) -> Result<(), String> {
        check_ids(
            "assumption",
            self.assumptions.iter().map(|assumption| &assumption.id),
        )?;
        check_ids(
            "obligation",
            self.obligations.iter().map(|obligation| &obligation.id),
        )?;
        for Assumption { id, review_by, .. } in &self.assumptions {
            if review_by
                .as_deref()
                .is_some_and(|date| !is_date_shaped(date))
            {
                return Err(format!(
                    "`review_by` of assumption {id:?} is not written YYYY-MM-DD"
                ));
            }
        }
        self.obligations.iter().try_for_each(|obligation| {
            self.check_obligation(obligation)
                .map_err(|fault| format!("obligation {:?} {fault}", obligation.id))
        })
    }

    fn check_obligation(&self, obligation: &Obligation) -> Result<(), String> {
        if obligation.declaration_id.is_empty() {
            return Err("has an empty `declaration_id`".into());
        }
        for method in &obligation.methods {
            if method.proof_ref.is_some() && !method.class.may_cite_proof() {
                return Err(format!(
                    "has a `proof_ref` on a method of class `{}`",
                    method.class
                ));
            }
            if let Some(id) = method
                .assumption_ids
                .iter()
                .find(|id| self.assumption(id).is_none())
            {
                return Err(format!("cites the unknown assumption {id:?}"));
            }
        }
        Ok(())
    }
}

fn check_ids<'a>(what: &str, ids: impl Iterator<Item = &'a String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for id in ids {
        if id.is_empty() {
            return Err(format!("an {what} has an empty id"));
        }
        if !seen.insert(id) {
            return Err(format!("the {what} id {id:?} is repeated"));
        }
    }
    Ok(())
}

fn is_date_shaped(text: &str) -> bool {
    text.bytes()
        .map(|byte| if byte.is_ascii_digit() { b'0' } else { byte })
        .eq(*b"0000-00-00")
}
