//! Runs that do not end, and what can be seen of a run.

use std::cell::Cell;

use semaprax_lang::hir::{ExprId, FuncId};
use semaprax_lang::interp::{Machine, Observation, Observer, Stop};
use semaprax_lang::value::{self, Value};

use crate::Module;

/// How a function with this body ends. A hang is shown by the values that repeat.
fn ending(body: &str) -> String {
    let module = Module::new(&format!(
        "permit {{ process.stdout.write }} record P {{ x: i64, y: i64 }}
        fn f() -> i64 uses {{ process.stdout.write }} {{ {body} }}"
    ));
    let (program, id) = (&module.program, module.id("f"));
    match Machine::new(program, 10_000_000).call(id, &[]) {
        Ok(value) => format!("{value:?}"),
        Err(Stop::Diverges { values, .. }) => {
            let values = values.iter().map(|(local, value)| {
                let local = program.function(id).local(*local);
                format!(
                    "{} = {}",
                    local.name,
                    value::render(program, local.ty, value)
                )
            });
            format!("repeats {}", values.collect::<Vec<_>>().join(", "))
        }
        Err(Stop::Failure(failure)) => format!("{:?}", failure.cause),
        Err(stop) => format!("{stop:?}"),
    }
}

#[test]
fn a_loop_that_repeats_itself_is_seen_by_the_variables_that_decide_its_path() {
    for (body, expected) in [
        (
            "let mut d = 1096; while d > 365 { if d > 366 { d = d - 365; } 0 } d",
            "repeats d = 366",
        ),
        (
            "let mut i = 0; let n = 7; while i != n { i = (i + 2) % 2; 0 } i",
            "repeats i = 0, n = 7",
        ),
        (
            "let mut i = 0; let mut passes = 0; while i < 1 { passes = passes + 1; 0 } passes",
            "repeats i = 0",
        ),
        (
            "let mut x = 0.0 / 0.0; while x != 1.0 { x = x + 1.0; 0 } 0",
            "repeats x = 0.0 / 0.0",
        ),
    ] {
        assert_eq!(ending(body), expected, "{body}");
    }
}

#[test]
fn a_loop_that_ends_is_never_taken_for_a_hang() {
    let ends = "Int(0)";
    for (body, expected) in [
        (
            "let mut go = true; while go { n = n + 1; if n > 99 { go = false; } 0 }",
            ends,
        ),
        ("while true { n = n + 1; if n > 99 { break; } 0 }", ends),
        (
            "while true { n = n + 1; let big = n > 99; if !big { continue; } return 0; }",
            ends,
        ),
        (
            "let mut a = 0; let mut b = 0; while a == 0 { a = b; b = n / 99; n = n + 1; 0 }",
            ends,
        ),
        (
            "let mut go = true; while go { n = n + 1; n > 99 && { go = false; true } }",
            ends,
        ),
        (
            "let mut go = true; while go { n = n + 1; match n { 99 if { go = false; false } => 0, _ => 0, } }",
            ends,
        ),
        (
            "let mut go = true; while go { n = n + 1; match n { m => { go = m < 99; 0 }, } }",
            ends,
        ),
        (
            "let mut go = true; while go { n = n + 1; let mut k = 99; while k < n { k = n; go = false; 0 } 0 }",
            ends,
        ),
        (
            "let mut p = P { x: 0, y: 0 }; while p.x == 0 { p.y = p.y + 1; p.x = p.y / 99; 0 }",
            ends,
        ),
        (
            "let mut z = 0.0; while 1.0 / z > 0.0 { n = n + 1; if n == 17 { z = -z; } 0 }",
            ends,
        ),
        (
            "let mut small = 0u8; while true { small = small + 1u8; 0 }",
            "AddOverflow",
        ),
        (
            "let mut v = vec_with_capacity<i64>(8192usize); while true { v = vec_push<i64>(v, 1); 0 }",
            "VecFull",
        ),
        (
            "let dot = [46u8]; while true { stdout_append(array_as_slice(dot)) }",
            "OutputFull",
        ),
    ] {
        assert_eq!(
            ending(&format!("let mut n = 0; {body} 0")),
            expected,
            "{body}"
        );
    }
}

const CLIMBS: &str =
    "fn climbs(n: i64) -> bool { let mut i = n; while i >= n { i = i + 1; 0 } true }";

#[test]
fn an_endless_clause_does_not_starve_the_next() {
    let module = Module::new(&format!(
        "{CLIMBS} fn f() -> i64 ensures climbs(0) ensures result == 1 {{ 0 }}"
    ));
    assert_eq!(
        module.machine().observe(module.id("f"), &[]),
        Observation::Returned {
            value: Value::Int(0),
            ensures: vec![Err(Stop::Steps), Ok(false)]
        }
    );
}

#[test]
fn a_run_can_be_cancelled() {
    let (module, polls) = (Module::new(CLIMBS), Cell::new(0));
    let is_cancelled = || polls.replace(polls.get() + 1) == 2;
    let mut machine = Machine::new(&module.program, u64::MAX);
    machine.is_cancelled = Some(&is_cancelled);
    assert_eq!(
        machine.call(module.id("climbs"), &[Value::Int(0)]),
        Err(Stop::Cancelled)
    );
}

#[derive(Default)]
struct Log(Vec<String>);

impl Observer for Log {
    fn loop_head(&mut self, _: FuncId, ordinal: u32, pass: u64, frames: u32, locals: &[Value]) {
        self.0.push(format!(
            "loop {ordinal} pass {pass} frames {frames} {:?}",
            locals[2]
        ));
    }

    fn returned(&mut self, _: FuncId, args: &[Value], result: &Value) {
        self.0.push(format!("{args:?} gives {result:?}"));
    }

    fn branch(&mut self, _: FuncId, _: ExprId, taken: bool) {
        self.0.push(taken.to_string());
    }
}

#[test]
fn an_observer_sees_heads_comparisons_and_results() {
    let module = Module::new(
        "fn f(b: own Bytes) -> i64 {
            let mut i = 0;
            while i < 1 { i = i + 1; 0 }
            let moved = b;
            for byte in bytes_as_slice(moved) { i = i + 5; 0 }
            i
        }",
    );
    let mut log = Log::default();
    let mut machine = module.machine();
    machine.observer = Some(&mut log);
    machine
        .call(module.id("f"), &module.args("f", &["[7]"]))
        .unwrap();
    assert_eq!(
        log.0,
        [
            "loop 1 pass 0 frames 1 Int(0)",
            "true",
            "loop 1 pass 1 frames 1 Int(1)",
            "false",
            "loop 2 pass 0 frames 1 Int(1)",
            "loop 2 pass 1 frames 1 Int(6)",
            "[Bytes([7])] gives Int(6)"
        ]
    );
}
