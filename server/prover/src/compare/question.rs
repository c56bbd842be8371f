//! The ways in which two versions can differ, and the interpreter's judgement of a witness to each.

use semaprax_lang::hir::{FuncId, Function, Ty};
use semaprax_lang::interp::{Machine, Stop};
use semaprax_lang::value::{Value, render};

use super::meaning::Meanings;
use super::shape::Shape;
use super::{ChangeKind, Witness};
use crate::inputs::{self, keeps_invariants};
use crate::replay::machine;
use crate::{Prover, Reports};

/// What the candidate does, that the base did not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Refuses,
    Admits,
    /// A witness is an input and two results: the one in question, and one that the base allows.
    Allows,
    Forbids,
    Fails,
    Differs,
}

pub struct Pair<'a> {
    pub base: Side<'a>,
    pub candidate: Side<'a>,
    /// From the base's types to the candidate's.
    pub params: Vec<Shape>,
    pub result: Shape,
}

pub struct Side<'a> {
    pub prover: Prover<'a>,
    pub id: FuncId,
    pub meanings: &'a Meanings,
}

#[derive(Debug, thiserror::Error)]
pub enum Incomparable {
    #[error("one version uses code that is not checked")]
    Unchecked,
    #[error("a type in its signature changed")]
    Types,
}

/// A run that did not finish.
pub struct Unfinished;

/// What a contract makes of a result.
#[derive(PartialEq)]
enum Judgement {
    Allowed,
    False,
    Fails,
}

impl Question {
    pub fn change(self) -> ChangeKind {
        match self {
            Self::Refuses => ChangeKind::PreconditionStrengthened,
            Self::Admits => ChangeKind::PreconditionWeakened,
            Self::Allows => ChangeKind::PostconditionWeakened,
            Self::Forbids => ChangeKind::PostconditionStrengthened,
            Self::Fails => ChangeKind::FailureIntroduced,
            Self::Differs => ChangeKind::BehaviourChanged,
        }
    }

    pub fn detail(self) -> &'static str {
        match self {
            Self::Refuses => "it refuses an input on which the old version returned",
            Self::Admits => "it admits an input that the old version refused",
            Self::Allows => "it allows a result that the old contract forbade",
            Self::Forbids => "it forbids a result that the old contract allowed",
            Self::Fails => "it fails on an input on which the old version returned",
            Self::Differs => "it returns another value than the old version did",
        }
    }
}

impl<'a> Pair<'a> {
    pub fn new(base: Side<'a>, candidate: Side<'a>) -> Result<Self, Incomparable> {
        let (old, new) = (base.function(), candidate.function());
        if old.gap.is_some() || new.gap.is_some() {
            return Err(Incomparable::Unchecked);
        }
        let shapes =
            Shape::of_signature((base.prover.program, old), (candidate.prover.program, new));
        let mut params = shapes.ok_or(Incomparable::Types)?;
        let result = params.pop().ok_or(Incomparable::Types)?;
        Ok(Self {
            base,
            candidate,
            params,
            result,
        })
    }

    /// Those of the values of a witness, as the base has them.
    pub fn types(&self, question: Question) -> Vec<Ty> {
        let function = self.base.function();
        let results = if matches!(question, Question::Allows | Question::Forbids) {
            2
        } else {
            0
        };
        function
            .params()
            .iter()
            .map(|param| param.ty)
            .chain(vec![function.return_ty; results])
            .collect()
    }

    pub fn replay(
        &self,
        question: Question,
        values: &[Value],
        steps: u64,
    ) -> Result<Option<Witness>, Unfinished> {
        let (old_args, old_results) = values.split_at(self.params.len());
        let new_args: Vec<_> = self
            .params
            .iter()
            .zip(old_args)
            .map(|(shape, value)| shape.value(value))
            .collect();
        let new_results: Vec<_> = old_results
            .iter()
            .map(|value| self.result.value(value))
            .collect();
        let (mut old, mut new) = (
            self.base.run(old_args, steps),
            self.candidate.run(&new_args, steps),
        );
        let (old_admits, new_admits) = (old.admits()?, new.admits()?);
        let mut witness = Witness::default();
        let is_witness = match question {
            Question::Admits => old_admits == Some(false) && new_admits == Some(true),
            Question::Allows | Question::Forbids
                if old_admits == Some(true) && new_admits == Some(true) =>
            {
                witness.result = Some(self.base.render(&old_results[0]));
                match question {
                    Question::Allows => {
                        new.judge(&new_results[0])? == Judgement::Allowed
                            && old.forbids(old_results)?
                    }
                    _ => {
                        old.judge(&old_results[0])? == Judgement::Allowed
                            && new.forbids(&new_results)?
                    }
                }
            }
            Question::Allows | Question::Forbids => false,
            _ if old_admits != Some(true)
                || (question == Question::Refuses) != (new_admits == Some(false)) =>
            {
                false
            }
            _ => {
                let Ok(returned) = old.call()? else {
                    return Ok(None);
                };
                witness.result = Some(self.base.render(&returned));
                if question != Question::Refuses {
                    match new.call()? {
                        Ok(value)
                            if self.candidate.render(&value)
                                == self.candidate.render(&self.result.value(&returned)) => {}
                        Ok(value) => witness.candidate_result = Some(self.candidate.render(&value)),
                        Err(cause) => witness.failure = Some(cause),
                    }
                }
                match question {
                    Question::Fails => witness.failure.is_some(),
                    Question::Differs => witness.candidate_result.is_some(),
                    _ => true,
                }
            }
        };
        Ok(is_witness.then(|| Witness {
            args: inputs::render(self.candidate.prover.program, self.candidate.id, &new_args),
            ..witness
        }))
    }
}

impl<'a> Side<'a> {
    pub fn new<'b: 'a>(
        (prover, id): (&Prover<'b>, FuncId),
        reports: Reports<'a>,
        meanings: &'a Meanings,
    ) -> Self {
        let Prover {
            program,
            graph,
            solver,
            options,
            ..
        } = *prover;
        Self {
            prover: Prover {
                program,
                graph,
                solver,
                options,
                reports,
            },
            id,
            meanings,
        }
    }

    pub fn function(&self) -> &'a Function {
        self.prover.program.function(self.id)
    }

    fn render(&self, result: &Value) -> String {
        render(self.prover.program, self.function().return_ty, result)
    }

    fn run<'r>(&'r self, args: &'r [Value], steps: u64) -> Run<'a, 'r> {
        Run {
            side: self,
            args,
            machine: machine(self.prover.program, steps),
        }
    }
}

/// One version, on one input.
struct Run<'a, 'r> {
    side: &'r Side<'a>,
    args: &'r [Value],
    machine: Machine<'a>,
}

impl Run<'_, '_> {
    fn is_valid(&mut self, ty: Ty, value: &Value) -> Result<bool, Unfinished> {
        keeps_invariants(self.side.prover.program, &mut self.machine, ty, value)
            .map_err(|_| Unfinished)
    }

    /// `None` if a `requires` clause fails.
    fn admits(&mut self) -> Result<Option<bool>, Unfinished> {
        for (param, value) in self.side.function().params().iter().zip(self.args) {
            if !self.is_valid(param.ty, value)? {
                return Ok(Some(false));
            }
        }
        Ok(
            finished(self.machine.check_requires(self.side.id, self.args))?
                .ok()
                .map(|false_clause| false_clause.is_none()),
        )
    }

    fn call(&mut self) -> Result<Result<Value, semaprax_lang::interp::Cause>, Unfinished> {
        finished(self.machine.call(self.side.id, self.args))
    }

    fn judge(&mut self, result: &Value) -> Result<Judgement, Unfinished> {
        if !self.is_valid(self.side.function().return_ty, result)? {
            return Ok(Judgement::False);
        }
        let outcomes = self
            .machine
            .check_ensures(self.side.id, self.args, result)
            .into_iter()
            .map(finished);
        let outcomes = outcomes.collect::<Result<Vec<_>, _>>()?;
        Ok(
            match (
                outcomes.contains(&Ok(false)),
                outcomes.iter().any(Result::is_err),
            ) {
                (true, _) => Judgement::False,
                (_, true) => Judgement::Fails,
                _ => Judgement::Allowed,
            },
        )
    }

    /// A clause that overflows forbids a result only where another is allowed. Where it overflows
    /// whatever the result, it promised nothing to anyone.
    fn forbids(&mut self, results: &[Value]) -> Result<bool, Unfinished> {
        Ok(match self.judge(&results[0])? {
            Judgement::Fails => self.judge(&results[1])? == Judgement::Allowed,
            judgement => judgement == Judgement::False,
        })
    }
}

fn finished<T>(
    outcome: Result<T, Stop>,
) -> Result<Result<T, semaprax_lang::interp::Cause>, Unfinished> {
    match outcome {
        Ok(value) => Ok(Ok(value)),
        Err(Stop::Failure(failure)) => Ok(Err(failure.cause)),
        Err(_) => Err(Unfinished),
    }
}
