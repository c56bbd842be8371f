//! Turns the verdicts that there are so far into a check report.

use std::cell::LazyCell;
use std::collections::HashSet;

use semaprax_lang::hir::{GapKind, Law, ModuleId};
use semaprax_protocol::{self as wire, CheckReport, CiStatus, Error, Profile, Reason, Severity};
use semaprax_prover::{Counterexample, Reach, Reachability};

use super::failures::Failures;
use super::findings::Findings;
use super::summary::summary;
use super::verdicts::{self, Verdicts};
use super::{Rules, blank_report};
use crate::Analysis;
use crate::goals::{Claim, Goal};
use crate::obligations::Basis;
use crate::policy::Coverage;
use crate::proving::Proofs;

pub struct Judge<'a> {
    pub proofs: &'a Proofs<'a>,
    pub analysis: &'a Analysis,
    pub rules: &'a Rules,
    pub coverage: Coverage<'a>,
}

/// The report while it is being written.
pub struct Draft<'a> {
    pub report: CheckReport,
    pub verdicts: Verdicts<'a>,
    /// A goal fails the gate, and no time-out is the cause.
    pub is_settled: bool,
}

impl<'a> Judge<'a> {
    pub fn new(proofs: &'a Proofs<'a>, rules: &'a Rules) -> Result<Self, Error> {
        let analysis = proofs.analysis;
        // Broken source would explain an id that matches nothing.
        let coverage = Coverage::new(
            rules.config.as_ref().filter(|_| !analysis.has_errors()),
            analysis,
        )?;
        Ok(Self {
            proofs,
            analysis,
            rules,
            coverage,
        })
    }

    pub fn report(&self) -> CheckReport {
        self.write(&HashSet::new(), false)
    }

    /// Once every goal is decided. Laws that ask for a theorem go to Lean, if there is one.
    pub fn final_report(&self) -> Result<CheckReport, Error> {
        let mut theorems = HashSet::new();
        for goal in self
            .theorem_laws()
            .filter_map(|law| self.proofs.goal_of_law(law))
        {
            if self.proofs.is_theorem(&goal)? {
                theorems.insert(goal.declaration_id);
            }
        }
        Ok(self.write(&theorems, true))
    }

    pub fn theorem_laws(&self) -> impl Iterator<Item = &Law> {
        let focus = self.analysis.focus();
        let laws = focus.flat_map(|module| self.analysis.laws(module));
        laws.filter(|law| asks_for_theorem(law))
    }

    fn write(&self, theorems: &HashSet<&str>, is_final: bool) -> CheckReport {
        let (analysis, rules) = (self.analysis, self.rules);
        let entries = analysis.entries();
        let can_reach = !entries.is_empty()
            && entries
                .iter()
                .all(|&entry| self.proofs.report(entry).is_some());
        self.proofs.with_prover(|prover| {
            let reachability = LazyCell::new(|| Reachability::new(prover, &entries));
            let reach = |found: &Counterexample| match reachability.of(found) {
                Reach::Reached(entry) => (wire::Reach::Reached, Some(analysis.call_of(entry))),
                Reach::Never => (wire::Reach::Unreached, None),
                Reach::Unknown => (wire::Reach::Unknown, None),
            };
            let mut draft = Draft {
                report: blank_report(&rules.ruling, &rules.ruling.in_focus(analysis)),
                verdicts: Verdicts {
                    proofs: self.proofs,
                    findings: Findings::new(&rules.baseline),
                    failures: Failures::new(self.proofs, can_reach.then_some(&reach)),
                },
                is_settled: false,
            };
            for module in analysis.focus() {
                let profile = rules.ruling.in_module(analysis, module).profile;
                for goal in self.proofs.goals(module) {
                    if !is_final && goal.law.is_some_and(asks_for_theorem) {
                        continue;
                    }
                    self.add_goal(
                        &mut draft,
                        &goal,
                        profile,
                        goal.law.is_some() && theorems.contains(goal.declaration_id),
                    );
                }
                self.add_unchecked(&mut draft, module, profile);
                analysis
                    .declared(module)
                    .iter()
                    .for_each(|&function| self.add_loops(&mut draft, function));
            }
            self.add_assumptions(&mut draft);
            self.add_obstacles(&mut draft);
            if is_final {
                self.add_stale_baseline(&mut draft);
            }
            self.conclude(draft)
        })
    }

    fn add_goal(&self, draft: &mut Draft<'_>, goal: &Goal<'_>, profile: Profile, is_theorem: bool) {
        let effect = draft.verdicts.of_goal(goal, profile, is_theorem);
        let mut shown = goal.to_wire(self.analysis);
        (shown.fails_gate, shown.baselined) = (effect.fails, effect.baselined);
        if is_theorem {
            shown.evidence = Some(wire::Class::TheoremProved);
        }
        draft.report.goals.push(shown);

        let could_fail = match profile {
            Profile::ReportOnly => false,
            Profile::RequireStatic => true,
            _ => {
                goal.law.is_some()
                    || matches!(goal.claim, Claim::Ensures(_))
                    || self.analysis.is_entry(goal.function)
            }
        };
        match goal.incomplete(self.analysis) {
            Some(incomplete) if incomplete.reason == Reason::Timeout && !could_fail => {}
            Some(incomplete)
                if draft
                    .report
                    .incomplete
                    .iter()
                    .any(|known| known.reason == incomplete.reason) => {}
            Some(incomplete) => draft.report.incomplete.push(incomplete),
            None => draft.is_settled |= effect.fails,
        }
    }

    fn add_unchecked(&self, draft: &mut Draft<'_>, module: ModuleId, profile: Profile) {
        for obligation in self.analysis.unchecked_obligations(module) {
            let gap = self
                .analysis
                .find(obligation.declaration_id)
                .and_then(|id| self.analysis.function(id).gap.as_ref());
            if let Basis::Unchecked { construct, span } = obligation.basis
                && gap.is_none_or(|gap| gap.kind == GapKind::Unsupported)
            {
                let is_tested = self
                    .coverage
                    .of(&obligation)
                    .is_some_and(|records| !records.test_evidence.is_empty());
                let fails = profile
                    < if is_tested {
                        Profile::AllowTestEvidence
                    } else {
                        Profile::ReportOnly
                    };
                let diagnostic = verdicts::unchecked(
                    obligation.declaration_id,
                    construct,
                    self.analysis.location(module, span),
                );
                draft.is_settled |= draft
                    .verdicts
                    .findings
                    .add(obligation.declaration_id, "", fails, diagnostic)
                    .fails;
            }
        }
    }

    fn conclude(
        &self,
        Draft {
            mut report,
            mut verdicts,
            is_settled,
        }: Draft<'_>,
    ) -> CheckReport {
        let analysis = self.analysis;
        let compiler_said = analysis.compile_diagnostics();
        let compiles = compiler_said
            .iter()
            .all(|found| found.severity != Severity::Error);
        report
            .incomplete
            .retain(|incomplete| compiles && !(is_settled && incomplete.reason == Reason::Timeout));
        compiler_said
            .into_iter()
            .for_each(|diagnostic| verdicts.findings.push(diagnostic));
        report.diagnostics = verdicts.findings.finish();
        report.files = self.rules.files_read(&analysis.inputs);
        report.summary = summary(analysis, &report);
        report.ci_status = if report.summary.errors == 0 && report.incomplete.is_empty() {
            CiStatus::Pass
        } else {
            CiStatus::Fail
        };
        report
    }
}

fn asks_for_theorem(law: &Law) -> bool {
    law.evidence == wire::Class::TheoremProved.as_str()
}
