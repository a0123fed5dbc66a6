//! What the client tells a server of itself, and what it makes of all that the server says unasked.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use policies::{Language, Policy};
use protocol::inspector::Description;
use protocol::ipc::Notice;
use protocol::uri;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::derived::Derived;
use crate::reports::Reports;
use crate::signals::Signals;
use crate::{Channel, Folders, Log, Quirks, lock};

const PROGRESS_PERIOD: Duration = Duration::from_millis(100);
const MAX_NOTICES: usize = 32;
const MAX_SETTINGS_ITEMS: usize = 1024;
/// LSP's number for an error, both as a severity and as a message type.
const ERROR: u64 = 1;
/// LSP's number for document sync by ranges.
const INCREMENTAL: u64 = 2;

pub struct Client {
    policy: &'static Policy,
    quirks: &'static Quirks,
    folders: Folders,
    variables: Value,
    heard: Mutex<Heard>,
    progress: watch::Sender<String>,
    pub(crate) reports: Reports,
    pub(crate) signals: Signals,
    log: Arc<Log>,
    caveats: Vec<Notice>,
    pub derived: Derived,
    takes_ranges: AtomicBool,
}

#[derive(Default)]
struct Heard {
    /// Errors in files that are not source, which are the project's configuration.
    by_file: BTreeMap<PathBuf, Vec<Notice>>,
    messages: BTreeSet<String>,
}

impl Client {
    pub fn new(
        policy: &'static Policy,
        mut folders: Folders,
        mut variables: Value,
        mut description: Description,
        log: Arc<Log>,
    ) -> Self {
        for (name, value) in description.variables.take().as_object().into_iter().flatten() {
            variables[name] = value.clone();
        }
        let gaps = description.gaps.drain(..).map(|text| (text, false));
        let caveats = gaps.chain(description.caveats.drain(..).map(|text| (text, true))).take(MAX_NOTICES);
        let caveats = caveats
            .map(|(text, minor)| Notice {
                file: None,
                message: brief(&text.into()),
                minor,
                stands_alone: true,
            })
            .collect();
        Self {
            derived: Derived::new(description, &mut folders),
            policy,
            quirks: Quirks::of(policy),
            folders,
            variables,
            log,
            heard: Mutex::default(),
            progress: watch::Sender::default(),
            reports: Reports::new(policy),
            signals: Signals::new(policy),
            caveats,
            takes_ranges: AtomicBool::new(false),
        }
    }

    pub fn initialize_params(&self, language: &Language) -> Value {
        let links = json!({"linkSupport": true});
        json!({
            // Given a process id, a server would poll it, which the jail forbids.
            "processId": null,
            "clientInfo": {"name": "glovebox"},
            "rootUri": self.folders.keys().next().map(|project| uri::from_path(project)),
            "workspaceFolders": self.workspace_folders(),
            "initializationOptions": language.initialization.as_ref().and_then(|initialization| policies::fill(&initialization.options, &self.variables)),
            "capabilities": {
                "experimental": self.quirks.capabilities.as_object().cloned().unwrap_or_default(),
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
                    // Without `snippetSupport`, an item inserts plain text.
                    "completion": {
                        "contextSupport": true,
                        "completionItem": {"documentationFormat": ["markdown", "plaintext"], "labelDetailsSupport": true},
                    },
                    "signatureHelp": {
                        "signatureInformation": {"documentationFormat": ["markdown", "plaintext"], "activeParameterSupport": true},
                    },
                    "documentSymbol": {"hierarchicalDocumentSymbolSupport": true},
                    "rename": {},
                    // Without `resolveSupport`, a server sends each action's edits with it.
                    "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "source.organizeImports", "source.removeUnusedImports"]}}},
                    "callHierarchy": {},
                    "typeHierarchy": {},
                    "diagnostic": {},
                    "publishDiagnostics": {"versionSupport": self.quirks.pushes_diagnostics},
                },
            },
        })
    }

    /// Takes the answer to `initialize`.
    pub fn hear_capabilities(&self, answer: &RawValue) {
        let answer: Value = serde_json::from_str(answer.get()).unwrap_or_default();
        let sync = &answer["capabilities"]["textDocumentSync"];
        self.takes_ranges.store(*sync == INCREMENTAL || sync["change"] == INCREMENTAL, Ordering::Relaxed);
    }

    /// Whether a change may name a range of a document, in place of its whole text.
    pub(crate) fn takes_ranges(&self) -> bool {
        self.takes_ranges.load(Ordering::Relaxed)
    }

    pub fn workspace_folders(&self) -> Value {
        let name = |dir: &Path| dir.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.folders.keys().map(|dir| json!({"uri": uri::from_path(dir), "name": name(dir)})).collect()
    }

    pub(crate) fn ask_for_echo(&self, turn: i32, channel: &dyn Channel) {
        let scratch = Path::new(self.variables["scratch"].as_str().unwrap_or_default());
        self.signals.ask_for_echo(scratch.join(format!("echo-{turn}")), channel);
    }

    /// Whether a new source of the project lies where its description has the server look for none.
    pub(crate) fn is_undescribed(&self, file: &Path) -> bool {
        self.policy.language.as_ref().is_some_and(|language| language.id_of(file).is_some())
            && self.folders.keys().next().is_some_and(|project| file.starts_with(project))
            && !self.derived.has_source_dir_for(file)
    }

    pub(crate) fn has_several_folders(&self) -> bool {
        self.folders.len() > 1
    }

    /// The answer to `workspace/configuration`.
    pub fn configuration(&self, params: &Value) -> Option<Value> {
        Some(
            params["items"]
                .as_array()?
                .iter()
                .take(MAX_SETTINGS_ITEMS)
                .map(|item| self.settings(item))
                .collect(),
        )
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

    /// Passes on the server's reports of its progress, for as long as it is polled.
    pub async fn forward_progress(&self, report: &(dyn Fn(String) + Sync)) {
        let mut reports = self.progress.subscribe();
        while reports.changed().await.is_ok() {
            report(reports.borrow_and_update().clone());
            tokio::time::sleep(PROGRESS_PERIOD).await;
        }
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
        if self.signals.hear_echo(&file) {
            return;
        }
        if language.id_of(&file).is_some() {
            return self.signals.hear_diagnostics(&file, params);
        }
        let errors =
            params["diagnostics"].as_array().into_iter().flatten().filter(|item| item["severity"] == ERROR);
        let notice = |item: &Value| Notice {
            file: Some(file.clone()),
            message: brief(&item["message"]),
            minor: has_code(item, &self.quirks.minor_notice_codes),
            stands_alone: false,
        };
        let errors = errors.filter(|item| !has_code(item, &self.quirks.ignored_notice_codes));
        let notices: Vec<_> = errors.take(MAX_NOTICES).map(notice).collect();
        self.reports.arrived(&file);
        let by_file = &mut lock(&self.heard).by_file;
        by_file.remove(&file);
        if !notices.is_empty() && by_file.len() < MAX_NOTICES {
            by_file.insert(file, notices);
        }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let heard = lock(&self.heard);
        // A server's message may only point to its log, so the first error there goes with it.
        let logged =
            self.log.first_error().map(|error| format!(" Its log says: {error}")).unwrap_or_default();
        let general = heard.messages.iter().map(|message| Notice {
            file: None,
            message: format!("{message}{logged}"),
            minor: false,
            stands_alone: false,
        });
        general.chain(heard.by_file.values().flatten().cloned()).chain(self.caveats.iter().cloned()).collect()
    }
}

fn has_code(diagnostic: &Value, codes: &[String]) -> bool {
    codes.iter().any(|code| code == "*" || diagnostic["code"].to_string().trim_matches('"') == code)
}

fn brief(text: &Value) -> String {
    crate::log::brief(text.as_str().unwrap_or_default())
}
