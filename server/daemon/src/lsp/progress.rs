//! The editor's progress indicator.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::watch;

use super::editor::Editor;

/// Shown only if it lasts, and ended by being dropped, however the work ends.
pub struct Progress(watch::Sender<(usize, usize)>);

/// Work that is over by then would only flicker.
const DELAY: Duration = Duration::from_millis(200);

impl Progress {
    pub fn start(editor: &Arc<Editor>, title: String) -> Self {
        let (sender, counts) = watch::channel((0, 0));
        if editor.can.progress {
            tokio::spawn(show(editor.clone(), title, counts));
        }
        Self(sender)
    }

    pub fn advance(&self, done: usize, total: usize) {
        self.0.send_replace((done, total));
    }
}

async fn show(editor: Arc<Editor>, title: String, mut counts: watch::Receiver<(usize, usize)>) {
    tokio::time::sleep(DELAY).await;
    if counts.has_changed().is_err() {
        return;
    }
    let Some(token) = editor.progress_token().await else {
        return;
    };
    let send = |value: Value| editor.notify("$/progress", json!({"token": token, "value": value}));
    send(json!({"kind": "begin", "title": title, "percentage": 0}));
    while counts.changed().await.is_ok() {
        let (done, total) = *counts.borrow_and_update();
        let (message, percentage) = (format!("{done}/{total}"), 100 * done / total.max(1));
        send(json!({"kind": "report", "message": message, "percentage": percentage}));
    }
    send(json!({"kind": "end"}));
}
