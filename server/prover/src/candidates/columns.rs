//! Which numbers and conditions of a loop's head go into its table.

use semaprax_vcgen::ir::{Expr, Op, Type};

use super::head::{FEW_LOOPS, Head, MOST_GUARDS};
use super::table::{Column, Role};
use super::{Table, Tier, atoms};
use crate::hints::{
    Evaluator, choices, contains, distinct, has_op, increment, is_nonlinear, parts,
};

const MOST_PRODUCTS: usize = 10;
/// An expression that names more columns says little of any two.
const MOST_RELATED: usize = 4;
/// A variable that is only ever given so few constants is the state of a machine.
const MOST_MODES: usize = 6;

impl Head<'_> {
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
        if self.tier == Tier::Products {
            // A number whose square is bounded stops just past the root.
            let roots: Vec<_> = table
                .constants
                .iter()
                .filter(|&&it| it > 1 << 10)
                .map(|it| it.isqrt() + 2)
                .collect();
            table.constants.extend(roots);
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
