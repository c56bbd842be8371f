//! Holds a manifest against the source that it describes.

use serde_json::json;

use super::{Assumption, Manifest, Method, Obligation};
use crate::certificate::ARTIFACT_TARGET;
use crate::digest::Domain;
use crate::{Class, Code, Error};

/// Starts the one of a record's `inputs` that gives the solver's time limit.
const TIME_LIMIT: &str = "timeout_ms:";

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

    /// `SPX-Z104` unless `fresh`, just derived from the same source by the same release, is the same
    /// in all but the source's path, the versions of tools and the solver's time limit.
    pub fn confirm_claims(&self, fresh: &Self) -> Result<(), Error> {
        let is_same = |claimed: &Obligation, found: &Obligation| {
            let (said, seen) = (claimed.classification(), found.classification());
            if said != seen {
                return Err(format!(
                    "the envelope says `{said}`, and a fresh run gives `{seen}`"
                ));
            }
            if claimed.methods.len() != found.methods.len() {
                let (said, seen) = (claimed.methods.len(), found.methods.len());
                return Err(format!(
                    "the envelope has {said} records, and a fresh run gives {seen}"
                ));
            }
            let mut pairs = claimed.methods.iter().zip(&found.methods);
            pairs.try_for_each(|(said, seen)| compare(&portable(said), &portable(seen)))
        };
        (self.compare_assumptions(fresh))
            .and_then(|()| self.compare_obligations(fresh, is_same))
            .map_err(Code::EnvelopeDrift.error())
    }

    /// For a manifest of another release or solver, which may have decided less, and by other scripts
    /// and inputs. Gives the first claim that `fresh` does not bear out, and `SPX-Z104` for one that
    /// it shows to be false.
    pub fn unconfirmed_claim(&self, fresh: &Self) -> Result<Option<String>, Error> {
        let is_proved = |obligation: &Obligation| obligation.classification().is_static();
        let is_refuted = |obligation: &Obligation| {
            (obligation.methods.iter()).any(|method| method.counterexample_ref.is_some())
        };
        self.compare_assumptions(fresh)
            .map_err(Code::EnvelopeDrift.error())?;
        for claimed in &self.obligations {
            let fault = match fresh.obligation(&claimed.id) {
                Some(found) if is_proved(claimed) && is_refuted(found) => {
                    "the envelope calls it proved, and a fresh run refutes it"
                }
                Some(found) if is_refuted(claimed) && is_proved(found) => {
                    "the envelope calls it refuted, and a fresh run proves it"
                }
                _ => continue,
            };
            return Err(Error::new(
                Code::EnvelopeDrift,
                format!("{}: {fault}", claimed.id),
            ));
        }
        let is_borne_out = |claimed: &Obligation, found: &Obligation| {
            if is_refuted(claimed) && !is_refuted(found) {
                return Err("a fresh run does not refute it".to_owned());
            }
            let mut claims = claimed
                .methods
                .iter()
                .filter(|method| !claims_nothing(method));
            claims.try_for_each(|said| {
                let alike = found
                    .methods
                    .iter()
                    .filter(|seen| (seen.class, &seen.tool) == (said.class, &said.tool));
                let outcomes = alike.map(|seen| compare(&essential(said), &essential(seen)));
                let none = || {
                    Err(format!(
                        "a fresh run gives no `{}` record by {}",
                        said.class, said.tool
                    ))
                };
                outcomes.reduce(Result::or).unwrap_or_else(none)
            })
        };
        Ok(self.compare_obligations(fresh, is_borne_out).err())
    }

    fn compare_assumptions(&self, fresh: &Self) -> Result<(), String> {
        // The obligations name the assumptions that they cite, and are compared too.
        let written = |manifest: &Self| -> Vec<_> {
            let assumptions = manifest.assumptions.iter().cloned();
            assumptions
                .map(|it| Assumption {
                    dependents: Vec::new(),
                    ..it
                })
                .collect()
        };
        match written(self) == written(fresh) {
            true => Ok(()),
            false => Err("the envelope's assumptions are not those of the project".into()),
        }
    }

    fn compare_obligations(
        &self,
        fresh: &Self,
        compare: impl Fn(&Obligation, &Obligation) -> Result<(), String>,
    ) -> Result<(), String> {
        if let Some(omitted) = fresh
            .obligations
            .iter()
            .find(|found| self.obligation(&found.id).is_none())
        {
            return Err(format!("the envelope omits the obligation {}", omitted.id));
        }
        for claimed in &self.obligations {
            let id = &claimed.id;
            let found = fresh
                .obligation(id)
                .ok_or_else(|| format!("the source has no obligation {id}"))?;
            if (claimed.kind, &claimed.declaration_id) != (found.kind, &found.declaration_id) {
                return Err(format!(
                    "{id}: its kind or declaration is not the one that its id names"
                ));
            }
            compare(claimed, found).map_err(|fault| format!("{id}: {fault}"))?;
        }
        if self.assumptions != fresh.assumptions {
            return Err("the `dependents` of an assumption are not those of the project".into());
        }
        if self.source.revision != fresh.source.revision {
            return Err("the source has another revision than the envelope records".into());
        }
        Ok(())
    }
}

/// Names the first member that differs.
fn compare(said: &Method, seen: &Method) -> Result<(), String> {
    if said == seen {
        return Ok(());
    }
    let (members, fresh) = (json!(said), json!(seen));
    let mut members = members.as_object().into_iter().flatten();
    let key = members
        .find(|&(key, value)| fresh[key] != *value)
        .map_or("", |(key, _)| key);
    Err(match key {
        "artifact_digest" | "target" if said.target.as_deref() == Some(ARTIFACT_TARGET) => {
            format!(
                "the `{}` record is bound to another Wasm module or target than the source now gives",
                said.class
            )
        }
        _ => format!(
            "a fresh run differs in the `{key}` of the `{}` record",
            said.class
        ),
    })
}

/// Less what two honest runs of one release may differ in.
fn portable(method: &Method) -> Method {
    let mut method = method.clone();
    method.tool_version.clear();
    for input in &mut method.inputs {
        if input
            .strip_prefix(TIME_LIMIT)
            .is_some_and(|limit| limit.parse::<u64>().is_ok())
        {
            input.truncate(TIME_LIMIT.len());
        }
    }
    method
}

/// Less, too, what says by which script or input a verdict was reached.
fn essential(method: &Method) -> Method {
    let mut method = portable(method);
    method.inputs.retain(|input| !input.starts_with("logic:"));
    if method.proof_ref.take().is_some() && method.target.as_deref() != Some(ARTIFACT_TARGET) {
        // With no module to bind, it holds the script's digest.
        method.artifact_digest = None;
    }
    method.counterexample_ref = None;
    method
}

fn claims_nothing(method: &Method) -> bool {
    matches!(method.class, Class::Open | Class::AttemptInconclusive)
        && method.assumption_ids.is_empty()
        && method.test_refs.is_empty()
        && method.artifact_digest.is_none()
}
