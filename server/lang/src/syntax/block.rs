//! Blocks, statements and `if`.

use super::ast::{Expr, ExprKind, Loop, Mode, Stmt};
use super::lexer::Kind;
use super::parser::{Parsed, Parser};
use crate::hir::Span;

enum Item<'a> {
    Stmt(Stmt<'a>),
    Tail(Expr<'a>),
}

impl<'a> Parser<'a> {
    /// A block that ends in a value or an exit.
    pub fn block(&mut self) -> Parsed<Expr<'a>> {
        let block = self.branch()?;
        self.require_tail(&block)?;
        Ok(block)
    }

    pub fn if_value(&mut self) -> Parsed<Expr<'a>> {
        let chain = self.if_chain()?;
        self.require_value(&chain)?;
        Ok(chain)
    }

    fn require_tail(&self, block: &Expr<'a>) -> Parsed<()> {
        if let ExprKind::Block(_, None) = block.kind {
            let brace = Span {
                start: block.span.end - 1,
                end: block.span.end,
            };
            return self.fail(
                "SPX-P203",
                brace,
                "this block ends without a value",
                "end it with an expression and no `;`; a loop body needs one too, such as `0`",
            );
        }
        Ok(())
    }

    fn require_value(&self, mut chain: &Expr<'a>) -> Parsed<()> {
        while let ExprKind::If(_, then, otherwise) = &chain.kind {
            self.require_tail(then)?;
            match otherwise {
                Some(next) => chain = next,
                None => {
                    return self.unexpected(
                        "SPX-P104",
                        "`else`",
                        "an `if` that gives a value needs an `else`",
                    );
                }
            }
        }
        self.require_tail(chain)
    }

    fn branch(&mut self) -> Parsed<Expr<'a>> {
        let start = self.span();
        self.expect("{")?;
        let mut stmts = Vec::new();
        let mut tail = None;
        while tail.is_none() && !self.is("}") {
            match self.item()? {
                Item::Stmt(stmt) => stmts.push(stmt),
                Item::Tail(value) => tail = Some(Box::new(value)),
            }
        }
        if !self.eat("}") {
            return self.unexpected(
                "SPX-P106",
                "`;` or `}`",
                "end a statement with `;`; only the last expression of a block goes without",
            );
        }
        Ok(self.node(start, ExprKind::Block(stmts, tail)))
    }

    fn item(&mut self) -> Parsed<Item<'a>> {
        let stmt = match (self.text(0), self.text(1)) {
            ("let", _) => self.let_stmt()?,
            ("while" | "for", _) => self.nested(false, Self::loop_stmt)?,
            ("@", "audit") => self.nested(false, Self::unsafe_stmt)?,
            ("if", _) => return self.nested(false, Self::if_item),
            ("break" | "continue", ";") => return self.exit(),
            ("return", next)
                if self.kind(1) != Kind::Punct || ["(", "{", "[", "-", "!"].contains(&next) =>
            {
                return self.exit();
            }
            _ if self.at_assignment()? => self.assignment()?,
            _ => {
                let value = self.expr()?;
                return Ok(self.finish_item(value));
            }
        };
        Ok(Item::Stmt(stmt))
    }

    fn finish_item(&mut self, value: Expr<'a>) -> Item<'a> {
        if self.eat(";") {
            Item::Stmt(Stmt::Expr(value))
        } else {
            Item::Tail(value)
        }
    }

    fn let_stmt(&mut self) -> Parsed<Stmt<'a>> {
        self.bump();
        let mutable = self.eat("mut");
        let name = self.name()?;
        let ty = if self.eat(":") {
            Some(self.ty()?)
        } else {
            None
        };
        Ok(Stmt::Let {
            name,
            mutable,
            ty,
            value: self.assigned_value()?,
        })
    }

    fn at_assignment(&self) -> Parsed<bool> {
        let mut ahead = 0;
        while self.kind(ahead) == Kind::Ident && self.text(ahead + 1) == "." {
            ahead += 2;
        }
        let assigns = self.kind(ahead) == Kind::Ident && self.text(ahead + 1) == "=";
        if assigns && ahead > 2 {
            let span = self.span().to(self.token(ahead).span);
            return self.fail(
                "SPX-U111",
                span,
                "only a direct field can be assigned",
                "rebuild the inner record with `with`",
            );
        }
        Ok(assigns)
    }

    fn assignment(&mut self) -> Parsed<Stmt<'a>> {
        let target = self.name()?;
        let field = if self.eat(".") {
            Some(self.name()?)
        } else {
            None
        };
        Ok(Stmt::Assign {
            target,
            field,
            value: self.assigned_value()?,
        })
    }

    fn assigned_value(&mut self) -> Parsed<Expr<'a>> {
        self.expect("=")?;
        let value = self.expr()?;
        if !self.eat(";") {
            return self.unexpected("SPX-P106", "`;`", "end the statement before this with `;`");
        }
        Ok(value)
    }

    fn loop_stmt(&mut self) -> Parsed<Stmt<'a>> {
        let start = self.span();
        let mut bindings = Vec::new();
        let mut mode = Mode::Plain;
        if self.name()?.text == "for" {
            mode = self.mode();
            bindings.push(self.name()?);
            if mode == Mode::Borrow && self.eat("at") {
                bindings.push(self.name()?);
            }
            self.expect("in")?;
        }
        let head = self.head()?;
        let body = self.block()?;
        Ok(Stmt::Loop(Box::new(Loop {
            bindings,
            mode,
            head,
            body,
            span: self.since(start),
        })))
    }

    fn unsafe_stmt(&mut self) -> Parsed<Stmt<'a>> {
        self.expect_all(&["@", "audit", "("])?;
        let audit = self.string()?;
        self.expect_all(&[")", "unsafe"])?;
        Ok(Stmt::Unsafe {
            audit,
            body: self.block()?,
        })
    }

    fn exit(&mut self) -> Parsed<Item<'a>> {
        let start = self.span();
        let kind = match self.name()?.text {
            "return" => ExprKind::Return(Box::new(self.expr()?)),
            "break" => ExprKind::Break,
            _ => ExprKind::Continue,
        };
        let exit = self.node(start, kind);
        self.expect(";")?;
        if !self.is("}") {
            return self.unexpected(
                "SPX-P209",
                "`}` after the exit",
                "nothing after `return`, `break` or `continue` can run: remove it",
            );
        }
        Ok(Item::Tail(exit))
    }

    fn if_item(&mut self) -> Parsed<Item<'a>> {
        let chain = self.if_chain()?;
        if (self.is("}") || self.continues_expr()) && self.require_value(&chain).is_ok() {
            let value = self.continue_expr(chain)?;
            return Ok(self.finish_item(value));
        }
        self.eat(";");
        Ok(Item::Stmt(Stmt::If(chain)))
    }

    fn if_chain(&mut self) -> Parsed<Expr<'a>> {
        let mut earlier = Vec::new();
        let mut chain = loop {
            let start = self.span();
            self.bump();
            let (condition, then) = (Box::new(self.head()?), Box::new(self.branch()?));
            if !self.eat("else") {
                break self.node(start, ExprKind::If(condition, then, None));
            }
            earlier.push((start, condition, then));
            if !self.is("if") {
                break self.branch()?;
            }
        };
        for (start, condition, then) in earlier.into_iter().rev() {
            self.grow()?;
            chain = self.node(start, ExprKind::If(condition, then, Some(Box::new(chain))));
        }
        Ok(chain)
    }
}
