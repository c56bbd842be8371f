//! The sentences that several formats share. Each is one line, with no control characters.

use semaprax_protocol::{
    CheckReport, CiStatus, Counterexample, Diagnostic, Goal, GoalKind, HOLDS_ON_RETURN,
    LoopInvariants, ProfileSource, Reason, Verdict, Waiver,
};

use crate::output::{count, printable};

/// Why the job was not done in full. `refused` counts the sources that the daemon gave no report for.
pub fn gaps(report: &CheckReport, refused: u64) -> Vec<String> {
    let refusals =
        (refused > 0).then(|| format!("{} could not be checked", count(refused, "source")));
    report
        .incomplete
        .iter()
        .map(|it| printable(&it.message))
        .chain(refusals)
        .collect()
}

/// What a reader must know to weigh the outcome: that the run was narrowed, and each waiver.
pub fn caveats(report: &CheckReport) -> Vec<String> {
    let waivers = report
        .waivers
        .iter()
        .map(|it| format!("waiver {}: {}", printable(&it.id), waiver(it)));
    narrowing(report).into_iter().chain(waivers).collect()
}

pub fn narrowing(report: &CheckReport) -> Option<String> {
    let functions = printable(&report.functions.as_ref()?.join(", "));
    Some(format!("narrowed to {functions}; nothing else was checked"))
}

pub fn waiver(waiver: &Waiver) -> String {
    let Waiver {
        rationale,
        owner,
        review_by,
        ..
    } = waiver;
    let term = if waiver.expired {
        "expired on"
    } else {
        "until"
    };
    printable(&format!(
        "{}: {rationale} ({owner}, {term} {review_by})",
        waiver.covers.join(", ")
    ))
}

pub fn status(status: CiStatus, is_complete: bool) -> &'static str {
    match status {
        _ if !is_complete => "INCOMPLETE",
        CiStatus::Pass => "PASS",
        CiStatus::Fail => "FAIL",
    }
}

pub fn headline(report: &CheckReport, gaps: &[String]) -> String {
    let summary = &report.summary;
    format!(
        "{} under {}: {} of {} proved, {} refuted, {} undecided, {} unchecked, {} assumed at the boundary",
        status(report.ci_status, gaps.is_empty()),
        report.profile,
        summary.proved,
        count(summary.goals, "goal"),
        summary.refuted,
        summary.undecided,
        summary.unchecked,
        summary.boundary_assumptions,
    )
}

pub fn profile_origin(report: &CheckReport) -> String {
    match (
        &report.profile_origin.location,
        report.profile_origin.source,
    ) {
        (Some(location), _) => format!("from {}:{}", printable(&location.path), location.line),
        (None, ProfileSource::Default) => "the default".to_owned(),
        (None, ProfileSource::Invocation) => "from --profile".to_owned(),
        (None, source) => format!("from the {source}"),
    }
}

/// What follows a diagnostic's message in a format that cannot draw the source.
pub fn advice(diagnostic: &Diagnostic) -> Vec<String> {
    let input = diagnostic
        .counterexample
        .as_deref()
        .filter(|it| !diagnostic.message.contains(&it.call));
    let mut lines: Vec<_> = input
        .map(|it| format!("input: {}", counterexample(it)))
        .into_iter()
        .collect();
    lines.extend(
        diagnostic
            .reached_by
            .iter()
            .map(|call| format!("reached by: {call}")),
    );
    lines.extend(
        diagnostic
            .help
            .iter()
            .flat_map(|help| help.lines())
            .map(|line| format!("help: {line}")),
    );
    lines.extend(
        diagnostic
            .fix
            .iter()
            .map(|fix| format!("fix: add `requires {}`", fix.requires)),
    );
    lines.extend(
        diagnostic
            .waived_by
            .iter()
            .map(|id| format!("waived by: {id}")),
    );
    lines.iter().map(|line| printable(line)).collect()
}

/// A diagnostic's message, and its advice on the lines below.
pub fn in_full(diagnostic: &Diagnostic) -> String {
    [vec![printable(&diagnostic.message)], advice(diagnostic)]
        .concat()
        .join("\n")
}

/// The invariants, and then the measure.
pub fn loop_facts(facts: &LoopInvariants) -> Vec<String> {
    let measure = facts
        .decreases
        .iter()
        .map(|measure| format!("decreases {measure}"));
    facts.invariants.iter().cloned().chain(measure).collect()
}

/// `ensures 0`, `safety`.
pub fn goal_name(goal: &Goal) -> String {
    let kind = match goal.kind {
        GoalKind::Precondition => "requires",
        GoalKind::Postcondition => "ensures",
        other => return other.to_string(),
    };
    format!("{kind} {}", goal.index.unwrap_or_default())
}

/// The verdict, with its counterexample or its reason.
pub fn goal_outcome(goal: &Goal) -> String {
    let why = match (&goal.counterexample, &goal.detail) {
        (Some(input), _) => format!(": {}", counterexample(input)),
        (None, Some(detail)) => format!(": {detail}"),
        (None, None) => String::new(),
    };
    let why = match goal.holds_on_return {
        Some(true) => format!("{why}; {HOLDS_ON_RETURN}"),
        _ => why,
    };
    let why = match &goal.waived_by {
        Some(id) => format!(", waived by {id}{why}"),
        None => why,
    };
    printable(&match (goal.verdict, goal.reason) {
        (_, Some(Reason::OpenWorld)) => format!("assumed at the boundary{why}"),
        (Verdict::Inconclusive, Some(reason)) => format!("inconclusive ({reason}){why}"),
        (verdict, _) => format!("{verdict}{why}"),
    })
}

fn counterexample(input: &Counterexample) -> String {
    format!("{} {}", input.call, input.outcome())
}
