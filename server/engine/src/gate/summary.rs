//! The counts of a check report.

use semaprax_protocol::{CheckReport, Reason, Severity, Summary, Verdict};

use crate::Analysis;

pub fn summary(analysis: &Analysis, report: &CheckReport) -> Summary {
    let mut summary = Summary::default();
    for module in analysis.focus() {
        summary.files += 1;
        for &function in analysis.declared(module) {
            summary.functions += 1;
            summary.unchecked_functions += u64::from(analysis.function(function).gap.is_some());
        }
    }
    for goal in &report.goals {
        summary.goals += 1;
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
