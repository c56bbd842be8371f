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
    let [_, half_way, _, end] = soaked.resident_kib[..] else {
        unreachable!()
    };
    let work = format!(
        "Soak: {} clients, {} replies, none lost or wrong, {} undecided, {} solvers killed",
        SOAK.clients, soaked.replies, soaked.undecided, soaked.kills
    );
    let leaked = soaked.descriptors[1].saturating_sub(soaked.descriptors[0]);
    vec![
        Row::count(&work, taken, (leaked as u64, "descriptors gained"), 0),
        Row::memory(
            "The daemon under load, in the soak's last quarter",
            end,
            ("its second quarter", half_way),
            1.1,
        ),
    ]
}
