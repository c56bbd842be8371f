//! Contracts that are left on code which no longer runs.

use std::collections::HashMap;

use semaprax_lang::hir::{ExprKind, FuncId, FunctionKind, Literal, LoopHead, Ty};
use semaprax_protocol::{Change, ChangeKind};

use super::matching::successor;
use crate::Analysis;

pub fn unreached(base: &Analysis, candidate: &Analysis) -> Vec<Change> {
    // A test that still calls it does not make up for a program that no longer does.
    let walks =
        [false, true].map(|with_tests| (reached(base, with_tests), reached(candidate, with_tests)));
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

/// Each function that can run, with an entry point that leads to it.
fn reached(analysis: &Analysis, with_tests: bool) -> HashMap<FuncId, FuncId> {
    let program = analysis.program();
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
                    pending.push((*callee, entry));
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
