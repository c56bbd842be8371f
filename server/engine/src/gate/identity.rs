//! What tells a finding from the others of its code and declaration. It holds no position.

use semaprax_lang::hir::{FuncId, ModuleId, Span};

use crate::Analysis;
use crate::key::KeyBuilder;
use crate::wording::{literal_length, one_line};

#[derive(Clone, Default)]
pub struct Identity {
    /// Baselines hold digests of this, so its form must not change.
    pub text: String,
    /// The same with a number for each variable, so that renaming one leaves it alone.
    pub shape: String,
}

impl Identity {
    /// Of source text that may name the variables of `function`.
    pub fn of(analysis: &Analysis, function: FuncId, module: ModuleId, span: Span) -> Self {
        let locals = &analysis.function(function).locals;
        let code = one_line(analysis.text(module, span));
        let (mut shape, mut rest) = (String::new(), code.as_str());
        while let Some(next) = rest.chars().next() {
            let word = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            let (token, after) = rest.split_at(match next {
                '"' | '\'' => literal_length(rest),
                _ => word.max(next.len_utf8()),
            });
            let is_member = shape.ends_with('.') || after.starts_with(['(', ':']);
            match locals.iter().position(|local| local.name == token) {
                Some(index) if !is_member && token != "result" => shape += &format!("${index};"),
                _ => shape += token.trim(),
            }
            rest = after;
        }
        Self {
            text: analysis.token_text(module, span),
            shape,
        }
    }

    pub fn word(word: &str) -> Self {
        Self {
            text: word.to_owned(),
            shape: word.to_owned(),
        }
    }

    pub fn push_word(&mut self, word: &str) {
        self.text += word;
        self.shape += word;
    }

    pub fn push(&mut self, other: &Self) {
        self.text += &other.text;
        self.shape += &other.shape;
    }

    /// The fingerprint, and the digest of the shape.
    pub fn digests(&self, code: &str, declaration_id: &str) -> [String; 2] {
        [&self.text, &self.shape].map(|identity| {
            let digest = KeyBuilder::default()
                .add(code)
                .add(declaration_id)
                .add(identity)
                .finish();
            hex::encode(&digest[..16])
        })
    }
}
