//! What the gate has to say about one goal.

use semaprax_evidence::Class;
use semaprax_lang::hir::{FuncId, FunctionKind, Law};
use semaprax_lang::interp::{Machine, Stop};
use semaprax_protocol::{Diagnostic, Profile, Reason, Severity};
use semaprax_prover::{CallGraph, Counterexample, Risk, Verdict, Violation};

use super::failures::{Failures, MAIN_STEPS};
use super::findings::{Findings, GateEffect};
use super::identity::Identity;
use crate::goals::{Claim, Goal};
use crate::proving::Proofs;
use crate::{Analysis, codes};

pub struct Verdicts<'a> {
    pub proofs: &'a Proofs<'a>,
    pub findings: Findings<'a>,
    pub failures: Failures<'a>,
}

impl<'a> Verdicts<'a> {
    /// `is_theorem` says that Lean has checked the proof too.
    pub fn of_goal(
        &mut self,
        goal: &Goal<'_>,
        profile: Profile,
        is_theorem: bool,
    ) -> GateEffect<'a> {
        let (is_static, is_gated) = (
            profile == Profile::RequireStatic,
            profile != Profile::ReportOnly,
        );
        if let Some(law) = goal.law {
            return self.of_law(goal, law, profile, is_theorem);
        }
        let mut effect = GateEffect::default();
        if goal.claim == Claim::Safety {
            for found in self
                .proofs
                .report(goal.function)
                .iter()
                .flat_map(|report| &report.findings)
            {
                effect = effect
                    | self
                        .failures
                        .report(&mut self.findings, found, is_static, is_gated);
            }
        }
        effect
            | match &*goal.verdict {
                Verdict::Proved(_) => GateEffect::default(),
                Verdict::Refuted(found) => match &found.violation {
                    Violation::Ensures { result, .. } => {
                        let (analysis, clause) = (
                            self.proofs.analysis,
                            self.proofs.analysis.quote(goal.module, goal.span),
                        );
                        let message = format!(
                            "`{clause}` is false: `{}` returns {result}",
                            analysis.call_of(found)
                        );
                        self.refuted(goal, found, message, is_gated)
                    }
                    _ => self
                        .failures
                        .report(&mut self.findings, found, is_static, is_gated),
                },
                Verdict::Inconclusive { .. } => self.of_open(goal, is_static, is_gated),
            }
    }

    fn refuted(
        &mut self,
        goal: &Goal<'_>,
        found: &Counterexample,
        message: String,
        fails: bool,
    ) -> GateEffect<'a> {
        let analysis = self.proofs.analysis;
        let mut diagnostic = at_goal(analysis, goal, codes::CLAUSE_FALSE, message);
        let counterexample = analysis.counterexample(found);
        diagnostic.related.clone_from(&counterexample.trace);
        diagnostic.counterexample = Some(Box::new(counterexample));
        self.findings.add(
            goal.declaration_id,
            &identity_of(analysis, goal),
            fails,
            diagnostic,
        )
    }

    fn of_open(&mut self, goal: &Goal<'_>, is_static: bool, is_gated: bool) -> GateEffect<'a> {
        let analysis = self.proofs.analysis;
        let function = analysis.function(goal.function);
        let (Some(open), Some(reason)) = (goal.open(), goal.reason()) else {
            return GateEffect::default();
        };
        let code = match reason {
            Reason::OpenWorld => return GateEffect::default(),
            Reason::WaitsOnInput if !is_static => return GateEffect::default(),
            // Each of these is said once, elsewhere.
            Reason::SolverNotProvisioned | Reason::MissingDependency => {
                return GateEffect::failing_if(is_static);
            }
            Reason::Unsupported if analysis.has_errors() => {
                return GateEffect::failing_if(is_static);
            }
            Reason::Unsupported if function.gap.is_some() => {
                return self.unchecked_function(goal, is_static);
            }
            _ if matches!(goal.claim, Claim::Requires(_)) => codes::NOT_PROVED,
            Reason::Unsupported => codes::UNCHECKED,
            Reason::Vacuous if let Some(diagnostic) = self.main_that_refuses_to_start(goal) => {
                return self.findings.add(
                    goal.declaration_id,
                    &Identity::default(),
                    is_gated,
                    diagnostic,
                );
            }
            Reason::Vacuous => codes::VACUOUS,
            _ => codes::NOT_PROVED,
        };
        let clause = analysis.quote(goal.module, goal.span);
        let message = analysis.what_is_open(goal.function, goal.claim.kind(), &clause, open);
        let mut diagnostic = at_goal(analysis, goal, code, message);
        diagnostic.help = goal.open_reason().map(|(_, detail)| detail);
        let identity = match goal.claim {
            // One finding speaks for all the function's goals.
            _ if code != codes::NOT_PROVED => {
                diagnostic.location = analysis.name_location(goal.function);
                Identity::default()
            }
            Claim::Safety => {
                let undecided = self
                    .proofs
                    .report(goal.function)
                    .into_iter()
                    .flat_map(|report| &report.undecided);
                diagnostic.related = undecided
                    .filter_map(|site| analysis.related(site, "not shown to be safe"))
                    .collect();
                Identity::default()
            }
            Claim::Termination => {
                if let Some(Risk::Diverges(site)) = &open.risk {
                    diagnostic
                        .related
                        .extend(analysis.related(site, "not shown to end"));
                }
                Identity::word("termination")
            }
            Claim::Requires(_) | Claim::Ensures(_) => identity_of(analysis, goal),
        };
        let origin = self.open_termination_below(goal);
        self.findings.add_repeat(
            goal.declaration_id,
            &identity,
            is_static,
            diagnostic,
            origin,
        )
    }

    /// The deepest callee whose own open termination leaves this goal open, and is reported too.
    fn open_termination_below(&self, goal: &Goal<'_>) -> Option<&'a str> {
        let (analysis, graph) = (self.proofs.analysis, self.proofs.analysis.graph());
        let open = |id| match &self.proofs.report(id)?.termination {
            Some(Verdict::Inconclusive(open)) => Some(open),
            _ => None,
        };
        let below = |&caller: &FuncId| {
            let suspects = match open(caller)?.risk.as_ref()? {
                Risk::Diverges(site) => vec![analysis.callee_at(site)?],
                Risk::TooDeep => CallGraph::callees(analysis.program(), caller),
                _ => return None,
            };
            suspects.into_iter().find(|&callee| {
                open(callee).is_some()
                    && graph.unit_of(callee) < graph.unit_of(caller)
                    && self.failures.is_reported(callee)
            })
        };
        let first = Some(goal.function).filter(|_| goal.claim == Claim::Termination);
        let deepest = std::iter::successors(first, below).skip(1).last()?;
        Some(&analysis.function(deepest).id)
    }

    fn unchecked_function(&mut self, goal: &Goal<'_>, fails: bool) -> GateEffect<'a> {
        let analysis = self.proofs.analysis;
        let Some(gap) = &analysis.function(goal.function).gap else {
            return GateEffect::default();
        };
        let diagnostic = unchecked(
            goal.declaration_id,
            &gap.what,
            analysis.location(goal.module, gap.span),
        );
        self.findings
            .add(goal.declaration_id, &Identity::default(), fails, diagnostic)
    }

    /// A `main` whose `requires` is false admits no input, and so has no counterexample.
    fn main_that_refuses_to_start(&self, goal: &Goal<'_>) -> Option<Diagnostic> {
        let analysis = self.proofs.analysis;
        analysis.program().modules[goal.module.index()]
            .main
            .filter(|&main| main == goal.function)?;
        let Err(Stop::Failure(failure)) =
            Machine::new(analysis.program(), MAIN_STEPS).call(goal.function, &[])
        else {
            return None;
        };
        let mut diagnostic = analysis.failed_run(goal.function, &[], &failure);
        (diagnostic.code, diagnostic.severity) = (codes::MAIN_FAILS.to_owned(), Severity::Warning);
        Some(diagnostic)
    }

    fn of_law(
        &mut self,
        goal: &Goal<'_>,
        law: &Law,
        profile: Profile,
        is_theorem: bool,
    ) -> GateEffect<'a> {
        let analysis = self.proofs.analysis;
        let is_gated = profile != Profile::ReportOnly;
        let named = Class::from_token(&law.evidence).unwrap_or(Class::TheoremProved);
        let held = match goal
            .evidence()
            .and_then(|class| Class::from_token(class.as_str()))
        {
            Some(_) if is_theorem => Class::TheoremProved,
            Some(class) => class,
            None if goal.is_guarded() => Class::RuntimeGuarded,
            None => Class::AttemptInconclusive,
        };
        if let Verdict::Refuted(found) = &*goal.verdict {
            let call = analysis.call_of(found);
            let is_relational = analysis.function(goal.function).kind == FunctionKind::Law;
            let (message, is_false) = match &found.violation {
                Violation::Ensures { .. } if is_relational => {
                    (format!("it is false of `{call}`"), true)
                }
                other => (
                    format!("`{call}` {}", analysis.outcome(other)),
                    matches!(other, Violation::Ensures { .. }),
                ),
            };
            let fails = is_gated
                && (is_false || !held.dominates(named) || profile == Profile::RequireStatic);
            return self.refuted(
                goal,
                found,
                format!("the law `{}` does not hold: {message}", law.id),
                fails,
            );
        }
        let (reason, detail) = goal.open_reason().unzip();
        let is_proved = held.is_static();
        // Trying every input settles as much as a guard does.
        let is_met = held.dominates(named) || (is_proved && named == Class::RuntimeGuarded);
        let fails = match reason {
            Some(Reason::OpenWorld) => false,
            _ if is_proved => !is_met && profile == Profile::RequireStatic,
            _ => is_gated && (!is_met || profile == Profile::RequireStatic),
        };
        if is_met && !fails {
            return GateEffect::default();
        }
        let message = match reason {
            Some(reason) if is_met || held == Class::AttemptInconclusive => {
                format!("the law `{}` is not proved ({reason})", law.id)
            }
            _ => format!("the law `{}` asks for {named}, and has only {held}", law.id),
        };
        let help = detail.as_deref().unwrap_or(match named {
            Class::TheoremProved => "set SEMAPRAX_LEAN_PATH to a Lean 4, or name weaker evidence",
            _ => "name the evidence that the law has",
        });
        let diagnostic = at_goal(analysis, goal, codes::WEAKER_EVIDENCE, message).with_help(help);
        self.findings
            .add(&law.id, &identity_of(analysis, goal), fails, diagnostic)
    }
}

pub fn unchecked(
    declaration_id: &str,
    construct: &str,
    location: semaprax_protocol::Location,
) -> Diagnostic {
    let message = format!("`{declaration_id}` was not checked: {construct} is not supported");
    Diagnostic::new(codes::UNCHECKED, Severity::Warning, message, location)
        .with_help("its obligations stay open; to pass without them, record it with `semaprax-client baseline`")
}

fn identity_of(analysis: &Analysis, goal: &Goal<'_>) -> Identity {
    Identity::of(analysis, goal.function, goal.module, goal.span)
}

fn at_goal(analysis: &Analysis, goal: &Goal<'_>, code: &str, message: String) -> Diagnostic {
    Diagnostic::new(
        code,
        Severity::Warning,
        message,
        analysis.location(goal.module, goal.span),
    )
}
