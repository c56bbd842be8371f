//! Small questions about the HIR, and how its parts are spelled in source.

use std::ops::Range;

use super::{
    AdtKind, BinaryOp, ExprId, ExprKind, FuncId, Function, IntTy, LoopHead, Program, Scalar, Span,
    Stmt, Ty,
};

impl Program {
    /// The type as source spells it.
    pub fn type_name(&self, ty: Ty) -> String {
        match ty {
            Ty::Scalar(scalar) => scalar.name().to_owned(),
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
            Ty::Vec(item) => format!("Vec<{}>", item.name()),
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
    /// The target of each call in its clauses, body and loop invariants.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Call(callee, _) => Some(callee),
            _ => None,
        })
    }

    /// The direct sub-expressions in evaluation order. Loop invariants are not among them.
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
            ExprKind::Block(stmts, tail) => stmts.iter().map(Stmt::value).chain(*tail).collect(),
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
    /// The expression that the statement evaluates.
    pub fn value(&self) -> ExprId {
        match *self {
            Self::Let(_, value)
            | Self::Assign(_, value)
            | Self::AssignField { value, .. }
            | Self::Expr(value) => value,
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
        let others = [Self::Bool, Self::Char, Self::F32, Self::F64];
        IntTy::ALL
            .map(Self::Int)
            .into_iter()
            .chain(others)
            .find(|scalar| scalar.name() == name)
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
