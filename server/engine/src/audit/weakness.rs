//! Words what a proved probe shows.

use semaprax_lang::hir::Span;
use semaprax_protocol::{Weakness, WeaknessKind, Witness};

use super::probe::{Probe, Question};
use crate::Analysis;
use crate::wording::{one_line, shorten};

pub fn weakness(analysis: &Analysis, probe: &Probe, witness: Option<Witness>) -> Option<Weakness> {
    let function = analysis.function(probe.subject);
    let (name, quote) = (&function.name, |span| analysis.quote(function.module, span));
    let mut replacement = None;
    let (kind, span, message) = match &probe.question {
        Question::DeadPremise {
            clause,
            premise,
            is_negated,
        } => {
            let (premise, truth) = (
                shorten(premise.clone()),
                if *is_negated { "false" } else { "true" },
            );
            let message = format!(
                "no admitted input makes `{premise}` {truth}, so what the clause promises in that case never applies"
            );
            (
                WeaknessKind::DeadPremise,
                function.ensures[*clause].span,
                message,
            )
        }
        Question::Trivial(clause) => {
            let span = function.ensures[*clause].span;
            (
                WeaknessKind::TrivialClause,
                span,
                format!("`{}` is true whatever `{name}` returns", quote(span)),
            )
        }
        Question::Unneeded(clause) => {
            let span = function.requires[*clause].span;
            let message = format!(
                "nothing needs `{}`: without it `{name}` still cannot fail, and meets its contract",
                quote(span)
            );
            (WeaknessKind::UnneededRequires, span, message)
        }
        Question::Mutant(mutation) => {
            let text = |start, end| analysis.text(function.module, Span { start, end });
            let (span, within) = (mutation.span, mutation.within);
            let changed = [
                text(within.start, span.start),
                &mutation.text,
                text(span.end, within.end),
            ]
            .concat();
            let change = match mutation.is_whole_body {
                true => format!("the body `{changed}`"),
                false => format!(
                    "`{}` in place of `{}`",
                    shorten(one_line(&changed)),
                    quote(within)
                ),
            };
            let Witness {
                call,
                result,
                candidate_result,
                ..
            } = witness.as_ref()?;
            let (real, wrong) = (result.as_ref()?, candidate_result.as_ref()?);
            replacement = Some(mutation.text.clone());
            let message = format!(
                "the contract of `{name}` would accept {change}: `{call}` would return {wrong}, not {real}"
            );
            (WeaknessKind::SurvivingMutant, span, message)
        }
        Question::Stronger(_) => return None,
    };
    let mut weakness = Weakness::new(
        &function.id,
        kind,
        analysis.location(function.module, span),
        message,
    );
    (weakness.witness, weakness.replacement) = (witness, replacement);
    Some(weakness)
}
