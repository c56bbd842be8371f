//! Expressions, which are also the one language of hints: invariants, facts about results, measures
//! and suggestions. None holds an index into the program, so each can be cached or put in a certificate.

use std::ops;
use std::sync::Arc;

use semaprax_smt::Rounded;
use serde::{Deserialize, Serialize};

use super::{Symbol, VarId};

/// A stored expression may have this many nodes.
const LARGEST_STORED: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "Vec<Token>", try_from = "Vec<Token>")]
pub enum Expr {
    Int(i128),
    Bool(bool),
    Var(VarId),
    /// Bound by the nearest operation that names this number.
    Index(u8),
    Op(Op, Arc<[Expr]>),
}

/// A sequence is a length, a capacity, and an item for every integer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Add,
    Sub,
    Mul,
    /// Rounds toward zero. By zero it is 0.
    Div,
    /// By zero it is the dividend.
    Rem,
    Le,
    Lt,
    /// Of any two values of one type. Sequences are compared at every integer.
    Eq,
    Not,
    And,
    Or,
    Implies,
    Ite,
    Tuple,
    Field(u32),
    Bytes(Arc<[u8]>),
    /// Of a length, a capacity, and the item at this index.
    Sequence(u8),
    Len,
    Capacity,
    Item,
    /// Of a sequence, an index and an item.
    Store,
    /// Of a sequence, a length and a capacity.
    Resize,
    /// Of the first index, the index that is not reached, and the body.
    Forall(u8),
    Sum(u8),
    /// Some function of the operands, of which only the name and the range are known.
    Unknown(
        Arc<str>,
        #[serde(with = "decimal")] i128,
        #[serde(with = "decimal")] i128,
    ),
    /// Of floats, which are integers: see [`Rounded`].
    Rounded(Rounded),
    Text(TextFunction),
    /// The operand's value when the innermost loop was entered.
    AtEntry,
    /// The result of a pure function, and whether it has one.
    Call(Symbol),
    Returns(Symbol),
}

/// Of a text's bytes alone, whatever stands past its end. It is computed where its operands are
/// constants, and is otherwise unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TextFunction {
    /// Its position among all sequences of bytes, in ascending order. It is never computed.
    Rank,
    /// Of two: -1, 0 or 1.
    Compare,
    Characters,
    /// Of a text, a word and an offset: the first hit from there, or -1.
    Find,
    TrimmedStart,
    TrimmedEnd,
    /// 0 or 1.
    IsUtf8,
    /// 0 or 1: whether it spells an `i64`.
    IsNumber,
    Number,
    /// Of an integer, as a text.
    Decimal,
}

impl Op {
    pub fn of(self, operands: impl Into<Arc<[Expr]>>) -> Expr {
        Expr::Op(self, operands.into())
    }
}

impl Expr {
    pub fn unit() -> Self {
        Op::Tuple.of([])
    }

    pub fn as_op(&self) -> Option<(&Op, &[Expr])> {
        match self {
            Self::Op(op, operands) => Some((op, operands)),
            _ => None,
        }
    }

    pub fn le(&self, other: impl Into<Self>) -> Self {
        Op::Le.of([self.clone(), other.into()])
    }

    pub fn lt(&self, other: impl Into<Self>) -> Self {
        Op::Lt.of([self.clone(), other.into()])
    }

    pub fn ge(&self, other: impl Into<Self>) -> Self {
        Op::Le.of([other.into(), self.clone()])
    }

    pub fn equals(&self, other: impl Into<Self>) -> Self {
        Op::Eq.of([self.clone(), other.into()])
    }

    pub fn within(&self, low: impl Into<Self>, high: impl Into<Self>) -> Self {
        self.ge(low) & self.le(high)
    }

    pub fn implies(&self, other: Self) -> Self {
        match (self, &other) {
            (Self::Bool(true), _) | (_, Self::Bool(true)) => other,
            _ => Op::Implies.of([self.clone(), other]),
        }
    }

    pub fn select(&self, then: impl Into<Self>, otherwise: impl Into<Self>) -> Self {
        match (then.into(), otherwise.into()) {
            (then, otherwise) if then == otherwise => then,
            (then, Self::Bool(false)) => self.clone() & then,
            (Self::Bool(true), otherwise) => self.clone() | otherwise,
            (then, Self::Bool(true)) => !self.clone() | then,
            (Self::Bool(false), otherwise) => !self.clone() & otherwise,
            (then, otherwise) => Op::Ite.of([self.clone(), then, otherwise]),
        }
    }

    pub fn field(&self, field: usize) -> Self {
        match self.as_op() {
            Some((Op::Tuple, fields)) if field < fields.len() => fields[field].clone(),
            _ => Op::Field(field as u32).of([self.clone()]),
        }
    }

    pub fn length(&self) -> Self {
        Op::Len.of([self.clone()])
    }

    pub fn capacity(&self) -> Self {
        Op::Capacity.of([self.clone()])
    }

    pub fn item(&self, index: impl Into<Self>) -> Self {
        Op::Item.of([self.clone(), index.into()])
    }

    pub fn at_entry(&self) -> Self {
        Op::AtEntry.of([self.clone()])
    }

    /// The expression with each subexpression that `replacement` answers for replaced, outermost first.
    pub fn rewrite(&self, replacement: &mut dyn FnMut(&Self) -> Option<Self>) -> Self {
        replacement(self).unwrap_or_else(|| match self {
            Self::Op(op, operands) => {
                let operands: Vec<_> = operands.iter().map(|it| it.rewrite(replacement)).collect();
                match (op, &operands[..]) {
                    (&Op::Field(field), [tuple]) => tuple.field(field as usize),
                    _ => op.clone().of(operands),
                }
            }
            _ => self.clone(),
        })
    }

    /// Whether the test holds of it or of any part of it.
    pub fn any(&self, test: &mut dyn FnMut(&Self) -> bool) -> bool {
        test(self)
            || self
                .as_op()
                .is_some_and(|(_, parts)| parts.iter().any(|it| it.any(test)))
    }

    /// It holds no quantifier and no call.
    pub fn is_plain(&self) -> bool {
        !self.any(&mut |part| {
            matches!(
                part,
                Self::Op(Op::Forall(_) | Op::Call(_) | Op::Returns(_), _)
            )
        })
    }

    /// Whether it has more nodes than this, with shared ones counted each time.
    pub fn is_larger_than(&self, mut nodes: usize) -> bool {
        self.any(&mut |_| nodes.checked_sub(1).map(|left| nodes = left).is_none())
    }
}

impl From<i128> for Expr {
    fn from(value: i128) -> Self {
        Self::Int(value)
    }
}

impl From<bool> for Expr {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

/// Each operator, with the operand that leaves the other as it is.
macro_rules! operators {
    ($($name:ident::$method:ident = $op:ident, left: $left:expr, right: $right:expr;)*) => {$(
        impl<T: Into<Expr>> ops::$name<T> for Expr {
            type Output = Expr;

            fn $method(self, other: T) -> Expr {
                match (self, other.into()) {
                    (neutral, other) if Some(&neutral) == $left.as_ref() => other,
                    (own, neutral) if Some(&neutral) == $right.as_ref() => own,
                    (own, other) => Op::$op.of([own, other]),
                }
            }
        }
    )*};
}

operators! {
    Add::add = Add, left: Some(Expr::Int(0)), right: Some(Expr::Int(0));
    Sub::sub = Sub, left: None, right: Some(Expr::Int(0));
    Mul::mul = Mul, left: Some(Expr::Int(1)), right: Some(Expr::Int(1));
    Div::div = Div, left: None, right: Some(Expr::Int(1));
    Rem::rem = Rem, left: None, right: None;
    BitAnd::bitand = And, left: Some(Expr::Bool(true)), right: Some(Expr::Bool(true));
    BitOr::bitor = Or, left: Some(Expr::Bool(false)), right: Some(Expr::Bool(false));
}

impl ops::Not for Expr {
    type Output = Self;

    fn not(self) -> Self {
        match self.as_op() {
            Some((Op::Not, [inner])) => inner.clone(),
            Some((Op::Le, [a, b])) => b.lt(a),
            Some((Op::Lt, [a, b])) => b.le(a),
            _ => match self {
                Self::Bool(value) => Self::Bool(!value),
                _ => Op::Not.of([self]),
            },
        }
    }
}

/// An expression is stored in postfix order, since JSON readers limit nesting.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Token {
    Int(#[serde(with = "decimal")] i128),
    Bool(bool),
    Var(VarId),
    Index(u8),
    /// With the number of its operands.
    Op(Op, usize),
}

impl From<Expr> for Vec<Token> {
    fn from(expr: Expr) -> Self {
        let (mut pending, mut tokens) = (vec![&expr], Vec::new());
        while let Some(expr) = pending.pop() {
            tokens.push(match *expr {
                Expr::Int(value) => Token::Int(value),
                Expr::Bool(value) => Token::Bool(value),
                Expr::Var(var) => Token::Var(var),
                Expr::Index(index) => Token::Index(index),
                Expr::Op(ref op, ref operands) => {
                    pending.extend(operands.iter());
                    Token::Op(op.clone(), operands.len())
                }
            });
        }
        tokens.reverse();
        tokens
    }
}

impl TryFrom<Vec<Token>> for Expr {
    type Error = &'static str;

    fn try_from(tokens: Vec<Token>) -> Result<Self, Self::Error> {
        const MALFORMED: &str = "an expression is malformed or too large";
        let mut stack = Vec::new();
        for token in Some(tokens)
            .filter(|it| it.len() <= LARGEST_STORED)
            .ok_or(MALFORMED)?
        {
            let expr = match token {
                Token::Int(value) => Self::Int(value),
                Token::Bool(value) => Self::Bool(value),
                Token::Var(var) => Self::Var(var),
                Token::Index(index) => Self::Index(index),
                Token::Op(op, count) => {
                    op.of(stack.split_off(stack.len().checked_sub(count).ok_or(MALFORMED)?))
                }
            };
            stack.push(expr);
        }
        stack.pop().filter(|_| stack.is_empty()).ok_or(MALFORMED)
    }
}

/// JSON numbers are not exact beyond 53 bits.
mod decimal {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &i128, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(value)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<i128, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(Error::custom)
    }
}
