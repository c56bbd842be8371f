//! Typed terms over unbounded integers and booleans, shared and lightly simplified as they are built.

mod hardness;
mod lean;
mod range;
mod simplify;
mod smt;

use rustc_hash::FxHashMap;

pub use range::Range;
pub use smt::logic;

#[derive(Default)]
pub struct Terms {
    entries: Vec<Entry>,
    by_node: FxHashMap<Node, Term>,
    symbols: Vec<Symbol>,
    by_key: FxHashMap<String, SymbolId>,
}

/// Operands are always older than the term that uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Int(i128),
    Bool(bool),
    /// An unknown, or with arguments an unknown function.
    Apply(SymbolId, Box<[Term]>),
    Arith(Arith, [Term; 2]),
    Le([Term; 2]),
    Eq([Term; 2]),
    Not(Term),
    And(Box<[Term]>),
    Or(Box<[Term]>),
    Ite([Term; 3]),
}

/// Division rounds toward zero, as the language's does. By zero, its value is unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arith {
    Add,
    Sub,
    Mul,
    Quot,
    Rem,
}

/// A symbol's range is asserted of it; any other term's range is merely derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Bool,
    Int(Range),
}

struct Entry {
    node: Node,
    sort: Sort,
}

struct Symbol {
    label: String,
    arity: usize,
    sort: Sort,
}

impl Sort {
    pub fn widened(self) -> Self {
        if self == Self::Bool {
            self
        } else {
            Self::Int(Range::ALL)
        }
    }
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Int(_) | Self::Bool(_) => &[],
            Self::Apply(_, terms) | Self::And(terms) | Self::Or(terms) => terms,
            Self::Arith(_, terms) | Self::Le(terms) | Self::Eq(terms) => terms,
            Self::Not(term) => std::slice::from_ref(term),
            Self::Ite(terms) => terms,
        }
    }
}

impl Terms {
    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term.0 as usize].node
    }

    pub fn sort(&self, term: Term) -> Sort {
        self.entries[term.0 as usize].sort
    }

    pub fn is_bool(&self, term: Term) -> bool {
        self.entries[term.0 as usize].sort == Sort::Bool
    }

    pub fn range(&self, term: Term) -> Range {
        match self.entries[term.0 as usize].sort {
            Sort::Int(range) => range,
            Sort::Bool => Range::ALL,
        }
    }

    pub fn as_int(&self, term: Term) -> Option<i128> {
        match self.node(term) {
            Node::Int(value) => Some(*value),
            _ => None,
        }
    }

    pub fn as_bool(&self, term: Term) -> Option<bool> {
        match self.node(term) {
            Node::Bool(value) => Some(*value),
            _ => None,
        }
    }

    /// An integer, or a boolean as 0 or 1.
    pub fn as_constant(&self, term: Term) -> Option<i128> {
        self.as_int(term).or(self.as_bool(term).map(i128::from))
    }

    pub fn is_false(&self, term: Term) -> bool {
        self.as_bool(term) == Some(false)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn all(&self) -> impl Iterator<Item = Term> + use<> {
        (0..self.entries.len() as u32).map(Term)
    }

    pub fn int(&mut self, value: i128) -> Term {
        self.intern(Node::Int(value), Sort::Int(Range::new(value, value)))
    }

    pub fn bool(&mut self, value: bool) -> Term {
        self.intern(Node::Bool(value), Sort::Bool)
    }

    /// The same key, arity and sort always give the same symbol. Only the label is ever printed.
    pub fn symbol(&mut self, key: &str, label: &str, arity: usize, sort: Sort) -> SymbolId {
        let next = SymbolId(self.symbols.len() as u32);
        let key = format!("{key}/{arity}/{sort:?}");
        *self.by_key.entry(key).or_insert_with(|| {
            let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
            let label = label.chars().take(40).map(plain).collect();
            self.symbols.push(Symbol { label, arity, sort });
            next
        })
    }

    pub fn apply(&mut self, symbol: SymbolId, args: &[Term]) -> Term {
        let sort = self.symbols[symbol.0 as usize].sort;
        self.intern(Node::Apply(symbol, args.into()), sort)
    }

    /// The roots and all that they are built from, operands first.
    pub fn support(&self, roots: &[Term]) -> Vec<Term> {
        let mut seen = vec![false; self.entries.len()];
        let mut pending = roots.to_vec();
        while let Some(term) = pending.pop() {
            if !std::mem::replace(&mut seen[term.0 as usize], true) {
                pending.extend(self.node(term).operands());
            }
        }
        self.all().filter(|term| seen[term.0 as usize]).collect()
    }

    pub fn has_nonlinear(&self) -> bool {
        self.all().any(|term| self.is_nonlinear(term))
    }

    /// A product of unknowns, or a division by one.
    pub fn is_nonlinear(&self, term: Term) -> bool {
        match *self.node(term) {
            Node::Arith(Arith::Mul, [a, b]) => self.as_int(a).or(self.as_int(b)).is_none(),
            Node::Arith(Arith::Quot | Arith::Rem, [_, b]) => self.as_int(b).is_none_or(|b| b == 0),
            _ => false,
        }
    }

    fn intern(&mut self, node: Node, sort: Sort) -> Term {
        let next = Term(self.entries.len() as u32);
        *self.by_node.entry(node).or_insert_with_key(|node| {
            let node = node.clone();
            self.entries.push(Entry { node, sort });
            next
        })
    }
}
