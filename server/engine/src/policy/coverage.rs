//! Finds the obligations that assumptions and test evidence are about.

use std::collections::{BTreeSet, HashMap};

use semaprax_protocol::Error;

use super::config::{Assumption, Config, TestEvidence, Text};
use crate::Analysis;
use crate::obligations::Obligation;

#[derive(Default)]
pub struct Coverage<'a> {
    /// By obligation id.
    records: HashMap<String, Records<'a>>,
}

#[derive(Default)]
pub struct Records<'a> {
    pub assumptions: Vec<&'a Assumption>,
    pub test_evidence: Vec<&'a TestEvidence>,
}

impl<'a> Coverage<'a> {
    /// An entry of `covers` is the id of a declaration, alone or with one locator: `app.f ensure:0`.
    pub fn new(config: Option<&'a Config>, analysis: &Analysis) -> Result<Self, Error> {
        let mut coverage = Self::default();
        let Some(config) =
            config.filter(|config| config.assumptions.len() + config.test_evidence.len() > 0)
        else {
            return Ok(coverage);
        };
        let mut by_declaration: HashMap<&str, Vec<Obligation<'_>>> = HashMap::new();
        for obligation in analysis
            .own_modules()
            .flat_map(|module| analysis.obligations(module))
        {
            by_declaration
                .entry(obligation.declaration_id)
                .or_default()
                .push(obligation);
        }
        let covered = |entries: &[Text]| {
            let mut ids = BTreeSet::new();
            for entry in entries {
                let obligations = select(&by_declaration, entry.get_ref()).map_err(|help| {
                    config.fault(
                        entry.span(),
                        format!("`{}` matches nothing", entry.get_ref()),
                        &help,
                    )
                })?;
                ids.extend(obligations.into_iter().map(Obligation::id));
            }
            Ok::<_, Error>(ids)
        };
        for assumption in &config.assumptions {
            for id in covered(assumption.covers.get_ref())? {
                coverage
                    .records
                    .entry(id)
                    .or_default()
                    .assumptions
                    .push(assumption);
            }
        }
        for evidence in &config.test_evidence {
            for id in covered(evidence.covers.get_ref())? {
                coverage
                    .records
                    .entry(id)
                    .or_default()
                    .test_evidence
                    .push(evidence);
            }
        }
        Ok(coverage)
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn of(&self, obligation: &Obligation<'_>) -> Option<&Records<'a>> {
        if self.is_empty() {
            None
        } else {
            self.records.get(&obligation.id())
        }
    }
}

/// The error says what to try.
fn select<'d, 'p>(
    by_declaration: &'d HashMap<&str, Vec<Obligation<'p>>>,
    entry: &str,
) -> Result<Vec<&'d Obligation<'p>>, String> {
    if let Some(obligations) = by_declaration.get(entry) {
        return Ok(obligations.iter().collect());
    }
    let split = entry
        .rsplit_once(' ')
        .and_then(|(id, locator)| Some((by_declaration.get(id)?, locator)));
    let Some((obligations, locator)) = split else {
        return Err("name the `@id` of a function or law; if it is in another file or project, say which with `source`".to_owned());
    };
    let obligation = obligations
        .iter()
        .find(|obligation| obligation.locator == locator)
        .ok_or_else(|| {
            let known: Vec<_> = obligations
                .iter()
                .map(|obligation| obligation.locator.as_str())
                .collect();
            format!("the declaration has {}", known.join(", "))
        })?;
    Ok(vec![obligation])
}
