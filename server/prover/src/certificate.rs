//! The prover's side of a certificate: hints from the steps of a proof, and one script from source and hints.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::{
    BinaryOp, ExprId, ExprKind, FuncId, Function, FunctionKind, Literal, Program, Scalar, Stmt, Ty,
    UnaryOp,
};
use semaprax_smt::{Logic, Solver};
use semaprax_vcgen::ir::{Ir, Symbol};
use semaprax_vcgen::{
    BadHints, CallGraph, Claim, Goal, Lemmas, Method, Outcome, Plan, Summary, UnitHints,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::report::{Call, Counterexample, Verdict};
use crate::task::Task;
use crate::{Options, Prover, calls, replay, strategy};

pub struct Certified {
    /// Null in the basic form.
    pub hints: Value,
    pub counterexample: Option<Counterexample>,
}

#[derive(Debug)]
pub struct NotCertifiable(pub String);

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Hints {
    proof: semaprax_vcgen::Hints,
    /// Inputs among which is one that shows the goal to say something.
    #[serde(default)]
    witnesses: Vec<Call>,
}

pub struct Rebuilt<'a> {
    /// Unsatisfiable only if the goal holds.
    pub script: String,
    pub bounds: String,
    /// The function and all that the script was made from.
    pub relies_on: Vec<FuncId>,
    program: &'a Program,
    graph: &'a CallGraph,
    id: FuncId,
    goal: Goal,
    witnesses: Vec<Call>,
    formula: semaprax_vcgen::Rebuilt,
}

fn refuse<T>(why: impl Into<String>) -> Result<T, NotCertifiable> {
    Err(NotCertifiable(why.into()))
}

impl Prover<'_> {
    /// Needs the reports of the function and of all that it uses. A `basic` counterexample follows the reference's rule for replay.
    pub fn certify(
        &self,
        id: FuncId,
        goal: &Goal,
        basic: bool,
    ) -> Result<Certified, NotCertifiable> {
        let (ir, Some(report)) = (Ir::new(self.program, self.graph), (self.reports)(id)) else {
            return refuse("the function has no code to certify");
        };
        let verdict = match goal {
            Goal::Postcondition(index) => report.postconditions.get(*index),
            Goal::Safety => Some(&report.safety),
            Goal::Termination => report.termination.as_ref(),
            Goal::Precondition(..) => None,
        };
        let (hints, counterexample) = match verdict {
            None => return refuse("the function has no such goal"),
            Some(Verdict::Inconclusive(_)) => return refuse("the goal is inconclusive"),
            Some(Verdict::Proved(proof)) if matches!(proof.method(), Method::Enumerated { .. }) => {
                return refuse(
                    "the goal was proved by trying every input, so there is no script to certify",
                );
            }
            Some(Verdict::Proved(_)) if basic => (None, None),
            Some(Verdict::Proved(_)) => (
                Some(Hints {
                    proof: self.proof_hints(&ir, id, goal)?,
                    witnesses: report.witnesses.clone(),
                }),
                None,
            ),
            Some(Verdict::Refuted(found)) => {
                let call = Call {
                    args: found.args.clone(),
                    world: found.world.clone(),
                };
                let replayed =
                    replay(self.program, id, (!basic).then_some(goal), &call).or_else(refuse)?;
                (
                    (!basic).then(|| Hints {
                        proof: refutation_hints(&ir, id, goal),
                        witnesses: Vec::new(),
                    }),
                    Some(replayed),
                )
            }
        };
        Ok(Certified {
            hints: serde_json::to_value(hints).or_else(|error| refuse(error.to_string()))?,
            counterexample,
        })
    }

    /// The steps that rule out the goal's outcomes, and those of each claim that they rest on.
    fn proof_hints(
        &self,
        ir: &Ir<'_>,
        id: FuncId,
        goal: &Goal,
    ) -> Result<semaprax_vcgen::Hints, NotCertifiable> {
        let mut pending: Vec<_> = goal
            .outcomes(&ir.of(id))
            .into_iter()
            .map(|outcome| (id, outcome))
            .collect();
        let (mut used, mut claims) = (
            BTreeMap::<(FuncId, usize), BTreeSet<Outcome>>::new(),
            BTreeSet::<(Symbol, Claim)>::new(),
        );
        while let Some((function, outcome)) = pending.pop() {
            let steps = (self.reports)(function).map_or(&[][..], |it| &it.steps);
            let Some(position) = steps
                .iter()
                .position(|step| step.outcomes.contains(&outcome))
            else {
                return refuse(
                    "a step of the proof was not made by the solver, so there is no script to certify",
                );
            };
            let mut premises: Vec<_> = steps[position]
                .premises(&outcome)
                .map(|(symbol, claim)| (symbol.clone(), claim.clone()))
                .collect();
            // That a callee never fails also says that no overflow in it ends a loop.
            let is_safe =
                |symbol: &&Symbol| self.of(symbol).is_some_and(|it| it.summary().never_fails);
            let inlined = steps[position]
                .plan
                .functions
                .keys()
                .filter(|_| matches!(outcome, Outcome::Diverges(_)));
            premises.extend(
                inlined
                    .filter(|it| **it != steps[position].function)
                    .filter(is_safe)
                    .map(|it| (it.clone(), Claim::NeverFails)),
            );
            for (symbol, claim) in premises.into_iter().filter(|it| claims.insert(it.clone())) {
                let callee = self.graph.find(&symbol).into_iter();
                pending.extend(callee.flat_map(|callee| {
                    claim
                        .outcomes(&ir.of(callee))
                        .into_iter()
                        .map(move |it| (callee, it))
                }));
            }
            used.entry((function, position))
                .or_default()
                .insert(outcome.under(steps[position].plan.given.as_ref()).clone());
        }
        let mut units = BTreeMap::from([(self.graph.unit_of(id), UnitHints::default())]);
        for ((function, position), outcomes) in used {
            let steps = &mut units.entry(self.graph.unit_of(function)).or_default().steps;
            steps.extend((self.reports)(function).map(|it| {
                (
                    it.steps[position].function.clone(),
                    it.steps[position].plan.clone(),
                    outcomes,
                )
            }));
        }
        for (symbol, claim) in claims {
            let unit = self
                .graph
                .find(&symbol)
                .map_or(0, |it| self.graph.unit_of(it));
            add(
                units
                    .entry(unit)
                    .or_default()
                    .summaries
                    .entry(symbol)
                    .or_default(),
                claim,
            );
        }
        Ok(semaprax_vcgen::Hints {
            units: units.into_values().collect(),
        })
    }
}

fn add(summary: &mut Summary, claim: Claim) {
    match claim {
        Claim::Fact(fact) => summary.facts.push(fact),
        Claim::NeverFails => summary.never_fails = true,
        Claim::SafeIf(condition) => summary.safe_if = Some(condition),
        Claim::Ends(measure) => (summary.ends, summary.decreases) = (true, measure),
        Claim::WithinLimits => summary.within_limits = true,
        Claim::Frames(bound) => summary.frames = Some(bound),
    }
}

fn one_step(ir: &Ir<'_>, id: FuncId, goal: &Goal, plan: Plan) -> semaprax_vcgen::Hints {
    let procedure = ir.of(id);
    let steps = vec![(
        procedure.symbol.clone(),
        plan,
        goal.outcomes(&procedure).into_iter().collect(),
    )];
    semaprax_vcgen::Hints {
        units: vec![UnitHints {
            steps,
            ..UnitHints::default()
        }],
    }
}

/// The run is the evidence, so any translation serves.
fn refutation_hints(ir: &Ir<'_>, id: FuncId, goal: &Goal) -> semaprax_vcgen::Hints {
    let mut plan = Plan::default();
    calls::inline_light(ir, &(), &ir.of(id), &mut plan);
    let hints = one_step(ir, id, goal, plan);
    if semaprax_vcgen::rebuild(ir, id, goal, &hints).is_ok() {
        hints
    } else {
        one_step(ir, id, goal, Plan::default())
    }
}

/// Asks no solver and reads no cache. Null hints mean the basic form.
pub fn rebuild<'a>(
    program: &'a Program,
    graph: &'a CallGraph,
    id: FuncId,
    goal: &Goal,
    hints: &Value,
    timeout_ms: u64,
) -> Result<Rebuilt<'a>, BadHints> {
    let ir = Ir::new(program, graph);
    let basic = || Hints {
        proof: one_step(
            &ir,
            id,
            goal,
            Plan {
                wide_parameters: true,
                ..Plan::default()
            },
        ),
        witnesses: Vec::new(),
    };
    let hints = Option::<Hints>::deserialize(hints)
        .map_err(|error| BadHints(error.to_string()))?
        .unwrap_or_else(basic);
    let formula = semaprax_vcgen::rebuild(&ir, id, goal, &hints.proof)?;
    // Z3's strategy for plain QF_LIA can spend minutes on a division that its core settles at once.
    let logic = Logic {
        functions: formula.logic.functions || formula.logic.division,
        ..formula.logic
    }
    .name();
    let ending = match goal {
        Goal::Termination => {
            "each loop and recursion by a measure or an unrolling that this script checks"
        }
        _ => "termination and the frame limit are not claimed",
    };
    Ok(Rebuilt {
        script: format!(
            "(set-option :timeout {timeout_ms})\n(set-logic {logic})\n{}(check-sat)\n",
            formula.assertions
        ),
        bounds: format!(
            "semaprax-extended-v1: {logic}; exact integers with every check of the language; calls by body, or by a contract \
             that this script proves; loops by invariants or an unrolling that this script checks; slices and strings \
             shorter than 2^32; {ending}"
        ),
        relies_on: formula.relies_on.clone(),
        program,
        graph,
        id,
        goal: goal.clone(),
        witnesses: hints.witnesses,
        formula,
    })
}

impl Rebuilt<'_> {
    /// The same claim as a file that plain `lean` checks.
    pub fn lean(&self) -> Result<String, String> {
        self.formula.lean()
    }

    /// Whether the interpreter is seen, now, to get through the body and the goal's clause on some admitted input.
    pub fn some_input_returns(&self, solver: &dyn Solver) -> bool {
        let mut left = crate::budget::steps::FORESEEN;
        let mut recorded = self.witnesses.iter().take(64).filter_map(|call| {
            let run = replay::run(self.program, self.id, call, left).ok()?;
            left = left.saturating_sub(run.steps());
            Some(run)
        });
        if recorded.any(|run| run.gives_meaning_to(&self.goal)) {
            return true;
        }
        let (options, ir) = (Options::default(), Ir::new(self.program, self.graph));
        let prover = Prover {
            program: self.program,
            graph: self.graph,
            solver,
            options: &options,
            reports: &|_| None,
        };
        let mut task = Task::new(prover, &ir, &[self.id], None);
        // Only the run is wanted.
        task.members.iter_mut().for_each(|member| {
            member.settled.extend(
                member
                    .goals
                    .iter()
                    .flat_map(|it| it.outcomes(&member.procedure)),
            )
        });
        strategy::run(&mut task, strategy::WITNESS);
        task.members
            .iter()
            .any(|member| member.runs.witness(&self.goal).is_some())
    }
}

/// Whether the whole function is within the fixed `bounds` of the reference's certificates.
pub fn in_basic_subset(program: &Program, id: FuncId) -> bool {
    let function = program.function(id);
    let is_plain = |ty| matches!(ty, Ty::Scalar(Scalar::Int(_) | Scalar::Bool));
    let is_basic = |expr: &semaprax_lang::hir::Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, a, b) => is_number(function, *a) || is_number(function, *b),
        ExprKind::Binary(op, ..) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
        ExprKind::Block(statements, _) => statements
            .iter()
            .all(|statement| matches!(statement, Stmt::Let(..))),
        kind => matches!(
            kind,
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Unary(..) | ExprKind::If(..)
        ),
    };
    function.kind == FunctionKind::Plain
        && function.gap.is_none()
        && function
            .locals
            .iter()
            .all(|local| is_plain(local.ty) && !local.mutable)
        && function
            .exprs
            .iter()
            .all(|expr| is_plain(expr.ty) && is_basic(expr))
}

fn is_number(function: &Function, id: ExprId) -> bool {
    match function.expr(id).kind {
        ExprKind::Unary(UnaryOp::Neg, inner) => is_number(function, inner),
        ref kind => matches!(kind, ExprKind::Literal(Literal::Int(_))),
    }
}
