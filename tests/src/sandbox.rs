use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::{Connection, Daemon, PATIENCE, tools};

/// A user of its own: an empty working folder, home and XDG folders, and real Z3. Dropping it
/// stops the daemons that its clients started.
pub struct Sandbox {
    root: TempDir,
    work: PathBuf,
    environment: BTreeMap<OsString, OsString>,
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

const SOLVER_VARIABLE: &str = "SEMAPRAX_SMT_Z3_PATH";

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl Sandbox {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = |name: &str| {
            let path = root.path().canonicalize().unwrap().join(name);
            fs::DirBuilder::new().mode(0o700).create(&path).unwrap();
            path
        };
        let environment = [
            ("XDG_CACHE_HOME", folder("cache")),
            ("XDG_CONFIG_HOME", folder("config")),
            ("XDG_DATA_HOME", folder("data")),
            ("XDG_STATE_HOME", folder("state")),
            ("XDG_RUNTIME_DIR", folder("run")),
            (SOLVER_VARIABLE, tools::z3().to_owned()),
        ];
        let environment = environment
            .map(|(name, path)| (name.into(), path.into()))
            .into();
        Self {
            work: folder("work"),
            root,
            environment,
        }
    }

    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.environment.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn without_solver(mut self) -> Self {
        self.environment.remove(OsStr::new(SOLVER_VARIABLE));
        self
    }

    /// Where every command starts.
    pub fn dir(&self) -> &Path {
        &self.work
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.work.join(relative)
    }

    /// Makes the folders above the file too.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative)).unwrap()
    }

    /// An executable `sh` script.
    pub fn script(&self, relative: &str, body: &str) -> PathBuf {
        let path = self.write(relative, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// Any program, as this user.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"SEMAPRAX_") {
                command.env_remove(name);
            }
        }
        command
            .envs(&self.environment)
            .current_dir(&self.work)
            .stdin(Stdio::null());
        command
    }

    /// Runs `semaprax-client`, which starts this user's daemon if need be.
    pub fn client(&self, args: &[&str]) -> Run {
        Run::of(self.command(tools::client()).args(args))
    }

    /// Runs `semaprax-server` to its end.
    pub fn server(&self, args: &[&str]) -> Run {
        Run::of(self.command(tools::server()).args(args))
    }

    /// A new `semaprax-server serve --stdio`, which ends with the connection.
    pub fn stdio(&self, flags: &[&str]) -> Connection {
        Connection::to_child(
            self.command(tools::server())
                .args(["serve", "--stdio"])
                .args(flags),
        )
    }

    /// A new `semaprax-server serve --socket`, once it listens.
    pub fn serve(&self, flags: &[&str]) -> Daemon {
        let folder = tempfile::tempdir_in(self.root.path()).unwrap().keep();
        let socket = folder.join("daemon.sock");
        let mut command = self.command(tools::server());
        command.args(["serve", "--socket"]).arg(&socket).args(flags);
        Daemon::start(&mut command, &socket)
    }

    /// The sockets of the daemons that clients started.
    pub fn private_sockets(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.root.path().join("run/semaprax"))
            .into_iter()
            .flatten();
        let paths = entries.flatten().map(|entry| entry.path());
        paths
            .filter(|path| path.extension() == Some("sock".as_ref()))
            .collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let shutdown = serde_json::json!({"jsonrpc": "2.0", "id": 0, "method": "shutdown"});
        for mut stream in self.private_sockets().iter().flat_map(UnixStream::connect) {
            stream.set_read_timeout(Some(PATIENCE)).ok();
            writeln!(stream, "{shutdown}")
                .and_then(|()| stream.read_to_end(&mut Vec::new()))
                .ok();
        }
    }
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command
            .output()
            .unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        let Some(code) = output.status.code() else {
            panic!("{command:?}: {}\n{stderr}", output.status)
        };
        Self {
            code,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr,
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}
