//! One goal, rebuilt from the source, as the evidence crate wants to see it.

use std::collections::BTreeSet;

use semaprax_evidence::certificate::{self as document, ModelEntry, Sort};
use semaprax_lang::hir::{FuncId, FunctionKind, ModuleId, Scalar, Span, Ty};
use semaprax_lang::interp::MAX_FRAMES;
use semaprax_prover::{Call, Counterexample, Rebuilt, Violation};
use serde_json::Value;

use crate::Analysis;
use crate::goals::Claim;
use crate::proving::PooledSolver;
use crate::wording::{one_line, trap_detail};

/// What a certificate is about.
#[derive(Clone, Copy)]
pub struct Target {
    pub function: FuncId,
    /// Never a precondition.
    pub claim: Claim,
    /// Where it is declared. A law may stand apart from its function.
    pub module: ModuleId,
}

pub struct RebuiltClaim<'a> {
    analysis: &'a Analysis,
    solver: PooledSolver<'a>,
    target: Target,
    /// Replay takes the input from the model, and follows the reference's rule.
    is_basic: bool,
    rebuilt: Rebuilt<'a>,
}

impl Target {
    /// The error says why the program has no such goal.
    pub fn find(analysis: &Analysis, id: &str, goal: document::Goal) -> Result<Self, String> {
        if goal == document::Goal::Law {
            let law = analysis
                .law(id)
                .ok_or_else(|| format!("no law has the id `{id}`"))?;
            let (function, claim) = Claim::of_law(law);
            if claim.certifiable().is_none() {
                return Err(format!(
                    "`{id}` repeats a precondition, and those are not certified"
                ));
            }
            return Ok(Self {
                function,
                claim,
                module: law.module,
            });
        }
        let function = analysis.find(id).ok_or_else(|| match analysis.named(id) {
            _ if analysis.law(id).is_some() => format!("`{id}` is a law; ask for the goal `law`"),
            [named, ..] => format!(
                "no function has the id `{id}`; the one of that name is `{}`",
                analysis.function(*named).id
            ),
            [] => format!("no function has the id `{id}`"),
        })?;
        let clauses = analysis.function(function).ensures.len() as u64;
        let claim = match goal {
            document::Goal::Postcondition(index) if index < clauses => {
                Claim::Ensures(index as usize)
            }
            document::Goal::Postcondition(_) if clauses == 0 => {
                return Err(format!(
                    "`{id}` has no `ensures` clause; its `safety` goal can be certified"
                ));
            }
            document::Goal::Postcondition(index) => {
                return Err(format!(
                    "`{id}` has no `ensures` clause {index}; they count from 0 to {}",
                    clauses - 1
                ));
            }
            document::Goal::Termination => Claim::Termination,
            _ => Claim::Safety,
        };
        Ok(Self {
            function,
            claim,
            module: analysis.function(function).module,
        })
    }

    pub fn goal(self) -> Result<semaprax_prover::Goal, String> {
        self.claim
            .certifiable()
            .ok_or_else(|| "a precondition has no certificate".to_owned())
    }
}

impl<'a> RebuiltClaim<'a> {
    /// Asks no solver and no cache. The error says what is wrong with the hints.
    pub fn new(
        analysis: &'a Analysis,
        solver: PooledSolver<'a>,
        target: Target,
        hints: &Value,
        timeout_ms: u64,
    ) -> Result<Self, String> {
        let rebuilt = semaprax_prover::rebuild(
            analysis.program(),
            analysis.graph(),
            target.function,
            &target.goal()?,
            hints,
            timeout_ms,
        );
        Ok(Self {
            analysis,
            solver,
            target,
            is_basic: hints.is_null(),
            rebuilt: rebuilt.map_err(|why| why.to_string())?,
        })
    }

    fn args_from_model(&self, recorded: &document::Counterexample) -> Vec<String> {
        let params = self.analysis.function(self.target.function).params().iter();
        let args = params.map(|param| match param.ty {
            Ty::Scalar(Scalar::Int(ty)) => format!("{}{}", recorded.int(&param.name), ty.suffix()),
            _ => recorded.bool(&param.name).to_string(),
        });
        args.collect()
    }
}

impl document::Claim for RebuiltClaim<'_> {
    fn statement(&self) -> String {
        let function = self.analysis.function(self.target.function);
        let text = |span: Span| one_line(self.analysis.text(function.module, span));
        let mut parts = vec![self.analysis.signature(self.target.function)];
        parts.extend(function.requires.iter().map(|clause| text(clause.span)));
        parts.push(match self.target.claim {
            Claim::Requires(index) => text(function.requires[index].span),
            Claim::Termination => format!("ends, within {MAX_FRAMES} frames"),
            Claim::Ensures(index) if function.kind == FunctionKind::Law => {
                text(function.expr(function.ensures[index].expr).span)
            }
            Claim::Ensures(index) => text(function.ensures[index].span),
            Claim::Safety if function.ensures.is_empty() => "never fails".to_owned(),
            Claim::Safety => "has no failure other than its own `ensures` being false".to_owned(),
        });
        parts.join(" ")
    }

    fn revision(&self) -> String {
        self.analysis.revision(self.target.module)
    }

    /// Imports are followed too, since a type can come from a module that lends no function.
    fn sources(&self) -> Vec<(String, &[u8])> {
        let modules = &self.analysis.program().modules;
        let functions = self.rebuilt.relies_on.iter().chain([&self.target.function]);
        let mut pending: Vec<_> = functions
            .map(|&id| self.analysis.function(id).module)
            .chain([self.target.module])
            .collect();
        let mut used = BTreeSet::new();
        while let Some(module) = pending.pop() {
            if used.insert(module) {
                pending.extend(&modules[module.index()].imports);
            }
        }
        used.into_iter()
            .map(|module| named_source(self.analysis, module))
            .collect()
    }

    fn script(&self) -> &str {
        &self.rebuilt.script
    }

    fn bounds(&self) -> String {
        self.rebuilt.bounds.clone()
    }

    fn theorem(&self) -> Result<String, String> {
        self.rebuilt.lean()
    }

    fn artifact(&self) -> Option<&[u8]> {
        self.analysis
            .artifact()
            .ok()
            .map(|artifact| artifact.wasm.as_slice())
    }

    fn replay(
        &self,
        recorded: &document::Counterexample,
    ) -> Result<document::Counterexample, String> {
        let args = match self.is_basic {
            true => self.args_from_model(recorded),
            false => recorded.args.clone(),
        };
        let (call, goal) = (
            Call {
                args,
                world: recorded.world.clone(),
            },
            self.target.goal()?,
        );
        let replay = |goal| {
            semaprax_prover::replay(self.analysis.program(), self.target.function, goal, &call)
        };
        let against_goal = replay(Some(&goal))?;
        // The basic form records the first clause that fails, which need not be the goal's.
        Ok(recordable(&if self.is_basic {
            replay(None)?
        } else {
            against_goal
        }))
    }

    fn some_input_returns(&self) -> bool {
        self.rebuilt.some_input_returns(&self.solver)
    }
}

/// A file's bytes, under a name that stays the same when the project is moved.
pub fn named_source(analysis: &Analysis, module: ModuleId) -> (String, &[u8]) {
    let input = &analysis.inputs.modules[module.index()];
    let name = input
        .name
        .as_ref()
        .unwrap_or(&analysis.program().modules[module.index()].name);
    (name.clone(), input.file.text.as_bytes())
}

/// The file that should declare the certificate's goal, or why the source cannot be the right one.
pub fn declaring_module(
    analysis: &Analysis,
    certificate: &document::Certificate,
) -> Result<ModuleId, String> {
    let (id, first) = (&certificate.declaration_id, analysis.first_in_focus());
    // A loose file is recorded by its module's name, and a project's files by their paths.
    let names: Vec<_> = certificate.source_names().collect();
    let is_path = |name: &&str| name.contains('/') || name.ends_with(".spx");
    let is_of_project = names.len() > 1 || names.iter().any(is_path);
    let is_apart = analysis.has_errors()
        && certificate
            .confirm_source(named_source(analysis, first).1)
            .is_ok();
    if analysis.inputs.project.is_none() && is_of_project {
        return Err(format!(
            "the certificate was made in a project, so the whole project is needed: it relies on {}",
            names.join(", ")
        ));
    }
    if analysis.inputs.project.is_none() && is_apart {
        return Err("the file is the recorded one but does not compile alone; if it was in a project, the whole project is needed".to_owned());
    }
    match Target::find(analysis, id, certificate.goal) {
        Ok(Target { module, .. }) if analysis.in_focus(module) => Ok(module),
        Ok(Target { module, .. }) => Err(format!(
            "`{id}` is declared in {}; name that file, or the project",
            analysis.file(module).path
        )),
        Err(_) => Ok(first),
    }
}

pub fn recordable(found: &Counterexample) -> document::Counterexample {
    let violation = match &found.violation {
        Violation::Ensures { index, .. } => document::Violation::EnsuresViolated(*index as u64),
        Violation::Trapped {
            cause, in_requires, ..
        } => document::Violation::Trapped(trap_detail(*cause, *in_requires)),
        Violation::Diverges { .. } => document::Violation::Diverges,
        Violation::TooDeep { .. } => document::Violation::TooDeep,
    };
    let model = found.model.iter().map(|entry| ModelEntry {
        name: entry.name.clone(),
        sort: if entry.is_bool { Sort::Bool } else { Sort::Int },
        value: entry.value.clone(),
    });
    let mut recorded =
        document::Counterexample::new(violation, model.collect(), found.args.clone());
    recorded.world.clone_from(&found.world);
    recorded
}
