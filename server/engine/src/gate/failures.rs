//! A diagnostic for each way in which a function can fail, hang or run too deep.

use std::collections::HashMap;

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::interp::{Cause, Machine, Stop};
use semaprax_protocol::{Diagnostic, Reach, Severity};
use semaprax_prover::{Counterexample, Site, Verdict, Violation};

use super::findings::{Findings, GateEffect};
use super::fix;
use super::identity::Identity;
use super::scope::Scope;
use crate::codes;
use crate::policy::{Waiver, Waivers};
use crate::proving::Proofs;

/// For a run of `main` that only chooses a finding's code.
pub const MAIN_STEPS: u64 = 1_000_000;

/// Whether an entry point leads to the same fault, and by which call.
pub type Reacher<'a> = &'a dyn Fn(&Counterexample) -> (Reach, Option<String>);

pub struct Failures<'a> {
    proofs: &'a Proofs<'a>,
    scope: &'a Scope,
    waivers: &'a Waivers<'a>,
    /// None in a library, and until the entry points are decided.
    reach: Option<Reacher<'a>>,
    /// The operations that were seen to fail, by function and by how they are written. Those that
    /// look alike are told apart by their order here.
    seen: HashMap<(FuncId, String), Vec<Site>>,
    /// The loops that were seen not to end, each with the function whose finding shows it.
    hangs: HashMap<(FuncId, u32), FuncId>,
}

/// What goes wrong in a run, other than a false clause of the function's own.
#[derive(Clone, Copy)]
struct Fault<'c> {
    kind: Kind,
    trace: &'c [Site],
    /// The step of the trace that is at fault: a false `requires` clause or invariant is the caller's.
    blamed: usize,
    /// It happens inside the function's own `requires`.
    turns_away: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Fails(Cause),
    NeverEnds,
    TooDeep,
}

impl<'a> Failures<'a> {
    pub fn new(
        proofs: &'a Proofs<'a>,
        scope: &'a Scope,
        waivers: &'a Waivers<'a>,
        reach: Option<Reacher<'a>>,
    ) -> Self {
        Self {
            proofs,
            scope,
            waivers,
            reach,
            seen: HashMap::new(),
            hangs: HashMap::new(),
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
        let (Some(fault), Some(id)) = (Fault::of(found), analysis.graph().find(&found.function))
        else {
            return GateEffect::failing_if(is_static);
        };
        let function = analysis.function(id);
        let is_main = analysis.program().modules[function.module.index()].main == Some(id);
        let is_certain = is_main && self.needs_no_input(id);
        let code = match fault.kind {
            Kind::Fails(_) if is_certain => codes::MAIN_FAILS,
            Kind::Fails(_) => codes::CAN_FAIL,
            Kind::NeverEnds => codes::NEVER_ENDS,
            Kind::TooDeep => codes::TOO_DEEP,
        };
        let mut diagnostic = self.diagnostic(id, found, fault, code);
        if let Some(reach) = self.reach.filter(|_| code != codes::MAIN_FAILS) {
            let (reach, call) = reach(found);
            (diagnostic.reach, diagnostic.reached_by) = (Some(reach), call);
        }
        let suggestion = self.proofs.report(id).and_then(|report| match fault.kind {
            Kind::Fails(_) => report.suggestion.as_ref(),
            Kind::TooDeep => report.depth_suggestion.as_ref(),
            Kind::NeverEnds => None,
        });
        let suggestion = suggestion.filter(|_| !is_main);
        diagnostic.fix = suggestion.map(|suggestion| Box::new(fix::edit(analysis, id, suggestion)));
        if suggestion.is_some_and(|it| it.refuses_more) {
            let caution = format!(
                "the suggested `requires` also refuses inputs that return today, so `diff` will need `--accept {}`",
                function.id
            );
            let lines: Vec<_> = diagnostic
                .help
                .take()
                .into_iter()
                .chain([caution])
                .collect();
            diagnostic.help = Some(lines.join("\n"));
        }

        let origin = self.origin(id, fault).filter(|_| code != codes::MAIN_FAILS);
        let origin = origin.or_else(|| self.first_to_hang(id, fault));
        let identity = self.identity(id, fault);
        let of_goal = findings.waiver;
        findings.waiver = of_goal.or_else(|| self.waiver(id, fault));
        let effect = findings.add_repeat(
            &function.id,
            &identity,
            is_static || (is_certain && is_gated),
            diagnostic,
            origin.map(|origin| analysis.function(origin).id.as_str()),
        );
        findings.waiver = of_goal;
        effect
    }

    /// Whether the function's own findings are in the report.
    pub fn is_reported(&self, id: FuncId) -> bool {
        let (analysis, function) = (self.proofs.analysis, self.proofs.analysis.function(id));
        matches!(
            function.kind,
            FunctionKind::Plain | FunctionKind::Template { .. }
        ) && analysis.in_focus(function.module)
            && self.scope.has(&function.id)
    }

    /// Whether the fault of a `main` comes before anything is read, so that every run has it.
    fn needs_no_input(&self, main: FuncId) -> bool {
        let analysis = self.proofs.analysis;
        let is_output =
            |effect: &String| effect.starts_with("process.std") && effect.ends_with(".write");
        analysis.function(main).effects.iter().all(is_output)
            || matches!(
                Machine::new(analysis.program(), MAIN_STEPS).call(main, &[]),
                Err(Stop::Failure(_) | Stop::Diverges { .. } | Stop::TooDeep { .. })
            )
    }

    fn diagnostic(
        &self,
        id: FuncId,
        found: &Counterexample,
        fault: Fault<'_>,
        code: &str,
    ) -> Diagnostic {
        let analysis = self.proofs.analysis;
        let blamed = &fault.trace[fault.blamed];
        let in_focus = analysis
            .site(blamed)
            .is_some_and(|(module, _)| analysis.in_focus(module));
        // What fails further down is shown where this function calls it, unless no run can get past it.
        let is_shown_there = blamed.function == found.function
            || (in_focus && matches!(code, codes::MAIN_FAILS | codes::NEVER_ENDS));
        let counterexample = analysis.counterexample(found);
        let mut chain = counterexample.trace.clone();
        // Counted from the end, since a long chain has lost its middle.
        let shown = match is_shown_there {
            true => chain.len().saturating_sub(fault.trace.len() - fault.blamed),
            false => 0,
        };
        let location = match shown < chain.len() {
            true => chain.remove(shown).location,
            false => analysis.name_location(id),
        };
        let message = match fault.kind {
            Kind::Fails(cause) if code == codes::MAIN_FAILS => {
                format!(
                    "`main` always fails: {}",
                    analysis.fault(cause, fault.trace)
                )
            }
            _ => format!(
                "`{}` {}",
                counterexample.call,
                analysis.outcome(&found.violation)
            ),
        };
        let mut diagnostic = Diagnostic::new(code, Severity::Warning, message, location);
        diagnostic.related = chain;
        diagnostic.counterexample = Some(Box::new(counterexample));
        diagnostic
    }

    /// One failure refutes several goals. Waiving the function's safety, or the `requires` clause
    /// that its call breaks, lets them all through.
    fn waiver(&self, id: FuncId, fault: Fault<'_>) -> Option<&'a Waiver> {
        let analysis = self.proofs.analysis;
        let Kind::Fails(cause) = fault.kind else {
            return None;
        };
        self.waivers
            .of(&analysis.function(id).id, "safety")
            .or_else(|| {
                let (Cause::Requires(index), [_, clause]) = (cause, fault.trace) else {
                    return None;
                };
                let callee = analysis.by_symbol(&clause.function)?;
                self.waivers.of(&callee.id, &format!("require:{index}"))
            })
    }

    /// The function whose own diagnostic says the same: the deepest one on the way to the fault that
    /// has it too. Of the failures inside one function's `requires`, the first speaks for all.
    fn origin(&self, id: FuncId, fault: Fault<'_>) -> Option<FuncId> {
        let (analysis, graph) = (self.proofs.analysis, self.proofs.analysis.graph());
        if fault.turns_away {
            let first = self.faults(id).find(|other| other.turns_away)?;
            return Some(id).filter(|_| !self.is_same(first, fault));
        }
        let (blamed, _) = self.place(fault)?;
        if blamed == id
            || (fault.kind == Kind::TooDeep && graph.unit_of(blamed) == graph.unit_of(id))
        {
            return None;
        }
        let on_the_way = fault.trace[..=fault.blamed].iter().rev();
        let on_the_way =
            on_the_way.filter_map(|site| Some(analysis.declaration(graph.find(&site.function)?)));
        let mut below =
            on_the_way.filter(|&it| it == blamed || graph.unit_of(it) != graph.unit_of(id));
        below.find(|&callee| {
            let breaks_its_clause =
                callee == blamed && matches!(fault.kind, Kind::Fails(Cause::Ensures(_)));
            self.is_reported(callee)
                && (breaks_its_clause
                    || self
                        .faults(callee)
                        .any(|other| !other.turns_away && self.is_same(other, fault)))
        })
    }

    fn is_same(&self, a: Fault<'_>, b: Fault<'_>) -> bool {
        a.kind == b.kind && (a.kind == Kind::TooDeep || self.place(a) == self.place(b))
    }

    /// The expression at fault. All the instances of a generic function share it.
    fn place(&self, fault: Fault<'_>) -> Option<(FuncId, u32)> {
        let (analysis, site) = (self.proofs.analysis, &fault.trace[fault.blamed]);
        Some((
            analysis.declaration(analysis.graph().find(&site.function)?),
            site.expr,
        ))
    }

    /// A loop's own function may show another of its loops, and then the first caller speaks for all.
    fn first_to_hang(&mut self, id: FuncId, fault: Fault<'_>) -> Option<FuncId> {
        let place = self
            .place(fault)
            .filter(|_| fault.kind == Kind::NeverEnds)?;
        Some(*self.hangs.entry(place).or_insert(id)).filter(|&first| first != id)
    }

    fn faults(&self, id: FuncId) -> impl Iterator<Item = Fault<'a>> + use<'a> {
        let found = self.proofs.report(id).into_iter().flat_map(|report| {
            let endless = match &report.termination {
                Some(Verdict::Refuted(found)) => Some(&**found),
                _ => None,
            };
            report.findings.iter().chain(endless)
        });
        found.filter_map(Fault::of)
    }

    fn identity(&mut self, id: FuncId, fault: Fault<'_>) -> Identity {
        let analysis = self.proofs.analysis;
        // A function has one finding about its termination, whichever loop or input shows it.
        let Kind::Fails(cause) = fault.kind else {
            return Identity::default();
        };
        let (domain, code) = cause.status();
        let mut identity = Identity::word(&format!("{domain} {code}"));
        for site in &fault.trace[fault.blamed..] {
            identity.push_word(&format!(" {} ", site.function));
            if let Some((function, (module, span))) = analysis
                .graph()
                .find(&site.function)
                .zip(analysis.site(site))
            {
                identity.push(&Identity::of(analysis, function, module, span));
            }
        }
        let blamed = &fault.trace[fault.blamed];
        let alike = self.seen.entry((id, identity.text.clone())).or_default();
        let ordinal = alike
            .iter()
            .position(|site| site == blamed)
            .unwrap_or_else(|| {
                alike.push(blamed.clone());
                alike.len() - 1
            });
        identity.push_word(&format!(" {ordinal}"));
        identity
    }
}

impl<'c> Fault<'c> {
    fn of(found: &'c Counterexample) -> Option<Self> {
        let (kind, trace, turns_away) = match &found.violation {
            Violation::Ensures { .. } => return None,
            Violation::Trapped {
                cause,
                trace,
                in_requires,
                ..
            } => (Kind::Fails(*cause), trace, in_requires.is_some()),
            Violation::Diverges { trace, .. } => (Kind::NeverEnds, trace, false),
            Violation::TooDeep { trace } => (Kind::TooDeep, trace, false),
        };
        let is_callers = matches!(kind, Kind::Fails(Cause::Requires(_) | Cause::Invariant(_)));
        let blamed = trace
            .len()
            .checked_sub(1)?
            .saturating_sub(usize::from(is_callers));
        Some(Self {
            kind,
            trace,
            blamed,
            turns_away,
        })
    }
}
