//! The long soak. A lost reply or a wrong verdict ends the benchmark with a panic.

use std::time::Instant;

use semaprax_tests::soak::Soak;

use crate::measure::Row;

const SOAK: Soak = Soak {
    clients: 64,
    rounds: 4,
    requests: 25_000,
    functions: 4_000,
};

pub fn rows() -> Vec<Row> {
    let started = Instant::now();
    let soaked = SOAK.run();
    let taken = started.elapsed();
    // The caches fill during the first half.
    let [_, half_way, _, end] = &soaked.after_each_round[..] else {
        unreachable!()
    };
    let work = format!(
        "Soak: {} clients, {} replies, none lost or wrong, {} undecided, {} solvers killed",
        SOAK.clients, soaked.replies, soaked.undecided, soaked.kills
    );
    let leaked = end
        .descriptors
        .saturating_sub(soaked.after_each_round[0].descriptors);
    vec![
        Row::count(&work, taken, (leaked as u64, "descriptors gained"), 0),
        Row::memory(
            "The daemon after the soak",
            end.resident_kib,
            ("half-way", half_way.resident_kib),
            1.1,
        ),
    ]
}
