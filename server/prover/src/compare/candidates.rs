//! Guesses at the invariants and measures of a product's loops. None is trusted.

use std::collections::BTreeSet;

use semaprax_vcgen::ir::{Expr, Loop, Op, Procedure, Stmt, Type, VarId, statements};
use semaprax_vcgen::product::{JOINT, Product, Side, same};

use crate::hints::{contains, distinct};

/// Of each kind, so that pairs of them stay few.
const MOST_PLACES: usize = 14;
const MOST_STRIDES: usize = 4;
const MOST_CALLS: usize = 64;

/// A variable, or a part of one.
#[derive(Clone)]
struct Place {
    expr: Expr,
    ty: Type,
    owner: Option<Side>,
}

pub struct Guesser<'a> {
    the_loop: &'a Loop,
    /// What the loop assigns, and of that what the source has a name for.
    assigned: Vec<Place>,
    moving: Vec<Place>,
    still: Vec<Place>,
    /// The parameters of the product.
    fixed: Vec<Place>,
}

impl<'a> Guesser<'a> {
    pub fn new(product: &Product<'_>, procedure: &Procedure, the_loop: &'a Loop) -> Self {
        let (mut assigned, mut moving, mut still) = (Vec::new(), Vec::new(), Vec::new());
        let read = variables_read(the_loop);
        for &var in &the_loop.scope {
            let (variable, mut parts) = (procedure.variable(var), Vec::new());
            split(
                Place {
                    expr: Expr::Var(var),
                    ty: variable.ty.clone(),
                    owner: product.owners[var.0 as usize],
                },
                &mut parts,
            );
            if the_loop.assigns.contains(&var) {
                let is_named = variable.name.as_ref().is_some_and(|name| name != "result");
                moving.extend(parts.iter().filter(|_| is_named).cloned());
                assigned.extend(parts);
            } else if read.contains(&var) {
                still.extend(parts);
            }
        }
        [&mut moving, &mut still]
            .into_iter()
            .for_each(|places| places.truncate(2 * MOST_PLACES));
        let param = |var| Place {
            expr: Expr::Var(var),
            ty: procedure.variable(var).ty.clone(),
            owner: None,
        };
        Self {
            the_loop,
            assigned,
            moving,
            still,
            fixed: procedure.parameters().map(param).collect(),
        }
    }

    pub fn invariants(&self) -> Vec<Expr> {
        let mut found = vec![false.into()];
        let is_foreign = |part: &Expr| matches!(part, Expr::Var(var) if self.the_loop.scope.binary_search(var).is_err());
        let own = self
            .the_loop
            .invariants
            .iter()
            .filter_map(|it| it.fact.clone());
        found.extend(own.filter(|fact| !fact.any(&mut |part| is_foreign(part))));
        found.extend(
            self.assigned
                .iter()
                .map(|place| is_kept(place.expr.clone())),
        );
        let (numbers, limits) = (numbers(&self.moving), numbers(&self.still));
        for x in numbers.iter().map(|place| &place.expr) {
            found.extend([x.le(x.at_entry()), x.ge(x.at_entry())]);
            found.extend(
                limits
                    .iter()
                    .flat_map(|limit| [x.le(&limit.expr), x.ge(&limit.expr)]),
            );
        }
        for (low, high, is_strict) in self.comparisons() {
            found.push(low.le(high + i128::from(!is_strict)));
        }
        for (position, x) in self.moving.iter().enumerate() {
            found.extend(
                matches!(x.ty, Type::Bool)
                    .then(|| [x.expr.clone(), !x.expr.clone()])
                    .into_iter()
                    .flatten(),
            );
            self.moving[..position]
                .iter()
                .for_each(|y| relate(x, y, &mut found));
        }
        if self.the_loop.site == JOINT {
            for stride in self.strides() {
                let passes = Expr::Var(self.the_loop.index) * stride;
                found.extend(
                    numbers
                        .iter()
                        .map(|x| is_kept(x.expr.clone() - passes.clone())),
                );
            }
        }
        distinct(found)
    }

    /// That the loop computes a recursive function: it has built its value so far, or has yet to add it.
    /// Each equation comes after the condition that its call returns.
    pub fn equations_about(&self, function: &Procedure) -> Vec<(Expr, Expr)> {
        let mut calls = vec![Vec::new()];
        for (position, param) in function.variables[..function.params].iter().enumerate() {
            let moving = self
                .moving
                .iter()
                .filter(|place| is_like(&place.ty, &param.ty));
            let mut options: Vec<_> = moving.map(|place| place.expr.clone()).collect();
            if function.params <= 3 && matches!(param.ty, Type::Int(_)) {
                options.extend(options.clone().into_iter().map(|option| option - 1));
            }
            let own = self
                .fixed
                .get(position)
                .into_iter()
                .chain(&self.fixed)
                .find(|place| is_like(&place.ty, &param.ty));
            options.extend(own.map(|place| place.expr.clone()));
            calls = calls
                .iter()
                .flat_map(|args: &Vec<Expr>| {
                    options
                        .iter()
                        .map(move |it| [&args[..], std::slice::from_ref(it)].concat())
                })
                .collect();
            calls.truncate(MOST_CALLS);
        }
        let (result, mut found) = (&function.variable(function.result).ty, Vec::new());
        let moves = |args: &Vec<Expr>| {
            self.moving
                .iter()
                .any(|place| args.iter().any(|arg| contains(arg, &place.expr)))
        };
        for args in calls.into_iter().filter(moves) {
            let value = Op::Call(function.symbol.clone()).of(args.clone());
            let mut equations = vec![is_kept(value.clone())];
            for total in self
                .moving
                .iter()
                .filter(|place| is_like(&place.ty, result))
            {
                equations.push(total.expr.equals(&value));
                match result {
                    Type::Int(_) => equations.extend(
                        [total.expr.clone() + &value, total.expr.clone() * &value].map(is_kept),
                    ),
                    Type::Bool => equations.extend(
                        [total.expr.clone() & &value, total.expr.clone() | &value].map(is_kept),
                    ),
                    _ => {}
                }
            }
            let returns = Op::Returns(function.symbol.clone()).of(args);
            found.extend(
                equations
                    .into_iter()
                    .map(|equation| (returns.clone(), equation)),
            );
        }
        found
    }

    /// Each may fall at every pass.
    pub fn measures(&self) -> Vec<Expr> {
        let gaps = self
            .comparisons()
            .into_iter()
            .map(|(low, high, _)| high - low);
        distinct(gaps.chain(numbers(&self.moving).into_iter().map(|place| place.expr)))
    }

    /// The `low < high` and `low <= high` that decide its path, and that an invariant could state.
    fn comparisons(&self) -> Vec<(Expr, Expr, bool)> {
        let mut found = Vec::new();
        for expr in expressions(self.the_loop) {
            expr.any(&mut |part| {
                let names = |test: &dyn Fn(&VarId) -> bool| {
                    part.any(&mut |it| matches!(it, Expr::Var(var) if test(var)))
                };
                let is_stated = !names(&|var| !self.the_loop.scope.contains(var))
                    && names(&|var| self.the_loop.assigns.contains(var));
                let reads_item =
                    part.any(&mut |it| matches!(it, Expr::Index(_) | Expr::Op(Op::Item, _)));
                if let Some((op @ (Op::Lt | Op::Le), [low, high])) =
                    part.as_op().filter(|_| is_stated && !reads_item)
                {
                    found.push((low.clone(), high.clone(), *op == Op::Lt));
                }
                false
            });
        }
        found.truncate(MOST_PLACES);
        found
    }

    /// What a counter may change by in one pass.
    fn strides(&self) -> Vec<i128> {
        let mut strides = BTreeSet::from([1, -1]);
        for stmt in statements(&self.the_loop.body) {
            if let Stmt::Let(_, value) | Stmt::Assign(_, value) = stmt {
                match value.as_op() {
                    Some((Op::Add, [_, Expr::Int(step)] | [Expr::Int(step), _])) => {
                        strides.extend([*step])
                    }
                    Some((Op::Sub, [_, Expr::Int(step)])) => strides.extend([-step]),
                    _ => {}
                }
            }
        }
        strides.into_iter().take(MOST_STRIDES).collect()
    }
}

fn relate(x: &Place, y: &Place, found: &mut Vec<Expr>) {
    let (a, b, is_across) = (x.expr.clone(), y.expr.clone(), x.owner != y.owner);
    match (&x.ty, &y.ty) {
        (Type::Int(_) | Type::Count(_), Type::Int(_) | Type::Count(_)) => {
            found.extend([is_kept(a.clone() - &b), is_kept(a.clone() + &b)]);
            found.extend(if is_across {
                vec![a.equals(b)]
            } else {
                vec![a.le(&b), b.le(a)]
            });
        }
        (Type::Bool, Type::Bool) => found.extend([a.equals(&b), !a.equals(b)]),
        (Type::Sequence(_), _) if is_across && is_like(&x.ty, &y.ty) => {
            found.extend([a.equals(&b), same(&x.ty, &a, &b, 0)])
        }
        _ if is_across && is_like(&x.ty, &y.ty) => found.push(a.equals(b)),
        _ => {}
    }
}

pub fn is_kept(expr: Expr) -> Expr {
    expr.equals(expr.at_entry())
}

fn is_like(a: &Type, b: &Type) -> bool {
    match (a, b) {
        (Type::Int(a), Type::Int(b)) => a == b,
        (Type::Int(_) | Type::Count(_), Type::Int(_) | Type::Count(_)) => true,
        (Type::Sequence(a), Type::Sequence(b)) => is_like(&a.item, &b.item),
        (Type::Aggregate(a), Type::Aggregate(b)) => {
            a.fields.len() == b.fields.len()
                && a.fields
                    .iter()
                    .zip(&b.fields)
                    .all(|(a, b)| is_like(&a.ty, &b.ty))
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}

fn split(place: Place, parts: &mut Vec<Place>) {
    let part = |expr, ty| Place {
        expr,
        ty,
        owner: place.owner,
    };
    match &place.ty {
        Type::Aggregate(aggregate) => {
            let fields = aggregate.fields.iter().enumerate().take(MOST_PLACES);
            fields.for_each(|(index, field)| {
                split(part(place.expr.field(index), field.ty.clone()), parts)
            });
        }
        Type::Sequence(sequence) => {
            parts.push(part(place.expr.length(), Type::UNBOUNDED));
            parts.extend(
                sequence
                    .has_capacity
                    .then(|| part(place.expr.capacity(), Type::UNBOUNDED)),
            );
            parts.push(place);
        }
        _ => parts.push(place),
    }
}

fn numbers(places: &[Place]) -> Vec<Place> {
    let numbers = places
        .iter()
        .filter(|place| matches!(place.ty, Type::Int(_) | Type::Count(_)));
    numbers.take(MOST_PLACES).cloned().collect()
}

/// All that a pass evaluates, with the loop's own condition first. Overflow checks are left out.
fn expressions(the_loop: &Loop) -> Vec<&Expr> {
    let mut found = vec![&the_loop.condition];
    for stmt in [&the_loop.test, &the_loop.body]
        .into_iter()
        .flat_map(|block| statements(block))
    {
        match stmt {
            Stmt::Let(_, expr)
            | Stmt::Assign(_, expr)
            | Stmt::If {
                condition: expr, ..
            } => found.push(expr),
            Stmt::Loop(inner) => found.push(&inner.condition),
            _ => {}
        }
    }
    found
}

fn variables_read(the_loop: &Loop) -> BTreeSet<VarId> {
    let mut read = BTreeSet::new();
    for expr in expressions(the_loop) {
        expr.any(&mut |part| {
            if let Expr::Var(var) = part {
                read.insert(*var);
            }
            false
        });
    }
    read
}
