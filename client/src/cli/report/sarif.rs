//! SARIF 2.1.0.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use semaprax_protocol::{CheckReport, Diagnostic, Fix, Location, Related};
use serde_json::{Value, json};

use super::wording;
use crate::output::printable;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// All but the unreserved characters and the separator.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub fn log(report: &CheckReport, gaps: &[String]) -> Value {
    let codes: BTreeSet<_> = report
        .diagnostics
        .iter()
        .map(|it| it.code.as_str())
        .collect();
    let notifications = gaps
        .iter()
        .map(|gap| json!({ "level": "error", "message": message(gap) }));
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "semaprax",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": codes.into_iter().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": gaps.is_empty(),
                "toolExecutionNotifications": notifications.collect::<Vec<_>>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": report.diagnostics.iter().map(result).collect::<Vec<_>>(),
            "properties": { "ci_status": report.ci_status, "profile": report.profile, "summary": report.summary },
        }],
    })
}

fn rule(code: &str) -> Value {
    let title = match code {
        "SPX-Z701" => "A contract clause is false",
        "SPX-Z702" => "An admitted input fails",
        "SPX-Z703" => "`main` always fails",
        "SPX-Z704" => "A goal is not proved",
        "SPX-Z705" => "A contract is vacuous",
        "SPX-Z706" => "A function was not checked",
        "SPX-Z708" => "The evidence is weaker than required",
        "SPX-Z709" => "An assumption is due for review",
        "SPX-Z710" => "A loop invariant was not shown",
        "SPX-Z711" => "The baseline records a finding that is gone",
        _ => return json!({ "id": code }),
    };
    json!({ "id": code, "shortDescription": { "text": title } })
}

fn result(diagnostic: &Diagnostic) -> Value {
    let mut place = json!({ "physicalLocation": physical(&diagnostic.location) });
    if let Some(id) = &diagnostic.declaration_id {
        place["logicalLocations"] = json!([{ "fullyQualifiedName": id }]);
    }
    let mut result = json!({
        "ruleId": diagnostic.code,
        // The three severities are spelled as SARIF's levels are.
        "level": diagnostic.severity,
        "message": message(&wording::in_full(diagnostic)),
        "locations": [place],
    });
    if !diagnostic.related.is_empty() {
        // A recursion repeats a place, and these must be distinct.
        let numbered = diagnostic.related.iter().zip(1..).map(|(it, id)| {
            let mut location = related(it);
            location["id"] = json!(id);
            location
        });
        result["relatedLocations"] = numbered.collect();
    }
    if let Some(input) = &diagnostic.counterexample {
        result["properties"] = json!({ "counterexample": input });
        if input.trace.len() > 1 {
            let steps: Value = input
                .trace
                .iter()
                .map(|step| json!({ "location": related(step) }))
                .collect();
            result["codeFlows"] = json!([{ "threadFlows": [{ "locations": steps }] }]);
        }
    }
    if let Some(it) = &diagnostic.fix {
        result["fixes"] = json!([fix(it)]);
    }
    if let Some(fingerprint) = &diagnostic.fingerprint {
        result["partialFingerprints"] = json!({ "semaprax/v1": fingerprint });
    }
    // Either every result of a run has this member, or none has.
    result["suppressions"] = if diagnostic.baselined {
        json!([{ "kind": "external", "justification": "recorded in the baseline" }])
    } else {
        json!([])
    };
    result
}

fn fix(fix: &Fix) -> Value {
    json!({
        "description": message(&format!("Add `requires {}`", printable(&fix.requires))),
        "artifactChanges": [{
            "artifactLocation": artifact(&fix.location.path),
            "replacements": [{ "deletedRegion": region(&fix.location), "insertedContent": { "text": fix.text } }],
        }],
    })
}

fn related(related: &Related) -> Value {
    json!({ "physicalLocation": physical(&related.location), "message": message(&printable(&related.message)) })
}

fn physical(location: &Location) -> Value {
    json!({ "artifactLocation": artifact(&location.path), "region": region(location) })
}

fn artifact(path: &str) -> Value {
    let encoded = utf8_percent_encode(path.strip_prefix("./").unwrap_or(path), ESCAPED_IN_PATH);
    let scheme = if path.starts_with('/') { "file://" } else { "" };
    json!({ "uri": format!("{scheme}{encoded}") })
}

fn region(location: &Location) -> Value {
    json!({
        "startLine": location.line,
        "startColumn": location.column,
        "endLine": location.end_line,
        "endColumn": location.end_column,
    })
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({ "text": text })
}
