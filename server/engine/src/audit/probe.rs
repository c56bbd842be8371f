//! Writes probes: functions whose proof shows that a contract is weak.

use semaprax_lang::hir::{BinaryOp, ExprId, ExprKind, FuncId, Function, Span, Ty};

use super::mutants::{self, Mutation};
use crate::Analysis;
use crate::key::KeyBuilder;
use crate::wording::one_line;

pub struct Probe {
    pub subject: FuncId,
    pub question: Question,
    /// The probe's `@id`.
    pub id: String,
    pub text: String,
}

/// What follows if every goal of the probe is proved.
#[derive(Clone)]
pub enum Question {
    /// These parts of an `ensures` clause leave no room for the rest to matter.
    DeadPremise {
        clause: usize,
        premise: String,
        is_negated: bool,
    },
    /// This `ensures` clause is true of any result.
    Trivial(usize),
    /// The function meets its contract without this `requires` clause.
    Unneeded(usize),
    /// Another body meets the contract.
    Mutant(Mutation),
    /// This further clause is true too.
    Stronger(String),
}

/// Makes the probes of one function.
pub struct Writer<'a> {
    analysis: &'a Analysis,
    subject: FuncId,
    function: &'a Function,
    probes: Vec<Probe>,
}

/// Stands for the probe's own name, which is settled last.
const OWN_NAME: &str = "\u{1}probe\u{1}";
const ANY_RESULT: &str = "audited_result";

impl<'a> Writer<'a> {
    pub fn new(analysis: &'a Analysis, subject: FuncId) -> Self {
        Self {
            analysis,
            subject,
            function: analysis.function(subject),
            probes: Vec::new(),
        }
    }

    /// Those that ask about the clauses alone. A clause that calls its own function speaks of the body.
    pub fn about_clauses(mut self) -> Vec<Probe> {
        let function = self.function;
        for (index, clause) in function.ensures.iter().enumerate() {
            if self.parts(clause.expr).any(|part| self.is_own_call(part)) {
                continue;
            }
            for conjunct in self.operands(clause.expr, BinaryOp::And) {
                self.premises(index, conjunct);
            }
            let claim = self.code(function.expr(clause.expr).span, true, None);
            let ty = self.analysis.program().type_name(function.return_ty);
            // A probe that does not compile is passed over.
            let modes: &[_] = if matches!(function.return_ty, Ty::Scalar(_)) {
                &[""]
            } else {
                &["", "own "]
            };
            for mode in modes {
                self.add_lemma(
                    Question::Trivial(index),
                    &format!("{ANY_RESULT}: {mode}{ty}"),
                    &claim,
                );
            }
        }
        self.probes
    }

    pub fn about_requires(mut self) -> Vec<Probe> {
        for index in 0..self.function.requires.len() {
            self.add_copy(Question::Unneeded(index));
        }
        self.probes
    }

    pub fn about_mutants(mut self) -> Vec<Probe> {
        for mutation in mutants::of(self.analysis, self.subject) {
            self.add_copy(Question::Mutant(mutation));
        }
        self.probes
    }

    pub fn about_stronger(mut self, clauses: Vec<String>) -> Vec<Probe> {
        for clause in clauses {
            self.add_copy(Question::Stronger(clause));
        }
        self.probes
    }

    /// The language has no implication, so a premise is the rest of an `||`, or the test of an `if`.
    fn premises(&mut self, clause: usize, conjunct: ExprId) {
        let function = self.function;
        let text = |writer: &Self, id| one_line(&writer.code(function.expr(id).span, false, None));
        let mut found = Vec::new();
        let (about_result, others): (Vec<_>, Vec<_>) =
            (self.operands(conjunct, BinaryOp::Or).into_iter())
                .partition(|&part| self.mentions_result(part));
        if !about_result.is_empty() && !others.is_empty() {
            let others: Vec<_> = others.into_iter().map(|part| text(self, part)).collect();
            found.push((others.join(" || "), true));
        }
        if let ExprKind::If(test, then, Some(otherwise)) = function.expr(conjunct).kind
            && !self.mentions_result(test)
        {
            let branches = [(then, false), (otherwise, true)].into_iter();
            let promising = branches.filter(|&(branch, _)| self.mentions_result(branch));
            found.extend(promising.map(|(_, is_negated)| (text(self, test), is_negated)));
        }
        for (premise, is_negated) in found {
            let claim = if is_negated {
                premise.clone()
            } else {
                format!("!({premise})")
            };
            self.add_lemma(
                Question::DeadPremise {
                    clause,
                    premise,
                    is_negated,
                },
                "",
                &claim,
            );
        }
    }

    /// `claim` holds for all that the function admits, and for any value of `extra`.
    fn add_lemma(&mut self, question: Question, extra: &str, claim: &str) {
        let header = self.header();
        let mut depth = 0;
        let Some(close) = header.find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            c == ')' && depth == 0
        }) else {
            return;
        };
        let params = header[..close].trim_end().trim_end_matches(',');
        let comma = if params.ends_with('(') || extra.is_empty() {
            ""
        } else {
            ", "
        };
        let requires = self.requires(None);
        self.add(
            question,
            "",
            &format!("{params}{comma}{extra}) -> bool\n{requires}ensures {claim}\n{{ true }}"),
        );
    }

    fn add_copy(&mut self, question: Question) {
        let function = self.function;
        let (dropped, mutation, added) = match &question {
            Question::Unneeded(index) => (Some(*index), None, String::new()),
            Question::Mutant(mutation) => (None, Some(mutation), String::new()),
            Question::Stronger(clause) => (None, None, format!("ensures {clause}\n")),
            _ => return,
        };
        let ensures: String = (function.ensures.iter())
            .map(|clause| self.code(clause.span, false, None) + "\n")
            .collect();
        let body = self.code(function.expr(function.body).span, false, mutation);
        let hints = if mutation.is_some_and(|it| it.is_whole_body) {
            String::new()
        } else {
            self.hints_above()
        };
        let rest = format!(
            "{}\n{}{ensures}{added}{body}",
            self.header(),
            self.requires(dropped)
        );
        self.add(question, &hints, &rest);
    }

    fn add(&mut self, question: Question, hints: &str, rest: &str) {
        // By content, so that an unchanged probe is found in the cache.
        let digest = KeyBuilder::default()
            .add(&self.function.id)
            .add(rest)
            .finish();
        let name = format!("audit_{}", hex::encode(&digest[..8]));
        if self.probes.iter().all(|probe| probe.id != name) {
            let text = format!(
                "\n{hints}@id(\"{name}\")\nfn {name}{}\n",
                rest.replace(OWN_NAME, &name)
            );
            self.probes.push(Probe {
                subject: self.subject,
                question,
                id: name,
                text,
            });
        }
    }

    /// From after the name to the first clause.
    fn header(&self) -> String {
        let function = self.function;
        let clauses = function.requires.iter().chain(&function.ensures);
        let end = clauses
            .map(|clause| clause.span.start)
            .min()
            .unwrap_or(function.name_span.end);
        one_line(self.analysis.text(
            function.module,
            Span {
                start: function.name_span.end,
                end,
            },
        ))
    }

    fn requires(&self, dropped: Option<usize>) -> String {
        let kept = self
            .function
            .requires
            .iter()
            .enumerate()
            .filter(|(index, _)| Some(*index) != dropped);
        kept.map(|(_, clause)| self.code(clause.span, false, None) + "\n")
            .collect()
    }

    fn hints_above(&self) -> String {
        let function = self.function;
        let before = self.analysis.text(
            function.module,
            Span {
                start: 0,
                end: function.name_span.start,
            },
        );
        let lines = before.rsplit('\n').skip(1).map(str::trim);
        let attached = lines.take_while(|line| {
            line.starts_with("//") || (line.starts_with('@') && line.ends_with(')'))
        });
        let mut hints: Vec<_> = attached
            .filter(|line| line.starts_with("//@") && !line.contains("profile"))
            .collect();
        hints.reverse();
        hints.iter().map(|line| format!("{line}\n")).collect()
    }

    /// The source in `span`, calling the probe where it called the function.
    fn code(&self, span: Span, renames_result: bool, mutation: Option<&Mutation>) -> String {
        let (function, source) = (
            self.function,
            &*self.analysis.file(self.function.module).text,
        );
        let mut edits: Vec<_> = mutation
            .map(|it| (it.span, it.text.as_str()))
            .into_iter()
            .collect();
        for (expr, index) in function.exprs.iter().zip(0..) {
            let name = Span {
                end: expr.span.start + function.name.len() as u32,
                ..expr.span
            };
            if renames_result
                && matches!(expr.kind, ExprKind::Local(local) if local == function.result)
            {
                edits.push((expr.span, ANY_RESULT));
            } else if self.is_own_call(ExprId(index))
                && source.get(name.range()) == Some(&function.name)
            {
                edits.push((name, OWN_NAME));
            }
        }
        edits.sort_by_key(|(edited, _)| edited.start);
        let (mut code, mut copied) = (String::new(), span.start);
        for (edited, text) in edits {
            if edited.start >= copied && edited.end <= span.end {
                code += &source[copied as usize..edited.start as usize];
                code += text;
                copied = edited.end;
            }
        }
        code + &source[copied as usize..span.end as usize]
    }

    fn is_own_call(&self, id: ExprId) -> bool {
        matches!(self.function.expr(id).kind, ExprKind::Call(callee, _) if self.analysis.function(callee).id == self.function.id)
    }

    fn mentions_result(&self, id: ExprId) -> bool {
        let function = self.function;
        self.parts(id).any(|part| matches!(function.expr(part).kind, ExprKind::Local(local) if local == function.result))
    }

    fn parts(&self, id: ExprId) -> impl Iterator<Item = ExprId> + use<'a> {
        mutants::parts(self.function, id)
    }

    /// Of a chain such as `a && b && c`, in order.
    fn operands(&self, id: ExprId, op: BinaryOp) -> Vec<ExprId> {
        let (mut pending, mut operands) = (vec![id], Vec::new());
        while let Some(next) = pending.pop() {
            match self.function.expr(next).kind {
                ExprKind::Binary(found, left, right) if found == op => {
                    pending.extend([right, left])
                }
                _ => operands.push(next),
            }
        }
        operands
    }
}
