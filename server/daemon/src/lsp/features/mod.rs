//! The requests about one buffer. Each is answered from a view of the text that it was asked about.

mod actions;
mod claims;
mod hints;
mod hover;
mod navigation;
mod page;

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use gen_lsp_types::{TextDocumentIdentifier, Uri};
use semaprax_protocol::Error;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::time::{Instant, timeout_at};

use self::page::{Answer, Page};
use super::message::{parse, refusal, success};
use super::workspace::{Lookup, Workspace};
use crate::methods::blocking;
use crate::rpc::Outcome;

/// How long an answer waits for the verdicts that it is about.
const PATIENCE: Duration = Duration::from_secs(5);
/// The same, for an editor that can be told to ask again.
const BRIEF_PATIENCE: Duration = Duration::from_millis(200);

const CONTENT_MODIFIED: i32 = -32801;

/// None for a method that is not among them.
pub fn start(
    workspace: &Arc<Workspace>,
    method: &str,
    params: Option<&RawValue>,
) -> Option<Result<BoxFuture<'static, Outcome>, Error>> {
    let request = Request {
        workspace: workspace.clone(),
        is_refreshed: false,
    };
    Some(match method {
        "textDocument/hover" => request.start(params, hover::answer),
        "textDocument/codeAction" => request.start(params, actions::answer),
        "textDocument/definition" => request.start(params, navigation::definition),
        "textDocument/documentSymbol" => request.start(params, navigation::symbols),
        "textDocument/inlayHint" => {
            let is_refreshed = workspace.editor.can.hint_refresh;
            Request {
                is_refreshed,
                ..request
            }
            .start(params, hints::answer)
        }
        _ => return None,
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct About {
    text_document: TextDocumentIdentifier,
}

struct Request {
    workspace: Arc<Workspace>,
    /// The editor is told when the answer goes out of date.
    is_refreshed: bool,
}

impl Request {
    fn start<P, T>(
        self,
        params: Option<&RawValue>,
        answer: fn(&Page<'_>, &P) -> Answer<T>,
    ) -> Result<BoxFuture<'static, Outcome>, Error>
    where
        P: DeserializeOwned + Send + Sync + 'static,
        T: Serialize + 'static,
    {
        let uri = parse::<About>(params)?.text_document.uri;
        let params: P = parse(params)?;
        let Some(version) = self.workspace.version(&uri) else {
            return Ok(std::future::ready(success(())).boxed());
        };
        let answer = move |page: &Page<'_>| {
            let Answer { value, is_settled } = answer(page, &params);
            Answer {
                value: success(value),
                is_settled,
            }
        };
        Ok(self.settle(uri, version, Arc::new(answer)).boxed())
    }

    async fn settle(
        self,
        uri: Uri,
        version: i32,
        answer: Arc<impl Fn(&Page<'_>) -> Answer<Outcome> + Send + Sync + 'static>,
    ) -> Outcome {
        let Self {
            workspace,
            is_refreshed,
        } = self;
        let deadline = Instant::now()
            + if is_refreshed {
                BRIEF_PATIENCE
            } else {
                PATIENCE
            };
        let mut changes = workspace.changes();
        loop {
            changes.mark_unchanged();
            let view = match workspace.lookup(&uri, version) {
                Lookup::Ready(view) => view,
                Lookup::Superseded => {
                    return Err(refusal(CONTENT_MODIFIED, "the document has changed"));
                }
                Lookup::Compiling => {
                    changes.changed().await.ok();
                    continue;
                }
            };
            let answered = {
                let (view, uri, answer, can) = (
                    view.clone(),
                    uri.clone(),
                    answer.clone(),
                    workspace.editor.can,
                );
                blocking(move || Ok(Page::of(&view, &uri, can).map(|page| answer(&page)))).await?
            };
            if view.snapshot.outdated.is_cancelled() {
                continue;
            }
            let is_settled = view.is_final || answered.as_ref().is_none_or(|it| it.is_settled);
            if is_settled || timeout_at(deadline, changes.changed()).await.is_err() {
                if is_refreshed {
                    workspace.hinted(&uri, &view);
                }
                return answered.map_or_else(|| success(()), |answered| answered.value);
            }
        }
    }
}
