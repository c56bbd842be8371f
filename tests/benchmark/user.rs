//! Someone who starts with an empty store and no daemon.

use std::ffi::OsStr;
use std::time::Duration;

use semaprax_tests::{Connection, Run, Sandbox, children_of, memory_kib, tools};
use serde_json::{Value, json};

use crate::measure::time;

#[derive(Default)]
pub struct User {
    pub sandbox: Sandbox,
}

impl User {
    /// Times the whole `semaprax-client` process.
    pub fn run(&self, command: &[&str], paths: &[impl AsRef<OsStr>]) -> (Duration, Run) {
        let (mut client, mut run) = (self.sandbox.command(tools::client()), None);
        client.args(command).args(paths);
        (time(|| run = Some(Run::of(&mut client))), run.unwrap())
    }

    /// Times a `check` of a program that compiles.
    pub fn report(&self, paths: &[impl AsRef<OsStr>]) -> (Duration, Value) {
        let (taken, run) = self.run(&["check", "--format", "json"], paths);
        let report = run.json();
        assert!(
            report["summary"]["goals"] != 0 && report["summary"]["unchecked"] == 0,
            "{report:#}"
        );
        (taken, report)
    }

    pub fn connect(&self) -> Connection {
        Connection::to_socket(&self.sandbox.private_sockets()[0])
    }

    /// A number of the daemon's status.
    pub fn count(&self, pointer: &str) -> u64 {
        let status = self.connect().ok("status", json!({}));
        status.pointer(pointer).unwrap().as_u64().unwrap()
    }

    /// Of the daemon and its solvers together.
    pub fn peak_kib(&self) -> u64 {
        let daemon = self.count("/pid") as u32;
        let processes = children_of(daemon).into_iter().chain([daemon]);
        processes.map(|pid| memory_kib(pid, "VmHWM")).sum()
    }
}
