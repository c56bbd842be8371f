//! The types that generated programs use, and the library that declares some of them.

use semaprax_lang::hir::IntTy;

pub const LIBRARY: &str = r#"@id("Span") record Span { lo: i64, hi: i64, } requires lo <= hi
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
@id("occurrences") fn occurrences(s: borrow Slice<u8>, b: u8) -> i64 { let mut n = 0; for x in s { if x == b { n = n + 1; }; 0 } n }
"#;
/// What only programs with owners have.
pub const OWNER_LIBRARY: &str = r#"@id("Row") record Row { id: i64, score: i64, name: string, }
@id("total") fn total(v: borrow Vec<i64>) -> i64 { let mut s = 0; for x in v { s = s + x; 0 } s }
@id("holds") fn holds(v: borrow Vec<i64>, n: i64) -> bool { for x in v { if x == n { return true; }; 0 } false }
@id("all_within") fn all_within(v: borrow Vec<i64>, lo: i64, hi: i64) -> bool {
    let mut ok = true; for x in v { ok = ok && lo <= x && x <= hi; 0 } ok
}
@id("ascending") fn ascending(v: borrow Vec<i64>) -> bool {
    let mut i = 1usize;
    while i < vec_len<i64>(v) { if vec_get<i64>(v, i - 1usize) > vec_get<i64>(v, i) { return false; }; i = i + 1usize; 0 }
    true
}
@id("list_total") fn list_total(l: List<i64>) -> i64 {
    match list_uncons(l) { ListStep::Cons { head, tail } => head % 10 + list_total(tail), _ => 0, }
}
@id("halve") fn halve(n: i64) -> i64 { n / 2 }
@id("share_of_100") fn share_of_100(n: i64) -> i64 requires n != 0 { 100 / n }
@id("twice") fn twice(f: fn(i64) -> i64, n: i64) -> i64 { f(f(n)) }
"#;
pub const EFFECTS: &str = "{ process.args.read, process.environment.read, process.stdout.write, fs.read, fs.write, network.read, network.write }";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Int(IntTy),
    Bool,
    Char,
    Float,
    Float32,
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
    Rows,
    Spans,
    Words,
    Counts,
    Table,
    Set,
    List,
    Function,
}

pub type Fields = &'static [(&'static str, Type)];

pub const I64: Type = Type::Int(IntTy::I64);
pub const I32: Type = Type::Int(IntTy::I32);
pub const U8: Type = Type::Int(IntTy::U8);
pub const USIZE: Type = Type::Int(IntTy::Usize);

pub const COLLECTIONS: [Type; 8] = [
    Type::Rows,
    Type::Spans,
    Type::Words,
    Type::Counts,
    Type::Table,
    Type::Set,
    Type::List,
    Type::Function,
];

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
            Self::Float32 => "f32",
            Self::Rows => "Vec<Row>",
            Self::Spans => "Vec<Span>",
            Self::Words => "Vec<string>",
            Self::Counts => "Map<string, i64>",
            Self::Table => "Map<i64, i64>",
            Self::Set => "Set<i64>",
            Self::List => "List<i64>",
            Self::Function => "fn(i64) -> i64",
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
            || self.is_collection() && !matches!(self, Self::List | Self::Function)
    }

    pub fn is_collection(self) -> bool {
        COLLECTIONS.contains(&self)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Float32)
    }
}

/// Source has no literal for a NaN or an infinity.
pub fn float_literal(value: f64, ty: Type) -> String {
    let (suffix, digits) = match ty {
        Type::Float32 => ("f32", format!("{:.9e}", value.abs() as f32)),
        _ => ("", format!("{:.17e}", value.abs())),
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    match digits.as_str() {
        "NaN" => format!("0.0{suffix} / 0.0{suffix}"),
        "inf" => format!("{sign}1.0{suffix} / 0.0{suffix}"),
        _ => format!("{sign}{digits}{suffix}"),
    }
}

pub fn int_literal(value: i128, int: IntTy) -> String {
    format!("{value}{}", int.suffix())
}
