//! Runs jobs on several threads, each after those that it depends on.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use semaprax_protocol::Error;

use crate::STACK_BYTES;

const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// Of the jobs whose `needs` are done, the earliest starts first. An error or a panic stops what has not started.
///
/// `watch` is called on this thread, now and then, with the number of jobs done.
pub fn run(
    needs: &[Vec<usize>],
    threads: usize,
    work: impl Fn(usize) -> Result<(), Error> + Sync,
    watch: Option<&dyn Fn(usize)>,
) -> Result<(), Error> {
    let board = Board::new(needs);
    let helpers = threads
        .min(needs.len())
        .saturating_sub(usize::from(watch.is_none()));
    std::thread::scope(|scope| {
        let spawn = |_| {
            let builder = std::thread::Builder::new()
                .name("prover".to_owned())
                .stack_size(STACK_BYTES);
            builder.spawn_scoped(scope, || board.work(&work)).ok()
        };
        match (watch, (0..helpers).filter_map(spawn).count()) {
            (Some(watch), 1..) => board.watch(watch),
            _ => board.work(&work),
        }
    });
    let stopped = board.state.into_inner().stopped;
    stopped.map_or(Ok(()), |stopped| {
        Err(stopped.unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

struct Board {
    needed_by: Vec<Vec<usize>>,
    state: Mutex<State>,
    changed: Condvar,
    over: Condvar,
}

struct State {
    ready: BinaryHeap<Reverse<usize>>,
    unmet_needs: Vec<usize>,
    done: usize,
    stopped: Option<std::thread::Result<Error>>,
}

impl State {
    fn is_over(&self) -> bool {
        self.done == self.unmet_needs.len() || self.stopped.is_some()
    }
}

impl Board {
    fn new(needs: &[Vec<usize>]) -> Self {
        let mut needed_by = vec![Vec::new(); needs.len()];
        for (job, needs) in needs.iter().enumerate() {
            needs.iter().for_each(|&need| needed_by[need].push(job));
        }
        Self {
            needed_by,
            state: Mutex::new(State {
                ready: (0..needs.len())
                    .filter(|&job| needs[job].is_empty())
                    .map(Reverse)
                    .collect(),
                unmet_needs: needs.iter().map(Vec::len).collect(),
                done: 0,
                stopped: None,
            }),
            changed: Condvar::new(),
            over: Condvar::new(),
        }
    }

    fn work(&self, work: &impl Fn(usize) -> Result<(), Error>) {
        let mut state = self.state.lock();
        while !state.is_over() {
            let Some(Reverse(job)) = state.ready.pop() else {
                self.changed.wait(&mut state);
                continue;
            };
            drop(state);
            let outcome = catch_unwind(AssertUnwindSafe(|| work(job)));
            state = self.state.lock();
            match outcome.map(Result::err).transpose() {
                None => {
                    state.done += 1;
                    for &next in &self.needed_by[job] {
                        state.unmet_needs[next] -= 1;
                        if state.unmet_needs[next] == 0 {
                            state.ready.push(Reverse(next));
                        }
                    }
                }
                Some(stop) => drop(state.stopped.get_or_insert(stop)),
            }
            self.changed.notify_all();
        }
        self.over.notify_all();
    }

    fn watch(&self, watch: &dyn Fn(usize)) {
        let (mut seen, mut interval) = (None, WATCH_INTERVAL);
        loop {
            let mut state = self.state.lock();
            self.over
                .wait_while_for(&mut state, |state| !state.is_over(), interval);
            if state.is_over() {
                return;
            }
            let done = state.done;
            drop(state);
            if seen.replace(done) != Some(done) {
                let started = Instant::now();
                watch(done);
                // Looking on must stay a small part of the cost, however large the program.
                interval = WATCH_INTERVAL.max(started.elapsed() * 10);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_job_runs_once_and_after_its_needs() {
        let needs: Vec<Vec<usize>> = (0..200)
            .map(|job| (1..job).filter(|need| job % need == 0).collect())
            .collect();
        let order = Mutex::new(Vec::new());
        let work = |job: usize| {
            let mut order = order.lock();
            assert!(!order.contains(&job) && needs[job].iter().all(|need| order.contains(need)));
            order.push(job);
            Ok(())
        };
        run(&needs, 4, work, None).unwrap();
        assert_eq!(order.lock().len(), 200);
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_no_thread_waiting() {
        let chain = [vec![], vec![0], vec![1]];
        let outcome = catch_unwind(|| run(&chain, 3, |_| panic!("in a job"), Some(&|_| {})));
        assert_eq!(outcome.unwrap_err().downcast_ref(), Some(&"in a job"));
    }
}
