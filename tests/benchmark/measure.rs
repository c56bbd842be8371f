//! Timing, and the rows of the table.

use std::fmt;
use std::time::{Duration, Instant};

pub struct Row {
    pub work: String,
    pub ours: String,
    pub compared_with: String,
    pub result: String,
    pub target: String,
    pub is_met: bool,
}

/// What ours is compared with, and how long that took.
pub type Peer<'a> = (&'a str, Duration);

impl Row {
    pub fn faster(work: &str, ours: Duration, peer: Peer<'_>, least: f64) -> Self {
        let factor = peer.1.div_duration_f64(ours);
        Self {
            result: format!("{factor:.1}x faster"),
            target: format!("at least {least}x"),
            is_met: factor >= least,
            ..Self::within(work, ours, peer, 0.0)
        }
    }

    pub fn within(work: &str, ours: Duration, (peer, theirs): Peer<'_>, most: f64) -> Self {
        let factor = ours.div_duration_f64(theirs);
        Self {
            work: work.to_owned(),
            ours: show(ours),
            compared_with: format!("{peer}: {}", show(theirs)),
            result: format!("{factor:.2}x the time"),
            target: format!("at most {most}x"),
            is_met: factor <= most,
        }
    }

    pub fn memory(work: &str, ours_kib: u64, (peer, their_kib): (&str, u64), most: f64) -> Self {
        let factor = ours_kib as f64 / their_kib as f64;
        Self {
            work: work.to_owned(),
            ours: format!("{} MiB", ours_kib >> 10),
            compared_with: format!("{peer}: {} MiB", their_kib >> 10),
            result: format!("{factor:.2}x the memory"),
            target: format!("at most {most}x"),
            is_met: factor <= most,
        }
    }

    pub fn count(work: &str, ours: Duration, (number, of): (u64, &str), most: u64) -> Self {
        Self {
            work: work.to_owned(),
            ours: show(ours),
            compared_with: String::new(),
            result: format!("{of}: {number}"),
            target: if most == 0 {
                "none".to_owned()
            } else {
                format!("at most {most}")
            },
            is_met: number <= most,
        }
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            work,
            ours,
            compared_with,
            result,
            target,
            is_met,
        } = self;
        let met = if *is_met { "yes" } else { "**no**" };
        write!(
            out,
            "| {work} | {ours} | {compared_with} | {result} | {target} | {met} |"
        )
    }
}

pub fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

/// Each round times every side once, so that a change in the machine's load strikes all alike.
pub fn medians<const SIDES: usize>(
    rounds: usize,
    round: impl FnMut(usize) -> [Duration; SIDES],
) -> [Duration; SIDES] {
    let mut samples: Vec<_> = (0..rounds).map(round).collect();
    std::array::from_fn(|side| {
        samples.sort_by_key(|sample| sample[side]);
        samples[rounds / 2][side]
    })
}

fn show(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.001.. => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{:.0} µs", seconds * 1e6),
    }
}
