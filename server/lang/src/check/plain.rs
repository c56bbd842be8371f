//! Checks a function that is not generic, or takes it from an earlier compilation.

use super::item::Origin;
use super::{Checker, body};
use crate::hir::{FuncId, Function};
use crate::reuse::{Earlier, Reusable, Unchanged};

impl Checker<'_> {
    /// None if the parser passed over its code, and the earlier result no longer holds.
    pub(super) fn check_plain(
        &mut self,
        id: FuncId,
        earlier: Option<&Earlier<'_>>,
    ) -> Option<Function> {
        let (origin, module) = (self.items[id.index()].origin, self.items[id.index()].module);
        let Origin::Function(written, None) = origin else {
            return Some(body::check(self, id, None));
        };
        let traces = |this: &Self| {
            (
                this.diagnostics.len(),
                this.memo.instantiated.len(),
                this.expanded,
            )
        };
        let (before, first_reference) = (traces(self), self.index.references(module).len());
        let function = match written.unchanged {
            Some(unchanged) => self.reuse(id, unchanged, earlier?)?,
            None => body::check(self, id, None),
        };
        if traces(self) == before && function.gap.is_none() && !written.has_directives {
            self.memo.reusable[id.index()] = Some(Reusable {
                instantiated: self.memo.instantiated.len(),
                references: first_reference..self.index.references(module).len(),
            });
        }
        Some(function)
    }

    fn reuse(
        &mut self,
        id: FuncId,
        unchanged: Unchanged,
        earlier: &Earlier<'_>,
    ) -> Option<Function> {
        let count = earlier.memo().reusable[unchanged.id.index()]
            .as_ref()?
            .instantiated;
        let (then, now) = (
            &earlier.memo().instantiated[..count],
            &self.memo.instantiated,
        );
        let item = &self.items[id.index()];
        if unchanged.id != id
            || item.gap.is_some()
            || (then.len(), then.last()) != (now.len(), now.last())
        {
            return None;
        }
        for reference in earlier.references(id)? {
            let (used, to, declared) = reference?;
            self.index.refer(item.module, used, to, declared);
        }
        self.reused += 1;
        Some(earlier.function(unchanged))
    }
}
