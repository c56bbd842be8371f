//! Collects findings, once each, and settles how severe they are.

use std::collections::{BTreeSet, HashMap, HashSet};

use semaprax_protocol::{Diagnostic, Reach, Severity};

use super::identity::Identity;
use crate::codes;
use crate::policy::{Baseline, Recorded, Waiver};

pub struct Findings<'a> {
    baseline: &'a Baseline,
    /// The entries of the baseline that a finding matches exactly, and that so excuse no other.
    taken: &'a HashSet<String>,
    /// Excuses whatever is added from now on.
    pub waiver: Option<&'a Waiver>,
    diagnostics: Vec<Diagnostic>,
    by_fingerprint: HashMap<String, Entry>,
}

struct Entry {
    index: usize,
    shape: String,
    /// The fingerprint under which the baseline records it.
    recorded_as: Option<String>,
    /// Some goal that no waiver covers fails by it.
    fails: bool,
}

/// What a finding means for the goal that it is about.
#[derive(Clone, Copy, Default)]
pub struct GateEffect<'a> {
    pub fails: bool,
    pub baselined: bool,
    pub waiver: Option<&'a Waiver>,
}

impl GateEffect<'_> {
    /// For a goal whose finding is reported elsewhere.
    pub fn failing_if(fails: bool) -> Self {
        Self {
            fails,
            ..Self::default()
        }
    }
}

impl<'a> Findings<'a> {
    pub fn new(baseline: &'a Baseline, taken: &'a HashSet<String>) -> Self {
        Self {
            baseline,
            taken,
            waiver: None,
            diagnostics: Vec::new(),
            by_fingerprint: HashMap::new(),
        }
    }

    /// It is an error if `fails`, and else as severe as it comes. What is excused is a note.
    pub fn add(
        &mut self,
        declaration_id: &str,
        identity: &Identity,
        fails: bool,
        mut diagnostic: Diagnostic,
    ) -> GateEffect<'a> {
        let waiver = self
            .waiver
            .filter(|_| diagnostic.code != codes::CLAUSE_FALSE);
        let [fingerprint, shape] = identity.digests(&diagnostic.code, declaration_id);
        let entry = self
            .by_fingerprint
            .entry(fingerprint.clone())
            .or_insert_with(|| {
                let recorded = self.baseline.findings.get(&fingerprint).or_else(|| {
                    let renamed = self.baseline.of_shape(&shape);
                    renamed.filter(|recorded| !self.taken.contains(&recorded.fingerprint))
                });
                diagnostic.declaration_id = Some(declaration_id.to_owned());
                diagnostic.fingerprint = Some(fingerprint);
                diagnostic.baselined = recorded.is_some();
                self.diagnostics.push(diagnostic);
                Entry {
                    index: self.diagnostics.len() - 1,
                    shape,
                    recorded_as: recorded.map(|recorded| recorded.fingerprint.clone()),
                    fails: false,
                }
            });
        let diagnostic = &mut self.diagnostics[entry.index];
        let effect = GateEffect {
            fails: fails && waiver.is_none() && !diagnostic.baselined,
            baselined: fails && waiver.is_none() && diagnostic.baselined,
            waiver,
        };
        entry.fails |= effect.fails;
        if entry.fails {
            (diagnostic.severity, diagnostic.waived_by) = (Severity::Error, None);
        } else if diagnostic.baselined || waiver.is_some() {
            diagnostic.severity = Severity::Note;
            diagnostic.waived_by = diagnostic.waived_by.take().or(waiver.map(Waiver::id));
        }
        effect
    }

    /// Adds what no baseline can excuse.
    pub fn push(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    /// How many entries of the baseline matched no finding.
    pub fn stale(&self) -> usize {
        let matched: HashSet<_> = self.matches().map(|(_, recorded)| recorded).collect();
        self.baseline.findings.len() - matched.len()
    }

    /// The entries of the baseline that excused both their own finding and another of its shape.
    pub fn used_twice(&self) -> HashSet<String> {
        let by_shape = self.matches().filter(|(own, recorded)| own != recorded);
        let twice = by_shape.filter(|(_, recorded)| self.by_fingerprint.contains_key(*recorded));
        twice.map(|(_, recorded)| recorded.clone()).collect()
    }

    fn matches(&self) -> impl Iterator<Item = (&String, &String)> {
        let entries = self.by_fingerprint.iter();
        entries.filter_map(|(own, entry)| Some((own, entry.recorded_as.as_ref()?)))
    }

    /// The chosen findings as a baseline holds them.
    pub fn records(&self, is_chosen: fn(&Diagnostic) -> bool) -> BTreeSet<Recorded> {
        let records = self
            .by_fingerprint
            .iter()
            .filter_map(|(fingerprint, entry)| {
                let finding = Some(&self.diagnostics[entry.index]).filter(|it| is_chosen(it))?;
                Some(Recorded {
                    declaration_id: finding.declaration_id.clone()?,
                    code: finding.code.clone(),
                    fingerprint: fingerprint.clone(),
                    shape: Some(entry.shape.clone()),
                    message: finding.message.clone(),
                })
            });
        records.collect()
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

impl std::ops::BitOr for GateEffect<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        let fails = self.fails || other.fails;
        Self {
            fails,
            baselined: !fails && (self.baselined || other.baselined),
            waiver: self.waiver.or(other.waiver).filter(|_| !fails),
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
