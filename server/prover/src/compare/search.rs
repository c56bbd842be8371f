//! Looks for a witness by running both versions.

use std::collections::BTreeSet;

use semaprax_lang::interp::{Observation, Stop};
use semaprax_lang::value::{Value, is_valid};
use semaprax_vcgen::ir::Ir;
use semaprax_vcgen::product::Side;
use semaprax_vcgen::{Run, RunOptions, enumerate};

use super::Witness;
use super::prove::Finding;
use super::question::{Pair, Question};
use crate::budget::steps;
use crate::inputs::{self, Sampler, shrink_values};
use crate::{Prover, budget};

const SAMPLES: usize = 160;
const MORE_SAMPLES: usize = 2_000;
const LONG_RUNS: usize = 6;
/// Enough for a recursion to reach the limit on frames, which no proof about two versions looks at.
const DEEP: u64 = 20_000;

/// `first` are inputs that are known to be worth a longer run.
pub fn sample(pair: &Pair<'_>, question: Question, first: &[Vec<Value>]) -> Option<Witness> {
    let recurses = [pair.old, pair.new]
        .iter()
        .any(|&id| pair.versions.graph.unit(id).traits.frames.is_none());
    let steps = if recurses { DEEP } else { steps::SAMPLE };
    let sampled = samples(pair, question)
        .into_iter()
        .find_map(|values| confirmed(pair, question, values, steps));
    sampled.or_else(|| {
        first
            .iter()
            .find_map(|values| confirmed(pair, question, values.clone(), steps::LONG / 4))
    })
}

/// Every input if there are few, and else many small ones and the samples that took too long.
pub fn at_length(pair: &Pair<'_>, questions: &[Question], prover: &Prover<'_>) -> Option<Finding> {
    on_every_input(pair, questions, prover)
        .or_else(|| {
            let mut small = drawn(pair, questions[0], MORE_SAMPLES)
                .into_iter()
                .filter(|values| inputs::is_small(values));
            small.find_map(|values| {
                questions.iter().find_map(|&it| {
                    Some(Finding::Witnessed(
                        it,
                        confirmed(pair, it, values.clone(), steps::SAMPLE)?,
                    ))
                })
            })
        })
        .or_else(|| {
            let mut slow = samples(pair, questions[0]);
            slow.retain(|values| {
                inputs::magnitude(values) < 1 << 20
                    && pair.replay(questions[0], values, steps::SAMPLE).is_err()
            });
            slow.into_iter().rev().take(LONG_RUNS).find_map(|values| {
                let mut each = questions.iter();
                each.find_map(|&it| {
                    Some(Finding::Witnessed(
                        it,
                        confirmed(pair, it, values.clone(), steps::LONG / 4)?,
                    ))
                })
            })
        })
}

/// The questions are about inputs that the base admits.
fn on_every_input(pair: &Pair<'_>, questions: &[Question], prover: &Prover<'_>) -> Option<Finding> {
    if !pair.signature.is_same() || !pair.versions.graph.unit(pair.new).traits.is_pure {
        return None;
    }
    let (mut found, mut left) = (None, steps::ENUMERATION / 2);
    let mut agrees = |old: &Run| {
        if !old.is_admitted() {
            return true;
        }
        let options = RunOptions {
            steps: left,
            ..RunOptions::default()
        };
        let new = Run::new(pair.program(), pair.new, old.input().clone(), options);
        left = left.saturating_sub(new.steps());
        let steps = 2 * old.steps().max(new.steps()) + steps::SAMPLE;
        is_alike(old, &new)
            || questions.iter().all(|&question| {
                match pair.replay(question, &old.input().args, steps) {
                    Ok(witness) => {
                        found = witness.map(|it| Finding::Witnessed(question, it));
                        found.is_none()
                    }
                    Err(_) => false,
                }
            })
    };
    let ir = Ir::new(pair.program(), &pair.versions.graph);
    let limits = (budget::inputs::ENUMERATED, steps::ENUMERATION / 2);
    let whole = enumerate(&ir, pair.old, BTreeSet::new(), limits, &mut |run| {
        agrees(run) && !prover.solver.is_cancelled()
    });
    found.or(whole.map(|_| Finding::RuledOut))
}

fn is_alike(old: &Run, new: &Run) -> bool {
    match (old.observation(), new.observation()) {
        (
            Some(Observation::Returned { value: was, .. }),
            Some(Observation::Returned { value, ensures }),
        ) => {
            // As text, 0.0 differs from -0.0.
            format!("{was:?}") == format!("{value:?}") && ensures.iter().all(|it| *it == Ok(true))
        }
        (
            Some(Observation::Stopped(Stop::Failure(_))),
            Some(Observation::Stopped(Stop::Failure(_))),
        ) => true,
        _ => false,
    }
}

/// The arguments of one version as the values of witnesses.
pub fn as_witnesses(pair: &Pair<'_>, side: Side, inputs: &[Vec<Value>]) -> Vec<Vec<Value>> {
    let each = inputs.iter().cloned().filter_map(|args| match side {
        _ if pair.signature.is_same() => Some(args),
        Side::Base => lifted(pair, args),
        Side::Candidate => {
            let filler = samples(pair, Question::Fails).into_iter().next()?;
            Some([&args[..], &filler[args.len()..]].concat())
        }
    });
    each.collect()
}

/// The base's arguments as a witness, with any values in the new fields that the candidate admits.
pub fn lifted(pair: &Pair<'_>, old: Vec<Value>) -> Option<Vec<Value>> {
    if pair.signature.is_same() {
        return Some(old);
    }
    let (inverse, params) = (
        pair.signature.params.inverse(),
        pair.functions()[1].params(),
    );
    let mut each = samples(pair, Question::Fails)
        .into_iter()
        .filter_map(|filler| inverse.project(&old, &filler));
    let is_whole = |new: &Vec<Value>| {
        params
            .iter()
            .zip(new)
            .all(|(param, value)| is_valid(pair.program(), param.ty, value))
    };
    Some([each.find(is_whole)?, old.clone()].concat())
}

/// The witness that these values give, made as small as it can be.
pub fn confirmed(
    pair: &Pair<'_>,
    question: Question,
    values: Vec<Value>,
    steps: u64,
) -> Option<Witness> {
    pair.replay(question, &values, steps).ok()??;
    let mut runs = if steps > steps::MODEL { 16 } else { 400 };
    let values = shrink_values(pair.program(), &pair.types(question), values, |values| {
        runs -= 1;
        runs > 0 && matches!(pair.replay(question, values, steps), Ok(Some(_)))
    });
    pair.replay(question, &values, steps).ok()?
}

pub fn samples(pair: &Pair<'_>, question: Question) -> Vec<Vec<Value>> {
    drawn(pair, question, SAMPLES)
}

/// Half are drawn from the ranges and constants of each version. The smallest come first.
fn drawn(pair: &Pair<'_>, question: Question, count: usize) -> Vec<Vec<Value>> {
    let types = pair.types(question);
    let draws = if types.is_empty() { 1 } else { count / 2 };
    let (ir, mut samples) = (Ir::new(pair.program(), &pair.versions.graph), Vec::new());
    for id in [pair.old, pair.new] {
        let mut sampler = Sampler::new(&ir, id);
        samples.extend((0..draws).filter_map(|_| sampler.draw_with(&types)));
    }
    samples.sort_by_key(|values| inputs::magnitude(values));
    samples.dedup();
    samples
}
