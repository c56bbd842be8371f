//! The syntax tree. Names borrow from the source text.

use std::ops::Range;
use std::sync::Arc;

use super::lexer::Token;
pub use crate::hir::{BinaryOp, IntTy, Quantifier, Span, UnaryOp};
use crate::reuse::Unchanged;

#[derive(Clone, Debug, PartialEq)]
pub struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

/// Parentheses leave no node.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind<'a> {
    Literal(Literal),
    Name(&'a str),
    Unary(UnaryOp, Box<Expr<'a>>),
    Binary(BinaryOp, Box<Expr<'a>>, Box<Expr<'a>>),
    Call(Box<Call<'a>>),
    /// With no receiver, `super.name(..)`.
    Method(Option<Box<Expr<'a>>>, Box<Call<'a>>),
    Field(Box<Expr<'a>>, Name<'a>),
    Construct(Box<Construct<'a>>),
    With(Box<Expr<'a>>, Vec<Init<'a>>),
    Try(Box<Expr<'a>>),
    Block(Vec<Stmt<'a>>, Option<Box<Expr<'a>>>),
    If(Box<Expr<'a>>, Box<Expr<'a>>, Option<Box<Expr<'a>>>),
    Match(Mode, Box<Expr<'a>>, Vec<Arm<'a>>),
    Return(Box<Expr<'a>>),
    Break,
    Continue,
    Closure(Box<Closure<'a>>),
    Yield(Box<Expr<'a>>),
    Hint(Box<HintForm<'a>>),
}

/// Syntax that only a `//@` line has.
#[derive(Clone, Debug, PartialEq)]
pub enum HintForm<'a> {
    Implies(Expr<'a>, Expr<'a>),
    Quantified {
        kind: Quantifier,
        index: Name<'a>,
        range: [Expr<'a>; 2],
        body: Expr<'a>,
    },
    Item(Expr<'a>, Expr<'a>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// Negative only in a pattern, or as the least value of its type. In a `//@` line an `i64`
    /// may be any size.
    Int(i128, IntTy),
    F32(f32),
    F64(f64),
    Bool(bool),
    Char(char),
    String(Arc<str>),
    /// `str"…"`.
    Str(Arc<str>),
    Array(Vec<u8>),
    /// `[byte; length]`.
    Repeat(u8, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A dotted name, or the content of a string.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub text: String,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub name: Name<'a>,
    pub type_args: Vec<Type<'a>>,
    pub args: Vec<Expr<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Construct<'a> {
    pub name: Name<'a>,
    pub type_args: Vec<Type<'a>>,
    pub case: Option<Name<'a>>,
    pub fields: Vec<Init<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Init<'a> {
    pub name: Name<'a>,
    pub value: Expr<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Plain,
    Own,
    Borrow,
    Shared,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Arm<'a> {
    pub pattern: Pattern<'a>,
    pub guard: Option<Expr<'a>>,
    pub body: Expr<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern<'a> {
    pub kind: PatternKind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PatternKind<'a> {
    Wildcard,
    Bind(Name<'a>),
    Literal(Literal),
    /// A record when it has no `case`.
    Data {
        name: Name<'a>,
        case: Option<Name<'a>>,
        fields: Vec<(Name<'a>, Pattern<'a>)>,
    },
    Or(Vec<Pattern<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt<'a> {
    Let {
        name: Name<'a>,
        mutable: bool,
        ty: Option<Type<'a>>,
        value: Expr<'a>,
    },
    Assign {
        target: Name<'a>,
        field: Option<Name<'a>>,
        value: Expr<'a>,
    },
    /// An `if` whose branches' values are dropped.
    If(Expr<'a>),
    Loop(Box<Loop<'a>>),
    Unsafe {
        audit: Text,
        body: Expr<'a>,
    },
    Expr(Expr<'a>),
}

impl Stmt<'_> {
    /// From one of its first tokens to one of its last.
    pub(crate) fn span(&self) -> Span {
        match self {
            Self::Let { name, value, .. } => name.span.to(value.span),
            Self::Assign { target, value, .. } => target.span.to(value.span),
            Self::If(expr) | Self::Expr(expr) => expr.span,
            Self::Loop(the_loop) => the_loop.span,
            Self::Unsafe { audit, body } => audit.span.to(body.span),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Loop<'a> {
    /// What a `for` binds: the item, then the index of a `for borrow`. Empty for `while`.
    pub bindings: Vec<Name<'a>>,
    pub mode: Mode,
    /// The condition or the sequence.
    pub head: Expr<'a>,
    pub body: Expr<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type<'a> {
    pub kind: TypeKind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TypeKind<'a> {
    Named(Name<'a>, Vec<Type<'a>>),
    Array(u32),
    /// The parameters, and then the result.
    Function(FnKind, Vec<Type<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FnKind {
    Plain,
    Once,
    Mut,
}

impl FnKind {
    /// What its type begins with.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Plain => "fn",
            Self::Once => "FnOnce",
            Self::Mut => "FnMutI64",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Closure<'a> {
    pub kind: FnKind,
    pub keyword: Name<'a>,
    pub params: Vec<Param<'a>>,
    pub result: Type<'a>,
    pub body: Expr<'a>,
}

/// One module, with whatever survived its syntax errors.
#[derive(Debug, Default)]
pub(crate) struct File<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token>,
    pub name: Text,
    pub uses: Vec<Use<'a>>,
    pub permits: Vec<Text>,
    /// Methods too, in source order.
    pub functions: Vec<Function<'a>>,
    pub types: Vec<TypeDecl<'a>>,
    pub interfaces: Vec<Interface<'a>>,
    pub sessions: Vec<Session>,
    pub laws: Vec<Law<'a>>,
    /// The ids of `protocol`, `impl` and `agent` declarations.
    pub other_ids: Vec<Text>,
    /// The ids by which such declarations refer to functions.
    pub named_ids: Vec<String>,
    pub broken: Vec<Broken<'a>>,
    pub annotations: Vec<Annotation<'a>>,
    pub profile: Option<Text>,
}

/// Text that did not parse, and what it seems to declare.
#[derive(Debug)]
pub(crate) struct Broken<'a> {
    pub name: Option<Name<'a>>,
    pub span: Span,
}

/// A `//@` line that speaks to the prover.
#[derive(Debug)]
pub(crate) struct Annotation<'a> {
    /// The `N` of `//@ loop N`.
    pub ordinal: Option<u32>,
    pub kind: AnnotationKind<'a>,
    pub span: Span,
    /// Where the token after it starts.
    pub before: u32,
}

#[derive(Debug)]
pub(crate) enum AnnotationKind<'a> {
    Invariant(Expr<'a>),
    Decreases(Vec<Expr<'a>>),
    Assert(Expr<'a>),
    Effort(u32),
}

#[derive(Debug)]
pub(crate) struct Use<'a> {
    pub kind: UseKind,
    pub id: Text,
    pub module: Text,
    pub alias: Name<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UseKind {
    Function,
    Type,
    Protocol,
}

#[derive(Debug)]
pub(crate) struct Function<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    /// For a method, indexes [`File::types`].
    pub class: Option<usize>,
    pub type_params: Vec<Name<'a>>,
    pub params: Vec<Param<'a>>,
    pub result: Type<'a>,
    pub effects: Vec<Text>,
    pub yields: Option<Span>,
    pub follows: Option<String>,
    pub requires: Vec<Clause<'a>>,
    pub ensures: Vec<Clause<'a>>,
    /// Absent after a syntax error.
    pub body: Option<Expr<'a>>,
    /// The tokens of the clauses and the body.
    pub code: Range<usize>,
    /// When set, those tokens were passed over.
    pub unchanged: Option<Unchanged>,
    /// A `//@` line stands in it, or just above it.
    pub has_directives: bool,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Param<'a> {
    pub name: Name<'a>,
    pub mode: Mode,
    pub ty: Type<'a>,
}

#[derive(Debug)]
pub(crate) struct Clause<'a> {
    pub expr: Expr<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct TypeDecl<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    pub kind: crate::hir::AdtKind,
    pub type_params: Vec<Name<'a>>,
    pub parent: Option<Type<'a>>,
    /// Only a variant has more than one; that of any other type bears the type's name.
    pub cases: Vec<Case<'a>>,
    pub invariants: Vec<Clause<'a>>,
    pub drops: Vec<Drop>,
    /// A syntax error cut it short, so members may be missing.
    pub incomplete: bool,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Case<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    pub fields: Vec<Field<'a>>,
}

#[derive(Debug)]
pub(crate) struct Field<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    pub ty: Type<'a>,
}

#[derive(Debug)]
pub(crate) struct Drop {
    pub id: Option<Text>,
    /// The id of the finalizer.
    pub import: Option<Text>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Interface<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    pub permits: Vec<Text>,
    pub imports: Vec<Import<'a>>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Import<'a> {
    pub id: Option<Text>,
    pub name: Name<'a>,
    /// Absent where the signature comes from a Rust crate.
    pub params: Option<Vec<Param<'a>>>,
    /// Absent for `unit`.
    pub result: Option<Type<'a>>,
    pub effects: Vec<Text>,
    pub infallible: bool,
    pub consumes: Option<Name<'a>>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Session {
    pub id: Option<Text>,
    pub name: Text,
    pub via: Vec<String>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) struct Law<'a> {
    pub id: Text,
    /// The function whose clause it repeats, and whether that is a `requires`.
    pub subject: Option<(Text, bool)>,
    pub binders: Vec<Param<'a>>,
    pub proposition: Clause<'a>,
    pub evidence: &'a str,
    pub keyword: Name<'a>,
    pub span: Span,
}
