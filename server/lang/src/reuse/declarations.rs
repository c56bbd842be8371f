//! All of a program but the clauses and bodies of its functions.

use sha2::{Digest, Sha256};

use super::edit::Edit;
use crate::hir::Span;
use crate::syntax::ast;
use crate::syntax::lexer::begins_line;
use crate::{Options, SourceFile};

#[derive(Debug, Default)]
pub(crate) struct Declarations {
    digest: [u8; 32],
    /// By file.
    tokens: Vec<Vec<Span>>,
}

// None of these is a byte of UTF-8.
const TOKEN: u8 = 0xff;
/// Recovery from a syntax error looks at this much of the layout.
const TOKEN_AT_LINE_START: u8 = 0xfe;
const CODE: u8 = 0xfd;
const FILE: u8 = 0xfc;

impl Declarations {
    pub fn of(files: &[ast::File<'_>], sources: &[SourceFile<'_>], options: &Options) -> Self {
        let mut bytes = format!("{options:?}").into_bytes();
        let mut tokens = Vec::new();
        for (file, source) in files.iter().zip(sources) {
            bytes.extend([FILE, source.is_law_file.into()]);
            let plain = file.functions.iter().filter(|it| it.class.is_none());
            let end = file.tokens.len();
            let (mut spans, mut next) = (Vec::new(), 0);
            for code in plain
                .map(|it| it.code.clone())
                .chain(std::iter::once(end..end))
            {
                for index in next..code.start {
                    let is_first = begins_line(file.source, &file.tokens, index);
                    let span = file.tokens[index].span;
                    bytes.push(if is_first { TOKEN_AT_LINE_START } else { TOKEN });
                    bytes.extend(&file.source.as_bytes()[span.range()]);
                    spans.push(span);
                }
                bytes.push(CODE);
                next = code.end;
            }
            tokens.push(spans);
        }
        Self {
            digest: Sha256::digest(bytes).into(),
            tokens,
        }
    }

    /// Whether `later` are the same, and stand where the edits put them. A pasted copy of some text
    /// can pass for the original.
    pub(super) fn become_by(&self, edits: &[Edit], later: &Self) -> bool {
        let mut files = edits.iter().zip(self.tokens.iter().zip(&later.tokens));
        self.digest == later.digest
            && files.all(|(edit, (old, new))| {
                let mut tokens = old.iter().zip(new).filter(|(old, _)| old.start < old.end);
                tokens.all(|(&old, &new)| edit.moved(old).is_none_or(|moved| moved == new))
            })
    }
}
