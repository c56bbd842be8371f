//! Finds the functions that may have callers which the HIR does not show.

use rustc_hash::FxHashSet;

use super::item::Origin;
use super::{Checker, Identified};
use crate::hir::{FuncId, ModuleId, Span};
use crate::syntax::lexer::Kind;

impl<'a> Checker<'a> {
    pub(super) fn mark_escapes(&mut self) {
        let mut escaping: Vec<FuncId> = self
            .named_by_id()
            .chain(self.functions_used_as_values())
            .collect();
        let mut words = FxHashSet::default();
        for (module, span) in self.unchecked_code() {
            for word in self.words(module, span) {
                words.insert(word);
                escaping.extend(
                    self.scopes[module.index()]
                        .functions
                        .get(word)
                        .into_iter()
                        .flatten(),
                );
            }
        }
        escaping.extend(self.members_within_reach(&words));
        escaping
            .into_iter()
            .for_each(|id| self.program.functions[id.index()].escapes = true);
        for index in 0..self.items.len() {
            if let Some(template) = self.items[index].template {
                self.program.functions[index].escapes = self.program.function(template).escapes;
            }
        }
    }

    fn named_by_id(&self) -> impl Iterator<Item = FuncId> + use<'_, 'a> {
        let named = self.files.iter().flat_map(|file| {
            file.named_ids
                .iter()
                .chain(file.sessions.iter().flat_map(|session| &session.via))
        });
        named.filter_map(|id| match self.ids.get(id.as_str()) {
            Some(&Identified::Function(function)) => Some(function),
            _ => None,
        })
    }

    /// The text after the name of each function with a gap, and all that did not parse.
    fn unchecked_code(&self) -> FxHashSet<(ModuleId, Span)> {
        let gapped = self
            .program
            .functions
            .iter()
            .filter(|function| function.gap.is_some());
        let functions = gapped.map(|function| {
            (
                function.module,
                Span {
                    start: function.name_span.end,
                    end: function.span.end,
                },
            )
        });
        let broken = self
            .modules()
            .flat_map(|(module, file)| file.broken.iter().map(move |broken| (module, broken.span)));
        functions.chain(broken).collect()
    }

    fn words(&self, module: ModuleId, span: Span) -> impl Iterator<Item = &'a str> + use<'a> {
        let file = &self.files[module.index()];
        let first = file
            .tokens
            .partition_point(|token| token.span.start < span.start);
        let tokens = file.tokens[first..]
            .iter()
            .take_while(move |token| token.span.start < span.end);
        tokens
            .filter(|token| token.kind == Kind::Ident)
            .map(|token| &file.source[token.span.range()])
    }

    /// Unchecked code has no types to go by. It may call any method that it names, and run the
    /// invariant of any record with a field that it names; what that invariant calls escapes too.
    fn members_within_reach(&self, words: &FxHashSet<&str>) -> Vec<FuncId> {
        let mut reached = Vec::new();
        for (item, id) in self.items.iter().zip((0..).map(FuncId)) {
            match item.origin {
                Origin::Function(method, Some(_)) if words.contains(method.name.text) => {
                    reached.push(id)
                }
                Origin::Invariant(record) => {
                    let decl = self.types[record.0].decl;
                    let mut names = decl.cases[0]
                        .fields
                        .iter()
                        .map(|field| field.name.text)
                        .chain([decl.name.text]);
                    if names.any(|name| words.contains(name)) {
                        reached.extend(
                            self.program.function(id).callees().map(|callee| {
                                self.items[callee.index()].template.unwrap_or(callee)
                            }),
                        );
                    }
                }
                _ => {}
            }
        }
        reached
    }
}
