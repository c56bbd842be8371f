//! `fix`: adds the `requires` clauses that were proved to remove a function's failures.

use std::collections::{BTreeMap, BTreeSet};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use semaprax_client::Client;
use semaprax_protocol::{
    CheckParams, CheckReport, Diagnostic, FileRole, Fix, Goal, GoalKind, LineIndex, Location,
    Reason, Severity, Verdict,
};

use crate::check::programs::Outcomes;
use crate::check::{self, discover};
use crate::daemon::Daemon;
use crate::destination::Destination;
use crate::options::{self, Effort};
use crate::output::{self, DOUBTFUL, count, printable};
use crate::report::sources::Sources;

/// Add each `requires` clause that was proved to remove a function's failures, or to bound its depth
#[derive(clap::Args)]
#[command(
    after_help = "Exits 0 once it is done, 1 if the program does not compile, and 2 if it could not do the job."
)]
pub struct Args {
    /// Source files, projects, or folders to search for both
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
    /// Mend only the function of this id or name; may be repeated
    #[arg(long = "function", value_name = "ID")]
    functions: Vec<String>,
    #[command(flatten)]
    effort: Effort,
    /// Print the changes as a unified diff, and write nothing
    #[arg(long)]
    diff: bool,
}

/// The changes to one file.
struct Edit<'a> {
    path: &'a str,
    /// Each with the id of its function, in source order.
    fixes: Vec<(&'a str, &'a Fix)>,
    before: String,
    after: String,
}

pub async fn run(args: Args, daemon: &Daemon) -> anyhow::Result<u8> {
    let found = discover::sources(&args.paths)?;
    let mut params = CheckParams::default();
    params.effort = args.effort.factor;
    params.functions = Some(args.functions).filter(|functions| !functions.is_empty());
    let client = daemon.connect().await?;
    let mut outcomes = Outcomes::default();
    check::gather(&mut outcomes, &client, &found, &params).await?;
    let (reports, refusals) = outcomes.into_parts();
    refusals.iter().for_each(output::error);
    let Some(all) = check::combine(reports.clone(), &params, 0)?.filter(|_| refusals.is_empty())
    else {
        return Ok(crate::NOT_DONE);
    };
    let faults = compile_errors(&all);
    if !faults.is_empty() {
        output::tell_diagnostics(&faults);
        return Ok(crate::FAILED);
    }

    let (mut edits, mut broken) = (Vec::new(), BTreeSet::new());
    for report in &reports {
        let of_program = edits_of(report)?;
        if !of_program.is_empty() {
            let after = check_edited(&client, report, &of_program, params.effort).await?;
            broken.extend(
                of_program
                    .iter()
                    .flat_map(|edit| broken_callers(edit, &after)),
            );
        }
        edits.extend(of_program);
    }
    if args.diff {
        edits
            .iter()
            .try_for_each(|edit| output::print(edit.diff()))?;
    } else {
        apply(&edits)?;
    }
    for caller in &broken {
        let line = format!("{DOUBTFUL}warning{DOUBTFUL:#}: {}", printable(caller));
        match args.diff {
            true => output::tell(line),
            false => output::print_styled(&(line + "\n"))?,
        }
    }
    if edits.is_empty() {
        output::tell("there is no proved suggestion to apply");
    }
    for incomplete in &all.incomplete {
        output::error(&anyhow::anyhow!("{}", incomplete.message));
    }
    Ok(if all.incomplete.is_empty() {
        0
    } else {
        crate::NOT_DONE
    })
}

/// The gate's own codes all start `SPX-Z7`.
fn compile_errors(report: &CheckReport) -> Vec<Diagnostic> {
    let is_fatal =
        |it: &&Diagnostic| it.severity == Severity::Error && !it.code.starts_with("SPX-Z7");
    report
        .diagnostics
        .iter()
        .filter(is_fatal)
        .cloned()
        .collect()
}

fn edits_of(report: &CheckReport) -> anyhow::Result<Vec<Edit<'_>>> {
    let is_checked = |path: &str| {
        (report.files.iter()).any(|file| file.role == FileRole::Checked && file.path == path)
    };
    let named: BTreeSet<_> = report
        .goals
        .iter()
        .map(|goal| goal.declaration_id.as_str())
        .collect();
    // All the failures of a function share one suggestion.
    let mut by_file: BTreeMap<&str, BTreeMap<_, _>> = BTreeMap::new();
    for diagnostic in &report.diagnostics {
        if let (Some(fix), Some(id)) = (
            diagnostic.fix.as_deref(),
            diagnostic.declaration_id.as_deref(),
        ) && named.contains(id)
        {
            by_file
                .entry(&fix.location.path)
                .or_default()
                .entry(&fix.location)
                .or_insert((id, fix));
        }
    }
    let mut sources = Sources::as_checked(&report.files);
    let edits = by_file
        .into_iter()
        .filter(|(path, _)| is_checked(path))
        .map(|(path, fixes)| {
            let source = sources.get(path).with_context(|| changed(path))?;
            let (mut after, mut copied) = (String::new(), 0);
            for (_, fix) in fixes.values() {
                let range = source.lines.range(&fix.location);
                after += source
                    .text
                    .get(copied..range.start)
                    .with_context(|| changed(path))?;
                after += &fix.text;
                copied = range.end;
            }
            after += &source.text[copied..];
            Ok(Edit {
                path,
                fixes: fixes.into_values().collect(),
                before: source.text.clone(),
                after,
            })
        });
    edits.collect()
}

/// Checks the edited functions as they will be. A `requires` is held against every caller.
async fn check_edited(
    client: &Client,
    report: &CheckReport,
    edits: &[Edit<'_>],
    effort: Option<u32>,
) -> anyhow::Result<CheckReport> {
    let manifest = report
        .files
        .iter()
        .find(|file| file.role == FileRole::Manifest);
    let mut source = options::source(manifest.map_or(edits[0].path, |file| &file.path))?;
    source.overlay = edits
        .iter()
        .map(|edit| (edit.path.to_owned(), edit.after.clone()))
        .collect();
    let mut params = CheckParams::new(source);
    params.effort = effort;
    let after = client.send(params).await?;
    ensure!(
        compile_errors(&after).is_empty(),
        "the suggested clauses do not compile, so nothing was written"
    );
    Ok(after)
}

fn broken_callers(edit: &Edit<'_>, after: &CheckReport) -> Vec<String> {
    let lines = LineIndex::new(&edit.after);
    let mut sentences = Vec::new();
    for &(id, fix) in &edit.fixes {
        let clause = format!("requires {}", fix.requires);
        sentences.extend(fix.refuses_more.then(|| {
            format!("`{clause}` also refuses inputs that return today, so `diff` will need `--accept {id}`")
        }));
        let is_added = |goal: &&Goal| {
            (goal.kind, goal.declaration_id.as_str()) == (GoalKind::Precondition, id)
                && edit.after.get(lines.range(&goal.location)) == Some(&clause)
        };
        let Some(goal) = after.goals.iter().find(is_added) else {
            continue;
        };
        let is_in_clause = |place: &Location| {
            place.path == goal.location.path
                && lines
                    .range(&goal.location)
                    .contains(&lines.range(place).start)
        };
        for diagnostic in &after.diagnostics {
            if let Some(found) = &diagnostic.counterexample
                && let [call, failure] = &found.trace[..]
                && is_in_clause(&failure.location)
            {
                sentences.push(format!(
                    "{}: the caller `{}` breaks the new `{clause}` of `{id}`, as in `{}`",
                    call.location, found.function, found.call
                ));
            }
        }
        if goal.verdict == Verdict::Inconclusive && goal.reason != Some(Reason::OpenWorld) {
            sentences.push(format!(
                "{}: the new `{clause}` of `{id}` is not proved at every call",
                goal.location
            ));
        }
    }
    sentences
}

/// Writes nothing unless every file is as it was checked.
fn apply(edits: &[Edit<'_>]) -> anyhow::Result<()> {
    let mut destinations = Vec::new();
    for Edit { path, before, .. } in edits {
        ensure!(
            std::fs::read(path).is_ok_and(|now| now == before.as_bytes()),
            changed(path)
        );
        destinations.push(Destination::of_input(Path::new(path))?);
    }
    for (edit, destination) in edits.iter().zip(destinations) {
        destination.write(&edit.after)?;
        for (id, fix) in &edit.fixes {
            let line = format!("{}: added `requires {}` to `{id}`", edit.path, fix.requires);
            output::print(printable(&line) + "\n")?;
        }
    }
    if !edits.is_empty() {
        let functions = edits.iter().map(|edit| edit.fixes.len() as u64).sum();
        output::print(format!(
            "changed {} in {}\n",
            count(functions, "function"),
            count(edits.len() as u64, "file")
        ))?;
    }
    Ok(())
}

impl Edit<'_> {
    /// A file or a pipe gets the exact bytes, for `patch`.
    fn diff(&self) -> String {
        let name = printable(self.path);
        let diff = similar::TextDiff::from_lines(&self.before, &self.after);
        let text = diff.unified_diff().header(&name, &name).to_string();
        if !std::io::stdout().is_terminal() {
            return text;
        }
        text.replace(
            |c| output::is_hidden(c) && !matches!(c, '\n' | '\r' | '\t'),
            "\u{fffd}",
        )
    }
}

fn changed(path: &str) -> String {
    format!("`{path}` has changed since it was checked, so nothing was written; run it again")
}
