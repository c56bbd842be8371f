//! Whether a new version of a function still promises, and does, what the old one did.
//!
//! A difference needs the interpreter to show it (`question`, `search`). That there is none needs equal
//! digests, a proof about the product of the two versions (`prove`), or a run of every input.

mod body;
mod candidates;
mod contract;
mod dead;
mod guesses;
mod hidden;
mod known;
mod prove;
mod question;
mod report;
mod search;
mod versions;

use semaprax_lang::hir::{FuncId, FunctionKind};
use semaprax_vcgen::LoopRule;
use semaprax_vcgen::ir::{Expr, Ir};
use semaprax_vcgen::product::{Context, Digest, Digests, Relation, Side, Signature};
pub use semaprax_vcgen::product::{same_signature, same_type};

use self::known::Known;
use self::prove::{Attempts, Finding};
use self::question::{Pair, Question};
pub use self::report::{Change, ChangeKind, Compared, Witness};
pub use self::versions::Versions;
use crate::hints::distinct;
use crate::solver::BudgetedSolver;
use crate::{Cancelled, Prover, SolverError, budget};

/// Two versions of a function, each by its index in its own program.
pub struct Job<'a> {
    pub old: FuncId,
    pub new: FuncId,
    /// It was an entry point.
    pub is_entry: bool,
    /// The function of the base that one of the candidate is interchangeable with.
    pub equal_to: &'a dyn Fn(FuncId) -> Option<FuncId>,
    /// A digest of the text of a function, of the base (0) or of the candidate, and of all that it names.
    pub text_of: &'a dyn Fn(usize, FuncId) -> Digest,
    /// What the text alone says, for a function that has no IR.
    pub by_text: &'a dyn Fn() -> Option<Change>,
}

struct Comparer<'a> {
    /// The base's, and the candidate's.
    provers: [&'a Prover<'a>; 2],
    solver: BudgetedSolver<'a>,
    digests: Digests<'a>,
    /// The functions as they are, and with their `ensures` taken apart.
    whole: Pair<'a>,
    split: Pair<'a>,
    known: [Known; 2],
    compared: Compared,
}

impl Versions {
    /// Both provers need the reports of the function and its callees.
    pub fn compare(
        &self,
        base: &Prover<'_>,
        candidate: &Prover<'_>,
        job: &Job<'_>,
    ) -> Result<Compared, Cancelled> {
        let (program, [old, new]) = (&self.program, [self.of_base(job.old), job.new]);
        let signature = match (
            base.program.function(job.old).kind,
            candidate.program.function(job.new).kind,
        ) {
            (FunctionKind::Invariant(was), FunctionKind::Invariant(is)) => {
                Some(Signature::of_invariants(
                    (base.program, base.program.adt(was)),
                    (candidate.program, candidate.program.adt(is)),
                ))
            }
            _ => Signature::between(
                (base.program, base.program.function(job.old)),
                (candidate.program, candidate.program.function(new)),
            ),
        };
        let Some(signature) = signature else {
            let changes = vec![Change::new(
                ChangeKind::Undecided,
                "a type in its signature changed",
            )];
            return Ok(Compared {
                changes,
                ..Compared::default()
            });
        };
        let ir = Ir::new(program, &self.graph);
        // The others of its call cycle may be compared before it or after.
        let is_below = |id| self.graph.unit_of(id) != self.graph.unit_of(new);
        let equal_to = |id| Some(self.of_base((job.equal_to)(id).filter(|_| is_below(id))?));
        let text_of = |id| {
            let (side, id) = self.origin(id);
            (job.text_of)(side, id)
        };
        // Wrapped anew, the two provers can share one lifetime.
        let reports = (|id| (base.reports)(id), |id| (candidate.reports)(id));
        let provers = [
            Prover {
                reports: &reports.0,
                ..*base
            },
            Prover {
                reports: &reports.1,
                ..*candidate
            },
        ];
        let mut comparer = Comparer {
            provers: provers.each_ref(),
            solver: BudgetedSolver::new(
                candidate.solver,
                candidate.options.rlimit * u64::from(candidate.options.effort),
                0,
            ),
            digests: Digests {
                ir: &ir,
                memo: &self.memo,
                equal_to: &equal_to,
                text_of: &text_of,
            },
            whole: Pair::new(self, old, new, signature.clone()),
            split: Pair::new(
                self,
                self.by_conjunct(old),
                self.by_conjunct(new),
                signature,
            ),
            known: [Known::of(base, job.old), Known::of(candidate, job.new)],
            compared: Compared::default(),
        };
        comparer.run(job)?;
        if candidate.solver.is_cancelled()
            || comparer.solver.trouble == Some(SolverError::Cancelled)
        {
            return Err(Cancelled);
        }
        comparer.compared.transient |= comparer.solver.is_transient();
        Ok(comparer.compared)
    }
}

impl Comparer<'_> {
    fn run(&mut self, job: &Job<'_>) -> Result<(), Cancelled> {
        let (digests, is_same) = (self.digests, self.whole.signature.is_same());
        let [old, new] = [self.whole.old, self.whole.new].map(|id| digests.ir.of(id));
        let hidden = self.hidden_refutation(job);
        self.compared.changes.extend(hidden);
        if is_same && digests.of_whole(&old) == digests.of_whole(&new) {
            self.compared.is_interchangeable = true;
            self.new_faults();
            return Ok(());
        }
        if old.body.is_none() || new.body.is_none() {
            self.unchecked(job);
            return Ok(());
        }
        let [was, is] = [self.split.old, self.split.new].map(|id| self.terms(id));
        if old.is_invariant {
            self.invariants(&was, &is);
            return Ok(());
        }
        let contracts = self.contracts(&was, &is);
        let is_equal = self.bodies([&old, &new], contracts.has_new_clause);
        if !contracts.is_weakened && !self.known[1].keeps_its_clauses() {
            self.conjuncts(&was, &is)?;
        }
        self.compared.is_interchangeable = is_equal && contracts.are_identical;
        Ok(())
    }

    /// With no IR there can be no proof, but a run may still get through.
    fn unchecked(&mut self, job: &Job<'_>) {
        for question in [
            Question::Refuses,
            Question::Allows,
            Question::Fails,
            Question::Differs,
        ] {
            let sampled = search::sample(&self.whole, question, &[]);
            self.compared
                .changes
                .extend(sampled.map(|witness| Change::shown(question, witness)));
        }
        let differs = self
            .compared
            .changes
            .iter()
            .any(|it| it.kind == ChangeKind::BehaviourChanged);
        let by_text =
            (job.by_text)().filter(|change| !(differs && change.kind == ChangeKind::BodyUndecided));
        self.compared.changes.extend(by_text);
    }

    /// Gives `run` a budget of its own to decide the relation.
    fn attempts(
        &mut self,
        pair: &Pair<'_>,
        first: Side,
        relation: Relation<'_>,
        questions: &[Question],
        run: fn(&mut Attempts<'_, '_>) -> Finding,
    ) -> Finding {
        let (versions, provers) = (pair.versions, self.provers);
        let is_about_new_fields = |symbol: &str, clause| {
            versions
                .graph
                .find(symbol)
                .is_some_and(|id| versions.is_about_new_fields(id, clause))
        };
        let hints = |symbol: &str, ordinal| {
            let origin = versions.graph.find(symbol).map(|id| versions.origin(id));
            origin.map_or_else(Vec::new, |(side, id)| {
                invariants_of(provers[side], id, ordinal)
            })
        };
        let context = Context {
            digests: self.digests,
            functions: [pair.old, pair.new],
            signature: &pair.signature,
            is_about_new_fields: &is_about_new_fields,
            hints: &hints,
        };
        let second_ends = self.known[usize::from(first == Side::Base)].ends
            && matches!(relation, Relation::Returns { .. });
        let options = provers[1].options;
        self.solver.allowance =
            options.rlimit * u64::from(options.effort) * budget::COMPARISON_WORK;
        // Each caller of a rewritten function would otherwise spend as much on it again.
        let [was, is] = pair.functions().map(|it| it.fingerprint);
        if was == is && matches!(relation, Relation::Returns { .. }) {
            self.solver.allowance /= budget::COMPARISON_WORK;
        }
        run(&mut Attempts::new(
            provers[1],
            &mut self.solver,
            pair,
            context,
            (first, relation),
            questions,
            second_ends,
        ))
    }
}

/// Those that the function's own proofs used for one of its loops.
fn invariants_of(prover: &Prover<'_>, id: FuncId, ordinal: u32) -> Vec<Expr> {
    let symbol = &prover.program.function(id).symbol;
    let steps = (prover.reports)(id)
        .into_iter()
        .flat_map(|report| &report.steps);
    let holds = steps.flat_map(|step| match step.plan.loop_rule(symbol, ordinal) {
        Some(LoopRule::Invariant { holds, .. }) => &holds[..],
        _ => &[],
    });
    distinct(holds.filter(|it| it.is_plain()).cloned())
}
