//! One side of a comparison: files on disk, or those of a commit.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use semaprax_protocol::Source;

use super::git::Commit;
use crate::check::discover::{self, Listing, MANIFEST, is_program};
use crate::options;

pub const NOTHING_ID: &str = "semaprax.diff.nothing";

/// A program that only one version has is held against this one, which promises nothing.
const NOTHING: &str =
    "module nothing; @id(\"semaprax.diff.nothing\") fn semaprax_diff_nothing() -> i64 { 0 }";

pub struct Version {
    /// As the user spelled it; in a commit, from the top of the repository.
    root: PathBuf,
    pub is_folder: bool,
    commit: Option<Commit>,
}

pub fn is_stand_in(source: &Source) -> bool {
    source.text.as_deref() == Some(NOTHING)
}

impl Version {
    pub fn on_disk(path: &Path) -> anyhow::Result<Self> {
        let found = path
            .metadata()
            .with_context(|| format!("cannot read `{}`", path.display()))?;
        Ok(Self {
            root: path.to_owned(),
            is_folder: found.is_dir(),
            commit: None,
        })
    }

    /// Either may lack `path`.
    pub fn in_git_and_on_disk(reference: &str, path: &Path) -> anyhow::Result<(Self, Self)> {
        let (commit, inside) = Commit::read(reference, path)?;
        let root = commit.origin_of(&inside);
        ensure!(
            path.exists() || commit.under(&root).next().is_some(),
            "no source found: neither version has `{}`",
            path.display()
        );
        let is_folder = path.is_dir() || commit.under(&root).any(|file| *file != root);
        let candidate = Self {
            root: path.to_owned(),
            is_folder,
            commit: None,
        };
        Ok((
            Self {
                root,
                is_folder,
                commit: Some(commit),
            },
            candidate,
        ))
    }

    /// Its manifests and source files, from its root.
    pub fn programs(&self) -> anyhow::Result<Listing> {
        let Listing { visible, concealed } = match &self.commit {
            Some(commit) => {
                let programs = commit.under(&self.root).filter(|path| is_program(path));
                let (concealed, visible) = programs
                    .cloned()
                    .partition(|path| commit.conceals(&self.root, path));
                Listing { visible, concealed }
            }
            None if !self.root.exists() => Listing::default(),
            None => Listing::of(&self.root)?,
        };
        let root = plain(&self.root);
        let [visible, concealed] = [visible, concealed].map(|paths| {
            let inside = |path: &PathBuf| Some(plain(path).strip_prefix(&root).ok()?.to_owned());
            paths.iter().filter_map(inside).collect()
        });
        Ok(Listing { visible, concealed })
    }

    /// Where the work tree has the file that this version has at `path`.
    pub fn renamed(&self, path: &Path) -> PathBuf {
        let moved = self
            .commit
            .as_ref()
            .and_then(|commit| commit.renames.get(&self.root.join(path)));
        moved
            .and_then(|moved| moved.strip_prefix(&self.root).ok())
            .unwrap_or(path)
            .to_owned()
    }

    /// The program at `path` from the root, or a stand-in if there is none or it does not count.
    pub fn source(&self, path: &Path, counts: bool) -> anyhow::Result<Source> {
        let mut path = self.spell(path);
        let exists = counts
            && (self.commit.as_ref()).map_or_else(|| path.exists(), |commit| commit.has(&path));
        if !exists && path.ends_with(MANIFEST) {
            path.set_file_name("nothing.spx");
        }
        let mut source = options::source(&path)?;
        if let Some(commit) = &self.commit {
            commit.lend_files(&path, &mut source)?;
        }
        Ok(if exists {
            source
        } else {
            source.with_text(NOTHING)
        })
    }

    pub fn identity(&self, path: &Path) -> PathBuf {
        self.identity_of_spelled(self.spell(path))
    }

    /// The same for every spelling of one file.
    pub fn identity_of_spelled(&self, path: impl AsRef<Path>) -> PathBuf {
        if self.commit.is_some() {
            plain(path.as_ref())
        } else {
            discover::identity(path.as_ref())
        }
    }

    fn spell(&self, path: &Path) -> PathBuf {
        if path.as_os_str().is_empty() {
            self.root.clone()
        } else {
            plain(&self.root.join(path))
        }
    }
}

/// Without a leading `./`.
fn plain(path: &Path) -> PathBuf {
    path.strip_prefix(".").unwrap_or(path).to_owned()
}
