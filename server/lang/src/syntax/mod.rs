//! Text to syntax trees.

pub mod ast;
mod block;
mod boundary;
mod decl;
mod directive;
mod expr;
pub(crate) mod lexer;
mod literal;
mod parser;
mod pattern;
mod type_decl;

use sha2::{Digest, Sha256};

use self::lexer::{Directive, Kind, Lexed, Token};
use self::parser::Parser;
use crate::hir::{ModuleId, Span};
use crate::reuse::Unchanged;
use crate::{Diagnostic, SourceFile};

pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The language's limit on brackets, blocks and prefix operators inside each other.
pub const MAX_NESTING: u32 = 128;
/// Our limit on a chain of binary operators, postfixes or `else if`s.
pub const MAX_HEIGHT: u32 = 2048;
/// Our limit on a name or an id, which messages and digests repeat at every use.
const MAX_NAME_BYTES: usize = 1024;
const MAX_ARRAY_LENGTH: u32 = 65_536;

/// Reads `text` if it is exactly one expression.
pub fn parse_expression(text: &str) -> Option<ast::Expr<'_>> {
    if text.len() > MAX_SOURCE_BYTES {
        return None;
    }
    let whole = Span {
        start: 0,
        end: text.len() as u32,
    };
    let mut parser = Parser::new(text, lexer::lex(text, whole).tokens, ModuleId(0));
    parser.expr().ok().filter(|_| parser.kind(0) == Kind::End)
}

/// The text of each token. Comments, `//@` lines among them, are left out.
pub fn tokens(text: &str) -> Vec<&str> {
    let tokens = lex_file(text).tokens.into_iter();
    let written = tokens.filter(|token| token.kind != Kind::End);
    written.map(|token| &text[token.span.range()]).collect()
}

pub(crate) fn parse_file<'a>(
    source: &SourceFile<'a>,
    module: ModuleId,
    unchanged: Vec<Unchanged>,
    diagnostics: &mut Vec<Diagnostic>,
) -> ast::File<'a> {
    let text = source.text;
    if text.len() > MAX_SOURCE_BYTES {
        let message = format!(
            "this file has {} bytes, and the limit is 16 MiB",
            text.len()
        );
        diagnostics.push(Diagnostic::error(
            "SPX-P208",
            module,
            Span::default(),
            message,
            "split it into modules",
        ));
        let broken = vec![ast::Broken {
            name: None,
            span: Span::default(),
        }];
        return ast::File {
            broken,
            ..ast::File::default()
        };
    }
    let lexed = lex_file(text);
    let mut parser = Parser::new(text, lexed.tokens, module);
    parser.unchanged = unchanged;
    let follower = |line: &Directive| parser.tokens[line.before].span.start;
    parser.directives = lexed.directives.iter().map(follower).collect();
    let mut file = parser.file(source.is_law_file, diagnostics);
    file.source = text;
    file.tokens = parser.tokens;
    for line in &lexed.directives {
        directive::read(&mut file, module, line, diagnostics);
    }
    file
}

fn lex_file(text: &str) -> Lexed {
    let start = text.len() - text.strip_prefix('\u{feff}').unwrap_or(text).len();
    let content = Span {
        start: start as u32,
        end: text.len() as u32,
    };
    lexer::lex(text, content)
}

/// SHA-256 of a file's tokens and `//@` lines: layout and plain comments do not change it.
pub fn revision(source: &str) -> [u8; 32] {
    /// Never a byte of UTF-8.
    const TOKEN_END: u8 = 0xff;
    let mut bytes = Vec::with_capacity(source.len());
    let spell = |tokens: &[Token], bytes: &mut Vec<u8>| {
        for token in tokens {
            let text = &source[token.span.range()];
            match token.kind {
                Kind::String | Kind::StaticText if text.contains('\r') => {
                    bytes.extend(text.replace("\r\n", "\n").bytes())
                }
                _ => bytes.extend(text.as_bytes()),
            }
            bytes.push(TOKEN_END);
        }
    };
    let lexed = lex_file(source);
    spell(&lexed.tokens, &mut bytes);
    for line in &lexed.directives {
        bytes.extend((line.before as u32).to_le_bytes());
        spell(
            &lexer::lex(source, directive::content(line)).tokens,
            &mut bytes,
        );
    }
    Sha256::digest(bytes).into()
}
