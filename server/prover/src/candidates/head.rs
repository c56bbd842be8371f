//! The head of one loop: what changes there, what it is compared with, and what counts.

use semaprax_vcgen::ir::{Expr, Loop, Op, Type, VarId};

use super::outline::Pass;
use super::polynomial::Samples;
use super::table::{Column, Role};
use super::{Source, Table, Tier, atoms};
use crate::hints::{
    Evaluator, Place, Speller, State, choices, contains, distinct, has_op, increment, is_nonlinear,
    parts, places,
};

const MOST_CHANGING: usize = 256;
/// In a function with more loops, each is compared only with what it names.
const FEW_LOOPS: usize = 6;
const MOST_FIXED: usize = 9;
const MOST_GUARDS: usize = 10;
const MOST_PRODUCTS: usize = 10;
/// An expression that names more columns says little of any two.
const MOST_RELATED: usize = 4;
const MOST_EQUATIONS: usize = 6;
/// A variable that is only ever given so few constants is the state of a machine.
const MOST_MODES: usize = 6;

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

    /// An item at a constant index is as good as a variable.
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
        for expr in cells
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
                    }),
                    _ => None,
                }
            });
        let mut counters: Vec<_> = each.collect();
        counters.sort_by_key(|it| !contains(&self.pass.guard, &it.place));
        counters
    }

    pub fn flags(&self) -> Vec<Expr> {
        self.changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Bool))
            .map(|it| it.expr.clone())
            .collect()
    }

    pub fn table(&self) -> Table {
        let mut table = Table::default();
        (table.constants, table.is_rich) = (
            self.source.outline.constants.clone(),
            self.tier == Tier::Cases,
        );
        if self.source.outline.loops.len() > FEW_LOOPS {
            let own = self
                .conditions
                .iter()
                .filter(|it| self.changes(it))
                .chain(self.pass.next.values());
            table
                .constants
                .retain(|&number| own.clone().any(|it| contains(it, &number.into())));
        }
        let mut evaluator = Evaluator::new(self.source.ir);
        let (mut changing, flags) = (Vec::new(), self.flags());
        for place in &self.changing {
            let entry = Column::new(self.on_entry(&place.expr), &place.ty, Role::Entry);
            changing.extend(entry.as_ref().and(Column::new(
                place.expr.clone(),
                &place.ty,
                Role::Changing(Some(table.columns.len())),
            )));
            table.columns.extend(entry);
        }
        table.columns.extend(
            self.fixed
                .iter()
                .filter_map(|it| Column::new(it.expr.clone(), &it.ty, Role::Fixed)),
        );
        for column in &mut changing {
            let next = self.pass.after(&column.expr);
            let is_step = |value: &Expr| {
                increment(value, &column.expr).is_some()
                    || !contains(value, &column.expr) && !self.changes(value)
            };
            column.is_additive = !self.can_say(&next)
                || has_op(&next, |op| matches!(op, Op::Call(_)))
                || choices(&next).iter().all(|it| is_step(&it.1));
        }
        let counters = self.counters();
        changing.iter_mut().for_each(|column| {
            column.step = counters
                .iter()
                .find(|it| it.place == column.expr)
                .map(|it| it.step)
        });
        changing.sort_by_key(|column| {
            counters
                .iter()
                .position(|it| it.place == column.expr)
                .unwrap_or(usize::MAX)
        });
        let at = if self.the_loop.is_bounded {
            0
        } else {
            changing.len()
        };
        changing.splice(
            at..at,
            Column::new(
                self.passes(),
                &self.source.procedure.variable(self.the_loop.index).ty,
                Role::Passes,
            )
            .map(|it| match self.the_loop.is_bounded {
                true => it,
                false => Column {
                    range: (0, i128::MAX),
                    ..it
                },
            }),
        );
        table.columns.extend(changing);
        if self.the_loop.is_bounded {
            // Compared with the others as any counter is.
            table
                .columns
                .extend(Column::new(self.passes(), &Type::UNBOUNDED, Role::Derived));
        }
        if self.tier == Tier::Products {
            table.columns.extend(
                self.products()
                    .into_iter()
                    .filter_map(|it| Column::new(it, &Type::UNBOUNDED, Role::Derived)),
            );
        }
        let steps: Vec<_> = self
            .changing
            .iter()
            .map(|it| it.expr.equals(self.pass.after(&it.expr)))
            .collect();
        for together in self.conditions.iter().flat_map(atoms).chain(steps) {
            let named: Vec<_> = (0..table.columns.len())
                .filter(|&it| contains(&together, &table.columns[it].expr))
                .collect();
            if named.len() > MOST_RELATED {
                continue;
            }
            table.related.extend(
                named
                    .iter()
                    .flat_map(|&a| named.iter().filter(move |&&b| a < b).map(move |&b| (a, b))),
            );
        }
        let clocks = (0..table.columns.len()).filter(|&it| {
            contains(&self.pass.guard, &table.columns[it].expr)
                || flags
                    .iter()
                    .any(|flag| contains(&self.pass.after(flag), &table.columns[it].expr))
        });
        for clock in clocks.collect::<Vec<_>>() {
            table
                .related
                .extend((0..table.columns.len()).map(|other| (clock.min(other), clock.max(other))));
        }
        table.guards = self.guards();
        table.observe(&mut evaluator, self.states);
        table
    }

    fn products(&self) -> Vec<Expr> {
        let written = self
            .conditions
            .iter()
            .chain(self.the_loop.assigns.iter().map(|var| &self.pass.next[var]));
        let written = written.flat_map(|it| {
            parts(it, |part| {
                matches!(part, Expr::Op(Op::Mul, _)) && is_nonlinear(part) && self.can_say(part)
            })
        });
        let numbers = self
            .fixed
            .iter()
            .take(3)
            .chain(&self.changing)
            .filter(|it| matches!(it.ty, Type::Int(_)));
        let grown = numbers.map(|it| self.passes() * &it.expr);
        distinct(
            written
                .take(MOST_PRODUCTS / 2)
                .chain([self.passes() * self.passes()])
                .chain(grown),
        )
        .into_iter()
        .take(MOST_PRODUCTS)
        .collect()
    }

    /// The payload of a variant means something only in its case, so those are always told apart.
    fn guards(&self) -> Vec<Expr> {
        let tags = self.changing.iter().filter(|it| {
            matches!(
                (&it.ty, &it.expr),
                (Type::Count(_), Expr::Op(Op::Field(0), _))
            )
        });
        let mut guards: Vec<_> = tags
            .flat_map(|it| {
                (1..=it.ty.range().and_then(|it| it.high()).unwrap_or(0).min(3))
                    .map(|case| it.expr.equals(case))
            })
            .collect();
        if self.tier == Tier::Cases {
            guards.extend(self.flags());
            guards.push(self.passes().equals(0));
            for place in self
                .changing
                .iter()
                .filter(|it| matches!(it.ty, Type::Int(_)))
            {
                let values = distinct(
                    choices(&self.pass.after(&place.expr))
                        .into_iter()
                        .map(|it| it.1)
                        .filter(|it| *it != place.expr),
                );
                if values.len() <= MOST_MODES && values.iter().all(|it| matches!(it, Expr::Int(_)))
                {
                    guards.extend(values.into_iter().map(|value| place.expr.equals(value)));
                }
            }
            let own = self
                .pass
                .reading
                .conditions
                .iter()
                .chain([&self.pass.guard])
                .chain(&self.conditions)
                .flat_map(atoms);
            let is_plain = |it: &Expr| {
                self.can_say(it)
                    && !it.any(&mut |part| {
                        matches!(part, Expr::Op(Op::Item | Op::Call(_) | Op::Forall(_), _))
                    })
            };
            guards.extend(own.filter(is_plain));
        }
        // Of those that split the states alike, one is enough.
        let (mut evaluator, mut splits) = (Evaluator::new(self.source.ir), Vec::new());
        let mut is_new = |guard: &Expr| {
            let truths: Vec<_> = self
                .states
                .iter()
                .map(|state| evaluator.number(state, guard))
                .collect();
            let split: Vec<_> = truths.iter().map(|it| *it == truths[0]).collect();
            let is_one_sided = split.iter().all(|it| *it);
            let is_new = if is_one_sided {
                self.changes(guard) && !self.source.outline.whole.checks.contains(guard)
            } else {
                !splits.contains(&split)
            };
            splits.push(split);
            is_new
        };
        distinct(guards)
            .into_iter()
            .take(3 * MOST_GUARDS)
            .filter(|it| is_new(it))
            .take(MOST_GUARDS)
            .collect()
    }
}
impl Table {
    /// Among all the columns at a low degree, and of each that changes against what counts at a high one.
    pub fn polynomials(&self, among_all: bool) -> Vec<Expr> {
        let is_used = |&at: &usize| {
            let column = &self.columns[at];
            !column.is_bool
                && column.role != Role::Derived
                && self.rows().iter().filter(|row| row[at].is_some()).count() * 2
                    > self.rows().len()
        };
        let mut used: Vec<_> = (0..self.columns.len()).filter(is_used).collect();
        used.sort_by_key(|&at| match self.columns[at].role {
            Role::Fixed => 0,
            Role::Entry => 1,
            _ => 2,
        });
        let rows = distinct(
            self.rows()
                .iter()
                .filter_map(|row| used.iter().map(|&at| row[at]).collect::<Option<Vec<_>>>()),
        );
        let exprs: Vec<_> = used
            .iter()
            .map(|&at| self.columns[at].expr.clone())
            .collect();
        let (samples, column) = (
            Samples {
                columns: &exprs,
                rows: &rows,
            },
            |at: usize| &self.columns[used[at]],
        );
        let free = samples.independent(&(0..used.len()).collect::<Vec<_>>());
        let (changing, fixed): (Vec<_>, Vec<_>) =
            free.iter().partition(|&&at| column(at).is_changing());
        let named: Vec<_> = changing
            .iter()
            .copied()
            .filter(|&at| column(at).role != Role::Passes || changing.len() <= 2)
            .collect();
        let mut found = Vec::new();
        for kept in distinct([fixed.len().min(5), fixed.len().min(2)])
            .into_iter()
            .filter(|_| among_all)
        {
            found.extend(samples.equations(
                &[&fixed[..kept], &named[..named.len().min(8)]].concat(),
                &|at| column(at).is_changing(),
            ));
        }
        for &target in changing.iter().skip(1) {
            let fit = |kept: usize| {
                samples.fit(
                    target,
                    &[&fixed[..kept.min(fixed.len())], &changing[..1]].concat(),
                    &fixed[kept.min(fixed.len())..],
                    7 - 2 * kept.min(2),
                )
            };
            found.extend((0..3).find_map(fit));
        }
        let mut found = distinct(found);
        found.sort_by_key(|it| parts(it, |_| true).len());
        found.truncate(MOST_EQUATIONS);
        found
    }
}
