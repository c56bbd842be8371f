//! The counts of a check report.

use semaprax_protocol::{CHECK_SCHEMA, CheckReport, CiStatus, Reason, Severity, Summary, Verdict};

use super::scope::Scope;
use crate::Analysis;
use crate::policy::Ruling;

pub fn summary(analysis: &Analysis, scope: &Scope, report: &CheckReport) -> Summary {
    let mut summary = Summary::default();
    for module in analysis.focus() {
        summary.files += 1;
        for function in scope.functions(analysis, module) {
            summary.functions += 1;
            summary.unchecked_functions += u64::from(analysis.function(function).gap.is_some());
        }
    }
    for goal in &report.goals {
        summary.goals += 1;
        summary.waived += u64::from(goal.waived_by.is_some());
        *match (goal.verdict, goal.reason) {
            (Verdict::Proved, _) => &mut summary.proved,
            (Verdict::Refuted, _) => &mut summary.refuted,
            (_, Some(Reason::OpenWorld)) => &mut summary.boundary_assumptions,
            (_, Some(Reason::Unsupported | Reason::MissingDependency)) => &mut summary.unchecked,
            _ => &mut summary.undecided,
        } += 1;
    }
    for diagnostic in &report.diagnostics {
        summary.errors += u64::from(diagnostic.severity == Severity::Error);
        summary.warnings += u64::from(diagnostic.severity == Severity::Warning);
        summary.baselined += u64::from(diagnostic.baselined);
    }
    summary
}

/// A report that fails, and says nothing else yet.
pub fn blank_report(least: &Ruling, strictest: &Ruling) -> CheckReport {
    let mut report = CheckReport::default();
    report.schema = CHECK_SCHEMA.to_owned();
    report.ci_status = CiStatus::Fail;
    report.least_profile = least.profile;
    report.profile = strictest.profile;
    report.profile_origin = strictest.origin.clone();
    report
}
