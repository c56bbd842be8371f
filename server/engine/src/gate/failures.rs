//! A diagnostic for each way in which a function can fail.

use std::collections::HashMap;

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::interp::Cause;
use semaprax_protocol::{Diagnostic, Reach, Severity};
use semaprax_prover::{Counterexample, Site, Violation};

use super::findings::{Findings, GateEffect};
use super::fix;
use super::identity::Identity;
use crate::codes;
use crate::policy::{Waiver, Waivers};
use crate::proving::Proofs;

/// Whether an entry point leads to the same failure, and by which call.
pub type Reacher<'a> = &'a dyn Fn(&Counterexample) -> (Reach, Option<String>);

pub struct Failures<'a> {
    proofs: &'a Proofs<'a>,
    waivers: &'a Waivers<'a>,
    /// None in a library, and until the entry points are decided.
    reach: Option<Reacher<'a>>,
    /// The operations that were seen to fail, by function and by how they are written. Those that
    /// look alike are told apart by their order here.
    seen: HashMap<(FuncId, String), Vec<Site>>,
}

impl<'a> Failures<'a> {
    pub fn new(
        proofs: &'a Proofs<'a>,
        waivers: &'a Waivers<'a>,
        reach: Option<Reacher<'a>>,
    ) -> Self {
        Self {
            proofs,
            waivers,
            reach,
            seen: HashMap::new(),
        }
    }

    /// `is_static` says whether a possible failure fails the gate, and `is_gated` whether anything does.
    pub fn report(
        &mut self,
        findings: &mut Findings<'a>,
        found: &Counterexample,
        is_static: bool,
        is_gated: bool,
    ) -> GateEffect<'a> {
        let analysis = self.proofs.analysis;
        let (Violation::Trapped { cause, trace, .. }, Some(id)) =
            (&found.violation, analysis.graph().find(&found.function))
        else {
            return GateEffect::failing_if(is_static);
        };
        let function = analysis.function(id);
        let is_main = analysis.program().modules[function.module.index()].main == Some(id);
        let blamed = blame(*cause, trace);
        let is_own = blamed.is_none_or(|blamed| trace[blamed].function == found.function);
        let is_echo = !is_own && !is_main && self.is_reported_in_callee(*cause, trace);
        // What fails further down is shown where this function calls it, unless no run can get past it.
        let in_focus = |&index: &usize| {
            analysis
                .site(&trace[index])
                .is_some_and(|(module, _)| analysis.in_focus(module))
        };
        let blamed = blamed.filter(|index| is_own || (is_main && in_focus(index)));

        let counterexample = analysis.counterexample(found);
        let mut chain = counterexample.trace.clone();
        // Counted from the end, since a long chain has lost its middle.
        let shown = blamed.map_or(0, |blamed| chain.len().saturating_sub(trace.len() - blamed));
        let location = if shown < chain.len() {
            chain.remove(shown).location
        } else {
            analysis.name_location(id)
        };
        let fault = analysis.fault(*cause, trace);
        let (code, message) = match is_main {
            true => (codes::MAIN_FAILS, format!("`main` always fails: {fault}")),
            false => (
                codes::CAN_FAIL,
                format!("`{}` fails: {fault}", counterexample.call),
            ),
        };
        let mut diagnostic = Diagnostic::new(
            code,
            if is_echo {
                Severity::Note
            } else {
                Severity::Warning
            },
            message,
            location,
        );
        diagnostic.related = chain;
        diagnostic.brief = is_echo;
        diagnostic.counterexample = Some(Box::new(counterexample));
        if let Some(reach) = self.reach.filter(|_| !is_main) {
            let (reach, call) = reach(found);
            (diagnostic.reach, diagnostic.reached_by) = (Some(reach), call);
        }
        let suggestion = self
            .proofs
            .report(id)
            .and_then(|report| report.suggestion.as_ref());
        let suggestion = suggestion.filter(|_| !is_main);
        diagnostic.fix = suggestion.map(|suggestion| Box::new(fix::edit(analysis, id, suggestion)));
        let identity = self.identity(id, *cause, trace);
        let of_goal = findings.waiver;
        findings.waiver = of_goal.or_else(|| self.waiver(id, *cause, trace));
        let effect = findings.add(
            &function.id,
            &identity,
            is_static || (is_main && is_gated),
            diagnostic,
        );
        findings.waiver = of_goal;
        effect
    }

    /// One failure refutes several goals. Waiving the function's safety, or the `requires` clause
    /// that its call breaks, lets them all through.
    fn waiver(&self, id: FuncId, cause: Cause, trace: &[Site]) -> Option<&'a Waiver> {
        let analysis = self.proofs.analysis;
        self.waivers
            .of(&analysis.function(id).id, "safety")
            .or_else(|| {
                let (Cause::Requires(index), [_, clause]) = (cause, trace) else {
                    return None;
                };
                let callee = analysis.function(analysis.graph().find(&clause.function)?);
                self.waivers.of(&callee.id, &format!("require:{index}"))
            })
    }

    /// Whether the function at fault has a diagnostic of its own for this.
    fn is_reported_in_callee(&self, cause: Cause, trace: &[Site]) -> bool {
        let analysis = self.proofs.analysis;
        let site = blame(cause, trace).map(|blamed| &trace[blamed]);
        let callee = site.and_then(|site| analysis.graph().find(&site.function));
        let callee = callee.filter(|&callee| analysis.in_focus(analysis.function(callee).module));
        let is_same = |other: &Counterexample| match &other.violation {
            Violation::Trapped {
                cause: theirs,
                trace,
                ..
            } => *theirs == cause && blame(cause, trace).map(|at| &trace[at]) == site,
            Violation::Ensures { .. } => false,
        };
        let is_declared = |&callee: &FuncId| analysis.function(callee).kind == FunctionKind::Plain;
        let report = callee
            .filter(is_declared)
            .and_then(|callee| self.proofs.report(callee));
        report.is_some_and(|report| {
            matches!(cause, Cause::Ensures(_)) || report.findings.iter().any(is_same)
        })
    }

    fn identity(&mut self, id: FuncId, cause: Cause, trace: &[Site]) -> Identity {
        let analysis = self.proofs.analysis;
        let (domain, code) = cause.status();
        let mut identity = Identity::default();
        identity.push_word(&format!("{domain} {code}"));
        let Some(blamed) = blame(cause, trace) else {
            return identity;
        };
        for site in &trace[blamed..] {
            identity.push_word(&format!(" {} ", site.function));
            if let Some((function, (module, span))) = analysis
                .graph()
                .find(&site.function)
                .zip(analysis.site(site))
            {
                identity.push(&Identity::of(analysis, function, module, span));
            }
        }
        let alike = self.seen.entry((id, identity.text.clone())).or_default();
        let ordinal = alike
            .iter()
            .position(|site| *site == trace[blamed])
            .unwrap_or_else(|| {
                alike.push(trace[blamed].clone());
                alike.len() - 1
            });
        identity.push_word(&format!(" {ordinal}"));
        identity
    }
}

/// The step of the trace that is at fault: a false `requires` clause or invariant is the caller's.
fn blame(cause: Cause, trace: &[Site]) -> Option<usize> {
    let last = trace.len().checked_sub(1)?;
    Some(
        if matches!(cause, Cause::Requires(_) | Cause::Invariant(_)) {
            last.saturating_sub(1)
        } else {
            last
        },
    )
}
