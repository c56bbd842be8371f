//! `audit`.

use std::fmt::Write;
use std::path::PathBuf;

use semaprax_client::Client;
use semaprax_protocol::{Audit, AuditParams, Diagnostic, Severity, Weakness, WeaknessKind};

use crate::check::discover::{self, Found};
use crate::check::programs::{Outcomes, Target};
use crate::daemon::Daemon;
use crate::options::PlainFormat;
use crate::output::{self, count};
use crate::report::diagnostic::Diagnostics;
use crate::report::sources::Sources;

/// Find contracts that promise little: empty clauses, needless `requires`, and wrong bodies that would pass
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 if it finds nothing, 1 if it finds a weakness, and 2 if it could not do the job."
)]
pub struct Args {
    /// Source files, projects, or folders to search for both
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t)]
    format: PlainFormat,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let found = discover::sources(&args.paths)?;
    let (audit, refusals) =
        gather(&daemon.connect().await?, &found, &AuditParams::default()).await?;
    refusals.iter().for_each(output::error);
    if !audit.files.is_empty() {
        match args.format {
            PlainFormat::Json => output::print(output::json(&audit)?)?,
            PlainFormat::Human => output::print_styled(&describe(&audit)?)?,
        }
    }
    for incomplete in &audit.incomplete {
        output::error(&anyhow::anyhow!("{}", incomplete.message));
    }
    Ok(match audit.weaknesses.len() {
        _ if !refusals.is_empty() || !audit.incomplete.is_empty() => crate::NOT_DONE,
        0 => 0,
        _ => crate::FAILED,
    })
}

/// One audit of every program, each with `params` but for its path; and why any source has none.
pub async fn gather(
    client: &Client,
    found: &Found,
    params: &AuditParams,
) -> anyhow::Result<(Audit, Vec<anyhow::Error>)> {
    let of_target = |target: Target| {
        let mut own = AuditParams::new(target.source);
        (own.source.overlay, own.also) = (params.source.overlay.clone(), target.also);
        own
    };
    let mut outcomes = Outcomes::default();
    outcomes
        .gather(client, found, of_target, |audit: &Audit| &audit.files)
        .await?;
    let (audits, refusals) = outcomes.into_parts();
    let mut all = Audit::default();
    for audit in audits {
        all.functions += audit.functions;
        all.weaknesses.extend(audit.weaknesses);
        all.files.extend(audit.files);
        all.incomplete.extend(audit.incomplete);
    }
    all.incomplete.dedup();
    Ok((all, refusals))
}

pub fn headline(audit: &Audit) -> String {
    let contracts = count(audit.functions, "contract");
    match audit.weaknesses.len() {
        0 => format!("no weakness was found in {contracts}"),
        1 => format!("1 weakness in {contracts}"),
        many => format!("{many} weaknesses in {contracts}"),
    }
}

pub fn as_diagnostic(weakness: &Weakness) -> Diagnostic {
    let mut location = weakness.location.clone();
    // A whole body is shown by its first line.
    if weakness.kind == WeaknessKind::SurvivingMutant && location.end_line > location.line {
        (location.end_line, location.end_column) = (location.line, location.column + 1);
    }
    let mut diagnostic = Diagnostic::new(
        weakness.kind.as_str(),
        Severity::Warning,
        &weakness.message,
        location,
    );
    diagnostic.help = (weakness.suggestion.as_ref())
        .map(|clause| format!("add `ensures {clause}`, which is proved and rules this out"));
    diagnostic
}

fn describe(audit: &Audit) -> Result<String, std::fmt::Error> {
    let (mut text, mut renderer) = (
        String::new(),
        Diagnostics::new(Sources::as_checked(&audit.files)),
    );
    for weakness in &audit.weaknesses {
        writeln!(text, "{}\n", renderer.render(&as_diagnostic(weakness)))?;
    }
    Ok(text + &headline(audit) + "\n")
}
