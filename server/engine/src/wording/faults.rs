//! What a run was seen to do wrong, and where.

use semaprax_lang::hir::FunctionKind;
use semaprax_lang::interp::{Cause, MAX_FRAMES};
use semaprax_protocol::{self as wire, CounterexampleKind, Failure, Related};
use semaprax_prover::{Counterexample, Site, Violation};

use super::text::{assignments, counted};
use crate::analysis::Analysis;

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
                shown.in_requires = in_requires.map(|index| index as u64);
                shown.trace = self.chain(cause.describe(), trace);
            }
            Violation::Diverges { trace, values } => {
                shown.kind = CounterexampleKind::Diverges;
                shown.detail = Some(repetition(values));
                shown.trace = self.chain("never ends", trace);
            }
            Violation::TooDeep { trace } => {
                shown.kind = CounterexampleKind::TooDeep;
                shown.trace = self.chain("goes deeper", trace);
            }
        }
        shown
    }

    /// What the call does, to follow it in a sentence.
    pub(crate) fn outcome(&self, violation: &Violation) -> String {
        match violation {
            Violation::Ensures { result, .. } => format!("returns {result}"),
            Violation::Trapped {
                cause,
                trace,
                in_requires: None,
                ..
            } => {
                format!("fails: {}", self.fault(*cause, trace))
            }
            Violation::Trapped { cause, trace, .. } => format!(
                "is turned away by a failure inside its own `requires`: {}",
                self.fault(*cause, trace)
            ),
            Violation::Diverges { values, .. } => format!("never ends: {}", repetition(values)),
            Violation::TooDeep { .. } => format!("needs more than {MAX_FRAMES} frames"),
        }
    }

    /// The calls that lead to a fault, outermost first, then the fault, which `last` describes.
    pub(crate) fn chain(&self, last: &str, trace: &[Site]) -> Vec<Related> {
        let left_out = CHAIN_END..trace.len().saturating_sub(CHAIN_END);
        let kept = (trace.iter().enumerate()).filter(|(index, _)| !left_out.contains(index));
        let steps = kept.filter_map(|(index, site)| {
            let message = match trace.get(index + 1) {
                None => last.to_owned(),
                Some(_) if left_out.contains(&(index + 1)) => {
                    format!("leads on through {}", counted(left_out.len(), "more call"))
                }
                Some(next) => {
                    let callee = self.by_symbol(&next.function)?;
                    match callee.kind {
                        FunctionKind::Invariant(adt) => {
                            format!("checks the invariant of `{}`", self.program().adt(adt).name)
                        }
                        _ => format!("calls `{}`", callee.name),
                    }
                }
            };
            self.related(site, message)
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

/// Why a loop never ends, from the values that it came back to.
fn repetition(values: &[(String, String)]) -> String {
    match values {
        [] => "nothing makes the loop stop".to_owned(),
        _ => format!("the loop keeps coming back to {}", assignments(values)),
    }
}
