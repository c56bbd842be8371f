//! The same functions, proved by other means and by the same Z3. Each peer's answers are checked.

use std::time::Duration;

use semaprax_tests::programs::Linear;
use semaprax_tests::{Run, Sandbox, tools};

use crate::measure::time;

pub fn why3(functions: usize) -> Duration {
    let why3 = tools::optional("why3").expect("why3 is on PATH");
    let sandbox = Sandbox::new();
    let source: String = (0..functions)
        .map(|number| Linear::sound(number).whyml())
        .collect();
    sandbox.write(
        "linear.mlw",
        format!("use int.Int\nuse mach.int.Int64\n{source}"),
    );
    // Why3 looks for provers on PATH.
    std::os::unix::fs::symlink(tools::z3(), sandbox.path("z3")).unwrap();
    let path = format!(
        "{}:{}",
        sandbox.dir().display(),
        std::env::var("PATH").unwrap()
    );
    let run = |args: &[&str]| {
        Run::of(
            sandbox
                .command(&why3)
                .env("PATH", &path)
                .args(["-C", "why3.conf"])
                .args(args),
        )
        .exits(0)
    };
    run(&["config", "detect"]);
    time(|| {
        assert_eq!(
            run(&["prove", "-P", "z3", "linear.mlw"])
                .stdout
                .matches("Valid")
                .count(),
            functions
        )
    })
}

pub fn z3_for_each_clause(functions: usize) -> Duration {
    let sandbox = Sandbox::new();
    queries(functions)
        .map(|query| z3(&sandbox, &format!("(set-logic QF_LIA){query}"), 1))
        .sum()
}

pub fn z3_by_push_and_pop(functions: usize) -> Duration {
    let script: String = queries(functions)
        .map(|query| format!("(push){query}(pop)"))
        .collect();
    z3(&Sandbox::new(), &script, 2 * functions)
}

pub fn z3_on_a_trivial_query(sandbox: &Sandbox) -> Duration {
    z3(
        sandbox,
        "(declare-const x Int)(assert (< x x))(check-sat)",
        1,
    )
}

fn queries(functions: usize) -> impl Iterator<Item = String> {
    (0..functions).flat_map(|number| Linear::sound(number).smt_queries())
}

fn z3(sandbox: &Sandbox, script: &str, queries: usize) -> Duration {
    let mut command = sandbox.command(tools::z3());
    command.arg(sandbox.write("script.smt2", script));
    time(|| assert_eq!(Run::of(&mut command).stdout, "unsat\n".repeat(queries)))
}
