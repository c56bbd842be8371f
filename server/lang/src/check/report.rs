//! Errors and gaps, and the declaration that they count against.

use super::Checker;
use crate::Diagnostic;
use crate::hir::{Gap, GapKind, ModuleId, Span};

const MAX_EXPANDED_BYTES: usize = 128 << 20;

/// Why a name or type cannot be used: a [`Gap`] that has no place yet.
#[derive(Clone, Debug)]
pub(super) struct Lack {
    pub kind: GapKind,
    pub what: String,
}

impl Lack {
    /// The error has been reported elsewhere.
    pub fn error() -> Self {
        Self {
            kind: GapKind::CompileError,
            what: "a compile error".to_owned(),
        }
    }

    pub fn unsupported(what: impl Into<String>) -> Self {
        Self {
            kind: GapKind::Unsupported,
            what: what.into(),
        }
    }
}

impl From<Gap> for Lack {
    fn from(gap: Gap) -> Self {
        Self {
            kind: gap.kind,
            what: gap.what,
        }
    }
}

impl Checker<'_> {
    /// Runs `check` on a declaration of `module`, and gives the gap that it found.
    pub(super) fn within<T>(
        &mut self,
        module: ModuleId,
        check: impl FnOnce(&mut Self) -> T,
    ) -> (T, Option<Gap>) {
        let outer = (std::mem::replace(&mut self.module, module), self.gap.take());
        let result = check(self);
        self.module = outer.0;
        (result, std::mem::replace(&mut self.gap, outer.1))
    }

    pub(super) fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.diagnostics
            .push(Diagnostic::error(code, self.module, span, message, help));
        self.lack(&Lack::error(), span);
    }

    pub(super) fn warn(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) {
        self.diagnostics
            .push(Diagnostic::error(code, self.module, span, message, help).into_warning());
    }

    pub(super) fn unsupported(&mut self, what: impl Into<String>, span: Span) {
        self.lack(&Lack::unsupported(what), span);
    }

    /// Keeps the first gap of the gravest kind.
    pub(super) fn lack(&mut self, lack: &Lack, span: Span) {
        let gravity = |kind| match kind {
            GapKind::Unsupported => 0,
            GapKind::MissingDependency => 1,
            GapKind::CompileError => 2,
        };
        if self
            .gap
            .as_ref()
            .is_none_or(|gap| gravity(gap.kind) < gravity(lack.kind))
        {
            self.gap = Some(Gap {
                kind: lack.kind,
                what: lack.what.clone(),
                span,
            });
        }
    }

    /// Whether there is still room for `bytes` that the source does not spell out.
    pub(super) fn expand(&mut self, bytes: usize, span: Span) -> bool {
        // Every call leaves a trace, since its answer depends on the others.
        self.expanded = self.expanded.saturating_add(bytes.max(1));
        let fits = self.expanded <= MAX_EXPANDED_BYTES;
        if !fits {
            self.unsupported(
                "more than 128 MiB of generic instances and repeated arrays",
                span,
            );
        }
        fits
    }

    pub(super) fn refer(&mut self, used: Span, module: ModuleId, declared: Span) {
        self.index.refer(self.module, used, module, declared);
    }

    pub(super) fn may_suggest(&mut self) -> bool {
        let allowed = self.suggestions > 0;
        self.suggestions -= u32::from(allowed);
        allowed
    }
}

/// Asks whether the nearest of `known` was meant, if one is near.
pub(super) fn did_you_mean<'n>(
    name: &str,
    known: impl IntoIterator<Item = &'n str>,
) -> Option<String> {
    const LONGEST: usize = 64;
    let within = name.len().div_ceil(4).min(2);
    let similar = known
        .into_iter()
        .filter(|known| known.len() <= LONGEST && known.len().abs_diff(name.len()) <= within);
    let (distance, nearest) = similar
        .map(|known| (strsim::osa_distance(name, known), known))
        .min()?;
    (distance <= within && distance < name.len()).then(|| format!("did you mean `{nearest}`?"))
}
