//! Input and output. Input is unknown, and the state of the world is how many bytes were written.

use semaprax_lang::hir::{Builtin, ExprId, Function};
use semaprax_lang::interp::Cause;
use semaprax_smt::Range;

use super::{K, bytes, unknown};
use crate::ir::{Expr, Ir, Stmt, Type};
use crate::lower::Lowering;

const MOST_ARGUMENTS: i128 = 16;
const LONGEST_INPUT: i128 = 65_536;

/// `None` for a function that cannot change the world. A run starts with the type's zero.
pub fn world_type(ir: &Ir<'_>, function: &Function) -> Option<Type> {
    let writes = |effect: &String| {
        matches!(
            effect.as_str(),
            "process.stdout.write" | "process.stderr.write"
        )
    };
    function
        .effects
        .iter()
        .any(writes)
        .then(|| Type::Count(Range::new(0, ir.program.max_output as i128)))
}

/// Whether it can fail because of what the run did earlier.
pub fn depends_on_world(builtin: Builtin) -> bool {
    matches!(builtin, Builtin::StdoutAppend | Builtin::StderrAppend)
}

/// Past the limit an append fails at its site, and a write ends the run.
pub fn output(to: &mut Lowering<'_>, append: Option<ExprId>, written: &Expr) -> Option<Expr> {
    let world = to.world?;
    let total = Expr::Var(world) + written.length();
    let fits = total.le(to.ir.program.max_output as i128);
    match append {
        Some(at) => to.check(at, Cause::OutputFull, fits),
        None => to.emit(Stmt::Limit(fits)),
    }
    to.emit(Stmt::Assign(world, total));
    Some(written.length())
}

pub fn argument_count() -> Expr {
    unknown("args_len", 0, MOST_ARGUMENTS, [])
}

pub fn argument(to: &mut Lowering<'_>, at: ExprId, index: &Expr) -> Expr {
    to.check(at, Cause::NoSuchArgument, index.lt(argument_count()));
    bytes(
        unknown("argument length", 0, LONGEST_INPUT, [index]),
        unknown("argument", 0, 255, [index, &K]),
    )
}

pub fn standard_input(to: &mut Lowering<'_>, at: ExprId) -> Expr {
    let input = to.variable(to.type_of(at));
    to.emit(Stmt::Havoc(input));
    to.emit(Stmt::Assume(Expr::Var(input).length().le(LONGEST_INPUT)));
    Expr::Var(input)
}
