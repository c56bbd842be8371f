//! Statements. Each gives the ways in which control leaves it, relative to its own start, so what
//! holds before a branch stays outside the disjunction that follows it.

use semaprax_lang::interp::Cause;
use semaprax_smt::{Range, Term};

use super::value::Origin;
use super::{Event, Executor, Frame, Mode, Received, Refusal, Result, SideCondition, SymValue};
use crate::builtins::SURROGATES;
use crate::ir::{Expr, Label, Op, SiteId, Stmt, Type, VarId};

#[derive(Clone, Copy)]
pub struct Path {
    /// All that is true of a run that goes this way.
    pub holds: Term,
    /// Only its branch conditions, which tell it from the other ways.
    taken: Term,
}

#[derive(Default)]
pub struct Flow {
    /// The frame holds the values for this way.
    pub onward: Option<Path>,
    /// At most one for each label.
    exits: Vec<Exit>,
}

struct Exit {
    label: Label,
    path: Path,
    /// Of the variables that the target assigns.
    values: Vec<Option<SymValue>>,
}

impl Executor<'_> {
    pub(super) fn run(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Flow> {
        let flows = self.each(frame, block)?;
        self.in_sequence(flows)
    }

    /// Runs code from which no exit leads out, and gives what holds if it gets through.
    pub(super) fn run_through(
        &mut self,
        frame: &mut Frame,
        block: &[Stmt],
    ) -> Result<Option<Term>> {
        let flow = self.run(frame, block)?;
        if !flow.exits.is_empty() {
            return Err(Refusal::IllTyped);
        }
        Ok(flow.onward.map(|path| path.holds))
    }

    fn each(&mut self, frame: &mut Frame, block: &[Stmt]) -> Result<Vec<Flow>> {
        let mut flows = Vec::new();
        for stmt in block {
            flows.extend(self.statement(frame, stmt)?);
            if !goes_on(&flows) {
                break;
            }
        }
        Ok(flows)
    }

    /// `None` if control simply goes on.
    fn statement(&mut self, frame: &mut Frame, stmt: &Stmt) -> Result<Option<Flow>> {
        self.spend(1)?;
        let fact = match stmt {
            Stmt::Declare(var) => return Ok(None).inspect(|_| frame.set(*var, None)),
            Stmt::Let(var, value) | Stmt::Assign(var, value) => {
                let value = self.eval(frame, value)?;
                return Ok(None).inspect(|_| frame.set(*var, Some(value)));
            }
            Stmt::Havoc(_) if self.mode == Mode::Exact => return Err(Refusal::IllTyped),
            Stmt::Havoc(var) => {
                let value = self.unknown(
                    &frame.procedure.variable(*var).ty,
                    "input",
                    &mut Origin::fresh(),
                )?;
                let reply = frame.procedure.replies.iter().find(|it| it.0 == *var);
                frame
                    .obligations
                    .received
                    .extend(reply.map(|&(_, ty)| Received {
                        reach: frame.reach,
                        ty,
                        value: value.clone(),
                    }));
                frame.set(*var, Some(value));
                self.valid(frame, *var)?
            }
            Stmt::Check { site, cause, holds } => {
                let holds = self.truth(frame, holds)?;
                self.check(frame, *site, *cause, holds)
            }
            Stmt::Limit(holds) => {
                let holds = self.truth(frame, holds)?;
                let exceeds = self.terms.not(holds);
                self.hazard(frame, SiteId::MAX, exceeds, Event::ExceedsLimit);
                holds
            }
            Stmt::Assume(fact) => self.truth(frame, fact)?,
            Stmt::Valid(var) => self.valid(frame, *var)?,
            Stmt::Call {
                site,
                callee,
                args,
                result,
                world,
            } => self.call(frame, *site, callee, args, *result, *world)?,
            Stmt::Assert(position) => {
                let procedure = frame.procedure.clone();
                let rules = self.request.plan.functions.get(&procedure.symbol);
                let is_used = self.mode == Mode::Planned
                    && rules.is_some_and(|it| it.asserts.contains(position));
                let Some(fact) = procedure.asserts[*position as usize]
                    .fact
                    .as_ref()
                    .filter(|_| is_used)
                else {
                    return Ok(None);
                };
                let holds = self.truth(frame, fact)?;
                let violated = self.terms.violation(holds)?;
                self.side_condition(
                    frame,
                    SideCondition::Assert(procedure.symbol.clone(), *position),
                    violated,
                );
                holds
            }
            Stmt::If {
                condition,
                then,
                otherwise,
                assigns,
            } => {
                let side = |this: &mut Self, frame: &mut Frame, taken| {
                    this.run(frame, if taken { then } else { otherwise })
                };
                return self.branch(frame, condition, assigns, side).map(Some);
            }
            Stmt::Block {
                label,
                body,
                assigns,
            } => {
                let flow = self.labelled(frame, *label, assigns, |this, frame| {
                    let mut flows = this.each(frame, body)?;
                    if goes_on(&flows) {
                        flows.push(this.exit(frame, *label)?);
                    }
                    Ok(flows)
                });
                return flow.map(Some);
            }
            Stmt::Loop(the_loop) => return self.repeat(frame, the_loop).map(Some),
            Stmt::Exit(label) => return self.exit(frame, *label).map(Some),
        };
        Ok((self.terms.as_bool(fact) != Some(true)).then(|| self.assume(frame, fact)))
    }

    /// Notes that the run fails here unless `holds`, and gives what is true if it goes on.
    pub(super) fn check(
        &mut self,
        frame: &mut Frame,
        site: SiteId,
        cause: Cause,
        holds: Term,
    ) -> Term {
        let fails = self.terms.not(holds);
        self.hazard(frame, site, fails, Event::Fails(cause));
        if matches!(
            cause,
            Cause::AddOverflow | Cause::SubOverflow | Cause::MulOverflow | Cause::NegOverflow
        ) {
            if self.request.plan.ignores_overflow && self.mode == Mode::Planned {
                return self.terms.bool(true);
            }
            self.hazard(frame, site, fails, Event::Overflows);
        }
        holds
    }

    pub(super) fn assume(&mut self, frame: &mut Frame, fact: Term) -> Flow {
        frame.reach = self.terms.and(frame.reach, fact);
        let path = Path {
            holds: fact,
            taken: self.terms.bool(true),
        };
        Flow {
            onward: (!self.terms.is_false(frame.reach)).then_some(path),
            exits: Vec::new(),
        }
    }

    pub(super) fn exit(&mut self, frame: &Frame, label: Label) -> Result<Flow> {
        let (_, assigns) = frame
            .labels
            .iter()
            .rfind(|it| it.0 == label)
            .ok_or(Refusal::IllTyped)?;
        self.spend(assigns.len() / 4)?;
        let always = self.terms.bool(true);
        let exit = Exit {
            label,
            path: Path {
                holds: always,
                taken: always,
            },
            values: frame.snapshot(assigns),
        };
        Ok(Flow {
            onward: None,
            exits: vec![exit],
        })
    }

    /// Runs statements that go on only by an exit to this label.
    pub(super) fn labelled(
        &mut self,
        frame: &mut Frame,
        label: Label,
        assigns: &std::sync::Arc<[VarId]>,
        run: impl FnOnce(&mut Self, &mut Frame) -> Result<Vec<Flow>>,
    ) -> Result<Flow> {
        let reach = frame.reach;
        frame.labels.push((label, assigns.clone()));
        let flows = run(self, frame)?;
        frame.labels.pop();
        let mut exits = self.in_sequence(flows)?.exits;
        let own = exits
            .iter()
            .position(|exit| exit.label == label)
            .map(|at| exits.remove(at));
        let onward = own.map(|exit| {
            frame.exchange(assigns, exit.values);
            exit.path
        });
        Ok(self.rejoin(frame, reach, Flow { onward, exits }))
    }

    pub(super) fn branch(
        &mut self,
        frame: &mut Frame,
        condition: &Expr,
        assigns: &[VarId],
        mut side: impl FnMut(&mut Self, &mut Frame, bool) -> Result<Flow>,
    ) -> Result<Flow> {
        let (truth, reach) = (self.truth(frame, condition)?, frame.reach);
        if let Some(taken) = self.terms.as_bool(truth) {
            return side(self, frame, taken);
        }
        self.spend(assigns.len() / 4)?;
        let before = frame.snapshot(assigns);
        let mut run = |this: &mut Self, frame: &mut Frame, taken| -> Result<_> {
            let guard = if taken { truth } else { this.terms.not(truth) };
            frame.reach = this.terms.and(reach, guard);
            let narrowed = this.narrow_by(frame, condition, taken);
            let flow = side(this, frame, taken)?;
            let values = frame.exchange(assigns, before.clone());
            if let Some((var, value)) = narrowed {
                frame.set(var, Some(value));
            }
            Ok((flow, values))
        };
        let ((then, then_values), (mut otherwise, values)) =
            (run(self, frame, true)?, run(self, frame, false)?);
        let values = match (then.onward, otherwise.onward) {
            (Some(_), Some(_)) => self.choose_all(truth, then_values, values)?,
            (Some(_), None) => then_values,
            (None, _) => values,
        };
        frame.exchange(assigns, values);
        let mut exits = Vec::new();
        for exit in then.exits {
            let other = otherwise.take(exit.label);
            let path = self.either(truth, Some(exit.path), other.as_ref().map(|it| it.path));
            let values = match other {
                Some(other) => self.choose_all(truth, exit.values, other.values)?,
                None => exit.values,
            };
            exits.push(Exit {
                label: exit.label,
                path,
                values,
            });
        }
        for exit in otherwise.exits {
            exits.push(Exit {
                path: self.either(truth, None, Some(exit.path)),
                ..exit
            });
        }
        let onward = then
            .onward
            .or(otherwise.onward)
            .map(|_| self.either(truth, then.onward, otherwise.onward));
        Ok(self.rejoin(frame, reach, Flow { onward, exits }))
    }

    /// On one side of `n <= 1`, gives `n` a term of the same value and a narrower range, so that what
    /// is unrolled is settled by ranges. Gives back what to restore afterwards.
    fn narrow_by(
        &mut self,
        frame: &mut Frame,
        condition: &Expr,
        taken: bool,
    ) -> Option<(VarId, SymValue)> {
        let known = if taken {
            condition.clone()
        } else {
            !condition.clone()
        };
        let (var, range) = match known.as_op().filter(|_| self.unrolling > 0)? {
            (Op::Le, &[Expr::Int(low), Expr::Var(var)]) => (var, Range::new(low, i128::MAX)),
            (Op::Lt, &[Expr::Int(low), Expr::Var(var)]) => {
                (var, Range::new(low.checked_add(1)?, i128::MAX))
            }
            (Op::Not, [equation]) => match equation.as_op()? {
                (Op::Eq, &[Expr::Var(var), Expr::Int(low)])
                    if self
                        .terms
                        .range(frame.get(var).ok()?.as_scalar().ok()?)
                        .low()
                        == Some(low) =>
                {
                    (var, Range::new(low.checked_add(1)?, i128::MAX))
                }
                _ => return None,
            },
            _ => return None,
        };
        let value = frame.get(var).ok()?.clone();
        frame.set(
            var,
            Some(SymValue::Scalar(
                self.terms.clamp(value.as_scalar().ok()?, range),
            )),
        );
        Some((var, value))
    }

    fn rejoin(&mut self, frame: &mut Frame, reach: Term, mut flow: Flow) -> Flow {
        let holds = flow
            .onward
            .map_or_else(|| self.terms.bool(false), |path| path.holds);
        frame.reach = self.terms.and(reach, holds);
        flow.onward.take_if(|_| self.terms.is_false(frame.reach));
        flow
    }

    fn either(&mut self, condition: Term, a: Option<Path>, b: Option<Path>) -> Path {
        let never = self.terms.bool(false);
        let [a, b] = [a, b].map(|path| {
            path.unwrap_or(Path {
                holds: never,
                taken: never,
            })
        });
        Path {
            holds: self.terms.ite(condition, a.holds, b.holds),
            taken: self.terms.ite(condition, a.taken, b.taken),
        }
    }

    /// From the last to the first, so that each is the only prefix of all that follow it.
    pub(super) fn in_sequence(&mut self, flows: Vec<Flow>) -> Result<Flow> {
        let always = self.terms.bool(true);
        let mut rest = Flow {
            onward: Some(Path {
                holds: always,
                taken: always,
            }),
            exits: Vec::new(),
        };
        for mut first in flows.into_iter().rev() {
            if let Some(before) = first.onward {
                let after = |this: &mut Self, path: Path| Path {
                    holds: this.terms.and(before.holds, path.holds),
                    taken: this.terms.and(before.taken, path.taken),
                };
                first.onward = rest.onward.map(|path| after(self, path));
                for mut exit in rest.exits {
                    exit.path = after(self, exit.path);
                    if let Some(earlier) = first.take(exit.label) {
                        exit.values =
                            self.choose_all(earlier.path.taken, earlier.values, exit.values)?;
                        exit.path.holds = self.terms.or(earlier.path.holds, exit.path.holds);
                        exit.path.taken = self.terms.or(earlier.path.taken, exit.path.taken);
                    }
                    first.exits.push(exit);
                }
            }
            rest = first;
        }
        self.spend(0).map(|()| rest)
    }

    /// A variable with no value on one way is never read on it.
    fn choose_all(
        &mut self,
        condition: Term,
        a: Vec<Option<SymValue>>,
        b: Vec<Option<SymValue>>,
    ) -> Result<Vec<Option<SymValue>>> {
        let each = a.into_iter().zip(b).map(|values| match values {
            (Some(a), Some(b)) => self.choose(condition, &a, &b).map(Some),
            (a, b) => Ok(a.or(b)),
        });
        each.collect()
    }

    /// What holds of the variable, as of every value of its type that exists at run time.
    pub(super) fn valid(&mut self, frame: &Frame, var: VarId) -> Result<Term> {
        self.is_valid(frame.get(var)?, &frame.procedure.variable(var).ty)
    }

    pub(super) fn is_valid(&mut self, value: &SymValue, ty: &Type) -> Result<Term> {
        self.spend(1)?;
        let mut facts = Vec::new();
        match ty {
            _ if !ty.is_constrained() => {}
            Type::Aggregate(aggregate) => {
                let fields = value.fields()?;
                for (position, (field, value)) in aggregate.fields.iter().zip(fields).enumerate() {
                    let mut fact = self.is_valid(value, &field.ty)?;
                    if let Some(case) = aggregate
                        .cases
                        .iter()
                        .position(|it| it.fields.contains(&position))
                    {
                        let is_active = self.terms.is(fields[0].as_scalar()?, case as i128);
                        fact = self.terms.implies(is_active, fact);
                    }
                    facts.push(fact);
                }
                if let Some(invariant) = &aggregate.invariant {
                    let invariant = self.procedure(invariant)?;
                    facts.push(
                        self.in_mode(Mode::Exact, |this| {
                            this.summarised(&invariant, fields.to_vec(), None)
                        })?
                        .returns,
                    );
                }
            }
            Type::Sequence(_) => {
                let (len, capacity, _) = value.as_sequence()?;
                facts.push(self.terms.le(len, capacity));
            }
            _ => {
                let is_surrogate =
                    self.terms
                        .within(value.as_scalar()?, SURROGATES.0, SURROGATES.1);
                facts.push(self.terms.not(is_surrogate));
            }
        }
        Ok(self.terms.all_of(facts))
    }
}

impl Flow {
    fn take(&mut self, label: Label) -> Option<Exit> {
        let at = self.exits.iter().position(|exit| exit.label == label)?;
        Some(self.exits.remove(at))
    }

    /// The same, with no run going on.
    pub fn stopped(self) -> Self {
        Self {
            onward: None,
            ..self
        }
    }
}

pub fn goes_on(flows: &[Flow]) -> bool {
    flows.last().is_none_or(|flow| flow.onward.is_some())
}
