//! The configuration, the baseline and the profile of one request.

use semaprax_protocol::{CheckParams, Error, FileRead, FileRole};

use crate::files::Files;
use crate::policy::{self, Baseline, Config, Date, Ruling};
use crate::project::Inputs;

/// What a program is held to.
pub struct Rules {
    pub config: Option<Config>,
    pub baseline: Baseline,
    pub ruling: Ruling,
    pub as_of: Option<Date>,
}

impl Rules {
    pub fn read(
        files: &Files<'_>,
        inputs: &Inputs,
        params: &CheckParams,
        baseline: Baseline,
    ) -> Result<Self, Error> {
        let invocation = params
            .profile
            .as_deref()
            .map(policy::parse_profile)
            .transpose()?;
        let as_of = policy::parse_as_of(params.as_of.as_deref())?;
        let config = Config::find(files, inputs)?;
        let ruling = Ruling::of_program(config.as_ref(), params.target.as_deref(), invocation)?;
        Ok(Self {
            config,
            baseline,
            ruling,
            as_of,
        })
    }

    pub fn files_read(&self, inputs: &Inputs, is_checked: impl Fn(usize) -> bool) -> Vec<FileRead> {
        let role_of = |index| {
            if is_checked(index) {
                FileRole::Checked
            } else {
                FileRole::Dependency
            }
        };
        let modules = inputs
            .modules
            .iter()
            .enumerate()
            .map(|(index, module)| (&module.file, role_of(index)));
        let manifests = inputs.project.iter().flat_map(|project| {
            [&project.manifest.file]
                .into_iter()
                .chain(&project.dependency_manifests)
        });
        let read = modules
            .chain(manifests.map(|file| (file, FileRole::Manifest)))
            .chain(
                self.config
                    .iter()
                    .map(|config| (&config.file, FileRole::Configuration)),
            )
            .chain(
                self.baseline
                    .file
                    .iter()
                    .map(|file| (file, FileRole::Baseline)),
            );
        read.map(|(file, role)| file.as_read(role)).collect()
    }
}
