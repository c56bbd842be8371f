//! Puts the prover's results into the words and positions of the source.

mod faults;
mod open;
mod text;

use semaprax_lang::hir::{FuncId, FunctionKind, ModuleId, Span};
use semaprax_protocol::{Diagnostic, LoopInvariants, Related, Severity};
use semaprax_prover::{Counterexample, FunctionReport, RejectedHint, Site};

pub use self::faults::{failure, trap_detail};
pub use self::text::{counted, literal_length, one_line, shorten};
use crate::analysis::Analysis;
use crate::codes;

impl Analysis {
    pub(crate) fn call_of(&self, found: &Counterexample) -> String {
        let call = match self.graph().find(&found.function) {
            Some(function) => self.call(function, &found.args),
            None => format!("{}({})", found.function, found.args.join(", ")),
        };
        call + &found.world
    }

    /// The call as `run` takes it, given the function's file.
    pub(crate) fn call(&self, id: FuncId, args: &[String]) -> String {
        format!("{}({})", self.callable_name(id), args.join(", "))
    }

    /// Its name if that tells it from the others of its file, and else its id.
    fn callable_name(&self, id: FuncId) -> &str {
        let function = self.function(id);
        let mut namesakes = self
            .named(&function.name)
            .iter()
            .filter(|&&other| self.function(other).module == function.module);
        let is_clear = namesakes.next() == Some(&id)
            && namesakes.next().is_none()
            && self
                .graph()
                .find(&function.name)
                .is_none_or(|by_id| by_id == id);
        if is_clear {
            &function.name
        } else {
            &function.symbol
        }
    }

    /// Source text for a message: on one line, and cut short if it is long.
    pub(crate) fn quote(&self, module: ModuleId, span: Span) -> String {
        shorten(one_line(self.text(module, span)))
    }

    /// Of a loop, its head alone.
    pub(crate) fn quote_site(&self, site: &Site) -> String {
        self.site(site)
            .map_or_else(String::new, |(module, span)| self.quote(module, span))
    }

    pub(crate) fn related(&self, site: &Site, message: impl Into<String>) -> Option<Related> {
        Some(Related {
            message: message.into(),
            location: self.site_location(site)?,
        })
    }

    /// What was inferred of those of the function's loops of which anything was.
    pub(crate) fn loop_facts(
        &self,
        id: FuncId,
        report: &FunctionReport,
    ) -> impl Iterator<Item = LoopInvariants> {
        let known = report
            .loops
            .iter()
            .filter(|facts| !facts.inferred.is_empty() || facts.decreases.is_some());
        known.filter_map(move |facts| {
            Some(LoopInvariants {
                declaration_id: self.function(id).id.clone(),
                location: self.site_location(&facts.site)?,
                invariants: facts.inferred.clone(),
                decreases: facts.decreases.clone(),
            })
        })
    }

    pub(crate) fn rejection(&self, hint: &RejectedHint) -> Option<Diagnostic> {
        let ((message, help), location) =
            (self.why_rejected(hint), self.site_location(&hint.site)?);
        Some(
            Diagnostic::new(codes::HINT_REJECTED, Severity::Warning, message, location)
                .with_help(help),
        )
    }

    /// A declaration, less the `@id("…")` in front of it.
    pub(crate) fn without_id(&self, module: ModuleId, span: Span) -> Span {
        let text = self.text(module, span);
        let id = text.find('"').filter(|_| text.starts_with('@'));
        let rest = id.and_then(|id| text[id + literal_length(&text[id..])..].split_once(')'));
        let length = rest.map_or(text.len(), |(_, rest)| rest.trim_start().len());
        Span {
            start: span.end - length as u32,
            ..span
        }
    }

    /// Source text that no change of layout or comments alters.
    pub(crate) fn token_text(&self, module: ModuleId, span: Span) -> String {
        one_line(self.text(module, span)).replace(' ', "")
    }

    /// `fn name(a: i64) -> i64`.
    pub(crate) fn signature(&self, id: FuncId) -> String {
        let (function, program) = (self.function(id), self.program());
        let params = function
            .params()
            .iter()
            .map(|param| format!("{}: {}", param.name, program.type_name(param.ty)));
        let params = params.collect::<Vec<_>>().join(", ");
        match function.kind {
            FunctionKind::Law => format!("law relational ({params})"),
            _ => format!(
                "fn {}({params}) -> {}",
                function.name,
                program.type_name(function.return_ty)
            ),
        }
    }
}
