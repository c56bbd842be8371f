//! The pool against real Z3.

use semaprax_solver::{Answer, CancellationToken, Config, Error, Pool, Query};
use semaprax_tests::{PATIENCE, eventually, tools};

const CONTRADICTION: &str = "(declare-const x Int)(assert (< x x))";
const MANY_MODELS: &str = "(declare-const x Int)(declare-const y Int)(declare-const p Bool)
    (assert (or (< (+ x y) (- 7)) (> (- x (* 3 y)) 100)))(assert (= p (> x y)))(assert (distinct x y 0))";
const FERMAT: &str = "(declare-const x Int)(declare-const y Int)(declare-const z Int)
    (assert (and (> x 1) (> y 1) (= (+ (* x x x) (* y y y)) (* z z z))))";

fn pool() -> Pool {
    Pool::new(Config {
        z3: Some(tools::z3().into()),
        workers: 1,
        timeout: PATIENCE,
        ..Config::default()
    })
}

fn query(assertions: &str) -> Query<'_> {
    Query {
        assertions,
        values: &[],
        rlimit: 50_000,
        expect_unsat: true,
        engine: Default::default(),
    }
}

fn solve(pool: &Pool, query: Query<'_>) -> Result<Answer, Error> {
    pool.solve(0, &CancellationToken::new(), &query)
}

#[test]
fn a_model_does_not_depend_on_earlier_queries() {
    let values = ["x", "y", "p"].map(String::from);
    let wanted = Query {
        values: &values,
        ..query(MANY_MODELS)
    };
    let pool = pool();
    let Ok(Answer::Sat(first)) = solve(&pool, wanted) else {
        panic!("it is satisfiable")
    };
    assert_eq!(first[2] == 1, first[0] > first[1]);
    for earlier in [CONTRADICTION, FERMAT, MANY_MODELS] {
        solve(&pool, query(earlier)).unwrap();
        assert_eq!(solve(&pool, wanted), Ok(Answer::Sat(first.clone())));
    }
    assert_eq!((pool.stats().spawned, pool.stats().queries), (1, 7));
}

#[test]
fn a_spent_budget_is_unknown_and_is_not_carried_over() {
    let pool = pool();
    assert_eq!(solve(&pool, query(FERMAT)), Ok(Answer::Unknown));
    assert_eq!(
        solve(
            &pool,
            Query {
                rlimit: 0,
                ..query(FERMAT)
            }
        ),
        Ok(Answer::Unknown)
    );
    for _ in 0..1_500 {
        assert_eq!(solve(&pool, query(CONTRADICTION)), Ok(Answer::Unsat));
    }
    assert_eq!(solve(&pool, query("")), Ok(Answer::Sat(Vec::new())));
}

#[test]
fn the_wall_clock_is_a_timeout_and_never_unknown() {
    let pool = Pool::new(Config {
        timeout: std::time::Duration::from_millis(200),
        ..pool().config().clone()
    });
    assert_eq!(
        solve(
            &pool,
            Query {
                rlimit: u64::MAX,
                ..query(FERMAT)
            }
        ),
        Err(Error::Timeout)
    );
}

#[test]
fn a_skipped_command_voids_the_answer() {
    let pool = pool();
    let broken = format!("(assert undeclared){CONTRADICTION}");
    assert!(
        matches!(solve(&pool, query(&broken)), Err(Error::Failed(why)) if why.contains("undeclared"))
    );
    assert_eq!(solve(&pool, query(CONTRADICTION)), Ok(Answer::Unsat));
    assert_eq!(pool.stats().spawned, 2);
}

#[test]
fn too_little_memory_is_a_failure() {
    let pool = Pool::new(Config {
        memory_mib: 4,
        ..pool().config().clone()
    });
    assert!(matches!(solve(&pool, query(FERMAT)), Err(Error::Failed(_))));
}

#[test]
fn cancelling_frees_the_only_worker() {
    let (pool, cancel) = (pool(), CancellationToken::new());
    std::thread::scope(|scope| {
        let endless = scope.spawn(|| {
            pool.solve(
                1,
                &cancel,
                &Query {
                    rlimit: u64::MAX,
                    ..query(FERMAT)
                },
            )
        });
        eventually("the query runs", || pool.stats().spawned == 1);
        cancel.cancel();
        assert_eq!(endless.join().unwrap(), Err(Error::Cancelled));
    });
    assert_eq!(solve(&pool, query(CONTRADICTION)), Ok(Answer::Unsat));
}
