//! All that a provider may ask of the supervisor, and what it gets.

use std::collections::BTreeSet;

use lsp::Client;
use serde_json::{Value, json};

pub struct ServerRequests<'a> {
    pub provider: &'static str,
    pub client: &'a Client,
    /// Each kind of refusal is logged once.
    pub refused: BTreeSet<&'static str>,
}

impl ServerRequests<'_> {
    /// `None` refuses the request.
    pub fn answer(&mut self, method: &str, params: &Value) -> Option<Value> {
        match method {
            "workspace/configuration" => self.client.configuration(params),
            "workspace/workspaceFolders" => Some(self.client.workspace_folders()),
            // Acknowledged and ignored: servers stall without a reply, and none chooses what is watched.
            "client/registerCapability" | "client/unregisterCapability" => Some(Value::Null),
            "window/workDoneProgress/create" | "workspace/diagnostic/refresh" => Some(Value::Null),
            "workspace/applyEdit" => {
                self.log_refusal("to apply an edit");
                Some(json!({"applied": false, "failureReason": "glovebox applies no edit for a server"}))
            }
            _ => {
                self.log_refusal("for something outside the allow-list");
                None
            }
        }
    }

    fn log_refusal(&mut self, what: &'static str) {
        if self.refused.insert(what) {
            tracing::warn!("refused: the {} provider asked {what}", self.provider);
        }
    }
}
