//! Installs the pinned Z3 from its makers' wheel.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::locate::{Identity, Z3};

struct Release {
    /// How `z3 --version` starts.
    version: &'static str,
    requirements: &'static str,
}

const PINNED: Release = Release {
    version: "Z3 version 4.16.0 ",
    requirements: include_str!("z3-requirements.txt"),
};

/// For where no wheel of [`PINNED`] fits.
const OLDER: Option<Release> = if cfg!(all(target_os = "linux", target_arch = "aarch64")) {
    Some(Release {
        version: "Z3 version 4.15.4 ",
        requirements: include_str!("z3-older-requirements.txt"),
    })
} else {
    None
};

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
    #[error(
        "pip found no pinned Z3 for this machine. Either it cannot reach its index, or no wheel fits this \
         system; then install Z3 4.16 another way, and set SEMAPRAX_SMT_Z3_PATH to its absolute path.\n{0}"
    )]
    NoWheel(String),
    #[error("the downloaded Z3 does not run on this machine: `z3 --version` gave `{0}`")]
    DoesNotRun(String),
}

/// The executable appears whole or not at all, so this may be interrupted or run twice at once.
pub fn install_z3() -> Result<Provisioned, Error> {
    let destination = Z3.installed_path().ok_or(Error::NoDataDir)?;
    let present = Z3.identify(destination.clone());
    let is_pinned = |found: &Identity| {
        let mut releases = [Some(PINNED), OLDER].into_iter().flatten();
        releases.any(|release| found.version.starts_with(release.version))
    };
    if is_pinned(&present) {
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
    let install = |release: Release| {
        fs::write(
            staging.path().join("requirements.txt"),
            release.requirements,
        )
        .map_err(unwritable)?;
        run_pip(staging.path())
    };
    match (install(PINNED), OLDER) {
        (Err(Error::NoWheel(_)), Some(older)) => install(older)?,
        (outcome, _) => outcome?,
    }

    let staged = Z3.identify(staging.path().join("wheel/bin/z3"));
    if !is_pinned(&staged) {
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
    let said = String::from_utf8_lossy(&output.stderr)
        .trim_end()
        .to_owned();
    if output.status.success() {
        Ok(())
    } else if said.contains("No matching distribution") {
        Err(Error::NoWheel(said))
    } else {
        Err(Error::Pip(said))
    }
}
