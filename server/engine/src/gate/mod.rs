//! `check` and `baseline`.

mod failures;
mod findings;
mod fix;
mod judge;
mod notes;
mod summary;
mod verdicts;

use std::cell::Cell;
use std::sync::Arc;

use semaprax_protocol::{
    BaselineFile, BaselineParams, CHECK_SCHEMA, CheckParams, CheckReport, CiStatus, Error,
    FileRead, FileRole, Severity, Source,
};

use self::judge::Judge;
use crate::cache::Reuse;
use crate::files::{File, Files};
use crate::policy::{self, Baseline, Config, Date, Ruling};
use crate::project::Inputs;
use crate::proving::Proofs;
use crate::{Analysis, Context, Engine, codes};

/// What a program is held to.
pub struct Rules {
    pub config: Option<Config>,
    pub baseline: Baseline,
    pub ruling: Ruling,
    pub as_of: Option<Date>,
}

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
        let files = Files::new(&self.0.access, &params.source)?;
        let mut inputs = Inputs::read(&files)?;
        inputs.focus = 0..inputs.own_modules();
        let rules = Rules::read(&files, &inputs, &params, Baseline::default())?;
        let analysis = self.compile_inputs(inputs, Reuse::Cached);
        analysis.ensure_compiles()?;
        let report = self.judge(context, &analysis, &rules, Reuse::Cached)?;
        if let Some(incomplete) = report.incomplete.first() {
            return Err(Error::new(
                codes::INCOMPLETE,
                format!("a baseline needs a complete check: {}", incomplete.message),
            ));
        }
        let failing = report
            .diagnostics
            .iter()
            .filter(|found| found.severity == Severity::Error && found.fingerprint.is_some());
        let mut file = BaselineFile::default();
        file.path = files.spell(&Baseline::place(&analysis.inputs));
        file.findings = failing.clone().count() as u64;
        file.text = Baseline::write(failing)?;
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
            let analysis = Arc::new(self.compile_inputs(inputs, reuse));
            if let Some(observer) = &context.observer {
                observer.analysed(&analysis);
            }
            self.judge(context, &analysis, &rules, reuse)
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
        Ok(rules.files_read(&inputs))
    }

    fn judge(
        &self,
        context: &Context,
        analysis: &Analysis,
        rules: &Rules,
        reuse: Reuse,
    ) -> Result<CheckReport, Error> {
        let proofs = Proofs::new(self, context, analysis, reuse);
        let judge = Judge::new(&proofs, rules)?;
        let mut roots = analysis.roots(analysis.focus());
        // Their reports say which failures can be reached.
        roots.extend(analysis.entries());
        let left = proofs.load(&roots);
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
}

impl Rules {
    pub fn read(
        files: &Files<'_>,
        inputs: &Inputs,
        params: &CheckParams,
        baseline: Baseline,
    ) -> Result<Self, Error> {
        let invocation = params
            .profile
            .as_deref()
            .map(policy::parse_profile)
            .transpose()?;
        let as_of = policy::parse_as_of(params.as_of.as_deref())?;
        let config = Config::find(files, inputs)?;
        let ruling = Ruling::of_program(config.as_ref(), params.target.as_deref(), invocation)?;
        Ok(Self {
            config,
            baseline,
            ruling,
            as_of,
        })
    }

    fn files_read(&self, inputs: &Inputs) -> Vec<FileRead> {
        let role_of = |index| {
            if inputs.focus.contains(&index) {
                FileRole::Checked
            } else {
                FileRole::Dependency
            }
        };
        let modules = inputs
            .modules
            .iter()
            .enumerate()
            .map(|(index, module)| (&module.file, role_of(index)));
        let manifests = inputs.project.iter().flat_map(|project| {
            [&project.manifest.file]
                .into_iter()
                .chain(&project.dependency_manifests)
        });
        let read = modules
            .chain(manifests.map(|file| (file, FileRole::Manifest)))
            .chain(
                self.config
                    .iter()
                    .map(|config| (&config.file, FileRole::Configuration)),
            )
            .chain(
                self.baseline
                    .file
                    .iter()
                    .map(|file| (file, FileRole::Baseline)),
            );
        let listed = |(file, role): (&File, _)| FileRead {
            path: file.path.clone(),
            role,
            sha256: format!("sha256:{}", hex::encode(file.digest)),
        };
        read.map(listed).collect()
    }
}

fn blank_report(least: &Ruling, strictest: &Ruling) -> CheckReport {
    let mut report = CheckReport::default();
    report.schema = CHECK_SCHEMA.to_owned();
    report.ci_status = CiStatus::Fail;
    report.least_profile = least.profile;
    report.profile = strictest.profile;
    report.profile_origin = strictest.origin.clone();
    report
}
