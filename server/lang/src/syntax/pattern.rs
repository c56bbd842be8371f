//! Patterns.

use super::ast::{IntTy, Literal, Name, Pattern, PatternKind};
use super::lexer::Kind;
use super::literal;
use super::parser::{Parsed, Parser};

const PATTERNS: &str = "a pattern is an integer, `char` or `bool` literal, a name, `_`, `Type::Case { field }` or `Record { field }`";

impl<'a> Parser<'a> {
    pub fn pattern(&mut self) -> Parsed<Pattern<'a>> {
        let first = self.pattern_atom()?;
        if !self.is("|") {
            return Ok(first);
        }
        let start = first.span;
        let mut alternatives = vec![first];
        while self.eat("|") {
            alternatives.push(self.pattern_atom()?);
        }
        Ok(Pattern {
            kind: PatternKind::Or(alternatives),
            span: self.since(start),
        })
    }

    fn pattern_atom(&mut self) -> Parsed<Pattern<'a>> {
        let start = self.span();
        let kind = if self.eat("-") {
            PatternKind::Literal(self.negative_literal()?)
        } else {
            match self.literal()? {
                Some(literal @ (Literal::Int(..) | Literal::Char(_) | Literal::Bool(_))) => {
                    PatternKind::Literal(literal)
                }
                Some(_) => {
                    return self.fail(
                        "SPX-P206",
                        start,
                        "a float or a string cannot be a pattern",
                        "compare it with `==` in an `if`",
                    );
                }
                None => self.named_pattern()?,
            }
        };
        Ok(Pattern {
            kind,
            span: self.since(start),
        })
    }

    fn negative_literal(&mut self) -> Parsed<Literal> {
        let span = self.span();
        if self.kind(0) == Kind::Number
            && let Literal::Int(value, ty @ (IntTy::I64 | IntTy::I32)) =
                self.take(literal::number(self.text(0), true))?
        {
            return Ok(Literal::Int(-value.abs(), ty));
        }
        self.fail(
            "SPX-P206",
            span,
            "only an `i64` or `i32` pattern can be negative",
            PATTERNS,
        )
    }

    fn named_pattern(&mut self) -> Parsed<PatternKind<'a>> {
        if self.kind(0) != Kind::Ident {
            return self.unexpected("SPX-P206", "a pattern", PATTERNS);
        }
        let name = self.name()?;
        let case = if self.eat("::") {
            Some(self.name()?)
        } else {
            None
        };
        if self.is("(") || self.is("<") {
            return self.unexpected(
                "SPX-P106",
                "`=>`",
                "a pattern names its fields and takes no type arguments: `Option::Some { value }`",
            );
        }
        let fields = if self.eat("{") {
            self.nested(false, |parser| {
                parser.list("}", true, |parser| parser.field_pattern(case.is_some()))
            })?
        } else if case.is_some() {
            Vec::new()
        } else {
            return Ok(if name.text == "_" {
                PatternKind::Wildcard
            } else {
                PatternKind::Bind(name)
            });
        };
        Ok(PatternKind::Data { name, case, fields })
    }

    fn field_pattern(&mut self, in_variant: bool) -> Parsed<(Name<'a>, Pattern<'a>)> {
        let field = self.name()?;
        if !self.eat(":") {
            return Ok((
                field,
                Pattern {
                    kind: PatternKind::Bind(field),
                    span: field.span,
                },
            ));
        }
        let start = self.span();
        let kind = self.named_pattern()?;
        if let PatternKind::Data { case, .. } = &kind
            && (in_variant || case.is_some())
        {
            return self.fail(
                "SPX-P206",
                self.since(start),
                "only record patterns nest, and only in each other",
                "bind the field to a name and `match` on that",
            );
        }
        Ok((
            field,
            Pattern {
                kind,
                span: self.since(start),
            },
        ))
    }
}
