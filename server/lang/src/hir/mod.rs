//! The checked program: names resolved, types known, generics instantiated.
//!
//! Everything a result can depend on is addressed by index, and positions are kept beside it, so a
//! [`Function::fingerprint`] and an [`ExprId`] survive any edit that leaves the function's meaning alone.

mod link;
mod query;

use std::sync::Arc;

pub use self::query::applied;
pub use crate::builtin::{Builtin, Info, Param, Shape};

pub const MAX_VEC_CAPACITY: usize = 8192;
pub const MAX_MAP_CAPACITY: usize = 65_536;

/// Byte offsets into one module's source, exactly as it was saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

macro_rules! index_type {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

index_type! {
    /// Indexes [`Program::modules`].
    ModuleId,
    /// Indexes [`Program::functions`].
    FuncId,
    /// Indexes [`Program::adts`].
    AdtId,
    /// The type of a vector's items: see [`Program::ty`].
    TyId,
    /// Indexes [`Function::exprs`].
    ExprId,
    /// Indexes [`Function::locals`]. Every binding has its own, even where a name is reused.
    LocalId,
}

/// One file, or all the modules of a project with its dependencies.
#[derive(Clone, Debug, Default)]
pub struct Program {
    pub modules: Vec<Module>,
    pub functions: Vec<Function>,
    pub adts: Vec<Adt>,
    pub laws: Vec<Law>,
    /// How many bytes a run may write to standard output and standard error together.
    pub max_output: usize,
    /// What each [`TyId`] after those of the scalars stands for.
    pub(crate) item_types: Vec<Ty>,
    pub(crate) code: crate::interp::CodeCache,
}

impl Program {
    pub fn function(&self, id: FuncId) -> &Function {
        &self.functions[id.index()]
    }

    pub fn adt(&self, id: AdtId) -> &Adt {
        &self.adts[id.index()]
    }

    pub fn function_ids(&self) -> impl Iterator<Item = FuncId> + use<> {
        (0..self.functions.len() as u32).map(FuncId)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub name: String,
    pub main: Option<FuncId>,
    /// The word after `//@ profile`, not yet validated.
    pub profile: Option<(String, Span)>,
    /// The modules that its `use` lines resolved to.
    pub imports: Vec<ModuleId>,
    pub interfaces: Vec<Interface>,
    pub sessions: Vec<SessionProtocol>,
}

#[derive(Clone, Debug)]
pub struct Interface {
    pub id: String,
    pub name: String,
    pub has_imports: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct SessionProtocol {
    pub id: String,
    pub name: String,
    pub via: Vec<String>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntTy {
    I64,
    I32,
    U8,
    Usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(IntTy),
    F32,
    F64,
    Bool,
    Char,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Scalar(Scalar),
    /// A record, class, variant or resource, with its type arguments applied.
    Adt(AdtId),
    String,
    Str,
    Slice,
    Bytes,
    Array(u32),
    Vec(TyId),
    /// What a statement `if`, a loop or a `unit` import yields.
    Unit,
    /// An exit, or a block that ends in one.
    Never,
    /// A type that is not supported, or one that did not resolve.
    Opaque,
}

#[derive(Clone, Debug)]
pub struct Adt {
    pub id: String,
    pub name: String,
    pub module: Option<ModuleId>,
    pub type_args: Vec<Ty>,
    pub kind: AdtKind,
    pub native: Option<Native>,
    /// A record, class or resource has exactly one. A class lists its inherited fields first.
    /// `Option` is `None`, `Some`; `Result` is `Ok`, `Err`.
    pub cases: Vec<Case>,
    /// A [`FunctionKind::Invariant`], run after every literal, `with` and field assignment.
    pub invariant: Option<FuncId>,
    /// A resource that is released by a function of the host.
    pub has_finalizer: bool,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AdtKind {
    Record,
    Class,
    Variant,
    Resource,
}

/// A type of the language's own that is laid out as an [`Adt`]. Only hints may read its fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Native {
    /// `{ value: T }`
    Box,
    /// `{ items: Vec<T> }`: those that are still to come.
    Iter,
    /// `{ items: Vec<T> }`, with the head last.
    List,
    /// `{ entries: Vec<Entry> }`, by strictly ascending key.
    Map,
    /// As a map.
    Set,
    /// `{ key: K, value: V }` in a map, and `{ key: K }` in a set.
    Entry,
    /// `{ chunk: Bytes }`, which is empty at the end of the input.
    StdinReader,
    /// A variant, whose type arguments are the parameters and then the result. Case 0 is any function
    /// from outside the program, as `{ answer: R }`. Each other is a function of the program, with what it
    /// captured.
    Function,
}

#[derive(Clone, Debug)]
pub struct Case {
    /// The `@id`, if one is written.
    pub id: Option<String>,
    pub name: String,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    /// The `@id`, if one is written.
    pub id: Option<String>,
    pub name: String,
    pub ty: Ty,
}

#[derive(Clone, Debug)]
pub struct Function {
    /// The `@id`, written or automatic. An instance shares its template's; an invariant, its record's.
    pub id: String,
    /// Unique in the program and stable across edits: the id, plus the type arguments of an instance.
    pub symbol: Arc<str>,
    pub name: String,
    pub module: ModuleId,
    pub kind: FunctionKind,
    /// The first `param_count` locals are the parameters.
    pub param_count: usize,
    pub locals: Vec<Local>,
    /// The local that `result` names inside `ensures`.
    pub result: LocalId,
    pub return_ty: Ty,
    pub effects: Vec<String>,
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    /// From `//@ decreases`: a measure over the parameters, compared left to right.
    pub decreases: Vec<ExprId>,
    /// From `//@ effort`: how many times the usual budget its goals get.
    pub effort: u32,
    pub body: ExprId,
    pub exprs: Vec<Expr>,
    /// Why the clauses and body are incomplete. When set, nothing may be concluded from them.
    pub gap: Option<Gap>,
    /// Used as a value, named by id, or possibly called from code that has a gap.
    pub escapes: bool,
    /// Holds an owned value that needs cleanup.
    pub needs_cleanup: bool,
    /// The name of the session protocol that it follows.
    pub follows: Option<String>,
    /// SHA-256 of all that gives this function its meaning or appears in a verdict about it: the
    /// fields above but for `escapes`, `module` and spans, the structure of every type that it
    /// mentions, and the symbol (not the content) of each callee and record invariant.
    pub fingerprint: [u8; 32],
    pub name_span: Span,
    pub span: Span,
}

impl Function {
    pub fn expr(&self, id: ExprId) -> &Expr {
        &self.exprs[id.index()]
    }

    pub fn local(&self, id: LocalId) -> &Local {
        &self.locals[id.index()]
    }

    pub fn params(&self) -> &[Local] {
        &self.locals[..self.param_count]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionKind {
    /// A function or class method as written. A method's first parameter is `self`.
    Plain,
    /// A generic function with every type parameter taken as `i64`. It carries the declaration's
    /// goals and is never called. `parametric` means that it applies no operator or built-in to a
    /// value of a type parameter, so that what holds for `i64` holds for every type.
    Template { parametric: bool },
    /// What a call to a generic function resolves to. Its `ExprId`s match the template's.
    Instance { template: FuncId },
    /// The body of a `fn` literal, whose captures are its first parameters. It has no goals of its own.
    Closure,
    /// The fields of a record are its parameters, and the invariants its `requires`.
    Invariant(AdtId),
    /// The binders of a relational law are its parameters, and the proposition its one `ensures`.
    Law,
    /// A function of an interface. It has no body, yields an unknown value and may fail.
    Import,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub kind: GapKind,
    /// The construct or dependency, as a noun phrase: "a closure", "`std.core`".
    pub what: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    Unsupported,
    MissingDependency,
    CompileError,
}

#[derive(Clone, Debug)]
pub struct Clause {
    pub expr: ExprId,
    /// From the keyword to the end of the expression.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    pub ty: Ty,
    pub mutable: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Ty,
    /// Moves an owner out of a local that is not read again, so the value may be updated in place.
    /// The other operands of a built-in or a `with` may still read it: it moves after them.
    pub is_move: bool,
    /// Part of a `//@` line. It never runs, and its integers and `char`s are unbounded integers.
    pub in_hint: bool,
    pub span: Span,
}

/// Operands are evaluated in the order in which they are listed.
#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Literal),
    Local(LocalId),
    Unary(UnaryOp, ExprId),
    Binary(BinaryOp, ExprId, ExprId),
    /// Functions, methods and imports alike, with the receiver first.
    Call(FuncId, Vec<ExprId>),
    Builtin(Builtin, Vec<ExprId>),
    /// A literal of the type of this expression; each initialiser names its field's index.
    Construct {
        case: u32,
        fields: Vec<(u32, ExprId)>,
    },
    With(ExprId, Vec<(u32, ExprId)>),
    Field(ExprId, u32),
    /// Keeps the leading fields, those of the ancestor class that is this expression's type.
    Upcast(ExprId),
    /// Yields [`Ty::Unit`] with no tail.
    Block(Vec<Stmt>, Option<ExprId>),
    /// When its own type is [`Ty::Unit`], the branches' values are dropped and may differ in type.
    If(ExprId, ExprId, Option<ExprId>),
    /// Exhaustive. Arms are tried in order.
    Match(ExprId, Vec<Arm>),
    /// `e?`: the payload of `Some` or `Ok`, else a return of `None` or `Err` at the return type.
    Try(ExprId),
    Loop(Box<Loop>),
    Return(ExprId),
    Break,
    Continue,
    Hint(Hint),
    /// Stands where the function's [`Gap`] is.
    Missing,
}

/// What only a `//@` line may hold. Its loop is the one that it is for, or the innermost around it.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    Implies(ExprId, ExprId),
    /// Over `low <= index < high`.
    Quantified {
        kind: Quantifier,
        index: LocalId,
        low: ExprId,
        high: ExprId,
        body: ExprId,
    },
    /// The value when the loop was entered.
    AtEntry(ExprId),
    /// How many passes the enclosing loop with this ordinal has completed.
    LoopIndex(u32),
    /// Of a vector, or in bytes of anything that holds bytes.
    Len(ExprId),
    /// Of a vector.
    Capacity(ExprId),
    /// An item of a vector, or a byte of anything that holds bytes.
    Item(ExprId, ExprId),
    /// The number of a variant's case, from 0.
    CaseIndex(ExprId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Quantifier {
    Forall,
    Exists,
    /// Of an integer.
    Sum,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Int(i128),
    Bool(bool),
    Char(char),
    F32(f32),
    F64(f64),
    Text(Arc<str>),
    Array(Arc<[u8]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnaryOp {
    Neg,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Lt,
    Le,
    Gt,
    Ge,
    Eq,
    Ne,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub enum Stmt {
    Let(LocalId, ExprId),
    Assign(LocalId, ExprId),
    AssignField {
        local: LocalId,
        field: u32,
        value: ExprId,
    },
    Expr(ExprId),
    /// From a `//@ assert` line. It never runs.
    Assert(ExprId),
}

#[derive(Clone, Debug)]
pub struct Arm {
    pub pattern: Pattern,
    pub guard: Option<ExprId>,
    pub body: ExprId,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Wildcard,
    Bind(LocalId),
    Literal(Literal),
    /// One pattern for each field, in declaration order. A record is case 0.
    Case(u32, Vec<Pattern>),
    /// Alternatives bind nothing.
    Or(Vec<Pattern>),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub head: LoopHead,
    /// Its value is dropped.
    pub body: ExprId,
    /// Counts the function's loops from 1, in source order.
    pub ordinal: u32,
    /// From `//@` lines: effect-free `bool` expressions over `scope`. They never run.
    pub invariants: Vec<ExprId>,
    /// From `//@ decreases`: a measure, compared left to right.
    pub decreases: Vec<ExprId>,
    /// The locals that are visible at the head, or the innermost [`Loop::MAX_SCOPE`] of them.
    pub scope: Vec<LocalId>,
}

impl Loop {
    pub const MAX_SCOPE: usize = 1024;
}

#[derive(Clone, Debug)]
pub enum LoopHead {
    While(ExprId),
    /// Visits a `Vec` or slice by ascending index. `sequence` is evaluated once.
    For {
        item: LocalId,
        /// The `usize` that `for borrow … at` binds.
        index: Option<LocalId>,
        sequence: ExprId,
    },
}

#[derive(Clone, Debug)]
pub struct Law {
    pub id: String,
    pub module: ModuleId,
    pub claim: LawClaim,
    /// The class named after `evidence`.
    pub evidence: String,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub enum LawClaim {
    Relational(FuncId),
    Requires(FuncId, usize),
    Ensures(FuncId, usize),
}
