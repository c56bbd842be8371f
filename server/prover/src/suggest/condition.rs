//! Conjunctions of comparisons, which cannot themselves fail.

use semaprax_lang::hir::BinaryOp;
use semaprax_lang::value::Value;

use semaprax_vcgen::ir::Expr;

use super::Input;
use crate::inputs::{Slot, SlotKind};

/// A lower bound on a length is tried up to here.
const LONGEST_MINIMUM: i128 = 64;

pub struct Condition(pub Vec<Atom>);

/// The left side is a slot, by its index.
#[derive(Clone, Copy)]
pub struct Atom(pub usize, pub BinaryOp, pub Side);

#[derive(Clone, Copy)]
pub enum Side {
    Slot(usize),
    Number(i128),
    /// It may overflow, so it is used only once that is ruled out.
    Difference(usize, usize),
}

impl Atom {
    /// What a bound on one number cannot say.
    pub fn relations(slots: &[Slot], failing: &[Input]) -> Vec<Self> {
        let mut atoms = Vec::new();
        for (index, slot) in slots.iter().enumerate() {
            let mut seen: Vec<_> = failing
                .iter()
                .filter_map(|input| slot.get(input))
                .filter(|number| number.abs() <= LONGEST_MINIMUM)
                .collect();
            seen.sort_unstable();
            seen.dedup();
            match slot.kind {
                SlotKind::Number if slot.ty.min() < 0 => {
                    atoms.push(Self(index, BinaryOp::Ne, Side::Number(0)))
                }
                SlotKind::Number => {}
                _ => atoms.extend(
                    seen.into_iter()
                        .map(|len| Self(index, BinaryOp::Gt, Side::Number(len))),
                ),
            }
            for other in
                (0..slots.len()).filter(|&other| other != index && slots[other].ty == slot.ty)
            {
                atoms.extend(
                    [BinaryOp::Le, BinaryOp::Lt].map(|op| Self(index, op, Side::Slot(other))),
                );
                atoms.extend((index < other).then_some(Self(
                    index,
                    BinaryOp::Ne,
                    Side::Slot(other),
                )));
            }
        }
        atoms
    }

    /// `x <= y - z`: the room that is left.
    pub fn differences(slots: &[Slot]) -> Vec<Self> {
        let alike = |to: usize| {
            (0..slots.len()).filter(move |&other| other != to && slots[other].ty == slots[to].ty)
        };
        let triples = (0..slots.len()).flat_map(|x| {
            alike(x).flat_map(move |y| alike(x).filter(move |&z| z != y).map(move |z| (x, y, z)))
        });
        triples
            .map(|(x, y, z)| Self(x, BinaryOp::Le, Side::Difference(y, z)))
            .collect()
    }

    /// That evaluating it does not fail, where it could.
    pub fn is_defined(&self, slots: &[Slot]) -> Option<Expr> {
        let ty = slots[self.0].ty;
        matches!(self.2, Side::Difference(..)).then(|| self.right(slots).within(ty.min(), ty.max()))
    }

    pub fn overflows(&self, slots: &[Slot], input: &[Value]) -> bool {
        self.value(slots, input)
            .is_some_and(|right| !slots[self.0].ty.contains(right))
    }

    fn right(&self, slots: &[Slot]) -> Expr {
        match self.2 {
            Side::Slot(other) => slots[other].place.clone(),
            Side::Number(number) => number.into(),
            Side::Difference(a, b) => slots[a].place.clone() - &slots[b].place,
        }
    }

    fn value(&self, slots: &[Slot], input: &[Value]) -> Option<i128> {
        match self.2 {
            Side::Slot(other) => slots[other].get(input),
            Side::Number(number) => Some(number),
            Side::Difference(a, b) => Some(slots[a].get(input)? - slots[b].get(input)?),
        }
    }

    fn expr(&self, slots: &[Slot]) -> Expr {
        let (left, right) = (&slots[self.0].place, self.right(slots));
        match self.1 {
            BinaryOp::Lt => left.lt(right),
            BinaryOp::Le => left.le(right),
            BinaryOp::Gt => right.lt(left),
            BinaryOp::Ge => left.ge(right),
            _ => !left.equals(right),
        }
    }

    pub fn admits(&self, slots: &[Slot], input: &[Value]) -> bool {
        slots[self.0]
            .get(input)
            .zip(self.value(slots, input))
            .is_some_and(|(left, right)| match self.1 {
                BinaryOp::Lt => left < right,
                BinaryOp::Le => left <= right,
                BinaryOp::Gt => left > right,
                BinaryOp::Ge => left >= right,
                _ => left != right,
            })
    }
}

impl Condition {
    pub fn admits(&self, slots: &[Slot], input: &[Value]) -> bool {
        self.0.iter().all(|atom| atom.admits(slots, input))
    }

    pub fn conjuncts(&self, slots: &[Slot]) -> Vec<Expr> {
        self.0.iter().map(|atom| atom.expr(slots)).collect()
    }

    pub fn source(&self, slots: &[Slot]) -> String {
        let atoms = self.0.iter().map(|&Atom(left, op, right)| {
            let right = match right {
                Side::Slot(other) => slots[other].source.clone(),
                Side::Difference(a, b) => format!("{} - {}", slots[a].source, slots[b].source),
                Side::Number(number) => format!("{number}{}", slots[left].ty.suffix()),
            };
            format!("{} {} {right}", slots[left].source, op.symbol())
        });
        atoms.collect::<Vec<_>>().join(" && ")
    }
}
