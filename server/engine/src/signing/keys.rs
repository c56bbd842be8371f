//! Signing keys on disk. No error here repeats what a file holds.
//!
//! A Lamport folder has `DIGITS.key` for each unspent key and `DIGITS.spent` for each spent one,
//! where `sha256:DIGITS` is the key's fingerprint, and a registry of them all.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use semaprax_evidence::attestation::{HmacKey, LamportKey, Unsigned};
use semaprax_protocol::Error;

use crate::codes;

const REGISTRY: &str = "registry.txt";
const SECRET_BYTES: usize = 32;
const LEAST_HMAC_BYTES: usize = 16;
const MAX_KEY_FILE_BYTES: u64 = 4096;

/// Writes a new shared key. An existing file is never replaced.
pub fn generate_hmac_key(file: &Path) -> Result<(), Error> {
    write_secret(file, &hex::encode(random::<SECRET_BYTES>()?))?;
    sync(file.with_file_name("."))
}

/// Adds one-time keys to a folder, and gives the path of its registry.
pub fn generate_lamport_keys(folder: &Path, count: usize) -> Result<PathBuf, Error> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)
        .map_err(failed("create", folder))?;
    open_private(folder)?;
    let seeds: Vec<_> = (0..count)
        .map(|_| random::<SECRET_BYTES>().map(hex::encode))
        .collect::<Result<_, _>>()?;
    let fingerprints: Vec<_> = seeds
        .iter()
        .map(|seed| LamportKey::from_seed(seed).fingerprint())
        .collect();

    // First, so that no key can sign without being listed.
    let registry = folder.join(REGISTRY);
    let lines: String = fingerprints
        .iter()
        .flat_map(|fingerprint| [fingerprint, "\n"])
        .collect();
    let listed = OpenOptions::new().create(true).append(true).open(&registry);
    listed
        .and_then(|mut file| {
            file.write_all(lines.as_bytes())
                .and_then(|()| file.sync_all())
        })
        .map_err(failed("write", &registry))?;

    for (seed, fingerprint) in seeds.iter().zip(&fingerprints) {
        // A running daemon must not see half a key.
        let file = key_file(folder, fingerprint);
        let unfinished = file.with_extension("new");
        write_secret(&unfinished, seed)?;
        fs::rename(&unfinished, &file).map_err(failed("write", &file))?;
    }
    sync(folder).map(|()| registry)
}

pub enum Key {
    Hmac(Box<HmacKey>),
    Lamport(PathBuf),
}

impl Key {
    pub fn hmac(file: &Path) -> Result<Self, Error> {
        let secret = hex::decode(read_secret(file)?)
            .ok()
            .filter(|secret| secret.len() >= LEAST_HMAC_BYTES);
        let key = secret.and_then(|secret| HmacKey::new(&secret)).ok_or_else(|| {
            let message = format!("{} does not hold a key of at least {LEAST_HMAC_BYTES} bytes in hex; `keygen hmac` makes one", file.display());
            Error::new(codes::NO_KEY, message)
        })?;
        Ok(Self::Hmac(Box::new(key)))
    }

    pub fn lamport(folder: &Path) -> Result<Self, Error> {
        open_private(folder)?;
        fs::read_dir(folder).map_err(failed("list", folder))?;
        Ok(Self::Lamport(folder.to_owned()))
    }

    /// Spares the caller a whole gate that could not be signed.
    pub fn ensure_usable(&self) -> Result<(), Error> {
        match self {
            Self::Hmac(_) => Ok(()),
            Self::Lamport(folder) => unspent(folder)?
                .next()
                .map(drop)
                .ok_or_else(|| all_spent(folder)),
        }
    }

    pub fn sign(&self, key_id: &str, unsigned: Unsigned) -> Result<String, Error> {
        match self {
            Self::Hmac(key) => Ok(unsigned.sign_hmac(key_id, key)),
            Self::Lamport(folder) => Ok(unsigned.sign_lamport(key_id, spend(folder)?)),
        }
    }
}

/// Of all who try for one key, in any process, only one can create its marker. That is on disk before
/// the key is handed out, so neither a crash nor a key file put back from a copy lets it sign again.
fn spend(folder: &Path) -> Result<LamportKey, Error> {
    for file in unspent(folder)? {
        let marker = file.with_extension("spent");
        let claimed = match File::create_new(&marker) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            created => created.and_then(|marker| marker.sync_all()),
        };
        claimed.map_err(failed("write", &marker))?;
        let key = LamportKey::from_seed(&read_secret(&file)?);
        // Under a second name, one key would have a second marker.
        if key_file(folder, &key.fingerprint()) != file {
            let message = format!(
                "{} is not the key that its name stands for, and was set aside",
                file.display()
            );
            return Err(Error::new(codes::NO_KEY, message));
        }
        fs::remove_file(&file).map_err(failed("remove", &file))?;
        return sync(folder).map(|()| key);
    }
    Err(all_spent(folder))
}

fn unspent(folder: &Path) -> Result<impl Iterator<Item = PathBuf>, Error> {
    open_private(folder)?;
    let files = fs::read_dir(folder)
        .map_err(failed("list", folder))?
        .flatten()
        .map(|entry| entry.path());
    Ok(files.filter(|file| {
        file.extension() == Some("key".as_ref()) && !file.with_extension("spent").exists()
    }))
}

fn key_file(folder: &Path, fingerprint: &str) -> PathBuf {
    folder
        .join(fingerprint.trim_start_matches("sha256:"))
        .with_extension("key")
}

fn all_spent(folder: &Path) -> Error {
    let message = format!(
        "every key in {} is spent; `keygen lamport` adds more",
        folder.display()
    );
    Error::new(codes::NO_KEY, message)
}

fn open_private(path: &Path) -> Result<File, Error> {
    let file = File::open(path).map_err(failed("open", path))?;
    if file.metadata().map_err(failed("open", path))?.mode() & 0o077 != 0 {
        let message = format!(
            "{} is open to other users; run `chmod go-rwx` on it",
            path.display()
        );
        return Err(Error::new(codes::NO_KEY, message));
    }
    Ok(file)
}

fn read_secret(path: &Path) -> Result<String, Error> {
    let mut bytes = Vec::new();
    if open_private(path)?
        .take(MAX_KEY_FILE_BYTES)
        .read_to_end(&mut bytes)
        .map_err(failed("read", path))? as u64
        == MAX_KEY_FILE_BYTES
    {
        return Err(Error::new(
            codes::NO_KEY,
            format!("{} is too large to be a key", path.display()),
        ));
    }
    Ok(String::from_utf8_lossy(&bytes)
        .trim_start_matches('\u{feff}')
        .trim()
        .to_owned())
}

fn write_secret(path: &Path, secret: &str) -> Result<(), Error> {
    let created = OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(0o600)
        .open(path);
    created
        .and_then(|mut file| writeln!(file, "{secret}").and_then(|()| file.sync_all()))
        .map_err(failed("create", path))
}

fn sync(folder: impl AsRef<Path>) -> Result<(), Error> {
    let folder = folder.as_ref();
    File::open(folder)
        .and_then(|opened| opened.sync_all())
        .map_err(failed("write", folder))
}

pub fn random<const BYTES: usize>() -> Result<[u8; BYTES], Error> {
    let mut bytes = [0; BYTES];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::internal(format!("the system gave no random bytes: {error}")))?;
    Ok(bytes)
}

fn failed(verb: &str, path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| {
        Error::new(
            codes::NO_KEY,
            format!("cannot {verb} {}: {error}", path.display()),
        )
    }
}
