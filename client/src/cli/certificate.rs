//! `certificate export`, `verify` and `renew`.

use std::fmt::Write;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use semaprax_protocol::{
    CertificateVerification, CertifiedGoal, CheckOutcome, ExportCertificateParams,
    ExportTheoremParams, Kernel, RenewCertificateParams, Validity, VerifyCertificateParams,
};

use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::{self, PlainFormat};
use crate::output::{self, BAD, DOUBTFUL, FAINT, GOOD, printable};

#[derive(clap::Subcommand)]
pub enum Command {
    Export(ExportArgs),
    Verify(VerifyArgs),
    Renew(RenewArgs),
}

/// Print a certificate of one proved or refuted goal
#[derive(clap::Args)]
pub struct ExportArgs {
    /// The source file, or its project's folder
    path: PathBuf,
    /// The @id of a function or law
    id: String,
    /// Certify this `ensures` clause, counted from 0
    #[arg(long, value_name = "N", default_value_t = 0, group = "goal")]
    ensures: u64,
    /// Certify that no admitted input fails
    #[arg(long, group = "goal")]
    safety: bool,
    /// Certify that every run ends, within 256 frames
    #[arg(long, group = "goal")]
    termination: bool,
    /// Certify a law
    #[arg(long, group = "goal")]
    law: bool,
    /// Give the proved goal as a theorem that plain `lean` checks
    #[arg(long)]
    lean: bool,
    /// Write to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

/// Check a certificate without trusting whoever made it
#[derive(clap::Args)]
#[command(after_help = "Exits 0 if VALID, 1 if INVALID, 2 if UNVERIFIED, and 64 on a usage error.")]
pub struct VerifyArgs {
    /// The certificate, or `-` for standard input
    file: PathBuf,
    /// The source file that it is about; without it, nothing is VALID
    #[arg(long, value_name = "PATH")]
    source: Option<PathBuf>,
    /// What checks the rebuilt proof; without one, no proof is VALID
    #[arg(long, value_parser = options::token::<Kernel>(Kernel::WORDS))]
    kernel: Option<Kernel>,
    /// A Wasm module to compare with the one that it binds
    #[arg(long, value_name = "FILE")]
    artifact: Option<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

/// Print today's certificate of the goal and verdict of an older one
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if it is renewed, and 1 if the sources have changed or the old claim does not stand."
)]
pub struct RenewArgs {
    /// The old certificate, or `-` for standard input
    file: PathBuf,
    /// The source file or project that it is about
    #[arg(long, value_name = "PATH")]
    source: PathBuf,
    /// Write to this file, which may be the old one
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub async fn run(command: Command, daemon: &Daemon) -> anyhow::Result<u8> {
    match command {
        Command::Export(args) => export(args, daemon).await.map(|()| 0),
        Command::Renew(args) => renew(args, daemon).await.map(|()| 0),
        Command::Verify(args) => verify(args, daemon).await,
    }
}

async fn export(args: ExportArgs, daemon: &Daemon) -> anyhow::Result<()> {
    let destination = args.output.as_deref().map(Destination::new).transpose()?;
    let source = options::source(&args.path)?;
    let goals = [
        (args.safety, CertifiedGoal::Safety),
        (args.termination, CertifiedGoal::Termination),
        (args.law, CertifiedGoal::Law),
    ];
    let params = match goals.into_iter().find(|&(is_asked, _)| is_asked) {
        Some((_, goal)) => ExportCertificateParams::goal(source, args.id, goal),
        None => ExportCertificateParams::ensures(source, args.id, args.ensures),
    };
    let client = daemon.connect().await?;
    let text = if args.lean {
        client.send(ExportTheoremParams(params)).await?.theorem
    } else {
        client.send(params).await?.certificate
    };
    deliver(destination, &text)
}

async fn renew(args: RenewArgs, daemon: &Daemon) -> anyhow::Result<()> {
    let destination = args.output.as_deref().map(Destination::new).transpose()?;
    let params = RenewCertificateParams::new(read(&args.file)?, options::source(&args.source)?);
    deliver(
        destination,
        &daemon.connect().await?.send(params).await?.certificate,
    )
}

/// A file or a pipe gets the exact bytes.
fn deliver(destination: Option<Destination>, text: &str) -> anyhow::Result<()> {
    match destination {
        Some(file) => file.write(text),
        None if std::io::stdout().is_terminal() => {
            output::print(output::printable_json(text) + "\n")
        }
        None => output::print(text),
    }
}

fn read(file: &Path) -> anyhow::Result<String> {
    let bytes = options::read(file)?;
    // Editors and shells add these around the certificate; they are no part of it.
    let text = String::from_utf8_lossy(&bytes);
    Ok(text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\r', '\n'])
        .to_owned())
}

async fn verify(args: VerifyArgs, daemon: &Daemon) -> anyhow::Result<u8> {
    let mut params = VerifyCertificateParams::new(read(&args.file)?);
    params.kernel = args.kernel;
    if let Some(path) = &args.source {
        params.source = options::source(path)?.into();
    }
    if let Some(path) = &args.artifact {
        params.artifact_base64 = Some(BASE64_STANDARD.encode(options::read(path)?));
    }
    let verification = daemon.connect().await?.send(params).await?;
    match args.format {
        PlainFormat::Json => output::print(output::json(&verification)?)?,
        PlainFormat::Human => output::print_styled(&describe(&verification)?)?,
    }
    if verification.verdict == Validity::Unverified
        && (args.source.is_none() || args.kernel.is_none())
    {
        output::tell("help: a full check is `--source PATH --kernel z3`");
    }
    Ok(verification.verdict.exit_code())
}

fn describe(verification: &CertificateVerification) -> Result<String, std::fmt::Error> {
    let CertificateVerification {
        verdict,
        checks,
        errors,
        claim,
        notes,
        ..
    } = verification;
    let style = match verdict {
        Validity::Valid => GOOD,
        Validity::Invalid => BAD,
        Validity::Unverified => DOUBTFUL,
    };
    let mut text = format!("{style}{verdict}{style:#}\n");
    let outcomes = [
        ("structure", checks.structure),
        ("source", checks.source),
        ("artifact", checks.artifact),
        ("replay", checks.replay),
        ("kernel", checks.kernel),
    ];
    for (name, outcome) in outcomes {
        let style = match outcome {
            CheckOutcome::Pass => GOOD,
            CheckOutcome::Fail => BAD,
            CheckOutcome::Skipped => FAINT,
        };
        writeln!(text, "  {name:<10} {style}{outcome}{style:#}")?;
    }
    for (index, line) in claim.iter().flat_map(|claim| claim.lines()).enumerate() {
        writeln!(
            text,
            "{:6} {}",
            if index == 0 { "claim:" } else { "" },
            printable(line)
        )?;
    }
    for error in errors {
        writeln!(
            text,
            "{BAD}error[{}]{BAD:#}: {}",
            error.code,
            printable(&error.message)
        )?;
    }
    for note in notes {
        writeln!(text, "note: {}", printable(note))?;
    }
    Ok(text)
}
