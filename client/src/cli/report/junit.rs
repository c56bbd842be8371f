//! JUnit XML: a suite for each file and a case for each goal. A case fails only if it fails the gate.

use std::collections::{BTreeMap, HashMap, HashSet};

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use semaprax_protocol::{CheckReport, Diagnostic, Goal, Location, Severity, Verdict};

use super::wording;
use crate::output::printable;

const GATE: &str = "semaprax";

pub fn render(report: &CheckReport, gaps: &[String]) -> anyhow::Result<String> {
    let mut findings: HashMap<_, Vec<_>> = HashMap::new();
    for diagnostic in &report.diagnostics {
        findings
            .entry(owner(diagnostic))
            .or_default()
            .push(diagnostic);
    }
    let mut suites: BTreeMap<&str, Vec<TestCase>> = BTreeMap::new();
    let mut failed = HashSet::new();
    for goal in &report.goals {
        let key = (
            goal.location.path.as_str(),
            Some(goal.declaration_id.as_str()),
        );
        let explained_by = findings.get(&key).map_or(&[][..], Vec::as_slice);
        // A function's findings are told once, under the first of its goals that fails.
        let is_first_failure = goal.fails_gate && failed.insert(key);
        let case = goal_case(goal, if is_first_failure { explained_by } else { &[] });
        suites.entry(&goal.location.path).or_default().push(case);
    }
    for error in &report.diagnostics {
        if error.severity == Severity::Error && !failed.contains(&owner(error)) {
            suites
                .entry(&error.location.path)
                .or_default()
                .push(error_case(error));
        }
    }
    for gap in gaps {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(xml(gap)).set_type("incomplete");
        let mut case = TestCase::new(xml(gap), status);
        case.set_classname(GATE);
        suites.entry(GATE).or_default().push(case);
    }

    for caveat in wording::caveats(report) {
        let mut status = TestCaseStatus::skipped();
        status.set_message(xml(&caveat));
        let mut case = TestCase::new(xml(&caveat), status);
        case.set_classname(GATE);
        suites.entry(GATE).or_default().push(case);
    }

    let mut junit = Report::new(GATE);
    junit.add_test_suites(suites.into_iter().map(|(path, cases)| {
        let mut suite = TestSuite::new(xml(&printable(path)));
        suite.add_test_cases(cases);
        // Most readers know this count only by this name.
        suite
            .extra
            .insert("skipped".into(), suite.disabled.to_string().into());
        suite
    }));
    Ok(junit.to_string()?)
}

fn owner(diagnostic: &Diagnostic) -> (&str, Option<&str>) {
    (
        &diagnostic.location.path,
        diagnostic.declaration_id.as_deref(),
    )
}

fn goal_case(goal: &Goal, findings: &[&Diagnostic]) -> TestCase {
    let mut status = match goal.verdict {
        _ if goal.fails_gate => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Proved => TestCaseStatus::success(),
        _ => TestCaseStatus::skipped(),
    };
    status
        .set_message(xml(&wording::goal_outcome(goal)))
        .set_type(goal.verdict.as_str());
    if !findings.is_empty() {
        status.set_description(
            findings
                .iter()
                .map(|it| description(it))
                .collect::<Vec<_>>()
                .join("\n\n"),
        );
    }
    let id = printable(&goal.declaration_id);
    case(
        &format!("{id}: {}", wording::goal_name(goal)),
        &id,
        &goal.location,
        status,
    )
}

fn error_case(error: &Diagnostic) -> TestCase {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
    status
        .set_message(xml(&printable(&error.message)))
        .set_type(&error.code)
        .set_description(description(error));
    let Location {
        path, line, column, ..
    } = &error.location;
    let class = printable(error.declaration_id.as_ref().unwrap_or(path));
    case(
        &format!("{} at {line}:{column}", error.code),
        &class,
        &error.location,
        status,
    )
}

fn case(name: &str, class: &str, location: &Location, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(xml(name), status);
    case.set_classname(xml(class));
    case.extra
        .insert("file".into(), xml(&printable(&location.path)).into());
    case.extra
        .insert("line".into(), location.line.to_string().into());
    case
}

fn description(diagnostic: &Diagnostic) -> String {
    let place = printable(&diagnostic.location.to_string());
    xml(&format!(
        "{place}: {}[{}]: {}",
        diagnostic.severity,
        diagnostic.code,
        wording::in_full(diagnostic)
    ))
}

/// XML has no way to write these two.
fn xml(text: &str) -> String {
    text.replace('\u{fffe}', r"\u{fffe}")
        .replace('\u{ffff}', r"\u{ffff}")
}
