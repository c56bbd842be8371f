//! A question about two versions as one formula over the same unknowns.

use std::collections::BTreeSet;

use semaprax_lang::hir::Ty;

use super::question::{Pair, Question, Side};
use crate::encode::{Encoder, Encoding, Store, Sym, Untranslatable};
use crate::plan::Plan;
use crate::term::{Term, Terms};

pub struct Posed {
    pub store: Store,
    pub unknowns: Vec<(Ty, Sym)>,
    /// Holds of every witness.
    pub possible: Term,
    /// The same, without the runs that go on past an unrolling.
    pub shown: Term,
}

struct Poser<'a, 'p> {
    pair: &'a Pair<'p>,
    plan: &'a Plan,
    shares_callees: bool,
    store: Store,
    /// The arguments, for the base and then for the candidate.
    args: [Vec<Sym>; 2],
}

const BASE: usize = 0;
const CANDIDATE: usize = 1;

/// With `shares_callees`, a large callee that is the same in both versions is one unknown function.
pub fn pose(
    pair: &Pair<'_>,
    question: Question,
    plan: &Plan,
    shares_callees: bool,
) -> Result<Posed, Untranslatable> {
    let mut store = Store::default();
    let unknowns = pair
        .types(question)
        .into_iter()
        .map(|ty| Ok((ty, store.fresh(pair.base.prover.program, ty, "input")?)));
    let unknowns = unknowns.collect::<Result<Vec<_>, Untranslatable>>()?;
    let shapes = pair.params.iter().chain([&pair.result; 2]);
    let mut old: Vec<_> = unknowns
        .iter()
        .map(|(_, unknown)| unknown.clone())
        .collect();
    let mut new: Vec<_> = shapes
        .zip(&old)
        .map(|(shape, unknown)| shape.sym(&mut store.terms, unknown))
        .collect();
    let results = [
        old.split_off(pair.params.len()),
        new.split_off(pair.params.len()),
    ];
    let mut poser = Poser {
        pair,
        plan,
        shares_callees,
        store,
        args: [old, new],
    };
    let factors = poser.factors(question, &results)?;
    let terms = &mut poser.store.terms;
    let possible: Vec<_> = factors
        .iter()
        .map(|&(formula, debt)| terms.or(formula, debt))
        .collect();
    let (possible, shown) = (
        terms.all_of(possible),
        terms.all_of(factors.into_iter().map(|(formula, _)| formula)),
    );
    Ok(Posed {
        store: poser.store,
        unknowns,
        possible,
        shown,
    })
}

impl<'a, 'p> Poser<'a, 'p> {
    /// A witness makes each factor true, or else the debt beside it.
    fn factors(
        &mut self,
        question: Question,
        results: &[Vec<Sym>; 2],
    ) -> Result<Vec<(Term, Term)>, Untranslatable> {
        let factor = |terms: &mut Terms, run: &Encoding, formula: Term| {
            (formula, run.effects.any_debt(terms))
        };
        Ok(match question {
            Question::Admits => {
                let (old, new) = (self.contract(BASE)?, self.contract(CANDIDATE)?);
                let terms = &mut self.store.terms;
                vec![
                    factor(terms, &old, old.rejected),
                    factor(terms, &new, new.entered),
                ]
            }
            Question::Allows | Question::Forbids => {
                let (strict, lax) = if question == Question::Allows {
                    (BASE, CANDIDATE)
                } else {
                    (CANDIDATE, BASE)
                };
                let allowing = self.run(lax, Some(&results[lax][0]))?;
                let (judging, other) = (
                    self.run(strict, Some(&results[strict][0]))?,
                    self.run(strict, Some(&results[strict][1]))?,
                );
                let terms = &mut self.store.terms;
                let (allowed, other_allowed, other_debt) = (
                    allowing.succeeds(terms),
                    other.succeeds(terms),
                    other.effects.any_debt(terms),
                );
                let (fails, has_alternative) = (
                    judging.effects.any_hazard(terms),
                    terms.or(other_allowed, other_debt),
                );
                let ways = judging
                    .clauses
                    .iter()
                    .map(|clause| clause.violated)
                    .chain([judging.invalid_result, terms.and(fails, has_alternative)]);
                let forbidden = terms.any_of(ways);
                vec![
                    factor(terms, &allowing, allowed),
                    factor(terms, &judging, forbidden),
                ]
            }
            Question::Refuses | Question::Fails | Question::Differs => {
                let old = self.run(BASE, None)?;
                let new = if question == Question::Refuses {
                    self.contract(CANDIDATE)?
                } else {
                    self.run(CANDIDATE, None)?
                };
                let old_result = self.pair.result.sym(&mut self.store.terms, &old.result);
                let differs = differ(&mut self.store, &old_result, &new.result);
                let terms = &mut self.store.terms;
                let (returned, both) = (old.succeeds(terms), [new.succeeds(terms), differs]);
                let shown = match question {
                    Question::Refuses => new.rejected,
                    Question::Fails => new.any_failure(terms),
                    _ => terms.all_of(both),
                };
                let (old, mut new) = (factor(terms, &old, returned), factor(terms, &new, shown));
                if question == Question::Differs {
                    new.1 = terms.or(new.1, old.1);
                }
                vec![old, new]
            }
        })
    }

    /// The clauses, without the body.
    fn contract(&mut self, side: usize) -> Result<Encoding, Untranslatable> {
        let version = self.side(side);
        let result = self.store.fresh(
            version.prover.program,
            version.function().return_ty,
            "result",
        )?;
        self.run(side, Some(&result))
    }

    fn run(&mut self, side: usize, result: Option<&Sym>) -> Result<Encoding, Untranslatable> {
        let (
            &Side {
                prover,
                id,
                meanings,
            },
            other,
        ) = (self.side(side), self.side(1 - side).meanings);
        let lemmas = |callee| prover.lemma(callee);
        let in_other: BTreeSet<_> = other
            .functions
            .values()
            .filter(|_| self.shares_callees)
            .collect();
        let shared_name = |callee| {
            meanings
                .functions
                .get(&callee)
                .filter(|meaning| in_other.contains(meaning))
                .cloned()
        };
        let mut encoder = Encoder::new(
            prover.program,
            prover.graph,
            self.plan,
            &lemmas,
            &mut self.store,
        );
        encoder.opaque_name = &shared_name;
        encoder.run(id, self.args[side].clone(), None, result.cloned())
    }

    fn side(&self, side: usize) -> &'a Side<'p> {
        [&self.pair.base, &self.pair.candidate][side]
    }
}

/// Can hold whenever the values are not the same.
fn differ(store: &mut Store, a: &Sym, b: &Sym) -> Term {
    let mut ways = Vec::new();
    let unequal = |terms: &mut Terms, a, b| {
        let same = terms.eq(a, b);
        terms.not(same)
    };
    match (a, b) {
        (Sym::Scalar(a), Sym::Scalar(b)) => ways.push(unequal(&mut store.terms, *a, *b)),
        (Sym::Seq(a), Sym::Seq(b)) => {
            let origin = store.new_origin("index");
            let index = store.unknown_int(&origin, 0, i64::MAX.into());
            let (x, y) = (store.read(a.content, index), store.read(b.content, index));
            let (inside, items) = (
                store.terms.lt(index, a.len),
                unequal(&mut store.terms, x, y),
            );
            ways.extend([
                unequal(&mut store.terms, a.len, b.len),
                store.terms.and(inside, items),
            ]);
        }
        (Sym::Adt(a), Sym::Adt(b)) => {
            ways.push(unequal(&mut store.terms, a.tag, b.tag));
            for (case, (x, y)) in a.cases.iter().zip(&b.cases).enumerate() {
                let active = store.terms.is(a.tag, case as i128);
                for (x, y) in x.iter().flatten().zip(y.iter().flatten()) {
                    let fields = differ(store, x, y);
                    ways.push(store.terms.and(active, fields));
                }
            }
        }
        _ => {}
    }
    store.terms.any_of(ways)
}
