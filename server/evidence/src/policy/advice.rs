//! What a report suggests: the next step for an unsatisfied obligation, and which guards could go.

use std::collections::HashSet;

use serde::Serialize;

use super::Profile;
use crate::Class;
use crate::manifest::{Kind, Method, Obligation};

pub fn next_action(kind: Kind, refused: Class) -> &'static str {
    match (refused, kind) {
        (_, Kind::OwnershipParameter) => "add_invariant",
        (Class::Open | Class::AttemptInconclusive, _) => "add_runtime_guard",
        (Class::TestEvidenced, _) => "split_function",
        (Class::RuntimeGuarded, Kind::Precondition) => "strengthen_precondition",
        (Class::RuntimeGuarded, Kind::Postcondition) => "weaken_postcondition",
        _ => "mark_explicit_assumption",
    }
}

#[derive(Serialize)]
pub struct Guard<'a> {
    artifact_digest: Option<&'a str>,
    reason: &'static str,
    removable: bool,
    target: Option<&'a str>,
}

/// A guard is removable only where a static method speaks of the very same target and artifact.
pub fn guards(obligation: &Obligation, profile: Profile) -> Vec<Guard<'_>> {
    let methods = || obligation.methods.iter();
    let discharged: HashSet<_> = methods()
        .filter(|method| method.class.is_static())
        .filter_map(binding)
        .collect();
    let guards = methods().filter(|method| method.class == Class::RuntimeGuarded);
    guards
        .map(|guard| {
            let (removable, reason) = match binding(guard) {
                _ if profile == Profile::ReportOnly => {
                    (false, "report_only_profile_grants_no_removal_authority")
                }
                None => (false, "guard_target_or_artifact_not_bound"),
                Some(bound) if discharged.contains(&bound) => {
                    (true, "statically_discharged_for_exact_target_and_artifact")
                }
                Some(_) => (
                    false,
                    "no_accepted_static_discharge_for_exact_target_and_artifact",
                ),
            };
            Guard {
                artifact_digest: guard.artifact_digest.as_deref(),
                reason,
                removable,
                target: guard.target.as_deref(),
            }
        })
        .collect()
}

fn binding(method: &Method) -> Option<(&str, &str)> {
    method
        .target
        .as_deref()
        .zip(method.artifact_digest.as_deref())
}
