//! What a clause, a callee or another loop says of a whole sequence. A loop may keep that of a part.

use semaprax_vcgen::ir::{Expr, Op, Type};
use semaprax_vcgen::{LoopRule, Plan};

use super::Source;
use super::head::Head;
use super::quantified::{K, MOST_BODIES, MOST_COUNTERS, Range, is_closed, is_order_of_pairs};
use crate::hints::{
    choices, conjuncts, contains, distinct, has_op, offset, parts, replace, simplify, substitute,
};

impl Head<'_> {
    /// What is said of ranges elsewhere: by the lemmas of callees, and by the tests of other loops.
    pub fn bodies(&self, plan: &Plan) -> Vec<(Range, Expr)> {
        let (source, result) = (self.source, Expr::Var(self.source.procedure.result));
        let mut stated = source.callee_binders(|op| matches!(op, Op::Forall(_)));
        let is_sequence = |it: &&crate::hints::Place| matches!(it.ty, Type::Sequence(_));
        let built: Vec<_> = self
            .changing
            .iter()
            .filter(is_sequence)
            .map(|it| &it.expr)
            .collect();
        let returned = source
            .outline
            .whole
            .assignments
            .iter()
            .filter(|it| Expr::Var(it.0) == result && !it.1.is_larger_than(12))
            .map(|it| &it.1);
        let returns_sequence = source
            .procedure
            .variable(source.procedure.result)
            .ty
            .as_sequence()
            .is_some();
        // A variable whose value the returned one takes over has to meet the clause too.
        let handed_on = returned
            .clone()
            .flat_map(|it| choices(&self.pass.after(it)))
            .map(|it| it.1);
        let handed_on = handed_on.filter(|it| matches!(it, Expr::Var(_)) && self.changes(it));
        let stand_ins = distinct(
            returned
                .chain(built.iter().copied().filter(|_| returns_sequence))
                .cloned()
                .chain(handed_on),
        );
        stated = stated
            .into_iter()
            .flat_map(|fact| {
                if contains(&fact, &result) {
                    stand_ins
                        .iter()
                        .map(|it| substitute(&fact, &result, it))
                        .collect()
                } else {
                    vec![fact]
                }
            })
            .collect();
        // What held of a sequence may hold of the variable that it was moved into.
        let moves: Vec<_> = built
            .iter()
            .filter_map(|&it| {
                if let Expr::Var(var) = it {
                    Some((
                        self.pass
                            .entry
                            .get(var)
                            .filter(|from| matches!(from, Expr::Var(_)))?,
                        it,
                    ))
                } else {
                    None
                }
            })
            .collect();
        stated.extend(
            moves
                .iter()
                .flat_map(|(from, to)| {
                    stated
                        .iter()
                        .filter(|it| contains(it, from))
                        .map(|it| replace(it, from, to))
                })
                .collect::<Vec<_>>(),
        );
        for other in source
            .procedure
            .loops()
            .into_iter()
            .filter(|it| it.ordinal != self.the_loop.ordinal)
            .take(MOST_BODIES)
        {
            if let Some(LoopRule::Invariant { holds, .. }) =
                plan.loop_rule(&source.procedure.symbol, other.ordinal)
            {
                stated.extend(
                    holds
                        .iter()
                        .filter(|it| !it.is_plain() && !has_op(it, |op| *op == Op::AtEntry))
                        .cloned(),
                );
            }
            let head = Head::new(source, other, &[], super::Tier::Basic);
            for counter in head.counters().iter().take(1) {
                stated.extend(
                    head.pass
                        .continues
                        .iter()
                        .flat_map(conjuncts)
                        .filter(|it| contains(it, &counter.place))
                        .map(|it| counter.in_each_pass(&it)),
                );
            }
        }
        let quantifiers = stated
            .iter()
            .flat_map(|it| parts(it, |part| matches!(part, Expr::Op(Op::Forall(_), _))));
        let each = quantifiers.filter_map(|it| {
            let Some((&Op::Forall(name), [low, high, body])) = it.as_op() else {
                return None;
            };
            let body = self
                .localise(&replace(body, &Expr::Index(name), &K))
                .filter(|it| {
                    has_op(it, |op| matches!(op, Op::Item | Op::Call(_)))
                        && !it.any(&mut |part| is_order_of_pairs(part))
                        && is_closed(it, &[20])
                })?;
            let read = parts(&body, |part| matches!(part, Expr::Op(Op::Item, _)))
                .first()
                .and_then(|it| Some(it.as_op()?.1[0].length()));
            let bound = |it: &Expr| {
                self.localise(it)
                    .filter(|it| is_closed(it, &[]) && !has_op(it, |op| *op == Op::AtEntry))
            };
            Some((
                (
                    bound(low).unwrap_or(0.into()),
                    bound(high)
                        .filter(|it| !matches!(it, Expr::Int(0)))
                        .or(read)?,
                ),
                body,
            ))
        });
        distinct(each)
    }

    /// The whole, and its parts on each side of each number that the loop moves.
    pub fn ranges_within(&self, (low, high): &Range) -> Vec<Range> {
        let numbers = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| it.expr.clone());
        let counters = self
            .counters()
            .into_iter()
            .map(|it| it.place)
            .chain(numbers.filter(|it| {
                self.conditions
                    .iter()
                    .any(|condition| contains(condition, it))
            }));
        let cuts = distinct(counters)
            .into_iter()
            .take(MOST_COUNTERS)
            .flat_map(|it| [offset(&it, 1), it]);
        let shift = if let &Expr::Int(shift) = low {
            shift
        } else {
            0
        };
        let parts = cuts.flat_map(|cut| {
            [
                (low.clone(), cut.clone()),
                (offset(&cut, shift), high.clone()),
                (cut, high.clone()),
            ]
        });
        distinct([(low.clone(), high.clone())].into_iter().chain(parts))
    }
}

impl Source<'_> {
    /// The quantifiers or sums in the facts of the functions that it calls, and of those that their `requires` call, over its own arguments.
    pub fn callee_binders(&self, is_wanted: fn(&Op) -> bool) -> Vec<Expr> {
        let mut calls = distinct(self.outline.whole.calls.iter().cloned());
        calls.reverse();
        calls.truncate(MOST_BODIES);
        let bind = |expr: &Expr, args: &[Expr]| {
            simplify(&expr.rewrite(&mut |part| {
                if let Expr::Var(var) = part {
                    args.get(var.0 as usize).cloned()
                } else {
                    None
                }
            }))
        };
        for (callee, args) in calls.clone() {
            let Some(callee) = self.ir.procedure(&callee).filter(|it| !it.traits.loop_free) else {
                continue;
            };
            let inner = super::Outline::of(self.ir, &callee).whole.calls.into_iter();
            let is_of_parameters = |it: &Expr| {
                !it.any(
                    &mut |part| matches!(part, Expr::Var(var) if var.0 as usize >= callee.params),
                )
            };
            calls.extend(
                inner
                    .filter(|it| it.1.iter().all(is_of_parameters))
                    .map(|(inner, own)| (inner, own.iter().map(|it| bind(it, &args)).collect())),
            );
        }
        let each = calls.iter().flat_map(|(callee, args)| {
            let (facts, params) = (
                self.lemmas
                    .of(callee)
                    .map_or(&[][..], |it| &it.summary().facts),
                args.len() as u32,
            );
            let binders = facts.iter().flat_map(move |it| {
                parts(it, |part| matches!(part, Expr::Op(op, _) if is_wanted(op)))
            });
            binders
                .filter(move |it| {
                    !it.any(&mut |part| matches!(part, Expr::Var(var) if var.0 >= params))
                })
                .map(|it| bind(&it, args))
        });
        distinct(each)
    }
}
