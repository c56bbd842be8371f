//! `use` lines.

use rustc_hash::{FxHashMap, FxHashSet};

use super::cycles::dependency_order;
use super::report::Lack;
use super::{Checker, Identified};
use crate::hir::{GapKind, ModuleId};
use crate::syntax::ast::{Use, UseKind};

const CODE: &str = "SPX-G172";

impl<'a> Checker<'a> {
    pub(super) fn resolve_imports(&mut self) {
        let by_name = self.modules_by_name();
        for (module, file) in self.modules() {
            self.module = module;
            let mut targets = FxHashSet::default();
            for line in &file.uses {
                if !targets.insert(&line.id.text) {
                    self.error(
                        CODE,
                        line.id.span,
                        format!("`{}` is already imported", line.id.text),
                        "keep one `use` line for it",
                    );
                }
                let target = self
                    .provider(line, &by_name)
                    .and_then(|provider| self.target(line, provider));
                self.bind_alias(line, target);
            }
            let imports = &mut self.program.modules[module.index()].imports;
            imports.sort_unstable();
            imports.dedup();
        }
        self.refuse_import_cycles(&by_name);
    }

    fn modules_by_name(&mut self) -> FxHashMap<&'a str, ModuleId> {
        let mut by_name = FxHashMap::default();
        for (module, file) in self
            .modules()
            .filter(|(_, file)| !file.name.text.is_empty())
        {
            if *by_name.entry(file.name.text.as_str()).or_insert(module) != module {
                self.module = module;
                self.error(
                    CODE,
                    file.name.span,
                    format!("another file also declares the module `{}`", file.name.text),
                    "rename one of them",
                );
            }
        }
        by_name
    }

    fn provider(
        &mut self,
        line: &Use<'a>,
        by_name: &FxHashMap<&str, ModuleId>,
    ) -> Result<ModuleId, Lack> {
        let (name, span) = (line.module.text.as_str(), line.module.span);
        match by_name.get(name) {
            _ if self.options.standalone => {
                self.error(
                    CODE,
                    span,
                    "a file outside a project cannot import",
                    "list it under `sources` in a `semaprax.toml`",
                );
            }
            Some(&provider) if provider == self.module => self.error(
                CODE,
                span,
                "a module cannot import from itself",
                "remove this line",
            ),
            Some(&provider) => {
                self.program.modules[self.module.index()]
                    .imports
                    .push(provider);
                self.refer(span, provider, self.files[provider.index()].name.span);
                return Ok(provider);
            }
            None if self.may_be_in_missing_package(name) => {
                return Err(Lack {
                    kind: GapKind::MissingDependency,
                    what: format!("`{name}`"),
                });
            }
            // It may be the file whose `module` line has a syntax error.
            None if self.modules().any(|(_, file)| file.name.text.is_empty()) => {}
            None => {
                let help = "add its file to `sources`, or its package to `[dependencies]`, in `semaprax.toml`";
                self.error(
                    CODE,
                    span,
                    format!("no source declares the module `{name}`"),
                    help,
                );
            }
        }
        Err(Lack::error())
    }

    /// A missing package hides the names of its modules, and of the packages that it needs in turn.
    fn may_be_in_missing_package(&self, module: &str) -> bool {
        let is_standard = |name: &str| name.starts_with("std.");
        self.options
            .missing_packages
            .iter()
            .any(|package| is_standard(module) || !is_standard(package))
    }

    fn target(&mut self, line: &Use<'a>, provider: ModuleId) -> Result<Identified, Lack> {
        let found = self.ids.get(line.id.text.as_str()).copied();
        let declared = match (found, line.kind) {
            (Some(Identified::Function(id)), UseKind::Function) => {
                Some((self.items[id.index()].module, self.item_name(id).span))
            }
            (Some(Identified::Type(id)), UseKind::Type) => {
                Some((self.types[id.0].module, self.types[id.0].decl.name.span))
            }
            (Some(Identified::Other), UseKind::Protocol) => return Ok(Identified::Other),
            _ => None,
        };
        if let (Some(found), Some((module, span))) = (found, declared)
            && module == provider
        {
            self.refer(line.id.span, module, span);
            self.refer(line.alias.span, module, span);
            return Ok(found);
        }
        // A syntax error there may hide it.
        if self.files[provider.index()].broken.is_empty() {
            let noun = match line.kind {
                UseKind::Function => "function",
                UseKind::Type => "type",
                UseKind::Protocol => "protocol",
            };
            let message = format!(
                "the module `{}` has no {noun} with the id `{}`",
                line.module.text, line.id.text
            );
            self.error(
                CODE,
                line.id.span,
                message,
                "copy the `@id` from the declaration; its name plays no part",
            );
        }
        Err(Lack::error())
    }

    fn bind_alias(&mut self, line: &Use<'a>, target: Result<Identified, Lack>) {
        match (target, line.kind) {
            (Ok(Identified::Function(id)), _) => self.bind_function(line.alias, Ok(id), CODE),
            (Ok(Identified::Type(id)), _) => self.bind_type(line.alias, Ok(id), CODE),
            (Err(lack), UseKind::Function) => self.bind_function(line.alias, Err(lack), CODE),
            (Err(lack), UseKind::Type) => self.bind_type(line.alias, Err(lack), CODE),
            (Ok(Identified::Other), _) | (Err(_), UseKind::Protocol) => {}
        }
    }

    fn refuse_import_cycles(&mut self, by_name: &FxHashMap<&str, ModuleId>) {
        let imports =
            |module: &crate::hir::Module| module.imports.iter().map(|id| id.index()).collect();
        let edges: Vec<Vec<usize>> = self.program.modules.iter().map(imports).collect();
        let cyclic = dependency_order(&edges)
            .into_iter()
            .filter(|&(_, cyclic)| cyclic);
        let cyclic: FxHashSet<_> = cyclic.map(|(module, _)| ModuleId(module as u32)).collect();
        for (module, file) in self.modules().filter(|(module, _)| cyclic.contains(module)) {
            let leads_on = |line: &&Use<'a>| {
                by_name
                    .get(line.module.text.as_str())
                    .is_some_and(|next| cyclic.contains(next))
            };
            if let Some(line) = file.uses.iter().find(leads_on) {
                self.module = module;
                self.error(
                    CODE,
                    line.module.span,
                    "these imports form a cycle",
                    "move what the modules share into a module of its own",
                );
            }
        }
    }
}
