use std::collections::HashMap;
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::{PATIENCE, eventually};

/// Speaks raw JSON-RPC, so that tests pin the wire format and not our own types.
pub struct Connection {
    stream: BufReader<UnixStream>,
    child: Option<Child>,
    last_id: u64,
    /// Replies that came while another was awaited.
    early: HashMap<u64, Value>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct RpcError {
    pub code: i64,
    pub message: String,
    #[serde(default)]
    pub data: Value,
}

impl RpcError {
    /// The `SPX-…` code, or nothing.
    pub fn spx(&self) -> &str {
        self.data["code"].as_str().unwrap_or_default()
    }
}

impl Connection {
    pub fn to_socket(socket: &Path) -> Self {
        Self::over(UnixStream::connect(socket).unwrap(), None)
    }

    /// Talks to the standard input and output of a new process, which is killed on drop.
    pub fn to_child(command: &mut Command) -> Self {
        let (ours, theirs) = UnixStream::pair().unwrap();
        let theirs = OwnedFd::from(theirs);
        let child = command
            .stdin(theirs.try_clone().unwrap())
            .stdout(theirs)
            .spawn()
            .unwrap();
        // The command would otherwise keep the child's end open.
        command
            .stdin(std::process::Stdio::null())
            .stdout(std::process::Stdio::null());
        Self::over(ours, Some(child))
    }

    fn over(stream: UnixStream, child: Option<Child>) -> Self {
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self {
            stream: BufReader::new(stream),
            child,
            last_id: 0,
            early: HashMap::new(),
        }
    }

    /// The result of a call that must succeed.
    #[track_caller]
    pub fn ok(&mut self, method: &str, params: Value) -> Value {
        match self.call(method, params) {
            Ok(result) => result,
            Err(error) => panic!("{method} failed: {error:?}"),
        }
    }

    /// The error of a call that must fail.
    #[track_caller]
    pub fn err(&mut self, method: &str, params: Value) -> RpcError {
        self.call(method, params).expect_err(method)
    }

    pub fn call(&mut self, method: &str, params: Value) -> Result<Value, RpcError> {
        let id = self.start(method, params);
        self.finish(id)
    }

    /// Sends a request, and returns its id without waiting.
    pub fn start(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(
            &json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}),
        );
        self.last_id
    }

    pub fn finish(&mut self, id: u64) -> Result<Value, RpcError> {
        let mut reply = loop {
            if let Some(reply) = self.early.remove(&id) {
                break reply;
            }
            let reply = self.receive().expect("the daemon hung up");
            let id = reply["id"]
                .as_u64()
                .unwrap_or_else(|| panic!("a reply to no request: {reply}"));
            self.early.insert(id, reply);
        };
        match reply.get_mut("result") {
            Some(result) => Ok(result.take()),
            None => Err(RpcError::deserialize(&reply["error"]).unwrap()),
        }
    }

    pub fn cancel(&mut self, id: u64) {
        self.send(&json!({"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": id}}));
    }

    /// How many queries have reached the solver.
    pub fn queries(&mut self) -> u64 {
        self.ok("status", json!({}))["pool"]["queries"]
            .as_u64()
            .unwrap()
    }

    pub fn send(&mut self, message: &Value) {
        self.send_bytes(format!("{message}\n").as_bytes());
    }

    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.stream.get_mut().write_all(bytes).unwrap();
    }

    /// The next message, or none if the daemon has hung up.
    pub fn receive(&mut self) -> Option<Value> {
        self.receive_line()
            .map(|line| serde_json::from_str(&line).unwrap())
    }

    pub fn receive_line(&mut self) -> Option<String> {
        let mut line = String::new();
        match self.stream.read_line(&mut line) {
            Err(error) if error.kind() == ErrorKind::ConnectionReset => None,
            length => (length.unwrap() > 0).then_some(line),
        }
    }

    /// The bytes themselves, for another framing.
    pub fn stream(&mut self) -> &mut BufReader<UnixStream> {
        &mut self.stream
    }

    /// Ends the daemon's input. Replies can still be read.
    pub fn close_input(&mut self) {
        self.stream.get_ref().shutdown(Shutdown::Write).unwrap();
    }

    /// Waits for the process of [`Connection::to_child`] to exit.
    pub fn wait(&mut self) -> ExitStatus {
        let child = self.child.as_mut().expect("the connection is to a child");
        eventually("the daemon exits", || child.try_wait().unwrap().is_some());
        child.wait().unwrap()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
