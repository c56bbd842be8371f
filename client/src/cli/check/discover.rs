//! Finds projects and source files.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, ensure};

/// Each is listed once, in the order of the arguments and then of their names.
#[derive(Default)]
pub struct Found {
    /// Folders that hold a manifest.
    pub projects: Vec<PathBuf>,
    /// Those of the projects too.
    pub files: Vec<PathBuf>,
}

pub const MANIFEST: &str = "semaprax.toml";

pub fn sources(paths: &[PathBuf]) -> anyhow::Result<Found> {
    let mut found = Found::default();
    for path in paths {
        if path.is_dir() {
            let before = found.projects.len() + found.files.len();
            found.search(path)?;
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

pub fn is_program(path: &Path) -> bool {
    path.ends_with(MANIFEST) || path.extension() == Some("spx".as_ref())
}

/// The manifests and source files below a folder.
#[derive(Default)]
pub struct Listing {
    /// Those that are neither hidden nor ignored.
    pub visible: BTreeSet<PathBuf>,
    /// The others, if git tracks them.
    pub concealed: BTreeSet<PathBuf>,
}

impl Listing {
    pub fn of(folder: &Path) -> anyhow::Result<Self> {
        Self::search(folder).with_context(|| format!("cannot search `{}`", folder.display()))
    }

    fn search(folder: &Path) -> Result<Self, ignore::Error> {
        let is_in_git =
            (folder.canonicalize()?.ancestors()).any(|above| above.join(".git").exists());
        // What is checked depends on the tree alone, and not on one user's own git settings.
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.require_git(is_in_git)
            .ignore(false)
            .git_global(false)
            .git_exclude(false);
        let visible = programs(&walk)?;
        let mut concealed = match is_in_git.then(|| tracked(folder)) {
            None => BTreeSet::new(),
            Some(Some(tracked)) => tracked,
            // Git cannot say what it tracks, so nothing may be skipped.
            Some(None) => programs(
                walk.standard_filters(false)
                    .filter_entry(|entry| entry.file_name() != ".git"),
            )?,
        };
        concealed.retain(|path| !visible.contains(path));
        Ok(Self { visible, concealed })
    }
}

fn programs(walk: &ignore::WalkBuilder) -> Result<BTreeSet<PathBuf>, ignore::Error> {
    let mut found = BTreeSet::new();
    for entry in walk.build() {
        let path = entry?.into_path();
        if is_program(&path) && !path.is_dir() {
            found.insert(path);
        }
    }
    Ok(found)
}

fn tracked(folder: &Path) -> Option<BTreeSet<PathBuf>> {
    let mut git = Command::new("git");
    git.current_dir(folder)
        .args(["ls-files", "-z", "--recurse-submodules"]);
    let listed = git.output().ok().filter(|output| output.status.success())?;
    let names = listed.stdout.split(|&byte| byte == 0);
    let paths = names.map(|name| folder.join(OsStr::from_bytes(name)));
    Some(
        paths
            .filter(|path| is_program(path) && path.is_file())
            .collect(),
    )
}

impl Found {
    fn search(&mut self, folder: &Path) -> anyhow::Result<()> {
        let Listing { visible, concealed } = Listing::of(folder)?;
        for path in visible.union(&concealed) {
            self.add(path.strip_prefix(".").unwrap_or(path));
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
