//! Turns the verdicts that there are so far into a check report.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use semaprax_lang::hir::{FuncId, GapKind, ModuleId};
use semaprax_protocol::{
    self as wire, CheckReport, CiStatus, Diagnostic, Error, Incomplete, Location, LoopInvariants,
    Profile, Reason, Severity, Summary, Verdict,
};
use semaprax_prover::{Counterexample, Reach, Reachability};

use super::failures::Failures;
use super::findings::{self, Findings};
use super::ledger::Ledger;
use super::{Rules, blank_report};

use crate::goals::{Claim, Goal};
use crate::manifest::Basis;
use crate::policy::Coverage;
use crate::proving::Proofs;
use crate::wording::counted;
use crate::{Analysis, codes};

pub struct Judge<'a> {
    proofs: &'a Proofs<'a>,
    analysis: &'a Analysis,
    rules: &'a Rules,
    coverage: Coverage<'a>,
}

/// The report while it is being written.
struct Draft<'a> {
    report: CheckReport,
    findings: Findings<'a>,
    /// A goal fails the gate, and no time-out is the cause.
    is_settled: bool,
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
        let laws = self
            .analysis
            .focus()
            .flat_map(|module| self.analysis.laws(module));
        let ambitious = laws.filter(|law| law.evidence == wire::Class::TheoremProved.as_str());
        let mut theorems = HashSet::new();
        for goal in ambitious.filter_map(|law| self.proofs.goal_of_law(law)) {
            if self.proofs.is_theorem(&goal)? {
                theorems.insert(goal.declaration_id);
            }
        }
        Ok(self.write(&theorems, true))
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
                findings: Findings {
                    proofs: self.proofs,
                    ledger: Ledger::new(&rules.baseline),
                    failures: Failures::new(self.proofs, can_reach.then_some(&reach)),
                },
                is_settled: false,
            };
            for module in analysis.focus() {
                let profile = rules.ruling.in_module(analysis, module).profile;
                for goal in self.proofs.goals(module) {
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
                self.add_mended(&mut draft);
            }
            self.conclude(draft)
        })
    }

    fn add_goal(&self, draft: &mut Draft<'_>, goal: &Goal<'_>, profile: Profile, is_theorem: bool) {
        let standing = draft.findings.of_goal(goal, profile, is_theorem);
        let mut shown = goal.to_wire(self.analysis);
        (shown.fails_gate, shown.baselined) = (standing.fails, standing.baselined);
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
            None => draft.is_settled |= standing.fails,
        }
    }

    fn add_unchecked(&self, draft: &mut Draft<'_>, module: ModuleId, profile: Profile) {
        for duty in self.analysis.unchecked_duties(module) {
            let gap = self
                .analysis
                .find(duty.declaration_id)
                .and_then(|id| self.analysis.function(id).gap.as_ref());
            if let Basis::Unchecked { construct, span } = duty.basis
                && gap.is_none_or(|gap| gap.kind == GapKind::Unsupported)
            {
                let is_tested = self
                    .coverage
                    .of(&duty)
                    .is_some_and(|records| !records.test_evidence.is_empty());
                let fails = profile
                    < if is_tested {
                        Profile::AllowTestEvidence
                    } else {
                        Profile::ReportOnly
                    };
                let diagnostic = findings::unchecked(
                    duty.declaration_id,
                    construct,
                    self.analysis.location(module, span),
                );
                draft.is_settled |= draft
                    .findings
                    .ledger
                    .add(duty.declaration_id, "", fails, diagnostic)
                    .fails;
            }
        }
    }

    fn add_loops(&self, draft: &mut Draft<'_>, function: FuncId) {
        let (analysis, declaration_id) = (self.analysis, &self.analysis.function(function).id);
        for facts in self
            .proofs
            .report(function)
            .iter()
            .flat_map(|report| &report.loops)
        {
            if let Some((module, mut span)) = analysis
                .site(&facts.site)
                .filter(|_| !facts.inferred.is_empty())
            {
                span.end = span.start
                    + analysis
                        .text(module, span)
                        .lines()
                        .next()
                        .unwrap_or_default()
                        .len() as u32;
                draft.report.loops.push(LoopInvariants {
                    declaration_id: declaration_id.clone(),
                    location: analysis.location(module, span),
                    invariants: facts.inferred.clone(),
                });
            }
            for rejected in &facts.rejected {
                let Some((module, span)) = analysis.site(&rejected.site) else {
                    continue;
                };
                let (step, help) = match rejected.on_entry {
                    true => (
                        "it may be false when the loop starts",
                        "weaken it, or add a `requires` clause that makes it true",
                    ),
                    false => (
                        "a pass of the loop may break it",
                        "correct it, or add the invariants that it rests on",
                    ),
                };
                let message = format!(
                    "the invariant `{}` was not used: {step}",
                    analysis.quote(module, span)
                );
                let diagnostic = Diagnostic::new(
                    codes::INVARIANT_REJECTED,
                    Severity::Warning,
                    message,
                    analysis.location(module, span),
                );
                draft.findings.ledger.add(
                    declaration_id,
                    &analysis.essence(module, span),
                    false,
                    diagnostic.with_help(help),
                );
            }
        }
    }

    fn add_assumptions(&self, draft: &mut Draft<'_>) {
        let Some(config) = self
            .rules
            .config
            .as_ref()
            .filter(|_| !self.coverage.is_empty())
        else {
            return;
        };
        let duties = self
            .analysis
            .focus()
            .flat_map(|module| self.analysis.duties(module));
        let cited = duties
            .filter_map(|duty| self.coverage.of(&duty))
            .flat_map(|records| &records.assumptions);
        let cited: BTreeMap<_, _> = cited
            .map(|assumption| (assumption.id.get_ref(), assumption))
            .collect();
        for (id, assumption) in cited {
            let review_by = assumption.review_by.clone().map(|date| date.0);
            let expired = assumption.is_expired(self.rules.as_of.as_ref());
            if let Some(date) = review_by.as_ref().filter(|_| expired) {
                let message = format!("the assumption `{id}` was due for review by {date}");
                let help = format!(
                    "ask {} to review it, then move `review_by` or remove it",
                    assumption.owner
                );
                let location = config.file.location(assumption.id.span());
                let severity = gated_severity(&draft.report);
                draft.is_settled |= severity == Severity::Error;
                draft.findings.ledger.push(
                    Diagnostic::new(codes::ASSUMPTION_EXPIRED, severity, message, location)
                        .with_help(help),
                );
            }
            draft.report.assumptions.push(wire::Assumption {
                id: id.clone(),
                owner: assumption.owner.clone(),
                rationale: assumption.rationale.clone(),
                scope: assumption.scope.clone(),
                review_by,
                expired,
            });
        }
    }

    /// Says once what kept goals from being tried.
    fn add_obstacles(&self, draft: &mut Draft<'_>) {
        let Draft {
            report, findings, ..
        } = draft;
        let obstacle = |reason| {
            report
                .incomplete
                .iter()
                .find(|incomplete| incomplete.reason == reason)
        };
        let severity = obstacle(Reason::MissingDependency)
            .map_or(Severity::Warning, |_| gated_severity(report));
        for missing in self.analysis.inputs.missing() {
            let message = format!("the package `{}` is missing: {}", missing.name, missing.why);
            findings.ledger.push(
                Diagnostic::new(
                    codes::DEPENDENCY,
                    severity,
                    message,
                    missing.location.clone(),
                )
                .with_help(missing.help),
            );
        }
        if let Some(Incomplete { message, .. }) = obstacle(Reason::SolverNotProvisioned) {
            let untried = report
                .goals
                .iter()
                .filter(|goal| goal.reason == Some(Reason::SolverNotProvisioned));
            let severity = if untried.clone().any(|goal| goal.fails_gate) {
                Severity::Error
            } else {
                Severity::Warning
            };
            let location =
                Location::start_of(&self.analysis.file(self.analysis.first_in_focus()).path);
            let title = format!(
                "there is no solver, which leaves {} undecided",
                counted(untried.count(), "goal")
            );
            findings.ledger.push(
                Diagnostic::new(codes::NO_SOLVER, severity, title, location).with_help(message),
            );
        }
    }

    fn add_mended(&self, draft: &mut Draft<'_>) {
        let saw_all = self.analysis.focus().eq(self.analysis.own_modules())
            && !self.analysis.has_errors()
            && draft.report.incomplete.is_empty();
        let mended = draft.findings.ledger.mended();
        if let Some(file) = self
            .rules
            .baseline
            .file
            .as_ref()
            .filter(|_| saw_all && mended > 0)
        {
            let message = format!(
                "the baseline still excuses {} that no longer occurs",
                counted(mended, "finding")
            );
            let message = if mended == 1 {
                message
            } else {
                message.replace("occurs", "occur")
            };
            let note = Diagnostic::new(
                codes::BASELINE_STALE,
                Severity::Note,
                message,
                Location::start_of(&file.path),
            );
            draft
                .findings
                .ledger
                .push(note.with_help("write it again with `semaprax-client baseline`"));
        }
    }

    fn conclude(
        &self,
        Draft {
            mut report,
            mut findings,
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
            .for_each(|diagnostic| findings.ledger.push(diagnostic));
        report.diagnostics = findings.ledger.finish();
        report.files = self.rules.files_read(&analysis.inputs);
        report.summary = summary(analysis, &report);
        report.ci_status = if report.summary.errors == 0 {
            CiStatus::Pass
        } else {
            CiStatus::Fail
        };
        report
    }
}

fn gated_severity(report: &CheckReport) -> Severity {
    if report.profile == Profile::ReportOnly {
        Severity::Warning
    } else {
        Severity::Error
    }
}

fn summary(analysis: &Analysis, report: &CheckReport) -> Summary {
    let mut summary = Summary::default();
    for module in analysis.focus() {
        summary.files += 1;
        for &function in analysis.declared(module) {
            summary.functions += 1;
            summary.unchecked_functions += u64::from(analysis.function(function).gap.is_some());
        }
    }
    for goal in &report.goals {
        summary.goals += 1;
        *match (goal.verdict, goal.reason) {
            (Verdict::Proved, _) => &mut summary.proved,
            (Verdict::Refuted, _) => &mut summary.refuted,
            (_, Some(Reason::OpenWorld)) => &mut summary.boundary_assumptions,
            (_, Some(Reason::Unsupported | Reason::MissingDependency)) => &mut summary.unchecked,
            _ => &mut summary.undecided,
        } += 1;
    }
    for diagnostic in &report.diagnostics {
        summary.errors += u64::from(diagnostic.severity == Severity::Error);
        summary.warnings += u64::from(diagnostic.severity == Severity::Warning);
        summary.baselined += u64::from(diagnostic.baselined);
    }
    summary
}
