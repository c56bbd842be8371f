//! New inputs from old ones.

use std::sync::Arc;

use semaprax_lang::hir::Ty;
use semaprax_lang::value::Value;
use semaprax_vcgen::Input;

use super::sample::Mood;
use super::{Sampler, Slot, SlotKind};

/// A mutant's sequences are no longer than this.
const LONGEST_MUTANT: i128 = 300;

impl Sampler<'_> {
    /// A few small changes to an input of the corpus, most often a late one.
    pub fn mutant(&mut self, corpus: &[Input]) -> Option<Input> {
        if corpus.is_empty() {
            return self.draw();
        }
        let chosen = self.below(corpus.len()).max(self.below(corpus.len()));
        let mut input = corpus[chosen].clone();
        self.parts = 0;
        for _ in 0..=self.below(3) {
            if self.reads.any() && (input.args.is_empty() || self.below(2) == 0) {
                self.change_host(input.host.get_or_insert_default());
                continue;
            }
            match self.below(if self.slots.is_empty() { 1 } else { 3 }) {
                0 => {
                    let at = self.below(input.args.len().max(1));
                    self.change(
                        self.function.params().get(at)?.ty,
                        &mut input.args[at],
                        &[at],
                    )?;
                }
                _ => self.change_slot(&mut input.args),
            }
        }
        Some(input)
    }

    fn change_slot(&mut self, args: &mut [Value]) {
        let [slot, other] = [(); 2]
            .map(|()| self.below(self.slots.len()))
            .map(|at| self.slots[at].clone());
        let (old, others) = (slot.get(args).unwrap_or(0), other.get(args).unwrap_or(0));
        let new = match self.below(10) {
            0 | 1 => old + self.below(5) as i128 - 2,
            2 => others + [0, 0, 1, -1][self.below(4)],
            3 => self.constant(),
            4 => [old.saturating_mul(2), old / 2, -old, old + self.constant()][self.below(4)],
            5 => self.below(400) as i128,
            6 => self.number(slot.range, Mood::Mixed),
            _ => self.below(12) as i128,
        };
        // Numbers that were equal often have to be.
        let is_shared = self.below(3) == 0;
        for it in &self.slots {
            if it.leaf == slot.leaf || is_shared && it.get(args) == Some(old) {
                it.set(
                    args,
                    if it.kind == SlotKind::Number {
                        new
                    } else {
                        new.min(LONGEST_MUTANT)
                    },
                );
            }
        }
    }

    /// Changes one part of a value.
    pub(super) fn change(&mut self, ty: Ty, value: &mut Value, path: &[usize]) -> Option<()> {
        let mood = if self.below(3) == 0 {
            Mood::Mixed
        } else {
            Mood::Small
        };
        match (ty, &mut *value, self.below(8)) {
            (Ty::Vec(item), Value::Vec { items, .. }, way @ 1..) if !items.is_empty() => {
                let (items, item) = (Arc::make_mut(items), self.program.ty(item));
                let (at, other) = (self.below(items.len()), self.below(items.len()));
                match way {
                    1 => items.reverse(),
                    2 => items.swap(at, other),
                    3 => items[at] = items[other].clone(),
                    4 => items
                        .iter_mut()
                        .try_for_each(|it| self.value(item, &[], mood).map(|new| *it = new))?,
                    _ => self.change(item, &mut items[at], &[])?,
                }
            }
            (_, Value::Bytes(bytes), way @ 1..) if !bytes.is_empty() => {
                let (bytes, byte) = (Arc::make_mut(bytes), self.number((0, 255), mood) as u8);
                let at = self.below(bytes.len());
                match way {
                    1 => bytes.fill(byte),
                    2 => bytes[at..].fill(byte),
                    3 => bytes
                        .iter_mut()
                        .for_each(|it| *it = self.number((0, 255), mood) as u8),
                    4 if ty != Ty::Array(bytes.len() as u32) => bytes.insert(at, byte),
                    _ => bytes[at] = byte,
                }
            }
            (Ty::Adt(adt), Value::Adt { case, fields }, 2..) if !fields.is_empty() => {
                let at = self.below(fields.len());
                let field = self.program.adt(adt).cases[*case as usize].fields[at].ty;
                self.change(
                    field,
                    &mut Arc::make_mut(fields)[at],
                    &[path, &[at]].concat(),
                )?;
            }
            _ => *value = self.value(ty, path, mood)?,
        }
        Some(())
    }

    /// `a + m * (b - c)` in every slot, with new items. It meets every linear equation that the three do.
    pub fn blend(&mut self, inputs: &[Input]) -> Option<Input> {
        let [a, b, c] = [(); 3].map(|()| &inputs[self.below(inputs.len())]);
        let (mut input, factor) = (a.clone(), 1 + self.below(3) as i128);
        self.parts = 0;
        for slot in self.slots.clone() {
            let number = slot.get(&a.args)? + factor * (slot.get(&b.args)? - slot.get(&c.args)?);
            let is_length = slot.kind != SlotKind::Number;
            slot.set(
                &mut input.args,
                if is_length {
                    number.min(LONGEST_MUTANT)
                } else {
                    number
                },
            );
            if is_length && self.below(4) > 0 {
                self.refill(&slot, &mut input.args, |this, _| this.below(19) as i128 - 6);
            }
        }
        Some(input)
    }

    /// The input with one long sequence of few values, or one large number: the faults of these come late.
    pub fn stretched(&mut self, base: &Input, longest: i128) -> Vec<Input> {
        let numbers = self.vocabulary.numbers.iter().copied();
        let mut items: Vec<_> = numbers.clone().filter(|&it| it > 1).take(3).collect();
        items.splice(0..0, [i128::MAX, 1]);
        let counts = numbers
            .filter(|count| (16..longest).contains(count))
            .take(3)
            .map(|count| count + 2);
        let (counts, mut inputs): (Vec<_>, _) = (counts.chain([longest]).collect(), Vec::new());
        for slot in self
            .slots
            .clone()
            .iter()
            .filter(|slot| slot.kind != SlotKind::Capacity)
            .take(6)
        {
            for &count in &counts {
                let mut input = base.clone();
                slot.set(&mut input.args, count);
                if slot.kind == SlotKind::Length {
                    let fillings = items
                        .iter()
                        .map(|&item| (item, 0))
                        .chain([(count, -1), (0, 1)]);
                    inputs.extend(fillings.map(|(first, step)| {
                        let mut input = input.clone();
                        self.refill(slot, &mut input.args, |_, at| first + step * at as i128);
                        input
                    }));
                }
                inputs.push(input);
            }
        }
        inputs.dedup();
        inputs
    }

    /// Sets the items of a sequence of numbers, each to the nearest that its type has.
    fn refill(
        &mut self,
        slot: &Slot,
        args: &mut [Value],
        mut item: impl FnMut(&mut Self, usize) -> i128,
    ) {
        let param = self.function.params()[slot.path[0]].ty;
        let ty = slot.path[1..].iter().fold(param, |ty, &field| match ty {
            Ty::Adt(adt) => self.program.adt(adt).cases[0].fields[field].ty,
            _ => ty,
        });
        match (slot.value(args), ty) {
            (Some(Value::Bytes(bytes)), _) => {
                *bytes = Arc::new(
                    (0..bytes.len())
                        .map(|at| item(self, at).clamp(0, 255) as u8)
                        .collect(),
                );
            }
            (Some(Value::Vec { items, .. }), Ty::Vec(id)) => {
                if let Some(semaprax_lang::hir::Scalar::Int(int)) = id.scalar() {
                    *items = Arc::new(
                        (0..items.len())
                            .map(|at| Value::Int(item(self, at).clamp(int.min(), int.max())))
                            .collect(),
                    );
                }
            }
            _ => {}
        }
    }
}
