//! A solver sees each binder as an unknown, so scripts hold no quantifier. These lemmas tell it what
//! the unknowns mean. Each is true of all values, so a missing one can only lose a proof.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::instances::Indices;
use crate::{Binder, Captured, Node, Range, Sort, Term, Terms, Variable};

const ROUNDS: usize = 24;
const UNIT_DEPTH: u32 = 6;
const MOST_LEMMAS: usize = 3000;
/// In terms that are built. One instance can take many, as where it reads a table.
const MOST_WORK: usize = 1_000_000;
/// Of all the summands that are rewritten. Each write to a sequence has the earlier ones in it.
const MOST_SUMMED_TERMS: usize = 20_000;
/// So many sums, or functions, are compared in pairs.
const MOST_PAIRED: usize = 12;

const MAY_BE_NEEDED_TRUE: u8 = 1;
const MAY_BE_NEEDED_FALSE: u8 = 2;
const EITHER: u8 = 3;

#[derive(Default)]
struct Grounding {
    lemmas: Vec<Term>,
    /// The lemmas about quantifiers. Only their instances are read for more, and those are in `unread`.
    guarded: Vec<Term>,
    /// Each with its generation, as [`Indices`] counts them.
    unread: Vec<(Term, u8)>,
    generation: u8,
    /// These hold wherever the formula does, so a disjunction with one of them needs nothing more.
    units: FxHashSet<Term>,
    polarity: FxHashMap<Term, u8>,
    /// The quantifiers that may be assumed.
    assumed: Vec<Term>,
    indices: Indices,
    instances: FxHashSet<(Term, Term)>,
    sums: Vec<Term>,
    functions: Vec<Term>,
    /// Those by a constant above 1.
    quotients: Vec<Term>,
    /// Those with products, but for the lemmas that multiply them out.
    equations: Vec<Term>,
    /// The sums that lemmas brought in. To unfold those too would never end.
    shortened: FxHashSet<Term>,
    summed_terms: usize,
    last_work: usize,
}

impl Terms {
    /// A formula that is satisfiable if the given closed one is, whatever a solver takes its binders for.
    pub fn with_lemmas(&mut self, formula: Term) -> Term {
        let mut grounding = Grounding {
            last_work: self.work + MOST_WORK,
            ..Grounding::default()
        };
        grounding.unread.push((formula, 0));
        if self
            .support(&[formula])
            .iter()
            .any(|&it| matches!(self.node(it), Node::Binder(Binder::Forall, ..)))
        {
            grounding.units = units(self, formula, UNIT_DEPTH);
        }
        for round in 0..=ROUNDS {
            while let Some((term, generation)) = grounding.unread.pop() {
                let before = grounding.lemmas.len();
                grounding.generation = generation;
                for (term, polarity, is_new) in grounding.visit(self, term) {
                    // A lemma that cannot be built is left out.
                    let _ = grounding.describe(self, term, polarity, is_new);
                }
                grounding.unread.extend(
                    grounding.lemmas[before..]
                        .iter()
                        .map(|&it| (it, generation)),
                );
            }
            if round < ROUNDS {
                grounding.instantiate(self);
            }
            if grounding.unread.is_empty() {
                break;
            }
        }
        grounding.multiply_equations(self);
        let formula = self.all_of([grounding.lemmas, grounding.guarded, vec![formula]].concat());
        let rounding = self.rounding_lemmas(formula);
        self.all_of(rounding.into_iter().chain([formula]))
    }
}

impl Grounding {
    /// The subterms that are met with a polarity that they did not have, and whether they had any.
    fn visit(&mut self, terms: &Terms, root: Term) -> Vec<(Term, u8, bool)> {
        let (mut pending, mut met) = (vec![(root, MAY_BE_NEEDED_TRUE)], Vec::new());
        while let Some((term, polarity)) = pending.pop() {
            let known = self.polarity.entry(term).or_default();
            let (added, is_new) = (polarity & !*known, *known == 0);
            *known |= added;
            if added == 0 {
                continue;
            }
            met.push((term, added, is_new));
            let node = terms.node(term);
            if matches!(node, Node::Or(sides) if added == MAY_BE_NEEDED_TRUE && sides.iter().any(|it| self.units.contains(it) && is_literal(terms, *it)))
            {
                continue;
            }
            pending.extend(
                node.visible()
                    .iter()
                    .enumerate()
                    .map(|(position, &operand)| {
                        let polarity = match node {
                            Node::And(_) | Node::Or(_) => added,
                            Node::Ite(_) if position > 0 => added,
                            Node::Not(_) if added != EITHER => EITHER - added,
                            _ => EITHER,
                        };
                        (operand, polarity)
                    }),
            );
        }
        met
    }

    fn describe(
        &mut self,
        terms: &mut Terms,
        term: Term,
        polarity: u8,
        is_new: bool,
    ) -> Result<(), Captured> {
        if is_new {
            self.indices.note(terms, term, self.generation);
        }
        match *terms.node(term) {
            _ if self.is_full(terms) => {}
            Node::Binder(Binder::Forall, variable, [low, high, body]) => {
                if polarity & MAY_BE_NEEDED_TRUE != 0 {
                    self.assumed.push(term);
                }
                if polarity & MAY_BE_NEEDED_FALSE != 0 {
                    let index = witness(terms);
                    let (inside, holds) = (
                        terms.inside(index, low, high),
                        terms.substitute(body, variable, index)?,
                    );
                    let fails = terms.and_not(inside, holds);
                    self.guarded.push(terms.or(term, fails));
                    self.unread.push((fails, self.generation));
                }
            }
            _ if !is_new => {}
            Node::Binder(Binder::Sum, variable, parts) => {
                self.describe_sum(terms, term, variable, parts)?
            }
            Node::Binder(Binder::Lambda, variable, [_, _, body]) => {
                for other in self.functions.clone().into_iter().take(MOST_PAIRED) {
                    if let Node::Binder(_, theirs, [_, _, other_body]) = *terms.node(other)
                        && theirs == variable
                    {
                        let index = witness(terms);
                        let (a, b) = (
                            terms.substitute(body, variable, index)?,
                            terms.substitute(other_body, variable, index)?,
                        );
                        let (agree, same) = (terms.eq(a, b), terms.eq(term, other));
                        self.lemmas.push(terms.implies(agree, same));
                    }
                }
                self.functions.push(term);
            }
            Node::Rem([rest, divisor]) if terms.as_int(divisor).is_none() => {
                // A multiple of the divisor has no bearing on whether it divides a sum.
                if let Some(others) = terms.less_multiples_of(rest, divisor) {
                    let remainder = terms.rem(others, divisor);
                    let [whole, part] = [term, remainder].map(|it| terms.is(it, 0));
                    self.lemmas.push(terms.eq(whole, part));
                }
                // What divides `b` divides `a` just when it divides `a % b`.
                if let Node::Rem([a, b]) = *terms.node(rest) {
                    let [a, b, rest] = [a, b, rest].map(|dividend| {
                        let remainder = terms.rem(dividend, divisor);
                        terms.is(remainder, 0)
                    });
                    let alike = terms.eq(a, rest);
                    self.lemmas.push(terms.implies(b, alike));
                }
            }
            Node::Quot([_, divisor]) if terms.as_int(divisor).is_some_and(|it| it > 1) => {
                for other in self.quotients.iter().take(MOST_PAIRED * MOST_PAIRED) {
                    self.lemmas.extend(carry(terms, term, *other));
                    self.lemmas.extend(carry(terms, *other, term));
                }
                self.quotients.push(term);
            }
            Node::Eq([side, _]) if !terms.is_bool(side) => {
                let is_product = |atom: &Term| matches!(terms.node(*atom), Node::Mul(_));
                let has_products = terms.linear(side).atoms.iter().any(is_product);
                self.equations
                    .extend((has_products && !self.lemmas.contains(&term)).then_some(term));
            }
            Node::Mul(_) => {
                if let Some(sum) = terms.multiplied_out(term).filter(|&sum| sum != term) {
                    let difference = terms.sub(term, sum);
                    self.lemmas.push(terms.is_zero(difference));
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A pass often turns an equation into a multiple of itself, which no solver sees at once.
    fn multiply_equations(&mut self, terms: &mut Terms) {
        let with = |polarity: u8| {
            let all = self
                .equations
                .iter()
                .copied()
                .filter(|it| self.polarity[it] & polarity != 0);
            all.take(MOST_PAIRED).collect::<Vec<_>>()
        };
        let (assumed, wanted) = (with(MAY_BE_NEEDED_TRUE), with(MAY_BE_NEEDED_FALSE));
        let difference = |terms: &mut Terms, equation| {
            let sides = terms.node(equation).operands();
            terms.sub(sides[0], sides[1])
        };
        for (&known, &goal) in assumed
            .iter()
            .flat_map(|a| wanted.iter().map(move |b| (a, b)))
        {
            let [from, to] = [known, goal].map(|it| difference(terms, it));
            for multiple in terms.multiples_of(from, to) {
                let is_zero = terms.is_zero(multiple);
                self.lemmas.push(terms.implies(known, is_zero));
            }
        }
    }

    fn is_full(&self, terms: &Terms) -> bool {
        self.lemmas.len() + self.guarded.len() >= MOST_LEMMAS || terms.work >= self.last_work
    }

    fn describe_sum(
        &mut self,
        terms: &mut Terms,
        sum: Term,
        variable: Variable,
        [low, high, body]: [Term; 3],
    ) -> Result<(), Captured> {
        self.summed_terms += terms.support(&[body]).len();
        if self.summed_terms > MOST_SUMMED_TERMS {
            return Ok(());
        }
        let (is_empty, is_zero) = (terms.le(high, low), terms.is(sum, 0));
        self.lemmas.push(terms.implies(is_empty, is_zero));
        // A write changes one summand, and a choice that is not about the index is made once.
        if let Some((condition, point)) = choice_in(terms, body, variable) {
            let mut side = |terms: &mut Terms, truth| {
                let truth = terms.bool(truth);
                let body = terms.replace(body, variable, condition, truth)?;
                let part = terms.binder(Binder::Sum, variable, [low, high, body])?;
                self.shortened
                    .extend(self.shortened.contains(&sum).then_some(part));
                Ok((body, part))
            };
            let (other_body, without) = side(terms, false)?;
            let (applies, with) = match point {
                Some(point) => {
                    let (new, old) = (
                        terms.substitute(body, variable, point)?,
                        terms.substitute(other_body, variable, point)?,
                    );
                    (
                        terms.inside(point, low, high),
                        terms.combine(&[(without, 1), (new, 1), (old, -1)]),
                    )
                }
                None => (condition, side(terms, true)?.1),
            };
            let value = terms.ite(applies, with, without);
            self.lemmas.push(terms.eq(sum, value));
            return Ok(());
        }
        for other in self.sums.clone().into_iter().take(MOST_PAIRED) {
            let Node::Binder(_, theirs, [other_low, other_high, other_body]) = *terms.node(other)
            else {
                continue;
            };
            let is_prefix = (theirs, other_low, other_body) == (variable, low, body)
                && [sum, other].iter().all(|it| !self.shortened.contains(it));
            let gap = terms.sub(high, other_high);
            if is_prefix && terms.as_int(gap).is_none() {
                for (part, whole) in [
                    ((sum, high), (other, other_high)),
                    ((other, other_high), (sum, high)),
                ] {
                    self.lemmas
                        .push(grows(terms, variable, [low, body], part, whole)?);
                }
            }
            let mut alike = vec![terms.eq(low, other_low), terms.eq(high, other_high)];
            if (theirs, other_body) != (variable, body)
                && !alike.iter().any(|&it| terms.is_false(it))
            {
                let index = witness(terms);
                let (a, b) = (
                    terms.substitute(body, variable, index)?,
                    terms.substitute(other_body, theirs, index)?,
                );
                let (inside, agree) = (terms.inside(index, low, high), terms.eq(a, b));
                alike.push(terms.implies(inside, agree));
            }
            let (alike, same) = (terms.all_of(alike), terms.eq(sum, other));
            self.lemmas.push(terms.implies(alike, same));
        }
        self.sums.push(sum);
        if !self.shortened.contains(&sum) {
            let last = terms.offset(high, -1);
            let rest = terms.binder(Binder::Sum, variable, [low, last, body])?;
            if !self.polarity.contains_key(&rest) {
                self.shortened.insert(rest);
            }
            let item = terms.substitute(body, variable, last)?;
            let whole = terms.add(rest, item);
            let unfolds = terms.eq(sum, whole);
            self.lemmas.push(terms.or(is_empty, unfolds));
        }
        Ok(())
    }

    fn instantiate(&mut self, terms: &mut Terms) {
        for quantifier in self.assumed.clone() {
            let Node::Binder(_, variable, [low, high, body]) = *terms.node(quantifier) else {
                continue;
            };
            for (index, generation) in self.indices.matching(terms, variable, body) {
                if !self.is_full(terms)
                    && self.instances.insert((quantifier, index))
                    && let Ok(holds) = terms.substitute(body, variable, index)
                {
                    let inside = terms.inside(index, low, high);
                    let instance = terms.implies(inside, holds);
                    self.guarded.push(terms.implies(quantifier, instance));
                    self.unread.push((instance, generation + 1));
                }
            }
        }
    }
}

/// A sum that goes further than another is at least that and its next summand, unless a later summand is negative.
fn grows(
    terms: &mut Terms,
    variable: Variable,
    [low, body]: [Term; 2],
    (part, end): (Term, Term),
    (whole, high): (Term, Term),
) -> Result<Term, Captured> {
    let (index, after, zero) = (witness(terms), terms.offset(end, 1), terms.int(0));
    let (next, later) = (
        terms.substitute(body, variable, end)?,
        terms.substitute(body, variable, index)?,
    );
    let (is_later, is_negative) = (terms.inside(index, after, high), terms.lt(later, zero));
    let (least, falls) = (terms.add(part, next), terms.and(is_later, is_negative));
    let (is_shorter, is_kept) = (terms.inside(end, low, high), terms.le(least, whole));
    let either = terms.or(is_kept, falls);
    Ok(terms.implies(is_shorter, either))
}

/// Some of the terms that the formula implies. Which they are bears only on which lemmas are left out.
fn units(terms: &Terms, formula: Term, depth: u32) -> FxHashSet<Term> {
    let (mut pending, mut found) = (vec![formula], FxHashSet::default());
    while let Some(term) = pending.pop() {
        match terms.node(term) {
            _ if !found.insert(term) => {}
            Node::And(parts) => pending.extend(parts),
            Node::Or(sides) if depth > 0 && term == formula => {
                let each = sides.iter().map(|&side| units(terms, side, depth - 1));
                found.extend(each.reduce(|a, b| &a & &b).unwrap_or_default());
            }
            Node::Or(_) if depth == UNIT_DEPTH && found.len() < UNIT_DEPTH as usize => {
                found.extend(units(terms, term, depth - 1))
            }
            _ => {}
        }
    }
    found
}

fn is_literal(terms: &Terms, term: Term) -> bool {
    match *terms.node(term) {
        Node::Not(inner) => is_literal(terms, inner),
        ref node => matches!(node, Node::Apply(..)),
    }
}

/// A condition in the body that does not hold the variable, or that holds only at the given index.
fn choice_in(terms: &mut Terms, body: Term, variable: Variable) -> Option<(Term, Option<Term>)> {
    let bit = 1 << variable;
    terms.support(&[body]).into_iter().rev().find_map(|term| {
        let Node::Ite([condition, a, b]) = *terms.node(term) else {
            return None;
        };
        match *terms.node(condition) {
            _ if terms.free(condition) == 0 => {
                ((terms.free(a) | terms.free(b)) & bit != 0).then_some((condition, None))
            }
            Node::Eq([left, right]) if !terms.is_bool(left) => {
                Some((condition, Some(terms.solve(left, variable, right)?)))
            }
            _ => None,
        }
    })
}

/// Of two natural numbers in a row, the quotients differ just where the later is a multiple. Calendars rest on that.
fn carry(terms: &mut Terms, lower: Term, upper: Term) -> Option<Term> {
    let (&Node::Quot([before, divisor]), &Node::Quot([after, same])) =
        (terms.node(lower), terms.node(upper))
    else {
        return None;
    };
    if divisor != same || !terms.range(before).is_non_negative() || terms.offset(before, 1) != after
    {
        return None;
    }
    let (remainder, next) = (terms.rem(after, divisor), terms.offset(lower, 1));
    let is_multiple = terms.is(remainder, 0);
    let value = terms.ite(is_multiple, next, lower);
    Some(terms.eq(upper, value))
}

/// An index of the solver's choosing.
fn witness(terms: &mut Terms) -> Term {
    terms.fresh("k", Sort::Int(Range::ALL))
}
