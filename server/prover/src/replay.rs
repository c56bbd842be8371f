//! A counterexample is what a run of its input shows, and nothing else.

use semaprax_lang::hir::{ExprId, FuncId, Program, Ty};
use semaprax_lang::interp::{Failure, Observation, Stop};
use semaprax_lang::value::{self, Value};
use semaprax_vcgen::{Goal, Run, RunOptions};

use crate::budget::steps;
use crate::inputs;
use crate::report::{Call, Counterexample, ModelEntry, Site, Violation};

/// Runs a call in source syntax against a goal. With no goal, every `ensures` clause counts, in order,
/// as in the reference's replay.
pub fn replay(
    program: &Program,
    function: FuncId,
    goal: Option<&Goal>,
    call: &Call,
) -> Result<Counterexample, String> {
    Counterexample::of(
        program,
        goal,
        &run(program, function, call, steps::LONGEST)?,
    )
}

pub(crate) fn run(
    program: &Program,
    function: FuncId,
    call: &Call,
    steps: u64,
) -> Result<Run, String> {
    let input = inputs::parse(program, function, call)?;
    Ok(Run::new(
        program,
        function,
        input,
        RunOptions {
            steps,
            ..RunOptions::default()
        },
    ))
}

impl Counterexample {
    pub(crate) fn of(program: &Program, goal: Option<&Goal>, run: &Run) -> Result<Self, String> {
        let (id, input) = (run.function(), run.input());
        let function = program.function(id);
        let violation = match (
            run.observation()
                .ok_or("the input breaks a record invariant")?,
            goal,
        ) {
            (Observation::Rejected(index), _) => {
                return Err(format!(
                    "`requires` clause {index} does not admit the input"
                ));
            }
            (_, Some(Goal::Termination)) => run.stop().and_then(|stop| endless(program, stop)),
            (Observation::Returned { value, ensures }, None | Some(Goal::Postcondition(_))) => {
                let counts = |index| goal.is_none_or(|goal| *goal == Goal::Postcondition(index));
                match ensures
                    .iter()
                    .enumerate()
                    .find(|(index, outcome)| counts(*index) && **outcome != Ok(true))
                {
                    Some((index, Ok(_))) => Some(Violation::Ensures {
                        index,
                        result: value::render(program, function.return_ty, value),
                    }),
                    Some((_, Err(Stop::Failure(failure)))) => Some(trapped(program, id, failure)),
                    _ => None,
                }
            }
            _ => run.failure().map(|failure| trapped(program, id, failure)),
        };
        let model = function
            .params()
            .iter()
            .zip(&input.args)
            .filter_map(|(param, value)| {
                let value = match value {
                    Value::Int(number) => number.to_string(),
                    Value::Bool(truth) => truth.to_string(),
                    _ => return None,
                };
                Some(ModelEntry {
                    name: param.name.clone(),
                    is_bool: param.ty == Ty::BOOL,
                    value,
                })
            });
        let Call { args, world } = inputs::render(program, id, input);
        Ok(Self {
            function: function.symbol.clone(),
            args,
            world,
            model: model.collect(),
            small: inputs::is_small(&input.args),
            violation: violation.ok_or("the goal was not seen to fail on the input")?,
        })
    }
}

fn sites(program: &Program, trace: &[(FuncId, ExprId)]) -> Vec<Site> {
    trace
        .iter()
        .map(|&(function, expr)| Site::new(program, function, expr))
        .collect()
}

fn trapped(program: &Program, id: FuncId, failure: &Failure) -> Violation {
    let function = program.function(id);
    let in_requires = failure.trace.first().and_then(|&(_, site)| {
        let span = function.expr(site).span;
        function
            .requires
            .iter()
            .position(|it| it.span.start <= span.start && span.end <= it.span.end)
    });
    Violation::Trapped {
        cause: failure.cause,
        trace: sites(program, &failure.trace),
        in_requires,
        holds_on_return: None,
    }
}

fn endless(program: &Program, stop: &Stop) -> Option<Violation> {
    match stop {
        Stop::Diverges { trace, values } => {
            let function = program.function(trace.last()?.0);
            let named = values
                .iter()
                .map(|(local, value)| (function.local(*local), value));
            let values = named.map(|(local, value)| {
                (local.name.clone(), value::render(program, local.ty, value))
            });
            Some(Violation::Diverges {
                trace: sites(program, trace),
                values: values.collect(),
            })
        }
        Stop::TooDeep { trace, .. } => {
            let repeats = |&at: &usize| trace[..at].iter().any(|earlier| earlier.0 == trace[at].0);
            let end = (0..trace.len()).find(repeats).unwrap_or(trace.len());
            Some(Violation::TooDeep {
                trace: sites(program, &trace[..end]),
            })
        }
        _ => None,
    }
}
