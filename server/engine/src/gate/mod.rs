//! `check` and `baseline`.

mod failures;
mod findings;
mod fix;
mod identity;
mod judge;
mod notes;
mod rules;
mod scope;
mod summary;
mod verdicts;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use semaprax_protocol::{
    BaselineFile, BaselineParams, CheckParams, CheckReport, Error, FileRead, Profile, Severity,
    Source,
};

pub use self::rules::Rules;
pub use self::scope::Scope;

use self::judge::Judge;
use self::summary::blank_report;
use crate::cache::Reuse;
use crate::files::Files;
use crate::policy::{self, Baseline, Recorded, Ruling};
use crate::project::Inputs;
use crate::proving::Proofs;
use crate::{Context, Engine, codes};

impl Engine {
    pub fn check(&self, context: &Context, params: CheckParams) -> Result<CheckReport, Error> {
        let mut report = self.gate(context, &params, Reuse::Cached)?;
        report
            .goals
            .truncate(params.max_goals.map_or(usize::MAX, |most| most as usize));
        Ok(report)
    }

    /// Covers the whole project, whichever of its files is named.
    pub fn baseline(
        &self,
        context: &Context,
        BaselineParams(params): BaselineParams,
    ) -> Result<BaselineFile, Error> {
        if params.functions.is_some() {
            return Err(Error::invalid_params(
                "a baseline covers the whole program, so it takes no `functions`",
            ));
        }
        let files = Files::new(&self.0.access, &params.source)?;
        let mut inputs = Inputs::read(&files)?;
        inputs.focus = 0..inputs.own_modules();
        // One that is unusable is written anew.
        let earlier = Baseline::read(&files, &inputs).unwrap_or_default();
        let mut rules = Rules::read(&files, &inputs, &params, Baseline::default())?;
        let analysis = self.compile_inputs(inputs, Reuse::Cached);
        analysis.ensure_compiles()?;
        let proofs = self.proofs(context, &analysis, params.effort, Reuse::Cached)?;
        let scope = Scope::default();
        proofs.prove(&scope.roots(&analysis))?;

        let (report, mut recorded) = Judge::new(&proofs, &rules, &scope)?
            .final_findings(|found| found.severity == Severity::Error)?;
        // An entry stays for as long as its finding does, though this profile lets that pass.
        (rules.ruling.profile, rules.baseline) = (Profile::RequireStatic, earlier);
        let (_, kept) =
            Judge::new(&proofs, &rules, &scope)?.final_findings(|found| found.baselined)?;
        let could_lose = !rules.baseline.findings.is_empty() && !proofs.is_stable();
        if !report.incomplete.is_empty() || could_lose {
            let why = report
                .incomplete
                .first()
                .map_or("the solver timed out or failed; run again", |it| {
                    &it.message
                });
            return Err(Error::new(
                codes::INCOMPLETE,
                format!("a baseline needs a complete check: {why}"),
            ));
        }
        recorded.extend(kept);
        let mut file = BaselineFile::default();
        file.path = files.spell(&Baseline::place(&analysis.inputs));
        file.findings = recorded.len() as u64;
        file.text = Baseline::write(recorded)?;
        Ok(file)
    }

    /// A fault in any file that the gate reads is a result, and not an error.
    pub(crate) fn gate(
        &self,
        context: &Context,
        params: &CheckParams,
        reuse: Reuse,
    ) -> Result<CheckReport, Error> {
        let invocation = params
            .profile
            .as_deref()
            .map(policy::parse_profile)
            .transpose()?;
        let attempt = || {
            let files = Files::new(&self.0.access, &params.source)?;
            let inputs = Inputs::read(&files)?;
            let rules = Rules::read(&files, &inputs, params, Baseline::read(&files, &inputs)?)?;
            if let Some(config) = &rules.config {
                config.ensure_sources_exist(&files)?;
            }
            let analysis = Arc::new(self.analyse(inputs, &params.source, &params.also, reuse)?);
            if let Some(observer) = &context.observer {
                observer.analysed(&analysis);
            }
            let scope = Scope::new(&analysis, params.functions.as_deref(), params.allow_absent)?;
            judge(
                &self.proofs(context, &analysis, params.effort, reuse)?,
                &rules,
                &scope,
            )
        };
        match attempt() {
            Err(error) if !error.diagnostics.is_empty() => {
                let ruling = Ruling::of_program(None, None, invocation)?;
                let mut report = blank_report(&ruling, &ruling);
                report.summary.errors = error.diagnostics.len() as u64;
                report.diagnostics = error.diagnostics;
                Ok(report)
            }
            outcome => outcome,
        }
    }

    /// What the gate would read now. Nothing is compiled or proved.
    pub fn files_of_gate(&self, source: &Source) -> Result<Vec<FileRead>, Error> {
        let files = Files::new(&self.0.access, source)?;
        let inputs = Inputs::read(&files)?;
        let rules = Rules::read(
            &files,
            &inputs,
            &CheckParams::default(),
            Baseline::read(&files, &inputs)?,
        )?;
        Ok(rules.files_read(&inputs, |index| inputs.focus.contains(&index)))
    }
}

/// The findings in focus that the baseline excuses.
pub fn baselined(proofs: &Proofs<'_>, rules: &Rules) -> Result<BTreeSet<Recorded>, Error> {
    Ok(Judge::new(proofs, rules, &Scope::default())?
        .final_findings(|found| found.baselined)?
        .1)
}

/// Proves what is left, and shows an observer the report as it grows.
fn judge(proofs: &Proofs<'_>, rules: &Rules, scope: &Scope) -> Result<CheckReport, Error> {
    let Proofs {
        analysis, context, ..
    } = proofs;
    let judge = Judge::new(proofs, rules, scope)?;
    let left = proofs.load(&scope.roots(analysis));
    let Some(observer) = &context.observer else {
        proofs.prove_units(&left, None)?;
        return judge.final_report();
    };
    let shown = Cell::new(None);
    let show = || {
        let report = judge.report();
        let decided = Some(report.goals.len());
        if shown.replace(decided) < decided {
            observer.partial(report);
        }
    };
    if analysis.has_errors() && !left.is_empty() {
        show();
    }
    let watch = |done| {
        observer.progress(done, left.len());
        show();
    };
    proofs.prove_units(&left, Some(&watch))?;
    // Lean can take seconds.
    if judge.theorem_laws().next().is_some() {
        show();
    }
    judge.final_report()
}
