//! The shapes of guesses. None of this is trusted: a poor guess costs a proof, never a verdict.

mod loops;
mod result;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use semaprax_lang::hir::BinaryOp::{Add, And, Eq, Ge, Gt, Le, Lt, Mul, Or, Sub};

use super::observe::State;
use crate::encode::{Moment, Place, Visit, at_entry};
use crate::hint::Hint;
use crate::inputs::Vocabulary;
use crate::subject::Subject;
use crate::term::Terms;

const MOST_CHAINS: usize = 400;
const MOST_CONSTANTS: usize = 10;
const MOST_VARIABLES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tier {
    /// Orders among the variables, and the code's own comparisons.
    Plain,
    /// Bounds by constants, rates, sums and parities.
    Rich,
    Nonlinear,
}

/// Guesses from the strongest to the weakest. Only the first is ever asserted.
pub type Chain = VecDeque<Hint>;

pub struct Guesser<'a, 'b> {
    subject: &'b Subject<'a>,
    terms: &'b Terms,
    /// All the meetings with one loop.
    visits: &'b [&'b Visit],
    states: &'b [State],
    constants: Vec<i128>,
    chains: Vec<Chain>,
    seen: FxHashSet<Hint>,
}

/// The head of each chain. Two opposite bounds are shown as one equation.
pub fn strongest(chains: &[Chain]) -> Vec<Hint> {
    let heads: FxHashSet<_> = chains.iter().filter_map(Chain::front).collect();
    let mut shown = FxHashSet::default();
    let mut hints = Vec::new();
    for head in chains.iter().filter_map(Chain::front) {
        let mut hint = head.clone();
        match head {
            Hint::Binary(Or, sides) if sides.iter().any(|side| heads.contains(side)) => continue,
            Hint::Binary(op @ (Le | Ge), sides) => {
                let [a, b] = (**sides).clone();
                let opposites = [
                    b.clone().binary(*op, a.clone()),
                    a.clone().binary(if *op == Le { Ge } else { Le }, b.clone()),
                ];
                if let Some(opposite) = opposites
                    .into_iter()
                    .find(|opposite| heads.contains(opposite))
                {
                    if !shown.insert(opposite) {
                        continue;
                    }
                    shown.insert(head.clone());
                    hint = a.binary(Eq, b);
                }
            }
            _ => {}
        }
        if shown.insert(hint.clone()) {
            hints.push(hint);
        }
    }
    hints
}

/// Drops the guesses that are false in a state, and says whether there were any.
pub fn refute(chains: &mut Vec<Chain>, state: &impl Fn(&str) -> Option<i128>) -> bool {
    let mut dropped = false;
    chains.retain_mut(|chain| {
        while chain
            .pop_front_if(|head| head.evaluate(state).unwrap_or(0) == 0)
            .is_some()
        {
            dropped = true;
        }
        !chain.is_empty()
    });
    dropped
}

impl<'a, 'b> Guesser<'a, 'b> {
    pub fn new(
        subject: &'b Subject<'a>,
        terms: &'b Terms,
        visits: &'b [&'b Visit],
        states: &'b [State],
        vocabulary: &Vocabulary,
    ) -> Self {
        let visit = visits[0];
        let given = visit
            .places
            .iter()
            .filter_map(|place| terms.as_int(place.entry));
        let own = (visit.function != subject.id)
            .then(|| Vocabulary::of(subject.prover.program, visit.function).numbers);
        let mut constants = Vec::new();
        for number in own
            .into_iter()
            .flatten()
            .chain(vocabulary.numbers.iter().copied())
            .chain(given)
        {
            if number.abs() > 1 && constants.len() < MOST_CONSTANTS && !constants.contains(&number)
            {
                constants.push(number);
            }
        }
        Self {
            subject,
            terms,
            visits,
            states,
            constants,
            chains: Vec::new(),
            seen: FxHashSet::default(),
        }
    }

    pub fn finish(self) -> Vec<Chain> {
        self.chains
    }

    pub fn keep(&mut self, hints: impl IntoIterator<Item = Hint>) {
        hints.into_iter().for_each(|hint| self.add([hint]));
    }

    /// Keeps what is well-typed and true of every state that was seen, and gives the strongest of that.
    fn add(&mut self, guesses: impl IntoIterator<Item = Hint>) {
        let holds = |guess: &Hint| {
            self.states
                .iter()
                .all(|state| guess.evaluate(&|place| state.get(place).copied()) == Some(1))
        };
        let mut chain: Chain = guesses
            .into_iter()
            .skip_while(|guess| !holds(guess))
            .collect();
        // A guess that follows from the types alone ends its chain.
        let useful = chain
            .iter()
            .take_while(|guess| self.is_informative(guess))
            .count();
        chain.truncate(useful);
        let is_new = chain.iter().fold(false, |is_new, guess| {
            self.seen.insert(guess.clone()) | is_new
        });
        if is_new && self.chains.len() < MOST_CHAINS {
            self.chains.push(chain);
        }
    }

    fn is_informative(&self, guess: &Hint) -> bool {
        let (visit, mut scratch) = (self.visits[0], Terms::default());
        let mut unknowns = Vec::new();
        for name in guess.places() {
            let Some(term) = visit.term(&name, Moment::Head) else {
                return false;
            };
            // One visit's ranges say nothing of another's, and a result's are unknown to its callers.
            let sort = if self.visits.len() == 1 && visit.site.is_some() {
                self.terms.sort(term)
            } else {
                self.terms.sort(term).widened()
            };
            let symbol = scratch.symbol(&name, "", 0, sort);
            unknowns.push((name, scratch.apply(symbol, &[])));
        }
        let formula = guess.to_formula(&mut scratch, &|name| {
            unknowns
                .iter()
                .find(|(known, _)| &**known == name)
                .map(|(_, term)| *term)
        });
        formula.is_some_and(|formula| scratch.as_bool(formula) != Some(true))
    }

    /// `a <= b + slack`, for each ascending slack.
    fn order(&mut self, guard: Option<&Hint>, a: &Hint, b: &Hint, slacks: &[i128]) {
        let guesses = slacks.iter().map(|&slack| at_most(a, b, slack));
        self.add(guesses.map(|guess| guard.map_or(guess.clone(), |guard| implies(guard, guess))));
    }

    fn both_orders(&mut self, guard: Option<&Hint>, a: &Hint, b: &Hint, slacks: &[i128]) {
        self.order(guard, a, b, slacks);
        self.order(guard, b, a, slacks);
    }

    fn bound(&mut self, x: &Hint, mut bounds: Vec<i128>) {
        bounds.sort_unstable();
        bounds.dedup();
        self.add(
            bounds
                .iter()
                .map(|&bound| x.clone().binary(Le, Hint::Int(bound))),
        );
        self.add(
            bounds
                .iter()
                .rev()
                .map(|&bound| x.clone().binary(Ge, Hint::Int(bound))),
        );
    }

    /// Ascending: how much one quantity may grow for each step of another.
    fn rates(&self) -> Vec<i128> {
        let mut rates: Vec<_> = self
            .constants
            .iter()
            .map(|constant| constant.abs())
            .filter(|&rate| rate < 1 << 56)
            .collect();
        rates.sort_unstable();
        let products: Vec<_> = rates
            .iter()
            .rev()
            .take(2)
            .filter_map(|rate| Some(rate * rates.last()?))
            .collect();
        rates.extend(
            products
                .into_iter()
                .chain([1, 2, 255, 1 << 16, 1 << 31, 1 << 48])
                .filter(|&rate| rate < 1 << 62),
        );
        rates.sort_unstable();
        rates.dedup();
        rates
    }

    fn places(&self, is_bool: bool, wanted: impl Fn(&Place) -> bool) -> Vec<Hint> {
        let places = self.visits[0].places.iter().enumerate();
        let places = places.filter(|&(index, place)| {
            self.terms.is_bool(place.head) == is_bool
                && self
                    .visits
                    .iter()
                    .any(|visit| visit.places.get(index).is_some_and(&wanted))
        });
        places
            .map(|(_, place)| Hint::Place(place.name.clone()))
            .take(MOST_VARIABLES)
            .collect()
    }

    /// What a variable was before the loop: a number or another name for it, where there is one.
    fn origin(&self, variable: &Hint) -> Hint {
        let Hint::Place(name) = variable else {
            return variable.clone();
        };
        let entries = |name: &Arc<str>| {
            self.visits
                .iter()
                .map(|visit| visit.term(name, Moment::Entry))
                .collect::<Vec<_>>()
        };
        let own = entries(name);
        let number = own[0]
            .filter(|_| own.iter().all(|entry| *entry == own[0]))
            .and_then(|entry| self.terms.as_int(entry));
        let is_fixed = |name: &Arc<str>| {
            self.visits
                .iter()
                .all(|visit| visit.term(name, Moment::Head) == visit.term(name, Moment::Entry))
        };
        let twin = self.visits[0]
            .places
            .iter()
            .find(|other| is_fixed(&other.name) && entries(&other.name) == own);
        number.map(Hint::Int).unwrap_or_else(|| {
            Hint::Place(twin.map_or_else(|| at_entry(name), |twin| twin.name.clone()))
        })
    }
}

fn at_most(a: &Hint, b: &Hint, slack: i128) -> Hint {
    match (a.clone(), b.clone()) {
        (a, Hint::Int(bound)) => a.binary(Le, Hint::Int(bound + slack)),
        (Hint::Int(bound), b) => b.binary(Ge, Hint::Int(bound - slack)),
        (a, b) if slack == -1 => a.binary(Lt, b),
        (a, b) => a.binary(Le, plus(b, Hint::Int(slack))),
    }
}

fn implies(guard: &Hint, fact: Hint) -> Hint {
    let unless = match guard {
        Hint::Not(inner) => (**inner).clone(),
        _ => guard.clone().negated(),
    };
    unless.binary(Or, fact)
}

fn plus(a: Hint, b: Hint) -> Hint {
    match b {
        Hint::Int(0) => a,
        Hint::Int(number) if number < 0 => a.binary(Sub, Hint::Int(-number)),
        b => a.binary(Add, b),
    }
}

fn minus(a: Hint, b: Hint) -> Hint {
    if let Hint::Int(number) = b {
        plus(a, Hint::Int(-number))
    } else {
        a.binary(Sub, b)
    }
}

fn times(rate: i128, a: &Hint) -> Hint {
    if rate == 1 {
        a.clone()
    } else {
        Hint::Int(rate).binary(Mul, a.clone())
    }
}

fn is_comparison(hint: &Hint) -> bool {
    matches!(hint, Hint::Binary(op, _) if !matches!(op, And | Or) && op.precedence() <= Gt.precedence())
}
