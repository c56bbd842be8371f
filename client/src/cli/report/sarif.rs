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
            "properties": { "ci_status": report.ci_status, "profile": report.profile, "summary": report.summary,
                "waivers": report.waivers, "functions": report.functions },
        }],
    })
}

/// GitHub's code scanning requires all three texts of every rule.
fn rule(code: &str) -> Value {
    let [title, meaning, help] = match code {
        "SPX-Z701" => [
            "A contract clause is false",
            "On an input that the function admits, it returns with an `ensures` clause false; or a law does not hold.",
            "Run the counterexample, then mend the body, or the clause if it is wrong.",
        ],
        "SPX-Z702" => [
            "An admitted input fails",
            "On an input that the function admits, the run fails: by overflow, a bad index or a callee's contract, for example.",
            "Handle that input in the body, or refuse it with a `requires` clause.",
        ],
        "SPX-Z703" => [
            "`main` always fails",
            "The entry point takes no input, and its one run fails.",
            "Follow the call chain to the failure, and mend it there.",
        ],
        "SPX-Z704" => [
            "A goal is not proved",
            "The goal was neither proved nor refuted, so only its run-time check guards it.",
            "The message says what is in the way. A `//@ invariant` line above a loop often closes the gap.",
        ],
        "SPX-Z705" => [
            "A contract is vacuous",
            "The function was never seen to return, so its contract may promise nothing.",
            "Look for `requires` clauses that contradict each other, or a loop that never ends.",
        ],
        "SPX-Z706" => [
            "A function was not checked",
            "The function uses a construct that the prover does not support.",
            "Rewrite it without that construct, or record test evidence for it in `assurance.toml`.",
        ],
        "SPX-Z708" => [
            "The evidence is weaker than required",
            "A law demands stronger evidence than was found for it.",
            "Make the law provable, or lower the evidence that it demands.",
        ],
        "SPX-Z709" => [
            "A review is due",
            "An entry of `assurance.toml` has passed its `review_by` date.",
            "Have its owner review it, then remove it or set a new date.",
        ],
        "SPX-Z710" => [
            "A written hint was not shown",
            "A `//@` line could not be proved, so no proof uses it.",
            "Correct the line, or add the fact that it depends on.",
        ],
        "SPX-Z711" => [
            "The baseline records a finding that is gone",
            "An entry of the baseline no longer excuses anything.",
            "Run `semaprax-client baseline` again, and commit the smaller file.",
        ],
        "SPX-Z713" => [
            "A waiver has expired, or is not needed",
            "A waiver of `assurance.toml` no longer lets a goal through.",
            "Remove it, or have its owner review it and set a new date.",
        ],
        "SPX-Z730" => [
            "An admitted input never ends",
            "On an input that the function admits, a loop comes back to the values that it had before.",
            "Make every pass of the loop move towards its end, or refuse that input with a `requires` clause.",
        ],
        "SPX-Z731" => [
            "A recursion runs too deep",
            "On an input that the function admits, more than 256 frames are live, which ends the run.",
            "Bound the input with a `requires` clause, or turn the recursion into a loop.",
        ],
        _ => [
            "A source or its configuration needs attention",
            "The compiler or the gate reported this about a source, a manifest or the configuration.",
            "The message names the cause. Run `semaprax-client check` to see it beside the source.",
        ],
    };
    json!({
        "id": code,
        "shortDescription": { "text": title },
        "fullDescription": { "text": meaning },
        "help": { "text": help },
    })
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
        // GitHub reads only the second key.
        result["partialFingerprints"] =
            json!({ "semaprax/v1": fingerprint, "primaryLocationLineHash": fingerprint });
    }
    // Either every result of a run has this member, or none has.
    let waiver = (diagnostic.waived_by.iter()).map(|id| format!("waived by {id}"));
    let reasons = waiver.chain(
        diagnostic
            .baselined
            .then(|| "recorded in the baseline".to_owned()),
    );
    result["suppressions"] = reasons
        .map(|reason| json!({ "kind": "external", "justification": reason }))
        .collect();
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
