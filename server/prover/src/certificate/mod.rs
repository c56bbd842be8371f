//! The prover's side of a certificate: hints from a proof, and one script from source and hints.

mod hints;
mod rebuild;

use std::collections::BTreeMap;

use semaprax_lang::hir::{
    BinaryOp, ExprId, ExprKind, FuncId, Function, FunctionKind, Literal, Program, Scalar, Stmt, Ty,
    UnaryOp,
};
use serde_json::Value;

pub use rebuild::{BadHints, Rebuilt, rebuild};

use self::hints::{Hints, Lemma, Step};
use crate::decide::{Search, Standing, search_unit};
use crate::encode::Target;
use crate::report::{Counterexample, Proof, Verdict};
use crate::{Cancelled, Goal, Prover, inputs, replay};

pub struct Certified {
    /// Null in the basic form.
    pub hints: Value,
    pub counterexample: Option<Counterexample>,
}

#[derive(Debug)]
pub enum NotCertifiable {
    Cancelled,
    Because(String),
}

impl From<Cancelled> for NotCertifiable {
    fn from(_: Cancelled) -> Self {
        Self::Cancelled
    }
}

fn refuse<T>(why: impl Into<String>) -> Result<T, NotCertifiable> {
    Err(NotCertifiable::Because(why.into()))
}

impl<'a> Prover<'a> {
    /// Needs the function's report. A `basic` counterexample follows the reference's rule for replay.
    pub fn certify(
        &self,
        id: FuncId,
        goal: Goal,
        basic: bool,
    ) -> Result<Certified, NotCertifiable> {
        let verdict = (self.reports)(id).and_then(|report| match goal {
            Goal::Postcondition(index) => report.postconditions.get(index),
            Goal::Safety => Some(&report.safety),
        });
        let (hints, counterexample) = match verdict {
            None => return refuse("the function has no such goal"),
            Some(Verdict::Inconclusive { detail, .. }) => {
                return refuse(format!("the goal is inconclusive: {detail}"));
            }
            Some(Verdict::Proved(Proof::Enumerated { .. })) => {
                return refuse(
                    "the goal was proved by trying every input, so there is no script to certify",
                );
            }
            Some(Verdict::Proved(_)) if basic => (None, None),
            Some(Verdict::Proved(_)) => (Some(self.proof_hints(id, goal)?), None),
            Some(Verdict::Refuted(found)) => {
                let replayed = replay(self.program, id, (!basic).then_some(goal), &found.args)
                    .or_else(refuse)?;
                (
                    (!basic).then(|| Hints::for_refutation(self, id)),
                    Some(replayed),
                )
            }
        };
        let hints = serde_json::to_value(hints).or_else(|error| refuse(error.to_string()))?;
        Ok(Certified {
            hints,
            counterexample,
        })
    }

    /// Proves the function again, and each callee that its proof takes by contract, to learn how.
    fn proof_hints(&self, id: FuncId, goal: Goal) -> Result<Hints, NotCertifiable> {
        let mut searches = BTreeMap::new();
        let search = self.searched(&mut searches, id)?;
        let (steps, mut pending) = steps_for(search, &search.ledger.targets_of(Some(goal)))?;
        let returns = search
            .trials
            .hit(Target::Returns)
            .map(|input| inputs::render(self.program, id, input));
        let mut lemmas = BTreeMap::new();
        while let Some(callee) = pending.pop() {
            let symbol = self.program.function(callee).symbol.clone();
            if let std::collections::btree_map::Entry::Vacant(entry) =
                lemmas.entry(symbol.to_string())
            {
                let search = self.searched(&mut searches, callee)?;
                let mut targets = search.ledger.targets_of(None);
                targets.extend((!search.subject.facts.is_empty()).then_some(Target::FactFalse));
                let (steps, used) = steps_for(search, &targets)?;
                pending.extend(used);
                entry.insert(Lemma {
                    facts: search.subject.facts.clone(),
                    steps,
                });
            }
        }
        Ok(Hints {
            steps,
            lemmas,
            returns,
        })
    }

    fn searched<'s>(
        &self,
        searches: &'s mut BTreeMap<FuncId, Search<'a>>,
        id: FuncId,
    ) -> Result<&'s Search<'a>, NotCertifiable> {
        if !searches.contains_key(&id) {
            let found = search_unit(*self, self.graph.unit_of(id))?;
            searches.extend(found.into_iter().map(|search| (search.subject.id, search)));
        }
        match searches.get(&id) {
            Some(search) => search
                .oracle
                .trouble
                .as_ref()
                .map_or(Ok(search), |trouble| refuse(trouble.to_string())),
            None => refuse("the function has no code to certify"),
        }
    }
}

/// The attempts that ruled out `targets`, and the lemmas that they used.
fn steps_for(
    search: &Search<'_>,
    targets: &[Target],
) -> Result<(Vec<Step>, Vec<FuncId>), NotCertifiable> {
    if !search.by_solver_alone(targets) {
        return refuse("the solver did not prove the goal again");
    }
    let mut by_attempt: BTreeMap<usize, Vec<Target>> = BTreeMap::new();
    for &target in targets {
        if let Standing::Settled(attempt) = search.ledger.standings[&target] {
            by_attempt.entry(attempt).or_default().push(target);
        }
    }
    let used = by_attempt
        .keys()
        .flat_map(|&attempt| &search.attempts[attempt].lemmas)
        .copied()
        .collect();
    let steps = by_attempt
        .into_iter()
        .enumerate()
        .map(|(position, (attempt, targets))| {
            let only = if position == 0 {
                Vec::new()
            } else {
                targets.into_iter().filter_map(hints::Part::of).collect()
            };
            Step {
                plan: search.attempts[attempt].plan.clone(),
                only,
            }
        });
    Ok((steps.collect(), used))
}

/// Whether the whole function is within the fixed `bounds` of the reference's certificates.
pub fn in_basic_subset(program: &Program, id: FuncId) -> bool {
    let function = program.function(id);
    let is_plain = |ty| matches!(ty, Ty::Scalar(Scalar::Int(_) | Scalar::Bool));
    let is_basic = |expr: &semaprax_lang::hir::Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::Mul, a, b) => is_number(function, *a) || is_number(function, *b),
        ExprKind::Binary(op, ..) => !matches!(op, BinaryOp::Div | BinaryOp::Rem),
        ExprKind::Block(statements, _) => statements
            .iter()
            .all(|statement| matches!(statement, Stmt::Let(..))),
        kind => matches!(
            kind,
            ExprKind::Literal(_) | ExprKind::Local(_) | ExprKind::Unary(..) | ExprKind::If(..)
        ),
    };
    function.kind == FunctionKind::Plain
        && function.gap.is_none()
        && function
            .locals
            .iter()
            .all(|local| is_plain(local.ty) && !local.mutable)
        && function
            .exprs
            .iter()
            .all(|expr| is_plain(expr.ty) && is_basic(expr))
}

fn is_number(function: &Function, id: ExprId) -> bool {
    match function.expr(id).kind {
        ExprKind::Unary(UnaryOp::Neg, inner) => is_number(function, inner),
        ref kind => matches!(kind, ExprKind::Literal(Literal::Int(_))),
    }
}
