//! Finds projects and source files.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

/// Each is listed once, in the order of the arguments and then of their names.
#[derive(Default)]
pub struct Found {
    /// Folders that hold a manifest.
    pub projects: Vec<PathBuf>,
    /// Those of the projects too.
    pub files: Vec<PathBuf>,
}

const MANIFEST: &str = "semaprax.toml";

pub fn sources(paths: &[PathBuf]) -> anyhow::Result<Found> {
    let mut found = Found::default();
    for path in paths {
        if path.is_dir() {
            let before = found.projects.len() + found.files.len();
            found
                .search(path)
                .with_context(|| format!("cannot search `{}`", path.display()))?;
            ensure!(
                found.projects.len() + found.files.len() > before,
                "no source found: `{}` holds no .spx file or {MANIFEST} that is not ignored",
                path.display()
            );
        } else {
            // The daemon says what is wrong with a path that is missing or no file.
            found.add(path);
        }
    }
    for list in [&mut found.projects, &mut found.files] {
        let mut seen = HashSet::new();
        list.retain(|path| seen.insert(identity(path)));
    }
    Ok(found)
}

/// The same for every spelling of one file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Found {
    pub fn search(&mut self, folder: &Path) -> Result<(), ignore::Error> {
        // What is checked depends on the tree alone, and not on one user's own git settings.
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.require_git(
            folder
                .canonicalize()?
                .ancestors()
                .any(|above| above.join(".git").exists()),
        );
        walk.ignore(false).git_global(false).git_exclude(false);
        for entry in walk.sort_by_file_name(Ord::cmp).build() {
            let path = entry?.into_path();
            if (path.ends_with(MANIFEST) || path.extension() == Some("spx".as_ref()))
                && !path.is_dir()
            {
                self.add(path.strip_prefix(".").unwrap_or(&path));
            }
        }
        Ok(())
    }

    fn add(&mut self, file: &Path) {
        match file
            .parent()
            .filter(|_| file.ends_with(MANIFEST) && file.exists())
        {
            Some(folder) if folder.as_os_str().is_empty() => self.projects.push(".".into()),
            Some(folder) => self.projects.push(folder.to_owned()),
            None => self.files.push(file.to_owned()),
        }
    }
}
