//! A box that holds every admitted input, read off the leading comparisons of `requires`.
//!
//! Proof by enumeration rests on it: outside the box, a clause is false before anything can fail.

use std::collections::BTreeMap;
use std::sync::Arc;

use semaprax_lang::hir::{
    AdtKind, BinaryOp, Builtin, ExprId, ExprKind, FuncId, Function, IntTy, Literal, Program,
    Scalar, Ty, UnaryOp,
};
use semaprax_lang::value::Value;

use super::Input;

/// Bounds pass along a chain of comparisons this far.
const LONGEST_CHAIN: usize = 6;

pub struct Domain<'a> {
    program: &'a Program,
    function: &'a Function,
    /// By the parameter's index, then those of the fields.
    bounds: BTreeMap<Vec<usize>, (i128, i128)>,
}

enum Operand {
    Number(i128),
    Slot(Vec<usize>, IntTy),
}

impl<'a> Domain<'a> {
    pub fn of(program: &'a Program, id: FuncId) -> Self {
        let function = program.function(id);
        let mut domain = Self {
            program,
            function,
            bounds: BTreeMap::new(),
        };
        let conjuncts = function
            .requires
            .iter()
            .flat_map(|clause| crate::graph::conjuncts(function, clause.expr));
        let leading: Vec<_> = conjuncts
            .take_while(|&conjunct| cannot_fail(function, conjunct))
            .collect();
        for _ in 0..LONGEST_CHAIN {
            let before = domain.bounds.clone();
            leading.iter().for_each(|&conjunct| domain.narrow(conjunct));
            if domain.bounds == before {
                break;
            }
        }
        domain
    }

    /// Empty, with its ends crossed, if no input is admitted.
    pub fn range(&self, path: &[usize], ty: IntTy) -> (i128, i128) {
        self.bounds
            .get(path)
            .copied()
            .unwrap_or((ty.min(), ty.max()))
    }

    /// Every input in the box, unless there are more than `most`.
    pub fn inputs(&self, most: u64) -> Option<impl Iterator<Item = Input>> {
        let types: Vec<_> = self
            .function
            .params()
            .iter()
            .map(|param| param.ty)
            .collect();
        let count = self.product(types.iter().copied(), Some(&[]), most.into())?;
        Some((0..count).map(move |index| self.nth_of_each(types.iter().copied(), Some(&[]), index)))
    }

    fn narrow(&mut self, conjunct: ExprId) {
        let ExprKind::Binary(op, left, right) = self.function.expr(conjunct).kind else {
            return;
        };
        let Some((a, b)) = operand(self.function, left).zip(operand(self.function, right)) else {
            return;
        };
        match op {
            BinaryOp::Le => self.order(&a, &b, 0),
            BinaryOp::Lt => self.order(&a, &b, 1),
            BinaryOp::Ge => self.order(&b, &a, 0),
            BinaryOp::Gt => self.order(&b, &a, 1),
            BinaryOp::Eq => {
                self.order(&a, &b, 0);
                self.order(&b, &a, 0);
            }
            _ => {}
        }
    }

    /// `low + gap <= high`.
    fn order(&mut self, low: &Operand, high: &Operand, gap: i128) {
        let [below, above] = [low, high].map(|operand| match operand {
            Operand::Number(number) => (*number, *number),
            Operand::Slot(path, ty) => self.range(path, *ty),
        });
        if let Operand::Slot(path, _) = low {
            self.bounds
                .insert(path.clone(), (below.0, below.1.min(above.1 - gap)));
        }
        if let Operand::Slot(path, _) = high {
            self.bounds
                .insert(path.clone(), (above.0.max(below.0 + gap), above.1));
        }
    }

    /// `path` is `None` inside a variant, where no comparison reaches.
    fn count(&self, ty: Ty, path: Option<&[usize]>, most: u128) -> Option<u128> {
        let count = match ty {
            Ty::Scalar(Scalar::Bool) => 2,
            Ty::Scalar(Scalar::Int(int)) => {
                let (low, high) = self.range(path.unwrap_or_default(), int);
                (high - low + 1).max(0).unsigned_abs()
            }
            Ty::Adt(adt) => {
                let adt = self.program.adt(adt);
                let path = path.filter(|_| adt.kind != AdtKind::Variant);
                let cases = adt
                    .cases
                    .iter()
                    .map(|case| self.product(case.fields.iter().map(|field| field.ty), path, most));
                cases.sum::<Option<u128>>()?
            }
            _ => return None,
        };
        (count <= most).then_some(count)
    }

    fn product(
        &self,
        types: impl Iterator<Item = Ty>,
        path: Option<&[usize]>,
        most: u128,
    ) -> Option<u128> {
        types.enumerate().try_fold(1u128, |product, (index, ty)| {
            let count = self.count(ty, extend(path, index).as_deref(), most)?;
            product
                .checked_mul(count)
                .filter(|&product| product <= most)
        })
    }

    fn nth_of_each(
        &self,
        types: impl Iterator<Item = Ty>,
        path: Option<&[usize]>,
        mut index: u128,
    ) -> Vec<Value> {
        let values = types.enumerate().map(|(position, ty)| {
            let path = extend(path, position);
            let count = self
                .count(ty, path.as_deref(), u128::MAX)
                .unwrap_or(1)
                .max(1);
            let digit = index % count;
            index /= count;
            self.nth(ty, path.as_deref(), digit)
        });
        values.collect()
    }

    fn nth(&self, ty: Ty, path: Option<&[usize]>, mut index: u128) -> Value {
        match ty {
            Ty::Scalar(Scalar::Int(int)) => {
                Value::Int(self.range(path.unwrap_or_default(), int).0 + index as i128)
            }
            Ty::Adt(adt) => {
                let adt = self.program.adt(adt);
                let path = path.filter(|_| adt.kind != AdtKind::Variant);
                for (case, fields) in (0..).zip(adt.cases.iter().map(|case| &case.fields)) {
                    let types = || fields.iter().map(|field| field.ty);
                    match index.checked_sub(self.product(types(), path, u128::MAX).unwrap_or(0)) {
                        Some(rest) => index = rest,
                        None => {
                            return Value::Adt {
                                case,
                                fields: Arc::new(self.nth_of_each(types(), path, index)),
                            };
                        }
                    }
                }
                Value::Unit
            }
            _ => Value::Bool(index == 1),
        }
    }
}

fn extend(path: Option<&[usize]>, index: usize) -> Option<Vec<usize>> {
    path.map(|path| [path, &[index]].concat())
}

fn operand(function: &Function, id: ExprId) -> Option<Operand> {
    let expr = function.expr(id);
    match (&expr.kind, expr.ty) {
        (ExprKind::Literal(Literal::Int(number)), _) => Some(Operand::Number(*number)),
        (ExprKind::Unary(UnaryOp::Neg, inner), _) => match function.expr(*inner).kind {
            ExprKind::Literal(Literal::Int(number)) if number >= 0 => {
                Some(Operand::Number(-number))
            }
            _ => None,
        },
        (_, Ty::Scalar(Scalar::Int(ty))) => Some(Operand::Slot(path_of(function, id)?, ty)),
        _ => None,
    }
}

fn path_of(function: &Function, id: ExprId) -> Option<Vec<usize>> {
    match function.expr(id).kind {
        ExprKind::Local(local) if local.index() < function.param_count => Some(vec![local.index()]),
        ExprKind::Field(base, field) => extend(path_of(function, base).as_deref(), field as usize),
        _ => None,
    }
}

fn cannot_fail(function: &Function, id: ExprId) -> bool {
    use BinaryOp::{Add, Div, Mul, Rem, Sub};
    let is_total = match function.expr(id).kind {
        ExprKind::Unary(UnaryOp::Neg, _) => operand(function, id).is_some(),
        ExprKind::Binary(op, ..) => !matches!(op, Add | Sub | Mul | Div | Rem),
        ExprKind::Builtin(builtin, _) => matches!(
            builtin,
            Builtin::ByteLen | Builtin::VecLen | Builtin::StringLen | Builtin::StrLenBytes
        ),
        ExprKind::Literal(_)
        | ExprKind::Local(_)
        | ExprKind::Field(..)
        | ExprKind::Unary(UnaryOp::Not, _) => true,
        _ => false,
    };
    is_total
        && function
            .children(id)
            .into_iter()
            .all(|child| cannot_fail(function, child))
}
