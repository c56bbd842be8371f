use serde::Serialize;
use serde_json::Value;

use super::counterexample::Written;
use super::{Artifact, BASIC_BOUNDS, Claim, Counterexample, Form, Goal, Limits, SourceDigest};
use crate::manifest::Source;

/// What a certificate records besides its [`Claim`].
#[derive(Clone, Copy, Debug)]
pub struct Export<'a> {
    /// As the caller spelled it.
    pub path: &'a str,
    pub source: &'a [u8],
    pub declaration_id: &'a str,
    pub goal: Goal,
    pub compiler_version: &'a str,
    /// The first line of `z3 --version`.
    pub solver_version: &'a str,
    pub limits: Limits,
    /// What the claim was rebuilt with: `None` only for a function within [`BASIC_BOUNDS`].
    pub hints: Option<&'a Value>,
    pub counterexample: Option<&'a Counterexample>,
}

const NONCLAIMS: &[&str] = &[
    "no_assurance_manifest_merge",
    "artifact_binding_covers_only_the_wasm_core_module_target_no_native_artifact_bound",
    "artifact_binding_does_not_by_itself_prove_the_backend_lowering_preserves_the_source_theorem",
    "no_project_test_discovery_or_execution",
    "no_target_execution",
    "no_native_or_wasm_runtime_execution",
    "not_human_approval_or_policy",
    "not_signature_or_publication_authority",
    "not_safe_compatible_or_target_conformant",
    "proved_verdict_requires_a_separate_solver_rerun_of_the_embedded_script_for_full_independence",
    "read_only_no_source_changes",
];

/// Only the extended form reaches loops and calls.
const EXTENDED_NONCLAIMS: &[&str] = &["no_termination_claim", "no_call_depth_limit_claim"];

pub(super) const SOLVER: &str = "z3";

pub(super) fn nonclaims(form: Form, goal: Goal) -> Vec<&'static str> {
    match (form, goal) {
        (Form::Basic, _) | (_, Goal::Termination) => NONCLAIMS.to_vec(),
        (Form::Extended, _) => [NONCLAIMS, EXTENDED_NONCLAIMS].concat(),
    }
}

/// The certificate's exact text. It has the basic form if it needs no hints, is of a postcondition
/// and has an artifact; otherwise the extended form.
pub fn export(facts: Export<'_>, claim: &dyn Claim) -> String {
    let artifact = claim.artifact().map(Artifact::of);
    let extended =
        facts.hints.is_some() || artifact.is_none() || facts.goal.ensures_index().is_none();
    let form = if extended {
        Form::Extended
    } else {
        Form::Basic
    };
    let mut hints = facts.hints.cloned().unwrap_or_default();
    hints.sort_all_objects();
    form.wrapper().seal(&Payload {
        schema: form,
        source: Source {
            path: facts.path.to_owned(),
            revision: claim.revision(),
            sha256: form.source_digest(facts.source),
        },
        sources: extended.then(|| SourceDigest::all_of(claim)),
        declaration_id: facts.declaration_id,
        goal: extended.then_some(facts.goal.token()),
        obligation_id: facts.goal.obligation_id(facts.declaration_id),
        ensures_index: facts.goal.ensures_index(),
        compiler_version: facts.compiler_version,
        bounds: if extended {
            claim.bounds()
        } else {
            BASIC_BOUNDS.to_owned()
        },
        artifact,
        solver: Solver {
            identity: SOLVER,
            version: facts.solver_version,
        },
        limits: facts.limits,
        hints: extended.then_some(hints),
        script: claim.script(),
        script_sha256: form.script_digest(claim.script()),
        verdict: if facts.counterexample.is_some() {
            "refuted"
        } else {
            "proved"
        },
        counterexample: facts
            .counterexample
            .map(|counterexample| counterexample.written(form)),
        nonclaims: nonclaims(form, facts.goal),
    })
}

#[derive(Serialize)]
struct Payload<'a> {
    schema: Form,
    source: Source,
    #[serde(skip_serializing_if = "Option::is_none")]
    sources: Option<Vec<SourceDigest>>,
    declaration_id: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    goal: Option<&'static str>,
    obligation_id: Option<String>,
    ensures_index: Option<u64>,
    compiler_version: &'a str,
    bounds: String,
    artifact: Option<Artifact>,
    solver: Solver<'a>,
    limits: Limits,
    #[serde(skip_serializing_if = "Option::is_none")]
    hints: Option<Value>,
    script: &'a str,
    script_sha256: String,
    verdict: &'static str,
    counterexample: Option<Written<'a>>,
    nonclaims: Vec<&'static str>,
}

#[derive(Serialize)]
struct Solver<'a> {
    identity: &'static str,
    version: &'a str,
}
