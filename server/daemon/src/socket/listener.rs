//! Taking a socket's path, and giving it back.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::UnixListener;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use rustix::fs::Mode;
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketAddrUnix, SocketType};

use super::Access;

pub struct Listener {
    pub(super) socket: UnixListener,
    /// None if the socket is systemd's, and so not ours to unlink.
    pub(super) file: Option<SocketFile>,
}

/// Unlinked on drop, unless another daemon's has taken its place.
pub(super) struct SocketFile {
    path: PathBuf,
    inode: u64,
}

const LOCK_PATIENCE: Duration = Duration::from_secs(5);

impl Listener {
    /// The socket that systemd passed, if any. Call it before any thread starts.
    pub fn inherited() -> anyhow::Result<Option<Self>> {
        let socket = listenfd::ListenFd::from_env().take_unix_listener(0);
        let socket = socket.context("the inherited socket is not a Unix stream socket")?;
        Ok(socket.map(|socket| Self { socket, file: None }))
    }

    /// Replaces a stale socket, and nothing else. Call it before any thread starts, since the
    /// umask belongs to the whole process.
    pub fn bind(path: &Path, access: Access) -> anyhow::Result<Self> {
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(".".as_ref());
        let folder_mode = if access.group().is_some() {
            0o711
        } else {
            0o700
        };
        fs::DirBuilder::new()
            .recursive(true)
            .mode(folder_mode)
            .create(folder)?;
        // Two daemons that both found it stale would otherwise unlink each other's.
        let _lock = lock(folder)?;
        match path.symlink_metadata() {
            Ok(found) if !found.file_type().is_socket() => bail!("it exists, and is not a socket"),
            Ok(_) if is_live(path)? => bail!("another daemon is already listening there"),
            Ok(_) => fs::remove_file(path).context("cannot remove the stale socket")?,
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            Err(error) => return Err(error.into()),
        }

        let umask = rustix::process::umask(Mode::from_raw_mode(0o177));
        let socket = UnixListener::bind(path);
        rustix::process::umask(umask);
        let socket = socket?;
        let file = SocketFile {
            path: path.to_owned(),
            inode: path.symlink_metadata()?.ino(),
        };
        if let Some(group) = access.group() {
            std::os::unix::fs::lchown(path, None, Some(group))
                .context("cannot give it to the group")?;
            fs::set_permissions(path, fs::Permissions::from_mode(0o660))?;
        }
        Ok(Self {
            socket,
            file: Some(file),
        })
    }
}

fn lock(folder: &Path) -> anyhow::Result<File> {
    let (file, started) = (File::open(folder)?, Instant::now());
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if started.elapsed() < LOCK_PATIENCE => {
                std::thread::sleep(Duration::from_millis(2))
            }
            Err(error) => return Err(error).context("cannot lock its folder"),
        }
    }
}

/// A daemon that is stopped or swamped counts as live.
fn is_live(path: &Path) -> io::Result<bool> {
    let probe = rustix::net::socket(AddressFamily::UNIX, SocketType::STREAM, None)?;
    rustix::io::ioctl_fionbio(&probe, true)?;
    match rustix::net::connect(&probe, &SocketAddrUnix::new(path)?) {
        Ok(()) | Err(Errno::AGAIN) => Ok(true),
        Err(Errno::CONNREFUSED) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

impl Drop for SocketFile {
    fn drop(&mut self) {
        if self
            .path
            .symlink_metadata()
            .is_ok_and(|found| found.ino() == self.inode)
        {
            fs::remove_file(&self.path).ok();
        }
    }
}
