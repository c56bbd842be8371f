//! Whether the candidate asks no more, and promises no less.

use std::collections::BTreeSet;

use semaprax_lang::hir::FuncId;
use semaprax_vcgen::product::{Digest, Failing, Relation, Side};

use super::known::clauses_that_hold;
use super::prove::{Attempts, Finding};
use super::question::{Pair, Question};
use super::{Change, ChangeKind, Comparer, Witness, search};
use crate::Cancelled;

/// The digests of what a version asks and promises, its types' invariants included.
pub(super) struct Terms {
    requires: BTreeSet<Digest>,
    ensures: Vec<Digest>,
    result: Digest,
}

/// What comparing the contracts tells about the rest.
pub(super) struct Contracts {
    pub are_identical: bool,
    pub has_new_clause: bool,
    pub is_weakened: bool,
}

impl Comparer<'_> {
    pub(super) fn contracts(&mut self, was: &Terms, is: &Terms) -> Contracts {
        let ([asks_no_more, asks_no_less], is_same) =
            (self.asks_alike(was, is), self.whole.signature.is_same());
        let is_refused = !asks_no_more && self.contract(Question::Refuses, &[]);
        if !is_refused && !asks_no_less {
            self.contract(Question::Admits, &[]);
        }
        let lacking = |own: &Terms, other: &Terms| {
            let marks: Vec<_> = own
                .ensures
                .iter()
                .map(|clause| !is_same || !other.ensures.contains(clause))
                .collect();
            (!is_same || own.result != other.result || marks.contains(&true)).then_some(marks)
        };
        let (dropped, added) = (lacking(was, is), lacking(is, was));
        let is_weakened = dropped
            .as_ref()
            .is_some_and(|marks| self.contract(Question::Allows, marks));
        if let Some(marks) = added.as_ref().filter(|_| !is_weakened) {
            self.contract(Question::Forbids, marks);
        }
        let are_identical = asks_no_more && asks_no_less && dropped.is_none() && added.is_none();
        Contracts {
            are_identical,
            has_new_clause: added.is_some(),
            is_weakened,
        }
    }

    /// Whether the digests show that the candidate asks no more, and that it asks no less.
    fn asks_alike(&self, was: &Terms, is: &Terms) -> [bool; 2] {
        [(is, was), (was, is)].map(|(own, other)| {
            self.whole.signature.is_same() && own.requires.is_subset(&other.requires)
        })
    }

    pub(super) fn terms(&self, id: FuncId) -> Terms {
        let (digests, procedure) = (self.digests, self.digests.ir.of(id));
        let of = |clauses: &[_]| {
            clauses
                .iter()
                .map(|clause| digests.of_clause(&procedure, clause))
                .collect::<Vec<_>>()
        };
        // Each type is marked with its position, so that an invariant cannot move to another parameter.
        let types = procedure.parameters().map(|var| {
            let mut digest = digests.of_type(&procedure, var);
            digest
                .iter_mut()
                .zip(var.0.to_le_bytes())
                .for_each(|(byte, mark)| *byte ^= mark);
            digest
        });
        Terms {
            requires: of(&procedure.requires).into_iter().chain(types).collect(),
            ensures: of(&procedure.ensures),
            result: digests.of_type(&procedure, procedure.result),
        }
    }

    /// A record's invariant is a promise to all who are given one.
    pub(super) fn invariants(&mut self, was: &Terms, is: &Terms) {
        let [asks_no_more, asks_no_less] = self.asks_alike(was, is);
        let admits = Relation::Admits {
            if_it_returns: false,
        };
        let finding = if asks_no_less {
            Finding::RuledOut
        } else {
            self.decide(
                &self.whole.clone(),
                Question::Admits,
                Side::Candidate,
                admits,
            )
        };
        let change = match finding {
            Finding::Witnessed(_, witness) => Some(Change {
                witness: Some(witness),
                ..Change::new(
                    ChangeKind::PostconditionWeakened,
                    "the invariant allows a value that it forbade",
                )
            }),
            Finding::Open(why) => Some(Change::new(
                ChangeKind::Undecided,
                format!("the invariant changed, and may allow more: {why}"),
            )),
            Finding::RuledOut => {
                let finding = if asks_no_more {
                    Finding::RuledOut
                } else {
                    self.decide(&self.whole.clone(), Question::Refuses, Side::Base, admits)
                };
                let is_exact =
                    matches!(finding, Finding::RuledOut) && self.whole.signature.is_same();
                let types = |id| {
                    let procedure = self.digests.ir.of(id);
                    procedure
                        .parameters()
                        .map(|var| self.digests.of_type(&procedure, var))
                        .collect::<Vec<_>>()
                };
                self.compared.is_interchangeable =
                    is_exact && types(self.whole.old) == types(self.whole.new);
                finding.witness().map(|witness| Change {
                    witness: Some(Witness {
                        result: None,
                        ..witness
                    }),
                    ..Change::new(
                        ChangeKind::PostconditionStrengthened,
                        "the invariant forbids a value that it allowed",
                    )
                })
            }
        };
        self.compared.changes.extend(change);
    }

    /// Whether a change was reported. `marks` are the stricter version's clauses that the other lacks.
    fn contract(&mut self, question: Question, marks: &[bool]) -> bool {
        let mut pair = self.split.clone();
        let finding = match question {
            Question::Admits => self.decide(
                &pair,
                question,
                Side::Candidate,
                Relation::Admits {
                    if_it_returns: false,
                },
            ),
            Question::Refuses => match self.decide(
                &pair,
                question,
                Side::Base,
                Relation::Admits {
                    if_it_returns: false,
                },
            ) {
                Finding::Open(_) => self.decide(
                    &pair,
                    question,
                    Side::Base,
                    Relation::Admits {
                        if_it_returns: true,
                    },
                ),
                settled => settled,
            },
            _ => {
                pair.clauses[usize::from(question == Question::Forbids)] = marks.to_vec();
                self.promises(&pair, question)
            }
        };
        let finding = match finding {
            Finding::Open(why) if question == Question::Refuses => {
                search::at_length(&pair, &[question], self.provers[0]).unwrap_or(Finding::Open(why))
            }
            other => other,
        };
        let change = match finding {
            Finding::Witnessed(_, witness) => Change::shown(question, witness),
            Finding::Open(why) if matches!(question, Question::Refuses | Question::Allows) => {
                let detail = format!(
                    "the contract changed, and it is not known whether {}: {why}",
                    question.detail()
                );
                Change::new(ChangeKind::Undecided, detail)
            }
            _ => return false,
        };
        self.compared.changes.push(change);
        true
    }

    fn promises(&mut self, pair: &Pair<'_>, question: Question) -> Finding {
        let (lax, [old, new]) = (
            if question == Question::Allows {
                Side::Candidate
            } else {
                Side::Base
            },
            &pair.clauses,
        );
        let clauses = if lax == Side::Base {
            [&old[..], new]
        } else {
            [&new[..], old]
        };
        let mut decide =
            |failing| self.decide(pair, question, lax, Relation::Promises { clauses, failing });
        match decide(Failing::Forbids) {
            Finding::Open(_) => match decide(Failing::IsIgnored) {
                Finding::RuledOut => decide(Failing::ForbidsOne),
                other => other,
            },
            settled => settled,
        }
    }

    /// Each conjunct that was proved must follow from those that still are.
    pub(super) fn conjuncts(&mut self, was: &Terms, is: &Terms) -> Result<(), Cancelled> {
        let mut pair = self.split.clone();
        let ids = [[self.whole.old, pair.old], [self.whole.new, pair.new]];
        for (side, [whole, split]) in ids.into_iter().enumerate() {
            pair.clauses[side] = match whole == split {
                true => self.known[side].clauses.clone(),
                false if self.known[side].keeps_its_clauses() => pair.clauses[side].clone(),
                false => {
                    let report = pair.versions.prove_by_conjunct(self.provers[side], whole)?;
                    self.compared.transient |= report.transient;
                    clauses_that_hold(&report)
                }
            };
        }
        let [old, new] = &mut pair.clauses;
        for (counts, clause) in old.iter_mut().zip(&was.ensures) {
            *counts &= !(pair.signature.is_same()
                && is
                    .ensures
                    .iter()
                    .zip(&*new)
                    .any(|(kept, holds)| *holds && kept == clause));
        }
        if old.contains(&true)
            && !matches!(self.promises(&pair, Question::Allows), Finding::RuledOut)
        {
            let change = Change::new(
                ChangeKind::ProofLost,
                "a part of an `ensures` clause was proved, and no longer is",
            );
            self.compared.changes.push(change);
        }
        Ok(())
    }

    fn decide(
        &mut self,
        pair: &Pair<'_>,
        question: Question,
        first: Side,
        relation: Relation<'_>,
    ) -> Finding {
        if let Some(witness) = search::sample(pair, question, &[]) {
            return Finding::Witnessed(question, witness);
        }
        match self.attempts(pair, first, relation, &[question], Attempts::prove) {
            Finding::Open(_) => self.attempts(pair, first, relation, &[question], Attempts::refute),
            settled => settled,
        }
    }
}
