//! Input and output. Input is unknown, and the state of the world is how many bytes were written. A
//! fault of the world ends a run as a limit does.

use semaprax_lang::hir::{Builtin, ExprId, Function, Ty};
use semaprax_lang::interp::{Cause, Host};
use semaprax_smt::Range;

use super::{K, bytes, each, unknown};
use crate::ir::{Expr, Ir, Op, Stmt, Type};
use crate::lower::Lowering;

const LONGEST_INPUT: i128 = Host::MAX_INPUT_BYTES as i128;

/// What stays the same throughout a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Argument,
    /// Of an environment variable.
    Name,
    Value,
    /// Standard input, when it is read whole. There is one.
    Standard,
}

impl Input {
    pub fn count(self) -> Expr {
        match self {
            Self::Argument => unknown("args_len", 0, Host::MAX_ARGS as i128, []),
            Self::Name | Self::Value => unknown("env_len", 0, Host::MAX_VARIABLES as i128, []),
            Self::Standard => 1.into(),
        }
    }

    pub fn bytes(self, index: &Expr) -> Expr {
        let shortest = (self == Self::Name).into();
        bytes(
            unknown(
                &format!("{self:?} length"),
                shortest,
                LONGEST_INPUT,
                [index],
            ),
            unknown(&format!("{self:?}"), 0, 255, [index, &K]),
        )
    }

    pub(super) fn read(self, to: &mut Lowering<'_>, at: ExprId, index: &Expr) -> Expr {
        let cause = match self {
            Self::Argument => Cause::NoSuchArgument,
            _ => Cause::NoSuchVariable,
        };
        to.check(at, cause, index.lt(self.count()));
        self.bytes(index)
    }
}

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

/// No formula reads this. It keeps two calls that do different things from having the same IR.
fn note_call(to: &mut Lowering<'_>, name: &str, args: &[Expr]) {
    let call = Op::Unknown(format!("call of {name}").into(), 0, 1).of(args);
    to.bind(Type::UNBOUNDED, call);
}

/// Past the limit an append fails at its site, and a write ends the run.
pub fn write(to: &mut Lowering<'_>, at: ExprId, builtin: Builtin, written: &Expr) -> Option<Expr> {
    note_call(to, builtin.name(), std::slice::from_ref(written));
    count_output(
        to,
        depends_on_world(builtin).then_some(at),
        written.length(),
    )
}

fn count_output(to: &mut Lowering<'_>, append: Option<ExprId>, count: Expr) -> Option<Expr> {
    let world = to.world?;
    let total = Expr::Var(world) + &count;
    let fits = total.le(to.ir.program.max_output as i128);
    match append {
        Some(at) => to.check(at, Cause::OutputFull, fits),
        None => to.emit(Stmt::Limit(fits)),
    }
    to.emit(Stmt::Assign(world, total));
    Some(count)
}

/// The world's answer to a call: any value of the type, or a fault.
pub fn reply(to: &mut Lowering<'_>, asker: &str, args: &[Expr], ty: Ty) -> Expr {
    note_call(to, asker, args);
    to.emit(Stmt::Limit(
        unknown("the world answers", 0, 1, []).equals(1),
    ));
    let answer = to.variable(to.ir.ty(ty));
    to.emit(Stmt::Havoc(answer));
    to.replies.extend((ty != Ty::Unit).then_some((answer, ty)));
    Expr::Var(answer)
}

/// The same, with its value or its length within bounds.
pub fn ask(
    to: &mut Lowering<'_>,
    at: ExprId,
    builtin: Builtin,
    args: &[Expr],
    least: impl Into<Expr>,
    most: impl Into<Expr>,
) -> Expr {
    let ty = to.function.expr(at).ty;
    let answer = reply(to, builtin.name(), args, ty);
    let size = if ty == Ty::USIZE {
        answer.clone()
    } else {
        answer.length()
    };
    to.emit(Stmt::Assume(size.within(least, most)));
    answer
}

pub fn stream_out(to: &mut Lowering<'_>, at: ExprId, args: &[Expr]) -> Option<Expr> {
    let count = ask(to, at, Builtin::NetStreamStdout, args, 0, args.last()?);
    count_output(to, None, count)
}

/// There may be no end to the chunks.
pub fn next_chunk(to: &mut Lowering<'_>, at: ExprId, reader: Option<&Expr>) -> Expr {
    let read = to.nested(|to| {
        let chunk = reply(to, "standard input", &[], Ty::Bytes);
        to.emit(Stmt::Assume(
            chunk.length().le(Host::MAX_CHUNK_BYTES as i128),
        ));
        Op::Tuple.of([chunk])
    });
    let is_open = reader.map_or(true.into(), |it| it.field(0).length().ge(1));
    let same = (
        Vec::new(),
        reader.cloned().unwrap_or_else(|| to.type_of(at).zero()),
    );
    to.choose(to.type_of(at), is_open, read, same)
}

pub fn on_file(to: &mut Lowering<'_>, at: ExprId, builtin: Builtin, args: &[Expr]) -> Option<Expr> {
    use Builtin::*;
    let path = args.first()?;
    let len = args.get(1).cloned().unwrap_or_else(|| path.length());
    let is_root = len.equals(0) & matches!(builtin, FileStat | FileList);
    let is_allowed = len.le(path.length()) & (is_root | is_path(path, &len));
    to.check(at, Cause::BadPath, is_allowed);
    Some(match (builtin, args) {
        (FileReadText, _) => ask(to, at, builtin, args, 0, LONGEST_INPUT),
        (FileStat, _) => reply(to, builtin.name(), args, Ty::USIZE),
        (_, [_, _, most]) => {
            to.check(at, Cause::FileTooLarge, most.le(LONGEST_INPUT));
            ask(to, at, builtin, args, 0, most)
        }
        (_, [_, _, data, size]) => {
            let fits = size.le(data.length()) & size.le(LONGEST_INPUT);
            to.check(at, Cause::FileTooLarge, fits);
            ask(to, at, builtin, args, size, size)
        }
        _ => ask(to, at, builtin, args, 0, 0),
    })
}

/// Relative, with no empty, `.` or `..` part and no NUL, backslash or colon.
fn is_path(path: &Expr, len: &Expr) -> Expr {
    let is = |step: i128, byte: u8| path.item(K + step).equals(i128::from(byte));
    let part_ends = |step: i128| (K + step).ge(len) | is(step, b'/');
    let is_odd_part = is(0, b'/') | is(0, b'.') & (part_ends(1) | is(1, b'.') & part_ends(2));
    let is_wrong = is(0, 0)
        | is(0, b'\\')
        | is(0, b':')
        | is(0, b'/') & (K + 1).ge(len)
        | (K.equals(0) | is(-1, b'/')) & is_odd_part;
    len.within(1, Host::MAX_PATH_BYTES as i128) & each(len.clone(), !is_wrong)
}

pub fn run_process(to: &mut Lowering<'_>, at: ExprId, args: &[Expr; 8]) -> Expr {
    let [_, argv, argv_len, input, input_len, millis, out, err] = args;
    let header = Host::PROCESS_HEADER_BYTES as i128;
    let most = out.clone() + err + header;
    let is_allowed = argv_len.le(argv.length())
        & input_len.le(input.length())
        & millis.within(1, Host::MAX_PROCESS_MILLIS as i128)
        & most.le(LONGEST_INPUT);
    to.check(at, Cause::ProcessRequest, is_allowed);
    ask(to, at, Builtin::ProcessRun, args, header, most)
}
