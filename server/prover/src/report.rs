//! What the prover found out about one function. Nothing here holds a position or an index into the
//! program, so a report stays valid for as long as its unit's key is unchanged.

use std::sync::Arc;

use semaprax_lang::hir::{ExprId, FuncId, ModuleId, Program, Span};
use semaprax_lang::interp::Cause;
use semaprax_vcgen::{CallGraph, Lemma, Proof, Reasoning};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionReport {
    /// One for each `ensures` clause.
    pub postconditions: Vec<Verdict>,
    pub safety: Verdict,
    /// `None` unless it loops or recurses, or calls what does.
    pub termination: Option<Verdict>,
    /// What callers may assume.
    pub lemma: Option<Lemma>,
    /// How the solver was brought to rule out each outcome. A certificate is made from these.
    pub steps: Vec<Reasoning>,
    /// Admitted inputs that between them show each proved goal to say something.
    pub witnesses: Vec<Call>,
    /// One for each way to fail that was reproduced, in the function itself or in what it calls.
    pub findings: Vec<Counterexample>,
    /// Nothing but the findings can fail.
    pub findings_complete: bool,
    /// The operations and calls that were neither seen to fail nor shown not to.
    pub undecided: Vec<Site>,
    /// One for each `requires` clause of each function that this one calls directly.
    pub calls: Vec<CallVerdict>,
    /// Proved to remove every failure while still admitting an input.
    pub suggestion: Option<Suggestion>,
    /// Proved to keep a recursion that can run too deep within the limit on frames.
    pub depth_suggestion: Option<Suggestion>,
    /// What is checked of the function's own loops.
    pub loops: Vec<LoopFacts>,
    /// The conjuncts of its `//@` lines that were not used.
    pub rejected: Vec<RejectedHint>,
    /// Checked facts about `result`, as hints.
    pub result_facts: Vec<String>,
    /// The checked measure of its recursion, as a hint.
    pub decreases: Option<String>,
    /// The wall clock or the solver's health shaped this report, so it must not be cached.
    pub transient: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Verdict {
    Proved(Proof),
    Refuted(Box<Counterexample>),
    Inconclusive(Box<Open>),
}

/// Why a goal is inconclusive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Open {
    /// The step that could not be shown.
    pub risk: Option<Risk>,
    pub obstacle: Obstacle,
    /// Of a postcondition: the clause is proved of every run that returns, and some run does.
    pub holds_on_return: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Risk {
    /// This operation or call of the function's own may fail.
    Fails(Site),
    ClauseFails(Site),
    ClauseFalse(Site),
    /// This function may call the goal's where the clause does not hold.
    BadCall(Arc<str>),
    /// This loop, or this call, may never end.
    Diverges(Site),
    TooDeep,
    /// Nothing can go wrong, but no admitted input was seen to get through the body and the clause.
    NoRunFinishes,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Obstacle {
    /// What is known of the loops of these functions does not rule it out.
    WeakInvariant(Vec<Arc<str>>),
    /// The contract and the inferred facts of its call cycle do not, by induction.
    WeakInduction,
    /// The solver's example did no harm when it was run: it rests on more than is known of a callee or a built-in.
    Imprecise,
    /// The same, in a function that reads the world.
    DependsOnInput,
    /// No measure was found. These were tried last, as hints.
    NoMeasure(Vec<String>),
    /// A loop that reads input may be meant to run for ever.
    WaitsOnInput,
    /// The solver's example takes a run too long or too deep to replay.
    TooFarToReplay,
    SolverBudget,
    TooLarge,
    /// It is shown that no admitted input gets through. `admits_any` if one was seen to be admitted.
    Vacuous {
        admits_any: bool,
    },
    /// This function, which is the goal's own or one that it uses, is an import or has a gap.
    Unchecked(Arc<str>),
    /// This function uses a built-in that has no model.
    Unmodelled(Arc<str>),
    /// It computes with values of a type parameter, so it is proved only at the types that it is called with.
    Generic,
    /// It is the invariant of a record, which is examined where a record is built.
    RecordInvariant,
    /// A caller may be unseen.
    OpenWorld(Unseen),
    NoSolver(String),
    Timeout,
    SolverFailed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Unseen {
    /// For this reason of the engine's.
    Because(String),
    /// It is used as a value, named by id, or within reach of code that is not checked.
    Escapes,
    NoCaller,
    UncheckedCaller,
}

/// Arguments in source syntax.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub args: Vec<String>,
    /// What the program finds outside itself, or nothing if that does not matter.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub world: String,
}

/// An admitted input on which the interpreter saw a claim fail.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counterexample {
    /// The symbol of the function that takes `args`.
    pub function: Arc<str>,
    /// Every parameter, in source syntax.
    pub args: Vec<String>,
    /// As in [`Call`].
    pub world: String,
    /// The integer and `bool` parameters, in parameter order.
    pub model: Vec<ModelEntry>,
    /// Every number in the input is one that a person would type.
    pub small: bool,
    pub violation: Violation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelEntry {
    pub name: String,
    pub is_bool: bool,
    /// Plain decimal, `true` or `false`.
    pub value: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Violation {
    /// The function returned `result`, and its own clause was false.
    Ensures { index: usize, result: String },
    Trapped {
        cause: Cause,
        /// The calls that lead to the failure, outermost first, then the operation or clause itself.
        trace: Vec<Site>,
        /// The function's own `requires` clause in which it happened.
        in_requires: Option<usize>,
        /// For a postcondition: whether it was proved of every run that does return.
        holds_on_return: Option<bool>,
    },
    /// The calls that lead to the loop, then the loop, and the names and values that it came back to.
    Diverges {
        trace: Vec<Site>,
        values: Vec<(String, String)>,
    },
    /// The first calls of a run that passed the limit on frames, up to the one that closes a cycle.
    TooDeep { trace: Vec<Site> },
}

/// An expression, found again through [`Site::locate`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Site {
    pub function: Arc<str>,
    pub expr: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallVerdict {
    pub callee: Arc<str>,
    pub clause: usize,
    pub verdict: Verdict,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suggestion {
    /// The expression, without the keyword.
    pub requires: String,
    /// It goes in front of the `requires` clause of this index, or last if there is none.
    pub position: usize,
    /// It also refuses an input that was seen to return.
    pub refuses_more: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LoopFacts {
    /// The loop's expression.
    pub site: Site,
    /// As hints, the most telling first.
    pub inferred: Vec<String>,
    pub decreases: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RejectedHint {
    /// The conjunct, or the measure's first part.
    pub site: Site,
    pub fault: HintFault,
    /// Of the variables that it names, by name, where it was false.
    pub values: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum HintFault {
    /// A run shows it false, after this many passes of its loop.
    FalseInRun { passes: u64 },
    /// No run was seen to make it false, but it was not shown to hold before the first pass.
    NotOnEntry,
    /// Likewise, that a pass keeps it.
    NotKept,
    /// An assertion was not shown to hold.
    NotShown,
    /// A measure was not shown to fall.
    DoesNotFall,
    /// It holds a loop, a jump, or a built-in that has no model.
    Inexpressible,
}

/// What [`crate::Prover::explain`] adds to a report.
pub struct Explanation {
    pub report: FunctionReport,
    pub attempts: Vec<Attempt>,
    pub ir: String,
}

/// One strategy's turn.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub strategy: &'static str,
    pub queries: u32,
    /// How many of those used up their budget.
    pub unanswered: u32,
    pub interpreter_steps: u64,
    /// The goals that it settled.
    pub decided: Vec<semaprax_vcgen::Goal>,
}

impl FunctionReport {
    pub(crate) fn undecided(clauses: usize, obstacle: Obstacle) -> Self {
        let verdict = Verdict::open(None, obstacle);
        Self {
            postconditions: vec![verdict.clone(); clauses],
            safety: verdict,
            termination: None,
            lemma: None,
            steps: Vec::new(),
            witnesses: Vec::new(),
            findings: Vec::new(),
            findings_complete: false,
            undecided: Vec::new(),
            calls: Vec::new(),
            suggestion: None,
            depth_suggestion: None,
            loops: Vec::new(),
            rejected: Vec::new(),
            result_facts: Vec::new(),
            decreases: None,
            transient: false,
        }
    }

    /// The solver showed that no admitted input fails or makes a clause false.
    pub fn never_fails(&self) -> bool {
        self.lemma
            .as_ref()
            .is_some_and(|lemma| lemma.summary().never_fails)
    }
}

impl Verdict {
    pub fn is_proved(&self) -> bool {
        matches!(self, Self::Proved(_))
    }

    pub(crate) fn open(risk: Option<Risk>, obstacle: Obstacle) -> Self {
        Self::Inconclusive(Box::new(Open {
            risk,
            obstacle,
            holds_on_return: false,
        }))
    }
}

impl Counterexample {
    /// Where and why it fails, if it does.
    pub(crate) fn place(&self) -> Option<(&[Site], Cause)> {
        match &self.violation {
            Violation::Trapped { trace, cause, .. } => Some((trace, *cause)),
            _ => None,
        }
    }
}

impl Site {
    pub fn new(program: &Program, function: FuncId, expr: ExprId) -> Self {
        Self {
            function: program.function(function).symbol.clone(),
            expr: expr.0,
        }
    }

    pub fn locate(&self, program: &Program, graph: &CallGraph) -> Option<(ModuleId, Span)> {
        let function = program.function(graph.find(&self.function)?);
        Some((
            function.module,
            function.exprs.get(self.expr as usize)?.span,
        ))
    }
}
