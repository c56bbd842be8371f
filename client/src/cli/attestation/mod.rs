//! `attest` and `attestation verify`.

use crate::daemon::Daemon;

/// Have the daemon run the gate and sign the outcome
#[derive(clap::Args)]
pub struct AttestArgs {}

#[derive(clap::Subcommand)]
pub enum Command {
    Verify,
}

pub async fn attest(_args: AttestArgs, _daemon: &Daemon) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `attest`")
}

pub async fn run(_command: Command, _daemon: &Daemon) -> anyhow::Result<u8> {
    anyhow::bail!("this build has no `attestation verify`")
}
