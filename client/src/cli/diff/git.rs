//! Reads a commit without touching the work tree or the index.
//!
//! Its files go to the daemon as the unsaved content of a folder that does not exist. So nothing is
//! written, and a daemon that is confined with `--root`, or runs as another user, can compare them.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::io::{BufRead, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use semaprax_protocol::Source;

use crate::check::discover::{MANIFEST, is_program};
use crate::options;

const CONFIGURATION: &str = "assurance.toml";
const IGNORED: &str = ".gitignore";
const BASELINE: &str = "assurance-baseline.json";

/// Every path here is from the top of the repository.
pub struct Commit {
    /// Stands for the top of the repository as it then was.
    folder: PathBuf,
    files: BTreeMap<PathBuf, String>,
    /// The rules of each folder that has a `.gitignore`.
    ignored: HashMap<PathBuf, Gitignore>,
    /// Where the work tree has each file that has moved since.
    pub renames: HashMap<PathBuf, PathBuf>,
}

impl Commit {
    /// The commit of the repository that holds `path`, and where `path` is in it.
    pub fn read(reference: &str, path: &Path) -> anyhow::Result<(Self, PathBuf)> {
        let absolute = std::path::absolute(path)?;
        let folder = absolute
            .ancestors()
            .find(|above| above.is_dir())
            .unwrap_or(&absolute);
        let top =
            git(folder, &["rev-parse", "--show-toplevel"], Stdio::null()).with_context(|| {
                format!("--base-ref needs a git repository at `{}`", path.display())
            })?;
        let top = to_path(top.strip_suffix(b"\n").unwrap_or(&top));
        let inside = folder
            .canonicalize()?
            .strip_prefix(&top)?
            .iter()
            .chain(absolute.strip_prefix(folder)?)
            .collect();

        let wanted = format!("{reference}^{{commit}}");
        let Ok(id) = git(
            &top,
            &["rev-parse", "--verify", "--end-of-options", &wanted],
            Stdio::null(),
        ) else {
            bail!("git knows no commit `{reference}`; in a shallow clone, fetch it first");
        };
        let id = String::from_utf8(id)?.trim().to_owned();
        let listing = git(
            &top,
            &["ls-tree", "-r", "-z", "--name-only", &id],
            Stdio::null(),
        )?;
        let paths: Vec<_> = split(&listing).filter(|path| matters(path)).collect();
        let moves = git(
            &top,
            &[
                "diff-index",
                "-M",
                "-z",
                "--name-status",
                "--diff-filter=R",
                &id,
                "--",
            ],
            Stdio::null(),
        )?;
        let moves: Vec<_> = split(&moves).collect();
        let mut files = contents(&top, &id, paths)?;
        let lists = files.extract_if(.., |path, _| path.ends_with(IGNORED));
        let ignored = lists.filter_map(|(path, text)| {
            let mut rules = GitignoreBuilder::new(path.parent()?);
            // Git passes over a line that it cannot read.
            text.lines()
                .for_each(|line| drop(rules.add_line(None, line)));
            Some((path.parent()?.to_owned(), rules.build().ok()?))
        });
        let commit = Self {
            ignored: ignored.collect(),
            folder: top.join(format!(".semaprax-base-{id}")),
            files,
            renames: moves
                .chunks_exact(3)
                .map(|entry| (entry[1].clone(), entry[2].clone()))
                .collect(),
        };
        Ok((commit, inside))
    }

    pub fn has(&self, path: &Path) -> bool {
        self.files.contains_key(path)
    }

    pub fn under<'a>(&'a self, root: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.files
            .range(root.to_owned()..)
            .map(|(path, _)| path)
            .take_while(move |path| path.starts_with(root))
    }

    /// Whether a search from `root` would pass over `path`, if git did not track it.
    pub fn conceals(&self, root: &Path, path: &Path) -> bool {
        let mut steps = path.ancestors().take_while(|step| *step != root);
        steps.any(|step| {
            let rules = step
                .ancestors()
                .skip(1)
                .filter_map(|above| self.ignored.get(above));
            let mut matches = rules.map(|rules| rules.matched(step, step != path));
            match matches.find(|found| !found.is_none()) {
                Some(found) => found.is_ignore(),
                None => step
                    .file_name()
                    .is_some_and(|name| name.as_bytes().starts_with(b".")),
            }
        })
    }

    /// Where the commit has the file that the work tree has at `path`.
    pub fn origin_of(&self, path: &Path) -> PathBuf {
        self.renames
            .iter()
            .find(|(_, new)| *new == path)
            .map_or(path, |(old, _)| old)
            .to_owned()
    }

    /// Adds to `source` all that the daemon may read for the program at `path`.
    pub fn lend_files(&self, path: &Path, source: &mut Source) -> anyhow::Result<()> {
        let projects = || {
            path.ancestors()
                .filter_map(|above| Some((above, self.files.get(&above.join(MANIFEST))?)))
        };
        let scope = match projects().last() {
            Some(_) if projects().any(|(_, manifest)| manifest.contains("..")) => Path::new(""),
            Some((outermost, _)) => outermost,
            None => path,
        };
        let beside = path
            .ancestors()
            .map(|above| above.join(CONFIGURATION))
            .chain([path.with_extension(BASELINE)]);
        for path in self.under(scope).cloned().chain(beside) {
            if let Some(text) = self.files.get(&path) {
                source.overlay.insert(options::utf8(&path)?, text.clone());
            }
        }
        // The search for a configuration must stop here, short of the work tree's.
        source.overlay.insert(".git".to_owned(), String::new());
        source.cwd = Some(options::utf8(&self.folder)?);
        Ok(())
    }
}

fn matters(path: &Path) -> bool {
    let name = path.as_os_str().as_bytes();
    is_program(path)
        || path.ends_with(CONFIGURATION)
        || path.ends_with(IGNORED)
        || name.ends_with(BASELINE.as_bytes())
}

/// A symbolic link gives the content of its target, or nothing if the commit lacks that.
fn contents(
    top: &Path,
    id: &str,
    paths: Vec<PathBuf>,
) -> anyhow::Result<BTreeMap<PathBuf, String>> {
    let mut requests = tempfile::tempfile()?;
    for path in &paths {
        ensure!(
            !path.as_os_str().as_bytes().contains(&b'\n'),
            "the name {path:?} holds a line break"
        );
        requests.write_all(&[id.as_bytes(), b":", path.as_os_str().as_bytes(), b"\n"].concat())?;
    }
    requests.rewind()?;
    let answers = git(
        top,
        &["cat-file", "--batch", "--follow-symlinks"],
        requests.into(),
    )?;
    let (mut answers, mut files) = (answers.as_slice(), BTreeMap::new());
    for path in paths {
        let mut header = Vec::new();
        answers.read_until(b'\n', &mut header)?;
        let header = String::from_utf8_lossy(&header);
        let size = header
            .split_whitespace()
            .last()
            .and_then(|size| size.parse::<usize>().ok());
        let mut content =
            vec![
                0;
                size.with_context(|| format!("git cannot read `{}` in {id}", path.display()))? + 1
            ];
        answers.read_exact(&mut content)?;
        content.pop();
        if header.contains(" blob ") {
            files.insert(path, String::from_utf8_lossy(&content).into_owned());
        }
    }
    Ok(files)
}

fn git(folder: &Path, args: &[&str], input: Stdio) -> anyhow::Result<Vec<u8>> {
    let output = Command::new("git")
        .current_dir(folder)
        .args(args)
        .stdin(input)
        .output()
        .context("cannot run git")?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

fn split(listing: &[u8]) -> impl Iterator<Item = PathBuf> {
    listing
        .split(|&byte| byte == 0)
        .filter(|name| !name.is_empty())
        .map(to_path)
}

fn to_path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
