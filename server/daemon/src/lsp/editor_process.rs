//! Notices that the editor has died, though another process may still hold its end of the pipes.

use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use tokio_util::sync::CancellationToken;

const INTERVAL: Duration = Duration::from_millis(500);

/// A process that cannot be seen even now is in another container, and is not watched.
pub fn watch(pid: i64, ended: CancellationToken) {
    let pid = i32::try_from(pid).ok().filter(|&pid| pid > 0);
    let is_alive = |&pid: &Pid| test_kill_process(pid) != Err(Errno::SRCH);
    if let Some(pid) = pid.and_then(Pid::from_raw).filter(is_alive) {
        tokio::spawn(async move {
            while is_alive(&pid) {
                tokio::time::sleep(INTERVAL).await;
            }
            tracing::info!("the editor's process has ended");
            ended.cancel();
        });
    }
}
