//! A counting semaphore that is fair between clients, however many threads each has waiting.

use std::collections::{HashMap, VecDeque};
use std::sync::Mutex;
use std::thread::{self, Thread};

use tokio_util::sync::CancellationToken;

use super::{ClientId, lock};
use crate::process::CANCEL_POLL;

pub(super) struct FairQueue(Mutex<State>);

/// Passed on when dropped.
pub(super) struct Turn<'a> {
    queue: &'a FairQueue,
    client: ClientId,
}

struct State {
    free: usize,
    clock: u64,
    /// Only those that hold a turn or wait for one.
    clients: HashMap<ClientId, Client>,
}

#[derive(Default)]
struct Client {
    holding: usize,
    /// When it was last served, or else when it arrived.
    since: u64,
    waiting: VecDeque<Thread>,
}

impl FairQueue {
    pub(super) fn new(turns: usize) -> Self {
        Self(Mutex::new(State {
            free: turns,
            clock: 0,
            clients: HashMap::new(),
        }))
    }

    /// None if cancelled first.
    pub(super) fn wait(&self, client: ClientId, cancel: &CancellationToken) -> Option<Turn<'_>> {
        if cancel.is_cancelled() {
            return None;
        }
        let me = thread::current();
        let mut state = lock(&self.0);
        let since = state.tick();
        let entry = state.clients.entry(client).or_insert_with(|| Client {
            since,
            ..Client::default()
        });
        entry.waiting.push_back(me.clone());
        state.serve();
        loop {
            let waiting = &mut state.clients.get_mut(&client)?.waiting;
            let Some(place) = waiting.iter().position(|thread| thread.id() == me.id()) else {
                return Some(Turn {
                    queue: self,
                    client,
                });
            };
            if cancel.is_cancelled() {
                waiting.remove(place);
                state.forget_if_done(client);
                return None;
            }
            drop(state);
            thread::park_timeout(CANCEL_POLL);
            state = lock(&self.0);
        }
    }
}

impl State {
    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    fn serve(&mut self) {
        if self.free == 0 {
            return;
        }
        let now = self.tick();
        let waiting = self
            .clients
            .values_mut()
            .filter(|client| !client.waiting.is_empty());
        if let Some(client) = waiting.min_by_key(|client| (client.holding, client.since))
            && let Some(thread) = client.waiting.pop_front()
        {
            self.free -= 1;
            client.holding += 1;
            client.since = now;
            thread.unpark();
        }
    }

    fn forget_if_done(&mut self, id: ClientId) {
        if self
            .clients
            .get(&id)
            .is_some_and(|client| client.holding == 0 && client.waiting.is_empty())
        {
            self.clients.remove(&id);
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.queue.0);
        state.free += 1;
        let now = state.tick();
        if let Some(client) = state.clients.get_mut(&self.client) {
            client.holding -= 1;
            client.since = now;
        }
        state.forget_if_done(self.client);
        state.serve();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn await_waiters(queue: &FairQueue, count: usize) {
        while lock(&queue.0)
            .clients
            .values()
            .map(|client| client.waiting.len())
            .sum::<usize>()
            < count
        {
            thread::yield_now();
        }
    }

    #[test]
    fn a_late_client_goes_before_another_clients_backlog() {
        let (queue, cancel, order) = (
            &FairQueue::new(1),
            &CancellationToken::new(),
            &Mutex::new(Vec::new()),
        );
        thread::scope(|scope| {
            let first = queue.wait(1, cancel);
            for (index, client) in [1, 1, 1, 2, 2].into_iter().enumerate() {
                scope.spawn(move || {
                    let _turn = queue.wait(client, cancel);
                    lock(order).push(client);
                });
                await_waiters(queue, index + 1);
            }
            drop(first);
        });
        assert_eq!(*lock(order), [2, 1, 2, 1, 1]);
        assert!(lock(&queue.0).clients.is_empty());
    }

    #[test]
    fn a_cancelled_waiter_leaves_nothing_behind() {
        let (queue, cancel) = (FairQueue::new(1), CancellationToken::new());
        let held = queue.wait(1, &cancel);
        thread::scope(|scope| {
            let waiter = scope.spawn(|| queue.wait(2, &cancel).is_none());
            await_waiters(&queue, 1);
            cancel.cancel();
            assert!(waiter.join().unwrap());
        });
        drop(held);
        let state = lock(&queue.0);
        assert_eq!((state.free, state.clients.len()), (1, 0));
    }
}
