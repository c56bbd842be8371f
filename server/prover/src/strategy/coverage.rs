//! Inputs from the solver for the loops that few samples got into. Without states, guesses are wild.

use semaprax_lang::hir::FuncId;
use semaprax_smt::Term;
use semaprax_vcgen::ir::Expr;
use semaprax_vcgen::{Input, Moment, Point, Probes, Vc};

use super::Strategy;
use crate::budget::inputs;
use crate::candidates::algebra::{Span, residue};
use crate::inputs::{SlotKind, small_formula};
use crate::runs::Runs;
use crate::solver::Answer;
use crate::task::{Aim, Task};

/// So many runs that make a second pass are enough.
const ENOUGH: usize = 8;
const MOST_LOOPS: usize = 3;
const MOST_MODELS: usize = 5;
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
                    feed(task, member, &mut vc, enters);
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

/// Each model breaks a linear equation that the earlier ones meet. Mutants and blends of them make many more.
fn feed(task: &mut Task<'_>, member: usize, vc: &mut Vc, enters: Term) {
    let (mut leaves, mut reaching, mut size) = (Vec::new(), Vec::<Input>::new(), 0);
    vc.parameters().iter().for_each(|it| it.leaves(&mut leaves));
    for _ in 0..MOST_MODELS {
        let mut slots = task.members[member].runs.sampler.slots.clone();
        slots.retain(|it| it.kind != SlotKind::Capacity);
        let mut span = Span::new(1 + slots.len());
        let row = |input: &Input| {
            [1].into_iter()
                .chain(
                    slots
                        .iter()
                        .map(|slot| residue(slot.get(&input.args).unwrap_or(0))),
                )
                .collect()
        };
        reaching.iter().for_each(|input| _ = span.add(row(input)));
        let mut moves = Vec::new();
        for relation in span
            .dependent()
            .into_iter()
            .filter_map(|it| span.relation(it, 0))
            .filter(|_| !reaching.is_empty())
        {
            let one = vc.terms.int(1);
            let parts: Vec<_> = relation
                .into_iter()
                .map(|(at, factor)| {
                    (
                        if at == 0 {
                            one
                        } else {
                            leaves[slots[at - 1].leaf]
                        },
                        factor,
                    )
                })
                .collect();
            let sum = vc.terms.combine(&parts);
            let near = vc.terms.within(sum, -1, 1);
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
        task.members[member]
            .runs
            .spread(&mut reaching, inputs::NEIGHBOURS);
    }
    task.members[member]
        .runs
        .spread(&mut reaching, 3 * inputs::NEIGHBOURS);
}
