//! Inputs from the solver for the loops that few samples got into. Without states, guesses are wild.

use semaprax_lang::hir::FuncId;
use semaprax_smt::Term;
use semaprax_vcgen::ir::Expr;
use semaprax_vcgen::{Input, Moment, Point, Probes, Vc};

use super::Strategy;
use crate::budget::{inputs, steps};
use crate::inputs::small_formula;
use crate::runs::{Purpose, Runs};
use crate::solver::Answer;
use crate::task::{Aim, Task};

/// So many runs that make a second pass are enough.
const ENOUGH: usize = 8;
const MOST_LOOPS: usize = 3;
const MOST_MODELS: usize = 4;
/// The largest number and the longest sequence that are asked for, in turn.
const SIZES: [(i128, i128); 2] = [(12, 8), (100_000, 300)];

pub struct Coverage;

impl Strategy for Coverage {
    fn name(&self) -> &'static str {
        "inputs that reach loops"
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        (task.is_open(Aim::Correctness) || task.is_open(Aim::Termination))
            && (0..task.members.len()).any(|it| !starved(task, it).is_empty())
    }

    fn run(&self, task: &mut Task<'_>) {
        for member in 0..task.members.len() {
            for (ordinal, guard) in starved(task, member).into_iter().take(MOST_LOOPS) {
                let key = (
                    task.members[member].procedure.symbol.clone(),
                    Point::Loop(ordinal),
                );
                if runs_within(&task.members[member].runs, task.members[member].id, ordinal)
                    < ENOUGH
                    && let Ok(mut vc) = task.translate(
                        member,
                        &task.plan.clone(),
                        &Probes::from([(key, vec![guard])]),
                    )
                    && let Some(entry) = vc
                        .visits()
                        .iter()
                        .find(|it| it.moment == Moment::Entry)
                        .cloned()
                {
                    let enters = vc
                        .terms
                        .all_of([entry.reach].into_iter().chain(entry.values[0]));
                    feed(task, member, ordinal, &mut vc, enters);
                }
            }
        }
    }
}

/// Each with its condition.
fn starved(task: &Task<'_>, member: usize) -> Vec<(u32, Expr)> {
    let member = &task.members[member];
    let loops = member
        .procedure
        .loops()
        .into_iter()
        .map(|it| it.ordinal)
        .filter(|_| member.procedure.params > 0);
    let few = loops.filter(|&ordinal| runs_within(&member.runs, member.id, ordinal) < ENOUGH);
    few.map(|ordinal| {
        (
            ordinal,
            task.source(&member.procedure).outline.guard(ordinal),
        )
    })
    .collect()
}

fn runs_within(runs: &Runs<'_>, id: FuncId, ordinal: u32) -> usize {
    runs.traces
        .states
        .get(&(id, Point::Loop(ordinal)))
        .map_or(0, |states| {
            states.iter().filter(|it| it.iteration == 2).count()
        })
}

/// Each model moves a number that the earlier ones share. Mutants and blends of them make many more.
fn feed(task: &mut Task<'_>, member: usize, ordinal: u32, vc: &mut Vc, enters: Term) {
    let (id, mut leaves, mut reaching, mut size) =
        (task.members[member].id, Vec::new(), Vec::<Input>::new(), 0);
    vc.parameters().iter().for_each(|it| it.leaves(&mut leaves));
    for _ in 0..MOST_MODELS {
        let slots = task.members[member].runs.sampler.slots.clone();
        let fixed = slots.iter().filter_map(|slot| {
            let value = slot.get(&reaching.first()?.args)?;
            reaching
                .iter()
                .all(|it| slot.get(&it.args) == Some(value))
                .then_some((leaves[slot.leaf], value))
        });
        let mut moves = Vec::new();
        for (leaf, value) in fixed.collect::<Vec<_>>() {
            let near = vc.terms.within(leaf, value - 1, value + 1);
            moves.push(vc.terms.not(near));
        }
        let differs = if reaching.is_empty() {
            vc.terms.bool(true)
        } else {
            vc.terms.any_of(moves)
        };
        let small = small_formula(vc, SIZES[size]);
        let formula = vc.terms.all_of([enters, differs, small]);
        let mut question = vc.search(formula, &[]);
        let reader = task.reader(member, vc, question.formula());
        question.want(&vc.terms, &reader.wanted());
        match task
            .solver
            .answer(vc, &question, false, crate::solver::Stakes::Low)
        {
            Answer::Sat(model) => {
                reaching.extend(reader.read(&vc.terms, &model).into_iter().take(1))
            }
            Answer::Unsat if reaching.is_empty() && size + 1 < SIZES.len() => {
                size += 1;
                continue;
            }
            _ => break,
        }
        let runs = &mut task.members[member].runs;
        let count = |runs: &Runs<'_>| {
            runs.traces
                .states
                .get(&(id, Point::Loop(ordinal)))
                .map_or(0, Vec::len)
        };
        let mut next = reaching.last().cloned();
        for turn in 0..inputs::NEIGHBOURS {
            if let Some(input) = next {
                let before = count(runs);
                runs.run(input.clone(), steps::SAMPLE, Purpose::Sample);
                reaching.extend(
                    (count(runs) > before + 1 && !reaching.contains(&input)).then_some(input),
                );
            }
            next = if turn % 2 == 0 || reaching.is_empty() {
                runs.sampler.mutant(&reaching)
            } else {
                runs.sampler.blend(&reaching)
            };
        }
        if runs_within(runs, id, ordinal) >= 2 * ENOUGH {
            break;
        }
    }
}
