//! Finds and reads everything that a request's source depends on.

mod dependencies;
mod manifest;
mod module;

use std::ops::Range;
use std::path::{Path, PathBuf};

use semaprax_protocol::{Error, Source};

pub use dependencies::MissingPackage;
pub use manifest::Manifest;
pub use module::Module;

use self::manifest::MANIFEST_NAME;
use crate::codes;
use crate::files::{self, Access, File, Files, folder_of};
use crate::key::{Key, KeyBuilder};

/// A loose file, or a project with its dependencies.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The project's own come first. A `ModuleId` indexes this.
    pub modules: Vec<Module>,
    /// The modules that the request is about.
    pub focus: Range<usize>,
    pub project: Option<Project>,
    /// The project's folder, or the loose file's.
    pub folder: PathBuf,
}

#[derive(Clone, Debug)]
pub struct Project {
    pub manifest: Manifest,
    /// How many of the modules are its own.
    pub own_modules: usize,
    pub dependency_manifests: Vec<File>,
    pub missing: Vec<MissingPackage>,
}

impl Inputs {
    pub fn read(files: &Files<'_>) -> Result<Self, Error> {
        if files.subject_is_folder {
            let manifest = files.read(&files.subject.join(MANIFEST_NAME))?.ok_or_else(|| {
                let folder = files.spell(&files.subject);
                let message = format!("{folder} is a folder with no {MANIFEST_NAME}; name a source file or a project's folder");
                Error::new(codes::NOT_A_FILE, message)
            })?;
            Self::of_project(files, Manifest::parse(manifest)?, None)
        } else if files.subject.ends_with(MANIFEST_NAME) {
            Self::of_project(
                files,
                Manifest::parse(files.require(&files.subject)?)?,
                None,
            )
        } else {
            let file = files.require(&files.subject)?;
            match project_listing(files)? {
                Some((manifest, index)) => Self::of_project(files, manifest, Some((index, file))),
                None => Ok(Self::of_loose_file(file)),
            }
        }
    }

    pub fn of_loose_file(file: File) -> Self {
        Self {
            folder: folder_of(&file.place).to_owned(),
            modules: vec![Module {
                file,
                name: None,
                is_law_file: false,
            }],
            focus: 0..1,
            project: None,
        }
    }

    /// `subject` is the listed file that the request named, if it named one.
    fn of_project(
        files: &Files<'_>,
        manifest: Manifest,
        subject: Option<(usize, File)>,
    ) -> Result<Self, Error> {
        let mut modules = Vec::new();
        for (index, listed) in manifest.sources.iter().enumerate() {
            let file = match &subject {
                Some((named, file)) if *named == index => file.clone(),
                _ => manifest.read_source(files, listed)?,
            };
            modules.push(Module {
                file,
                name: Some(listed.get_ref().clone()),
                is_law_file: manifest.law_sources.contains(listed),
            });
        }
        let own_modules = modules.len();
        let resolved = dependencies::resolve(files, &manifest)?;
        modules.extend(resolved.modules);
        Ok(Self {
            modules,
            focus: subject.map_or(0..own_modules, |(index, _)| index..index + 1),
            folder: manifest.folder().to_owned(),
            project: Some(Project {
                manifest,
                own_modules,
                dependency_manifests: resolved.manifests,
                missing: resolved.missing,
            }),
        })
    }

    /// How many of the modules are not those of a dependency.
    pub fn own_modules(&self) -> usize {
        self.project
            .as_ref()
            .map_or(1, |project| project.own_modules)
    }

    /// Whether `place` is the project's folder, or one of the program's own files.
    pub fn is_at(&self, place: &Path) -> bool {
        let own = &self.modules[..self.own_modules()];
        (self.project.is_some() && self.folder == place)
            || own.iter().any(|module| module.file.place == place)
    }

    pub fn missing(&self) -> &[MissingPackage] {
        self.project
            .as_ref()
            .map_or(&[], |project| &project.missing)
    }

    /// Covers all that compiling depends on, and no path.
    pub fn key(&self) -> Key {
        let mut key = KeyBuilder::default();
        key.add(
            self.project
                .as_ref()
                .map_or([0; 32], |project| project.manifest.file.digest),
        );
        key.add(self.modules.len().to_le_bytes());
        for module in &self.modules {
            key.add(module.file.digest);
        }
        for missing in self.missing() {
            key.add(&missing.name);
        }
        key.finish()
    }
}

pub fn root_of(access: &Access, source: &Source) -> Option<String> {
    let files = Files::new(access, source).ok()?;
    let (manifest, _) = project_listing(&files).ok()??;
    Some(files.spell(manifest.folder()))
}

/// The nearest manifest that lists the request's file, and where in its sources.
fn project_listing(files: &Files<'_>) -> Result<Option<(Manifest, usize)>, Error> {
    for found in files.above(folder_of(&files.subject), MANIFEST_NAME) {
        let manifest = Manifest::parse(found?)?;
        let position = manifest.sources.iter().position(|listed| {
            let path = manifest.folder().join(listed.get_ref());
            path.file_name() == files.subject.file_name() && files::place(&path) == files.subject
        });
        if let Some(index) = position {
            return Ok(Some((manifest, index)));
        }
    }
    Ok(None)
}
