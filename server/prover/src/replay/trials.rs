//! Runs inputs under a budget, and keeps the best one for each event.

use std::collections::{BTreeMap, BTreeSet};

use semaprax_lang::hir::{FuncId, Program};
use semaprax_lang::interp::{Host, Machine, Observation, Stop};
use semaprax_lang::value::Value;

use super::{Event, machine, observe, steps};
use crate::encode::{Leaf, Target};
use crate::hint::Hint;
use crate::inputs::{Domain, Input, Sampler, Slot, SlotKind, is_small, magnitude, shrink};
use crate::solver::Solver;

/// For all the runs of one function, but for enumeration and the search for a returning input.
const FUNCTION_STEPS: u64 = 16_000_000;
const SHRINKING_STEPS: u64 = 300_000;
const ENUMERATION_STEPS: u64 = 30_000_000;
const MOST_ENUMERATED: u64 = 1 << 17;
const MOST_KEPT: usize = 128;
/// A loop that counts to more than this will not finish in any run.
const HOPELESS_MAGNITUDE: u128 = 100_000_000;
/// Descending: what such a count is cut down to, so that a late fault still shows.
const LONG_COUNTS: [i128; 2] = [100_000, 2_000];

pub struct Trials<'a> {
    program: &'a Program,
    id: FuncId,
    pub sampler: Sampler<'a>,
    /// Whether what goes wrong on a sample counts. If not, only a model can refute.
    pub samples_refute: bool,
    /// A further `requires`, over the slots.
    condition: Option<(Hint, Vec<Slot>)>,
    steps_left: u64,
    admissions: u64,
    pub found: BTreeMap<Event, Input>,
    /// Some of the admitted inputs, each with its result if it returned.
    pub admitted: Vec<(Input, Option<Value>)>,
    /// The runs that are too dear to repeat, each with its budget.
    costly: Vec<(Input, u64, Trial)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trial {
    /// It returned or failed, or was not admitted.
    Finished,
    OutOfSteps,
    TooDeep,
    /// It reached code that cannot be run.
    Blocked,
}

impl<'a> Trials<'a> {
    pub fn new(program: &'a Program, id: FuncId, condition: Option<&Hint>) -> Self {
        Self {
            program,
            id,
            sampler: Sampler::new(program, id),
            samples_refute: true,
            condition: condition.map(|condition| (condition.clone(), Slot::all(program, id))),
            steps_left: FUNCTION_STEPS,
            admissions: 0,
            found: BTreeMap::new(),
            admitted: Vec::new(),
            costly: Vec::new(),
        }
    }

    pub fn events(&self, target: Target) -> impl Iterator<Item = (&Event, &Input)> {
        self.found
            .range(Event::at(target)..)
            .take_while(move |(event, _)| event.target == target)
    }

    pub fn hit(&self, target: Target) -> Option<&Input> {
        self.events(target).next().map(|(_, input)| input)
    }

    pub fn leaves(&self, target: Target, only_small: bool) -> Vec<Leaf> {
        let events = self
            .events(target)
            .filter(|(_, input)| !only_small || is_small(input));
        events.filter_map(|(event, _)| event.leaf).collect()
    }

    pub fn has_failed(&self) -> bool {
        self.found.keys().any(|event| event.leaf.is_some())
    }

    /// Goes on until `count` samples have been drawn in all.
    pub fn sample(&mut self, count: u32) {
        let count = if self.program.function(self.id).param_count == 0 {
            1
        } else {
            count
        };
        let known = (!self.samples_refute).then(|| self.found.clone());
        while self.sampler.drawn() < count {
            if let Some(input) = self.sampler.draw() {
                self.run(input, steps::SAMPLE);
            }
        }
        if let Some(known) = known {
            self.found
                .retain(|event, _| event.target == Target::Returns || known.contains_key(event));
        }
    }

    pub fn run(&mut self, input: Input, steps: u64) -> Trial {
        let steps = steps.min(self.steps_left.max(steps::SAMPLE));
        let (trial, used) = self.run_unmetered(input, steps);
        self.steps_left = self.steps_left.saturating_sub(used);
        trial
    }

    fn run_unmetered(&mut self, input: Input, steps: u64) -> (Trial, u64) {
        let is_repeat = |(earlier, budget, trial): &&(Input, u64, Trial)| {
            *earlier == input && (*budget >= steps || *trial != Trial::OutOfSteps)
        };
        if let Some((.., trial)) = self.costly.iter().find(is_repeat) {
            return (*trial, 0);
        }
        let mut machine = machine(self.program, steps);
        let trial = self.record(&mut machine, &input);
        if trial == Trial::OutOfSteps || machine.steps_used() > steps::SAMPLE {
            self.costly.retain(|(earlier, ..)| *earlier != input);
            self.costly.push((input, steps, trial));
        }
        (trial, machine.steps_used())
    }

    fn record(&mut self, machine: &mut Machine<'_>, input: &Input) -> Trial {
        let Some(observation) = self.observe(machine, input) else {
            return Trial::Finished;
        };
        for event in Event::all_in(self.program, &observation) {
            let is_better = |known: &Input| !is_small(known) && is_small(input);
            if self.found.get(&event).is_none_or(is_better) {
                self.found.insert(event, input.clone());
            }
        }
        let (result, stops): (_, Vec<_>) = match &observation {
            Observation::Rejected(_) => return Trial::Finished,
            Observation::Stopped(stop) => (None, vec![stop]),
            Observation::Returned { value, ensures } => (
                Some(value),
                ensures
                    .iter()
                    .filter_map(|outcome| outcome.as_ref().err())
                    .collect(),
            ),
        };
        self.admissions += 1;
        if self.admitted.len() < MOST_KEPT
            && !self.admitted.iter().any(|(earlier, _)| earlier == input)
        {
            self.admitted.push((input.clone(), result.cloned()));
        }
        let unfinished = stops.into_iter().find_map(|stop| match stop {
            Stop::Failure(_) => None,
            Stop::Steps | Stop::Diverges { .. } | Stop::Cancelled => Some(Trial::OutOfSteps),
            Stop::TooDeep { .. } | Stop::Capacity(_) => Some(Trial::TooDeep),
            Stop::Io | Stop::World(_) | Stop::Unsupported(_) => Some(Trial::Blocked),
        });
        unfinished.unwrap_or(Trial::Finished)
    }

    fn observe(&self, machine: &mut Machine<'_>, input: &[Value]) -> Option<Observation> {
        if let Some((condition, slots)) = &self.condition
            && !Slot::satisfy(slots, condition, input)
        {
            return None;
        }
        observe(self.program, machine, self.id, input)
    }

    /// Gives more steps to the inputs that are likeliest to finish with them.
    pub fn persevere(&mut self) {
        let slots = Slot::all(self.program, self.id);
        let hopeless = self
            .unfinished()
            .into_iter()
            .filter(|input| magnitude(input) > HOPELESS_MAGNITUDE);
        for mut input in hopeless.take(2) {
            for most in LONG_COUNTS {
                for slot in slots.iter().filter(|slot| slot.kind == SlotKind::Number) {
                    let number = slot.get(&input).unwrap_or(0);
                    slot.set(&mut input, number.clamp(-most, most));
                }
                self.run(input.clone(), steps::SAMPLE);
            }
        }
        for (steps, count, largest) in [
            (steps::MODEL, 8, u128::MAX),
            (steps::LONG, 3, HOPELESS_MAGNITUDE),
        ] {
            let mut unfinished = self.unfinished();
            unfinished.retain(|input| magnitude(input) <= largest);
            // The two ends: the likeliest to finish, and the likeliest to fail.
            let largest = unfinished.pop();
            for input in largest.into_iter().chain(unfinished).take(count) {
                self.run(input, steps);
            }
        }
    }

    /// The last resorts for a returning input: a very long run, and one that is given some input to read.
    pub fn insist_on_return(&mut self) {
        if let Some(input) = self.unfinished().into_iter().next() {
            self.run_unmetered(input, steps::LONGEST);
        }
        if self.hit(Target::Returns).is_none() && !self.program.function(self.id).effects.is_empty()
        {
            let mut machine = Machine::new(self.program, steps::LONG);
            let returning = self
                .admitted
                .iter()
                .take(4)
                .map(|(input, _)| input)
                .find(|input| {
                    machine.host = Some(Host {
                        args: vec!["1".into(); 4],
                        stdin: b"1\n".to_vec(),
                        ..Host::default()
                    });
                    matches!(
                        self.observe(&mut machine, input),
                        Some(Observation::Returned { .. })
                    )
                });
            self.found
                .extend(returning.map(|input| (Event::at(Target::Returns), input.clone())));
        }
    }

    /// Smallest first.
    fn unfinished(&self) -> Vec<Input> {
        let unfinished = self
            .costly
            .iter()
            .filter(|(.., trial)| *trial == Trial::OutOfSteps);
        let mut inputs: Vec<_> = unfinished.map(|(input, ..)| input.clone()).collect();
        inputs.sort_by_key(|input| magnitude(input));
        inputs
    }

    /// Runs every admitted input, and counts them. `None` if there are too many, or one did not finish.
    pub fn enumerate(&mut self, solver: &dyn Solver) -> Option<u64> {
        let domain = Domain::of(self.program, self.id);
        let (mut steps_left, before) = (ENUMERATION_STEPS, self.admissions);
        for input in domain.inputs(MOST_ENUMERATED)? {
            // With no host, a run that reads input is blocked: one empty input would prove nothing.
            let mut machine = Machine::new(self.program, steps_left);
            if self.record(&mut machine, &input) != Trial::Finished || solver.is_cancelled() {
                return None;
            }
            steps_left = steps_left.checked_sub(machine.steps_used())?;
        }
        Some(self.admissions - before)
    }

    /// Shrinks the input of each failure and false clause.
    pub fn polish(&mut self) {
        let mut polished = BTreeSet::from([Event::at(Target::Returns)]);
        while let Some((&event, input)) = self
            .found
            .iter()
            .find(|(event, _)| !polished.contains(event))
        {
            polished.insert(event);
            let smaller = self.smaller(event, input.clone());
            self.found.insert(event, smaller);
        }
    }

    /// Inputs on the way often fail somewhere else, and are kept for that.
    fn smaller(&mut self, event: Event, input: Input) -> Input {
        let types: Vec<_> = self
            .program
            .function(self.id)
            .params()
            .iter()
            .map(|param| param.ty)
            .collect();
        let costly = self.costly.iter().find(|(earlier, ..)| *earlier == input);
        let cost = costly.map_or(steps::SAMPLE, |(_, budget, _)| *budget);
        let floor = self.steps_left.saturating_sub(SHRINKING_STEPS + 4 * cost);
        shrink(self.program, &types, input, |input| {
            let mut machine = machine(self.program, cost.min(self.steps_left - floor));
            let observation = (self.steps_left > floor)
                .then(|| self.observe(&mut machine, input))
                .flatten();
            self.steps_left = floor.max(self.steps_left.saturating_sub(machine.steps_used() + 1));
            let events = observation.map_or(Vec::new(), |observation| {
                Event::all_in(self.program, &observation)
            });
            for &seen in &events {
                self.found.entry(seen).or_insert_with(|| input.to_vec());
            }
            events.contains(&event)
        })
    }
}
