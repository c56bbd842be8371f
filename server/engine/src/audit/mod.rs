//! `audit`. Each question is a probe: a function that is added to the source, and goes through the
//! ordinary compiler and prover. So a report is as sure as a `proved`.

mod mutants;
mod probe;
mod probed;
mod weakness;

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use parking_lot::Mutex;
use semaprax_lang::hir::{FuncId, Scalar, Ty};
use semaprax_protocol::{
    Audit, AuditParams, Error, FileRole, Incomplete, Reason, Weakness, Witness,
};

use self::probe::{Probe, Question, Writer};
use self::probed::{Probed, is_proved};
use self::weakness::weakness;
use crate::cache::Reuse;
use crate::files::Files;
use crate::goals::Claim;
use crate::project::Inputs;
use crate::proving::Proofs;
use crate::wording::one_line;
use crate::{Context, Engine, schedule};

/// The probes that are compiled together.
const BATCH_BYTES: usize = 2 << 20;
/// How many mutants of one function, and how many clauses to rule one out, may go to the prover.
const MOST_ATTEMPTS: usize = 2;

impl Engine {
    pub fn audit(&self, context: &Context, params: AuditParams) -> Result<Audit, Error> {
        let inputs = Inputs::read(&Files::new(&self.0.access, &params.source)?)?;
        let analysis = self.analyse(inputs, &params.source, &params.also, Reuse::Cached)?;
        analysis.ensure_compiles()?;
        let declared = analysis
            .focus()
            .flat_map(|module| analysis.declared(module));
        let has_contract = |&id: &FuncId| {
            let function = analysis.function(id);
            function.gap.is_none() && function.requires.len() + function.ensures.len() > 0
        };
        let subjects: Vec<_> = declared.copied().filter(has_contract).collect();
        let proofs = Proofs::new(self, context, &analysis, Reuse::Cached);
        proofs.prove(&subjects)?;

        let mut auditor = Auditor {
            base: &proofs,
            found: Vec::new(),
            is_stable: proofs.is_stable(),
        };
        let (mut batch, mut bytes) = (Vec::new(), 0);
        for (index, &subject) in subjects.iter().enumerate() {
            let probes = auditor.probes(subject);
            bytes += probes.iter().map(|probe| probe.text.len()).sum::<usize>();
            batch.extend(probes);
            if bytes >= BATCH_BYTES || index + 1 == subjects.len() {
                auditor.examine(&std::mem::take(&mut batch))?;
                bytes = 0;
            }
        }

        let mut audit = Audit::default();
        audit.functions = subjects.len() as u64;
        audit.files = analysis
            .focus()
            .map(|module| analysis.file(module).as_read(FileRole::Checked))
            .collect();
        audit.weaknesses = auditor.found;
        audit.weaknesses.sort_by(|a, b| a.location.cmp(&b.location));
        if !auditor.is_stable {
            audit.incomplete.push(match self.0.pool.identity() {
                Err(missing) => Incomplete { reason: Reason::SolverNotProvisioned, message: missing.to_string() },
                Ok(_) => Incomplete {
                    reason: Reason::Timeout,
                    message: "the solver ran out of time or failed; run again, or raise SEMAPRAX_TIMEOUT_MS".to_owned(),
                },
            });
        }
        Ok(audit)
    }
}

struct Auditor<'a> {
    /// Of the program as it is.
    base: &'a Proofs<'a>,
    found: Vec<Weakness>,
    is_stable: bool,
}

/// A probe that the interpreter could not fault.
struct Candidate<'p> {
    probe: &'p Probe,
    id: FuncId,
    witness: Option<Witness>,
}

impl Auditor<'_> {
    fn probes(&self, subject: FuncId) -> Vec<Probe> {
        let (analysis, writer) = (self.base.analysis, || {
            Writer::new(self.base.analysis, subject)
        });
        let mut probes = writer().about_clauses();
        if is_proved(self.base, subject) {
            probes.extend(writer().about_requires());
        }
        // With no promise, any body would do. With a false one, the real body is no standard.
        let clauses = analysis.function(subject).ensures.len();
        let mut goals =
            (0..clauses).filter_map(|index| self.base.goal(subject, Claim::Ensures(index)));
        if clauses > 0
            && !goals.any(|goal| {
                goal.to_wire()
                    .counterexample
                    .is_some_and(|it| it.result.is_some())
            })
        {
            probes.extend(writer().about_mutants());
        }
        probes
    }

    fn examine(&mut self, probes: &[Probe]) -> Result<(), Error> {
        let mut survivors = BTreeMap::new();
        let (proved, is_stable) =
            self.prove(probes, |probed, group| self.candidates(probed, group))?;
        self.is_stable &= is_stable;
        let mut explained = HashSet::new();
        for Candidate { probe, witness, .. } in proved {
            let Some(weakness) = weakness(self.base.analysis, probe, witness) else {
                continue;
            };
            match probe.question {
                Question::Mutant(_) => drop(survivors.insert(probe.subject, weakness)),
                // A dead premise says why its clause is trivial, and comes first.
                Question::DeadPremise { clause, .. } | Question::Trivial(clause)
                    if !explained.insert((probe.subject, clause)) => {}
                _ => self.found.push(weakness),
            }
        }
        self.suggest(&mut survivors)?;
        self.found.extend(survivors.into_values());
        Ok(())
    }

    /// The probes that are proved, of those that `choose` takes from each subject's. Of a subject's
    /// mutants, or of its further clauses, only the first that is proved counts. The flag says that
    /// another run would give the same.
    fn prove<'p>(
        &self,
        probes: &'p [Probe],
        choose: impl Fn(&Probed<'_>, &'p [Probe]) -> Vec<Candidate<'p>> + Sync,
    ) -> Result<(Vec<Candidate<'p>>, bool), Error> {
        let Proofs {
            engine, context, ..
        } = self.base;
        let analysis = engine.with_probes(self.base.analysis, probes);
        let probed = Probed::new(self.base, &analysis, probes)?;
        let groups: Vec<_> = probes.chunk_by(|a, b| a.subject == b.subject).collect();
        let chosen: Vec<_> = groups.iter().map(|_| Mutex::new(Vec::new())).collect();
        let sift = |group: usize| {
            *chosen[group].lock() = choose(&probed, groups[group]);
            context.ensure_live()
        };
        schedule::run(
            &vec![Vec::new(); groups.len()],
            engine.threads(),
            sift,
            None,
        )?;

        let is_alternative = |it: &Candidate<'_>| {
            matches!(
                it.probe.question,
                Question::Mutant(_) | Question::Stronger(_)
            )
        };
        let (mut round, mut alternatives) = (Vec::new(), Vec::new());
        for candidates in chosen {
            let (others, always): (Vec<_>, Vec<_>) = candidates
                .into_inner()
                .into_iter()
                .partition(is_alternative);
            round.extend(always);
            alternatives.push(others.into_iter());
        }
        let (mut proved, mut settled) = (Vec::new(), HashSet::new());
        for _ in 0..MOST_ATTEMPTS {
            let next = alternatives.iter_mut().filter_map(Iterator::next);
            round.extend(next.filter(|it| !settled.contains(&it.probe.subject)));
            probed
                .proofs
                .prove(&round.iter().map(|it| it.id).collect::<Vec<_>>())?;
            for candidate in round.drain(..).filter(|it| probed.is_proved(it.id)) {
                settled.extend(is_alternative(&candidate).then_some(candidate.probe.subject));
                proved.push(candidate);
            }
        }
        Ok((proved, probed.proofs.is_stable()))
    }

    fn candidates<'p>(&self, probed: &Probed<'_>, probes: &'p [Probe]) -> Vec<Candidate<'p>> {
        let base = self.base.analysis;
        let Some(subject) = probed.find(&base.function(probes[0].subject).id) else {
            return Vec::new();
        };
        let (examples, mut mutants) = (LazyCell::new(|| probed.examples(subject)), 0);
        let candidates = probes.iter().filter_map(|probe| {
            let id = probed.find(&probe.id)?;
            let mut witness = None;
            if let Question::Mutant(_) = probe.question {
                let ((input, real), wrong) =
                    (mutants < MOST_ATTEMPTS).then(|| probed.difference(id, &examples))??;
                let found = witness.insert(Witness::default());
                found.args = probed.render_args(id, input);
                found.call = base.call(probe.subject, &found.args);
                (found.result, found.candidate_result) = (
                    Some(probed.render(id, real)),
                    Some(probed.render(id, &wrong)),
                );
            }
            probed.passes_samples(id).then(|| {
                mutants += usize::from(witness.is_some());
                Candidate { probe, id, witness }
            })
        });
        candidates.collect()
    }

    fn suggest(&mut self, survivors: &mut BTreeMap<FuncId, Weakness>) -> Result<(), Error> {
        let analysis = self.base.analysis;
        let probes: Vec<_> = (survivors.keys())
            .flat_map(|&subject| {
                Writer::new(analysis, subject).about_stronger(self.simple_clauses(subject))
            })
            .collect();
        let (proved, is_stable) = self.prove(&probes, |probed, group| {
            let witness = survivors[&group[0].subject].witness.as_ref();
            let candidates = group.iter().filter_map(|probe| {
                let id = probed.find(&probe.id)?;
                (probed.rules_out(id, witness?)? && probed.passes_samples(id)).then_some(
                    Candidate {
                        probe,
                        id,
                        witness: None,
                    },
                )
            });
            candidates.take(MOST_ATTEMPTS).collect()
        })?;
        self.is_stable &= is_stable;
        for Candidate { probe, .. } in proved {
            if let (Question::Stronger(clause), Some(weakness)) =
                (&probe.question, survivors.get_mut(&probe.subject))
            {
                weakness.suggestion = Some(clause.clone());
            }
        }
        Ok(())
    }

    /// Guesses, the strongest first: the body itself if it is short, what was inferred, and bounds.
    fn simple_clauses(&self, subject: FuncId) -> Vec<String> {
        const LONGEST_BODY: usize = 40;
        let analysis = self.base.analysis;
        let function = analysis.function(subject);
        let body = one_line(analysis.text(function.module, function.expr(function.body).span));
        let body = body
            .get(1..body.len().saturating_sub(1))
            .unwrap_or_default()
            .trim();
        let mut clauses = Vec::new();
        if body.len() <= LONGEST_BODY && !body.contains([';', '{']) {
            let is_test = function.return_ty == Ty::Scalar(Scalar::Bool);
            clauses.push(if is_test {
                format!("result == ({body})")
            } else {
                format!("result == {body}")
            });
        }
        let alike = function
            .params()
            .iter()
            .filter(|param| param.ty == function.return_ty);
        let mut bounds: Vec<_> = alike.map(|param| param.name.clone()).collect();
        clauses.extend(bounds.iter().map(|name| format!("result == {name}")));
        clauses.extend(
            self.base
                .report(subject)
                .iter()
                .flat_map(|report| report.result_facts.clone()),
        );
        if let Ty::Scalar(Scalar::Int(ty)) = function.return_ty {
            bounds.push(format!("0{}", ty.suffix()));
            for op in [">", "<", ">=", "<="] {
                clauses.extend(bounds.iter().map(|bound| format!("result {op} {bound}")));
            }
        }
        clauses
    }
}
