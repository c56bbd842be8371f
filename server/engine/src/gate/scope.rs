//! Which functions and laws a request is about.

use std::collections::HashSet;

use semaprax_lang::hir::{FuncId, Law, ModuleId};
use semaprax_protocol::Error;

use crate::Analysis;
use crate::goals::{Claim, Goal};
use crate::proving::Proofs;

/// The default is all those of the modules in focus.
#[derive(Default)]
pub struct Scope {
    /// The ids, if the run is narrowed.
    only: Option<HashSet<String>>,
    /// The words of the request that matched.
    pub named: Option<Vec<String>>,
}

impl Scope {
    /// Each word is an id, or else the name of any number of functions.
    pub fn new(
        analysis: &Analysis,
        words: Option<&[String]>,
        allow_absent: bool,
    ) -> Result<Self, Error> {
        let Some(words) = words else {
            return Ok(Self::default());
        };
        if words.is_empty() {
            return Err(Error::invalid_params(
                "`functions` is empty; leave it out to check them all",
            ));
        }
        let (mut only, mut named) = (HashSet::new(), Vec::new());
        for word in words {
            let found: Vec<_> = match (analysis.find(word), analysis.law(word)) {
                (Some(function), _) => vec![(analysis.function(function).module, word)],
                (_, Some(law)) => vec![(law.module, word)],
                _ => (analysis.named(word).iter().map(|&id| analysis.function(id)))
                    .map(|function| (function.module, &function.id))
                    .collect(),
            };
            let mut ids = found
                .iter()
                .filter(|(module, _)| analysis.in_focus(*module))
                .peekable();
            // Broken source would explain a missing name.
            if ids.peek().is_some() || analysis.has_errors() {
                only.extend(ids.map(|(_, id)| (*id).clone()));
                named.push(word.clone());
            } else if !allow_absent {
                return Err(Error::invalid_params(match found.first() {
                    Some(&(module, _)) => format!(
                        "`{word}` is declared in {}; name that file",
                        analysis.file(module).path
                    ),
                    None => format!("no function or law has the id or name `{word}`"),
                }));
            }
        }
        Ok(Self {
            only: Some(only),
            named: Some(named),
        })
    }

    pub fn is_narrowed(&self) -> bool {
        self.only.is_some()
    }

    pub fn has(&self, declaration_id: &str) -> bool {
        self.only
            .as_ref()
            .is_none_or(|only| only.contains(declaration_id))
    }

    pub fn functions(&self, analysis: &Analysis, module: ModuleId) -> impl Iterator<Item = FuncId> {
        let declared = analysis.declared(module).iter().copied();
        declared.filter(|&id| self.has(&analysis.function(id).id))
    }

    pub fn laws<'a>(
        &self,
        analysis: &'a Analysis,
        module: ModuleId,
    ) -> impl Iterator<Item = &'a Law> {
        analysis.laws(module).filter(|law| self.has(&law.id))
    }

    /// In source order. Those that are not decided yet are left out.
    pub fn goals<'p>(
        &self,
        proofs: &'p Proofs<'_>,
        module: ModuleId,
    ) -> impl Iterator<Item = Goal<'p>> {
        let of_functions = self
            .functions(proofs.analysis, module)
            .flat_map(|id| proofs.goals_of(id));
        of_functions.chain(
            self.laws(proofs.analysis, module)
                .filter_map(|law| proofs.goal_of_law(law)),
        )
    }

    /// The functions whose reports are needed.
    pub fn roots(&self, analysis: &Analysis) -> Vec<FuncId> {
        if !self.is_narrowed() {
            // The entry points' reports say which failures can be reached.
            return [analysis.roots(analysis.focus()), analysis.entries()].concat();
        }
        let mut roots = Vec::new();
        for module in analysis.focus() {
            let of_laws = self.laws(analysis, module).map(|law| Claim::of_law(law).0);
            for function in self.functions(analysis, module).chain(of_laws) {
                roots.extend(analysis.roots_of(function));
            }
        }
        roots
    }
}
