//! Loops: unrolled, or summarised by invariants.

use std::rc::Rc;

use semaprax_smt::{Range, Term};

use super::bounds::narrowed;
use super::flow::{Flow, goes_on};
use super::value::Origin;
use super::{
    Event, Executor, Frame, Hazard, Mode, Moment, Point, Refusal, Result, SideCondition, SymValue,
};
use crate::ir::{Expr, Loop, Op, VarId};
use crate::{LoopRule, MOST_PASSES};

impl Executor<'_> {
    pub(super) fn repeat(&mut self, frame: &mut Frame, the_loop: &Loop) -> Result<Flow> {
        if self.mode == Mode::Exact {
            return Err(Refusal::IllTyped);
        }
        let earlier = frame.obligations.hazards.len();
        frame
            .entries
            .push((the_loop.assigns.clone(), frame.snapshot(&the_loop.assigns)));
        let rule = self
            .request
            .plan
            .loop_rule(&frame.procedure.symbol, the_loop.ordinal);
        let flow = self.labelled(
            frame,
            the_loop.label,
            &the_loop.assigns,
            |this, frame| match rule {
                Some(&LoopRule::Unroll(passes)) => this.unroll(frame, the_loop, passes),
                Some(LoopRule::Invariant { holds, decreases }) => {
                    this.summarise(frame, the_loop, holds, decreases)
                }
                None => this.summarise(frame, the_loop, &[], &[]),
            },
        )?;
        frame.entries.pop();
        // A loop that only an overflow would end must not count as ending.
        if !the_loop.is_bounded {
            let overflows = frame.obligations.hazards[earlier..]
                .iter()
                .filter(|it| matches!(it.event, Event::Overflows));
            let when = self.terms.any_of(overflows.map(|hazard| hazard.when));
            frame.obligations.hazards.push(Hazard {
                site: the_loop.site,
                when,
                event: Event::Diverges,
            });
        }
        Ok(flow)
    }

    fn unroll(&mut self, frame: &mut Frame, the_loop: &Loop, passes: u32) -> Result<Vec<Flow>> {
        if passes > MOST_PASSES {
            return Err(Refusal::TooLarge);
        }
        let mut flows = Vec::new();
        self.unrolling += 1;
        for pass in 0..=passes {
            self.pass(frame, the_loop, &mut flows, |this, frame| {
                if pass < passes {
                    return this.run(frame, &the_loop.body);
                }
                let (condition, always) = (
                    SideCondition::Unrolling(frame.procedure.symbol.clone(), the_loop.ordinal),
                    this.terms.bool(true),
                );
                this.side_condition(frame, condition, always);
                Ok(Flow::default())
            })?;
            if !goes_on(&flows) {
                break;
            }
        }
        self.unrolling -= 1;
        Ok(flows)
    }

    /// Tests the condition, and then leaves the loop or does `body`.
    fn pass(
        &mut self,
        frame: &mut Frame,
        the_loop: &Loop,
        flows: &mut Vec<Flow>,
        mut body: impl FnMut(&mut Self, &mut Frame) -> Result<Flow>,
    ) -> Result<()> {
        flows.push(self.run(frame, &the_loop.test)?);
        if goes_on(flows) {
            flows.push(self.branch(
                frame,
                &the_loop.condition,
                &the_loop.assigns,
                |this, frame, stays| match stays {
                    true => body(this, frame),
                    false => this.exit(frame, the_loop.label),
                },
            )?);
        }
        Ok(())
    }

    /// One pass, from any state that the invariants allow.
    fn summarise(
        &mut self,
        frame: &mut Frame,
        the_loop: &Loop,
        holds: &[Expr],
        decreases: &[Expr],
    ) -> Result<Vec<Flow>> {
        // A variable from inside the body would mean one thing at the head and another after the pass.
        let mut is_foreign = |part: &Expr| matches!(part, Expr::Var(var) if the_loop.scope.binary_search(var).is_err());
        if holds
            .iter()
            .chain(decreases)
            .any(|hint| hint.any(&mut is_foreign))
        {
            return Err(Refusal::IllTyped);
        }
        self.show(frame, the_loop, holds, Moment::Entry)?;
        let vars: Vec<_> = the_loop
            .assigns
            .iter()
            .copied()
            .filter(|&var| frame.get(var).is_ok())
            .collect();
        let leaves = self.havoc(frame, &vars, holds, &[])?;
        let plain = holds.iter().filter(|hint| hint.is_plain());
        let wide = self.all_true(frame, &plain.cloned().collect::<Vec<_>>())?;
        let ranges = narrowed(&self.terms, wide, &leaves);
        self.havoc(frame, &vars, holds, &ranges)?;
        let mut facts = vars
            .iter()
            .map(|&var| self.valid(frame, var))
            .collect::<Result<Vec<_>>>()?;
        facts.push(self.define(frame, &vars, holds)?);
        facts.push(self.all_true(frame, holds)?);
        let facts = self.terms.all_of(facts);
        let mut flows = vec![self.assume(frame, facts)];
        if !goes_on(&flows) {
            return Ok(flows);
        }
        let (old, head) = (
            self.numbers(frame, decreases)?,
            self.visit(frame, Point::Loop(the_loop.ordinal), Moment::Head),
        );
        self.pass(frame, the_loop, &mut flows, |this, frame| {
            let flow = this.run(frame, &the_loop.body)?;
            if flow.onward.is_some() {
                frame.obligations.visits.extend(head.clone());
                this.show(frame, the_loop, holds, Moment::Next)?;
                let new = this.numbers(frame, decreases)?;
                if !the_loop.is_bounded {
                    let falls = this.decreases(&old, &new);
                    let stalls = this.terms.not(falls);
                    this.hazard(frame, the_loop.site, stalls, Event::Diverges);
                }
            }
            Ok(flow.stopped())
        })?;
        Ok(flows)
    }

    fn show(
        &mut self,
        frame: &mut Frame,
        the_loop: &Loop,
        holds: &[Expr],
        moment: Moment,
    ) -> Result<()> {
        for (position, hint) in holds.iter().enumerate() {
            let truth = self.truth(frame, hint)?;
            let violated = self.terms.violation(truth)?;
            let (function, ordinal) = (frame.procedure.symbol.clone(), the_loop.ordinal);
            self.side_condition(
                frame,
                SideCondition::Invariant {
                    function,
                    ordinal,
                    moment,
                    position,
                },
                violated,
            );
        }
        let visit = self.visit(frame, Point::Loop(the_loop.ordinal), moment);
        frame.obligations.visits.extend(visit);
        Ok(())
    }

    /// Gives the variables unknown values, and gives the leaves of those. A part of which an invariant
    /// says that it is as it was at entry keeps its terms.
    fn havoc(
        &mut self,
        frame: &mut Frame,
        vars: &[VarId],
        holds: &[Expr],
        ranges: &[Range],
    ) -> Result<Vec<Term>> {
        let is_unbounded = self.request.plan.ignores_overflow;
        let (mut origin, mut leaves) = (
            Origin {
                ranges,
                is_unbounded,
                ..Origin::fresh()
            },
            Vec::new(),
        );
        for &var in vars {
            let variable = frame.procedure.variable(var);
            let value = self.unknown(
                &variable.ty,
                variable.name.as_deref().unwrap_or("t"),
                &mut origin,
            )?;
            value.leaves(&mut leaves);
            frame.set(var, Some(value));
        }
        for hint in holds {
            if let Some((Op::Eq, [place, earlier])) = hint.as_op()
                && *earlier == place.at_entry()
            {
                let value = self.eval(frame, earlier)?;
                self.write(frame, place, value)?;
            }
        }
        Ok(leaves)
    }

    /// A variable that an invariant equates with a product takes that term, so that what is said of it
    /// can be multiplied out. Gives what is still true of the values that it replaces.
    fn define(&mut self, frame: &mut Frame, vars: &[VarId], holds: &[Expr]) -> Result<Term> {
        let mut facts = Vec::new();
        for (_, sides) in holds
            .iter()
            .filter_map(Expr::as_op)
            .filter(|it| *it.0 == Op::Eq)
        {
            let ([Expr::Var(var), value @ Expr::Op(..)] | [value @ Expr::Op(..), Expr::Var(var)]) =
                sides
            else {
                continue;
            };
            let is_product = |part: &Expr| matches!(part.as_op(), Some((Op::Mul, [a, _])) if !matches!(a, Expr::Int(_)));
            if vars.contains(var)
                && frame.procedure.variable(*var).ty.range().is_some()
                && value.any(&mut |part| is_product(part))
                && !value.any(&mut |part| *part == Expr::Var(*var))
            {
                let (old, new) = (
                    self.number(frame, &Expr::Var(*var))?,
                    self.number(frame, value)?,
                );
                let gap = self.terms.sub(old, new);
                facts.push(self.terms.within(gap, 0, 0));
                frame.set(*var, Some(SymValue::Scalar(new)));
            }
        }
        Ok(self.terms.all_of(facts))
    }

    /// Does nothing unless `place` is a part of a variable.
    fn write(&mut self, frame: &mut Frame, place: &Expr, value: SymValue) -> Result<()> {
        let (op, whole) = match place {
            Expr::Var(var) => return Ok(()).inspect(|()| frame.set(*var, Some(value))),
            Expr::Op(op @ (Op::Field(_) | Op::Len | Op::Capacity), operands)
                if operands.len() == 1 =>
            {
                (op, &operands[0])
            }
            _ => return Ok(()),
        };
        let mut outer = self.eval(frame, whole)?;
        match (op, &mut outer) {
            (&Op::Field(field), SymValue::Tuple(fields)) if (field as usize) < fields.len() => {
                Rc::make_mut(fields)[field as usize] = value;
            }
            (Op::Len, SymValue::Sequence { len, .. }) => *len = value.as_scalar()?,
            (Op::Capacity, SymValue::Sequence { capacity, .. }) => *capacity = value.as_scalar()?,
            _ => return Err(Refusal::IllTyped),
        }
        self.write(frame, whole, outer)
    }
}
