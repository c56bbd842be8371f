//! The open buffers, and what is known of them now.
//!
//! One lock covers an edit and the publishing of a result. So once an edit has been read, nothing
//! that was worked out from the text before it is sent.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use gen_lsp_types::Uri;
use parking_lot::Mutex;
use semaprax_engine::Engine;
use semaprax_protocol::Error;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::CancellationToken;

use super::buffer::{Buffer, Changed, Opened};
use super::diagnostics::{self, Published};
use super::editor::Editor;
use super::uri;
use super::view::{Snapshot, View};
use crate::limits;

pub struct Workspace {
    pub engine: Engine,
    pub editor: Arc<Editor>,
    /// Who the solvers work for.
    pub client: u64,
    pub lanes: Semaphore,
    start_check: StartCheck,
    state: Mutex<State>,
    changed: watch::Sender<()>,
}

/// Keeps a subject checked until the token is cancelled.
pub type StartCheck = fn(Arc<Workspace>, String, CancellationToken);

#[derive(Default)]
struct State {
    buffers: HashMap<Uri, Buffer>,
    checks: HashMap<String, Check>,
    published: Published,
    /// The buffers whose hints the editor takes to be up to date.
    hinted: HashSet<Uri>,
}

/// The checking of one subject, for as long as a buffer belongs to it.
#[derive(Default)]
struct Check {
    retired: CancellationToken,
    /// That of the latest snapshot.
    outdated: CancellationToken,
    view: Option<Arc<View>>,
    /// The names of the files that it reads. Empty while they are unknown.
    reads: HashSet<OsString>,
}

/// What there is to say about one version of a buffer.
pub enum Lookup {
    Superseded,
    Compiling,
    Ready(Arc<View>),
}

impl Workspace {
    pub fn new(
        engine: Engine,
        editor: Arc<Editor>,
        client: u64,
        start_check: StartCheck,
    ) -> Arc<Self> {
        Arc::new(Self {
            engine,
            editor,
            client,
            lanes: Semaphore::new(limits::RUNNING_PER_CONNECTION),
            start_check,
            state: Mutex::default(),
            changed: watch::Sender::default(),
        })
    }

    pub fn open(self: &Arc<Self>, opened: Opened) {
        let mut buffer = Buffer::new(opened, self.editor.can.encoding);
        buffer.subject = buffer.find_subject(&self.engine, &self.buffers());
        self.update(|state| {
            state.published.withdraw_file(&self.editor, &buffer.place);
            state.touch(&buffer.place, buffer.subject.as_deref());
            state.buffers.insert(buffer.uri.clone(), buffer);
            self.regroup(state);
        });
    }

    pub fn change(&self, changed: Changed) -> Result<(), Error> {
        self.update(|state| {
            let uri = &changed.text_document.uri;
            let buffer = state.buffers.get_mut(uri).ok_or_else(|| not_open(uri))?;
            state.hinted.remove(uri);
            buffer.apply(changed);
            let Buffer { place, subject, .. } = buffer.clone();
            state.touch(&place, subject.as_deref());
            Ok(())
        })
    }

    pub fn close(self: &Arc<Self>, uri: &Uri) {
        self.update(|state| {
            if let Some(buffer) = state.buffers.remove(uri) {
                state.hinted.remove(uri);
                state.published.withdraw_file(&self.editor, &buffer.place);
                state.touch(&buffer.place, buffer.subject.as_deref());
                self.regroup(state);
            }
        });
    }

    pub fn close_all(&self) {
        let State { checks, .. } = self.update(std::mem::take);
        checks.values().for_each(|check| check.retired.cancel());
    }

    pub fn changed_on_disk(&self, uri: &Uri) {
        if let Some(path) = uri::to_path(uri) {
            self.update(|state| state.touch(Path::new(&path), None));
        }
    }

    /// A manifest has taken the buffer in, or let it go.
    pub fn reassign(self: &Arc<Self>, uri: &Uri, subject: Option<String>) {
        self.update(|state| {
            if let Some(buffer) = state.buffers.get_mut(uri) {
                let former = std::mem::replace(&mut buffer.subject, subject.clone());
                let place = buffer.place.clone();
                state.touch(&place, former.as_deref());
                state.touch(&place, subject.as_deref());
                self.regroup(state);
            }
        });
    }

    /// Has the snapshot's subject checked again.
    pub fn restart(&self, snapshot: &Snapshot) {
        self.update(|state| {
            if let Some(check) = state.check_of(snapshot) {
                check.restart();
                check.reads.clear();
            }
        });
    }

    /// None once the check is `retired`.
    pub fn snapshot(&self, subject: &str, retired: &CancellationToken) -> Option<Snapshot> {
        let mut state = self.state.lock();
        let check = state
            .checks
            .get_mut(subject)
            .filter(|_| !retired.is_cancelled())?;
        let outdated = retired.child_token();
        check.outdated = outdated.clone();
        let buffers = state.buffers.values().cloned().collect();
        Some(Snapshot::new(
            subject,
            buffers,
            self.editor.can.encoding,
            outdated,
        ))
    }

    /// Makes the view the current one and publishes its diagnostics, unless it is out of date.
    pub fn show(&self, view: Arc<View>) {
        let found = diagnostics::by_file(&view);
        let reads = view.names_read();
        self.update(|state| {
            let Some(check) = state.check_of(&view.snapshot) else {
                return;
            };
            (check.view, check.reads) = (Some(view.clone()), reads);
            state
                .published
                .replace(&self.editor, &view.snapshot.subject, found);
            let were_hinted = view
                .snapshot
                .members()
                .filter(|it| state.hinted.remove(&it.uri));
            if were_hinted.count() > 0 {
                self.editor.refresh_hints();
            }
        });
    }

    /// Notes that the editor is given hints from this view, and must hear of the next.
    pub fn hinted(&self, uri: &Uri, view: &Arc<View>) {
        let mut state = self.state.lock();
        let current = state
            .check_of(&view.snapshot)
            .and_then(|it| it.view.as_ref());
        if current.is_some_and(|current| Arc::ptr_eq(current, view)) {
            state.hinted.insert(uri.clone());
        } else {
            self.editor.refresh_hints();
        }
    }

    pub fn buffers(&self) -> Vec<Buffer> {
        self.state.lock().buffers.values().cloned().collect()
    }

    /// None unless it is an open source file.
    pub fn version(&self, uri: &Uri) -> Option<i32> {
        let state = self.state.lock();
        let buffer = state.buffers.get(uri)?;
        buffer.subject.is_some().then_some(buffer.version)
    }

    pub fn lookup(&self, uri: &Uri, version: i32) -> Lookup {
        let state = self.state.lock();
        let buffer = state.buffers.get(uri).filter(|it| it.version == version);
        match buffer.and_then(|buffer| state.checks.get(buffer.subject.as_ref()?)) {
            Some(check) => check.view.clone().map_or(Lookup::Compiling, Lookup::Ready),
            None => Lookup::Superseded,
        }
    }

    /// Fires whenever a lookup may have a new answer.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let result = change(&mut self.state.lock());
        self.changed.send_replace(());
        result
    }

    /// Leaves exactly one check for each subject of a buffer.
    fn regroup(self: &Arc<Self>, state: &mut State) {
        let subjects: HashSet<_> = state.buffers.values().flat_map(|it| &it.subject).collect();
        for (subject, check) in state.checks.extract_if(|it, _| !subjects.contains(it)) {
            check.retired.cancel();
            state.published.replace(&self.editor, &subject, Vec::new());
        }
        for subject in subjects {
            state.checks.entry(subject.clone()).or_insert_with(|| {
                let check = Check::default();
                (self.start_check)(self.clone(), subject.clone(), check.retired.clone());
                check
            });
        }
    }
}

impl State {
    /// Restarts every check that may read this file, which belongs to `subject`.
    fn touch(&mut self, file: &Path, subject: Option<&str>) {
        let name = file.file_name().unwrap_or_default();
        for (checked, check) in &mut self.checks {
            if subject == Some(checked) {
                check.restart();
            } else if check.reads.is_empty() || check.reads.contains(name) {
                check.restart();
                // It may be a manifest, and name other files now.
                check.reads.clear();
            }
        }
    }

    fn check_of(&mut self, snapshot: &Snapshot) -> Option<&mut Check> {
        self.checks
            .get_mut(&snapshot.subject)
            .filter(|_| !snapshot.outdated.is_cancelled())
    }
}

impl Check {
    fn restart(&mut self) {
        self.outdated.cancel();
        self.view = None;
    }
}

pub fn not_open(Uri(uri): &Uri) -> Error {
    Error::invalid_params(format!("{uri} is not open"))
}
