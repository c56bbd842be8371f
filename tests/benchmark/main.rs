//! Measures the product beside its peers, and prints a Markdown table. `run` starts it.

mod checking;
mod editor;
mod envelopes;
mod growth;
mod measure;
mod ordinary;
mod peers;
mod soak;
mod user;

use std::process::ExitCode;

use measure::Row;

type Part = (&'static str, fn() -> Vec<Row>);

const PARTS: &[Part] = &[
    ("pay", ordinary::pay),
    ("pay-edits", ordinary::pay_edits),
    ("audit", ordinary::audit),
    ("layered", ordinary::layered),
    ("dearest", ordinary::dearest),
    ("ifs", growth::ifs),
    ("chain", growth::chain),
    ("calls", growth::calls),
    ("loops", growth::loops),
    ("nested", growth::nested),
    ("variables", growth::variables),
    ("texts", growth::texts),
    ("files", growth::files),
    ("cold", checking::cold),
    ("large", checking::large),
    ("socket", checking::socket),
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
        let names: Vec<_> = PARTS.iter().map(|part| part.0).collect();
        eprintln!(
            "error: the benchmark has no part `{unknown}`; it has {}",
            names.join(", ")
        );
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
