//! What the interpreter sees of one input. Every counterexample, and every run that a proof needs, is one of these.

use semaprax_lang::hir::{ExprId, FuncId, FunctionKind, Program, Ty};
use semaprax_lang::interp::{Cause, Failure, Host, Machine, Observation, Observer, Stop};
use semaprax_lang::value::{self, Value};

use super::{FailureSite, Goal, Outcome};
use crate::declaration;
use crate::ir::{Ir, Procedure, SiteId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Input {
    /// One for each parameter.
    pub args: Vec<Value>,
    /// What the program finds outside itself. With none, a run that reads any input is blocked.
    pub host: Option<Host>,
}

#[derive(Default)]
pub struct RunOptions<'a> {
    pub steps: u64,
    pub observer: Option<&'a mut dyn Observer>,
    pub is_cancelled: Option<&'a dyn Fn() -> bool>,
}

#[derive(Clone, Debug)]
pub struct Run {
    function: FuncId,
    fingerprint: [u8; 32],
    input: Input,
    observation: Option<Observation>,
    steps: u64,
}

impl Run {
    pub fn new<'a>(
        program: &'a Program,
        function: FuncId,
        input: Input,
        options: RunOptions<'a>,
    ) -> Self {
        let mut machine = Machine::new(program, options.steps);
        (machine.host, machine.is_cancelled) = (input.host.clone(), options.is_cancelled);
        let (params, mut steps) = (program.function(function).params(), 0);
        let mut is_valid = Ok(params.len() == input.args.len());
        for (param, value) in params.iter().zip(&input.args) {
            if is_valid == Ok(true) {
                is_valid = keeps_invariants(program, &mut machine, param.ty, value, &mut steps);
            }
            // It may only have taken too long to tell.
            if is_valid == Ok(true) && !value::is_valid(program, param.ty, value) {
                is_valid = Err(Stop::Steps);
            }
        }
        machine.observer = options.observer;
        let observation = match is_valid {
            Ok(true) => Some(machine.observe(function, &input.args))
                .inspect(|_| steps += machine.steps_used()),
            Ok(false) => None,
            Err(_) => Some(Observation::Stopped(Stop::Steps)),
        };
        Self {
            function,
            fingerprint: program.function(function).fingerprint,
            input,
            observation,
            steps,
        }
    }

    pub fn function(&self) -> FuncId {
        self.function
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    /// `None` if the input is no value of the parameters' types.
    pub fn observation(&self) -> Option<&Observation> {
        self.observation.as_ref()
    }

    pub fn steps(&self) -> u64 {
        self.steps
    }

    pub fn is_admitted(&self) -> bool {
        !matches!(self.observation, None | Some(Observation::Rejected(_)))
    }

    /// Why the body or any clause, taken alone, did not finish.
    pub fn stops(&self) -> Vec<&Stop> {
        match &self.observation {
            Some(Observation::Stopped(stop)) => vec![stop],
            Some(Observation::Returned { ensures, .. }) => {
                ensures.iter().filter_map(|it| it.as_ref().err()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// What ends a real run, unless that returns or has a false `ensures` clause of the function's own.
    pub fn stop(&self) -> Option<&Stop> {
        match self.observation.as_ref()? {
            Observation::Stopped(stop) => Some(stop),
            Observation::Returned { ensures, .. } => {
                ensures.iter().find(|it| **it != Ok(true))?.as_ref().err()
            }
            Observation::Rejected(_) => None,
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self.stop()? {
            Stop::Failure(failure) => Some(failure),
            _ => None,
        }
    }

    /// The outcomes that it has. `procedure` is its function's.
    pub fn outcomes(&self, program: &Program, procedure: &Procedure) -> Vec<Outcome> {
        let mut outcomes = Vec::new();
        if let Some(Observation::Returned { ensures, .. }) = &self.observation {
            for (index, clause) in ensures.iter().enumerate() {
                outcomes.extend(clause.is_ok().then_some(Outcome::Finishes(Some(index))));
                outcomes.extend(match clause {
                    Ok(false) => Some(Outcome::ClauseFalse(index)),
                    Err(Stop::Failure(_)) => Some(Outcome::ClauseFails(index)),
                    _ => None,
                });
            }
            outcomes.extend(self.stop().is_none().then_some(Outcome::Finishes(None)));
        }
        let site = |trace: &[(FuncId, ExprId)]| {
            let position = procedure
                .sites
                .iter()
                .position(|site| Some(site.expr) == trace.first().map(|it| it.1));
            position.map(|position| position as SiteId)
        };
        match self.stop() {
            Some(Stop::Failure(Failure { trace, .. })) => {
                outcomes.extend(site(trace).map(Outcome::Fails));
                outcomes.extend(broken_precondition(
                    program,
                    trace.get(1..).unwrap_or_default(),
                ));
            }
            Some(Stop::Diverges { trace, .. }) => {
                outcomes.extend(site(trace).map(Outcome::Diverges))
            }
            Some(Stop::TooDeep { .. }) => outcomes.push(Outcome::TooDeep),
            _ => {}
        }
        outcomes
    }

    pub fn failure_site(&self, program: &Program) -> Option<FailureSite> {
        let Failure { trace, cause } = self.failure()?;
        let &(function, expr) = trace.iter().nth_back(usize::from(matches!(
            cause,
            Cause::Requires(_) | Cause::Invariant(_)
        )))?;
        Some(FailureSite {
            function: program.function(function).symbol.clone(),
            expr: expr.0,
            cause: *cause,
        })
    }

    /// A goal says nothing unless some admitted input gets through the body and the goal's clause. A
    /// caller that goes on to fail has still made its calls, and has ended.
    pub fn gives_meaning_to(&self, goal: &Goal) -> bool {
        match (goal, &self.observation) {
            (&Goal::Postcondition(index), Some(Observation::Returned { ensures, .. })) => {
                ensures.get(index).is_some_and(Result::is_ok)
            }
            (Goal::Postcondition(_), _) => false,
            (Goal::Termination | Goal::Precondition(..), _) if self.failure().is_some() => true,
            _ => self.is_admitted() && self.stop().is_none(),
        }
    }

    pub(super) fn is_of(&self, ir: &Ir<'_>) -> bool {
        ir.program.function(self.function).fingerprint == self.fingerprint
    }
}

/// Whether a value keeps its record invariants. One that does not finish leaves that open.
fn keeps_invariants(
    program: &Program,
    machine: &mut Machine<'_>,
    ty: Ty,
    value: &Value,
    steps: &mut u64,
) -> Result<bool, Stop> {
    let (parts, invariant): (Vec<_>, _) = match (ty, value) {
        (Ty::Vec(item), Value::Vec { items, .. }) if item.scalar().is_none() => (
            items.iter().map(|it| (program.ty(item), it)).collect(),
            None,
        ),
        (Ty::Adt(adt), Value::Adt { case, fields }) => {
            let adt = program.adt(adt);
            let types = adt
                .cases
                .get(*case as usize)
                .into_iter()
                .flat_map(|case| &case.fields);
            (
                types.map(|it| it.ty).zip(fields.iter()).collect(),
                adt.invariant.map(|it| (it, fields)),
            )
        }
        _ => return Ok(true),
    };
    for (ty, part) in parts {
        if !keeps_invariants(program, machine, ty, part, steps)? {
            return Ok(false);
        }
    }
    let Some((invariant, fields)) = invariant else {
        return Ok(true);
    };
    let outcome = machine.check_requires(invariant, fields);
    *steps += machine.steps_used();
    match outcome {
        Ok(false_clause) => Ok(false_clause.is_none()),
        Err(Stop::Failure(_)) => Ok(false),
        Err(stop) => Err(stop),
    }
}

fn broken_precondition(program: &Program, inside_call: &[(FuncId, ExprId)]) -> Option<Outcome> {
    let is_invariant = |id| matches!(program.function(id).kind, FunctionKind::Invariant(_));
    let &(callee, expr) = inside_call
        .iter()
        .find(|(function, _)| !is_invariant(*function))?;
    let (function, declared) = (
        program.function(callee),
        program.function(declaration(program, callee)),
    );
    let span = function.expr(expr).span;
    let clause = function
        .requires
        .iter()
        .position(|it| it.span.start <= span.start && span.end <= it.span.end)?;
    Some(Outcome::Precondition(declared.symbol.clone(), clause))
}
