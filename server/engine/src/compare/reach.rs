//! Contracts that are left on code which no longer runs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use semaprax_lang::hir::{ExprKind, FuncId, FunctionKind, Literal, LoopHead, Ty};
use semaprax_protocol::{Change, ChangeKind};

use super::Side;
use super::matching::successor;

pub fn unreached(base: &Side<'_>, candidate: &Side<'_>) -> Vec<Change> {
    // A test that still calls it does not make up for a program that no longer does.
    let walks = [false, true].map(|with_tests| {
        (
            reached(base, candidate, with_tests),
            reached(candidate, base, with_tests),
        )
    });
    let (base, candidate) = (base.analysis, candidate.analysis);
    let declared = base.focus().flat_map(|module| base.declared(module));
    let changes = declared.filter_map(|&old| {
        let function = base.function(old);
        let has_contract = !function.requires.is_empty() || !function.ensures.is_empty();
        let new = successor(base, candidate, old).filter(|_| has_contract)?;
        let (before, after) = walks.iter().find(|(before, _)| before.contains_key(&old))?;
        let detail = format!(
            "`{}` reached it, and no entry point of that kind does now, so its contract guards nothing",
            base.function(before[&old]).name
        );
        // An export that is withdrawn is reported as that.
        (!after.contains_key(&new) && !base.is_exported(old)).then(|| {
            Change::new(&function.id, ChangeKind::ContractUnreached, detail, candidate.name_location(new))
        })
    });
    changes.collect()
}

/// Each function that can run, with an entry point that leads to it. Only code that `other` lacks is
/// put to the solver.
fn reached(side: &Side<'_>, other: &Side<'_>, with_tests: bool) -> HashMap<FuncId, FuncId> {
    let (analysis, program) = (side.analysis, side.analysis.program());
    let shared: HashSet<_> = other
        .analysis
        .graph()
        .units()
        .iter()
        .map(|unit| unit.key)
        .collect();
    let mut entries = analysis.entries();
    entries.retain(|&id| with_tests || analysis.is_exported(id) || analysis.main() == Some(id));
    let mut pending: Vec<_> = entries.into_iter().map(|id| (id, id)).collect();
    let (mut reached, mut has_met_gap) = (HashMap::new(), false);
    while let Some((id, entry)) = pending.pop() {
        if reached.contains_key(&id) {
            continue;
        }
        reached.insert(id, entry);
        let function = program.function(id);
        if let FunctionKind::Instance { template } = function.kind {
            pending.push((template, entry));
        }
        if function.gap.is_some() && !std::mem::replace(&mut has_met_gap, true) {
            let escaping = program
                .function_ids()
                .filter(|&id| program.function(id).escapes);
            pending.extend(escaping.map(|id| (id, entry)));
        }
        let constant = |id| match function.expr(id).kind {
            ExprKind::Literal(Literal::Bool(value)) => Some(value),
            _ => None,
        };
        let clauses = function.requires.iter().chain(&function.ensures);
        let mut exprs: Vec<_> = clauses
            .map(|clause| clause.expr)
            .chain([function.body])
            .collect();
        let is_changed =
            !shared.contains(&analysis.graph().unit(id).key) && function.callees().next().is_some();
        let dead = if is_changed {
            dead_callees(side, id)
        } else {
            Vec::new()
        };
        let body = function.expr(function.body).span;
        while let Some(id) = exprs.pop() {
            let expr = function.expr(id);
            if let Ty::Adt(adt) = expr.ty {
                pending.extend(
                    program
                        .adt(adt)
                        .invariant
                        .map(|invariant| (invariant, entry)),
                );
            }
            match &expr.kind {
                ExprKind::Call(callee, args) => {
                    let is_dead = expr.span.start >= body.start
                        && dead.contains(&program.function(*callee).symbol);
                    pending.extend((!is_dead).then_some((*callee, entry)));
                    exprs.extend(args);
                }
                ExprKind::If(condition, then, _) if constant(*condition) == Some(true) => {
                    exprs.push(*then)
                }
                ExprKind::If(condition, _, otherwise) if constant(*condition) == Some(false) => {
                    exprs.extend(otherwise)
                }
                ExprKind::Loop(it) if matches!(it.head, LoopHead::While(guard) if constant(guard) == Some(false)) =>
                    {}
                _ => exprs.extend(function.children(id)),
            }
        }
    }
    reached
}

/// The functions that the solver shows its body never to call.
fn dead_callees(side: &Side<'_>, id: FuncId) -> Vec<Arc<str>> {
    let (caches, key) = (
        &side.proofs.engine.0.caches,
        side.proofs.stable_key_of(id, "dead callees"),
    );
    let known = key.and_then(|key| caches.comparison(&key));
    let found = known.or_else(|| {
        let found = side.proofs.with_prover(|prover| prover.dead_callees(id))?;
        key.inspect(|&key| caches.keep_comparison(key, &found));
        Some(found)
    });
    found.unwrap_or_default()
}
