//! Several reports as one, so that every format has one shape however many paths were checked.

use std::collections::HashSet;
use std::hash::Hash;

use semaprax_protocol::{CheckReport, CiStatus, FileRole, Reach, Severity};

pub fn reports(reports: Vec<CheckReport>) -> Option<CheckReport> {
    let several = reports.len() > 1;
    let mut merged = reports.into_iter().reduce(absorb)?;
    if several {
        tidy(&mut merged);
    }
    Some(merged)
}

pub fn absorb(mut all: CheckReport, next: CheckReport) -> CheckReport {
    if next.ci_status == CiStatus::Fail {
        all.ci_status = CiStatus::Fail;
    }
    // Profiles are ordered strictest first.
    if next.profile < all.profile {
        (all.profile, all.profile_origin) = (next.profile, next.profile_origin);
    }
    all.least_profile = all.least_profile.max(next.least_profile);
    all.summary += &next.summary;
    all.diagnostics.extend(next.diagnostics);
    all.goals.extend(next.goals);
    all.loops.extend(next.loops);
    all.assumptions.extend(next.assumptions);
    all.waivers.extend(next.waivers);
    for word in next.functions.into_iter().flatten() {
        let matched = all.functions.get_or_insert_default();
        if !matched.contains(&word) {
            matched.push(word);
        }
    }
    all.files.extend(next.files);
    all.incomplete.extend(next.incomplete);
    all
}

/// Says once what several reports said, such as a fault of a shared manifest.
fn tidy(report: &mut CheckReport) {
    keep_first(&mut report.diagnostics, |it| {
        (it.code.clone(), it.location.clone(), it.message.clone())
    });
    report.diagnostics.sort_by_key(|it| {
        let is_small = it.counterexample.as_ref().is_some_and(|found| found.small);
        // Among errors, those of the compiler come first.
        let is_finding = it.fingerprint.is_some() || it.severity != Severity::Error;
        (
            it.severity,
            it.brief,
            is_finding,
            it.reach != Some(Reach::Reached),
            !is_small,
        )
    });
    let count = |severity| {
        report
            .diagnostics
            .iter()
            .filter(|it| it.severity == severity)
            .count() as u64
    };
    (report.summary.errors, report.summary.warnings) =
        (count(Severity::Error), count(Severity::Warning));

    report
        .files
        .sort_by_key(|file| file.role != FileRole::Checked);
    keep_first(&mut report.files, |file| file.path.clone());
    keep_first(&mut report.assumptions, |it| {
        (it.id.clone(), it.scope.clone(), it.rationale.clone())
    });
    keep_first(&mut report.waivers, |it| {
        (it.id.clone(), it.covers.clone(), it.review_by.clone())
    });
    keep_first(&mut report.incomplete, |it| it.message.clone());
}

fn keep_first<T, K: Hash + Eq>(items: &mut Vec<T>, key: impl Fn(&T) -> K) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(key(item)));
}
