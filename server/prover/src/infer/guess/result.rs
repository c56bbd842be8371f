//! Guesses at what holds of a result, for induction and for callers.

use semaprax_lang::hir::BinaryOp::{Ge, Le, Or};

use super::{Guesser, plus, times};
use crate::encode::{Moment, Place, RESULT};
use crate::hint::Hint;

impl Guesser<'_, '_> {
    pub fn about_result(&mut self) {
        let is_result =
            |place: &Place| place.name.split(['(', '.', ')']).any(|word| word == RESULT);
        let (results, params) = (
            self.places(false, is_result),
            self.places(false, |place| !is_result(place)),
        );
        let recursive = self.subject.prover.graph.unit(self.subject.id).recursive;
        if recursive {
            self.add([Hint::Bool(false)]);
        }
        for result in &results {
            let seen = || {
                self.states
                    .iter()
                    .filter_map(|state| result.evaluate(&|place| state.get(place).copied()))
            };
            let derived = self.visits[0]
                .term(&result.to_string(), Moment::Head)
                .and_then(|term| self.terms.range(term).bounds());
            let mut bounds: Vec<_> = seen()
                .min()
                .into_iter()
                .chain(seen().max())
                .chain([-1, 0])
                .collect();
            bounds.extend(
                derived
                    .into_iter()
                    .flat_map(<[i128; 2]>::from)
                    .filter(|bound| bound.abs() < i64::MAX.into()),
            );
            if recursive {
                bounds.extend(&self.constants);
            }
            self.bound(result, bounds);
            for param in &params {
                self.both_orders(None, result, param, &[0]);
                if recursive {
                    let (rates, steps) = (self.rates(), plus(param.clone(), Hint::Int(1)));
                    for (op, sign) in [(Le, 1), (Ge, -1)] {
                        let within = |bound| result.clone().binary(op, bound);
                        self.add(rates.iter().map(|&rate| {
                            within(Hint::Int(0)).binary(Or, within(times(sign * rate, &steps)))
                        }));
                    }
                }
            }
        }
    }
}
