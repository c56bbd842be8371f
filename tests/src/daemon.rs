use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use rustix::process::{Pid, Signal};

use crate::{Connection, eventually};

/// A daemon on a socket. It is killed on drop, and shows its log if the test is failing.
pub struct Daemon {
    pub socket: PathBuf,
    child: Child,
}

impl Daemon {
    /// Returns once `command` listens on `socket`.
    pub fn start(command: &mut Command, socket: &Path) -> Self {
        let log = File::create(socket.with_extension("log")).unwrap();
        let mut daemon = Self {
            socket: socket.to_owned(),
            child: command.stderr(log).spawn().unwrap(),
        };
        eventually("the daemon listens", || {
            assert_eq!(daemon.child.try_wait().unwrap(), None, "the daemon exited");
            UnixStream::connect(socket).is_ok()
        });
        daemon
    }

    pub fn connect(&self) -> Connection {
        Connection::to_socket(&self.socket)
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.socket.with_extension("log")).unwrap_or_default()
    }

    /// What each of its open descriptors refers to.
    pub fn descriptors(&self) -> Vec<String> {
        let entries = fs::read_dir(format!("/proc/{}/fd", self.pid())).unwrap();
        let targets = entries.flatten().flat_map(|entry| entry.path().read_link());
        targets.map(|target| target.display().to_string()).collect()
    }

    pub fn signal(&self, signal: Signal) {
        rustix::process::kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    /// Waits for it to exit.
    pub fn wait(&mut self) -> ExitStatus {
        eventually("the daemon exits", || {
            self.child.try_wait().unwrap().is_some()
        });
        self.child.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
        if std::thread::panicking() {
            eprintln!("the daemon's log:\n{}", self.log());
        }
    }
}

/// The running children of a process.
pub fn children_of(parent: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| parent_if_running(pid) == Some(parent))
        .collect()
}

/// A field of `/proc/PID/status`, such as `VmRSS`.
pub fn memory_kib(pid: u32, field: &str) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find(|line| line.starts_with(field)).unwrap();
    line.split_whitespace().nth(1).unwrap().parse().unwrap()
}

/// The processor time that a process and its children, running or ended, have used.
pub fn cpu_time(pid: u32) -> Duration {
    /// Linux counts it in hundredths of a second.
    const TICK: Duration = Duration::from_millis(10);
    let ticks = |pid| {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        let fields = stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4);
        fields
            .map(|field| field.parse::<u32>().ok())
            .sum::<Option<u32>>()
    };
    TICK * children_of(pid)
        .into_iter()
        .chain([pid])
        .filter_map(ticks)
        .sum::<u32>()
}

/// A zombie does not count.
pub fn is_running(pid: u32) -> bool {
    parent_if_running(pid).is_some()
}

fn parent_if_running(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
    fields.next()?.parse().ok()
}
