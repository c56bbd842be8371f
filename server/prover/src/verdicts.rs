//! From a finished search to its reports.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_smt::SolverError;
use semaprax_vcgen::ir::{Expr, Procedure, SiteId, Stmt, statements};
use semaprax_vcgen::{CallRule, Conclusion, Goal, LoopRule, Outcome, Reasoning, Run};

use crate::hints::{Speller, contains, distinct, telling};
use crate::inputs::{self, is_small, magnitude};
use crate::report::*;
use crate::task::{Doubt, Member, Task, finishing};
use crate::{Prover, calls};

struct Judge<'a, 't> {
    task: &'a Task<'t>,
    member: &'a Member<'t>,
    conclusion: &'a Conclusion<'a>,
}

impl Task<'_> {
    pub fn reports(&self, functions: &[FuncId]) -> Vec<FunctionReport> {
        let conclusion = self.conclusion();
        let report = |&id: &FuncId| match self.members.iter().find(|it| it.id == id) {
            Some(member) => Judge {
                task: self,
                member,
                conclusion: &conclusion,
            }
            .report(),
            None => without_code(self.prover, id),
        };
        functions.iter().map(report).collect()
    }
}

fn without_code(prover: Prover<'_>, id: FuncId) -> FunctionReport {
    let function = prover.program.function(id);
    let obstacle = match function.kind {
        FunctionKind::Invariant(_) => Obstacle::RecordInvariant,
        _ if function.gap.is_some() || function.kind == FunctionKind::Import => {
            Obstacle::Unchecked(function.symbol.clone())
        }
        _ => Obstacle::Unmodelled(function.symbol.clone()),
    };
    FunctionReport::undecided(function.ensures.len(), obstacle)
}

impl Judge<'_, '_> {
    fn report(&self) -> FunctionReport {
        let (
            program,
            Member {
                procedure,
                runs,
                goals,
                ..
            },
        ) = (self.task.prover.program, self.member);
        let failures = runs.found.iter().filter(|(event, _)| event.site.is_some());
        let mut findings: Vec<_> = failures
            .filter_map(|(_, run)| Counterexample::of(program, Some(&Goal::Safety), run).ok())
            .collect();
        findings.sort_by(|a, b| a.place().cmp(&b.place()));
        let sites = (0..procedure.sites.len() as SiteId).map(|site| (site, Outcome::Fails(site)));
        let open: Vec<_> = sites
            .filter(|(_, outcome)| !self.is_ruled_out(outcome))
            .collect();
        let calls = goals.iter().filter_map(|goal| match goal {
            Goal::Precondition(callee, clause) => Some(CallVerdict {
                callee: callee.clone(),
                clause: *clause,
                verdict: self.verdict(goal),
            }),
            _ => None,
        });
        let witnesses = distinct(
            goals
                .iter()
                .filter_map(|goal| runs.witness(goal))
                .map(|run| inputs::render(program, self.member.id, run.input())),
        );
        let (summary, mut speller) = (
            self.conclusion.summaries().get(&procedure.symbol),
            Speller::new(self.task.ir, procedure),
        );
        let is_own = |hint: &&RejectedHint| hint.site.function == procedure.symbol;
        FunctionReport {
            postconditions: (0..procedure.ensures.len())
                .map(|index| self.verdict(&Goal::Postcondition(index)))
                .collect(),
            safety: self.verdict(&Goal::Safety),
            termination: goals
                .contains(&Goal::Termination)
                .then(|| self.verdict(&Goal::Termination)),
            lemma: self.conclusion.lemma(&procedure.symbol),
            steps: self.steps(),
            witnesses,
            findings,
            findings_complete: open
                .iter()
                .all(|(_, outcome)| runs.listed.contains(outcome)),
            undecided: open
                .iter()
                .filter(|(_, outcome)| {
                    runs.hit(outcome).is_none() && self.member.doubts.contains_key(outcome)
                })
                .map(|it| self.site(it.0))
                .collect(),
            calls: calls.collect(),
            suggestion: None,
            depth_suggestion: None,
            loops: self.loops(),
            rejected: self.task.rejected.iter().filter(is_own).cloned().collect(),
            result_facts: summary.map_or(Vec::new(), |it| {
                telling(
                    procedure,
                    &it.facts
                        .iter()
                        .filter(|it| contains(it, &Expr::Var(procedure.result)))
                        .cloned()
                        .collect::<Vec<_>>(),
                )
                .iter()
                .filter_map(|fact| speller.hint(fact))
                .collect()
            }),
            decreases: summary
                .filter(|it| it.ends)
                .and_then(|it| speller.measure(&it.decreases)),
            transient: false,
        }
    }

    fn is_ruled_out(&self, outcome: &Outcome) -> bool {
        self.conclusion
            .step_for(&self.member.procedure.symbol, outcome)
            .is_some()
            && self.member.runs.hit(outcome).is_none()
    }

    fn site(&self, site: SiteId) -> Site {
        Site {
            function: self.member.procedure.symbol.clone(),
            expr: self.member.procedure.sites[site as usize].expr.0,
        }
    }

    /// Each outcome under the one step that is credited with it.
    fn steps(&self) -> Vec<Reasoning> {
        let mut credited = BTreeMap::<usize, BTreeSet<Outcome>>::new();
        for outcome in &self.member.settled {
            let step = self
                .conclusion
                .step_for(&self.member.procedure.symbol, outcome)
                .filter(|it| !it.is_enumeration());
            if let Some(position) =
                step.and_then(|step| self.task.steps.iter().position(|it| std::ptr::eq(it, step)))
            {
                credited
                    .entry(position)
                    .or_default()
                    .insert(outcome.clone());
            }
        }
        let each = credited.into_iter().map(|(position, outcomes)| {
            let mut reasoning = self.task.steps[position].reasoning().clone();
            reasoning.relied_on.retain(|it| outcomes.contains(&it.0));
            Reasoning {
                outcomes,
                ..reasoning
            }
        });
        each.collect()
    }

    fn loops(&self) -> Vec<LoopFacts> {
        let (procedure, task) = (&self.member.procedure, self.task);
        let mut speller = Speller::new(task.ir, procedure);
        let each = procedure.loops().into_iter().filter_map(|the_loop| {
            let LoopRule::Invariant { holds, .. } =
                task.plan.loop_rule(&procedure.symbol, the_loop.ordinal)?
            else {
                return None;
            };
            let inferred: Vec<_> = holds
                .iter()
                .filter(|it| {
                    the_loop
                        .invariants
                        .iter()
                        .all(|written| written.fact.as_ref() != Some(it))
                })
                .cloned()
                .collect();
            let decreases = match task
                .ending_plan
                .as_ref()
                .and_then(|plan| plan.loop_rule(&procedure.symbol, the_loop.ordinal))
            {
                Some(LoopRule::Invariant { decreases, .. })
                    if self.is_ruled_out(&Outcome::Diverges(the_loop.site)) =>
                {
                    speller.measure(decreases)
                }
                _ => None,
            };
            Some(LoopFacts {
                site: self.site(the_loop.site),
                inferred: telling(procedure, &inferred)
                    .iter()
                    .filter_map(|it| speller.hint(it))
                    .collect(),
                decreases,
            })
        });
        each.collect()
    }

    fn verdict(&self, goal: &Goal) -> Verdict {
        let Member {
            procedure, runs, ..
        } = self.member;
        let outcomes = goal.outcomes(procedure);
        let holds_on_return = |index| self.is_ruled_out(&Outcome::ClauseFalse(index));
        let faults = outcomes.iter().flat_map(|outcome| runs.events(outcome));
        let rank = |run: &Run| (!is_small(&run.input().args), magnitude(&run.input().args));
        let mut faults: Vec<_> = faults
            .map(|(event, run)| {
                (
                    (!matches!(event.outcome, Outcome::ClauseFalse(_)), rank(run)),
                    run,
                )
            })
            .collect();
        faults.sort_by_key(|it| it.0);
        if let Some(mut found) = faults
            .iter()
            .find_map(|(_, run)| Counterexample::of(self.task.prover.program, Some(goal), run).ok())
        {
            if let (
                &Goal::Postcondition(index),
                Violation::Trapped {
                    holds_on_return: known,
                    ..
                },
            ) = (goal, &mut found.violation)
            {
                *known =
                    Some(holds_on_return(index) && self.is_ruled_out(&Outcome::ClauseFails(index)));
            }
            return Verdict::Refuted(Box::new(found));
        }
        let witness = runs.witness(goal);
        if let Some(proof) = witness
            .filter(|_| faults.is_empty())
            .and_then(|run| self.conclusion.proof(goal, run))
        {
            return Verdict::Proved(proof);
        }
        let open = outcomes.iter().filter(|it| !self.is_ruled_out(it));
        // The clause itself tells more than an operation on the way to it.
        let telling = |outcome: &&Outcome| {
            let doubt = self.member.doubts.get(outcome);
            (
                doubt != Some(&Doubt::Unchecked),
                doubt.is_none(),
                !matches!(outcome, Outcome::ClauseFalse(_)),
            )
        };
        let never_returns = witness.is_none() && self.is_ruled_out(&finishing(goal));
        // Where a run may still fail, the goal says something: that it does not.
        let is_vacuous = never_returns && self.conclusion.holds(procedure, goal);
        let (risk, obstacle) = match open.min_by_key(telling) {
            _ if is_vacuous => {
                let admits_any = !runs.admitted.is_empty();
                (None, Obstacle::Vacuous { admits_any })
            }
            Some(outcome) => (self.risk(outcome), self.obstacle(outcome)),
            None if self.task.prover.program.function(self.member.id).kind
                == (FunctionKind::Template { parametric: false }) =>
            {
                (None, Obstacle::Generic)
            }
            None => (Some(Risk::NoRunFinishes), self.obstacle(&finishing(goal))),
        };
        let holds_on_return = matches!(*goal, Goal::Postcondition(index) if holds_on_return(index))
            && (witness.is_some() || never_returns && !is_vacuous)
            && obstacle != Obstacle::Generic;
        Verdict::Inconclusive(Box::new(Open {
            risk,
            obstacle,
            holds_on_return,
        }))
    }

    fn risk(&self, outcome: &Outcome) -> Option<Risk> {
        let clause = |index: usize| self.site(self.member.procedure.ensures[index].site);
        Some(match *outcome {
            Outcome::Fails(site) => Risk::Fails(self.site(site)),
            Outcome::ClauseFails(index) => Risk::ClauseFails(clause(index)),
            Outcome::ClauseFalse(index) => Risk::ClauseFalse(clause(index)),
            Outcome::Precondition(..) => Risk::BadCall(self.member.procedure.symbol.clone()),
            Outcome::Diverges(site) => Risk::Diverges(self.site(site)),
            Outcome::TooDeep => Risk::TooDeep,
            _ => return None,
        })
    }

    fn obstacle(&self, outcome: &Outcome) -> Obstacle {
        let (task, procedure) = (self.task, &self.member.procedure);
        let doubt = self.member.doubts.get(outcome).copied();
        let gap = task
            .prover
            .graph
            .unit(self.member.id)
            .gap
            .map(|id| task.prover.program.function(id).symbol.clone());
        match (&task.solver.trouble, gap) {
            (_, Some(gap)) if doubt == Some(Doubt::Unchecked) => return Obstacle::Unchecked(gap),
            (Some(SolverError::NotProvisioned(why)), _) => return Obstacle::NoSolver(why.clone()),
            (Some(SolverError::Failed(why)), _) => return Obstacle::SolverFailed(why.clone()),
            _ if task.solver.timeouts > 0 && doubt.is_none_or(|it| it == Doubt::Unanswered) => {
                return Obstacle::Timeout;
            }
            (_, Some(gap)) => return Obstacle::Unchecked(gap),
            _ => {}
        }
        let reached = self.reached();
        if let Some(unmodelled) = reached.iter().find(|it| it.body.is_none()) {
            return Obstacle::Unmodelled(unmodelled.symbol.clone());
        }
        let is_summarised = |it: &&std::rc::Rc<Procedure>| {
            it.loops().iter().any(|own| {
                !matches!(
                    task.plan.loop_rule(&it.symbol, own.ordinal),
                    Some(LoopRule::Unroll(_))
                )
            })
        };
        let looping: Vec<_> = reached
            .iter()
            .filter(is_summarised)
            .map(|it| it.symbol.clone())
            .collect();
        match (outcome, doubt) {
            (_, None) if task.refusal.is_some() => Obstacle::TooLarge,
            (&Outcome::Diverges(site), _) if self.waits_at(site) => Obstacle::WaitsOnInput,
            (Outcome::Diverges(_), _) => {
                let mut speller = Speller::new(task.ir, procedure);
                Obstacle::NoMeasure(
                    self.member
                        .tried
                        .iter()
                        .filter_map(|it| speller.measure(it))
                        .collect(),
                )
            }
            (Outcome::TooDeep, None) => Obstacle::WeakInduction,
            (Outcome::Finishes(_), _) | (_, Some(Doubt::TooFar))
                if doubt != Some(Doubt::Unanswered) =>
            {
                Obstacle::TooFarToReplay
            }
            (_, None | Some(Doubt::Unanswered)) if !self.member.settled.contains(outcome) => {
                Obstacle::SolverBudget
            }
            _ if !looping.is_empty() => Obstacle::WeakInvariant(looping),
            _ if reached.iter().any(|it| it.traits.cycle.is_some()) => Obstacle::WeakInduction,
            _ if self.reads_input() => Obstacle::DependsOnInput,
            _ => Obstacle::Imprecise,
        }
    }

    /// The functions whose bodies are translated, and those that they take by contract.
    fn reached(&self) -> Vec<std::rc::Rc<Procedure>> {
        let (ir, plan) = (self.task.ir, &self.task.plan);
        let mut reached = calls::unfolded(ir, vec![self.member.procedure.clone()], plan);
        let others: Vec<_> = reached
            .iter()
            .flat_map(|it| calls::callees(ir, it))
            .filter(|it| plan.call_rule(&it.symbol) == CallRule::Contract)
            .collect();
        for other in others {
            if reached.iter().all(|it| it.symbol != other.symbol) {
                reached.push(other);
            }
        }
        reached
    }

    /// Whether the loop or call reads input of which there may always be more.
    fn waits_at(&self, at: SiteId) -> bool {
        let Prover { program, graph, .. } = self.task.prover;
        let is_endless = |effect: &String| {
            !["stdout", "stderr", "args", "env"]
                .iter()
                .any(|it| effect.contains(it))
        };
        let waits = |id: FuncId| program.function(id).effects.iter().any(is_endless);
        let statements =
            self.member
                .procedure
                .statements()
                .into_iter()
                .flat_map(|stmt| match stmt {
                    Stmt::Loop(it) if it.site == at => {
                        [statements(&it.test), statements(&it.body)].concat()
                    }
                    Stmt::Call { site, .. } if *site == at => vec![stmt],
                    _ => Vec::new(),
                });
        { statements }.any(|stmt| match stmt {
            Stmt::Havoc(_) => waits(self.member.id),
            Stmt::Call { callee, .. } => graph.find(callee).is_some_and(waits),
            _ => false,
        })
    }

    fn reads_input(&self) -> bool {
        let effects = &self.task.prover.program.function(self.member.id).effects;
        effects
            .iter()
            .any(|effect| !effect.contains("stdout") && !effect.contains("stderr"))
    }
}
