//! What became of each function and law of the base.

use std::sync::OnceLock;

use semaprax_lang::hir::{FuncId, Law, LawClaim};
use semaprax_protocol::{Change, ChangeKind, Comparison, Error, Incomplete, Reason, Witness};
use semaprax_prover::same_signature;
use semaprax_prover::{self as prover, Compared};

use super::matching::{match_function, successor};
use super::{Side, note_incomplete, proofs, reshaped};
use crate::goals::Claim;
use crate::{Analysis, schedule, wording};

pub fn compare(
    base: &Side<'_>,
    candidate: &Side<'_>,
    comparison: &mut Comparison,
) -> Result<(), Error> {
    let mut pairs = Vec::new();
    for module in base.analysis.focus() {
        for &old in base.analysis.declared(module) {
            let (before, after) = (base.analysis, candidate.analysis);
            let comparable = match reshaped::survives(base, candidate, old) {
                true => None,
                false => match_function(before, after, old, &mut comparison.changes),
            };
            match (comparable, successor(before, after, old)) {
                (Some(new), _) => pairs.push((old, new)),
                (None, Some(new)) => proofs::add_lost((base, old), (candidate, new), comparison),
                (None, None) => {}
            }
        }
        for old in base.analysis.laws(module) {
            pairs.extend(match_law(base, candidate, old, comparison));
        }
    }
    let key =
        |side: &Side<'_>, id| side.analysis.graph().units()[side.analysis.graph().unit_of(id)].key;
    let (changed, unchanged): (Vec<_>, Vec<_>) = pairs
        .into_iter()
        .partition(|&(old, new)| key(base, old) != key(candidate, new));

    let outcomes: Vec<OnceLock<Compared>> = changed.iter().map(|_| OnceLock::new()).collect();
    let work = |job: usize| {
        let (old, new) = changed[job];
        let outcome = base.proofs.with_prover(|before| {
            candidate
                .proofs
                .with_prover(|after| prover::compare((before, old), (after, new)))
        });
        let outcome = outcome.map_err(|_| Error::cancelled())?;
        outcomes[job].get_or_init(|| outcome);
        Ok(())
    };
    schedule::run(
        &vec![Vec::new(); changed.len()],
        base.proofs.engine.threads(),
        work,
        None,
    )?;
    base.proofs.context.ensure_live()?;

    for (&(old, new), outcome) in changed
        .iter()
        .zip(outcomes.into_iter().filter_map(OnceLock::into_inner))
    {
        let goals = base.proofs.goals_of(old).map(|goal| goal.incomplete());
        let goals = goals.chain(candidate.proofs.goals_of(new).map(|goal| goal.incomplete()));
        goals
            .flatten()
            .for_each(|incomplete| note_incomplete(comparison, incomplete));
        if outcome.transient {
            note_incomplete(comparison, solver_trouble(base));
        }

        comparison.changes.extend(
            outcome
                .changes
                .into_iter()
                .map(|change| to_wire((base.analysis, old), (candidate.analysis, new), change)),
        );
        proofs::add_lost((base, old), (candidate, new), comparison);
    }
    // A precondition's proof rests on the callers.
    for (old, new) in unchanged
        .into_iter()
        .filter(|&(old, _)| !base.analysis.function(old).requires.is_empty())
    {
        proofs::add_lost((base, old), (candidate, new), comparison);
    }
    Ok(())
}

/// Gives the functions that stand for the two versions of a relational law.
fn match_law(
    base: &Side<'_>,
    candidate: &Side<'_>,
    old: &Law,
    comparison: &mut Comparison,
) -> Option<(FuncId, FuncId)> {
    let (before, after) = (base.analysis, candidate.analysis);
    let mut report = |kind, detail: &str, location| {
        comparison
            .changes
            .push(Change::new(&old.id, kind, detail, location))
    };
    let Some(new) = after.law(&old.id) else {
        report(
            ChangeKind::ContractRemoved,
            "the law is gone",
            before.location(old.module, old.span),
        );
        return None;
    };
    let location = after.location(new.module, new.span);
    let class = |law: &Law| semaprax_evidence::Class::from_token(&law.evidence);
    if class(new)
        .zip(class(old))
        .is_some_and(|(new, old)| !new.dominates(old))
    {
        let detail = format!(
            "the law asked for {}, and now asks for {}",
            old.evidence, new.evidence
        );
        report(ChangeKind::PolicyLowered, &detail, location.clone());
    }
    let (was, is) = (Claim::of_law(old).0, Claim::of_law(new).0);
    let clause = |analysis: &Analysis, id: FuncId, index: usize, is_ensures: bool| {
        let function = analysis.function(id);
        let clauses = if is_ensures {
            &function.ensures
        } else {
            &function.requires
        };
        clauses
            .get(index)
            .map(|clause| analysis.token_text(function.module, clause.span))
    };
    match (old.claim, new.claim) {
        (LawClaim::Relational(_), LawClaim::Relational(_)) => {
            if same_signature(
                (before.program(), before.function(was)),
                (after.program(), after.function(is)),
            ) {
                return Some((was, is));
            }
            report(
                ChangeKind::ContractRemoved,
                "the law has other binders",
                location,
            );
        }
        // What became of the clause is reported under its function.
        (LawClaim::Ensures(_, from), LawClaim::Ensures(_, to))
        | (LawClaim::Requires(_, from), LawClaim::Requires(_, to))
            if successor(before, after, was) == Some(is) =>
        {
            let is_ensures = matches!(old.claim, LawClaim::Ensures(..));
            let repeated = clause(before, was, from, is_ensures);
            let mut kept = (0..).map_while(|index| clause(after, is, index, is_ensures));
            if clause(after, is, to, is_ensures) != repeated
                && kept.any(|kept| Some(kept) == repeated)
            {
                report(
                    ChangeKind::ContractRemoved,
                    "the law now repeats another clause",
                    location,
                );
            }
        }
        _ => report(
            ChangeKind::ContractRemoved,
            "the law is now about something else",
            location,
        ),
    }
    None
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
        witness.call = candidate.call(id, &found.args);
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
