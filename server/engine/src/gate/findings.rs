//! Collects findings, once each, and settles how severe they are.

use std::collections::HashMap;

use semaprax_protocol::{Diagnostic, Reach, Severity};

use crate::codes;
use crate::key::KeyBuilder;
use crate::policy::Baseline;

pub struct Findings<'a> {
    baseline: &'a Baseline,
    diagnostics: Vec<Diagnostic>,
    by_fingerprint: HashMap<String, usize>,
}

/// What a finding means for the goal that it is about.
#[derive(Clone, Copy, Default)]
pub struct GateEffect {
    pub fails: bool,
    pub baselined: bool,
}

impl<'a> Findings<'a> {
    pub fn new(baseline: &'a Baseline) -> Self {
        Self {
            baseline,
            diagnostics: Vec::new(),
            by_fingerprint: HashMap::new(),
        }
    }

    /// `identity` tells the finding from others of its code and declaration, and holds no position.
    /// It is an error if `fails`, and else as severe as it comes.
    pub fn add(
        &mut self,
        declaration_id: &str,
        identity: &str,
        fails: bool,
        mut diagnostic: Diagnostic,
    ) -> GateEffect {
        let digest = KeyBuilder::default()
            .add(&diagnostic.code)
            .add(declaration_id)
            .add(identity)
            .finish();
        let fingerprint = hex::encode(&digest[..16]);
        let baselined = self.baseline.findings.contains_key(&fingerprint);
        let index = *self
            .by_fingerprint
            .entry(fingerprint.clone())
            .or_insert_with(|| {
                diagnostic.declaration_id = Some(declaration_id.to_owned());
                diagnostic.fingerprint = Some(fingerprint);
                diagnostic.baselined = baselined;
                self.diagnostics.push(diagnostic);
                self.diagnostics.len() - 1
            });
        if baselined {
            self.diagnostics[index].severity = Severity::Note;
        } else if fails {
            self.diagnostics[index].severity = Severity::Error;
        }
        GateEffect {
            fails: fails && !baselined,
            baselined: fails && baselined,
        }
    }

    /// Adds what no baseline can excuse.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// How many entries of the baseline matched no finding.
    pub fn stale(&self) -> usize {
        self.baseline
            .findings
            .keys()
            .filter(|recorded| !self.by_fingerprint.contains_key(*recorded))
            .count()
    }

    /// Most important first.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by(|a, b| {
            (a.severity, a.brief, weight(a), &a.location).cmp(&(
                b.severity,
                b.brief,
                weight(b),
                &b.location,
            ))
        });
        for diagnostic in &mut self.diagnostics {
            diagnostic.brief |= weight(diagnostic) >= Weight::Remote;
        }
        self.diagnostics
    }
}

impl std::ops::BitOr for GateEffect {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let fails = self.fails || other.fails;
        Self {
            fails,
            baselined: !fails && (self.baselined || other.baselined),
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Uncompiled,
    False,
    ReachedWithSmallInput,
    Reached,
    SmallInput,
    Undecided,
    Remote,
    Unreached,
}

fn weight(diagnostic: &Diagnostic) -> Weight {
    let is_small = diagnostic
        .counterexample
        .as_ref()
        .is_some_and(|found| found.small);
    match (diagnostic.code.as_str(), diagnostic.reach) {
        (codes::CLAUSE_FALSE | codes::MAIN_FAILS, _) => Weight::False,
        (codes::CAN_FAIL, Some(Reach::Reached)) if is_small => Weight::ReachedWithSmallInput,
        (codes::CAN_FAIL, Some(Reach::Reached)) => Weight::Reached,
        (codes::CAN_FAIL, _) if is_small => Weight::SmallInput,
        (codes::CAN_FAIL, Some(Reach::Unreached)) => Weight::Unreached,
        (codes::CAN_FAIL, _) => Weight::Remote,
        _ if diagnostic.fingerprint.is_none() => Weight::Uncompiled,
        _ => Weight::Undecided,
    }
}
