//! The cursor over the tokens, and the small pieces of grammar that every rule uses.

use super::ast::{FnKind, Name, Text, Type, TypeKind};
use super::lexer::{Kind, Token};
use super::literal::{self, BadLiteral};
use super::{MAX_ARRAY_LENGTH, MAX_HEIGHT, MAX_NAME_BYTES, MAX_NESTING};
use crate::Diagnostic;
use crate::hir::{IntTy, ModuleId, Span};
use crate::reuse::Unchanged;

pub(super) type Parsed<T> = Result<T, Box<Diagnostic>>;

pub(super) struct Parser<'a> {
    pub source: &'a str,
    pub tokens: Vec<Token>,
    pub at: usize,
    pub module: ModuleId,
    /// Inside a condition, scrutinee or clause, where `Name {` does not begin a literal.
    pub in_head: bool,
    /// Inside a `//@` line.
    pub in_hint: bool,
    /// The functions whose code need not be parsed, in source order.
    pub unchanged: Vec<Unchanged>,
    /// Where the token after each `//@` line starts.
    pub directives: Vec<u32>,
    nesting: u32,
    /// The height of the tallest finished child of the node being parsed.
    height: u32,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str, tokens: Vec<Token>, module: ModuleId) -> Self {
        Self {
            source,
            tokens,
            at: 0,
            module,
            in_head: false,
            in_hint: false,
            unchanged: Vec::new(),
            directives: Vec::new(),
            nesting: 0,
            height: 0,
        }
    }

    #[inline]
    pub fn token(&self, ahead: usize) -> Token {
        self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    #[inline]
    pub fn kind(&self, ahead: usize) -> Kind {
        self.token(ahead).kind
    }

    #[inline]
    pub fn text(&self, ahead: usize) -> &'a str {
        &self.source[self.token(ahead).span.range()]
    }

    #[inline]
    pub fn span(&self) -> Span {
        self.token(0).span
    }

    /// From `start` through the last token taken.
    #[inline]
    pub fn since(&self, start: Span) -> Span {
        let end = self.tokens[self.at.saturating_sub(1)].span.end;
        Span {
            start: start.start,
            end: end.max(start.start),
        }
    }

    #[inline]
    pub fn bump(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    #[inline]
    pub fn is(&self, text: &str) -> bool {
        self.source.as_bytes().get(self.span().range()) == Some(text.as_bytes())
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.is(text);
        if found {
            self.bump();
        }
        found
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        let is_keyword = text.starts_with(|first: char| first.is_ascii_alphabetic());
        let code = if is_keyword { "SPX-P104" } else { "SPX-P106" };
        self.unexpected(
            code,
            &format!("`{text}`"),
            &format!("add `{text}` before this"),
        )
    }

    pub fn expect_all(&mut self, texts: &[&str]) -> Parsed<()> {
        texts.iter().try_for_each(|text| self.expect(text))
    }

    pub fn one_of(&mut self, words: &[&str]) -> Parsed<&'a str> {
        if words.contains(&self.text(0)) {
            return Ok(self.name()?.text);
        }
        self.unexpected(
            "SPX-P104",
            "a keyword",
            &format!("write one of {}", crate::diagnostic::listed(words)),
        )
    }

    pub fn fail<T>(
        &self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        help: &str,
    ) -> Parsed<T> {
        Err(Box::new(Diagnostic::error(
            code,
            self.module,
            span,
            message,
            help,
        )))
    }

    /// Fails at the next token. One that did not lex is reported for that instead.
    pub fn unexpected<T>(&self, code: &'static str, wanted: &str, help: &str) -> Parsed<T> {
        let (span, text) = (self.span(), self.text(0));
        let found = match self.kind(0) {
            Kind::UnclosedString => {
                return self.fail(
                    "SPX-P004",
                    span,
                    "this string never ends",
                    "close it with `\"`",
                );
            }
            Kind::UnclosedChar => {
                return self.fail(
                    "SPX-P006",
                    span,
                    "this character never ends",
                    "close it with `'`",
                );
            }
            Kind::Unknown if text == "&" => {
                return self.fail(
                    "SPX-P002",
                    span,
                    "`&` is not an operator",
                    "write `&&`; there are no bit operators or references",
                );
            }
            Kind::Unknown => {
                let message = format!("unexpected character `{}`", text.escape_debug());
                return self.fail(
                    "SPX-P001",
                    span,
                    message,
                    "remove it; outside strings and comments, source is ASCII",
                );
            }
            Kind::End => "the end of the text".to_owned(),
            Kind::String | Kind::StaticText => "a string".to_owned(),
            _ => format!("`{text:.40}`"),
        };
        self.fail(
            code,
            span,
            format!("expected {wanted}, found {found}"),
            help,
        )
    }

    /// Takes the next token, whose value is `read`.
    pub fn take<T>(&mut self, read: Result<T, BadLiteral>) -> Parsed<T> {
        let value = read.or_else(|bad| self.fail(bad.code, self.span(), bad.message, bad.help))?;
        self.bump();
        Ok(value)
    }

    /// Runs `rule` one level deeper, where a record literal is banned only if `in_head`.
    pub fn nested<T>(
        &mut self,
        in_head: bool,
        rule: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.nesting > MAX_NESTING {
            let message = format!("this is nested more than {MAX_NESTING} levels deep");
            return self.fail(
                "SPX-P207",
                self.span(),
                message,
                "move part of it into a function of its own",
            );
        }
        let outer = std::mem::replace(&mut self.in_head, in_head);
        self.nesting += 1;
        let parsed = self.subtree(rule);
        self.nesting -= 1;
        self.in_head = outer;
        parsed
    }

    /// Measures what `rule` parses apart from its siblings.
    pub fn subtree<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let siblings = std::mem::take(&mut self.height);
        let parsed = rule(self);
        self.height = self.height.max(siblings);
        parsed
    }

    /// Counts one more link of a chain. Chains are parsed in a loop, but later stages recurse on them.
    pub fn grow(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT {
            let message = format!("this expression chains more than {MAX_HEIGHT} operations");
            return self.fail("SPX-P207", self.span(), message, "split it up with `let`");
        }
        Ok(())
    }

    /// Items separated by commas, through `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        trailing_comma: bool,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if self.eat(close) {
                return Ok(items);
            }
            if !self.eat(",") {
                return self.unexpected(
                    "SPX-P106",
                    &format!("`,` or `{close}`"),
                    &format!("separate the items with `,` and end the list with `{close}`"),
                );
            }
            if trailing_comma && self.eat(close) {
                return Ok(items);
            }
        }
    }

    pub fn name(&mut self) -> Parsed<Name<'a>> {
        if self.kind(0) != Kind::Ident {
            return self.unexpected("SPX-P105", "a name", "a name is ASCII letters, digits and `_`; only lists of fields and cases may end in a comma");
        }
        let name = Name {
            text: self.text(0),
            span: self.span(),
        };
        self.require_short(name.text, name.span)?;
        self.bump();
        Ok(name)
    }

    pub fn require_short(&self, name: &str, span: Span) -> Parsed<()> {
        if name.len() > MAX_NAME_BYTES {
            let message = format!("a name or an id holds at most {MAX_NAME_BYTES} bytes");
            return self.fail("SPX-P208", span, message, "shorten it");
        }
        Ok(())
    }

    pub fn dotted_name(&mut self) -> Parsed<Text> {
        let start = self.span();
        let mut text = self.name()?.text.to_owned();
        while self.eat(".") {
            text.push('.');
            text.push_str(self.name()?.text);
            self.require_short(&text, self.since(start))?;
        }
        Ok(Text {
            text,
            span: self.since(start),
        })
    }

    pub fn string(&mut self) -> Parsed<Text> {
        if self.kind(0) != Kind::String {
            return self.unexpected("SPX-P106", "a string", "put the text in double quotes");
        }
        let span = self.span();
        Ok(Text {
            text: self.take(literal::string(self.text(0)))?,
            span,
        })
    }

    pub fn ty(&mut self) -> Parsed<Type<'a>> {
        let start = self.span();
        let kind = self.nested(false, Self::type_kind)?;
        Ok(Type {
            kind,
            span: self.since(start),
        })
    }

    fn type_kind(&mut self) -> Parsed<TypeKind<'a>> {
        if self.eat("[") {
            self.expect_all(&["u8", ";"])?;
            return Ok(TypeKind::Array(self.array_length()?));
        }
        if self.kind(0) != Kind::Ident {
            return self.unexpected(
                "SPX-P105",
                "a type",
                "write a type such as `i64`; there are no tuples, references or unit type",
            );
        }
        let mut name = self.name()?;
        let kind = match name.text {
            "fn" => Some(FnKind::Plain),
            "FnOnce" | "FnOnceI64" | "FnOnceI64Pair" => Some(FnKind::Once),
            "FnMutI64" => Some(FnKind::Mut),
            _ => None,
        };
        if let Some(kind) = kind.filter(|_| self.eat("(")) {
            let mut types = self.list(")", false, Self::ty)?;
            self.expect("->")?;
            types.push(self.ty()?);
            return Ok(TypeKind::Function(kind, types));
        }
        while self.eat(".") {
            self.name()?;
            name.span = self.since(name.span);
            name.text = &self.source[name.span.range()];
        }
        Ok(TypeKind::Named(name, self.type_args()?))
    }

    pub fn type_args(&mut self) -> Parsed<Vec<Type<'a>>> {
        if self.eat("<") {
            self.list(">", false, Self::ty)
        } else {
            Ok(Vec::new())
        }
    }

    /// The `N]` of `[u8; N]` or `[0u8; N]`.
    pub fn array_length(&mut self) -> Parsed<u32> {
        let length = match literal::number(self.text(0), false) {
            Ok(super::ast::Literal::Int(length, IntTy::I64))
                if length <= MAX_ARRAY_LENGTH.into() =>
            {
                length as u32
            }
            _ => {
                return self.unexpected(
                    "SPX-T261",
                    "an array length",
                    &format!("write a plain number from 0 to {MAX_ARRAY_LENGTH}"),
                );
            }
        };
        self.bump();
        self.expect("]")?;
        Ok(length)
    }
}
