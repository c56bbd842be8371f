//! Expressions.

use super::ast::{
    Arm, BinaryOp, Call, Closure, Construct, Expr, ExprKind, FnKind, Init, IntTy, Literal, Mode,
    Name, UnaryOp,
};
use super::lexer::Kind;
use super::literal;
use super::parser::{Parsed, Parser};
use crate::hir::Span;

const MAX_STATIC_TEXT: usize = 65_536;
/// How far to look for the `>` of type arguments. With no bound, `f(a < b, a < b, …)` is quadratic.
const TYPE_ARGS_LOOKAHEAD: usize = 512;

impl<'a> Parser<'a> {
    pub fn expr(&mut self) -> Parsed<Expr<'a>> {
        self.nested(false, Self::loosest)
    }

    /// An expression that a `{` may follow.
    pub fn head(&mut self) -> Parsed<Expr<'a>> {
        self.nested(true, Self::loosest)
    }

    pub fn loosest(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        let first = self.binary(0)?;
        self.implication(start, first)
    }

    /// The rest of an expression whose first operand has been parsed.
    pub fn continue_expr(&mut self, first: Expr<'a>) -> Parsed<Expr<'a>> {
        let start = first.span;
        let operand = self.postfix(start, first)?;
        let first = self.operators(start, operand, 0)?;
        self.implication(start, first)
    }

    pub fn continues_expr(&self) -> bool {
        self.operator().is_some()
            || self.at_implies()
            || self.is(".")
            || self.is("?")
            || self.at_with()
    }

    pub fn node(&self, start: Span, kind: ExprKind<'a>) -> Expr<'a> {
        Expr {
            kind,
            span: self.since(start),
        }
    }

    fn binary(&mut self, above: u8) -> Parsed<Expr<'a>> {
        self.subtree(|parser| {
            let start = parser.span();
            let first = parser.unary()?;
            parser.operators(start, first, above)
        })
    }

    fn operators(&mut self, start: Span, mut left: Expr<'a>, above: u8) -> Parsed<Expr<'a>> {
        while let Some(op) = self.operator().filter(|op| op.precedence() > above) {
            self.bump();
            let right = self.binary(op.precedence())?;
            self.grow()?;
            left = self.node(start, ExprKind::Binary(op, Box::new(left), Box::new(right)));
        }
        Ok(left)
    }

    fn operator(&self) -> Option<BinaryOp> {
        BinaryOp::from_symbol(self.text(0)).filter(|_| !self.at_implies())
    }

    fn unary(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        let op = match self.text(0) {
            "-" => UnaryOp::Neg,
            "!" => UnaryOp::Not,
            _ => {
                let primary = self.primary()?;
                return self.postfix(start, primary);
            }
        };
        self.bump();
        if op == UnaryOp::Neg
            && self.kind(0) == Kind::Number
            && let Ok(least @ Literal::Int(..0, _)) = literal::number(self.text(0), true)
        {
            self.bump();
            return Ok(self.node(start, ExprKind::Literal(least)));
        }
        let operand = self.nested(self.in_head, Self::unary)?;
        Ok(self.node(start, ExprKind::Unary(op, Box::new(operand))))
    }

    fn at_with(&self) -> bool {
        self.is("with") && self.text(1) == "{"
    }

    fn postfix(&mut self, start: Span, mut base: Expr<'a>) -> Parsed<Expr<'a>> {
        loop {
            if self.is(".") && self.text(1) == "." {
                if self.in_hint {
                    return Ok(base);
                }
                return self.fail(
                    "SPX-P106",
                    self.span(),
                    "there are no ranges",
                    "count with `let mut` and `while`",
                );
            }
            let kind = if self.eat(".") {
                let name = self.name()?;
                if self.is("(") || self.after_type_args() == Some("(") {
                    ExprKind::Method(Some(Box::new(base)), self.call(name)?)
                } else {
                    ExprKind::Field(Box::new(base), name)
                }
            } else if self.eat("?") {
                ExprKind::Try(Box::new(base))
            } else if self.at_with() {
                self.bump();
                ExprKind::With(Box::new(base), self.inits(false)?)
            } else if self.is("(") {
                return self.fail(
                    "SPX-P202",
                    base.span,
                    "only a name can be called",
                    "call a function by its name, or add the missing operator or `;`",
                );
            } else if self.is("[") && self.in_hint {
                self.indexed(base)?
            } else if self.is("[") {
                return self.fail(
                    "SPX-P106",
                    self.span(),
                    "there is no indexing with `[…]`",
                    "use `byte_get(view, i)` or `vec_get<i64>(items, i)`",
                );
            } else {
                return Ok(base);
            };
            self.grow()?;
            base = self.node(start, kind);
        }
    }

    fn primary(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        if let Some(literal) = self.literal()? {
            return Ok(self.node(start, ExprKind::Literal(literal)));
        }
        let kind = match (self.text(0), self.text(1)) {
            ("(", _) => {
                self.bump();
                let inner = self.expr()?;
                self.expect(")")?;
                return Ok(inner);
            }
            ("{", _) => return self.block(),
            ("if", _) => return self.if_value(),
            ("[", _) => ExprKind::Literal(self.array()?),
            _ if self.at_quantifier() => self.quantified()?,
            ("match", _) => self.match_expr()?,
            ("fn", _) | ("own" | "once" | "mut", "fn")
                if self.text(1) == "(" || self.text(2) == "(" && !self.is("fn") =>
            {
                self.closure()?
            }
            ("yield", _) => {
                self.bump();
                ExprKind::Yield(Box::new(
                    self.nested(self.in_head, |parser| parser.binary(0))?,
                ))
            }
            ("super", ".") if self.text(3) == "(" => {
                self.expect_all(&["super", "."])?;
                let name = self.name()?;
                ExprKind::Method(None, self.call(name)?)
            }
            (word, _) if self.kind(0) == Kind::Ident && word != "fn" => self.named()?,
            ("=", _) => {
                return self.unexpected(
                    "SPX-P201",
                    "an expression",
                    "there is no compound assignment: write `x = x + 1;`",
                );
            }
            _ => {
                return self.unexpected(
                    "SPX-P201",
                    "an expression",
                    "write a value here, or remove the operator or comma before it",
                );
            }
        };
        Ok(self.node(start, kind))
    }

    pub fn literal(&mut self) -> Parsed<Option<Literal>> {
        let text = self.text(0);
        Ok(Some(match self.kind(0) {
            Kind::Number => self.take(
                self.unbounded()
                    .map_or_else(|| literal::number(text, false), Ok),
            )?,
            Kind::Char => Literal::Char(self.take(literal::character(text))?),
            Kind::String => Literal::String(self.take(literal::string(text))?.into()),
            Kind::StaticText => {
                let span = self.span();
                let content = self.take(literal::string(&text["str".len()..]))?;
                if content.len() > MAX_STATIC_TEXT {
                    return self.fail(
                        "SPX-T314",
                        span,
                        format!("static text holds at most {MAX_STATIC_TEXT} bytes"),
                        "split it up",
                    );
                }
                Literal::Str(content.into())
            }
            Kind::Ident if text == "true" || text == "false" => {
                Literal::Bool(self.take(Ok(text == "true"))?)
            }
            _ => return Ok(None),
        }))
    }

    fn array(&mut self) -> Parsed<Literal> {
        let start = self.span();
        self.bump();
        if self.text(1) == ";" {
            let byte = self.array_element()?;
            self.bump();
            return Ok(Literal::Repeat(byte, self.array_length()?));
        }
        let bytes = self.list("]", true, Self::array_element)?;
        if bytes.len() > super::MAX_ARRAY_LENGTH as usize {
            return self.fail(
                "SPX-T261",
                start,
                format!("an array holds at most {} bytes", super::MAX_ARRAY_LENGTH),
                "split it up",
            );
        }
        Ok(Literal::Array(bytes))
    }

    fn array_element(&mut self) -> Parsed<u8> {
        let start = self.at;
        if let Some(Literal::Int(byte, IntTy::U8)) = self.literal()? {
            return Ok(byte as u8);
        }
        self.at = start;
        self.unexpected(
            "SPX-T262",
            "a `u8` literal",
            "an array lists bytes, as in `[1u8, 2u8]`; use a `Vec` for other values",
        )
    }

    /// A variable, a call, or a literal of a declared type.
    fn named(&mut self) -> Parsed<ExprKind<'a>> {
        let name = self.name()?;
        let next = self.after_type_args().unwrap_or(self.text(0));
        if next == "(" {
            return Ok(ExprKind::Call(self.call(name)?));
        }
        if next != "::" && (next != "{" || self.in_head) {
            return Ok(ExprKind::Name(name.text));
        }
        let type_args = self.type_args()?;
        let case = if self.eat("::") {
            Some(self.name()?)
        } else {
            None
        };
        let has_payload = self.is("{")
            && (self.text(1) == "}" || self.kind(1) == Kind::Ident && self.text(2) == ":");
        let fields = if case.is_none() || has_payload {
            self.inits(case.is_none())?
        } else {
            Vec::new()
        };
        Ok(ExprKind::Construct(Box::new(Construct {
            name,
            type_args,
            case,
            fields,
        })))
    }

    /// The token after the `<…>` that starts here, if that could be type arguments.
    fn after_type_args(&self) -> Option<&'a str> {
        if !self.is("<") {
            return None;
        }
        let mut open = 0;
        for ahead in 0..TYPE_ARGS_LOOKAHEAD {
            match self.text(ahead) {
                "<" => open += 1,
                ">" if open == 1 => return Some(self.text(ahead + 1)),
                ">" => open -= 1,
                "." | "," => {}
                _ if self.kind(ahead) == Kind::Ident => {}
                _ => return None,
            }
        }
        None
    }

    fn call(&mut self, name: Name<'a>) -> Parsed<Box<Call<'a>>> {
        let type_args = self.type_args()?;
        self.expect("(")?;
        Ok(Box::new(Call {
            name,
            type_args,
            args: self.list(")", false, Self::expr)?,
        }))
    }

    fn inits(&mut self, shorthand: bool) -> Parsed<Vec<Init<'a>>> {
        self.expect("{")?;
        self.list("}", true, |parser| {
            let name = parser.name()?;
            if shorthand && !parser.is(":") {
                return Ok(Init {
                    name,
                    value: Expr {
                        kind: ExprKind::Name(name.text),
                        span: name.span,
                    },
                });
            }
            parser.expect(":")?;
            Ok(Init {
                name,
                value: parser.expr()?,
            })
        })
    }

    fn match_expr(&mut self) -> Parsed<ExprKind<'a>> {
        self.bump();
        let mode = match (self.text(0), self.kind(1)) {
            (_, Kind::Punct) => Mode::Plain,
            ("own", _) => self.take(Ok(Mode::Own))?,
            ("borrow", _) => self.take(Ok(Mode::Borrow))?,
            _ => Mode::Plain,
        };
        let scrutinee = self.head()?;
        self.expect("{")?;
        let mut arms = Vec::new();
        while !self.eat("}") {
            let pattern = self.pattern()?;
            let guard = if self.eat("if") {
                Some(self.expr()?)
            } else {
                None
            };
            self.expect("=>")?;
            arms.push(Arm {
                pattern,
                guard,
                body: self.expr()?,
            });
            if !self.eat(",") {
                return self.unexpected(
                    "SPX-P106",
                    "`,`",
                    "every arm ends in a comma, even the last and even after a block",
                );
            }
        }
        Ok(ExprKind::Match(mode, Box::new(scrutinee), arms))
    }

    fn closure(&mut self) -> Parsed<ExprKind<'a>> {
        let keyword = self.name()?;
        let kind = match keyword.text {
            "fn" => FnKind::Plain,
            "mut" => FnKind::Mut,
            _ => FnKind::Once,
        };
        if kind != FnKind::Plain {
            self.bump();
        }
        let params = self.params()?;
        self.expect("->")?;
        let (result, body) = (self.ty()?, self.block()?);
        Ok(ExprKind::Closure(Box::new(Closure {
            kind,
            keyword,
            params,
            result,
            body,
        })))
    }
}
