//! Keeps one project or loose file checked. A burst of edits costs one run at a time, of the latest text.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use semaprax_engine::{Analysis, Context, Observer};
use semaprax_protocol::{
    CheckParams, CheckReport, Diagnostic, Error, FileRead, Location, Reason, Severity, today,
};
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::buffer;
use super::progress::Progress;
use super::view::{Snapshot, View};
use super::workspace::Workspace;

/// Not every editor reports changes on disk, so the files are read again this often.
const DISK_INTERVAL: Duration = Duration::from_secs(1);
/// However large the project, reading it again takes at most this small a part of the time.
const DISK_SHARE: u32 = 50;

pub fn start(workspace: Arc<Workspace>, subject: String, retired: CancellationToken) {
    tokio::spawn(run(workspace, subject, retired));
}

async fn run(workspace: Arc<Workspace>, subject: String, retired: CancellationToken) {
    while let Some(snapshot) = workspace.snapshot(&subject, &retired) {
        let run = Arc::new(Run {
            workspace: workspace.clone(),
            snapshot: Arc::new(snapshot),
            as_of: today(),
            latest: Mutex::default(),
        });
        tokio::join!(
            run.check(),
            run.snapshot.outdated.run_until_cancelled(run.watch_disk())
        );
    }
}

/// The checking of one snapshot.
struct Run {
    workspace: Arc<Workspace>,
    snapshot: Arc<Snapshot>,
    as_of: String,
    latest: Mutex<Option<Arc<View>>>,
}

struct Follower {
    run: Arc<Run>,
    progress: Progress,
}

impl Run {
    async fn check(self: &Arc<Self>) {
        let lane = self.workspace.lanes.acquire();
        let Some(_lane) = self.snapshot.outdated.run_until_cancelled(lane).await else {
            return;
        };
        let name = Path::new(&self.snapshot.subject)
            .file_name()
            .unwrap_or_default();
        let progress = Progress::start(
            &self.workspace.editor,
            format!("Proving {}", name.display()),
        );
        let context = Context {
            cancel: self.snapshot.outdated.clone(),
            client: self.workspace.client,
            observer: Some(Arc::new(Follower {
                run: self.clone(),
                progress,
            })),
        };
        let run = self.clone();
        let checked = spawn_blocking(move || {
            let mut params =
                CheckParams::new(buffer::source(&run.snapshot.subject, &run.snapshot.buffers));
            params.as_of = Some(run.as_of.clone());
            match run.workspace.engine.check(&context, params) {
                Ok(report) => run.show(report, true),
                Err(error) => run.fail(error),
            }
        });
        if let Err(panic) = checked.await {
            self.fail(Error::internal(format!(
                "the check hit a fault in the daemon: {panic}"
            )));
        }
    }

    fn show(&self, report: CheckReport, is_final: bool) {
        if !self.snapshot.outdated.is_cancelled() {
            let view = Arc::new(View {
                snapshot: self.snapshot.clone(),
                report,
                is_final,
            });
            *self.latest.lock() = Some(view.clone());
            self.workspace.show(view);
        }
    }

    fn fail(&self, Error { code, message, .. }: Error) {
        let mut report = CheckReport::default();
        report.files = self.files_read();
        let at = |path| Diagnostic::new(&code, Severity::Error, &message, Location::start_of(path));
        report.diagnostics = self.snapshot.members().map(|it| at(&it.path)).collect();
        self.show(report, true);
    }

    fn files_read(&self) -> Vec<FileRead> {
        let latest = self.latest.lock();
        latest
            .iter()
            .flat_map(|view| view.report.files.clone())
            .collect()
    }

    async fn watch_disk(self: &Arc<Self>) {
        let mut interval = DISK_INTERVAL;
        loop {
            tokio::time::sleep(interval).await;
            let (run, started) = (self.clone(), Instant::now());
            spawn_blocking(move || run.look_at_disk()).await.ok();
            interval = DISK_INTERVAL.max(started.elapsed() * DISK_SHARE);
        }
    }

    fn look_at_disk(&self) {
        let Self {
            workspace,
            snapshot,
            ..
        } = self;
        let engine = &workspace.engine;
        for buffer in snapshot.members() {
            let subject = buffer.find_subject(engine, &snapshot.buffers);
            if subject != buffer.subject {
                workspace.reassign(&buffer.uri, subject);
            }
        }
        let Some(view) = self.latest.lock().clone() else {
            return;
        };
        let mut obstacles = view.report.incomplete.iter();
        let has_gained_solver = obstacles.any(|it| it.reason == Reason::SolverNotProvisioned)
            && engine.status().solver.is_some();
        // Leaving the other buffers out keeps the cost from growing with their number.
        let names = view.names_read();
        let buffers = snapshot.buffers.iter();
        let read = buffers.filter(|it| {
            it.place
                .file_name()
                .is_some_and(|name| names.contains(name))
        });
        // A check that could not read its files lists none, and so is always tried again.
        let files = engine.files_of_gate(&buffer::source(&snapshot.subject, read));
        if has_gained_solver
            || self.as_of != today()
            || !files.is_ok_and(|files| files == view.report.files)
        {
            workspace.restart(snapshot);
        }
    }
}

impl Observer for Follower {
    fn analysed(&self, analysis: &Arc<Analysis>) {
        self.run.snapshot.analysis.get_or_init(|| analysis.clone());
    }

    fn partial(&self, report: CheckReport) {
        self.run.show(report, false);
    }

    fn progress(&self, done: usize, total: usize) {
        self.progress.advance(done, total);
    }
}
