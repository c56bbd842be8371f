//! What an editor needs: where names are declared, and the outline of each module.

use crate::hir::{AdtKind, ModuleId, Span};
use crate::syntax::ast::{self, Name};

#[derive(Debug)]
pub struct Index {
    modules: Vec<ModuleIndex>,
}

#[derive(Debug)]
struct ModuleIndex {
    symbols: Vec<Symbol>,
    references: Vec<Reference>,
}

/// A use of a name, and where it was declared.
pub(crate) type Reference = (Span, ModuleId, Span);

#[derive(Debug)]
pub struct Symbol {
    pub name: String,
    pub kind: SymbolKind,
    pub name_span: Span,
    pub span: Span,
    pub children: Vec<Symbol>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Method,
    Type(AdtKind),
    Case,
    Field,
    Interface,
    Law,
}

impl Index {
    /// The declared name of the local, function, type, case or field that is used at byte `offset`.
    pub fn definition(&self, module: ModuleId, offset: u32) -> Option<(ModuleId, Span)> {
        let mut references = self.modules.get(module.index())?.references.iter();
        let found = references.find(|(used, ..)| used.start <= offset && offset <= used.end);
        found.map(|&(_, module, span)| (module, span))
    }

    /// The module's declarations, in source order.
    pub fn symbols(&self, module: ModuleId) -> &[Symbol] {
        &self.modules[module.index()].symbols
    }

    pub(crate) fn new(files: &[ast::File<'_>]) -> Self {
        let module = |file| ModuleIndex {
            symbols: outline(file),
            references: Vec::new(),
        };
        Self {
            modules: files.iter().map(module).collect(),
        }
    }

    pub(crate) fn references(&self, module: ModuleId) -> &[Reference] {
        &self.modules[module.index()].references
    }

    /// Ignores the prelude, which has no source to show.
    pub(crate) fn refer(&mut self, from: ModuleId, used: Span, to: ModuleId, declared: Span) {
        if from.max(to).index() < self.modules.len() {
            self.modules[from.index()]
                .references
                .push((used, to, declared));
        }
    }
}

fn outline(file: &ast::File<'_>) -> Vec<Symbol> {
    let mut symbols: Vec<_> = file.types.iter().map(type_symbol).collect();
    for function in &file.functions {
        match function.class {
            Some(class) => symbols[class].children.push(symbol(
                function.name,
                SymbolKind::Method,
                function.span,
                Vec::new(),
            )),
            None => symbols.push(symbol(
                function.name,
                SymbolKind::Function,
                function.span,
                Vec::new(),
            )),
        }
    }
    for interface in &file.interfaces {
        let imports = interface
            .imports
            .iter()
            .map(|import| symbol(import.name, SymbolKind::Function, import.span, Vec::new()));
        symbols.push(symbol(
            interface.name,
            SymbolKind::Interface,
            interface.span,
            imports.collect(),
        ));
    }
    for law in &file.laws {
        symbols.push(symbol(
            Name {
                text: &law.id.text,
                span: law.id.span,
            },
            SymbolKind::Law,
            law.span,
            Vec::new(),
        ));
    }
    symbols.sort_by_key(|symbol| symbol.span.start);
    symbols
}

fn type_symbol(decl: &ast::TypeDecl<'_>) -> Symbol {
    let fields = |case: &ast::Case<'_>| -> Vec<Symbol> {
        let field = |field: &ast::Field<'_>| {
            symbol(
                field.name,
                SymbolKind::Field,
                field.name.span.to(field.ty.span),
                Vec::new(),
            )
        };
        case.fields.iter().map(field).collect()
    };
    let case = |case: &ast::Case<'_>| {
        let last = case
            .fields
            .last()
            .map_or(case.name.span, |field| field.ty.span);
        symbol(
            case.name,
            SymbolKind::Case,
            case.name.span.to(last),
            fields(case),
        )
    };
    let children = match decl.kind {
        AdtKind::Variant => decl.cases.iter().map(case).collect(),
        _ => decl.cases.iter().flat_map(fields).collect(),
    };
    symbol(decl.name, SymbolKind::Type(decl.kind), decl.span, children)
}

fn symbol(name: Name<'_>, kind: SymbolKind, span: Span, children: Vec<Symbol>) -> Symbol {
    Symbol {
        name: name.text.to_owned(),
        kind,
        name_span: name.span,
        span,
        children,
    }
}
