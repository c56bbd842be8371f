//! `check`: finds what the paths hold, has the daemon check it, and makes one report of it all.

pub mod discover;
mod merge;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};
use semaprax_client::{Client, Error};
use semaprax_protocol::{CheckParams, CheckReport, CiStatus, ErrorKind, FileRole};

use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::{self, Gate};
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
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Show every finding in full, every clause proved or assumed, and the inferred invariants
    #[arg(short, long)]
    verbose: bool,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let destination = args.output.as_deref().map(Destination::new).transpose()?;
    destination.iter().try_for_each(Destination::withdraw)?;
    let discover::Found {
        projects,
        mut files,
    } = discover::sources(&args.paths)?;
    let mut batch = Batch::new(daemon.connect().await?, &args, projects.len());

    // Only the daemon reads manifests, so only its reports say which files are left over.
    batch.check(&projects).await?;
    let covered = batch.checked_files();
    files.retain(|file| !covered.contains(&discover::identity(file)));
    batch.progress.inc_length(files.len() as u64);
    batch.check(&files).await?;
    batch.progress.finish_and_clear();

    let mut shown = HashSet::new();
    batch
        .refusals
        .iter()
        .filter(|error| shown.insert(error.to_string()))
        .for_each(output::error);
    let Some(mut report) = merge::reports(batch.reports) else {
        return Ok(crate::NOT_DONE);
    };
    let refused = batch.refusals.len() as u64;
    if refused > 0 {
        report.ci_status = CiStatus::Fail;
    }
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
    Ok(if refused > 0 {
        crate::NOT_DONE
    } else {
        report.exit_code()
    })
}

impl Args {
    fn params(&self, path: &Path) -> anyhow::Result<CheckParams> {
        let mut params = self.gate.params(options::source(path)?);
        // The goals are most of a large report, and a terminal would show none of them.
        params.max_goals = (self.format == Format::Human && !self.verbose).then_some(200);
        Ok(params)
    }
}

struct Batch<'a> {
    client: Client,
    args: &'a Args,
    progress: ProgressBar,
    reports: Vec<CheckReport>,
    /// One source that cannot be read does not cost the others their reports.
    refusals: Vec<anyhow::Error>,
}

/// Enough to keep every core of the daemon busy.
const AT_ONCE: usize = 16;

impl<'a> Batch<'a> {
    fn new(client: Client, args: &'a Args, length: usize) -> Self {
        let progress = ProgressBar::new(length as u64);
        if !progress.is_hidden()
            && let Ok(style) =
                ProgressStyle::with_template("{spinner} checking {pos}/{len} {wide_msg}")
        {
            progress.set_style(style);
            progress.enable_steady_tick(Duration::from_millis(100));
        }
        Self {
            client,
            args,
            progress,
            reports: Vec::new(),
            refusals: Vec::new(),
        }
    }

    async fn check(&mut self, paths: &[PathBuf]) -> anyhow::Result<()> {
        let (client, args, progress) = (&self.client, self.args, &self.progress);
        let checks = paths.iter().enumerate().map(|(index, path)| async move {
            progress.set_message(output::printable(&path.to_string_lossy()));
            let outcome = async { anyhow::Ok(client.send(args.params(path)?).await?) }.await;
            progress.inc(1);
            (index, outcome)
        });
        let mut outcomes: Vec<_> = futures_util::stream::iter(checks)
            .buffer_unordered(AT_ONCE)
            .collect()
            .await;
        outcomes.sort_by_key(|&(index, _)| index);
        for (_, outcome) in outcomes {
            match outcome {
                Ok(report) => self.reports.push(report),
                Err(error) => match error.downcast_ref() {
                    Some(Error::Daemon(refusal)) if refusal.kind != ErrorKind::InvalidParams => {
                        self.refusals.push(error)
                    }
                    None => self.refusals.push(error),
                    Some(_) => return Err(error),
                },
            }
        }
        Ok(())
    }

    fn checked_files(&self) -> HashSet<PathBuf> {
        let files = self.reports.iter().flat_map(|report| &report.files);
        files
            .filter(|file| file.role == FileRole::Checked)
            .map(|file| discover::identity(Path::new(&file.path)))
            .collect()
    }
}
