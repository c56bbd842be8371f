//! The claims of a module, decided or not, and the words for their verdicts.

use std::collections::HashMap;
use std::ops::Range;

use semaprax_lang::hir::{FunctionKind, Span};
use semaprax_protocol::{Class, Goal, GoalKind, HOLDS_ON_RETURN, Reason, Verdict};

use super::page::{Page, overlap};

/// A function or a law.
pub struct Declaration<'a> {
    pub id: &'a str,
    /// In source order, so a function's safety comes first, and then its termination.
    pub claims: Vec<Claim<'a>>,
}

pub struct Claim<'a> {
    pub kind: GoalKind,
    /// The clause or law; for safety and termination, the function's name.
    pub bytes: Range<usize>,
    pub state: State<'a>,
}

#[derive(Clone, Copy)]
pub enum State<'a> {
    Checking,
    Decided(&'a Goal),
    /// It belongs to a dependency, or the check has failed.
    Unchecked,
}

impl<'a> Page<'a> {
    /// Those that overlap `bytes`.
    pub(super) fn declarations(&self, bytes: &Range<usize>) -> Vec<Declaration<'a>> {
        let (program, path) = (self.analysis.program(), self.path());
        let goals = self
            .view
            .report
            .goals
            .iter()
            .filter(|goal| goal.location.path == path);
        // By where they end: a half-typed program may use an id twice, and a law's goal starts past its id.
        let goals: HashMap<_, _> = goals
            .map(|goal| {
                (
                    (goal.kind, goal.location.end_line, goal.location.end_column),
                    goal,
                )
            })
            .collect();
        let is_coming = !self.view.is_final && self.analysis.focus().any(|it| it == self.module);
        let claim = |kind, span: Span| {
            let location = self.analysis.location(self.module, span);
            let state = match goals.get(&(kind, location.end_line, location.end_column)) {
                Some(goal) => State::Decided(goal),
                None if is_coming => State::Checking,
                None => State::Unchecked,
            };
            Claim {
                kind,
                bytes: span.range(),
                state,
            }
        };
        let is_wanted = |module, span: Span| module == self.module && overlap(&span.range(), bytes);

        let functions = program.functions.iter().filter(|function| {
            matches!(
                function.kind,
                FunctionKind::Plain | FunctionKind::Template { .. }
            ) && is_wanted(function.module, function.span)
        });
        let functions = functions.map(|function| {
            let mut claims = vec![claim(GoalKind::Safety, function.name_span)];
            // Only the report says whether there is such a goal. It comes with the function's safety.
            let termination = claim(GoalKind::Termination, function.name_span);
            claims.extend(matches!(termination.state, State::Decided(_)).then_some(termination));
            claims.extend(
                function
                    .requires
                    .iter()
                    .map(|it| claim(GoalKind::Precondition, it.span)),
            );
            claims.extend(
                function
                    .ensures
                    .iter()
                    .map(|it| claim(GoalKind::Postcondition, it.span)),
            );
            claims.sort_by_key(|claim| claim.bytes.start);
            Declaration {
                id: &function.id,
                claims,
            }
        });
        let laws = program
            .laws
            .iter()
            .filter(|law| is_wanted(law.module, law.span));
        let laws = laws.map(|law| Declaration {
            id: &law.id,
            claims: vec![claim(GoalKind::Law, law.span)],
        });
        functions.chain(laws).collect()
    }
}

impl Claim<'_> {
    pub fn is_settled(&self) -> bool {
        !matches!(self.state, State::Checking)
    }

    /// Not of one clause or law.
    pub fn is_of_function(&self) -> bool {
        matches!(self.kind, GoalKind::Safety | GoalKind::Termination)
    }

    /// A few words, to stand beside the source.
    pub fn label(&self) -> String {
        let subject = if self.is_of_function() {
            format!("{} ", self.kind)
        } else {
            String::new()
        };
        let (mark, outcome) = match self.state {
            State::Checking => ('…', "being checked".to_owned()),
            State::Unchecked => ('?', "not checked".to_owned()),
            State::Decided(goal) => match (goal.verdict, goal.reason) {
                (Verdict::Proved, _) => ('✓', "proved".to_owned()),
                (Verdict::Refuted, _) => ('✗', "refuted".to_owned()),
                (_, Some(Reason::OpenWorld)) => ('○', "assumed".to_owned()),
                (_, Some(Reason::Unsupported | Reason::MissingDependency)) => {
                    ('?', "not checked".to_owned())
                }
                (_, reason) => (
                    '?',
                    format!("inconclusive ({})", reason.unwrap_or(Reason::Unknown)),
                ),
            },
        };
        format!("{mark} {subject}{outcome}")
    }

    /// What stands behind the label: the evidence, the counterexample, or what to do.
    pub fn grounds(&self) -> Option<String> {
        let State::Decided(goal) = self.state else {
            return None;
        };
        let comfort = if goal.holds_on_return == Some(true) {
            format!("; {HOLDS_ON_RETURN}")
        } else {
            String::new()
        };
        if let Some(found) = &goal.counterexample {
            return Some(format!("`{}` {}{comfort}", found.call, found.outcome()));
        }
        let claim = match self.kind {
            GoalKind::Safety => "no admitted input fails",
            GoalKind::Termination => "every run ends, within 256 frames",
            GoalKind::Precondition => "true at every call",
            _ => "true for every admitted input",
        };
        let claim = match goal.assumes.is_empty() {
            true => claim.to_owned(),
            false => format!("{claim} if {}", goal.assumes.join(" and ")),
        };
        match goal.evidence {
            Some(Class::ModelChecked) => Some(format!("{claim}, by trying them all")),
            Some(Class::TheoremProved) => Some(format!("{claim}, and Lean has checked it")),
            Some(_) => Some(claim),
            None => goal
                .detail
                .as_ref()
                .map(|detail| format!("{detail}{comfort}")),
        }
    }
}
