//! Inputs that are worth trying: boundaries, small values, and the code's own constants.

use std::collections::BTreeSet;
use std::sync::Arc;

use semaprax_lang::hir::{
    AdtKind, Builtin, Expr, ExprKind, FuncId, Function, IntTy, Literal, Pattern, Program, Scalar,
    Ty, UnaryOp,
};
use semaprax_lang::value::Value;

use super::{Domain, Input};

const MOST_CALLEES: usize = 12;
const MOST_TEXTS: usize = 16;
/// How many values one input may hold, since nested records can double at each level.
const MOST_PARTS: u32 = 20_000;
const LONGEST_SAMPLE: i128 = 300;

/// The literals of a function and of what it calls directly.
#[derive(Default)]
pub struct Vocabulary {
    /// The function's own come first.
    pub numbers: Vec<i128>,
    pub texts: Vec<Arc<str>>,
    seen: BTreeSet<i128>,
}

impl Vocabulary {
    pub fn of(program: &Program, id: FuncId) -> Self {
        let function = program.function(id);
        let mut sources = vec![id];
        let invariants = function.params().iter().filter_map(|param| match param.ty {
            Ty::Adt(adt) => program.adt(adt).invariant,
            _ => None,
        });
        let callees = function.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Call(callee, _) => Some(callee),
            _ => None,
        });
        for source in invariants.chain(callees) {
            if sources.len() <= MOST_CALLEES && !sources.contains(&source) {
                sources.push(source);
            }
        }
        let mut vocabulary = Self::default();
        sources
            .into_iter()
            .for_each(|source| vocabulary.read(program.function(source)));
        let parses = |expr: &Expr| {
            matches!(
                expr.kind,
                ExprKind::Builtin(Builtin::StringToI64, _) | ExprKind::Literal(Literal::Int(10))
            )
        };
        if function.exprs.iter().any(parses) {
            let (most, least) = (IntTy::I64.max(), IntTy::I64.min());
            let numbers = [most, most + 1, least, IntTy::Usize.max() + 1, 0, -1]
                .into_iter()
                .chain(vocabulary.numbers.iter().copied());
            vocabulary.texts.extend(
                numbers
                    .take(MOST_TEXTS)
                    .map(|number| Arc::from(number.to_string())),
            );
        }
        vocabulary
    }

    fn read(&mut self, function: &Function) {
        for expr in &function.exprs {
            match &expr.kind {
                ExprKind::Literal(literal) => self.add(literal),
                ExprKind::Unary(UnaryOp::Neg, inner) => {
                    if let ExprKind::Literal(Literal::Int(number)) = function.expr(*inner).kind {
                        self.add(&Literal::Int(-number));
                    }
                }
                ExprKind::Match(_, arms) => {
                    arms.iter().for_each(|arm| self.read_pattern(&arm.pattern))
                }
                _ => {}
            }
        }
    }

    fn read_pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Literal(literal) => self.add(literal),
            Pattern::Case(_, inner) | Pattern::Or(inner) => {
                inner.iter().for_each(|inner| self.read_pattern(inner))
            }
            Pattern::Wildcard | Pattern::Bind(_) => {}
        }
    }

    fn add(&mut self, literal: &Literal) {
        match literal {
            Literal::Int(number) if self.seen.insert(*number) => self.numbers.push(*number),
            Literal::Char(point) => self.add(&Literal::Int(u32::from(*point).into())),
            Literal::Text(text)
                if self.texts.len() < MOST_TEXTS && text.len() as i128 <= LONGEST_SAMPLE =>
            {
                self.texts.push(text.clone())
            }
            _ => {}
        }
    }
}

/// An endless, fixed sequence of inputs of the right shape. Not all are admitted.
pub struct Sampler<'a> {
    program: &'a Program,
    function: &'a Function,
    domain: Domain<'a>,
    pub vocabulary: Vocabulary,
    drawn: u32,
    parts: u32,
    state: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Mood {
    Near(i128),
    Small,
    Mixed,
}

impl<'a> Sampler<'a> {
    pub fn new(program: &'a Program, id: FuncId) -> Self {
        let (domain, vocabulary) = (Domain::of(program, id), Vocabulary::of(program, id));
        Self {
            program,
            function: program.function(id),
            domain,
            vocabulary,
            drawn: 0,
            parts: 0,
            state: 0,
        }
    }

    pub fn drawn(&self) -> u32 {
        self.drawn
    }

    /// `None` if a parameter is of a type whose values are not known here.
    pub fn draw(&mut self) -> Option<Input> {
        self.draw_with(
            &self
                .function
                .params()
                .iter()
                .map(|param| param.ty)
                .collect::<Vec<_>>(),
        )
    }

    /// `types` are those of the parameters, and of any further values that are wanted.
    pub fn draw_with(&mut self, types: &[Ty]) -> Option<Input> {
        let mood = match self.drawn {
            0 => Mood::Near(0),
            1 => Mood::Near(1),
            2 => Mood::Near(i128::MAX),
            3 => Mood::Near(i128::MIN),
            drawn if drawn % 2 == 0 => Mood::Small,
            _ => Mood::Mixed,
        };
        (self.drawn, self.parts) = (self.drawn + 1, 0);
        types
            .iter()
            .enumerate()
            .map(|(index, &ty)| self.value(ty, &[index], mood))
            .collect()
    }

    fn value(&mut self, ty: Ty, path: &[usize], mood: Mood) -> Option<Value> {
        self.parts += 1;
        Some(match ty {
            _ if self.parts > MOST_PARTS => return None,
            Ty::Scalar(Scalar::Int(int)) => Value::Int(
                self.number(self.domain.range(path, int), mood)
                    .clamp(int.min(), int.max()),
            ),
            Ty::Scalar(Scalar::Bool) => Value::Bool(self.choice(2, mood) == 1),
            Ty::Scalar(Scalar::Char) => Value::Char(self.character(mood)),
            Ty::Scalar(Scalar::F64) => Value::F64(self.float(mood)),
            Ty::Scalar(Scalar::F32) => Value::F32(self.float(mood) as f32),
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
                    self.length(mood)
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
                let len = self.length(mood);
                let items = (0..len)
                    .map(|_| self.value(Ty::Scalar(item.scalar()?), &[], mood))
                    .collect::<Option<_>>()?;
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

    fn number(&mut self, (low, high): (i128, i128), mood: Mood) -> i128 {
        let origin = 0.max(low).min(high);
        let number = match (mood, self.below(10)) {
            (Mood::Near(number), _) => number,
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
    fn constant(&mut self) -> i128 {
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

    fn length(&mut self, mood: Mood) -> usize {
        match mood {
            Mood::Near(number) => number.clamp(0, 70) as usize,
            Mood::Mixed if self.below(3) == 0 => self.constant().clamp(0, LONGEST_SAMPLE) as usize,
            _ => self.below(9),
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

    fn text(&mut self, mood: Mood) -> String {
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

    fn float(&mut self, mood: Mood) -> f64 {
        let usual = [0.0, 1.0, -1.0, 0.5, 2.5, 100.0, -1e30, 1e30];
        usual[self.choice(usual.len(), mood)]
    }

    fn choice(&mut self, count: usize, mood: Mood) -> usize {
        match mood {
            Mood::Near(number) => number.clamp(0, count as i128 - 1) as usize,
            _ => self.below(count),
        }
    }

    /// SplitMix64, so that every machine draws the same inputs.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.state ^ (self.state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }
}
