//! `export_certificate` and `export_theorem`.

mod claim;
mod kernel;
mod renew;
mod verify;

use semaprax_evidence::certificate::{self as document, Claim as _, Export};
use semaprax_protocol::{
    Certificate, CertifiedGoal, Error, ExportCertificateParams, ExportTheoremParams, Theorem,
};
use semaprax_prover::{Certified, NotCertifiable, in_basic_subset};

pub use kernel::Recheck;

use self::claim::{RebuiltClaim, Target};
use crate::cache::Reuse;
use crate::goals::Claim;
use crate::proving::Proofs;
use crate::{Analysis, COMPILER_VERSION, Context, Engine, codes};

impl Engine {
    pub fn export_certificate(
        &self,
        context: &Context,
        params: ExportCertificateParams,
    ) -> Result<Certificate, Error> {
        let goal = asked_goal(&params)?;
        let analysis = self.open(&params.source, Reuse::Cached)?;
        let proofs = Proofs::new(self, context, &analysis, Reuse::Cached);
        Ok(self.export(&proofs, &params.declaration_id, goal)?.0)
    }

    /// The certificate, and the call that refutes the goal if one does.
    fn export(
        &self,
        proofs: &Proofs<'_>,
        declaration_id: &str,
        goal: document::Goal,
    ) -> Result<(Certificate, Option<String>), Error> {
        let analysis = proofs.analysis;
        let target = exported_target(analysis, declaration_id, goal)?;
        let is_basic = matches!(goal, document::Goal::Postcondition(_))
            && in_basic_subset(analysis.program(), target.function)
            && analysis.artifact().is_ok();
        let (certified, claim) = proofs.certify(target, is_basic)?;
        let file = analysis.file(target.module);
        let counterexample = certified.counterexample.as_ref().map(claim::recordable);
        let facts = Export {
            path: &file.path,
            source: file.text.as_bytes(),
            declaration_id,
            goal,
            compiler_version: COMPILER_VERSION,
            solver_version: self.solver_version(),
            limits: document::Limits {
                timeout_ms: self.timeout_ms(),
                max_output_bytes: self.0.pool.config().output_bytes as u64,
            },
            hints: (!is_basic).then_some(&certified.hints),
            counterexample: counterexample.as_ref(),
        };
        let certificate = document::export(facts, &claim);
        let refutation = certified
            .counterexample
            .as_ref()
            .map(|found| analysis.call_of(found));
        Ok((Certificate { certificate }, refutation))
    }

    pub fn export_theorem(
        &self,
        context: &Context,
        ExportTheoremParams(params): ExportTheoremParams,
    ) -> Result<Theorem, Error> {
        let goal = asked_goal(&params)?;
        let analysis = self.open(&params.source, Reuse::Cached)?;
        let target = exported_target(&analysis, &params.declaration_id, goal)?;
        let (certified, claim) =
            Proofs::new(self, context, &analysis, Reuse::Cached).certify(target, false)?;
        if let Some(found) = &certified.counterexample {
            return Err(nothing_to_certify(format!(
                "the goal is no theorem: {} refutes it",
                analysis.call_of(found)
            )));
        }
        Ok(Theorem {
            theorem: claim.theorem().map_err(nothing_to_certify)?,
        })
    }
}

impl<'a> Proofs<'a> {
    fn certify(
        &self,
        target: Target,
        is_basic: bool,
    ) -> Result<(Certified, RebuiltClaim<'a>), Error> {
        self.prove(&[target.function])?;
        let Target {
            function, claim, ..
        } = target;
        let id = &self.analysis.function(function).id;
        let refusal = |why: String| {
            nothing_to_certify(match claim {
                Claim::Ensures(index) => {
                    format!("`ensures` clause {index} of `{id}` has no certificate: {why}")
                }
                Claim::Termination => {
                    format!("the termination of `{id}` has no certificate: {why}")
                }
                _ => format!("the safety of `{id}` has no certificate: {why}"),
            })
        };
        let decided = self.goal(function, claim).ok_or_else(|| {
            nothing_to_certify(format!(
                "`{id}` has no `termination` goal, since it neither loops nor recurses"
            ))
        })?;
        if let Some((_, detail)) = decided.open_reason() {
            return Err(refusal(format!("the goal is inconclusive: {detail}")));
        }
        let goal = target.goal().map_err(nothing_to_certify)?;
        let certified = self.with_prover(|prover| prover.certify(function, &goal, is_basic));
        let certified = certified.map_err(|NotCertifiable(why)| refusal(why))?;
        let claim = RebuiltClaim::new(
            self.analysis,
            self.solver(),
            target,
            &certified.hints,
            self.engine.timeout_ms(),
        );
        Ok((certified, claim.map_err(nothing_to_certify)?))
    }
}

fn asked_goal(params: &ExportCertificateParams) -> Result<document::Goal, Error> {
    match (params.ensures_index, params.goal) {
        (Some(index), None) => Ok(document::Goal::Postcondition(index)),
        (None, Some(CertifiedGoal::Safety)) => Ok(document::Goal::Safety),
        (None, Some(CertifiedGoal::Law)) => Ok(document::Goal::Law),
        (None, Some(CertifiedGoal::Termination)) => Ok(document::Goal::Termination),
        _ => Err(Error::invalid_params(
            "give exactly one of `ensures_index` and `goal`",
        )),
    }
}

fn exported_target(analysis: &Analysis, id: &str, goal: document::Goal) -> Result<Target, Error> {
    analysis.ensure_compiles()?;
    let target = Target::find(analysis, id, goal).map_err(nothing_to_certify)?;
    if !analysis.in_focus(target.module) {
        let path = &analysis.file(target.module).path;
        return Err(nothing_to_certify(format!(
            "`{id}` is declared in {path}; name that file"
        )));
    }
    Ok(target)
}

fn nothing_to_certify(why: String) -> Error {
    Error::new(codes::NOTHING_TO_CERTIFY, why)
}
