//! Files that commands write. Each is written whole or not at all, and never over a source.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

pub struct Destination {
    /// As the user spelled it.
    named: PathBuf,
    /// The regular file that it leads to, or will. None for a device or a pipe.
    file: Option<PathBuf>,
    /// Those of the file that is replaced.
    permissions: Option<Permissions>,
}

/// As many as the kernel follows.
const MOST_LINKS: usize = 40;
/// How far into a file its `module` line is looked for.
const HEAD_BYTES: u64 = 1 << 20;

impl Destination {
    /// For a report, a certificate or a module. It refuses whatever a check may read.
    pub fn new(path: &Path) -> anyhow::Result<Self> {
        let destination = Self::of_input(path)?;
        if let Some(kind) =
            kind_of_input(path).or_else(|| kind_of_input(destination.file.as_deref()?))
        {
            bail!(
                "will not write `{}`, which is {kind}; name another file",
                path.display()
            );
        }
        Ok(destination)
    }

    /// For the commands whose job is to change what a check reads.
    pub fn of_input(path: &Path) -> anyhow::Result<Self> {
        let found = path.metadata().ok();
        let is_stream = found.as_ref().is_some_and(|found| !found.is_file());
        let file = follow_links(path).filter(|_| !is_stream);
        let permissions = found.map(|found| found.permissions());
        ensure!(
            !path.is_dir(),
            "cannot write `{}`: it is a folder",
            path.display()
        );
        ensure!(
            is_stream || !permissions.as_ref().is_some_and(Permissions::readonly),
            "cannot write `{}`: it is read-only",
            path.display()
        );
        Ok(Self {
            named: path.to_owned(),
            file,
            permissions,
        })
    }

    /// Removes what an earlier run wrote, so that it cannot pass for the outcome of this one.
    pub fn withdraw(&self) -> anyhow::Result<()> {
        match self.file.as_ref().filter(|file| file.exists()) {
            Some(file) => fs::remove_file(file).with_context(|| self.failure()),
            None => Ok(()),
        }
    }

    pub fn write(&self, bytes: impl AsRef<[u8]>) -> anyhow::Result<()> {
        let written = match &self.file {
            Some(file) => self.replace(file, bytes.as_ref()),
            None => (File::options().append(true).open(&self.named))
                .and_then(|mut stream| stream.write_all(bytes.as_ref())),
        };
        written.with_context(|| self.failure())
    }

    fn replace(&self, file: &Path, bytes: &[u8]) -> std::io::Result<()> {
        let mut draft = tempfile::Builder::new()
            .prefix(".semaprax-")
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(file.parent().unwrap_or(file))?;
        if let Some(permissions) = &self.permissions {
            draft.as_file().set_permissions(permissions.clone())?;
        }
        draft.as_file_mut().write_all(bytes)?;
        draft.as_file().sync_data()?;
        draft.persist(file)?;
        Ok(())
    }

    fn failure(&self) -> String {
        format!("cannot write `{}`", self.named.display())
    }
}

/// The last link may dangle. None if the path names an open descriptor, as `/dev/stdout` does.
fn follow_links(path: &Path) -> Option<PathBuf> {
    let mut path = std::path::absolute(path).ok()?;
    for _ in 0..MOST_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        match path.read_link() {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => return Some(path),
        }
    }
    None
}

fn kind_of_input(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    if name.ends_with(".spx") || declares_module(path) {
        Some("a source file")
    } else if name.ends_with(".toml") {
        Some("a manifest or a configuration")
    } else {
        name.ends_with("assurance-baseline.json")
            .then_some("a baseline")
    }
}

/// A project may list a source under any name.
fn declares_module(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else {
        return false;
    };
    let lines = BufReader::new(file.take(HEAD_BYTES)).lines();
    let mut first_words = lines.map_while(Result::ok).filter_map(|line| {
        let word = line
            .trim_start_matches('\u{feff}')
            .split_whitespace()
            .next()?;
        (!word.starts_with("//")).then(|| word == "module")
    });
    first_words.next() == Some(true)
}
