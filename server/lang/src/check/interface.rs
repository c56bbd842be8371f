//! Interfaces, their imports, and the finalizers of resources.

use super::item::Origin;
use super::{Checker, Identified, TypeId};
use crate::hir::{self, FuncId};
use crate::syntax::ast::{self, Mode, Name, Text};

impl<'a> Checker<'a> {
    pub(super) fn declare_interface(&mut self, interface: &'a ast::Interface<'a>) {
        let id = self.mandatory_id(&interface.id, Identified::Other, interface.name);
        let (name, has_imports) = (
            interface.name.text.to_owned(),
            !interface.imports.is_empty(),
        );
        self.program.modules[self.module.index()]
            .interfaces
            .push(hir::Interface {
                id,
                name,
                has_imports,
                span: interface.span,
            });
        self.require_distinct(
            interface.imports.iter().map(|import| import.name),
            "SPX-I403",
            "function",
        );
        let permits: rustc_hash::FxHashSet<_> = interface
            .permits
            .iter()
            .map(|effect| &effect.text)
            .collect();
        for import in &interface.imports {
            let this = self.next_item();
            let id = self.mandatory_id(&import.id, Identified::Function(this), import.name);
            self.add_item(Origin::Import(import), id, None);
            // Several interfaces may use one name, so it gives way to any other.
            self.scope_mut()
                .functions
                .entry(import.name.text)
                .or_insert(Ok(this));
            for effect in import
                .effects
                .iter()
                .filter(|effect| !permits.contains(&effect.text))
            {
                let message = format!(
                    "the interface `{}` does not permit `{}`",
                    interface.name.text, effect.text
                );
                self.error(
                    "SPX-I404",
                    effect.span,
                    message,
                    "add it to the interface's `permits`",
                );
            }
        }
    }

    fn mandatory_id(&mut self, id: &'a Option<Text>, owner: Identified, name: Name<'a>) -> String {
        let Some(id) = id else {
            self.error(
                "SPX-I403",
                name.span,
                format!("`{}` needs an id", name.text),
                "put `@id(\"…\")` before it",
            );
            return format!("auto:{}.{}", self.file().name.text, name.text);
        };
        self.claim_id(id, owner);
        id.text.clone()
    }

    pub(super) fn declare_drop(&mut self, resource: &'a ast::TypeDecl<'a>) {
        const FORM: &str = "give it one line such as `@id(\"…\") drop trivial;`";
        match resource.drops.as_slice() {
            [] => self.error(
                "SPX-O112",
                resource.name.span,
                "a resource must say how it is dropped",
                FORM,
            ),
            [ast::Drop { id: Some(id), .. }] => self.claim_id(id, Identified::Other),
            [only] => self.error("SPX-O113", only.span, "a `drop` needs an id", FORM),
            [_, second, ..] => self.error(
                "SPX-O113",
                second.span,
                "a resource has only one `drop`",
                FORM,
            ),
        }
    }

    pub(super) fn finalizer_effects(&self, resource: &ast::TypeDecl<'a>) -> Vec<&'a str> {
        let finalizers = resource
            .drops
            .iter()
            .filter_map(|drop| self.find_import(drop.import.as_ref()?));
        finalizers
            .flat_map(|(_, import)| &import.effects)
            .map(|effect| effect.text.as_str())
            .collect()
    }

    fn find_import(&self, id: &Text) -> Option<(FuncId, &'a ast::Import<'a>)> {
        match self.ids.get(id.text.as_str()) {
            Some(&Identified::Function(found)) => match self.items[found.index()].origin {
                Origin::Import(import) => Some((found, import)),
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn check_interfaces(&mut self) {
        for (module, file) in self.modules() {
            self.module = module;
            self.require_distinct(
                file.interfaces.iter().map(|interface| interface.name),
                "SPX-I403",
                "interface",
            );
            file.interfaces
                .iter()
                .flat_map(|interface| &interface.imports)
                .for_each(|import| self.check_consumption(import));
        }
        for index in 0..self.types.len() {
            self.module = self.types[index].module;
            let finalizers = self.types[index]
                .decl
                .drops
                .iter()
                .filter_map(|drop| drop.import.as_ref());
            finalizers.for_each(|finalizer| self.check_finalizer(TypeId(index), finalizer));
        }
    }

    fn check_consumption(&mut self, import: &'a ast::Import<'a>) {
        if let Some(consumed) = import.consumes
            && !import
                .params
                .iter()
                .flatten()
                .any(|param| param.name.text == consumed.text && param.mode == Mode::Own)
        {
            let message = format!(
                "`{}` is not an `own` parameter of `{}`",
                consumed.text, import.name.text
            );
            self.error(
                "SPX-I404",
                consumed.span,
                message,
                "name the `own` parameter that the import releases",
            );
        }
    }

    fn check_finalizer(&mut self, resource: TypeId, id: &Text) {
        let fits = self.find_import(id).map(|(found, import)| {
            let signature = &self.items[found.index()].signature;
            let takes_it = matches!(signature.params[..], [(ty, Mode::Own)] if self.facts(ty).is_some_and(|facts| facts.declared == resource));
            signature.lack.is_some() || takes_it && import.infallible
        });
        // A syntax error may hide it.
        if !fits.unwrap_or(!self.file().broken.is_empty()) {
            let name = self.types[resource.0].decl.name.text;
            let help = format!(
                "name an `import fn` that takes only an `own {name}` and has `failure infallible`"
            );
            self.error(
                "SPX-O113",
                id.span,
                format!("`{}` is not a finalizer of `{name}`", id.text),
                help,
            );
        }
    }
}
