//! The trusted core, driven by a search that lies. Each lie stands beside a true plan of the same
//! form, which does give a proof.

use std::collections::BTreeMap;

use semaprax_lang::hir::Program;
use semaprax_lang::value::Value;
use semaprax_lang::{Options, SourceFile};
use semaprax_tests::PooledSolver;
use semaprax_vcgen::ir::{Expr, Ir, Symbol, VarId};
use semaprax_vcgen::{
    CallGraph, CallRule, Conclusion, Effort, Goal, Input, Lemma, LoopRule, Obligation, Plan,
    Probes, Reply, Request, Run, RunOptions, Session, Step, Summary, Vc,
};

/// Of two `ensures` clauses, the first is true and the second is false.
const SOURCE: &str = r#"module m;
@id("count") fn count(n: i64) -> i64 requires n >= 0 && n <= 5 ensures result >= n ensures result <= 3 {
    let mut i = 0; while i < n { i = i + 1; 0 } i
}
@id("depth") fn depth(n: i64) -> i64 requires n >= 0 && n <= 5 { if n == 0 { 0 } else { depth(n - 1) + 1 } }
@id("outer") fn outer(n: i64) -> i64 requires n >= 0 && n <= 5 ensures result >= 0 ensures result <= 3 { depth(n) }
@id("stall") fn stall(n: i64) -> i64 requires n >= 0 && n <= 5 {
    let mut i = 0; while i < n { if i != 3 { i = i + 1; } 0 } i
}
@id("circle") fn circle(n: i64) -> i64 requires n >= 0 && n <= 5 { if n < 3 { 0 } else { circle(n) } }
@id("next") fn next(n: i64) -> i64 { n + 1 }
@id("near") fn near(n: i64) -> i64 requires n <= 5 { next(n) }
@id("far") fn far(n: i64) -> i64 requires n >= 0 { next(n) }
@id("root") fn root(n: i64) -> i64 requires n >= 0 && n <= 5 ensures result >= 0 {
    let mut i = 0; let mut fits = true; while fits { i = i + 1; fits = i * i <= n; 0 } i
}
"#;

struct Liar {
    program: Program,
    graph: CallGraph,
    solver: PooledSolver,
    lemmas: BTreeMap<Symbol, Lemma>,
}

impl Liar {
    fn new() -> Self {
        let program = semaprax_lang::compile(
            &[SourceFile {
                text: SOURCE,
                is_law_file: false,
            }],
            &Options::default(),
        )
        .program;
        Self {
            graph: CallGraph::new(&program),
            program,
            solver: PooledSolver::default(),
            lemmas: BTreeMap::new(),
        }
    }

    fn symbol(&self, id: &str) -> Symbol {
        self.program
            .functions
            .iter()
            .find(|it| it.id == id)
            .unwrap()
            .symbol
            .clone()
    }

    fn variable(&self, id: &str, name: &str) -> Expr {
        let procedure = Ir::new(&self.program, &self.graph)
            .procedure(&self.symbol(id))
            .unwrap();
        let position = procedure
            .variables
            .iter()
            .position(|it| it.name.as_deref() == Some(name));
        Expr::Var(VarId(position.unwrap() as u32))
    }

    fn with_loop(&self, id: &str, rule: LoopRule) -> Plan {
        let mut plan = Plan::default();
        plan.rules(&self.symbol(id)).loops.insert(1, rule);
        plan
    }

    fn with_summary(&self, id: &str, summary: Summary) -> Plan {
        Plan {
            summaries: [(self.symbol(id), summary)].into(),
            ..Plan::default()
        }
    }

    /// All that Z3 will rule out under the plan, of the goal and of what the plan claims.
    fn steps(&self, id: &str, goal: &Goal, plan: &Plan) -> Vec<Step> {
        let (ir, symbol) = (Ir::new(&self.program, &self.graph), self.symbol(id));
        let request = Request {
            function: &symbol,
            plan,
            lemmas: &self.lemmas,
            probes: &Probes::new(),
            size: Request::LARGEST,
        };
        let mut vc = Vc::generate(&ir, request).unwrap();
        let procedure = vc.procedure().clone();
        let claims = plan
            .summaries
            .get(&symbol)
            .into_iter()
            .flat_map(Summary::claims);
        let outcomes = claims
            .flat_map(|claim| claim.outcomes(&procedure))
            .chain(goal.outcomes(&procedure));
        let (mut session, effort) = (
            Session::new(&self.solver),
            Effort {
                rlimit: 500_000,
                expect_unsat: true,
                engine: Default::default(),
            },
        );
        for obligation in outcomes
            .map(Obligation::Outcome)
            .chain(vc.side_conditions())
        {
            match session
                .ask(&vc.question(&[obligation], &[]), effort)
                .unwrap()
            {
                Reply::Unsat(unsat) => vc.accept(unsat),
                Reply::Sat(_) => {}
                Reply::Unknown => {
                    panic!("a lie must be seen through, and not merely go unanswered")
                }
            }
        }
        Vec::from_iter(vc.step())
    }

    /// Keeps what is shown of the plan's claims, for callers.
    fn learn(&mut self, id: &str, plan: &Plan) {
        let (ir, symbol) = (Ir::new(&self.program, &self.graph), self.symbol(id));
        let steps = self.steps(id, &Goal::Safety, plan);
        let lemma = Conclusion::new(&ir, &plan.summaries, &steps, &()).lemma(&symbol);
        self.lemmas.insert(symbol, lemma.unwrap());
    }

    fn proves(&self, id: &str, goal: Goal, plan: &Plan) -> bool {
        let (ir, symbol) = (Ir::new(&self.program, &self.graph), self.symbol(id));
        let input = Input {
            args: vec![Value::Int(1)],
            host: None,
        };
        let run = Run::new(
            &self.program,
            self.graph.find(&symbol).unwrap(),
            input,
            RunOptions {
                steps: 1000,
                ..RunOptions::default()
            },
        );
        let steps = self.steps(id, &goal, plan);
        Conclusion::new(&ir, &plan.summaries, &steps, &self.lemmas)
            .proof(&goal, &run)
            .is_some()
    }
}

fn invariant(holds: &[Expr], decreases: &[Expr]) -> LoopRule {
    LoopRule::Invariant {
        holds: holds.to_vec(),
        decreases: decreases.to_vec(),
    }
}

#[test]
fn a_false_invariant_proves_nothing() {
    let liar = Liar::new();
    let [i, n] = ["i", "n"].map(|name| liar.variable("count", name));
    let plan = |holds| liar.with_loop("count", invariant(&[holds], &[]));
    assert!(liar.proves("count", Goal::Postcondition(0), &plan(i.le(&n))));
    // False on entry, false after a pass, never true, and that the loop changes nothing.
    for lie in [
        n.le(3) & i.le(&n),
        i.le(3),
        false.into(),
        i.equals(i.at_entry()),
    ] {
        assert!(
            !liar.proves("count", Goal::Postcondition(1), &plan(lie.clone())),
            "{lie:?}"
        );
    }
}

#[test]
fn a_short_unrolling_proves_nothing() {
    let liar = Liar::new();
    let passes = |count| liar.with_loop("count", LoopRule::Unroll(count));
    assert!(liar.proves("count", Goal::Postcondition(0), &passes(5)));
    assert!(!liar.proves("count", Goal::Postcondition(0), &passes(4)));
    assert!(!liar.proves("count", Goal::Postcondition(1), &passes(3)));
    let calls = |count| {
        let mut plan = Plan::default();
        plan.rules(&liar.symbol("depth")).call = CallRule::Unroll(count);
        plan
    };
    assert!(liar.proves("outer", Goal::Postcondition(0), &calls(6)));
    assert!(!liar.proves("outer", Goal::Postcondition(1), &calls(4)));
}

#[test]
fn an_unproved_lemma_proves_nothing() {
    let liar = Liar::new();
    let [result, n] = ["result", "n"].map(|name| liar.variable("depth", name));
    let plan = |fact| {
        liar.with_summary(
            "depth",
            Summary {
                facts: vec![fact],
                never_fails: true,
                ..Summary::default()
            },
        )
    };
    assert!(liar.proves("depth", Goal::Safety, &plan(result.equals(&n))));
    // Assumed of the inner call, this rules out the overflow. But it is not true of the outer.
    assert!(!liar.proves("depth", Goal::Safety, &plan(result.le(3))));
    assert!(!liar.proves("outer", Goal::Postcondition(1), &plan(result.le(3))));
    // Even a true claim is no lemma until it is shown.
    assert!(!liar.proves("outer", Goal::Postcondition(0), &plan(result.equals(&n))));
}

#[test]
fn what_is_shown_of_some_inputs_is_used_only_of_those() {
    let mut liar = Liar::new();
    let n = liar.variable("next", "n");
    let [small, any] = [5, i64::MAX].map(|most| n.le(i128::from(most)));
    // The condition that is assumed, the one that is claimed, and whether a caller within it is safe.
    for (given, claimed, is_safe) in [
        (&small, &small, true),
        (&small, &any, false),
        (&any, &any, false),
    ] {
        let summary = Summary {
            never_fails: true,
            safe_if: Some(claimed.clone()),
            ..Summary::default()
        };
        let plan = Plan {
            given: Some(given.clone()),
            ..liar.with_summary("next", summary)
        };
        assert!(!liar.proves("next", Goal::Safety, &plan));
        liar.learn("next", &plan);
        assert_eq!(liar.proves("near", Goal::Safety, &Plan::default()), is_safe);
        assert!(!liar.proves("far", Goal::Safety, &Plan::default()));
    }
}

#[test]
fn a_false_measure_proves_nothing() {
    let liar = Liar::new();
    for (id, ends) in [("count", true), ("stall", false)] {
        let [i, n] = ["i", "n"].map(|name| liar.variable(id, name));
        let proves = |measure| {
            liar.proves(
                id,
                Goal::Termination,
                &liar.with_loop(id, invariant(&[], &[measure])),
            )
        };
        assert_eq!(proves(n - i), ends, "{id}");
        // It falls at every pass, but has no floor.
        assert!(
            !proves(Expr::Int(0) - liar.variable(id, "loop_index(1)")),
            "{id}"
        );
    }
    for (id, ends) in [("depth", true), ("circle", false)] {
        let n = liar.variable(id, "n");
        let summary = Summary {
            ends: true,
            decreases: vec![n.clone()],
            frames: Some(n + 1),
            ..Summary::default()
        };
        assert_eq!(
            liar.proves(id, Goal::Termination, &liar.with_summary(id, summary)),
            ends,
            "{id}"
        );
    }
}

#[test]
fn an_invariant_may_equate_a_flag_with_a_comparison_of_a_product() {
    let liar = Liar::new();
    let [i, n, fits] = ["i", "n", "fits"].map(|name| liar.variable("root", name));
    let holds = [i.within(0, 3), fits.equals((i.clone() * &i).le(n))];
    assert!(liar.proves(
        "root",
        Goal::Postcondition(0),
        &liar.with_loop("root", invariant(&holds, &[]))
    ));
}
