//! Iterators, lists and function values, and what the language's own types hold besides their fields.

use std::sync::Arc;

use semaprax_lang::hir::{Builtin, ExprId, MAX_VEC_CAPACITY, Native};
use semaprax_lang::interp::Host;
use semaprax_smt::Range;

use super::{K, argument_type, map, resized, unknown_value};
use crate::ir::{Expr, Field, Op, Sequence, Stmt, Type};
use crate::lower::Lowering;

/// Completes the fields of the type's first case.
pub fn lay_out(native: Native, fields: &mut Vec<Field>) {
    let Some(last) = fields.last_mut() else {
        return;
    };
    let hidden = match (native, &last.ty) {
        (Native::Map | Native::Set, Type::Sequence(entries)) => map::hidden_fields(entries),
        // Tells one unknown function from another.
        (Native::Function, _) => vec![("identity", Type::UNBOUNDED)],
        (Native::StdinReader, Type::Sequence(bytes)) => {
            last.ty = Type::Sequence(Arc::new(Sequence {
                len: Range::new(0, Host::MAX_CHUNK_BYTES as i128),
                item: bytes.item.clone(),
                ..**bytes
            }));
            return;
        }
        _ => return,
    };
    let field = |(name, ty): (&str, Type)| Field {
        name: name.to_owned(),
        ty,
    };
    fields.extend(hidden.into_iter().map(field));
}

/// The second case of the call's type, if there are any items.
fn step(to: &mut Lowering<'_>, at: ExprId, items: &Expr, first: Expr, rest: Expr) -> Option<Expr> {
    let ty = to.type_of(at);
    let some = ty
        .as_aggregate()?
        .construct(1, [first, Op::Tuple.of([rest])]);
    let step = items.length().ge(1).select(some, ty.zero());
    Some(to.bind_valid(ty, step))
}

pub fn next(to: &mut Lowering<'_>, at: ExprId, iterator: &Expr) -> Option<Expr> {
    let items = iterator.field(0);
    let rest = Op::Sequence(0).of([items.length() - 1, items.capacity(), items.item(K + 1)]);
    step(to, at, &items, items.item(0), rest)
}

pub fn uncons(to: &mut Lowering<'_>, at: ExprId, list: &Expr) -> Option<Expr> {
    let items = list.field(0);
    let last = items.length() - 1;
    step(to, at, &items, items.item(&last), resized(&items, last))
}

pub fn cons(to: &mut Lowering<'_>, head: &Expr, list: &Expr) -> Expr {
    let (items, most) = (list.field(0), Expr::Int(MAX_VEC_CAPACITY as i128));
    to.emit(Stmt::Limit(items.length().lt(&most)));
    let stored = Op::Store.of([items.clone(), items.length(), head.clone()]);
    Op::Tuple.of([Op::Resize.of([stored, items.length() + 1, most])])
}

/// Whether it calls an unknown function that may answer differently each time.
pub fn is_stateful<T>(builtin: Builtin, args: &[T]) -> bool {
    builtin == Builtin::UnknownResult && args.len() == 1
}

/// An unknown function is taken to return.
pub fn unknown_result(to: &mut Lowering<'_>, at: ExprId, args: &[Expr]) -> Expr {
    let ty = to.type_of(at);
    let Some(function) = argument_type(to, at, 1) else {
        let any = to.variable(ty);
        to.emit(Stmt::Havoc(any));
        return Expr::Var(any);
    };
    let name = format!("call of {}", to.ir.program.type_name(function));
    let value = unknown_value(&ty, &name, &args[1..], 0);
    to.bind_valid(ty, value)
}
