//! Puts the prover's results into the words and positions of the source.

use semaprax_lang::hir::{FuncId, FunctionKind, ModuleId, Span};
use semaprax_lang::interp::Cause;
use semaprax_protocol::{self as wire, CounterexampleKind, Failure, Related};
use semaprax_prover::{Counterexample, Site, Violation};

use crate::Analysis;

/// A message quotes no more of the source than this.
const LONGEST_QUOTE: usize = 100;
/// A longer call chain keeps this many steps at each end.
const CHAIN_END: usize = 12;

impl Analysis {
    pub(crate) fn counterexample(&self, found: &Counterexample) -> wire::Counterexample {
        let mut shown = wire::Counterexample::default();
        let model = found.model.iter().map(|entry| wire::ModelEntry {
            name: entry.name.clone(),
            sort: if entry.is_bool {
                wire::Sort::Bool
            } else {
                wire::Sort::Int
            },
            value: entry.value.clone(),
        });
        shown.model = model.collect();
        shown.model.sort_by(|a, b| a.name.cmp(&b.name));
        shown.args.clone_from(&found.args);
        shown.function = found.function.to_string();
        shown.call = self.call_of(found);
        shown.small = found.small;
        match &found.violation {
            Violation::Ensures { index, result } => {
                shown.kind = CounterexampleKind::EnsuresViolated;
                shown.ensures_index = Some(*index as u64);
                shown.result = Some(result.clone());
            }
            Violation::Trapped {
                cause,
                trace,
                in_requires,
                holds_on_return,
            } => {
                shown.detail = Some(trap_detail(*cause, *in_requires));
                shown.failure = Some(failure(*cause));
                shown.holds_on_return = *holds_on_return;
                shown.trace = self.chain(*cause, trace);
            }
        }
        shown
    }

    pub(crate) fn call_of(&self, found: &Counterexample) -> String {
        match self.graph().find(&found.function) {
            Some(function) => self.call(function, &found.args),
            None => format!("{}({})", found.function, found.args.join(", ")),
        }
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

    /// The calls that lead to a failure, outermost first, then the failure.
    pub(crate) fn chain(&self, cause: Cause, trace: &[Site]) -> Vec<Related> {
        let left_out = CHAIN_END..trace.len().saturating_sub(CHAIN_END);
        let kept = trace
            .iter()
            .enumerate()
            .filter(|(index, _)| !left_out.contains(index));
        let steps = kept.filter_map(|(index, site)| {
            let (module, span) = self.site(site)?;
            let message = match trace.get(index + 1) {
                None => cause.describe().to_owned(),
                Some(_) if left_out.contains(&(index + 1)) => {
                    format!("leads on through {}", counted(left_out.len(), "more call"))
                }
                Some(next) => {
                    let callee = self.function(self.graph().find(&next.function)?);
                    match callee.kind {
                        FunctionKind::Invariant(adt) => {
                            format!("checks the invariant of `{}`", self.program().adt(adt).name)
                        }
                        _ => format!("calls `{}`", callee.name),
                    }
                }
            };
            Some(Related {
                message,
                location: self.location(module, span),
            })
        });
        steps.collect()
    }

    /// What went wrong at the end of `trace`, as a clause that can follow a colon.
    pub(crate) fn fault(&self, cause: Cause, trace: &[Site]) -> String {
        let described = trace.last().and_then(|site| {
            let (module, span) = self.site(site)?;
            let (code, owner) = (
                self.quote(module, span),
                self.function(self.graph().find(&site.function)?),
            );
            Some(match (cause, owner.kind) {
                (_, FunctionKind::Law) => format!("{} in `{code}`", cause.describe()),
                (Cause::Requires(_), _) => format!("`{}` requires `{code}`", owner.name),
                (Cause::Ensures(_), _) => format!("`{}` breaks its `ensures {code}`", owner.name),
                (Cause::Invariant(_), FunctionKind::Invariant(adt)) => {
                    format!("`{}` requires `{code}`", self.program().adt(adt).name)
                }
                (
                    Cause::AddOverflow
                    | Cause::SubOverflow
                    | Cause::MulOverflow
                    | Cause::NegOverflow,
                    _,
                )
                | (Cause::DivOverflow | Cause::RemOverflow, _) => format!("`{code}` overflows"),
                _ => format!("{} in `{code}`", cause.describe()),
            })
        });
        described.unwrap_or_else(|| cause.describe().to_owned())
    }

    /// Source text for a message: on one line, and cut short if it is long.
    pub(crate) fn quote(&self, module: ModuleId, span: Span) -> String {
        shorten(one_line(self.text(module, span)))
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

pub fn failure(cause: Cause) -> Failure {
    let (domain, code) = cause.status();
    Failure {
        domain: domain.to_owned(),
        code,
    }
}

/// The reference toolchain compares these very words when it replays a certificate.
pub fn trap_detail(cause: Cause, in_requires: Option<usize>) -> String {
    let what = match cause {
        Cause::AddOverflow => "checked + overflow",
        Cause::SubOverflow => "checked - overflow",
        Cause::MulOverflow => "checked * overflow",
        Cause::NegOverflow => "checked negation overflow",
        other => other.describe(),
    };
    match in_requires {
        Some(clause) => format!("requires clause {clause} trapped: {what}"),
        None => what.to_owned(),
    }
}

/// Cuts long source text short, for a message.
pub fn shorten(mut quote: String) -> String {
    if let Some((cut, _)) = quote.char_indices().nth(LONGEST_QUOTE) {
        quote.replace_range(cut.., "…");
    }
    quote
}

/// `1 finding`, `2 findings`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Drops comments, and makes each run of white space one blank. Literals stay as they are.
pub fn one_line(code: &str) -> String {
    let mut line = String::with_capacity(code.len());
    let mut rest = code;
    while let Some(next) = rest.chars().next() {
        let is_comment = rest.starts_with("//");
        let length = match next {
            '"' | '\'' => literal_length(rest),
            _ if is_comment => rest.find('\n').unwrap_or(rest.len()),
            _ => next.len_utf8(),
        };
        if !is_comment && !next.is_whitespace() {
            line.push_str(&rest[..length].replace('\r', "").replace('\n', "\\n"));
        } else if !line.ends_with(' ') {
            line.push(' ');
        }
        rest = &rest[length..];
    }
    line.trim().to_owned()
}

/// The length of the string or character literal with which `text` starts.
pub fn literal_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let mut at = 1;
    while at < bytes.len() && bytes[at] != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (at + 1).min(bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_literals_stay() {
        let code = "a  &&\r\n\t// it's \"odd\n  f(\"x  // \\\" é\", '\\'', '\"') // end";
        assert_eq!(one_line(code), "a && f(\"x  // \\\" é\", '\\'', '\"')");
    }
}
