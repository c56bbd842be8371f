//! `//@` lines, as expressions. Nothing rests on how they are read, since any hint is checked.

use rustc_hash::FxHashMap;
use semaprax_lang::hir::{ExprId, Hint, LocalId, Quantifier};

use super::{Lowering, conjuncts};
use crate::ir::{Expr, Op, Stmt, VarId, Written};

/// The models of built-ins bind smaller numbers.
const FIRST_INDEX: usize = 8;
const LARGEST: usize = 5000;

/// An expression's value, and the condition under which it has one.
struct Partial {
    defined: Expr,
    value: Expr,
}

impl Lowering<'_> {
    pub(super) fn written(&mut self, lines: &[ExprId]) -> Vec<Written> {
        let conjuncts = lines
            .iter()
            .flat_map(|&line| conjuncts(self.function, line));
        let conjuncts: Vec<_> = conjuncts.collect();
        let written = |source| Written {
            source,
            fact: self.partial(source).map(|it| it.defined & it.value),
        };
        conjuncts.into_iter().map(written).collect()
    }

    pub(super) fn measure(&mut self, parts: &[ExprId]) -> Vec<Expr> {
        parts
            .iter()
            .filter_map(|&part| Some(self.partial(part)?.value))
            .collect()
    }

    pub(super) fn index_named(&self, local: LocalId) -> Option<Expr> {
        let depth = self.indices.iter().position(|&it| it == local)?;
        Some(Expr::Index((FIRST_INDEX + depth) as u8))
    }

    pub(super) fn hint_node(&mut self, hint: Hint) -> Expr {
        match hint {
            Hint::Implies(premise, conclusion) => {
                match (self.expr(premise), self.partial(conclusion)) {
                    (premise, Some(conclusion)) => {
                        premise.implies(conclusion.defined & conclusion.value)
                    }
                    _ => self.refuse(),
                }
            }
            Hint::Quantified {
                kind,
                index,
                low,
                high,
                body,
            } => {
                let (low, high, name) = (
                    self.expr(low),
                    self.expr(high),
                    (FIRST_INDEX + self.indices.len()) as u8,
                );
                self.indices.push(index);
                let body = self.partial(body);
                self.indices.pop();
                match (kind, body) {
                    (_, None) => self.refuse(),
                    (Quantifier::Sum, Some(body)) => Op::Sum(name).of([low, high, body.value]),
                    (Quantifier::Forall, Some(body)) => {
                        Op::Forall(name).of([low, high, body.defined & body.value])
                    }
                    (Quantifier::Exists, Some(body)) => {
                        !Op::Forall(name).of([low, high, !(body.defined & body.value)])
                    }
                }
            }
            Hint::AtEntry(inner) => match self.partial(inner) {
                Some(inner) => inner.value.at_entry(),
                None => self.refuse(),
            },
            Hint::LoopIndex(ordinal) => match self.loops.iter().find(|it| it.ordinal == ordinal) {
                Some(enclosing) => Expr::Var(enclosing.index),
                None => self.refuse(),
            },
            Hint::Item(sequence, index) => self.expr(sequence).item(self.expr(index)),
            Hint::Len(sequence) => self.expr(sequence).length(),
            Hint::Capacity(sequence) => self.expr(sequence).capacity(),
            Hint::CaseIndex(variant) => self.expr(variant).field(0),
        }
    }

    fn partial(&mut self, id: ExprId) -> Option<Partial> {
        let was_refused = std::mem::take(&mut self.is_refused);
        let (code, value) = self.nested(|this| this.expr(id));
        let is_refused = std::mem::replace(&mut self.is_refused, was_refused);
        let mut values = FxHashMap::default();
        let defined = flatten(&code, &mut values).filter(|_| !is_refused)?;
        Some(Partial {
            defined,
            value: resolve(&value, &values)?,
        })
    }
}

/// Puts each variable's value in `values`, and gives the condition under which the code gets through.
fn flatten(code: &[Stmt], values: &mut FxHashMap<VarId, Expr>) -> Option<Expr> {
    let mut defined = Expr::Bool(true);
    for stmt in code {
        match stmt {
            Stmt::Let(var, value) | Stmt::Assign(var, value) => {
                drop(values.insert(*var, resolve(value, values)?))
            }
            Stmt::Check { holds, .. } | Stmt::Limit(holds) => {
                defined = defined & resolve(holds, values)?
            }
            Stmt::Declare(_) | Stmt::Assume(_) | Stmt::Valid(_) => {}
            Stmt::If {
                condition,
                then,
                otherwise,
                assigns,
            } => {
                let (condition, mut taken) = (resolve(condition, values)?, values.clone());
                let (a, b) = (flatten(then, &mut taken)?, flatten(otherwise, values)?);
                defined = defined & condition.select(a, b);
                for var in assigns.iter() {
                    values.insert(*var, condition.select(taken.get(var)?, values.get(var)?));
                }
            }
            _ => return None,
        }
    }
    Some(defined).filter(|defined| !defined.is_larger_than(LARGEST))
}

fn resolve(expr: &Expr, values: &FxHashMap<VarId, Expr>) -> Option<Expr> {
    let resolved = expr.rewrite(&mut |part| match part {
        Expr::Var(var) => values.get(var).cloned(),
        _ => None,
    });
    Some(resolved).filter(|resolved| !resolved.is_larger_than(LARGEST))
}
