//! An MCP host, or an editor, that a test steers message by message. The official clients have tests of their own.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use protocol::frame;
use serde_json::{Value, json};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Host {
    pub child: Child,
    input: Option<ChildStdin>,
    output: Receiver<String>,
    /// Messages that arrived while another was awaited.
    pub unread: Vec<Value>,
    last_id: u64,
    /// Messages have LSP's headers, and do not end with a line.
    is_framed: bool,
}

impl Host {
    pub fn start(command: &mut Command) -> Self {
        Self::start_with(command, false)
    }

    pub(crate) fn start_with(command: &mut Command, is_framed: bool) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut stdout = BufReader::new(child.stdout.take().unwrap());
        let mut messages = std::iter::from_fn(move || match is_framed {
            true => String::from_utf8(frame::read_blocking(&mut stdout, u64::MAX).ok()??).ok(),
            false => (&mut stdout).lines().next()?.ok(),
        });
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || messages.try_for_each(|message| sender.send(message)));
        Self { input: child.stdin.take(), child, output, unread: Vec::new(), last_id: 0, is_framed }
    }

    pub fn initialize(&mut self, capabilities: Value) -> Value {
        let client = json!({"name": "test", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client});
        let result = self.request("initialize", params);
        self.send(json!({"method": "notifications/initialized"}));
        result
    }

    pub fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.send_line(message.to_string());
    }

    /// The line need not be JSON, nor even text.
    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        let header = format!("Content-Length: {}\r\n\r\n", line.as_ref().len());
        let parts = if self.is_framed { [header.as_bytes(), line.as_ref()] } else { [line.as_ref(), b"\n"] };
        self.input.as_mut().unwrap().write_all(&parts.concat()).unwrap();
    }

    /// Sends a request without waiting, and returns its id.
    pub fn begin(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        self.last_id
    }

    /// The first message that fits. Every line of the server's output must be JSON.
    #[track_caller]
    pub fn wait_for(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(index) = self.unread.iter().position(&fits) {
                return self.unread.remove(index);
            }
            let line = self.output.recv_timeout(PATIENCE).expect("the server answers");
            self.unread.push(serde_json::from_str(&line).unwrap_or_else(|_| panic!("not MCP: {line}")));
        }
    }

    #[track_caller]
    pub fn result(&mut self, id: u64) -> Value {
        let mut reply = self.wait_for(|message| message["id"] == id && message["method"].is_null());
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.result(id)
    }

    pub fn begin_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.begin("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// A tool's structured result.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        let id = self.begin_call(tool, arguments);
        self.result(id)["structuredContent"].take()
    }

    /// A tool's text.
    #[track_caller]
    pub fn text(&mut self, tool: &str, arguments: Value) -> String {
        let id = self.begin_call(tool, arguments);
        self.result(id)["content"][0]["text"].as_str().unwrap().into()
    }

    /// Closes the server's input, as a host does to end it.
    pub fn hang_up(&mut self) {
        self.input = None;
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The result of `roots/list`.
pub fn roots_reply(dirs: &[&Path]) -> Value {
    let root = |dir: &&Path| json!({"uri": url::Url::from_file_path(dir).unwrap().as_str()});
    json!({"roots": dirs.iter().map(root).collect::<Vec<_>>()})
}
