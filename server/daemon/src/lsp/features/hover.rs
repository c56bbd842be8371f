//! Hover: source, with what is known of it in comments below.

use std::ops::Range;

use semaprax_protocol::{CounterexampleKind, Location};
use serde_json::{Value, json};

use super::claims::Claim;
use super::page::{Answer, At, Page, overlap};
use crate::lsp::diagnostics;

pub fn answer(page: &Page<'_>, At { position }: &At) -> Answer<Option<Value>> {
    let offset = page.document.text.offset(*position);
    let cursor = offset..offset;
    let mut card = Card {
        sections: Vec::new(),
        is_settled: true,
    };

    let index = &page.analysis.compilation().index;
    if let Some((module, name)) = index.definition(page.module, offset as u32) {
        card.add_function(&page.turn_to(module), &name.range());
    }
    if card.sections.is_empty() {
        card.add_function(page, &cursor);
    }
    for claim in page.declarations(&cursor).iter().flat_map(|it| &it.claims) {
        card.is_settled &= claim.is_settled();
        if !claim.is_of_function() && overlap(&claim.bytes, &cursor) {
            card.sections.push(describe(page, claim));
        }
    }
    card.add_findings(page, &cursor);

    let listing = card.sections.join("\n\n");
    let contents = match page.can.markdown {
        true => json!({"kind": "markdown", "value": fenced(&listing)}),
        false => json!({"kind": "plaintext", "value": listing}),
    };
    Answer {
        value: (!listing.is_empty()).then(|| json!({"contents": contents})),
        is_settled: card.is_settled,
    }
}

struct Card {
    sections: Vec<String>,
    is_settled: bool,
}

impl Card {
    /// The whole contract of the function whose declared name is at `name`, if there is one.
    fn add_function(&mut self, page: &Page<'_>, name: &Range<usize>) {
        for declaration in page.declarations(name) {
            let own = declaration.claims.partition_point(Claim::is_of_function);
            if let (whole @ [safety, ..], clauses) = declaration.claims.split_at(own)
                && overlap(&safety.bytes, name)
            {
                let text = page.document.text.as_str();
                let end = clauses
                    .first()
                    .map_or(text.len(), |first| first.bytes.start);
                let head = text[safety.bytes.start..end]
                    .split('{')
                    .next()
                    .unwrap_or_default()
                    .trim_end();
                let signature = head.strip_suffix(" uses").unwrap_or(head).trim_end();
                let verdicts: Vec<_> = whole.iter().map(verdict).collect();
                let mut lines = vec![annotated(&format!("fn {signature}"), &verdicts.join("\n"))];
                lines.extend(clauses.iter().map(|clause| describe(page, clause)));
                self.sections.push(lines.join("\n"));
                self.is_settled &= declaration.claims.iter().all(Claim::is_settled);
            }
        }
    }

    /// The operations that fail here, and the invariants of a loop that starts here.
    fn add_findings(&mut self, page: &Page<'_>, cursor: &Range<usize>) {
        let quote = |location: &Location| {
            let bytes = (location.path == page.path()).then(|| page.document.bytes(location))?;
            overlap(&bytes, cursor).then(|| &page.document.text.as_str()[bytes])
        };
        for diagnostic in &page.view.report.diagnostics {
            if diagnostic
                .counterexample
                .as_ref()
                .is_some_and(|it| it.kind != CounterexampleKind::EnsuresViolated)
                && let Some(operation) = quote(&diagnostic.location)
            {
                self.sections
                    .push(annotated(operation, &diagnostics::in_full(diagnostic)));
            }
        }
        for inferred in &page.view.report.loops {
            if let Some(head) = quote(&inferred.location) {
                let lines = inferred
                    .invariants
                    .iter()
                    .map(|it| format!("inferred invariant: {it}\n"))
                    .chain(
                        inferred
                            .decreases
                            .iter()
                            .map(|it| format!("decreases: {it}\n")),
                    );
                self.sections
                    .push(annotated(head, &lines.collect::<String>()));
            }
        }
    }
}

fn describe(page: &Page<'_>, claim: &Claim<'_>) -> String {
    annotated(
        &page.document.text.as_str()[claim.bytes.clone()],
        &verdict(claim),
    )
}

fn verdict(claim: &Claim<'_>) -> String {
    match claim.grounds() {
        Some(grounds) => format!("{}: {grounds}", claim.label()),
        None => claim.label(),
    }
}

fn annotated(source: &str, remarks: &str) -> String {
    let comments = remarks.lines().map(|line| format!("    // {line}"));
    source
        .lines()
        .map(str::to_owned)
        .chain(comments)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The fence is longer than any run of backticks inside, so no source can close it and become markup.
fn fenced(listing: &str) -> String {
    let longest = listing
        .split(|it| it != '`')
        .map(str::len)
        .max()
        .unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}semaprax\n{listing}\n{fence}")
}
