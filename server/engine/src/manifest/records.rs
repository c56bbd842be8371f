//! Gives each obligation its method records.

use std::cell::Cell;
use std::collections::BTreeMap;

use semaprax_evidence::Class;
use semaprax_evidence::certificate::{ARTIFACT_TARGET, BASIC_BOUNDS};
use semaprax_evidence::manifest::{self, Manifest, Method};
use semaprax_protocol::{Error, Kernel};
use semaprax_prover::{Method as ProofMethod, Verdict, in_basic_subset};

use crate::certificate::Recheck;
use crate::goals::{Claim, Goal};
use crate::obligations::{Basis, Obligation};
use crate::policy::{Assumption, Coverage};
use crate::proving::Proofs;
use crate::{COMPILER_VERSION, codes};

pub const NONCLAIMS: &[&str] = &[
    "no_termination_claim",
    "no_call_depth_limit_claim",
    "no_safety_goals_recorded_use_check",
    "artifact_binding_does_not_by_itself_prove_the_backend_lowering_preserves_the_source_theorem",
    "no_project_test_discovery_or_execution",
    "no_target_execution",
    "no_native_or_wasm_runtime_execution",
    "not_human_approval_or_policy",
    "not_signature_or_publication_authority",
    "not_safe_compatible_or_target_conformant",
    "read_only_no_source_changes",
    "no_termination_goals_recorded_use_check",
    "no_claim_for_a_slice_or_string_of_4_gib_or_more",
];

/// How many of the nonclaims, from the first, the earlier releases wrote.
pub const EARLIER_NONCLAIMS: usize = 11;

const WIDER_BOUNDS: &str = "exact integers with checked arithmetic; calls by contract or by body; loops by checked \
    invariants or a checked unrolling bound; floats and input opaque; termination and call depth not claimed";

/// Makes the manifest of the modules in focus, whose goals are decided.
pub struct Recorder<'a> {
    pub proofs: &'a Proofs<'a>,
    pub coverage: &'a Coverage<'a>,
    /// The digest of the Wasm module, if guards and proofs are to be bound to one.
    pub artifact: Option<&'a str>,
    /// Checks each solver proof again, with the version that it reports.
    pub kernel: Option<(Kernel, String)>,
    /// Set if the kernel gave no answer about some proof.
    pub kernel_gave_up: Cell<bool>,
}

impl Recorder<'_> {
    pub fn manifest(&self) -> Result<Manifest, Error> {
        let analysis = self.proofs.analysis;
        let mut obligations = Vec::new();
        let mut assumptions = BTreeMap::new();
        for obligation in analysis
            .focus()
            .flat_map(|module| analysis.obligations(module))
        {
            let mut record = manifest::Obligation::new(
                obligation.kind,
                obligation.declaration_id,
                &obligation.locator,
            );
            record.methods = self.methods(&obligation)?;
            if let Some(records) = self.coverage.of(&obligation) {
                for &assumption in &records.assumptions {
                    let entry = assumptions
                        .entry(assumption.id.get_ref())
                        .or_insert_with(|| written(assumption));
                    entry.dependents.push(record.id.clone());
                    let mut method = ours(Class::Assumed, "project-configuration");
                    method.assumption_ids.push(entry.id.clone());
                    record.methods.push(method);
                }
                for evidence in &records.test_evidence {
                    let mut method = ours(Class::TestEvidenced, "project-configuration");
                    method.test_refs.clone_from(evidence.tests.get_ref());
                    method.detail =
                        Some("named in assurance.toml; the tests were not run".to_owned());
                    record.methods.push(method);
                }
            }
            obligations.push(record);
        }
        assumptions
            .values_mut()
            .for_each(|assumption| assumption.dependents.sort());
        let module = analysis.first_in_focus();
        let file = analysis.file(module);
        let source =
            manifest::Source::new(&file.path, analysis.revision(module), file.text.as_bytes());
        Manifest::new(source, obligations, assumptions.into_values().collect())
            .map_err(codes::from_evidence)
    }

    fn methods(&self, obligation: &Obligation<'_>) -> Result<Vec<Method>, Error> {
        let goal = match obligation.basis {
            Basis::Checked(checker) => return Ok(vec![ours(Class::CompilerProved, checker)]),
            Basis::Unchecked { construct, .. } => {
                let mut method = ours(Class::Open, "assurance-engine");
                method.detail = Some(format!("not checked, because of {construct}"));
                return Ok(vec![method]);
            }
            Basis::Clause(function, claim) => self.proofs.goal(function, claim),
            Basis::Law(law) => self.proofs.goal_of_law(law),
        };
        let goal =
            goal.ok_or_else(|| Error::internal(format!("{} has no verdict", obligation.id())))?;
        let mut methods = Vec::new();
        if goal.is_guarded() {
            let mut guard = ours(Class::RuntimeGuarded, "runtime-contract-guard");
            guard.runtime_fallback = true;
            guard.target = Some("all_backends".to_owned());
            guard.detail = Some("the clause is checked on every call".to_owned());
            methods.push(self.bound(guard));
        }
        match &*goal.verdict {
            Verdict::Proved(proof) => match proof.method() {
                ProofMethod::Smt {
                    script_digest,
                    logic,
                } => methods.extend(self.by_solver(&goal, script_digest, logic)?),
                ProofMethod::Enumerated { inputs } => {
                    let mut method = ours(Class::ModelChecked, "exhaustive-interpreter");
                    method.bounds = Some(format!("inputs={inputs}"));
                    method.detail = Some("the interpreter tried every admitted input".to_owned());
                    methods.push(self.bound(method));
                }
            },
            Verdict::Refuted(found) => {
                let mut method = methods
                    .pop()
                    .unwrap_or_else(|| ours(Class::Open, "smt-discharge"));
                method.counterexample_ref = Some(self.proofs.analysis.call_of(found));
                methods.push(method);
            }
            Verdict::Inconclusive { .. } => {
                let why = goal
                    .open_reason()
                    .map(|(reason, detail)| format!("{reason}: {detail}"));
                methods.push(self.inconclusive(&goal, why));
            }
        }
        Ok(methods)
    }

    fn by_solver(
        &self,
        goal: &Goal<'_>,
        script_digest: &str,
        logic: &str,
    ) -> Result<Vec<Method>, Error> {
        let engine = self.proofs.engine;
        let mut proof = Method::new(Class::SmtProved, "z3", engine.solver_version());
        proof.inputs = vec![
            format!("logic:{logic}"),
            format!("timeout_ms:{}", engine.timeout_ms()),
        ];
        proof.bounds = Some(self.bounds(goal));
        proof.proof_ref = Some(script_digest.to_owned());
        proof.runtime_fallback = goal.is_guarded();
        proof.target = Some("bounded_smt_subset_v1".to_owned());
        proof.artifact_digest = Some(script_digest.to_owned());
        proof.detail = Some("the solver found no admitted input that breaks the claim".to_owned());
        let proof = self.bound(proof);
        let Some((kernel, version)) = &self.kernel else {
            return Ok(vec![proof]);
        };
        Ok(match self.proofs.recheck(goal, *kernel)? {
            Recheck::Confirmed { digest } => {
                let mut again = proof.clone();
                again.class = if *kernel == Kernel::Lean {
                    Class::TheoremProved
                } else {
                    Class::SmtProved
                };
                (again.tool, again.tool_version) = (kernel.to_string(), version.clone());
                again.inputs = vec![kernel_mark(*kernel)];
                again.proof_ref = Some(digest);
                again.detail =
                    Some("the kernel checked the proof again from the source".to_owned());
                vec![proof, again]
            }
            Recheck::Rejected(why) => vec![self.inconclusive(goal, Some(why))],
            Recheck::Inexpressible => vec![proof],
            Recheck::GaveUp => {
                self.kernel_gave_up.set(true);
                vec![proof]
            }
        })
    }

    fn inconclusive(&self, goal: &Goal<'_>, why: Option<String>) -> Method {
        let mut method = ours(Class::AttemptInconclusive, "smt-discharge");
        method.bounds = Some(self.bounds(goal));
        method.runtime_fallback = goal.is_guarded();
        method.detail = why;
        method
    }

    fn bounds(&self, goal: &Goal<'_>) -> String {
        let is_basic = matches!(goal.claim, Claim::Ensures(_))
            && in_basic_subset(self.proofs.analysis.program(), goal.function);
        if is_basic { BASIC_BOUNDS } else { WIDER_BOUNDS }.to_owned()
    }

    fn bound(&self, mut method: Method) -> Method {
        if let Some(digest) = self.artifact {
            method.target = Some(ARTIFACT_TARGET.to_owned());
            method.artifact_digest = Some(digest.to_owned());
        }
        method
    }
}

/// Stands in the `inputs` of a record that a kernel made.
pub fn kernel_mark(kernel: Kernel) -> String {
    format!("kernel:{kernel}")
}

fn ours(class: Class, tool: &str) -> Method {
    Method::new(class, format!("semaprax-{tool}"), COMPILER_VERSION)
}

fn written(assumption: &Assumption) -> manifest::Assumption {
    manifest::Assumption {
        id: assumption.id.get_ref().clone(),
        owner: assumption.owner.clone(),
        rationale: assumption.rationale.clone(),
        scope: assumption.scope.clone(),
        review_by: assumption.review_by.clone().map(|date| date.0),
        dependents: Vec::new(),
    }
}
