//! `explain`. The function is proved afresh, so that there is something to watch.

use std::time::Instant;

use parking_lot::Mutex;
use semaprax_lang::hir::{FuncId, Law};
use semaprax_protocol::{self as wire, Error, ExplainParams, ExplainedGoal, FileRole};
use semaprax_prover::{Answer, Attempt, Query, Solver, SolverError};

use crate::cache::Reuse;
use crate::goals::{Claim, Goal};
use crate::{Analysis, Context, Engine};

impl Engine {
    pub fn explain(
        &self,
        context: &Context,
        params: ExplainParams,
    ) -> Result<wire::Explanation, Error> {
        let analysis = self.open(&params.source, Reuse::Cached)?;
        analysis.ensure_compiles()?;
        let (id, law) = subject(&analysis, &params.declaration_id)?;
        let function = analysis.function(id);
        let proofs = self.proofs(context, &analysis, params.effort, Reuse::Cached)?;
        proofs.prove(&analysis.roots_of(id).collect::<Vec<_>>())?;

        let recorder = Recorder {
            solver: &proofs.solver(),
            queries: params.queries.then(Mutex::default),
        };
        let started = Instant::now();
        let found = proofs.with_prover_on(&recorder, |prover| prover.explain(id));
        let found = found.map_err(|_| Error::cancelled())?;
        context.ensure_live()?;

        let mut shown = wire::Explanation::default();
        shown.elapsed_ms = started.elapsed().as_millis() as u64;
        shown.declaration_id = law.map_or(&function.id, |law| &law.id).clone();
        let goals: Vec<_> = match law {
            Some(law) => proofs.goal_of_law(law).into_iter().collect(),
            None => proofs.goals_of(id).collect(),
        };
        shown.goals = goals
            .iter()
            .map(|goal| explained(goal, &found.attempts))
            .collect();
        shown.attempts = found.attempts.iter().map(attempt).collect();
        let report = &found.report;
        shown.loops = analysis.loop_facts(id, report).collect();
        shown.result_facts.clone_from(&report.result_facts);
        shown.decreases.clone_from(&report.decreases);
        let undecided = report
            .undecided
            .iter()
            .filter_map(|site| analysis.related(site, format!("`{}`", analysis.quote_site(site))));
        shown.undecided = undecided.collect();
        shown.rejected = report
            .rejected
            .iter()
            .filter_map(|hint| analysis.rejection(hint))
            .collect();
        shown.files = vec![analysis.file(function.module).as_read(FileRole::Checked)];
        shown.ir = params.ir.then_some(found.ir);
        shown.queries = recorder.queries.map(Mutex::into_inner).unwrap_or_default();
        Ok(shown)
    }
}

fn subject<'a>(analysis: &'a Analysis, word: &str) -> Result<(FuncId, Option<&'a Law>), Error> {
    match analysis.law(word) {
        Some(law) => Ok((Claim::of_law(law).0, Some(law))),
        None => Ok((
            analysis
                .by_id_or_name(word)
                .map_err(Error::invalid_params)?,
            None,
        )),
    }
}

fn explained(goal: &Goal<'_>, attempts: &[Attempt]) -> ExplainedGoal {
    let mut shown = ExplainedGoal::default();
    shown.goal = goal.to_wire();
    let Some(own) = goal.claim.certifiable() else {
        return shown;
    };
    for attempt in attempts {
        if !shown.tried.iter().any(|it| it == attempt.strategy) {
            shown.tried.push(attempt.strategy.to_owned());
        }
        shown.queries += u64::from(attempt.queries);
        if attempt.decided.contains(&own) && goal.reason().is_none() {
            shown.decided_by = Some(attempt.strategy.to_owned());
            break;
        }
    }
    shown
}

fn attempt(attempt: &Attempt) -> wire::Attempt {
    let mut shown = wire::Attempt::default();
    shown.strategy = attempt.strategy.to_owned();
    (shown.queries, shown.unanswered) = (attempt.queries.into(), attempt.unanswered.into());
    shown.interpreter_steps = attempt.interpreter_steps;
    shown
}

/// Passes each query on, and keeps it if that is wanted.
struct Recorder<'a> {
    solver: &'a dyn Solver,
    queries: Option<Mutex<Vec<wire::Query>>>,
}

impl Solver for Recorder<'_> {
    fn solve(&self, query: &Query<'_>) -> Result<Answer, SolverError> {
        let started = Instant::now();
        let answer = self.solver.solve(query);
        if let Some(queries) = &self.queries {
            let mut kept = wire::Query::default();
            kept.elapsed_ms = started.elapsed().as_millis() as u64;
            kept.script = semaprax_solver::script(query);
            kept.answer = match &answer {
                Ok(Answer::Unsat) => "unsat".to_owned(),
                Ok(Answer::Sat(_) | Answer::Solution(_)) => "sat".to_owned(),
                Ok(Answer::Unknown) => "unknown".to_owned(),
                Err(error) => error.to_string(),
            };
            queries.lock().push(kept);
        }
        answer
    }

    fn is_cancelled(&self) -> bool {
        self.solver.is_cancelled()
    }
}
