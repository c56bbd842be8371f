//! The language server: a dialect of the daemon's connection loop.
//!
//! A [`workspace::Workspace`] holds the editor's buffers, and keeps one [`checker`] running for each
//! project or loose file among them. A checker's reports become [`view::View`]s, from which the
//! diagnostics are published and the [`features`] answer. An edit withdraws the views that it affects.

mod buffer;
mod capabilities;
mod checker;
mod diagnostics;
mod editor;
pub mod editor_process;
mod export;
mod features;
mod message;
mod progress;
mod text;
mod uri;
mod view;
mod workspace;

use std::ops::ControlFlow;
use std::process::ExitCode;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use gen_lsp_types::{
    DidChangeWatchedFilesParams, DidCloseTextDocumentParams, ExecuteCommandParams,
};
use jsonrpsee::types::error::INVALID_REQUEST_CODE;
use semaprax_engine::Engine;
use semaprax_protocol::Error;
use serde_json::value::RawValue;
use tokio_util::sync::CancellationToken;

use self::capabilities::{Capabilities, EDIT_COMMAND, EXPORT_COMMAND};
use self::editor::Editor;
use self::message::{parse, refusal, success};
use self::workspace::Workspace;
use crate::rpc::{Caller, Dialect, Outbox, Outcome};

pub struct Session {
    engine: Engine,
    outbox: Outbox,
    phase: Phase,
    /// Cancelled once the editor's process has ended.
    orphaned: CancellationToken,
}

enum Phase {
    Uninitialized,
    Serving(Arc<Workspace>),
    ShutDown,
}

const SERVER_NOT_INITIALIZED: i32 = -32002;

impl Session {
    pub fn new(engine: Engine, outbox: Outbox, orphaned: CancellationToken) -> Self {
        Self {
            engine,
            outbox,
            orphaned,
            phase: Phase::Uninitialized,
        }
    }

    fn initialize(&mut self, params: Option<&RawValue>, caller: &Caller) -> Outcome {
        let params: serde_json::Value = parse(params)?;
        if let Some(pid) = params["processId"].as_i64() {
            editor_process::watch(pid, self.orphaned.clone());
        }
        let capabilities = Capabilities::of_client(&params);
        let editor = Arc::new(Editor::new(self.outbox.clone(), capabilities));
        self.phase = Phase::Serving(Workspace::new(
            self.engine.clone(),
            editor,
            caller.peer.id,
            checker::start,
        ));
        success(capabilities.of_server())
    }

    fn shut_down(&mut self) {
        if let Phase::Serving(workspace) = std::mem::replace(&mut self.phase, Phase::ShutDown) {
            workspace.close_all();
        }
    }
}

impl Dialect for Session {
    fn request(
        &mut self,
        method: &str,
        params: Option<&RawValue>,
        caller: &Caller,
    ) -> Option<BoxFuture<'static, Outcome>> {
        let outcome = match (&self.phase, method) {
            (Phase::ShutDown, _) => Err(refusal(
                INVALID_REQUEST_CODE,
                "the server has been shut down",
            )),
            (Phase::Uninitialized, "initialize") => self.initialize(params, caller),
            (Phase::Uninitialized, _) if method == "shutdown" || method.contains('/') => Err(
                refusal(SERVER_NOT_INITIALIZED, "`initialize` must come first"),
            ),
            (Phase::Uninitialized, _) => return None,
            (Phase::Serving(_), "initialize") => Err(refusal(
                INVALID_REQUEST_CODE,
                "`initialize` may be sent only once",
            )),
            (Phase::Serving(_), "shutdown") => {
                self.shut_down();
                success(())
            }
            (Phase::Serving(workspace), _) => {
                let started = match method {
                    "workspace/executeCommand" => execute(workspace, params, caller),
                    _ => features::start(workspace, method, params)?,
                };
                match started {
                    Ok(answer) => return Some(answer),
                    Err(error) => Err(error.into()),
                }
            }
        };
        Some(ready(outcome).boxed())
    }

    fn notification(
        &mut self,
        method: &str,
        params: Option<&RawValue>,
    ) -> ControlFlow<ExitCode, bool> {
        match (&self.phase, method) {
            (Phase::ShutDown, "exit") => ControlFlow::Break(ExitCode::SUCCESS),
            (_, "exit") => {
                self.shut_down();
                ControlFlow::Break(ExitCode::FAILURE)
            }
            (Phase::Serving(workspace), _) => {
                let handled = synchronize(workspace, method, params);
                ControlFlow::Continue(handled.unwrap_or_else(|error| {
                    workspace
                        .editor
                        .warn(&format!("`{method}` was ignored: {}", error.message));
                    true
                }))
            }
            _ => ControlFlow::Continue(true),
        }
    }

    fn response(&mut self, id: &RawValue, succeeded: bool) {
        if let (Phase::Serving(workspace), Ok(id)) = (&self.phase, id.get().parse()) {
            workspace.editor.answered(id, succeeded);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.shut_down();
    }
}

fn execute(
    workspace: &Arc<Workspace>,
    params: Option<&RawValue>,
    caller: &Caller,
) -> Result<BoxFuture<'static, Outcome>, Error> {
    let params: ExecuteCommandParams = parse(params)?;
    match (params.command.as_str(), params.arguments.as_deref()) {
        (EXPORT_COMMAND, Some([target])) => export::start(workspace, target, caller),
        (EDIT_COMMAND, Some([edit])) => {
            workspace.editor.apply_edit(edit);
            Ok(ready(success(())).boxed())
        }
        _ => Err(Error::invalid_params(format!(
            "the commands are `{EXPORT_COMMAND}` and `{EDIT_COMMAND}`, each with one argument"
        ))),
    }
}

/// Whether the notification is the editor's, and not one of the daemon's own methods.
fn synchronize(
    workspace: &Arc<Workspace>,
    method: &str,
    params: Option<&RawValue>,
) -> Result<bool, Error> {
    match method {
        "textDocument/didOpen" => workspace.open(parse(params)?),
        "textDocument/didChange" => workspace.change(parse(params)?)?,
        "textDocument/didClose" => {
            workspace.close(
                &parse::<DidCloseTextDocumentParams>(params)?
                    .text_document
                    .uri,
            );
        }
        "workspace/didChangeWatchedFiles" => {
            for change in parse::<DidChangeWatchedFilesParams>(params)?.changes {
                workspace.changed_on_disk(&change.uri);
            }
        }
        _ => return Ok(method == "initialized" || method.contains('/')),
    }
    Ok(true)
}
