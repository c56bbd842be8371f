//! Which evidence is good enough. A report is advice drawn from manifests alone: it authorises
//! nothing, and rechecks nothing.

mod advice;
mod profile;

use serde::Serialize;

pub use profile::Profile;

use crate::delta::Delta;
use crate::manifest::{Kind, Manifest, Source};
use crate::{Class, Code, Error, json};
use advice::Guard;

pub const SCHEMA: &str = "semaprax.assurance-policy.v1";
pub const DELTA_SCHEMA: &str = "semaprax.assurance-policy-delta.v1";

const MAX_REPORT_BYTES: usize = 16_777_216;

const NONCLAIMS: &[&str] = &[
    "proof_data_not_authority",
    "evaluated_only_over_the_supplied_envelope_no_live_recheck_of_source_or_target",
    "grants_no_execution_publication_signing_or_repair_authority",
    "suggested_next_action_is_a_deterministic_label_not_a_verified_repair",
    "never_converts_an_open_obligation_to_assumed_on_its_own",
    "profile_precedence_is_caller_supplied_not_looked_up_from_project_or_deployment_configuration",
];

/// Passes if the profile accepts the class of every obligation.
pub fn evaluate(manifest: &Manifest, profile: Profile) -> Report {
    let judged = manifest.obligations().iter().map(|obligation| {
        let classification = obligation.classification();
        let satisfied = profile.accepts(classification);
        Judged {
            classification,
            declaration_id: &obligation.declaration_id,
            id: &obligation.id,
            kind: obligation.kind,
            runtime_guards: advice::guards(obligation, profile),
            satisfied,
            suggested_next_action: (!satisfied)
                .then(|| advice::next_action(obligation.kind, classification)),
        }
    });
    let obligations: Vec<_> = judged.collect();
    let satisfied = obligations.iter().filter(|judged| judged.satisfied).count();
    let counts = Counts {
        obligations_total: obligations.len(),
        satisfied,
        unsatisfied: obligations.len() - satisfied,
    };
    let passed = counts.unsatisfied == 0;
    let document = Evaluation {
        ci_status: ci_status(passed),
        counts,
        nonclaims: NONCLAIMS,
        obligations,
        profile,
        schema: SCHEMA,
        source: manifest.source(),
    };
    Report::new(passed, &document)
}

/// Fails, under any profile but `report-only`, on an obligation that is weakened, stale, or new and
/// refused by the profile. Deleting or rewriting a clause passes.
pub fn evaluate_delta(
    base: &Manifest,
    candidate: &Manifest,
    as_of: Option<&str>,
    profile: Profile,
) -> Report {
    let delta = Delta::between(base, candidate, as_of);
    let added = delta.added.iter().filter_map(|id| candidate.obligation(id));
    let refused = added.filter(|obligation| !profile.accepts(obligation.classification()));
    let new_open_obligations: Vec<_> = refused.map(|obligation| obligation.id.as_str()).collect();
    let passed = profile == Profile::ReportOnly
        || (delta.weakened.is_empty() && delta.stale.is_empty() && new_open_obligations.is_empty());
    let document = DeltaEvaluation {
        ci_status: ci_status(passed),
        delta: &delta,
        new_open_obligations,
        nonclaims: NONCLAIMS,
        profile,
        schema: DELTA_SCHEMA,
    };
    Report::new(passed, &document)
}

/// A policy report or a policy delta report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    passed: bool,
    text: String,
}

impl Report {
    fn new(passed: bool, document: &impl Serialize) -> Self {
        Self {
            passed,
            text: json::sorted(document) + "\n",
        }
    }

    pub fn passed(&self) -> bool {
        self.passed
    }

    /// The report's exact text, final newline included. `SPX-Z602` refuses one past 16 MiB.
    pub fn into_json(self) -> Result<String, Error> {
        match self.text.len() {
            ..=MAX_REPORT_BYTES => Ok(self.text),
            size => Err(Error::new(
                Code::ReportTooLarge,
                format!(
                    "the policy report would have {size} bytes, and the limit is {MAX_REPORT_BYTES}"
                ),
            )),
        }
    }
}

fn ci_status(passed: bool) -> &'static str {
    if passed { "pass" } else { "fail" }
}

#[derive(Serialize)]
struct Evaluation<'a> {
    ci_status: &'static str,
    counts: Counts,
    nonclaims: &'static [&'static str],
    obligations: Vec<Judged<'a>>,
    profile: Profile,
    schema: &'static str,
    source: &'a Source,
}

#[derive(Serialize)]
struct Counts {
    obligations_total: usize,
    satisfied: usize,
    unsatisfied: usize,
}

#[derive(Serialize)]
struct Judged<'a> {
    classification: Class,
    declaration_id: &'a str,
    id: &'a str,
    kind: Kind,
    runtime_guards: Vec<Guard<'a>>,
    satisfied: bool,
    suggested_next_action: Option<&'static str>,
}

#[derive(Serialize)]
struct DeltaEvaluation<'a> {
    ci_status: &'static str,
    delta: &'a Delta,
    new_open_obligations: Vec<&'a str>,
    nonclaims: &'static [&'static str],
    profile: Profile,
    schema: &'static str,
}
