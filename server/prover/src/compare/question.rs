//! The ways in which two versions can differ, and the interpreter's judgement of a witness to each.

use semaprax_lang::hir::{FuncId, Function, Program, Ty};
use semaprax_lang::interp::{Host, Machine, Observation, Resource, Stop};
use semaprax_lang::value::{Value, render};
use semaprax_vcgen::product::Signature;

use super::versions::Versions;
use super::{ChangeKind, Witness};

/// What the candidate does, that the base did not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Refuses,
    Admits,
    /// A witness is an input and two results: the one in question, and one that the base allows.
    Allows,
    Forbids,
    Fails,
    Differs,
    /// It returns where the base's body failed.
    Mends,
}

/// Two versions of a function, in the program that holds both.
#[derive(Clone)]
pub struct Pair<'a> {
    pub versions: &'a Versions,
    pub old: FuncId,
    pub new: FuncId,
    pub signature: Signature,
    /// Which `ensures` clauses of the base and of the candidate count.
    pub clauses: [Vec<bool>; 2],
}

/// A run that did not finish, and so shows nothing.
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
            Self::Differs | Self::Mends => ChangeKind::BehaviourChanged,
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
            Self::Mends => "it returns on an input on which the old version failed",
        }
    }

    pub fn results(self) -> usize {
        if matches!(self, Self::Allows | Self::Forbids) {
            2
        } else {
            0
        }
    }
}

impl<'a> Pair<'a> {
    pub fn new(versions: &'a Versions, old: FuncId, new: FuncId, signature: Signature) -> Self {
        let clauses = [old, new].map(|id| vec![true; versions.program.function(id).ensures.len()]);
        Self {
            versions,
            old,
            new,
            signature,
            clauses,
        }
    }

    pub fn program(&self) -> &'a Program {
        &self.versions.program
    }

    pub fn functions(&self) -> [&'a Function; 2] {
        [self.old, self.new].map(|id| self.program().function(id))
    }

    /// Those of the values of a witness: the candidate's arguments and results, and then the base's.
    /// The base's are there only if the types differ, and give only what the candidate's cannot.
    pub fn types(&self, question: Question) -> Vec<Ty> {
        let [old, new] = self.functions().map(|function| {
            let params = function.params().iter().map(|param| param.ty);
            params.chain(vec![function.return_ty; question.results()])
        });
        new.chain(old.filter(|_| !self.signature.is_same()))
            .collect()
    }

    pub fn replay(
        &self,
        question: Question,
        values: &[Value],
        steps: u64,
    ) -> Result<Option<Witness>, Unfinished> {
        let [was, is] = self.functions();
        let (own, fillers) = values.split_at(is.param_count + question.results());
        let (new_args, new_results) = own.split_at(is.param_count);
        let (arg_fillers, result_fillers) = fillers.split_at(was.param_count.min(fillers.len()));
        // No old caller passed a new case, so only a field that is gone is filled in.
        let params = self.signature.params.fields.iter().enumerate();
        let old_args = params.map(|(index, param)| match param {
            Some((source, shape)) => shape.project(&new_args[*source], None),
            None => arg_fillers.get(index).cloned(),
        });
        let old_results = new_results.iter().enumerate();
        let old_results = old_results.map(|(index, value)| {
            self.signature
                .result
                .project(value, result_fillers.get(index))
        });
        let (Some(old_args), Some(old_results)) = (
            old_args.collect::<Option<Vec<_>>>(),
            old_results.collect::<Option<Vec<_>>>(),
        ) else {
            return Ok(None);
        };
        let (mut old, mut new) = (self.run(0, &old_args, steps), self.run(1, new_args, steps));
        let (Some(old_admits), Some(new_admits)) = (old.admits()?, new.admits()?) else {
            return Ok(None);
        };
        let is_in_question = match question {
            Question::Admits => !old_admits && new_admits,
            Question::Refuses => old_admits && !new_admits,
            _ => old_admits && new_admits,
        };
        if !is_in_question {
            return Ok(None);
        }

        let mut witness = Witness::default();
        let mut ending = None;
        let is_witness = match question {
            Question::Admits => true,
            Question::Allows => {
                witness.result = Some(new.render(&new_results[0]));
                new.judge(&new_results[0])? == Judgement::Allowed && old.forbids(&old_results)?
            }
            Question::Forbids => {
                witness.result = Some(old.render(&old_results[0]));
                old.judge(&old_results[0])? == Judgement::Allowed && new.forbids(new_results)?
            }
            Question::Mends => {
                old.body()?.is_err() && {
                    witness.candidate_result =
                        new.body()?.ok().map(|(value, _)| new.render(&value));
                    witness.candidate_result.is_some()
                }
            }
            Question::Refuses | Question::Fails | Question::Differs => {
                let Ok((returned, ensures)) = old.body()? else {
                    return Ok(None);
                };
                witness.result = Some(old.render(&returned));
                match question {
                    Question::Fails if ensures.iter().all(|clause| *clause == Ok(true)) => {
                        ending = ended(new.machine.call(new.id, new_args))?.err();
                        ending.is_some()
                    }
                    Question::Differs => new.body()?.is_ok_and(|(value, _)| {
                        witness.candidate_result = Some(new.render(&value));
                        // As text, a NaN equals itself.
                        let seen = self.signature.result.project(&value, None);
                        seen.map(|value| old.render(&value)) != witness.result
                    }),
                    other => other == Question::Refuses,
                }
            }
        };
        ending.iter().for_each(|stop| witness.note(stop));
        Ok(is_witness.then(|| Witness {
            args: self.render_args(new_args),
            ..witness
        }))
    }

    pub fn render_args(&self, args: &[Value]) -> Vec<String> {
        let typed = self.functions()[1].params().iter().zip(args);
        typed
            .map(|(param, value)| render(self.program(), param.ty, value))
            .collect()
    }

    fn run<'r>(&'r self, side: usize, args: &'r [Value], steps: u64) -> Run<'r> {
        let mut machine = Machine::new(self.program(), steps);
        machine.host = Some(Host::default());
        let id = [self.old, self.new][side];
        Run {
            versions: self.versions,
            id,
            clauses: &self.clauses[side],
            args,
            machine,
        }
    }
}

/// One version, on one input.
struct Run<'r> {
    versions: &'r Versions,
    id: FuncId,
    clauses: &'r [bool],
    args: &'r [Value],
    machine: Machine<'r>,
}

type Returned = (Value, Vec<Result<bool, Stop>>);

impl<'r> Run<'r> {
    fn function(&self) -> &'r Function {
        self.versions.program.function(self.id)
    }

    fn render(&self, result: &Value) -> String {
        render(&self.versions.program, self.function().return_ty, result)
    }

    /// `None` if the values are out of the question: they break a rule that only new fields have.
    fn satisfies(&mut self, function: FuncId, args: &[Value]) -> Result<Option<bool>, Unfinished> {
        Ok(match ended(self.machine.check_requires(function, args))? {
            Ok(Some(clause)) if self.versions.is_about_new_fields(function, clause) => None,
            outcome => Some(matches!(outcome, Ok(None))),
        })
    }

    fn is_valid(&mut self, ty: Ty, value: &Value) -> Result<Option<bool>, Unfinished> {
        let program = &self.versions.program;
        let (parts, types, invariant) = match (ty, value) {
            (Ty::Vec(item), Value::Vec { items, .. }) if item.scalar().is_none() => {
                (items, vec![program.ty(item); items.len()], None)
            }
            (Ty::Adt(adt), Value::Adt { case, fields }) => {
                let adt = program.adt(adt);
                let types = adt.cases[*case as usize]
                    .fields
                    .iter()
                    .map(|field| field.ty);
                (fields, types.collect(), adt.invariant)
            }
            _ => return Ok(Some(true)),
        };
        self.accepts(&types, parts, invariant)
    }

    fn accepts(
        &mut self,
        types: &[Ty],
        values: &[Value],
        function: Option<FuncId>,
    ) -> Result<Option<bool>, Unfinished> {
        for (&ty, value) in types.iter().zip(values) {
            match self.is_valid(ty, value)? {
                Some(true) => {}
                other => return Ok(other),
            }
        }
        function.map_or(Ok(Some(true)), |function| self.satisfies(function, values))
    }

    fn admits(&mut self) -> Result<Option<bool>, Unfinished> {
        let types: Vec<_> = self
            .function()
            .params()
            .iter()
            .map(|param| param.ty)
            .collect();
        self.accepts(&types, self.args, Some(self.id))
    }

    fn body(&mut self) -> Result<Result<Returned, Stop>, Unfinished> {
        match self.machine.observe(self.id, self.args) {
            Observation::Returned { value, ensures } => Ok(Ok((value, ensures))),
            Observation::Stopped(stop) => ended(Err(stop)),
            Observation::Rejected(_) => Err(Unfinished),
        }
    }

    fn judge(&mut self, result: &Value) -> Result<Judgement, Unfinished> {
        match self.is_valid(self.function().return_ty, result)? {
            Some(true) => {}
            Some(false) => return Ok(Judgement::False),
            None => return Err(Unfinished),
        }
        let outcomes = self
            .machine
            .check_ensures(self.id, self.args, result)
            .into_iter()
            .zip(self.clauses);
        let outcomes: Vec<_> = outcomes
            .filter(|(_, counts)| **counts)
            .map(|(outcome, _)| outcome)
            .collect();
        if outcomes.contains(&Ok(false)) {
            return Ok(Judgement::False);
        }
        let outcomes = outcomes
            .into_iter()
            .map(ended)
            .collect::<Result<Vec<_>, _>>()?;
        Ok(if outcomes.iter().any(Result::is_err) {
            Judgement::Fails
        } else {
            Judgement::Allowed
        })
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

/// The inner error is a run that is known not to return.
fn ended<T>(outcome: Result<T, Stop>) -> Result<Result<T, Stop>, Unfinished> {
    match outcome {
        Err(stop) if !is_final(&stop) => Err(Unfinished),
        _ => Ok(outcome),
    }
}

/// A real run would not return either.
pub fn is_final(stop: &Stop) -> bool {
    matches!(
        stop,
        Stop::Failure(_)
            | Stop::Diverges { .. }
            | Stop::TooDeep { .. }
            | Stop::Capacity(Resource::Bytes | Resource::List | Resource::Output)
    )
}
