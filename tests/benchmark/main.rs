//! Measures the product beside its peers, and prints a Markdown table. `run` starts it.

mod checking;
mod editor;
mod envelopes;
mod measure;
mod peers;
mod soak;

use std::process::ExitCode;

use measure::Row;

type Part = (&'static str, fn() -> Vec<Row>);

const PARTS: &[Part] = &[
    ("cold", checking::cold),
    ("large", checking::large),
    ("warm", checking::warm),
    ("scale", checking::scale),
    ("envelopes", envelopes::rows),
    ("editor", editor::rows),
    ("soak", soak::rows),
];

/// Fails if a target is missed.
fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).collect();
    if let Some(unknown) = wanted
        .iter()
        .find(|name| PARTS.iter().all(|part| part.0 != *name))
    {
        eprintln!("error: the benchmark has no part `{unknown}`");
        return ExitCode::from(2);
    }
    println!("{}\n", machine());
    println!("| Work | Ours | Compared with | Result | Target | Met |\n|---|---|---|---|---|---|");
    let mut all_met = true;
    for (name, rows) in PARTS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            for row in rows() {
                println!("{row}");
                all_met &= row.is_met;
            }
        }
    }
    ExitCode::from(u8::from(!all_met))
}

fn machine() -> String {
    let processors = std::fs::read_to_string("/proc/cpuinfo").unwrap();
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    format!(
        "Measured on {} cores of {}, with {}.",
        std::thread::available_parallelism().unwrap(),
        model.map_or(std::env::consts::ARCH, |(_, model)| model),
        semaprax_solver::locate::Z3
            .identify(semaprax_tests::tools::z3().into())
            .version
    )
}
