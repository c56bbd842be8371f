//! The other end of the connection.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use serde::Serialize;
use serde_json::{Value, json};
use tokio::sync::oneshot;

use super::capabilities::Capabilities;
use crate::rpc::Outbox;

pub struct Editor {
    pub can: Capabilities,
    outbox: Outbox,
    last_id: AtomicU64,
    awaited: Mutex<HashMap<u64, oneshot::Sender<bool>>>,
}

impl Editor {
    pub fn new(outbox: Outbox, can: Capabilities) -> Self {
        Self {
            can,
            outbox,
            last_id: AtomicU64::new(0),
            awaited: Mutex::default(),
        }
    }

    pub fn notify(&self, method: &str, params: impl Serialize) {
        self.outbox.notify(method, params);
    }

    pub fn warn(&self, message: &str) {
        self.notify("window/showMessage", json!({"type": 2, "message": message}));
    }

    pub fn inform(&self, message: &str) {
        self.notify("window/showMessage", json!({"type": 3, "message": message}));
    }

    pub fn refresh_hints(&self) {
        if self.can.hint_refresh {
            self.outbox
                .request(self.next_id(), "workspace/inlayHint/refresh", None::<Value>);
        }
    }

    pub fn apply_edit(&self, edit: &Value) {
        self.outbox.request(
            self.next_id(),
            "workspace/applyEdit",
            Some(json!({"edit": edit})),
        );
    }

    /// None if the editor refuses.
    pub async fn progress_token(&self) -> Option<String> {
        let (id, (sender, answer)) = (self.next_id(), oneshot::channel());
        let token = format!("semaprax/{id}");
        self.awaited.lock().insert(id, sender);
        self.outbox.request(
            id,
            "window/workDoneProgress/create",
            Some(json!({"token": token})),
        );
        answer.await.ok()?.then_some(token)
    }

    pub fn answered(&self, id: u64, succeeded: bool) {
        if let Some(sender) = self.awaited.lock().remove(&id) {
            sender.send(succeeded).ok();
        }
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Relaxed) + 1
    }
}
