//! Modules, functions and laws, and recovery from an error in one of them.

use super::ast::{Broken, Clause, File, Function, Law, Mode, Name, Param, Text, Use, UseKind};
use super::lexer::{Kind, begins_line};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;
use crate::hir::{AdtKind, Span};
use crate::reuse::Unchanged;

/// The tokens of `@id("…")`.
const ID_LENGTH: usize = 5;

impl<'a> Parser<'a> {
    pub fn file(&mut self, is_law_file: bool, diagnostics: &mut Vec<Diagnostic>) -> File<'a> {
        let mut file = File::default();
        if let Err(error) = self.module_header(&mut file) {
            diagnostics.push(*error);
            self.recover(&mut file, 0, 0);
        }
        let mut past_header = false;
        while self.kind(0) != Kind::End {
            let (start, span) = (self.at, self.span());
            let keyword = self.text(self.id_length());
            let in_header = matches!(keyword, "use" | "permit");
            if let Err(error) = self.subtree(|parser| parser.declaration(&mut file, diagnostics)) {
                diagnostics.push(*error);
                self.recover(&mut file, start, start + 1);
            } else if in_header && past_header {
                diagnostics.push(Diagnostic::error(
                    "SPX-P104",
                    self.module,
                    span,
                    format!("`{keyword}` comes before the first declaration"),
                    "move it up, below the `module` line",
                ));
            } else if is_law_file && keyword != "law" {
                diagnostics.push(Diagnostic::error(
                    "SPX-P104",
                    self.module,
                    span,
                    "a law file holds only laws",
                    "move this to another file, or take the file out of `law_sources`",
                ));
            }
            past_header |= !in_header;
        }
        file
    }

    fn module_header(&mut self, file: &mut File<'a>) -> Parsed<()> {
        if !self.eat("module") {
            return self.unexpected(
                "SPX-P104",
                "`module`",
                "begin the file with a line such as `module app.main;`",
            );
        }
        file.name = self.dotted_name()?;
        self.eat(";");
        Ok(())
    }

    /// Skips to the next declaration at or after token `earliest`, and notes what the one that began
    /// at token `start` was going to declare, so that its users get no errors of their own.
    pub fn recover(&mut self, file: &mut File<'a>, start: usize, earliest: usize) {
        let failed_at = self.at;
        self.at = start;
        let (first, header) = (self.span(), self.id_length());
        self.at = start + header;
        let keyword = self.name().map_or("", |name| name.text);
        let mut name = self
            .name()
            .ok()
            .filter(|_| matches!(keyword, "fn" | "record" | "variant" | "class" | "resource"));
        // These hold `fn` lines of their own, which are indented.
        let has_members = matches!(keyword, "interface" | "protocol" | "agent");
        let earliest = if earliest > start {
            earliest + header
        } else {
            earliest
        };
        // A half-typed declaration may have swallowed the first tokens of the next.
        self.at = earliest
            .max(failed_at.saturating_sub(ID_LENGTH + 2))
            .min(self.tokens.len() - 1);
        while self.kind(0) != Kind::End
            && !(self.at_declaration()
                && (!has_members || begins_line(self.source, &self.tokens, self.at)))
        {
            self.bump();
        }
        let span = self.since(first);
        if let Some(function) = file
            .functions
            .last_mut()
            .filter(|function| function.span.start == first.start)
        {
            (function.span, function.code.end) = (span, self.at);
            // It is declared already.
            name = None;
        }
        file.broken.push(Broken { name, span });
    }

    pub fn id_length(&self) -> usize {
        if self.is("@") && self.text(ID_LENGTH - 1) == ")" {
            ID_LENGTH
        } else {
            0
        }
    }

    fn at_declaration(&self) -> bool {
        let at = self.id_length();
        match (self.text(at), self.text(at + 1)) {
            ("use", "function" | "type" | "protocol")
            | ("permit", "{")
            | ("session", "protocol")
            | ("law", "contract" | "relational") => true,
            ("fn", _) => self.kind(at + 1) == Kind::Ident,
            (
                "record" | "variant" | "class" | "resource" | "interface" | "protocol" | "agent",
                _,
            ) => {
                self.kind(at + 1) == Kind::Ident
                    && matches!(self.text(at + 2), "{" | "<" | ":" | "permits")
            }
            ("impl", _) => self.kind(at + 1) == Kind::String,
            _ => false,
        }
    }

    fn declaration(
        &mut self,
        file: &mut File<'a>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Parsed<()> {
        let start = self.span();
        let id = self.id()?;
        match self.text(0) {
            "use" if id.is_none() => file.uses.push(self.use_line()?),
            "permit" if id.is_none() => {
                self.bump();
                file.permits.extend(self.effects()?);
            }
            "fn" => self.function(file, start, id, None)?,
            "record" => self.type_decl(file, start, id, AdtKind::Record, diagnostics)?,
            "variant" => self.type_decl(file, start, id, AdtKind::Variant, diagnostics)?,
            "class" => self.type_decl(file, start, id, AdtKind::Class, diagnostics)?,
            "resource" => self.type_decl(file, start, id, AdtKind::Resource, diagnostics)?,
            "law" => file.laws.push(self.law(start, id)?),
            "interface" => file.interfaces.push(self.interface(start, id)?),
            "session" => file.sessions.push(self.session(start, id)?),
            "protocol" | "impl" | "agent" => self.static_declaration(file, id)?,
            _ => return self.unexpected("SPX-P104", "a declaration", "begin it with `fn`, `record`, `variant`, `class` or `resource`; check for a stray `}` above"),
        }
        Ok(())
    }

    pub fn id(&mut self) -> Parsed<Option<Text>> {
        if !self.eat("@") {
            return Ok(None);
        }
        if !self.eat("id") {
            return self.unexpected(
                "SPX-P102",
                "the attribute `id`",
                "a declaration takes only `@id(\"…\")`",
            );
        }
        self.expect("(")?;
        let id = self.string()?;
        self.require_short(&id.text, id.span)?;
        self.expect(")")?;
        Ok(Some(id))
    }

    pub fn required_id(&self, id: Option<Text>, what: &str) -> Parsed<Text> {
        id.map_or_else(
            || {
                self.fail(
                    "SPX-S102",
                    self.span(),
                    format!("{what} needs an id"),
                    "put `@id(\"…\")` before it",
                )
            },
            Ok,
        )
    }

    fn use_line(&mut self) -> Parsed<Use<'a>> {
        const FORM: &str =
            "write `use function @id(\"…\") from some.module as name;`, or `use type …`";
        self.bump();
        let kind = match self.text(0) {
            "function" => UseKind::Function,
            "type" => UseKind::Type,
            "protocol" => UseKind::Protocol,
            _ => return self.unexpected("SPX-G170", "`function`, `type` or `protocol`", FORM),
        };
        self.bump();
        let Some(id) = self.id()? else {
            return self.unexpected("SPX-G170", "`@id`", FORM);
        };
        self.expect("from")?;
        let module = self.dotted_name()?;
        self.expect("as")?;
        let alias = self.name()?;
        self.expect(";")?;
        Ok(Use {
            kind,
            id,
            module,
            alias,
        })
    }

    pub fn effects(&mut self) -> Parsed<Vec<Text>> {
        self.expect("{")?;
        self.list("}", false, Self::dotted_name)
    }

    pub fn type_params(&mut self) -> Parsed<Vec<Name<'a>>> {
        if self.eat("<") {
            self.list(">", false, Self::name)
        } else {
            Ok(Vec::new())
        }
    }

    pub fn mode(&mut self) -> Mode {
        let mode = match self.text(0) {
            "own" => Mode::Own,
            "borrow" => Mode::Borrow,
            "shared" => Mode::Shared,
            _ => return Mode::Plain,
        };
        self.bump();
        mode
    }

    pub fn params(&mut self) -> Parsed<Vec<Param<'a>>> {
        self.expect("(")?;
        self.list(")", false, |parser| {
            if parser.is("mut") && parser.kind(1) == Kind::Ident {
                return parser.fail(
                    "SPX-U103",
                    parser.span(),
                    "a parameter cannot be `mut`",
                    "copy it into a `let mut` local",
                );
            }
            let name = parser.name()?;
            parser.expect(":")?;
            Ok(Param {
                name,
                mode: parser.mode(),
                ty: parser.ty()?,
            })
        })
    }

    /// Once its signature has parsed the function is kept, so that its callers stay whole.
    pub fn function(
        &mut self,
        file: &mut File<'a>,
        start: Span,
        id: Option<Text>,
        class: Option<usize>,
    ) -> Parsed<()> {
        self.expect("fn")?;
        let (name, type_params, params) = (self.name()?, self.type_params()?, self.params()?);
        if !self.eat("->") {
            return self.unexpected(
                "SPX-P106",
                "`->`",
                "every function returns a value: add `-> i64` or another type",
            );
        }
        let result = self.ty()?;
        let effects = if self.eat("uses") {
            self.effects()?
        } else {
            Vec::new()
        };
        let mut function = Function {
            id,
            name,
            class,
            type_params,
            params,
            result,
            effects,
            yields: None,
            follows: None,
            requires: Vec::new(),
            ensures: Vec::new(),
            body: None,
            code: self.at..self.at,
            unchanged: None,
            has_directives: false,
            span: start,
        };
        let rest = self.contract_and_body(&mut function);
        (function.span, function.code.end) = (self.since(start), self.at);
        function.has_directives = self.has_directives(function.span);
        file.functions.push(function);
        rest
    }

    fn contract_and_body(&mut self, function: &mut Function<'a>) -> Parsed<()> {
        if self.is("yields") {
            function.yields = Some(self.name()?.span);
            self.ty()?;
            self.expect("->")?;
            self.ty()?;
        }
        if self.eat("follows") {
            self.expect_all(&["session", "protocol"])?;
            function.follows = Some(self.string()?.text);
        }
        function.code.start = self.at;
        if function.class.is_none() {
            function.unchanged = self.pass_unchanged(function.span.start);
            if function.unchanged.is_some() {
                return Ok(());
            }
        }
        loop {
            match self.text(0) {
                "requires" => function.requires.push(self.clause()?),
                "ensures" => function.ensures.push(self.clause()?),
                _ => break,
            }
        }
        function.body = Some(self.block()?);
        Ok(())
    }

    /// Moves past the code of the function that begins at the byte `start`, if it is unchanged.
    fn pass_unchanged(&mut self, start: u32) -> Option<Unchanged> {
        let found = self
            .unchanged
            .binary_search_by_key(&start, |it| it.span.start);
        let unchanged = self.unchanged[found.ok()?];
        // A stray quote elsewhere changes how strings are read here.
        let length = self.tokens[self.at..]
            .iter()
            .take_while(|token| {
                token.span.end <= unchanged.span.end
                    && !matches!(token.kind, Kind::UnclosedString | Kind::End)
            })
            .count();
        let is_whole = length > 0 && self.token(length - 1).span.end == unchanged.span.end;
        (is_whole && !self.has_directives(unchanged.span)).then(|| {
            self.at += length;
            unchanged
        })
    }

    fn has_directives(&self, span: Span) -> bool {
        let first = self.directives.partition_point(|&at| at < span.start);
        self.directives.get(first).is_some_and(|&at| at < span.end)
    }

    pub fn clause(&mut self) -> Parsed<Clause<'a>> {
        let start = self.span();
        self.bump();
        Ok(Clause {
            expr: self.head()?,
            span: self.since(start),
        })
    }

    fn law(&mut self, start: Span, id: Option<Text>) -> Parsed<Law<'a>> {
        let id = self.required_id(id, "a law")?;
        let keyword = self.name()?;
        let subject = match self.one_of(&["contract", "relational"])? {
            "contract" => Some((
                self.string()?,
                self.one_of(&["requires", "ensures"])? == "requires",
            )),
            _ => None,
        };
        let binders = self.params()?;
        let first = self.span();
        let proposition = Clause {
            expr: self.expr()?,
            span: self.since(first),
        };
        self.expect("evidence")?;
        let evidence = self.one_of(&[
            "runtime_guarded",
            "compiler_proved",
            "model_checked",
            "smt_proved",
            "theorem_proved",
        ])?;
        self.expect(";")?;
        Ok(Law {
            id,
            subject,
            binders,
            proposition,
            evidence,
            keyword,
            span: self.since(start),
        })
    }
}
