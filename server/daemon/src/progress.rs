//! The `check/progress` notifications of one request.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use parking_lot::Mutex;
use semaprax_engine::{Analysis, Observer};
use semaprax_protocol::{CHECK_PROGRESS, CheckParams, CheckProgress, CheckReport, GoalKind};
use serde_json::Value;

use crate::rpc::{Caller, Outbox};

pub struct Notifier {
    outbox: Outbox,
    id: Value,
    path: String,
    sent: Mutex<Sent>,
}

struct Sent {
    hasher: RandomState,
    items: HashSet<u64>,
    /// How many more goals `max_goals` allows.
    room: usize,
}

impl Notifier {
    pub fn new(caller: &Caller, params: &CheckParams) -> Self {
        Self {
            outbox: caller.peer.outbox.clone(),
            id: caller.id.clone(),
            path: params.source.path.clone(),
            sent: Mutex::new(Sent {
                hasher: RandomState::new(),
                items: HashSet::new(),
                room: params.max_goals.map_or(usize::MAX, |most| most as usize),
            }),
        }
    }

    /// Sends what is new in `report`, in which `done` functions are decided.
    pub fn send(&self, report: &CheckReport, done: u64) {
        let sent = &mut *self.sent.lock();
        let mut progress = CheckProgress::default();
        (progress.id, progress.path) = (self.id.clone(), self.path.clone());
        (progress.done, progress.total) = (done, report.summary.functions);

        let news = &mut progress.report;
        let room = sent.room;
        news.goals = sent
            .unsent(&report.goals, |it| (it.kind, &it.location))
            .take(room)
            .collect();
        sent.room -= news.goals.len();
        news.diagnostics = sent
            .unsent(&report.diagnostics, |it| {
                (&it.code, &it.location, &it.message)
            })
            .collect();
        news.loops = sent.unsent(&report.loops, |it| &it.location).collect();
        news.assumptions = sent
            .unsent(&report.assumptions, |it| ("assumption", &it.id))
            .collect();
        news.waivers = sent
            .unsent(&report.waivers, |it| ("waiver", &it.id))
            .collect();
        news.files = sent
            .unsent(&report.files, |it| ("file", &it.path))
            .collect();
        news.incomplete = sent
            .unsent(&report.incomplete, |it| ("incomplete", &it.message))
            .collect();
        news.schema.clone_from(&report.schema);
        (news.profile, news.least_profile) = (report.profile, report.least_profile);
        news.profile_origin.clone_from(&report.profile_origin);
        news.functions.clone_from(&report.functions);
        news.summary.clone_from(&report.summary);
        self.outbox.notify(CHECK_PROGRESS, progress);
    }
}

impl Sent {
    fn unsent<'a, T: Clone, K: Hash>(
        &mut self,
        items: &'a [T],
        key: fn(&'a T) -> K,
    ) -> impl Iterator<Item = T> {
        let is_new = move |item: &&'a T| self.items.insert(self.hasher.hash_one(key(item)));
        items.iter().filter(is_new).cloned()
    }
}

impl Observer for Notifier {
    fn analysed(&self, _: &Arc<Analysis>) {}

    fn partial(&self, report: CheckReport) {
        let decided = report
            .goals
            .iter()
            .filter(|goal| goal.kind == GoalKind::Safety);
        self.send(&report, decided.count() as u64);
    }

    fn progress(&self, _: usize, _: usize) {}
}
