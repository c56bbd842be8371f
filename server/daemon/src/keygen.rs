//! `keygen`.

use std::process::ExitCode;

/// Make a key for `attest`
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args) -> anyhow::Result<ExitCode> {
    anyhow::bail!("this build has no `keygen`")
}
