//! The three verbs of the reference toolchain, with its flags, output and exit codes.

use std::path::PathBuf;

use clap::ArgMatches;
use clap::error::ErrorKind;
use semaprax_protocol::{EvaluateDeltaParams, EvaluateParams, ManifestParams, Profile};

use crate::daemon::Daemon;
use crate::options::{self, source};
use crate::output;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a file's assurance manifest
    #[command(
        name = "assurance-manifest",
        override_usage = "semaprax-client assurance-manifest <FILE> [OPTIONS]"
    )]
    Manifest {
        /// The source file
        file: PathBuf,
        #[command(flatten)]
        limits: Limits,
    },
    /// Print a file's policy report; exits 0 even if its ci_status is "fail"
    #[command(
        name = "assurance-policy",
        override_usage = "semaprax-client assurance-policy <FILE> --profile <PROFILE> [OPTIONS]"
    )]
    Policy {
        /// The source file
        file: PathBuf,
        /// The evidence that each obligation needs
        #[arg(long, value_parser = options::token::<Profile>(Profile::WORDS))]
        profile: Profile,
        #[command(flatten)]
        limits: Limits,
    },
    /// Print the policy delta report of two files; exits 0 even if its ci_status is "fail"
    #[command(
        name = "assurance-diff",
        override_usage = "semaprax-client assurance-diff <BASE> <CANDIDATE> --profile <PROFILE> [OPTIONS]"
    )]
    Diff {
        /// The source file before the change
        base: PathBuf,
        /// The source file after it
        candidate: PathBuf,
        /// The evidence that each obligation needs
        #[arg(long, value_parser = options::token::<Profile>(Profile::WORDS))]
        profile: Profile,
        /// Obligations are stale if they cite an assumption that was due for review by this date
        #[arg(long, value_name = "YYYY-MM-DD")]
        as_of: Option<String>,
        #[command(flatten)]
        limits: Limits,
    },
}

#[derive(clap::Args)]
pub struct Limits {
    /// The largest envelope, from 2048 to 16777216 [default: 1048576]
    #[arg(long, value_name = "N", value_parser = decimal::<2_048, 16_777_216>)]
    max_bytes: Option<u64>,
    /// The most obligations, from 1 to 65536 [default: 65536]
    #[arg(long, value_name = "N", value_parser = decimal::<1, 65_536>)]
    max_obligations: Option<u64>,
}

pub async fn run(command: Command, daemon: &Daemon) -> anyhow::Result<u8> {
    let client = daemon.connect().await?;
    let document = match command {
        Command::Manifest { file, limits } => {
            let mut params = ManifestParams::new(source(file)?);
            (params.max_bytes, params.max_obligations) = (limits.max_bytes, limits.max_obligations);
            client.send(params).await?.envelope
        }
        Command::Policy {
            file,
            profile,
            limits,
        } => {
            let mut params = EvaluateParams::new(source(file)?, profile);
            (params.max_bytes, params.max_obligations) = (limits.max_bytes, limits.max_obligations);
            serde_json::to_string(&client.send(params).await?)?
        }
        Command::Diff {
            base,
            candidate,
            profile,
            as_of,
            limits,
        } => {
            let mut params = EvaluateDeltaParams::new(source(base)?, source(candidate)?, profile);
            (params.max_bytes, params.max_obligations) = (limits.max_bytes, limits.max_obligations);
            params.as_of = as_of;
            serde_json::to_string(&client.send(params).await?)?
        }
    };
    output::print(document + "\n").map(|()| 0)
}

/// The reference wants options after the paths.
pub fn check_order(matches: &ArgMatches) -> Result<(), clap::Error> {
    let Some((verb, args)) = matches
        .subcommand()
        .filter(|(verb, _)| verb.starts_with("assurance-"))
    else {
        return Ok(());
    };
    let places = |names: &'static [&str]| {
        args.ids()
            .filter(|id| names.contains(&id.as_str()))
            .filter_map(|id| args.index_of(id.as_str()))
    };
    let last_path = places(&["file", "candidate"]).max();
    if places(&["profile", "as_of", "max_bytes", "max_obligations"])
        .any(|option| Some(option) < last_path)
    {
        return Err(clap::Error::raw(
            ErrorKind::ArgumentConflict,
            format!("the options of `{verb}` follow its paths\n"),
        ));
    }
    Ok(())
}

fn decimal<const LEAST: u64, const MOST: u64>(text: &str) -> Result<u64, String> {
    let number = text
        .parse()
        .ok()
        .filter(|number: &u64| (LEAST..=MOST).contains(number) && number.to_string() == text);
    number.ok_or_else(|| {
        format!("expected a number from {LEAST} to {MOST}, with no sign or leading zero")
    })
}
