//! A comparison, for a terminal.

use std::fmt::{self, Write};

use semaprax_protocol::{Change, ChangeKind, CiStatus, Comparison, Witness};

use crate::output::{BAD, DOUBTFUL, FAINT, GOOD, STRONG, count, printable};

pub fn render(comparison: &Comparison) -> Result<String, fmt::Error> {
    let mut out = String::new();
    for change in &comparison.changes {
        let (word, style) = match change {
            Change {
                fails_gate: true, ..
            } => ("error", BAD),
            Change { accepted: true, .. } => ("accepted", DOUBTFUL),
            _ => ("note", GOOD),
        };
        let (id, location) = (
            printable(&change.declaration_id),
            printable(&change.location.to_string()),
        );
        writeln!(
            out,
            "{style}{word}[{}]{style:#}: {STRONG}{id}{STRONG:#} {FAINT}at {location}{FAINT:#}",
            change.change
        )?;
        writeln!(out, "  {}", printable(&change.detail))?;
        if let Some(witness) = &change.witness {
            writeln!(
                out,
                "  {STRONG}witness{STRONG:#}: {}",
                printable(&story(change.change, witness))
            )?;
        }
        writeln!(out)?;
    }
    if !comparison.proved_equal.is_empty() {
        let ids = comparison.proved_equal.join(", ");
        writeln!(out, "{GOOD}proved equal{GOOD:#}: {}\n", printable(&ids))?;
    }
    outcome(&mut out, comparison)?;
    Ok(out)
}

fn story(kind: ChangeKind, witness: &Witness) -> String {
    let Witness {
        call,
        result,
        candidate_result,
        failure,
        ..
    } = witness;
    let now = match (candidate_result, failure) {
        (Some(value), _) => Some(format!("returns {value}")),
        (None, failure) => failure
            .as_ref()
            .map(|failure| format!("fails with {}, code {}", failure.domain, failure.code)),
    };
    match (kind, result, now) {
        (ChangeKind::PostconditionWeakened | ChangeKind::ContractRemoved, Some(result), _) => {
            format!("{call} may now return {result}")
        }
        (ChangeKind::PostconditionStrengthened, Some(result), _) => {
            format!("{call} may no longer return {result}")
        }
        (ChangeKind::PreconditionStrengthened, Some(result), _) => {
            format!("{call} returned {result}, and is now refused")
        }
        (ChangeKind::PreconditionWeakened, ..) => format!("{call} is now admitted"),
        (ChangeKind::PostconditionWeakened, None, None) => format!("{call} is now valid"),
        (ChangeKind::PostconditionStrengthened, None, None) => format!("{call} is no longer valid"),
        (ChangeKind::RefutationHidden, _, Some(now)) => format!("{call} now {now}"),
        (_, Some(result), None) => format!("{call} returned {result}, and now does not return"),
        (_, Some(result), Some(now)) => format!("{call} returned {result}, and now {now}"),
        (_, None, Some(now)) => format!("{call} now {now}"),
        (_, None, None) => call.clone(),
    }
}

fn outcome(out: &mut String, comparison: &Comparison) -> fmt::Result {
    let (word, style) = match comparison.ci_status {
        _ if !comparison.incomplete.is_empty() => ("INCOMPLETE", DOUBTFUL),
        CiStatus::Pass => ("PASS", GOOD),
        CiStatus::Fail => ("FAIL", BAD),
    };
    let files = count(
        comparison
            .base_files
            .len()
            .max(comparison.candidate_files.len()) as u64,
        "file",
    );
    let changes = count(comparison.changes.len() as u64, "change");
    write!(
        out,
        "{style}{word}{style:#} under {}: {changes} in {files}",
        comparison.profile
    )?;
    let failing = comparison
        .changes
        .iter()
        .filter(|change| change.fails_gate)
        .count();
    let accepted = comparison
        .changes
        .iter()
        .filter(|change| change.accepted)
        .count();
    for (number, what) in [(failing, "failing"), (accepted, "accepted")]
        .into_iter()
        .filter(|&(number, _)| number > 0)
    {
        write!(out, ", {number} {what}")?;
    }
    writeln!(out)?;
    comparison
        .incomplete
        .iter()
        .try_for_each(|gap| writeln!(out, "  {}", printable(&gap.message)))?;
    if let Some(first) = comparison.changes.iter().find(|change| change.fails_gate) {
        let id = shlex::try_quote(&first.declaration_id).unwrap_or("ID".into());
        writeln!(
            out,
            "  if a change is intended, name its id: --accept {}",
            printable(&id)
        )?;
    }
    Ok(())
}
