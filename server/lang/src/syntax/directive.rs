//! `//@` lines. To the language they are comments, so a bad hint is a warning and is dropped.

use super::ast::{
    Annotation, AnnotationKind, Expr, ExprKind, File, HintForm, IntTy, Literal, Quantifier, Text,
};
use super::lexer::{self, Directive, Kind};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;
use crate::hir::{ModuleId, Span};

const FORMS: &str = "write `//@ invariant E`, `//@ decreases E`, `//@ assert E`, `//@ effort N` or `//@ profile NAME`; above a function, `//@ loop N invariant E` names one of its loops";
const MAX_EFFORT: u32 = 100;

pub(super) fn read(
    file: &mut File<'_>,
    module: ModuleId,
    directive: &Directive,
    diagnostics: &mut Vec<Diagnostic>,
) {
    let span = directive.span;
    let mut parser = Parser::new(
        file.source,
        lexer::lex(file.source, content(directive)).tokens,
        module,
    );
    if parser.eat("profile") {
        let rest = parser
            .span()
            .to(parser.tokens[parser.tokens.len() - 1].span);
        let profile = Text {
            text: file.source[rest.range()].to_owned(),
            span,
        };
        match &file.profile {
            Some(first) if first.text != profile.text => {
                let message = format!("this module already asks for the profile `{}`", first.text);
                diagnostics.push(Diagnostic::error(
                    "SPX-A104",
                    module,
                    span,
                    message,
                    "keep one `//@ profile` line",
                ));
            }
            _ => file.profile = Some(profile),
        }
        return;
    }
    parser.in_hint = true;
    match annotation(&mut parser, span, file.tokens[directive.before].span.start) {
        Ok(line) => file.annotations.push(line),
        Err(error) => {
            let message = format!("this `//@` line is ignored: {}", error.message);
            diagnostics.push(
                Diagnostic::error("SPX-A101", module, error.span, message, FORMS).into_warning(),
            );
        }
    }
}

/// What follows the `//@`.
pub(super) fn content(directive: &Directive) -> Span {
    Span {
        start: directive.span.start + "//@".len() as u32,
        end: directive.span.end,
    }
}

fn annotation<'a>(parser: &mut Parser<'a>, span: Span, before: u32) -> Parsed<Annotation<'a>> {
    let mut ordinal = None;
    if parser.eat("loop") {
        ordinal = Some(parser.count(u32::MAX, "the number of a loop, counted from 1")?);
    }
    let kind = if parser.eat("decreases") {
        let mut measure = vec![parser.expr()?];
        while parser.eat(",") {
            measure.push(parser.expr()?);
        }
        AnnotationKind::Decreases(measure)
    } else if ordinal.is_none() && parser.eat("assert") {
        AnnotationKind::Assert(parser.expr()?)
    } else if ordinal.is_none() && parser.eat("effort") {
        let wanted = format!("a number from 1 to {MAX_EFFORT}");
        AnnotationKind::Effort(parser.count(MAX_EFFORT, &wanted)?)
    } else if parser.eat("invariant") {
        AnnotationKind::Invariant(parser.expr()?)
    } else {
        return parser.unexpected("SPX-A101", "a kind of hint", FORMS);
    };
    parser.eat(";");
    if parser.kind(0) != Kind::End {
        return parser.unexpected("SPX-A101", "the end of the line", FORMS);
    }
    Ok(Annotation {
        ordinal,
        kind,
        span,
        before,
    })
}

/// The syntax that hints add to expressions.
impl<'a> Parser<'a> {
    fn count(&mut self, most: u32, wanted: &str) -> Parsed<u32> {
        match self.text(0).parse() {
            Ok(count) if (1..=most).contains(&count) => self.take(Ok(count)),
            _ => self.unexpected("SPX-A101", wanted, FORMS),
        }
    }

    /// The language has no `==>`, so it is two tokens.
    pub fn at_implies(&self) -> bool {
        self.in_hint && self.is("==") && self.text(1) == ">"
    }

    /// `premise`, or the implication that it begins.
    pub fn implication(&mut self, start: Span, premise: Expr<'a>) -> Parsed<Expr<'a>> {
        if !self.at_implies() {
            return Ok(premise);
        }
        self.expect_all(&["==", ">"])?;
        let form = HintForm::Implies(premise, self.nested(self.in_head, Self::loosest)?);
        Ok(self.node(start, ExprKind::Hint(Box::new(form))))
    }

    pub fn at_quantifier(&self) -> bool {
        self.in_hint && matches!(self.text(0), "forall" | "exists" | "sum") && self.text(2) == "in"
    }

    pub fn quantified(&mut self) -> Parsed<ExprKind<'a>> {
        let kind = match self.name()?.text {
            "forall" => Quantifier::Forall,
            "exists" => Quantifier::Exists,
            _ => Quantifier::Sum,
        };
        let index = self.name()?;
        self.expect("in")?;
        let low = self.expr()?;
        self.expect_all(&[".", "."])?;
        let high = self.expr()?;
        self.expect(":")?;
        Ok(ExprKind::Hint(Box::new(HintForm::Quantified {
            kind,
            index,
            range: [low, high],
            body: self.nested(self.in_head, Self::loosest)?,
        })))
    }

    pub fn indexed(&mut self, sequence: Expr<'a>) -> Parsed<ExprKind<'a>> {
        self.expect("[")?;
        let form = HintForm::Item(sequence, self.expr()?);
        self.expect("]")?;
        Ok(ExprKind::Hint(Box::new(form)))
    }

    /// A number with no suffix, which in a hint may be outside `i64`.
    pub fn unbounded(&self) -> Option<Literal> {
        let value = self.in_hint.then(|| self.text(0).parse().ok())??;
        Some(Literal::Int(value, IntTy::I64))
    }
}
