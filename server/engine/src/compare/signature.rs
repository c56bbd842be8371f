//! Whether two versions of a function take and give the same values.

use std::collections::HashSet;

use semaprax_lang::hir::{AdtId, Function, Program, Ty};

pub fn is_same(
    (base, old): (&Program, &Function),
    (candidate, new): (&Program, &Function),
) -> bool {
    let mut pending: Vec<_> = types(old).zip(types(new)).collect();
    let mut seen: HashSet<(AdtId, AdtId)> = HashSet::new();
    while let Some(pair) = pending.pop() {
        match pair {
            (Ty::Adt(old), Ty::Adt(new)) if seen.insert((old, new)) => {
                let (old, new) = (base.adt(old), candidate.adt(new));
                if old.id != new.id
                    || old.kind != new.kind
                    || !line_up(&old.cases, &new.cases, |case| &case.name)
                {
                    return false;
                }
                for (old, new) in old.cases.iter().zip(&new.cases) {
                    if !line_up(&old.fields, &new.fields, |field| &field.name) {
                        return false;
                    }
                    pending.extend(
                        old.fields
                            .iter()
                            .zip(&new.fields)
                            .map(|(old, new)| (old.ty, new.ty)),
                    );
                }
            }
            (Ty::Adt(_), Ty::Adt(_)) => {}
            (old, new) if old != new => return false,
            _ => {}
        }
    }
    old.param_count == new.param_count
}

/// Those of the parameters, then that of the result.
pub fn types(function: &Function) -> impl Iterator<Item = Ty> {
    function
        .params()
        .iter()
        .map(|param| param.ty)
        .chain([function.return_ty])
}

/// Members are matched by position, so they may be renamed, but a name must not move.
fn line_up<T>(old: &[T], new: &[T], name: fn(&T) -> &String) -> bool {
    let has_moved = |(before, after): (&T, &T)| {
        name(before) != name(after) && new.iter().any(|other| name(other) == name(before))
    };
    old.len() == new.len() && !old.iter().zip(new).any(has_moved)
}
