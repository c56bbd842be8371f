//! Houdini: assumes every guess, and weakens or drops those that the solver can break, until none
//! can be. The last round is the validation that any plan needs.

mod written;

use std::collections::BTreeMap;

use semaprax_smt::Term;
use semaprax_vcgen::ir::{Expr, Ir, Symbol};
use semaprax_vcgen::{
    CallRule, Lemmas, LoopRule, Model, Moment, Obligation, Outcome, Plan, Point, Probes, Refusal,
    Request, SideCondition, Vc, Visit,
};

pub use self::written::{named_places, written_faults};
use crate::budget;
use crate::candidates::{CutPoint, Key};
use crate::hints::is_nonlinear;
use crate::solver::{Answer, BudgetedSolver, Stakes};

pub struct Houdini<'a> {
    pub ir: &'a Ir<'a>,
    pub lemmas: &'a dyn Lemmas,
    /// The functions that are translated. Facts about results are claimed of them all together.
    pub roots: Vec<Symbol>,
    /// A loop that it unrolls falls back on its point if the unrolling is too short.
    pub plan: Plan,
    pub points: BTreeMap<Key, CutPoint>,
    pub size: usize,
    /// The `//@ assert` conjuncts that were dropped.
    pub unshown: Vec<(Symbol, u32)>,
    /// Even a linear guess is worth reasoning about products for.
    pub is_thorough: bool,
}

pub enum Unfinished {
    OutOfBudget,
    Refused(Refusal),
}

/// A guess that was broken, or could not be shown.
struct Broken {
    obligation: Obligation,
    model: Option<std::rc::Rc<Model>>,
}

impl<'a> Houdini<'a> {
    pub fn new(
        ir: &'a Ir<'a>,
        lemmas: &'a dyn Lemmas,
        roots: Vec<Symbol>,
        plan: Plan,
        size: usize,
    ) -> Self {
        Self {
            ir,
            lemmas,
            roots,
            plan,
            points: BTreeMap::new(),
            size,
            unshown: Vec::new(),
            is_thorough: false,
        }
    }

    /// A valid translation of each root, under the plan that is left.
    pub fn run(&mut self, solver: &mut BudgetedSolver<'_>) -> Result<Vec<Vc>, Unfinished> {
        let probes: Probes = self
            .points
            .iter()
            .map(|(key, point)| (key.clone(), point.probes()))
            .filter(|it| !it.1.is_empty())
            .collect();
        let (mut valid, mut first) = (Vec::new(), 0);
        for round in 0..budget::MOST_ROUNDS * self.roots.len() as u32 {
            self.update_plan();
            valid.clear();
            for offset in 0..self.roots.len() {
                let at = (first + offset) % self.roots.len();
                let request = Request {
                    function: &self.roots[at],
                    plan: &self.plan,
                    lemmas: self.lemmas,
                    probes: &probes,
                    size: self.size,
                };
                let mut vc = solver
                    .translate(self.ir, request)
                    .map_err(Unfinished::Refused)?;
                let broken = self.check(solver, &mut vc)?;
                if !broken.is_empty() {
                    self.mend(&vc, broken, round < budget::WEAKENING_ROUNDS);
                    first = at;
                    break;
                }
                valid.push(vc);
            }
            if valid.len() == self.roots.len() {
                valid.rotate_right(first);
                return Ok(valid);
            }
        }
        Err(Unfinished::OutOfBudget)
    }

    fn update_plan(&mut self) {
        for ((function, point), guesses) in &mut self.points {
            match *point {
                Point::Loop(ordinal) => {
                    let empty = LoopRule::Invariant {
                        holds: Vec::new(),
                        decreases: Vec::new(),
                    };
                    if let LoopRule::Invariant { holds, .. } = self
                        .plan
                        .rules(function)
                        .loops
                        .entry(ordinal)
                        .or_insert(empty)
                    {
                        *holds = guesses.current();
                    }
                }
                _ => {
                    self.plan
                        .summaries
                        .entry(function.clone())
                        .or_default()
                        .facts = guesses.current()
                }
            }
        }
    }

    /// The guess that an obligation is about.
    fn guess(&self, root: &Symbol, obligation: &Obligation) -> Option<(Key, Expr, Moment)> {
        match obligation {
            Obligation::Condition(SideCondition::Invariant {
                function,
                ordinal,
                moment,
                position,
            }) => {
                let LoopRule::Invariant { holds, .. } = self.plan.loop_rule(function, *ordinal)?
                else {
                    return None;
                };
                Some((
                    (function.clone(), Point::Loop(*ordinal)),
                    holds[*position].clone(),
                    *moment,
                ))
            }
            Obligation::Outcome(Outcome::FactFalse(fact)) => {
                Some(((root.clone(), Point::Return), fact.clone(), Moment::Next))
            }
            _ => None,
        }
    }

    fn check(
        &mut self,
        solver: &mut BudgetedSolver<'_>,
        vc: &mut Vc,
    ) -> Result<Vec<Broken>, Unfinished> {
        let root = vc.procedure().symbol.clone();
        let mut all = vc.side_conditions();
        if self.points.contains_key(&(root.clone(), Point::Return)) {
            all.extend(
                self.plan.summaries[&root]
                    .facts
                    .iter()
                    .map(|fact| Obligation::Outcome(Outcome::FactFalse(fact.clone()))),
            );
        }
        let mut batches = self.batches(&root, vc, all);
        let (mut broken, goes_on) = (Vec::new(), batches.len() > budget::MANY_LOOPS);
        while let Some((batch, stakes)) = batches.pop().filter(|_| broken.is_empty() || goes_on) {
            let guesses: Vec<_> = batch.iter().map(|it| self.guess(&root, it)).collect();
            let formulas: Vec<_> = batch.iter().map(|it| vc.formula(it)).collect();
            let is_asked = |it: &&Visit| {
                guesses.iter().flatten().any(|(key, _, moment)| {
                    (&key.0, key.1, *moment) == (&it.function, it.point, it.moment)
                })
            };
            let states = vc
                .visits()
                .iter()
                .filter(is_asked)
                .flat_map(|it| it.values.iter().flatten().copied().chain([it.reach]));
            let wanted: Vec<Term> = formulas.iter().copied().chain(states).collect();
            let worth = |at: usize| match &guesses[at] {
                Some((key, guess, _))
                    if self.points.get(key).is_some_and(|it| !it.is_known(guess)) =>
                {
                    if self.is_thorough || is_nonlinear(guess) {
                        Stakes::Low
                    } else {
                        Stakes::Least
                    }
                }
                _ => Stakes::High,
            };
            let question = vc.question(&batch, &wanted);
            let is_exact = stakes != Stakes::Least || !question.script().logic.nonlinear;
            match solver.answer(vc, &question, true, stakes) {
                Answer::Unsat => {}
                Answer::Sat(model) if formulas.iter().any(|&it| model.holds(it)) => {
                    let (hit, rest): (Vec<_>, Vec<_>) =
                        (0..batch.len()).partition(|&at| model.holds(formulas[at]));
                    let (model, before) = (std::rc::Rc::new(model), broken.len());
                    let lost = hit
                        .iter()
                        .filter(|&&at| is_exact || worth(at) == Stakes::Least);
                    broken.extend(lost.map(|&at| Broken {
                        obligation: batch[at].clone(),
                        model: Some(model.clone()),
                    }));
                    if broken.len() == before {
                        batches.extend(
                            hit.into_iter()
                                .map(|at| (vec![batch[at].clone()], worth(at))),
                        );
                        batches.extend((!rest.is_empty()).then(|| {
                            (
                                rest.into_iter().map(|at| batch[at].clone()).collect(),
                                stakes,
                            )
                        }));
                    }
                }
                _ if solver.is_spent() => return Err(Unfinished::OutOfBudget),
                _ if batch.len() > 1 => batches.extend(
                    batch
                        .chunks(batch.len().div_ceil(budget::PARTS_OF_A_BATCH))
                        .rev()
                        .map(|it| (it.to_vec(), Stakes::Least)),
                ),
                _ if stakes == Stakes::Least && worth(0) != stakes => {
                    batches.push((batch, worth(0)))
                }
                _ => broken.extend(batch.into_iter().map(|obligation| Broken {
                    obligation,
                    model: None,
                })),
            }
        }
        Ok(broken)
    }

    /// The last is asked about first. Where queries would be large, each loop has its own, so one about
    /// an earlier loop need not be asked again.
    fn batches(
        &self,
        root: &Symbol,
        vc: &Vc,
        all: Vec<Obligation>,
    ) -> Vec<(Vec<Obligation>, Stakes)> {
        let guesses: Vec<_> = all.iter().map(|it| self.guess(root, it)).collect();
        let is_large = vc.terms.size() > budget::LARGE_TRANSLATION
            || guesses.iter().flatten().any(|it| !it.1.is_plain());
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (obligation, guess) in all.into_iter().zip(guesses) {
            let place = guess
                .filter(|_| is_large)
                .map(|((function, point), ..)| (function == *root, function, point));
            groups.entry(place).or_default().push(obligation);
        }
        let stakes = if self.is_thorough {
            Stakes::Low
        } else {
            Stakes::Least
        };
        let groups: Vec<_> = groups.into_values().collect();
        groups
            .chunks(groups.len().div_ceil(budget::MOST_BATCHES).max(1))
            .rev()
            .map(|some| (some.concat(), stakes))
            .collect()
    }
    fn mend(&mut self, vc: &Vc, broken: Vec<Broken>, may_weaken: bool) {
        let guesses: Vec<_> = broken
            .iter()
            .map(|it| self.guess(&vc.procedure().symbol, &it.obligation))
            .collect();
        for (Broken { obligation, model }, guess) in broken.into_iter().zip(guesses) {
            match (obligation, guess) {
                (_, Some((key, guess, moment))) => {
                    let is_here = |it: &&Visit| {
                        (&it.function, it.point, it.moment) == (&key.0, key.1, moment)
                    };
                    let reached = model.iter().flat_map(|model| {
                        vc.visits()
                            .iter()
                            .filter(is_here)
                            .filter(|it| model.holds(it.reach))
                            .map(move |it| (model, it))
                    });
                    let rows = reached.map(|(model, it)| {
                        it.values.iter().map(|term| model.value((*term)?)).collect()
                    });
                    let point = self
                        .points
                        .entry(key.clone())
                        .or_insert_with(|| CutPoint::of(Vec::new()));
                    point.reject(&guess, moment, rows.collect(), may_weaken);
                }
                (Obligation::Condition(SideCondition::Unrolling(function, ordinal)), _) => {
                    drop(self.plan.rules(&function).loops.remove(&ordinal))
                }
                (Obligation::Condition(SideCondition::Recursion(function)), _) => {
                    self.plan.rules(&function).call = CallRule::Contract
                }
                (Obligation::Condition(SideCondition::Assert(function, position)), _) => {
                    self.plan.rules(&function).asserts.remove(&position);
                    self.unshown.push((function, position));
                }
                _ => {}
            }
        }
    }
}
