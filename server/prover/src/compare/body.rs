//! Whether the two bodies do the same on every input that both versions admit.

use semaprax_lang::hir::FunctionKind;
use semaprax_vcgen::ir::Procedure;
use semaprax_vcgen::product::{Relation, Side};
use std::rc::Rc;

use super::prove::{Attempts, Finding};
use super::question::Question;
use super::{Change, ChangeKind, Comparer, search};

impl Comparer<'_> {
    /// Whether they are proved equal.
    pub(super) fn bodies(&mut self, [old, new]: [&Rc<Procedure>; 2], has_new_clause: bool) -> bool {
        let is_identical = self.whole.signature.is_same()
            && self.digests.of_body(old) == self.digests.of_body(new);
        let forward = match is_identical {
            true => self.new_faults(),
            false => self.agrees(Side::Base),
        };
        // A run that differs is no reason to stop looking for one that fails, nor the other way round.
        let is_agreed = matches!(forward, Finding::RuledOut);
        let is_safe = self.known[1].always_returns() && self.known[1].keeps_its_clauses();
        if !is_safe && (has_new_clause || !is_agreed) {
            self.seek(
                Question::Fails,
                Relation::Returns {
                    failure: true,
                    value: false,
                    ensures: true,
                },
            );
        }
        if matches!(forward, Finding::Witnessed(..)) && !is_identical {
            self.seek(
                Question::Differs,
                Relation::Returns {
                    failure: false,
                    value: true,
                    ensures: false,
                },
            );
        }
        let finding = match forward {
            Finding::RuledOut if !is_identical && !self.known[0].always_returns() => {
                self.agrees(Side::Candidate)
            }
            other => other,
        };
        let why = match finding {
            Finding::Witnessed(..) => return false,
            _ if self.has(ChangeKind::FailureIntroduced) => return false,
            Finding::RuledOut if is_identical => return true,
            Finding::RuledOut => self.beyond_the_proof([old, new]).map(str::to_owned),
            Finding::Open(why) => Some(why),
        };
        let is_equal = why.is_none();
        self.compared.is_proved_equal = is_equal && !self.has(ChangeKind::RefutationHidden);
        let undecided =
            why.map(|why| format!("its body changed, and is not proved to do the same: {why}"));
        self.compared
            .changes
            .extend(undecided.map(|detail| Change::new(ChangeKind::BodyUndecided, detail)));
        is_equal
    }

    /// The same code may still take more frames than it did, if a callee was rewritten.
    pub(super) fn new_faults(&mut self) -> Finding {
        let mut faults =
            search::as_witnesses(&self.whole, Side::Candidate, &self.known[1].faults).into_iter();
        match faults.find_map(|values| {
            search::confirmed(
                &self.whole,
                Question::Fails,
                values,
                crate::budget::steps::MODEL,
            )
        }) {
            Some(witness) => self.noted(Finding::Witnessed(Question::Fails, witness)),
            None => Finding::RuledOut,
        }
    }

    /// That the other version returns the same wherever `first` returns.
    fn agrees(&mut self, first: Side) -> Finding {
        let (pair, second) = (self.whole.clone(), usize::from(first == Side::Base));
        let questions: &[_] = if first == Side::Base {
            &[Question::Fails, Question::Differs]
        } else {
            &[Question::Mends]
        };
        let relation = Relation::Returns {
            failure: !self.known[second].always_returns(),
            value: true,
            ensures: false,
        };
        let faults = search::as_witnesses(
            &pair,
            [Side::Base, Side::Candidate][second],
            &self.known[second].faults,
        );
        let sampled = questions
            .iter()
            .find_map(|&it| Some(Finding::Witnessed(it, search::sample(&pair, it, &faults)?)));
        let mut finding = sampled
            .unwrap_or_else(|| self.attempts(&pair, first, relation, questions, Attempts::prove));
        if matches!(finding, Finding::Open(_)) {
            finding = self.attempts(&pair, first, relation, questions, Attempts::refute);
        }
        if matches!(finding, Finding::Open(_)) {
            finding = search::at_length(&pair, questions, self.provers[0]).unwrap_or(finding);
        }
        if matches!(finding, Finding::Open(_)) && first == Side::Base {
            let faults = search::as_witnesses(&pair, Side::Base, &self.known[0].faults);
            finding = search::sample(&pair, Question::Mends, &faults)
                .map_or(finding, |it| Finding::Witnessed(Question::Mends, it));
        }
        self.noted(finding)
    }

    fn seek(&mut self, question: Question, relation: Relation<'_>) {
        if self.has(question.change()) {
            return;
        }
        let pair = self.whole.clone();
        let faults = search::as_witnesses(&pair, Side::Candidate, &self.known[1].faults);
        let sampled =
            search::sample(&pair, question, &faults).map(|it| Finding::Witnessed(question, it));
        let finding = sampled.unwrap_or_else(|| {
            self.attempts(&pair, Side::Base, relation, &[question], Attempts::refute)
        });
        self.noted(finding);
    }

    /// What could tell apart two bodies that return the same values.
    fn beyond_the_proof(&self, [old, new]: [&Rc<Procedure>; 2]) -> Option<&'static str> {
        let is_shallow =
            |side: usize| self.known[side].ends || [old, new][side].traits.frames.is_some();
        if [old, new]
            .iter()
            .any(|it| !it.traits.is_pure || it.world.is_some())
        {
            Some("it returns the same, but its effects are not compared")
        } else if self.whole.functions()[1].kind == (FunctionKind::Template { parametric: false }) {
            Some("it does the same at `i64`, but computes with its type parameters")
        } else if is_shallow(0) && !is_shallow(1) {
            Some("it returns the same, unless it recurses past 256 frames")
        } else {
            None
        }
    }

    fn noted(&mut self, finding: Finding) -> Finding {
        if let Finding::Witnessed(question, witness) = &finding {
            self.compared
                .changes
                .push(Change::shown(*question, witness.clone()));
        }
        finding
    }

    fn has(&self, kind: ChangeKind) -> bool {
        self.compared
            .changes
            .iter()
            .any(|change| change.kind == kind)
    }
}
