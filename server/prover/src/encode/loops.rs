//! Loops: followed while their condition is a known constant, unrolled, or summarised by invariants.

use semaprax_lang::hir::{ExprId, ExprKind, Function, LocalId, Loop, LoopHead, Stmt};

use super::control::{Exit, LoopExits};
use super::havoc::Bounds;
use super::{
    Debt, Encoder, Flow, Frame, Halt, ILL_TYPED, Moment, Place, Seq, Sym, Untranslatable, Visit,
};
use crate::graph::allocates;
use crate::plan::Invariants;
use crate::term::Term;

/// Once this much fuel is spent, loops are no longer followed for free.
const FOLLOWING_FUEL: u32 = 25_000;

/// A loop that is being translated.
struct Cycle<'a> {
    site: ExprId,
    hir: &'a Loop,
    name: String,
    /// What a `for` visits.
    sequence: Option<Seq>,
    /// How many mutable locals were declared before it.
    variables: usize,
}

impl<'a> Encoder<'a> {
    pub(super) fn cycle(&mut self, frame: &mut Frame<'a>, site: ExprId, hir: &'a Loop) -> Flow<()> {
        let sequence = match hir.head {
            LoopHead::For { index: Some(_), .. } => {
                return Err(super::Untranslatable::Unsupported("`for borrow`").into());
            }
            LoopHead::For { sequence, .. } => {
                Some(self.eval(frame, sequence)?.as_seq().ok_or(ILL_TYPED)?)
            }
            LoopHead::While(_) => None,
        };
        let calls = self.path.iter().map(|call| format!("call {} / ", call.0));
        let name = calls.chain([format!("loop {}", hir.ordinal)]).collect();
        let cycle = Cycle {
            site,
            hir,
            name,
            sequence,
            variables: frame.state.variables.len(),
        };
        let invariants = self.plan.invariants.get(&cycle.name);
        let mut exits = Vec::new();
        if let (Some(passes), None) = (self.plan.unroll, invariants) {
            if let Some(beyond) = self.unroll(frame, &cycle, passes, &mut exits)? {
                frame
                    .effects
                    .owe(self.terms(), Debt::Unrolling(cycle.name.clone()), beyond);
            }
        } else if !self.follow(frame, &cycle, &mut exits)? {
            self.summarise_loop(
                frame,
                &cycle,
                invariants.unwrap_or(&Invariants::default()),
                &mut exits,
            )?;
        }
        self.join(frame, exits, cycle.variables).map(drop)
    }

    /// Tries to follow the loop to its end, and leaves no trace if that fails.
    fn follow(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        exits: &mut Vec<Exit>,
    ) -> Flow<bool> {
        let (state, debts) = (frame.state.clone(), frame.effects.debts.clone());
        let (hazards, returns) = (frame.effects.hazards.len(), frame.returns.len());
        let outer = frame
            .loops
            .last()
            .map(|outer| (outer.breaks.len(), outer.continues.len()));
        if self.unroll(frame, cycle, 0, exits)?.is_none() {
            return Ok(true);
        }
        (frame.state, frame.effects.debts) = (state, debts);
        frame.effects.hazards.truncate(hazards);
        frame.returns.truncate(returns);
        if let Some((outer, (breaks, continues))) = frame.loops.last_mut().zip(outer) {
            outer.breaks.truncate(breaks);
            outer.continues.truncate(continues);
        }
        exits.clear();
        Ok(false)
    }

    /// Gives the condition under which the loop would go on, if it can.
    fn unroll(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        mut passes: u32,
        exits: &mut Vec<Exit>,
    ) -> Flow<Option<Term>> {
        let returns = frame.returns.len();
        let mut index = self.terms().int(0);
        let start = self.tracing.then(|| self.loop_places(frame, cycle, index));
        for pass in 0.. {
            if let Some(start) = &start {
                self.trace(frame, cycle, start, index);
            }
            let stays = self.test(frame, cycle, index, exits);
            let Some(condition) = self.settle(frame, stays)? else {
                break;
            };
            let certain = self.terms().as_bool(condition).is_some()
                && exits.is_empty()
                && frame.returns.len() == returns;
            if !(certain && pass < self.plan.follow && self.notes.spent < FOLLOWING_FUEL) {
                let Some(left) = passes.checked_sub(1) else {
                    return Ok(Some(frame.state.reach));
                };
                passes = left;
            }
            let outcome = self.pass(frame, cycle, index, exits);
            if self.settle(frame, outcome)?.is_none() {
                break;
            }
            index = self.terms().offset(index, 1);
        }
        Ok(None)
    }

    fn summarise_loop(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        invariants: &Invariants,
        exits: &mut Vec<Exit>,
    ) -> Flow<()> {
        let visit = self.notes.visits.len();
        let zero = self.terms().int(0);
        let places = self.loop_places(frame, cycle, zero);
        self.notes.visits.push(Visit {
            name: cycle.name.clone(),
            function: frame.id,
            site: Some(cycle.site),
            places,
        });
        self.show_invariants(frame, cycle, invariants, visit, Moment::Entry)?;
        let outcome = self.any_pass(frame, cycle, invariants, visit, exits);
        if self.settle(frame, outcome)?.is_some() {
            self.show_invariants(frame, cycle, invariants, visit, Moment::Next)?;
        }
        Ok(())
    }

    /// Starts a pass in any state that the invariants allow.
    fn any_pass(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        invariants: &Invariants,
        visit: usize,
        exits: &mut Vec<Exit>,
    ) -> Flow<()> {
        let assigned = assigned_in(frame.function, cycle.site);
        let live: Vec<_> = frame.state.variables.iter().map(|(id, _)| *id).collect();
        let assigned: Vec<_> = live
            .into_iter()
            .filter(|id| assigned.contains(id))
            .collect();
        let mut index = self.terms().int(0);
        if let Some(sequence) = cycle.sequence {
            let origin = self.store.new_origin("index");
            let longest = self
                .terms()
                .range(sequence.len)
                .bounds()
                .map_or(i64::MAX.into(), |(_, longest)| longest);
            index = self.store.unknown_int(&origin, 0, longest);
            let within = self.terms().le(index, sequence.len);
            self.assume(frame, within)?;
        }
        // Each round carries a bound one step along a chain of comparisons.
        let mut bounds = Bounds::default();
        for _ in 0..3 {
            self.havoc(frame, &assigned, &bounds)?;
            self.record_places(frame, cycle, visit, index, Moment::Head);
            let tighter = self.bounds_in(visit, &invariants.inferred);
            if std::mem::replace(&mut bounds, tighter) == bounds {
                break;
            }
        }
        for &id in &assigned {
            let value = frame.read(id)?;
            self.assume_valid(frame, frame.function.local(id).ty, &value)?;
        }
        let inferred = self.notes.visits[visit].conjunction(
            &mut self.store.terms,
            &invariants.inferred,
            Moment::Head,
        )?;
        self.assume(frame, inferred)?;
        for &line in &invariants.written {
            let (holds, _) = self.written_invariant(frame, cycle, line)?;
            self.assume(frame, holds)?;
        }
        self.test(frame, cycle, index, exits)?;
        self.pass(frame, cycle, index, exits)?;
        let index = self.terms().offset(index, 1);
        self.record_places(frame, cycle, visit, index, Moment::Next);
        Ok(())
    }

    fn show_invariants(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        invariants: &Invariants,
        visit: usize,
        moment: Moment,
    ) -> Flow<()> {
        let on_entry = moment == Moment::Entry;
        let inferred = self.notes.visits[visit].conjunction(
            &mut self.store.terms,
            &invariants.inferred,
            moment,
        )?;
        let broken = self.terms().and_not(frame.state.reach, inferred);
        frame.effects.owe(
            self.terms(),
            Debt::Invariant {
                visit,
                on_entry,
                written: None,
            },
            broken,
        );
        for &line in &invariants.written {
            let (_, broken) = self.written_invariant(frame, cycle, line)?;
            frame.effects.owe(
                self.terms(),
                Debt::Invariant {
                    visit,
                    on_entry,
                    written: Some(line),
                },
                broken,
            );
        }
        Ok(())
    }

    /// The paths on which a `//@` line holds, and those on which it is false or would fail.
    fn written_invariant(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        line: usize,
    ) -> Flow<(Term, Term)> {
        let unknown = || Untranslatable::BadHint(format!("written invariant {line}"));
        let &expr = cycle.hir.invariants.get(line).ok_or_else(unknown)?;
        if !self.always_ends(frame.function, expr) {
            return Ok((frame.state.reach, frame.state.reach));
        }
        let (state, hazards) = (frame.state.clone(), frame.effects.hazards.len());
        let truth = self.scalar(frame, expr);
        let truth = self.settle(frame, truth)?.unwrap_or(frame.state.reach);
        let holds = self.terms().and(frame.state.reach, truth);
        let is_false = self.terms().and_not(frame.state.reach, truth);
        let failures = frame
            .effects
            .hazards
            .drain(hazards..)
            .map(|hazard| hazard.when);
        let broken = self.store.terms.any_of(failures.chain([is_false]));
        frame.state = state;
        Ok((holds, broken))
    }

    /// An invariant never runs, so one that might not end, or might run out of memory, could not be assumed to have been true.
    fn always_ends(&self, function: &Function, expr: ExprId) -> bool {
        let invariant_of = |ty| match ty {
            semaprax_lang::hir::Ty::Adt(adt) => self.program.adt(adt).invariant,
            _ => None,
        };
        let callee = match function.expr(expr).kind {
            ExprKind::Call(callee, _) => Some(callee),
            ExprKind::Construct { .. } | ExprKind::With(..) => invariant_of(function.expr(expr).ty),
            ExprKind::Loop(_)
            | ExprKind::Return(_)
            | ExprKind::Try(_)
            | ExprKind::Break
            | ExprKind::Continue => return false,
            _ => None,
        };
        !allocates(&function.expr(expr).kind)
            && callee
                .map(|callee| self.graph.unit(callee))
                .is_none_or(|unit| unit.straight && !unit.allocates)
            && function
                .children(expr)
                .into_iter()
                .all(|child| self.always_ends(function, child))
    }

    /// Evaluates the condition, notes the way out, and stays on the path that makes another pass.
    fn test(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        index: Term,
        exits: &mut Vec<Exit>,
    ) -> Flow<Term> {
        let condition = match (&cycle.hir.head, cycle.sequence) {
            (LoopHead::While(condition), _) => self.scalar(frame, *condition)?,
            (_, sequence) => self.terms().lt(index, sequence.ok_or(ILL_TYPED)?.len),
        };
        let mut leaving = frame.state.clone();
        leaving.reach = self.terms().and_not(leaving.reach, condition);
        if !self.terms().is_false(leaving.reach) {
            exits.push(leaving.exit(Sym::Unit));
        }
        self.assume(frame, condition).map(|()| condition)
    }

    fn pass(
        &mut self,
        frame: &mut Frame<'a>,
        cycle: &Cycle<'a>,
        index: Term,
        exits: &mut Vec<Exit>,
    ) -> Flow<()> {
        if let (LoopHead::For { item, .. }, Some(sequence)) = (&cycle.hir.head, cycle.sequence) {
            let value = self.item(frame, sequence, index, frame.function.local(*item).ty)?;
            frame.bind(*item, value);
        }
        frame.loops.push(LoopExits::default());
        let tail = self.eval(frame, cycle.hir.body);
        let LoopExits {
            breaks,
            mut continues,
        } = frame.loops.pop().ok_or(Halt::Dead)?;
        exits.extend(breaks);
        if self.settle(frame, tail)?.is_some() {
            continues.push(frame.state.exit(Sym::Unit));
        }
        self.join(frame, continues, cycle.variables).map(drop)
    }

    fn loop_places(&mut self, frame: &Frame<'a>, cycle: &Cycle<'a>, index: Term) -> Vec<Place> {
        let mut scope = cycle.hir.scope.clone();
        scope.sort_by_key(|&id| !frame.function.local(id).mutable);
        let mut places = self.places(frame, &scope);
        if cycle.sequence.is_some() {
            places.push(Place {
                name: "loop_index()".into(),
                entry: index,
                head: index,
                next: index,
            });
        }
        places
    }

    fn record_places(
        &mut self,
        frame: &Frame<'a>,
        cycle: &Cycle<'a>,
        visit: usize,
        index: Term,
        moment: Moment,
    ) {
        let present = self.loop_places(frame, cycle, index);
        for (place, present) in self.notes.visits[visit].places.iter_mut().zip(present) {
            place.next = present.head;
            if moment == Moment::Head {
                place.head = present.head;
            }
        }
    }

    fn trace(&mut self, frame: &Frame<'a>, cycle: &Cycle<'a>, start: &[Place], index: Term) {
        if self.terms().as_bool(frame.state.reach) == Some(true) {
            let visit = self.notes.visits.len();
            let places = start.to_vec();
            self.notes.visits.push(Visit {
                name: cycle.name.clone(),
                function: frame.id,
                site: Some(cycle.site),
                places,
            });
            self.record_places(frame, cycle, visit, index, Moment::Head);
        }
    }
}

fn assigned_in(function: &Function, root: ExprId) -> Vec<LocalId> {
    let mut assigned = Vec::new();
    let mut pending = vec![root];
    while let Some(expr) = pending.pop() {
        pending.extend(function.children(expr));
        if let ExprKind::Block(statements, _) = &function.expr(expr).kind {
            assigned.extend(statements.iter().filter_map(|statement| match *statement {
                Stmt::Assign(local, _) | Stmt::AssignField { local, .. } => Some(local),
                Stmt::Let(..) | Stmt::Expr(_) | Stmt::Assert(_) => None,
            }));
        }
    }
    assigned
}
