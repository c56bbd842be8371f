//! A `requires` clause that removes every failure of a function. The interpreter shapes it, and it
//! is offered only once the function has been proved safe under it.

mod bounds;
mod condition;

use semaprax_lang::hir::{FuncId, FunctionKind, Program};
use semaprax_lang::interp::Observation;
use semaprax_lang::value::Value;

use self::condition::{Atom, Condition};
use crate::Goal;
use crate::decide::Search;
use crate::encode::{Part, Target};
use crate::hint::Hint;
use crate::inputs::{Domain, Input, Slot};
use crate::oracle::{Budget, Expect, Oracle, Reply};
use crate::plan::Plan;
use crate::replay::{Event, machine, observe, steps};
use crate::report::Suggestion;
use crate::subject::Subject;

/// How many proposals are put to the prover. Each that fails teaches the next.
const MOST_PROPOSALS: usize = 4;
const MOST_SLOTS: usize = 8;
const MOST_ATOMS: usize = 3;
const STEPS: u64 = 1_500_000;

/// Inputs that are known to fail, and inputs that are known not to.
struct Examples<'a> {
    program: &'a Program,
    id: FuncId,
    domain: Domain<'a>,
    slots: Vec<Slot>,
    good: Vec<Input>,
    bad: Vec<Input>,
    /// The comparisons with a difference that are still in the running.
    differences: Vec<Atom>,
    steps_left: u64,
}

pub fn suggest(search: &mut Search<'_>) -> Option<Suggestion> {
    let (prover, id) = (search.subject.prover, search.subject.id);
    let is_written = matches!(
        search.subject.function().kind,
        FunctionKind::Plain | FunctionKind::Template { parametric: true }
    );
    let mut slots = Slot::all(prover.program, id);
    slots.truncate(MOST_SLOTS);
    if !is_written
        || slots.is_empty()
        || prover.graph.unit(id).gap.is_some()
        || search.oracle.trouble.is_some()
    {
        return None;
    }
    let domain = Domain::of(prover.program, id);
    let mut examples = Examples {
        program: prover.program,
        id,
        domain,
        differences: if position(search) == search.subject.function().requires.len() {
            Atom::differences(&slots)
        } else {
            Vec::new()
        },
        slots,
        good: Vec::new(),
        bad: Vec::new(),
        steps_left: STEPS,
    };
    search.trials.sample(64);
    examples.learn(search);
    let Examples {
        differences,
        slots,
        good,
        bad,
        ..
    } = &mut examples;
    differences.retain(|atom| {
        let overflows = |input: &Input| {
            atom.overflow(slots)
                .is_some_and(|overflow| Slot::satisfy(slots, &overflow, input))
        };
        !good.iter().chain(&*bad).any(overflows)
    });
    let mut oracle = Oracle::new(prover.solver, prover.options.rlimit, Budget::EXTRA);
    oracle.economise();
    for _ in 0..MOST_PROPOSALS {
        let mut condition = examples.propose()?;
        let mut overflows = condition
            .0
            .iter()
            .filter_map(|atom| atom.overflow(&examples.slots));
        if !overflows.all(|overflow| is_never_admitted(search, &mut oracle, overflow)) {
            examples.differences.clear();
            search.oracle.trouble.clone_from(&oracle.trouble);
            condition = examples.propose()?;
        }
        let mut trial = Search::new(
            Subject {
                condition: Some(condition.hint(&examples.slots)?),
                ..Subject::new(prover, id)
            },
            Budget::EXTRA,
        );
        trial.oracle = oracle;
        trial.climb_for(|target| matches!(target, Target::Site(_)));
        search.oracle.trouble.clone_from(&trial.oracle.trouble);
        let sites = trial.ledger.targets_of(Some(Goal::Safety));
        // Only the translation holds a recursive call to the new clause.
        if trial.verdict(&sites, Goal::Safety).is_proved()
            && (!prover.graph.unit(id).recursive || trial.by_solver_alone(&sites))
        {
            return Some(Suggestion {
                requires: condition.source(&examples.slots),
                position: position(search),
            });
        }
        if !trial.trials.has_failed() {
            break;
        }
        examples.learn(&trial);
        oracle = trial.oracle;
    }
    None
}

fn is_never_admitted(search: &Search<'_>, oracle: &mut Oracle<'_>, condition: Hint) -> bool {
    let subject = Subject {
        condition: Some(condition),
        ..Subject::new(search.subject.prover, search.subject.id)
    };
    subject
        .translate(&Plan::by_contract(), None)
        .is_ok_and(|run| {
            matches!(
                oracle.ask(&run.store.terms, run.encoding.entered, &[], Expect::Never),
                Reply::Never
            )
        })
}

/// In front of the first clause that might fail without it.
fn position(search: &Search<'_>) -> usize {
    let unsafe_clauses = search
        .ledger
        .standings
        .keys()
        .filter_map(|&target| match target {
            Target::Site(site) if !search.is_ruled_out(target) => {
                match search.ledger.parts.get(site) {
                    Part::Requires(index) => Some(index),
                    _ => None,
                }
            }
            _ => None,
        });
    unsafe_clauses
        .min()
        .unwrap_or(search.subject.function().requires.len())
}

impl Examples<'_> {
    fn learn(&mut self, search: &Search<'_>) {
        let failing = search
            .trials
            .found
            .iter()
            .filter(|(event, _)| event.leaf.is_some())
            .map(|(_, input)| input);
        self.bad.extend(failing.cloned());
        for (input, _) in &search.trials.admitted {
            match self.fails(input) {
                Some(true) => self.bad.push(input.clone()),
                Some(false) => self.good.push(input.clone()),
                None => {}
            }
        }
    }

    /// `None` if the input is not admitted, or its run was not seen to end.
    fn fails(&mut self, input: &[Value]) -> Option<bool> {
        let mut machine = machine(self.program, steps::SAMPLE.min(self.steps_left));
        let observation = observe(self.program, &mut machine, self.id, input);
        self.steps_left = self.steps_left.saturating_sub(machine.steps_used() + 1);
        let observation = observation?;
        let failed = Event::all_in(self.program, &observation)
            .iter()
            .any(|event| event.leaf.is_some());
        (failed || matches!(observation, Observation::Returned { .. })).then_some(failed)
    }

    /// Of a few simple conditions that exclude every known failure, the one that admits most.
    fn propose(&mut self) -> Option<Condition> {
        let atoms = self.telling_atoms();
        let proposals = (0..=atoms.len()).filter_map(|count| self.bounded(atoms[..count].to_vec()));
        let proposals: Vec<_> = proposals.collect();
        let admitted = |condition: &Condition| {
            self.good
                .iter()
                .filter(|input| condition.admits(&self.slots, input))
                .count()
        };
        proposals
            .into_iter()
            .min_by_key(|condition| (std::cmp::Reverse(admitted(condition)), condition.0.len()))
    }

    /// The comparisons that best tell failing inputs from the others, best first.
    fn telling_atoms(&self) -> Vec<Atom> {
        let (mut bad, mut atoms): (Vec<_>, _) = (self.bad.iter().collect(), Vec::new());
        while atoms.len() < MOST_ATOMS {
            let score = |atom: &Atom| {
                let excluded = |input: &Input| !atom.admits(&self.slots, input);
                let (hits, misses) = (
                    bad.iter().filter(|input| excluded(input)).count(),
                    self.good.iter().filter(|input| excluded(input)).count(),
                );
                (hits > 0).then(|| 1000 * hits / (1 + hits + 4 * misses) + hits)
            };
            let scored = Atom::relations(&self.slots, &self.bad)
                .into_iter()
                .chain(self.differences.iter().copied())
                .filter_map(|atom| Some((score(&atom)?, atom)));
            let Some((_, best)) = scored.min_by_key(|(score, _)| std::cmp::Reverse(*score)) else {
                break;
            };
            bad.retain(|input| best.admits(&self.slots, input));
            atoms.push(best);
        }
        atoms
    }
}
