//! Small questions about the HIR, and how its parts are spelled in source.

use std::ops::Range;

use super::{
    AdtKind, BinaryOp, ExprId, ExprKind, FuncId, Function, Hint, IntTy, LoopHead, MAX_MAP_CAPACITY,
    MAX_VEC_CAPACITY, Native, Program, Scalar, Span, Stmt, Ty, TyId,
};

impl Program {
    pub fn ty(&self, id: TyId) -> Ty {
        match id.scalar() {
            Some(scalar) => Ty::Scalar(scalar),
            None => self.item_types[id.index() - Scalar::ALL.len()],
        }
    }

    /// The greatest capacity of a vector of these items. Records have a smaller one than scalars.
    pub fn max_capacity(&self, item: TyId) -> usize {
        let Ty::Adt(adt) = self.ty(item) else {
            return MAX_VEC_CAPACITY;
        };
        let adt = self.adt(adt);
        match (adt.native, adt.kind) {
            (Some(Native::Entry), _) => MAX_MAP_CAPACITY,
            (None, AdtKind::Record) => {
                let fields = &adt.cases[0].fields;
                let owners = fields
                    .iter()
                    .filter(|it| matches!(it.ty, Ty::String | Ty::Bytes));
                let owners = owners.count();
                MAX_VEC_CAPACITY / owners.max(fields.len() - owners).max(1)
            }
            _ => MAX_VEC_CAPACITY,
        }
    }

    /// Whether a value of the type can be, or hold, a function.
    pub fn holds_function(&self, ty: Ty) -> bool {
        let (mut pending, mut seen) = (vec![ty], Vec::new());
        while let Some(ty) = pending.pop() {
            match ty {
                Ty::Adt(id) if self.adt(id).native == Some(Native::Function) => return true,
                Ty::Adt(id) if !seen.contains(&id) => {
                    seen.push(id);
                    let fields = self.adt(id).cases.iter().flat_map(|case| &case.fields);
                    pending.extend(fields.map(|field| field.ty));
                }
                Ty::Vec(item) => pending.push(self.ty(item)),
                _ => {}
            }
        }
        false
    }

    /// The type as source spells it.
    pub fn type_name(&self, ty: Ty) -> String {
        match ty {
            Ty::Scalar(scalar) => scalar.name().to_owned(),
            Ty::Adt(id) if self.adt(id).native == Some(Native::Function) => {
                let adt = self.adt(id);
                let mut params: Vec<_> =
                    adt.type_args.iter().map(|&ty| self.type_name(ty)).collect();
                let result = params.pop().unwrap_or_default();
                format!("{}({}) -> {result}", adt.name, params.join(", "))
            }
            Ty::Adt(id) => {
                let adt = self.adt(id);
                applied(
                    &adt.name,
                    adt.type_args.iter().map(|&arg| self.type_name(arg)),
                )
            }
            Ty::String => "string".to_owned(),
            Ty::Str => "str".to_owned(),
            Ty::Slice => "Slice<u8>".to_owned(),
            Ty::Bytes => "Bytes".to_owned(),
            Ty::Array(length) => format!("[u8; {length}]"),
            Ty::Vec(item) => format!("Vec<{}>", self.type_name(self.ty(item))),
            Ty::Unit => "unit".to_owned(),
            Ty::Never => "never".to_owned(),
            Ty::Opaque => "_".to_owned(),
        }
    }
}

/// `name<args>`, or `name` alone.
pub fn applied(name: &str, args: impl Iterator<Item = String>) -> String {
    let args: Vec<String> = args.collect();
    if args.is_empty() {
        name.to_owned()
    } else {
        format!("{name}<{}>", args.join(", "))
    }
}

impl TyId {
    pub fn of(scalar: Scalar) -> Self {
        let position = Scalar::ALL.iter().position(|&other| other == scalar);
        Self(position.unwrap_or_default() as u32)
    }

    pub fn scalar(self) -> Option<Scalar> {
        Scalar::ALL.get(self.index()).copied()
    }
}

impl Ty {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const I64: Self = Self::Scalar(Scalar::Int(IntTy::I64));
    pub const U8: Self = Self::Scalar(Scalar::Int(IntTy::U8));
    pub const USIZE: Self = Self::Scalar(Scalar::Int(IntTy::Usize));
}

impl AdtKind {
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Record => "record",
            Self::Class => "class",
            Self::Variant => "variant",
            Self::Resource => "resource",
        }
    }
}

impl Function {
    /// The target of each call that can run: those in its clauses and body.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.calls(false)
    }

    /// The target of each call in its `//@` lines.
    pub fn hint_callees(&self) -> impl Iterator<Item = FuncId> {
        self.calls(true)
    }

    fn calls(&self, in_hint: bool) -> impl Iterator<Item = FuncId> {
        self.exprs.iter().filter_map(move |expr| match expr.kind {
            ExprKind::Call(callee, _) if expr.in_hint == in_hint => Some(callee),
            _ => None,
        })
    }

    /// The direct sub-expressions in evaluation order. No `//@` line is among them.
    pub fn children(&self, id: ExprId) -> Vec<ExprId> {
        let values =
            |fields: &[(u32, ExprId)]| fields.iter().map(|&(_, value)| value).collect::<Vec<_>>();
        match &self.expr(id).kind {
            ExprKind::Literal(_)
            | ExprKind::Local(_)
            | ExprKind::Break
            | ExprKind::Continue
            | ExprKind::Missing => Vec::new(),
            ExprKind::Unary(_, only)
            | ExprKind::Field(only, _)
            | ExprKind::Upcast(only)
            | ExprKind::Try(only)
            | ExprKind::Return(only) => vec![*only],
            ExprKind::Binary(_, left, right) => vec![*left, *right],
            ExprKind::Call(_, args) | ExprKind::Builtin(_, args) => args.clone(),
            ExprKind::Construct { fields, .. } => values(fields),
            ExprKind::With(base, fields) => [vec![*base], values(fields)].concat(),
            ExprKind::Block(stmts, tail) => {
                let run = stmts.iter().filter(|stmt| !matches!(stmt, Stmt::Assert(_)));
                run.map(Stmt::value).chain(*tail).collect()
            }
            &ExprKind::Hint(hint) => match hint {
                Hint::LoopIndex(_) => Vec::new(),
                Hint::AtEntry(only)
                | Hint::Len(only)
                | Hint::Capacity(only)
                | Hint::CaseIndex(only) => vec![only],
                Hint::Implies(left, right) | Hint::Item(left, right) => vec![left, right],
                Hint::Quantified {
                    low, high, body, ..
                } => vec![low, high, body],
            },
            ExprKind::If(condition, then, otherwise) => {
                [*condition, *then].into_iter().chain(*otherwise).collect()
            }
            ExprKind::Match(scrutinee, arms) => {
                let arms = arms
                    .iter()
                    .flat_map(|arm| arm.guard.into_iter().chain([arm.body]));
                [*scrutinee].into_iter().chain(arms).collect()
            }
            ExprKind::Loop(the_loop) => {
                let (LoopHead::While(head) | LoopHead::For { sequence: head, .. }) = the_loop.head;
                vec![head, the_loop.body]
            }
        }
    }
}

impl Stmt {
    /// The expression that the statement evaluates or asserts.
    pub fn value(&self) -> ExprId {
        match *self {
            Self::Let(_, value)
            | Self::Assign(_, value)
            | Self::AssignField { value, .. }
            | Self::Expr(value)
            | Self::Assert(value) => value,
        }
    }
}

impl Span {
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this one to the end of `last`.
    pub fn to(self, last: Span) -> Span {
        Span {
            start: self.start,
            end: last.end,
        }
    }
}

impl IntTy {
    pub const ALL: [Self; 4] = [Self::I64, Self::I32, Self::U8, Self::Usize];

    pub fn min(self) -> i128 {
        match self {
            Self::I64 => i64::MIN.into(),
            Self::I32 => i32::MIN.into(),
            Self::U8 | Self::Usize => 0,
        }
    }

    pub fn max(self) -> i128 {
        match self {
            Self::I64 => i64::MAX.into(),
            Self::I32 => i32::MAX.into(),
            Self::U8 => u8::MAX.into(),
            Self::Usize => u64::MAX.into(),
        }
    }

    pub fn contains(self, value: i128) -> bool {
        self.min() <= value && value <= self.max()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::I64 => "i64",
            Self::I32 => "i32",
            Self::U8 => "u8",
            Self::Usize => "usize",
        }
    }

    /// What follows the digits of a literal: nothing for `i64`.
    pub fn suffix(self) -> &'static str {
        if self == Self::I64 { "" } else { self.name() }
    }
}

impl Scalar {
    pub const ALL: [Self; 8] = [
        Self::Int(IntTy::I64),
        Self::Int(IntTy::I32),
        Self::Int(IntTy::U8),
        Self::Int(IntTy::Usize),
        Self::Bool,
        Self::Char,
        Self::F32,
        Self::F64,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Int(int) => int.name(),
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::Bool => "bool",
            Self::Char => "char",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scalar| scalar.name() == name)
    }
}

macro_rules! operators {
    ($($variant:ident = $symbol:literal at $precedence:literal,)*) => {
        impl BinaryOp {
            pub fn symbol(self) -> &'static str {
                match self {
                    $(Self::$variant => $symbol,)*
                }
            }

            pub fn from_symbol(symbol: &str) -> Option<Self> {
                match symbol {
                    $($symbol => Some(Self::$variant),)*
                    _ => None,
                }
            }

            /// From 1, the loosest, to 6. All associate left.
            pub fn precedence(self) -> u8 {
                match self {
                    $(Self::$variant => $precedence,)*
                }
            }
        }
    };
}

operators! {
    Or = "||" at 1,
    And = "&&" at 2,
    Eq = "==" at 3,
    Ne = "!=" at 3,
    Lt = "<" at 4,
    Le = "<=" at 4,
    Gt = ">" at 4,
    Ge = ">=" at 4,
    Add = "+" at 5,
    Sub = "-" at 5,
    Mul = "*" at 6,
    Div = "/" at 6,
    Rem = "%" at 6,
}
