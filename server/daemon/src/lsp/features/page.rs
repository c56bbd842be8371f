//! What every feature is given, and what it gives back.

use std::sync::Arc;

use gen_lsp_types::{Position, Range, Uri};
use semaprax_engine::Analysis;
use semaprax_lang::hir::ModuleId;
use serde::Deserialize;

use crate::lsp::capabilities::Capabilities;
use crate::lsp::view::{Document, View};

/// One module of a view.
pub struct Page<'a> {
    pub view: &'a View,
    pub analysis: &'a Analysis,
    pub module: ModuleId,
    pub document: Arc<Document>,
    pub can: Capabilities,
}

pub struct Answer<T> {
    pub value: T,
    /// No verdict that is still to come would change it.
    pub is_settled: bool,
}

#[derive(Deserialize)]
pub struct At {
    pub position: Position,
}

#[derive(Deserialize)]
pub struct Within {
    pub range: Range,
}

impl<'a> Page<'a> {
    pub fn of(view: &'a View, uri: &Uri, can: Capabilities) -> Option<Self> {
        let (analysis, module) = (view.snapshot.analysis.get()?, view.snapshot.module_of(uri)?);
        Some(Self {
            view,
            analysis,
            module,
            document: view.snapshot.document(&analysis.file(module).path),
            can,
        })
    }

    /// Another module of the same program.
    pub fn turn_to(&self, module: ModuleId) -> Self {
        Self {
            module,
            document: self
                .view
                .snapshot
                .document(&self.analysis.file(module).path),
            ..*self
        }
    }

    pub fn path(&self) -> &'a str {
        &self.analysis.file(self.module).path
    }
}

impl<T> Answer<T> {
    pub fn settled(value: T) -> Self {
        Self {
            value,
            is_settled: true,
        }
    }
}

/// Ranges that only touch count, as a cursor at the end of a word is on it.
pub fn overlap(a: &std::ops::Range<usize>, b: &std::ops::Range<usize>) -> bool {
    a.start <= b.end && b.start <= a.end
}
