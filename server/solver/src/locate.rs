//! Which executable is meant. `PATH` is never searched.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::process::{self, Limits};

/// An external program that is used only once the user has named or installed it.
#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    /// The environment variable that holds its absolute path.
    pub variable: &'static str,
    /// Where `provision` puts it, below [`data_dir`].
    pub installed_at: &'static str,
    /// What a user who lacks it should do, besides setting the variable.
    pub remedy: &'static str,
}

pub const Z3: Tool = Tool {
    name: "z3",
    variable: "SEMAPRAX_SMT_Z3_PATH",
    installed_at: "z3/4.16.0.0/z3",
    remedy: "run `semaprax-server provision`",
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// [`Tool::name`].
    pub identity: &'static str,
    /// The first line of `--version`, or `unrecorded`.
    pub version: String,
    pub path: PathBuf,
    /// Tells apart builds that report one version. It is the same on every machine, for cache keys.
    pub fingerprint: String,
}

/// Says why there is no such tool, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotProvisioned(pub String);

impl Tool {
    /// The path from the command line, else from the variable, else the provisioned copy. A
    /// setting that is wrong is reported, and never passed over for the next.
    pub fn locate(&self, flag: Option<&Path>) -> Result<PathBuf, NotProvisioned> {
        let Self {
            name,
            variable,
            remedy,
            ..
        } = self;
        let existing = |path: PathBuf, origin: &str| match std::path::absolute(&path) {
            Ok(absolute) if absolute.is_file() => Ok(absolute),
            _ => Err(NotProvisioned(format!(
                "{name} is not provisioned: {origin} names `{}`, which is not a file",
                path.display()
            ))),
        };
        if let Some(path) = flag {
            return existing(path.to_owned(), &format!("--{name}"));
        }
        match std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from) {
            Some(path) if path.is_absolute() => existing(path, variable),
            Some(path) => Err(NotProvisioned(format!("{name} is not provisioned: {variable} must be an absolute path, not `{}`", path.display()))),
            None => self.installed_path().filter(|path| path.is_file()).ok_or_else(|| {
                NotProvisioned(format!("{name} is not provisioned: {remedy}, or set {variable} to its absolute path"))
            }),
        }
    }

    pub fn installed_path(&self) -> Option<PathBuf> {
        Some(data_dir()?.join(self.installed_at))
    }

    /// Runs `path --version`.
    pub fn identify(&self, path: PathBuf) -> Identity {
        // Generous, since the version is written into documents and must not depend on load.
        let limits = Limits {
            time: Duration::from_secs(3),
            output_bytes: 4096,
            memory_bytes: None,
        };
        let mut command = Command::new(&path);
        command.arg("--version");
        let version = process::run(command, b"", &limits, &CancellationToken::new())
            .ok()
            .filter(|output| output.code == Some(0))
            .and_then(|output| Some(output.stdout.lines().next()?.trim().to_owned()))
            .filter(|line| !line.is_empty())
            .unwrap_or_else(|| "unrecorded".to_owned());
        let size = path.metadata().map_or(0, |metadata| metadata.len());
        Identity {
            identity: self.name,
            fingerprint: format!("{version}/{size}"),
            version,
            path,
        }
    }
}

/// `$XDG_DATA_HOME/semaprax`. There is none for a user with no home.
pub fn data_dir() -> Option<PathBuf> {
    Some(dirs::data_dir()?.join("semaprax"))
}
