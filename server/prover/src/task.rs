//! All that is known so far about the functions of one unit, and what is still to be decided.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_vcgen::ir::{Expr, Ir, Procedure, SiteId, Stmt, Symbol};
use semaprax_vcgen::{
    CallGraph, Claim, Conclusion, Goal, Outcome, Plan, Point, Probes, Refusal, Request, Step,
    Summary, Vc,
};

use crate::candidates::{Outline, Source};
use crate::hints::State;
use crate::report::{Attempt, RejectedHint};
use crate::runs::Runs;
use crate::solver::BudgetedSolver;
use crate::{Prover, budget, calls};

/// A strategy's turn, and the goals that it settled.
pub type Turn = (Attempt, Vec<(FuncId, Goal)>);

pub struct Task<'a> {
    pub prover: Prover<'a>,
    pub ir: &'a Ir<'a>,
    pub solver: BudgetedSolver<'a>,
    /// The functions that have code to examine.
    pub members: Vec<Member<'a>>,
    /// The best rule so far for each loop and call, and what is claimed of each member.
    pub plan: Plan,
    /// The plan under which loops are shown to end, where that is another.
    pub ending_plan: Option<Plan>,
    pub steps: Vec<Step>,
    pub rejected: Vec<RejectedHint>,
    pub refusal: Option<Refusal>,
    pub effort: u64,
    /// Only whether every goal is proved matters.
    pub proof_only: bool,
    /// One for each member, and more for one with many loops.
    size: u64,
    pub turns: Vec<Turn>,
    outlines: RefCell<FxHashMap<Symbol, Rc<Outline>>>,
}

pub struct Member<'a> {
    pub id: FuncId,
    pub procedure: Rc<Procedure>,
    pub runs: Runs<'a>,
    pub goals: Vec<Goal>,
    /// Ruled out, if what is claimed of the members is borne out.
    pub settled: BTreeSet<Outcome>,
    pub doubts: BTreeMap<Outcome, Doubt>,
    /// The measures that were last tried in vain.
    pub tried: Vec<Vec<Expr>>,
    calls: FxHashMap<SiteId, Symbol>,
}

/// Why an outcome was not ruled out when it was last asked about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    /// It rests on code that is not checked.
    Unchecked,
    /// The solver's example did no harm when it was run.
    Spurious,
    TooFar,
    Unanswered,
}

/// Which goals a strategy works for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Aim {
    Correctness,
    Termination,
}

impl<'a> Task<'a> {
    /// Only the inputs of the first function that meet `condition` are run.
    pub fn new(
        prover: Prover<'a>,
        ir: &'a Ir<'a>,
        functions: &[FuncId],
        mut condition: Option<Expr>,
    ) -> Self {
        let has_code = |&&id: &&FuncId| ir.of(id).body.is_some() && !ir.of(id).is_invariant;
        let members: Vec<_> = functions
            .iter()
            .filter(has_code)
            .map(|&id| Member::new(prover, ir, id, condition.take()))
            .collect();
        let written = functions
            .iter()
            .map(|&id| prover.program.function(id).effort);
        let effort = u64::from(written.fold(prover.options.effort, u32::max).clamp(1, 100));
        let mut plan = Plan::default();
        for member in &members {
            let summary = Summary {
                never_fails: true,
                ends: member.procedure.traits.cycle.is_none(),
                within_limits: true,
                ..Summary::default()
            };
            plan.summaries
                .insert(member.procedure.symbol.clone(), summary);
            calls::inline_light(ir, &prover, &member.procedure, &mut plan);
        }
        Self {
            prover,
            ir,
            solver: BudgetedSolver::new(prover.solver, prover.options.rlimit * effort.isqrt(), 0),
            size: members
                .iter()
                .map(|it| 1 + it.procedure.loops().len() as u64 / budget::LOOPS_OF_A_SHARE)
                .sum(),
            members,
            plan,
            ending_plan: None,
            steps: Vec::new(),
            rejected: Vec::new(),
            refusal: None,
            effort,
            proof_only: prover.options.proof_only,
            turns: Vec::new(),
            outlines: RefCell::default(),
        }
    }

    pub fn translate(
        &mut self,
        member: usize,
        plan: &Plan,
        probes: &Probes,
    ) -> Result<Vc, Refusal> {
        self.translate_within(member, plan, probes, usize::MAX)
    }

    pub fn translate_within(
        &mut self,
        member: usize,
        plan: &Plan,
        probes: &Probes,
        size: usize,
    ) -> Result<Vc, Refusal> {
        let function = &self.members[member].procedure.symbol;
        let size = size.min(self.prover.options.size_limit);
        self.solver.translate(
            self.ir,
            Request {
                function,
                plan,
                lemmas: &self.prover,
                probes,
                size,
            },
        )
    }

    pub fn is_recursive(&self) -> bool {
        self.members
            .iter()
            .any(|it| it.procedure.traits.cycle.is_some())
    }

    pub fn is_refuted(&self) -> bool {
        self.members
            .iter()
            .any(|it| it.goals.iter().any(|goal| it.is_refuted(goal)))
    }

    pub fn runs_too_deep(&self) -> bool {
        self.members
            .iter()
            .any(|it| it.runs.hit(&Outcome::TooDeep).is_some())
    }

    pub fn is_loop_free(&self) -> bool {
        self.members.iter().all(|it| it.procedure.traits.loop_free)
    }

    pub fn is_open(&self, aim: Aim) -> bool {
        self.members.iter().any(|it| !it.wanted(aim).is_empty())
    }

    pub fn settled(&self) -> usize {
        self.members.iter().map(|it| it.settled.len()).sum()
    }

    /// The members, and the callees that the plan takes by their bodies.
    pub fn unfolded(&self, plan: &Plan) -> Vec<Rc<Procedure>> {
        calls::unfolded(
            self.ir,
            self.members.iter().map(|it| it.procedure.clone()).collect(),
            plan,
        )
    }

    /// What guesses about a procedure are drawn from.
    pub fn source<'s>(&'s self, procedure: &'s Rc<Procedure>) -> Source<'s> {
        let mut outlines = self.outlines.borrow_mut();
        let outline = outlines
            .entry(procedure.symbol.clone())
            .or_insert_with(|| {
                let mut outline = Outline::of(self.ir, procedure);
                // What bounds a callee's values here is likely to be a constant of its caller.
                let callers = self.members.iter().filter(|it| {
                    it.procedure.traits.cycle.is_none() && it.procedure.symbol != procedure.symbol
                });
                callers.for_each(|it| outline.add_constants_of(&it.procedure));
                Rc::new(outline)
            })
            .clone();
        Source {
            ir: self.ir,
            lemmas: &self.prover,
            procedure,
            outline,
        }
    }

    /// Those that any member's runs were in at a point of a procedure.
    pub fn states(&self, procedure: &Procedure, point: Point) -> Vec<State> {
        let id = self.prover.graph.find(&procedure.symbol);
        let snapshots = self
            .members
            .iter()
            .filter_map(|member| member.runs.traces.states.get(&(id?, point)))
            .flatten();
        let snapshots: Vec<_> = snapshots.collect();
        let mut loops = procedure.loops();
        let stride = snapshots
            .len()
            .div_ceil(
                budget::MOST_STATES.min(16 + budget::STATES_OF_A_FUNCTION / loops.len().max(1)),
            )
            .max(1);
        let scope = loops
            .iter()
            .find(|it| Point::Loop(it.ordinal) == point)
            .map_or(&[][..], |it| &it.scope);
        loops.retain(|it| scope.binary_search(&it.index).is_ok());
        // Whole stretches are kept, since a measure is fitted to neighbours.
        snapshots
            .chunks(8)
            .step_by(stride)
            .flatten()
            .map(|snapshot| snapshot.state(procedure, &loops))
            .collect()
    }

    /// Takes up the rules of an earlier plan again. What was shown since stays shown.
    pub fn return_to(&mut self, earlier: Plan) {
        self.plan.functions = earlier.functions;
    }

    /// Keeps what a valid translation has ruled out.
    pub fn keep(&mut self, member: usize, vc: &Vc) {
        if let Some(step) = vc.step() {
            self.add(member, step);
        }
    }

    pub fn add(&mut self, member: usize, step: Step) {
        let is_first = self
            .steps
            .iter()
            .all(|it| it.reasoning().function != step.reasoning().function);
        let (settled, given) = (&mut self.members[member].settled, self.plan.given.as_ref());
        let (known, outcomes) = (settled.len(), step.reasoning().outcomes.iter());
        settled.extend(outcomes.map(|it| it.under(given).clone()));
        if is_first
            || settled.len() > known
            || step.reasoning().plan.summaries != self.plan.summaries
        {
            self.steps.push(step);
        }
    }

    /// Gives up the claims that a run has shown false.
    pub fn withdraw_refuted(&mut self) {
        let has_fault = |member: &&Member<'_>| {
            member.runs.has_failed()
                || member
                    .runs
                    .found
                    .keys()
                    .any(|it| matches!(it.outcome, Outcome::ClauseFalse(_)))
        };
        let refuted: Vec<_> = self
            .members
            .iter()
            .filter(has_fault)
            .map(|it| (it.procedure.symbol.clone(), Claim::NeverFails))
            .collect();
        self.withdraw(&refuted);
    }

    /// Gives up the claims that the steps do not bear out. Whether anything rested on them.
    pub fn withdraw_unshown(&mut self) -> bool {
        let conclusion = self.conclusion();
        let claims = self.plan.summaries.iter().flat_map(|(symbol, it)| {
            it.claims()
                .into_iter()
                .map(move |claim| (symbol.clone(), claim))
        });
        let unshown: Vec<_> = claims
            .filter(|(symbol, claim)| !conclusion.summaries()[symbol].makes(claim))
            .collect();
        self.withdraw(&unshown)
    }

    fn withdraw(&mut self, claims: &[(Symbol, Claim)]) -> bool {
        let mut is_changed = false;
        for (symbol, claim) in claims {
            for plan in [&mut self.plan].into_iter().chain(&mut self.ending_plan) {
                if let Some(summary) = plan.summaries.get_mut(symbol).filter(|it| it.makes(claim)) {
                    summary.withdraw(claim);
                    is_changed = true;
                }
            }
        }
        if !is_changed || !self.is_recursive() {
            return false;
        }
        let stands = |(symbol, claim): (&Symbol, &Claim)| {
            self.plan
                .summaries
                .get(symbol)
                .is_none_or(|it| it.makes(claim))
        };
        let mut is_reopened = false;
        for member in &mut self.members {
            let own = self
                .steps
                .iter()
                .map(Step::reasoning)
                .filter(|it| it.function == member.procedure.symbol);
            let outcomes = own.flat_map(|step| {
                step.outcomes
                    .iter()
                    .filter(|outcome| step.premises(outcome).all(stands))
            });
            let settled: BTreeSet<_> = outcomes.cloned().collect();
            is_reopened |= settled.len() < member.settled.len();
            member.settled = settled;
        }
        is_reopened
    }

    pub fn conclusion(&self) -> Conclusion<'_> {
        Conclusion::new(self.ir, &self.plan.summaries, &self.steps, &self.prover)
    }

    pub fn interpreter_steps(&self) -> u64 {
        self.members.iter().map(|it| it.runs.steps).sum()
    }

    /// A share of the work that the unit may take.
    pub fn work(&self, share: u64) -> u64 {
        self.prover.options.rlimit * budget::FUNCTION_WORK * self.effort * self.size * share / 100
    }
}

impl<'a> Member<'a> {
    fn new(prover: Prover<'a>, ir: &'a Ir<'a>, id: FuncId, condition: Option<Expr>) -> Self {
        let (program, procedure) = (prover.program, ir.of(id));
        let mut goals = vec![Goal::Safety];
        goals.extend((0..procedure.ensures.len()).map(Goal::Postcondition));
        goals.extend((!procedure.traits.loop_free).then_some(Goal::Termination));
        for callee in CallGraph::callees(program, id)
            .into_iter()
            .map(|it| program.function(it))
        {
            let clauses = if matches!(callee.kind, FunctionKind::Invariant(_)) {
                0
            } else {
                callee.requires.len()
            };
            goals.extend(
                (0..clauses).map(|clause| Goal::Precondition(callee.symbol.clone(), clause)),
            );
        }
        let calls = procedure
            .statements()
            .into_iter()
            .filter_map(|stmt| match stmt {
                Stmt::Call { site, callee, .. } => Some((*site, callee.clone())),
                _ => None,
            });
        Self {
            id,
            calls: calls.collect(),
            procedure,
            runs: Runs::new(prover, ir, id, condition),
            goals,
            settled: BTreeSet::new(),
            doubts: BTreeMap::new(),
            tried: Vec::new(),
        }
    }

    pub fn is_refuted(&self, goal: &Goal) -> bool {
        goal.outcomes(&self.procedure)
            .iter()
            .any(|it| self.runs.hit(it).is_some())
    }

    pub fn is_settled(&self, goal: &Goal) -> bool {
        goal.outcomes(&self.procedure)
            .iter()
            .all(|it| self.settled.contains(it))
    }

    /// The outcomes on which a verdict still hangs.
    pub fn wanted(&self, aim: Aim) -> Vec<Outcome> {
        let mut wanted = BTreeSet::new();
        for goal in self
            .goals
            .iter()
            .filter(|goal| (**goal == Goal::Termination) == (aim == Aim::Termination))
        {
            let mut outcomes = goal.outcomes(&self.procedure);
            if outcomes.iter().any(|it| {
                self.doubts.get(it) == Some(&Doubt::Unchecked) && !self.settled.contains(it)
            }) {
                continue;
            }
            if outcomes.iter().any(|it| self.runs.hit(it).is_some()) {
                // Whether the clause holds on return is still worth knowing.
                outcomes
                    .retain(|it| matches!(it, Outcome::ClauseFalse(_) | Outcome::ClauseFails(_)));
                if outcomes.iter().any(|it| self.runs.hit(it).is_some()) {
                    outcomes.retain(|it| matches!(it, Outcome::ClauseFalse(_)));
                }
            }
            wanted.extend(
                outcomes
                    .into_iter()
                    .filter(|it| !self.settled.contains(it) && self.runs.hit(it).is_none()),
            );
        }
        wanted.into_iter().collect()
    }

    /// The goals that hold, or may, for want only of a run that shows them to say something.
    pub fn unwitnessed(&self) -> Vec<&Goal> {
        let may_hold = |goal: &Goal| match *goal {
            Goal::Postcondition(index) => self.settled.contains(&Outcome::ClauseFalse(index)),
            _ => self.is_settled(goal),
        };
        self.goals
            .iter()
            .filter(|goal| {
                self.runs.witness(goal).is_none() && may_hold(goal) && !self.is_vacuous(goal)
            })
            .collect()
    }

    pub fn is_vacuous(&self, goal: &Goal) -> bool {
        self.settled.contains(&finishing(goal))
    }

    pub fn is_at_call(&self, outcome: &Outcome) -> bool {
        matches!(outcome, Outcome::Fails(site) if self.calls.contains_key(site))
    }

    /// Whether the outcome is at a call of code that is not checked.
    pub fn is_at_gap(&self, ir: &Ir<'_>, outcome: &Outcome) -> bool {
        let (Outcome::Fails(site) | Outcome::Diverges(site)) = outcome else {
            return false;
        };
        self.calls
            .get(site)
            .is_some_and(|callee| ir.procedure(callee).is_none_or(|it| it.traits.has_gap))
    }
}
/// The outcome of a run that shows the goal to say something.
pub fn finishing(goal: &Goal) -> Outcome {
    match *goal {
        Goal::Postcondition(index) => Outcome::Finishes(Some(index)),
        _ => Outcome::Finishes(None),
    }
}
