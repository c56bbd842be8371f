//! Syntax trees to checked HIR.
//!
//! A type that is unknown or unsupported is [`Ty::Opaque`] and fits everywhere, so one
//! fault gives one message. Whatever meets such a type gets a gap.

mod adt;
mod body;
mod class;
mod cycles;
mod declare;
mod escape;
mod fingerprint;
mod function_value;
mod generic;
mod import;
mod interface;
mod item;
mod law;
mod names;
mod ownership;
mod plain;
mod prelude;
mod report;
mod types;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::adt::AdtFacts;
use self::item::Item;
use self::prelude::{OPTION, RESULT};
use self::report::Lack;
use crate::hir::{AdtId, FuncId, Gap, ModuleId, Program, Ty, TyId};
use crate::reuse::{Declarations, Earlier, Memo};
use crate::syntax::{self, ast};
use crate::{Compilation, Diagnostic, Index, Options, SourceFile};

/// None if the edit has changed too much for `earlier` to serve.
pub(crate) fn check(
    sources: &[SourceFile<'_>],
    options: &Options,
    earlier: Option<&Earlier<'_>>,
) -> Option<Compilation> {
    let mut diagnostics = Vec::new();
    let prelude = SourceFile {
        text: prelude::SOURCE,
        is_law_file: false,
    };
    let mut unchanged = earlier.map(Earlier::unchanged).into_iter().flatten();
    let parse = |(source, index)| {
        let unchanged = unchanged.next().unwrap_or_default();
        syntax::parse_file(source, ModuleId(index), unchanged, &mut diagnostics)
    };
    let files: Vec<_> = sources
        .iter()
        .chain([&prelude])
        .zip(0..)
        .map(parse)
        .collect();

    let declarations = Declarations::of(&files, sources, options);
    if earlier.is_some_and(|earlier| !earlier.declared_the_same(&declarations)) {
        return None;
    }

    let mut checker = Checker::new(&files, options, diagnostics);
    checker.memo.declarations = declarations;
    checker.declare();
    checker.resolve_imports();
    checker.define_types();
    checker.resolve_signatures();
    checker.check_overrides();
    checker.check_interfaces();
    checker.check_items(earlier)?;
    checker.finish_generics();
    checker.finish_function_values()?;
    checker.resolve_laws();
    checker.mark_escapes();
    fingerprint::fill(&mut checker.program, &checker.adts);

    let Checker {
        program,
        mut diagnostics,
        index,
        memo,
        reused,
        ..
    } = checker;
    // Generic code is checked more than once.
    let place = |found: &Diagnostic| (found.module, found.span.start, found.span.end, found.code);
    diagnostics.sort_by_key(place);
    diagnostics.dedup_by_key(|found| place(found));
    Some(Compilation {
        program,
        diagnostics,
        index,
        reused,
        memo,
    })
}

struct Checker<'a> {
    /// The prelude is the last.
    files: &'a [ast::File<'a>],
    options: &'a Options,
    program: Program,
    diagnostics: Vec<Diagnostic>,
    index: Index,
    scopes: Vec<Scope<'a>>,
    ids: FxHashMap<&'a str, Identified>,
    symbols: FxHashSet<Arc<str>>,
    types: Vec<DeclaredType<'a>>,
    /// Beside `program.adts`.
    adts: Vec<AdtFacts<'a>>,
    adt_instances: FxHashMap<(TypeId, Vec<Ty>), AdtId>,
    item_types: FxHashMap<Ty, TyId>,
    /// How many types are being instantiated inside each other.
    adt_depth: u32,
    /// Beside `program.functions`, and ahead of it while bodies are checked.
    items: Vec<Item<'a>>,
    instances: FxHashMap<(FuncId, Vec<Ty>), FuncId>,
    function_values: function_value::FunctionValues,
    /// The errors of each instance, which count only if code calls it: a hint may name one too.
    instance_errors: Vec<(FuncId, Vec<Diagnostic>)>,
    /// The module of the declaration being checked, and the worst gap found in it so far.
    module: ModuleId,
    gap: Option<Gap>,
    /// Roughly the bytes made by expanding generics and repeated array elements.
    expanded: usize,
    /// How many more misspelt names get a suggestion, which costs a scan of all names.
    suggestions: u32,
    memo: Memo,
    reused: usize,
}

/// The names that one module can use.
#[derive(Default)]
struct Scope<'a> {
    functions: FxHashMap<&'a str, Result<FuncId, Lack>>,
    types: FxHashMap<&'a str, Result<TypeId, Lack>>,
    permits: FxHashSet<&'a str>,
}

/// What a written `@id` belongs to.
#[derive(Clone, Copy)]
enum Identified {
    Function(FuncId),
    Type(TypeId),
    Other,
}

/// Indexes [`Checker::types`]. A generic declaration has one, and many [`AdtId`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct TypeId(usize);

struct DeclaredType<'a> {
    decl: &'a ast::TypeDecl<'a>,
    module: ModuleId,
    id: String,
    methods: FxHashMap<&'a str, FuncId>,
    invariant: Option<FuncId>,
    /// Its declaration has an error, so it is opaque.
    broken: bool,
}

impl<'a> Checker<'a> {
    fn new(files: &'a [ast::File<'a>], options: &'a Options, diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            files,
            options,
            program: Program {
                max_output: match options.profile.as_deref() {
                    Some("source-command.resource-output.v1") => 1 << 20,
                    _ => 1 << 16,
                },
                ..Program::default()
            },
            diagnostics,
            index: Index::new(&files[..files.len() - 1]),
            scopes: files.iter().map(|_| Scope::default()).collect(),
            ids: FxHashMap::default(),
            symbols: FxHashSet::default(),
            types: Vec::new(),
            adts: Vec::new(),
            adt_instances: FxHashMap::default(),
            item_types: FxHashMap::default(),
            adt_depth: 0,
            items: Vec::new(),
            instances: FxHashMap::default(),
            function_values: Default::default(),
            instance_errors: Vec::new(),
            module: ModuleId(0),
            gap: None,
            expanded: 0,
            suggestions: 20,
            memo: Memo::default(),
            reused: 0,
        }
    }

    fn prelude(&self) -> ModuleId {
        ModuleId(self.files.len() as u32 - 1)
    }

    /// All but the prelude.
    fn modules(&self) -> impl Iterator<Item = (ModuleId, &'a ast::File<'a>)> + use<'a> {
        (0..self.prelude().0).map(ModuleId).zip(self.files)
    }

    fn file(&self) -> &'a ast::File<'a> {
        &self.files[self.module.index()]
    }

    fn scope(&self) -> &Scope<'a> {
        &self.scopes[self.module.index()]
    }

    fn scope_mut(&mut self) -> &mut Scope<'a> {
        &mut self.scopes[self.module.index()]
    }
}
