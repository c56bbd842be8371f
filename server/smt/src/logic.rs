//! The constructors of comparisons and connectives.

use crate::{Linear, Node, Sort, Term, Terms};

impl Terms {
    pub fn le(&mut self, a: Term, b: Term) -> Term {
        if self.range(a).is_at_most(self.range(b)) || self.range(b).is_below(self.range(a)) {
            return self.bool(self.range(a).is_at_most(self.range(b)));
        }
        let difference = self.sub(a, b);
        match self.split(difference) {
            Some((sum, bound, false)) => self.at_most(sum, bound),
            Some((sum, bound, true)) => {
                let below = self.at_most(sum, bound - 1);
                self.not(below)
            }
            None => self.at_most(difference, 0),
        }
    }

    fn at_most(&mut self, a: Term, bound: i128) -> Term {
        let bound = self.int(bound);
        match (self.range(a), self.range(bound)) {
            (a, bound) if a.is_at_most(bound) => self.bool(true),
            (a, bound) if bound.is_below(a) => self.bool(false),
            _ => self.intern(Node::Le([a, bound]), Sort::Bool),
        }
    }

    /// Writes a term as `sum - bound`, or if the flag is set as `bound - sum`, where the sum has no
    /// constant and starts with a positive factor. So a comparison has one spelling.
    fn split(&mut self, term: Term) -> Option<(Term, i128, bool)> {
        let linear = self.linear(term);
        let sign = linear.factors.first().map_or(1, |factor| factor.signum());
        let mut linear = Linear::default().plus(sign, &linear)?;
        let bound = std::mem::take(&mut linear.constant).checked_neg()?;
        Some((self.of_linear(linear), bound, sign < 0))
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let reversed = self.le(b, a);
        self.not(reversed)
    }

    /// Of two integers or two booleans.
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        if !self.is_bool(a) {
            let difference = self.sub(a, b);
            return self
                .polynomial_is_zero(difference)
                .unwrap_or_else(|| self.is_zero(difference));
        }
        let (a, b) = (a.min(b), a.max(b));
        match (self.as_bool(a), self.as_bool(b)) {
            _ if a == b => self.bool(true),
            (Some(_), _) | (_, Some(_)) => {
                let opposite = self.not(b);
                self.ite(a, b, opposite)
            }
            _ => self.intern(Node::Eq([a, b]), Sort::Bool),
        }
    }

    pub(crate) fn is_zero(&mut self, term: Term) -> Term {
        let (sum, value, _) = self.split(term).unwrap_or((term, 0, false));
        let value = self.int(value);
        let (own, other) = (self.range(sum), self.range(value));
        match *self.node(sum) {
            _ if sum == value => self.bool(true),
            _ if own.is_below(other) || other.is_below(own) => self.bool(false),
            // The case of a variant that was just chosen.
            Node::Ite([condition, a, b]) if self.as_int(a).and(self.as_int(b)).is_some() => {
                let (a, b) = (self.bool(a == value), self.bool(b == value));
                self.ite(condition, a, b)
            }
            _ => self.intern(Node::Eq([sum, value]), Sort::Bool),
        }
    }

    pub fn is(&mut self, a: Term, value: i128) -> Term {
        let value = self.int(value);
        self.eq(a, value)
    }

    pub fn within(&mut self, a: Term, low: i128, high: i128) -> Term {
        let (low, high) = (self.int(low), self.int(high));
        let (above, below) = (self.le(low, a), self.le(a, high));
        self.and(above, below)
    }

    /// `low <= a < high`
    pub fn inside(&mut self, a: Term, low: Term, high: Term) -> Term {
        let (above, below) = (self.le(low, a), self.lt(a, high));
        self.and(above, below)
    }

    pub fn not(&mut self, a: Term) -> Term {
        match *self.node(a) {
            Node::Bool(value) => self.bool(!value),
            Node::Not(inner) => inner,
            _ => self.intern(Node::Not(a), Sort::Bool),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.all_of([a, b])
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let b = self.not(b);
        self.and(a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.any_of([a, b])
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let a = self.not(a);
        self.or(a, b)
    }

    pub fn all_of(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(terms, true, Node::And)
    }

    pub fn any_of(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        self.junction(terms, false, Node::Or)
    }

    fn junction(
        &mut self,
        terms: impl IntoIterator<Item = Term>,
        neutral: bool,
        node: fn(Box<[Term]>) -> Node,
    ) -> Term {
        let mut kept = Vec::new();
        for term in terms {
            match self.as_bool(term) {
                Some(value) if value != neutral => return term,
                Some(_) => {}
                None => kept.push(term),
            }
        }
        kept.sort_unstable();
        kept.dedup();
        match kept[..] {
            [] => self.bool(neutral),
            [only] => only,
            [a, b] if *self.node(b) == Node::Not(a) => self.bool(!neutral),
            _ => self.intern(node(kept.into()), Sort::Bool),
        }
    }

    /// Of two integers or two booleans.
    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        match (self.node(condition), self.as_bool(a), self.as_bool(b)) {
            _ if a == b => a,
            (Node::Bool(true), ..) => a,
            (Node::Bool(false), ..) => b,
            (&Node::Not(inner), ..) => self.ite(inner, b, a),
            (_, Some(true), _) => self.or(condition, b),
            (_, Some(false), _) => self.and_not(b, condition),
            (_, _, Some(true)) => self.implies(condition, a),
            (_, _, Some(false)) => self.and(condition, a),
            _ if self.is_bool(a) => self.intern(Node::Ite([condition, a, b]), Sort::Bool),
            _ => self.choose_number(condition, a, b),
        }
    }

    /// An integer as it is, and a boolean as 0 or 1.
    pub fn as_number(&mut self, term: Term) -> Term {
        if !self.is_bool(term) {
            return term;
        }
        let (one, zero) = (self.int(1), self.int(0));
        self.ite(term, one, zero)
    }
}
