//! The daemon that is started on demand. Its socket is named for everything that shapes its answers.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::os::unix::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};
use std::{env, io};

use sha2::{Digest, Sha256};
use tokio::net::UnixStream;
use tokio::process::Command;

use crate::Error;

pub(crate) struct PrivateDaemon {
    program: PathBuf,
    settings: BTreeMap<OsString, OsString>,
    socket: PathBuf,
}

const PROGRAM: &str = "semaprax-server";
const IDLE_SECONDS: &str = "900";
const START_PATIENCE: Duration = Duration::from_secs(60);
const START_POLL: Duration = Duration::from_millis(1);

/// These may be relative to the client's working folder, which is not the daemon's.
const PATH_SETTINGS: [&str; 3] = [
    "SEMAPRAX_STD",
    "SEMAPRAX_CACHE_DIR",
    "SEMAPRAX_ATTEST_CONFIG",
];
const FOLDER_SETTINGS: [&str; 5] = [
    "HOME",
    "XDG_CACHE_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
];

impl PrivateDaemon {
    pub(crate) fn locate() -> Result<Self, Error> {
        let program = find_program()?;
        let settings = settings();
        let socket = socket_named(&format!("{}.sock", key(&program, &settings)))?;
        Ok(Self {
            program,
            settings,
            socket,
        })
    }

    pub(crate) async fn connect(&self) -> Option<UnixStream> {
        UnixStream::connect(&self.socket).await.ok()
    }

    pub(crate) async fn connect_or_start(&self) -> Result<UnixStream, Error> {
        if let Some(stream) = self.connect().await {
            return Ok(stream);
        }
        let log = self.socket.with_extension("log");
        let started = self.start(&log).await;
        started.map_err(|error| Error::Start(format!("`{}`: {error}", self.program.display())))
    }

    /// Of the clients that race here, the one that locks the log starts the daemon for all.
    async fn start(&self, log: &Path) -> io::Result<UnixStream> {
        let open_log = || File::options().create(true).append(true).open(log);
        let lock = open_log()?;
        let mut child = None;
        let began = Instant::now();
        while began.elapsed() < START_PATIENCE {
            let our_turn = child.is_none() && lock.try_lock().is_ok();
            if let Some(stream) = self.connect().await {
                return Ok(stream);
            }
            if our_turn {
                lock.set_len(0)?;
                // Opened anew, or the daemon would inherit the lock.
                child = Some(self.command().stderr(open_log()?).spawn()?);
            } else if let Some(child) = &mut child
                && let Some(status) = child.try_wait()?
            {
                let said = fs::read_to_string(log)?;
                return Err(io::Error::other(format!("{status}\n{}", said.trim_end())));
            }
            tokio::time::sleep(START_POLL).await;
        }
        Err(io::Error::other(format!(
            "it does not listen; see `{}`",
            log.display()
        )))
    }

    #[expect(
        unsafe_code,
        reason = "only `pre_exec` can keep descriptors from a child"
    )]
    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command
            .args(["serve", "--idle-exit", IDLE_SECONDS, "--socket"])
            .arg(&self.socket);
        command.envs(&self.settings).current_dir("/");
        // In a group of its own, so that interrupting this client leaves it to the others.
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .process_group(0);
        // The daemon outlives this client, and must not keep a lock or a pipe of its caller open.
        // SAFETY: the call is async-signal-safe, and only marks descriptors.
        unsafe {
            command.pre_exec(|| {
                close_fds::set_fds_cloexec(3, &[]);
                Ok(())
            })
        };
        command
    }
}

fn find_program() -> Result<PathBuf, Error> {
    let named = env::var_os("SEMAPRAX_SERVER").filter(|path| !path.is_empty());
    let found = named.map(PathBuf::from).or_else(|| {
        let beside = env::current_exe()
            .ok()
            .map(|client| client.with_file_name(PROGRAM));
        let path = env::var_os("PATH").unwrap_or_default();
        let on_path = env::split_paths(&path).filter(|folder| folder.is_absolute());
        beside
            .into_iter()
            .chain(on_path.map(|folder| folder.join(PROGRAM)))
            .find(|path| path.is_file())
    });
    found.and_then(|path| std::path::absolute(path).ok()).ok_or_else(|| {
        Error::Start(format!("`{PROGRAM}` is neither beside this program nor on PATH; install it, or set SEMAPRAX_SERVER"))
    })
}

fn settings() -> BTreeMap<OsString, OsString> {
    let among = |names: &[&str], name: &OsString| names.iter().any(|known| name == known);
    env::vars_os()
        .filter(|(name, _)| {
            name.as_encoded_bytes().starts_with(b"SEMAPRAX_") || among(&FOLDER_SETTINGS, name)
        })
        .map(|(name, value)| match std::path::absolute(&value) {
            Ok(path) if among(&PATH_SETTINGS, &name) => (name, path.into()),
            _ => (name, value),
        })
        .collect()
}

/// Changes when a setting does, or when the daemon, or a file that a setting names, is replaced.
fn key(program: &Path, settings: &BTreeMap<OsString, OsString>) -> String {
    let mut hash = Sha256::new_with_prefix(env!("CARGO_PKG_VERSION"));
    let settings = settings
        .iter()
        .flat_map(|(name, value)| [name, value])
        .map(Path::new);
    for word in settings.chain([program]) {
        hash.update(word.as_os_str().as_encoded_bytes());
        hash.update([0]);
        if word.is_absolute()
            && let Ok(file) = word.metadata()
            && file.is_file()
        {
            hash.update(format!(
                "{:?}",
                (file.ino(), file.len(), file.mtime(), file.mtime_nsec())
            ));
        }
    }
    hex::encode(&hash.finalize()[..8])
}

/// In the first folder that is this user's alone, and short enough for a socket's address.
fn socket_named(name: &str) -> Result<PathBuf, Error> {
    let user = rustix::process::geteuid().as_raw();
    let is_private = |folder: &Path| {
        fs::DirBuilder::new().mode(0o700).create(folder).ok();
        folder
            .symlink_metadata()
            .is_ok_and(|found| found.is_dir() && found.uid() == user && found.mode() & 0o077 == 0)
    };
    let fallback = PathBuf::from(format!("/tmp/semaprax-{user}"));
    let folders = dirs::runtime_dir()
        .map(|runtime| runtime.join("semaprax"))
        .into_iter()
        .chain([fallback.clone()]);
    folders
        .map(|folder| folder.join(name))
        .find(|socket| {
            SocketAddr::from_pathname(socket).is_ok() && socket.parent().is_some_and(is_private)
        })
        .ok_or_else(|| {
            Error::Start(format!(
                "`{}` is not a folder of this user's alone; set XDG_RUNTIME_DIR to one that is",
                fallback.display()
            ))
        })
}
