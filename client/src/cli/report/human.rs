//! The report for a terminal: what matters in full, the rest a line a function, then a summary.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Write};

use semaprax_protocol::{
    CheckReport, CiStatus, Diagnostic, Goal, GoalKind, ProfileSource, Reason, Severity, Verdict,
};

use super::diagnostic::Diagnostics;
use super::sources::Sources;
use super::wording;
use crate::output::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, count, printable};

#[derive(Clone, Copy)]
pub struct Options {
    /// Fold nothing.
    pub verbose: bool,
    /// How many sources the daemon gave no report for.
    pub refused: u64,
}

/// What is proved or assumed asks for no action, so it must not push the findings off the screen.
const MOST_CLAUSES: usize = 8;
const MOST_QUOTED_CHARACTERS: usize = 80;

pub fn render(report: &CheckReport, options: Options) -> Result<String, fmt::Error> {
    let mut out = String::new();
    let shown = report
        .diagnostics
        .iter()
        .filter(|it| options.verbose || (!it.baselined && it.waived_by.is_none()));
    let mut renderer = Diagnostics::new(Sources::as_checked(&report.files));
    let (mut folded, mut has_shown_input) = (Vec::new(), false);
    for diagnostic in shown {
        // However minor it is, the first counterexample is shown in full.
        let has_room = !has_shown_input && diagnostic.severity != Severity::Note;
        if diagnostic.brief && !has_room && !options.verbose {
            folded.push(diagnostic);
            continue;
        }
        has_shown_input |= diagnostic.counterexample.is_some();
        writeln!(out, "{}\n", renderer.render(diagnostic))?;
    }
    minor_findings(&mut out, folded)?;
    assumptions(&mut out, report)?;
    let waivers = report
        .waivers
        .iter()
        .map(|it| (it.id.clone(), wording::waiver(it)));
    section(
        &mut out,
        "Waivers",
        "from assurance.toml",
        waivers.collect(),
    )?;
    if report.goals.len() as u64 == report.summary.goals {
        clauses(&mut out, report, options)?;
    }
    if options.verbose {
        invariants(&mut out, report)?;
    }
    totals(&mut out, report)?;
    outcome(&mut out, report, options)?;
    Ok(out)
}

fn minor_findings(out: &mut String, findings: Vec<&Diagnostic>) -> fmt::Result {
    let groups = by_function(findings);
    let rows = groups.iter().map(|group| {
        let first = group[0];
        let mut text = printable(&first.message);
        if group.len() > 1 {
            text += &format!(" {FAINT}(and {} more){FAINT:#}", group.len() - 1);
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

fn assumptions(out: &mut String, report: &CheckReport) -> fmt::Result {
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
    section(out, "Assumptions", "from assurance.toml", written.collect())
}

fn clauses(out: &mut String, report: &CheckReport, options: Options) -> fmt::Result {
    let mut sources = Sources::as_checked(&report.files);
    let may_not_end: HashSet<_> = (report.goals.iter())
        .filter(|goal| goal.kind == GoalKind::Termination && goal.verdict != Verdict::Proved)
        .map(|goal| (&goal.location.path, &goal.declaration_id))
        .collect();
    let mut list = |heading, remark, is_listed: fn(&&Goal) -> bool| {
        let goals: Vec<_> = report.goals.iter().filter(is_listed).collect();
        if goals.len() > MOST_CLAUSES && !options.verbose {
            return Ok(());
        }
        let rows = goals.iter().map(|goal| {
            let clause = quote(&mut sources, goal).unwrap_or_else(|| {
                format!(
                    "{} (the file has changed or cannot be read)",
                    wording::goal_name(goal)
                )
            });
            let is_partial = goal.verdict == Verdict::Proved
                && may_not_end.contains(&(&goal.location.path, &goal.declaration_id));
            let assumed = goal.assumes.iter().map(String::as_str);
            let caveats: Vec<_> = assumed
                .chain(is_partial.then_some("the run ends"))
                .collect();
            let caveat = match caveats.is_empty() {
                true => String::new(),
                false => format!(" (if {})", caveats.join(" and ")),
            };
            (
                goal.location.to_string(),
                printable(&format!("{}: {clause}{caveat}", goal.declaration_id)),
            )
        });
        section(out, heading, remark, rows.collect())
    };
    list(
        "Assumed at the boundary",
        "callers may be unseen, so these stay run-time guards",
        |goal| goal.reason == Some(Reason::OpenWorld),
    )?;
    list(
        "True on return",
        "proved of every run that returns, though some may fail",
        |goal| goal.holds_on_return == Some(true),
    )?;
    list("Proved", "for every admitted input", |goal| {
        goal.verdict == Verdict::Proved
            && matches!(goal.kind, GoalKind::Postcondition | GoalKind::Law)
    })
}

/// The goal's source, on one line.
fn quote(sources: &mut Sources, goal: &Goal) -> Option<String> {
    let source = sources.get(&goal.location.path)?;
    let words: Vec<_> = source
        .text
        .get(source.lines.range(&goal.location))?
        .split_whitespace()
        .collect();
    let mut line = words.join(" ");
    if let Some((end, _)) = line.char_indices().nth(MOST_QUOTED_CHARACTERS) {
        line.replace_range(end.., "…");
    }
    Some(line)
}

fn invariants(out: &mut String, report: &CheckReport) -> fmt::Result {
    let rows = report.loops.iter().map(|it| {
        (
            it.location.to_string(),
            printable(&wording::loop_facts(it).join("; ")),
        )
    });
    section(
        out,
        "Loop invariants and measures",
        "inferred, then checked",
        rows.collect(),
    )
}

/// Groups in the order of their first members.
fn by_function(findings: Vec<&Diagnostic>) -> Vec<Vec<&Diagnostic>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<_>> = Vec::new();
    for finding in findings {
        let function = (&finding.location.path, &finding.declaration_id);
        let place = *places.entry(function).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(finding);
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
        (summary.waived, "waived goal"),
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
    if word == "PASS"
        && summary.refuted > 0
        && report.profile_origin.source == ProfileSource::Default
    {
        writeln!(
            out,
            "  {FAINT}a possible failure is a warning; --profile require-static makes it an error{FAINT:#}"
        )?;
    }
    let mut remarks = gaps.into_iter().chain(wording::narrowing(report));
    remarks.try_for_each(|remark| writeln!(out, "  {remark}"))
}
