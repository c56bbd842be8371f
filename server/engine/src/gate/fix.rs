//! The edit that adds a suggested `requires` clause, laid out as its neighbours are.

use semaprax_lang::hir::{FuncId, Span};
use semaprax_protocol::Fix;
use semaprax_prover::Suggestion;

use crate::Analysis;

pub fn edit(analysis: &Analysis, id: FuncId, suggestion: &Suggestion) -> Fix {
    let function = analysis.function(id);
    let source = &*analysis.file(function.module).text;
    let first_line = source.split_inclusive('\n').next().unwrap_or_default();
    let newline = if first_line.ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let line_before = |offset: u32| {
        source[..offset as usize]
            .rsplit('\n')
            .next()
            .unwrap_or_default()
    };
    let separator = |clause: Span| match line_before(clause.start) {
        indent if indent.trim().is_empty() => format!("{newline}{indent}"),
        _ => " ".to_owned(),
    };
    let clause = format!("requires {}", suggestion.requires);
    let at = |offset: u32| Span {
        start: offset,
        end: offset,
    };

    let next = function.requires.get(suggestion.position);
    let (span, text) = match (next, function.requires.last(), function.ensures.first()) {
        (Some(next), ..) | (None, None, Some(next)) => {
            (at(next.span.start), clause + &separator(next.span))
        }
        (None, Some(last), _) => (at(last.span.end), separator(last.span) + &clause),
        (None, None, None) => {
            let head = line_before(function.name_span.start);
            let indent = &head[..head.len() - head.trim_start().len()];
            let body = function.expr(function.body).span.start;
            let before = line_before(body);
            let blanks = Span {
                start: body - (before.len() - before.trim_end().len()) as u32,
                end: body,
            };
            let opening = if before.trim().is_empty() {
                ""
            } else {
                newline
            };
            (
                blanks,
                format!("{opening}{indent}    {clause}{newline}{indent}"),
            )
        }
    };
    Fix {
        requires: suggestion.requires.clone(),
        location: analysis.location(function.module, span),
        text,
        refuses_more: suggestion.refuses_more,
    }
}
