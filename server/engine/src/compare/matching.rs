//! Which function of the candidate stands for one of the base, and whether its callers still fit.

use semaprax_lang::hir::{FuncId, Ty};
use semaprax_lang::syntax::tokens;
use semaprax_protocol::{Change, ChangeKind};
use semaprax_prover::compare::{same_signature, same_type};

use crate::{Analysis, wording};

/// The function with its id. One that had no `@id` is followed by name, so it can be given its first.
pub fn successor(base: &Analysis, candidate: &Analysis, old: FuncId) -> Option<FuncId> {
    let id = &base.function(old).id;
    let by_name = || namesake(base, candidate, old).filter(|_| id.starts_with("auto:"));
    candidate.find_own(id).or_else(by_name)
}

/// A function with its name, and with an id that the base does not have.
fn namesake(base: &Analysis, candidate: &Analysis, old: FuncId) -> Option<FuncId> {
    let module_name = |analysis: &Analysis, id| {
        analysis.program().modules[analysis.function(id).module.index()]
            .name
            .clone()
    };
    let function = base.function(old);
    let is_newcomer = |&new: &FuncId| {
        let new = candidate.function(new);
        candidate.is_own(new.module) && base.find(&new.id).is_none()
    };
    let named = candidate.named(&function.name).iter().copied();
    // Methods of several classes may share a name.
    named.filter(is_newcomer).min_by_key(|&new| {
        (
            module_name(candidate, new) != module_name(base, old),
            !same_signature(
                (base.program(), function),
                (candidate.program(), candidate.function(new)),
            ),
        )
    })
}

/// Reports what callers lose, and gives the function that `old` can be compared with.
pub fn match_function(
    base: &Analysis,
    candidate: &Analysis,
    old: FuncId,
    changes: &mut Vec<Change>,
) -> Option<FuncId> {
    let function = base.function(old);
    let kept = successor(base, candidate, old);
    // A new id must not hide what else was done to it.
    let new = kept.or_else(|| namesake(base, candidate, old));
    let comparable = new.filter(|&new| {
        same_signature(
            (base.program(), function),
            (candidate.program(), candidate.function(new)),
        )
    });
    let what = match new {
        None => "the function is gone".to_owned(),
        Some(new) if kept.is_none() => format!("its id is now `{}`", candidate.function(new).id),
        Some(new) if comparable.is_none() || outline(base, old) != outline(candidate, new) => {
            match (quoted_header(base, old), quoted_header(candidate, new)) {
                (was, is) if was == is => {
                    "a type in its signature has lost a member, or has another id".to_owned()
                }
                (was, is) => format!("`{was}` is now `{is}`"),
            }
        }
        Some(new) => {
            let mut effects = candidate.function(new).effects.iter();
            match effects.find(|effect| !function.effects.contains(effect)) {
                Some(effect) => format!("it now uses `{effect}`"),
                None if base.is_exported(old) && !candidate.is_exported(new) => {
                    "it is no longer an export".to_owned()
                }
                None if protocol(base, old)
                    .is_some_and(|it| Some(it) != protocol(candidate, new)) =>
                {
                    "it no longer follows its session protocol".to_owned()
                }
                None => return comparable,
            }
        }
    };
    let stake = match function.requires.len() + function.ensures.len() {
        0 if base.is_exported(old) => Some("it was exported".to_owned()),
        0 if protocol(base, old).is_some() => Some("its order of calls was checked".to_owned()),
        0 if kept.is_some() && base.is_library() => Some("its callers may be unseen".to_owned()),
        0 if kept.is_some() && has_invariants(base, old) => {
            Some("its types had invariants".to_owned())
        }
        0 => None,
        clauses => Some(format!("it had {}", wording::counted(clauses, "clause"))),
    };
    let (kind, stake) = match stake {
        Some(stake) => (ChangeKind::ContractRemoved, stake),
        None => (
            ChangeKind::BehaviourChanged,
            "it had no contract".to_owned(),
        ),
    };
    let location = new.map_or_else(
        || base.name_location(old),
        |new| candidate.name_location(new),
    );
    changes.push(Change::new(
        &function.id,
        kind,
        format!("{what}; {stake}"),
        location,
    ));
    comparable
}

/// Reports each record invariant that is gone, and gives the two versions of the others.
pub fn match_invariants(
    base: &Analysis,
    candidate: &Analysis,
    changes: &mut Vec<Change>,
) -> Vec<(FuncId, FuncId)> {
    let mut pairs = Vec::new();
    for record in &base.program().adts {
        let Some((old, module)) = record
            .invariant
            .zip(record.module.filter(|&module| base.in_focus(module)))
        else {
            continue;
        };
        let new = candidate
            .program()
            .adts
            .iter()
            .find(|new| same_type((base.program(), record), new));
        let (detail, location) = match new.map(|new| (new.invariant, new.module, new.span)) {
            Some((Some(new), ..)) => {
                pairs.push((old, new));
                continue;
            }
            Some((None, Some(module), span)) => (
                "the record's invariant is gone",
                candidate.location(module, span),
            ),
            _ => (
                "the record is gone, or has another id; it had an invariant",
                base.location(module, record.span),
            ),
        };
        changes.push(Change::new(
            &record.id,
            ChangeKind::ContractRemoved,
            detail,
            location,
        ));
    }
    pairs
}

/// The tokens from the function's name to the end of its result type.
pub fn header(analysis: &Analysis, id: FuncId) -> Vec<&str> {
    let function = analysis.function(id);
    let mut tokens = tokens(analysis.text(function.module, function.name_span.to(function.span)));
    let arrow = tokens
        .iter()
        .position(|&token| token == "->")
        .unwrap_or_default();
    let ends = |token: &&str| matches!(*token, "uses" | "follows" | "requires" | "ensures" | "{");
    let length = tokens[arrow..].iter().position(ends);
    tokens.truncate(length.map_or(tokens.len(), |length| arrow + length));
    tokens
}

/// What stands after `follows session protocol`.
fn protocol(analysis: &Analysis, id: FuncId) -> Option<&str> {
    let function = analysis.function(id);
    let tokens = tokens(analysis.text(function.module, function.name_span.to(function.span)));
    tokens.windows(4).find_map(|window| match window {
        ["follows", "session", "protocol", name] => Some(*name),
        _ => None,
    })
}

fn quoted_header(analysis: &Analysis, id: FuncId) -> String {
    let mut text = String::from("fn ");
    for token in header(analysis, id) {
        text.push_str(match token {
            ":" => ": ",
            "," => ", ",
            ";" => "; ",
            "->" => " -> ",
            "yields" => " yields ",
            "own" => "own ",
            "borrow" => "borrow ",
            "shared" => "shared ",
            other => other,
        });
    }
    text.replace(", )", ")")
}

/// What a signature says besides its checked types: the modes, and where each type parameter stands.
fn outline(analysis: &Analysis, id: FuncId) -> Vec<String> {
    let (function, header) = (analysis.function(id), header(analysis, id));
    let header = header.get(1..).unwrap_or_default();
    let generics = &header[..header
        .iter()
        .position(|&token| token == "(")
        .unwrap_or_default()];
    let generics: Vec<_> = generics
        .iter()
        .filter(|token| !matches!(**token, "<" | "," | ">"))
        .collect();
    let mut types = function
        .params()
        .iter()
        .map(|param| param.ty)
        .chain([function.return_ty]);
    let is_resolved = types.all(|ty| ty != Ty::Opaque);
    let followers = header.iter().skip(1).chain([&""]);
    let parts = header
        .iter()
        .zip(followers)
        .filter(|&(&token, &next)| token != "," && next != ":");
    parts
        .map(
            |(token, _)| match generics.iter().position(|&name| name == token) {
                Some(index) => index.to_string(),
                None if matches!(*token, "own" | "borrow" | "shared" | "yields") => {
                    (*token).to_owned()
                }
                None if is_resolved
                    && token.starts_with(|first: char| first.is_alphabetic() || first == '_') =>
                {
                    "_".to_owned()
                }
                None => (*token).to_owned(),
            },
        )
        .collect()
}

/// Whether a type in the function's signature holds a record with an invariant.
fn has_invariants(analysis: &Analysis, id: FuncId) -> bool {
    let function = analysis.function(id);
    let mut pending: Vec<_> = function.params().iter().map(|param| param.ty).collect();
    pending.push(function.return_ty);
    let mut seen = std::collections::HashSet::new();
    while let Some(ty) = pending.pop() {
        if let Ty::Vec(item) = ty {
            pending.push(analysis.program().ty(item));
        } else if let Ty::Adt(adt) = ty
            && seen.insert(adt)
        {
            let adt = analysis.program().adt(adt);
            if adt.invariant.is_some() {
                return true;
            }
            pending.extend(
                adt.cases
                    .iter()
                    .flat_map(|case| &case.fields)
                    .map(|field| field.ty),
            );
        }
    }
    false
}
