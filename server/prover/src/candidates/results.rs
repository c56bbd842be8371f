//! Guesses about what a function returns. Those of a looping helper say in logic what its loop computes.

use std::collections::BTreeMap;

use semaprax_lang::hir::IntTy;
use semaprax_vcgen::ir::{Expr, Op, Type, VarId};
use semaprax_vcgen::{LoopRule, Plan};

use super::mined::variants;
use super::quantified::{is_closed, is_order_of_pairs};
use super::table::{Column, Role};
use super::{CutPoint, Source, Table, Tier, atoms};
use crate::hints::{
    Evaluator, Place, State, conjuncts, contains, distinct, has_op, is_nonlinear, offset, parts,
    places, simplify, substitute,
};

const MOST_COLUMNS: usize = 12;
const MOST_GUARDS: usize = 6;
const MOST_POSITIONS: usize = 2;
/// A recursion's values are listed for so many small arguments.
const MOST_LISTED: usize = 24;

impl Source<'_> {
    pub fn at_return(&self, states: &[State], tier: Tier, plan: &Plan) -> CutPoint {
        let procedure = self.procedure;
        let results = places(procedure.result, &procedure.variable(procedure.result).ty);
        let params: Vec<_> = procedure
            .parameters()
            .flat_map(|var| places(var, &procedure.variable(var).ty))
            .collect();
        let is_in_scope =
            |var: VarId| (var.0 as usize) < procedure.params || var == procedure.result;
        let conditions = self
            .outline
            .whole
            .conditions
            .iter()
            .filter_map(|it| self.of_parameters(it))
            .filter(Expr::is_plain);
        let conditions = distinct(
            conditions
                .flat_map(|it| atoms(&it))
                .filter(|it| !has_op(it, |op| *op == Op::Item)),
        );
        let cases = self.cases(&results, states);
        let mut table = Table::default();
        table.constants.clone_from(&self.outline.constants);
        table.columns.extend(
            params
                .iter()
                .filter_map(|it| Column::new(it.expr.clone(), &it.ty, Role::Fixed))
                .take(MOST_COLUMNS),
        );
        table.columns.extend(
            results
                .iter()
                .filter_map(|it| Column::new(it.expr.clone(), &it.ty, Role::Changing(None)))
                .take(MOST_COLUMNS),
        );
        table.guards = cases
            .iter()
            .filter(|it| !matches!(it, Expr::Var(_)))
            .cloned()
            .collect();
        if tier == Tier::Cases {
            let signs = params
                .iter()
                .filter(|it| matches!(it.ty, Type::Int(int) if int.min() < 0))
                .take(2)
                .map(|it| it.expr.ge(0));
            // With one argument fixed, a recursion over two is often linear in the other.
            let first = params
                .first()
                .filter(|it| params.len() == 2 && matches!(it.ty, Type::Int(_)));
            let small = first
                .into_iter()
                .flat_map(|it| [1, 2].map(|value| it.expr.equals(value)));
            table.guards = distinct(
                cases
                    .iter()
                    .cloned()
                    .chain(conditions.iter().cloned())
                    .chain(signs)
                    .chain(small),
            );
        }
        table.guards.truncate(MOST_GUARDS);
        table.observe(&mut Evaluator::new(self.ir), states);
        let mut guesses = self.drawn_from_invariants(plan, &results, &cases, states);
        let flags = results
            .iter()
            .filter(|it| matches!(it.ty, Type::Bool))
            .flat_map(|it| [it.expr.clone(), !it.expr.clone()]);
        let mut evaluator = Evaluator::new(self.ir);
        let flags: Vec<_> = flags
            .filter(|flag| {
                states
                    .iter()
                    .any(|state| evaluator.number(state, flag) == Some(1))
            })
            .collect();
        guesses.extend(flags.into_iter().flat_map(|flag| {
            conditions
                .iter()
                .take(MOST_COLUMNS)
                .flat_map(|it| [it.clone(), !it.clone()])
                .map(move |it| flag.implies(it))
        }));
        let parts_kept = results
            .iter()
            .filter(|it| !matches!(it.expr, Expr::Var(_)) && matches!(it.ty, Type::Sequence(_)));
        guesses.extend(parts_kept.flat_map(|part| params.iter().filter(|it| matches!((&it.ty, &part.ty), (Type::Sequence(a), Type::Sequence(b)) if a.source == b.source)).map(|it| part.expr.equals(&it.expr))));
        guesses.extend(progress(&params, &results));
        if procedure.traits.cycle.is_some() {
            guesses.extend(
                self.outline
                    .ensures
                    .iter()
                    .flat_map(atoms)
                    .filter(Expr::is_plain)
                    .flat_map(|it| variants(&it)),
            );
            if tier == Tier::Cases {
                guesses.extend(listed(&table));
                guesses.extend(self.parities(&params, &results));
            }
        }
        if tier == Tier::Nonlinear {
            guesses.retain(is_nonlinear);
            guesses.extend(
                [
                    table.polynomials(true),
                    self.polynomials_of_naturals(&table, states),
                ]
                .concat(),
            );
        } else if procedure.traits.cycle.is_some() {
            guesses.retain(|it| !is_nonlinear(it));
        }
        guesses.retain(|it| {
            !it.any(&mut |part| matches!(part, Expr::Var(var) if !is_in_scope(*var)))
                && is_closed(it, &[])
                && !has_op(it, |op| *op == Op::AtEntry)
        });
        let guesses = self.borne_out(guesses, states);
        if tier == Tier::Nonlinear {
            CutPoint::of(guesses)
        } else {
            CutPoint::new(guesses, table)
        }
    }

    /// A recursion often treats negative arguments apart.
    fn polynomials_of_naturals(&self, table: &Table, states: &[State]) -> Vec<Expr> {
        let signed = table
            .columns
            .iter()
            .filter(|it| it.role == Role::Fixed && it.range.0 < 0);
        let (guard, mut evaluator) = (
            signed.fold(true.into(), |all: Expr, it| all & it.expr.ge(0)),
            Evaluator::new(self.ir),
        );
        let states: Vec<_> = states
            .iter()
            .filter(|state| evaluator.number(state, &guard) == Some(1))
            .cloned()
            .collect();
        let mut part = Table::default();
        part.columns.clone_from(&table.columns);
        part.observe(&mut evaluator, &states);
        part.polynomials(true)
            .into_iter()
            .map(|it| guard.implies(it))
            .collect()
    }

    /// A variable that starts as a copy of a parameter is taken for it.
    pub(super) fn of_parameters(&self, expr: &Expr) -> Option<Expr> {
        let first = |var: &VarId| {
            self.outline
                .whole
                .assignments
                .iter()
                .find(|it| it.0 == *var)
                .map(|it| it.1.clone())
                .filter(|it| matches!(it, Expr::Var(_)))
        };
        let copied = expr.rewrite(&mut |part| {
            if let Expr::Var(var) = part {
                first(var)
            } else {
                None
            }
        });
        self.outline
            .localise(&copied, &|var| (var.0 as usize) < self.procedure.params)
    }

    /// The ways in which a result says "yes" or "not found".
    fn cases(&self, results: &[Place], states: &[State]) -> Vec<Expr> {
        let (mut evaluator, mut cases) = (Evaluator::new(self.ir), Vec::new());
        let returned = self
            .outline
            .whole
            .assignments
            .iter()
            .filter(|it| it.0 == self.procedure.result);
        let sentinels: Vec<_> = returned
            .filter_map(|it| self.of_parameters(&it.1))
            .collect();
        for place in results.iter().take(MOST_GUARDS) {
            match (&place.ty, &place.expr) {
                (Type::Bool, flag) => cases.push(flag.clone()),
                (Type::Count(range), Expr::Op(Op::Field(0), _)) => cases.extend(
                    (1..=range.high().unwrap_or(0).min(3)).map(|case| place.expr.equals(case)),
                ),
                (Type::Int(_), Expr::Var(_)) if self.procedure.traits.cycle.is_none() => {
                    let is_rarely_negative = evaluator.never_false(states, &place.expr.ge(-1))
                        && !evaluator.never_false(states, &place.expr.ge(0));
                    cases.extend(is_rarely_negative.then(|| place.expr.ge(0)));
                    cases.extend(
                        sentinels
                            .iter()
                            .filter(|it| !matches!(it, Expr::Int(-1)) && !it.is_larger_than(3))
                            .take(2)
                            .map(|it| place.expr.equals(it)),
                    );
                }
                _ => {}
            }
        }
        distinct(cases)
    }

    /// Each invariant as it stands when its loop is left, with the result in the place of a variable.
    fn drawn_from_invariants(
        &self,
        plan: &Plan,
        results: &[Place],
        cases: &[Expr],
        states: &[State],
    ) -> Vec<Expr> {
        let (procedure, mut evaluator, mut guesses) =
            (self.procedure, Evaluator::new(self.ir), Vec::new());
        let cases: Vec<_> = cases
            .iter()
            .flat_map(|it| [it.clone(), !it.clone()])
            .collect();
        let is_parameter =
            |var: VarId| (var.0 as usize) < procedure.params || var == procedure.result;
        for the_loop in procedure.loops().into_iter().rev().take(MOST_GUARDS) {
            let Some(LoopRule::Invariant { holds, .. }) =
                plan.loop_rule(&procedure.symbol, the_loop.ordinal)
            else {
                continue;
            };
            let pass = &self.outline.loops[&the_loop.ordinal];
            let on_entry = |expr: &Expr| {
                expr.rewrite(&mut |part| {
                    if let Expr::Var(var) = part {
                        pass.entry.get(var).cloned()
                    } else {
                        None
                    }
                })
            };
            let settle = |expr: &Expr| {
                expr.rewrite(&mut |part| match (part, part.as_op()) {
                    (_, Some((Op::AtEntry, [inner]))) => Some(on_entry(inner)),
                    (Expr::Var(var), _) if !the_loop.assigns.contains(var) => Some(on_entry(part)),
                    _ => None,
                })
            };
            let recomputed = self
                .outline
                .whole
                .assignments
                .iter()
                .filter(|it| Expr::Var(it.0) == pass.guard)
                .map(|it| it.1.clone());
            let tests: Vec<_> = [pass.guard.clone()]
                .into_iter()
                .chain(recomputed)
                .flat_map(|it| atoms(&it))
                .collect();
            let limits = tests.iter().flat_map(|atom| match atom.as_op() {
                Some((Op::Lt, [a, b])) => vec![(a.clone(), b.clone()), (b.clone(), a.clone())],
                Some((Op::Le, [a, b])) => {
                    vec![(a.clone(), offset(b, 1)), (b.clone(), offset(a, -1))]
                }
                _ => Vec::new(),
            });
            let limits = limits.map(|(counter, limit)| {
                let (counter, shift) = crate::hints::split_constant(&counter);
                (counter, settle(&offset(&limit, -shift)))
            });
            let limits: Vec<_> = limits
                .filter(|it| matches!(it.0, Expr::Var(var) if the_loop.assigns.contains(&var)))
                .collect();
            let entered = pass
                .entered
                .iter()
                .filter_map(|it| self.outline.localise(it, &is_parameter))
                .fold(true.into(), |all: Expr, it| all & it);
            let finished = |expr: &Expr| {
                limits.iter().fold(expr.clone(), |expr, (counter, limit)| {
                    substitute(&expr, counter, limit)
                })
            };
            let stand_ins = self.stand_ins(&the_loop.assigns, results);
            for invariant in holds
                .iter()
                .filter(|it| {
                    !it.is_plain()
                        || has_op(it, |op| matches!(op, Op::Sum(_) | Op::Item | Op::Mul))
                        || is_monotonic(it)
                })
                .map(settle)
            {
                let quantifiers = parts(&invariant, |part| {
                    matches!(part, Expr::Op(Op::Forall(_), _)) && is_closed(part, &[])
                });
                let mut facts = Vec::new();
                for fact in [invariant].into_iter().chain(quantifiers) {
                    facts.push(finished(&fact));
                    facts.extend(
                        stand_ins
                            .iter()
                            .filter(|it| contains(&fact, &it.0))
                            .map(|(var, result)| finished(&substitute(&fact, var, result))),
                    );
                }
                for fact in distinct(
                    facts
                        .iter()
                        .filter_map(|it| self.outline.localise(it, &is_parameter)),
                ) {
                    if evaluator.never_false(states, &fact) {
                        guesses.push(fact);
                        continue;
                    }
                    guesses.extend(cases.iter().map(|case| case.implies(fact.clone())));
                    // The converse of a fact about all pairs follows from that about neighbours.
                    let converses = cases
                        .iter()
                        .filter(|_| !fact.any(&mut |part| is_order_of_pairs(part)));
                    guesses.extend(
                        converses.map(|case| (entered.clone() & &fact).implies(case.clone())),
                    );
                    guesses.push(entered.implies(fact));
                }
            }
            // What made the loop stop holds of the index that it stopped at.
            let stops = pass
                .continues
                .iter()
                .chain([&pass.guard])
                .flat_map(conjuncts)
                .filter(|it| has_op(it, |op| matches!(op, Op::Item | Op::Call(_))));
            for stop in stops.map(|it| settle(&simplify(&!it))) {
                for (var, result) in stand_ins.iter().filter(|it| contains(&stop, &it.0)) {
                    let inside = limits
                        .iter()
                        .filter(|it| it.0 == *var)
                        .map(|it| result.lt(&it.1));
                    let fact = self
                        .outline
                        .localise(&substitute(&stop, var, result), &is_parameter);
                    guesses.extend(
                        cases
                            .iter()
                            .cloned()
                            .chain(inside)
                            .flat_map(|case| fact.clone().map(|it| case.implies(it))),
                    );
                }
            }
        }
        guesses
    }

    /// The variables that may be what is returned, or a part of it.
    fn stand_ins(&self, assigned: &[VarId], results: &[Place]) -> Vec<(Expr, Expr)> {
        let (whole, mut found) = (Expr::Var(self.procedure.result), Vec::new());
        for (_, value) in self
            .outline
            .whole
            .assignments
            .iter()
            .filter(|it| it.0 == self.procedure.result)
        {
            for place in results.iter().map(|it| &it.expr).chain([&whole]) {
                let given = crate::hints::choices(&substitute(place, &whole, value))
                    .into_iter()
                    .map(|it| it.1);
                let given = given
                    .filter_map(|it| self.outline.localise(&it, &|var| assigned.contains(&var)));
                found.extend(
                    given
                        .filter(|it| matches!(it, Expr::Var(_)))
                        .map(|it| (it, place.clone())),
                );
            }
        }
        distinct(found)
    }

    fn parities(&self, params: &[Place], results: &[Place]) -> Vec<Expr> {
        let numbers = params
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .take(2);
        let each = numbers.flat_map(|param| {
            results.iter().take(1).flat_map(move |result| {
                let is_even = (param.expr.clone() % 2).equals(0);
                let yes = match result.ty {
                    Type::Bool => result.expr.clone(),
                    Type::Int(_) => result.expr.equals(1),
                    _ => return Vec::new(),
                };
                [is_even.clone(), !is_even]
                    .into_iter()
                    .flat_map(|it| [yes.equals(&it), param.expr.ge(0).implies(yes.equals(&it))])
                    .collect()
            })
        });
        each.collect()
    }
}

/// A scanner that starts inside its input ends no earlier, or later. Its callers' loops end by that.
fn progress(params: &[Place], results: &[Place]) -> Vec<Expr> {
    let is_position = |it: &&Place| matches!(it.ty, Type::Int(IntTy::Usize));
    let is_length = |it: &&Place| matches!(it.expr, Expr::Op(Op::Len, _));
    let mut guesses = Vec::new();
    for length in params.iter().filter(is_length).take(MOST_POSITIONS) {
        for start in params.iter().filter(is_position).take(MOST_POSITIONS) {
            for end in results.iter().filter(is_position).take(MOST_POSITIONS) {
                let (start, end, length) = (&start.expr, &end.expr, &length.expr);
                guesses.push(start.le(length).implies(start.le(end)));
                guesses.push(start.lt(length).implies(start.lt(end)));
                guesses.push(length.lt(start).implies(length.le(end)));
            }
        }
    }
    guesses
}

/// That a place never falls below, or never rises above, its value on entry.
fn is_monotonic(invariant: &Expr) -> bool {
    matches!(invariant.as_op(), Some((Op::Le, [a, b])) if *a == b.at_entry() || *b == a.at_entry())
}

/// The values for the smallest arguments, and that a greater argument gives no less than the last of those.
fn listed(table: &Table) -> Vec<Expr> {
    let [param, result] = &table.columns[..] else {
        return corners(table);
    };
    let values: BTreeMap<_, _> = table
        .rows()
        .iter()
        .filter_map(|row| row[0].zip(row[1]))
        .filter(|it| it.0 >= 0)
        .collect();
    let run: Vec<_> = values
        .iter()
        .zip(values.keys().next().copied().unwrap_or(0)..)
        .take_while(|((arg, _), at)| **arg == *at)
        .map(|it| it.0)
        .take(MOST_LISTED)
        .collect();
    let each = run
        .into_iter()
        .filter(|_| !param.is_bool && !result.is_bool)
        .flat_map(|(&arg, &value)| {
            [
                param.expr.equals(arg).implies(result.expr.equals(value)),
                param.expr.ge(arg).implies(result.expr.ge(value)),
            ]
        });
    each.collect()
}

/// The least result from each pair of small arguments on.
fn corners(table: &Table) -> Vec<Expr> {
    let [a, b, result] = &table.columns[..] else {
        return Vec::new();
    };
    let pairs = (0..4)
        .flat_map(|x| (0..4).map(move |y| (x, y)))
        .filter(|_| !a.is_bool && !b.is_bool && !result.is_bool);
    let each =
        pairs.flat_map(|(x, y)| {
            let beyond = || {
                table
                    .rows()
                    .iter()
                    .filter(move |row| row[0] >= Some(x) && row[1] >= Some(y))
            };
            let least = beyond()
                .filter_map(|row| row[2])
                .min()
                .map(|least| (a.expr.ge(x) & b.expr.ge(y)).implies(result.expr.ge(least)));
            let gap = beyond()
                .filter_map(|row| row[2]?.checked_sub(row[1]?))
                .min()
                .filter(|gap| y == 0 && (0..64).contains(gap));
            least.into_iter().chain(gap.map(|gap| {
                (a.expr.ge(x) & b.expr.ge(0)).implies(result.expr.ge(offset(&b.expr, gap)))
            }))
        });
    each.collect()
}
