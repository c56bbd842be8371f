//! An editor, as the language server sees one.

use std::collections::HashMap;
use std::io::{BufRead, Read};
use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Connection, RpcError, Sandbox, tools};

/// Speaks raw LSP to its own `semaprax-server lsp`. Files are named relative to the sandbox.
pub struct Editor {
    pub connection: Connection,
    /// The result of `initialize`.
    pub server: Value,
    /// Every notification and request of the server so far.
    pub heard: Vec<Value>,
    folder: String,
    buffers: HashMap<String, Buffer>,
    replies: HashMap<u64, Value>,
    last_id: u64,
}

struct Buffer {
    text: String,
    version: i64,
}

impl Editor {
    /// An editor that counts in UTF-16, shows progress and takes code actions.
    pub fn start(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self::with_capabilities(
            sandbox,
            flags,
            json!({
                "window": {"workDoneProgress": true},
                "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}},
            }),
        )
    }

    pub fn with_capabilities(sandbox: &Sandbox, flags: &[&str], capabilities: Value) -> Self {
        let mut editor = Self::uninitialized(sandbox, flags);
        let params =
            json!({"processId": null, "rootUri": editor.uri(""), "capabilities": capabilities});
        editor.server = editor.ok("initialize", params);
        editor.notify("initialized", json!({}));
        editor
    }

    pub fn uninitialized(sandbox: &Sandbox, flags: &[&str]) -> Self {
        Self {
            connection: Connection::to_child(
                sandbox.command(tools::server()).arg("lsp").args(flags),
            ),
            server: Value::Null,
            heard: Vec::new(),
            folder: sandbox.dir().display().to_string(),
            buffers: HashMap::new(),
            replies: HashMap::new(),
            last_id: 0,
        }
    }

    /// A name with a scheme is a URI already.
    pub fn uri(&self, file: &str) -> String {
        if file.contains(':') {
            return file.to_owned();
        }
        let escaped = format!("{}/{file}", self.folder)
            .into_bytes()
            .into_iter()
            .map(|byte| match byte {
                _ if byte.is_ascii_alphanumeric() || b"/-._".contains(&byte) => {
                    char::from(byte).to_string()
                }
                _ => format!("%{byte:02X}"),
            });
        format!("file://{}", escaped.collect::<String>())
    }

    pub fn open(&mut self, file: &str, text: &str) {
        let item =
            json!({"uri": self.uri(file), "languageId": "semaprax", "version": 1, "text": text});
        self.buffers.insert(
            file.to_owned(),
            Buffer {
                text: text.to_owned(),
                version: 1,
            },
        );
        self.notify("textDocument/didOpen", json!({"textDocument": item}));
    }

    pub fn close(&mut self, file: &str) {
        self.buffers.remove(file);
        self.notify(
            "textDocument/didClose",
            json!({"textDocument": {"uri": self.uri(file)}}),
        );
    }

    pub fn text(&self, file: &str) -> &str {
        &self.buffers[file].text
    }

    /// Replaces the first `old`, as one incremental change.
    #[track_caller]
    pub fn replace(&mut self, file: &str, old: &str, new: &str) {
        self.edit(file, self.find(file, old), new);
    }

    pub fn edit(&mut self, file: &str, bytes: Range<usize>, new: &str) {
        let (uri, range) = (
            self.uri(file),
            self.range_in(self.text(file), bytes.clone()),
        );
        let buffer = self.buffers.get_mut(file).unwrap();
        buffer.text.replace_range(bytes, new);
        buffer.version += 1;
        let document = json!({"uri": uri, "version": buffer.version});
        let changes = json!([{"range": range, "text": new}]);
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": document, "contentChanges": changes}),
        );
    }

    /// The range of the first `needle`.
    #[track_caller]
    pub fn range(&self, file: &str, needle: &str) -> Value {
        self.range_in(self.text(file), self.find(file, needle))
    }

    /// A request about the first `needle`: its start is the position, and its extent the range.
    #[track_caller]
    pub fn ask(&mut self, method: &str, file: &str, needle: &str) -> Value {
        let params = self.params_at(file, needle);
        self.ok(&format!("textDocument/{method}"), params)
    }

    #[track_caller]
    pub fn params_at(&self, file: &str, needle: &str) -> Value {
        let range = self.range(file, needle);
        json!({
            "textDocument": {"uri": self.uri(file)},
            "position": range["start"],
            "range": range,
            "context": {"diagnostics": []},
        })
    }

    /// The labels of the buffer's hints as they are now.
    pub fn hints(&mut self, file: &str) -> Vec<String> {
        self.labels(file, 0..self.text(file).len())
    }

    /// The same, once every claim of the buffer has its verdict.
    pub fn verdicts(&mut self, file: &str) -> Vec<String> {
        self.decided(file, 0..self.text(file).len())
    }

    /// The same, for the lines of the first `needle` alone.
    #[track_caller]
    pub fn verdicts_at(&mut self, file: &str, needle: &str) -> Vec<String> {
        self.decided(file, self.find(file, needle))
    }

    /// The buffer's diagnostics, once every claim of it has its verdict.
    pub fn diagnostics(&mut self, file: &str) -> Vec<Value> {
        self.verdicts(file);
        self.shown_when(file, |_| true)
    }

    /// Waits until the diagnostics of the file's present version are `wanted`.
    pub fn shown_when(&mut self, file: &str, wanted: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let (uri, version) = (self.uri(file), self.buffers.get(file).map(|it| it.version));
        self.until(|heard| {
            let mut published = heard
                .iter()
                .filter(|it| it["method"] == "textDocument/publishDiagnostics");
            let latest = &published.rfind(|it| it["params"]["uri"] == uri)?["params"];
            let diagnostics = latest["diagnostics"].as_array()?;
            (latest["version"].as_i64() == version && wanted(diagnostics))
                .then(|| diagnostics.clone())
        })
    }

    /// Listens until `found` finds something in what was heard.
    pub fn until<T>(&mut self, found: impl Fn(&[Value]) -> Option<T>) -> T {
        loop {
            match found(&self.heard) {
                Some(found) => return found,
                None => self.listen(),
            }
        }
    }

    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        match self.call(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error:?}"),
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let id = self.begin(method, params);
        self.finish(id)
    }

    /// Sends a request, and returns its id without waiting.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
                .to_string(),
        );
        self.last_id
    }

    pub fn finish(&mut self, id: u64) -> Result<Value, RpcError> {
        loop {
            match self.replies.remove(&id) {
                Some(reply) if reply["error"].is_object() => {
                    return Err(RpcError::deserialize(&reply["error"]).unwrap());
                }
                Some(mut reply) => return Ok(reply["result"].take()),
                None => self.listen(),
            }
        }
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub fn send(&mut self, body: &str) {
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.connection.send_bytes(framed.as_bytes());
    }

    /// Takes one message, and grants it if it is a request.
    fn listen(&mut self) {
        let (stream, mut header) = (self.connection.stream(), String::new());
        while !header.ends_with("\r\n\r\n") {
            let read = stream.read_line(&mut header);
            assert!(
                read.is_ok_and(|length| length > 0),
                "the server is silent after {:#?}",
                self.heard.last()
            );
        }
        let length = header.strip_prefix("Content-Length:").unwrap().trim();
        let mut body = vec![0; length.parse().unwrap()];
        stream.read_exact(&mut body).unwrap();
        let message: Value = serde_json::from_slice(&body).unwrap();
        if message["method"].is_null() {
            self.replies
                .insert(message["id"].as_u64().unwrap(), message);
            return;
        }
        if let Some(id) = message.get("id") {
            self.send(&json!({"jsonrpc": "2.0", "id": id, "result": null}).to_string());
        }
        self.heard.push(message);
    }

    fn decided(&mut self, file: &str, bytes: Range<usize>) -> Vec<String> {
        let mut labels = Vec::new();
        crate::eventually("every claim is decided", || {
            labels = self.labels(file, bytes.clone());
            !labels.iter().any(|label| label.starts_with('…'))
        });
        labels
    }

    fn labels(&mut self, file: &str, bytes: Range<usize>) -> Vec<String> {
        let range = self.range_in(self.text(file), bytes);
        let hints = self.ok(
            "textDocument/inlayHint",
            json!({"textDocument": {"uri": self.uri(file)}, "range": range}),
        );
        let hints = hints.as_array().into_iter().flatten();
        hints
            .map(|hint| hint["label"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    fn find(&self, file: &str, needle: &str) -> Range<usize> {
        let Some(start) = self.text(file).find(needle) else {
            panic!("{file} has no `{needle}`")
        };
        start..start + needle.len()
    }

    fn range_in(&self, text: &str, bytes: Range<usize>) -> Value {
        let position = |offset| {
            let before: &str = &text[..offset];
            let line = before.rsplit('\n').next().unwrap();
            let character = match self.server["capabilities"]["positionEncoding"].as_str() {
                Some("utf-8") => line.len(),
                Some("utf-32") => line.chars().count(),
                _ => line.encode_utf16().count(),
            };
            json!({"line": before.bytes().filter(|&byte| byte == b'\n').count(), "character": character})
        };
        json!({"start": position(bytes.start), "end": position(bytes.end)})
    }
}
