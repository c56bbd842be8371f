//! Symbolic execution of the IR under a [`Plan`].
//!
//! A path condition, `reach`, says that the run gets here with nothing having failed. All that is
//! assumed (a check passed, a callee's `ensures`, an invariant) is joined to it and to nothing else,
//! so a fact about one path can never help on another. Only unknowns have asserted ranges.

mod bounds;
mod call;
mod definition;
mod eval;
mod flow;
mod loops;
mod obligations;
mod root;
mod text;
mod value;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use semaprax_smt::{Captured, Range, Term, Terms};

pub(crate) use self::obligations::{Event, Hazard, Obligations};
pub use self::obligations::{Moment, Point, Received, SideCondition, Visit};
pub use self::root::{Surroundings, admitted_ranges};
pub(crate) use self::root::{Translation, translate};
pub use self::value::SymValue;
use crate::ir::{Expr, Ir, Label, Procedure, SiteId, Symbol, VarId};
use crate::{Claim, Lemmas, Plan};

/// Expressions whose values a search wants to read from a model. They change no formula.
pub type Probes = BTreeMap<(Symbol, Point), Vec<Expr>>;

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub function: &'a str,
    pub plan: &'a Plan,
    pub lemmas: &'a dyn Lemmas,
    pub probes: &'a Probes,
    /// How many steps and terms the translation may take, up to [`Request::LARGEST`].
    pub size: usize,
}

impl Request<'_> {
    pub const LARGEST: usize = 1_500_000;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("with its callees and loops written out, it is too large to translate")]
    TooLarge,
    #[error("it has no code that could be examined")]
    Unchecked,
    #[error("a hint or a value is ill-typed, or names what is not in scope")]
    IllTyped,
}

impl From<Captured> for Refusal {
    fn from(_: Captured) -> Self {
        Self::TooLarge
    }
}

/// A variable that is not set has none.
type Values = Vec<Option<SymValue>>;
type Result<T> = std::result::Result<T, Refusal>;

struct Executor<'a> {
    ir: &'a Ir<'a>,
    request: Request<'a>,
    terms: Terms,
    steps: usize,
    root: Rc<Procedure>,
    root_params: Vec<SymValue>,
    /// The calls that are open, the root first.
    stack: Vec<Symbol>,
    calls: FxHashMap<(Symbol, Mode, Vec<SymValue>), Rc<call::Summarised>>,
    result_ranges: FxHashMap<Symbol, Rc<[Range]>>,
    mode: Mode,
    /// The index that each enclosing quantifier or sequence binds.
    indices: Vec<(u8, Term)>,
    /// How many unrolled loops and calls are open.
    unrolling: u32,
    /// The functions that the plan's hints call.
    mentioned: BTreeSet<Symbol>,
    /// True of all values. They say what the calls in hints mean.
    axioms: Vec<Term>,
    defined: FxHashSet<Term>,
    /// The numbers that were written as text, with that text, since text was last read as a number.
    decimals: Vec<(Term, SymValue)>,
    is_probing: bool,
    /// What every formula rests on.
    assumed: BTreeSet<(Symbol, Claim)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    /// Part of the run, as the plan says.
    Planned,
    /// No part of the run, so neither the plan nor an induction may shape it. A callee is taken by its
    /// body if it is loop-free, and otherwise by contract.
    Exact,
}

/// One activation of a procedure.
struct Frame {
    procedure: Rc<Procedure>,
    values: Vec<Option<SymValue>>,
    /// From the start of this activation.
    reach: Term,
    /// What the target of each open label assigns.
    labels: Vec<(Label, Arc<[VarId]>)>,
    /// For each open loop, the values that it found in the variables that it assigns.
    entries: Vec<(Arc<[VarId]>, Values)>,
    obligations: Obligations,
}

impl Executor<'_> {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        match self.steps + self.terms.size() > self.request.size.min(Request::LARGEST) {
            true => Err(Refusal::TooLarge),
            false => Ok(()),
        }
    }

    fn procedure(&self, symbol: &str) -> Result<Rc<Procedure>> {
        self.ir.procedure(symbol).ok_or(Refusal::IllTyped)
    }

    fn frame(&mut self, procedure: &Rc<Procedure>, args: &[SymValue]) -> Result<Frame> {
        self.spend(procedure.variables.len() / 16)?;
        if args.len() != procedure.params {
            return Err(Refusal::IllTyped);
        }
        let mut values: Vec<_> = args.iter().cloned().map(Some).collect();
        values.resize(procedure.variables.len(), None);
        Ok(Frame {
            procedure: procedure.clone(),
            values,
            reach: self.terms.bool(true),
            labels: Vec::new(),
            entries: Vec::new(),
            obligations: Obligations::default(),
        })
    }

    /// A frame with the parameters, perhaps the result, and nothing else that a hint could name.
    fn signature(
        &mut self,
        procedure: &Rc<Procedure>,
        args: &[SymValue],
        result: Option<&SymValue>,
    ) -> Result<Frame> {
        let mut frame = self.frame(procedure, args)?;
        frame.set(procedure.result, result.cloned());
        Ok(frame)
    }

    fn in_mode<T>(&mut self, mode: Mode, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.mode, mode);
        let value = run(self);
        self.mode = outer;
        value
    }

    fn hazard(&mut self, frame: &mut Frame, site: SiteId, condition: Term, event: Event) {
        let when = self.terms.and(frame.reach, condition);
        if !self.terms.is_false(when) {
            frame.obligations.hazards.push(Hazard { site, when, event });
        }
    }

    /// The translation is valid only if no run gets here with `violated` true.
    fn side_condition(&mut self, frame: &mut Frame, condition: SideCondition, violated: Term) {
        let when = self.terms.and(frame.reach, violated);
        frame.obligations.require(&mut self.terms, condition, when);
    }

    /// Notes the values of the probes of a point, as seen in `state`.
    fn visit(&mut self, state: &mut Frame, point: Point, moment: Moment) -> Option<Visit> {
        let function = state.procedure.symbol.clone();
        let probes = self.request.probes.get(&(function.clone(), point))?;
        let was_probing = std::mem::replace(&mut self.is_probing, true);
        let values = probes
            .iter()
            .map(|probe| self.scalar(state, probe).ok())
            .collect();
        self.is_probing = was_probing;
        Some(Visit {
            function,
            point,
            moment,
            reach: state.reach,
            values,
        })
    }
}

impl Frame {
    fn get(&self, var: VarId) -> Result<&SymValue> {
        self.values
            .get(var.0 as usize)
            .and_then(Option::as_ref)
            .ok_or(Refusal::IllTyped)
    }

    fn set(&mut self, var: VarId, value: Option<SymValue>) {
        self.values[var.0 as usize] = value;
    }

    fn snapshot(&self, vars: &[VarId]) -> Vec<Option<SymValue>> {
        vars.iter()
            .map(|var| self.values[var.0 as usize].clone())
            .collect()
    }

    /// Gives the values that were there.
    fn exchange(
        &mut self,
        vars: &[VarId],
        mut values: Vec<Option<SymValue>>,
    ) -> Vec<Option<SymValue>> {
        for (var, value) in vars.iter().zip(&mut values) {
            std::mem::swap(&mut self.values[var.0 as usize], value);
        }
        values
    }
}
