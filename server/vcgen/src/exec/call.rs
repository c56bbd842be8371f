//! Calls: by the callee's body, or by its contract.

use std::collections::BTreeSet;
use std::rc::Rc;

use semaprax_lang::interp::Cause;
use semaprax_smt::{Range, Sort, Term};

use super::bounds::narrowed;
use super::value::Origin;
use super::{
    Event, Executor, Frame, Mode, Moment, Obligations, Point, Refusal, Result, SideCondition,
    SymValue,
};
use crate::ir::{Clause, Expr, Procedure, SiteId, Symbol, VarId};
use crate::{CallRule, Claim, MOST_NESTED, Summary};

/// Clauses that call their own function would otherwise be unfolded for ever.
const DEEPEST_CONTRACT: usize = 2;
/// The site of what belongs to a whole body.
const BODY: SiteId = SiteId::MAX;

/// A call on given arguments, whatever path it is made on.
pub struct Summarised {
    pub returns: Term,
    pub value: SymValue,
    world: Option<SymValue>,
    inner: Rc<Obligations>,
    /// The callee's hazards, joined by kind.
    events: Vec<(Term, Event)>,
    fails: Term,
}

impl<'a> Executor<'a> {
    /// Gives what holds if the call returns.
    pub(super) fn call(
        &mut self,
        frame: &mut Frame,
        site: SiteId,
        callee: &Symbol,
        args: &[Expr],
        result: VarId,
        world: Option<VarId>,
    ) -> Result<Term> {
        let (callee, args) = (self.procedure(callee)?, self.eval_all(frame, args)?);
        let before = world.map(|world| frame.get(world).cloned()).transpose()?;
        let call = self.summarised(&callee, args, before)?;
        self.spend(call.inner.conditions.len() + call.inner.visits.len() + call.events.len())?;
        frame
            .obligations
            .inherit(&mut self.terms, frame.reach, &call.inner);
        let within = Event::Within {
            reach: frame.reach,
            callee,
            inner: call.inner.clone(),
        };
        self.hazard(frame, site, call.fails, within);
        for (when, event) in &call.events {
            self.hazard(frame, site, *when, event.clone());
        }
        frame.set(result, Some(call.value.clone()));
        world
            .into_iter()
            .for_each(|world| frame.set(world, call.world.clone()));
        Ok(call.returns)
    }

    pub(super) fn summarised(
        &mut self,
        callee: &Rc<Procedure>,
        args: Vec<SymValue>,
        world: Option<SymValue>,
    ) -> Result<Rc<Summarised>> {
        let size = self.flatten_all(&args)?.len();
        self.spend(size)?;
        let key = (callee.symbol.clone(), self.mode, args);
        if let Some(known) = self.calls.get(&key) {
            return Ok(known.clone());
        }
        let mut frame = self.frame(callee, &key.2)?;
        callee
            .world
            .into_iter()
            .for_each(|var| frame.set(var, world.clone()));
        let open = self.stack.iter().filter(|it| **it == callee.symbol).count();
        let rule = match self.mode {
            _ if callee.body.is_none() => CallRule::Opaque,
            _ if self.stack.len() > MOST_NESTED as usize => return Err(Refusal::TooLarge),
            _ if callee.is_invariant && open <= DEEPEST_CONTRACT => CallRule::Inline(u32::MAX),
            Mode::Exact if callee.traits.loop_free => CallRule::Inline(u32::MAX),
            Mode::Exact => CallRule::Contract,
            Mode::Planned => self.request.plan.call_rule(&callee.symbol),
        };
        self.stack.push(callee.symbol.clone());
        let returns = match rule {
            CallRule::Inline(most) if open < most as usize => self.by_body(&mut frame, &key.2),
            CallRule::Unroll(most) if open < most as usize => {
                self.unrolling += 1;
                self.by_body(&mut frame, &key.2)
                    .inspect(|_| self.unrolling -= 1)
            }
            CallRule::Unroll(_) => {
                let always = self.terms.bool(true);
                self.side_condition(
                    &mut frame,
                    SideCondition::Recursion(callee.symbol.clone()),
                    always,
                );
                Ok(None)
            }
            CallRule::Inline(most) if open <= most as usize + DEEPEST_CONTRACT => {
                self.by_contract(&mut frame, &key.2)
            }
            CallRule::Contract if open <= DEEPEST_CONTRACT => self.by_contract(&mut frame, &key.2),
            _ => self.unseen(&mut frame, &key.2),
        };
        self.stack.pop();
        let call = Rc::new(self.conclude_call(frame, returns?)?);
        // The same pure call gives the same run, which keeps a diamond of calls linear.
        if callee.traits.is_pure && !self.is_probing {
            self.calls.insert(key, call.clone());
        }
        Ok(call)
    }

    fn conclude_call(&mut self, frame: Frame, returns: Option<Term>) -> Result<Summarised> {
        let (procedure, inner) = (frame.procedure.clone(), &frame.obligations);
        let value = match returns {
            Some(_) => frame.get(procedure.result)?.clone(),
            None => self.constant(&procedure.variable(procedure.result).ty.zero())?,
        };
        let (always, mut frames, mut claims) =
            (self.terms.bool(true), self.terms.int(1), BTreeSet::new());
        for hazard in &inner.hazards {
            match hazard.event {
                Event::ReliesOn(ref symbol, ref claim) => {
                    claims.insert((symbol.clone(), claim.clone()));
                }
                Event::Takes(taken) if procedure.traits.frames.is_none() => {
                    let taken = self.terms.offset(taken, 1);
                    let is_more = self.terms.lt(frames, taken);
                    let is_more = self.terms.and(hazard.when, is_more);
                    frames = self.terms.ite(is_more, taken, frames);
                }
                _ => {}
            }
        }
        let frames = procedure
            .traits
            .frames
            .map_or(frames, |most| self.terms.int(most.into()));
        let mut events = vec![(always, Event::Takes(frames))];
        for event in [Event::Overflows, Event::Diverges, Event::ExceedsLimit] {
            let kind = std::mem::discriminant(&event);
            events.push((
                inner.any(&mut self.terms, |it| {
                    std::mem::discriminant(&it.event) == kind
                }),
                event,
            ));
        }
        events.extend(
            claims
                .into_iter()
                .map(|(symbol, claim)| (always, Event::ReliesOn(symbol, claim))),
        );
        Ok(Summarised {
            returns: returns.unwrap_or_else(|| self.terms.bool(false)),
            value,
            world: procedure.world.and_then(|var| frame.get(var).ok().cloned()),
            fails: inner.any(&mut self.terms, |it| it.event.is_failure()),
            events,
            inner: Rc::new(frame.obligations),
        })
    }

    /// Runs clauses as checks, and gives what holds if they all pass.
    pub(super) fn clauses(
        &mut self,
        frame: &mut Frame,
        clauses: &[Clause],
        cause: fn(usize) -> Cause,
    ) -> Result<Option<Term>> {
        let mut facts = Vec::new();
        for clause in clauses {
            let Some(evaluated) = self.run_through(frame, &clause.code)? else {
                return Ok(None);
            };
            let holds = self.truth(frame, &clause.holds)?;
            self.check(frame, clause.site, cause(clause.index), holds);
            if self.assume(frame, holds).onward.is_none() {
                return Ok(None);
            }
            facts.extend([evaluated, holds]);
        }
        Ok(Some(self.terms.all_of(facts)))
    }

    pub(super) fn requires(&mut self, frame: &mut Frame) -> Result<Option<Term>> {
        let procedure = frame.procedure.clone();
        self.clauses(
            frame,
            &procedure.requires,
            if procedure.is_invariant {
                Cause::Invariant
            } else {
                Cause::Requires
            },
        )
    }

    /// The whole of a call. The frame's path condition is then what holds if it returns.
    pub(super) fn run_call(&mut self, frame: &mut Frame) -> Result<Option<Term>> {
        let procedure = frame.procedure.clone();
        let returns = self.requires(frame)?.is_some()
            && self
                .run_through(frame, procedure.body.as_ref().ok_or(Refusal::Unchecked)?)?
                .is_some()
            && self
                .clauses(frame, &procedure.ensures, Cause::Ensures)?
                .is_some();
        Ok(returns.then_some(frame.reach))
    }

    fn by_body(&mut self, frame: &mut Frame, args: &[SymValue]) -> Result<Option<Term>> {
        let procedure = frame.procedure.clone();
        if self.requires(frame)?.is_none() {
            return Ok(None);
        }
        let earlier = frame.obligations.hazards.len();
        let returns = self
            .run_through(frame, procedure.body.as_ref().ok_or(Refusal::Unchecked)?)?
            .is_some()
            && self
                .clauses(frame, &procedure.ensures, Cause::Ensures)?
                .is_some();
        // What is proved of the callee need not be shown again. An induction is by contract only.
        if let Some(summary) = self.lemma(&procedure) {
            let mut later = frame.obligations.hazards.split_off(earlier);
            let never_fails = summary.never_fails && !procedure.traits.depends_on_world;
            later.retain(|hazard| match &hazard.event {
                Event::Diverges | Event::ReliesOn(_, Claim::Ends(_)) => !summary.ends,
                Event::Overflows | Event::ReliesOn(_, Claim::NeverFails) => !never_fails,
                event => !(event.is_failure() && never_fails),
            });
            frame.obligations.hazards.append(&mut later);
            self.rely(frame, never_fails.then_some(Claim::NeverFails));
            self.rely(
                frame,
                summary.ends.then(|| Claim::Ends(summary.decreases.clone())),
            );
        }
        // Ties this unfolding to the same call where it is taken by contract.
        if returns
            && procedure.traits.is_pure
            && !procedure.traits.loop_free
            && !procedure.is_invariant
            && self.unrolling == 0
        {
            let (value, (has_value, named)) = (
                frame.get(procedure.result)?.clone(),
                self.result_of(&procedure, args)?,
            );
            let (same, facts) = (
                self.equal(&value, &named)?,
                self.facts(&procedure, args, &value)?,
            );
            frame.reach = self.terms.all_of([frame.reach, has_value, same, facts]);
        }
        Ok(returns.then_some(frame.reach))
    }

    fn rely(&mut self, frame: &mut Frame, claim: Option<Claim>) {
        let (symbol, always) = (frame.procedure.symbol.clone(), self.terms.bool(true));
        let hazard = |claim| super::Hazard {
            site: BODY,
            when: always,
            event: Event::ReliesOn(symbol, claim),
        };
        frame.obligations.hazards.extend(claim.map(hazard));
    }

    fn by_contract(&mut self, frame: &mut Frame, args: &[SymValue]) -> Result<Option<Term>> {
        if self.requires(frame)?.is_none() {
            return Ok(None);
        }
        self.hazards_of_body(frame, args)?;
        self.after_return(frame, args)
    }

    /// What a body that is not looked into may do, for all that its summary says.
    fn hazards_of_body(&mut self, frame: &mut Frame, args: &[SymValue]) -> Result<()> {
        let (procedure, always) = (frame.procedure.clone(), self.terms.bool(true));
        let none = Summary::default();
        let summary = self.summary(&procedure).unwrap_or(&none);
        let mut state = self.signature(&procedure, args, None)?;
        let (is_safe, claim) = match &summary.safe_if {
            _ if procedure.traits.depends_on_world => (self.terms.bool(false), None),
            _ if summary.never_fails => (always, Some(Claim::NeverFails)),
            Some(condition) => (
                self.condition(&mut state, condition)?,
                Some(Claim::SafeIf(condition.clone())),
            ),
            None => (self.terms.bool(false), None),
        };
        let may_fail = self.terms.not(is_safe);
        self.hazard(frame, BODY, may_fail, Event::Unexamined);
        self.rely(frame, claim);
        match summary.within_limits && procedure.world.is_none() {
            true => self.rely(frame, Some(Claim::WithinLimits)),
            false => self.hazard(frame, BODY, always, Event::ExceedsLimit),
        }
        let root = self.root.clone();
        let stalls = match self.request.plan.summaries.get(&root.symbol) {
            _ if procedure.traits.always_ends() => self.terms.bool(false),
            _ if !summary.ends => always,
            Some(own) if self.is_in_cycle(&procedure) => {
                let mut start = self.signature(&root, &self.root_params.clone(), None)?;
                let (old, new) = (
                    self.numbers(&mut start, &own.decreases)?,
                    self.numbers(&mut state, &summary.decreases)?,
                );
                let event =
                    Event::ReliesOn(root.symbol.clone(), Claim::Ends(own.decreases.clone()));
                self.hazard(frame, BODY, always, event);
                let falls = self.decreases(&old, &new);
                self.terms.not(falls)
            }
            _ => self.terms.bool(self.is_in_cycle(&procedure)),
        };
        self.hazard(frame, BODY, stalls, Event::Diverges);
        self.rely(
            frame,
            (summary.ends && !procedure.traits.always_ends())
                .then(|| Claim::Ends(summary.decreases.clone())),
        );
        if procedure.traits.frames.is_none() {
            let frames = match &summary.frames {
                Some(bound) => self.number(&mut state, bound)?,
                None => self.terms.fresh("frames", Sort::Int(Range::ALL)),
            };
            // The call's own frame is counted again with the others.
            let below = self.terms.offset(frames, -1);
            self.hazard(frame, BODY, always, Event::Takes(below));
            self.rely(frame, summary.frames.clone().map(Claim::Frames));
        }
        if self.is_in_cycle(&procedure) {
            state.reach = frame.reach;
            frame
                .obligations
                .visits
                .extend(self.visit(&mut state, Point::Start, Moment::Next));
        }
        Ok(())
    }

    /// A condition on the parameters. It is assumed in one place and denied in another, so it must be plain.
    pub(super) fn condition(&mut self, frame: &mut Frame, condition: &Expr) -> Result<Term> {
        if !condition.is_plain() {
            return Err(Refusal::IllTyped);
        }
        self.truth(frame, condition)
    }

    /// Assumes what is true of any call that returns. Its clauses are checked at run time, so they are among that.
    pub(super) fn after_return(
        &mut self,
        frame: &mut Frame,
        args: &[SymValue],
    ) -> Result<Option<Term>> {
        let procedure = frame.procedure.clone();
        let value = self.any_result(frame, args)?;
        let (earlier, facts) = (
            frame.obligations.hazards.len(),
            self.facts(&procedure, args, &value)?,
        );
        let returns = self.assume(frame, facts).onward.is_some()
            && self
                .clauses(frame, &procedure.ensures, Cause::Ensures)?
                .is_some();
        frame.obligations.hazards.truncate(earlier);
        Ok(returns.then_some(frame.reach))
    }

    fn unseen(&mut self, frame: &mut Frame, args: &[SymValue]) -> Result<Option<Term>> {
        let (always, frames) = (
            self.terms.bool(true),
            self.terms.fresh("frames", Sort::Int(Range::ALL)),
        );
        let diverges = (!frame.procedure.traits.always_ends()).then_some(Event::Diverges);
        for event in [Event::Unseen, Event::ExceedsLimit, Event::Takes(frames)]
            .into_iter()
            .chain(diverges)
        {
            self.hazard(frame, BODY, always, event);
        }
        self.any_result(frame, args).map(|_| Some(frame.reach))
    }

    fn any_result(&mut self, frame: &mut Frame, args: &[SymValue]) -> Result<SymValue> {
        let procedure = frame.procedure.clone();
        let (has_value, value) = self.result_of(&procedure, args)?;
        frame.set(procedure.result, Some(value.clone()));
        if let Some(world) = procedure.world {
            let after =
                self.unknown(&procedure.variable(world).ty, "world", &mut Origin::fresh())?;
            frame.set(world, Some(after));
        }
        let is_valid = self.valid(frame, procedure.result)?;
        frame.reach = self.terms.all_of([frame.reach, has_value, is_valid]);
        Ok(value)
    }

    /// That the call returns, where anything could ask, and its result. Those of a pure function are
    /// functions of its arguments.
    pub(super) fn result_of(
        &mut self,
        callee: &Rc<Procedure>,
        args: &[SymValue],
    ) -> Result<(Term, SymValue)> {
        let (ranges, mut returns) = (self.result_ranges(callee)?, self.terms.bool(true));
        let mut origin = Origin {
            ranges: &ranges,
            ..Origin::fresh()
        };
        if callee.traits.is_pure {
            (origin.name, origin.args) = (
                Some(format!("result {:?}", callee.symbol)),
                self.flatten_all(args)?,
            );
            if self.mode == Mode::Exact || self.mentioned.contains(&callee.symbol) {
                returns = self.terms.unknown(
                    &format!("returns {:?}", callee.symbol),
                    "returns",
                    Sort::Bool,
                    &origin.args,
                );
            }
        }
        Ok((
            returns,
            self.unknown(
                &callee.variable(callee.result).ty,
                &callee.name,
                &mut origin,
            )?,
        ))
    }

    /// What its proved facts say of the result whatever the arguments, so that no two calls can disagree.
    fn result_ranges(&mut self, callee: &Rc<Procedure>) -> Result<Rc<[Range]>> {
        let Some(lemma) = self.lemma(callee).filter(|lemma| !lemma.facts.is_empty()) else {
            return Ok(Rc::default());
        };
        if let Some(known) = self.result_ranges.get(&callee.symbol) {
            return Ok(known.clone());
        }
        let vars = callee.parameters().chain([callee.result]);
        let values =
            vars.map(|var| self.unknown(&callee.variable(var).ty, "any", &mut Origin::fresh()));
        let mut values = values.collect::<Result<Vec<_>>>()?;
        let (result, mut leaves) = (values.pop().ok_or(Refusal::IllTyped)?, Vec::new());
        result.leaves(&mut leaves);
        let mut state = self.signature(callee, &values, Some(&result))?;
        let plain: Vec<_> = lemma
            .facts
            .iter()
            .filter(|fact| fact.is_plain())
            .cloned()
            .collect();
        let facts = self.all_true(&mut state, &plain)?;
        self.assumed.extend(
            plain
                .into_iter()
                .map(|fact| (callee.symbol.clone(), Claim::Fact(fact))),
        );
        let ranges: Rc<[_]> = narrowed(&self.terms, facts, &leaves).into();
        self.result_ranges
            .insert(callee.symbol.clone(), ranges.clone());
        Ok(ranges)
    }

    fn facts(
        &mut self,
        callee: &Rc<Procedure>,
        args: &[SymValue],
        result: &SymValue,
    ) -> Result<Term> {
        let facts = self
            .summary(callee)
            .map_or(&[][..], |summary| &summary.facts);
        self.assumed.extend(
            facts
                .iter()
                .map(|fact| (callee.symbol.clone(), Claim::Fact(fact.clone()))),
        );
        let mut state = self.signature(callee, args, Some(result))?;
        self.all_true(&mut state, facts)
    }

    fn is_in_cycle(&self, callee: &Procedure) -> bool {
        callee.symbol == self.root.symbol
            || callee
                .traits
                .cycle
                .is_some_and(|it| Some(it) == self.root.traits.cycle)
    }

    pub(super) fn lemma(&self, callee: &Procedure) -> Option<&'a Summary> {
        let lemma = self
            .request
            .lemmas
            .of(&callee.symbol)
            .filter(|_| !self.is_in_cycle(callee))?;
        lemma.summary_in(self.ir, &callee.symbol)
    }

    /// What is proved of the callee, or may be assumed of it by induction on the length of the run.
    fn summary(&self, callee: &Procedure) -> Option<&'a Summary> {
        match self.is_in_cycle(callee) && self.mode == Mode::Planned {
            true => self.request.plan.summaries.get(&callee.symbol),
            false => self.lemma(callee),
        }
    }
}
