//! Quantifiers, sums and functions of an index, and substitution into them.

use rustc_hash::FxHashMap;

use crate::{Binder, Node, Range, Sort, Term, Terms, Variable};

/// A constant range of up to this many values is written out.
const LONGEST_WRITTEN_OUT: i128 = 64;

/// A substitution would have put a variable under a binder of the same variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captured;

struct Substitution {
    variable: Variable,
    /// The variables that are free in what is put in.
    free: u64,
    done: FxHashMap<Term, Term>,
}

impl Terms {
    pub fn bound(&mut self, variable: Variable) -> Term {
        self.intern(Node::Bound(variable), Sort::Int(Range::ALL))
    }

    pub fn binder(
        &mut self,
        kind: Binder,
        variable: Variable,
        [low, high, body]: [Term; 3],
    ) -> Result<Term, Captured> {
        let count = self.sub(high, low);
        let is_constant = self.free(body) & 1 << variable == 0;
        let zero = self.int(0);
        let node = Node::Binder(kind, variable, [low, high, body]);
        Ok(match (kind, self.as_int(count)) {
            (Binder::Lambda, _) => self.intern(node, Sort::Int(Range::ALL)),
            (_, Some(count @ ..=LONGEST_WRITTEN_OUT)) => {
                let each = (0..count).map(|step| {
                    let index = self.offset(low, step);
                    self.substitute(body, variable, index)
                });
                let each = each.collect::<Result<Vec<_>, _>>()?;
                match kind {
                    Binder::Sum => each.into_iter().fold(zero, |sum, it| self.add(sum, it)),
                    _ => self.all_of(each),
                }
            }
            (Binder::Forall, _) if is_constant => {
                let is_empty = self.le(high, low);
                self.or(is_empty, body)
            }
            (Binder::Forall, _) => self.intern(node, Sort::Bool),
            (Binder::Sum, _) => {
                let count = self.clamp(count, Range::new(0, i128::MAX));
                let linear = self.linear(body);
                match is_constant {
                    true => self.mul(count, body),
                    // Constants come out, so that sums of the same items are one term.
                    false
                        if let [atom] = linear.atoms[..]
                            && atom != body =>
                    {
                        let sum = self.binder(kind, variable, [low, high, atom])?;
                        self.combine(&[(sum, linear.factor_of(atom)), (count, linear.constant)])
                    }
                    false => self.number(node, self.range(count).times(self.range(body))),
                }
            }
        })
    }

    pub fn substitute(
        &mut self,
        term: Term,
        variable: Variable,
        by: Term,
    ) -> Result<Term, Captured> {
        let old = self.bound(variable);
        self.replace(term, variable, old, by)
    }

    /// Puts `new` wherever `old` stands, in the parts of the term in which `variable` is free.
    pub(crate) fn replace(
        &mut self,
        term: Term,
        variable: Variable,
        old: Term,
        new: Term,
    ) -> Result<Term, Captured> {
        let done = FxHashMap::from_iter([(old, new)]);
        self.rewrite(
            term,
            &mut Substitution {
                variable,
                free: self.free(new),
                done,
            },
        )
    }

    fn rewrite(&mut self, term: Term, to: &mut Substitution) -> Result<Term, Captured> {
        if let Some(&done) = to.done.get(&term) {
            return Ok(done);
        }
        if self.free(term) & 1 << to.variable == 0 {
            return Ok(term);
        }
        let node = self.node(term).clone();
        let mut new = Vec::new();
        for (position, &operand) in node.operands().iter().enumerate() {
            new.push(match (&node, position) {
                (&Node::Binder(_, inner, _), 2) if inner == to.variable => operand,
                (&Node::Binder(_, inner, _), 2) => {
                    let body = self.rewrite(operand, to)?;
                    if body != operand && to.free & 1 << inner != 0 {
                        return Err(Captured);
                    }
                    body
                }
                // The side that is not taken may be a long chain of updates.
                (Node::Ite(_), 1 | 2) if self.as_bool(new[0]) == Some(position == 2) => operand,
                _ => self.rewrite(operand, to)?,
            });
        }
        let rebuilt = match node {
            Node::Int(_) | Node::Bool(_) | Node::Bound(_) => term,
            Node::Apply(symbol, _) => self.apply(symbol, &new),
            Node::Linear(linear) => {
                let constant = (self.int(linear.constant), 1);
                let parts: Vec<_> = new
                    .into_iter()
                    .zip(linear.factors)
                    .chain([constant])
                    .collect();
                self.combine(&parts)
            }
            Node::Mul(_) => self.mul(new[0], new[1]),
            Node::Quot(_) => self.quot(new[0], new[1]),
            Node::Rem(_) => self.rem(new[0], new[1]),
            Node::Table(bytes, _) => self.table(&bytes, new[0]),
            Node::Le(_) => self.le(new[0], new[1]),
            Node::Eq(_) => self.eq(new[0], new[1]),
            Node::Not(_) => self.not(new[0]),
            Node::And(_) => self.all_of(new),
            Node::Or(_) => self.any_of(new),
            Node::Ite(_) => self.ite(new[0], new[1], new[2]),
            Node::Binder(kind, inner, _) => self.binder(kind, inner, [new[0], new[1], new[2]])?,
        };
        to.done.insert(term, rebuilt);
        Ok(rebuilt)
    }

    /// The negation of a closed formula, with the indices at which its outer quantifiers fail left
    /// to the solver. All such negations share those indices, which keeps their instances few, so
    /// they may be joined by `or` but never by `and`.
    pub fn violation(&mut self, formula: Term) -> Result<Term, Captured> {
        self.violation_at(formula, 0)
    }

    fn violation_at(&mut self, formula: Term, depth: u32) -> Result<Term, Captured> {
        let is_quantified = |this: &Self, term| {
            let is_forall = |it| matches!(this.node(it), Node::Binder(Binder::Forall, ..));
            this.support(&[term]).into_iter().any(is_forall)
        };
        Ok(match self.node(formula).clone() {
            Node::Binder(Binder::Forall, variable, [low, high, body]) => {
                let index =
                    self.unknown(&format!("index {depth}"), "k", Sort::Int(Range::ALL), &[]);
                let (inside, body) = (
                    self.inside(index, low, high),
                    self.substitute(body, variable, index)?,
                );
                let fails = self.violation_at(body, depth + 1)?;
                self.and(inside, fails)
            }
            Node::And(parts) if is_quantified(self, formula) => {
                let each = parts.iter().map(|&part| self.violation_at(part, depth));
                let each = each.collect::<Result<Vec<_>, _>>()?;
                self.any_of(each)
            }
            Node::Or(parts) => match parts.iter().rposition(|&part| is_quantified(self, part)) {
                Some(at) => {
                    let rest = self.any_of([&parts[..at], &parts[at + 1..]].concat());
                    let fails = self.violation_at(parts[at], depth)?;
                    self.and_not(fails, rest)
                }
                None => self.not(formula),
            },
            _ => self.not(formula),
        })
    }
}
