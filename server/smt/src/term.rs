//! The store of terms. Equal terms are one value, so they compare in constant time.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Range, Rounded};

pub struct Terms {
    identity: u64,
    entries: Vec<Entry>,
    by_node: FxHashMap<Node, Term>,
    /// How often a term was asked for, whether it was new or not.
    pub(crate) work: usize,
    pub(crate) symbols: Vec<Symbol>,
    by_key: FxHashMap<(String, usize, Sort), SymbolId>,
}

/// Operands are always older than the term that uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(pub(crate) u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(pub(crate) u32);

/// An integer that a [`Binder`] binds. There are 64.
pub type Variable = u8;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Int(i128),
    Bool(bool),
    /// An unknown, or with arguments an unknown function.
    Apply(SymbolId, Box<[Term]>),
    Bound(Variable),
    Linear(Linear),
    Mul([Term; 2]),
    /// Rounds toward zero. By zero it is 0.
    Quot([Term; 2]),
    /// Has the sign of the dividend. By zero it is the dividend.
    Rem([Term; 2]),
    /// The byte at an index, or 0 outside the table.
    Table(Arc<[u8]>, Term),
    Le([Term; 2]),
    Eq([Term; 2]),
    Not(Term),
    And(Box<[Term]>),
    Or(Box<[Term]>),
    Ite([Term; 3]),
    /// The first bound, the bound that is not reached, and the body.
    Binder(Binder, Variable, [Term; 3]),
}

/// A constant plus multiples of terms, which are sorted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Linear {
    pub constant: i128,
    pub atoms: Vec<Term>,
    pub factors: Vec<i128>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binder {
    Forall,
    Sum,
    /// A number that names the body as a function of all integers. The bounds mean nothing.
    Lambda,
}

/// A symbol's range is asserted of it; any other term's range is merely derived.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Bool,
    Int(Range),
}

struct Entry {
    node: Node,
    sort: Sort,
    /// One bit for each [`Variable`] that is free in it.
    free: u64,
}

pub(crate) struct Symbol {
    pub label: String,
    sort: Sort,
    /// What it means, if it is not an unknown.
    pub rounded: Option<Rounded>,
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        match self {
            Self::Int(_) | Self::Bool(_) | Self::Bound(_) => &[],
            Self::Apply(_, terms) | Self::And(terms) | Self::Or(terms) => terms,
            Self::Linear(linear) => &linear.atoms,
            Self::Mul(terms) | Self::Quot(terms) | Self::Rem(terms) => terms,
            Self::Le(terms) | Self::Eq(terms) => terms,
            Self::Not(term) | Self::Table(_, term) => std::slice::from_ref(term),
            Self::Ite(terms) | Self::Binder(_, _, terms) => terms,
        }
    }

    /// The operands that a solver sees. To it a binder is an unknown, of which lemmas tell.
    pub(crate) fn visible(&self) -> &[Term] {
        match self {
            Self::Binder(..) => &[],
            _ => self.operands(),
        }
    }
}

impl Default for Terms {
    fn default() -> Self {
        static STORES: AtomicU64 = AtomicU64::new(0);
        Self {
            identity: STORES.fetch_add(1, Ordering::Relaxed),
            entries: Vec::new(),
            by_node: FxHashMap::default(),
            work: 0,
            symbols: Vec::new(),
            by_key: FxHashMap::default(),
        }
    }
}

impl Terms {
    /// Differs from that of every other store. A store only grows, so its terms keep their meaning.
    pub fn identity(&self) -> u64 {
        self.identity
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn node(&self, term: Term) -> &Node {
        &self.entries[term.0 as usize].node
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

    /// One bit for each [`Variable`] that is free in the term.
    pub fn free(&self, term: Term) -> u64 {
        self.entries[term.0 as usize].free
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

    pub fn int(&mut self, value: i128) -> Term {
        self.intern(Node::Int(value), Sort::Int(Range::new(value, value)))
    }

    pub fn bool(&mut self, value: bool) -> Term {
        self.intern(Node::Bool(value), Sort::Bool)
    }

    /// A symbol like no other. Only the label is ever printed.
    pub fn new_symbol(&mut self, label: &str, sort: Sort) -> SymbolId {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '_' };
        let label = label.chars().take(40).map(plain).collect();
        // An empty range would make every formula that holds the symbol unsatisfiable.
        let sort = match sort {
            Sort::Int(range) if range.is_empty() => Sort::Int(Range::ALL),
            _ => sort,
        };
        self.symbols.push(Symbol {
            label,
            sort,
            rounded: None,
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    pub fn fresh(&mut self, label: &str, sort: Sort) -> Term {
        let symbol = self.new_symbol(label, sort);
        self.apply(symbol, &[])
    }

    /// The same key, sort and arguments always give the same term. The arguments are integers.
    pub fn unknown(&mut self, key: &str, label: &str, sort: Sort, args: &[Term]) -> Term {
        let symbol = self.named(key, label, sort, args.len());
        self.apply(symbol, args)
    }

    pub(crate) fn named(&mut self, key: &str, label: &str, sort: Sort, arity: usize) -> SymbolId {
        let key = (key.to_owned(), arity, sort);
        self.by_key.get(&key).copied().unwrap_or_else(|| {
            let symbol = self.new_symbol(label, sort);
            self.by_key.insert(key, symbol);
            symbol
        })
    }

    pub fn apply(&mut self, symbol: SymbolId, args: &[Term]) -> Term {
        let (node, symbol) = (
            Node::Apply(symbol, args.into()),
            &self.symbols[symbol.0 as usize],
        );
        let Some(function) = symbol.rounded else {
            return self.intern(node, symbol.sort);
        };
        let ranges: Vec<_> = args.iter().map(|&arg| self.range(arg)).collect();
        self.number(node, function.range(&ranges))
    }

    /// The roots and all of them that a solver sees, operands first.
    pub fn support(&self, roots: &[Term]) -> Vec<Term> {
        self.below(roots, Node::visible)
    }

    /// The roots and all that they are built from, operands first.
    pub fn subterms(&self, roots: &[Term]) -> Vec<Term> {
        self.below(roots, Node::operands)
    }

    /// The order follows the formula alone, and not what else is in the store.
    fn below(&self, roots: &[Term], operands: fn(&Node) -> &[Term]) -> Vec<Term> {
        let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
        let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, is_expanded)) = pending.pop() {
            if is_expanded {
                found.push(term);
            } else if seen.insert(term) {
                pending.push((term, true));
                pending.extend(
                    operands(self.node(term))
                        .iter()
                        .rev()
                        .map(|&it| (it, false)),
                );
            }
        }
        found
    }

    /// A product of unknowns, or a division by one.
    pub fn is_nonlinear(&self, term: Term) -> bool {
        match *self.node(term) {
            Node::Mul(_) => true,
            Node::Quot([_, b]) | Node::Rem([_, b]) => self.as_int(b).is_none(),
            _ => false,
        }
    }

    pub(crate) fn intern(&mut self, node: Node, sort: Sort) -> Term {
        self.work += 1;
        if let Some(&known) = self.by_node.get(&node) {
            return known;
        }
        let free = match node {
            Node::Bound(variable) => 1 << variable,
            Node::Binder(_, variable, [low, high, body]) => {
                self.free(low) | self.free(high) | self.free(body) & !(1 << variable)
            }
            _ => node
                .operands()
                .iter()
                .fold(0, |all, &it| all | self.free(it)),
        };
        let term = Term(self.entries.len() as u32);
        self.by_node.insert(node.clone(), term);
        self.entries.push(Entry { node, sort, free });
        term
    }

    /// An integer term, or the one value that its range allows.
    pub(crate) fn number(&mut self, node: Node, range: Range) -> Term {
        match range.bounds() {
            Some((low, high)) if low == high => self.int(low),
            _ => self.intern(node, Sort::Int(range)),
        }
    }
}
