//! The prover and the Wasm module against the interpreter, on generated programs.
//!
//! `SEMAPRAX_DIFFERENTIAL_PROGRAMS` and `SEMAPRAX_DIFFERENTIAL_SEED` set how many programs to try, and
//! the seed of the first. From the seed 3, `SEMAPRAX_DIFFERENTIAL_STEP=4` gives only probes of built-ins.
//! With `--nocapture` the counts are printed.

mod algorithm;
mod collection;
mod contract;
mod domain;
mod expr;
mod judge;
mod probe;
mod program;
mod proving;
mod sequence;
mod stmt;
mod types;
mod writer;

use semaprax_lang::interp::{Machine, Stop};
use semaprax_tests::WasmModule;

pub use self::program::Generated;

fn seeds(programs: u64) -> impl Iterator<Item = u64> {
    let setting = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().expect(name))
    };
    let first = setting("SEMAPRAX_DIFFERENTIAL_SEED").unwrap_or(0);
    let step = setting("SEMAPRAX_DIFFERENTIAL_STEP").unwrap_or(1);
    let count = setting("SEMAPRAX_DIFFERENTIAL_PROGRAMS").unwrap_or(programs);
    (0..count).map(move |index| first + index * step)
}

#[test]
fn the_wasm_module_agrees_with_the_interpreter() {
    let (mut modules, mut returns, mut traps, mut unfinished) = (0, 0, 0, 0);
    for seed in seeds(300) {
        let generated = Generated::new(seed);
        let program = generated.compile();
        let exports: Vec<_> = generated
            .functions
            .iter()
            .map(|function| function.id(&program))
            .collect();
        let mut module = match WasmModule::new(&program, &exports) {
            Ok(module) => module,
            Err(reason)
                if generated.uses_owners && reason.to_string().contains("does not support") =>
            {
                continue;
            }
            Err(reason) => panic!("seed {seed}: {reason}\n{generated}"),
        };
        modules += 1;
        let mut machine = Machine::new(&program, program::STEPS);
        for (function, &id) in generated.functions.iter().zip(&exports) {
            for args in function.inputs(&program) {
                let expected = match machine.call(id, &args) {
                    Ok(value) => Some(value),
                    Err(Stop::Failure(_)) => None,
                    Err(_) => continue,
                };
                let actual = module.call(id, &args);
                // The interpreter passes over a call that repeats, and the module cannot.
                if module.ran_out() {
                    unfinished += 1;
                    println!(
                        "seed {seed}: {}{args:?} takes the module too long",
                        function.name
                    );
                    break;
                }
                *(if expected.is_some() {
                    &mut returns
                } else {
                    &mut traps
                }) += 1;
                // As text, a NaN equals itself.
                let (actual, expected) = (format!("{actual:?}"), format!("{expected:?}"));
                assert_eq!(
                    actual, expected,
                    "seed {seed}: {}{args:?}\n{generated}",
                    function.name
                );
            }
        }
    }
    println!("{modules} modules, {returns} runs that return, {traps} that trap");
    assert!(returns + traps > 200 * unfinished);
}
