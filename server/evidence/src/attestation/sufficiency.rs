//! What an envelope's reports add up to. Its own `status` and summary are never trusted.

use std::collections::{BTreeMap, BTreeSet};

use super::ijson::Json;

/// The result of one report, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Failed,
    Inconclusive,
    Missing,
    Skipped,
    Passed,
}

#[derive(Clone, Copy, Debug)]
pub struct Report<'a> {
    pub verifier: &'a str,
    /// `None` for a self-assertion, which neither helps nor harms.
    pub outcome: Option<Outcome>,
}

impl<'a> Report<'a> {
    pub(super) fn read(verification: &'a Json) -> Self {
        let outcome = match verification["result"].text() {
            "passed" => Outcome::Passed,
            "skipped" => Outcome::Skipped,
            "missing" => Outcome::Missing,
            "inconclusive" | "stale" => Outcome::Inconclusive,
            _ => Outcome::Failed,
        };
        let counts = matches!(
            verification["source"].text(),
            "executed" | "verifier_authoritative"
        );
        Self {
            verifier: verification["verifier"].text(),
            outcome: counts.then_some(outcome),
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Summary<'a> {
    pub status: &'static str,
    /// The members of `verification_summary`, each sorted by code point.
    pub lists: [(&'static str, Vec<&'a str>); 7],
}

/// A verifier's outcome is its worst counted result, so a retry cannot hide a failure.
pub fn summarise<'a>(
    required: impl IntoIterator<Item = &'a str>,
    reports: impl IntoIterator<Item = Report<'a>>,
) -> Summary<'a> {
    let required: BTreeSet<_> = required.into_iter().collect();
    let mut outcomes = BTreeMap::<_, Outcome>::new();
    let mut asserted = BTreeSet::new();
    for Report { verifier, outcome } in reports {
        if let Some(outcome) = outcome {
            let worst = outcomes.entry(verifier).or_insert(outcome);
            *worst = outcome.min(*worst);
        } else {
            asserted.insert(verifier);
        }
    }

    let ended = |wanted| {
        outcomes
            .iter()
            .filter(move |(_, outcome)| **outcome == wanted)
            .map(|(name, _)| *name)
    };
    let blocking = |wanted| {
        ended(wanted)
            .filter(|name| required.is_empty() || required.contains(name))
            .collect::<Vec<_>>()
    };
    let required_where = |test: &dyn Fn(&str) -> bool| {
        required
            .iter()
            .copied()
            .filter(|name| test(name))
            .collect::<Vec<_>>()
    };
    let passed: Vec<_> = ended(Outcome::Passed).collect();
    let (failed, inconclusive) = (blocking(Outcome::Failed), blocking(Outcome::Inconclusive));
    let missing =
        required_where(&|name| matches!(outcomes.get(name), None | Some(Outcome::Missing)));
    let skipped = required_where(&|name| outcomes.get(name) == Some(&Outcome::Skipped));
    let unbacked = required_where(&|name| asserted.contains(name) && !outcomes.contains_key(name));

    let status = if !failed.is_empty() {
        "failed"
    } else if !missing.is_empty() || !skipped.is_empty() {
        "incomplete"
    } else if !inconclusive.is_empty() {
        "inconclusive"
    } else if !required.is_empty() || (!passed.is_empty() && passed.len() == outcomes.len()) {
        "verified"
    } else {
        "incomplete"
    };
    let lists = [
        ("required", required.into_iter().collect()),
        ("passed", passed),
        ("failed", failed),
        ("inconclusive", inconclusive),
        ("missing", missing),
        ("skipped", skipped),
        ("unbacked_self_assertions", unbacked),
    ];
    Summary { status, lists }
}
