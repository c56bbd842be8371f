//! The `semaprax-client` command line.

mod attestation;
mod audit;
mod baseline;
mod certificate;
mod check;
mod daemon;
mod destination;
mod diff;
mod execute;
mod explain;
mod fix;
mod mcp;
mod options;
mod output;
mod reference;
mod report;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use semaprax_client::Error;
use semaprax_protocol::ErrorKind;

use crate::daemon::Daemon;

/// Prove or refute the contracts of SEMAPRAX programs.
#[derive(Parser)]
#[command(name = "semaprax-client", version)]
struct Cli {
    #[command(flatten)]
    daemon: Daemon,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Check(check::Args),
    Diff(diff::Args),
    Baseline(baseline::Args),
    Explain(explain::Args),
    Fix(fix::Args),
    Audit(audit::Args),
    Run(execute::RunArgs),
    Build(execute::BuildArgs),
    /// Export, verify or renew the evidence for one goal
    #[command(subcommand)]
    Certificate(certificate::Command),
    Attest(attestation::AttestArgs),
    /// Work with signed attestations
    #[command(subcommand)]
    Attestation(attestation::Command),
    /// Serve the checker to a coding agent, as MCP tools on stdio
    Mcp,
    /// Print the daemon's version, solver and counts as JSON
    Status,
    /// Stop the daemon, once its requests are answered
    Stop,
    Call(daemon::CallArgs),
    #[command(flatten)]
    Reference(reference::Command),
    /// Print a shell's completion script
    Completions {
        shell: clap_complete::Shell,
    },
}

/// The subject is at fault.
const FAILED: u8 = 1;
/// The job could not be done.
const NOT_DONE: u8 = 2;
/// The `verify` commands keep 2 for `UNVERIFIED`.
const VERIFY_USAGE: u8 = 64;

fn main() -> ExitCode {
    let cli = match parse() {
        Ok(cli) => cli,
        Err(error) => {
            error.print().ok();
            return ExitCode::from(if error.use_stderr() { usage_code() } else { 0 });
        }
    };
    let error_code = cli.command.error_code();
    let outcome = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let outcome = runtime.block_on(cli.command.run(&cli.daemon));
            // A read of standard input cannot be cancelled, so it is not waited for.
            runtime.shutdown_background();
            outcome
        });
    ExitCode::from(outcome.unwrap_or_else(|error| {
        output::error(&error);
        error_code(&error)
    }))
}

fn parse() -> Result<Cli, clap::Error> {
    let matches = Cli::command().try_get_matches()?;
    reference::check_order(&matches)?;
    Cli::from_arg_matches(&matches)
}

fn usage_code() -> u8 {
    let partial = Cli::command()
        .ignore_errors(true)
        .try_get_matches()
        .unwrap_or_default();
    match partial
        .subcommand()
        .and_then(|(_, inner)| inner.subcommand_name())
    {
        Some("verify") => VERIFY_USAGE,
        _ => NOT_DONE,
    }
}

impl Command {
    /// Gives the exit code.
    async fn run(self, daemon: &Daemon) -> anyhow::Result<u8> {
        match self {
            Self::Check(args) => check::run(args, daemon).await,
            Self::Diff(args) => diff::run(args, daemon).await,
            Self::Baseline(args) => baseline::run(args, daemon).await,
            Self::Fix(args) => fix::run(args, daemon).await,
            Self::Audit(args) => audit::run(args, daemon).await,
            Self::Explain(args) => explain::run(args, daemon).await,
            Self::Run(args) => execute::run(args, daemon).await,
            Self::Build(args) => execute::build(args, daemon).await,
            Self::Certificate(command) => certificate::run(command, daemon).await,
            Self::Attest(args) => attestation::attest(args, daemon).await,
            Self::Attestation(command) => attestation::run(command, daemon).await,
            Self::Mcp => mcp::run(daemon).await,
            Self::Status => daemon::status(daemon).await,
            Self::Stop => daemon::stop(daemon).await,
            Self::Call(args) => daemon::call(args, daemon).await,
            Self::Reference(command) => reference::run(command, daemon).await,
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "semaprax-client", &mut script);
                output::print(script).map(|()| 0)
            }
        }
    }

    /// How this command exits on an error.
    fn error_code(&self) -> fn(&anyhow::Error) -> u8 {
        match self {
            // Here 1 means that the gate failed, and nothing else.
            Self::Check(_) | Self::Diff(_) | Self::Fix(_) | Self::Audit(_) | Self::Attest(_) => {
                |_| NOT_DONE
            }
            // Here 1 means that the program does not compile.
            Self::Baseline(_) => |error| match error.downcast_ref() {
                Some(Error::Daemon(error)) if !error.diagnostics.is_empty() => FAILED,
                _ => NOT_DONE,
            },
            Self::Certificate(certificate::Command::Verify(_)) | Self::Attestation(_) => {
                |error| match error.downcast_ref() {
                    Some(Error::Daemon(error))
                        if matches!(error.kind, ErrorKind::Domain | ErrorKind::InvalidParams) =>
                    {
                        VERIFY_USAGE
                    }
                    Some(_) => NOT_DONE,
                    None => VERIFY_USAGE,
                }
            }
            _ => |error| match error.downcast_ref() {
                Some(Error::Daemon(error)) if error.kind == ErrorKind::Domain => FAILED,
                _ => NOT_DONE,
            },
        }
    }
}
