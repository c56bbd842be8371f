//! The goals that were proved of a function, and no longer are.

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::syntax::tokens;
use semaprax_protocol::{Change, ChangeKind, Comparison, Reason, Witness};
use semaprax_prover::{Verdict, Violation};

use super::{Side, note_incomplete};
use crate::goals::{Claim, Goal};
use crate::{Analysis, wording};

pub fn add_lost(
    (base, old): (&Side<'_>, FuncId),
    (candidate, new): (&Side<'_>, FuncId),
    comparison: &mut Comparison,
) {
    let is_law = base.analysis.function(old).kind == FunctionKind::Law;
    let kinds: [fn(Claim) -> bool; 3] = [
        |claim| matches!(claim, Claim::Ensures(_)),
        |claim| matches!(claim, Claim::Requires(_)),
        |claim| claim == Claim::Safety,
    ];
    let mut said = Vec::new();
    for of_kind in kinds.into_iter().take(if is_law { 1 } else { kinds.len() }) {
        let (before, after) = (
            written_goals(base, old, of_kind),
            written_goals(candidate, new, of_kind),
        );
        for goal in lost(&before, &after) {
            if let Some(incomplete) = goal.incomplete() {
                note_incomplete(comparison, incomplete);
            }
            let change = describe(&base.analysis.function(old).id, candidate.analysis, goal);
            // One failure, or one doubt, undoes every goal of the function at once.
            let cause = (
                change
                    .witness
                    .as_ref()
                    .and_then(|witness| witness.failure.clone()),
                goal.reason(),
            );
            if cause == (None, None) || !said.contains(&cause) {
                said.push(cause);
                comparison.changes.push(change);
            }
        }
    }
}

/// A function with no loop or recursion has no such goal, and ends all the same.
pub fn add_lost_termination(
    (base, old): (&Side<'_>, FuncId),
    (candidate, new): (&Side<'_>, FuncId),
    comparison: &mut Comparison,
) {
    let always_ended = base.analysis.graph().unit(old).traits.always_ends();
    let ended = base
        .proofs
        .goal(old, Claim::Termination)
        .map_or(always_ended, |goal| goal.verdict.is_proved());
    let goal = candidate.proofs.goal(new, Claim::Termination);
    if let Some(goal) = goal.filter(|goal| ended && !goal.verdict.is_proved()) {
        goal.incomplete()
            .into_iter()
            .for_each(|it| note_incomplete(comparison, it));
        comparison.changes.push(describe(
            &base.analysis.function(old).id,
            candidate.analysis,
            &goal,
        ));
    }
}

fn written_goals<'s>(
    side: &'s Side<'_>,
    function: FuncId,
    of_kind: fn(Claim) -> bool,
) -> Vec<(String, Goal<'s>)> {
    let goals = side
        .proofs
        .goals_of(function)
        .filter(|goal| of_kind(goal.claim));
    goals
        .map(|goal| {
            (
                tokens(side.analysis.text(goal.module, goal.span)).join(" "),
                goal,
            )
        })
        .collect()
}

/// Clauses are matched by their text. The prover follows the conjuncts of an `ensures` that was
/// rewritten. Other goals have lost a proof if they took in one that was proved, or if one was proved
/// and more of them are unproved than were.
fn lost<'g, 's>(
    before: &[(String, Goal<'_>)],
    after: &'g [(String, Goal<'s>)],
) -> Vec<&'g Goal<'s>> {
    let is_unproved =
        |goal: &Goal<'_>| !goal.verdict.is_proved() && goal.reason() != Some(Reason::OpenWorld);
    let (mut lost, mut rewritten) = (Vec::new(), Vec::new());
    for (text, goal) in after.iter().filter(|(_, goal)| is_unproved(goal)) {
        match before.iter().find(|(old, _)| old == text) {
            Some((_, old)) => lost.extend(old.verdict.is_proved().then_some(goal)),
            None if matches!(goal.claim, Claim::Ensures(_)) => {}
            None => rewritten.push(goal),
        }
    }
    let gone = before
        .iter()
        .filter(|(old, _)| after.iter().all(|(text, _)| text != old));
    let (was_proved, was_not): (Vec<_>, Vec<_>) =
        gone.partition(|(_, goal)| goal.verdict.is_proved());
    let keeps_none = after.iter().all(|(_, goal)| is_unproved(goal));
    let is_merged = was_proved.iter().any(|(old, _)| {
        let condition = old.trim_start_matches("requires");
        let mut open = after.iter().filter(|(_, goal)| is_unproved(goal));
        open.any(|(text, _)| format!("{text} ").contains(&format!("{condition} ")))
    });
    if !was_proved.is_empty() && (rewritten.len() > was_not.len() || keeps_none || is_merged) {
        lost.extend(rewritten);
    }
    lost
}

fn describe(declaration_id: &str, candidate: &Analysis, goal: &Goal<'_>) -> Change {
    let was = match goal.claim {
        Claim::Safety => "it was proved never to fail".to_owned(),
        Claim::Termination => "it was known to end".to_owned(),
        Claim::Ensures(_) => format!("`{}` was proved", candidate.quote(goal.module, goal.span)),
        Claim::Requires(_) => format!(
            "`{}` was proved at every call",
            candidate.quote(goal.module, goal.span)
        ),
    };
    let mut change = Change::new(
        declaration_id,
        ChangeKind::ProofLost,
        "",
        candidate.location(goal.module, goal.span),
    );
    let Verdict::Refuted(found) = &*goal.verdict else {
        let why = goal
            .open_reason()
            .map(|(reason, detail)| format!(" ({reason}): {detail}"));
        change.detail = format!("{was}, and is now undecided{}", why.unwrap_or_default());
        return change;
    };
    let mut witness = Witness::default();
    (witness.args, witness.call) = (found.args.clone(), candidate.call_of(found));
    change.detail = match &found.violation {
        Violation::Ensures { result, .. } => {
            witness.candidate_result = Some(result.clone());
            format!("{was}, and is now false")
        }
        Violation::Trapped { cause, trace, .. } => {
            witness.failure = Some(wording::failure(*cause));
            format!(
                "{was}, but now a run fails: {}",
                candidate.fault(*cause, trace)
            )
        }
        endless => format!("{was}, but now a run {}", candidate.outcome(endless)),
    };
    change.witness = Some(witness);
    change
}
