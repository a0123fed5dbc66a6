//! A host of either protocol generation that answers the server's questions as a test tells it.

use std::path::PathBuf;

use testkit::*;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Generation {
    Legacy,
    Stateless,
}

pub const GENERATIONS: [Generation; 2] = [Generation::Legacy, Generation::Stateless];

pub struct Connection {
    pub host: Host,
    generation: Generation,
    capabilities: Value,
    roots: Value,
}

impl Connection {
    pub fn open(sandbox: &Sandbox, generation: Generation, capabilities: Value) -> Self {
        let mut host =
            Host::start(&mut sandbox.command(&["serve", "--structured", "--allow-root-authorization"]));
        if generation == Generation::Legacy {
            host.initialize(capabilities.clone());
        }
        Self { host, generation, capabilities, roots: roots_reply(&[]) }
    }

    pub fn set_roots(&mut self, dirs: &[&PathBuf]) {
        self.offer(roots_reply(&dirs.iter().map(|dir| dir.as_path()).collect::<Vec<_>>()));
    }

    /// `roots` is the result of `roots/list`.
    pub fn offer(&mut self, roots: Value) {
        self.roots = roots;
        if self.generation == Generation::Legacy {
            self.host.send(json!({"method": "notifications/roots/list_changed"}));
        }
    }

    pub fn begin(&mut self, method: &str, mut params: Value) -> u64 {
        if self.generation == Generation::Stateless {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": self.capabilities,
                "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            });
        }
        self.host.begin(method, params)
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.call_asking(tool, arguments, |form| panic!("the user was asked: {form}"))
    }

    /// `user` is shown each form.
    pub fn call_asking(
        &mut self,
        tool: &str,
        arguments: Value,
        mut user: impl FnMut(&Value) -> Value,
    ) -> Value {
        let roots = self.roots.clone();
        let mut answer = |question: &Value| {
            if question["method"] == "roots/list" { roots.clone() } else { user(&question["params"]) }
        };
        let mut params = json!({"name": tool, "arguments": arguments});
        self.begin("tools/call", params.clone());
        loop {
            let message = self.host.wait_for(|message| !message["id"].is_null());
            let result = &message["result"];
            assert!(message["error"].is_null(), "{message}");
            if message["method"].is_string() {
                assert_eq!(self.generation, Generation::Legacy);
                self.host.send(json!({"id": message["id"], "result": answer(&message)}));
            } else if let Some(questions) = result["inputRequests"].as_object() {
                assert_eq!(self.generation, Generation::Stateless);
                params["inputResponses"] =
                    questions.iter().map(|(key, question)| (key, answer(question))).collect();
                if let Some(state) = result.get("requestState") {
                    params["requestState"] = state.clone();
                }
                self.begin("tools/call", params.clone());
            } else {
                return result["structuredContent"].clone();
            }
        }
    }

    #[track_caller]
    pub fn readable(&mut self, sandbox: &Sandbox) -> Vec<&'static str> {
        crate::readable(sandbox, |file| self.call("lsp_document_symbols", file))
    }
}
