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
    /// The declaration whose finding this one only repeats.
    repeats: Option<String>,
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
        diagnostic: Diagnostic,
    ) -> GateEffect<'a> {
        self.add_repeat(declaration_id, identity, fails, diagnostic, None)
    }

    /// A finding that only repeats one of the declaration `repeats` counts for the gate and the
    /// baseline as any other. It is shown only if it is an error and that one is not.
    pub fn add_repeat(
        &mut self,
        declaration_id: &str,
        identity: &Identity,
        fails: bool,
        mut diagnostic: Diagnostic,
        repeats: Option<&str>,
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
                    repeats: repeats.map(str::to_owned),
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
        self.drop_repeats();
        self.diagnostics.sort_by(|a, b| {
            (a.severity, weight(a), &a.location).cmp(&(b.severity, weight(b), &b.location))
        });
        for diagnostic in &mut self.diagnostics {
            diagnostic.brief = weight(diagnostic) >= Weight::Remote;
        }
        self.diagnostics
    }

    fn drop_repeats(&mut self) {
        let kind = |diagnostic: &Diagnostic| match diagnostic.code.as_str() {
            codes::MAIN_FAILS => codes::CAN_FAIL.to_owned(),
            code => code.to_owned(),
        };
        let mut originals: HashMap<_, Vec<_>> = HashMap::new();
        let mut repeats = Vec::new();
        for entry in self.by_fingerprint.values() {
            let diagnostic = &self.diagnostics[entry.index];
            match &entry.repeats {
                Some(origin) => {
                    repeats.push((entry.index, (Some(origin.clone()), kind(diagnostic))))
                }
                None => originals
                    .entry((diagnostic.declaration_id.clone(), kind(diagnostic)))
                    .or_default()
                    .push(entry.index),
            }
        }
        let mut dropped = HashSet::new();
        for (index, origin) in repeats {
            let originals = originals.get(&origin).map_or(&[][..], Vec::as_slice);
            let severity = |index: usize| self.diagnostics[index].severity;
            match originals {
                _ if severity(index) != Severity::Error => {}
                _ if originals.iter().any(|&it| severity(it) == Severity::Error) => {}
                // Nothing excuses the hang, so it is shown where it is, and fails the gate there.
                &[hang] if origin.1 == codes::NEVER_ENDS && severity(hang) == Severity::Warning => {
                    self.diagnostics[hang].severity = Severity::Error;
                }
                _ => continue,
            }
            dropped.insert(index);
        }
        let mut indices = 0..;
        self.diagnostics.retain(|_| {
            indices
                .next()
                .is_some_and(|index| !dropped.contains(&index))
        });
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
    TurnedAway,
}

fn weight(diagnostic: &Diagnostic) -> Weight {
    let found = diagnostic.counterexample.as_deref();
    let is_small = found.is_some_and(|found| found.small);
    match (diagnostic.code.as_str(), diagnostic.reach) {
        (codes::CLAUSE_FALSE | codes::MAIN_FAILS, _) => Weight::False,
        (codes::CAN_FAIL, _) if found.is_some_and(|it| it.in_requires.is_some()) => {
            Weight::TurnedAway
        }
        (codes::NEVER_ENDS | codes::TOO_DEEP, Some(Reach::Reached)) => {
            Weight::ReachedWithSmallInput
        }
        (codes::NEVER_ENDS | codes::TOO_DEEP, _) => Weight::SmallInput,
        (codes::CAN_FAIL, Some(Reach::Reached)) if is_small => Weight::ReachedWithSmallInput,
        (codes::CAN_FAIL, Some(Reach::Reached)) => Weight::Reached,
        (codes::CAN_FAIL, _) if is_small => Weight::SmallInput,
        (codes::CAN_FAIL, Some(Reach::Unreached)) => Weight::Unreached,
        (codes::CAN_FAIL, _) => Weight::Remote,
        _ if diagnostic.fingerprint.is_none() => Weight::Uncompiled,
        _ => Weight::Undecided,
    }
}
