//! The constructors of integer terms. Sums are kept in one normal form.

use std::sync::Arc;

use crate::{Linear, Node, Range, Sort, Term, Terms};

/// A longer sum is kept whole inside the next, so that a chain of additions stays linear in size.
const LONGEST_SUM: usize = 16;
/// A longer table, read at an unknown index, gives an unknown byte.
const LONGEST_TABLE: usize = 512;

impl Linear {
    pub fn parts(&self) -> impl Iterator<Item = (Term, i128)> {
        self.atoms.iter().copied().zip(self.factors.iter().copied())
    }

    pub fn factor_of(&self, atom: Term) -> i128 {
        self.atoms
            .binary_search(&atom)
            .map_or(0, |at| self.factors[at])
    }

    fn of_atom(atom: Term) -> Self {
        Self {
            constant: 0,
            atoms: vec![atom],
            factors: vec![1],
        }
    }

    /// `self + factor * other`, unless a number overflows.
    pub(crate) fn plus(mut self, factor: i128, other: &Self) -> Option<Self> {
        self.constant = self
            .constant
            .checked_add(other.constant.checked_mul(factor)?)?;
        for (atom, own) in other.parts() {
            let at = self.atoms.binary_search(&atom).unwrap_or_else(|at| {
                self.atoms.insert(at, atom);
                self.factors.insert(at, 0);
                at
            });
            self.factors[at] = self.factors[at].checked_add(own.checked_mul(factor)?)?;
            if self.factors[at] == 0 {
                self.atoms.remove(at);
                self.factors.remove(at);
            }
        }
        Some(self)
    }
}

impl Terms {
    pub fn linear(&self, term: Term) -> Linear {
        match self.node(term) {
            &Node::Int(constant) => Linear {
                constant,
                ..Linear::default()
            },
            Node::Linear(linear) => linear.clone(),
            _ => Linear::of_atom(term),
        }
    }

    pub(crate) fn of_linear(&mut self, linear: Linear) -> Term {
        match (linear.constant, &linear.atoms[..], &linear.factors[..]) {
            (constant, [], _) => return self.int(constant),
            (0, &[atom], [1]) => return atom,
            _ => {}
        }
        let point = |value| Range::new(value, value);
        let range = linear
            .parts()
            .fold(point(linear.constant), |sum, (atom, factor)| {
                sum.plus(self.range(atom).times(point(factor)))
            });
        self.number(Node::Linear(linear), range)
    }

    /// The sum of each term times its factor.
    pub fn combine(&mut self, parts: &[(Term, i128)]) -> Term {
        let merged = |as_linear: &dyn Fn(Term) -> Linear| {
            let add = |sum: Linear, &(term, factor)| sum.plus(factor, &as_linear(term));
            parts.iter().try_fold(Linear::default(), add)
        };
        let whole = |term| match self.as_int(term) {
            Some(_) => self.linear(term),
            None => Linear::of_atom(term),
        };
        let linear = merged(&|term| self.linear(term))
            .filter(|sum| sum.atoms.len() <= LONGEST_SUM.max(parts.len()))
            .or_else(|| merged(&whole))
            .or_else(|| merged(&Linear::of_atom));
        if let Some(linear) = linear {
            return self.of_linear(linear);
        }
        // Even the factors overflow, so each product is kept apart.
        parts.iter().fold(self.int(0), |sum, &(term, factor)| {
            let factor = self.int(factor);
            let product = self.intern(Node::Mul([term, factor]), Sort::Int(Range::ALL));
            self.add(sum, product)
        })
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.combine(&[(a, 1), (b, 1)])
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.combine(&[(a, 1), (b, -1)])
    }

    pub fn offset(&mut self, a: Term, by: i128) -> Term {
        let by = self.int(by);
        self.add(a, by)
    }

    pub fn mul(&mut self, a: Term, b: Term) -> Term {
        for (one, other) in [(a, b), (b, a)] {
            match *self.node(one) {
                Node::Int(factor) => return self.combine(&[(other, factor)]),
                Node::Ite([condition, x, y]) if self.as_int(x).and(self.as_int(y)).is_some() => {
                    let (x, y) = (self.mul(x, other), self.mul(y, other));
                    return self.ite(condition, x, y);
                }
                Node::Linear(Linear {
                    constant: 0,
                    ref atoms,
                    ref factors,
                }) if atoms.len() == 1 => {
                    let (atom, factor) = (atoms[0], factors[0]);
                    let product = self.mul(atom, other);
                    return self.combine(&[(product, factor)]);
                }
                _ => {}
            }
        }
        let mut range = self.range(a).times(self.range(b));
        if a == b {
            range = range.meet(Range::new(0, i128::MAX));
        }
        self.number(Node::Mul([a.min(b), a.max(b)]), range)
    }

    pub fn quot(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.as_int(a), self.as_int(b));
        match (x.zip(y).and_then(|(x, y)| x.checked_div(y)), y) {
            (Some(value), _) => return self.int(value),
            (_, Some(sign @ -1..=1)) => return self.combine(&[(a, sign)]),
            // A number stays one division deep however many digits are taken off it.
            (_, Some(y @ 2..)) => {
                if let Node::Quot([base, divisor]) = *self.node(a)
                    && let Some(product @ 2..) =
                        self.as_int(divisor).and_then(|it| it.checked_mul(y))
                {
                    let product = self.int(product);
                    return self.quot(base, product);
                }
            }
            _ => {}
        }
        self.number(Node::Quot([a, b]), self.range(a).quotient(self.range(b)))
    }

    pub fn rem(&mut self, a: Term, b: Term) -> Term {
        let (x, y) = (self.as_int(a), self.as_int(b));
        let (dividend, divisor) = (self.range(a), self.range(b));
        match x.zip(y).and_then(|(x, y)| x.checked_rem(y)) {
            Some(value) => self.int(value),
            _ if a == b => self.int(0),
            _ if y == Some(0) || dividend.is_non_negative() && dividend.is_below(divisor) => a,
            _ => self.number(Node::Rem([a, b]), dividend.remainder(divisor)),
        }
    }

    /// The value of `a` where it is in the range, else the nearest end of the range.
    pub fn clamp(&mut self, mut a: Term, range: Range) -> Term {
        for (end, is_low) in [(range.low(), true), (range.high(), false)] {
            let Some(end) = end else { continue };
            let (bound, own) = (self.int(end), self.range(a));
            let (is_inside, side) = match is_low {
                true => (self.le(bound, a), Range::new(end, i128::MAX)),
                false => (self.le(a, bound), Range::new(i128::MIN, end)),
            };
            a = match self.as_bool(is_inside) {
                Some(true) => a,
                Some(false) => bound,
                None => {
                    let range = own.meet(side).hull(Range::new(end, end));
                    self.number(Node::Ite([is_inside, a, bound]), range)
                }
            };
        }
        a
    }

    pub fn table(&mut self, bytes: &Arc<[u8]>, index: Term) -> Term {
        let byte_at = |index: i128| usize::try_from(index).ok().and_then(|it| bytes.get(it));
        if let Some(index) = self.as_int(index) {
            return self.int(byte_at(index).map_or(0, |&byte| byte.into()));
        }
        if self.free(index) != 0 || bytes.len() > LONGEST_TABLE {
            let largest = bytes.iter().max().map_or(0, |&byte| byte.into());
            return self.number(Node::Table(bytes.clone(), index), Range::new(0, largest));
        }
        let mut item = self.int(0);
        for position in (-1..bytes.len() as i128).rev() {
            let (last, byte) = (
                self.int(position),
                byte_at(position).map_or(0, |&it| it.into()),
            );
            let (is_reached, byte) = (self.le(index, last), self.int(byte));
            item = self.ite(is_reached, byte, item);
        }
        item
    }

    /// What both sides add is added after the choice, which keeps a counter's steps apart.
    pub(crate) fn choose_number(&mut self, condition: Term, a: Term, b: Term) -> Term {
        let other = self.linear(b);
        let shared: Vec<_> = (self.linear(a).parts())
            .filter(|&(atom, factor)| other.factor_of(atom) == factor)
            .collect();
        let common = self.combine(&shared);
        let (x, y) = (self.sub(a, common), self.sub(b, common));
        let choice = self.number(
            Node::Ite([condition, x, y]),
            self.range(x).hull(self.range(y)),
        );
        self.add(common, choice)
    }
}
