//! The one place that reads files.

use std::collections::HashMap;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags};
use semaprax_protocol::{Error, FileRead, FileRole, LineIndex, Location, Source};
use sha2::{Digest, Sha256};

use crate::codes;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_PATH_BYTES: usize = 4096;

/// A file's content at the moment at which one request read it.
#[derive(Clone, Debug)]
pub struct File {
    /// Spelled as the request would spell it.
    pub path: String,
    /// Absolute.
    pub place: PathBuf,
    pub text: Arc<str>,
    pub(crate) digest: [u8; 32],
}

impl File {
    pub(crate) fn as_read(&self, role: FileRole) -> FileRead {
        FileRead {
            path: self.path.clone(),
            role,
            sha256: format!("sha256:{}", hex::encode(self.digest)),
        }
    }

    pub(crate) fn location(&self, bytes: Range<usize>) -> Location {
        LineIndex::new(&self.text).location(&self.path, bytes)
    }
}

/// What the daemon may read. Every path here is free of symbolic links.
#[derive(Debug)]
pub struct Access {
    root: Option<PathBuf>,
    pub std_dir: Option<PathBuf>,
    /// Files and folders that no request may read, since a diagnostic could quote them.
    pub secrets: Vec<PathBuf>,
}

impl Access {
    pub fn new(root: Option<&Path>, std_dir: Option<&Path>) -> Result<Self, Error> {
        let real = |root: &Path| {
            let named = format!("the root {}", root.display());
            root.canonicalize()
                .map_err(|error| unreadable(&named, &error))
        };
        Ok(Self {
            root: root.map(real).transpose()?,
            std_dir: std_dir.map(|dir| resolve(&std::path::absolute(dir).unwrap_or_default())),
            secrets: Vec::new(),
        })
    }

    fn is_restricted(&self) -> bool {
        self.root.is_some() || !self.secrets.is_empty()
    }

    fn is_inside(&self, real: &Path) -> bool {
        let under = |folder: &PathBuf| real.starts_with(folder);
        self.root.as_ref().is_none_or(under) || self.std_dir.as_ref().is_some_and(under)
    }

    fn admit(&self, real: &Path, shown: &str) -> Result<(), Error> {
        let why = if !self.is_inside(real) {
            "is outside the folder that the daemon was given with --root"
        } else if self.secrets.iter().any(|secret| real.starts_with(secret)) {
            "belongs to the daemon's signing set-up"
        } else {
            return Ok(());
        };
        Err(Error::new(codes::FORBIDDEN, format!("{shown} {why}")))
    }
}

/// The file system as one request sees it: its unsaved buffers first, then the disk.
pub struct Files<'a> {
    pub access: &'a Access,
    spelled: &'a str,
    /// What the request's `path` names.
    pub subject: PathBuf,
    pub subject_is_folder: bool,
    unsaved: HashMap<PathBuf, &'a str>,
}

impl<'a> Files<'a> {
    pub fn new(access: &'a Access, source: &'a Source) -> Result<Self, Error> {
        let absolute = |path: &str| absolute(source, path);
        let named = absolute(&source.path)?;
        let subject_is_folder = source.text.is_none() && named.is_dir();
        let subject = if subject_is_folder {
            resolve(&named)
        } else {
            place(&named)
        };
        if subject_is_folder {
            access.admit(&subject, &source.path)?;
        }
        let mut unsaved = HashMap::new();
        for (path, text) in &source.overlay {
            unsaved.insert(place(&absolute(path)?), text.as_str());
        }
        unsaved.extend(source.text.as_deref().map(|text| (subject.clone(), text)));
        Ok(Self {
            access,
            spelled: &source.path,
            subject,
            subject_is_folder,
            unsaved,
        })
    }

    pub fn require(&self, path: &Path) -> Result<File, Error> {
        self.read(path)?.ok_or_else(|| self.absent(path))
    }

    /// What is on disk, which need not be text.
    pub fn subject_bytes(&self) -> Result<Vec<u8>, Error> {
        self.read_disk(&self.subject)?
            .ok_or_else(|| self.absent(&self.subject))
    }

    /// `None` if there is no such file. `path` is absolute.
    pub fn read(&self, path: &Path) -> Result<Option<File>, Error> {
        let text: Arc<str> = match self.unsaved(path) {
            Some(text) if text.len() as u64 > MAX_FILE_BYTES => {
                return Err(too_large(&self.spell(path)));
            }
            Some(text) => text.into(),
            None => match self.read_disk(path)? {
                Some(bytes) => self.decode(path, &bytes)?.into(),
                None => return Ok(None),
            },
        };
        Ok(Some(File {
            path: self.spell(path),
            place: path.to_owned(),
            digest: Sha256::digest(text.as_bytes()).into(),
            text,
        }))
    }

    /// The files called `name` in `folder` and in those above it, nearest first. The search stops
    /// at the top of a repository, and short of a folder such as `/tmp` that anyone can write to.
    pub fn above<'s>(
        &'s self,
        folder: &'s Path,
        name: &'s str,
    ) -> impl Iterator<Item = Result<File, Error>> + 's {
        let candidates = folder
            .ancestors()
            .take_while(|above| self.access.is_inside(above));
        candidates.filter_map(move |above| {
            let found = self.read(&above.join(name)).transpose()?;
            let mut between = folder.ancestors().take_while(|below| *below != above);
            let is_foreign = above != folder
                && (is_public(above) || between.any(|below| self.exists(&below.join(".git"))));
            (!is_foreign).then_some(found)
        })
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.unsaved(path).is_some() || (self.access.is_inside(path) && path.exists())
    }

    /// How the request would have spelled `path`.
    pub fn spell(&self, path: &Path) -> String {
        if path == self.subject {
            return self.spelled.to_owned();
        }
        let (mut spelled, mut real) = (PathBuf::from(self.spelled), self.subject.as_path());
        let rest = loop {
            match (path.strip_prefix(real), real.parent()) {
                (Ok(rest), _) => break rest,
                // Nothing in common but `/`.
                (_, Some(parent)) if parent.parent().is_some() => {
                    if spelled.file_name() == real.file_name() {
                        spelled.pop();
                    } else {
                        spelled.push("..");
                    }
                    real = parent;
                }
                _ => return path.display().to_string(),
            }
        };
        let joined = spelled.join(rest);
        let parts = joined
            .components()
            .filter(|part| *part != Component::CurDir);
        match parts.collect::<PathBuf>().display().to_string() {
            here if here.is_empty() => ".".to_owned(),
            spelled => spelled,
        }
    }

    fn absent(&self, path: &Path) -> Error {
        let message = format!("cannot read {}: there is no such file", self.spell(path));
        Error::new(codes::UNREADABLE, message)
    }

    fn unsaved(&self, path: &Path) -> Option<&'a str> {
        let could_match = self
            .unsaved
            .keys()
            .any(|known| known.file_name() == path.file_name());
        could_match.then(|| self.unsaved.get(&place(path)).copied())?
    }

    fn read_disk(&self, path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let failed = |error: io::Error| unreadable(&self.spell(path), &error);
        let regular = |metadata: std::fs::Metadata| match metadata.len() {
            _ if !metadata.is_file() => {
                let message = format!("{} is not a regular file", self.spell(path));
                Err(Error::new(codes::NOT_A_FILE, message))
            }
            size if size > MAX_FILE_BYTES => Err(too_large(&self.spell(path))),
            size => Ok(size as usize),
        };
        // Before anything else, so that the answer does not tell what exists out there.
        if self.access.is_restricted() {
            self.access.admit(&resolve(path), &self.spell(path))?;
        }
        // Merely opening a device can have effects.
        match path.metadata() {
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return Ok(None);
            }
            metadata => regular(metadata.map_err(failed)?)?,
        };
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let opened = rustix::fs::open(path, flags, Mode::empty());
        let file = std::fs::File::from(opened.map_err(|error| failed(error.into()))?);
        // The name may have been pointed elsewhere since, so what was opened is checked again.
        let size = regular(file.metadata().map_err(failed)?)?;
        if self.access.is_restricted()
            && let Ok(real) = std::fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd()))
        {
            self.access.admit(&real, &self.spell(path))?;
        }
        let mut bytes = Vec::with_capacity(size + 1);
        file.take(MAX_FILE_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(failed)?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(too_large(&self.spell(path)));
        }
        Ok(Some(bytes))
    }

    fn decode<'b>(&self, path: &Path, bytes: &'b [u8]) -> Result<&'b str, Error> {
        // UTF-16 with no byte-order mark is often valid UTF-8, with a zero in its first character.
        let fault = match (
            str::from_utf8(bytes),
            bytes.iter().take(2).position(|&byte| byte == 0),
        ) {
            (Ok(text), None) => return self.with_line_feeds(path, text),
            (Ok(_), Some(zero)) => zero,
            (Err(error), _) => error.valid_up_to(),
        };
        let valid = String::from_utf8_lossy(&bytes[..fault]);
        let location = LineIndex::new(&valid).location(&self.spell(path), valid.len()..valid.len());
        let message = format!(
            "the file is not UTF-8 (byte 0x{:02x}); it may be saved as UTF-16 or in a legacy encoding",
            bytes[fault]
        );
        Err(codes::broken(
            codes::NOT_UTF8,
            location,
            message,
            "save it as UTF-8",
        ))
    }

    /// Only a line feed ends a comment, so without any the first one would hide the rest of the file.
    fn with_line_feeds<'t>(&self, path: &Path, text: &'t str) -> Result<&'t str, Error> {
        match text.find('\r').filter(|_| !text.contains('\n')) {
            None => Ok(text),
            Some(end) => Err(codes::broken(
                codes::NOT_UTF8,
                LineIndex::new(text).location(&self.spell(path), end..end),
                "the file's lines end in a carriage return alone",
                "save it with LF or CRLF line endings",
            )),
        }
    }
}

/// `path` as the request means it.
pub fn absolute(source: &Source, path: &str) -> Result<PathBuf, Error> {
    let joined = Path::new(source.cwd.as_deref().unwrap_or_default()).join(path);
    if path.is_empty() || joined.as_os_str().len() > MAX_PATH_BYTES {
        let message = format!("a path must have from 1 to {MAX_PATH_BYTES} bytes");
        return Err(Error::new(codes::UNREADABLE, message));
    }
    std::path::absolute(joined).map_err(|error| unreadable(path, &error))
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// One name for a file however its folder is reached. The file may be a link, and need not exist.
pub fn place(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) => resolve(folder).join(name),
        _ => resolve(path),
    }
}

/// Follows every symbolic link of the part of `path` that exists.
fn resolve(path: &Path) -> PathBuf {
    let existing = path
        .ancestors()
        .find_map(|above| Some((above.canonicalize().ok()?, above)));
    let Some((mut real, above)) = existing else {
        return path.to_owned();
    };
    for part in path.components().skip(above.components().count()) {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    real
}

fn is_public(folder: &Path) -> bool {
    const STICKY_AND_WRITABLE_BY_ALL: u32 = 0o1002;
    let mode = folder.metadata().map_or(0, |metadata| metadata.mode());
    mode & STICKY_AND_WRITABLE_BY_ALL == STICKY_AND_WRITABLE_BY_ALL
}

fn unreadable(shown: &str, error: &io::Error) -> Error {
    Error::new(codes::UNREADABLE, format!("cannot read {shown}: {error}"))
}

fn too_large(shown: &str) -> Error {
    Error::new(
        codes::TOO_LARGE,
        format!("{shown} is larger than the limit of 16 MiB"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_files_are_spelled_as_the_request_would() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("shop/src")).unwrap();
        let access = Access::new(None, None).unwrap();
        let spell = |cwd: &str, path: &str| {
            let source = Source::new(path).with_cwd(top.join(cwd).display().to_string());
            Files::new(&access, &source)
                .unwrap()
                .spell(&top.join("shop/lib/b.spx"))
        };
        assert_eq!(spell("", "shop/src/a.spx"), "shop/lib/b.spx");
        assert_eq!(spell("", "shop/"), "shop/lib/b.spx");
        assert_eq!(spell("shop", "."), "lib/b.spx");
        assert_eq!(spell("shop/src", "a.spx"), "../lib/b.spx");
        assert_eq!(spell("shop/src", "./a.spx"), "../lib/b.spx");
        assert_eq!(spell("shop/src", ".."), "../lib/b.spx");
    }
}
