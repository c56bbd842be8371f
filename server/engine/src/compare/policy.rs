//! The ways in which the gate itself asks less than it did.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::ModuleId;
use semaprax_protocol::{Change, ChangeKind, Error, Location};

use super::Side;
use super::matching::successor;
use crate::obligations::Basis;
use crate::policy::{Assumption, Ruling};
use crate::wording::counted;
use crate::{Analysis, gate};

/// How many of the baseline's new findings a report names.
const MOST_NAMED: usize = 3;

pub fn changes(base: &Side<'_>, candidate: &Side<'_>) -> Result<Vec<Change>, Error> {
    let mut changes = profiles(base, candidate)?;
    changes.extend(assumptions(base, candidate));
    changes.extend(waivers(base, candidate));
    changes.extend(test_evidence(base, candidate));
    changes.extend(baseline(base, candidate)?);
    Ok(changes)
}

/// The invocation is left out, since the next one may name no profile.
fn profiles(base: &Side<'_>, candidate: &Side<'_>) -> Result<Vec<Change>, Error> {
    let configured = |side: &Side<'_>, target: Option<&str>| {
        let config = side.rules.config.as_ref();
        let target =
            target.filter(|&name| config.is_some_and(|config| config.targets.contains_key(name)));
        Ruling::of_program(config, target, None)
    };
    let mut changes = Vec::new();
    let mut hold = |what: &str, old: &Ruling, new: &Ruling| {
        if let Some(location) = new
            .origin
            .location
            .as_ref()
            .or(old.origin.location.as_ref())
            .filter(|_| new.profile > old.profile)
        {
            changes.push(lowered(
                "profile",
                format!("{what} was {}, and is now {}", old.profile, new.profile),
                location.clone(),
            ));
        }
    };
    let (old, new) = (configured(base, None)?, configured(candidate, None)?);
    hold("the profile", &old, &new);
    for name in base
        .rules
        .config
        .iter()
        .flat_map(|config| config.targets.keys())
    {
        let before = configured(base, Some(name))?;
        if before.profile != old.profile || new.profile <= old.profile {
            hold(
                &format!("the profile of the target `{name}`"),
                &before,
                &configured(candidate, Some(name))?,
            );
        }
    }
    for module in base.analysis.focus() {
        let before = old.in_module(base.analysis, module);
        let homes = homes(base.analysis, candidate.analysis, module).into_iter();
        let laxest = homes
            .map(|home| home.map_or(new.clone(), |home| new.in_module(candidate.analysis, home)))
            .max_by_key(|ruling| ruling.profile);
        if let Some(after) = laxest.filter(|_| before.profile < old.profile) {
            hold(
                &format!(
                    "the profile of the code in {}",
                    base.analysis.file(module).path
                ),
                &before,
                &after,
            );
        }
    }
    Ok(changes)
}

/// Where the code of a module may be now: moving it out of a strict module lowers its profile too.
/// `None` is anywhere else.
fn homes(base: &Analysis, candidate: &Analysis, module: ModuleId) -> BTreeSet<Option<ModuleId>> {
    let name = |analysis: &'_ Analysis, module: ModuleId| {
        analysis.program().modules[module.index()].name.clone()
    };
    let same = candidate
        .own_modules()
        .find(|&new| name(candidate, new) == name(base, module));
    let mut homes = BTreeSet::from_iter(same.map(Some));
    let mut has_lost = false;
    for &old in base.declared(module) {
        match successor(base, candidate, old) {
            Some(new) => drop(homes.insert(Some(candidate.function(new).module))),
            None => has_lost = true,
        }
    }
    // A function that is gone may have come back under another name and id.
    if has_lost {
        let has_newcomer = |&new: &ModuleId| {
            let mut declared = candidate.declared(new).iter();
            declared.any(|&new| successor(candidate, base, new).is_none())
        };
        homes.extend(candidate.own_modules().filter(has_newcomer).map(Some));
        homes.extend(same.is_none().then_some(None));
    }
    homes
}

fn assumptions(base: &Side<'_>, candidate: &Side<'_>) -> Vec<Change> {
    let Some(config) = &candidate.rules.config else {
        return Vec::new();
    };
    let before = cited(base);
    let changes = cited(candidate)
        .into_iter()
        .filter_map(|(id, (assumption, covered))| {
            let due =
                |assumption: &Assumption| assumption.review_by.as_ref().map(|date| date.0.clone());
            let detail = match before.get(id) {
                None => format!("a new assumption: {}", assumption.rationale),
                Some((_, were)) if !covered.is_subset(were) => {
                    "the assumption covers more than it did".to_owned()
                }
                Some((old, _))
                    if due(old).is_some_and(|was| due(assumption).is_none_or(|is| is > was)) =>
                {
                    format!("its review was due by {}, and is put off", due(old)?)
                }
                Some(_) if assumption.is_expired(candidate.rules.as_of.as_ref()) => {
                    format!("it was due for review by {}", due(assumption)?)
                }
                Some(_) => return None,
            };
            Some(lowered(
                id,
                detail,
                config.file.location(assumption.id.span()),
            ))
        });
    changes.collect()
}

/// The assumptions that cover code in focus, by id, each with the ids of the obligations that it covers.
fn cited<'s>(side: &'s Side<'_>) -> BTreeMap<&'s str, (&'s Assumption, BTreeSet<String>)> {
    let mut cited = BTreeMap::new();
    for duty in side
        .analysis
        .focus()
        .filter(|_| !side.coverage.is_empty())
        .flat_map(|module| side.analysis.obligations(module))
    {
        for &assumption in side
            .coverage
            .of(&duty)
            .iter()
            .flat_map(|records| &records.assumptions)
        {
            let (_, covered) = cited
                .entry(assumption.id.get_ref().as_str())
                .or_insert((assumption, BTreeSet::new()));
            covered.insert(duty.id());
        }
    }
    cited
}

fn waivers(base: &Side<'_>, candidate: &Side<'_>) -> Vec<Change> {
    let Some(config) = &candidate.rules.config else {
        return Vec::new();
    };
    let extended = config.waivers_extended_since(base.rules.config.as_ref());
    let changes = extended.map(|(waiver, item)| {
        let detail = format!(
            "`{}` is now waived until {}: {}",
            item.get_ref(),
            waiver.review_by.0,
            waiver.rationale
        );
        lowered(
            waiver.id.get_ref(),
            detail,
            config.file.location(item.span()),
        )
    });
    changes.collect()
}

/// Test evidence is taken on trust, and lets unchecked code through `allow-test-evidence`.
fn test_evidence(base: &Side<'_>, candidate: &Side<'_>) -> Vec<Change> {
    let mut changes = BTreeMap::new();
    for module in candidate.analysis.focus() {
        for duty in candidate.analysis.unchecked_obligations(module) {
            let is_tested = |side: &Side<'_>| {
                side.coverage
                    .of(&duty)
                    .is_some_and(|records| !records.test_evidence.is_empty())
            };
            if let Basis::Unchecked { span, .. } = duty.basis
                && is_tested(candidate)
                && !is_tested(base)
            {
                let detail = "new test evidence stands in for code that was not checked".to_owned();
                changes.insert(
                    duty.declaration_id,
                    lowered(
                        duty.declaration_id,
                        detail,
                        candidate.analysis.location(module, span),
                    ),
                );
            }
        }
    }
    changes.into_values().collect()
}

fn baseline(base: &Side<'_>, candidate: &Side<'_>) -> Result<Option<Change>, Error> {
    let (old, new) = (&base.rules.baseline, &candidate.rules.baseline);
    let is_kept = |(fingerprint, entry)| old.findings.get(fingerprint) == Some(entry);
    let Some(file) = new
        .file
        .as_ref()
        .filter(|_| !new.findings.iter().all(is_kept))
    else {
        return Ok(None);
    };
    let [was, is] = [base, candidate].map(|side| gate::baselined(&side.proofs, side.rules));
    let added = new.added_since(old, [&was?, &is?]);
    let mut named: Vec<_> = added
        .iter()
        .take(MOST_NAMED)
        .map(|finding| finding.message.as_str())
        .collect();
    named.extend((added.len() > MOST_NAMED).then_some("…"));
    let detail = format!(
        "the baseline has grown by {}: {}",
        counted(added.len(), "finding"),
        named.join("; ")
    );
    Ok((!added.is_empty()).then(|| lowered("baseline", detail, Location::start_of(&file.path))))
}

fn lowered(id: &str, detail: String, location: Location) -> Change {
    Change::new(id, ChangeKind::PolicyLowered, detail, location)
}
