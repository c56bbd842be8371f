//! Code that is not checked has no HIR to compare, so its text stands in for it.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use semaprax_lang::hir::{Clause, FuncId, ModuleId};
use semaprax_lang::syntax::tokens;
use semaprax_prover::compare::{Change, ChangeKind};

use super::matching::header;
use crate::Analysis;
use crate::key::{Key, KeyBuilder};

/// The declarations that each name may refer to.
pub struct Texts<'a> {
    analysis: &'a Analysis,
    by_name: OnceLock<HashMap<&'a str, Vec<Declaration<'a>>>>,
}

#[derive(Clone, Copy)]
struct Declaration<'a> {
    /// Where the name has this meaning. A method's has it wherever it follows a dot.
    scope: ModuleId,
    home: ModuleId,
    text: &'a str,
}

impl<'a> Texts<'a> {
    pub fn new(analysis: &'a Analysis) -> Self {
        Self {
            analysis,
            by_name: OnceLock::new(),
        }
    }

    fn index(&self) -> HashMap<&'a str, Vec<Declaration<'a>>> {
        let (analysis, program) = (self.analysis, self.analysis.program());
        let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
        let functions = program
            .functions
            .iter()
            .map(|it| (&it.id, &it.name, Some(it.module), it.name_span.to(it.span)));
        let types = program
            .adts
            .iter()
            .map(|it| (&it.id, &it.name, it.module, it.span));
        let mut by_id = HashMap::new();
        for (id, name, module, span) in types.chain(functions) {
            let Some(home) = module.filter(|_| !by_id.contains_key(id.as_str())) else {
                continue;
            };
            let declaration = Declaration {
                scope: home,
                home,
                text: analysis.text(home, span),
            };
            by_id.insert(id.as_str(), declaration);
            by_name.entry(&**name).or_default().push(declaration);
        }
        for scope in (0..program.modules.len() as u32).map(ModuleId) {
            // `use function @id("…") from a.b as name;`
            for line in tokens(&analysis.file(scope).text).split(|&token| token == ";") {
                if let ["use", _, "@", "id", "(", id, .., "as", name] = line {
                    let unresolved = Declaration {
                        scope,
                        home: scope,
                        text: id,
                    };
                    let target = by_id.get(id.trim_matches('"')).unwrap_or(&unresolved);
                    by_name
                        .entry(&**name)
                        .or_default()
                        .push(Declaration { scope, ..*target });
                }
            }
        }
        by_name
    }

    /// For each unit of the call graph, a key that also covers the unchecked code that it uses.
    pub fn unit_keys(&self) -> Vec<Key> {
        let mut keys: Vec<Key> = Vec::new();
        for unit in self.analysis.graph().units() {
            let unchecked = unit
                .functions
                .iter()
                .filter(|&&id| self.analysis.function(id).gap.is_some());
            let mut parts: Vec<_> = unchecked.map(|&id| self.of_function(id)).collect();
            parts.extend(unit.depends_on.iter().map(|&callee| keys[callee]));
            parts.sort_unstable();
            keys.push(
                KeyBuilder::default()
                    .add(unit.key)
                    .add(parts.concat())
                    .finish(),
            );
        }
        keys
    }

    /// Of the function's text, and of all that it can name.
    pub fn of_function(&self, id: FuncId) -> Key {
        let function = self.analysis.function(id);
        let text = self
            .analysis
            .text(function.module, function.name_span.to(function.span));
        self.digest(function.module, tokens(text))
    }

    fn of_clauses(&self, id: FuncId, clauses: &[Clause]) -> HashSet<Key> {
        let module = self.analysis.function(id).module;
        let signature = header(self.analysis, id).into_iter().skip(1);
        let of_clause = |clause: &Clause| {
            let text = tokens(self.analysis.text(module, clause.span));
            self.digest(module, signature.clone().chain(text).collect())
        };
        clauses.iter().map(of_clause).collect()
    }

    fn digest(&self, module: ModuleId, first: Vec<&'a str>) -> Key {
        let (mut key, mut seen) = (KeyBuilder::default(), HashSet::new());
        let mut pending = vec![(module, first)];
        while let Some((module, text)) = pending.pop() {
            key.add(text.len().to_le_bytes());
            for (before, token) in [""].iter().chain(&text).zip(&text) {
                key.add(token.replace("\r\n", "\n"));
                for named in self
                    .by_name
                    .get_or_init(|| self.index())
                    .get(token)
                    .into_iter()
                    .flatten()
                {
                    if (named.scope == module || *before == ".") && seen.insert(named.text.as_ptr())
                    {
                        pending.push((named.home, tokens(named.text)));
                    }
                }
            }
        }
        key.finish()
    }
}

/// For two versions of a function, of which at least one is not checked.
pub fn change(
    (base, old): (&Texts<'_>, FuncId),
    (candidate, new): (&Texts<'_>, FuncId),
) -> Option<Change> {
    let (was, is) = (
        base.analysis.function(old),
        candidate.analysis.function(new),
    );
    let requires = (
        base.of_clauses(old, &was.requires),
        candidate.of_clauses(new, &is.requires),
    );
    let ensures = (
        base.of_clauses(old, &was.ensures),
        candidate.of_clauses(new, &is.ensures),
    );
    if !requires.1.is_subset(&requires.0) || !ensures.0.is_subset(&ensures.1) {
        Some(Change::new(
            ChangeKind::Undecided,
            "the contract changed, and one version uses code that is not checked",
        ))
    } else if base.of_function(old) != candidate.of_function(new) {
        Some(Change::new(
            ChangeKind::BodyUndecided,
            "it changed, and one version uses code that is not checked",
        ))
    } else {
        None
    }
}
