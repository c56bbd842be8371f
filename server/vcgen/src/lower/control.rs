//! Branches, loops and jumps.

use semaprax_lang::hir::{self, Arm, ExprId, LoopHead, Pattern, Ty};
use semaprax_smt::Range;

use super::expr::literal;
use super::{Lowering, RETURN, var};
use crate::ir::{Block, Expr, Label, Loop, Stmt, Type, VarId, assigned_in};

/// A loop whose body is being lowered.
#[derive(Clone, Copy)]
pub struct Enclosing {
    pub ordinal: u32,
    pub index: VarId,
    whole: Label,
    pass: Label,
}

/// What one side of a choice does, and its value.
type Side = (Block, Expr);

impl Lowering<'_> {
    /// The value of a side is dropped if the choice has none.
    pub(super) fn side(&mut self, choice: ExprId, side: Option<ExprId>) -> Side {
        let (code, value) = self.nested(|this| side.map(|side| this.expr(side)));
        (
            code,
            value
                .filter(|_| self.function.expr(choice).ty != Ty::Unit)
                .unwrap_or_else(Expr::unit),
        )
    }

    pub fn choose(
        &mut self,
        ty: Type,
        condition: Expr,
        (mut then, a): Side,
        (mut otherwise, b): Side,
    ) -> Expr {
        if then.is_empty() && otherwise.is_empty() {
            return condition.select(a, b);
        }
        let mut value = Expr::unit();
        if a != value || b != value {
            let chosen = self.variable(ty);
            self.emit(Stmt::Declare(chosen));
            then.push(Stmt::Assign(chosen, a));
            otherwise.push(Stmt::Assign(chosen, b));
            value = Expr::Var(chosen);
        }
        self.emit(Stmt::branch(condition, then, otherwise));
        value
    }

    pub(super) fn matching(&mut self, id: ExprId, scrutinee: ExprId, arms: &[Arm]) -> Expr {
        let (ty, value) = (self.type_of(scrutinee), self.expr(scrutinee));
        let value = self.bind(ty.clone(), value);
        self.arms(id, &ty, &value, arms)
    }

    fn arms(&mut self, id: ExprId, ty: &Type, value: &Expr, arms: &[Arm]) -> Expr {
        let Some((arm, later)) = arms.split_first() else {
            return self.refuse();
        };
        let mut fits = self.fits(&arm.pattern, ty, value);
        if let Some(guard) = arm.guard {
            let guard = self.nested(|this| this.expr(guard));
            fits = self.choose(Type::Bool, fits, guard, (Vec::new(), false.into()));
        }
        let (code, result) = self.side(id, Some(arm.body));
        // The checker has shown the match to be exhaustive.
        if later.is_empty() {
            self.code.extend(code);
            return result;
        }
        let rest = self.nested(|this| this.arms(id, ty, value, later));
        self.choose(self.type_of(id), fits, (code, result), rest)
    }

    /// Whether the value fits the pattern, whose names are bound on the way.
    fn fits(&mut self, pattern: &Pattern, ty: &Type, value: &Expr) -> Expr {
        match (pattern, ty) {
            (Pattern::Wildcard, _) => true.into(),
            (&Pattern::Bind(local), _) => {
                self.emit(Stmt::Let(var(local), value.clone()));
                true.into()
            }
            (Pattern::Literal(wanted), Type::Bool | Type::Int(_) | Type::Char) => {
                value.equals(literal(wanted))
            }
            (Pattern::Case(case, patterns), Type::Aggregate(aggregate)) => {
                let is_case = match aggregate.cases.is_empty() {
                    true => true.into(),
                    false => value.field(0).equals(i128::from(*case)),
                };
                let fields = patterns.iter().zip(aggregate.fields_of(*case as usize));
                fields.fold(is_case, |all, (pattern, field)| {
                    all & self.fits(pattern, &aggregate.fields[field].ty, &value.field(field))
                })
            }
            (Pattern::Or(patterns), _) => patterns
                .iter()
                .fold(false.into(), |any: Expr, it| any | self.fits(it, ty, value)),
            (Pattern::Literal(_) | Pattern::Case(..), _) => self.refuse(),
        }
    }

    /// `e?`
    pub(super) fn propagate(&mut self, operand: ExprId) -> Expr {
        let (ty, value) = (self.type_of(operand), self.expr(operand));
        let (Type::Aggregate(own), Type::Aggregate(returned)) =
            (&ty, self.ir.ty(self.function.return_ty))
        else {
            return self.refuse();
        };
        let value = self.bind(ty.clone(), value);
        let is_option = own.fields_of(0).is_empty();
        let (success, failure) = if is_option { (1, 0) } else { (0, 1) };
        let early = returned.construct(
            failure,
            own.fields_of(failure).map(|field| value.field(field)),
        );
        let leave = vec![
            Stmt::Assign(var(self.function.result), early),
            Stmt::Exit(RETURN),
        ];
        self.emit(Stmt::branch(
            value.field(0).equals(failure as i128),
            leave,
            Vec::new(),
        ));
        value.field(own.fields_of(success).start)
    }

    pub(super) fn leave_pass(&mut self, is_break: bool) -> Expr {
        let Some(innermost) = self.loops.last() else {
            return self.refuse();
        };
        self.emit(Stmt::Exit(if is_break {
            innermost.whole
        } else {
            innermost.pass
        }));
        Expr::unit()
    }

    pub(super) fn repeat(&mut self, id: ExprId, source: &hir::Loop) -> Expr {
        let visited = match source.head {
            LoopHead::While(_) => None,
            LoopHead::For { sequence, .. } => match self.type_of(sequence) {
                Type::Sequence(ty) => Some((ty, self.expr(sequence))),
                _ => return self.refuse(),
            },
        };
        let most_passes = visited.as_ref().and_then(|(ty, _)| ty.len.high());
        let index = self.variable(Type::Count(Range::new(0, most_passes.unwrap_or(i128::MAX))));
        self.variables[index.0 as usize].name = Some(format!("loop_index({})", source.ordinal));
        self.labels += 2;
        let own = Enclosing {
            ordinal: source.ordinal,
            index,
            whole: self.labels - 1,
            pass: self.labels,
        };
        let (site, position) = (self.site(id), Expr::Var(index));
        self.loops.push(own);
        let mut scope: Vec<_> = source.scope.iter().map(|&local| var(local)).collect();
        scope.extend(self.loops.iter().map(|it| it.index).chain(self.world));
        scope.sort_unstable();
        let (invariants, decreases) = (
            self.written(&source.invariants),
            self.measure(&source.decreases),
        );
        let (mut test, mut condition) = match source.head {
            LoopHead::While(condition) => self.nested(|this| this.expr(condition)),
            LoopHead::For { .. } => (Vec::new(), true.into()),
        };
        let (pass, _) = self.nested(|this| this.expr(source.body));
        self.loops.pop();
        let mut body = vec![
            Stmt::block(own.pass, pass),
            Stmt::Assign(index, position.clone() + 1),
        ];
        let assigns = assigned_in([&test, &body]);
        if let (
            Some((ty, mut sequence)),
            LoopHead::For {
                item, index: named, ..
            },
        ) = (visited, &source.head)
        {
            if sequence.any(&mut |part| matches!(part, Expr::Var(var) if assigns.contains(var))) {
                sequence = self.bind(Type::Sequence(ty.clone()), sequence);
            }
            test.push(Stmt::Assume(position.le(sequence.length())));
            condition = position.lt(sequence.length());
            let mut start = vec![Stmt::Let(var(*item), sequence.item(&position))];
            start.extend(ty.item.is_constrained().then_some(Stmt::Valid(var(*item))));
            start.extend(named.map(|named| Stmt::Let(var(named), position.clone())));
            body.splice(0..0, start);
        }
        self.emit(Stmt::Let(index, 0.into()));
        self.emit(Stmt::Loop(Box::new(Loop {
            label: own.whole,
            site,
            ordinal: source.ordinal,
            index,
            is_bounded: matches!(source.head, LoopHead::For { .. }),
            test,
            condition,
            body,
            assigns,
            scope,
            invariants,
            decreases,
        })));
        Expr::unit()
    }
}
