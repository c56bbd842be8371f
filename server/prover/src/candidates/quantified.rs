//! Facts about ranges of items, from the code's own words: what one pass tests, adds or stores, said
//! of all the passes so far.

use semaprax_vcgen::Plan;
use semaprax_vcgen::ir::{Expr, Loop, Op, Type};

use super::atoms;
use super::head::{Counter, Head};
use super::mined::where_defined;
use crate::hints::{
    Evaluator, choices, conjuncts, contains, distinct, has_op, increment, offset, parts, simplify,
    split_constant, substitute,
};

/// The indices that guesses bind. Hints and the models of built-ins bind smaller numbers.
pub const K: Expr = Expr::Index(20);
pub const J: Expr = Expr::Index(21);
pub const MOST_COUNTERS: usize = 3;
pub const MOST_BODIES: usize = 16;
const FEW_STATES: usize = 20;

/// The first index, and the one that is not reached.
pub type Range = (Expr, Expr);

pub fn forall((low, high): &Range, body: Expr) -> Expr {
    Op::Forall(20).of([low.clone(), high.clone(), body])
}

impl Counter {
    /// The values that it had in the passes so far.
    pub fn done(&self) -> Range {
        if self.step > 0 {
            (self.start.clone(), self.place.clone())
        } else {
            (offset(&self.place, 1), offset(&self.start, 1))
        }
    }

    /// `body` is about one pass.
    pub fn in_each_pass(&self, body: &Expr) -> Expr {
        let is_met = if self.step.abs() == 1 {
            true.into()
        } else {
            ((K - &self.start) % self.step.abs()).equals(0)
        };
        let range = if self.step > 1 {
            (self.start.clone(), offset(&self.place, 1 - self.step))
        } else {
            self.done()
        };
        forall(
            &range,
            is_met.implies(substitute(&self.alone(body), &self.place, &K)),
        )
    }

    /// With the numbers that move in step with it said in its terms.
    fn alone(&self, expr: &Expr) -> Expr {
        let said = expr.rewrite(
            &mut |part| match self.followers.iter().find(|it| it.0 == *part) {
                Some((_, value)) => Some(value.clone()),
                None => matches!(part, Expr::Op(Op::AtEntry, _)).then(|| part.clone()),
            },
        );
        if said == *expr { said } else { simplify(&said) }
    }
}

impl Head<'_> {
    /// `linear` are the equations that the table gives.
    pub fn quantified(&self, plan: &Plan, linear: &[Expr]) -> Vec<Expr> {
        let (mut guesses, counters) = (Vec::new(), self.counters());
        for counter in counters.iter().take(MOST_COUNTERS) {
            guesses.extend(self.of_passes(counter, linear));
        }
        let mut bodies = self.bodies(plan);
        let so_far = bodies.iter().flat_map(|(whole, body)| {
            self.so_far(body)
                .into_iter()
                .map(|it| (whole.clone(), where_defined(&it)))
        });
        bodies.extend(so_far.collect::<Vec<_>>());
        let mut evaluator = Evaluator::new(self.source.ir);
        let excuses: Vec<_> = self
            .flags()
            .into_iter()
            .take(2)
            .flat_map(|flag| [flag.clone(), !flag])
            .collect();
        for (whole, body) in bodies.iter().take(MOST_BODIES) {
            for range in self.ranges_within(whole) {
                let fact = forall(&range, body.clone());
                // What holds of the whole of a sequence that the loop leaves alone is known from before it.
                let is_known = !self.changes(body)
                    && self.states.len() > FEW_STATES
                    && !self.changes(&whole.1)
                    && evaluator.never_false(self.states, &forall(whole, body.clone()));
                if is_known || !self.changes(&fact) || !self.is_ever_filled(&range) {
                    continue;
                }
                if evaluator.never_false(self.states, &fact) {
                    guesses.push(fact);
                } else if range == *whole && evaluator.never_false(self.states, &!fact.clone()) {
                    guesses.push(!fact);
                } else {
                    guesses.extend(excuses.iter().map(|it| it.implies(fact.clone())));
                }
            }
        }
        let is_tested = |it: &&Expr| {
            !self
                .changing
                .iter()
                .any(|place| matches!(place.ty, Type::Sequence(_)) && contains(it, &place.expr))
        };
        let stronger: Vec<_> = guesses
            .iter()
            .filter(is_tested)
            .filter(|it| evaluator.never_false(self.states, it))
            .filter_map(transitive)
            .collect();
        [guesses, stronger].concat()
    }

    /// Of the facts that no state contradicts and that differ only in their ranges, the widest.
    pub fn widest(&self, guesses: Vec<Expr>) -> Vec<Expr> {
        let mut evaluator = Evaluator::new(self.source.ir);

        let ordered = |guess: &Expr| {
            guess.rewrite(&mut |part| match part.as_op() {
                Some((Op::Eq, [a, b])) if b > a && contains(part, &K) => Some(b.equals(a)),
                _ => None,
            })
        };
        let guesses: Vec<_> = distinct(guesses.iter().map(ordered))
            .into_iter()
            .filter(|it| evaluator.never_false(self.states, it))
            .collect();
        let mut covers = |wider: &Expr, guess: &Expr| match (wider.as_op(), guess.as_op()) {
            (Some((Op::Forall(20), [a, b, x])), Some((Op::Forall(20), [low, high, y])))
                if x == y && self.states.len() > FEW_STATES =>
            {
                evaluator.never_false(self.states, &(high.le(low) | (a.le(low) & high.le(b))))
            }
            _ => false,
        };
        let mut kept = Vec::<Expr>::new();
        for guess in guesses {
            if !kept.iter().any(|it| covers(it, &guess)) {
                kept.retain(|it| !covers(&guess, it));
                kept.push(guess);
            }
        }
        kept
    }

    /// That no earlier candidate was a divisor, and that the divisors of two numbers divide a third.
    pub fn about_divisors(&self) -> Vec<Expr> {
        let is_remainder = |part: &Expr| matches!(part.as_op(), Some((Op::Rem, [_, divisor])) if !matches!(divisor, Expr::Int(_)));
        let counters = self.counters().into_iter().take(1).filter(|_| {
            self.conditions
                .iter()
                .any(|it| it.any(&mut |part| is_remainder(part)))
        });
        let mut guesses: Vec<_> = counters.flat_map(|it| self.of_passes(&it, &[])).collect();
        let dividends = self
            .conditions
            .iter()
            .flat_map(|it| parts(it, is_remainder))
            .filter_map(|it| Some(it.as_op()?.1[0].clone()));
        let numbers: Vec<_> = self
            .changing
            .iter()
            .filter(|it| matches!(it.ty, Type::Int(_)))
            .map(|it| &it.expr)
            .collect();
        if let [x, y] = numbers[..] {
            let divides = |it: &Expr| (it.clone() % K).equals(0);
            let each = distinct(dividends)
                .into_iter()
                .filter(|it| !self.changes(it));
            guesses.extend(each.map(|it| {
                forall(
                    &(1.into(), (1i128 << 64).into()),
                    (divides(x) & divides(y)).implies(divides(&it)),
                )
            }));
        }
        guesses
    }

    pub fn is_ever_filled(&self, (low, high): &Range) -> bool {
        let mut evaluator = Evaluator::new(self.source.ir);
        self.states.is_empty()
            || self
                .states
                .iter()
                .any(|state| evaluator.number(state, &low.lt(high)) == Some(1))
    }

    fn of_passes(&self, counter: &Counter, linear: &[Expr]) -> Vec<Expr> {
        let (pass, mut guesses) = (self.pass, Vec::new());
        let is_about_items = |it: &Expr| {
            self.can_say(it)
                && contains(it, &counter.place)
                && has_op(it, |op| matches!(op, Op::Item | Op::Call(_) | Op::Rem))
        };
        let tested = pass
            .continues
            .iter()
            .chain([&pass.guard])
            .flat_map(conjuncts)
            .filter(is_about_items);
        guesses.extend(tested.map(|it| counter.in_each_pass(&it)));
        let scanned = self.inner_scans().into_iter().filter(is_about_items);
        guesses.extend(scanned.map(|it| counter.in_each_pass(&it)));
        let branches = pass.reading.conditions.iter().cloned().chain(
            self.changing
                .iter()
                .flat_map(|it| choices(&pass.after(&it.expr)))
                .map(|it| it.0),
        );
        let basics = distinct(
            branches
                .flat_map(|it| [atoms(&it), vec![it]].concat())
                .filter(is_about_items),
        );
        guesses.extend(
            basics
                .iter()
                .take(MOST_BODIES)
                .flat_map(|it| [it.clone(), simplify(&!it.clone())])
                .map(|it| counter.in_each_pass(&it)),
        );
        for place in self.changing.iter().filter(|it| it.expr != counter.place) {
            let (own, start, next) = (
                &place.expr,
                self.on_entry(&place.expr),
                pass.after(&place.expr),
            );
            if matches!(place.ty, Type::Sequence(_)) {
                guesses.extend(self.stored(counter, own, &next));
                continue;
            }
            let is_known =
                self.states.len() > FEW_STATES && linear.iter().any(|it| contains(it, own));
            if is_known || !is_about_items(&next) {
                continue;
            }
            let stays = Some(substitute(&next.equals(own), own, &start)).filter(|it| {
                !self.changes_but(it, counter)
                    && (matches!(place.ty, Type::Bool) || has_op(&next, |op| *op == Op::Ite))
            });
            if let Some(all) = stays.map(|it| counter.in_each_pass(&it)) {
                let is_kept = simplify(&own.equals(&start));
                guesses.extend([is_kept.implies(all.clone()), all.implies(is_kept)]);
            }
            let step = increment(&next, own)
                .filter(|it| counter.step.abs() == 1 && !self.changes_but(it, counter));
            if let Some(step) = step {
                let (low, high) = counter.done();
                guesses.push(own.equals(
                    start.clone()
                        + Op::Sum(20).of([low, high, substitute(&step, &counter.place, &K)]),
                ));
            }
            // The greatest so far is one of the items.
            for (_, value) in choices(&next).into_iter().filter(|it| {
                is_about_items(&it.1)
                    && !self.changes_but(&it.1, counter)
                    && !matches!(place.ty, Type::Bool)
            }) {
                let some = !counter.in_each_pass(&!value.equals(own));
                guesses.extend([
                    own.equals(&start) | some,
                    counter.in_each_pass(&value.le(own)),
                    counter.in_each_pass(&own.le(&value)),
                ]);
            }
            // The index that was picked meets the test that picked it.
            for (condition, _) in choices(&next)
                .into_iter()
                .filter(|it| it.1 == counter.place)
            {
                let picked = conjuncts(&condition)
                    .into_iter()
                    .filter(|it| is_about_items(it) && !self.changes_but(it, counter));
                guesses.extend(
                    picked.map(|it| own.equals(&start) | substitute(&it, &counter.place, own)),
                );
            }
        }
        guesses
    }

    /// What the last pass tested, for it to go on. It bounds an index that was read at.
    pub fn last_pass(&self) -> Vec<Expr> {
        let Some(counter) = self.counters().into_iter().next() else {
            return Vec::new();
        };
        let flags = self.flags().into_iter().map(|flag| self.pass.after(&flag));
        let tests = self
            .pass
            .continues
            .iter()
            .cloned()
            .chain(flags)
            .flat_map(|it| conjuncts(&it));
        let reads = tests.filter(|it| {
            self.can_say(it)
                && has_op(it, |op| matches!(op, Op::Item | Op::Call(_)))
                && !self.changes_but(it, &counter)
        });
        let went_on = !counter.place.equals(&counter.start) & &self.pass.guard;
        let earlier = offset(&counter.place, -counter.step);
        let each = distinct(reads).into_iter().take(MOST_COUNTERS);
        each.map(|it| went_on.implies(substitute(&it, &counter.place, &earlier)))
            .collect()
    }

    /// What a loop within this one has tested of all the items, if it ran to its end.
    fn inner_scans(&self) -> Vec<Expr> {
        let is_inner = |it: &&Loop| {
            it.ordinal != self.the_loop.ordinal && it.scope.contains(&self.the_loop.index)
        };
        let mut scans = Vec::new();
        for inner in self
            .source
            .procedure
            .loops()
            .into_iter()
            .filter(is_inner)
            .take(MOST_COUNTERS)
        {
            let head = Head::new(self.source, inner, &[], super::Tier::Basic);
            let Some((Op::Lt, [place, end])) = head.pass.guard.as_op() else {
                continue;
            };
            let assignments = &self.source.outline.whole.assignments;
            let first = assignments
                .iter()
                .find(|it| Expr::Var(it.0) == *place)
                .map(|it| it.1.clone());
            let tests = head
                .pass
                .continues
                .iter()
                .flat_map(conjuncts)
                .filter(|it| contains(it, place) && has_op(it, |op| *op == Op::Item));
            let each = tests.map(|it| {
                Op::Forall(21).of([
                    first.clone().unwrap_or(0.into()),
                    end.clone(),
                    substitute(&it, place, &J),
                ])
            });
            scans.extend(each.filter_map(|it| self.localise(&it)));
        }
        scans
    }

    fn changes_but(&self, expr: &Expr, counter: &Counter) -> bool {
        let without = expr.rewrite(&mut |part| {
            (*part == counter.place || matches!(part, Expr::Op(Op::AtEntry, _))).then_some(K)
        });
        let is_assigned =
            |part: &Expr| self.changing.iter().any(|it| it.expr == *part) || *part == self.passes();
        without.any(&mut |part| is_assigned(part))
    }

    /// Each item that was written is what its pass made of the items as they were.
    fn stored(&self, counter: &Counter, sequence: &Expr, next: &Expr) -> Vec<Expr> {
        let stores = parts(next, |part| matches!(part, Expr::Op(Op::Store, _)));
        let mut guesses = Vec::new();
        for index in distinct(
            stores
                .iter()
                .filter_map(|it| Some(it.as_op()?.1[1].clone())),
        ) {
            let is_push = index == sequence.length();
            let item = simplify(&next.item(&index));
            let index = match counter.alone(&index) {
                index if is_push && !contains(&index, &counter.place) => {
                    simplify(&(counter.place.clone() - &counter.start))
                }
                index => index,
            };
            if !contains(&index, &counter.place) || !self.can_say(&item) {
                continue;
            }
            let earlier = item.rewrite(&mut |part| match part.as_op() {
                Some((Op::Item, [whole, at]))
                    if whole == sequence
                        && (*at == index || split_constant(at).1 * counter.step > 0) =>
                {
                    Some(whole.at_entry().item(at))
                }
                _ => None,
            });
            guesses.push(counter.in_each_pass(&sequence.item(&index).equals(earlier)));
        }
        guesses
    }
}

/// Such a fact is guessed afresh, from that about neighbours.
pub fn is_order_of_pairs(expr: &Expr) -> bool {
    matches!(expr.as_op(), Some((Op::Forall(21), [_, _, body])) if has_op(body, |op| matches!(op, Op::Le | Op::Lt)))
}

/// Whether every index in it is bound, there or by `bound`.
pub fn is_closed(expr: &Expr, bound: &[u8]) -> bool {
    match expr {
        Expr::Index(name) => bound.contains(name),
        Expr::Op(Op::Forall(name) | Op::Sum(name) | Op::Sequence(name), operands) => {
            operands.iter().enumerate().all(|(at, it)| {
                if at == 2 {
                    is_closed(it, &[bound, &[*name]].concat())
                } else {
                    is_closed(it, bound)
                }
            })
        }
        Expr::Op(_, operands) => operands.iter().all(|it| is_closed(it, bound)),
        _ => true,
    }
}

/// Where neighbours are in order, so are any two items. No solver finds that by itself.
pub fn transitive(fact: &Expr) -> Option<Expr> {
    let (op, operands) = fact.as_op()?;
    let (Op::Forall(20), [low, high, body]) = (op, operands) else {
        return (*op == Op::Implies)
            .then(|| Some(operands[0].implies(transitive(&operands[1])?)))
            .flatten();
    };
    let (order @ (Op::Le | Op::Lt), [a, b]) = body.as_op()? else {
        return None;
    };
    let shift = |side: &Expr| match &parts(side, |part| matches!(part, Expr::Op(Op::Item, _)))[..] {
        [read] => Some(split_constant(&read.as_op()?.1[1]))
            .filter(|it| it.0 == K)
            .map(|it| it.1),
        _ => None,
    };
    let (x, y) = (shift(a)?, shift(b)?);
    let at = |side: &Expr, shift: i128, index: &Expr| substitute(side, &K, &offset(index, -shift));
    let (first, second) = if x < y { (K, J) } else { (J, K) };
    let (low, high) = (offset(low, x.min(y)), offset(high, x.max(y)));
    let later = Op::Forall(21).of([
        offset(&K, 1),
        high.clone(),
        order.clone().of([at(a, x, &first), at(b, y, &second)]),
    ]);
    ((x - y).abs() == 1 && at(a, x, &K) == at(b, y, &K)).then(|| forall(&(low, high), later))
}
