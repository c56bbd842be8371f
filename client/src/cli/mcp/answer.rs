//! Results as text that is short enough for an agent's context: the outcome, then what failed.

use base64::prelude::{BASE64_STANDARD, Engine};
use semaprax_client::Error;
use semaprax_protocol::{
    Audit, Certificate, CertificateVerification, Change, CheckReport, Comparison, Diagnostic,
    Explanation, Goal, Reason, RunOutcome, Verdict,
};

use crate::output::printable;
use crate::report::wording;
use crate::{audit, explain};

pub trait Brief {
    /// The lines of the answer.
    fn brief(self) -> Vec<String>;
}

const MOST_ITEMS: usize = 12;
const MOST_RELATED: usize = 4;
const MOST_LINE_CHARS: usize = 600;

/// A check's report, and why each source that has none was refused.
pub struct Checked(pub CheckReport, pub Vec<anyhow::Error>);

impl Brief for Checked {
    fn brief(self) -> Vec<String> {
        let Self(report, refusals) = self;
        let gaps = wording::gaps(&report, refusals.len() as u64);
        let findings =
            (report.diagnostics.iter()).filter(|it| !it.baselined && it.waived_by.is_none());
        let is_undecided = |goal: &&Goal| {
            goal.verdict == Verdict::Inconclusive && goal.reason != Some(Reason::OpenWorld)
        };
        let undecided = report.goals.iter().filter(is_undecided).map(|goal| {
            let (name, outcome) = (wording::goal_name(goal), wording::goal_outcome(goal));
            vec![format!(
                "undecided: {}: {}, {name}: {outcome}",
                goal.location, goal.declaration_id
            )]
        });
        [
            vec![wording::headline(&report, &gaps)],
            gaps,
            first_few(refusals.iter().map(|error| vec![of_error(error)])),
            first_few(
                wording::caveats(&report)
                    .into_iter()
                    .map(|caveat| vec![caveat]),
            ),
            first_few(findings.map(finding)),
            first_few(undecided),
        ]
        .concat()
    }
}

impl Brief for Explanation {
    fn brief(self) -> Vec<String> {
        let queries = self
            .queries
            .iter()
            .map(|it| format!("; {}\n{}", it.answer, it.script));
        explain::lines(&self).into_iter().chain(queries).collect()
    }
}

impl Brief for Audit {
    fn brief(self) -> Vec<String> {
        let gaps = self.incomplete.iter().map(|it| line(&it.message)).collect();
        let weaknesses = self
            .weaknesses
            .iter()
            .map(|it| finding(&audit::as_diagnostic(it)));
        [vec![audit::headline(&self)], gaps, first_few(weaknesses)].concat()
    }
}

impl Brief for Comparison {
    fn brief(self) -> Vec<String> {
        let status = wording::status(self.ci_status, self.incomplete.is_empty());
        let failing = self
            .changes
            .iter()
            .filter(|change| change.fails_gate)
            .count();
        let headline = match self.changes.len() {
            0 => format!(
                "{status} under {}: no contract or behaviour was found to differ",
                self.profile
            ),
            all => format!(
                "{status} under {}: {failing} of {all} changes fail",
                self.profile
            ),
        };
        let gaps = self.incomplete.iter().map(|it| line(&it.message)).collect();
        [
            vec![headline],
            gaps,
            first_few(self.changes.iter().map(change)),
        ]
        .concat()
    }
}

impl Brief for RunOutcome {
    fn brief(self) -> Vec<String> {
        let mut lines = Vec::new();
        lines.extend(self.value.map(|value| format!("returned {value}")));
        lines.extend(
            self.failure
                .map(|failure| format!("failed with {} code {}", failure.domain, failure.code)),
        );
        lines.extend(self.capacity.map(|limit| {
            format!("stopped at the limit on {limit}, which is no failure of the program")
        }));
        lines.extend(self.diagnostic.iter().flat_map(finding));
        for (channel, written) in [
            ("stdout", self.stdout_base64),
            ("stderr", self.stderr_base64),
        ] {
            let bytes = written.and_then(|written| BASE64_STANDARD.decode(written).ok());
            lines.extend(
                bytes.map(|bytes| format!("{channel}: {}", String::from_utf8_lossy(&bytes))),
            );
        }
        lines.iter().map(|text| line(text)).collect()
    }
}

impl Brief for Certificate {
    fn brief(self) -> Vec<String> {
        vec![self.certificate]
    }
}

impl Brief for CertificateVerification {
    fn brief(self) -> Vec<String> {
        let checks = &self.checks;
        let mut lines = vec![format!(
            "{}: structure {}, source {}, artifact {}, replay {}, kernel {}",
            self.verdict,
            checks.structure,
            checks.source,
            checks.artifact,
            checks.replay,
            checks.kernel
        )];
        lines.extend(
            self.errors
                .iter()
                .map(|error| format!("error[{}]: {}", error.code, error.message)),
        );
        lines.extend(
            self.claim
                .iter()
                .flat_map(|claim| claim.lines())
                .map(|claim| format!("claim: {claim}")),
        );
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        lines.iter().map(|text| line(text)).collect()
    }
}

pub fn of_error(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Error::Daemon(error)) if !error.diagnostics.is_empty() => {
            first_few(error.diagnostics.iter().map(finding)).join("\n")
        }
        _ => line(&format!("{error:#}")),
    }
}

fn finding(diagnostic: &Diagnostic) -> Vec<String> {
    let Diagnostic {
        location,
        severity,
        code,
        message,
        ..
    } = diagnostic;
    let elsewhere = diagnostic
        .related
        .iter()
        .filter(|it| it.location != *location);
    let related = elsewhere
        .take(MOST_RELATED)
        .map(|it| format!("{}: {}", it.location, it.message));
    let details = related
        .chain(wording::advice(diagnostic))
        .map(|detail| format!("  {detail}"));
    [format!("{location}: {severity}[{code}]: {message}")]
        .into_iter()
        .chain(details)
        .collect()
}

fn change(change: &Change) -> Vec<String> {
    let effect = match change {
        Change {
            fails_gate: true, ..
        } => "fails",
        Change { accepted: true, .. } => "accepted",
        _ => "allowed",
    };
    let mut lines = vec![format!(
        "{}: {} ({effect}) in {}: {}",
        change.location, change.change, change.declaration_id, change.detail
    )];
    if let Some(witness) = &change.witness {
        let result = witness
            .result
            .iter()
            .map(|result| format!(", result {result}"));
        let now = witness
            .candidate_result
            .iter()
            .map(|result| format!(", now {result}"));
        lines.push(format!(
            "  input: {}{}",
            witness.call,
            result.chain(now).collect::<String>()
        ));
    }
    lines
}

/// The lines of the leading items, and a count of the rest.
fn first_few(mut items: impl Iterator<Item = Vec<String>>) -> Vec<String> {
    let mut lines: Vec<_> = items
        .by_ref()
        .take(MOST_ITEMS)
        .flatten()
        .map(|text| line(&text))
        .collect();
    match items.count() {
        0 => {}
        more => lines.push(format!("and {more} more, none graver than these")),
    }
    lines
}

/// One line of bounded length, whatever the source held.
fn line(text: &str) -> String {
    match text.char_indices().nth(MOST_LINE_CHARS) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}
