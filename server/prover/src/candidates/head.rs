//! The head of one loop: what changes there, what it is compared with, and what counts.

use semaprax_vcgen::ir::{Expr, Loop, Op, Type, VarId};

use super::outline::Pass;
use super::{Source, Tier};
use crate::hints::{
    Evaluator, Place, Speller, State, choices, contains, distinct, increment, parts, places,
    simplify,
};

const MOST_CHANGING: usize = 256;
/// In a function with more loops, each is compared only with what it names.
pub const FEW_LOOPS: usize = 6;
const MOST_FIXED: usize = 9;
pub const MOST_GUARDS: usize = 10;
pub struct Head<'a> {
    pub source: &'a Source<'a>,
    pub the_loop: &'a Loop,
    pub pass: &'a Pass,
    pub states: &'a [State],
    pub tier: Tier,
    /// Numbers, flags and sequences.
    pub changing: Vec<Place>,
    /// The most relevant first.
    pub fixed: Vec<Place>,
    /// That the parts of a record or a vector which the loop does not write stay as they were.
    pub unchanged: Vec<Expr>,
    kept: Vec<Expr>,
    /// The conditions of the whole procedure that can be said here.
    pub conditions: Vec<Expr>,
}

/// A number that each pass moves by the same step, or leaves.
#[derive(Clone)]
pub struct Counter {
    pub place: Expr,
    pub step: i128,
    pub start: Expr,
    /// The other numbers that every pass moves, each as a function of this one.
    pub followers: Vec<(Expr, Expr)>,
}

impl<'a> Head<'a> {
    pub fn new(
        source: &'a Source<'a>,
        the_loop: &'a Loop,
        states: &'a [State],
        tier: Tier,
    ) -> Self {
        let (procedure, outline) = (source.procedure, &*source.outline);
        let pass = &outline.loops[&the_loop.ordinal];
        let mut this = Self {
            source,
            the_loop,
            pass,
            states,
            tier,
            changing: Vec::new(),
            fixed: Vec::new(),
            unchanged: Vec::new(),
            kept: Vec::new(),
            conditions: Vec::new(),
        };
        let mut evaluator = Evaluator::new(source.ir);
        let assigned = the_loop
            .assigns
            .iter()
            .filter(|&&var| var != the_loop.index && this.is_in_scope(var));
        for place in assigned
            .flat_map(|&var| places(var, &procedure.variable(var).ty))
            .collect::<Vec<_>>()
        {
            let is_kept = place.expr.equals(place.expr.at_entry());
            let is_part = !matches!(place.expr, Expr::Var(_));
            let next = pass.after(&place.expr);
            let is_seen_kept = is_part && evaluator.never_false(states, &is_kept);
            this.unchanged
                .extend((is_seen_kept || next == place.expr).then_some(is_kept));
            let is_fixed = next == place.expr
                || is_seen_kept
                    && states.iter().filter(|it| it.passes > 0).nth(8).is_some()
                    && !this.can_say(&next);
            this.kept.extend(is_fixed.then(|| place.expr.clone()));
            if is_fixed {
                &mut this.fixed
            } else {
                &mut this.changing
            }
            .push(place);
        }
        let own = pass
            .reading
            .conditions
            .iter()
            .chain(&pass.reading.checks)
            .chain([&pass.guard]);
        let results = outline
            .whole
            .assignments
            .iter()
            .filter(|it| it.0 == procedure.result)
            .map(|it| &it.1);
        let goals: Vec<_> = results
            .take(6)
            .flat_map(|value| {
                outline
                    .ensures
                    .iter()
                    .map(|it| crate::hints::substitute(it, &Expr::Var(procedure.result), value))
            })
            .collect();
        let all = goals
            .iter()
            .chain(&outline.whole.conditions)
            .chain(&outline.whole.checks)
            .chain(own);
        let is_relevant = |it: &&Expr| {
            it.any(&mut |part| matches!(part, Expr::Var(var) if the_loop.assigns.contains(var) || !this.is_in_scope(*var)))
        };
        let is_near = outline.whole.conditions.len() <= 4 * MOST_GUARDS;
        let is_of_type = |it: &Expr| matches!(it.as_op(), Some((Op::Le, [Expr::Int(limit), _] | [_, Expr::Int(limit)])) if limit.unsigned_abs() >= i64::MAX as u128);
        this.conditions = distinct(
            all.filter(|it| (is_near || is_relevant(it)) && !is_of_type(it))
                .filter_map(|it| this.localise(it)),
        );
        this.changing.truncate(MOST_CHANGING);
        this.add_fixed();
        if tier != Tier::Basic {
            this.add_cells();
        }
        this
    }

    fn add_fixed(&mut self) {
        let (pass, the_loop, procedure) = (self.pass, self.the_loop, self.source.procedure);
        let steps = the_loop.assigns.iter().map(|var| &pass.next[var]);
        let args = pass.reading.calls.iter().flat_map(|it| &it.1);
        let inner = self
            .source
            .outline
            .loops
            .iter()
            .filter(|it| *it.0 > the_loop.ordinal)
            .take(4)
            .map(|it| &it.1.guard);
        let is_about_change = |it: &&Expr| self.changes(it);
        let mentions: Vec<_> = [&pass.guard]
            .into_iter()
            .chain(&pass.reading.checks)
            .chain(&pass.reading.conditions)
            .chain(steps)
            .chain(self.conditions.iter().filter(is_about_change))
            .chain(args)
            .chain(inner)
            .collect();
        let named = mentions
            .iter()
            .flat_map(|it| parts(it, |part| matches!(part, Expr::Var(_))))
            .filter_map(|it| {
                if let Expr::Var(var) = it {
                    Some(var)
                } else {
                    None
                }
            });
        let is_written = |var: &VarId| !matches!(procedure.variable(*var).ty, Type::Count(range) if range.high() == Some(i128::MAX));
        let others = the_loop
            .scope
            .iter()
            .rev()
            .copied()
            .filter(is_written)
            .take(if self.source.outline.loops.len() <= FEW_LOOPS {
                2 * MOST_FIXED
            } else {
                0
            });
        let vars = distinct(
            named
                .chain(others)
                .filter(|&var| self.is_in_scope(var) && !the_loop.assigns.contains(&var)),
        );
        let mut all: Vec<_> = vars
            .into_iter()
            .flat_map(|var| places(var, &procedure.variable(var).ty))
            .chain(std::mem::take(&mut self.fixed))
            .collect();
        let is_limit = |place: &Place| match place.expr.as_op() {
            Some((Op::Capacity, [whole])) => {
                self.changes(&whole.length()) || mentions.iter().any(|it| contains(it, &place.expr))
            }
            _ => true,
        };
        all.retain(is_limit);
        // What was moved away has no value.
        let mut evaluator = Evaluator::new(self.source.ir);
        let mut is_gone = |place: &Place| {
            matches!(
                place.expr.as_op(),
                Some((Op::Len | Op::Capacity, [Expr::Var(_)]))
            ) && self
                .states
                .first()
                .is_some_and(|state| evaluator.number(state, &place.expr).is_none())
        };
        let gone: Vec<_> = all
            .extract_if(.., |it| is_gone(it))
            .filter_map(|it| Some(it.expr.as_op()?.1[0].clone()))
            .collect();
        all.retain(|it| !gone.contains(&it.expr));
        all.sort_by_key(|place| {
            mentions
                .iter()
                .position(|it| contains(it, &place.expr))
                .unwrap_or(usize::MAX)
        });
        let (sequences, numbers): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|it| matches!(it.ty, Type::Sequence(_)));
        self.fixed = numbers
            .into_iter()
            .take(MOST_FIXED)
            .chain(sequences.into_iter().take(MOST_FIXED))
            .collect();
    }

    /// An item at an index that the loop leaves alone is as good as a variable.
    fn add_cells(&mut self) {
        let reading = &self.source.outline.whole;
        let code = reading
            .assignments
            .iter()
            .map(|it| &it.1)
            .chain(&reading.conditions);
        let cells = code.flat_map(|it| {
            parts(it, |part| {
                matches!(
                    part.as_op(),
                    Some((Op::Item | Op::Store, [Expr::Var(_), Expr::Int(_), ..]))
                )
            })
        });
        let cells = distinct(cells.filter_map(|it| {
            it.as_op()
                .map(|(_, operands)| operands[0].item(&operands[1]))
        }));
        let mut within = self.source.procedure.loops();
        within.retain(|it| it.scope.contains(&self.the_loop.index));
        let passes = within
            .iter()
            .take(FEW_LOOPS)
            .map(|it| (it, &self.source.outline.loops[&it.ordinal]));
        let values =
            passes.flat_map(|(the_loop, pass)| the_loop.assigns.iter().map(|var| &pass.next[var]));
        let written =
            values.flat_map(|it| parts(it, |part| matches!(part, Expr::Op(Op::Store, _))));
        let written = written.filter_map(|it| match it.as_op()? {
            (_, [sequence @ Expr::Var(_), index, _]) if !self.changes(index) => {
                Some(sequence.item(index))
            }
            _ => None,
        });
        for expr in distinct(cells.into_iter().chain(written))
            .into_iter()
            .filter(|it| self.can_say(it))
            .take(4)
            .collect::<Vec<_>>()
        {
            let Some(ty @ Type::Int(_)) =
                Speller::new(self.source.ir, self.source.procedure).type_of(&expr)
            else {
                continue;
            };
            if self.changes(&expr) {
                &mut self.changing
            } else {
                &mut self.fixed
            }
            .push(Place { expr, ty });
        }
    }

    pub fn has_cells(&self) -> bool {
        self.changing
            .iter()
            .any(|it| matches!(it.expr, Expr::Op(Op::Item, _)))
    }

    pub fn is_in_scope(&self, var: VarId) -> bool {
        self.the_loop.scope.binary_search(&var).is_ok()
    }

    pub fn can_say(&self, expr: &Expr) -> bool {
        !expr.any(&mut |part| matches!(part, Expr::Var(var) if !self.is_in_scope(*var)))
    }

    pub fn localise(&self, expr: &Expr) -> Option<Expr> {
        self.source
            .outline
            .localise(expr, &|var| self.is_in_scope(var))
    }

    /// Whether it names what the loop assigns.
    pub fn changes(&self, expr: &Expr) -> bool {
        match expr {
            Expr::Var(var) => self.the_loop.assigns.contains(var),
            Expr::Op(Op::AtEntry, _) => false,
            Expr::Op(Op::Len | Op::Capacity | Op::Field(_), _) if self.kept.contains(expr) => false,
            Expr::Op(_, operands) => operands.iter().any(|it| self.changes(it)),
            _ => false,
        }
    }
    pub fn passes(&self) -> Expr {
        Expr::Var(self.the_loop.index)
    }

    /// As the code says it, where that is a constant.
    pub fn on_entry(&self, place: &Expr) -> Expr {
        match place {
            Expr::Var(var)
                if let Some(value @ (Expr::Int(_) | Expr::Bool(_))) = self.pass.entry.get(var) =>
            {
                value.clone()
            }
            _ => place.at_entry(),
        }
    }

    /// The count of passes is one only in a loop over a sequence.
    pub fn counters(&self) -> Vec<Counter> {
        let numbers = self
            .changing
            .iter()
            .filter(|it| it.ty.range().is_some())
            .map(|it| it.expr.clone());
        let each = numbers
            .chain(self.the_loop.is_bounded.then(|| self.passes()))
            .filter_map(|place| {
                let steps = choices(&increment(&self.pass.after(&place), &place)?)
                    .into_iter()
                    .map(|it| it.1)
                    .filter(|it| *it != 0.into());
                match distinct(steps)[..] {
                    [Expr::Int(step)] => Some(Counter {
                        start: self.on_entry(&place),
                        place,
                        step,
                        followers: Vec::new(),
                    }),
                    _ => None,
                }
            });
        let mut counters: Vec<_> = each.collect();
        counters.sort_by_key(|it| !contains(&self.pass.guard, &it.place));
        let is_steady = |it: &Counter| {
            increment(&self.pass.after(&it.place), &it.place) == Some(it.step.into())
        };
        let steady: Vec<_> = counters
            .iter()
            .filter(|it| is_steady(it))
            .take(MOST_FIXED)
            .cloned()
            .collect();
        for own in counters
            .iter_mut()
            .filter(|it| is_steady(it) && it.step.abs() == 1)
        {
            let passes = |factor: i128| (own.place.clone() - &own.start) * (own.step * factor);
            let others = steady.iter().filter(|it| it.place != own.place);
            own.followers = others
                .map(|it| {
                    (
                        it.place.clone(),
                        simplify(&(it.start.clone() + passes(it.step))),
                    )
                })
                .collect();
        }
        counters
    }

    pub fn flags(&self) -> Vec<Expr> {
        self.changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Bool))
            .map(|it| it.expr.clone())
            .collect()
    }
}
