//! `attest` and `attestation verify`.

mod trust;
mod verify;

use std::path::PathBuf;

use anyhow::Context;
use semaprax_protocol::{AttestParams, CheckReport, Profile, Severity};

use crate::daemon::Daemon;
use crate::report::wording;
use crate::{options, output};

/// Have the daemon run the gate and sign the outcome
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 on a pass, 1 on a failed gate, and 2 if it could not do the job. \
                        A gate that fails is signed too, as one that failed."
)]
pub struct AttestArgs {
    /// A source file, or a project's folder
    path: PathBuf,
    /// A stricter profile than the one that the daemon is configured with
    #[arg(long, value_parser = options::token::<Profile>(Profile::WORDS))]
    profile: Option<Profile>,
    /// Bind the attestation to this task, such as a commit or a pull request
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// Write the envelope to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write the check report, whose digest is signed, to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Verify(verify::Args),
}

pub async fn attest(args: AttestArgs, daemon: &Daemon) -> anyhow::Result<u8> {
    let source = options::source(&args.path)?;
    let mut params = AttestParams::new(source.path);
    params.cwd = source.cwd;
    params.profile = args.profile.map(|profile| profile.to_string());
    params.task = args.task;
    let attestation = daemon.connect().await?.send(params).await?;

    let document = attestation.document + "\n";
    if let Err(error) = output::deliver(args.output.as_deref(), &document) {
        // It may have cost a one-time key.
        output::print(&document)?;
        return Err(error.context("the envelope went to standard output instead"));
    }
    if let Some(file) = &args.report {
        output::deliver(Some(file), &attestation.report)?;
    }
    let mut report: CheckReport =
        serde_json::from_str(&attestation.report).context("the daemon's report is unreadable")?;
    report
        .diagnostics
        .retain(|it| it.severity == Severity::Error);
    output::tell_diagnostics(&report.diagnostics);
    let gaps = wording::gaps(&report, 0);
    gaps.iter().for_each(output::tell);
    output::tell(format_args!(
        "signed: {}",
        wording::headline(&report, &gaps)
    ));
    Ok(report.exit_code())
}

pub async fn run(command: Command, daemon: &Daemon) -> anyhow::Result<u8> {
    let Command::Verify(args) = command;
    verify::run(args, daemon).await
}
