//! Methods and inheritance.

use super::item::Origin;
use super::{Checker, TypeId};
use crate::hir::{AdtId, FuncId, Ty};
use crate::syntax::ast;

impl<'a> Checker<'a> {
    /// The class itself, then its parent, and so on.
    pub(super) fn lineage(&self, class: AdtId) -> impl Iterator<Item = AdtId> + use<'_, 'a> {
        std::iter::successors(Some(class), |class| self.adts[class.index()].parent)
    }

    /// The nearest declaration at or above `class`, and the class that holds it.
    pub(super) fn find_method(&self, class: AdtId, name: &str) -> Option<(FuncId, AdtId)> {
        self.lineage(class).find_map(|holder| {
            let methods = &self.types[self.adts[holder.index()].declared.0].methods;
            Some((*methods.get(name)?, holder))
        })
    }

    /// Checks each method's `self`, and that an override repeats the signature.
    pub(super) fn check_overrides(&mut self) {
        for index in 0..self.items.len() {
            if let Origin::Function(method, Some(class)) = self.items[index].origin {
                let id = FuncId(index as u32);
                let ((), gap) = self.within(self.items[index].module, |checker| {
                    checker.check_method(id, method, class)
                });
                self.items[index].add_gap(gap);
            }
        }
    }

    fn check_method(&mut self, id: FuncId, method: &'a ast::Function<'a>, class: TypeId) {
        let signature = self.items[id.index()].signature.clone();
        let receiver = match (method.params.first(), signature.params.first()) {
            (_, Some((Ty::Opaque, _))) => return,
            (Some(first), Some(&(Ty::Adt(adt), _)))
                if first.name.text == "self" && self.adts[adt.index()].declared == class =>
            {
                adt
            }
            _ => {
                let help = format!(
                    "begin its parameters with `self: {}`",
                    self.types[class.0].decl.name.text
                );
                return self.error(
                    "SPX-T205",
                    method.name.span,
                    "a method takes its own class first",
                    help,
                );
            }
        };
        let parent = self.adts[receiver.index()].parent;
        let Some((overridden, holder)) =
            parent.and_then(|parent| self.find_method(parent, method.name.text))
        else {
            return;
        };
        let inherited = &self.items[overridden.index()];
        let is_comparable = inherited.type_args.is_empty()
            && signature.lack.is_none()
            && inherited.signature.lack.is_none();
        let repeats = signature.result == inherited.signature.result
            && signature.params.get(1..) == inherited.signature.params.get(1..);
        if is_comparable && !repeats {
            let message = format!(
                "`{}` does not repeat the signature that it has in `{}`",
                method.name.text,
                self.program.adt(holder).name
            );
            self.error(
                "SPX-T230",
                method.name.span,
                message,
                "give it the same parameters after `self` and the same result, or another name",
            );
        }
    }
}
