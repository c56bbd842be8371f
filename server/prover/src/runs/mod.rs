//! The one store of a function's concrete runs. It keeps the best input for each outcome, and the
//! states that feed every guess.

mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use semaprax_lang::hir::FuncId;
use semaprax_lang::interp::{Host, Stop};
use semaprax_vcgen::ir::{Expr, Ir, Procedure};
use semaprax_vcgen::{FailureSite, Goal, Input, Outcome, Run, RunOptions};

use self::trace::Tracer;
pub use self::trace::{Passes, Traces};
use crate::Prover;
use crate::budget::{MOST_FAILURES_OF_A_CALL, steps};
use crate::hints::{Concrete, Evaluator, State};
use crate::inputs::{Sampler, is_small, magnitude, shrink, tidy};

const MOST_KEPT: usize = 160;
/// How far from small the inputs stray that are run for their states alone.
const SPREAD: u128 = 40;
const BUSIEST: usize = 8;

pub struct Runs<'a> {
    prover: Prover<'a>,
    ir: &'a Ir<'a>,
    id: FuncId,
    procedure: Rc<Procedure>,
    pub sampler: Sampler<'a>,
    /// A further `requires`, on trial as a suggestion.
    condition: Option<Expr>,
    pub found: BTreeMap<Event, Run>,
    /// Some of the admitted runs.
    pub admitted: Vec<Run>,
    /// The inputs that were the first to take some branch.
    pub corpus: Vec<Input>,
    /// Those whose steps ran out, each with its budget.
    unfinished: Vec<(Input, u64)>,
    /// The failing outcomes that are shown to have no failure but those that were found.
    pub listed: BTreeSet<Outcome>,
    pub traces: Traces,
    pub steps: u64,
}

/// An outcome, and for a failure also where it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub outcome: Outcome,
    pub site: Option<FailureSite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// It returned, failed or was seen to hang, or was not admitted.
    Finished,
    OutOfSteps,
    /// It ran out of frames or of memory.
    TooLarge,
    /// It reached code that cannot be run, or input that it was not given.
    Blocked,
}

/// How a run comes about, and so what is kept of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A guess of ours, whose states are kept.
    Sample,
    /// A guess of ours, of which only the branches are followed.
    Search,
    /// The solver's, whose passes are counted.
    Model,
    /// One that is too long to follow.
    Long,
}

impl<'a> Runs<'a> {
    pub fn new(prover: Prover<'a>, ir: &'a Ir<'a>, id: FuncId, condition: Option<Expr>) -> Self {
        Self {
            prover,
            ir,
            id,
            procedure: ir.of(id),
            sampler: Sampler::new(ir, id),
            condition,
            found: BTreeMap::new(),
            admitted: Vec::new(),
            corpus: Vec::new(),
            unfinished: Vec::new(),
            listed: BTreeSet::new(),
            traces: Traces::default(),
            steps: 0,
        }
    }

    pub fn events(&self, outcome: &Outcome) -> impl Iterator<Item = (&Event, &Run)> {
        let first = Event {
            outcome: outcome.clone(),
            site: None,
        };
        self.found
            .range(first.clone()..)
            .take_while(move |(event, _)| event.outcome == first.outcome)
    }

    pub fn hit(&self, outcome: &Outcome) -> Option<&Run> {
        self.events(outcome).next().map(|(_, run)| run)
    }

    /// A run that shows the goal to say something.
    pub fn witness(&self, goal: &Goal) -> Option<&Run> {
        self.found
            .values()
            .rev()
            .find(|run| run.gives_meaning_to(goal))
    }

    pub fn has_failed(&self) -> bool {
        self.found.keys().any(|event| event.site.is_some())
    }

    /// Goes on until `count` samples have been drawn in all.
    pub fn sample(&mut self, count: u32) {
        let count = if self.sampler.has_choices() { count } else { 1 };
        // Where runs are long, fewer have to do.
        let last = self.steps + steps::TRACING;
        while self.sampler.drawn() < count && self.steps < last {
            if let Some(input) = self.sampler.draw() {
                self.run(input, steps::SAMPLE, Purpose::Sample);
            }
        }
    }

    /// Runs mutants of the inputs that took new branches, until the count or the steps are used up.
    pub fn mutate(&mut self, count: u32, [each, all]: [u64; 2], purpose: Purpose) {
        let last = self.steps + all;
        for _ in 0..count {
            if self.steps >= last
                || !self.sampler.has_choices()
                || self.prover.solver.is_cancelled()
            {
                return;
            }
            if let Some(input) = self.sampler.mutant(&self.corpus) {
                self.run(input, each, purpose);
            }
        }
    }

    /// Runs the last of the inputs, and then small mutants and blends of them. Those that get about as far join them.
    pub fn spread(&mut self, inputs: &mut Vec<Input>, count: u32) {
        let mut next = inputs.last().cloned();
        self.traces.make_room();
        for turn in 0..count {
            if let Some(input) = next.filter(|it| {
                turn == 0
                    || magnitude(&it.args) <= 2 * magnitude(&inputs[0].args) + SPREAD
                        && !inputs.contains(it)
            }) {
                let before = self.traces.events;
                self.run(input.clone(), steps::SAMPLE, Purpose::Sample);
                inputs.extend((self.traces.events > before + 2 && turn > 0).then_some(input));
            }
            next = if turn % 3 == 0 || inputs.is_empty() {
                self.sampler.mutant(inputs).filter(|_| !inputs.is_empty())
            } else {
                self.sampler.blend(inputs)
            };
        }
    }

    /// The small inputs that took longest.
    pub fn busiest(&self) -> Vec<Input> {
        let mut small: Vec<_> = self
            .admitted
            .iter()
            .filter(|it| magnitude(&it.input().args) <= SPREAD)
            .collect();
        small.sort_by_key(|it| std::cmp::Reverse(it.steps()));
        small
            .into_iter()
            .take(BUSIEST)
            .map(|it| it.input().clone())
            .collect()
    }

    /// Runs mutants, and keeps the states of those that did something new, the latest first.
    pub fn explore(&mut self, count: u32) {
        let known = self.corpus.len();
        let is_starved = self
            .traces
            .states
            .values()
            .all(|states| states.len() < MOST_KEPT);
        self.mutate(
            count,
            [steps::SAMPLE, steps::TRACING],
            if is_starved {
                Purpose::Sample
            } else {
                Purpose::Search
            },
        );
        self.traces.make_room();
        let novel = self.corpus[known..].to_vec();
        for input in novel.into_iter().rev().filter(|_| !is_starved) {
            self.observe(input, steps::SAMPLE, Purpose::Sample);
        }
    }

    pub fn run(&mut self, input: Input, steps: u64, purpose: Purpose) -> Ending {
        if self
            .unfinished
            .iter()
            .any(|(earlier, budget)| *budget >= steps && *earlier == input)
        {
            return Ending::OutOfSteps;
        }
        let Some(run) = self.observe(input, steps, purpose) else {
            return Ending::Finished;
        };
        // Off, only a model can refute, so that a fault in the translation cannot hide.
        self.record(
            &run,
            self.prover.options.enumerate || purpose == Purpose::Model,
        );
        let ending = ending(&run);
        self.unfinished
            .retain(|(earlier, _)| earlier != run.input());
        if ending == Ending::OutOfSteps && self.unfinished.len() < MOST_KEPT {
            self.unfinished.push((run.input().clone(), steps));
        }
        let is_new = |kept: &[Run]| {
            kept.len() < MOST_KEPT && kept.iter().all(|it| it.input() != run.input())
        };
        if run.is_admitted() && is_new(&self.admitted) {
            self.admitted.push(run);
        }
        ending
    }

    fn observe(&mut self, mut input: Input, steps: u64, purpose: Purpose) -> Option<Run> {
        if !self.admits(&input) {
            return None;
        }
        input.host.get_or_insert_with(Host::default);
        let params = self.prover.program.function(self.id).params().iter();
        params
            .zip(&mut input.args)
            .for_each(|(param, arg)| tidy(self.prover.program, param.ty, arg));
        let varies = matches!(purpose, Purpose::Sample | Purpose::Search);
        self.steps += self.sampler.answer(self.id, &mut input, steps, varies);
        let (program, is_cancelled) = (self.prover.program, || self.prover.solver.is_cancelled());
        let options = || RunOptions {
            steps,
            observer: None,
            is_cancelled: Some(&is_cancelled),
        };
        if purpose == Purpose::Long {
            return Some(Run::new(program, self.id, input, options()))
                .inspect(|run| self.steps += run.steps());
        }
        let keeps = if purpose == Purpose::Sample {
            &self.prover.graph.unit(self.id).functions[..]
        } else {
            &[]
        };
        let mut tracer = Tracer::new(&mut self.traces, keeps);
        let run = Run::new(
            program,
            self.id,
            input,
            RunOptions {
                observer: Some(&mut tracer),
                ..options()
            },
        );
        if tracer.finish(ending(&run) == Ending::OutOfSteps) && self.corpus.len() < MOST_KEPT {
            self.corpus.push(run.input().clone());
        }
        self.steps += run.steps() + 20;
        Some(run)
    }

    fn admits(&self, input: &Input) -> bool {
        self.condition.as_ref().is_none_or(|condition| {
            let typed = input.args.iter().zip(&self.procedure.variables);
            let state = State {
                values: typed
                    .map(|(value, it)| Concrete::of(value, &it.ty))
                    .collect(),
                ..State::default()
            };
            Evaluator::new(self.ir).number(&state, condition) == Some(1)
        })
    }

    fn events_in(&self, run: &Run) -> Vec<Event> {
        let outcomes = run
            .outcomes(self.prover.program, &self.procedure)
            .into_iter();
        let site = |outcome: &Outcome| {
            run.failure_site(self.prover.program)
                .filter(|_| matches!(outcome, Outcome::Fails(_)))
        };
        outcomes
            .map(|outcome| Event {
                site: site(&outcome),
                outcome,
            })
            .collect()
    }

    pub fn record(&mut self, run: &Run, refutes: bool) {
        for event in self.events_in(run) {
            let is_witness = matches!(event.outcome, Outcome::Finishes(_));
            let is_better =
                |known: &Run| !is_small(&known.input().args) && is_small(&run.input().args);
            let has_room = self.events(&event.outcome).count() < MOST_FAILURES_OF_A_CALL;
            if self
                .found
                .get(&event)
                .map_or(has_room && (refutes || is_witness), is_better)
            {
                self.found.insert(event, run.clone());
            }
        }
    }

    /// Gives longer to the first samples that were cut short, to see how many passes their loops make.
    pub fn finish_first(&mut self) {
        for (input, _) in self.unfinished.clone().into_iter().take(2) {
            self.run(input, steps::MODEL, Purpose::Search);
        }
    }

    /// Smallest first.
    pub fn unfinished(&self) -> Vec<Input> {
        let mut inputs: Vec<_> = self
            .unfinished
            .iter()
            .map(|(input, _)| input.clone())
            .collect();
        inputs.sort_by_key(|input| magnitude(&input.args));
        inputs
    }

    /// Makes the input of each fault as small as it gets. Those on the way often fail somewhere else, and are kept for that.
    pub fn shrink(&mut self) {
        let mut done = BTreeSet::new();
        let is_due = |event: &Event, done: &BTreeSet<Event>| {
            !matches!(event.outcome, Outcome::Finishes(_)) && !done.contains(event)
        };
        while let Some((event, run)) = self.found.iter().find(|(event, _)| is_due(event, &done)) {
            let (event, mut best) = (event.clone(), run.clone());
            let each = (2 * best.steps()).max(steps::SAMPLE);
            let last = self.steps
                + steps::SHRINKING / (1 + done.len() as u64 / 8)
                + 12 * each.min(steps::LONG / 4);
            shrink(
                self.prover.program,
                self.id,
                best.input().clone(),
                |input| {
                    let run = (self.steps < last)
                        .then(|| self.observe(input.clone(), each, Purpose::Long))
                        .flatten();
                    self.steps += 20;
                    run.is_some_and(|run| {
                        self.record(&run, true);
                        let shows = self.events_in(&run).contains(&event);
                        if shows {
                            best = run;
                        }
                        shows
                    })
                },
            );
            self.found.insert(event.clone(), best);
            done.insert(event);
        }
    }
}

fn ending(run: &Run) -> Ending {
    let unfinished = run.stops().into_iter().find_map(|stop| match stop {
        Stop::Failure(_) | Stop::Diverges { .. } => None,
        Stop::Steps | Stop::Cancelled => Some(Ending::OutOfSteps),
        Stop::TooDeep { .. } | Stop::Capacity(_) => Some(Ending::TooLarge),
        Stop::Io | Stop::World(_) | Stop::Unsupported(_) => Some(Ending::Blocked),
    });
    unfinished.unwrap_or(Ending::Finished)
}
