//! `check`: finds what the paths hold, has the daemon check it, and makes one report of it all.

pub mod discover;
mod live;
pub mod merge;
pub mod programs;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::ensure;
use semaprax_client::Client;
use semaprax_protocol::{
    CHECK_SCHEMA, CheckParams, CheckReport, CiStatus, FileRole, Incomplete, Reason, Source,
};
use tokio::signal::unix::{SignalKind, signal};

use self::discover::Found;
use self::live::Live;
use self::programs::Outcomes;
use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::Gate;
use crate::output;
use crate::report::{self, Format};

/// Prove or refute every contract, find the inputs that fail, and apply the gate
#[derive(clap::Args)]
#[command(after_help = "Exits 0 on a pass, 1 on a failed gate, and 2 if it could not do the job.")]
pub struct Args {
    /// Source files, projects, or folders to search for both; .gitignore is honoured
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: Gate,
    /// Check only the function or law of this id or name; may be repeated
    #[arg(long = "function", value_name = "ID")]
    functions: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show every finding in full, every clause proved or assumed, and the inferred invariants
    #[arg(short, long)]
    verbose: bool,
}

/// As a shell reports a command that SIGINT ended.
const INTERRUPTED: u8 = 130;

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let destination = args.output.as_deref().map(Destination::new).transpose()?;
    destination.iter().try_for_each(Destination::withdraw)?;
    let found = discover::sources(&args.paths)?;
    let mut params = args.gate.params(Source::default());
    params.functions = Some(args.functions).filter(|functions| !functions.is_empty());
    // The goals are most of a large report, and a terminal would show none of them.
    params.max_goals = (args.format == Format::Human && !args.verbose).then_some(200);
    params.progress = true;

    let client = daemon.connect().await?;
    let (mut live, mut outcomes) = (Live::new(), Outcomes::default());
    let (notifications, mut interrupt) =
        (client.progress().await?, signal(SignalKind::interrupt())?);
    let gathered = tokio::select! {
        gathered = gather(&mut outcomes, &client, &found, &params) => Some(gathered),
        _ = interrupt.recv() => None,
        () = live.follow(notifications) => None,
    };
    // Hanging up cancels the work.
    drop(client);
    let partial = live.finish();
    let is_interrupted = gathered.transpose()?.is_none();

    let (mut reports, refusals) = outcomes.into_parts();
    refusals.iter().for_each(output::error);
    if is_interrupted {
        add_partial(&mut reports, partial);
    }
    let refused = refusals.len() as u64;
    let Some(report) = combine(reports, &params, refused)? else {
        return Ok(crate::NOT_DONE);
    };
    let text = report::render(
        &report,
        args.format,
        report::human::Options {
            verbose: args.verbose,
            refused,
        },
    )?;
    match (&destination, args.format) {
        (None, Format::Human) => output::print_styled(&text)?,
        (None, _) => output::print(text)?,
        (Some(file), Format::Human) => file.write(output::unstyled(&text))?,
        (Some(file), _) => file.write(text)?,
    }
    if args.format != Format::Human {
        for incomplete in &report.incomplete {
            output::error(&anyhow::anyhow!("{}", incomplete.message));
        }
    }
    Ok(match refused {
        _ if is_interrupted => INTERRUPTED,
        0 => report.exit_code(),
        _ => crate::NOT_DONE,
    })
}

/// Checks every program, each with `params` but for its path.
pub async fn gather(
    outcomes: &mut Outcomes<CheckReport>,
    client: &Client,
    found: &Found,
    params: &CheckParams,
) -> anyhow::Result<()> {
    let of_target = |target: programs::Target| {
        let mut params = params.clone();
        let overlay = std::mem::take(&mut params.source.overlay);
        (params.source, params.also) = (target.source, target.also);
        params.source.overlay = overlay;
        params.allow_absent =
            params.functions.is_some() && found.projects.len() + found.files.len() > 1;
        params
    };
    outcomes
        .gather(client, found, of_target, |report| &report.files)
        .await
}

/// One report of all, if there is any. `refused` counts the sources that have none.
pub fn combine(
    reports: Vec<CheckReport>,
    params: &CheckParams,
    refused: u64,
) -> anyhow::Result<Option<CheckReport>> {
    let Some(mut report) = merge::reports(reports) else {
        return Ok(None);
    };
    if refused > 0 || !report.incomplete.is_empty() {
        report.ci_status = CiStatus::Fail;
    } else if let Some(matched) = &report.functions {
        for word in params.functions.iter().flatten() {
            ensure!(
                matched.contains(word),
                "no function or law has the id or name `{word}`"
            );
        }
    }
    Ok(Some(report))
}

/// Adds what is known of the requests that were not answered, and says that the run is not whole.
fn add_partial(reports: &mut Vec<CheckReport>, mut partial: Vec<CheckReport>) {
    let first_checked = |report: &CheckReport| {
        let checked = report
            .files
            .iter()
            .find(|file| file.role == FileRole::Checked);
        checked.map(|file| file.path.clone())
    };
    let answered: HashSet<_> = reports.iter().map(first_checked).collect();
    partial.retain(|report| !answered.contains(&first_checked(report)));
    reports.extend(partial);
    if reports.is_empty() {
        let mut empty = CheckReport::default();
        empty.schema = CHECK_SCHEMA.to_owned();
        reports.push(empty);
    }
    reports[0].incomplete.push(Incomplete {
        reason: Reason::Interrupted,
        message: "the check was interrupted, and this is only what was decided by then".to_owned(),
    });
}
