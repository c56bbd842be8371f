//! The state of the generator inside one function, and its random choices.

use semaprax_lang::hir::IntTy;
use semaprax_tests::Random;

use super::types::{COLLECTIONS, I32, I64, Type, U8, USIZE};

pub struct Writer {
    pub random: Random,
    /// Whether to use strings, `Bytes` and `Vec`, which the Wasm emitter lacks.
    pub uses_owners: bool,
    pub uses_world: bool,
    /// A type that this program uses often, so that its operations meet each other.
    pub theme: Option<Type>,
    /// The generated functions that may be called.
    pub callees: Vec<Signature>,
    pub variables: Vec<Variable>,
    pub returns: Type,
    pub in_clause: bool,
    pub in_loop: bool,
    names: usize,
}

#[derive(Clone)]
pub struct Signature {
    pub name: String,
    /// Each with the literals that it admits, if it is restricted.
    pub params: Vec<(Type, Vec<String>)>,
    pub returns: Type,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub assignable: bool,
}

impl Writer {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let uses_owners = random.below(2) == 0;
        let theme = match (uses_owners, random.below(8)) {
            (true, 0..=3) => Some(*random.pick(&COLLECTIONS)),
            (true, 4) => Some(Type::String),
            (false, 0 | 1) => Some(Type::Float),
            (false, 2) => Some(Type::Float32),
            _ => None,
        };
        Self {
            uses_world: uses_owners && theme.is_none() && random.below(3) == 0,
            theme,
            random,
            uses_owners,
            callees: Vec::new(),
            variables: Vec::new(),
            returns: I64,
            in_clause: false,
            in_loop: false,
            names: 0,
        }
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.random.below(bound)
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        self.random.pick(items).clone()
    }

    pub fn pick_any<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        (!items.is_empty()).then(|| self.pick(items))
    }

    pub fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn declare(&mut self, ty: Type, assignable: bool) -> String {
        let name = self.fresh_name();
        self.variables.push(Variable {
            name: name.clone(),
            ty,
            assignable,
        });
        name
    }

    pub fn scoped<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        let written = write(self);
        self.variables.truncate(outer);
        written
    }

    pub fn variable(&mut self, fits: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let fitting: Vec<_> = self
            .variables
            .iter()
            .filter(|variable| fits(variable))
            .cloned()
            .collect();
        self.pick_any(&fitting)
    }

    pub fn named(&mut self, ty: Type) -> Option<String> {
        self.variable(|variable| variable.ty == ty)
            .map(|variable| variable.name)
    }

    pub fn int_type(&mut self) -> IntTy {
        self.pick(&[
            IntTy::I64,
            IntTy::I64,
            IntTy::I64,
            IntTy::I32,
            IntTy::U8,
            IntTy::Usize,
        ])
    }

    pub fn any_type(&mut self) -> Type {
        use Type::{
            Array, Base, Bool, Bytes, Char, Child, Duo, Float, Hue, Option, Result, Shape, Slice,
            Span, String, Vec,
        };
        if let Some(theme) = self.theme.filter(|_| self.one_in(2)) {
            return theme;
        }
        match self.below(10) {
            0..=2 if self.uses_owners => self.pick(&[String, String, Vec, Vec, Bytes]),
            0..=5 => self.pick(&[I64, I64, I64, I64, I32, U8, USIZE]),
            6 => self.pick(&[Bool, Bool, Slice, Slice, Char]),
            _ => self.pick(&[
                Span, Span, Duo, Shape, Hue, Option, Option, Result, Base, Child, Array, Slice,
                Float,
            ]),
        }
    }

    /// Mostly small, and otherwise next to an edge of some type or operation.
    pub fn number(&mut self, int: IntTy) -> i128 {
        let edges = [
            int.max(),
            int.min(),
            int.max() / 2,
            int.max().isqrt(),
            -int.max().isqrt(),
            255,
            0xd800,
            0xe000,
            0x10_ffff,
            i64::MAX.into(),
        ];
        let value = match self.below(12) {
            0 => self.pick(&edges) + self.below(3) as i128 - 1,
            1..=3 if int.min() < 0 => -1 - self.below(7) as i128,
            _ => self.below(8) as i128,
        };
        value.clamp(int.min(), int.max())
    }

    /// Mostly plain, and otherwise at or next to an edge of the type or of a conversion.
    pub fn float(&mut self, ty: Type) -> f64 {
        let (largest, least, exact) = match ty {
            Type::Float32 => (f32::MAX.into(), f32::from_bits(1).into(), 2f64.powi(24)),
            _ => (f64::MAX, f64::from_bits(1), 2f64.powi(53)),
        };
        let edges = [
            0.0,
            1.0,
            largest,
            least,
            exact,
            2f64.powi(63),
            f64::INFINITY,
            f64::NAN,
        ];
        let size = match self.below(3) {
            0 => self.pick(&edges),
            _ => self.pick(&[0.0, 0.1, 0.5, 1.0, 2.0, 2.5, 3.0, 100.0]),
        };
        let value = if self.one_in(4) { -size } else { size };
        match (self.below(10), ty) {
            (0, Type::Float32) => (value as f32).next_up().into(),
            (1, Type::Float32) => (value as f32).next_down().into(),
            (_, Type::Float32) => (value as f32).into(),
            (0, _) => value.next_up(),
            (1, _) => value.next_down(),
            _ => value,
        }
    }

    pub fn char_literal(&mut self) -> &'static str {
        self.pick(&[
            "'a'",
            "'z'",
            "'0'",
            "'\\0'",
            "'é'",
            "'\\u{d7ff}'",
            "'\\u{e000}'",
            "'\\u{10ffff}'",
        ])
    }

    pub fn string_literal(&mut self) -> &'static str {
        self.pick(&[
            r#""""#,
            r#""a""#,
            r#""ab""#,
            r#""aab""#,
            r#"" b ""#,
            r#""é""#,
            r#""a☃""#,
            r#""12""#,
            r#""-7""#,
        ])
    }
}
