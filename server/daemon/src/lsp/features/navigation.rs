//! Go to definition, and the outline.

use gen_lsp_types::{Location, SymbolKind as Kind};
use semaprax_lang::hir::{AdtKind, Span};
use semaprax_lang::{Symbol, SymbolKind};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::page::{Answer, At, Page};

pub fn definition(page: &Page<'_>, At { position }: &At) -> Answer<Option<Location>> {
    let offset = page.document.text.offset(*position) as u32;
    let found = page
        .analysis
        .compilation()
        .index
        .definition(page.module, offset);
    Answer::settled(found.map(|(module, name)| locate(&page.turn_to(module), name)))
}

pub fn symbols(page: &Page<'_>, _: &IgnoredAny) -> Answer<Vec<Value>> {
    let symbols = page.analysis.compilation().index.symbols(page.module);
    Answer::settled(outline(page, symbols, None))
}

fn outline(page: &Page<'_>, symbols: &[Symbol], container: Option<&str>) -> Vec<Value> {
    let mut listed = Vec::new();
    // The protocol forbids a blank name, which a law's id may be.
    for symbol in symbols.iter().filter(|it| !it.name.trim().is_empty()) {
        let Symbol {
            name,
            name_span,
            span,
            ..
        } = symbol;
        let (kind, whole) = (kind_of(symbol.kind), locate(page, *span));
        let children = outline(page, &symbol.children, Some(name));
        if page.can.nested_symbols {
            listed.push(json!({
                "name": name,
                "kind": kind,
                "range": whole.range,
                "selectionRange": locate(page, *name_span).range,
                "children": children,
            }));
        } else {
            let mut flat = json!({"name": name, "kind": kind, "location": whole});
            if let Some(container) = container {
                flat["containerName"] = container.into();
            }
            listed.push(flat);
            listed.extend(children);
        }
    }
    listed
}

fn kind_of(kind: SymbolKind) -> Kind {
    match kind {
        SymbolKind::Function => Kind::Function,
        SymbolKind::Method => Kind::Method,
        SymbolKind::Type(AdtKind::Variant) => Kind::Enum,
        SymbolKind::Type(AdtKind::Class) => Kind::Class,
        SymbolKind::Type(_) => Kind::Struct,
        SymbolKind::Case => Kind::EnumMember,
        SymbolKind::Field => Kind::Field,
        SymbolKind::Interface => Kind::Interface,
        SymbolKind::Law => Kind::Property,
    }
}

fn locate(page: &Page<'_>, span: Span) -> Location {
    Location::new(
        page.document.uri.clone(),
        page.document.text.range(span.range()),
    )
}
