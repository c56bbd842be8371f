//! Functions whose types have gained members. Their two versions share no values for
//! the solver to compare, so their text must vouch for them.

use std::collections::{BTreeMap, HashSet};

use semaprax_lang::hir::{AdtId, ExprId, ExprKind, FuncId, Function, FunctionKind, Ty};
use semaprax_prover::same_signature;

use super::Side;
use crate::Analysis;

/// Whether `old` is such a function, still promises the same, and has no new way to fail.
pub fn survives(base: &Side<'_>, candidate: &Side<'_>, old: FuncId) -> bool {
    let (before, after) = (base.analysis, candidate.analysis);
    after.find_own(&before.function(old).id).is_some_and(|new| {
        let (was, is) = (before.function(old), after.function(new));
        let is_safe = candidate
            .proofs
            .report(new)
            .is_some_and(|report| report.safety.is_proved());
        !same_signature((before.program(), was), (after.program(), is))
            && is.gap.is_none()
            && extends((before, old), (after, new)).is_some()
            && wording(before, old, !is_safe) == wording(after, new, !is_safe)
    })
}

/// Every case and field of the old signature is still there, with its name and type.
fn extends((base, old): (&Analysis, FuncId), (candidate, new): (&Analysis, FuncId)) -> Option<()> {
    let (old, new) = (base.function(old), candidate.function(new));
    let mut pending: Vec<_> = types(old).zip(types(new)).collect();
    let mut seen = HashSet::new();
    while let Some(pair) = pending.pop() {
        match pair {
            (Ty::Adt(old), Ty::Adt(new)) if seen.insert((old, new)) => {
                let (old, new) = (base.program().adt(old), candidate.program().adt(new));
                (old.id == new.id && old.kind == new.kind).then_some(())?;
                for case in &old.cases {
                    let kept = new.cases.iter().find(|kept| kept.name == case.name)?;
                    for field in &case.fields {
                        pending.push((
                            field.ty,
                            kept.fields.iter().find(|kept| kept.name == field.name)?.ty,
                        ));
                    }
                }
            }
            (Ty::Adt(_), Ty::Adt(_)) => {}
            (old, new) => (old == new).then_some(())?,
        }
    }
    (old.param_count == new.param_count).then_some(())
}

/// By symbol: the text of the function's contract, or of all of it, and of everything that this uses.
fn wording(analysis: &Analysis, id: FuncId, with_body: bool) -> BTreeMap<&str, Vec<String>> {
    let mut used = invariants(analysis, id);
    let own = text_of(analysis, id, with_body, &mut used);
    let used = analysis.graph().reachable(&used).into_iter();
    let mut texts = BTreeMap::from([("", own)]);
    texts.extend(used.map(|used| {
        (
            &*analysis.function(used).symbol,
            text_of(analysis, used, true, &mut Vec::new()),
        )
    }));
    texts
}

/// Callees are named by symbol too, since an import can give an old name a new meaning.
fn text_of(
    analysis: &Analysis,
    id: FuncId,
    with_body: bool,
    callees: &mut Vec<FuncId>,
) -> Vec<String> {
    let function = analysis.function(id);
    let is_invariant = matches!(function.kind, FunctionKind::Invariant(_));
    let mut text = Vec::from_iter((!is_invariant).then(|| analysis.signature(id)));
    let clauses = function
        .requires
        .iter()
        .chain(&function.ensures)
        .map(|clause| (clause.span, clause.expr));
    let body = (with_body && !is_invariant).then_some((function.span, function.body));
    for (span, root) in clauses.chain(body) {
        text.push(analysis.token_text(function.module, span));
        let mut pending: Vec<ExprId> = vec![root];
        while let Some(expr) = pending.pop() {
            if let ExprKind::Call(callee, _) = function.expr(expr).kind {
                text.push(analysis.function(callee).symbol.to_string());
                callees.push(callee);
            }
            pending.extend(function.children(expr));
        }
    }
    text
}

/// Those of the types in the function's signature.
pub fn invariants(analysis: &Analysis, id: FuncId) -> Vec<FuncId> {
    let mut pending: Vec<_> = types(analysis.function(id)).collect();
    let (mut seen, mut invariants) = (HashSet::<AdtId>::new(), Vec::new());
    while let Some(ty) = pending.pop() {
        if let Ty::Adt(adt) = ty
            && seen.insert(adt)
        {
            let adt = analysis.program().adt(adt);
            invariants.extend(adt.invariant);
            pending.extend(
                adt.cases
                    .iter()
                    .flat_map(|case| &case.fields)
                    .map(|field| field.ty),
            );
        }
    }
    invariants
}

/// Those of the parameters, then that of the result.
fn types(function: &Function) -> impl Iterator<Item = Ty> {
    function
        .params()
        .iter()
        .map(|param| param.ty)
        .chain([function.return_ty])
}
