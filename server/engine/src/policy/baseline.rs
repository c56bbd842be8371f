//! The findings that a team has chosen to live with for now.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use semaprax_protocol::{Error, Location};
use serde::{Deserialize, Serialize};

use crate::codes;
use crate::files::{File, Files};
use crate::project::Inputs;

const SCHEMA: &str = "semaprax.assurance-baseline.v1";
const FILE_NAME: &str = "assurance-baseline.json";

#[derive(Default)]
pub struct Baseline {
    pub file: Option<File>,
    /// By fingerprint.
    pub findings: BTreeMap<String, Recorded>,
    /// The fingerprint of each shape.
    shapes: HashMap<String, String>,
}

/// Only the fingerprint and the shape count. The rest is for whoever reviews the file.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recorded {
    pub declaration_id: String,
    pub code: String,
    pub fingerprint: String,
    /// A fingerprint that leaves out the names of variables.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shape: Option<String>,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
struct Written {
    schema: String,
    findings: BTreeSet<Recorded>,
}

impl Baseline {
    /// In a project's folder; or beside a loose file, and named after it.
    pub fn place(inputs: &Inputs) -> PathBuf {
        match inputs.project {
            Some(_) => inputs.folder.join(FILE_NAME),
            None => inputs.modules[0].file.place.with_extension(FILE_NAME),
        }
    }

    pub fn read(files: &Files<'_>, inputs: &Inputs) -> Result<Self, Error> {
        let Some(file) = files.read(&Self::place(inputs))? else {
            return Ok(Self::default());
        };
        let unusable = |why: String| {
            let help = "restore it, or write it again with `semaprax-client baseline`";
            codes::broken(
                codes::BAD_POLICY,
                Location::start_of(&file.path),
                format!("the baseline is unusable: {why}"),
                help,
            )
        };
        let written: Written = serde_json::from_str(file.text.trim_start_matches('\u{feff}'))
            .map_err(|error| unusable(error.to_string()))?;
        if written.schema != SCHEMA {
            return Err(unusable(format!("its schema is not `{SCHEMA}`")));
        }
        let shapes = (written.findings.iter())
            .filter_map(|finding| Some((finding.shape.clone()?, finding.fingerprint.clone())))
            .collect();
        let findings = written
            .findings
            .into_iter()
            .map(|finding| (finding.fingerprint.clone(), finding));
        Ok(Self {
            findings: findings.collect(),
            shapes,
            file: Some(file),
        })
    }

    pub fn of_shape(&self, shape: &str) -> Option<&Recorded> {
        self.findings.get(self.shapes.get(shape)?)
    }

    /// The entries that excuse what `base` did not. One of its own with a variable renamed does not.
    /// `found` are the findings that each excuses now, whose shapes count for more than the recorded ones.
    pub fn added_since<'a>(
        &'a self,
        base: &Self,
        found: [&BTreeSet<Recorded>; 2],
    ) -> Vec<&'a Recorded> {
        let [were, are] = found.map(|found| {
            let shapes = found
                .iter()
                .filter_map(|it| Some((&it.fingerprint, it.shape.as_ref()?)));
            shapes.collect::<HashMap<_, _>>()
        });
        let gone = base
            .findings
            .values()
            .filter(|entry| !self.findings.contains_key(&entry.fingerprint));
        let mut spare = HashMap::<_, usize>::new();
        for shape in gone.filter_map(|entry| {
            were.get(&entry.fingerprint)
                .copied()
                .or(entry.shape.as_ref())
        }) {
            *spare.entry(shape).or_default() += 1;
        }
        let added = self.findings.values().filter(|entry| {
            let (written, actual) = (entry.shape.as_ref(), are.get(&entry.fingerprint).copied());
            let is_true = written.is_none() || written == actual;
            match base.findings.get(&entry.fingerprint) {
                Some(old) => !is_true && written != old.shape.as_ref(),
                None => {
                    let shape = actual.or(written).filter(|_| is_true || actual.is_none());
                    let left = shape
                        .and_then(|shape| spare.get_mut(shape))
                        .filter(|left| **left > 0);
                    left.map(|left| *left -= 1).is_none()
                }
            }
        });
        added.collect()
    }

    /// The text of a baseline that records these findings.
    pub fn write(findings: BTreeSet<Recorded>) -> Result<String, Error> {
        let written = Written {
            schema: SCHEMA.to_owned(),
            findings,
        };
        Ok(serde_json::to_string_pretty(&written).map_err(codes::internal)? + "\n")
    }
}
