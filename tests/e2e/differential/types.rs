//! The types that generated programs use, and the library that declares some of them.

use semaprax_lang::hir::IntTy;

pub const LIBRARY: &str = r#"module lib;
@id("Span") record Span { lo: i64, hi: i64, } requires lo <= hi
@id("Duo") record Duo<A, B> { first: A, second: B, }
@id("Shape") variant Shape { Dot, Line { length: i32, }, Tile { side: u8, span: Span, }, }
@id("Hue") variant Hue { Red, Green, Blue, }
@id("Base") class Base {
    size: i64,
    fn scaled(self: Base, by: i64) -> i64 { self.size * by }
    fn share(self: Base, among: i64) -> i64 requires among != 0 { self.size / among }
}
@id("Child") class Child : Base {
    extra: u8,
    fn scaled(self: Child, by: i64) -> i64 { super.scaled(by) - i64_from_u8(self.extra) }
}
@id("choose") fn choose<T>(first: bool, a: T, b: T) -> T { if first { a } else { b } }
@id("same") fn same<T>(a: T, b: T) -> bool ensures result == (b == a) { a == b }
@id("even") fn even(n: u8) -> bool requires n < 20u8 { n == 0u8 || odd(n - 1u8) }
@id("odd") fn odd(n: u8) -> bool { n != 0u8 && even(n - 1u8) }
"#;
pub const LIBRARY_TYPES: [&str; 6] = ["Span", "Duo", "Shape", "Hue", "Base", "Child"];
pub const LIBRARY_FUNCTIONS: [&str; 3] = ["choose", "same", "even"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int(IntTy),
    Bool,
    Char,
    Float,
    Span,
    Duo,
    Shape,
    Hue,
    Option,
    Result,
    Base,
    Child,
    Array,
    Slice,
    String,
    Bytes,
    Vec,
}

pub type Fields = &'static [(&'static str, Type)];

pub const I64: Type = Type::Int(IntTy::I64);
pub const I32: Type = Type::Int(IntTy::I32);
pub const U8: Type = Type::Int(IntTy::U8);
pub const USIZE: Type = Type::Int(IntTy::Usize);

impl Type {
    pub fn name(self) -> &'static str {
        match self {
            Self::Int(int) => int.name(),
            Self::Bool => "bool",
            Self::Char => "char",
            Self::Float => "f64",
            Self::Span => "Span",
            Self::Duo => "Duo<i64, u8>",
            Self::Shape => "Shape",
            Self::Hue => "Hue",
            Self::Option => "Option<i64>",
            Self::Result => "Result<i64, u8>",
            Self::Base => "Base",
            Self::Child => "Child",
            Self::Array => "[u8; 3]",
            Self::Slice => "Slice<u8>",
            Self::String => "string",
            Self::Bytes => "Bytes",
            Self::Vec => "Vec<i64>",
        }
    }

    pub fn fields(self) -> Fields {
        match self {
            Self::Span => &[("lo", I64), ("hi", I64)],
            Self::Duo => &[("first", I64), ("second", U8)],
            Self::Base => &[("size", I64)],
            Self::Child => &[("size", I64), ("extra", U8)],
            _ => &[],
        }
    }

    pub fn cases(self) -> &'static [(&'static str, Fields)] {
        match self {
            Self::Shape => &[
                ("Dot", &[]),
                ("Line", &[("length", I32)]),
                ("Tile", &[("side", U8), ("span", Self::Span)]),
            ],
            Self::Hue => &[("Red", &[]), ("Green", &[]), ("Blue", &[])],
            Self::Option => &[("None", &[]), ("Some", &[("value", I64)])],
            Self::Result => &[("Ok", &[("value", I64)]), ("Err", &[("error", U8)])],
            _ => &[],
        }
    }

    /// As a pattern spells it.
    pub fn bare_name(self) -> &'static str {
        self.name().split('<').next().unwrap()
    }

    pub fn is_owned(self) -> bool {
        matches!(self, Self::String | Self::Bytes | Self::Vec)
    }
}

pub fn int_literal(value: i128, int: IntTy) -> String {
    format!("{value}{}", int.suffix())
}
