//! Workflow commands, which GitHub Actions shows as annotations on the changed lines.

use semaprax_protocol::{CheckReport, Diagnostic, Location, Severity};

use super::wording;
use crate::output::printable;

/// Every line that holds a user's text is one command, so that text cannot start another.
pub fn render(report: &CheckReport, gaps: &[String]) -> String {
    let gap_lines = gaps
        .iter()
        .map(|gap| format!("::error title=incomplete::{}", data(gap)));
    let findings = report
        .diagnostics
        .iter()
        .filter(|it| !it.baselined)
        .map(annotation);
    let caveats = wording::caveats(report)
        .into_iter()
        .map(|caveat| format!("::notice::{}", data(&caveat)));
    let lines = gap_lines
        .chain(caveats)
        .chain(findings)
        .chain([wording::headline(report, gaps)]);
    lines.map(|line| line + "\n").collect()
}

fn annotation(diagnostic: &Diagnostic) -> String {
    let command = match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "notice",
    };
    let Location {
        path,
        line,
        column,
        end_line,
        end_column,
    } = &diagnostic.location;
    // The runner takes columns only within one line.
    let columns = if line == end_line {
        format!(",col={column},endColumn={end_column}")
    } else {
        String::new()
    };
    format!(
        "::{command} file={},line={line},endLine={end_line}{columns},title={}::{}",
        property(&printable(path.strip_prefix("./").unwrap_or(path))),
        property(&diagnostic.code),
        data(&wording::in_full(diagnostic)),
    )
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
