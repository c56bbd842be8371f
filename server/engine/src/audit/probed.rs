//! A program with probes added, on which they are run and proved.

use std::cell::OnceCell;
use std::collections::HashMap;

use semaprax_lang::hir::FuncId;
use semaprax_lang::interp::{Host, Machine, Observation, Stop};
use semaprax_lang::value::{self, Value};
use semaprax_protocol::{Error, Witness};

use super::probe::Probe;
use crate::cache::Reuse;
use crate::goals::Claim;
use crate::proving::Proofs;
use crate::{Analysis, Engine};

/// The budget of one run.
const STEPS: u64 = 4_000;
const MOST_RUNS: usize = 96;

pub struct Probed<'a> {
    pub proofs: Proofs<'a>,
}

/// An input on which the real function meets its contract, with its result.
pub type Example = (Vec<Value>, Value);

impl Engine {
    /// Each probe goes at the end of its subject's file, so no position moves.
    pub(super) fn with_probes(&self, analysis: &Analysis, probes: &[Probe]) -> Analysis {
        let mut added: HashMap<_, String> = HashMap::new();
        for probe in probes {
            *added
                .entry(analysis.function(probe.subject).module)
                .or_default() += &probe.text;
        }
        let mut inputs = analysis.inputs.clone();
        for (module, text) in added {
            let file = &mut inputs.modules[module.index()].file;
            file.text = format!("{}\n{text}", file.text).into();
        }
        self.compile_inputs(inputs, Reuse::Nothing)
    }
}

impl<'a> Probed<'a> {
    /// The subjects are proved as `check` proves them, so the two share the cache.
    pub fn new(
        base: &'a Proofs<'a>,
        analysis: &'a Analysis,
        probes: &[Probe],
    ) -> Result<Self, Error> {
        let proofs = Proofs::new(base.engine, base.context, analysis, Reuse::Cached);
        let subjects = probes
            .iter()
            .filter_map(|probe| analysis.find(&base.analysis.function(probe.subject).id));
        proofs.prove(&subjects.collect::<Vec<_>>())?;
        Ok(Self {
            proofs: proofs.for_proof_only(),
        })
    }

    /// None if it does not compile.
    pub fn find(&self, id: &str) -> Option<FuncId> {
        let analysis = self.proofs.analysis;
        analysis
            .find(id)
            .filter(|&found| analysis.function(found).gap.is_none())
    }

    pub fn is_proved(&self, id: FuncId) -> bool {
        is_proved(&self.proofs, id)
    }

    /// Whether the interpreter finds no fault on samples, which saves most proofs.
    pub fn passes_samples(&self, id: FuncId) -> bool {
        let mut machine = self.machine();
        let inputs = self.samples(id);
        let outcomes = inputs.iter().map(|input| machine.observe(id, input));
        let admitted = outcomes.filter(|outcome| !matches!(outcome, Observation::Rejected(_)));
        admitted.take(MOST_RUNS).all(|outcome| match outcome {
            Observation::Returned { ensures, .. } => !ensures
                .iter()
                .any(|it| it.as_ref().map_or_else(is_fault, |holds| !holds)),
            Observation::Stopped(stop) => !is_fault(&stop),
            Observation::Rejected(_) => true,
        })
    }

    /// The shortest to read first.
    pub fn examples(&self, id: FuncId) -> Vec<Example> {
        let mut machine = self.machine();
        let runs = self.samples(id).into_iter().filter_map(|input| {
            let result = machine.call(id, &input).ok()?;
            Some((input, result))
        });
        let mut examples: Vec<_> = runs.take(MOST_RUNS).collect();
        examples.sort_by_cached_key(|(input, _)| self.render_args(id, input).concat().len());
        examples
    }

    /// The first example on which `id` gives another result, if it meets its contract on them all.
    pub fn difference<'e>(
        &self,
        id: FuncId,
        examples: &'e [Example],
    ) -> Option<(&'e Example, Value)> {
        let (mut machine, first) = (self.machine(), OnceCell::new());
        for example in examples {
            let result = machine.call(id, &example.0).ok()?;
            // As text, so that a NaN equals itself.
            if result != example.1 && self.render(id, &result) != self.render(id, &example.1) {
                first.get_or_init(|| (example, result));
            }
        }
        first.into_inner()
    }

    /// Whether the last `ensures` clause of `id` is false of the mutant's result.
    pub fn rules_out(&self, id: FuncId, witness: &Witness) -> Option<bool> {
        let (program, function) = (
            self.proofs.analysis.program(),
            self.proofs.analysis.function(id),
        );
        let args = function.params().iter().zip(&witness.args);
        let input: Option<Vec<_>> = args
            .map(|(param, text)| value::parse(program, param.ty, text).ok())
            .collect();
        let result = value::parse(
            program,
            function.return_ty,
            witness.candidate_result.as_ref()?,
        )
        .ok()?;
        Some(self.machine().check_ensures(id, &input?, &result).last() == Some(&Ok(false)))
    }

    pub fn render(&self, id: FuncId, result: &Value) -> String {
        let analysis = self.proofs.analysis;
        value::render(analysis.program(), analysis.function(id).return_ty, result)
    }

    pub fn render_args(&self, id: FuncId, input: &[Value]) -> Vec<String> {
        let analysis = self.proofs.analysis;
        let params = analysis.function(id).params().iter().zip(input);
        params
            .map(|(param, value)| value::render(analysis.program(), param.ty, value))
            .collect()
    }

    fn samples(&self, id: FuncId) -> Vec<Vec<Value>> {
        let analysis = self.proofs.analysis;
        let params = analysis.function(id).params();
        let mut inputs = self.proofs.with_prover(|prover| prover.sample_inputs(id));
        inputs.retain(|input| {
            params
                .iter()
                .zip(input)
                .all(|(param, it)| value::is_valid(analysis.program(), param.ty, it))
        });
        inputs
    }

    fn machine(&self) -> Machine<'a> {
        let mut machine = Machine::new(self.proofs.analysis.program(), STEPS);
        machine.host = Some(Host::default());
        machine
    }
}

/// Every goal but its preconditions, which are its callers' business.
pub fn is_proved(proofs: &Proofs<'_>, id: FuncId) -> bool {
    let mut goals = proofs
        .goals_of(id)
        .filter(|goal| !matches!(goal.claim, Claim::Requires(_)));
    proofs.report(id).is_some() && goals.all(|goal| goal.verdict.is_proved())
}

fn is_fault(stop: &Stop) -> bool {
    matches!(
        stop,
        Stop::Failure(_) | Stop::Diverges { .. } | Stop::TooDeep { .. }
    )
}
