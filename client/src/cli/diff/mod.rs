//! `diff` and `baseline`.

use crate::daemon::Daemon;

/// Decide whether a new version still promises what the old one did
#[derive(clap::Args)]
pub struct Args {}

/// Record today's findings, so that only new ones fail
#[derive(clap::Args)]
pub struct BaselineArgs {}

pub async fn run(_args: Args, _daemon: &Daemon) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `diff`")
}

pub async fn baseline(_args: BaselineArgs, _daemon: &Daemon) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `baseline`")
}
