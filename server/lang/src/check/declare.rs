//! What each module declares.

use rustc_hash::{FxHashMap, FxHashSet};

use super::item::{Item, Origin};
use super::report::Lack;
use super::{Checker, DeclaredType, Identified, TypeId};
use crate::hir::{self, AdtKind, FuncId};
use crate::syntax::ast::{self, Annotation, AnnotationKind};

impl<'a> Checker<'a> {
    pub(super) fn declare(&mut self) {
        self.module = self.prelude();
        self.file()
            .types
            .iter()
            .for_each(|decl| self.declare_type(decl));
        for (module, file) in self.modules() {
            self.module = module;
            self.program.modules.push(hir::Module {
                name: file.name.text.clone(),
                profile: file
                    .profile
                    .as_ref()
                    .map(|profile| (profile.text.clone(), profile.span)),
                ..hir::Module::default()
            });
            self.declare_module(file);
        }
    }

    fn declare_module(&mut self, file: &'a ast::File<'a>) {
        self.scope_mut().permits = file
            .permits
            .iter()
            .map(|effect| effect.text.as_str())
            .collect();
        let first_type = self.types.len();
        file.types.iter().for_each(|decl| self.declare_type(decl));
        let plain = file
            .functions
            .iter()
            .filter(|function| function.id.is_none() && function.class.is_none());
        let mut automatic: FxHashSet<_> = plain.map(|function| function.name.text).collect();
        for function in &file.functions {
            let (class, name) = (
                function.class.map(|class| TypeId(first_type + class)),
                function.name.text,
            );
            let id = match (&function.id, class) {
                (Some(id), _) => id.text.clone(),
                // A method whose name is taken is told apart by its class.
                (None, Some(class)) if !automatic.insert(name) => format!(
                    "auto:{}.{}.{name}",
                    file.name.text, self.types[class.0].decl.name.text
                ),
                (None, _) => format!("auto:{}.{name}", file.name.text),
            };
            self.declare_function(function, class, id);
        }
        file.interfaces
            .iter()
            .for_each(|interface| self.declare_interface(interface));
        file.laws.iter().for_each(|law| self.declare_law(law));
        file.other_ids
            .iter()
            .for_each(|id| self.claim_id(id, Identified::Other));
        file.sessions
            .iter()
            .for_each(|session| self.declare_session(session));
        for name in file.broken.iter().filter_map(|broken| broken.name) {
            self.scope_mut()
                .functions
                .entry(name.text)
                .or_insert(Err(Lack::error()));
            self.scope_mut()
                .types
                .entry(name.text)
                .or_insert(Err(Lack::error()));
        }
        let counts = [
            file.functions.len(),
            file.types.len(),
            file.laws.len(),
            file.interfaces.len(),
            file.sessions.len(),
            file.other_ids.len(),
            file.broken.len(),
        ];
        if counts.iter().all(|&count| count == 0) {
            self.error(
                "SPX-P101",
                file.name.span,
                "this module declares nothing",
                "add a function",
            );
        }
        self.check_hint_places(file);
    }

    fn declare_type(&mut self, decl: &'a ast::TypeDecl<'a>) {
        let this = TypeId(self.types.len());
        let keyword = decl.kind.keyword();
        let id = match &decl.id {
            Some(id) => id.text.clone(),
            None => format!(
                "auto:{keyword}:{}.{}",
                self.file().name.text,
                decl.name.text
            ),
        };
        let ((), gap) = self.within(self.module, |checker| {
            checker.identify(
                &decl.id,
                Identified::Type(this),
                "SPX-S108",
                keyword,
                decl.name,
            );
            checker.bind_type(decl.name, Ok(this), "SPX-S107");
            checker.check_type_params(decl.type_params.iter());
            checker.declare_members(decl);
        });
        let broken = gap.is_some() || decl.incomplete;
        self.types.push(DeclaredType {
            decl,
            module: self.module,
            id,
            methods: FxHashMap::default(),
            invariant: None,
            broken,
        });
        if !decl.invariants.is_empty() && !broken {
            self.declare_invariant(this);
        }
    }

    fn declare_members(&mut self, decl: &'a ast::TypeDecl<'a>) {
        if decl.kind == AdtKind::Variant {
            self.require_distinct(decl.cases.iter().map(|case| case.name), "SPX-S111", "case");
            if decl.cases.is_empty() {
                self.error(
                    "SPX-T215",
                    decl.name.span,
                    "a variant needs at least one case",
                    "add one, such as `Empty,`",
                );
            }
        }
        for case in &decl.cases {
            if decl.kind == AdtKind::Variant && !decl.incomplete {
                self.identify(&case.id, Identified::Other, "SPX-S112", "case", case.name);
            }
            self.require_distinct(
                case.fields.iter().map(|field| field.name),
                "SPX-S111",
                "field",
            );
            for field in &case.fields {
                self.identify(
                    &field.id,
                    Identified::Other,
                    "SPX-S112",
                    "field",
                    field.name,
                );
            }
        }
        if decl.kind == AdtKind::Resource && !decl.incomplete {
            self.declare_drop(decl);
        }
        if let Some(clause) = decl.invariants.first()
            && (decl.kind != AdtKind::Record || !decl.type_params.is_empty())
        {
            self.error(
                "SPX-C103",
                clause.span,
                "only a record with no type parameters can have invariants",
                "put the condition in the `requires` of the functions that use it",
            );
        }
    }

    fn declare_invariant(&mut self, record: TypeId) {
        let id = self.types[record.0].id.clone();
        self.types[record.0].invariant = Some(self.add_item(Origin::Invariant(record), id, None));
    }

    fn declare_function(
        &mut self,
        function: &'a ast::Function<'a>,
        class: Option<TypeId>,
        id: String,
    ) {
        let (this, name) = (self.next_item(), function.name);
        let ((), gap) = self.within(self.module, |checker| {
            checker.identify(
                &function.id,
                Identified::Function(this),
                "SPX-S103",
                "function",
                name,
            );
            let inherited = class.map_or(&[][..], |class| &checker.types[class.0].decl.type_params);
            checker.check_type_params(inherited.iter().chain(&function.type_params));
            match class {
                None => checker.bind_function(name, Ok(this), "SPX-S101"),
                Some(class)
                    if *checker.types[class.0]
                        .methods
                        .entry(name.text)
                        .or_insert(this)
                        != this =>
                {
                    checker.already_declared("SPX-S101", name, "method");
                }
                Some(_) => {}
            }
        });

        self.add_item(Origin::Function(function, class), id, gap);
        if class.is_none() && name.text == "main" {
            self.program.modules[self.module.index()]
                .main
                .get_or_insert(this);
        }
    }

    fn declare_session(&mut self, session: &'a ast::Session) {
        session
            .id
            .iter()
            .for_each(|id| self.claim_id(id, Identified::Other));
        let name = session.name.text.clone();
        let id = session.id.as_ref().map_or_else(
            || format!("auto:session:{}.{name}", self.file().name.text),
            |id| id.text.clone(),
        );
        let protocol = hir::SessionProtocol {
            id,
            name,
            via: session.via.clone(),
            span: session.span,
        };
        self.program.modules[self.module.index()]
            .sessions
            .push(protocol);
    }

    pub(super) fn add_item(
        &mut self,
        origin: Origin<'a>,
        id: String,
        gap: Option<hir::Gap>,
    ) -> FuncId {
        let (this, symbol) = (self.next_item(), self.unique_symbol(&id));
        self.items
            .push(Item::new(origin, self.module, id, symbol, gap));
        this
    }

    pub(super) fn next_item(&self) -> FuncId {
        FuncId(self.items.len() as u32)
    }

    pub(super) fn unique_symbol(&mut self, wanted: &str) -> std::sync::Arc<str> {
        let mut symbol: std::sync::Arc<str> = wanted.into();
        while !self.symbols.insert(symbol.clone()) {
            symbol = format!("{symbol}#{}", self.items.len()).into();
        }
        symbol
    }

    /// A hint inside a function, or just above one, is that function's to judge.
    fn check_hint_places(&mut self, file: &'a ast::File<'a>) {
        for hint in &file.annotations {
            let following = file
                .functions
                .partition_point(|function| function.span.start <= hint.before);
            if file.functions[..following]
                .last()
                .is_none_or(|function| function.span.end <= hint.before)
            {
                self.stray_hint(hint);
            }
        }
    }

    pub(super) fn stray_hint(&mut self, line: &Annotation<'a>) {
        let (fault, help) = match line.kind {
            AnnotationKind::Invariant(_) => (
                "belongs to no loop",
                "put `//@ invariant` on the line above a loop, or `//@ loop N invariant` above a function with at least N loops",
            ),
            AnnotationKind::Decreases(_) => (
                "belongs to no loop or function",
                "put `//@ decreases` on the line above a loop or a function, or `//@ loop N decreases` above a function with at least N loops",
            ),
            AnnotationKind::Assert(_) => (
                "is not between statements",
                "put `//@ assert` in a function's body, above a statement or above the value that ends a block",
            ),
            AnnotationKind::Effort(_) => (
                "belongs to no function",
                "put `//@ effort` on the line above a function",
            ),
        };
        let message = format!("this `//@` line is ignored: it {fault}");
        self.warn("SPX-A102", line.span, message, help);
    }
}
