//! Takes the functions that an edit left alone from the compilation before it.
//!
//! Checking a function reads its own text, the declarations, and the generic instances made so
//! far. Where all three are as they were, and the check found nothing and made nothing, its result
//! is as it was. In any doubt everything is compiled afresh, so the result never depends on history.

mod declarations;
mod edit;

use sha2::{Digest, Sha256};

pub(crate) use self::declarations::Declarations;
use self::edit::Edit;
use crate::hir::{FuncId, Function, ModuleId, Span};
use crate::index::Reference;
use crate::{Compilation, SourceFile};

/// What a compilation leaves for the next.
#[derive(Debug, Default)]
pub(crate) struct Memo {
    pub declarations: Declarations,
    /// A digest for each type and function that was instantiated, which covers those before it too.
    pub instantiated: Vec<[u8; 32]>,
    /// By [`FuncId`], up to the first instance.
    pub reusable: Vec<Option<Reusable>>,
}

impl Memo {
    pub fn note_instance(&mut self, identity: &[u8]) {
        let so_far = Sha256::new_with_prefix(self.instantiated.last().unwrap_or(&[0; 32]));
        self.instantiated
            .push(so_far.chain_update(identity).finalize().into());
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Reusable {
    /// How many instances there were when it was checked.
    pub instantiated: usize,
    /// Its part of the index of its module.
    pub references: std::ops::Range<usize>,
}

/// An earlier compilation, seen from today's texts.
pub(crate) struct Earlier<'e> {
    compilation: &'e Compilation,
    edits: Vec<Edit>,
}

/// A function whose text is as it was, and the place where it stands now.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unchanged {
    pub id: FuncId,
    pub span: Span,
}

impl<'e> Earlier<'e> {
    pub fn new(
        compilation: &'e Compilation,
        texts: &[&str],
        files: &[SourceFile<'_>],
    ) -> Option<Self> {
        let edits = texts.iter().zip(files);
        (texts.len() == files.len()).then(|| Self {
            compilation,
            edits: edits
                .map(|(old, new)| Edit::between(old, new.text))
                .collect(),
        })
    }

    pub fn memo(&self) -> &'e Memo {
        &self.compilation.memo
    }

    pub fn declared_the_same(&self, now: &Declarations) -> bool {
        self.memo().declarations.become_by(&self.edits, now)
    }

    /// For each module, in source order.
    pub fn unchanged(&self) -> Vec<Vec<Unchanged>> {
        let mut unchanged = vec![Vec::new(); self.edits.len()];
        for id in self.compilation.program.function_ids() {
            let function = self.compilation.program.function(id);
            let module = function.module.index();
            if let Some(span) = self.edits[module].moved(function.span)
                && self
                    .references(id)
                    .is_some_and(|mut all| all.all(|it| it.is_some()))
            {
                unchanged[module].push(Unchanged { id, span });
            }
        }
        unchanged
    }

    /// The names that a reusable function uses, each as it stands now if it was left alone.
    pub fn references(&self, id: FuncId) -> Option<impl Iterator<Item = Option<Reference>>> {
        let range = self
            .memo()
            .reusable
            .get(id.index())?
            .as_ref()?
            .references
            .clone();
        let module = self.compilation.program.function(id).module;
        let moved = |module: ModuleId, span| self.edits[module.index()].moved(span);
        let references = self.compilation.index.references(module)[range].iter();
        Some(references.map(move |&(used, to, declared)| {
            Some((moved(module, used)?, to, moved(to, declared)?))
        }))
    }

    /// As it was just after it was checked, and in its new place.
    pub fn function(&self, Unchanged { id, span }: Unchanged) -> Function {
        let mut function = self.compilation.program.function(id).clone();
        let shift = span.start.wrapping_sub(function.span.start);
        let clauses = function.requires.iter_mut().chain(&mut function.ensures);
        let spans = (function.exprs.iter_mut().map(|expr| &mut expr.span))
            .chain(function.locals.iter_mut().map(|local| &mut local.span))
            .chain(clauses.map(|clause| &mut clause.span))
            .chain([&mut function.name_span, &mut function.span]);
        spans.for_each(|span| {
            span.start = span.start.wrapping_add(shift);
            span.end = span.end.wrapping_add(shift);
        });
        function.escapes = false;
        function
    }
}
