//! `mcp`.

use crate::daemon::Daemon;

pub async fn run(_daemon: &Daemon) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `mcp`")
}
