//! Guesses from the code's own words: its conditions and its clauses, as they are and weakened.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::head::Head;
use super::{Tier, atoms};
use crate::hints::{
    Evaluator, choices, conjuncts, contains, distinct, has_op, increment, is_nonlinear, offset,
    parts, simplify, split_constant, substitute,
};

const MOST_CONDITIONS: usize = 40;
const MOST_PAIRED: usize = 24;

impl Head<'_> {
    pub fn mined(&self) -> Vec<Expr> {
        let mut evaluator = Evaluator::new(self.source.ir);
        let is_looping = |part: &Expr| matches!(part, Expr::Op(Op::Call(callee), _) if self.source.ir.procedure(callee).is_none_or(|it| !it.traits.loop_free));
        let is_item = |part: &Expr| {
            matches!(part.as_op(), Some((Op::Item, _)))
                && !self.changing.iter().any(|it| it.expr == *part)
        };
        let is_scalar = |it: &Expr| {
            !has_op(it, |op| matches!(op, Op::Forall(_) | Op::Sum(_)))
                && !it.any(&mut |part| is_looping(part) || is_item(part))
        };
        let is_usable = |it: &Expr| {
            self.changes(it)
                && is_scalar(it)
                && match self.tier {
                    Tier::Nonlinear => is_nonlinear(it),
                    Tier::Products => true,
                    _ => !is_nonlinear(it),
                }
        };
        let stated: Vec<_> = self
            .conditions
            .iter()
            .filter(|it| self.changes(it))
            .take(MOST_CONDITIONS)
            .collect();
        let wholes = stated
            .iter()
            .flat_map(|&it| [conjuncts(it), conjuncts(&simplify(&!it.clone()))].concat());
        let recomputed: Vec<_> = self
            .flags()
            .iter()
            .map(|flag| self.recomputed(flag))
            .collect();
        let basics = distinct(
            stated
                .iter()
                .copied()
                .chain(recomputed.iter().flatten())
                .flat_map(atoms)
                .filter(is_usable),
        );
        let facts = distinct(
            wholes
                .chain(basics.iter().flat_map(|it| {
                    if self.tier == Tier::Nonlinear && matches!(it, Expr::Op(Op::Eq, _)) {
                        vec![it.clone()]
                    } else {
                        variants(it)
                    }
                }))
                .filter(is_usable),
        );
        let unchanging = self
            .conditions
            .iter()
            .filter(|it| !self.changes(it))
            .take(MOST_CONDITIONS)
            .flat_map(atoms)
            .flat_map(|it| self.so_far(&it))
            .filter(is_usable);
        let facts: Vec<_> = facts
            .iter()
            .flat_map(|it| [it.clone()].into_iter().chain(self.so_far(it)))
            .chain(unchanging.filter(|it| !matches!(it, Expr::Op(Op::Le | Op::Lt, _))))
            .collect();
        let is_goal =
            |it: &&Expr| matches!(self.tier, Tier::Nonlinear | Tier::Cases) && it.is_larger_than(4);
        let reserves: Vec<_> = facts
            .iter()
            .filter(is_goal)
            .take(MOST_PAIRED)
            .flat_map(|it| self.with_reserve(it))
            .filter(|it| self.is_tight(it))
            .collect();
        let (mut guesses, open): (Vec<_>, Vec<_>) = distinct([facts, reserves].concat())
            .into_iter()
            .partition(|it| evaluator.never_false(self.states, it));
        let weakened: Vec<_> = open
            .iter()
            .chain(guesses.iter().filter(|_| self.tier == Tier::Cases))
            .cloned()
            .collect();
        let guard = Some(self.pass.guard.clone()).filter(|it| self.can_say(it) && it.is_plain());
        let flags = self
            .flags()
            .into_iter()
            .take(4)
            .flat_map(|flag| [!flag.clone(), flag]);
        for excuse in [self.passes().equals(0)]
            .into_iter()
            .chain(flags)
            .chain(guard.filter(|_| self.tier == Tier::Cases))
        {
            let is_tried = |fact: &&Expr| {
                self.states.is_empty()
                    || self
                        .states
                        .iter()
                        .any(|state| evaluator.number(state, &excuse) == Some(0))
                        && **fact != !excuse.clone()
            };
            guesses.extend(
                weakened
                    .iter()
                    .filter(is_tried)
                    .take(4 * MOST_CONDITIONS)
                    .map(|fact| (!excuse.clone()).implies(fact.clone())),
            );
        }
        for (flag, values) in self.flags().iter().zip(&recomputed) {
            guesses.extend(
                values
                    .iter()
                    .filter(|it| is_usable(it))
                    .map(|value| flag.equals(value)),
            );
        }
        guesses.extend(self.told_by_flags().into_iter().filter(is_usable));
        if self.tier == Tier::Cases {
            let open: Vec<_> = open
                .iter()
                .filter(|it| !it.is_larger_than(12))
                .take(MOST_PAIRED)
                .collect();
            let pairs = open
                .iter()
                .enumerate()
                .flat_map(|(at, &a)| open[..at].iter().map(move |&b| (a, b)));
            guesses.extend(
                pairs
                    .filter(|(a, b)| atoms_differ(a, b))
                    .map(|(a, b)| a.clone() | b),
            );
        }
        let numbers = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| &it.expr);
        guesses.extend(
            numbers
                .flat_map(|it| {
                    self.recomputed(it)
                        .into_iter()
                        .filter(|value| {
                            matches!(value, Expr::Op(..))
                                && matches!(self.tier, Tier::Nonlinear | Tier::Cases)
                        })
                        .map(|value| it.equals(value))
                })
                .filter(is_usable),
        );
        if self.tier == Tier::Nonlinear {
            guesses.extend(self.slacks());
            guesses.extend(self.definitions());
        }
        guesses.extend(self.output());
        guesses
    }

    /// What was tested of a value holds of the variable that is then given it, as of each end in a bisection.
    /// What was tested of a variable before a step still holds of it less that step.
    pub fn carried(&self) -> Vec<Expr> {
        let mut guesses = Vec::new();
        for place in self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| &it.expr)
        {
            for (condition, value) in choices(&self.pass.after(place))
                .into_iter()
                .filter(|it| !contains(place, &it.1))
                .take(MOST_PAIRED)
            {
                if self.tier == Tier::Cases
                    && let Some(step) =
                        increment(&value, place).filter(|it| !self.changes(it) && self.can_say(it))
                {
                    let tests = conjuncts(&condition)
                        .into_iter()
                        .filter(|it| contains(it, place) && self.can_say(it) && !is_nonlinear(it));
                    guesses
                        .extend(tests.map(|it| substitute(&it, place, &(place.clone() - &step))));
                }
                let (base, shift) = split_constant(&value);
                let tests = conjuncts(&condition)
                    .into_iter()
                    .filter(|it| contains(it, &base) && matches!(base, Expr::Op(..)));
                let tests = tests
                    .map(|it| substitute(&it, &base, &offset(place, -shift)))
                    .filter(|it| self.can_say(it));
                let is_due = |it: &Expr| match (
                    is_nonlinear(it),
                    has_op(it, |op| matches!(op, Op::Item | Op::Call(_))),
                ) {
                    (true, _) => self.tier == Tier::Nonlinear,
                    (_, is_about_items) => is_about_items && self.tier == Tier::Sequences,
                };
                guesses.extend(tests.filter(is_due).flat_map(|it| {
                    [
                        place.equals(self.on_entry(place)) | &it,
                        where_defined(&it),
                        it,
                    ]
                }));
            }
        }
        guesses
    }

    /// Whether some state after the first pass only just meets the bound.
    fn is_tight(&self, fact: &Expr) -> bool {
        let (Some((_, [low, high])), mut evaluator) =
            (fact.as_op(), Evaluator::new(self.source.ir))
        else {
            return false;
        };
        let is_near = (high.clone() - low).within(0, 1);
        self.states
            .iter()
            .filter(|it| it.passes > 0)
            .any(|state| evaluator.number(state, &is_near) == Some(1))
    }

    /// A bound on one number may be kept only together with what another still holds back.
    fn with_reserve(&self, fact: &Expr) -> Vec<Expr> {
        let Some((order @ (Op::Le | Op::Lt), [low, high])) = fact.as_op() else {
            return Vec::new();
        };
        let others = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)) && !contains(fact, &it.expr))
            .take(4);
        others
            .flat_map(|it| {
                [
                    order.clone().of([low.clone() + &it.expr, high.clone()]),
                    order.clone().of([low.clone(), high.clone() + &it.expr]),
                ]
            })
            .collect()
    }

    /// That another number is just what a bound on a call leaves over. The table has no columns for calls.
    fn slacks(&self) -> Vec<Expr> {
        let bounds = self.conditions.iter().flat_map(atoms);
        let bounds =
            bounds.filter(|it| self.changes(it) && has_op(it, |op| matches!(op, Op::Call(_))));
        let each = bounds
            .take(MOST_PAIRED)
            .flat_map(|it| self.with_reserve(&it));
        each.filter_map(|it| match it.as_op()? {
            (_, [low, high]) => Some(low.equals(high)),
            _ => None,
        })
        .collect()
    }

    /// What a flag says of the parts of its value, where the whole names what is gone after the pass;
    /// and that the sums which are made only under it fit, since no run comes near such a bound.
    fn told_by_flags(&self) -> Vec<Expr> {
        let (flags, assignments) = (self.flags(), &self.source.outline.whole.assignments);
        let values = assignments
            .iter()
            .map(|(var, value)| (Expr::Var(*var), value))
            .filter(|(flag, value)| flags.contains(flag) && !self.can_say(value));
        let sides = values.flat_map(|(flag, value)| {
            [
                (!flag.clone(), simplify(&!value.clone())),
                (flag, value.clone()),
            ]
        });
        let each = sides.flat_map(|(side, value)| {
            let parts = conjuncts(&value).into_iter().filter(|it| self.can_say(it));
            parts.map(move |it| side.implies(it))
        });
        let fits = self
            .source
            .outline
            .whole
            .fits
            .iter()
            .filter(|(side, fits)| {
                atoms(side).iter().all(|it| flags.contains(it))
                    && self.can_say(fits)
                    && self.changes(fits)
            });
        each.chain(fits.map(|(side, fits)| side.implies(fits.clone())))
            .collect()
    }

    /// The values that a variable is given, over the variables as they are then.
    fn recomputed(&self, flag: &Expr) -> Vec<Expr> {
        let given = self
            .source
            .outline
            .whole
            .assignments
            .iter()
            .filter(|it| Expr::Var(it.0) == *flag);
        distinct(
            given
                .filter_map(|it| self.localise(&it.1))
                .filter(|it| !contains(it, flag) && !matches!(it, Expr::Bool(_))),
        )
    }

    /// The fact with the counter in the place of its limit.
    pub fn so_far(&self, fact: &Expr) -> Vec<Expr> {
        let limits = atoms(&self.pass.guard)
            .into_iter()
            .filter_map(|atom| match atom.as_op()? {
                (Op::Lt | Op::Eq, [counter, limit])
                    if self.changes(counter) && !self.changes(limit) =>
                {
                    Some((limit.clone(), counter.clone()))
                }
                (Op::Le, [counter, limit]) if self.changes(counter) && !self.changes(limit) => {
                    Some((limit.clone(), offset(counter, -1)))
                }
                _ => None,
            });
        let limits = limits.flat_map(|(limit, counter)| {
            let defined = if let Expr::Var(var) = &limit {
                self.source.outline.definitions.get(var).cloned()
            } else {
                None
            };
            [limit]
                .into_iter()
                .chain(defined)
                .map(move |limit| (limit, counter.clone()))
        });
        let is_usable = |(limit, counter): &(Expr, Expr)| {
            !matches!(limit, Expr::Int(-1..=1))
                && contains(fact, limit)
                && !contains(fact, counter)
                && self.can_say(counter)
        };
        limits
            .filter(is_usable)
            .map(|(limit, counter)| substitute(fact, &limit, &counter))
            .collect()
    }

    /// That a variable is a recursive function of others, or that the function's value is kept.
    fn definitions(&self) -> Vec<Expr> {
        let is_recursive = |part: &Expr| matches!(part, Expr::Op(Op::Call(callee), _) if self.source.ir.procedure(callee).is_some_and(|it| it.traits.cycle.is_some()));
        let calls = self
            .source
            .outline
            .ensures
            .iter()
            .chain(&self.source.outline.whole.conditions)
            .flat_map(|it| parts(it, is_recursive));
        let numbers: Vec<_> = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| &it.expr)
            .take(5)
            .collect();
        let mut guesses = Vec::new();
        for call in distinct(calls.filter_map(|it| self.localise(&it)))
            .into_iter()
            .take(2)
        {
            let Some((Op::Call(callee), args)) = call.as_op() else {
                continue;
            };
            let values: Vec<_> = numbers
                .iter()
                .copied()
                .cloned()
                .chain([self.passes()])
                .flat_map(|it| [0, -1, 1].map(|step| offset(&it, step)))
                .collect();
            let with = |args: &[Expr], at: usize, value: &Expr| {
                [&args[..at], std::slice::from_ref(value), &args[at + 1..]].concat()
            };
            let is_number = |at: &usize| {
                self.source
                    .ir
                    .procedure(callee)
                    .is_some_and(|it| matches!(it.variables[*at].ty, Type::Int(_)))
            };
            let positions: Vec<_> = (0..args.len()).filter(is_number).take(3).collect();
            let mut lists: Vec<_> = positions
                .iter()
                .flat_map(|&at| values.iter().map(move |value| with(args, at, value)))
                .collect();
            if let [first, second, ..] = positions[..] {
                lists.extend(numbers.iter().flat_map(|a| {
                    numbers
                        .iter()
                        .map(|b| with(&with(args, first, a), second, b))
                }));
            }
            let mut evaluator = Evaluator::new(self.source.ir);
            for list in lists {
                let (returns, value) = (
                    Op::Returns(callee.clone()).of(list.clone()),
                    Op::Call(callee.clone()).of(list),
                );
                let kept = numbers.iter().flat_map(|&it| {
                    [
                        value.equals(it),
                        (it.clone() * &value).equals(&call),
                        (it.clone() + &value).equals(&call),
                    ]
                });
                let facts = kept
                    .chain([value.equals(&call)])
                    .map(|fact| returns.clone() & fact);
                guesses.extend(facts.filter(|it| {
                    self.states
                        .iter()
                        .filter(|state| state.passes > 1)
                        .take(20)
                        .any(|state| evaluator.number(state, it) == Some(1))
                }));
            }
        }
        guesses
    }

    /// No run shows how much was written to the world, so its rates are guessed blind.
    fn output(&self) -> Vec<Expr> {
        let Some(world) = self
            .source
            .procedure
            .world
            .filter(|it| self.the_loop.assigns.contains(it))
        else {
            return Vec::new();
        };
        let counts = self
            .changing
            .iter()
            .filter(|it| contains(&it.expr, &Expr::Var(world)) && it.ty.range().is_some());
        let rates = [0, 1, 2, 4, 8, 16, 64, 256, 4096];
        counts
            .flat_map(|it| {
                rates
                    .map(|rate| {
                        it.expr
                            .le(it.expr.at_entry() + Expr::Int(rate) * self.passes())
                    })
                    .into_iter()
                    .chain([it.expr.ge(it.expr.at_entry())])
            })
            .collect()
    }
}

/// The comparison, its opposite, and each with equality let in.
pub fn variants(atom: &Expr) -> Vec<Expr> {
    match atom.as_op() {
        Some((Op::Lt, [a, b])) => vec![atom.clone(), a.le(b), b.le(a)],
        Some((Op::Le, [a, b])) => vec![atom.clone(), a.le(offset(b, 1)), b.lt(a), b.le(a)],
        Some((Op::Eq, [a, b]))
            if [a, b].iter().any(|it| {
                matches!(
                    it,
                    Expr::Int(_) | Expr::Op(Op::Add | Op::Sub | Op::Mul | Op::Len, _)
                )
            }) =>
        {
            vec![atom.clone(), !atom.clone(), a.le(b), b.le(a)]
        }
        _ => vec![atom.clone(), !atom.clone()],
    }
}

fn atoms_differ(a: &Expr, b: &Expr) -> bool {
    let names = |it: &Expr| {
        let mut names = parts(it, |part| matches!(part, Expr::Var(_)));
        names.sort_unstable();
        names
    };
    names(a) != names(b)
}

/// The fact, wherever the items that it reads are there.
pub fn where_defined(fact: &Expr) -> Expr {
    let reads = parts(fact, |part| matches!(part, Expr::Op(Op::Item, _)));
    reads
        .iter()
        .fold(fact.clone(), |fact, read| match read.as_op() {
            Some((_, [sequence, index])) => {
                (index.ge(0) & index.lt(sequence.length())).implies(fact)
            }
            _ => fact,
        })
}
