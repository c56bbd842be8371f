//! What the editor can do, and what it is offered.

use serde_json::{Value, json};

use super::text::Encoding;

pub const EXPORT_COMMAND: &str = "semaprax.exportCertificate";
pub const EXPORT_ACTION: &str = "source.exportCertificate";
pub const EDIT_COMMAND: &str = "semaprax.applyEdit";

#[derive(Clone, Copy)]
pub struct Capabilities {
    pub encoding: Encoding,
    pub progress: bool,
    pub hint_refresh: bool,
    pub markdown: bool,
    pub versioned_edits: bool,
    pub nested_symbols: bool,
    /// Otherwise a code action must be a bare command.
    pub action_literals: bool,
}

impl Capabilities {
    /// What is absent or malformed in the parameters of `initialize` counts as unsupported.
    pub fn of_client(params: &Value) -> Self {
        let at = |pointer| params["capabilities"].pointer(pointer);
        let has = |pointer| at(pointer) == Some(&Value::Bool(true));
        let list = |pointer| at(pointer).and_then(Value::as_array).into_iter().flatten();
        let mut encodings = list("/general/positionEncodings");
        Self {
            encoding: encodings
                .find_map(|name| serde::Deserialize::deserialize(name).ok())
                .unwrap_or(Encoding::Utf16),
            progress: has("/window/workDoneProgress"),
            hint_refresh: has("/workspace/inlayHint/refreshSupport"),
            markdown: list("/textDocument/hover/contentFormat").any(|format| format == "markdown"),
            versioned_edits: has("/workspace/workspaceEdit/documentChanges"),
            action_literals: at("/textDocument/codeAction/codeActionLiteralSupport")
                .is_some_and(Value::is_object),
            nested_symbols: has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport"),
        }
    }

    /// The result of `initialize`.
    pub fn of_server(self) -> Value {
        const INCREMENTAL: u8 = 2;
        let (actions, commands) = match self.action_literals {
            true => (
                json!({"codeActionKinds": ["quickfix", EXPORT_ACTION]}),
                &[EXPORT_COMMAND][..],
            ),
            false => (json!(true), &[EXPORT_COMMAND, EDIT_COMMAND][..]),
        };
        json!({
            "serverInfo": {"name": "semaprax-server", "version": env!("CARGO_PKG_VERSION")},
            "capabilities": {
                "positionEncoding": self.encoding,
                "textDocumentSync": {"openClose": true, "change": INCREMENTAL},
                "hoverProvider": true,
                "definitionProvider": true,
                "documentSymbolProvider": true,
                "inlayHintProvider": true,
                "codeActionProvider": actions,
                "executeCommandProvider": {"commands": commands},
            },
        })
    }
}
