//! Installs the pinned Z3 from its makers' wheel.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::locate::{Identity, Z3};

const REQUIREMENTS: &str = include_str!("z3-requirements.txt");
const PINNED_VERSION: &str = "Z3 version 4.16.0 ";

#[derive(Debug)]
pub struct Provisioned {
    pub solver: Identity,
    /// False if a working copy was there already.
    pub downloaded: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no folder to install into: set HOME or XDG_DATA_HOME")]
    NoDataDir,
    #[error("cannot write to `{}`: {source}", .folder.display())]
    Write { folder: PathBuf, source: io::Error },
    #[error("cannot run `python3`, whose pip downloads Z3: {0}")]
    NoPython(io::Error),
    #[error("pip could not install the pinned Z3:\n{0}")]
    Pip(String),
    #[error("the downloaded Z3 does not run on this machine: `z3 --version` gave `{0}`")]
    DoesNotRun(String),
}

/// The executable appears whole or not at all, so this may be interrupted or run twice at once.
pub fn install_z3() -> Result<Provisioned, Error> {
    let destination = Z3.installed_path().ok_or(Error::NoDataDir)?;
    let present = Z3.identify(destination.clone());
    if present.version.starts_with(PINNED_VERSION) {
        return Ok(Provisioned {
            solver: present,
            downloaded: false,
        });
    }

    let folder = destination.parent().ok_or(Error::NoDataDir)?;
    let unwritable = |source| Error::Write {
        folder: folder.to_owned(),
        source,
    };
    fs::create_dir_all(folder).map_err(unwritable)?;
    let staging = tempfile::tempdir_in(folder).map_err(unwritable)?;
    fs::write(staging.path().join("requirements.txt"), REQUIREMENTS).map_err(unwritable)?;
    run_pip(staging.path())?;

    let staged = Z3.identify(staging.path().join("wheel/bin/z3"));
    if !staged.version.starts_with(PINNED_VERSION) {
        return Err(Error::DoesNotRun(staged.version));
    }
    File::open(&staged.path)
        .and_then(|file| file.sync_all())
        .map_err(unwritable)?;
    fs::rename(&staged.path, &destination).map_err(unwritable)?;
    Ok(Provisioned {
        solver: Identity {
            path: destination,
            ..staged
        },
        downloaded: true,
    })
}

fn run_pip(staging: &Path) -> Result<(), Error> {
    // `-m` puts the working folder on Python's import path, so it must not be the user's project.
    let output = Command::new("python3")
        .current_dir(staging)
        .args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-input",
            "--no-compile",
            "--no-user",
        ])
        .args([
            "--disable-pip-version-check",
            "--only-binary",
            ":all:",
            "--no-deps",
        ])
        .args([
            "--require-hashes",
            "--requirement",
            "requirements.txt",
            "--target",
            "wheel",
        ])
        .stdin(Stdio::null())
        .output()
        .map_err(Error::NoPython)?;
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::Pip(
            String::from_utf8_lossy(&output.stderr)
                .trim_end()
                .to_owned(),
        ))
    }
}
