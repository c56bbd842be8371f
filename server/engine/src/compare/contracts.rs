//! What became of each function, law and record invariant of the base.

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_protocol::{Change, ChangeKind, Comparison, Error, Incomplete, Reason, Witness};
use semaprax_prover::compare as prover;

use super::laws::match_law;
use super::matching::{match_function, match_invariants, successor};
use super::{Side, decide, note_incomplete, proofs};
use crate::{Analysis, wording};

pub fn compare(
    base: &Side<'_>,
    candidate: &Side<'_>,
    comparison: &mut Comparison,
) -> Result<(), Error> {
    let (before, after) = (base.analysis, candidate.analysis);
    let mut pairs = match_invariants(before, after, &mut comparison.changes);
    for module in before.focus() {
        for &old in before.declared(module) {
            let comparable = match_function(before, after, old, &mut comparison.changes);
            match (comparable, successor(before, after, old)) {
                (Some(new), _) => pairs.push((old, new)),
                (None, Some(new)) => {
                    proofs::add_lost((base, old), (candidate, new), comparison);
                    proofs::add_lost_termination((base, old), (candidate, new), comparison);
                }
                (None, None) => {}
            }
        }
        for old in before.laws(module) {
            pairs.extend(match_law(base, candidate, old, comparison));
        }
    }

    let outcomes = decide::all(base, candidate, &pairs)?;
    for (&(old, new), outcome) in pairs.iter().zip(outcomes) {
        // Even where nothing changed, a precondition's proof rests on the callers.
        if outcome.is_none() && before.function(old).requires.is_empty() {
            continue;
        }
        let mut lost_conjuncts = Vec::new();
        if let Some(outcome) = outcome {
            for (side, id) in [(base, old), (candidate, new)] {
                let goals = side.proofs.goals_of(id);
                goals
                    .filter_map(|goal| goal.incomplete())
                    .for_each(|it| note_incomplete(comparison, it));
            }
            if outcome.transient {
                note_incomplete(comparison, solver_trouble(base));
            }
            if outcome.is_proved_equal
                && before.function(old).fingerprint != after.function(new).fingerprint
            {
                comparison
                    .proved_equal
                    .push(before.function(old).id.clone());
            }
            // A run that is shown not to end says it all.
            let hangs = outcome
                .changes
                .iter()
                .filter_map(|it| it.witness.as_ref())
                .any(|it| it.stop.is_some());
            let changes = outcome
                .changes
                .into_iter()
                .map(|change| to_wire((before, old), (after, new), change));
            let others: Vec<_>;
            (lost_conjuncts, others) =
                changes.partition(|change| change.change == ChangeKind::ProofLost);
            comparison.changes.extend(others);
            if !hangs && before.function(old).kind != FunctionKind::Law {
                proofs::add_lost_termination((base, old), (candidate, new), comparison);
            }
        }
        let reported = comparison.changes.len();
        if !matches!(before.function(old).kind, FunctionKind::Invariant(_)) {
            proofs::add_lost((base, old), (candidate, new), comparison);
        }
        if comparison.changes.len() == reported {
            comparison.changes.extend(lost_conjuncts);
        }
    }
    Ok(())
}

fn to_wire(
    (base, old): (&Analysis, FuncId),
    (candidate, id): (&Analysis, FuncId),
    change: prover::Change,
) -> Change {
    let function = base.function(old);
    let is_bare = !function.ensures.is_empty() && candidate.function(id).ensures.is_empty();
    let kind = match change.kind {
        prover::ChangeKind::PostconditionWeakened if is_bare => ChangeKind::ContractRemoved,
        prover::ChangeKind::PostconditionWeakened => ChangeKind::PostconditionWeakened,
        prover::ChangeKind::PostconditionStrengthened => ChangeKind::PostconditionStrengthened,
        prover::ChangeKind::PreconditionStrengthened => ChangeKind::PreconditionStrengthened,
        prover::ChangeKind::PreconditionWeakened => ChangeKind::PreconditionWeakened,
        prover::ChangeKind::FailureIntroduced => ChangeKind::FailureIntroduced,
        prover::ChangeKind::BehaviourChanged => ChangeKind::BehaviourChanged,
        prover::ChangeKind::RefutationHidden => ChangeKind::RefutationHidden,
        prover::ChangeKind::ProofLost => ChangeKind::ProofLost,
        prover::ChangeKind::BodyUndecided => ChangeKind::BodyUndecided,
        prover::ChangeKind::Undecided => ChangeKind::Undecided,
    };
    let mut shown = Change::new(
        &function.id,
        kind,
        change.detail,
        candidate.name_location(id),
    );
    shown.witness = change.witness.map(|found| {
        let mut witness = Witness::default();
        witness.call = match candidate.function(id).kind {
            FunctionKind::Invariant(record) => {
                let record = candidate.program().adt(record);
                let fields = record.cases[0].fields.iter().zip(&found.args);
                let fields: Vec<_> = fields
                    .map(|(field, value)| format!("{}: {value}", field.name))
                    .collect();
                format!("{} {{ {} }}", record.name, fields.join(", "))
            }
            _ => candidate.call(id, &found.args),
        };
        witness.args = found.args;
        (witness.result, witness.candidate_result) = (found.result, found.candidate_result);
        witness.failure = found.failure.map(wording::failure);
        witness
    });
    shown
}

fn solver_trouble(side: &Side<'_>) -> Incomplete {
    match side.proofs.engine.0.pool.identity() {
        Err(missing) => Incomplete {
            reason: Reason::SolverNotProvisioned,
            message: missing.to_string(),
        },
        Ok(_) => Incomplete {
            reason: Reason::Timeout,
            message:
                "the solver ran out of time or failed; run again, or raise SEMAPRAX_TIMEOUT_MS"
                    .to_owned(),
        },
    }
}
