//! A request's files, compiled.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use semaprax_evidence::digest::Domain;
use semaprax_lang::hir::{
    ExprId, ExprKind, FuncId, Function, FunctionKind, ModuleId, Program, Span,
};
use semaprax_lang::{Compilation, SourceFile};
use semaprax_protocol::{LineIndex, Location};
use semaprax_prover::{CallGraph, Site};

use crate::files::File;
use crate::project::Inputs;

/// A compiled program, and the files that it was compiled from.
pub struct Analysis {
    pub(crate) inputs: Inputs,
    compiled: Arc<Compiled>,
    /// Ascending, and never empty.
    focus: Vec<ModuleId>,
}

/// What follows from the content of the files alone, so that requests can share it.
pub(crate) struct Compiled {
    compilation: Compilation,
    graph: CallGraph,
    texts: Vec<Arc<str>>,
    lines: Vec<LineIndex>,
    revisions: Vec<OnceLock<[u8; 32]>>,
    /// The functions as written, of each module, in source order.
    declared: Vec<Vec<FuncId>>,
    by_id: HashMap<String, FuncId>,
    by_name: OnceLock<HashMap<String, Vec<FuncId>>>,
    /// The `main` of the loose file, or of the project's entry module.
    main: Option<FuncId>,
    exports: Vec<FuncId>,
    /// Every `main`, test and export.
    entries: HashSet<FuncId>,
    artifact: OnceLock<Result<Artifact, String>>,
    has_errors: bool,
}

pub(crate) struct Artifact {
    pub wasm: Vec<u8>,
    pub digest: String,
}

impl Analysis {
    pub(crate) fn new(inputs: Inputs, compiled: Arc<Compiled>) -> Self {
        Self {
            focus: module_ids(inputs.focus.clone()).collect(),
            inputs,
            compiled,
        }
    }

    /// Adds those of the program's own files that are at these places.
    pub(crate) fn widen_focus(&mut self, places: &HashSet<PathBuf>) {
        let is_wanted =
            |&module: &ModuleId| self.in_focus(module) || places.contains(&self.file(module).place);
        self.focus = self.own_modules().filter(is_wanted).collect();
    }

    pub fn compilation(&self) -> &Compilation {
        &self.compiled.compilation
    }

    pub fn program(&self) -> &Program {
        &self.compilation().program
    }

    pub fn file(&self, module: ModuleId) -> &File {
        &self.inputs.modules[module.index()].file
    }

    /// The files that the request named, or all those of the project that it named.
    pub fn focus(&self) -> impl Iterator<Item = ModuleId> + use<> {
        self.focus.clone().into_iter()
    }

    pub fn location(&self, module: ModuleId, span: Span) -> Location {
        self.compiled.lines[module.index()].location(&self.file(module).path, span.range())
    }

    pub(crate) fn graph(&self) -> &CallGraph {
        &self.compiled.graph
    }

    pub(crate) fn function(&self, id: FuncId) -> &Function {
        self.program().function(id)
    }

    pub(crate) fn in_focus(&self, module: ModuleId) -> bool {
        self.focus.binary_search(&module).is_ok()
    }

    pub(crate) fn first_in_focus(&self) -> ModuleId {
        self.focus[0]
    }

    /// Not a module of a dependency.
    pub(crate) fn is_own(&self, module: ModuleId) -> bool {
        module.index() < self.inputs.own_modules()
    }

    pub(crate) fn own_modules(&self) -> impl Iterator<Item = ModuleId> + use<> {
        module_ids(0..self.inputs.own_modules())
    }

    pub(crate) fn declared(&self, module: ModuleId) -> &[FuncId] {
        &self.compiled.declared[module.index()]
    }

    pub(crate) fn find(&self, id: &str) -> Option<FuncId> {
        self.compiled.by_id.get(id).copied()
    }

    pub(crate) fn find_own(&self, id: &str) -> Option<FuncId> {
        self.find(id)
            .filter(|&found| self.is_own(self.function(found).module))
    }

    /// The functions that are declared with this name, in any module.
    pub(crate) fn named(&self, name: &str) -> &[FuncId] {
        let by_name = self.compiled.by_name.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for &id in self.compiled.declared.iter().flatten() {
                by_name
                    .entry(self.function(id).name.clone())
                    .or_default()
                    .push(id);
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn text(&self, module: ModuleId, span: Span) -> &str {
        self.file(module).text.get(span.range()).unwrap_or_default()
    }

    /// The generic function that an instance is of, or else the function itself.
    pub(crate) fn declaration(&self, id: FuncId) -> FuncId {
        match self.function(id).kind {
            FunctionKind::Instance { template } => template,
            _ => id,
        }
    }

    pub(crate) fn by_symbol(&self, symbol: &str) -> Option<&Function> {
        Some(self.function(self.graph().find(symbol)?))
    }

    /// Of a loop, its head alone.
    pub(crate) fn site(&self, site: &Site) -> Option<(ModuleId, Span)> {
        let function = self.by_symbol(&site.function)?;
        let expr = function.exprs.get(site.expr as usize)?;
        let span = match &expr.kind {
            ExprKind::Loop(it) => {
                let before_body = Span {
                    end: function.expr(it.body).span.start.max(expr.span.start),
                    ..expr.span
                };
                let length = self.text(function.module, before_body).trim_end().len();
                Span {
                    end: expr.span.start + length as u32,
                    ..expr.span
                }
            }
            _ => expr.span,
        };
        Some((function.module, span))
    }

    pub(crate) fn site_location(&self, site: &Site) -> Option<Location> {
        self.site(site)
            .map(|(module, span)| self.location(module, span))
    }

    /// None unless the site is a call.
    pub(crate) fn callee_at(&self, site: &Site) -> Option<FuncId> {
        match self.by_symbol(&site.function)?.expr(ExprId(site.expr)).kind {
            ExprKind::Call(callee, _) => Some(callee),
            _ => None,
        }
    }

    /// By id, else by name: first in the file that the request named, then in the whole project.
    pub(crate) fn by_id_or_name(&self, name: &str) -> Result<FuncId, String> {
        if let Some(id) = self.graph().find(name) {
            return Ok(id);
        }
        let mut named = self.named(name).to_vec();
        let in_focus = |&id: &FuncId| self.in_focus(self.function(id).module);
        if named.iter().any(in_focus) {
            named.retain(in_focus);
        }
        match (
            named.as_slice(),
            self.main().filter(|main| named.contains(main)),
        ) {
            (&[only], _) | (_, Some(only)) => Ok(only),
            ([], _) => Err(format!("no function has the id or name `{name}`")),
            _ => {
                let ids: Vec<_> = named
                    .iter()
                    .map(|&id| self.function(id).id.as_str())
                    .collect();
                Err(format!(
                    "several functions are called `{name}`; give one of the ids {}",
                    ids.join(", ")
                ))
            }
        }
    }

    pub(crate) fn name_location(&self, id: FuncId) -> Location {
        let function = self.function(id);
        self.location(function.module, function.name_span)
    }

    pub(crate) fn revision(&self, module: ModuleId) -> String {
        let digest = self.compiled.revisions[module.index()]
            .get_or_init(|| semaprax_lang::syntax::revision(&self.file(module).text));
        format!("sha256:{}", hex::encode(digest))
    }

    pub(crate) fn main(&self) -> Option<FuncId> {
        self.compiled.main
    }

    pub(crate) fn has_errors(&self) -> bool {
        self.compiled.has_errors
    }

    pub(crate) fn is_exported(&self, id: FuncId) -> bool {
        self.compiled.exports.contains(&id)
    }

    pub(crate) fn is_entry(&self, id: FuncId) -> bool {
        self.compiled.entries.contains(&id)
    }

    pub(crate) fn entries(&self) -> Vec<FuncId> {
        let mut entries: Vec<_> = self.compiled.entries.iter().copied().collect();
        entries.sort_unstable();
        entries
    }

    /// Any of a library's functions may be called from outside.
    pub(crate) fn is_library(&self) -> bool {
        match self.inputs.project {
            Some(_) => self.compiled.exports.is_empty(),
            None => self.compiled.main.is_none(),
        }
    }

    /// Why the function may have callers that cannot be seen here.
    pub(crate) fn open_world(&self, id: FuncId) -> Option<&'static str> {
        if self.is_exported(id) {
            Some("it is exported")
        } else if self.is_entry(id) {
            Some("it is an entry point")
        } else if !self.is_library() {
            None
        } else if self.inputs.project.is_some() {
            Some("a project with no exports is a library")
        } else {
            Some("a file with no `main` is a library")
        }
    }

    /// The program's Wasm module, or why it has none.
    pub(crate) fn artifact(&self) -> Result<&Artifact, &str> {
        let built = self.compiled.artifact.get_or_init(|| {
            let wasm = semaprax_lang::wasm::emit(self.program(), &self.wasm_exports());
            let wasm = wasm.map_err(|why| why.to_string())?;
            let digest = Domain::Artifact.digest(&wasm);
            Ok(Artifact { wasm, digest })
        });
        built.as_ref().map_err(String::as_str)
    }

    fn wasm_exports(&self) -> Vec<(String, FuncId)> {
        let mut functions = self.compiled.exports.clone();
        if self.is_library() {
            let is_program =
                |module: &ModuleId| self.program().modules[module.index()].main.is_some();
            let modules = self.own_modules().filter(|module| !is_program(module));
            let declared = modules.flat_map(|module| self.declared(module));
            functions.extend(declared.filter(|&&id| self.function(id).kind == FunctionKind::Plain));
        }
        let by_id = functions
            .into_iter()
            .map(|id| (self.function(id).id.clone(), id));
        let mut exports: Vec<_> = self
            .main()
            .map(|id| ("main".to_owned(), id))
            .into_iter()
            .chain(by_id)
            .collect();
        exports.sort_by(|a, b| a.0.cmp(&b.0));
        exports.dedup_by(|a, b| a.0 == b.0);
        exports
    }
}

impl Compiled {
    pub(crate) fn new(inputs: &Inputs, earlier: Option<&Self>) -> Self {
        let texts: Vec<_> = inputs
            .modules
            .iter()
            .map(|module| module.file.text.clone())
            .collect();
        let sources: Vec<_> = (inputs.modules.iter())
            .map(|module| SourceFile {
                text: &module.file.text,
                is_law_file: module.is_law_file,
            })
            .collect();
        let options = semaprax_lang::Options {
            standalone: inputs.project.is_none(),
            missing_packages: inputs
                .missing()
                .iter()
                .map(|missing| missing.name.clone())
                .collect(),
            profile: (inputs.project.as_ref()).and_then(|project| project.manifest.profile.clone()),
            dependency_files: sources.len() - inputs.own_modules(),
        };
        let compilation = match earlier {
            Some(earlier) => {
                let texts: Vec<_> = earlier.texts.iter().map(|text| &**text).collect();
                semaprax_lang::recompile(&earlier.compilation, &texts, &sources, &options)
            }
            None => semaprax_lang::compile(&sources, &options),
        };
        let program = &compilation.program;

        let mut declared = vec![Vec::new(); sources.len()];
        let mut by_id = HashMap::with_capacity(program.functions.len());
        for id in program.function_ids() {
            let function = program.function(id);
            if matches!(
                function.kind,
                FunctionKind::Plain | FunctionKind::Template { .. }
            ) {
                declared[function.module.index()].push(id);
                by_id.entry(function.id.clone()).or_insert(id);
            }
        }
        for functions in &mut declared {
            functions.sort_by_key(|&id| program.function(id).span.start);
        }

        let own = &program.modules[..inputs.own_modules()];
        let mut entries: HashSet<_> = own.iter().filter_map(|module| module.main).collect();
        let (mut main, mut exports) = (own[0].main, Vec::new());
        if let Some(manifest) = inputs.project.as_ref().map(|project| &project.manifest) {
            let named = |name: &String| own.iter().position(|module| module.name == *name);
            main = named(manifest.entry.get_ref()).and_then(|entry| own[entry].main);
            exports.extend(
                manifest
                    .exports
                    .iter()
                    .filter_map(|id| by_id.get(id.get_ref())),
            );
            entries.extend(&exports);
            let tests = manifest
                .tests
                .iter()
                .filter_map(|name| named(name.get_ref()));
            entries.extend(tests.flat_map(|module| &declared[module]).filter(|&&id| {
                let function = program.function(id);
                function.name.starts_with("test_") && function.param_count == 0
            }));
        }
        Self {
            graph: CallGraph::new(program),
            lines: texts.iter().map(|text| LineIndex::new(text)).collect(),
            texts,
            revisions: vec![OnceLock::new(); sources.len()],
            has_errors: compilation.diagnostics.iter().any(|found| found.is_error()),
            compilation,
            declared,
            by_id,
            by_name: OnceLock::new(),
            main,
            exports,
            entries,
            artifact: OnceLock::new(),
        }
    }
}

fn module_ids(range: Range<usize>) -> impl Iterator<Item = ModuleId> {
    range.map(|index| ModuleId(index as u32))
}
