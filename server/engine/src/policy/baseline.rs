//! The findings that a team has chosen to live with for now.

use std::collections::BTreeMap;
use std::path::PathBuf;

use semaprax_protocol::{Diagnostic, Error, Location};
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
}

/// Only the fingerprint counts. The rest is for whoever reviews the file.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct Recorded {
    pub declaration_id: String,
    pub code: String,
    pub fingerprint: String,
    pub message: String,
}

#[derive(Serialize, Deserialize)]
struct Written {
    schema: String,
    findings: Vec<Recorded>,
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
        let findings = written
            .findings
            .into_iter()
            .map(|finding| (finding.fingerprint.clone(), finding));
        Ok(Self {
            findings: findings.collect(),
            file: Some(file),
        })
    }

    /// The text of a baseline that records these findings.
    pub fn write<'d>(findings: impl Iterator<Item = &'d Diagnostic>) -> Result<String, Error> {
        let recorded = findings.map(|finding| Recorded {
            declaration_id: finding.declaration_id.clone().unwrap_or_default(),
            code: finding.code.clone(),
            fingerprint: finding.fingerprint.clone().unwrap_or_default(),
            message: finding.message.clone(),
        });
        let mut written = Written {
            schema: SCHEMA.to_owned(),
            findings: recorded.collect(),
        };
        written.findings.sort();
        Ok(serde_json::to_string_pretty(&written).map_err(codes::internal)? + "\n")
    }
}
