//! The literals that a function's inputs are likely to be compared with.

use std::collections::BTreeSet;
use std::sync::Arc;

use semaprax_lang::hir::{
    Builtin, Expr, ExprKind, FuncId, Function, IntTy, Literal, Pattern, Program, Ty, UnaryOp,
};

const MOST_CALLEES: usize = 12;
const MOST_TEXTS: usize = 16;
const LONGEST_TEXT: usize = 300;

/// The literals of a function and of what it calls directly.
#[derive(Default)]
pub struct Vocabulary {
    /// The function's own come first.
    pub numbers: Vec<i128>,
    pub texts: Vec<Arc<str>>,
    pub floats: Vec<f64>,
    seen: BTreeSet<i128>,
}

impl Vocabulary {
    pub fn of(program: &Program, id: FuncId) -> Self {
        let function = program.function(id);
        let mut sources = vec![id];
        let invariants = function.params().iter().filter_map(|param| match param.ty {
            Ty::Adt(adt) => program.adt(adt).invariant,
            _ => None,
        });
        let callees = function.exprs.iter().filter_map(|expr| match expr.kind {
            ExprKind::Call(callee, _) => Some(callee),
            _ => None,
        });
        for source in invariants.chain(callees) {
            if sources.len() <= MOST_CALLEES && !sources.contains(&source) {
                sources.push(source);
            }
        }
        let mut vocabulary = Self::default();
        sources
            .into_iter()
            .for_each(|source| vocabulary.read(program.function(source)));
        let parses = |expr: &Expr| {
            matches!(
                expr.kind,
                ExprKind::Builtin(Builtin::StringToI64, _) | ExprKind::Literal(Literal::Int(10))
            )
        };
        if function.exprs.iter().any(parses) {
            let (most, least) = (IntTy::I64.max(), IntTy::I64.min());
            let numbers = [most, most + 1, least, IntTy::Usize.max() + 1, 0, -1]
                .into_iter()
                .chain(vocabulary.numbers.iter().copied());
            vocabulary.texts.extend(
                numbers
                    .take(MOST_TEXTS)
                    .map(|number| Arc::from(number.to_string())),
            );
        }
        vocabulary
    }

    fn read(&mut self, function: &Function) {
        for expr in &function.exprs {
            match &expr.kind {
                ExprKind::Literal(literal) => self.add(literal),
                ExprKind::Unary(UnaryOp::Neg, inner) => {
                    if let ExprKind::Literal(Literal::Int(number)) = function.expr(*inner).kind {
                        self.add(&Literal::Int(-number));
                    }
                }
                ExprKind::Match(_, arms) => {
                    arms.iter().for_each(|arm| self.read_pattern(&arm.pattern))
                }
                _ => {}
            }
        }
    }

    fn read_pattern(&mut self, pattern: &Pattern) {
        match pattern {
            Pattern::Literal(literal) => self.add(literal),
            Pattern::Case(_, inner) | Pattern::Or(inner) => {
                inner.iter().for_each(|inner| self.read_pattern(inner))
            }
            Pattern::Wildcard | Pattern::Bind(_) => {}
        }
    }

    fn add(&mut self, literal: &Literal) {
        match literal {
            Literal::Int(number) if self.seen.insert(*number) => self.numbers.push(*number),
            &Literal::F32(number) => self.floats.push(number.into()),
            &Literal::F64(number) => self.floats.push(number),
            Literal::Char(point) => self.add(&Literal::Int(u32::from(*point).into())),
            Literal::Text(text) if self.texts.len() < MOST_TEXTS && text.len() <= LONGEST_TEXT => {
                self.texts.push(text.clone())
            }
            _ => {}
        }
    }
}
