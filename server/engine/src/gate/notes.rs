//! What a check report says besides the goals: loops, assumptions, waivers, obstacles and the baseline.

use std::collections::{BTreeMap, HashMap};

use semaprax_lang::hir::FuncId;
use semaprax_protocol::{
    self as wire, CheckReport, Diagnostic, Incomplete, Location, Profile, Reason, Severity, Verdict,
};

use super::identity::Identity;
use super::judge::{Draft, Judge};
use crate::codes;
use crate::policy::goal_locator;
use crate::wording::counted;

impl Judge<'_> {
    pub(super) fn add_loops(&self, draft: &mut Draft<'_>, function: FuncId) {
        let (analysis, declaration_id) = (self.analysis, &self.analysis.function(function).id);
        let Some(report) = self.proofs.report(function) else {
            return;
        };
        draft
            .report
            .loops
            .extend(analysis.loop_facts(function, report));
        for hint in &report.rejected {
            if let Some(((module, span), diagnostic)) =
                analysis.site(&hint.site).zip(analysis.rejection(hint))
            {
                let identity = Identity::of(analysis, function, module, span);
                draft
                    .verdicts
                    .findings
                    .add(declaration_id, &identity, false, diagnostic);
            }
        }
    }

    pub(super) fn add_assumptions(&self, draft: &mut Draft<'_>) {
        let Some(config) = self
            .rules
            .config
            .as_ref()
            .filter(|_| !self.coverage.is_empty())
        else {
            return;
        };
        let obligations = self
            .analysis
            .focus()
            .flat_map(|module| self.analysis.obligations(module))
            .filter(|obligation| self.scope.has(obligation.declaration_id));
        let cited = obligations
            .filter_map(|obligation| self.coverage.of(&obligation))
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
                draft.verdicts.findings.push(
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

    pub(super) fn add_waivers(&self, draft: &mut Draft<'_>, is_final: bool) {
        let Some(config) = self
            .rules
            .config
            .as_ref()
            .filter(|_| !self.waivers.is_empty())
        else {
            return;
        };
        let Draft {
            report, verdicts, ..
        } = draft;
        let mut goals: HashMap<_, Vec<_>> = HashMap::new();
        for goal in &report.goals {
            goals
                .entry(goal.declaration_id.as_str())
                .or_default()
                .push(goal);
        }
        for item in self.waivers.items() {
            let (waiver, id, covered) = (item.waiver, item.waiver.id(), item.written.get_ref());
            let Some(goals) = goals.get(item.declaration_id) else {
                continue;
            };
            let mut remark = |severity, span, message, help: &str| {
                let diagnostic = Diagnostic::new(
                    codes::WAIVER_LAPSED,
                    severity,
                    message,
                    config.file.location(span),
                );
                verdicts.findings.push(diagnostic.with_help(help));
            };
            let expired = waiver.is_expired(&self.waivers.as_of);
            if report.waivers.last().is_none_or(|listed| listed.id != id) {
                let mut listed = wire::Waiver::default();
                (listed.id, listed.expired) = (id.clone(), expired);
                (listed.owner, listed.rationale) = (waiver.owner.clone(), waiver.rationale.clone());
                listed.review_by.clone_from(&waiver.review_by.0);
                listed.covers = waiver
                    .covers
                    .get_ref()
                    .iter()
                    .map(|it| it.get_ref().clone())
                    .collect();
                if expired {
                    let message = format!(
                        "the waiver `{id}` expired on {}, and lets nothing through",
                        listed.review_by
                    );
                    let help = format!(
                        "ask {} to review it, then move `review_by` or remove it",
                        listed.owner
                    );
                    remark(Severity::Warning, waiver.id.span(), message, &help);
                }
                report.waivers.push(listed);
            }
            let mut open = goals
                .iter()
                .filter(|goal| {
                    item.covers(&goal_locator(goal))
                        && goal.reason != Some(Reason::OpenWorld)
                        && (goal.verdict != Verdict::Proved
                            || goal.fails_gate
                            || goal.waived_by.is_some())
                })
                .peekable();
            if is_final && open.peek().is_none() {
                let message = format!("the waiver `{id}` is no longer needed for `{covered}`");
                remark(
                    Severity::Note,
                    item.written.span(),
                    message,
                    "remove it from `covers`",
                );
            } else if !expired
                && open.any(|goal| goal.verdict == Verdict::Refuted && goal.waived_by.is_none())
            {
                let message = format!(
                    "the waiver `{id}` cannot cover a false clause of `{}`",
                    item.declaration_id
                );
                remark(
                    Severity::Note,
                    item.written.span(),
                    message,
                    "correct the clause or the code",
                );
            }
        }
    }

    /// Says once what kept goals from being tried.
    pub(super) fn add_obstacles(&self, draft: &mut Draft<'_>) {
        let Draft {
            report, verdicts, ..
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
            verdicts.findings.push(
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
            verdicts.findings.push(
                Diagnostic::new(codes::NO_SOLVER, severity, title, location).with_help(message),
            );
        }
    }

    pub(super) fn add_stale_baseline(&self, draft: &mut Draft<'_>) {
        let saw_all = self.analysis.focus().eq(self.analysis.own_modules())
            && !self.analysis.has_errors()
            && !self.scope.is_narrowed()
            && draft.report.incomplete.is_empty();
        let stale = draft.verdicts.findings.stale();
        if let Some(file) = self
            .rules
            .baseline
            .file
            .as_ref()
            .filter(|_| saw_all && stale > 0)
        {
            let message = format!(
                "the baseline still excuses {} that no longer occurs",
                counted(stale, "finding")
            );
            let message = if stale == 1 {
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
                .verdicts
                .findings
                .push(note.with_help("write it again with `semaprax-client baseline`"));
        }
    }
}

fn gated_severity(report: &CheckReport) -> Severity {
    if report.profile == Profile::ReportOnly {
        Severity::Warning
    } else {
        Severity::Error
    }
}
