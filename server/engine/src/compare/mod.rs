//! `compare`: matches the declarations of two versions, and judges what became of each.

mod contracts;
mod decide;
mod laws;
mod matching;
mod policy;
mod proofs;
mod reach;
mod unchecked;

use std::cell::Cell;

use semaprax_evidence::delta::Delta;
use semaprax_evidence::manifest::Manifest;
use semaprax_protocol::{
    self as wire, ChangeKind, CheckParams, CiStatus, CompareParams, Comparison, Error, Incomplete,
    Profile, Reason, Source,
};

use crate::cache::Reuse;
use crate::files::Files;
use crate::gate::Rules;
use crate::manifest::Recorder;
use crate::policy::{Baseline, Coverage};
use crate::project::Inputs;
use crate::proving::Proofs;
use crate::{Analysis, Context, Engine, codes};

/// One of the two versions, with its goals decided.
struct Side<'a> {
    analysis: &'a Analysis,
    rules: &'a Rules,
    coverage: Coverage<'a>,
    proofs: Proofs<'a>,
}

impl Engine {
    pub fn compare(&self, context: &Context, params: CompareParams) -> Result<Comparison, Error> {
        let (old, new) = (
            self.version(&params.base, &params)?,
            self.version(&params.candidate, &params)?,
        );
        let (base, candidate) = (
            Side::new(self, context, &old)?,
            Side::new(self, context, &new)?,
        );

        let mut comparison = Comparison::default();
        comparison.profile = base.profile().min(candidate.profile());
        comparison.changes = policy::changes(&base, &candidate)?;
        contracts::compare(&base, &candidate, &mut comparison)?;
        comparison
            .changes
            .extend(reach::unreached(&base, &candidate));
        self.0.caches.units.flush();
        context.ensure_live()?;
        let as_of = params.as_of.as_deref();
        comparison.delta = to_wire(Delta::between(
            &base.manifest()?,
            &candidate.manifest()?,
            as_of,
        ))?;
        (comparison.base_files, comparison.candidate_files) = (base.files(), candidate.files());

        for change in &mut comparison.changes {
            let is_benign = matches!(
                change.change,
                ChangeKind::PostconditionStrengthened
                    | ChangeKind::PreconditionWeakened
                    | ChangeKind::BehaviourChanged
                    | ChangeKind::BodyUndecided
            );
            let would_fail = !is_benign && comparison.profile != Profile::ReportOnly;
            change.accepted = would_fail && params.accept.contains(&change.declaration_id);
            change.fails_gate = would_fail && !change.accepted;
        }
        comparison
            .changes
            .sort_by_key(|change| (!change.fails_gate, !change.accepted));
        let fails = comparison.changes.iter().any(|change| change.fails_gate);
        comparison.ci_status = if fails || !comparison.incomplete.is_empty() {
            CiStatus::Fail
        } else {
            CiStatus::Pass
        };
        Ok(comparison)
    }

    fn version(&self, source: &Source, params: &CompareParams) -> Result<(Analysis, Rules), Error> {
        let files = Files::new(&self.0.access, source)?;
        let inputs = Inputs::read(&files)?;
        let mut gate = CheckParams::default();
        (gate.profile, gate.as_of) = (params.profile.clone(), params.as_of.clone());
        let rules = Rules::read(&files, &inputs, &gate, Baseline::read(&files, &inputs)?)?;
        let analysis = self.compile_inputs(inputs, Reuse::Cached);
        analysis.ensure_compiles()?;
        Ok((analysis, rules))
    }
}

impl<'a> Side<'a> {
    fn new(
        engine: &'a Engine,
        context: &'a Context,
        (analysis, rules): &'a (Analysis, Rules),
    ) -> Result<Self, Error> {
        let coverage = Coverage::new(rules.config.as_ref(), analysis)?;
        let proofs = Proofs::new(engine, context, analysis, Reuse::Cached);
        // A function may have moved to any module of the project.
        proofs.prove(&analysis.roots(analysis.own_modules()))?;
        Ok(Self {
            analysis,
            rules,
            coverage,
            proofs,
        })
    }

    fn profile(&self) -> Profile {
        self.rules.ruling.in_focus(self.analysis).profile
    }

    fn files(&self) -> Vec<String> {
        self.analysis
            .focus()
            .map(|module| self.analysis.file(module).path.clone())
            .collect()
    }

    fn manifest(&self) -> Result<Manifest, Error> {
        let (proofs, coverage) = (&self.proofs, &self.coverage);
        Recorder {
            proofs,
            coverage,
            artifact: None,
            kernel: None,
            kernel_gave_up: Cell::new(false),
        }
        .manifest()
    }
}

fn note_incomplete(comparison: &mut Comparison, incomplete: Incomplete) {
    let is_moot = incomplete.reason == Reason::Timeout && comparison.profile == Profile::ReportOnly;
    if !is_moot
        && comparison
            .incomplete
            .iter()
            .all(|known| known.reason != incomplete.reason)
    {
        comparison.incomplete.push(incomplete);
    }
}

fn to_wire(delta: Delta) -> Result<wire::Delta, Error> {
    serde_json::to_value(delta)
        .and_then(serde_json::from_value)
        .map_err(codes::internal)
}
