//! Holds a manifest against the source that it describes.

use super::{Manifest, Method, Obligation};
use crate::digest::Domain;
use crate::{Code, Error};

impl Manifest {
    /// `SPX-Z104` unless the manifest was made from exactly these bytes.
    pub fn confirm_source(&self, bytes: &[u8]) -> Result<(), Error> {
        if Domain::ManifestSource.digest(bytes) == self.source.sha256 {
            return Ok(());
        }
        Err(Error::new(
            Code::EnvelopeDrift,
            "the source is not the one that the envelope was made from",
        ))
    }

    /// `SPX-Z104` unless `fresh`, just derived from the same source, has the same obligations and
    /// assumptions, and bears out every class and digest.
    pub fn confirm_claims(&self, fresh: &Self) -> Result<(), Error> {
        self.compare_claims(fresh)
            .map_err(Code::EnvelopeDrift.error())
    }

    fn compare_claims(&self, fresh: &Self) -> Result<(), String> {
        if let Some(omitted) = fresh
            .obligations
            .iter()
            .find(|found| self.obligation(&found.id).is_none())
        {
            return Err(format!("the envelope omits the obligation {}", omitted.id));
        }
        for claimed in &self.obligations {
            let found = fresh.obligation(&claimed.id);
            let found =
                found.ok_or_else(|| format!("the source has no obligation {}", claimed.id))?;
            compare_obligation(claimed, found)
                .map_err(|fault| format!("{}: {fault}", claimed.id))?;
        }
        if self.assumptions != fresh.assumptions {
            return Err("the envelope's assumptions are not those of the project".into());
        }
        if self.source.revision != fresh.source.revision {
            return Err("the source has another revision than the envelope records".into());
        }
        Ok(())
    }
}

fn compare_obligation(claimed: &Obligation, found: &Obligation) -> Result<(), String> {
    if (claimed.kind, &claimed.declaration_id) != (found.kind, &found.declaration_id) {
        return Err("its kind or declaration is not the one that its id names".into());
    }
    let (said, seen) = (claimed.classification(), found.classification());
    if said != seen {
        return Err(format!(
            "the envelope says `{said}`, and a fresh run gives `{seen}`"
        ));
    }
    let unmatched = |methods: &[Method], among: &[Method]| {
        let missing = methods
            .iter()
            .find(|method| !among.iter().any(|other| same_evidence(method, other)));
        missing.map(|method| method.class)
    };
    match unmatched(&claimed.methods, &found.methods)
        .or_else(|| unmatched(&found.methods, &claimed.methods))
    {
        Some(class) => Err(format!(
            "a fresh run differs in the `{class}` record or its digests"
        )),
        None => Ok(()),
    }
}

/// Tool versions and prose may differ between two honest runs; these may not.
fn same_evidence(a: &Method, b: &Method) -> bool {
    a.class == b.class
        && a.proof_ref == b.proof_ref
        && a.counterexample_ref == b.counterexample_ref
        && a.target == b.target
        && a.artifact_digest == b.artifact_digest
        && a.assumption_ids == b.assumption_ids
        && a.test_refs == b.test_refs
}
