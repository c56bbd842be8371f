//! Conjunctions of comparisons, which cannot themselves fail.

use semaprax_lang::hir::BinaryOp;
use semaprax_lang::value::Value;

use crate::hint::Hint;
use crate::inputs::{Input, Slot, SlotKind};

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

    /// The inputs on which evaluating it would fail.
    pub fn overflow(&self, slots: &[Slot]) -> Option<Hint> {
        let (right, ty) = (self.right(slots), slots[self.0].ty);
        let outside = right
            .clone()
            .binary(BinaryOp::Lt, Hint::Int(ty.min()))
            .binary(
                BinaryOp::Or,
                right.binary(BinaryOp::Gt, Hint::Int(ty.max())),
            );
        matches!(self.2, Side::Difference(..)).then_some(outside)
    }

    fn right(&self, slots: &[Slot]) -> Hint {
        let place = |index: usize| Hint::Place(slots[index].place.clone());
        match self.2 {
            Side::Slot(other) => place(other),
            Side::Number(number) => Hint::Int(number),
            Side::Difference(a, b) => place(a).binary(BinaryOp::Sub, place(b)),
        }
    }

    pub fn admits(&self, slots: &[Slot], input: &[Value]) -> bool {
        let right = match self.2 {
            Side::Slot(other) => slots[other].get(input),
            Side::Number(number) => Some(number),
            Side::Difference(a, b) => slots[a]
                .get(input)
                .zip(slots[b].get(input))
                .map(|(a, b)| a - b),
        };
        let compared = slots[self.0]
            .get(input)
            .zip(right)
            .map(|(a, b)| Hint::Int(a).binary(self.1, Hint::Int(b)));
        compared.and_then(|compared| compared.evaluate(&|_| None)) == Some(1)
    }
}

impl Condition {
    pub fn admits(&self, slots: &[Slot], input: &[Value]) -> bool {
        self.0.iter().all(|atom| atom.admits(slots, input))
    }

    /// `None` if it is empty.
    pub fn hint(&self, slots: &[Slot]) -> Option<Hint> {
        let atoms = self
            .0
            .iter()
            .map(|atom| Hint::Place(slots[atom.0].place.clone()).binary(atom.1, atom.right(slots)));
        atoms.reduce(|a, b| a.binary(BinaryOp::And, b))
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
