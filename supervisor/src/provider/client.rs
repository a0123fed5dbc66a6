//! The LSP client's role: all that a server may ask of the supervisor, and what it gets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use policies::Policy;
use protocol::inspector::Description;
use protocol::ipc::Notice;
use protocol::{Shown, inspector, uri};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::reports::Reports;
use super::signals::Signals;
use crate::folders::Folders;
use crate::{Snapshot, lock};

const MAX_NOTICES: usize = 32;
const MAX_MESSAGE_BYTES: usize = 300;
const MAX_SETTINGS_ITEMS: usize = 1024;
/// LSP's number for an error, both as a severity and as a message type.
const ERROR: u64 = 1;

pub struct Client {
    policy: &'static Policy,
    folders: Folders,
    variables: Value,
    heard: Mutex<Heard>,
    pub progress: watch::Sender<String>,
    pub reports: Reports,
    pub signals: Signals,
    caveats: Vec<String>,
}

#[derive(Default)]
struct Heard {
    /// Errors in files that are not source, which are the project's configuration.
    by_file: BTreeMap<PathBuf, Vec<Notice>>,
    messages: BTreeSet<String>,
    /// A server's message may only point to its log, so the first error there goes with it.
    logged_error: Option<String>,
    refused: BTreeSet<&'static str>,
}

impl Client {
    pub fn new(
        policy: &'static Policy,
        folders: Folders,
        mut variables: Value,
        description: Description,
    ) -> Self {
        for (name, value) in description.variables.as_object().into_iter().flatten() {
            variables[name] = value.clone();
        }
        Self {
            policy,
            folders,
            variables,
            heard: Mutex::default(),
            progress: watch::Sender::default(),
            reports: Reports::new(policy),
            signals: Signals::new(policy),
            caveats: description
                .caveats
                .into_iter()
                .take(MAX_NOTICES)
                .map(|text| brief(&text.into()))
                .collect(),
        }
    }

    pub fn initialize_params(&self, snapshot: &Snapshot) -> Value {
        let config = &snapshot.session.config;
        let Some(language) = &self.policy.language else {
            let options = inspector::Options {
                max_file_bytes: config.limits.file_mb.bytes(),
                secrets: snapshot.boundary.secrets.as_data(),
                languages: snapshot.catalog.own_extensions(),
                gate: config.gate,
                guard_model: snapshot.session.guard_model.clone(),
                guard_seconds: config.limits.guard_seconds.0,
            };
            return json!({"initializationOptions": options});
        };
        let links = json!({"linkSupport": true});
        json!({
            // Given a process id, a server would poll it, which the jail forbids.
            "processId": null,
            "clientInfo": {"name": "glovebox"},
            "rootUri": self.folders.keys().next().map(|project| uri::from_path(project)),
            "workspaceFolders": self.workspace_folders(),
            "initializationOptions": language.initialization.as_ref().and_then(|initialization| policies::fill(&initialization.options, &self.variables)),
            "capabilities": {
                "experimental": language.capabilities.as_object().cloned().unwrap_or_default(),
                "general": {"positionEncodings": ["utf-16"]},
                "window": {"workDoneProgress": true},
                "workspace": {
                    "configuration": true,
                    "workspaceEdit": {"documentChanges": true},
                    "workspaceFolders": true,
                    "didChangeWatchedFiles": {"dynamicRegistration": true},
                },
                "textDocument": {
                    "definition": links,
                    "typeDefinition": links,
                    "implementation": links,
                    "hover": {"contentFormat": ["markdown", "plaintext"]},
                    "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
                    "rename": {},
                    "callHierarchy": {},
                    "typeHierarchy": {},
                    "diagnostic": {},
                    "publishDiagnostics": {"versionSupport": language.pushes_diagnostics},
                },
            },
        })
    }

    fn workspace_folders(&self) -> Value {
        let name = |dir: &Path| dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.folders.keys().map(|dir| json!({"uri": uri::from_path(dir), "name": name(dir)})).collect()
    }

    /// `None` refuses the request.
    pub fn answer(&self, method: &str, params: &Value) -> Option<Value> {
        match method {
            "workspace/configuration" => Some(
                params["items"]
                    .as_array()?
                    .iter()
                    .take(MAX_SETTINGS_ITEMS)
                    .map(|item| self.settings(item))
                    .collect(),
            ),
            "workspace/workspaceFolders" => Some(self.workspace_folders()),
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

    fn log_refusal(&self, what: &'static str) {
        if lock(&self.heard).refused.insert(what) {
            tracing::warn!("refused: the {} provider asked {what}", self.policy.name);
        }
    }

    fn settings(&self, item: &Value) -> Value {
        let scope = item["scopeUri"].as_str().and_then(uri::to_path);
        let own = scope.and_then(|scope| self.folders.get(&scope)).or(self.folders.values().next());
        let both = [&self.variables].into_iter().chain(own).filter_map(Value::as_object).flatten();
        let variables = both.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut sections = self.policy.language.iter().flat_map(|language| &language.settings);
        let section = sections.find(|settings| item["section"] == settings.section);
        section.and_then(|settings| policies::fill(&settings.value, &variables)).unwrap_or_default()
    }

    pub fn hear(&self, method: &str, params: &Value) {
        self.signals.hear(method, params);
        match method {
            "textDocument/publishDiagnostics" => self.hear_diagnostics(params),
            "window/showMessage" if params["type"] == ERROR => {
                let messages = &mut lock(&self.heard).messages;
                if messages.len() < MAX_NOTICES {
                    messages.insert(brief(&params["message"]));
                }
            }
            "$/progress" => {
                let report = &params["value"];
                let parts: Vec<_> = [&report["title"], &report["message"]]
                    .into_iter()
                    .filter(|part| part.is_string())
                    .map(brief)
                    .collect();
                if !parts.is_empty() {
                    self.progress.send_replace(parts.join(": "));
                }
            }
            _ => {}
        }
    }

    fn hear_diagnostics(&self, params: &Value) {
        let file = params["uri"].as_str().and_then(uri::to_path);
        let (Some(file), Some(language)) = (file, &self.policy.language) else { return };
        if language.id_of(&file).is_some() {
            return self.signals.hear_diagnostics(&file, params);
        }
        let errors =
            params["diagnostics"].as_array().into_iter().flatten().filter(|item| item["severity"] == ERROR);
        let notice = |item: &Value| Notice {
            file: Some(file.clone()),
            message: brief(&item["message"]),
            minor: has_code(item, &language.minor_notice_codes),
            stands_alone: false,
        };
        let errors = errors.filter(|item| !has_code(item, &language.ignored_notice_codes));
        let notices: Vec<_> = errors.take(MAX_NOTICES).map(notice).collect();
        self.reports.arrived(&file);
        let by_file = &mut lock(&self.heard).by_file;
        by_file.remove(&file);
        if !notices.is_empty() && by_file.len() < MAX_NOTICES {
            by_file.insert(file, notices);
        }
    }

    pub fn hear_log(&self, line: &str) {
        if let Some((_, error)) = line.split_once(" ERROR ") {
            lock(&self.heard).logged_error.get_or_insert_with(|| brief(&error.into()));
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let heard = lock(&self.heard);
        let logged =
            heard.logged_error.as_ref().map(|error| format!(" Its log says: {error}")).unwrap_or_default();
        let general = heard.messages.iter().map(|message| Notice {
            file: None,
            message: format!("{message}{logged}"),
            minor: false,
            stands_alone: false,
        });
        let caveat = |message: &String| Notice {
            file: None,
            message: message.clone(),
            minor: true,
            stands_alone: true,
        };
        general
            .chain(heard.by_file.values().flatten().cloned())
            .chain(self.caveats.iter().map(caveat))
            .collect()
    }
}

fn has_code(diagnostic: &Value, codes: &[String]) -> bool {
    codes.iter().any(|code| code == "*" || diagnostic["code"].to_string().trim_matches('"') == code)
}

fn brief(text: &Value) -> String {
    Shown::line(text.as_str().and_then(|text| text.lines().next()).unwrap_or_default())
        .clipped(MAX_MESSAGE_BYTES)
        .to_string()
}
