//! Why a goal is inconclusive, and what to do about it. Every such sentence is made here.

use semaprax_lang::hir::{ExprId, ExprKind, FuncId, FunctionKind, GapKind};
use semaprax_lang::interp::MAX_FRAMES;
use semaprax_protocol::{GoalKind, HOLDS_ON_RETURN, Reason};
use semaprax_prover::{
    FunctionReport, HintFault, Obstacle, Open, RejectedHint, Reports, Risk, Site, Unseen, Verdict,
};

use super::text::{assignments, listed};
use crate::analysis::Analysis;

/// How many inferred facts, or measures, one sentence shows. `explain` has the rest.
const MOST_SHOWN: usize = 4;
const LONGEST_SHOWN: usize = 40;

impl Analysis {
    pub(crate) fn reason(&self, open: &Open) -> Reason {
        match &open.obstacle {
            Obstacle::WeakInvariant(_) if open.risk == Some(Risk::TooDeep) => Reason::Unknown,
            Obstacle::WeakInvariant(_) => Reason::NeedsInvariant,
            Obstacle::NoMeasure(_) => Reason::NeedsMeasure,
            Obstacle::WaitsOnInput => Reason::WaitsOnInput,
            Obstacle::WeakInduction
            | Obstacle::Imprecise
            | Obstacle::DependsOnInput
            | Obstacle::SolverBudget
            | Obstacle::TooLarge => Reason::Unknown,
            Obstacle::TooFarToReplay => Reason::ReplayBudget,
            Obstacle::Vacuous { .. } => Reason::Vacuous,
            Obstacle::Unchecked(symbol) => {
                let gap = self.by_symbol(symbol).and_then(|it| it.gap.as_ref());
                match gap.map(|gap| gap.kind) {
                    Some(GapKind::MissingDependency) => Reason::MissingDependency,
                    _ => Reason::Unsupported,
                }
            }
            Obstacle::Unmodelled(_) | Obstacle::Generic | Obstacle::RecordInvariant => {
                Reason::Unsupported
            }
            Obstacle::OpenWorld(_) => Reason::OpenWorld,
            Obstacle::NoSolver(_) => Reason::SolverNotProvisioned,
            Obstacle::Timeout => Reason::Timeout,
            Obstacle::SolverFailed(_) => Reason::SolverFailed,
        }
    }

    /// The headline of an open goal of the function `id`.
    pub(crate) fn what_is_open(
        &self,
        id: FuncId,
        kind: GoalKind,
        clause: &str,
        open: &Open,
    ) -> String {
        let name = &self.function(id).name;
        match (kind, self.reason(open)) {
            (GoalKind::Precondition, reason) => {
                format!("`{clause}` is not proved at every call ({reason})")
            }
            (_, Reason::Unsupported) => format!("`{name}` could not be analysed"),
            (_, Reason::Vacuous) => {
                format!("nothing can be proved of `{name}`: it was never seen to return")
            }
            (GoalKind::Safety, reason) => {
                format!("`{name}` is not proved free of failures ({reason})")
            }
            (GoalKind::Termination, reason) if open.risk == Some(Risk::TooDeep) => {
                format!("`{name}` is not proved to stay within {MAX_FRAMES} frames ({reason})")
            }
            (GoalKind::Termination, reason) => format!("`{name}` is not proved to end ({reason})"),
            (_, reason) if open.holds_on_return => {
                format!("`{clause}` is not proved ({reason}), though {HOLDS_ON_RETURN}")
            }
            (_, reason) => format!("`{clause}` is not proved ({reason})"),
        }
    }

    /// `id` is the function that was examined: for a precondition, the caller.
    pub(crate) fn why_open(&self, id: FuncId, open: &Open, reports: Reports<'_>) -> String {
        let risk = self.risk(open.risk.as_ref());
        let is_unseen = open.risk == Some(Risk::NoRunFinishes);
        let is_depth = open.risk == Some(Risk::TooDeep);
        match &open.obstacle {
            Obstacle::NoSolver(why) => why.clone(),
            Obstacle::Timeout => {
                "the solver ran out of time; run again, or raise SEMAPRAX_TIMEOUT_MS".to_owned()
            }
            Obstacle::SolverFailed(why) => format!("the solver failed: {why}; run again"),
            Obstacle::Unchecked(symbol) => self.unchecked(id, symbol),
            Obstacle::Unmodelled(symbol) => {
                format!("{} uses a built-in that has no model", self.subject(id, symbol))
            }
            Obstacle::Generic => "it computes with values of a type parameter, so it is proved only at the types that it is called with".to_owned(),
            Obstacle::RecordInvariant => {
                "a record invariant is examined where a record is built".to_owned()
            }
            Obstacle::OpenWorld(unseen) => {
                let why = match unseen {
                    Unseen::Because(why) => why,
                    Unseen::Escapes => "it is used as a value, named by id, or within reach of code that is not checked",
                    Unseen::NoCaller => "nothing here calls it",
                    Unseen::UncheckedCaller => "code that is not checked calls it",
                };
                format!("{why}, so the clause keeps its run-time check")
            }
            Obstacle::Vacuous { admits_any: false } if !self.function(id).requires.is_empty() => {
                "no input meets its `requires` clauses and returns, so the claim says nothing; correct the clauses".to_owned()
            }
            Obstacle::Vacuous { .. } => "no admitted input returns, so the claim says nothing; check that the function and its clauses can end".to_owned(),
            Obstacle::TooLarge => "it is too large to translate; split it, or give its callees `ensures` clauses".to_owned(),
            Obstacle::TooFarToReplay if is_unseen => format!("{risk}; its runs are too long to replay"),
            _ if is_unseen => format!("{risk}; check that its `requires` clauses can be met, and that it ends"),
            Obstacle::TooFarToReplay => format!(
                "{risk}, but only in a run too long or too deep to replay; bound the input with `requires`"
            ),
            Obstacle::WaitsOnInput => format!(
                "{risk}: it waits on input, so it may be meant to run for ever"
            ),
            _ if let Some(advice) = self.blocked_by_callee(id, open, reports) => format!("{risk}; {advice}"),
            Obstacle::SolverBudget => format!(
                "{risk}: the solver used up its budget; bound the input with `requires`, or write `//@ effort 10` above the function"
            ),
            _ if is_depth => format!("{risk}; bound the depth of the recursion with `requires`, or turn it into a loop"),
            Obstacle::NoMeasure(tried) => self.ask_for_measure(id, &risk, open, tried),
            Obstacle::WeakInvariant(functions) => {
                let callee = functions.iter().filter_map(|symbol| self.by_symbol(symbol));
                let mut callee = callee.filter(|it| it.id != self.function(id).id);
                let has_own = functions.len() > callee.clone().count();
                match callee.next().filter(|_| !has_own) {
                    Some(callee) => format!(
                        "{risk}, for all that is known of the loops of `{0}`; state the missing fact in an `ensures` clause of `{0}`",
                        callee.name
                    ),
                    None => self.ask_for_invariant(&risk, reports(id)),
                }
            }
            Obstacle::WeakInduction => format!(
                "{risk}: the contract is too weak for induction; say more of the result in `ensures`, or bound the input with `requires`"
            ),
            Obstacle::DependsOnInput => format!(
                "{risk} on some input of the program, though none was found; check what is read before it is used"
            ),
            Obstacle::Imprecise => format!(
                "{risk}, though no such input was found; it rests on more than is known of a callee, a built-in or the rounding of floats, so check it in the code, or state it in a callee's `ensures`"
            ),
        }
    }

    /// The message and the help for a `//@` line, or a conjunct of one, that was not used.
    pub(crate) fn why_rejected(&self, hint: &RejectedHint) -> (String, &'static str) {
        let site = &hint.site;
        let values = match assignments(&hint.values) {
            none if none.is_empty() => none,
            values => format!(", with {values}"),
        };
        let (fault, help) = match hint.fault {
            HintFault::FalseInRun { passes } => {
                let when = match passes {
                    _ if self.hint_kind(site) == "assertion" => String::new(),
                    0 => " before the first pass".to_owned(),
                    1 => " after 1 pass".to_owned(),
 passes => format!(" after {passes} passes"),
                };
                (format!("a run shows it false{when}"), "correct it")
            }
            HintFault::NotOnEntry => (
                "no run was seen to make it false, but it was not shown to hold before the first pass".to_owned(),
                "weaken it, or add a `requires` clause that makes it true",
            ),
            HintFault::NotKept if values.is_empty() => (
                "no run was seen to make it false, but it was not shown to be inductive, or kept by a pass".to_owned(),
                "add the invariants that it rests on",
            ),
            HintFault::NotKept => (
                "no run was seen to make it false, but it is not inductive: for all that is known, a pass may break it".to_owned(),
                "add the invariants that it rests on, which rule such values out",
            ),
            HintFault::NotShown => (
                "no run was seen to make it false, but it was not proved".to_owned(),
                "add the invariants or assertions that it rests on",
            ),
            HintFault::DoesNotFall => (
                "it was not shown to fall, and to stay at 0 or above".to_owned(),
                "correct it, or add the invariants that it rests on",
            ),
            HintFault::Inexpressible => (
                "it holds a loop, a jump, or a built-in that has no model".to_owned(),
                "move that part into a function, or leave it out",
            ),
        };
        let (kind, code) = (self.hint_kind(site), self.quote_site(site));
        (
            format!("the {kind} `{code}` was not used: {fault}{values}"),
            help,
        )
    }

    /// The step that could not be shown.
    fn risk(&self, risk: Option<&Risk>) -> String {
        match risk {
            None => "it may fail".to_owned(),
            Some(Risk::Fails(site)) => match self.callee_at(site) {
                Some(callee) => format!("the call to `{}` may fail", self.function(callee).name),
                None => format!("`{}` may fail", self.quote_site(site)),
            },
            Some(Risk::ClauseFails(_)) => "the clause may fail".to_owned(),
            Some(Risk::ClauseFalse(_)) => "the clause may be false on return".to_owned(),
            Some(Risk::BadCall(caller)) => {
                let name = self.by_symbol(caller).map_or(&**caller, |it| &it.name);
                format!("`{name}` may call it where the clause does not hold")
            }
            Some(Risk::Diverges(site)) => match self.callee_at(site) {
                Some(callee) => format!("the call to `{}` may never end", self.function(callee).name),
                None => format!("`{}` may never end", self.quote_site(site)),
            },
            Some(Risk::TooDeep) => format!("a run may need more than {MAX_FRAMES} frames"),
            Some(Risk::NoRunFinishes) => "nothing can go wrong, but no admitted input was seen to return, so the claim might say nothing".to_owned(),
        }
    }

    /// What to do first, if the step in doubt is a call of a function that has the same goal open.
    fn blocked_by_callee(&self, id: FuncId, open: &Open, reports: Reports<'_>) -> Option<String> {
        let (Some(Risk::Fails(site)) | Some(Risk::Diverges(site))) = &open.risk else {
            return None;
        };
        let callee = self.callee_at(site)?;
        let report =
            reports(callee).filter(|_| self.graph().unit_of(callee) != self.graph().unit_of(id))?;
        let (verdict, claim) = match open.risk {
            Some(Risk::Fails(_)) => (&report.safety, "cannot fail"),
            _ => (report.termination.as_ref()?, "ends"),
        };
        let name = &self.function(callee).name;
        match verdict {
            Verdict::Proved(_) => None,
            Verdict::Inconclusive(_) => Some(format!("first prove that `{name}` {claim}")),
            Verdict::Refuted(_) => Some(format!(
                "`{name}` has a finding of its own, so first mend that, or keep its input out with a `requires`"
            )),
        }
    }

    fn ask_for_invariant(&self, risk: &str, report: Option<&FunctionReport>) -> String {
        let mut rejected = report.iter().flat_map(|report| &report.rejected);
        if let Some(hint) = rejected.find(|hint| hint.fault != HintFault::DoesNotFall) {
            return format!("{risk}, and {}", self.why_rejected(hint).0);
        }
        let loops = report.iter().flat_map(|report| &report.loops);
        let known = match briefly(loops.flat_map(|facts| &facts.inferred)) {
            none if none.is_empty() => none,
            facts => format!(", such as {facts}"),
        };
        format!(
            "{risk}, for all that is known of its loops{known}; write the missing fact as `//@ invariant EXPR` above the loop, or bound the input with `requires`"
        )
    }

    fn ask_for_measure(&self, id: FuncId, risk: &str, open: &Open, tried: &[String]) -> String {
        let callee = match &open.risk {
            Some(Risk::Diverges(site)) => self.callee_at(site),
            _ => None,
        };
        let place = match callee {
            None => "the loop",
            Some(callee) if self.graph().unit_of(callee) == self.graph().unit_of(id) => {
                "the function"
            }
            Some(callee) => {
                return format!(
                    "{risk} on these arguments; see `explain` of `{}`",
                    self.function(callee).name
                );
            }
        };
        let tried = match briefly(tried.iter()) {
            none if none.is_empty() => none,
            measures => format!(" (tried {measures})"),
        };
        format!(
            "{risk}: no measure was found that always falls{tried}; write one as `//@ decreases EXPR` above {place}"
        )
    }

    fn unchecked(&self, id: FuncId, symbol: &str) -> String {
        let subject = self.subject(id, symbol);
        let Some(gap) = self.by_symbol(symbol).and_then(|it| it.gap.as_ref()) else {
            return format!("{subject} is an import, which may fail or return anything");
        };
        match gap.kind {
            GapKind::Unsupported => format!("{subject} uses {}, which is not checked", gap.what),
            GapKind::CompileError => format!("{subject} does not compile"),
            GapKind::MissingDependency => {
                format!(
                    "{subject} needs {}, which was not found; name the standard library in SEMAPRAX_STD",
                    gap.what
                )
            }
        }
    }

    /// Begins a sentence about the function `id`, or about one that it uses.
    fn subject(&self, id: FuncId, symbol: &str) -> String {
        match self.by_symbol(symbol) {
            Some(other) if other.id != self.function(id).id => match other.kind {
                FunctionKind::Invariant(adt) => {
                    format!(
                        "it depends on the invariant of `{}`, and that",
                        self.program().adt(adt).name
                    )
                }
                _ => format!("it depends on `{}`, and that", other.name),
            },
            _ => "it".to_owned(),
        }
    }

    /// What the `//@` line that holds this expression is called.
    fn hint_kind(&self, site: &Site) -> &'static str {
        let Some(function) = self.by_symbol(&site.function) else {
            return "hint";
        };
        let span = function.expr(ExprId(site.expr)).span;
        let holds = |hints: &[ExprId]| {
            let mut spans = hints.iter().map(|&hint| function.expr(hint).span);
            spans.any(|it| it.start <= span.start && span.end <= it.end)
        };
        let mut loops = function.exprs.iter().filter_map(|expr| match &expr.kind {
            ExprKind::Loop(it) => Some(it),
            _ => None,
        });
        if loops.clone().any(|it| holds(&it.invariants)) {
            "invariant"
        } else if holds(&function.decreases) || loops.any(|it| holds(&it.decreases)) {
            "measure"
        } else {
            "assertion"
        }
    }
}

/// The first few that are short, each in backticks.
fn briefly<'a>(hints: impl Iterator<Item = &'a String>) -> String {
    let short = hints.filter(|hint| hint.len() <= LONGEST_SHOWN);
    listed(short.take(MOST_SHOWN).map(|hint| format!("`{hint}`")))
}
