//! What became of a law of the base.

use semaprax_lang::hir::{FuncId, Law, LawClaim};
use semaprax_lang::syntax::tokens;
use semaprax_protocol::{Change, ChangeKind, Comparison};
use semaprax_prover::compare::same_signature;

use super::Side;
use super::matching::successor;
use crate::Analysis;
use crate::goals::Claim;

/// Gives the functions that stand for the two versions of a relational law.
pub fn match_law(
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
            .map(|clause| tokens(analysis.text(function.module, clause.span)).join(" "))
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
