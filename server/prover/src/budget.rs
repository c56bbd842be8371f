//! Every budget. They count work and never time, so that no result depends on load.

/// The work that one function may take, in the solver's resource units, for each unit of effort and
/// as a multiple of [`crate::Options::rlimit`].
pub const FUNCTION_WORK: u64 = 6;
/// The same for one attempt at one question about two versions.
pub const COMPARISON_WORK: u64 = 5;
/// A function gets that much again for each so many loops.
pub const LOOPS_OF_A_SHARE: u64 = 4;
/// What a query is charged even if it is answered at once, and for each byte of its script.
pub const QUERY_COST: u64 = 12_000;
pub const BYTE_COST: u64 = 2;
/// What a translation is charged for each of its terms.
pub const TERM_COST: u64 = 4;
/// A query is first tried with this fraction of the limit. One that decides a goal may go on to the second.
pub const FIRST_TRY: u64 = 20;
pub const SECOND_TRY: u64 = 3;
/// A longer script is not tried in a warm process first, since it would often be read twice.
pub const WARM_SCRIPT: u64 = 8_000;
/// A longer one is not asked at all unless the stage can pay for its reading.
pub const LONG_SCRIPT: u64 = 200_000;
/// A unit of nonlinear reasoning takes several times as long.
pub const NONLINEAR_COST: u64 = 3;
/// So does one about many divisions, even by constants.
pub const DIVISION_COST: u64 = 10;
/// With more queries than this left open, the dearest guesses are not tried.
pub const FEW_UNANSWERED: u32 = 6;
/// After so many time-outs, nothing more is asked about a function.
pub const MOST_TIMEOUTS: u32 = 2;

/// Each stage's share of a function's work, in hundredths. They add up to more than the whole, since
/// few functions need them all.
pub mod share {
    pub const FIRST: u64 = 45;
    pub const INFERENCE: u64 = 25;
    pub const UNROLLING: u64 = 20;
    pub const PROBING: u64 = 6;
    pub const TERMINATION: u64 = 25;
    pub const WITNESS: u64 = 25;
    /// For what no verdict of the function's own waits on. These come on top of the whole.
    pub const LEMMA: u64 = 10;
    pub const LISTING: u64 = 2;
    pub const SUGGESTION: u64 = 4;
}

/// The budgets of runs, in the interpreter's steps.
pub mod steps {
    pub const SAMPLE: u64 = 3_000;
    pub const MODEL: u64 = 150_000;
    pub const LONG: u64 = 4_000_000;
    /// For the one finishing run that every proof needs, and to replay what was recorded.
    pub const LONGEST: u64 = 150_000_000;
    /// The same, where a loop is seen to be at most [`super::FORESEEN_PASSES`] from its end.
    pub const FORESEEN: u64 = 1_600_000_000;
    /// For all the runs that gather states, and for all those that look for a late fault.
    pub const TRACING: u64 = 150_000;
    pub const SEARCH: u64 = 6_000_000;
    pub const SHRINKING: u64 = 300_000;
    pub const ENUMERATION: u64 = 30_000_000;
    pub const SUGGESTION: u64 = 600_000;
}

/// How many inputs are drawn.
pub mod inputs {
    pub const FIRST: u32 = 6;
    pub const ALL: u32 = 96;
    pub const MUTANTS: u32 = 120;
    pub const NEIGHBOURS: u32 = 40;
    pub const MOST_SPREADS: u32 = 4;
    pub const SEARCHED: u32 = 3_000;
    pub const ENUMERATED: u64 = 1 << 17;
}

/// How many steps and terms a translation may take.
pub const TRANSLATION_SIZE: usize = 500_000;
/// The same for one that only looks for an input.
pub const SEARCH_SIZE: usize = 40_000;
/// Where a proof lacks only a run that finishes, as under a `requires` that validates a whole message.
pub const WITNESS_SIZE: usize = 160_000;
/// A loop-free callee of up to this many expressions is cheaper, and exact, by its body.
pub const LIGHT_CALLEE: u64 = 250;
/// So many expressions are written out for a callee that may fail, and at most for any.
pub const FALLIBLE_CALLEE: u64 = 1_500;
pub const HEAVY_CALLEE: u64 = 20_000;

/// A loop that always makes so few passes, with those around it, is unrolled at once.
pub const FEW_PASSES: u64 = 16;
/// So many passes of nested loops are unrolled where their number varies, and where it does not.
pub const VARYING_PASSES: u64 = 72;
pub const CONSTANT_PASSES: u64 = 1_100;
pub const FORESEEN_PASSES: i128 = 1 << 28;
pub const UNROLLED_CALLS: u32 = 66;

/// For so many rounds a state from the solver weakens the guesses. After that they are only dropped.
pub const WEAKENING_ROUNDS: u32 = 40;
pub const MOST_ROUNDS: u32 = 400;
/// With so many loops, a round goes on after it has broken a guess, which saves translations.
pub const MANY_LOOPS: usize = 12;
/// Each query repeats what comes before its loops, so there are only so many of them.
pub const MOST_BATCHES: usize = 16;
/// An unanswered batch is split into so many.
pub const PARTS_OF_A_BATCH: usize = 4;
/// From so many terms on, each loop is asked about alone.
pub const LARGE_TRANSLATION: usize = 4_000;
pub const MOST_STATES: usize = 500;
pub const STATES_OF_A_FUNCTION: usize = 4_000;
pub const MOST_CANDIDATES: usize = 160;
pub const MEASURE_ROUNDS: u32 = 20;
/// A call can fail in as many ways as the program is large.
pub const MOST_FAILURES_OF_A_CALL: usize = 8;
/// Of a heavier function, one failure is sought for each call.
pub const LISTED_CALLS: u64 = 80;
pub const MOST_FINDINGS: usize = 200;
