//! Child processes that cannot outrun their limits, their owner or the daemon.
//!
//! One supervisor thread starts and reaps them. Their pipes are driven by the thread that wants
//! the answer, since a hop to another thread would cost as much as a small query.

use std::io;
use std::os::fd::OwnedFd;
use std::process::{Command, Stdio};
use std::sync::{LazyLock, mpsc};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitId, WaitIdOptions, WaitIdStatus};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Runs `command` to its end with `input` on its standard input. Whatever it started is killed
/// when this returns.
pub fn run(
    command: Command,
    input: &[u8],
    limits: &Limits,
    cancel: &CancellationToken,
) -> Result<Output, Error> {
    let watch = Watch::start(limits, cancel);
    let mut process = Process::spawn(command, limits)?;
    let mut output = process.exchange(input, Until::Exit, &watch)?;
    loop {
        if let Some(status) = process.exit_status() {
            output.code = status.exit_status();
            return Ok(output);
        }
        watch.check()?;
        std::thread::sleep(Duration::from_micros(200));
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub time: Duration,
    /// Of standard output and standard error together.
    pub output_bytes: usize,
    /// Of private writable memory, thread stacks included (`RLIMIT_DATA`). Only Linux enforces it.
    pub memory_bytes: Option<u64>,
}

#[derive(Clone, Debug)]
pub struct Output {
    /// None if a signal ended the process.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it could not be run: {0}")]
    Io(#[from] io::Error),
    #[error("it ran past its time limit")]
    Timeout,
    #[error("it printed more than {0} bytes")]
    Flooded(usize),
    #[error("it exited without answering")]
    Exited,
    #[error("the request was cancelled")]
    Cancelled,
}

/// The longest that a cancellation goes unnoticed.
pub(crate) const CANCEL_POLL: Duration = Duration::from_millis(20);

/// The limits of one piece of work, with its clock running.
pub(crate) struct Watch<'a> {
    started: Instant,
    limits: &'a Limits,
    cancel: &'a CancellationToken,
}

impl<'a> Watch<'a> {
    pub(crate) fn start(limits: &'a Limits, cancel: &'a CancellationToken) -> Self {
        Self {
            started: Instant::now(),
            limits,
            cancel,
        }
    }

    /// How long to wait before checking again.
    fn check(&self) -> Result<Duration, Error> {
        if self.cancel.is_cancelled() {
            return Err(Error::Cancelled);
        }
        let left = self
            .limits
            .time
            .checked_sub(self.started.elapsed())
            .ok_or(Error::Timeout)?;
        Ok(left.min(CANCEL_POLL))
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Until<'a> {
    /// Close standard input, and read until the process closes its output.
    Exit,
    /// Read until standard output ends with this text.
    Marker(&'a str),
}

/// Leads a process group of its own, which is killed on drop.
pub(crate) struct Process {
    /// Reaped only on drop, so that `pid` cannot come to name another process.
    child: Option<tokio::process::Child>,
    pid: Pid,
    stdin: Option<OwnedFd>,
    /// Standard output and standard error, while they are open.
    outputs: [Option<OwnedFd>; 2],
}

impl Process {
    pub(crate) fn spawn(command: Command, limits: &Limits) -> io::Result<Self> {
        let mut command = tokio::process::Command::from(command);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.process_group(0);
        confine(&mut command, limits.memory_bytes);
        let (sender, receiver) = mpsc::channel();
        supervisor()?.spawn(async move { sender.send(command.spawn().and_then(Self::adopt)).ok() });
        receiver.recv().map_err(io::Error::other)?
    }

    fn adopt(mut child: tokio::process::Child) -> io::Result<Self> {
        let pid = child.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let pid = pid.ok_or_else(|| io::Error::other("the process has no id"))?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut process = Self {
            child: Some(child),
            pid,
            stdin: None,
            outputs: [None, None],
        };
        process.stdin = stdin.map(|pipe| pipe.into_owned_fd()).transpose()?;
        process.outputs[0] = stdout.map(|pipe| pipe.into_owned_fd()).transpose()?;
        process.outputs[1] = stderr.map(|pipe| pipe.into_owned_fd()).transpose()?;
        if let Some(stdin) = &process.stdin {
            rustix::io::ioctl_fionbio(stdin, true)?;
        }
        Ok(process)
    }

    pub(crate) fn exit_status(&self) -> Option<WaitIdStatus> {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        rustix::process::waitid(WaitId::Pid(self.pid), peek)
            .ok()
            .flatten()
    }

    /// Writes what the pipe takes now, and returns the rest. Text that nobody reads any more is dropped.
    pub(crate) fn send<'a>(&mut self, input: &'a [u8]) -> &'a [u8] {
        match self
            .stdin
            .as_ref()
            .map(|stdin| rustix::io::write(stdin, input))
        {
            Some(Ok(written)) => &input[written..],
            Some(Err(Errno::AGAIN | Errno::INTR)) => input,
            _ => &[],
        }
    }

    /// Writes and reads at once, so that neither side can stall on a full pipe.
    pub(crate) fn exchange(
        &mut self,
        mut input: &[u8],
        until: Until<'_>,
        watch: &Watch<'_>,
    ) -> Result<Output, Error> {
        let mut received = [Vec::new(), Vec::new()];
        loop {
            if !input.is_empty() {
                input = self.send(input);
            }
            let finished = match until {
                Until::Exit => {
                    self.stdin.take_if(|_| input.is_empty());
                    self.outputs.iter().all(Option::is_none)
                }
                Until::Marker(marker)
                    if input.is_empty()
                        && received[0].trim_ascii_end().ends_with(marker.as_bytes()) =>
                {
                    true
                }
                Until::Marker(_) if self.outputs[0].is_none() => return Err(Error::Exited),
                Until::Marker(_) => false,
            };
            if finished {
                let [stdout, stderr] =
                    received.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
                return Ok(Output {
                    code: None,
                    stdout,
                    stderr,
                });
            }
            self.receive(&mut received, !input.is_empty(), watch.check()?)?;
            if received[0].len() + received[1].len() > watch.limits.output_bytes {
                return Err(Error::Flooded(watch.limits.output_bytes));
            }
        }
    }

    /// Waits for output, or for room to write, and reads what there is.
    fn receive(
        &mut self,
        received: &mut [Vec<u8>; 2],
        writing: bool,
        patience: Duration,
    ) -> io::Result<()> {
        let readers = self
            .outputs
            .iter()
            .flatten()
            .map(|pipe| PollFd::new(pipe, PollFlags::IN));
        let writer = self
            .stdin
            .iter()
            .filter(|_| writing)
            .map(|pipe| PollFd::new(pipe, PollFlags::OUT));
        let mut polled: Vec<_> = readers.chain(writer).collect();
        let patience = Timespec::try_from(patience).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| rustix::event::poll(&mut polled, Some(&patience)))?;
        let ready: Vec<bool> = polled
            .iter()
            .map(|pipe| !pipe.revents().is_empty())
            .collect();

        let open = self
            .outputs
            .iter_mut()
            .zip(received)
            .filter(|(pipe, _)| pipe.is_some());
        for ((slot, bytes), ready) in open.zip(ready) {
            let (Some(pipe), true) = (slot.as_ref(), ready) else {
                continue;
            };
            let mut chunk = [0; 8192];
            match rustix::io::retry_on_intr(|| rustix::io::read(pipe, &mut chunk))? {
                0 => *slot = None,
                length => bytes.extend_from_slice(&chunk[..length]),
            }
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Fails only if the whole group is gone already.
        rustix::process::kill_process_group(self.pid, Signal::KILL).ok();
        if let (Some(mut child), Ok(supervisor)) = (self.child.take(), supervisor()) {
            supervisor.spawn(async move { child.kill().await });
        }
    }
}

/// A thread that never ends: the kernel's death-with-parent signal follows the spawning thread.
pub(crate) fn supervisor() -> io::Result<&'static Handle> {
    static SUPERVISOR: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .name("solver-supervisor".to_owned())
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(handle)
    });
    SUPERVISOR
        .as_ref()
        .map_err(|error| io::Error::other(error.to_string()))
}

#[expect(unsafe_code, reason = "limits must be set between fork and exec")]
fn confine(command: &mut tokio::process::Command, memory_bytes: Option<u64>) {
    let daemon = rustix::process::getpid();
    let lower = |resource, wanted: u64| {
        let limit = rustix::process::getrlimit(resource)
            .current
            .map_or(wanted, |now| now.min(wanted));
        rustix::process::setrlimit(
            resource,
            Rlimit {
                current: Some(limit),
                maximum: Some(limit),
            },
        )
    };
    let in_child = move || {
        #[cfg(target_os = "linux")]
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // The daemon may have died before the signal was armed.
        if rustix::process::getppid() != Some(daemon) {
            return Err(Errno::SRCH.into());
        }
        lower(Resource::Core, 0)?;
        // macOS refuses any limit below the address space that it has mapped already.
        if let Some(bytes) = memory_bytes.filter(|_| cfg!(target_os = "linux")) {
            lower(Resource::Data, bytes)?;
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe system calls, and does not allocate.
    unsafe { command.pre_exec(in_child) };
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Limits = Limits {
        time: Duration::from_secs(60),
        output_bytes: 1 << 20,
        memory_bytes: None,
    };

    fn shell(script: &str, input: &[u8], limits: Limits) -> Result<Output, Error> {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]);
        run(command, input, &limits, &CancellationToken::new())
    }

    #[test]
    fn input_larger_than_a_pipe_comes_back_with_the_exit_code() {
        let input = "x".repeat(500_000);
        let output = shell("cat; echo done >&2; exit 3", input.as_bytes(), LIMITS).unwrap();
        assert_eq!(
            (output.code, output.stdout == input, &*output.stderr),
            (Some(3), true, "done\n")
        );
    }

    #[test]
    fn a_process_that_never_reads_still_ends() {
        assert_eq!(
            shell("echo no", &[0; 500_000], LIMITS).unwrap().stdout,
            "no\n"
        );
    }

    #[test]
    fn a_hang_times_out_even_with_its_output_closed() {
        let brief = Limits {
            time: Duration::from_millis(100),
            ..LIMITS
        };
        for script in ["sleep 600", "exec >&- 2>&-; sleep 600"] {
            assert!(
                matches!(shell(script, b"", brief), Err(Error::Timeout)),
                "{script}"
            );
        }
    }

    #[test]
    fn a_flood_on_either_stream_is_cut_off() {
        for script in ["yes", "yes >&2"] {
            assert!(
                matches!(shell(script, b"", LIMITS), Err(Error::Flooded(_))),
                "{script}"
            );
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn the_memory_limit_reaches_the_child() {
        let limits = Limits {
            memory_bytes: Some(64 << 20),
            ..LIMITS
        };
        assert_eq!(shell("ulimit -d", b"", limits).unwrap().stdout, "65536\n");
    }
}
