//! The things that one run can show, matched to the targets that a proof rules out.

use semaprax_lang::hir::{ExprId, FuncId, Function, FunctionKind, Program};
use semaprax_lang::interp::{Failure, Observation, Stop};

use crate::encode::{Leaf, Part, Target};
use crate::graph::{Ranked, declaration};

/// A target that was hit, and at a site also how.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub target: Target,
    pub leaf: Option<Leaf>,
}

/// Which part of its function each expression is in.
pub struct Parts(Vec<Part>);

impl Parts {
    pub fn of(function: &Function) -> Self {
        let mut parts = vec![Part::Body; function.exprs.len()];
        let requires = function
            .requires
            .iter()
            .enumerate()
            .map(|(index, clause)| (clause.expr, Part::Requires(index)));
        let ensures = function
            .ensures
            .iter()
            .enumerate()
            .map(|(index, clause)| (clause.expr, Part::Ensures(index)));
        let mut pending: Vec<_> = requires.chain(ensures).collect();
        while let Some((expr, part)) = pending.pop() {
            parts[expr.index()] = part;
            pending.extend(
                function
                    .children(expr)
                    .into_iter()
                    .map(|child| (child, part)),
            );
        }
        Self(parts)
    }

    pub fn get(&self, expr: ExprId) -> Part {
        self.0.get(expr.index()).copied().unwrap_or(Part::Body)
    }
}

impl Event {
    pub fn at(target: Target) -> Self {
        Self { target, leaf: None }
    }

    pub fn all_in(program: &Program, observation: &Observation) -> Vec<Self> {
        let mut events = Vec::new();
        if let Observation::Returned { ensures, .. } = observation {
            events.push(Self::at(Target::Returns));
            events.extend(ensures.iter().enumerate().filter_map(
                |(index, outcome)| match outcome {
                    Ok(false) => Some(Self::at(Target::ClauseFalse(index))),
                    Err(Stop::Failure(_)) => Some(Self::at(Target::ClauseFails(index))),
                    _ => None,
                },
            ));
        }
        if let Some(failure) = first_failure(observation)
            && let Some((&(_, site), &(function, expr))) =
                failure.trace.first().zip(failure.trace.last())
        {
            events.push(Self {
                target: Target::Site(site),
                leaf: Some((Ranked::new(program, function), expr, failure.cause)),
            });
            events.extend(broken_precondition(program, &failure.trace[1..]).map(Self::at));
        }
        events
    }
}

/// The failure that ends a real run, unless that is a false `ensures` clause of the function's own.
pub fn first_failure(observation: &Observation) -> Option<&Failure> {
    match observation {
        Observation::Stopped(Stop::Failure(failure)) => Some(failure),
        Observation::Returned { ensures, .. } => {
            match ensures.iter().find(|outcome| **outcome != Ok(true))? {
                Err(Stop::Failure(failure)) => Some(failure),
                _ => None,
            }
        }
        _ => None,
    }
}

fn broken_precondition(program: &Program, inside_call: &[(FuncId, ExprId)]) -> Option<Target> {
    let is_invariant = |id| matches!(program.function(id).kind, FunctionKind::Invariant(_));
    let &(callee, expr) = inside_call
        .iter()
        .find(|(function, _)| !is_invariant(*function))?;
    let function = program.function(callee);
    let (start, end) = (function.expr(expr).span.start, function.expr(expr).span.end);
    let clause = function
        .requires
        .iter()
        .position(|clause| clause.span.start <= start && end <= clause.span.end)?;
    Some(Target::Precondition(
        Ranked::new(program, declaration(program, callee)),
        clause,
    ))
}
