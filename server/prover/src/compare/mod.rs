//! Whether a new version of a function still promises, and does, what the old one did.

mod formula;
mod meaning;
mod question;
mod shape;

use semaprax_lang::hir::FuncId;
use semaprax_lang::interp::Cause;
use semaprax_lang::value::Value;

pub use shape::same_signature;

use self::meaning::Meanings;
use self::question::{Pair, Question, Side};
use crate::inputs::{self, Domain, ModelReader, Sampler, shrink, small_formula};
use crate::oracle::{Budget, Expect, Oracle, Reply};
use crate::plan::Plan;
use crate::replay::steps;
use crate::solver::SolverError;
use crate::{Cancelled, Prover};

const SAMPLES: usize = 160;
const LONG_RUNS: usize = 6;
const MOST_ENUMERATED: u64 = 1 << 16;
const PASSES: [u32; 3] = [3, 21, 66];

pub struct Compared {
    pub changes: Vec<Change>,
    /// The wall clock or the solver's health shaped the answer.
    pub transient: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    pub detail: String,
    pub witness: Option<Witness>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    PostconditionWeakened,
    PostconditionStrengthened,
    PreconditionStrengthened,
    PreconditionWeakened,
    FailureIntroduced,
    BehaviourChanged,
    Undecided,
}

/// Replayed by the interpreter on both versions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Witness {
    pub args: Vec<String>,
    /// A result that only one of the contracts allows, or what the base returned.
    pub result: Option<String>,
    pub candidate_result: Option<String>,
    pub failure: Option<Cause>,
}

enum Finding {
    Witnessed(Witness),
    RuledOut,
    Open,
}

/// Both provers need the reports of the function's callees.
pub fn compare(
    base: (&Prover<'_>, FuncId),
    candidate: (&Prover<'_>, FuncId),
) -> Result<Compared, Cancelled> {
    let mut compared = Compared {
        changes: Vec::new(),
        transient: false,
    };
    if base.0.graph.unit(base.1).key == candidate.0.graph.unit(candidate.1).key {
        return Ok(compared);
    }
    let (old, new) = (
        Meanings::of(base.0, base.1),
        Meanings::of(candidate.0, candidate.1),
    );
    if old.functions[&base.1] == new.functions[&candidate.1] {
        return Ok(compared);
    }
    // Wrapped anew, the two provers can share one lifetime.
    let (old_reports, new_reports) = (|id| (base.0.reports)(id), |id| (candidate.0.reports)(id));
    let pair = Pair::new(
        Side::new(base, &old_reports, &old),
        Side::new(candidate, &new_reports, &new),
    );
    // Each question, with the one that is asked if the first finds nothing.
    let questions = [
        [
            (Question::Refuses, !new.requires.is_subset(&old.requires)),
            (Question::Admits, !old.requires.is_subset(&new.requires)),
        ],
        [
            (Question::Allows, !old.ensures.is_subset(&new.ensures)),
            (Question::Forbids, !new.ensures.is_subset(&old.ensures)),
        ],
        [(Question::Fails, true), (Question::Differs, true)],
    ];
    for alternatives in questions {
        for (question, _) in alternatives
            .into_iter()
            .filter(|(_, is_possible)| *is_possible)
        {
            let mut oracle = Oracle::new(base.0.solver, base.0.options.rlimit, Budget::EXTRA);
            let finding = pair
                .as_ref()
                .map_or(Finding::Open, |pair| search(pair, question, &mut oracle));
            if oracle.trouble == Some(SolverError::Cancelled) || base.0.solver.is_cancelled() {
                return Err(Cancelled);
            }
            compared.transient |= oracle.is_transient();
            let (kind, detail, witness) = match finding {
                Finding::Witnessed(witness) => (
                    question.change(),
                    question.detail().to_owned(),
                    Some(witness),
                ),
                Finding::Open if matches!(question, Question::Refuses | Question::Allows) => {
                    let why = pair
                        .as_ref()
                        .err()
                        .map(ToString::to_string)
                        .or(oracle.trouble.map(|trouble| trouble.to_string()));
                    let why = why
                        .unwrap_or_else(|| "the solver found neither a proof nor a witness".into());
                    (
                        ChangeKind::Undecided,
                        format!(
                            "the contract changed, and it is not known whether {}: {why}",
                            question.detail()
                        ),
                        None,
                    )
                }
                _ => continue,
            };
            compared.changes.push(Change {
                kind,
                detail,
                witness,
            });
            if question != Question::Fails {
                break;
            }
        }
    }
    Ok(compared)
}

fn search(pair: &Pair<'_>, question: Question, oracle: &mut Oracle<'_>) -> Finding {
    let (program, id) = (pair.base.prover.program, pair.base.id);
    let found = |values: Vec<Value>, steps: u64| {
        pair.replay(question, &values, steps).ok().flatten()?;
        let mut runs = if steps > steps::MODEL { 16 } else { 400 };
        let values = shrink(program, &pair.types(question), values, |values| {
            runs -= 1;
            runs > 0 && matches!(pair.replay(question, values, steps), Ok(Some(_)))
        });
        pair.replay(question, &values, steps).ok().flatten()
    };
    let mut sampler = Sampler::new(program, id);
    let draws = if pair.types(question).is_empty() {
        1
    } else {
        SAMPLES
    };
    let mut samples: Vec<_> = (0..draws)
        .filter_map(|_| sampler.draw_with(&pair.types(question)))
        .collect();
    samples.sort_by_key(|values| inputs::magnitude(values));
    if let Some(witness) = samples
        .iter()
        .find_map(|values| found(values.clone(), steps::SAMPLE))
    {
        return Finding::Witnessed(witness);
    }

    let is_straight = [&pair.base, &pair.candidate]
        .iter()
        .all(|side| side.prover.graph.unit(side.id).straight);
    let unrolled = PASSES
        .into_iter()
        .filter(|_| !is_straight)
        .map(|passes| (Plan::by_body().unrolled(passes), false));
    let plans = [(Plan::by_contract(), true), (Plan::by_body(), false)]
        .into_iter()
        .chain(unrolled);
    for (plan, shares_callees) in plans {
        let Ok(mut posed) = formula::pose(pair, question, &plan, shares_callees) else {
            continue;
        };
        let small = small_formula(program, &mut posed.store.terms, &posed.unknowns);
        let small = posed.store.terms.and(small, posed.shown);
        for (formula, is_complete) in [(posed.possible, true), (small, false), (posed.shown, false)]
        {
            let reader = ModelReader::new(program, &posed.store, &posed.unknowns, formula);
            match oracle.ask(
                &posed.store.terms,
                formula,
                &reader.wanted(),
                if is_complete {
                    Expect::Never
                } else {
                    Expect::Model
                },
            ) {
                Reply::Never if is_complete => return Finding::RuledOut,
                Reply::Model(model) => {
                    if let Some(witness) = reader
                        .read(&model)
                        .and_then(|values| found(values, steps::MODEL))
                    {
                        return Finding::Witnessed(witness);
                    }
                }
                Reply::Unknown => break,
                Reply::Never => {}
            }
        }
    }

    samples.retain(|values| {
        inputs::magnitude(values) < 1 << 24 && pair.replay(question, values, steps::SAMPLE).is_err()
    });
    if let Some(witness) = samples
        .into_iter()
        .rev()
        .take(LONG_RUNS)
        .find_map(|values| found(values, steps::LONG))
    {
        return Finding::Witnessed(witness);
    }
    if !matches!(
        question,
        Question::Refuses | Question::Fails | Question::Differs
    ) || !program.function(id).effects.is_empty()
    {
        return Finding::Open;
    }
    let domain = Domain::of(program, id);
    let Some(all) = domain.inputs(MOST_ENUMERATED) else {
        return Finding::Open;
    };
    for input in all {
        match pair.replay(question, &input, steps::SAMPLE) {
            Ok(None) if !pair.base.prover.solver.is_cancelled() => {}
            Ok(Some(witness)) => return Finding::Witnessed(witness),
            _ => return Finding::Open,
        }
    }
    Finding::RuledOut
}
