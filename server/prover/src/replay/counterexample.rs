//! A counterexample is what a fresh run of its input shows, and nothing else.

use semaprax_lang::hir::{FuncId, Program, Scalar, Ty};
use semaprax_lang::interp::{Failure, Observation, Stop};
use semaprax_lang::value::{self, Value};

use super::event::first_failure;
use super::{Parts, machine, observe, steps};
use crate::Goal;
use crate::encode::Part;
use crate::inputs;
use crate::report::{Counterexample, ModelEntry, Site, Violation};

/// Runs arguments in source syntax against a goal. With no goal, every `ensures` clause counts, in
/// order, as in the reference's replay.
pub fn replay(
    program: &Program,
    function: FuncId,
    goal: Option<Goal>,
    args: &[String],
) -> Result<Counterexample, String> {
    Counterexample::of(
        program,
        function,
        goal,
        &inputs::parse(program, function, args)?,
    )
}

impl Counterexample {
    pub(crate) fn of(
        program: &Program,
        id: FuncId,
        goal: Option<Goal>,
        input: &[Value],
    ) -> Result<Self, String> {
        let function = program.function(id);
        let observation = observe(program, &mut machine(program, steps::LONGEST), id, input);
        let observation = observation.ok_or("the input breaks a record invariant")?;
        let violation = match (&observation, goal) {
            (Observation::Rejected(index), _) => {
                return Err(format!(
                    "`requires` clause {index} does not admit the input"
                ));
            }
            (Observation::Returned { value, ensures }, None | Some(Goal::Postcondition(_))) => {
                let counts = |index| goal.is_none_or(|goal| goal == Goal::Postcondition(index));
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
            _ => first_failure(&observation).map(|failure| trapped(program, id, failure)),
        };
        let model = function
            .params()
            .iter()
            .zip(input)
            .filter_map(|(param, value)| {
                let value = match value {
                    Value::Int(number) => number.to_string(),
                    Value::Bool(truth) => truth.to_string(),
                    _ => return None,
                };
                Some(ModelEntry {
                    name: param.name.clone(),
                    is_bool: param.ty == Ty::Scalar(Scalar::Bool),
                    value,
                })
            });
        Ok(Self {
            function: function.symbol.clone(),
            args: inputs::render(program, id, input),
            model: model.collect(),
            small: inputs::is_small(input),
            violation: violation.ok_or("the goal was not seen to fail on the input")?,
        })
    }
}

fn trapped(program: &Program, id: FuncId, failure: &Failure) -> Violation {
    let part = failure
        .trace
        .first()
        .map(|&(_, site)| Parts::of(program.function(id)).get(site));
    Violation::Trapped {
        cause: failure.cause,
        trace: failure
            .trace
            .iter()
            .map(|&(function, expr)| Site::new(program, function, expr))
            .collect(),
        in_requires: if let Some(Part::Requires(index)) = part {
            Some(index)
        } else {
            None
        },
        holds_on_return: None,
    }
}
