//! The report for a terminal: what matters in full, the rest a line a function, then a summary.

use std::collections::HashMap;
use std::fmt::{self, Write};

use semaprax_protocol::{CheckReport, CiStatus, Diagnostic, Goal, Location, Reason};

use super::diagnostic::Diagnostics;
use super::wording;
use crate::output::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, count, printable};

#[derive(Clone, Copy)]
pub struct Options {
    /// Fold nothing.
    pub verbose: bool,
    /// How many sources the daemon gave no report for.
    pub refused: u64,
}

/// Boundary assumptions ask for no action, so they must not push the findings off the screen.
const MOST_BOUNDARY_LINES: usize = 8;

pub fn render(report: &CheckReport, options: Options) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let shown = report
        .diagnostics
        .iter()
        .filter(|it| options.verbose || !it.baselined);
    let (folded, full): (Vec<_>, Vec<_>) = shown.partition(|it| it.brief && !options.verbose);
    let mut renderer = Diagnostics::default();
    for diagnostic in full {
        writeln!(out, "{}\n", renderer.render(diagnostic))?;
    }
    minor_findings(&mut out, folded)?;
    assumptions(&mut out, report, options)?;
    totals(&mut out, report)?;
    outcome(&mut out, report, options)?;
    Ok(out)
}

fn minor_findings(out: &mut String, findings: Vec<&Diagnostic>) -> fmt::Result {
    let groups = by_function(findings, |it| {
        (
            &it.location,
            it.declaration_id.as_deref().unwrap_or_default(),
        )
    });
    let rows = groups.iter().map(|group| {
        let first = group[0];
        let mut text = printable(&first.message);
        if group.len() > 1 {
            text += &format!(" {FAINT}(and {} more){FAINT:#}", group.len() - 1);
        }
        if let Some(fix) = group.iter().find_map(|it| it.fix.as_ref()) {
            text += &format!(
                "{FAINT}; add `requires {}`{FAINT:#}",
                printable(&fix.requires)
            );
        }
        (first.location.to_string(), text)
    });
    section(
        out,
        "Minor findings",
        "--verbose shows each in full",
        rows.collect(),
    )
}

fn assumptions(out: &mut String, report: &CheckReport, options: Options) -> fmt::Result {
    let written = report.assumptions.iter().map(|it| {
        let review = it
            .review_by
            .iter()
            .map(|date| format!(", review by {date}"))
            .collect::<String>();
        (
            it.id.clone(),
            printable(&format!("{} ({}{review})", it.rationale, it.owner)),
        )
    });
    section(out, "Assumptions", "from assurance.toml", written.collect())?;

    let open = report
        .goals
        .iter()
        .filter(|goal| goal.reason == Some(Reason::OpenWorld));
    let groups = by_function(open, |goal: &Goal| (&goal.location, &goal.declaration_id));
    let most = if options.verbose {
        groups.len()
    } else {
        MOST_BOUNDARY_LINES
    };
    let rows = groups.iter().take(most).map(|group| {
        let clauses = count(group.len() as u64, "`requires` clause");
        (
            group[0].location.to_string(),
            format!("{clauses} of {}", printable(&group[0].declaration_id)),
        )
    });
    let left = (groups.len() > most).then(|| {
        (
            "…".to_owned(),
            format!(
                "and those of {}",
                count((groups.len() - most) as u64, "more function")
            ),
        )
    });
    section(
        out,
        "Boundary assumptions",
        "callers may be unseen, so these stay run-time guards",
        rows.chain(left).collect(),
    )
}

/// Groups in the order of their first members.
fn by_function<'a, T>(
    items: impl IntoIterator<Item = &'a T>,
    key: impl Fn(&'a T) -> (&'a Location, &'a str),
) -> Vec<Vec<&'a T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for item in items {
        let (location, function) = key(item);
        let place = *places
            .entry((&location.path, function))
            .or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Two aligned columns under a heading, or nothing if there are no rows.
fn section(
    out: &mut String,
    heading: &str,
    remark: &str,
    rows: Vec<(String, String)>,
) -> fmt::Result {
    let Some(width) = rows
        .iter()
        .map(|(left, _)| left.chars().count().min(60))
        .max()
    else {
        return Ok(());
    };
    writeln!(
        out,
        "{STRONG}{heading}{STRONG:#} {FAINT}({remark}){FAINT:#}"
    )?;
    for (left, right) in rows {
        writeln!(out, "  {:width$}  {right}", printable(&left))?;
    }
    writeln!(out)
}

fn totals(out: &mut String, report: &CheckReport) -> fmt::Result {
    let summary = &report.summary;
    let (functions, files, goals) = (
        count(summary.functions, "function"),
        count(summary.files, "file"),
        count(summary.goals, "goal"),
    );
    write!(
        out,
        "{functions} in {files}, {goals}: {GOOD}{} proved{GOOD:#}",
        summary.proved
    )?;
    let others = [
        (summary.refuted, "refuted", BAD),
        (summary.undecided, "undecided", DOUBTFUL),
        (summary.unchecked, "unchecked", DOUBTFUL),
        (
            summary.boundary_assumptions,
            "assumed at the boundary",
            FAINT,
        ),
    ];
    for (number, what, style) in others.into_iter().filter(|&(number, ..)| number > 0) {
        write!(out, ", {style}{number} {what}{style:#}")?;
    }
    if summary.unchecked_functions > 0 {
        write!(
            out,
            "; {DOUBTFUL}{} not analysed{DOUBTFUL:#}",
            count(summary.unchecked_functions, "function")
        )?;
    }
    writeln!(out)
}

fn outcome(out: &mut String, report: &CheckReport, options: Options) -> fmt::Result {
    let gaps = wording::gaps(report, options.refused);
    let (word, style) = match report.ci_status {
        _ if !gaps.is_empty() => ("INCOMPLETE", DOUBTFUL),
        CiStatus::Pass => ("PASS", GOOD),
        CiStatus::Fail => ("FAIL", BAD),
    };
    let origin = wording::profile_origin(report);
    write!(
        out,
        "{style}{word}{style:#} under {} ({origin})",
        report.profile
    )?;
    let summary = &report.summary;
    let counts = [
        (summary.errors, "error"),
        (summary.warnings, "warning"),
        (summary.baselined, "baselined finding"),
    ];
    for (index, (number, noun)) in counts
        .into_iter()
        .filter(|&(number, _)| number > 0)
        .enumerate()
    {
        write!(
            out,
            "{} {}",
            if index == 0 { ':' } else { ',' },
            count(number, noun)
        )?;
    }
    writeln!(out)?;
    gaps.iter().try_for_each(|gap| writeln!(out, "  {gap}"))
}
