//! Literals, names, operators and `if`, and fitting a value to the type that is wanted.

use super::super::report::did_you_mean;
use super::{Body, Part, tail_span};
use crate::hir::{
    self, AdtKind, BinaryOp, ExprId, ExprKind, IntTy, Literal, LocalId, Scalar, Span, Ty, UnaryOp,
};
use crate::syntax::ast::{self, ExprKind as Syntax, Name};

impl<'a> Body<'_, 'a> {
    /// Its type is [`Ty::Never`] if it always exits.
    pub(super) fn expr(&mut self, expr: &'a ast::Expr<'a>) -> ExprId {
        let span = expr.span;
        match &expr.kind {
            Syntax::Literal(literal) => self.literal(literal, span),
            Syntax::Name(text) => self.name(Name { text, span }),
            Syntax::Unary(op, operand) => self.unary(*op, operand, span),
            Syntax::Binary(op, left, right) => self.binary(*op, left, right, span),
            Syntax::Call(call) => self.call(call, span),
            Syntax::Method(receiver, call) => self.method_call(receiver.as_deref(), call, span),
            Syntax::Field(base, name) => self.field(base, *name, span),
            Syntax::Construct(literal) => self.construct(literal, span),
            Syntax::With(base, fields) => self.with(base, fields, span),
            Syntax::Try(operand) => self.propagate(operand, span),
            Syntax::Block(stmts, tail) => self.block(stmts, tail.as_deref(), span),
            Syntax::If(condition, then, otherwise) => {
                self.if_value(condition, then, otherwise.as_deref(), span)
            }
            Syntax::Match(mode, scrutinee, arms) => self.matching(*mode, scrutinee, arms, span),
            Syntax::Return(value) => self.return_exit(value, span),
            Syntax::Break => self.loop_exit(ExprKind::Break, span),
            Syntax::Continue => self.loop_exit(ExprKind::Continue, span),
            Syntax::Hint(form) => self.hint_form(form, span),
            Syntax::Closure(closure) => self.closure(closure, span),
            Syntax::Yield(value) => {
                self.value(value);
                self.unsupported("`yield`", span)
            }
        }
    }

    /// An operand, argument or initialiser, which must be able to give a value.
    pub(super) fn value(&mut self, expr: &'a ast::Expr<'a>) -> ExprId {
        let id = self.expr(expr);
        if self.ty(id) != Ty::Never {
            return id;
        }
        self.error(
            "SPX-T312",
            expr.span,
            "a value is needed here, but this always exits",
            "make the exit a statement of its own",
        )
    }

    pub(super) fn condition(
        &mut self,
        expr: &'a ast::Expr<'a>,
        code: &'static str,
        what: &str,
    ) -> ExprId {
        let id = self.value(expr);
        if !matches!(self.ty(id), Ty::BOOL | Ty::Opaque) {
            let message = format!(
                "{what} must be a `bool`, and this is `{}`",
                self.name_of(self.ty(id))
            );
            self.checker.error(
                code,
                expr.span,
                message,
                "compare it with something, as in `x != 0`",
            );
        }
        id
    }

    pub(super) fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> ExprId {
        self.checker.error(code, span, message, help);
        self.missing(span)
    }

    pub(super) fn unsupported(&mut self, what: impl Into<String>, span: Span) -> ExprId {
        self.checker.unsupported(what, span);
        self.missing(span)
    }

    /// `value` as a `wanted`, or else an error at `span` that says what `subject` must be.
    pub(super) fn fit(
        &mut self,
        value: ExprId,
        wanted: Ty,
        code: &'static str,
        span: Span,
        subject: impl FnOnce() -> String,
    ) -> ExprId {
        let actual = self.ty(value);
        if actual == wanted || matches!(actual, Ty::Never | Ty::Opaque) || wanted == Ty::Opaque {
            return value;
        }
        if let Some(fitted) = self.loosely(value, wanted) {
            return fitted;
        }
        if let (Ty::Adt(child), Ty::Adt(ancestor)) = (actual, wanted)
            && self.checker.lineage(child).any(|class| class == ancestor)
        {
            return self.push(ExprKind::Upcast(value), wanted, self.span(value));
        }
        let message = format!(
            "{} must be `{}`, and this is `{}`",
            subject(),
            self.name_of(wanted),
            self.name_of(actual)
        );
        self.checker
            .error(code, span, message, self.conversion_help(value, wanted));
        value
    }

    pub(super) fn returned(&mut self, value: ExprId, span: Span) -> ExprId {
        self.fit(value, self.function.return_ty, "SPX-T103", span, || {
            "the function's result".to_owned()
        })
    }

    fn conversion_help(&self, value: ExprId, wanted: Ty) -> String {
        let hir::Expr {
            kind, ty: actual, ..
        } = self.function.expr(value);
        let converter = match (kind, *actual, wanted) {
            (ExprKind::Literal(Literal::Int(number)), _, Ty::Scalar(Scalar::Int(int)))
                if int.contains(*number) =>
            {
                return format!(
                    "a literal's type comes from its spelling: write `{number}{}`",
                    int.suffix()
                );
            }
            (_, Ty::String, Ty::Str) => "string_as_str".to_owned(),
            (_, Ty::Str, Ty::Slice) => "str_as_bytes".to_owned(),
            (_, Ty::Bytes, Ty::Slice) => "bytes_as_slice".to_owned(),
            (_, Ty::Array(_), Ty::Slice) => "array_as_slice".to_owned(),
            _ => format!("{}_from_{}", self.name_of(wanted), self.name_of(*actual)),
        };
        match hir::Builtin::from_name(&converter) {
            Some(_) => format!("convert it with `{converter}`"),
            None => "nothing converts implicitly: change the value or the type".to_owned(),
        }
    }

    fn literal(&mut self, literal: &ast::Literal, span: Span) -> ExprId {
        if let ast::Literal::Repeat(_, length) = *literal
            && !self.checker.expand(length as usize, span)
        {
            return self.missing(span);
        }
        let (literal, ty) = lower_literal(literal);
        self.push(ExprKind::Literal(literal), ty, span)
    }

    pub(super) fn name(&mut self, name: Name<'a>) -> ExprId {
        let local = match self.names.contains_key(name.text) {
            false if name.text == "result" && self.part == Part::Ensures => {
                Some(self.function.result)
            }
            false if let Some(found) = self.checker.scope().functions.get(name.text).cloned() => {
                match found {
                    Ok(target) => return self.function_value(target, name),
                    Err(lack) => {
                        self.checker.lack(&lack, name.span);
                        None
                    }
                }
            }
            _ => self.local(name),
        };
        match local {
            Some(local) => self.push(
                ExprKind::Local(local),
                self.function.local(local).ty,
                name.span,
            ),
            None => self.missing(name.span),
        }
    }

    pub(super) fn local(&mut self, name: Name<'a>) -> Option<LocalId> {
        let found = self.names.get(name.text).copied();
        match found {
            Some(local) => self.checker.refer(
                name.span,
                self.function.module,
                self.function.local(local).span,
            ),
            None if name.text == "result" => {
                self.checker.error(
                    "SPX-T201",
                    name.span,
                    "`result` exists only in `ensures`",
                    "move the condition to an `ensures` clause, or use a local",
                );
            }
            None => {
                let similar = self
                    .checker
                    .may_suggest()
                    .then(|| did_you_mean(name.text, self.names.keys().copied()));
                let help = similar
                    .flatten()
                    .unwrap_or_else(|| "declare it with `let`, or as a parameter".to_owned());
                self.checker.error(
                    "SPX-T202",
                    name.span,
                    format!("there is no value `{}` here", name.text),
                    help,
                );
            }
        }
        found
    }

    fn unary(&mut self, op: UnaryOp, operand: &'a ast::Expr<'a>, span: Span) -> ExprId {
        let id = self.value(operand);
        let ty = self.ty(id);
        match (op, ty) {
            (UnaryOp::Not, Ty::BOOL | Ty::Opaque) => {
                self.push(ExprKind::Unary(op, id), Ty::BOOL, span)
            }
            (
                UnaryOp::Neg,
                Ty::Scalar(Scalar::Int(IntTy::I64 | IntTy::I32) | Scalar::F32 | Scalar::F64)
                | Ty::Opaque,
            ) => self.push(ExprKind::Unary(op, id), ty, span),
            (UnaryOp::Neg, _) if self.are_unbounded(&[ty]) => {
                self.push(ExprKind::Unary(op, id), Ty::I64, span)
            }
            (UnaryOp::Not, _) => self.error(
                "SPX-T206",
                span,
                format!("`!` needs a `bool`, and this is `{}`", self.name_of(ty)),
                "compare it instead, as in `x == 0`",
            ),
            (UnaryOp::Neg, _) => {
                let code = if matches!(
                    operand.kind,
                    Syntax::Literal(ast::Literal::Int(_, IntTy::Usize))
                ) {
                    "SPX-T260"
                } else {
                    "SPX-T206"
                };
                self.error(
                    code,
                    span,
                    format!("`{}` cannot be negated", self.name_of(ty)),
                    "only `i64`, `i32`, `f32` and `f64` have a sign",
                )
            }
        }
    }

    fn binary(
        &mut self,
        op: BinaryOp,
        left: &'a ast::Expr<'a>,
        right: &'a ast::Expr<'a>,
        span: Span,
    ) -> ExprId {
        let (mut left, mut right) = (self.value(left), self.value(right));
        if [self.ty(left), self.ty(right)].contains(&Ty::Str) {
            [left, right] =
                [left, right].map(|side| self.loosely(side, Ty::String).unwrap_or(side));
        }
        let (mut ty, mut other) = (self.ty(left), self.ty(right));
        if self.are_unbounded(&[ty, other]) && (ty != other || ty == Ty::Scalar(Scalar::Char)) {
            (ty, other) = (Ty::I64, Ty::I64);
        }
        let is_arithmetic = matches!(
            op,
            BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Div | BinaryOp::Rem
        );
        let is_valid = ty == other && self.applies(op, ty);
        if !is_valid && ty != Ty::Opaque && other != Ty::Opaque {
            self.bad_operands(op, left, right, span);
        }
        let result = match (is_arithmetic, is_valid) {
            (false, _) => Ty::BOOL,
            (true, true) => ty,
            (true, false) => Ty::Opaque,
        };
        self.push(ExprKind::Binary(op, left, right), result, span)
    }

    fn applies(&self, op: BinaryOp, ty: Ty) -> bool {
        use BinaryOp::{Add, And, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Or, Rem, Sub};
        match (op, ty) {
            (And | Or, _) => ty == Ty::BOOL,
            (Rem, _) => matches!(ty, Ty::Scalar(Scalar::Int(_))),
            (Add | Sub | Mul | Div, _) => {
                matches!(ty, Ty::Scalar(Scalar::Int(_) | Scalar::F32 | Scalar::F64))
            }
            (Lt | Le | Gt | Ge, _) => ty != Ty::BOOL && matches!(ty, Ty::Scalar(_) | Ty::String),
            (Eq | Ne, Ty::Adt(adt)) => {
                self.checker.program.adt(adt).kind == AdtKind::Variant
                    && !self.checker.adts[adt.index()].has_payload
            }
            (Eq | Ne, _) => matches!(ty, Ty::Scalar(_) | Ty::String | Ty::Str),
        }
    }

    fn bad_operands(&mut self, op: BinaryOp, left: ExprId, right: ExprId, span: Span) {
        let (ty, other, symbol) = (self.ty(left), self.ty(right), op.symbol());
        let is_equality = matches!(op, BinaryOp::Eq | BinaryOp::Ne);
        let code = if is_equality { "SPX-T207" } else { "SPX-T208" };
        if ty == Ty::String && op == BinaryOp::Add {
            self.checker.error(
                "SPX-T250",
                span,
                "`+` does not join strings",
                "use `string_concat`",
            );
        } else if ty != other {
            let message = format!(
                "`{symbol}` cannot combine `{}` with `{}`",
                self.name_of(ty),
                self.name_of(other)
            );
            let is_literal = matches!(self.function.expr(left).kind, ExprKind::Literal(_));
            let help = if is_literal {
                self.conversion_help(left, other)
            } else {
                self.conversion_help(right, ty)
            };
            self.checker.error(code, span, message, help);
        } else {
            let help = match op {
                BinaryOp::And | BinaryOp::Or => "compare each side with something, as in `x != 0`",
                _ if is_equality => "compare the parts, or use `match`",
                _ => {
                    "arithmetic needs numbers, `%` integers, and ordering numbers, `char` or `string`"
                }
            };
            self.checker.error(
                code,
                span,
                format!("`{symbol}` does not apply to `{}`", self.name_of(ty)),
                help,
            );
        }
    }

    fn if_value(
        &mut self,
        condition: &'a ast::Expr<'a>,
        then: &'a ast::Expr<'a>,
        otherwise: Option<&'a ast::Expr<'a>>,
        span: Span,
    ) -> ExprId {
        let condition = self.condition(condition, "SPX-T210", "the condition of an `if`");
        let then = self.expr(then);
        let mut ty = self.ty(then);
        let otherwise = otherwise.map(|branch| self.branch(branch, &mut ty, "SPX-T211"));
        self.push(ExprKind::If(condition, then, otherwise), ty, span)
    }

    /// One more branch or arm, after those that gave `common`.
    pub(super) fn branch(
        &mut self,
        branch: &'a ast::Expr<'a>,
        common: &mut Ty,
        code: &'static str,
    ) -> ExprId {
        let id = self.expr(branch);
        match (*common, self.ty(id)) {
            (Ty::Never, ty) | (_, ty @ Ty::Opaque) => *common = ty,
            (Ty::Opaque, _) | (_, Ty::Never) => {}
            (earlier, ty) if earlier == ty => {}
            (earlier, ty) if self.are_unbounded(&[earlier, ty]) => *common = Ty::I64,
            (earlier, ty) => {
                let message = format!(
                    "this branch gives `{}`, and the one before it `{}`",
                    self.name_of(ty),
                    self.name_of(earlier)
                );
                self.checker.error(
                    code,
                    tail_span(branch),
                    message,
                    "give every branch the same type",
                );
                *common = Ty::Opaque;
            }
        }
        id
    }
}

pub(super) fn lower_literal(literal: &ast::Literal) -> (Literal, Ty) {
    match literal {
        &ast::Literal::Int(value, int) => (Literal::Int(value), Ty::Scalar(Scalar::Int(int))),
        &ast::Literal::F32(value) => (Literal::F32(value), Ty::Scalar(Scalar::F32)),
        &ast::Literal::F64(value) => (Literal::F64(value), Ty::Scalar(Scalar::F64)),
        &ast::Literal::Bool(value) => (Literal::Bool(value), Ty::BOOL),
        &ast::Literal::Char(value) => (Literal::Char(value), Ty::Scalar(Scalar::Char)),
        ast::Literal::String(text) => (Literal::Text(text.clone()), Ty::String),
        ast::Literal::Str(text) => (Literal::Text(text.clone()), Ty::Str),
        ast::Literal::Array(bytes) => (
            Literal::Array(bytes.as_slice().into()),
            Ty::Array(bytes.len() as u32),
        ),
        &ast::Literal::Repeat(byte, length) => (
            Literal::Array(vec![byte; length as usize].into()),
            Ty::Array(length),
        ),
    }
}
