//! A `requires` clause that removes every failure of a function, or keeps its recursion within the
//! limit on frames. The interpreter shapes it, and it is offered only once it is shown to be enough.

mod bounds;
mod condition;
mod examples;

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_lang::interp::Cause;
use semaprax_lang::value::Value;
use semaprax_vcgen::ir::{Clause, Expr, Ir, Part, SiteId};
use semaprax_vcgen::{Goal, Outcome, Probes};

use self::condition::{Atom, Condition};
use self::examples::Examples;
use crate::budget::{self, inputs, share, steps};
use crate::inputs::Slot;
use crate::report::{Counterexample, FunctionReport, Suggestion};
use crate::solver::Answer;
use crate::strategy;
use crate::task::Task;

/// One value for each parameter.
type Input = Vec<Value>;

/// How many proposals are put to the prover. Each that fails teaches the next.
const MOST_PROPOSALS: usize = 4;
const MOST_SLOTS: usize = 8;

pub fn add_to(task: &mut Task<'_>, functions: &[FuncId], reports: &mut [FunctionReport]) {
    for member in 0..task.members.len() {
        let id = task.members[member].id;
        let Some(report) = functions
            .iter()
            .position(|&it| it == id)
            .map(|at| &mut reports[at])
        else {
            continue;
        };
        let is_own = |it: &Counterexample| {
            it.place().is_some_and(|(trace, cause)| {
                trace.len() == 1
                    || trace.len() == 2 && matches!(cause, Cause::Requires(_) | Cause::Invariant(_))
            })
        };
        // To rule out a callee's failures too, the solver has to follow its body.
        let weight = task.members[member].procedure.traits.weight;
        let follows_callees = weight <= budget::FALLIBLE_CALLEE && task.solver.unanswered == 0;
        let own = report.findings.iter().filter(|it| is_own(it)).count();
        let is_hopeful = weight <= budget::LIGHT_CALLEE
            || own == report.findings.len()
            || own > 0 && follows_callees;
        if is_hopeful && !report.findings.is_empty() {
            report.suggestion = suggest(task, member, Goal::Safety);
        }
        let is_recursive = task.members[member].procedure.traits.frames.is_none();
        if is_recursive && task.members[member].runs.hit(&Outcome::TooDeep).is_some() {
            report.depth_suggestion = suggest(task, member, Goal::Termination);
        }
    }
}

fn suggest(task: &mut Task<'_>, member: usize, goal: Goal) -> Option<Suggestion> {
    let (prover, id) = (task.prover, task.members[member].id);
    let function = prover.program.function(id);
    let is_written = matches!(
        function.kind,
        FunctionKind::Plain | FunctionKind::Template { parametric: true }
    );
    let mut slots = Slot::all(task.ir, id);
    slots.truncate(MOST_SLOTS);
    if !is_written
        || slots.is_empty()
        || prover.graph.unit(id).gap.is_some()
        || task.solver.trouble.is_some()
    {
        return None;
    }
    let position = position(task, member);
    let differences = if position == function.requires.len() {
        Atom::differences(&slots)
    } else {
        Vec::new()
    };
    let steps_left = steps::SUGGESTION * task.effort;
    let mut examples = Examples {
        program: prover.program,
        id,
        goal,
        slots,
        good: Vec::new(),
        bad: Vec::new(),
        differences,
        steps_left,
    };
    task.members[member].runs.sample(inputs::ALL);
    examples.learn(&task.members[member].runs);
    let Examples {
        differences,
        slots,
        good,
        bad,
        ..
    } = &mut examples;
    differences.retain(|atom| {
        !good
            .iter()
            .chain(&*bad)
            .any(|input| atom.overflows(slots, input))
    });
    task.solver.allowance = task.work(share::SUGGESTION);
    for _ in 0..MOST_PROPOSALS {
        let mut condition = examples.propose()?;
        if !is_defined(task, member, &condition, &examples.slots) {
            examples.differences.clear();
            condition = examples.propose()?;
        }
        let conjuncts = Some(condition.conjuncts(&examples.slots))
            .filter(|it| !it.is_empty() && !task.solver.is_spent())?;
        let ir = with_requires(task.ir, id, position, &conjuncts);
        let others = task.members.iter().map(|it| it.id).filter(|&it| it != id);
        let functions: Vec<_> = [id].into_iter().chain(others).collect();
        let reports = |id| (prover.reports)(id);
        let mut trial = Task::new(
            prover.with_reports(&reports),
            &ir,
            &functions,
            conjuncts.into_iter().reduce(|a, b| a & b),
        );
        trial.members.iter_mut().for_each(|it| {
            it.goals.retain(|it| {
                *it == examples.goal
                    || matches!(it, Goal::Postcondition(_))
                        && functions.len() + usize::from(task.is_recursive()) > 1
            })
        });
        strategy::run_within(&mut trial, strategy::TRIAL, task.solver.allowance);
        task.solver.absorb(&trial.solver);
        let own = &trial.members[0];
        if trial.conclusion().holds(&own.procedure, &examples.goal)
            && !own.is_refuted(&examples.goal)
            && examples
                .good
                .iter()
                .any(|it| condition.admits(&examples.slots, it))
        {
            let refuses_more = examples
                .good
                .iter()
                .any(|input| !condition.admits(&examples.slots, input));
            return Some(Suggestion {
                requires: condition.source(&examples.slots),
                position,
                refuses_more,
            });
        }
        if !examples.learn(&own.runs) {
            break;
        }
    }
    None
}

fn with_requires<'a>(ir: &Ir<'a>, id: FuncId, position: usize, conjuncts: &[Expr]) -> Ir<'a> {
    let mut procedure = (*ir.of(id)).clone();
    let at = procedure
        .requires
        .partition_point(|clause| clause.index < position);
    let clause = |holds: &Expr| Clause {
        index: position,
        site: SiteId::MAX,
        code: Vec::new(),
        holds: holds.clone(),
    };
    procedure
        .requires
        .splice(at..at, conjuncts.iter().map(clause));
    ir.clone().with(procedure)
}

/// Whether the condition can be evaluated on every input that is admitted today.
fn is_defined(task: &mut Task<'_>, member: usize, condition: &Condition, slots: &[Slot]) -> bool {
    let needs: Vec<_> = condition
        .0
        .iter()
        .filter_map(|atom| atom.is_defined(slots))
        .collect();
    let Some(needs) = needs.into_iter().reduce(|a, b| a & b) else {
        return true;
    };
    let key = (
        task.members[member].procedure.symbol.clone(),
        semaprax_vcgen::Point::Start,
    );
    let Ok(mut vc) = task.translate(
        member,
        &task.plan.clone(),
        &Probes::from([(key, vec![needs])]),
    ) else {
        return false;
    };
    let start = vc
        .visits()
        .iter()
        .find(|it| it.moment == semaprax_vcgen::Moment::Head)
        .and_then(|it| Some((it.reach, it.values[0]?)));
    start.is_some_and(|(reach, holds)| {
        let fails = vc.terms.and_not(reach, holds);
        matches!(task.solver.search(&mut vc, fails, &[]), Answer::Unsat)
    })
}

/// In front of the first clause that might fail without it.
fn position(task: &Task<'_>, member: usize) -> usize {
    let member = &task.members[member];
    let unsafe_clauses =
        (0..)
            .zip(&member.procedure.sites)
            .filter_map(|(site, it)| match it.part {
                Part::Requires(index) if !member.settled.contains(&Outcome::Fails(site)) => {
                    Some(index)
                }
                _ => None,
            });
    unsafe_clauses
        .min()
        .unwrap_or(task.prover.program.function(member.id).requires.len())
}
