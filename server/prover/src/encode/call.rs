//! Calls: by the callee's body, or by its contract.

use std::rc::Rc;

use semaprax_lang::hir::{BinaryOp, ExprId, FuncId, FunctionKind, Scalar, Ty};
use semaprax_lang::interp::Cause;

use super::{Debt, Effects, Encoder, Flow, Frame, Halt, HazardKind, Origin, Part, RESULT, Sym};
use crate::hint::Hint;
use crate::plan::DEEPEST;
use crate::term::{Sort, Term};

/// A loop-free callee of up to this many expressions is cheaper, and exact, by its body.
pub const LIGHT: u64 = 250;
/// Clauses that call their own function would otherwise be unfolded for ever.
const DEEPEST_CONTRACT: usize = 2;

/// A call on given arguments, whatever path it is made on.
pub struct Summary {
    effects: Rc<Effects>,
    fails: Term,
    returns: Term,
    value: Sym,
}

enum Treatment {
    /// With `total`, only its `requires` can fail.
    Body { total: bool },
    /// With no lemma, it may fail once its `requires` have held.
    Contract(Option<Vec<Hint>>),
    /// It may fail, and may return anything.
    Unknown,
    /// The recursion must be shown not to get this far.
    Cut,
}

impl<'a> Encoder<'a> {
    pub(super) fn call(
        &mut self,
        frame: &mut Frame<'a>,
        site: ExprId,
        callee: FuncId,
        args: Vec<Sym>,
    ) -> Flow<Sym> {
        self.spend(args.iter().map(Sym::size).sum())?;
        let key = (callee, args);
        let summary = match self.summaries.get(&key) {
            Some(summary) => summary.clone(),
            None => {
                self.path.push(site);
                let summary = Rc::new(self.summarise(callee, &key.1)?);
                self.path.pop();
                // The same pure call gives the same run, which keeps a diamond of calls linear.
                if self.is_pure(callee) {
                    self.summaries.insert(key, summary.clone());
                }
                summary
            }
        };
        let reach = frame.state.reach;
        self.spend(summary.effects.debts.len())?;
        frame
            .effects
            .inherit_debts(self.terms(), reach, &summary.effects);
        let when = self.terms().and(reach, summary.fails);
        let effects = summary.effects.clone();
        self.hazard(
            frame,
            site,
            when,
            HazardKind::Within {
                reach,
                callee,
                effects,
            },
        );
        self.assume(frame, summary.returns)?;
        Ok(summary.value.clone())
    }

    fn is_pure(&self, callee: FuncId) -> bool {
        self.program.function(callee).effects.is_empty() && self.graph.unit(callee).gap.is_none()
    }

    fn summarise(&mut self, callee: FuncId, args: &[Sym]) -> Flow<Summary> {
        let treatment = self.treatment(callee);
        let mut frame = self.enter(callee, args);
        self.spend(frame.fixed.len() / 8)?;
        let value = match treatment {
            Treatment::Body { total } => self.by_body(&mut frame, args, total),
            Treatment::Contract(lemma) => self.by_contract(&mut frame, args, lemma),
            Treatment::Unknown => {
                self.may_fail(&mut frame, HazardKind::Unseen);
                self.any_result(&mut frame, args, &[])
            }
            Treatment::Cut => {
                frame
                    .effects
                    .owe(&mut self.store.terms, Debt::Recursion, frame.state.reach);
                Err(Halt::Dead)
            }
        };
        let value = self.settle(&mut frame, value)?.unwrap_or(Sym::Unit);
        self.stack.pop();
        let fails = frame.effects.any_hazard(self.terms());
        Ok(Summary {
            effects: Rc::new(frame.effects),
            fails,
            returns: frame.state.reach,
            value,
        })
    }

    fn treatment(&mut self, callee: FuncId) -> Treatment {
        let (function, unit) = (self.program.function(callee), self.graph.unit(callee));
        let in_unit = |id: &&FuncId| self.graph.unit_of(**id) == self.graph.unit_of(callee);
        let nesting = self.stack.iter().filter(in_unit).count();
        let inductive = self.stack.first().is_some_and(|root| in_unit(&root));
        let depth = self.stack.len() as u32 - 1;
        if function.gap.is_some() || function.kind == FunctionKind::Import || depth > DEEPEST {
            return Treatment::Unknown;
        }
        if matches!(function.kind, FunctionKind::Invariant(_)) {
            return if nesting > DEEPEST_CONTRACT {
                Treatment::Unknown
            } else {
                Treatment::Body { total: false }
            };
        }
        let too_deep = depth >= self.plan.body_depth;
        let heavy = !unit.straight || unit.weight > LIGHT;
        let unrolling = self.plan.unroll.filter(|_| self.plan.unroll_recursion);
        let lemma = if too_deep || heavy && !(inductive && unrolling.is_some()) {
            (self.lemmas)(callee)
        } else {
            None
        };
        if lemma.is_some() {
            self.notes.lemmas.insert(callee);
        }
        let trusted = lemma.is_some() && (inductive || depth >= self.plan.contract_depth);
        match unrolling {
            _ if too_deep || trusted || heavy && (self.opaque_name)(callee).is_some() => {}
            _ if nesting == 0 => {
                return Treatment::Body {
                    total: lemma.is_some(),
                };
            }
            Some(passes) if nesting > passes as usize => return Treatment::Cut,
            Some(_) => {
                return Treatment::Body {
                    total: lemma.is_some(),
                };
            }
            None => {}
        }
        self.notes.abstracted_call = true;
        if nesting > DEEPEST_CONTRACT {
            Treatment::Unknown
        } else {
            Treatment::Contract(lemma)
        }
    }

    fn by_body(&mut self, frame: &mut Frame<'a>, args: &[Sym], total: bool) -> Flow<Sym> {
        self.requires(frame)?;
        let rest = |this: &mut Self, frame: &mut Frame<'a>| {
            let result = this.body(frame)?;
            this.ensures(frame, &result).map(|()| result)
        };
        let result = if total {
            self.known_to_pass(frame, rest)
        } else {
            rest(self, frame)
        }?;
        // Ties this unfolding to the same call where it is taken by contract, for induction.
        if let Sym::Scalar(value) = result
            && self.graph.unit(frame.id).recursive
            && !self.plan.unroll_recursion
            && self.is_pure(frame.id)
            && let Sym::Scalar(abstracted) = self.any_result(frame, args, &[])?
        {
            let same = self.terms().eq(value, abstracted);
            self.assume(frame, same)?;
        }
        Ok(result)
    }

    fn by_contract(
        &mut self,
        frame: &mut Frame<'a>,
        args: &[Sym],
        lemma: Option<Vec<Hint>>,
    ) -> Flow<Sym> {
        self.requires(frame)?;
        if lemma.is_none() && self.is_pure(frame.id) && (self.opaque_name)(frame.id).is_some() {
            let origin = self.call_origin(frame, "fails", args);
            let fails = self.store.unknown_term(&origin, Sort::Bool);
            self.only_if(frame, fails, |this, frame| {
                this.may_fail(frame, HazardKind::Unexamined);
                Err(Halt::Dead)
            })?;
        } else if lemma.is_none() {
            self.may_fail(frame, HazardKind::Unexamined);
        }
        let facts = lemma.unwrap_or_default();
        let result = self.any_result(frame, args, &facts)?;
        // The clauses are checked at run time, so they hold of any call that returns.
        self.known_to_pass(frame, |this, frame| this.ensures(frame, &result))?;
        let hold = self.over_signature(frame, &facts)?;
        self.assume(frame, hold).map(|()| result)
    }

    fn may_fail(&mut self, frame: &mut Frame<'a>, kind: HazardKind) {
        frame.part = Part::Body;
        self.hazard(frame, frame.function.body, frame.state.reach, kind);
    }

    fn call_origin(&mut self, frame: &Frame<'a>, aspect: &str, args: &[Sym]) -> Origin {
        let (function, key) = (frame.function, self.graph.unit(frame.id).key);
        let name = (self.opaque_name)(frame.id)
            .unwrap_or_else(|| format!("{} {}", hex::encode(key), function.symbol));
        match self.is_pure(frame.id) {
            true => Origin::of(&format!("{aspect} {name}"), &function.name, args),
            false => self.store.new_origin(&function.name),
        }
    }

    fn any_result(&mut self, frame: &mut Frame<'a>, args: &[Sym], facts: &[Hint]) -> Flow<Sym> {
        let (function, unit) = (frame.function, self.graph.unit(frame.id));
        let origin = self.call_origin(frame, "result", args);
        // Bounds in the unknown itself let the bounds of a caller's result be derived in turn.
        if let Ty::Scalar(Scalar::Int(ty)) = function.return_ty
            && !unit.recursive
        {
            let bound = |side| facts.iter().find_map(|fact| fact.bound(RESULT, side));
            let low = bound(BinaryOp::Ge).map_or(ty.min(), |low| low.max(ty.min()));
            let high = bound(BinaryOp::Le).map_or(ty.max(), |high| high.min(ty.max()));
            return Ok(Sym::Scalar(self.store.unknown_int(&origin, low, high)));
        }
        let result = self
            .store
            .unknown(self.program, function.return_ty, &origin)?;
        self.assume_valid(frame, function.return_ty, &result)
            .map(|()| result)
    }

    fn requires(&mut self, frame: &mut Frame<'a>) -> Flow<()> {
        if let Some(condition) = self
            .condition
            .clone()
            .filter(|_| self.stack.first() == Some(&frame.id))
        {
            let holds = self.over_signature(frame, &[condition])?;
            self.check(frame, frame.function.body, Cause::Requires(0), holds)?;
        }
        for (index, clause) in frame.function.requires.iter().enumerate() {
            frame.part = Part::Requires(index);
            let cause = match frame.function.kind {
                FunctionKind::Invariant(_) => Cause::Invariant(index),
                _ => Cause::Requires(index),
            };
            let truth = self.scalar(frame, clause.expr)?;
            self.check(frame, clause.expr, cause, truth)?;
        }
        Ok(())
    }

    fn ensures(&mut self, frame: &mut Frame<'a>, result: &Sym) -> Flow<()> {
        frame.fixed[frame.function.result.index()] = Some(result.clone());
        for (index, clause) in frame.function.ensures.iter().enumerate() {
            frame.part = Part::Ensures(index);
            let truth = self.scalar(frame, clause.expr)?;
            self.check(frame, clause.expr, Cause::Ensures(index), truth)?;
        }
        Ok(())
    }

    /// Runs code that is known not to fail here. Its hazards are dropped, but never its debts.
    pub(super) fn known_to_pass<T>(
        &mut self,
        frame: &mut Frame<'a>,
        run: impl FnOnce(&mut Self, &mut Frame<'a>) -> Flow<T>,
    ) -> Flow<T> {
        let before = frame.effects.hazards.len();
        let outcome = run(self, frame);
        frame.effects.hazards.truncate(before);
        outcome
    }
}
