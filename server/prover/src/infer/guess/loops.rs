//! Guesses at a loop's invariant.

use std::collections::BTreeSet;

use semaprax_lang::hir::BinaryOp::{Add, Eq, Ge, Le, Mul, Rem};
use semaprax_lang::hir::{ExprId, ExprKind};

use super::{Guesser, Tier, implies, is_comparison, minus, plus, times};
use crate::encode::{Moment, Place, RESULT};
use crate::hint::Hint;
use crate::infer::mine::{Mined, mine};

const NEAR: [i128; 3] = [-1, 0, 1];
/// From fewer states, nothing is concluded about what a variable never does.
const FEW_STATES: usize = 30;
/// The largest numbers whose squares fit `i32` and `i64`.
const ROOTS: [i128; 2] = [46_340, 3_037_000_499];
const MOST_SUMMED: usize = 6;
const MOST_COMPARISONS: usize = 24;

struct Scope {
    variables: Vec<Hint>,
    /// The numbers that the loop leaves alone.
    fixed: Vec<Hint>,
    /// Each `bool` variable, and its negation.
    flags: Vec<Hint>,
    /// How far each variable has come, in each direction in which it was seen to move.
    distances: Vec<Distance>,
    mined: Mined,
}

struct Distance {
    variable: Hint,
    hint: Hint,
    /// It was never seen to go back.
    is_counter: bool,
}

impl Guesser<'_, '_> {
    pub fn about_loop(&mut self, site: ExprId, tier: Tier) {
        let Some(scope) = self.scope(site, tier) else {
            return;
        };
        self.plain(&scope);
        match tier {
            Tier::Plain => {}
            Tier::Rich => self.rich(&scope),
            Tier::Nonlinear => self.nonlinear(&scope),
        }
    }

    fn scope(&self, site: ExprId, tier: Tier) -> Option<Scope> {
        let (program, id) = (self.subject.prover.program, self.visits[0].function);
        let ExprKind::Loop(cycle) = &program.function(id).expr(site).kind else {
            return None;
        };
        let variables = self.places(false, Place::changes);
        let mut fixed = self.places(false, |place| {
            !place.changes() && self.terms.as_int(place.head).is_none()
        });
        let mut values = BTreeSet::new();
        fixed.retain(|place| {
            !variables.contains(place)
                && values.insert(self.visits[0].term(&place.to_string(), Moment::Head))
        });
        let flags = self.places(true, Place::changes);
        let mined = self.in_terms_of(
            mine(program, id, &cycle.scope),
            [&variables, &fixed, &flags],
            tier,
        );
        let flags = flags
            .into_iter()
            .flat_map(|flag| [flag.clone(), flag.negated()])
            .collect();
        let distances = variables
            .iter()
            .flat_map(|variable| self.distances(variable))
            .collect();
        Some(Scope {
            variables,
            fixed,
            flags,
            distances,
            mined,
        })
    }

    fn distances(&self, variable: &Hint) -> Vec<Distance> {
        let origin = self.origin(variable);
        let ways = [
            minus(variable.clone(), origin.clone()),
            minus(origin, variable.clone()),
        ];
        let moved = |way: &Hint| {
            self.states
                .iter()
                .any(|state| way.evaluate(&|place| state.get(place).copied()) > Some(0))
        };
        let [up, down] = [moved(&ways[0]), moved(&ways[1])];
        let kept = ways
            .into_iter()
            .zip([up, down].map(|seen| seen || self.states.len() < FEW_STATES && !up && !down))
            .filter(|(_, kept)| *kept);
        kept.map(|(hint, _)| Distance {
            variable: variable.clone(),
            hint,
            is_counter: !(up && down),
        })
        .collect()
    }

    /// What is said of the result may be true of a variable, and what is said of a bound, of its counter.
    fn in_terms_of(
        &self,
        mined: Mined,
        [variables, fixed, flags]: [&[Hint]; 3],
        tier: Tier,
    ) -> Mined {
        let changing = [variables, flags].concat();
        let variants = |hint: &Hint| {
            let Some(result) = hint
                .places()
                .into_iter()
                .find(|place| place.contains(RESULT))
            else {
                return vec![hint.clone()];
            };
            let mut variants: Vec<_> = changing
                .iter()
                .map(|variable| hint.replace(&result, variable))
                .collect();
            if tier > Tier::Plain {
                for (variant, bound) in variants
                    .clone()
                    .iter()
                    .flat_map(|variant| fixed.iter().map(move |bound| (variant, bound)))
                {
                    let counters = variables
                        .iter()
                        .filter(|counter| variant.contains(bound) && !variant.contains(counter));
                    for counter in counters {
                        let stand_ins = [
                            counter.clone(),
                            plus(counter.clone(), Hint::Int(-1)),
                            minus(bound.clone(), counter.clone()),
                        ];
                        variants.extend(
                            stand_ins
                                .iter()
                                .map(|stand_in| variant.replace(&bound.to_string(), stand_in)),
                        );
                    }
                }
            }
            variants
        };
        let is_useful = |hint: &Hint| {
            changing.iter().any(|variable| hint.contains(variable))
                && (tier == Tier::Nonlinear || !hint.is_nonlinear())
        };
        let paired = mined.comparisons.into_iter().map(|[a, b]| a.binary(Le, b));
        let mut comparisons = Vec::new();
        for hint in paired.flat_map(|hint| variants(&hint)).filter(is_useful) {
            if let Hint::Binary(_, sides) = hint
                && !comparisons.contains(&*sides)
                && comparisons.len() < MOST_COMPARISONS * (tier as usize + 1)
            {
                comparisons.push(*sides);
            }
        }
        Mined {
            comparisons,
            claims: mined
                .claims
                .iter()
                .flat_map(variants)
                .filter(is_useful)
                .collect(),
        }
    }

    fn plain(&mut self, scope: &Scope) {
        for (index, x) in scope.variables.iter().enumerate() {
            self.both_orders(None, x, &self.origin(x), &[0]);
            self.order(None, &Hint::Int(0), x, &NEAR);
            for y in scope.variables[index + 1..].iter().chain(&scope.fixed) {
                self.both_orders(None, x, y, &NEAR);
            }
        }
        for (x, y) in pairs(&scope.distances) {
            self.add([x.hint.clone().binary(Le, y.hint.clone())]);
        }
        for [a, b] in &scope.mined.comparisons {
            self.both_orders(None, a, b, &NEAR);
        }
        self.keep(
            scope
                .mined
                .claims
                .iter()
                .filter(|claim| !is_comparison(claim))
                .cloned(),
        );
        self.keep(scope.flags.clone());
        for [a, b] in &scope.mined.comparisons {
            // A bound that the loop keeps may be false before its first pass.
            let moved = scope
                .variables
                .iter()
                .filter(|x| a.contains(x) || b.contains(x))
                .map(|x| self.has_moved(x));
            for guard in moved.chain(scope.flags.iter().cloned()).collect::<Vec<_>>() {
                self.both_orders(Some(&guard), a, b, &NEAR);
            }
        }
    }

    fn rich(&mut self, scope: &Scope) {
        let (rates, constants) = (self.rates(), self.constants.clone());
        let mut slacks: Vec<_> = NEAR
            .into_iter()
            .chain(
                constants
                    .iter()
                    .flat_map(|step| [step.abs() - 1, step.abs()]),
            )
            .collect();
        slacks.sort_unstable();
        slacks.dedup();
        for x in &scope.variables {
            self.bound(
                x,
                constants
                    .iter()
                    .copied()
                    .chain(NEAR)
                    .chain(ROOTS.into_iter().filter(|_| self.terms.has_nonlinear()))
                    .chain(rates.iter().flat_map(|&rate| [rate, -rate]))
                    .collect(),
            );
            for &step in constants.iter().filter(|step| (2..=64).contains(*step)) {
                self.add([minus(x.clone(), self.origin(x))
                    .binary(Rem, Hint::Int(step))
                    .binary(Eq, Hint::Int(0))]);
            }
        }
        for (x, y) in pairs(&scope.distances) {
            self.add(
                rates
                    .iter()
                    .map(|&rate| x.hint.clone().binary(Le, times(rate, &y.hint))),
            );
            let steps = rates.iter().rev().filter(|rate| constants.contains(rate));
            self.add(steps.map(|&rate| times(rate, &y.hint).binary(Le, x.hint.clone())));
        }
        for [a, b] in &scope.mined.comparisons {
            self.both_orders(None, a, b, &slacks);
        }
        let summed = &scope.distances[..scope.distances.len().min(MOST_SUMMED)];
        for (index, x) in summed.iter().enumerate() {
            for (y, z) in pairs(summed).filter(|(y, z)| {
                summed[index + 1..].iter().any(|later| later.hint == y.hint)
                    && z.variable != x.variable
            }) {
                self.both_orders(
                    None,
                    &x.hint.clone().binary(Add, y.hint.clone()),
                    &z.hint,
                    &[0],
                );
            }
        }
        let states = scope
            .mined
            .comparisons
            .iter()
            .filter(|[a, b]| scope.variables.contains(a) && matches!(b, Hint::Int(_)));
        let states = states
            .take(4)
            .flat_map(|[a, b]| [Eq, Ge].map(|op| a.clone().binary(op, b.clone())));
        let guards: Vec<_> = scope
            .flags
            .iter()
            .cloned()
            .chain(scope.variables.iter().map(|x| self.has_moved(x)))
            .chain(states)
            .collect();
        for guard in &guards {
            for (index, x) in scope.variables.iter().enumerate() {
                for y in scope.variables[index + 1..]
                    .iter()
                    .chain(&scope.fixed)
                    .chain([&self.origin(x), &Hint::Int(0)])
                {
                    self.both_orders(Some(guard), x, y, &[-1, 0]);
                }
            }
            self.keep(scope.flags.iter().map(|flag| implies(guard, flag.clone())));
        }
    }

    fn nonlinear(&mut self, scope: &Scope) {
        for (x, y) in pairs(&scope.distances) {
            for factor in &scope.fixed {
                let product = y.hint.clone().binary(Mul, factor.clone());
                self.add([Eq, Le].map(|op| x.hint.clone().binary(op, product.clone())));
            }
            // The sum of a counter's values, taken before or after its step.
            let origin = self.origin(&y.variable);
            for step in [-1, 1] {
                let ends = plus(plus(y.variable.clone(), origin.clone()), Hint::Int(step));
                self.add([times(2, &x.hint).binary(Eq, y.hint.clone().binary(Mul, ends))]);
            }
            self.add([x
                .hint
                .clone()
                .binary(Eq, y.hint.clone().binary(Mul, y.hint.clone()))]);
        }
    }

    fn has_moved(&self, variable: &Hint) -> Hint {
        variable.clone().binary(Eq, self.origin(variable)).negated()
    }
}

/// Each distance with each counter of another variable.
fn pairs(distances: &[Distance]) -> impl Iterator<Item = (&Distance, &Distance)> {
    let all = distances
        .iter()
        .flat_map(move |x| distances.iter().map(move |y| (x, y)));
    all.filter(|(x, y)| y.is_counter && x.variable != y.variable)
}
