//! A language server with no jail, as the control for each trick.

use std::io::{BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use protocol::{frame, uri};
use testkit::*;

pub struct Bare {
    child: Child,
    output: BufReader<ChildStdout>,
    root: Tree,
}

impl Bare {
    pub fn start(sandbox: &Sandbox, policy: &str, options: Value) -> Self {
        let mut child = Command::new(crate::program(sandbox, policy))
            .args(if policy == "python" { &["server"][..] } else { &["--lsp", "--stdio"] })
            .current_dir(&sandbox.root.0)
            .env_clear()
            .envs(&sandbox.env)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut bare = Self { child, output, root: sandbox.root.clone() };
        let root = uri::from_path(&sandbox.root.0);
        let params = json!({
            "processId": null, "capabilities": {}, "initializationOptions": options,
            "rootUri": root, "workspaceFolders": [{"uri": root, "name": "root"}],
        });
        bare.request("initialize", params);
        bare.send(json!({"method": "initialized", "params": {}}));
        bare
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.child.stdin.as_mut().unwrap().write_all(&frame::encode(&message).unwrap()).unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"id": method, "method": method, "params": params}));
        loop {
            let body = frame::read_blocking(&mut self.output, u64::MAX).unwrap().unwrap();
            let message: Value = serde_json::from_slice(&body).unwrap();
            match (&message["id"], &message["method"]) {
                (_, Value::Null) => return message,
                (Value::Null, _) => {}
                (id, _) => self.send(json!({"id": id, "result": null})),
            }
        }
    }

    pub fn hover(&mut self, place: &Value) -> String {
        let file = place["file"].as_str().unwrap();
        let uri = uri::from_path(&self.root.path(file));
        let language = policies::for_source(file.as_ref()).unwrap().language.as_ref().unwrap();
        let id = language.id_of(file.as_ref());
        let document = json!({"uri": uri, "languageId": id, "version": 1, "text": self.root.read(file)});
        self.send(json!({"method": "textDocument/didOpen", "params": {"textDocument": document}}));
        let [line, character] = ["line", "column"].map(|key| place[key].as_u64().unwrap() - 1);
        let params =
            json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": character}});
        self.request("textDocument/hover", params).to_string()
    }
}

impl Drop for Bare {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Asserts that a hover shows the canary without the jail, and not with it.
#[track_caller]
pub fn assert_leaks_only_unjailed(sandbox: &Sandbox, host: &mut Host, place: Value) {
    let policy = policies::for_source(place["file"].as_str().unwrap().as_ref()).unwrap();
    let control = Bare::start(sandbox, &policy.name, json!({})).hover(&place);
    assert!(control.contains(crate::CANARY), "the control at {place} shows nothing: {control}");
    crate::hover(host, place);
}
