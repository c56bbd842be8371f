//! Which guesses are tried at a product's loops, in what order. Runs of the product weed them out first.

use std::collections::BTreeMap;
use std::rc::Rc;

use semaprax_lang::value::Value;
use semaprax_vcgen::ir::{Expr, Loop, Procedure, Stmt};
use semaprax_vcgen::product::{JOINT, PRODUCT, Product};
use semaprax_vcgen::{Lemmas, LoopRule, Plan, Point};

use super::candidates::{Guesser, is_kept};
use crate::candidates::{CutPoint, Key};
use crate::candidates::{Outline, Source, Tier};
use crate::hints::{Evaluator, State};

const MOST_STATES: usize = 120;
const MOST_OF_A_RUN: u64 = 6;
/// An equation with a recursive call is tried on so many states, and so many of them are put to the solver.
const MOST_CALLS_RUN: usize = 60;
const MOST_EQUATIONS: usize = 3;

pub struct Guesses<'a> {
    product: &'a Product<'a>,
    procedure: &'a Procedure,
    lemmas: &'a dyn Lemmas,
    /// By the loop's number.
    states: BTreeMap<u32, Vec<State>>,
    /// How many passes the runs made in loops of one version alone. `None` if no run got to a loop.
    pub lone_passes: Option<usize>,
}

/// Each is tried on top of what the earlier ones showed.
pub enum Stage {
    /// How the two versions' variables are related.
    Relations,
    /// The same, for the loops that no run reached too. They were guessed to be dead.
    Unseen,
    /// That the loop of this number computes a recursive function.
    Computes(u32, Vec<Expr>),
    /// What is guessed of any function's loops.
    General(Tier),
}

impl<'a> Guesses<'a> {
    pub fn new(
        product: &'a Product<'a>,
        procedure: &'a Procedure,
        lemmas: &'a dyn Lemmas,
        inputs: &[Vec<Value>],
    ) -> Self {
        let (mut evaluator, mut states) =
            (Evaluator::new(&product.ir), BTreeMap::<_, Vec<_>>::new());
        for (input, run) in inputs
            .iter()
            .take(if procedure.loops().is_empty() {
                0
            } else {
                inputs.len()
            })
            .zip(0..)
        {
            for (ordinal, state) in evaluator.trace(procedure, input) {
                states
                    .entry(ordinal)
                    .or_default()
                    .extend((state.passes < MOST_OF_A_RUN).then_some(State { run, ..state }));
            }
        }
        let alone = procedure
            .loops()
            .into_iter()
            .filter(|it| it.site != JOINT)
            .filter_map(|it| states.get(&it.ordinal));
        let lone_passes =
            (!states.is_empty()).then(|| alone.flatten().filter(|state| state.passes > 0).count());
        for own in states.values_mut() {
            *own = own
                .iter()
                .step_by(own.len().div_ceil(MOST_STATES).max(1))
                .cloned()
                .collect();
        }
        Self {
            product,
            procedure,
            lemmas,
            states,
            lone_passes,
        }
    }

    pub fn stages(&self, is_thorough: bool) -> Vec<Stage> {
        if self.procedure.loops().is_empty() {
            return Vec::from_iter((!is_thorough).then_some(Stage::Relations));
        }
        if is_thorough {
            let is_nonlinear = Outline::of(&self.product.ir, self.procedure).is_nonlinear;
            let tiers = [
                is_nonlinear.then_some(Tier::Nonlinear),
                (self.lone_passes != Some(0)).then_some(Tier::Cases),
            ];
            let general: Vec<_> = tiers.into_iter().flatten().map(Stage::General).collect();
            let first = [Stage::Relations, Stage::Unseen]
                .into_iter()
                .filter(|_| !general.is_empty());
            return first
                .collect::<Vec<_>>()
                .into_iter()
                .chain(general)
                .collect();
        }
        let called = self
            .procedure
            .statements()
            .into_iter()
            .filter_map(|stmt| match stmt {
                Stmt::Call { callee, .. } => self.product.ir.procedure(callee),
                _ => None,
            });
        let recursive = called.filter(|it| it.traits.cycle.is_some() && it.traits.is_pure);
        let recursive: BTreeMap<_, _> = recursive.map(|it| (it.symbol.clone(), it)).collect();
        let mut equations = Vec::new();
        for (function, the_loop) in recursive.values().flat_map(|it| {
            self.procedure
                .loops()
                .into_iter()
                .map(move |the_loop| (it, the_loop))
        }) {
            let states = self
                .states_of(the_loop.ordinal)
                .iter()
                .filter(|state| state.passes > 0);
            for (returns, equation) in
                Guesser::new(self.product, self.procedure, the_loop).equations_about(function)
            {
                let mut evaluator = Evaluator::new(&self.product.ir);
                let truths = states
                    .clone()
                    .take(MOST_CALLS_RUN)
                    .filter_map(|state| evaluator.number(state, &equation));
                let seen = truths
                    .map(|truth| (truth == 1).then_some(1))
                    .sum::<Option<usize>>();
                let guesses = vec![
                    returns.implies(equation.clone()),
                    is_kept(returns.clone()),
                    returns,
                    equation,
                ];
                equations.extend(
                    seen.filter(|&seen| seen > 0)
                        .map(|seen| (seen, Stage::Computes(the_loop.ordinal, guesses))),
                );
            }
        }
        equations.sort_by_key(|it| std::cmp::Reverse(it.0));
        [Stage::Relations, Stage::Unseen]
            .into_iter()
            .chain(equations.into_iter().take(MOST_EQUATIONS).map(|it| it.1))
            .collect()
    }

    fn states_of(&self, ordinal: u32) -> &[State] {
        self.states.get(&ordinal).map_or(&[], Vec::as_slice)
    }

    fn is_unseen(&self, the_loop: &Loop) -> bool {
        !self.states.is_empty()
            && the_loop.site != JOINT
            && self.states_of(the_loop.ordinal).is_empty()
    }

    /// `shown` is the plan that the stage before left. `None` if the stage has nothing to add to it.
    pub fn at(&self, stage: &Stage, shown: &Plan) -> Option<BTreeMap<Key, CutPoint>> {
        let is_dead = |it: &Loop| matches!(shown.loop_rule(PRODUCT, it.ordinal), Some(LoopRule::Invariant { holds, .. }) if holds.contains(&false.into()));
        if matches!(stage, Stage::Unseen)
            && self
                .procedure
                .loops()
                .iter()
                .all(|it| !self.is_unseen(it) || is_dead(it))
        {
            return None;
        }
        let (ir, procedure) = (&self.product.ir, self.procedure);
        let source = matches!(stage, Stage::General(_)).then(|| Source {
            ir,
            lemmas: self.lemmas,
            procedure,
            outline: Rc::new(Outline::of(ir, procedure)),
        });
        let points = procedure.loops().into_iter().map(|the_loop| {
            let states = self.states_of(the_loop.ordinal);
            let (guesser, mut evaluator) = (
                Guesser::new(self.product, procedure, the_loop),
                Evaluator::new(ir),
            );
            let mut point = match (stage, &source) {
                (&Stage::General(tier), Some(source)) if !is_dead(the_loop) => {
                    source.at_loop(the_loop, states, tier, shown)
                }
                _ => CutPoint::default(),
            };
            let own = match stage {
                Stage::Relations if self.is_unseen(the_loop) => vec![false.into()],
                Stage::Relations | Stage::Unseen => guesser.invariants(),
                Stage::Computes(ordinal, guesses) if *ordinal == the_loop.ordinal => {
                    guesses.clone()
                }
                _ => Vec::new(),
            };
            point.guesses.extend(
                own.into_iter()
                    .filter(|it| evaluator.never_false(states, it)),
            );
            if let Some(LoopRule::Invariant { holds, .. }) =
                shown.loop_rule(PRODUCT, the_loop.ordinal)
            {
                point.known.clone_from(holds);
            }
            ((PRODUCT.into(), Point::Loop(the_loop.ordinal)), point)
        });
        Some(points.collect())
    }

    /// For each loop, those that may fall at every pass.
    pub fn measures(&self) -> Vec<(u32, Vec<Expr>)> {
        let loops = self.procedure.loops().into_iter();
        loops
            .map(|it| {
                (
                    it.ordinal,
                    Guesser::new(self.product, self.procedure, it).measures(),
                )
            })
            .collect()
    }
}
