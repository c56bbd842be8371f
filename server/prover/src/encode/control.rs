//! Branches: each side runs on its own path, and the paths are joined again.

use semaprax_lang::hir::{Arm, BinaryOp, ExprId, ExprKind, Literal, LocalId, Pattern, Ty};

use super::{Encoder, Flow, Frame, Halt, ILL_TYPED, Sym};
use crate::term::Term;

#[derive(Clone)]
pub struct State {
    pub reach: Term,
    /// The mutable locals in scope, oldest first.
    pub variables: Vec<(LocalId, Sym)>,
}

/// One way of arriving at a join.
pub struct Exit {
    /// True on this path, and false on those that follow it in the join.
    selector: Term,
    state: State,
    value: Sym,
}

#[derive(Default)]
pub struct LoopExits {
    pub breaks: Vec<Exit>,
    pub continues: Vec<Exit>,
}

impl State {
    pub fn exit(&self, value: Sym) -> Exit {
        Exit {
            selector: self.reach,
            state: self.clone(),
            value,
        }
    }
}

/// A choice among paths that is being made.
struct Fork {
    reach: Term,
    variables: usize,
    exits: Vec<Exit>,
    /// No side has failed, left or assumed anything, so the join is reached whenever the fork is.
    lossless: bool,
}

impl Fork {
    fn at(frame: &Frame<'_>) -> Self {
        let State { reach, variables } = &frame.state;
        Self {
            reach: *reach,
            variables: variables.len(),
            exits: Vec::new(),
            lossless: true,
        }
    }
}

impl<'a> Encoder<'a> {
    pub(super) fn conditional(
        &mut self,
        frame: &mut Frame<'a>,
        condition: ExprId,
        sides: [Option<ExprId>; 2],
        ty: Ty,
    ) -> Flow<Sym> {
        let truth = self.scalar(frame, condition)?;
        self.either(frame, truth, |this, frame, taken| {
            let original = this.sharpen(frame, condition, taken);
            let value =
                sides[usize::from(!taken)].map_or(Ok(Sym::Unit), |side| this.eval(frame, side));
            if let Some((local, value)) = original {
                frame.fixed[local.index()] = Some(value);
            }
            value.map(|value| if ty == Ty::Unit { Sym::Unit } else { value })
        })
    }

    /// On one side of `n <= 1`, gives `n` a term of the same value and a narrower range, so that
    /// unrolled recursion is settled by ranges. Gives back what to restore afterwards.
    fn sharpen(
        &mut self,
        frame: &mut Frame<'a>,
        condition: ExprId,
        taken: bool,
    ) -> Option<(LocalId, Sym)> {
        let kind = |id| &frame.function.expr(id).kind;
        let &ExprKind::Binary(op, left, right) = kind(condition) else {
            return None;
        };
        let (&ExprKind::Local(local), &ExprKind::Literal(Literal::Int(number))) =
            (kind(left), kind(right))
        else {
            return None;
        };
        let is_wanted = self.plan.unroll_recursion && self.graph.unit(frame.id).recursive;
        let value = frame.fixed[local.index()]
            .as_ref()
            .filter(|_| is_wanted)?
            .as_scalar()?;
        let is_least = self
            .terms()
            .range(value)
            .bounds()
            .is_some_and(|(low, _)| low == number);
        let sharper = match (op, taken) {
            (BinaryOp::Le, false) | (BinaryOp::Gt, true) => {
                self.terms().at_least(value, number + 1)
            }
            (BinaryOp::Lt, false) | (BinaryOp::Ge, true) => self.terms().at_least(value, number),
            (BinaryOp::Eq, false) | (BinaryOp::Ne, true) if is_least => {
                self.terms().at_least(value, number + 1)
            }
            _ => return None,
        };
        Some((
            local,
            frame.fixed[local.index()].replace(Sym::Scalar(sharper))?,
        ))
    }

    pub(super) fn short_circuit(
        &mut self,
        frame: &mut Frame<'a>,
        is_and: bool,
        left: ExprId,
        right: ExprId,
    ) -> Flow<Sym> {
        let left = self.scalar(frame, left)?;
        self.either(frame, left, |this, frame, taken| match taken == is_and {
            true => this.eval(frame, right),
            false => Ok(Sym::Scalar(this.terms().bool(taken))),
        })
    }

    pub(super) fn only_if(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Term,
        mut run: impl FnMut(&mut Self, &mut Frame<'a>) -> Flow<()>,
    ) -> Flow<()> {
        let run = |this: &mut Self, frame: &mut Frame<'a>, taken| match taken {
            true => run(this, frame).map(|()| Sym::Unit),
            false => Ok(Sym::Unit),
        };
        self.either(frame, condition, run).map(drop)
    }

    fn either(
        &mut self,
        frame: &mut Frame<'a>,
        condition: Term,
        mut side: impl FnMut(&mut Self, &mut Frame<'a>, bool) -> Flow<Sym>,
    ) -> Flow<Sym> {
        if let Some(taken) = self.terms().as_bool(condition) {
            return side(self, frame, taken);
        }
        let mut fork = Fork::at(frame);
        self.branch(frame, &mut fork, condition, |this, frame| {
            side(this, frame, true)
        })?;
        let rest = self.terms().bool(true);
        self.branch(frame, &mut fork, rest, |this, frame| {
            side(this, frame, false)
        })?;
        self.rejoin(frame, fork)
    }

    /// Runs `side` where `selector` holds, and leaves the frame on the path where it does not.
    fn branch(
        &mut self,
        frame: &mut Frame<'a>,
        fork: &mut Fork,
        selector: Term,
        side: impl FnOnce(&mut Self, &mut Frame<'a>) -> Flow<Sym>,
    ) -> Flow<()> {
        self.spend(frame.state.variables.len() / 8)?;
        let reach = self.terms().and_not(frame.state.reach, selector);
        let rest = State {
            reach,
            variables: frame.state.variables.clone(),
        };
        if self.assume(frame, selector).is_ok() {
            let entered = frame.state.reach;
            let value = side(self, frame);
            if let Some(value) = self.settle(frame, value)? {
                fork.exits.push(Exit {
                    selector,
                    state: frame.state.clone(),
                    value,
                });
            }
            fork.lossless &= frame.state.reach == entered;
        }
        frame.state = rest;
        Ok(())
    }

    fn rejoin(&mut self, frame: &mut Frame<'a>, fork: Fork) -> Flow<Sym> {
        let value = self.join(frame, fork.exits, fork.variables)?;
        if fork.lossless {
            frame.state.reach = fork.reach;
        }
        Ok(value)
    }

    /// Goes on from all of `exits` at once, keeping the first `variables` mutable locals.
    pub(super) fn join(
        &mut self,
        frame: &mut Frame<'a>,
        mut exits: Vec<Exit>,
        variables: usize,
    ) -> Flow<Sym> {
        exits.retain(|exit| !self.store.terms.is_false(exit.state.reach));
        let reach = self
            .store
            .terms
            .any_of(exits.iter().map(|exit| exit.state.reach));
        let Exit {
            mut state,
            mut value,
            ..
        } = exits.pop().ok_or(Halt::Dead)?;
        state.variables.truncate(variables);
        for exit in exits.iter().rev() {
            value = self.store.choose(exit.selector, &exit.value, &value);
            for (joined, own) in state.variables.iter_mut().zip(&exit.state.variables) {
                joined.1 = self.store.choose(exit.selector, &own.1, &joined.1);
            }
        }
        frame.state = State {
            reach,
            variables: state.variables,
        };
        self.spend(0).map(|()| value)
    }

    pub(super) fn matching(
        &mut self,
        frame: &mut Frame<'a>,
        scrutinee: ExprId,
        arms: &[Arm],
        ty: Ty,
    ) -> Flow<Sym> {
        let value = self.eval(frame, scrutinee)?;
        let mut fork = Fork::at(frame);
        for (index, arm) in arms.iter().enumerate() {
            let mut selector = self.fits(frame, &arm.pattern, &value)?;
            if let Some(guard) = arm.guard {
                let before = frame.state.reach;
                let verdict = self.either(frame, selector, |this, frame, fits| match fits {
                    true => this.eval(frame, guard),
                    false => Ok(Sym::Scalar(this.terms().bool(false))),
                });
                let verdict = self.settle(frame, verdict)?;
                fork.lossless &= frame.state.reach == before;
                let Some(verdict) = verdict else { break };
                selector = verdict.as_scalar().ok_or(ILL_TYPED)?;
            } else if index + 1 == arms.len() && !self.terms().is_false(selector) {
                // The checker has shown the match to be exhaustive.
                selector = self.terms().bool(true);
            }
            self.branch(frame, &mut fork, selector, |this, frame| {
                this.eval(frame, arm.body)
                    .map(|value| if ty == Ty::Unit { Sym::Unit } else { value })
            })?;
        }
        self.rejoin(frame, fork)
    }

    /// Whether `value` fits the pattern, whose names are bound on the way.
    fn fits(&mut self, frame: &mut Frame<'a>, pattern: &Pattern, value: &Sym) -> Flow<Term> {
        Ok(match pattern {
            Pattern::Wildcard => self.terms().bool(true),
            Pattern::Bind(local) => {
                frame.bind(*local, value.clone());
                self.terms().bool(true)
            }
            Pattern::Literal(literal) => {
                let (a, b) = self
                    .literal(literal)
                    .as_scalar()
                    .zip(value.as_scalar())
                    .ok_or(ILL_TYPED)?;
                self.terms().eq(a, b)
            }
            Pattern::Case(case, patterns) => {
                let tag = value.as_adt().ok_or(ILL_TYPED)?.tag;
                let Some(fields) = value.fields(*case as usize) else {
                    return Ok(self.terms().bool(false));
                };
                let mut tests = vec![self.terms().is(tag, (*case).into())];
                for (pattern, field) in patterns.iter().zip(fields) {
                    tests.push(self.fits(frame, pattern, field)?);
                }
                self.terms().all_of(tests)
            }
            Pattern::Or(patterns) => {
                let tests = patterns
                    .iter()
                    .map(|pattern| self.fits(frame, pattern, value));
                let tests = tests.collect::<Flow<Vec<_>>>()?;
                self.terms().any_of(tests)
            }
        })
    }

    /// `e?`
    pub(super) fn propagate(&mut self, frame: &mut Frame<'a>, operand: ExprId) -> Flow<Sym> {
        let Ty::Adt(adt) = frame.function.expr(operand).ty else {
            return Err(ILL_TYPED);
        };
        let is_option = self.program.adt(adt).cases[0].fields.is_empty();
        let (success, failure) = if is_option { (1, 0) } else { (0, 1) };
        let value = self.eval(frame, operand)?;
        let tag = value.as_adt().ok_or(ILL_TYPED)?.tag;
        if let Some(payload) = value.fields(failure) {
            let failed = self.terms().is(tag, failure as i128);
            let reach = self.terms().and(frame.state.reach, failed);
            let result = self.store.case(2, failure, payload.to_vec());
            frame.returns.push(
                State {
                    reach,
                    variables: Vec::new(),
                }
                .exit(result),
            );
        }
        let succeeded = self.terms().is(tag, success as i128);
        self.assume(frame, succeeded)?;
        value
            .fields(success)
            .and_then(<[Sym]>::first)
            .cloned()
            .ok_or(Halt::Dead)
    }

    /// Runs the body, and joins its tail with its early returns.
    pub(super) fn body(&mut self, frame: &mut Frame<'a>) -> Flow<Sym> {
        frame.part = super::Part::Body;
        let tail = self.eval(frame, frame.function.body);
        let tail = self.settle(frame, tail)?;
        let mut exits = std::mem::take(&mut frame.returns);
        exits.extend(tail.map(|value| frame.state.exit(value)));
        self.join(frame, exits, 0)
    }
}
