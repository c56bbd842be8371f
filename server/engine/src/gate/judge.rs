//! Turns the verdicts that there are so far into a check report.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashSet};

use semaprax_lang::hir::{GapKind, Law, ModuleId};
use semaprax_protocol::{
    self as wire, CheckReport, CiStatus, Diagnostic, Error, Profile, Reason, Severity,
};
use semaprax_prover::{Counterexample, Reach, Reachability};

use super::failures::Failures;
use super::findings::Findings;
use super::identity::Identity;
use super::rules::Rules;
use super::scope::Scope;
use super::summary::{blank_report, summary};
use super::verdicts::{self, Verdicts};
use crate::Analysis;
use crate::goals::{Claim, Goal};
use crate::obligations::Basis;
use crate::policy::{Coverage, Recorded, Waiver, Waivers, goal_locator};
use crate::proving::Proofs;

pub struct Judge<'a> {
    pub proofs: &'a Proofs<'a>,
    pub analysis: &'a Analysis,
    pub rules: &'a Rules,
    pub scope: &'a Scope,
    pub coverage: Coverage<'a>,
    pub waivers: Waivers<'a>,
}

/// The report while it is being written.
pub struct Draft<'a> {
    pub report: CheckReport,
    pub verdicts: Verdicts<'a>,
    /// A goal fails the gate, and no time-out is the cause.
    pub is_settled: bool,
}

impl<'a> Judge<'a> {
    pub fn new(proofs: &'a Proofs<'a>, rules: &'a Rules, scope: &'a Scope) -> Result<Self, Error> {
        let analysis = proofs.analysis;
        // Broken source would explain an id that matches nothing.
        let config = rules.config.as_ref().filter(|_| !analysis.has_errors());
        Ok(Self {
            proofs,
            analysis,
            rules,
            scope,
            coverage: Coverage::new(config, analysis)?,
            waivers: Waivers::new(config, analysis, rules.as_of.as_ref())?,
        })
    }

    pub fn report(&self) -> CheckReport {
        self.write(None, &HashSet::new(), |_| false).0
    }

    /// Once every goal is decided. Laws that ask for a theorem go to Lean, if there is one.
    pub fn final_report(&self) -> Result<CheckReport, Error> {
        Ok(self.final_findings(|_| false)?.0)
    }

    /// The final report, and the chosen findings as a baseline holds them.
    pub fn final_findings(
        &self,
        is_chosen: fn(&Diagnostic) -> bool,
    ) -> Result<(CheckReport, BTreeSet<Recorded>), Error> {
        let mut theorems = HashSet::new();
        for goal in self
            .theorem_laws()
            .filter_map(|law| self.proofs.goal_of_law(law))
        {
            if self.proofs.is_theorem(&goal)? {
                theorems.insert(goal.declaration_id);
            }
        }
        Ok(self.write(Some(&theorems), &HashSet::new(), is_chosen))
    }

    pub fn theorem_laws(&self) -> impl Iterator<Item = &Law> {
        let focus = self.analysis.focus();
        let laws = focus.flat_map(|module| self.scope.laws(self.analysis, module));
        laws.filter(|law| asks_for_theorem(law))
    }

    /// `theorems` is None until the end. `taken` is as for [`Findings::new`].
    fn write(
        &self,
        theorems: Option<&HashSet<&str>>,
        taken: &HashSet<String>,
        is_chosen: fn(&Diagnostic) -> bool,
    ) -> (CheckReport, BTreeSet<Recorded>) {
        let is_final = theorems.is_some();
        let (analysis, rules) = (self.analysis, self.rules);
        let entries = analysis.entries();
        let can_reach = !entries.is_empty()
            && !self.scope.is_narrowed()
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
                    findings: Findings::new(&rules.baseline, taken),
                    failures: Failures::new(
                        self.proofs,
                        self.scope,
                        &self.waivers,
                        can_reach.then_some(&reach),
                    ),
                },
                is_settled: false,
            };
            for module in analysis.focus() {
                let profile = rules.ruling.in_module(analysis, module).profile;
                for goal in self.scope.goals(self.proofs, module) {
                    if !is_final && goal.law.is_some_and(asks_for_theorem) {
                        continue;
                    }
                    self.add_goal(
                        &mut draft,
                        &goal,
                        profile,
                        goal.law.is_some()
                            && theorems.is_some_and(|it| it.contains(goal.declaration_id)),
                    );
                }
                self.add_unchecked(&mut draft, module, profile);
                for function in self.scope.functions(analysis, module) {
                    self.add_loops(&mut draft, function);
                }
            }
            let used_twice = draft.verdicts.findings.used_twice();
            if !used_twice.is_empty() {
                return self.write(theorems, &(taken | &used_twice), is_chosen);
            }
            self.add_assumptions(&mut draft);
            self.add_waivers(&mut draft, is_final);
            self.add_obstacles(&mut draft);
            if is_final {
                self.add_stale_baseline(&mut draft);
            }
            let records = draft.verdicts.findings.records(is_chosen);
            (self.conclude(draft), records)
        })
    }

    fn add_goal<'d>(
        &'d self,
        draft: &mut Draft<'d>,
        goal: &Goal<'_>,
        profile: Profile,
        is_theorem: bool,
    ) {
        let mut shown = goal.to_wire();
        if !self.waivers.is_empty() {
            draft.verdicts.findings.waiver =
                self.waivers.of(goal.declaration_id, &goal_locator(&shown));
        }
        let effect = draft.verdicts.of_goal(goal, profile, is_theorem);
        draft.verdicts.findings.waiver = None;
        (shown.fails_gate, shown.baselined) = (effect.fails, effect.baselined);
        shown.waived_by = effect.waiver.map(Waiver::id);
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
        match goal.incomplete() {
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

    fn add_unchecked<'d>(&'d self, draft: &mut Draft<'d>, module: ModuleId, profile: Profile) {
        for obligation in self.analysis.unchecked_obligations(module) {
            let gap = self
                .analysis
                .find(obligation.declaration_id)
                .and_then(|id| self.analysis.function(id).gap.as_ref());
            if let Basis::Unchecked { construct, span } = obligation.basis
                && self.scope.has(obligation.declaration_id)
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
                let (findings, id) = (&mut draft.verdicts.findings, obligation.declaration_id);
                findings.waiver = self.waivers.of(id, "safety");
                draft.is_settled |= findings
                    .add(id, &Identity::default(), fails, diagnostic)
                    .fails;
                findings.waiver = None;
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
        report.files = self.rules.files_read(&analysis.inputs, |index| {
            analysis.in_focus(ModuleId(index as u32))
        });
        report.functions.clone_from(&self.scope.named);
        report.summary = summary(analysis, self.scope, &report);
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
