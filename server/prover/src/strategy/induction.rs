//! Invariants for loops and facts about the results of a recursion, guessed and then shown together.

use semaprax_vcgen::ir::{Expr, Op, Procedure, Symbol};
use semaprax_vcgen::{CallRule, LoopRule, Plan, Point, Refusal, Vc};

use super::{Strategy, unroll};
use crate::candidates::{CutPoint, Tier};
use crate::hints::{Evaluator, distinct, has_op, is_nonlinear};
use crate::infer::{Houdini, Unfinished, named_places, written_faults};
use crate::task::{Aim, Task};
use crate::{budget, calls};

pub struct Induction(pub Tier);

/// What is guessed.
#[derive(Clone, Copy)]
pub struct Guesses {
    /// With none, only what is written or was shown before.
    pub loops: Option<Tier>,
    pub results: Option<Tier>,
}

impl Strategy for Induction {
    fn name(&self) -> &'static str {
        match self.0 {
            Tier::Basic => "contracts and linear invariants",
            Tier::Sequences => "invariants about items",
            Tier::Order => "bounds and order of items",
            Tier::Sums => "sums over items",
            Tier::Nonlinear => "polynomial invariants",
            Tier::Powers => "bounds by powers",
            Tier::Cases => "invariants by cases",
            Tier::Products => "bounds by products",
        }
    }

    fn applies(&self, task: &Task<'_>) -> bool {
        let has_points = |it: &std::rc::Rc<Procedure>| {
            (task.is_recursive() || !it.loops().is_empty()) && task.source(it).suits(self.0)
        };
        // Products only make it harder, where the solver is lost among divisions already.
        let is_lost = |it: &std::rc::Rc<Procedure>| {
            let outline = task.source(it).outline;
            outline.divides
                && !outline.is_nonlinear
                && task.solver.unanswered > budget::FEW_UNANSWERED
        };
        if self.0 == Tier::Products && task.unfolded(&task.plan).iter().any(is_lost) {
            return false;
        }
        self.0 == Tier::Basic
            || task.is_open(Aim::Correctness) && task.unfolded(&task.plan).iter().any(has_points)
    }

    fn run(&self, task: &mut Task<'_>) {
        let guesses = Guesses::all(task, self.0);
        if self.0 == Tier::Nonlinear {
            vary_inputs(task);
        }
        if matches!(self.0, Tier::Sums | Tier::Powers) {
            // Together with facts about items or products, these make each query many times dearer.
            let (before, mut plan) = (task.plan.clone(), task.plan.clone());
            keep_linear(&mut plan);
            attempt(task, plan, guesses);
            return task.return_to(before);
        }
        if self.0 != Tier::Basic {
            attempt(task, task.plan.clone(), guesses);
            return;
        }
        let mut plan = task.plan.clone();
        unroll::short_loops(task, &mut plan);
        let is_guessing =
            task.is_recursive() || task.unfolded(&plan).iter().any(|it| !it.loops().is_empty());
        if attempt(task, plan, guesses) || task.solver.trouble.is_some() {
            return;
        }
        // Whatever needs no guess is still decided.
        let mut by_contract = task.plan.clone();
        by_contract
            .functions
            .values_mut()
            .for_each(|rules| rules.call = CallRule::Contract);
        for plan in [task.plan.clone(), by_contract]
            .into_iter()
            .skip(usize::from(!is_guessing))
        {
            task.solver.allowance = task.solver.allowance.max(task.work(budget::share::PROBING));
            if attempt(task, plan, Guesses::NONE) {
                return;
            }
        }
    }
}

/// An equation of a high degree takes many different states to find.
pub fn vary_inputs(task: &mut Task<'_>) {
    for member in &mut task.members {
        let mut inputs = member.runs.busiest();
        // Where the function turns most inputs away, it takes more tries.
        for _ in 0..budget::inputs::MOST_SPREADS {
            member
                .runs
                .spread(&mut inputs, 3 * budget::inputs::NEIGHBOURS);
            if inputs.len() >= budget::inputs::NEIGHBOURS as usize {
                break;
            }
        }
    }
}

impl Guesses {
    pub const NONE: Self = Self {
        loops: None,
        results: None,
    };

    pub fn all(task: &Task<'_>, tier: Tier) -> Self {
        Self {
            loops: Some(tier),
            results: task.is_recursive().then_some(tier),
        }
    }
}

/// Makes the plan valid, adopts it, and rules out what it can. False if it could not be made valid.
pub fn attempt(task: &mut Task<'_>, plan: Plan, guesses: Guesses) -> bool {
    let Some(mut vcs) = validate(task, plan, guesses) else {
        return false;
    };
    let is_new = task.steps.is_empty() || vcs.first().is_some_and(|vc| *vc.plan() != task.plan);
    adopt(task, &vcs);
    // What is left of the stage may be too little to use what it found.
    task.solver.allowance = task.solver.allowance.max(task.work(budget::share::PROBING));
    for (member, vc) in vcs.iter_mut().enumerate().filter(|_| is_new) {
        task.solve_open(member, vc, Aim::Correctness);
    }
    true
}

pub fn adopt(task: &mut Task<'_>, vcs: &[Vc]) {
    for (member, vc) in vcs.iter().enumerate() {
        task.keep(member, vc);
    }
    if let Some(vc) = vcs.first() {
        // Earlier steps rest on the facts that were shown before, so those stay claimed.
        let earlier = std::mem::replace(&mut task.plan, vc.plan().clone());
        for (symbol, summary) in &mut task.plan.summaries {
            summary.facts = distinct(
                earlier.summaries[symbol]
                    .facts
                    .iter()
                    .chain(&summary.facts)
                    .cloned(),
            );
        }
    }
}

/// A valid translation of each member, under the plan with such guesses as can be shown. None if there is nothing new to guess.
pub fn validate(task: &mut Task<'_>, mut plan: Plan, guesses: Guesses) -> Option<Vec<Vc>> {
    let (prover, roots) = (
        task.prover,
        task.members
            .iter()
            .map(|it| it.procedure.symbol.clone())
            .collect(),
    );
    let procedures = task.unfolded(&plan);
    for procedure in procedures.iter().filter(|it| !it.asserts.is_empty()) {
        let usable = (0..)
            .zip(&procedure.asserts)
            .filter(|(_, it)| it.fact.is_some());
        plan.rules(&procedure.symbol).asserts = usable.map(|it| it.0).collect();
    }
    let mut houdini = Houdini::new(task.ir, &prover, roots, plan, prover.options.size_limit);
    houdini.is_thorough = guesses.loops == Some(Tier::Products);
    for procedure in &procedures {
        for the_loop in procedure.loops() {
            let (point, source) = (Point::Loop(the_loop.ordinal), task.source(procedure));
            let is_guessed = guesses.loops.is_some() || !the_loop.invariants.is_empty();
            let states = if is_guessed {
                task.states(procedure, point)
            } else {
                Vec::new()
            };
            let mut guessed = guesses.loops.map_or_else(CutPoint::default, |tier| {
                source.at_loop(the_loop, &states, tier, &houdini.plan)
            });
            let (written, mut evaluator) = (
                the_loop.invariants.iter().filter_map(|it| it.fact.clone()),
                Evaluator::new(task.ir),
            );
            guessed.known.extend(written.filter(|fact| {
                states
                    .iter()
                    .all(|state| evaluator.number(state, fact) != Some(0))
            }));
            guessed.watched = guessed.known.iter().flat_map(named_places).collect();
            guessed
                .known
                .extend(invariants(&houdini.plan, procedure, the_loop.ordinal));
            // What a callee's own proof needed is likely to hold in any call of it.
            let own = prover.report(&procedure.symbol).filter(|_| {
                task.members
                    .iter()
                    .all(|it| it.procedure.symbol != procedure.symbol)
            });
            let steps = own
                .into_iter()
                .flat_map(|it| &it.steps)
                .filter(|it| !it.plan.ignores_overflow);
            guessed
                .guesses
                .extend(steps.flat_map(|step| invariants(&step.plan, procedure, the_loop.ordinal)));
            houdini
                .points
                .insert((procedure.symbol.clone(), point), guessed);
        }
    }
    for member in &task.members {
        let (Some(tier), procedure) = (guesses.results, &member.procedure) else {
            break;
        };
        let mut guessed = task.source(procedure).at_return(
            &task.states(procedure, Point::Return),
            tier,
            &houdini.plan,
        );
        guessed
            .known
            .clone_from(&houdini.plan.summaries[&procedure.symbol].facts);
        houdini
            .points
            .insert((procedure.symbol.clone(), Point::Return), guessed);
    }
    let shown = |(function, point): &(Symbol, Point)| match *point {
        Point::Loop(ordinal) => task
            .ir
            .procedure(function)
            .map_or(Vec::new(), |it| invariants(&task.plan, &it, ordinal)),
        _ => task.plan.summaries[function].facts.clone(),
    };
    let is_guessing = guesses.loops.or(guesses.results).is_some()
        && !task.steps.is_empty()
        && houdini.plan == task.plan;
    if is_guessing
        && !houdini
            .points
            .iter_mut()
            .any(|(key, point)| point.is_new(&shown(key)))
    {
        return None;
    }
    match houdini.run(&mut task.solver) {
        Ok(vcs) => {
            if !houdini.plan.ignores_overflow && task.ending_plan.is_none() {
                let own = task.members.iter().map(|it| &it.procedure);
                let faults: Vec<_> = own
                    .flat_map(|it| {
                        written_faults(&houdini, it, &|the_loop| {
                            task.states(it, Point::Loop(the_loop.ordinal))
                        })
                    })
                    .collect();
                task.rejected = faults;
            }
            Some(vcs)
        }
        Err(Unfinished::Refused(why)) => {
            task.refusal = task
                .refusal
                .take()
                .or(Some(why).filter(|it| *it == Refusal::TooLarge));
            None
        }
        Err(Unfinished::OutOfBudget) => None,
    }
}

/// Drops the invariants about items and products. Whether there were any.
pub fn keep_linear(plan: &mut Plan) -> bool {
    let is_linear = |it: &Expr| {
        it.is_plain() && !is_nonlinear(it) && !has_op(it, |op| matches!(op, Op::Sum(_) | Op::Item))
    };
    let mut dropped = 0;
    for rule in plan
        .functions
        .values_mut()
        .flat_map(|it| it.loops.values_mut())
    {
        if let LoopRule::Invariant { holds, .. } = rule {
            dropped += holds.extract_if(.., |it| !is_linear(it)).count();
        }
    }
    dropped > 0
}

fn invariants(plan: &Plan, procedure: &Procedure, ordinal: u32) -> Vec<Expr> {
    match plan.loop_rule(&procedure.symbol, ordinal) {
        Some(LoopRule::Invariant { holds, .. }) => holds.clone(),
        _ => Vec::new(),
    }
}

/// The plan with every callee that is chosen taken by its body.
pub fn with_bodies(
    task: &Task<'_>,
    mut plan: Plan,
    mut is_chosen: impl FnMut(&Procedure) -> bool,
) -> Plan {
    for member in &task.members {
        calls::inline(task.ir, &member.procedure, &mut plan, &mut is_chosen);
    }
    plan
}
