//! One unit's dealings with the solver, under a budget.

use semaprax_smt::{Engine, Query, Solver, SolverError, Term};
use semaprax_vcgen::ir::Ir;
use semaprax_vcgen::{Effort, Model, Obligation, Question, Refusal, Reply, Request, Session, Vc};

use crate::budget;
use crate::hardness::{Hardness, hardness};

pub struct BudgetedSolver<'a> {
    solver: &'a dyn Solver,
    session: Session<'a>,
    rlimit: u64,
    /// The work that is left to the present stage.
    pub allowance: u64,
    pub spent: u64,
    pub queries: u32,
    pub unanswered: u32,
    pub timeouts: u32,
    /// After this, nothing more is asked.
    pub trouble: Option<SolverError>,
}

pub enum Answer {
    Unsat,
    Sat(Model),
    Unknown,
}

/// What hangs on an answer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stakes {
    /// A guess that is cheap to lose. Products are not reasoned about, so a model may be none.
    Least,
    /// A guess, or an input that would be good to have.
    Low,
    /// A verdict.
    High,
}

impl<'a> BudgetedSolver<'a> {
    pub fn new(solver: &'a dyn Solver, rlimit: u64, allowance: u64) -> Self {
        let session = Session::new(solver);
        Self {
            solver,
            session,
            rlimit,
            allowance,
            spent: 0,
            queries: 0,
            unanswered: 0,
            timeouts: 0,
            trouble: None,
        }
    }

    pub fn is_spent(&mut self) -> bool {
        if self.solver.is_cancelled() {
            self.trouble = Some(SolverError::Cancelled);
        }
        self.trouble.is_some() || self.allowance == 0
    }

    /// A result that was shaped by the wall clock or by a sick solver could differ next time.
    pub fn is_transient(&self) -> bool {
        self.trouble.is_some() || self.timeouts > 0
    }

    pub fn charge(&mut self, work: u64) {
        self.allowance = self.allowance.saturating_sub(work);
        self.spent += work;
    }

    /// Takes on the cost and the troubles of work that was done on its behalf.
    pub fn absorb(&mut self, other: &BudgetedSolver<'_>) {
        self.charge(other.spent);
        self.timeouts += other.timeouts;
        self.trouble = self.trouble.take().or(other.trouble.clone());
    }

    pub fn translate(&mut self, ir: &Ir<'_>, request: Request<'_>) -> Result<Vc, Refusal> {
        let vc = Vc::generate(ir, request);
        self.charge(
            budget::TERM_COST * vc.as_ref().map_or(request.size, |vc| vc.terms.size()) as u64,
        );
        vc
    }

    /// Whether any of the obligations can be broken. If none can, they are discharged.
    pub fn discharge(
        &mut self,
        vc: &mut Vc,
        obligations: &[Obligation],
        wanted: &[Term],
        stakes: Stakes,
    ) -> Answer {
        let question = vc.question(obligations, wanted);
        self.answer(vc, &question, true, stakes)
    }

    /// Looks for a model of any formula over the translation's terms.
    pub fn search(&mut self, vc: &mut Vc, formula: Term, wanted: &[Term]) -> Answer {
        let question = vc.search(formula, wanted);
        self.answer(vc, &question, false, Stakes::Low)
    }

    pub fn answer(
        &mut self,
        vc: &mut Vc,
        question: &Question,
        expect_unsat: bool,
        stakes: Stakes,
    ) -> Answer {
        match self.reply(vc, question, expect_unsat, stakes) {
            Reply::Unsat(unsat) => {
                vc.accept(unsat);
                Answer::Unsat
            }
            Reply::Sat(model) => Answer::Sat(model),
            Reply::Unknown => Answer::Unknown,
        }
    }

    fn reply(
        &mut self,
        vc: &mut Vc,
        question: &Question,
        expect_unsat: bool,
        stakes: Stakes,
    ) -> Reply {
        if let Some(unsat) = self.session.recall(question) {
            return Reply::Unsat(unsat);
        }
        let is_nonlinear = question.script().logic.nonlinear;
        if is_nonlinear
            && expect_unsat
            && let Some(linear) = question.linearised(&mut vc.terms)
        {
            match self.reply(vc, &linear, true, stakes.max(Stakes::Low)) {
                Reply::Sat(_) | Reply::Unknown if stakes != Stakes::Least => {}
                reply => return reply,
            }
        }
        let hardness = hardness(
            &vc.terms,
            question.formula(),
            stakes == Stakes::High,
            is_nonlinear,
        );
        if hardness == Hardness::Hopeless {
            return Reply::Unknown;
        }
        let (cost, cut) = match hardness {
            Hardness::Slow => (budget::DIVISION_COST, 3),
            _ => (
                if is_nonlinear {
                    budget::NONLINEAR_COST
                } else {
                    1
                },
                1,
            ),
        };
        // Reading a script takes units too.
        let reading = question.script().text.len() as u64;
        if reading > budget::LONG_SCRIPT && budget::BYTE_COST * reading > self.allowance {
            return Reply::Unknown;
        }
        let [first, second] = [budget::FIRST_TRY * cut, budget::SECOND_TRY * cost.min(4)]
            .map(|part| self.rlimit / part + reading * if cost == 1 { 3 } else { 1 });
        // The older engine is the quicker on large linear scripts, but weak at division.
        let is_plain =
            !is_nonlinear && !question.script().logic.division && reading >= budget::WARM_SCRIPT;
        let is_high = stakes == Stakes::High;
        let tries = match hardness {
            Hardness::Dear => vec![(Engine::Simplex, if is_high { second } else { first })],
            _ if is_nonlinear && expect_unsat => [
                (Engine::Simplex, first / 2),
                (Engine::Default, first),
                (Engine::Default, second),
            ][..2 + usize::from(is_high)]
                .to_vec(),
            _ => [
                (
                    if is_plain {
                        Engine::Simplex
                    } else {
                        Engine::Default
                    },
                    first,
                ),
                (Engine::Default, second),
            ][..1 + usize::from(is_high)]
                .to_vec(),
        };
        for (attempt, (engine, rlimit)) in tries.into_iter().enumerate() {
            if self.is_spent() {
                break;
            }
            self.queries += 1;
            self.charge(budget::QUERY_COST + budget::BYTE_COST * reading);
            let expect_unsat =
                expect_unsat && attempt == 0 && !is_nonlinear && reading < budget::WARM_SCRIPT;
            match self.session.ask(
                question,
                Effort {
                    rlimit,
                    expect_unsat,
                    engine,
                },
            ) {
                Ok(Reply::Unknown) => {
                    self.unanswered += 1;
                    self.charge(if engine == Engine::Simplex {
                        rlimit
                    } else {
                        rlimit * cost
                    });
                }
                Ok(reply) => {
                    self.charge(if attempt == 0 && cut == 1 {
                        0
                    } else {
                        rlimit * cost / 3
                    });
                    return reply;
                }
                Err(trouble) => {
                    self.note(trouble);
                    break;
                }
            }
        }
        Reply::Unknown
    }
    /// The text of a solution of Horn clauses.
    pub fn solve_horn(&mut self, clauses: &str) -> Option<String> {
        if self.is_spent() {
            return None;
        }
        let rlimit = self.rlimit / budget::SECOND_TRY;
        self.queries += 1;
        self.charge(rlimit / 2);
        let query = Query {
            assertions: clauses,
            values: &[],
            rlimit,
            expect_unsat: false,
            engine: Engine::Horn,
        };
        match self
            .solver
            .solve(&query)
            .map_err(|trouble| self.note(trouble))
        {
            Ok(semaprax_smt::Answer::Solution(text)) => Some(text),
            _ => None,
        }
    }

    /// A time-out costs only the query that met it.
    fn note(&mut self, trouble: SolverError) {
        self.timeouts += u32::from(trouble == SolverError::Timeout);
        if trouble != SolverError::Timeout || self.timeouts >= budget::MOST_TIMEOUTS {
            self.trouble = Some(trouble);
        }
    }
}
