//! The constructors of compound terms. Each rewrite here is trusted, so they are few and local.

use semaprax_lang::hir::BinaryOp;

use super::{Arith, Node, Range, Sort, Term, Terms};

impl Arith {
    pub fn of(op: BinaryOp) -> Option<Self> {
        let all = [Self::Add, Self::Sub, Self::Mul, Self::Quot, Self::Rem];
        all.into_iter().find(|arith| arith.operator() == op)
    }

    pub fn operator(self) -> BinaryOp {
        match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::Mul => BinaryOp::Mul,
            Self::Quot => BinaryOp::Div,
            Self::Rem => BinaryOp::Rem,
        }
    }

    pub fn evaluate(self, a: i128, b: i128) -> Option<i128> {
        match self {
            Self::Add => a.checked_add(b),
            Self::Sub => a.checked_sub(b),
            Self::Mul => a.checked_mul(b),
            Self::Quot => a.checked_div(b),
            Self::Rem => a.checked_rem(b),
        }
    }
}

impl Terms {
    /// The operator's exact meaning, with no check and no short circuit.
    pub fn binary(&mut self, op: BinaryOp, a: Term, b: Term) -> Term {
        match op {
            BinaryOp::Add => self.add(a, b),
            BinaryOp::Sub => self.sub(a, b),
            BinaryOp::Mul => self.arith(Arith::Mul, a, b),
            BinaryOp::Div => self.arith(Arith::Quot, a, b),
            BinaryOp::Rem => self.arith(Arith::Rem, a, b),
            BinaryOp::Lt => self.lt(a, b),
            BinaryOp::Le => self.le(a, b),
            BinaryOp::Gt => self.lt(b, a),
            BinaryOp::Ge => self.le(b, a),
            BinaryOp::Eq => self.eq(a, b),
            BinaryOp::Ne => {
                let same = self.eq(a, b);
                self.not(same)
            }
            BinaryOp::And => self.and(a, b),
            BinaryOp::Or => self.or(a, b),
        }
    }

    pub fn arith(&mut self, op: Arith, a: Term, b: Term) -> Term {
        let (x, y) = (self.as_int(a), self.as_int(b));
        if let Some(value) = x.zip(y).and_then(|(x, y)| op.evaluate(x, y)) {
            return self.int(value);
        }
        match (op, x, y) {
            (Arith::Add | Arith::Mul, Some(_), None) => return self.arith(op, b, a),
            (Arith::Add | Arith::Sub, _, Some(0)) | (Arith::Mul | Arith::Quot, _, Some(1)) => {
                return a;
            }
            (Arith::Mul, _, Some(0)) => return b,
            // Z3 writes a sum out in full, which doubles at each step of such a chain.
            (Arith::Add, _, _) if a == b => {
                let two = self.int(2);
                return self.arith(Arith::Mul, a, two);
            }
            (Arith::Sub, _, _) if a == b => return self.int(0),
            (Arith::Sub, None, Some(y)) if y != i128::MIN => return self.offset(a, -y),
            // A number stays one division deep however many digits are taken off it.
            (Arith::Quot, _, Some(y @ 2..)) => {
                if let Node::Arith(Arith::Quot, [base, divisor]) = *self.node(a)
                    && let Some(product @ 2..) = self
                        .as_int(divisor)
                        .and_then(|divisor| divisor.checked_mul(y))
                {
                    let product = self.int(product);
                    return self.arith(op, base, product);
                }
            }
            // A counter stays one addition deep however often it is stepped.
            (Arith::Add, _, Some(y)) => {
                if let Node::Arith(Arith::Add, [base, step]) = *self.node(a)
                    && let Some(sum) = self.as_int(step).and_then(|step| step.checked_add(y))
                {
                    return self.offset(base, sum);
                }
            }
            _ => {}
        }
        let range = self.range(a).apply(op, self.range(b));
        self.intern(Node::Arith(op, [a, b]), Sort::Int(range))
    }

    pub fn add(&mut self, a: Term, b: Term) -> Term {
        self.arith(Arith::Add, a, b)
    }

    pub fn sub(&mut self, a: Term, b: Term) -> Term {
        self.arith(Arith::Sub, a, b)
    }

    pub fn offset(&mut self, a: Term, by: i128) -> Term {
        let by = self.int(by);
        self.add(a, by)
    }

    pub fn le(&mut self, a: Term, b: Term) -> Term {
        match self.range(a).bounds().zip(self.range(b).bounds()) {
            _ if a == b => self.bool(true),
            Some((a, b)) if a.1 <= b.0 => self.bool(true),
            Some((a, b)) if a.0 > b.1 => self.bool(false),
            _ => self.intern(Node::Le([a, b]), Sort::Bool),
        }
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let reversed = self.le(b, a);
        self.not(reversed)
    }

    /// Of two integers or two booleans.
    pub fn eq(&mut self, a: Term, b: Term) -> Term {
        if a == b {
            return self.bool(true);
        }
        for (known, other) in [(a, b), (b, a)] {
            if let Some(value) = self.as_bool(known) {
                return if value { other } else { self.not(other) };
            }
        }
        match self.range(a).bounds().zip(self.range(b).bounds()) {
            Some((a, b)) if a.1 < b.0 || b.1 < a.0 => self.bool(false),
            _ => self.intern(Node::Eq([a.min(b), a.max(b)]), Sort::Bool),
        }
    }

    pub fn is(&mut self, a: Term, value: i128) -> Term {
        let value = self.int(value);
        self.eq(a, value)
    }

    pub fn is_not(&mut self, a: Term, value: i128) -> Term {
        let same = self.is(a, value);
        self.not(same)
    }

    pub fn between(&mut self, low: Term, a: Term, high: Term) -> Term {
        let (above, below) = (self.le(low, a), self.le(a, high));
        self.and(above, below)
    }

    pub fn within(&mut self, a: Term, low: i128, high: i128) -> Term {
        let (low, high) = (self.int(low), self.int(high));
        self.between(low, a, high)
    }

    /// The larger of `a` and `floor`.
    pub fn at_least(&mut self, a: Term, floor: i128) -> Term {
        match self.range(a).bounds() {
            Some((_, high)) if high <= floor => self.int(floor),
            Some((low, high)) if low < floor => {
                let bound = self.int(floor);
                let is_above = self.le(bound, a);
                self.intern(
                    Node::Ite([is_above, a, bound]),
                    Sort::Int(Range::new(floor, high)),
                )
            }
            _ => a,
        }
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
            _ => {
                let range = self.range(a).hull(self.range(b));
                self.intern(Node::Ite([condition, a, b]), Sort::Int(range))
            }
        }
    }
}
