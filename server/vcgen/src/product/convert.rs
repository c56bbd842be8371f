//! Expressions that relate the values of two versions of a type.

use semaprax_lang::hir::Native;

use super::shape::{CaseShape, Shape};
use crate::ir::{Aggregate, Expr, Op, Type};

/// As [`Shape::project`]. `depth` counts the sequences around the value.
pub fn project(
    shape: &Shape,
    [old, new]: [&Type; 2],
    value: &Expr,
    filler: &Expr,
    depth: u8,
) -> Expr {
    match (shape, old, new) {
        (Shape::Vec(item), Type::Sequence(old), Type::Sequence(new)) => {
            let at = Expr::Index(depth);
            let item = project(
                item,
                [&old.item, &new.item],
                &value.item(&at),
                &filler.item(&at),
                depth + 1,
            );
            Op::Sequence(depth).of([value.length(), value.capacity(), item])
        }
        (Shape::Adt { cases, .. }, Type::Aggregate(old), Type::Aggregate(new)) => {
            kept(cases).fold(filler.clone(), |otherwise, (case, shape)| {
                let targets = old.fields_of(shape.base_case as usize).zip(&shape.fields);
                let fields = targets.map(|(target, field)| match field {
                    Some((source, shape)) => {
                        let source = new.fields_of(case).start + source;
                        let types = [&old.fields[target].ty, &new.fields[source].ty];
                        project(
                            shape,
                            types,
                            &value.field(source),
                            &filler.field(target),
                            depth,
                        )
                    }
                    None => filler.field(target),
                });
                let hidden = new.fields_of(case).skip(shape.fields.len());
                let hidden = hidden.filter(|_| new.native.is_some());
                let fields = fields.chain(hidden.map(|it| value.field(it)));
                let converted = old.construct(shape.base_case as usize, fields);
                if new.cases.is_empty() {
                    converted
                } else {
                    is_case(new, value, case).select(converted, otherwise)
                }
            })
        }
        _ => value.clone(),
    }
}

/// Whether the candidate's value holds no case that the base lacks.
pub fn is_known(shape: &Shape, new: &Type, value: &Expr, depth: u8) -> Expr {
    match (shape, new) {
        (Shape::Vec(item), Type::Sequence(new)) => every(
            value,
            depth,
            is_known(item, &new.item, &value.item(Expr::Index(depth)), depth + 1),
        ),
        (Shape::Adt { cases, .. }, Type::Aggregate(new)) => {
            kept(cases).fold(false.into(), |any: Expr, (case, shape)| {
                let all = shape.fields.iter().flatten().fold(
                    is_case(new, value, case),
                    |all, (source, shape)| {
                        let source = new.fields_of(case).start + source;
                        all & is_known(shape, &new.fields[source].ty, &value.field(source), depth)
                    },
                );
                any | all
            })
        }
        _ => true.into(),
    }
}

/// Unlike `Op::Eq`, it passes over the fields of other cases and the items past a sequence's end.
pub fn same(ty: &Type, a: &Expr, b: &Expr, depth: u8) -> Expr {
    match ty {
        Type::Aggregate(aggregate) => {
            let tags = if aggregate.cases.is_empty() {
                true.into()
            } else {
                a.field(0).equals(b.field(0))
            };
            (0..aggregate.cases.len().max(1)).fold(tags, |all, case| {
                // A map's table says again what its entries do.
                let is_keyed = matches!(aggregate.native, Some(Native::Map | Native::Set));
                let fields = aggregate
                    .fields_of(case)
                    .filter(|&it| it == 0 || !is_keyed)
                    .map(|it| same(&aggregate.fields[it].ty, &a.field(it), &b.field(it), depth));
                all & is_case(aggregate, a, case)
                    .implies(fields.fold(true.into(), |all: Expr, it| all & it))
            })
        }
        Type::Sequence(sequence) => {
            let at = Expr::Index(depth);
            let room = if sequence.has_capacity {
                a.capacity().equals(b.capacity())
            } else {
                true.into()
            };
            a.length().equals(b.length())
                & room
                & every(
                    a,
                    depth,
                    same(&sequence.item, &a.item(&at), &b.item(&at), depth + 1),
                )
        }
        _ => a.equals(b),
    }
}

fn every(sequence: &Expr, depth: u8, holds: Expr) -> Expr {
    if holds == true.into() {
        holds
    } else {
        Op::Forall(depth).of([0.into(), sequence.length(), holds])
    }
}

fn kept(cases: &[Option<CaseShape>]) -> impl Iterator<Item = (usize, &CaseShape)> {
    cases
        .iter()
        .enumerate()
        .filter_map(|(case, shape)| Some((case, shape.as_ref()?)))
}

fn is_case(aggregate: &Aggregate, value: &Expr, case: usize) -> Expr {
    if aggregate.cases.is_empty() {
        true.into()
    } else {
        value.field(0).equals(case as i128)
    }
}
