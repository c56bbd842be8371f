//! The one translation from HIR to terms: symbolic execution of a function under a [`Plan`].
//!
//! A path condition, `reach`, says that the run gets here with nothing having failed. All that is
//! assumed (a check passed, a callee's `ensures`, an invariant) is joined to it and to nothing else,
//! so a fact about one path can never help on another. Only unknowns have asserted ranges.

mod builtin;
mod call;
mod content;
mod control;
mod effects;
mod expr;
mod havoc;
mod loops;
mod operator;
mod place;
mod store;
mod target;
mod text;

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{BinaryOp, ExprId, FuncId, Function, LocalId, Program, Scalar, Ty};
use semaprax_lang::interp::Cause;

pub use call::LIGHT;
pub use effects::{Debt, Effects, HazardKind, Part};
pub use place::{Moment, Place, Visit, at_entry, length_of};
pub use store::{AdtSym, Origin, Seq, Store, Sym};
pub use target::{Leaf, Target};

use crate::graph::CallGraph;
use crate::hint::Hint;
use crate::inputs::Domain;
use crate::plan::{Lemmas, Plan};
use crate::term::{Term, Terms};
use call::Summary;
use control::{Exit, LoopExits, State};
use effects::Hazard;

/// How many expressions and values one translation may go through.
const FUEL: u32 = 80_000;

/// The name of the [`Visit`] at which facts about the result are checked.
pub const RESULT: &str = "result";

pub struct Encoder<'a> {
    program: &'a Program,
    graph: &'a CallGraph,
    plan: &'a Plan,
    lemmas: Lemmas<'a>,
    pub store: &'a mut Store,
    /// Record the state at every pass of an unrolled loop.
    pub tracing: bool,
    /// A large callee that has a name here is an unknown function of that name, and so is whether it fails.
    pub opaque_name: &'a dyn Fn(FuncId) -> Option<String>,
    /// A further `requires` of the function that is being translated.
    condition: Option<Hint>,
    stack: Vec<FuncId>,
    path: Vec<ExprId>,
    summaries: FxHashMap<(FuncId, Vec<Sym>), Rc<Summary>>,
    notes: Notes,
}

/// What a translation met on its way.
#[derive(Default)]
pub struct Notes {
    pub visits: Vec<Visit>,
    pub lemmas: BTreeSet<FuncId>,
    /// Some callee was taken by its contract alone.
    pub abstracted_call: bool,
    pub spent: u32,
}

/// All the runs of one function on symbolic arguments.
pub struct Encoding {
    pub function: FuncId,
    pub params: Vec<Sym>,
    pub effects: Effects,
    /// Every `requires` clause held.
    pub entered: Term,
    /// One of them was false, or an argument breaks a record invariant.
    pub rejected: Term,
    /// The result that was given breaks a record invariant.
    pub invalid_result: Term,
    /// The body gave `result`.
    pub returned: Term,
    pub result: Sym,
    pub clauses: Vec<ClauseOutcome>,
    /// It returned, and some fact of its own lemma is false.
    pub facts_broken: Term,
    pub notes: Notes,
}

/// One `ensures` clause, evaluated alone.
#[derive(Clone, Copy)]
pub struct ClauseOutcome {
    pub passed: Term,
    pub violated: Term,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Untranslatable {
    #[error("with its callees and loops written out, it is too large to translate")]
    TooLarge,
    #[error("it handles {0}, which the prover does not model")]
    Unsupported(&'static str),
    #[error("the hint `{0}` is not a `bool` over what is in scope")]
    BadHint(String),
}

enum Halt {
    /// No run goes on from here.
    Dead,
    Abort(Untranslatable),
}

type Flow<T> = Result<T, Halt>;

const ILL_TYPED: Halt = Halt::Abort(Untranslatable::Unsupported("a value of an unresolved type"));

/// One activation of a function.
struct Frame<'a> {
    id: FuncId,
    function: &'a Function,
    part: Part,
    /// The immutable locals; the mutable ones are in `state`.
    fixed: Vec<Option<Sym>>,
    state: State,
    returns: Vec<Exit>,
    loops: Vec<LoopExits>,
    /// The paths that were left out because an unknown broke a record invariant.
    invalid: Vec<Term>,
    effects: Effects,
}

impl<'a> Encoder<'a> {
    pub fn new(
        program: &'a Program,
        graph: &'a CallGraph,
        plan: &'a Plan,
        lemmas: Lemmas<'a>,
        store: &'a mut Store,
    ) -> Self {
        Self {
            program,
            graph,
            plan,
            lemmas,
            store,
            tracing: false,
            opaque_name: &|_| None,
            condition: None,
            stack: Vec::new(),
            path: Vec::new(),
            summaries: FxHashMap::default(),
            notes: Notes::default(),
        }
    }

    /// Translates `id` for any input that meets `condition`, a hint over its parameters.
    pub fn function(
        mut self,
        id: FuncId,
        condition: Option<&Hint>,
    ) -> Result<Encoding, Untranslatable> {
        let params = self.parameters(id, condition)?;
        self.run(id, params, condition, None)
    }

    /// Unknowns for every admitted input that meets `condition`.
    pub fn parameters(
        &mut self,
        id: FuncId,
        condition: Option<&Hint>,
    ) -> Result<Vec<Sym>, Untranslatable> {
        let function = self.program.function(id);
        let domain = self.plan.narrow.then(|| Domain::of(self.program, id));
        let unknowns = function.params().iter().enumerate().map(|(index, param)| {
            let (Ty::Scalar(Scalar::Int(ty)), Some(domain)) = (param.ty, &domain) else {
                return self.store.fresh(self.program, param.ty, &param.name);
            };
            let (low, high) = domain.range(&[index], ty);
            let bound = |side| condition.and_then(|condition| condition.bound(&param.name, side));
            let range = (
                bound(BinaryOp::Ge).map_or(low, |bound| bound.max(low)),
                bound(BinaryOp::Le).map_or(high, |bound| bound.min(high)),
            );
            let (low, high) = if range.0 < range.1 {
                range
            } else {
                (ty.min(), ty.max())
            };
            let origin = self.store.new_origin(&param.name);
            Ok(Sym::Scalar(self.store.unknown_int(&origin, low, high)))
        });
        unknowns.collect()
    }

    /// With `given_result`, the body is left out and the clauses are evaluated on that value.
    pub fn run(
        mut self,
        id: FuncId,
        params: Vec<Sym>,
        condition: Option<&Hint>,
        given_result: Option<Sym>,
    ) -> Result<Encoding, Untranslatable> {
        let function = self.program.function(id);
        if function.gap.is_some() {
            return Err(Untranslatable::Unsupported("unchecked code"));
        }
        let mut frame = self.enter(id, &params);
        let mut rejections = Vec::new();
        self.condition = condition.cloned();
        let admission = self.admit(&mut frame, &mut rejections);
        rejections.append(&mut frame.invalid);
        let entered = self.settle(&mut frame, admission)?.is_some();
        let entered_reach = frame.state.reach;
        let result = match given_result {
            _ if !entered => Err(Halt::Dead),
            Some(result) => self
                .assume_valid(&mut frame, function.return_ty, &result)
                .map(|()| result),
            None => self.body(&mut frame),
        };
        let result = self.settle(&mut frame, result)?;
        let returned = frame.state.reach;
        let invalid_result = self.store.terms.any_of(frame.invalid.drain(..));
        let never = self.terms().bool(false);
        let mut clauses = vec![
            ClauseOutcome {
                passed: never,
                violated: never
            };
            function.ensures.len()
        ];
        let mut facts_broken = never;
        if let Some(result) = &result {
            frame.fixed[function.result.index()] = Some(result.clone());
            facts_broken = self.check_facts(&mut frame)?;
            for (index, clause) in function.ensures.iter().enumerate() {
                (frame.part, frame.state.reach) = (Part::Ensures(index), returned);
                let truth = self.scalar(&mut frame, clause.expr);
                if let Some(truth) = self.settle(&mut frame, truth)? {
                    clauses[index].passed = self.terms().and(frame.state.reach, truth);
                    clauses[index].violated = self.terms().and_not(frame.state.reach, truth);
                }
            }
        }
        frame.effects.hazards.sort_by_key(|hazard| hazard.site);
        Ok(Encoding {
            invalid_result,
            function: id,
            params,
            effects: frame.effects,
            entered: entered_reach,
            rejected: self.terms().any_of(rejections),
            returned,
            result: result.unwrap_or(Sym::Unit),
            clauses,
            facts_broken,
            notes: self.notes,
        })
    }

    fn admit(&mut self, frame: &mut Frame<'a>, rejections: &mut Vec<Term>) -> Flow<()> {
        for (index, param) in frame.function.params().iter().enumerate() {
            let value = frame.read(LocalId(index as u32))?;
            self.assume_valid(frame, param.ty, &value)?;
        }
        if let Some(condition) = self.condition.clone() {
            let holds = self.over_signature(frame, &[condition])?;
            self.assume(frame, holds)?;
        }
        for (index, clause) in frame.function.requires.iter().enumerate() {
            frame.part = Part::Requires(index);
            let truth = self.scalar(frame, clause.expr)?;
            rejections.push(self.terms().and_not(frame.state.reach, truth));
            self.assume(frame, truth)?;
        }
        Ok(())
    }

    /// The places of the parameters and of a result.
    pub fn signature(mut self, id: FuncId, args: &[Sym], result: Sym) -> Visit {
        self.tracing = true;
        let mut frame = self.enter(id, args);
        frame.fixed[frame.function.result.index()] = Some(result);
        Visit::of_result(id, self.signature_places(&frame))
    }

    fn check_facts(&mut self, frame: &mut Frame<'a>) -> Result<Term, Untranslatable> {
        let Some(facts) = (self.lemmas)(frame.id) else {
            return Ok(self.terms().bool(false));
        };
        let hold = self.over_signature(frame, &facts)?;
        let places = self.signature_places(frame);
        self.notes.visits.push(Visit::of_result(frame.id, places));
        Ok(self.terms().and_not(frame.state.reach, hold))
    }

    /// Turns a dead end into `None` and a false path condition.
    fn settle<T>(
        &mut self,
        frame: &mut Frame<'a>,
        flow: Flow<T>,
    ) -> Result<Option<T>, Untranslatable> {
        match flow {
            Ok(value) => Ok(Some(value)),
            Err(Halt::Abort(why)) => Err(why),
            Err(Halt::Dead) => {
                frame.state.reach = self.terms().bool(false);
                Ok(None)
            }
        }
    }

    fn enter(&mut self, id: FuncId, args: &[Sym]) -> Frame<'a> {
        let function = self.program.function(id);
        let mut fixed: Vec<_> = args.iter().cloned().map(Some).collect();
        fixed.resize(function.locals.len(), None);
        self.stack.push(id);
        Frame {
            id,
            function,
            part: Part::Body,
            fixed,
            state: State {
                reach: self.terms().bool(true),
                variables: Vec::new(),
            },
            returns: Vec::new(),
            loops: Vec::new(),
            invalid: Vec::new(),
            effects: Effects::default(),
        }
    }

    fn terms(&mut self) -> &mut Terms {
        &mut self.store.terms
    }

    fn spend(&mut self, fuel: usize) -> Flow<()> {
        self.notes.spent = self
            .notes
            .spent
            .saturating_add(fuel.try_into().unwrap_or(u32::MAX));
        if self.notes.spent > FUEL || self.store.is_overgrown() {
            return Err(Untranslatable::TooLarge.into());
        }
        Ok(())
    }

    fn assume(&mut self, frame: &mut Frame<'a>, fact: Term) -> Flow<()> {
        frame.state.reach = self.terms().and(frame.state.reach, fact);
        if self.terms().is_false(frame.state.reach) {
            Err(Halt::Dead)
        } else {
            Ok(())
        }
    }

    /// The run fails here with `cause` unless `ok`, and otherwise goes on.
    fn check(&mut self, frame: &mut Frame<'a>, site: ExprId, cause: Cause, ok: Term) -> Flow<()> {
        let when = self.terms().and_not(frame.state.reach, ok);
        self.hazard(frame, site, when, HazardKind::Fails(cause));
        self.assume(frame, ok)
    }

    fn hazard(&mut self, frame: &mut Frame<'a>, site: ExprId, when: Term, kind: HazardKind) {
        if !self.terms().is_false(when) {
            frame.effects.hazards.push(Hazard {
                site,
                part: frame.part,
                when,
                kind,
            });
        }
    }
}

impl Frame<'_> {
    fn bind(&mut self, local: LocalId, value: Sym) {
        if self.function.local(local).mutable {
            self.state.variables.push((local, value));
        } else {
            self.fixed[local.index()] = Some(value);
        }
    }

    fn read(&self, local: LocalId) -> Flow<Sym> {
        let variable = self.state.variables.iter().rfind(|(id, _)| *id == local);
        let value = variable
            .map(|(_, value)| value)
            .or(self.fixed[local.index()].as_ref());
        value.cloned().ok_or(ILL_TYPED)
    }

    fn write(&mut self, local: LocalId, value: Sym) -> Flow<()> {
        let variable = self
            .state
            .variables
            .iter_mut()
            .rfind(|(id, _)| *id == local);
        variable.ok_or(ILL_TYPED)?.1 = value;
        Ok(())
    }
}

impl From<Untranslatable> for Halt {
    fn from(why: Untranslatable) -> Self {
        Self::Abort(why)
    }
}
