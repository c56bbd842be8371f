//! Inputs that are worth trying: boundaries, small values, and the code's own constants.

use std::sync::Arc;

use semaprax_lang::hir::{AdtKind, FuncId, Function, IntTy, Program, Scalar, Ty};
use semaprax_lang::value::Value;
use semaprax_smt::Width;
use semaprax_vcgen::Input;
use semaprax_vcgen::ir::Ir;

use super::world::Reads;
use super::{Slot, Vocabulary, tidy};

/// How many values one input may hold, since nested records can double at each level.
const MOST_PARTS: u32 = 20_000;
const LONGEST_SAMPLE: i128 = 300;

/// An endless, fixed sequence of inputs of the right shape. Not all are admitted.
pub struct Sampler<'a> {
    pub(super) program: &'a Program,
    pub(super) function: &'a Function,
    pub slots: Vec<Slot>,
    pub vocabulary: Vocabulary,
    pub(super) reads: Reads,
    drawn: u32,
    pub(super) parts: u32,
    /// A length that the sequences of one input share, and that its numbers are often equal to.
    common: Option<usize>,
    state: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mood {
    Near(i128),
    Small,
    Mixed,
}

impl<'a> Sampler<'a> {
    pub fn new(ir: &Ir<'a>, id: FuncId) -> Self {
        let program = ir.program;
        Self {
            program,
            function: program.function(id),
            slots: Slot::all(ir, id),
            vocabulary: Vocabulary::of(program, id),
            reads: Reads::of(ir, id),
            common: None,
            drawn: 0,
            parts: 0,
            state: 0,
        }
    }

    pub fn drawn(&self) -> u32 {
        self.drawn
    }

    /// Whether there is more than one input to try.
    pub fn has_choices(&self) -> bool {
        self.function.param_count > 0 || self.reads.any()
    }

    /// `None` if a parameter is of a type whose values are not known here.
    pub fn draw(&mut self) -> Option<Input> {
        let types: Vec<_> = self
            .function
            .params()
            .iter()
            .map(|param| param.ty)
            .collect();
        let mood = self.mood();
        Some(Input {
            args: self.draw_with(&types)?,
            host: Some(self.host(mood)),
        })
    }

    /// `types` are those of the parameters, and of any further values that are wanted.
    pub fn draw_with(&mut self, types: &[Ty]) -> Option<Vec<Value>> {
        let mood = self.mood();
        self.common = self.drawn.is_multiple_of(4).then(|| 1 + self.below(8));
        (self.drawn, self.parts) = (self.drawn + 1, 0);
        types
            .iter()
            .enumerate()
            .map(|(index, &ty)| {
                let mut value = self.value(ty, &[index], mood)?;
                tidy(self.program, ty, &mut value);
                Some(value)
            })
            .collect()
    }

    fn mood(&self) -> Mood {
        match self.drawn {
            0 => Mood::Near(0),
            1 => Mood::Near(1),
            2 => Mood::Near(i128::MAX),
            3 => Mood::Near(i128::MIN),
            drawn if drawn % 2 == 0 => Mood::Small,
            _ => Mood::Mixed,
        }
    }

    fn range(&self, path: &[usize], ty: IntTy) -> (i128, i128) {
        let slot = self.slots.iter().find(|slot| slot.path == path);
        slot.map_or((ty.min(), ty.max()), |slot| slot.range)
    }

    pub(super) fn value(&mut self, ty: Ty, path: &[usize], mood: Mood) -> Option<Value> {
        self.parts += 1;
        Some(match ty {
            _ if self.parts > MOST_PARTS => return None,
            Ty::Scalar(Scalar::Int(int)) => Value::Int(
                self.number(self.range(path, int), mood)
                    .clamp(int.min(), int.max()),
            ),
            Ty::Scalar(Scalar::Bool) => Value::Bool(self.choice(2, mood) == 1),
            Ty::Scalar(Scalar::Char) => Value::Char(self.character(mood)),
            Ty::Scalar(Scalar::F64) => Value::F64(self.float(Width::F64, mood)),
            Ty::Scalar(Scalar::F32) => Value::F32(self.float(Width::F32, mood) as f32),
            Ty::String | Ty::Str => Value::Text(self.text(mood).into()),
            Ty::Slice | Ty::Bytes
                if mood == Mood::Mixed && (self.whole_word().is_some() || self.below(4) == 0) =>
            {
                Value::Bytes(Arc::new(self.text(mood).into_bytes()))
            }
            Ty::Slice | Ty::Bytes | Ty::Array(_) => {
                let len = if let Ty::Array(len) = ty {
                    len as usize
                } else {
                    self.length_at(path, mood)
                };
                // One byte all through takes a scan to its end.
                let alphabet: Vec<_> = (0..1 + self.below(4)).map(|_| self.byte(mood)).collect();
                Value::Bytes(Arc::new(
                    (0..len)
                        .map(|_| alphabet[self.below(alphabet.len())])
                        .collect(),
                ))
            }
            Ty::Vec(item) => {
                let (len, common) = (self.length_at(path, mood), self.common.take());
                let items = (0..len).map(|_| self.value(self.program.ty(item), &[], mood));
                let mut items = items.collect::<Option<Vec<_>>>()?;
                self.common = common;
                // Many functions admit only what is sorted, or not negative.
                match self.below(4) {
                    0 => {}
                    1 => items.iter_mut().for_each(make_natural),
                    _ => {
                        items
                            .iter_mut()
                            .filter(|_| len % 2 == 0)
                            .for_each(make_natural);
                        items.sort_by_key(|item| {
                            if let Value::Int(number) = item {
                                *number
                            } else {
                                0
                            }
                        });
                    }
                }
                Value::Vec {
                    items: Arc::new(items),
                    capacity: len + [0, 1, 4, 64][self.choice(4, mood)],
                }
            }
            Ty::Adt(adt) => {
                let adt = self.program.adt(adt);
                let case = self.choice(adt.cases.len().max(1), mood);
                let fields =
                    adt.cases
                        .get(case)?
                        .fields
                        .iter()
                        .enumerate()
                        .map(|(index, field)| {
                            let is_named = adt.kind != AdtKind::Variant && !path.is_empty();
                            self.value(
                                field.ty,
                                &if is_named {
                                    [path, &[index]].concat()
                                } else {
                                    Vec::new()
                                },
                                mood,
                            )
                        });
                Value::Adt {
                    case: case as u32,
                    fields: Arc::new(fields.collect::<Option<_>>()?),
                }
            }
            Ty::Unit => Value::Unit,
            Ty::Never | Ty::Opaque => return None,
        })
    }

    pub(super) fn number(&mut self, (low, high): (i128, i128), mood: Mood) -> i128 {
        let origin = 0.max(low).min(high);
        let number = match (mood, self.below(10)) {
            (Mood::Near(number), _) => number,
            (Mood::Small, 0..=4) if self.common.is_some() => self.common.unwrap_or(0) as i128,
            (Mood::Small, 0) => origin - 1 - self.below(4) as i128,
            (Mood::Small, 1..=5) | (Mood::Mixed, 0 | 1) => origin + self.below(4) as i128,
            (Mood::Small, 6..=8) => origin + self.below(13) as i128,
            (Mood::Mixed, 2) => low + self.below(2) as i128,
            (Mood::Mixed, 3 | 4) => high - self.below(2) as i128,
            (Mood::Mixed, 5) => origin + self.below(200) as i128 - 60,
            (Mood::Mixed, 6) => low + (high - low).max(0) / 1024 * self.below(1024) as i128,
            _ => self.constant(),
        };
        number.max(low).min(high)
    }

    /// One of the code's numbers, or its neighbour.
    pub(super) fn constant(&mut self) -> i128 {
        let index = self.below(self.vocabulary.numbers.len().max(1));
        [0, 0, 1, -1][self.below(4)] + self.vocabulary.numbers.get(index).unwrap_or(&0)
    }

    fn byte(&mut self, mood: Mood) -> u8 {
        let mood = if mood == Mood::Small {
            Mood::Mixed
        } else {
            mood
        };
        self.number((IntTy::U8.min(), IntTy::U8.max()), mood) as u8
    }

    fn length_at(&mut self, path: &[usize], mood: Mood) -> usize {
        let (shortest, longest) = self.range(path, IntTy::Usize);
        (self.length(mood) as i128)
            .min(longest)
            .max(shortest.min(LONGEST_SAMPLE)) as usize
    }

    fn length(&mut self, mood: Mood) -> usize {
        match mood {
            Mood::Near(number) => number.clamp(0, 70) as usize,
            Mood::Mixed if self.below(3) == 0 => self.constant().clamp(0, LONGEST_SAMPLE) as usize,
            _ => self.common.unwrap_or_else(|| self.below(9)),
        }
    }

    fn character(&mut self, mood: Mood) -> char {
        let usual = ['a', '0', '9', ' ', 'Z', '-', 'é', '\u{1F600}'];
        let mined = u32::try_from(self.constant()).ok().and_then(char::from_u32);
        mined
            .filter(|_| self.choice(3, mood) == 2)
            .unwrap_or_else(|| usual[self.choice(usual.len(), mood)])
    }

    /// Every fourth input tries the next of the code's own texts as it is.
    fn whole_word(&self) -> Option<&Arc<str>> {
        self.vocabulary
            .texts
            .get((self.drawn as usize / 4).saturating_sub(1))
            .filter(|_| self.drawn % 4 == 2)
    }

    pub(super) fn text(&mut self, mood: Mood) -> String {
        if mood == Mood::Mixed
            && let Some(word) = self.whole_word()
        {
            return word.to_string();
        }
        let mut text = String::new();
        for _ in 0..self.length(mood) {
            let index = self.below(2 * self.vocabulary.texts.len() + 1);
            match self
                .vocabulary
                .texts
                .get(index)
                .filter(|_| mood == Mood::Mixed && text.len() < 32)
            {
                Some(word) => text.push_str(word),
                None => text.push(self.character(mood)),
            }
        }
        text
    }

    /// A plain value, one of the code's own or its neighbour, or an edge of the type.
    fn float(&mut self, width: Width, mood: Mood) -> f64 {
        let usual = [0.0, 1.0, -1.0, 0.5, 2.5, 100.0, 0.1, -1e30, 1e30];
        let (own, infinity) = (
            self.below(self.vocabulary.floats.len().max(1)),
            width.infinity(),
        );
        let ordinal = match (mood, self.below(6), self.vocabulary.floats.get(own)) {
            (Mood::Small | Mood::Mixed, 0 | 1, Some(&own)) => width.ordinal(own),
            (Mood::Mixed, 2, Some(&own)) => width.ordinal(own) + [1, -1][self.below(2)],
            (Mood::Mixed, 3 | 4, _) => [width.nan(), infinity, infinity - 1, 1, 0][self.below(5)],
            _ => return usual[self.choice(usual.len(), mood)],
        };
        width.value(if self.below(4) == 0 {
            !ordinal
        } else {
            ordinal
        })
    }

    fn choice(&mut self, count: usize, mood: Mood) -> usize {
        match mood {
            Mood::Near(number) => number.clamp(0, count as i128 - 1) as usize,
            _ => self.below(count),
        }
    }

    /// SplitMix64, so that every machine draws the same inputs.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}

fn make_natural(item: &mut Value) {
    if let Value::Int(number @ ..0) = item {
        *number = -(*number + 1);
    }
}
