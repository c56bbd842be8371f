//! `//@` lines. To the language they are comments, so a bad hint is a warning and is dropped.

use super::ast::{File, Hint, Text};
use super::lexer::{self, Directive, Kind};
use super::parser::{Parsed, Parser};
use crate::Diagnostic;
use crate::hir::{ModuleId, Span};

const FORMS: &str = "write `//@ invariant EXPR` above a loop, `//@ loop N invariant EXPR` above a function, or `//@ profile NAME`";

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
    match hint(&mut parser, span, file.tokens[directive.before].span.start) {
        Ok(hint) => file.hints.push(hint),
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

fn hint<'a>(parser: &mut Parser<'a>, span: Span, before: u32) -> Parsed<Hint<'a>> {
    let mut ordinal = None;
    if parser.eat("loop") {
        ordinal = parser.text(0).parse().ok().filter(|&ordinal| ordinal > 0);
        if ordinal.is_none() {
            return parser.unexpected("SPX-A101", "the number of a loop, counted from 1", FORMS);
        }
        parser.bump();
    }
    parser.expect("invariant")?;
    let expr = parser.expr()?;
    parser.eat(";");
    if parser.kind(0) != Kind::End {
        return parser.unexpected("SPX-A101", "the end of the line", FORMS);
    }
    Ok(Hint {
        ordinal,
        expr,
        span,
        before,
    })
}
